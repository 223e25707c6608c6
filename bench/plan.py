#!/usr/bin/python3
"""Times a plan of each goal for a large, dense fleet with profiles, while another client keeps placing workloads."""
import argparse
import sys
import time

from demand import VMS_PER_HOST, add_fleet, send_history
from harness import Connection, await_idle, percentile, placing, serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000, help=f"of {VMS_PER_HOST} workloads each")
    parser.add_argument("--moves", type=int, default=100)
    args = parser.parse_args()
    slowest = 0.0
    with serving() as (port, pid):
        berth = Connection(port)
        berth.call("PUT", "/v1/rebalancer", {"enabled": False})
        names = add_fleet(berth, args.nodes)
        send_history(berth, names, 1, 3600)

        def time_plan(label: str, path: str, **body: object) -> None:
            nonlocal slowest
            await_idle(pid)
            with placing(port, {"resources": {"VCPU": 2, "MEMORY_MB": 4096}}) as latencies:
                began = time.perf_counter()
                plan = berth.call("POST", path, {"max_moves": args.moves, **body})
                seconds = time.perf_counter() - began
            slowest = max(slowest, seconds)
            print(f"{label}: {len(plan['moves'])} moves in {seconds:.2f} s; meanwhile {len(latencies)} placements, "
                  f"p50 {percentile(latencies, 0.5):.1f} ms, p99 {percentile(latencies, 0.99):.1f} ms", flush=True)

        for goal in ("slowdown", "balance", "consolidate"):
            time_plan(goal, "/v1/plans", goal=goal)
        for pair in range(args.moves):
            for name in names[pair * VMS_PER_HOST:][:2]:
                berth.call("PATCH", "/v1/workloads/" + name, {"group": {"name": f"g{pair}", "policy": "anti-affinity"}})
        time_plan("repair", "/v1/plans", goal="repair")
        time_plan("drain", f"/v1/nodes/h{args.nodes - 1}/drain")
    sys.exit(slowest >= 2)


if __name__ == "__main__":
    main()
