#!/usr/bin/python3
"""Times placements under each `[scheduler] concurrency`, with load that alternates between calm and contended.

A server for each setting holds the same fleet and gets the same requests. They take short turns in shuffled order, so
that the machine's noise falls on all alike. Fails if Boost takes over 5% longer than the better fixed way.
"""
import argparse
import json
import random
import select
import socket
import statistics
import sys
import time
from contextlib import ExitStack
from urllib.request import urlopen

from harness import ROOT, Connection, is_whole, percentile, serving

SETTINGS = ("pessimistic", "optimistic", "boost")
PHASES = {"calm": (1, 20), "contended": (32, 200)}  # Clients, and requests in a turn.
WARM_UP_ROUNDS = 10


def draw_request(rng: random.Random) -> bytes:
    resources = {"VCPU": rng.choice((1, 2, 4)), "MEMORY_MB": rng.randint(512, 8192)}
    body = json.dumps({"class": f"w{rng.randint(1, 8)}", "resources": resources})
    return f"POST /v1/schedule HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()


def send_all(clients: list[socket.socket], requests: list[bytes]) -> list[float]:
    """Each client sends its next request once it has an answer. Returns each one's milliseconds."""
    waiting, times = list(requests), []
    sent: dict[socket.socket, float] = {}

    def send(client: socket.socket) -> None:
        if waiting:
            sent[client] = time.perf_counter()
            client.sendall(waiting.pop())

    for client in clients:
        send(client)
    while sent:
        for client in select.select(list(sent), [], [])[0]:
            reply = b""
            while not is_whole(reply) and (piece := client.recv(65536)):
                reply += piece
            if not reply.startswith(b"HTTP/1.1 201"):
                raise RuntimeError(reply[:400])
            times.append(1000 * (time.perf_counter() - sent.pop(client)))
            send(client)
    return times


def start(stack: ExitStack, setting: str, nodes: int) -> tuple[int, list[socket.socket]]:
    port, _ = stack.enter_context(serving(f"[scheduler]\nconcurrency = {setting}\n"))
    connection = Connection(port)
    connection.call("POST", "/v1/nodes", "name,VCPU,MEMORY_MB\n" + "".join(f"n{at},64,262144\n" for at in range(nodes)))
    connection.call("PUT", "/v1/matrices/default", (ROOT / "etc/example/matrix.csv").read_text())
    most = max(clients for clients, _ in PHASES.values())
    return port, [stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(most)]


def total(port: int, name: str) -> float:
    with urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        return float(reply.read().decode().split(f"\nberth_{name} ")[1].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=40)
    args = parser.parse_args()
    rng = random.Random(1)
    rounds: list[dict[str, dict[str, list[float]]]] = []
    # Stop while at least half of the VCPUs are free.
    most_rounds = 12 * args.nodes // sum(count for _, count in PHASES.values())
    if most_rounds <= WARM_UP_ROUNDS + 1:
        parser.error("that is too few nodes")
    with ExitStack() as stack:
        servers = {setting: start(stack, setting, args.nodes) for setting in SETTINGS}
        deadline = time.monotonic() + args.seconds
        while len(rounds) <= WARM_UP_ROUNDS + 1 or (time.monotonic() < deadline and len(rounds) < most_rounds):
            rounds.append({setting: {} for setting in SETTINGS})
            for phase, (clients, count) in PHASES.items():
                requests = [draw_request(rng) for _ in range(count)]
                for setting in rng.sample(SETTINGS, len(SETTINGS)):
                    rounds[-1][setting][phase] = send_all(servers[setting][1][:clients], requests)
        del rounds[:WARM_UP_ROUNDS]
        means = {}
        for setting, (port, _) in servers.items():
            means[setting] = [statistics.fmean(sum(turns[setting].values(), [])) for turns in rounds]
            print(f"{setting:12} mean {statistics.fmean(means[setting]):.3f} ms", end="")
            for phase in PHASES:
                times = [each for turns in rounds for each in turns[setting][phase]]
                print(f"; {phase} p50 {percentile(times, 0.5):.3f} p99 {percentile(times, 0.99):.2f}", end="")
            placed = total(port, "placements_total")
            optimistic = total(port, 'scheduler_queue_seconds_count{way="optimistic"}') / placed
            print(f"; optimistic {optimistic:.0%}, conflicts {total(port, 'scheduler_conflicts_total') / placed:.1%}")
        fits = [total(servers["boost"][0], f'boost_r_squared{{way="{way}"}}') for way in SETTINGS[:2]]
    print(f"R2 of Boost's last models: {fits[0]:.2f} and {fits[1]:.2f}")
    better = min(SETTINGS[:2], key=lambda setting: sum(means[setting]))
    ratio = sum(means["boost"]) / sum(means[better])
    misses = [boost - ratio * fixed for boost, fixed in zip(means["boost"], means[better])]
    margin = 1.96 * statistics.stdev(misses) / len(rounds) ** 0.5 / statistics.fmean(means[better])
    print(f"boost / {better}: {ratio:.3f} +/- {margin:.3f} (95%) of the mean time, over {len(rounds)} rounds")
    sys.exit(ratio > 1.05)


if __name__ == "__main__":
    main()
