#!/usr/bin/python3
"""How long single placements wait while somebody else's long request runs, and how that request's cost grows.

Each case runs at its size and at a tenth of it. The cost is the server's CPU time with no placements beside it.
"""
import argparse
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from harness import ROOT, Connection, await_idle, percentile, placing, serving
from peer_placement import NOAUTH, postgres_in

SINGLE: dict[str, object] = {"class": "w1", "resources": {"VCPU": 1, "MEMORY_MB": 1024}}
SMALL: dict[str, object] = {"resources": {"VCPU": 2, "MEMORY_MB": 4096}}
SIZES = ((1, 2048), (2, 4096), (2, 8192), (4, 8192), (4, 16384), (8, 32768))
CONFIG = ("[chain:safe]\nfilters = resource_fit, traits, zone, affinity, "
          "tenant_isolation, complementarity, interference, qoe_threshold, failover\n")
Request = tuple[str, str, object]


@dataclass
class Case:
    label: str
    nodes: int
    residents: int
    request: Callable[[Connection, int], Request]  # From the number of nodes.
    cores: int = 256
    has_samples: bool = False


def exact_cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def add_fleet(berth: Connection, case: Case, nodes: int) -> None:
    """With 0 cores, each node has room for its residents and for a single placement, and no more."""
    berth.call("PUT", "/v1/rebalancer", {"enabled": False})
    rng = random.Random(2)
    sizes = [[rng.choice(SIZES) for _ in range(case.residents)] for _ in range(nodes)]
    cores = [case.cores or sum(vcpus for vcpus, _ in own) + 1 for own in sizes]
    berth.call("POST", "/v1/nodes", "name,VCPU,MEMORY_MB,rack,zone\n" + "".join(
        f"n{at},{cores[at]},1048576,r{at // 20},z{at % 3}\n" for at in range(nodes)))
    names = [(f"v{at}-{slot}", at, *size) for at in range(nodes) for slot, size in enumerate(sizes[at])]
    for first in range(0, len(names), 200_000):
        berth.call("POST", "/v1/workloads", "name,node,class,VCPU,MEMORY_MB,preemptible\n" + "".join(
            f"{name},n{at},w{rng.randint(1, 8)},{vcpus},{mb},true\n"
            for name, at, vcpus, mb in names[first:first + 200_000]))
    berth.call("PUT", "/v1/matrices/default", (ROOT / "etc/example/matrix.csv").read_text())
    for hours in range(4 if case.has_samples else 0):
        berth.call("POST", "/v1/telemetry?wait=true", "workload,time,cpu,cpu_wait\n" + "".join(
            f"{name},{int(time.time()) - 3600 * hours},{100 * rng.random() ** 3:.0f},0\n" for name, *_ in names))


@contextmanager
def prepared(case: Case, nodes: int) -> Iterator[tuple[int, int, Callable[[], bytes]]]:
    with serving(CONFIG) as (port, pid):
        berth = Connection(port)
        add_fleet(berth, case, nodes)
        request = case.request(berth, nodes)
        await_idle(pid)
        yield port, pid, lambda: Connection(port).send(*request)


def cost(case: Case, nodes: int) -> float:
    with prepared(case, nodes) as (_, pid, send):
        before = exact_cpu_seconds(pid)
        send()
        return exact_cpu_seconds(pid) - before


def measure(case: Case) -> None:
    small, large = cost(case, case.nodes // 10), cost(case, case.nodes)
    with prepared(case, case.nodes) as (port, _, send), placing(port, SINGLE) as latencies:
        began = time.perf_counter()
        reply = send()
        seconds = time.perf_counter() - began
    print(f"{case.label}, {case.nodes} nodes of {case.residents}: {seconds:.2f} s; {large:.3f} s of CPU, "
          f"{large / small:.1f} times a tenth's; meanwhile {len(latencies)} placements, "
          f"p99 {percentile(latencies, 0.99):.1f} ms, worst {max(latencies):.1f} ms",
          reply[:48].decode() if reply.startswith(b'{"fits"') else "", flush=True)


def get(path: str) -> Callable[[Connection, int], Request]:
    return lambda berth, nodes: ("GET", path, None)


def post(path: str, body: Callable[[int], object]) -> Callable[[Connection, int], Request]:
    return lambda berth, nodes: ("POST", path, body(nodes))


def batch(per_node: float, group: dict[str, str] | None = None) -> Callable[[Connection, int], Request]:
    return post("/v1/schedule/batch", lambda nodes: {"workloads": [
        SMALL | {"class": f"w{at % 8 + 1}", "group": group} for at in range(int(per_node * nodes))]})


def reservation(per_node: int) -> Callable[[Connection, int], Request]:
    return lambda berth, nodes: ("PUT", "/v1/reservations/r?chain=safe", {"workload": SMALL, "count": per_node * nodes})


def large_drain(nodes: int) -> object:
    return {"drain": [f"n{at}" for at in range(nodes * 2 // 25)], "goal": "repair", "max_moves": 100_000,
            "time_limit": 20}


def on_drain(*actions: str) -> Callable[[Connection, int], Request]:
    """The last action on a large drain's plan, after the others."""
    def request(berth: Connection, nodes: int) -> Request:
        path = "/v1/plans/" + berth.call("POST", "/v1/plans", large_drain(nodes))["id"]
        for action in actions[:-1]:
            berth.call("POST", f"{path}/{action}", {})
        return "POST", f"{path}/{actions[-1]}", {}
    return request


def capacity(**question: object) -> Callable[[Connection, int], Request]:
    return post("/v1/capacity", lambda nodes: {"workload": SMALL} | {
        key: value(nodes) if callable(value) else value for key, value in question.items()})


def upload(nodes: int) -> str:
    return "name,node,VCPU,MEMORY_MB\n" + "".join(f"u{at},n{at % nodes},2,4096\n" for at in range(40 * nodes))


CASES = [
    Case("a batch of 300", 10_000, 4, batch(0.03)),
    Case("2,000 in an anti-affinity group", 2500, 4, batch(0.8, {"name": "g", "policy": "anti-affinity"})),
    Case("2,000 in a soft group by rack", 2500, 4,
         batch(0.8, {"name": "g", "policy": "soft-anti-affinity", "scope": "rack"})),
    Case("planning a drain of 200 nodes", 2500, 40, post("/v1/plans", large_drain)),
    Case("approving that drain", 2500, 40, on_drain("approve")),
    Case("cancelling that drain", 2500, 40, on_drain("approve", "cancel")),
    Case("applying that drain", 2500, 40, on_drain("apply")),
    Case("undoing that drain", 2500, 40, on_drain("apply", "undo")),
    Case("reserving 2,000 places with failover", 1000, 15, reservation(2)),
    Case("reserving 10,000 places with failover", 1000, 15, reservation(10)),
    Case("what fits while a zone may fail", 3000, 18, capacity(survive="zone")),
    Case("rehoming 300 nodes in 1 s", 3000, 40,
         capacity(without=lambda nodes: [f"n{at}" for at in range(nodes // 10)], time_limit=1), cores=208),
    Case("buying 100 nodes and growing by a third", 1000, 40, capacity(growth=1.33, add=lambda nodes: [
        {"count": nodes // 10, "resources": {"VCPU": 256, "MEMORY_MB": 1048576}}])),
    Case("explaining with failover", 5000, 15,
         post("/v1/schedule?chain=safe&explain=true&dry_run=true", lambda _: SMALL)),
    Case("/metrics of a full fleet", 5000, 15, get("/metrics"), cores=0),
    Case("the failover report of a full fleet", 5000, 15, get("/v1/capacity/failover"), cores=0),
    Case("uploading 200,000 workloads", 5000, 1, post("/v1/workloads", upload)),
    Case("a pre-emption", 5000, 15, post("/v1/schedule?preempt=true", lambda _: {
        "resources": {"VCPU": 16}, "priority": 9}), cores=0),
    Case("a timeline", 2500, 40, get("/v1/workloads/v1-1/timeline"), has_samples=True),
    Case("advice on sizes", 2500, 40, get("/v1/advice/sizes"), has_samples=True),
    Case("advice on ratios", 2500, 40, get("/v1/advice/ratios"), has_samples=True),
    Case("the report", 2500, 40, get("/v1/report"), has_samples=True),
    Case("the newest events", 2500, 40, get("/v1/events?last=1000&kind=node_added")),
    Case("a maintenance's rounds", 500, 20, post("/v1/maintenance?dry_run=true", lambda nodes: {"max_at_once": nodes})),
]


def compare_placements() -> None:
    """The CPU time of a plain placement, of a draw on a reservation of 10,000, and of one that keeps failover."""
    with prepared(Case("", 1000, 15, reservation(10)), 1000) as (port, pid, reserve):
        berth = Connection(port)

        def milliseconds(query: str, workload: dict[str, object]) -> float:
            before = exact_cpu_seconds(pid)
            for _ in range(2000):
                berth.send("POST", "/v1/schedule" + query, workload)
            return (exact_cpu_seconds(pid) - before) / 2
        plain, safe = milliseconds("", SMALL), milliseconds("?chain=safe", SMALL)
        reserve()
        draw = milliseconds("", SMALL | {"reservation": "r"})
    print(f"one client, 1000 nodes of 15: a placement {plain:.3f} ms of CPU; with failover {safe / plain:.2f} times "
          f"that; a draw {draw / plain:.2f} times", flush=True)


def reserve_beside_a_replica() -> None:
    """One replica reserves 10,000 places, while the other takes placements and is asked for its health."""
    with tempfile.TemporaryDirectory() as folder, postgres_in(folder):
        config = CONFIG + f"[storage]\ndb = postgresql://postgres@/postgres?host={folder}\n"
        with serving(config) as (port, pid), serving(config) as (other, _):
            case = Case("", 1000, 15, reservation(10))
            berth = Connection(port)
            add_fleet(berth, case, case.nodes)
            await_idle(pid)
            with placing(other, SINGLE) as latencies, ThreadPoolExecutor(1) as pool:
                began, slowest = time.perf_counter(), 0.0
                reply = pool.submit(berth.send, *case.request(berth, case.nodes))
                while not reply.done():
                    asked = time.perf_counter()
                    Connection(other).send("GET", "/healthz")
                    slowest = max(slowest, time.perf_counter() - asked)
                    time.sleep(0.01)
                reply.result()
                seconds = time.perf_counter() - began
    print(f"reserving 10,000 places on one of two replicas: {seconds:.2f} s; meanwhile on the other, /healthz took "
          f"{1000 * slowest:.0f} ms at worst, and {len(latencies)} placements p99 {percentile(latencies, 0.99):.1f} ms",
          flush=True)


def mirror_first_round() -> None:
    """Another berth is the Placement. A mirror takes no claims, so the placements beside it are dry runs."""
    def first_round(nodes: int) -> tuple[float, list[float]]:
        with serving(NOAUTH) as (source, _):
            add_fleet(Connection(source, {"x-auth-token": "admin"}), Case("", nodes, 40, get("")), nodes)
            config = f"[mirror]\nplacement_url = http://127.0.0.1:{source}\ninterval = 3600\ntoken = admin\n"
            with serving(config) as (port, pid):
                berth, latencies = Connection(port), []
                before = exact_cpu_seconds(pid)
                while not berth.call("GET", "/v1/cloud")["sources"][0]["read_at"]:
                    asked = time.perf_counter()
                    with suppress(RuntimeError):  # It has no nodes yet.
                        berth.send("POST", "/v1/schedule?dry_run=true", SINGLE)
                    latencies.append(1000 * (time.perf_counter() - asked))
                    time.sleep(0.005)
                return exact_cpu_seconds(pid) - before, latencies
    (small, _), (large, latencies) = first_round(100), first_round(1000)
    print(f"a mirror's first round, 1000 nodes of 40: {large:.3f} s of CPU, {large / small:.1f} times a tenth's; "
          f"meanwhile {len(latencies)} dry runs, p99 {percentile(latencies, 0.99):.1f} ms", flush=True)


def balance_beside_gpus() -> None:
    rng = random.Random(3)
    with serving(CONFIG) as (port, _):
        berth = Connection(port)
        berth.call("POST", "/v1/nodes", "name,VCPU,MEMORY_MB,VGPU\n" + "".join(
            f"n{at},512,2097152,{8 if at >= 54 else ''}\n" for at in range(60)))
        berth.call("POST", "/v1/workloads", "name,node,VCPU,MEMORY_MB\n" + "".join(
            "v{},n{},{},{}\n".format(at, int(54 * rng.random() ** 1.2), *rng.choice(SIZES)) for at in range(2500)))
        began = time.perf_counter()
        plan = berth.call("POST", "/v1/plans", {"goal": "balance", "max_moves": 100})
    print(f"balance of 60 hosts, 6 with GPUs, and 2,500 workloads: {len(plan['moves'])} moves in "
          f"{time.perf_counter() - began:.2f} s{', cut short' if plan['timed_out'] else ''}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose labels have one of these")
    words = parser.parse_args().words
    others = {"draws": compare_placements, "replicas": reserve_beside_a_replica, "mirror": mirror_first_round,
              "balance": balance_beside_gpus}
    for case in CASES:
        if not words or any(word in case.label for word in words):
            measure(case)
    for label, run in others.items():
        if not words or label in words:
            run()


if __name__ == "__main__":
    main()
