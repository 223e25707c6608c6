#!/usr/bin/python3
"""What profiles of demand cost: loading history, the room that it takes, and a placement with and without them."""
import argparse
import os
import random
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Connection, await_idle, cpu_seconds, serving, serving_in, status_mb

VMS_PER_HOST = 40
PATTERNS = 200
MOST_ROWS = 480_000
CLIENTS = 16


def add_fleet(berth: Connection, hosts: int) -> list[str]:
    """Hosts of 32 cores, each with about 93 vCPUs claimed. Returns the VMs' names."""
    size = {"VCPU": {"total": 32, "allocation_ratio": 6}, "MEMORY_MB": {"total": 96 << 10, "allocation_ratio": 2}}
    facts = {"resources": size, "bandwidth": {"network": 125_000_000, "disk": 125_000_000}}
    berth.call("POST", "/v1/nodes", {"nodes": [{"name": f"h{at}"} | facts for at in range(hosts)]})
    rng = random.Random(1)
    names = [f"vm{at}" for at in range(hosts * VMS_PER_HOST)]
    rows = [f"{name},h{at // VMS_PER_HOST},{rng.choice((1, 2, 4))},4096\n" for at, name in enumerate(names)]
    for first in range(0, len(rows), 100_000):
        berth.call("POST", "/v1/workloads", "name,node,VCPU,MEMORY_MB\n" + "".join(rows[first:first + 100_000]))
    return names


def made_up_rows(pattern: int, times: range, rng: random.Random, with_all: bool) -> str:
    """Noisy use that is higher for eight hours of the day. `@` stands for the VM's name."""
    own = random.Random(pattern)
    quiet, busy, first, memory = 20 * own.random() ** 2, 90 * own.random() ** 2, own.gauss(9, 3), own.uniform(20, 80)
    rows = []
    for when in times:
        cpu = min((quiet + busy * ((when / 3600 - first) % 24 < 8)) * rng.lognormvariate(0, 0.4), 90)
        others = [f"{memory + rng.uniform(-10, 10):.1f}", *(f"{cpu * rng.lognormvariate(11, 1):.0f}" for _ in "nd")]
        rows.append(f"@,{when},{cpu:.2f},{cpu * rng.random() / 20:.2f},{','.join(others) if with_all else ',,'}\n")
    return "".join(rows)


def send_history(berth: Connection, names: list[str], days: float, step: int, with_all: bool = True) -> int:
    """In order of time, so that every profile is rewritten again and again. Returns the number of samples."""
    rng, now = random.Random(2), int(time.time())
    patterns = [rng.randrange(PATTERNS) for _ in names]
    times = range(now - int(days * 86400) + step, now + 1, step)
    at_once = max(MOST_ROWS // len(names), 1)
    for first in range(0, len(times), at_once):
        rows = [made_up_rows(pattern, times[first:first + at_once], rng, with_all) for pattern in range(PATTERNS)]
        for at in range(0, len(names), MOST_ROWS):
            table = "".join(rows[pattern].replace("@", name)
                            for name, pattern in zip(names[at:at + MOST_ROWS], patterns[at:]))
            berth.call("POST", "/v1/telemetry", "workload,time,cpu,cpu_wait,memory,net_bytes,disk_bytes\n" + table)
    berth.call("POST", "/v1/telemetry?wait=true", {"samples": []})
    return len(times) * len(names)


def stop(pid: int) -> None:
    os.kill(pid, signal.SIGTERM)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)


def footprint(folder: str) -> tuple[float, float]:
    """The bytes on disk, and those in memory after a restart."""
    with serving_in(folder) as (_, pid):
        time.sleep(15)  # The allocator gives back what the start used within ten seconds.
        resident = status_mb(pid, "VmRSS") * 2 ** 20
        stop(pid)
    return sum(file.stat().st_size for file in Path(folder).glob("berth.db*")), resident


def measure_loading(vms: int, days: float) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        with serving_in(folder) as (port, pid):
            names = add_fleet(Connection(port), vms // VMS_PER_HOST)
            stop(pid)
        without = footprint(folder)
        with serving_in(folder) as (port, pid):
            began = time.monotonic()
            samples = send_history(Connection(port), names, days, 300)
            seconds = time.monotonic() - began
            print(f"{samples:,} samples of {len(names):,} VMs: stored and in force after {seconds:.0f} s, with "
                  f"{cpu_seconds(pid):.0f} s of CPU and a peak of {status_mb(pid, 'VmHWM'):.0f} MB")
            stop(pid)
        disk, memory = ((after - before) / len(names) for before, after in zip(without, footprint(folder)))
    print(f"bytes for each VM: {disk:.0f} on disk, {memory:.0f} in memory")
    return seconds < 300 and max(disk, memory) < 8192


def placement_ms(port: int, pid: int, count: int) -> float:
    """The server's CPU time for one. They are deleted again afterwards."""
    def place(client: int) -> list[str]:
        berth, rng = Connection(port), random.Random(client)
        bodies = ({"resources": {"VCPU": rng.choice((1, 2, 4)), "MEMORY_MB": 4096}} for _ in range(count // CLIENTS))
        return [berth.call("POST", "/v1/schedule", body)["name"] for body in bodies]

    def delete(names: list[str]) -> None:
        berth = Connection(port)
        for name in names:
            berth.call("DELETE", "/v1/workloads/" + name)

    await_idle(pid)
    with ThreadPoolExecutor(CLIENTS) as pool:
        before = cpu_seconds(pid)
        placed = list(pool.map(place, range(CLIENTS)))
        used = cpu_seconds(pid) - before
        list(pool.map(delete, placed))
    return 1000 * used / sum(map(len, placed))


def measure_placing(hosts: int) -> bool:
    with serving() as (port, pid):
        names = add_fleet(Connection(port), hosts)
        Connection(port).call("PUT", "/v1/rebalancer", {"enabled": False})
        without = placement_ms(port, pid, hosts)
        send_history(Connection(port), names, 1, 3600, with_all=False)
        with_cpu = placement_ms(port, pid, hosts)
        send_history(Connection(port), names, 1, 3600)
        with_all = placement_ms(port, pid, hosts)
    print(f"CPU for a placement on {hosts:,} hosts of {VMS_PER_HOST} VMs: {without:.3f} ms without profiles, "
          f"{with_cpu:.3f} ms with those of CPU, {with_all:.3f} ms with every resource's")
    return with_cpu < 2 * without and with_all < 1.5 * with_cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vms", type=int, default=10_000, help="whose history is loaded; 0 leaves that out")
    parser.add_argument("--days", type=float, default=35)
    parser.add_argument("--hosts", type=int, default=10_000, help="for the placements; 0 leaves them out")
    options = parser.parse_args()
    passed = [not options.vms or measure_loading(options.vms, options.days),
              not options.hosts or measure_placing(options.hosts)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
