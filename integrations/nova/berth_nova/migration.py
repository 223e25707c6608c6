# mypy: disable-error-code="import"
"""One move of a plan, through Nova. Nova makes the claims, so berth is only told how far the move has come."""
import json
import logging
import time
from typing import Any, Callable, Optional

from keystoneauth1 import exceptions

from berth_nova.client import BerthError, Client, Refusal
from berth_nova.cloud import Cloud
from berth_nova.rules import NODE

LOG = logging.getLogger(__name__)

# A running move's detail. With the time, a restarted executor can tell whether Nova has been asked.
ASKED = "asked of Nova after "
BUSY = ("MIGRATING", "RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE")
# Nova frees the source just after it calls a migration finished, and tries only once.
GRACE_SECONDS = 10


class Ended(Exception):
    """The move ends in a state other than done."""

    def __init__(self, state: str, why: str) -> None:
        super().__init__(why)
        self.state = state


def is_outage(error: Exception) -> bool:
    return isinstance(error, (exceptions.ConnectionError, exceptions.HttpServerError)) or (
        isinstance(error, Refusal) and error.status >= 500)


def patiently(conf: Any, call: Callable[[], Any]) -> Any:
    """Waits out a restart of berth or Nova. The call must be safe to repeat."""
    deadline = time.monotonic() + conf.migration_timeout
    while True:
        try:
            return call()
        except (BerthError, exceptions.ClientException) as error:
            if not is_outage(error) or time.monotonic() > deadline:
                raise
            LOG.warning("trying again: %s", error)
            time.sleep(conf.poll_interval)


def is_at_rest(server: Any) -> bool:
    return server["OS-EXT-STS:task_state"] is None and server["status"] not in BUSY


class Migration:
    def __init__(self, conf: Any, berth: Client, cloud: Cloud, plan: Any, move: Any) -> None:
        self._conf = conf
        self._berth = berth
        self._cloud = cloud
        self._plan = plan
        self._move = move
        self._uuid = move["uuid"]
        detail = move.get("detail", "")
        self._asked_after = detail[len(ASKED):] if move["state"] == "running" and detail.startswith(ASKED) else None

    def report(self, state: str, detail: str = "") -> None:
        self._call_berth("PUT", f"/v1/plans/{self._plan['id']}/moves/{self._uuid}",
                         {"state": state, "detail": detail[:240]})
        self._move.update(state=state, detail=detail)

    def run(self) -> None:
        """Returns once the move has ended, and berth knows how."""
        try:
            if self._move["state"] == "waiting" or (self._asked_after and self._was_never_asked()):
                self._begin()
            self._judge(self._await_end())
        except Ended as ended:
            LOG.warning("the move of %r %s: %s", self._move["workload"], ended.state, ended)
            self.report(ended.state, str(ended))
        else:
            LOG.info("moved %r to %r", self._move["workload"], self._move["to"])
            self.report("done")

    def _call_berth(self, method: str, path: str, body: Optional[object] = None) -> Any:
        return patiently(self._conf, lambda: self._berth.call(method, path, body))

    def _server(self) -> Any:
        try:
            return patiently(self._conf, lambda: self._cloud.nova("GET", "/servers/" + self._uuid))["server"]
        except exceptions.NotFound:
            raise Ended("skipped", "Nova has no such instance") from None

    def _records(self) -> list[Any]:
        """Nova's own, of this move, the newest first."""
        found = patiently(self._conf, lambda: self._cloud.nova("GET", "/os-migrations",
                                                               params={"instance_uuid": self._uuid}))
        return [each for each in found["migrations"] if each["source_node"] in (self._move["from"], None) and
                each["created_at"][:19] >= (self._asked_after or "")[:19]]

    def _was_never_asked(self) -> bool:
        return is_at_rest(self._server()) and not self._records()

    def _begin(self) -> None:
        if self._move["why"] == "evacuate":  # Starting it anew while its host may still run it would ruin its disks.
            raise Ended("skipped", f"its host is down: fence that, then evacuate it to {self._move['to']} with Nova")
        server, target = self._server(), self._move["to"]
        if server[NODE] == target and is_at_rest(server):
            return
        if server[NODE] != self._move["from"] or not is_at_rest(server):
            raise Ended("skipped", f"it is no longer at rest on {self._move['from']}")
        if server["status"] not in ("ACTIVE", "PAUSED", "SHUTOFF"):
            raise Ended("skipped", f"Nova cannot migrate it in the state {server['status']}")
        self._check_target()
        host = self._host_of(target)
        self._asked_after = server["updated"]
        self.report("running", ASKED + server["updated"])
        is_cold = server["status"] == "SHUTOFF"
        LOG.info("migrating %r from %r to %r, %s", self._move["workload"], self._move["from"], target,
                 "cold" if is_cold else "live")
        refusal = self._act({"migrate": {"host": host}} if is_cold else
                            {"os-migrateLive": {"host": host, "block_migration": "auto"}})
        # An executor that was killed may have had the same request on its way.
        if refusal and self._was_never_asked():
            raise Ended("failed", "Nova refused: " + refusal)

    def _check_target(self) -> None:
        """A move that failed may have kept the room, or the rack, that this one needs."""
        try:
            self._call_berth("POST", f"/v1/workloads/{self._uuid}/move?dry_run=true&chain={self._plan['chain']}",
                             {"node": self._move["to"]})
        except Refusal as refusal:
            if refusal.status not in (400, 404, 409):
                raise
            raise Ended("skipped", json.loads(refusal.text)["errors"][0]["detail"]) from None

    def _host_of(self, node: str) -> str:
        if host := patiently(self._conf, lambda: self._cloud.host_of(node)):
            return str(host)
        raise Ended("skipped", f"Nova has no hypervisor {node}")

    def _act(self, action: object) -> str:
        """Returns why Nova refused, or nothing. It is never sent twice: without an answer it may have been taken."""
        try:
            self._cloud.nova("POST", f"/servers/{self._uuid}/action", json=action)
            return ""
        except exceptions.ClientException as error:
            reply = getattr(error, "response", None)
            return str(reply.text if reply is not None else error)

    def _stand_in(self) -> Optional[str]:
        """The consumer that still holds the source."""
        try:
            stand_in: Optional[str] = self._call_berth("GET", "/v1/workloads/" + self._uuid).get("stand_in")
            return stand_in
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            return None

    def _await_end(self) -> Any:
        deadline = time.monotonic() + self._conf.migration_timeout
        finished_at = None
        confirm_at = 0.0
        while time.monotonic() < deadline:
            server = self._server()
            if server["status"] == "VERIFY_RESIZE" and self._asked_after and time.monotonic() > confirm_at:
                confirm_at = time.monotonic() + GRACE_SECONDS
                # Never an owner's resize.
                if any(each["migration_type"] == "migration" and each["status"] == "finished"
                       for each in self._records()[:1]):
                    self._act({"confirmResize": None})
            elif is_at_rest(server):
                if server["status"] == "ERROR" or not (stand_in := self._stand_in()):
                    return server
                if any(each["uuid"] == stand_in and each["status"] in ("completed", "confirmed")
                       for each in self._records()):
                    finished_at = finished_at or time.monotonic()
                if finished_at and time.monotonic() > finished_at + GRACE_SECONDS:
                    LOG.warning("freeing %s, the claim that Nova left on %r", stand_in, self._move["from"])
                    self._call_berth("DELETE", "/v1/workloads/" + stand_in)
            time.sleep(self._conf.poll_interval)
        raise Ended("failed", f"it has not ended after {self._conf.migration_timeout:g} s, and Nova may go on")

    def _judge(self, server: Any) -> None:
        if server["status"] == "ERROR":
            raise Ended("failed", f"it is in ERROR on {server[NODE]}: {server.get('fault', {}).get('message', '')}")
        if server[NODE] != self._move["to"]:
            raise Ended("failed", f"Nova left it on {server[NODE]}; see `openstack server event list {self._uuid}`")
