"""The mixed traffic of soak.py. What is alive stays the same in number, while its names never come back."""
import http.client
import itertools
import json
import random
import socket
import uuid
from collections import deque
from typing import Any

NODES, WORKLOADS, CLAIMS, PROVIDERS = 60, 300, 30, 10
# The last to be used is the one that deletes a provider. One is added every fifth round.
ROUNDS_TO_USE_EVERY_ROUTE = 5 * PROVIDERS + 1
CLASSES = ["web", "db", "batch", "cache"]
PLACEMENT = {"openstack-api-version": "placement 1.39", "content-type": "application/json"}
# Short memories, so that even a short run sees series, records and cool-downs end.
CONFIG = """[telemetry]
expiry = 5
history_records = 50
departures = 200
[moves]
cool_down = 2
timeout = 2
[rebalancer]
trigger_spacing = 10
[chain:history]
weighers = ts_dtw, resource_fit
"""


class Traffic:
    """Any status but the expected ones is an error."""

    def __init__(self, port: int) -> None:
        self.requests = 0
        self._port = port
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
        self._random = random.Random(1)
        self._numbers = itertools.count()
        self._rounds = itertools.count()
        self._nodes: deque[str] = deque()
        self._workloads: deque[str] = deque()
        self._claims: deque[str] = deque()
        self._providers: deque[str] = deque()
        self.call("PUT", "/v1/matrices/default", 201, {"classes": CLASSES, "slowdown": [
            [round(self._random.uniform(1, 1.3), 2) for _ in CLASSES] for _ in CLASSES]})
        while len(self._nodes) < NODES:
            self._add_node()
        while len(self._workloads) < WORKLOADS:
            self._place_batch()
        # A route's metrics appear at its first use, which must not pass for growth however slow the machine is.
        for _ in range(ROUNDS_TO_USE_EVERY_ROUTE):
            self.round()

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, expected: int | tuple[int, ...], body: object = None) -> Any:
        self.requests += 1
        self._http.request(method, path, body if body is None or isinstance(body, str) else json.dumps(body),
                           {} if path.startswith("/v1") else PLACEMENT)
        reply = self._http.getresponse()
        text = reply.read()
        if reply.status not in (expected if isinstance(expected, tuple) else (expected,)):
            raise RuntimeError(f"{method} {path}: {reply.status} {text[:300]!r}")
        return json.loads(text) if text.startswith(b"{") else text

    def round(self) -> None:
        number = next(self._rounds)
        for period, step in ((1, self._place), (1, self._be_refused), (1, self._claim), (1, self._report),
                             (2, self._misbehave), (2, self._move), (4, self._place_batch), (4, self._read),
                             (5, self._replace_node), (5, self._replace_provider), (5, self._declare_class),
                             (10, self._plan), (40, self._observe)):
            if number % period == 0:
                step()
        while len(self._workloads) > WORKLOADS:
            self.call("DELETE", "/v1/workloads/" + self._workloads.popleft(), 204)

    def check_ledger(self) -> None:
        """The server must hold just what this client left there."""
        for kind, expected in (("workloads", [*self._workloads, *self._claims]),
                               ("nodes", [*self._nodes, *self._providers])):
            held = {entry["name"] for entry in self.call("GET", "/v1/" + kind, 200)[kind]}
            if held != set(expected):
                raise RuntimeError(f"the ledger's {kind} differ in {sorted(held ^ set(expected))[:5]}")

    def _new(self, kind: str) -> str:
        return f"{kind}-{next(self._numbers)}"

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def _workload(self) -> dict[str, object]:
        body: dict[str, object] = {"name": self._new("w"), "resources": {"VCPU": self._random.randint(1, 4)},
                                   "class": self._random.choice(CLASSES), "project": self._new("project")}
        if self._random.random() < 0.2:
            body["class"] = self._new("class")
            body["group"] = {"name": self._new("group"), "policy": "soft-anti-affinity", "scope": "rack"}
        return body

    def _add_node(self) -> None:
        self._nodes.append(self._new("node"))
        self.call("PUT", "/v1/nodes/" + self._nodes[-1], 201, {
            "resources": {"VCPU": 64, "MEMORY_MB": 262144}, "zone": self._new("zone"),
            "labels": {"rack": self._new("rack"), self._new("label"): self._new("value")}})

    def _replace_node(self) -> None:
        self._add_node()
        old = self._nodes.popleft()
        self.call("PATCH", "/v1/nodes/" + old, 200, {"enabled": False})
        for resident in self.call("GET", "/v1/workloads?node=" + old, 200)["workloads"]:
            self.call("DELETE", "/v1/workloads/" + resident["name"], 204)
            self._workloads.remove(resident["name"])
        self.call("DELETE", "/v1/nodes/" + old, 204)

    def _place(self) -> None:
        for query in ("", "", self._random.choice(["?explain=true", "?chain=history", "?chain=paper"])):
            self._workloads.append(self.call("POST", "/v1/schedule" + query, 201, self._workload())["name"])

    def _place_batch(self) -> None:
        reply = self.call("POST", "/v1/schedule/batch", 201, {"workloads": [self._workload() for _ in range(6)]})
        self._workloads += (placed["name"] for placed in reply["placements"])

    def _be_refused(self) -> None:
        demands: list[dict[str, object]] = [{"zone": self._new("zone")}, {"resources": {"VCPU": 1000}},
                                            {"required": [self._new("CUSTOM").replace("-", "_")]}]
        for demand in demands:
            self.call("POST", "/v1/schedule", 409, self._workload() | demand)

    def _claim(self) -> None:
        """As Nova does. Most rankings are never followed by a claim."""
        for consumer in [self._uuid() for _ in range(5)]:
            self.call("POST", "/v1/rank", 200, {"workload": self._workload() | {"name": consumer}, "remember": True,
                                                "nodes": [self._nodes[0], self._new("unknown")]})
        found = self.call("GET", "/allocation_candidates?resources=DISK_GB:1&limit=5", 200)["allocation_requests"]
        if found:
            self.call("PUT", "/allocations/" + consumer, 204, {
                "allocations": self._random.choice(found)["allocations"], "consumer_generation": None,
                "project_id": self._new("project"), "user_id": self._new("user"), "consumer_type": "INSTANCE"})
            self._claims.append(consumer)
        if len(self._claims) > CLAIMS:
            self.call("DELETE", "/allocations/" + self._claims.popleft(), 204)

    def _replace_provider(self) -> None:
        self._providers.append(new := self._uuid())
        self.call("POST", "/resource_providers", 200, {"name": new, "uuid": new})
        self.call("PUT", f"/resource_providers/{new}/inventories", 200,
                  {"resource_provider_generation": 0, "inventories": {"DISK_GB": {"total": 1000}}})
        if len(self._providers) > PROVIDERS:
            old = "/resource_providers/" + self._providers.popleft()
            for consumer in self.call("GET", old + "/allocations", 200)["allocations"]:
                self.call("DELETE", "/allocations/" + consumer, 204)
                self._claims.remove(consumer)
            self.call("DELETE", old, 204)

    def _declare_class(self) -> None:
        trait = "/traits/" + self._new("CUSTOM").replace("-", "_")
        for path, body in (("/v1/classes/" + self._new("class"), {"levels": {"cpu": "high"}}), (trait, None)):
            self.call("PUT", path, 201, body)
            self.call("DELETE", path, 204)

    def _report(self) -> None:
        subjects = [{"node": name} for name in self._random.sample(self._nodes, 5)]
        subjects += [{"workload": self._workloads[at]} for at in (0, 1, 2, -1, self._random.randrange(WORKLOADS // 2))]
        self.call("POST", "/v1/telemetry", 202, {"samples": [subject | {"metrics": {
            "cpu": self._random.uniform(0, 100), "llcmr": 20, "slowdown": 1.1, "qoe": 4, self._new("metric"): 1}}
            for subject in subjects]})

    def _observe(self) -> None:
        names = CLASSES + [self._new("class") for _ in range(20)]
        self.call("POST", "/v1/observations", 202, {"observations": [
            {"class": name, "beside": self._random.sample(CLASSES, 2), "slowdown": self._random.uniform(1, 1.5)}
            for name in names] + [{"workload": self._workloads[-1], "slowdown": 1.2}]})

    def _move(self) -> None:
        path = f"/v1/workloads/{self._random.choice(self._workloads)}/move"
        self.call("POST", path, 201, {})
        # On a slow machine it may have expired.
        self.call(*self._random.choice([("POST", path + "/confirm"), ("DELETE", path)]), (200, 204, 404))

    def _plan(self) -> None:
        plan = self.call("POST", "/v1/plans", 201, {"max_moves": 3, "time_limit": 0.01})
        self.call("POST", f"/v1/plans/{plan['id']}/apply", (200, 409))

    def _read(self) -> None:
        self._http.close()  # The next request connects anew.
        for path in ("/metrics", "/healthz", "/v1/workloads?limit=20", "/resource_providers",
                     f"/v1/workloads/{self._workloads[0]}/profile", f"/v1/nodes/{self._nodes[0]}/telemetry"):
            self.call("GET", path, 200)

    def _misbehave(self) -> None:
        self.call("POST", "/v1/schedule", 400, '{"resources": ')
        self.call("POST", "/v1/schedule", 400, self._workload() | {self._new("field"): 1})
        self.call(self._new("METHOD"), self._random.choice(["/v1/", "/"]) + self._new("path"), 404)
        with socket.create_connection(("127.0.0.1", self._port)) as rude:
            rude.sendall(self._random.choice([b"", b"nonsense\r\n\r\n", b"GET /metrics HTTP/1.1\r\n\r\n",
                                              b"POST /v1/nodes HTTP/1.1\r\nContent-Length: 99\r\n\r\nname"]))
