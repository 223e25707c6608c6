#!/usr/bin/python3
"""Two cgroups with memory limits stand for hosts, and jobs work on mapped files. Times them before and after a plan.

It needs root, and a folder on a real disk.
"""
import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from cgroups import Cgroups
from harness import Connection, agent_running, serving

HOST_MB, JOB_MB = 400, 150
START = {"a0": "a", "a1": "a", "a2": "a", "b0": "b"}
# It reads a byte of each page again and again, with pauses, and writes down the mean seconds for a pass.
JOB = """
import mmap, sys, time
with open(sys.argv[1], "rb") as file:
    pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
times, end = [], time.monotonic() + float(sys.argv[2])
while time.monotonic() < end or len(times) < 2:
    began = time.monotonic()
    pages[::4096]
    times.append(time.monotonic() - began)
    time.sleep(0.1)
open(sys.argv[1] + ".time", "w").write(str(sum(times[1:]) / len(times[1:])))
"""


def run_jobs(cgroups: Cgroups, folder: Path, homes: dict[str, str], seconds: int) -> dict[str, float]:
    for name in homes:  # A cached page stays charged to the cgroup that first read it.
        with (folder / name).open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    for process in [cgroups.start(f"{host}/{name}", sys.executable, "-c", JOB, str(folder / name), str(seconds))
                    for name, host in homes.items()]:
        process.wait()
    return {name: float((folder / f"{name}.time").read_text()) for name in homes}


def observe(cgroups: Cgroups, folder: Path, port: int, seconds: int) -> None:
    """The agent reports the whole machine as `machine`, since its figures are not those of either cgroup."""
    for name, host in START.items():
        cgroups.start(f"{host}/{name}", "true").wait()
    with agent_running(port, "machine", f"{cgroups.parent}/*/*"):
        run_jobs(cgroups, folder, START, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5, help="of each timed run")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", default=".", help="for the jobs' files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name, Cgroups() as cgroups, serving() as (port, _):
        folder, berth = Path(name), Connection(port)
        for job in START:
            (folder / job).write_bytes(os.urandom(JOB_MB << 20))
        os.sync()
        for host in "ab":
            cgroups.limit(host, memory_mb=HOST_MB)
            berth.call("PUT", f"/v1/nodes/{host}",
                       {"resources": {"VCPU": 8, "MEMORY_MB": {"total": HOST_MB, "allocation_ratio": 3}}})
        berth.call("PUT", "/v1/nodes/machine", {"resources": {"VCPU": 2}, "enabled": False})
        rows = "".join(f"{job},{host},1,{JOB_MB + 20}\n" for job, host in START.items())
        berth.call("POST", "/v1/workloads", "name,node,VCPU,MEMORY_MB\n" + rows)
        observe(cgroups, folder, port, 30)
        berth.call("POST", "/v1/telemetry?wait=true", {"samples": []})
        for node in berth.call("GET", "/v1/overview")["nodes"][:2]:
            print(f"{node['name']}: memory {node['memory']:.0%}, slowdown {node['worst_slowdown']:.2f}")
        moves = {move["workload"]: move["to"] for move in berth.call("POST", "/v1/plans", {})["moves"]}
        print("moves:", moves)
        rounds = []
        for when, homes in ("before", START), ("after", START | moves):
            runs = [run_jobs(cgroups, folder, homes, options.seconds) for _ in range(options.repeats)]
            rounds.append([1000 * statistics.fmean(run.values()) for run in runs])
            print(f"{when}: {statistics.fmean(rounds[-1]):.1f} ± {statistics.stdev(rounds[-1]):.1f} ms for a pass;",
                  ", ".join(f"{job} {1000 * statistics.fmean(run[job] for run in runs):.1f}" for job in homes))
    sys.exit(max(rounds[1]) >= min(rounds[0]))


if __name__ == "__main__":
    main()
