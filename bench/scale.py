#!/usr/bin/python3
"""Measures a large ledger with profiles, and one a tenth its size: restart, placements at a fixed rate, and memory."""
import argparse
import gc
import json
import random
import select
import socket
import tempfile
import time

from demand import VMS_PER_HOST, add_fleet, send_history
from harness import Connection, await_idle, cpu_seconds, is_whole, percentile, serving_in, status_mb

MOST_CONNECTIONS = 512


def workload(rng: random.Random) -> dict[str, object]:
    return {"name": f"vm-{rng.getrandbits(48):012x}",
            "resources": {"VCPU": rng.choice((1, 2, 4)), "MEMORY_MB": rng.randint(128, 1024)}}


def place_at_rate(port: int, rate: float, seconds: float, rng: random.Random) -> list[float]:
    """Each placement's milliseconds, counted from when it was due, so that a stall delays no request unseen."""
    bodies = (json.dumps(workload(rng)).encode() for _ in range(int(rate * seconds)))
    requests = [b"POST /v1/schedule HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body)
                for body in bodies]
    idle = [socket.create_connection(("127.0.0.1", port)) for _ in range(MOST_CONNECTIONS)]
    time.sleep(0.5)  # For the server to accept them.
    busy: dict[socket.socket, tuple[float, bytes]] = {}
    latencies: list[float] = []
    began, sent = time.perf_counter(), 0
    while len(latencies) < len(requests):
        due = began + sent / rate
        wait = max(due - time.perf_counter(), 0) if idle and sent < len(requests) else None
        for connection in select.select(list(busy), [], [], wait)[0]:
            since, reply = busy.pop(connection)
            more = connection.recv(65536)
            reply += more
            if more and not is_whole(reply):
                busy[connection] = since, reply
                continue
            if not more or not reply.startswith(b"HTTP/1.1 201"):
                raise RuntimeError(f"a placement failed: {reply[:600]!r}")
            latencies.append(1000 * (time.perf_counter() - since))
            idle.append(connection)
        if wait is not None and time.perf_counter() >= due:
            connection = idle.pop()
            connection.sendall(requests[sent])
            busy[connection] = due, b""
            sent += 1
    for connection in idle:
        connection.close()
    return latencies


def measure(nodes: int, rate: float, seconds: float) -> dict[str, float]:
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        with serving_in(folder) as (port, pid):
            berth = Connection(port)
            send_history(berth, add_fleet(berth, nodes), 1, 4 * 3600)
            await_idle(pid)
            cpu = cpu_seconds(pid)
            latencies = place_at_rate(port, rate, seconds, rng)
            row = {"p50_ms": percentile(latencies, 0.5), "p99_ms": percentile(latencies, 0.99),
                   "worst_ms": max(latencies), "cpu_ms": 1000 * (cpu_seconds(pid) - cpu) / len(latencies)}
            serving_mb = status_mb(pid, 'VmHWM')
        began = time.perf_counter()
        with serving_in(folder) as (port, pid):
            Connection(port).call("POST", "/v1/schedule", workload(rng))
            row["restart_s"] = time.perf_counter() - began
            Connection(port).call("POST", "/v1/telemetry?wait=true", {"samples": []})
            return row | {"forecasts_s": time.perf_counter() - began, "restart_cpu_s": cpu_seconds(pid),
                          "peak_mb": max(serving_mb, status_mb(pid, 'VmHWM'))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=25_000, help=f"each holds {VMS_PER_HOST} workloads")
    parser.add_argument("--rate", type=float, default=2000, help="placements a second")
    parser.add_argument("--seconds", type=float, default=30, help="long enough for the journal to fill and be folded")
    args = parser.parse_args()
    gc.disable()  # Its pauses would count as the server's.
    rows = []
    for nodes in (args.nodes // 10, args.nodes):
        rows.append(measure(nodes, args.rate, args.seconds))
        figures = " ".join(f"{name}={value:.4g}" for name, value in rows[-1].items())
        print(f"nodes={nodes} workloads={nodes * VMS_PER_HOST} {figures}", flush=True)
    print("growth:", " ".join(f"{name}={rows[1][name] / small:.1f}x" for name, small in rows[0].items() if small))


if __name__ == "__main__":
    main()
