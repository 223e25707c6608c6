#!/usr/bin/python3
"""Two cpusets of one CPU stand for hosts. Compares predicted slowdowns with stress-ng's run times, then a plan's.

It needs root, stress-ng and two CPUs that do nothing else.
"""
import argparse
import re
import statistics
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from cgroups import Cgroups
from harness import Connection, agent_running, serving

HOSTS = {"a": "0", "b": "1"}
# Each job's duty cycle, in per cent.
LOADS = [(10, 20), (30, 50), (20, 40, 60), (25, 50, 75), (30, 70, 100), (25, 50, 50, 75, 100)]
UNEVEN = {"a": (100, 75, 50, 25), "b": (20,)}
# In milliseconds. They differ, or the jobs would fall into step.
SLICES = (7, 11, 13, 17, 19)
TOLERANCE = 0.15


@dataclass
class Job:
    name: str
    host: str
    duty: int
    slice_ms: int


@dataclass
class Run:
    elapsed: float
    cpu_seconds: float

    def slowdown(self, duty: int) -> float:
        """A little low, since stress-ng shortens a pause by the time for which the last one overran."""
        return self.elapsed / self.cpu_seconds - pause_for(duty)


def pause_for(duty: int) -> float:
    """The seconds that a job pauses for each second of work. They are not slowed."""
    return (100 - duty) / duty


def run_jobs(cgroups: Cgroups, jobs: list[Job], seconds: int) -> list[Run]:
    with tempfile.TemporaryDirectory() as folder:
        for process in [
                cgroups.start(f"{job.host}/{job.name}", "stress-ng", "--quiet", "--cpu", "1", "--cpu-method", "loop",
                              "--cpu-load", str(job.duty), "--cpu-load-slice", str(job.slice_ms), "--timeout",
                              str(seconds), "--metrics", "--yaml", f"{folder}/{job.name}", quiet=True)
                for job in jobs]:
            process.wait()
        reports = [dict(re.findall(r"([\w-]+): ([\d.]+)$", Path(folder, job.name).read_text(), re.M)) for job in jobs]
    return [Run(float(each["wall-clock-time"]), float(each["user-time"]) + float(each["system-time"]))
            for each in reports]


@contextmanager
def observed(duties: dict[str, tuple[int, ...]], seconds: int) -> Iterator[tuple[Cgroups, Connection, list[Job]]]:
    """A server whose only knowledge of the jobs is what the agents saw of one run."""
    jobs = [Job(f"{host}{at}", host, duty, SLICES[at]) for host in duties for at, duty in enumerate(duties[host])]
    with Cgroups() as cgroups, serving() as (port, _):
        berth = Connection(port)
        for host, cpu in HOSTS.items():
            cgroups.limit(host, cpus=cpu)
            berth.call("PUT", f"/v1/nodes/{host}", {"resources": {"VCPU": {"total": 1, "allocation_ratio": 8}}})
        berth.call("POST", "/v1/workloads", "name,node,VCPU\n" + "".join(f"{job.name},{job.host},1\n" for job in jobs))
        for job in jobs:
            cgroups.start(f"{job.host}/{job.name}", "true").wait()
        with ExitStack() as agents:
            for host, cpu in HOSTS.items():
                agents.enter_context(agent_running(port, host, f"{cgroups.parent}/{host}/*", "--cpus", cpu))
            run_jobs(cgroups, jobs, seconds)
        berth.call("POST", "/v1/telemetry?wait=true", {"samples": []})
        yield cgroups, berth, jobs


def predicted(berth: Connection, job: Job) -> float:
    return float(berth.call("GET", "/v1/workloads/" + job.name)["slowdown"])


def compare_predictions(seconds: int) -> float:
    """Returns the greatest relative error in a run time."""
    print("load  duty  slowdown  measured  error  run time  measured  error")
    errors = []
    for pair in zip(LOADS[::2], LOADS[1::2]):
        duties = dict(zip(HOSTS, pair))
        with observed(duties, seconds) as (cgroups, berth, jobs):
            for job, run in zip(jobs, run_jobs(cgroups, jobs, seconds)):
                slowdown = predicted(berth, job)
                figures = ((slowdown, run.slowdown(job.duty)),
                           (run.cpu_seconds * (slowdown + pause_for(job.duty)), run.elapsed))
                errors.append([abs(guess / truth - 1) for guess, truth in figures])
                print(f"{sum(duties[job.host]) / 100:4.1f}{job.duty:5}%",
                      *(f"{guess:9.2f}{truth:10.2f}{guess / truth - 1:+7.0%}" for guess, truth in figures))
    for name, each in zip(("slowdown", "run time"), zip(*errors)):
        print(f"error in {name}: {statistics.fmean(each):.1%} on average, {max(each):.1%} at most")
    return max(of_run_time for _, of_run_time in errors)


def try_a_plan(seconds: int, repeats: int) -> bool:
    """Returns whether every run after the moves was quicker than every run before."""
    def measure(when: str, prediction: float) -> list[float]:
        rounds = [run_jobs(cgroups, jobs, seconds // 2) for _ in range(repeats)]
        times = [statistics.fmean(run.elapsed / run.cpu_seconds for run in runs) for runs in rounds]
        slowdown = statistics.fmean(run.slowdown(job.duty) for runs in rounds for job, run in zip(jobs, runs))
        print(f"{when}: {statistics.fmean(times):.3f} ± {statistics.stdev(times):.3f} s for a second of work, with "
              f"pauses; mean slowdown {slowdown:.2f}, predicted {prediction:.2f}")
        return times

    with observed(UNEVEN, seconds) as (cgroups, berth, jobs):
        plan = berth.call("POST", "/v1/plans", {})
        before = measure("before", plan["before"])
        for move in plan["moves"]:
            job = next(job for job in jobs if job.name == move["workload"])
            job.host = move["to"]
            print(f"move the job of {job.duty}% from {move['from']} to {move['to']}")
        return max(measure("after", plan["after"])) < min(before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="of each run")
    parser.add_argument("--repeats", type=int, default=4, help="of the runs before and after the plan")
    options = parser.parse_args()
    is_accurate = compare_predictions(options.seconds) <= TOLERANCE
    sys.exit(not (try_a_plan(options.seconds, options.repeats) and is_accurate))


if __name__ == "__main__":
    main()
