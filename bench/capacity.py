#!/usr/bin/python3
"""Counts what fits beside Ganeti's hspace, times both questions in a large fleet, and weighs what events cost."""
import argparse
import random
import re
import statistics
import subprocess
import tempfile
import time
from typing import Any

from demand import VMS_PER_HOST, add_fleet
from harness import Connection, await_idle, serving
from peers import schedule_ms

HSPACE = "/usr/lib/ganeti/3.0/usr/bin/hspace"
RATIO = 4
SHAPE = {"VCPU": 4, "MEMORY_MB": 8192, "DISK_GB": 40}
Sizes = dict[str, int]


def make_fleet(hosts: int, seed: int) -> list[tuple[Sizes, list[Sizes]]]:
    """Hosts of three sizes, each with its VMs, which take about half of it."""
    rng = random.Random(seed)
    fleet = []
    for _ in range(hosts):
        cores = rng.choice((16, 32, 64))
        vms = [{"VCPU": vcpus, "MEMORY_MB": vcpus * rng.choice((1024, 2048)), "DISK_GB": 20}
               for vcpus in rng.choices((1, 2, 4, 8), k=cores // 2)]
        fleet.append(({"VCPU": cores, "MEMORY_MB": cores * 8192, "DISK_GB": 4000}, vms))
    return fleet


def ganeti_text(fleet: list[tuple[Sizes, list[Sizes]]]) -> str:
    """The text backend of htools(1), with local disks."""
    group = "00000000-0000-0000-0000-000000000001"
    nodes, instances = [], []
    for at, (host, vms) in enumerate(fleet):
        free = {name: host[name] - sum(vm[name] for vm in vms) for name in host}
        nodes.append(f"h{at}|{host['MEMORY_MB']}|0|{free['MEMORY_MB']}|{host['DISK_GB'] * 1024}|"
                     f"{free['DISK_GB'] * 1024}|{host['VCPU']}|{'N' if at else 'M'}|{group}|1000||N|1000|0|1.0")
        instances += [f"h{at}-{number}|{vm['MEMORY_MB']}|{vm['DISK_GB'] * 1024}|{vm['VCPU']}|running|Y|h{at}|"
                      "|plain||1|-|N" for number, vm in enumerate(vms)]
    policy = f"128,1,1024,1,1,1|128,1,1024,1,1,1;1048576,64,10485760,16,8,12|plain|{RATIO}|32"
    sections: list[list[str]] = [
        [f"default|{group}|preferred||"], nodes, instances, [], ["|" + policy, "default|" + policy]]
    return "\n".join("".join(line + "\n" for line in section) for section in sections)


def ask_hspace(fleet: list[tuple[Sizes, list[Sizes]]]) -> tuple[int, float]:
    spec = f"{SHAPE['DISK_GB'] * 1024}m,{SHAPE['MEMORY_MB']}m,{SHAPE['VCPU']}"
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(ganeti_text(fleet))
        file.flush()
        began = time.perf_counter()
        # A tier that fits nowhere, so that only the one question is timed.
        report = subprocess.run([HSPACE, "-t", file.name, "--machine-readable", "--disk-template", "plain",
                                 "--no-capacity-checks", "--standard-alloc", spec, "--tiered-alloc", "1m,1m,1"],
                                check=True, capture_output=True, text=True).stdout
    return int(re.findall(r"HTS_ALLOC_INSTANCES=(\d+)", report)[0]), time.perf_counter() - began


def timed(berth: Connection, method: str, path: str, body: object = None) -> tuple[Any, float]:
    """The reply, and the median seconds of five."""
    seconds = []
    for _ in range(5):
        began = time.perf_counter()
        reply = berth.call(method, path, body)
        seconds.append(time.perf_counter() - began)
    return reply, statistics.median(seconds)


def beside_hspace(hosts: int) -> None:
    fleet = make_fleet(hosts, seed=hosts)
    with serving() as (port, _):
        berth = Connection(port)
        berth.call("POST", "/v1/nodes", {"nodes": [
            {"name": f"h{at}", "resources": {
                name: {"total": total, "allocation_ratio": RATIO if name == "VCPU" else 1}
                for name, total in host.items()}}
            for at, (host, _) in enumerate(fleet)]})
        berth.call("POST", "/v1/workloads", {"workloads": [
            {"name": f"h{at}-{number}", "node": f"h{at}", "resources": vm}
            for at, (_, vms) in enumerate(fleet) for number, vm in enumerate(vms)]})
        room, seconds = timed(berth, "POST", "/v1/capacity", {"workload": {"resources": SHAPE}})
    count, peer_seconds = ask_hspace(fleet)
    print(f"{hosts} hosts: berth {room['fits']} in {1000 * seconds:.2f} ms, hspace {count} in {peer_seconds:.2f} s: "
          f"{peer_seconds / seconds:,.0f} times", flush=True)


def at_scale(hosts: int) -> None:
    with serving() as (port, pid):
        berth = Connection(port)
        berth.call("PUT", "/v1/rebalancer", {"enabled": False})
        add_fleet(berth, hosts)
        await_idle(pid)
        body = {"workload": {"resources": {"VCPU": 4, "MEMORY_MB": 8192}}}
        for label, asked in (("fits", body), ("fits, while a node may fail", body | {"survive": "node"})):
            room, seconds = timed(berth, "POST", "/v1/capacity", asked)
            print(f"{hosts} hosts, {hosts * VMS_PER_HOST} VMs: {label}: {room['fits']} in {1000 * seconds:.1f} ms")
        report, seconds = timed(berth, "GET", "/v1/capacity/failover")
        print(f"failover: holds {report['holds']}, {report['unchecked']} unchecked, in {seconds:.2f} s", flush=True)


def cost_of_events(hosts: int) -> None:
    pairs = [(schedule_ms(hosts, "[events]\nkeep = 0\n"), schedule_ms(hosts)) for _ in range(5)]
    without, with_events = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
    print(f"a placement among {hosts} hosts: {without:.4f} ms of CPU without events, {with_events:.4f} with: "
          f"{with_events / without - 1:+.1%}", flush=True)


def main() -> None:
    measures = {"hspace": (beside_hspace, (20, 50, 100)), "scale": (at_scale, (10_000,)),
                "events": (cost_of_events, (10_000,))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    for name in parser.parse_args().only:
        measure, sizes = measures[name]
        for hosts in sizes:
            measure(hosts)


if __name__ == "__main__":
    main()
