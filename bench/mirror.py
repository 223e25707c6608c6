#!/usr/bin/python3
"""What mirroring costs the real Placement: the first round, one in which nothing changed, and one after ten changes."""
import argparse
import time
import uuid
from typing import Any

from harness import Connection, serving
from peer_placement import placement

HEADERS = {"openstack-api-version": "placement 1.28", "x-auth-token": "admin", "content-type": "application/json"}


def call(port: int, method: str, path: str, body: object = None) -> Any:
    return Connection(port, HEADERS).call(method, path, body)


def claim(port: int, host: str, count: int) -> list[str]:
    share = {"allocations": {host: {"resources": {"VCPU": 2, "MEMORY_MB": 4096}}}, "project_id": "p", "user_id": "u",
             "consumer_generation": None}
    consumers = [str(uuid.uuid4()) for _ in range(count)]
    call(port, "POST", "/allocations", dict.fromkeys(consumers, share))
    return consumers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=1000)
    parser.add_argument("--vms", type=int, default=3, help="on each host")
    args = parser.parse_args()
    with placement() as real:
        hosts, consumers = [], []
        for at in range(args.hosts):
            hosts.append(call(real.port, "POST", "/resource_providers", {"name": f"host{at}"})["uuid"])
            inventories = {"VCPU": {"total": 64}, "MEMORY_MB": {"total": 262144}, "DISK_GB": {"total": 2000}}
            call(real.port, "PUT", f"/resource_providers/{hosts[-1]}/inventories",
                 {"inventories": inventories, "resource_provider_generation": 0})
            consumers.append(claim(real.port, hosts[-1], args.vms))
        real.settle()
        cpu = real.cpu_seconds()
        config = f"[mirror]\nplacement_url = http://127.0.0.1:{real.port}\ninterval = 3600\ntoken = admin\n"
        with serving(config) as (port, _):
            def report(title: str, source: Any, since: float) -> None:
                print(f"{title}: {source['requests']} requests in {source['seconds']:.2f} s, "
                      f"{real.cpu_seconds() - since:.2f} s of Placement's CPU", flush=True)

            while not call(port, "GET", "/v1/cloud")["sources"][0]["read_at"]:
                time.sleep(0.2)
            report("the first round", call(port, "GET", "/v1/cloud")["sources"][0], cpu)
            cpu = real.cpu_seconds()
            report("nothing changed", call(port, "POST", "/v1/cloud/sync")["sources"][0], cpu)
            for at in range(5):
                call(real.port, "DELETE", "/allocations/" + consumers[at][0])
                claim(real.port, hosts[-1 - at], 1)
            cpu = real.cpu_seconds()
            report("five boots and five deletions", call(port, "POST", "/v1/cloud/sync")["sources"][0], cpu)
            if len(call(port, "GET", "/v1/workloads?node=host0")["workloads"]) != args.vms - 1:
                raise RuntimeError("the mirror missed a deletion")


if __name__ == "__main__":
    main()
