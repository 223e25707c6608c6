#!/usr/bin/python3
"""How long single placements wait while somebody else's long request runs."""
import argparse
import random
import time
from typing import Callable

from harness import ROOT, Connection, await_idle, percentile, placing, serving

SINGLE: dict[str, object] = {"class": "w1", "resources": {"VCPU": 1, "MEMORY_MB": 1024}}
Request = tuple[str, object]


def batch(size: int, group: dict[str, str] | None = None) -> Callable[[Connection], Request]:
    rng = random.Random(1)
    workloads = [{"class": f"w{rng.randint(1, 8)}", "resources": {"VCPU": 2, "MEMORY_MB": 4096}, "group": group}
                 for _ in range(size)]
    return lambda _: ("/v1/schedule/batch", {"workloads": workloads})


def drain(berth: Connection) -> Request:
    plan = berth.call("POST", "/v1/plans", {"drain": [f"n{at}" for at in range(200)], "max_moves": 100_000,
                                            "goal": "repair", "time_limit": 20})
    return f"/v1/plans/{plan['id']}/apply", {}


def measure(label: str, nodes: int, residents: int, prepare: Callable[[Connection], Request]) -> None:
    rng = random.Random(2)
    with serving() as (port, pid):
        berth = Connection(port)
        berth.call("PUT", "/v1/rebalancer", {"enabled": False})
        berth.call("POST", "/v1/nodes", "name,VCPU,MEMORY_MB,rack\n" + "".join(
            f"n{at},256,1048576,r{at // 20}\n" for at in range(nodes)))
        berth.call("POST", "/v1/workloads", "name,node,class,VCPU,MEMORY_MB\n" + "".join(
            f"v{at},n{at % nodes},w{rng.randint(1, 8)},2,4096\n" for at in range(nodes * residents)))
        berth.call("PUT", "/v1/matrices/default", (ROOT / "etc/example/matrix.csv").read_text())
        path, body = prepare(berth)
        await_idle(pid)
        with placing(port, SINGLE) as latencies:
            began = time.perf_counter()
            berth.send("POST", path, body)
            seconds = time.perf_counter() - began
    print(f"{label}, {nodes} nodes of {residents}: {seconds:.2f} s; meanwhile {len(latencies)} placements, "
          f"p99 {percentile(latencies, 0.99):.1f} ms, worst {max(latencies):.1f} ms", flush=True)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    apart = {"name": "g", "policy": "anti-affinity"}
    soft = {"name": "g", "policy": "soft-anti-affinity"}
    measure("a batch of 300", 10_000, 4, batch(300))
    measure("200 in an anti-affinity group", 2500, 4, batch(200, apart))
    measure("2,000 in an anti-affinity group", 2500, 4, batch(2000, apart))
    measure("2,000 in a soft group", 2500, 4, batch(2000, soft))
    measure("2,000 in a soft group by rack", 2500, 4, batch(2000, soft | {"scope": "rack"}))
    for residents in (4, 40):
        measure("applying a drain of 200 nodes", 2500, residents, drain)


if __name__ == "__main__":
    main()
