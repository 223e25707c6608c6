#!/usr/bin/python3
"""Sends samples of IADA's seven metrics as fast as berth takes them, while another client keeps placing workloads."""
import argparse
import json
import random
import time

from harness import Connection, cpu_seconds, percentile, placing, serving

METRICS = ["netp", "nets", "blk", "mbw", "llcmr", "llcocc", "cpu"]
CHAIN = "[chain:default]\nweighers = complementarity, interference, load\n"
WORKLOADS_A_NODE = 9
SAMPLES_A_REQUEST = 1000


def bodies(nodes: int, as_csv: bool) -> list[str]:
    """One second of the fleet, with @ for the time."""
    rng = random.Random(1)
    rows = [(f"n{node}", f"w{node}-{slot}" if slot < WORKLOADS_A_NODE else "", [rng.randint(20, 24) for _ in METRICS])
            for node in range(nodes) for slot in range(WORKLOADS_A_NODE + 1)]
    parts = [rows[first:first + SAMPLES_A_REQUEST] for first in range(0, len(rows), SAMPLES_A_REQUEST)]
    if as_csv:
        header = f"node,workload,time,{','.join(METRICS)}\n"
        return [header + "".join(f"{node},{name},@,{','.join(map(str, values))}\n" for node, name, values in part)
                for part in parts]
    return [json.dumps({"samples": [
        {"node": node, "workload": name or None, "time": "@", "metrics": dict(zip(METRICS, values))}
        for node, name, values in part]}).replace('"@"', "@") for part in parts]


def measure(nodes: int, seconds: float, as_csv: bool) -> None:
    with serving(CHAIN) as (port, pid):
        berth = Connection(port)
        berth.call("POST", "/v1/nodes", "name,VCPU\n" + "".join(f"n{number},32\n" for number in range(nodes)))
        for node in range(nodes):
            berth.call("POST", "/v1/schedule/batch?chain=pack", {"workloads": [
                {"name": f"w{node}-{slot}", "resources": {"VCPU": 3}} for slot in range(WORKLOADS_A_NODE)]})
        requests, taken = bodies(nodes, as_csv), 0
        with placing(port, {"resources": {"VCPU": 2}}) as latencies:
            began, cpu_before = time.perf_counter(), cpu_seconds(pid)
            while (elapsed := time.perf_counter() - began) < seconds:
                now = f"{time.time():.3f}"
                for body in requests:
                    taken += berth.call("POST", "/v1/telemetry", body.replace("@", now))["accepted"]
            cpu = cpu_seconds(pid) - cpu_before
    print(f"{'CSV' if as_csv else 'JSON'}: {taken / elapsed:,.0f} samples a second on {cpu / elapsed:.1f} cores; "
          f"meanwhile {len(latencies)} placements, p50 {percentile(latencies, 0.5):.1f} ms, "
          f"p99 {percentile(latencies, 0.99):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=8)
    args = parser.parse_args()
    for as_csv in (False, True):
        measure(args.nodes, args.seconds, as_csv)


if __name__ == "__main__":
    main()
