"""The executor and the sync, against a stand-in for Nova that claims as Nova does. tests/cloud has the real one."""
import json
import os
import re
import subprocess
import sys
import threading
import unittest
from urllib.parse import parse_qsl, urlsplit

from mock_http import MockServer
from placement_client import PlacementTest, uuid_of
from server import PATIENCE, ROOT, wait_until

NODE = "OS-EXT-SRV-ATTR:hypervisor_hostname"


class NovaTest(PlacementTest):
    config = ""

    def setUp(self):
        super().setUp()
        self.servers, self.records, self.actions, self.queries = {}, [], [], []
        self.groups, self.aggregates, self.images, self.status = [], [], {}, {}
        self.holds_source = False
        self.lock = threading.Lock()
        for name in "abc":
            self.provider(name, VCPU=4)
        nova = self.enterContext(MockServer(self.answer))
        # admin_token's option `token` is also one of [berth]'s own.
        (self.server.folder / "nova.conf").write_text(
            f"[berth]\nurl = http://{self.server.address}\nauth_type = admin_token\ntoken = t\nendpoint = {nova.url}\n")
        self.log = self.server.folder / "tool.log"

    def boot(self, name, where, vcpus=2, specs=None, **fields):
        self.claim(name, where, VCPU=vcpus).expect(204)
        self.servers[uuid_of(name)] = {
            "id": uuid_of(name), "name": name, "status": "ACTIVE", "OS-EXT-STS:task_state": None, NODE: where,
            "OS-EXT-SRV-ATTR:host": where + "-host", "updated": "2026-01-01T12:00:00Z", "tenant_id": "p", "image": "",
            "OS-EXT-AZ:availability_zone": "z", "OS-EXT-STS:power_state": 1,
            "flavor": {"original_name": "f", "vcpus": vcpus, "extra_specs": specs or {}}} | fields
        return self.servers[uuid_of(name)]

    def answer(self, method, target, headers, body):
        parts, query = urlsplit(target).path.strip("/").split("/"), dict(parse_qsl(urlsplit(target).query))
        with self.lock:
            self.queries.append(query)
            if method == "POST":
                return self.act(self.servers[parts[1]], *json.loads(body).popitem())
            if method == "PUT":
                self.status[parts[1]] = json.loads(body)["status"]
                return 200, None
            return 200, self.listing(parts, query)

    def listing(self, parts, query):
        if parts == ["servers", "detail"]:
            rest = [uuid for uuid in sorted(self.servers) if uuid > query.get("marker", "")]
            links = [{"rel": "next", "href": "http://proxy.invalid/?marker=" + uuid} for uuid in rest[:-1][:1]]
            return {"servers": [self.servers[uuid] for uuid in rest[:1]], "servers_links": links}
        if parts[0] in ("servers", "v2"):
            return {"server": self.servers[parts[1]]} if parts[0] == "servers" else self.images[parts[2]]
        return {"hypervisors": [{"id": uuid_of(name), "hypervisor_hostname": name, "service": {"host": name + "-host"}}
                                for name in ("ab", "a", "b", "c")],
                "services": [{"id": name, "host": name + "-host", "status": self.status.get(name, "enabled"),
                              "zone": "z",
                              "state": "up", "forced_down": False} for name in "abc"
                             if query.get("host", name)[0] == name],
                "migrations": [each for each in self.records if each["instance_uuid"] == query.get("instance_uuid")],
                "aggregates": self.aggregates, "server_groups": self.groups[int(query.get("offset", 0)):][:1]}

    def act(self, server, action, arguments):
        self.actions.append((server["name"], action))
        stand_in, vcpus = uuid_of("migration of " + server["id"]), server["flavor"]["vcpus"]
        if server.get("refuses") or (action == "os-migrateLive" and server["status"] == "SHUTOFF"):
            return 409, {"conflictingRequest": {"message": "it is in the wrong state", "code": 409}}
        if action != "confirmResize":
            self.records.append({"uuid": stand_in, "instance_uuid": server["id"], "source_node": server[NODE],
                                 "created_at": "2026-01-01T12:00:01.000000", "status": "finished",
                                 "migration_type": "migration" if action == "migrate" else "live-migration"})
            self.call("POST", "/allocations", {server["id"]: self.claim_body(None, 1),
                                               stand_in: self.claim_body(server[NODE], VCPU=vcpus)}).expect(204)
            server[NODE] = arguments["host"].removesuffix("-host")
            self.call("PUT", "/allocations/" + server["id"], self.claim_body(server[NODE], VCPU=vcpus)).expect(204)
        server["status"] = {"migrate": "VERIFY_RESIZE", "confirmResize": "SHUTOFF"}.get(action,
                                                                                        server.get("ends", "ACTIVE"))
        if action != "migrate" and not self.holds_source:
            self.call("DELETE", "/allocations/" + stand_in).expect(204)
        return 202, None

    def start(self, tool, *flags):
        process = self.enterContext(subprocess.Popen(
            [sys.executable, "-B", "-m", "berth_nova." + tool, "--config-file", "nova.conf", *flags],
            cwd=self.server.folder, stderr=self.enterContext(self.log.open("w")),
            env=os.environ | {"PYTHONPATH": str(ROOT / "integrations/nova")}))
        self.addCleanup(process.kill)
        return process


class Executor(NovaTest):
    def drain(self, **body):
        return self.server.post("/v1/nodes/a/drain", body).expect(201).json

    def execute(self, plan):
        return self.start("executor", "--plan", plan["id"], "--poll-interval", "0.02")

    def moves(self, plan):
        return {self.servers[move["uuid"]]["name"]: move
                for move in self.server.get("/v1/plans/" + plan["id"])["moves"]}

    def states(self, plan):
        return {name: move["state"] for name, move in self.moves(plan).items()}

    def test_a_drain_disables_the_service_and_moves_a_stopped_vm_cold(self):
        self.boot("on", "a")
        self.boot("off", "a", status="SHUTOFF")
        plan = self.drain()
        self.assertEqual(self.execute(plan).wait(PATIENCE), 0, self.log.read_text())
        self.assertCountEqual(self.actions, [("on", "os-migrateLive"), ("off", "migrate"), ("off", "confirmResize")])
        self.assertEqual((self.status, self.usages("a")), ({"a": "disabled"}, {"VCPU": 0}))

    def test_a_vm_in_error_is_a_failure_and_the_rest_go_on(self):
        self.boot("broken", "a", ends="ERROR")
        self.boot("fine", "a", 1)
        plan = self.drain(max_per_source=1)
        self.assertEqual((self.execute(plan).wait(PATIENCE), self.states(plan)),
                         (1, {"broken": "failed", "fine": "done"}))

    def crowd(self, **fields):
        """`large` can leave only once `small` has made way."""
        self.boot("large", "a", 4)
        self.boot("small", "b", 1, **fields)
        self.claim("other", "c", VCPU=2).expect(204)
        return self.drain()

    def test_a_move_that_needs_a_failed_ones_room_is_skipped(self):
        plan = self.crowd(refuses=True)
        self.assertEqual((self.execute(plan).wait(PATIENCE), self.states(plan)),
                         (1, {"small": "failed", "large": "skipped"}))
        self.assertIn("wrong state", self.moves(plan)["small"]["detail"])

    def test_it_waits_for_the_source_to_be_freed_and_repeats_nothing_after_a_kill(self):
        plan, self.holds_source = self.crowd(), True
        executor = self.execute(plan)
        wait_until(lambda: self.actions and len(self.queries) > 30, "many looks at the first move")
        self.assertEqual(self.states(plan), {"small": "running", "large": "waiting"})
        executor.kill()
        self.holds_source = False
        self.call("DELETE", "/allocations/" + self.records[0]["uuid"]).expect(204)
        self.assertEqual(self.execute(plan).wait(PATIENCE), 0, self.log.read_text())
        self.assertEqual([name for name, _ in self.actions], ["small", "large"])

    def listen(self):
        (self.server.folder / "secret").write_text("s3cret\n")
        self.start("executor", "--secret-file", "secret", "--listen", "127.0.0.1:0")
        return wait_until(lambda: re.search(r"listening on (\S+)", self.log.read_text()), "the executor")[1]

    def test_a_restarted_service_asks_for_a_move_that_nova_never_heard_of(self):
        self.boot("vm", "a")
        plan = self.drain()
        state = {"state": "running", "detail": "asked of Nova after 2026-01-01T12:00:00Z"}
        self.server.put(f"/v1/plans/{plan['id']}/moves/{uuid_of('vm')}", state).expect(204)
        self.listen()
        wait_until(lambda: self.states(plan) == {"vm": "done"}, "the move")

    def test_the_webhook_needs_its_secret(self):
        self.server.put("/v1/matrices/default", "workload,loud\nloud,2\n").expect(201)
        for name in "xy":
            self.server.patch("/v1/workloads/" + self.boot(name, "a")["id"], {"class": "loud"}).expect(200)
        address = self.listen()
        for secret, outcome in (("wrong", '" 401 '), ("s3cret", "is done")):
            self.server.reload(f"[rebalancer]\nwebhook_url = http://{address}/\nwebhook_secret = {secret}\n"
                               "webhook_attempts = 1\ntrigger_spacing = 0")
            self.server.post("/v1/rebalancer/trigger", None).expect(202)
            wait_until(lambda: outcome in self.log.read_text(), outcome)
        self.assertEqual(len(set(self.server.layout().values())), 2)


class Sync(NovaTest):
    def sync(self):
        self.assertEqual(self.start("sync").wait(PATIENCE), 0, self.log.read_text())

    def shown(self, name):
        return self.server.get("/v1/workloads/" + uuid_of(name)).expect(200).json

    def test_it_pages_and_brings_each_rule(self):
        self.images["i"] = {"trait:CUSTOM_I": "required"}
        self.boot("x", "a", specs={"trait:CUSTOM_F": "forbidden", "berth:class": "web", "fast": "yes"},
                  image={"id": "i"})
        self.boot("y", "b", status="RESCUE")["name"] = uuid_of("x")
        self.groups = [{"id": uuid_of(name), "name": "g", "policy": "soft-anti-affinity", "rules": {},
                        "members": [uuid_of(name)]} for name in "xy"]
        self.aggregates = [{"uuid": uuid_of("fast"), "hosts": ["a-host"], "metadata": {"fast": "yes"}},
                           {"uuid": uuid_of("theirs"), "hosts": ["c-host"], "metadata": {"filter_tenant_id2": "q, r"}}]
        self.sync()
        x, y = self.shown("x"), self.shown("y")
        self.assertEqual([x[key] for key in ("name", "class", "zone", "required")],
                         ["x", "web", "z", ["CUSTOM_I", "!CUSTOM_F"]])
        self.assertEqual(x["request"]["member_of"], [uuid_of("fast"), "!" + uuid_of("theirs")])
        self.assertNotEqual(x["group"]["name"], y["group"]["name"])
        self.assertEqual((y["name"], "RESCUE" in y["properties"]["berth:held"]), (f"({uuid_of('y')[:13]})", True))
        self.assertEqual(self.server.get("/v1/nodes/c")["aggregates"], [uuid_of("theirs")])
        self.sync()
        self.assertIn("0 aggregates, 0 nodes and 0 workloads", self.log.read_text())

    def test_an_operators_change_stays_until_novas_own_value_changes(self):
        server = self.boot("x", "a", specs={"berth:class": "web", "berth:max_slowdown": "1.1", "old": "1"})
        self.sync()
        self.server.patch("/v1/workloads/x", {"class": "shop", "zone": None, "properties": {"own": "1"}}).expect(200)
        self.sync()
        self.assertEqual((self.shown("x")["class"], self.shown("x").get("zone")), ("shop", None))
        server["flavor"]["extra_specs"] = {"berth:class": "batch"}
        self.sync()
        shown = self.shown("x")
        self.assertEqual((shown["class"], shown.get("max_slowdown"), {"own", "old"} & set(shown["properties"])),
                         ("batch", None, {"own"}))

    def test_as_a_service_it_asks_only_for_changes_and_leaves_a_drained_node_closed(self):
        self.boot("x", "a")
        self.server.post("/v1/nodes/b/drain", None).expect(201)
        self.start("sync", "--interval", "0.05")
        wait_until(lambda: any(query.get("changes-since") == "2026-01-01T11:55:00Z" for query in self.queries),
                   "a second pass")
        self.assertFalse(self.server.get("/v1/nodes/b")["enabled"])
        self.status["b"] = "disabled"
        wait_until(lambda: self.server.get("/v1/nodes/b")["labels"]["nova/status"] == "disabled", "the service's state")
        self.status["b"] = "enabled"
        wait_until(lambda: self.server.get("/v1/nodes/b")["enabled"], "the node to open")


if __name__ == "__main__":
    unittest.main()
