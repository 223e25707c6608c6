#!/usr/bin/python3
"""How long the answers take, and each page of the dashboard in Chromium, for a large fleet with a week of history."""
import argparse
import importlib
import sys
import time

from demand import VMS_PER_HOST, add_fleet, send_history
from harness import ROOT, Connection, await_idle, serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000, help=f"of {VMS_PER_HOST} workloads each")
    nodes = parser.parse_args().nodes
    sys.path.append(str(ROOT / "tests/support"))
    with serving() as (port, pid), importlib.import_module("browser").Browser() as page:
        berth = Connection(port)
        berth.call("PUT", "/v1/rebalancer", {"enabled": False})
        send_history(berth, add_fleet(berth, nodes), 7.25, 2 * 3600, with_all=False)
        for path in ("workloads/vm1/timeline", "nodes/h1/timeline", "advice/sizes", "advice/ratios", "report"):
            await_idle(pid)
            began = time.perf_counter()
            size = len(berth.send("GET", "/v1/" + path, None))
            print(f"/v1/{path}: {time.perf_counter() - began:.3f} s, {size} bytes", flush=True)
        plan = berth.call("POST", "/v1/plans", {})["id"]
        for place in ("", "nodes/h1", "workloads", "workloads?sort=-slowdown", "workloads?name=123", "workloads/vm1",
                      "plans", "plans/" + plan, "maintenance", "cloud", "capacity", "advice", "report", "events",
                      "decisions", "place", "matrices"):
            await_idle(pid)
            began = time.perf_counter()
            page.open(f"http://127.0.0.1:{port}/ui#/{place}")
            print(f"{page.texts('h1')[0]} (#/{place[:24]}): {time.perf_counter() - began:.2f} s", flush=True)


if __name__ == "__main__":
    main()
