#!/usr/bin/python3
"""Times placements of a class with a trained LSTM, while every node keeps reporting."""
import argparse
import math
import random
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BERTH, Connection, percentile, placing, serving

METRICS = ["cpu", "blk", "mbw", "netp", "llcmr", "llcocc", "cpu_pressure", "io_pressure"]
WINDOW = 30


def trained_lstm(rng: random.Random) -> str:
    rows = ["time," + ",".join(METRICS) + ",qoe"]
    for second in range(600):
        load = 50 + 45 * math.sin(second / 20)
        rows.append(f"{second}," + "".join(f"{load + rng.uniform(-5, 5):.1f}," for _ in METRICS) + f"{5 - load / 30}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.csv").write_text("\n".join(rows))
        subprocess.run([Path(BERTH).resolve(), "train", "qoe", "data.csv", "--model", "lstm", "--out", "model"],
                       cwd=folder, check=True, capture_output=True)
        return Path(folder, "model").read_text()


def report(berth: Connection, loads: list[int], when: float) -> None:
    rows = "".join(f"n{number},{when}" + f",{load}" * len(METRICS) + "\n" for number, load in enumerate(loads))
    berth.call("POST", "/v1/telemetry", f"node,time,{','.join(METRICS)}\n{rows}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=4000)
    nodes = parser.parse_args().nodes
    rng = random.Random(1)
    loads = [rng.randint(5, 95) for _ in range(nodes)]
    with serving() as (port, _):
        berth = Connection(port)
        berth.call("POST", "/v1/nodes", "name,VCPU\n" + "".join(f"n{number},32\n" for number in range(nodes)))
        video: dict[str, object] = {"class": "video", "resources": {"VCPU": 2}}
        berth.call("POST", "/v1/schedule/batch", {"workloads": [video] * min(2 * nodes, 10_000)})
        berth.call("PUT", "/v1/classes/video", {"qoe": {"min": 3}})
        for age in range(WINDOW, 0, -1):
            report(berth, loads, time.time() - age)
        berth.call("PUT", "/v1/models/qoe?class=video", trained_lstm(rng))
        began = time.perf_counter()
        time.sleep(0.3)
        while berth.call("GET", "/v1/classes/video/qoe")["predicted_nodes"] < nodes:
            time.sleep(0.02)
        print(f"{nodes} nodes predicted {time.perf_counter() - began:.1f} s after the upload")
        with placing(port, video) as latencies:
            for _ in range(10):
                report(berth, loads, time.time())
                time.sleep(1)
        print(berth.call("POST", "/v1/schedule", video)["notes"][0])
    print(f"{len(latencies)} durable placements over HTTP: p50 {percentile(latencies, 0.5):.2f} ms, "
          f"mean {sum(latencies) / len(latencies):.2f} ms, p99 {percentile(latencies, 0.99):.2f} ms")


if __name__ == "__main__":
    main()
