"""Fleets and requests for Placement's API, the same whichever server answers."""
import itertools
import math
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

from harness import Connection
from peer_placement import Service

HEADERS = {"x-auth-token": "admin", "openstack-api-version": "placement 1.39", "content-type": "application/json"}
LIMIT = 1000  # Nova's default.
DEVICES = 8


def cpu_ms(service: Service, seconds: float, work: Callable[[], int]) -> float:
    """The server's CPU time a request. `work` says how many it sent, and is repeated until `seconds` are spent."""
    service.settle()
    work()  # To warm up.
    began, requests = service.cpu_seconds(), 0
    while (spent := service.cpu_seconds() - began) < seconds:
        requests += work()
    return 1000 * spent / requests


def add_provider(api: Connection, totals: dict[str, int], parent: str | None = None) -> str:
    own = str(uuid.uuid4())
    api.call("POST", "/resource_providers", {"name": own, "uuid": own, "parent_provider_uuid": parent})
    inventories = {kind: {"total": total} for kind, total in totals.items()}
    api.call("PUT", f"/resource_providers/{own}/inventories",
             {"inventories": inventories, "resource_provider_generation": 0})
    return own


def add_flat_hosts(api: Connection, hosts: int) -> list[str]:
    return [add_provider(api, {"VCPU": 1024, "MEMORY_MB": 1 << 20, "DISK_GB": 10_000}) for _ in range(hosts)]


def candidates_ms(service: Service, seconds: float, query: str, available: int) -> float:
    """`{mb}` in the query is another amount each time, so that no reply can be used again."""
    api, amounts = Connection(service.port, HEADERS), itertools.cycle(range(512, 8192))

    def ask() -> int:
        reply = api.send("GET", f"/allocation_candidates?limit={LIMIT}&" + query.format(mb=next(amounts)))
        if (found := reply.count(b'"mappings"')) != min(available, LIMIT):
            raise RuntimeError(f"{found} candidates of {available}, for {query}")
        return 1

    return cpu_ms(service, seconds, ask)


def claims_ms(service: Service, seconds: float, hosts: list[str], clients: int) -> float:
    """Each client has hosts of its own, so that no claim conflicts with another."""
    owner = str(uuid.uuid4())
    connections = [Connection(service.port, HEADERS) for _ in range(clients)]
    claimed = []

    def claim_ten(client: int) -> int:
        for host in random.choices(hosts[client::clients], k=10):
            consumer = uuid.uuid4()
            connections[client].call("PUT", f"/allocations/{consumer}", {
                "allocations": {host: {"resources": {"VCPU": 1, "MEMORY_MB": 1024, "DISK_GB": 5}}},
                "project_id": owner, "user_id": owner, "consumer_type": "INSTANCE", "consumer_generation": None})
            claimed.append((consumer, host))
        return 10

    with ThreadPoolExecutor(clients) as pool:
        result = cpu_ms(service, seconds, lambda: sum(pool.map(claim_ten, range(clients))))
    for consumer, host in random.sample(claimed, 10):
        if list(connections[0].call("GET", f"/allocations/{consumer}")["allocations"]) != [host]:
            raise RuntimeError(f"the claim of {consumer} was not recorded")
    return result


def flat(service: Service, seconds: float, hosts: int) -> dict[str, float]:
    providers = add_flat_hosts(Connection(service.port, HEADERS), hosts)
    query = "resources=VCPU:2,MEMORY_MB:{mb},DISK_GB:20"
    return {f"candidates, {hosts} flat hosts": candidates_ms(service, seconds, query, hosts),
            "durable claim, 1 client": claims_ms(service, seconds, providers, 1),
            "durable claim, 8 clients": claims_ms(service, seconds, providers, 8)}


def nested(service: Service, seconds: float, hosts: int) -> dict[str, float]:
    """A host has the disk and two NUMA cells, each with a network card. A VM wants a cell and that cell's card."""
    api = Connection(service.port, HEADERS)
    for _ in range(hosts):
        root = add_provider(api, {"DISK_GB": 10_000})
        for _ in range(2):
            add_provider(api, {"SRIOV_NET_VF": 16}, add_provider(api, {"VCPU": 32, "MEMORY_MB": 1 << 17}, root))
    query = ("resources=DISK_GB:20&resources_cell=VCPU:2,MEMORY_MB:{mb}&resources_card=SRIOV_NET_VF:1"
             "&same_subtree=_cell,_card&group_policy=none")
    return {f"candidates, {hosts} nested hosts": candidates_ms(service, seconds, query, 2 * hosts)}


def devices(service: Service, seconds: float, groups: int) -> dict[str, float]:
    """One host, whose devices each serve one of a VM's identical groups."""
    api = Connection(service.port, HEADERS)
    root = add_provider(api, {"MEMORY_MB": 1 << 20})
    for _ in range(DEVICES):
        add_provider(api, {"VGPU": 1}, root)
    query = "resources=MEMORY_MB:{mb}&group_policy=none" + "".join(f"&resources{at + 1}=VGPU:1" for at in range(groups))
    return {f"candidates, {groups} groups on {DEVICES} devices":
            candidates_ms(service, seconds, query, math.perm(DEVICES, groups))}
