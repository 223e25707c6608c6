#!/usr/bin/python3
"""Response times of real HTTP services under round robin, one static classification, and IADA.

Two cpusets of one CPU stand for hosts, each with a real agent. Four services and two steady stressors share them. In
each phase two of the services are busy, and a trial goes through all six pairs. Every policy meets the same requests.
It needs root, stress-ng and two CPUs that do nothing else. It fails unless IADA's gain on round robin is clear.
"""
import argparse
import itertools
import os
import random
import select
import socket
import statistics
import sys
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from cgroups import Cgroups
from harness import Connection, agent_running, mean_and_margin, metric, serving

HOSTS = {"a": "0", "b": "1"}
SERVICES = ("web0", "web1", "web2", "web3")
STRESSORS = {"stress0": 7, "stress1": 11}  # Their slices, in milliseconds.
STRESSOR_PERCENT = 20
CALM_RATE, BUSY_RATE = 5, 90  # Requests a second, of 4 ms each.
SAMPLE_SECONDS = 0.25
POLICIES = ("round robin", "static", "IADA")
CONFIG = """[moves]
cool_down = 0
[chain:iada]
filters = resource_fit
weighers = interference
interference.mode = paper
"""

Requests = list[tuple[float, str]]  # When, and to which service.


def draw_requests(rng: random.Random, phase_seconds: float) -> Requests:
    requests = []
    pairs = list(itertools.combinations(SERVICES, 2))
    for phase, busy in enumerate(rng.sample(pairs, len(pairs))):
        for service in SERVICES:
            count = round(phase_seconds * (BUSY_RATE if service in busy else CALM_RATE))
            requests += [((phase + rng.random()) * phase_seconds, service) for _ in range(count)]
    return sorted(requests)


def start_service(cgroups: Cgroups, cgroup: str) -> socket.socket:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    process = cgroups.start(cgroup, sys.executable, str(Path(__file__).with_name("busy_service.py")), str(address[1]))
    while process.poll() is None:
        try:
            client = socket.create_connection(address)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return client
        except ConnectionRefusedError:
            time.sleep(0.02)
    raise RuntimeError(f"{cgroup} did not start")


def send(requests: Requests, clients: dict[str, socket.socket]) -> list[float]:
    """Sends each on time, answered or not. Returns their milliseconds from then."""
    os.nice(-10)  # This thread alone, which must not wait behind the services.
    began, unsent, times = time.monotonic(), deque(requests), list[float]()
    sent: dict[socket.socket, deque[float]] = {client: deque() for client in clients.values()}
    while len(times) < len(requests):
        while unsent and unsent[0][0] <= time.monotonic() - began:
            due, service = unsent.popleft()
            sent[clients[service]].append(began + due)
            clients[service].sendall(b"GET / HTTP/1.1\r\n\r\n")
        pause = max(began + unsent[0][0] - time.monotonic(), 0) if unsent else None
        for client in select.select(list(sent), [], [], pause)[0]:
            if not (replies := client.recv(1 << 20)):
                raise RuntimeError("a service has gone")
            for _ in range(replies.count(b"H")):  # Each reply has one, as its first byte.
                times.append(1000 * (time.monotonic() - sent[client].popleft()))
    return times


def rearrange(berth: Connection, cgroups: Cgroups) -> int:
    plan = berth.call("POST", "/v1/plans", {"chain": "iada", "min_gain": 0.01})
    if not plan["moves"]:
        return 0
    try:
        berth.call("POST", f"/v1/plans/{plan['id']}/apply")
    except RuntimeError as error:
        if "berth.stale_plan" not in str(error):
            raise
        return 0
    for move in plan["moves"]:
        cgroups.move(f"{move['from']}/{move['workload']}", f"{move['to']}/{move['workload']}")
    return len(plan["moves"])


def manage(policy: str, berth: Connection, cgroups: Cgroups, phase_seconds: float, done: threading.Event) -> int:
    """Returns the number of moves."""
    if policy == "static":
        done.wait(phase_seconds / 2)
        return rearrange(berth, cgroups)
    moves, seen = 0, 0.0
    while policy == "IADA" and not done.wait(SAMPLE_SECONDS):
        if (relabellings := metric(berth, "relabellings_total")) != seen:
            seen = relabellings
            moves += rearrange(berth, cgroups)
    return moves


def run_trial(policy: str, requests: Requests, phase_seconds: float) -> tuple[float, int]:
    """Returns the mean response time and the number of moves."""
    homes = dict(zip([*SERVICES, *STRESSORS], itertools.cycle(HOSTS)))
    with Cgroups() as cgroups, serving(CONFIG) as (port, _), ExitStack() as stack:
        berth = Connection(port)
        for host, cpu in HOSTS.items():
            cgroups.limit(host, cpus=cpu)
            berth.call("PUT", f"/v1/nodes/{host}", {"resources": {"VCPU": {"total": 1, "allocation_ratio": 4}}})
        berth.call("POST", "/v1/workloads", "name,node,VCPU\n" + "".join(f"{name},{homes[name]},1\n" for name in homes))
        clients = {name: stack.enter_context(start_service(cgroups, f"{homes[name]}/{name}")) for name in SERVICES}
        for name, slice_ms in STRESSORS.items():
            cgroups.start(f"{homes[name]}/{name}", "stress-ng", "--quiet", "--cpu", "1", "--cpu-method", "loop",
                          "--cpu-load", str(STRESSOR_PERCENT), "--cpu-load-slice", str(slice_ms), quiet=True)
        for host, cpu in HOSTS.items():
            stack.enter_context(agent_running(port, host, f"{cgroups.parent}/{host}/*", "--cpus", cpu,
                                              "--interval", str(SAMPLE_SECONDS)))
        done = threading.Event()
        sending = stack.enter_context(ThreadPoolExecutor(1)).submit(send, requests, clients)
        sending.add_done_callback(lambda _: done.set())
        moves = manage(policy, berth, cgroups, phase_seconds, done)
    return statistics.fmean(sending.result()), moves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--phase-seconds", type=float, default=8)
    args = parser.parse_args()
    rng = random.Random(1)
    times: dict[str, list[float]] = {policy: [] for policy in POLICIES}
    for trial in range(args.trials):
        requests = draw_requests(rng, args.phase_seconds)
        for policy in rng.sample(POLICIES, len(POLICIES)):
            mean, moves = run_trial(policy, requests, args.phase_seconds)
            times[policy].append(mean)
            print(f"trial {trial + 1}, {policy}: {mean:.1f} ms, {moves} moves", flush=True)
    gains = {}
    for policy in POLICIES[:-1]:
        base = statistics.fmean(times[policy])
        gains[policy] = mean_and_margin([(other - own) / base for other, own in zip(times[policy], times["IADA"])])
        print(f"{policy} {base:.1f} ms, IADA {statistics.fmean(times['IADA']):.1f} ms: lower by "
              f"{gains[policy][0]:.0%} ± {gains[policy][1]:.0%} (95%)")
    gain, margin = gains["round robin"]
    sys.exit(gain <= margin)


if __name__ == "__main__":
    main()
