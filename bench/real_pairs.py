#!/usr/bin/env python3
"""Runs real jobs in the pairs that berth chooses and in random pairs, and compares their slowdowns.

It starts a berth of its own, in a temporary folder. docs/calibration.md gives the method.
"""
import argparse
import configparser
import contextlib
import ctypes
import http.client
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Pairing = list[tuple[str, str]]


@dataclass(frozen=True)
class Spec:
    commands: dict[str, str]
    measured_cpus: str
    neighbour_cpus: str
    timeout: float
    warmup: float


def read_spec(path: Path) -> Spec:
    ini = configparser.ConfigParser(interpolation=None)
    ini.read_string(path.read_text(encoding="utf-8-sig"), str(path))
    commands = {ini[section].get("name", section.partition(":")[2].strip().lower()): ini[section]["command"]
                for section in ini.sections() if section.lower().startswith("class")}
    cpus = sorted(os.sched_getaffinity(0))[:2]
    return Spec(commands,
                ini.get("calibrate", "measured_cpus", fallback=str(cpus[0])).replace(" ", ""),
                ini.get("calibrate", "neighbour_cpus", fallback=str(cpus[-1])).replace(" ", ""),
                ini.getfloat("calibrate", "timeout", fallback=600), ini.getfloat("calibrate", "warmup", fallback=0))


@contextlib.contextmanager
def berth_server(program: Path) -> Iterator[int]:
    """Yields the port."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("w") as output:
            server = subprocess.Popen([program.resolve(), "serve", "--listen", "127.0.0.1:0"], cwd=folder,
                                      stdout=output, stderr=output)
        try:
            while not (found := re.search(r"listening on http://127\.0\.0\.1:(\d+)\n", log.read_text())):
                if server.poll() is not None:
                    sys.exit(f"berth did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield int(found[1])
        finally:
            server.terminate()
            server.wait()


def call(port: int, method: str, path: str, body: str) -> Any:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body.encode())
        reply = connection.getresponse()
        text = reply.read().decode()
    if reply.status >= 300:
        sys.exit(f"{method} {path}: {reply.status} {text}")
    return json.loads(text or "null")


def pair_by_berth(program: Path, matrix: Path, jobs: list[str]) -> Pairing:
    nodes = [{"name": f"node-{i}", "resources": {"VCPU": 2}} for i in range(len(jobs) // 2)]
    workloads = [{"name": f"job-{i}", "class": job, "resources": {"VCPU": 1}} for i, job in enumerate(jobs)]
    with berth_server(program) as port:
        call(port, "PUT", "/v1/matrices/default", matrix.read_text())
        call(port, "POST", "/v1/nodes", json.dumps({"nodes": nodes}))
        placements = call(port, "POST", "/v1/schedule/batch", json.dumps({"workloads": workloads}))["placements"]
    residents: dict[str, list[str]] = {}
    for job, placement in zip(jobs, placements):
        residents.setdefault(placement["node"], []).append(job)
    return [(a, b) for a, b in residents.values()]


def pair_at_random(jobs: list[str], chance: random.Random) -> Pairing:
    order = chance.sample(jobs, len(jobs))
    return list(zip(order[::2], order[1::2]))


def adopt_orphans() -> None:
    """Makes a stopped shell's children ours to wait for. Left to init, they may linger for seconds."""
    pr_set_child_subreaper = 36
    ctypes.CDLL(None).prctl(pr_set_child_subreaper, 1, 0, 0, 0)


def end_group(process: subprocess.Popen[bytes]) -> None:
    """Asks first, so that the job can remove its files, and waits so that it cannot disturb the next run."""
    deadline = time.monotonic() + 2
    with contextlib.suppress(ProcessLookupError, ChildProcessError):
        os.killpg(process.pid, signal.SIGTERM)
        while True:
            if not os.waitid(os.P_PGID, process.pid, os.WEXITED | os.WNOHANG):
                time.sleep(0.002)
            if time.monotonic() > deadline:
                os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def time_job(spec: Spec, job: str, neighbour: str | None) -> float:
    """Seconds that `job` takes while `neighbour` is restarted beside it. It shares no code with berth's timer."""
    running: dict[int, subprocess.Popen[bytes]] = {}

    def start(name: str, cpus: str, stderr: int | None = subprocess.DEVNULL) -> int:
        # A group, not a session: Linux may share a CPU out by session, which calibration does not do.
        process = subprocess.Popen(["taskset", "-c", cpus, "sh", "-ec", spec.commands[name]],
                                   stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=stderr, process_group=0)
        running[process.pid] = process
        return process.pid

    def give_up(*_: object) -> None:
        sys.exit(f"{job} did not end within {spec.timeout} s")

    signal.signal(signal.SIGALRM, give_up)
    try:
        if neighbour:
            start(neighbour, spec.neighbour_cpus)
            time.sleep(spec.warmup)
        signal.setitimer(signal.ITIMER_REAL, spec.timeout)
        began = time.perf_counter()
        measured = start(job, spec.measured_cpus, stderr=None)  # Neighbours complain of being stopped.
        while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT):
            if ended.si_pid not in running:
                os.waitpid(ended.si_pid, 0)
                continue
            if status := running.pop(ended.si_pid).wait():
                sys.exit(f"{job if ended.si_pid == measured else neighbour} ended with status {status}")
            if ended.si_pid == measured or not neighbour:
                break
            start(neighbour, spec.neighbour_cpus)
        return time.perf_counter() - began
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for process in running.values():
            end_group(process)


def run_round(spec: Spec, pairings: list[Pairing], chance: random.Random) -> list[float]:
    """Each pairing's mean slowdown. A job's runs follow each other in random order, so drift favours no pairing."""
    neighbours = [dict(pairing) | {b: a for a, b in pairing} for pairing in pairings]
    slowdowns: list[list[float]] = [[] for _ in pairings]
    for job in chance.sample(list(spec.commands), len(spec.commands)):
        company = [None, *(neighbour_of[job] for neighbour_of in neighbours)]
        seconds = {i: time_job(spec, job, company[i]) for i in chance.sample(range(len(company)), len(company))}
        for i, values in enumerate(slowdowns, 1):
            values.append(seconds[i] / seconds[0])
    return [statistics.mean(values) for values in slowdowns]


def show(pairing: Pairing) -> str:
    return " ".join(sorted("+".join(sorted(pair)) for pair in pairing))


def summary(values: list[float]) -> str:
    deviation = statistics.stdev(values)
    return (f"mean {statistics.mean(values):.3f}, standard deviation {deviation:.3f}, "
            f"standard error {deviation / len(values) ** 0.5:.3f}, range {min(values):.3f} to {max(values):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--berth", type=Path, default=ROOT / "build/berth")
    parser.add_argument("--spec", type=Path, default=ROOT / "etc/calibration/stress-ng.ini")
    parser.add_argument("--matrix", type=Path, default=ROOT / "etc/calibration/stress-ng.csv")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    spec = read_spec(options.spec)
    jobs = list(spec.commands)
    if options.rounds < 2 or not jobs or len(jobs) % 2:
        parser.error("it takes at least two rounds, and an even number of classes")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the jobs are ended too.

    adopt_orphans()
    chosen = pair_by_berth(options.berth, options.matrix, jobs)
    print(f"berth pairs {show(chosen)}")
    chance = random.Random(options.seed)
    rounds = []
    for number in range(1, options.rounds + 1):
        drawn = pair_at_random(jobs, chance)
        ours, theirs = run_round(spec, [chosen, drawn], chance)
        rounds.append((ours, theirs))
        print(f"round {number}: berth {ours:.3f}, random {theirs:.3f} ({show(drawn)})", flush=True)
    print(f"berth:          {summary([ours for ours, _ in rounds])}")
    print(f"random:         {summary([theirs for _, theirs in rounds])}")
    print(f"random - berth: {summary([theirs - ours for ours, theirs in rounds])}")
    print(f"berth is ahead in {sum(ours < theirs for ours, theirs in rounds)} of {len(rounds)} rounds")


if __name__ == "__main__":
    main()
