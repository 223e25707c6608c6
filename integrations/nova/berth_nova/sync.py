# mypy: disable-error-code="import"
"""Keeps berth's view of Nova true: aggregates, zones, hosts' services, and each instance's name, state and rules."""
import hashlib
import json
import logging
import sys
import time
from collections import Counter
from datetime import datetime, timedelta
from typing import Any, Optional

from oslo_config import cfg

from berth_nova import aggregates, command, flavors, rules
from berth_nova.client import Client, Refusal
from berth_nova.cloud import REGION, Cloud
from berth_nova.names import is_name, plain_name, unique_name

LOG = logging.getLogger(__name__)

ARGUMENTS = [
    cfg.FloatOpt("interval", default=0, min=0, help="Seconds between passes. With 0, make one and exit."),
    cfg.BoolOpt("dry-run", default=False, help="Log the changes, and make none."),
    REGION,
]
# Nova's hosts stamp their own changes, and commit them later.
OVERLAP = timedelta(minutes=5)
# Digests of what Nova last said of each field. Only a field for which that changes is written, so an operator's stays.
SAID = "nova:synced"
ENFORCED = ("zone", "required", "group", "member_of")
STOPPED = ("SHUTOFF", "SUSPENDED", "SHELVED", "SOFT_DELETED")
POWER_STATES = {1: "running", 3: "paused", 4: "shut down", 6: "crashed", 7: "suspended"}


def digest(value: object) -> str:
    value = f"{value:.6g}" if value and isinstance(value, (int, float)) else value  # berth keeps short floats.
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6] if value else "-"


def differences(wanted: dict[str, Any], held: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in wanted.items() if held.get(key) != value}


def changed_fields(fields: dict[str, Any], workload: Any) -> dict[str, Any]:
    held = workload | {"member_of": workload.get("request", {}).get("member_of")}
    said = dict(entry.split("=") for entry in workload.get("properties", {}).get(SAID, "").split() if "=" in entry)
    changes = {}
    for key, value in fields.items():
        last = said.get(key, "-")
        is_operators = held.get(key) and digest(held[key]) != last
        # Nova's silence clears only its own, and at first sight it overrides only with what it would enforce.
        yields = is_operators and (not value or (not said and key not in ENFORCED))
        if digest(value) != last and not yields:
            changes[key] = value
    return changes


class Sync:
    def __init__(self, conf: Any) -> None:
        self._berth = Client(conf)
        self._cloud = Cloud(self._berth, conf.region)
        self._dry_run = conf.dry_run
        self._servers: dict[str, Any] = {}
        self._newest: Optional[datetime] = None
        self._images: dict[str, dict[str, Any]] = {}
        self._known_aggregates: set[str] = set()
        self._counts: Counter[str] = Counter()

    def run(self) -> Counter[str]:
        """Returns how many entries of each kind changed, and how many were refused."""
        self._counts = Counter()
        listing = self._cloud.nova("GET", "/os-aggregates")
        metadata = aggregates.wanted_metadata(listing)
        metadata |= {uuid: {} for uuid in self._known_aggregates - set(metadata)}
        self._counts["aggregates"] = len(aggregates.copy_metadata(self._berth, metadata, self._dry_run))
        self._known_aggregates = set(metadata)
        self._sync_nodes(listing["aggregates"])
        self._read_servers()
        self._sync_workloads(listing["aggregates"])
        return self._counts

    def _patch(self, kind: str, uuid: str, body: dict[str, Any]) -> bool:
        """One entry that berth refuses must not hold up the rest."""
        LOG.log(logging.INFO if self._dry_run else logging.DEBUG, "%s %s: %s", kind, uuid, json.dumps(body))
        try:
            if not self._dry_run:
                self._berth.call("PATCH", f"/v1/{kind}/{uuid}", body)
        except Refusal as refusal:
            if refusal.status not in (400, 404, 409):
                raise
            if refusal.status != 404:  # It was deleted, or began to migrate, just now.
                LOG.warning("%s", refusal)
                self._counts["refused"] += 1
            return False
        self._counts[kind] += 1
        return True

    def _sync_nodes(self, listed: list[Any]) -> None:
        services = {each["host"]: each for each in self._cloud.each("/os-services", "services", binary="nova-compute")}
        hosts = {each["id"]: each["service"]["host"]
                 for each in self._cloud.each("/os-hypervisors/detail", "hypervisors")}
        for node in list(self._berth.each("nodes")):
            if not (service := services.get(hosts.get(node["uuid"]))):
                continue
            is_down = service["state"] != "up" or service["forced_down"]
            labels = {"nova/host": service["host"], "nova/status": service["status"],
                      "berth/down": "nova-compute" if is_down else None}
            member_of = {each["uuid"] for each in listed if service["host"] in each["hosts"]}
            member_of |= set(node["aggregates"]) - self._known_aggregates
            body = differences({"zone": service["zone"]}, node)
            if member_of != set(node["aggregates"]):
                body["aggregates"] = sorted(member_of)
            if changed := differences(labels, node["labels"]):
                body["labels"] = changed
            # A node that berth closed for a drain stays closed until its service has been disabled and enabled.
            if node["enabled"] != (service["status"] == "enabled") and (
                    node["enabled"] or node["labels"].get("nova/status") == "disabled"):
                body["enabled"] = not node["enabled"]
            if body:
                self._patch("nodes", node["uuid"], body)

    def _read_servers(self) -> None:
        since = {"changes-since": (self._newest - OVERLAP).isoformat() + "Z"} if self._newest else {}
        # A cell that does not answer gives records with little more than an id.
        changed = list(self._cloud.each("/servers/detail", "servers", all_tenants="true", **since))
        whole = [each for each in changed if "updated" in each]
        for server in whole:
            self._servers[server["id"]] = server
            if server["status"] == "DELETED":
                del self._servers[server["id"]]
        if whole and len(whole) == len(changed):
            self._newest = max(datetime.fromisoformat(server["updated"].rstrip("Z")) for server in whole)

    def _image_of(self, server: Any) -> dict[str, Any]:
        if not server["image"]:  # It boots from a volume.
            return {}
        if server["image"]["id"] not in self._images:
            self._images[server["image"]["id"]] = self._cloud.image(server["image"]["id"])
        return self._images[server["image"]["id"]]

    def _sync_workloads(self, listed: list[Any]) -> None:
        groups = {member: group for group in self._cloud.server_groups() for member in group["members"]}
        workloads = list(self._berth.each("workloads"))
        owners = {workload["name"]: workload["uuid"] for workload in workloads}
        for workload in workloads:
            uuid = workload["uuid"]
            if not (server := self._servers.get(uuid)) or "stand_in" in workload:
                continue
            fields = rules.workload_fields(server, groups.get(uuid), self._image_of(server), listed)
            body = changed_fields(fields, workload)
            name = plain_name(server["name"])
            if not name or owners.get(name, uuid) != uuid or workload["name"] == unique_name(name, uuid):
                name = unique_name(server["name"], uuid)
            body |= differences({"name": name, "running": server["status"] not in STOPPED}, workload)
            properties = self._properties(server, groups.get(uuid), fields, workload.get("properties", {}))
            if properties:
                body["properties"] = properties
            if body and self._patch("workloads", uuid, body):
                owners[name] = uuid

    @staticmethod
    def _properties(server: Any, group: Any, fields: dict[str, Any], held: dict[str, str]) -> dict[str, Any]:
        """The changes. Those of the extra specs that another flavor had go, and an operator's own keys stay."""
        flavor = server["flavor"]["original_name"]
        specs = flavors.properties(server["flavor"].get("extra_specs", {}), 200)
        keys = set(held.get("nova:specs", "").split())
        wanted: dict[str, Optional[str]] = {key: None for key in held if digest(key) in keys}
        wanted |= specs
        wanted |= {"nova:flavor": flavor if is_name(flavor) else None, "nova:status": server["status"],
                   "nova:power": POWER_STATES.get(server["OS-EXT-STS:power_state"], "unknown"),
                   "nova:specs": " ".join(sorted(map(digest, specs))[:36]) or None,
                   "berth:held": rules.why_held(server, group) or specs.get("berth:held"),
                   SAID: " ".join(f"{key}={digest(value)}" for key, value in fields.items())}
        return differences(wanted, held)


def keep_in_sync(conf: Any) -> None:
    sync = Sync(conf)
    while True:
        try:
            counts = sync.run()
        except command.FAILURES as error:
            if not conf.interval:
                raise
            LOG.error("the pass failed: %s", error)
        else:
            if any(counts.values()) or not conf.interval:
                LOG.info("changed %d aggregates, %d nodes and %d workloads",
                         counts["aggregates"], counts["nodes"], counts["workloads"])
            if counts["refused"] and not conf.interval:
                raise ValueError(f"berth refused {counts['refused']} changes")
        if not conf.interval:
            return
        time.sleep(conf.interval)


def main() -> int:
    logging.basicConfig(level=logging.INFO, format=command.LOG_FORMAT)
    return command.run("berth-nova-sync", __doc__, ARGUMENTS, keep_in_sync)


if __name__ == "__main__":
    sys.exit(main())
