#!/usr/bin/python3
"""Replays three weeks of real CPU traces on simulated hosts, with the rebalancer on and the server's clock sped up.

berth starts with the week before. Each plan is applied at once, and a move costs the VM nothing.
"""
import argparse
import os
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator

from harness import Connection, serving
from traced_fleet import TRACE_FOLDER, after_moves, make_fleet, read_trace, register, send_history, spread, true_wait

WEEK = 7 * 24


@contextmanager
def serving_with_clock(config: str) -> Iterator[tuple[Connection, Callable[[float], None]]]:
    """Yields a connection, and a function that sets the server's Unix time."""
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "shift"), "wb", buffering=0) as shift:
        def set_time(now: float) -> None:
            os.pwrite(shift.fileno(), struct.pack("q", int(now - time.time()) + 1), 0)

        library = Path(folder, "clock.so")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("shifted_clock.c")],
                       check=True)
        set_time(time.time())
        with serving(config, {"LD_PRELOAD": str(library), "BERTH_CLOCK_SHIFT": str(shift.name)}) as (port, _):
            yield Connection(port), set_time


def rebalance(berth: Connection) -> list[dict[str, Any]]:
    """Lets the rebalancer run once, and applies its plan. Returns the moves that were made."""
    runs = berth.call("PUT", "/v1/rebalancer", {"enabled": True})["runs"]
    berth.call("POST", "/v1/rebalancer/trigger")
    while (state := berth.call("GET", "/v1/rebalancer"))["runs"] == runs:
        time.sleep(0.01)
    berth.call("PUT", "/v1/rebalancer", {"enabled": False})
    if "plan" not in state["last_run"]:
        return []
    plan = berth.call("POST", f"/v1/plans/{state['last_run']['plan']}/apply?skip_stale=true")
    return [move for move in plan["moves"] if move["state"] == "done"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=TRACE_FOLDER, help="holds usage.csv.gz")
    parser.add_argument("--goal", default="slowdown")
    parser.add_argument("--every", type=int, default=3, help="hours from one run of the rebalancer to the next")
    parser.add_argument("--days", type=int, default=21)
    parser.add_argument("--seed", type=int, default=1, help="for the VMs' order")
    args = parser.parse_args()
    replayed = range(WEEK, WEEK + 24 * args.days)
    fleet = make_fleet(read_trace(args.folder), range(replayed.stop), args.seed)
    layout = start = spread(fleet, fleet.empty_layout(), range(len(fleet.vms.names)))
    midnight = (int(time.time()) // 86400 + 1) * 86400
    left_at: dict[tuple[str, str], int] = {}
    wait, moves, undone = 0.0, 0, 0
    with serving_with_clock(f"[rebalancer]\ngoal = {args.goal}\n") as (berth, set_time):
        berth.call("PUT", "/v1/rebalancer", {"enabled": False})
        register(berth, fleet, layout)
        past = range(WEEK)
        for hour in replayed[::args.every]:
            now = midnight + 3600 * (hour - WEEK)
            set_time(now)
            send_history(berth, fleet, layout, past, now)
            made = rebalance(berth)
            for move in made:
                undone += hour - left_at.get((move["workload"], move["to"]), -WEEK) <= 24
                left_at[move["workload"], move["from"]] = hour
            moves += len(made)
            layout, past = after_moves(fleet, layout, made), range(hour, min(hour + args.every, replayed.stop))
            wait += true_wait(fleet, layout, past)
    unmoved = true_wait(fleet, start, replayed)
    print(f"{len(fleet.vms.names)} VMs on {len(fleet.cores)} hosts wait {unmoved:,.0f} vCPU-hours if left alone")
    print(f"{args.goal}: {1 - wait / unmoved:.1%} of the wait removed, {moves / args.days:.1f} moves a day, "
          f"{undone} of {moves} undone within a day")
    sys.exit(undone > 0.05 * moves)


if __name__ == "__main__":
    main()
