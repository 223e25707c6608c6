#!/usr/bin/python3
"""Times requests under each `[scheduler] concurrency`, at steady loads and at one that alternates.

A server for each setting holds the same fleet and gets the same requests. They take short turns in shuffled order, so
that the machine's noise falls on all alike. It fails unless Boost is clearly ahead of both fixed ways under the
alternating load, and within 5% of the better one under each steady load.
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
from dataclasses import dataclass
from typing import Any

from harness import ROOT, Connection, is_whole, mean_and_margin, metric, serving

SETTINGS = ("pessimistic", "optimistic", "boost")
BATCH_SIZE = 200
VCPUS, RESIDENT_VCPUS = 4, 60


@dataclass(frozen=True)
class State:
    room: int  # For how many more workloads on each node.
    clients: int
    batches: int = 0  # In each wave.
    singles: int = 0
    waves: int = 1
    spacing_seconds: float = 0  # Between the clients' first requests.


ROOMY = State(room=32, clients=11, batches=1, singles=10, waves=4, spacing_seconds=0.002)
FULL = State(room=1, clients=4, batches=4)
LOADS = {"alternating": (ROOMY, FULL), "roomy": (ROOMY,), "full": (FULL,),
         "calm": (State(room=32, clients=1, singles=100),), "contended": (State(room=32, clients=32, singles=200),)}


def request(method: str, path: str, content: object = None) -> bytes:
    body = json.dumps(content) if content else ""
    return f"{method} {path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()


def draw_wave(rng: random.Random, state: State) -> tuple[list[bytes], list[bytes]]:
    """The requests, and those that undo them."""
    workloads: list[dict[str, Any]] = [
        {"name": f"w{at}", "class": f"w{rng.randint(1, 8)}", "resources": {"VCPU": VCPUS}}
        for at in range(state.batches * BATCH_SIZE + state.singles)]
    batches = [request("POST", "/v1/schedule/batch", {"workloads": workloads[at * BATCH_SIZE:][:BATCH_SIZE]})
               for at in range(state.batches)]
    singles = [request("POST", "/v1/schedule", each) for each in workloads[state.batches * BATCH_SIZE:]]
    return batches + singles, [request("DELETE", "/v1/workloads/" + each["name"]) for each in workloads]


def send_all(clients: list[socket.socket], requests: list[bytes], spacing_seconds: float = 0) -> list[float]:
    """Each client sends its next request once it has an answer. Returns each one's milliseconds."""
    waiting, times, began = requests[::-1], [], time.perf_counter()
    starts = [(began + at * spacing_seconds, client) for at, client in enumerate(clients[:len(requests)])][::-1]
    sent: dict[socket.socket, float] = {}

    def send(client: socket.socket) -> None:
        sent[client] = time.perf_counter()
        client.sendall(waiting.pop())

    while sent or starts:
        while starts and starts[-1][0] <= time.perf_counter():
            send(starts.pop()[1])
        pause = max(starts[-1][0] - time.perf_counter(), 0) if starts else None
        for client in select.select(list(sent), [], [], pause)[0]:
            reply = b""
            while not (is_whole(reply) or reply.startswith(b"HTTP/1.1 204")) and (piece := client.recv(1 << 20)):
                reply += piece
            if not reply.startswith(b"HTTP/1.1 20"):
                raise RuntimeError(reply[:400])
            times.append(1000 * (time.perf_counter() - sent.pop(client)))
            if len(waiting) > len(starts):
                send(client)
    return times


class Server:
    def __init__(self, stack: ExitStack, setting: str, nodes: int) -> None:
        port, _ = stack.enter_context(serving(f"[scheduler]\nconcurrency = {setting}\n"))
        self.port, self.nodes, self.room = port, nodes, 0
        self.clients = [stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(32)]
        self.make_room(1)
        self.connection.call("PUT", "/v1/matrices/default", (ROOT / "etc/example/matrix.csv").read_text())
        self.connection.call("POST", "/v1/workloads", "name,node,class,VCPU\n" + "".join(
            f"r{at},n{at},w{1 + at % 8},{RESIDENT_VCPUS}\n" for at in range(nodes)))

    @property
    def connection(self) -> Connection:
        """A new one, as the server closes those that stay idle."""
        return Connection(self.port)

    def make_room(self, room: int) -> None:
        if room != self.room:
            self.room = room
            self.connection.call("POST", "/v1/nodes", "name,VCPU\n" + "".join(
                f"n{at},{RESIDENT_VCPUS + room * VCPUS}\n" for at in range(self.nodes)))

    def take_turn(self, state: State, waves: list[tuple[list[bytes], list[bytes]]]) -> list[float]:
        self.make_room(state.room)
        times = []
        for requests, undoing in waves:
            times += send_all(self.clients[:state.clients], requests, state.spacing_seconds)
            send_all(self.clients, undoing)
        return times

    def counts(self) -> list[float]:
        return [metric(self.connection, name) for name in (
            'batches_total{way="pessimistic"}', 'batches_total{way="optimistic"}', "batch_conflicts_total")]


def measure(states: tuple[State, ...], args: argparse.Namespace) -> dict[str, list[float]]:
    """Returns each setting's mean time in each round."""
    rng = random.Random(1)
    with ExitStack() as stack:
        servers = {"boost": Server(stack, "boost", args.nodes)}

        def play_round(settings: tuple[str, ...]) -> dict[str, float]:
            times: dict[str, list[float]] = {setting: [] for setting in settings}
            for state in states:
                waves = [draw_wave(rng, state) for _ in range(state.waves)]
                for setting in rng.sample(settings, len(settings)):
                    times[setting] += servers[setting].take_turn(state, waves)
            return {setting: statistics.fmean(each) for setting, each in times.items()}

        for _ in range(args.learning_rounds):
            play_round(("boost",))
        # Only now, or their clients would have been idle for too long.
        servers = {setting: Server(stack, setting, args.nodes) for setting in SETTINGS[:2]} | servers
        play_round(SETTINGS)
        before = {setting: server.counts() for setting, server in servers.items()}
        rounds = [play_round(SETTINGS) for _ in range(args.rounds)]
        means = {setting: [each[setting] for each in rounds] for setting in SETTINGS}
        for setting, server in servers.items():
            locked, optimistic, conflicts = (now - then for now, then in zip(server.counts(), before[setting]))
            print(f"  {setting:12} {statistics.fmean(means[setting]):7.2f} ms", end="")
            batches = locked + optimistic
            print(f"; batches: {optimistic / batches:.0%} optimistic, {conflicts / batches:.2f} conflicts each"
                  if batches else "")
    return means


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--learning-rounds", type=int, default=60, help="that Boost gets first, which are not timed")
    parser.add_argument("--only", choices=LOADS, nargs="+", default=list(LOADS))
    args = parser.parse_args()
    holds = True
    for load in args.only:
        print(load)
        means = measure(LOADS[load], args)
        better = means[min(SETTINGS[:2], key=lambda setting: sum(means[setting]))]
        excess, margin = mean_and_margin([(boost - fixed) / statistics.fmean(better)
                                          for boost, fixed in zip(means["boost"], better)])
        print(f"  boost against the better fixed way: {excess:+.1%} ± {margin:.1%} (95%)", flush=True)
        holds &= excess + margin < 0 if load == "alternating" else excess <= 0.05
    sys.exit(not holds)


if __name__ == "__main__":
    main()
