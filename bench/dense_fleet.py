#!/usr/bin/python3
"""How much of a simulated dense fleet's wait for a core berth saves, given a week of real CPU traces and no classes.

A trial is judged on the day after its week. Greed, on the same week or with hindsight of that day, is the comparison.
"""
import argparse
import statistics
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

import numpy as np

from harness import Connection, serving
from traced_fleet import (SAMPLES_AN_HOUR, TRACE_FOLDER, Fleet, Floats, Ints, after_moves, make_fleet, overflow,
                          read_trace, register, schedule, send_history, spread, true_wait)

WEEK = 7 * 24
VMS_A_MOVE = 20


class Greed:
    """Takes the step that most lowers the wait in some hours, of which it sees every `stride`th sample."""

    def __init__(self, fleet: Fleet, hours: range, stride: int) -> None:
        self.fleet = fleet
        self.mean, self.variance = (part[:, ::stride].copy() for part in fleet.vms.runnable(hours))

    def forget(self, newcomers: range) -> "Greed":
        """Takes each to be any one of the earlier VMs that have the nearest number of vCPUs."""
        vcpus = self.fleet.vms.vcpus
        for vm in newcomers:
            gaps = np.abs(vcpus[:newcomers.start] - vcpus[vm])
            peers = np.flatnonzero(gaps == gaps.min())
            self.mean[vm] = self.mean[peers].mean(axis=0)
            self.variance[vm] = self.variance[peers].mean(axis=0) + self.mean[peers].var(axis=0)
        return self

    def stakes(self, layout: Ints, host: int, vms: Ints) -> Floats:
        """The host's wait with each of these VMs, less its wait without that one."""
        here, cores = layout == host, self.fleet.cores[host]
        mean, variance = self.mean[here].sum(axis=0), self.variance[here].sum(axis=0)
        sign = np.where(here[vms], -1, 1)[:, None]
        changed = overflow(mean + sign * self.mean[vms], variance + sign * self.variance[vms], cores)
        return np.asarray((sign * (changed - overflow(mean, variance, cores))).sum(axis=1))

    def plan(self, layout: Ints, moves: int) -> Ints:
        layout, vms = layout.copy(), np.arange(len(layout))
        stakes = np.column_stack([self.stakes(layout, host, vms) for host in range(len(self.fleet.cores))])
        for _ in range(moves):
            gains = (stakes[vms, layout][:, None] - stakes) * self.fleet.has_room(layout)
            if gains.max() <= 0:
                break
            vm, target = divmod(int(gains.argmax()), gains.shape[1])
            source, layout[vm] = layout[vm], target
            for host in (source, target):
                stakes[:, host] = self.stakes(layout, host, vms)
        return layout

    def place(self, layout: Ints, newcomers: range) -> Ints:
        """Where no wait is at stake, the host with the least load a core wins."""
        layout = layout.copy()
        for vm in newcomers:
            load = self.fleet.by_host(layout, self.mean).mean(axis=1) / self.fleet.cores
            layout[vm] = min((self.stakes(layout, host, np.array([vm]))[0], load[host], host)
                             for host in np.flatnonzero(self.fleet.has_room(layout)[vm]).tolist())[2]
        return layout


@contextmanager
def informed(fleet: Fleet, layout: Ints, past: range) -> Iterator[Connection]:
    with serving() as (port, _):
        berth = Connection(port)
        berth.call("PUT", "/v1/rebalancer", {"enabled": False})
        register(berth, fleet, layout)
        send_history(berth, fleet, layout, past)
        yield berth


def plan(fleet: Fleet, past: range, judged: range) -> dict[str, Ints]:
    """One plan for a spread fleet."""
    count = len(fleet.vms.names)
    start, budget = spread(fleet, fleet.empty_layout(), range(count)), count // VMS_A_MOVE
    with informed(fleet, start, past) as berth:
        # With time to finish its search, so that a busy machine gives the same plan.
        moves = berth.call("POST", "/v1/plans", {"max_moves": budget, "time_limit": 60})["moves"]
    if len(moves) > budget:
        raise RuntimeError(f"{len(moves)} moves, where {budget} were allowed")
    return {"spread": start, "berth": after_moves(fleet, start, moves),
            "greed on the week": Greed(fleet, past, SAMPLES_AN_HOUR).plan(start, budget),
            "greed with hindsight": Greed(fleet, judged, 1).plan(start, budget)}


def arrivals(fleet: Fleet, past: range, judged: range) -> dict[str, Ints]:
    """Three quarters of the VMs are spread, and the rest arrive with no history."""
    count = len(fleet.vms.names)
    newcomers = range(count - count // 4, count)
    start = spread(fleet, fleet.empty_layout(), range(newcomers.start))
    with informed(fleet, start, past) as berth:
        placed = schedule(berth, fleet, start, newcomers)
    return {"spread": spread(fleet, start, newcomers), "berth": placed,
            "greed on the week": Greed(fleet, past, SAMPLES_AN_HOUR).forget(newcomers).place(start, newcomers),
            "greed with hindsight": Greed(fleet, judged, 1).place(start, newcomers)}


def report(measure: str, trials: list[dict[str, float]]) -> None:
    whole = sum(waits["spread"] for waits in trials)
    print(f"{measure}: spread fleets wait {whole:,.0f} vCPU-hours in {len(trials)} trials")
    for name in list(trials[0])[1:]:
        saved = [1 - waits[name] / waits["spread"] for waits in trials if waits["spread"] > 0]
        print(f"  {name}: {1 - sum(waits[name] for waits in trials) / whole:.1%} less in all; median trial "
              f"{statistics.median(saved):.1%}; more wait in {sum(share < 0 for share in saved)}", flush=True)


def main() -> None:
    measures = {"plan": plan, "arrivals": arrivals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=TRACE_FOLDER, help="holds usage.csv.gz")
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    parser.add_argument("--every", type=int, default=1, help="days from one trial to the next")
    parser.add_argument("--seed", type=int, default=1, help="for the VMs' order, which differs in each trial")
    args = parser.parse_args()
    if not (args.folder / "usage.csv.gz").exists():
        parser.error(f"{args.folder} holds no usage.csv.gz: see docs/benchmarks.md")
    trace = read_trace(args.folder)
    if not (presents := range(WEEK, trace.hours - 23, 24 * args.every)):
        parser.error("the trace is shorter than eight days")
    fleets = {now: make_fleet(trace, range(now - 24, now), args.seed * trace.hours + now) for now in presents}
    vms, hosts = zip(*((len(fleet.vms.names), len(fleet.cores)) for fleet in fleets.values()))
    print(f"{min(vms)} to {max(vms)} VMs on {min(hosts)} to {max(hosts)} hosts")
    for measure in args.only:
        trials = []
        for now, fleet in fleets.items():
            judged = range(now, now + 24)
            layouts = measures[measure](fleet, range(now - WEEK, now), judged)
            trials.append({name: true_wait(fleet, layout, judged) for name, layout in layouts.items()})
        report(measure, trials)


if __name__ == "__main__":
    main()
