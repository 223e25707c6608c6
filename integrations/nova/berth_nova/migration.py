# mypy: disable-error-code="import"
"""Carries out a plan through Nova. Nova makes the claims, so berth is only read: a move here would hold them twice."""
import logging
import time
from typing import Any, Optional

from berth_nova.client import BerthError, Client

LOG = logging.getLogger(__name__)
# From this version Nova's scheduler checks a named host, and cannot be forced past its filters.
HEADERS = {"OpenStack-API-Version": "compute 2.68"}


class Migrator:
    def __init__(self, conf: Any) -> None:
        self._conf = conf
        self._berth = Client(conf)
        if self._berth.keystone is None:
            raise BerthError("asking Nova needs [berth] auth_type and its options")

    def fetch(self, plan_id: str) -> Any:
        return self._berth.call("GET", "/v1/plans/" + plan_id)

    def run(self, plan: Any) -> None:
        """Stops at the first move that fails, since later ones may need its room."""
        for move in plan["moves"]:
            if not self._berth.call("GET", "/v1/rebalancer")["enabled"]:
                raise BerthError("the stop switch is thrown")
            node, is_busy = self._state(move["uuid"])
            if node == move["to"] and not is_busy:
                continue
            if node != move["from"] or is_busy:
                raise BerthError(f"{move['uuid']} is no longer at rest on {move['from']}")
            LOG.info("migrating %s from %r to %r", move["uuid"], move["from"], move["to"])
            action = {"os-migrateLive": {"host": self._host_of(move["to"]), "block_migration": "auto"}}
            self._nova("POST", f"/servers/{move['uuid']}/action", json=action)
            self._await_arrival(move["uuid"], move["to"])

    def _nova(self, method: str, path: str, **arguments: Any) -> Any:
        endpoint = {"service_type": "compute", "interface": ["internal", "public"], "region_name": self._conf.region}
        reply = self._berth.session.request(path, method, auth=self._berth.keystone, endpoint_filter=endpoint,
                                            headers=dict(HEADERS), **arguments)
        return reply.json() if reply.content else None

    def _state(self, server_id: str) -> tuple[Optional[str], bool]:
        server = self._nova("GET", "/servers/" + server_id)["server"]
        is_busy = server["OS-EXT-STS:task_state"] is not None or server["status"] == "MIGRATING"
        return server["OS-EXT-SRV-ATTR:hypervisor_hostname"], is_busy

    def _host_of(self, node: str) -> str:
        """Providers are named after hypervisors, but a migration names the service's host."""
        found = self._nova("GET", "/os-hypervisors/detail", params={"hypervisor_hostname_pattern": node})
        for hypervisor in found["hypervisors"]:
            if hypervisor["hypervisor_hostname"] == node:
                return str(hypervisor["service"]["host"])
        raise BerthError(f"Nova has no hypervisor {node!r}")

    def _await_arrival(self, server_id: str, target: str) -> None:
        deadline = time.monotonic() + self._conf.migration_timeout
        while time.monotonic() < deadline:
            node, is_busy = self._state(server_id)
            if not is_busy:
                if node != target:
                    raise BerthError(f"Nova left {server_id} on {node!r}")
                return
            time.sleep(self._conf.poll_interval)
        raise BerthError(f"{server_id} is still migrating after {self._conf.migration_timeout:g} s")
