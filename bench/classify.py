#!/usr/bin/python3
"""Times the profiles of 192 workloads of 600 samples each, cut from the IADA authors' traces, with a trained model."""
import argparse
import tempfile
import time
from pathlib import Path

from harness import DATA, Connection, cpu_seconds, serving
from iada_quality import train

WORKLOADS, SECONDS, ROUNDS = 192, 600, 9


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    traces = [path.read_text().splitlines() for path in sorted((DATA / "intp-iada/traces").glob("*.csv"))]
    start = int(time.time()) - SECONDS
    with serving() as (port, pid), tempfile.TemporaryDirectory() as folder:
        berth = Connection(port)
        berth.call("PUT", "/v1/models/classifier", train(Path(folder)).read_text())
        berth.call("PUT", "/v1/nodes/host", {"resources": {"VCPU": WORKLOADS}})
        for number in range(WORKLOADS):
            header, *rows = traces[number % len(traces)]
            rows = rows[number // len(traces) * SECONDS:][:SECONDS]
            berth.call("PUT", f"/v1/workloads/w{number}", {"node": "host", "resources": {"VCPU": 1}})
            berth.call("POST", "/v1/telemetry", f"workload,time,{header}\n"
                       + "".join(f"w{number},{start + at},{row}\n" for at, row in enumerate(rows)))
        times, cpu_before = [], cpu_seconds(pid)
        for _ in range(ROUNDS):
            began = time.perf_counter()
            profiles = [berth.call("GET", f"/v1/workloads/w{number}/profile") for number in range(WORKLOADS)]
            times.append(time.perf_counter() - began)
        cpu = (cpu_seconds(pid) - cpu_before) / ROUNDS
    print(f"{sum(one['samples'] for one in profiles)} samples, {sum(len(one['intervals']) for one in profiles)} "
          f"intervals: {sorted(times)[ROUNDS // 2]:.3f} s (median of {ROUNDS}), {cpu:.3f} s of the server's CPU")


if __name__ == "__main__":
    main()
