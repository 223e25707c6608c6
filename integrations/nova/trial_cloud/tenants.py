"""Fills the trial cloud with zones, traits, groups and forty servers, and makes up a day of their CPU use."""
import time
from typing import Any, Optional

from trial_cloud.cloud import DOMAIN, TrialCloud
from trial_cloud.stand_ins import GPU_IMAGE, PLAIN_IMAGE

ZONES = {"east": ["host1", "host2", "host3"], "west": ["host4", "host5"]}
TRAITS = {"CUSTOM_SSD": ["host1", "host2"], "CUSTOM_GPU_DRIVER": ["host1", "host3"]}
FLAVORS = {"small": (1, {}), "web": (2, {"berth:class": "web"}), "large": (4, {"berth:class": "batch"}),
           "ssd": (2, {"trait:CUSTOM_SSD": "required"})}
GROUPS: dict[str, dict[str, Any]] = {
    "apart": {"policy": "anti-affinity"},
    "twos": {"policy": "anti-affinity", "rules": {"max_server_per_host": 2}},
    "spread": {"policy": "soft-anti-affinity"}, "together": {"policy": "affinity"}}


def servers(cloud: TrialCloud) -> dict[str, Any]:
    """By id."""
    found: dict[str, Any] = {}
    while page := cloud.call("nova", "GET", "/servers/detail"
                             + (f"?marker={list(found)[-1]}" if found else ""))["servers"]:
        found |= {server["id"]: server for server in page}
    return found


def await_status(cloud: TrialCloud, uuid: str, status: str) -> Any:
    def look() -> Any:
        server = cloud.call("nova", "GET", "/servers/" + uuid)["server"]
        if server["status"] == "ERROR" != status:
            raise RuntimeError(f"{server['name']} failed: {server.get('fault')}")
        return server if server["status"] == status and server["OS-EXT-STS:task_state"] is None else None
    return cloud.processes.wait_until(look, f"{uuid} to be {status}")


def add_aggregate(cloud: TrialCloud, name: str, hosts: list[str], metadata: dict[str, str]) -> str:
    aggregate = cloud.call("nova", "POST", "/os-aggregates", {"aggregate": {"name": name}})["aggregate"]
    path = f"/os-aggregates/{aggregate['id']}"
    cloud.call("nova", "POST", path + "/action", {"set_metadata": {"metadata": metadata}})
    for host in hosts:
        cloud.call("nova", "POST", path + "/action", {"add_host": {"host": host}})
    return path


def prepare(cloud: TrialCloud) -> dict[str, str]:
    """Returns the groups' ids."""
    for zone, hosts in ZONES.items():
        add_aggregate(cloud, zone, hosts, {"availability_zone": zone})
    for trait, hosts in TRAITS.items():
        cloud.call("placement", "PUT", "/traits/" + trait)
        for host in hosts:
            (provider,) = cloud.call("placement", "GET",
                                     f"/resource_providers?name={host}{DOMAIN}")["resource_providers"]
            path = f"/resource_providers/{provider['uuid']}/traits"
            known = cloud.call("placement", "GET", path)
            cloud.call("placement", "PUT", path, known | {"traits": [*known["traits"], trait]})
    for name, (vcpus, specs) in FLAVORS.items():
        flavor = {"id": name, "name": name, "vcpus": vcpus, "ram": 1024 * vcpus, "disk": 1}
        cloud.call("nova", "POST", "/flavors", {"flavor": flavor})
        cloud.call("nova", "POST", f"/flavors/{name}/os-extra_specs", {"extra_specs": specs})
    made = {name: cloud.call("nova", "POST", "/os-server-groups", {"server_group": {"name": name, **group}})
            for name, group in GROUPS.items()}
    return {name: reply["server_group"]["id"] for name, reply in made.items()}


def boot(cloud: TrialCloud, name: str, flavor: str, host: str, group: Optional[str] = None,
         image: str = PLAIN_IMAGE) -> str:
    zone = next(zone for zone, hosts in ZONES.items() if host in hosts)
    server = {"name": name, "flavorRef": flavor, "imageRef": image, "networks": "none", "availability_zone": zone,
              "host": host}
    hints = {"os:scheduler_hints": {"group": group}} if group else {}
    return str(cloud.call("nova", "POST", "/servers", {"server": server, **hints})["server"]["id"])


def populate(cloud: TrialCloud) -> None:
    """The busy servers are asked onto host1 and host4, as years of chance might have left them."""
    groups = prepare(cloud)
    wanted: list[tuple[Any, ...]] = [
        *((f"web-{at}", "web", "host1") for at in range(6)), *((f"api-{at}", "web", "host4") for at in range(7)),
        *((f"db-{at}", "ssd", "host1") for at in range(2)),
        *((f"cache-{at}", "web", host, groups["apart"]) for at, host in enumerate(("host1", "host2"))),
        *((f"queue-{at}", "small", host, groups["twos"]) for at, host in enumerate(("host1", "host2", "host2"))),
        *((f"dns-{at}", "small", host, groups["spread"]) for at, host in enumerate(("host1", "host2"))),
        *((f"pair-{at}", "small", "host4", groups["together"]) for at in range(2)),
        ("render", "web", "host1", None, GPU_IMAGE),
        *((f"old-{at}", "small", "host1") for at in range(3)),
        *(("idle", "small", host) for host in ("host2", "host3", "host5") * 4)]
    booted = {boot(cloud, *fields): fields[0] for fields in wanted}
    stopped = [uuid for uuid, name in booted.items() if name.startswith("old")]
    for uuid in booted:
        await_status(cloud, uuid, "ACTIVE")
    for uuid in stopped:
        cloud.call("nova", "POST", f"/servers/{uuid}/action", {"os-stop": None})
    for uuid in stopped:
        await_status(cloud, uuid, "SHUTOFF")


def usage(cloud: TrialCloud) -> list[tuple[str, int, int]]:
    """A server, a time and a per cent of CPU."""
    now = int(time.time())
    return [(uuid, when, 2 if server["name"] == "idle" else 70) for uuid, server in servers(cloud).items()
            if server["status"] == "ACTIVE" for when in range(now - 86400, now + 1, 900)]


def usage_table(cloud: TrialCloud) -> str:
    return "workload,time,cpu\n" + "".join(f"{uuid},{when},{cpu}\n" for uuid, when, cpu in usage(cloud))


def send_usage(cloud: TrialCloud) -> None:
    samples = [{"workload": uuid, "time": when, "metrics": {"cpu": cpu}} for uuid, when, cpu in usage(cloud)]
    cloud.call("berth", "POST", "/v1/telemetry?wait=true", {"samples": samples})
