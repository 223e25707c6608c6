#!/usr/bin/python3
"""Sets berth's upkeep beside an integer program and Ganeti's hroller, on the same made-up fleets that are 85% full."""
import argparse
import random
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from capacity import HSPACE, ganeti_text
from harness import Connection, serving
from scipy.optimize import Bounds, LinearConstraint, milp  # type: ignore[import]
from scipy.sparse import lil_matrix  # type: ignore[import]

CORES, LARGE, MOVES = 96, 32, 50
FLAVORS = (2, 4, 4, 8, 8, 16, 32)
Hosts = list[list[int]]


def size(cores: int) -> dict[str, int]:
    return {"VCPU": cores, "MEMORY_MB": 2048 * cores, "DISK_GB": cores}


def make_hosts(count: int) -> Hosts:
    """The cores of each host's VMs."""
    rng = random.Random(count)
    hosts: Hosts = [[] for _ in range(count)]
    while sum(sum(host) for host in hosts) < 0.85 * CORES * count:
        host, cores = rng.choice(hosts), rng.choice(FLAVORS)
        if sum(host) + cores <= CORES:
            host.append(cores)
    return hosts


def solve(hosts: Hosts, wanted: int, seconds: float) -> int:
    """How many more of `wanted` cores fit after the moves. It judges only the last layout, not a way to reach it."""
    kinds = sorted(set(FLAVORS))
    width = 2 * len(kinds) + 1  # For each host: the VMs of each kind that leave, those that come, and the room.
    rows = lil_matrix((len(hosts) + len(kinds) + 1, width * len(hosts)))
    most: list[int] = []
    for at, host in enumerate(hosts):
        first = at * width
        rows[at, first:first + width] = [*(-kind for kind in kinds), *kinds, wanted]
        for number in range(len(kinds)):
            rows[len(hosts) + number, [first + number, first + len(kinds) + number]] = [1, -1]
            rows[-1, first + number] = 1
        most += [*(Counter(host)[kind] for kind in kinds), *[MOVES] * len(kinds), CORES // wanted]
    limits = [*(CORES - sum(host) for host in hosts), *[0] * len(kinds), MOVES]
    result = milp([-(at % width == width - 1) for at in range(len(most))], integrality=1, bounds=Bounds(0, most),
                  constraints=LinearConstraint(rows.tocsr(), ub=limits), options={"time_limit": seconds})
    return max(int(round(-(result.fun or 0))) - sum((CORES - sum(host)) // wanted for host in hosts), 0)


def ask_hroller(hosts: Hosts, seconds: float) -> str:
    """It groups hosts whose VMs fit on the others, and takes each group's VMs to go home again: two moves each."""
    program = Path(HSPACE).with_name("hroller")
    if not program.exists():
        return "is not installed"
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(ganeti_text([(size(CORES), [size(cores) for cores in host]) for host in hosts]))
        file.flush()
        try:
            lines = subprocess.run([program, "-t", file.name, "--no-headers"], check=True, capture_output=True,
                                   text=True, timeout=seconds).stdout.split()
        except subprocess.TimeoutExpired:
            return "gave no answer"
    return f"{len(lines)} rounds, {2 * sum(map(len, hosts))} moves"


def compare(count: int, seconds: float) -> None:
    def timed(name: str, work: Any) -> str:
        began = time.monotonic()
        return f"{name} {work()} in {time.monotonic() - began:.2f} s"

    def gained(body: dict[str, Any]) -> int:
        score = berth.call("POST", "/v1/plans", body | {"max_moves": MOVES, "survive": "none"})["score"]
        return int(abs(score["after"] - score["before"]))

    def maintained() -> str:
        rounds = berth.call("POST", "/v1/maintenance?dry_run=true", {"max_at_once": count, "survive": "none"})["rounds"]
        return f"{len(rounds)} rounds, {sum(len(each['moves']) for each in rounds)} moves"

    hosts = make_hosts(count)
    with serving() as (port, _):
        berth = Connection(port)
        berth.call("POST", "/v1/nodes",
                   {"nodes": [{"name": f"h{at}", "resources": size(CORES)} for at in range(count)]})
        berth.call("POST", "/v1/workloads", {"workloads": [
            {"name": f"{at}-{number}", "node": f"h{at}", "resources": size(cores)}
            for at, host in enumerate(hosts) for number, cores in enumerate(host)]})
        print(f"{count} hosts, {sum(map(len, hosts))} VMs")
        goals: list[tuple[dict[str, Any], int]] = [
            ({"goal": "consolidate"}, CORES), ({"goal": "defragment", "workload": {"resources": size(LARGE)}}, LARGE)]
        for body, wanted in goals:
            print(f"  {body['goal']}:", timed("berth", lambda: gained(body)) + ";",
                  timed("HiGHS", lambda: solve(hosts, wanted, seconds)), flush=True)
        print("  maintenance:", timed("berth", maintained) + ";", timed("hroller", lambda: ask_hroller(hosts, seconds)))
        print("  one host at a time:", timed("berth", lambda: len(
            berth.call("POST", "/v1/maintenance?dry_run=true", {})["rounds"])), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--seconds", type=float, default=60, help="the most that a peer may take for one question")
    options = parser.parse_args()
    for count in options.hosts:
        compare(count, options.seconds)


if __name__ == "__main__":
    main()
