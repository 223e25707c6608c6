#!/usr/bin/python3
"""Times a plan for a large, randomly mixed fleet, while another client keeps placing workloads."""
import argparse
import random
import time

from harness import ROOT, Connection, percentile, placing, serving

BATCH = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--workloads", type=int, default=100_000)
    parser.add_argument("--moves", type=int, default=100)
    args = parser.parse_args()
    rng = random.Random(1)
    with serving() as (port, _):
        berth = Connection(port)
        berth.call("POST", "/v1/nodes", "name,VCPU\n" + "".join(f"n{number},32\n" for number in range(args.nodes)))
        # With no matrix yet, these are only spread.
        for first in range(0, args.workloads, BATCH):
            classes = (f"w{rng.randint(1, 8)}" for _ in range(min(BATCH, args.workloads - first)))
            batch = [{"class": name, "resources": {"VCPU": 2}} for name in classes]
            berth.call("POST", "/v1/schedule/batch", {"workloads": batch})
        berth.call("PUT", "/v1/matrices/default", (ROOT / "etc/example/matrix.csv").read_text())
        with placing(port, {"class": "w1", "resources": {"VCPU": 2}}) as latencies:
            began = time.perf_counter()
            plan = berth.call("POST", "/v1/plans", {"max_moves": args.moves})
            seconds = time.perf_counter() - began
    print(f"plan: {len(plan['moves'])} moves in {seconds:.2f} s, lowering the summed cost by {plan['gain']:.1f}")
    print(f"meanwhile: {len(latencies)} placements, p50 {percentile(latencies, 0.5):.1f} ms, "
          f"p99 {percentile(latencies, 0.99):.1f} ms")


if __name__ == "__main__":
    main()
