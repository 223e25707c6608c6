#!/usr/bin/python3
"""Times the matching of nodes' series against history records, and a decision that uses the result."""
import argparse
import math
import random
import re
import time
from urllib.request import urlopen

from harness import Connection, percentile, placing, serving

COUNTERS = ("cpu", "llcmr", "cycles", "branch_miss", "tlb_miss")
WINDOW = 60


def waves(rng: random.Random) -> dict[str, list[float]]:
    level, phase = rng.uniform(35, 65), rng.uniform(0, 2 * math.pi)
    return {name: [round(level + 15 * math.sin(phase + at / 8) + rng.gauss(0, 3), 1) for at in range(WINDOW)]
            for name in COUNTERS}


def metric(port: int, name: str) -> float:
    with urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        return float(re.findall(rf"^berth_{name} (\S+)", reply.read().decode(), re.MULTILINE)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--records", type=int, default=1500)
    args = parser.parse_args()
    rng = random.Random(1)
    with serving("[chain:default]\nfilters = resource_fit\nweighers = ts_dtw\n") as (port, _):
        berth = Connection(port)
        request: dict[str, object] = {"class": "a", "resources": {"VCPU": 1}}
        berth.call("POST", "/v1/nodes", "name,VCPU\n" + "".join(f"n{number},32\n" for number in range(args.nodes)))
        for number in range(args.nodes):
            berth.call("PUT", f"/v1/workloads/w{number}", request | {"node": f"n{number}"})
            series, start = waves(rng), time.time() - WINDOW
            samples = [{"node": f"n{number}", "time": start + at, "metrics": {key: series[key][at] for key in series}}
                       for at in range(WINDOW)]
            berth.call("POST", "/v1/telemetry", {"samples": samples})
        # All have as many applications, so every node is compared with every record.
        records = [{"applications": [{"class": "a", "slowdown": rng.uniform(1, 2)}], "metrics": waves(rng)}
                   for _ in range(args.records)]
        with placing(port, request) as latencies:
            berth.call("POST", "/v1/history", {"records": records})
            while metric(port, "history_matches_total") < args.nodes:
                time.sleep(0.2)
        each = 1000 * metric(port, "history_matching_seconds_sum") / metric(port, "history_matches_total")
    print(f"matching: {each:.2f} ms a node, against {args.records} records")
    print(f"meanwhile: {len(latencies)} placements, p50 {percentile(latencies, 0.5):.1f} ms")


if __name__ == "__main__":
    main()
