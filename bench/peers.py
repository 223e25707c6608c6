#!/usr/bin/python3
"""Compares the server's CPU time a request with that of Nova's ranking and of a real Placement, in one run.

It needs Debian's python3-nova, python3-placement, python3-psycopg2 and postgresql.
"""
import argparse
import random
import socket
from contextlib import ExitStack
from typing import Callable

import placement_load
from concurrency import request, send_all
from demand import send_history
from harness import ROOT, Connection, await_idle, cpu_seconds, serving
from peer_placement import NOAUTH, Service, placement

CASES = ("schedule", "flat", "nested", "devices")
CLIENTS = 64
# CPU seconds for each figure. The kernel counts in hundredths, and the peer's requests are long.
BERTH_SECONDS, PEER_SECONDS = 1.0, 5.0


def report(work: str, peer: str, peer_ms: float, berth_ms: float) -> None:
    print(f"{work}: {peer} {peer_ms:,.1f} ms, berth {berth_ms:.3f} ms, {peer_ms / berth_ms:,.0f} times", flush=True)


def draw_request(rng: random.Random) -> bytes:
    resources = {"VCPU": rng.choice((1, 2, 4)), "MEMORY_MB": rng.randint(512, 8192)}
    return request("POST", "/v1/schedule", {"class": f"w{rng.randint(1, 8)}", "resources": resources})


def schedule_ms(nodes: int, config: str = "") -> float:
    """By the default chain with a matrix, while the fleet goes from two workloads a node to six."""
    rng = random.Random(1)
    with serving(config) as (port, pid), ExitStack() as stack:
        berth = Connection(port)
        berth.call("POST", "/v1/nodes", "name,VCPU,MEMORY_MB\n" + "".join(f"n{at},64,262144\n" for at in range(nodes)))
        berth.call("PUT", "/v1/matrices/default", (ROOT / "etc/example/matrix.csv").read_text())
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(CLIENTS)]
        send_all(clients, [draw_request(rng) for _ in range(2 * nodes)])
        await_idle(pid)
        began = cpu_seconds(pid)
        placed = len(send_all(clients, [draw_request(rng) for _ in range(4 * nodes)]))
        await_idle(pid)
        spent = cpu_seconds(pid) - began
    return 1000 * spent / placed


def dense_ms(nodes: int) -> float:
    """Among sixty workloads a node, of fifty classes with QoE objectives. All have profiles, and a tenth a limit."""
    rng, classes = random.Random(1), [f"c{at}" for at in range(50)]
    with serving() as (port, pid), ExitStack() as stack:
        berth = Connection(port)
        size = {"VCPU": {"total": 64, "allocation_ratio": 6}, "MEMORY_MB": 1 << 20}
        berth.call("POST", "/v1/nodes", {"nodes": [{"name": f"n{at}", "resources": size} for at in range(nodes)]})
        berth.call("PUT", "/v1/matrices/default",
                   {"classes": classes, "slowdown": [[rng.uniform(1, 1.01) for _ in classes] for _ in classes]})
        for name in classes:
            berth.call("PUT", "/v1/classes/" + name, {"qoe": {"curve": [[1, 5], [4, 1]], "min": 2}})
        names = [f"v{at}" for at in range(60 * nodes)]
        for first in range(0, len(names), 100_000):
            berth.call("POST", "/v1/workloads", "name,node,class,VCPU,MEMORY_MB,max_slowdown\n" + "".join(
                f"v{at},n{at // 60},{rng.choice(classes)},{rng.choice((1, 2, 4))},4096,{'' if at % 10 else 3}\n"
                for at in range(first, min(first + 100_000, len(names)))))
        send_history(berth, names, 1, 3600)
        bodies = ({"class": rng.choice(classes), "resources": {"VCPU": rng.choice((1, 2, 4))}}
                  for _ in range(4 * nodes))
        requests = [request("POST", "/v1/schedule", body) for body in bodies]
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(CLIENTS)]
        await_idle(pid)
        began = cpu_seconds(pid)
        send_all(clients, requests)
        spent = cpu_seconds(pid) - began
    return 1000 * spent / len(requests)


def against_nova(nodes: int) -> None:
    from peer_nova import ranking_ms  # Here, so that the other cases do without Nova.
    report(f"durable placement, {nodes} nodes, {CLIENTS} clients", "Nova", ranking_ms(nodes), schedule_ms(nodes))
    few = nodes // 10
    peer_ms = ranking_ms(few)
    report(f"the same, {few} nodes", "Nova", peer_ms, schedule_ms(few))
    report(f"the same, {few} full nodes", "Nova", peer_ms, dense_ms(few))


def against_placement(load: Callable[[Service, float, int], dict[str, float]], size: int) -> None:
    with placement() as service:
        peer = load(service, PEER_SECONDS, size)
    with serving(NOAUTH) as (port, pid):
        own = load(Service(port, lambda: cpu_seconds(pid), lambda: await_idle(pid)), BERTH_SECONDS, size)
    for work in peer:
        report(work, "Placement", peer[work], own[work])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--nodes", type=int, default=10_000, help="for the placements; 100 or more")
    parser.add_argument("--flat-hosts", type=int, default=1000, help="for candidates and claims; 50 or more")
    parser.add_argument("--nested-hosts", type=int, default=200, help="of five providers each")
    parser.add_argument("--groups", type=int, default=5, help="one more costs Placement about ten times as much")
    args = parser.parse_args()
    if "schedule" in args.only:
        against_nova(args.nodes)
    if "flat" in args.only:
        against_placement(placement_load.flat, args.flat_hosts)
    if "nested" in args.only:
        against_placement(placement_load.nested, args.nested_hosts)
    if "devices" in args.only:
        against_placement(placement_load.devices, args.groups)


if __name__ == "__main__":
    main()
