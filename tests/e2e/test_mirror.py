"""[mirror], with another berth as the Placement. tests/kit has the real one."""
import random
import unittest

from churn import Churn
from history import history, send
from placement_client import PlacementClient, uuid_of
from server import Server, ServerTest, node, run, wait_until, workload


class Mirror(ServerTest):
    config = ""

    def setUp(self):
        super().setUp()
        self.real = self.enterContext(Server())
        self.placement = PlacementClient(self.real)

    def follow(self, interval=3600):
        self.server.reload(f"[mirror]\nplacement_url = http://{self.real.address}\ninterval = {interval}\n")
        return self.sync()

    def sync(self):
        return self.server.post("/v1/cloud/sync", None).expect(200)["sources"][0]

    def verify(self):
        return run("verify", "--against", "http://" + self.real.address, "--db", self.server.database, "--generations")

    def two_hosts(self):
        for name in "ab":
            self.placement.provider(name, VCPU=8)
        self.placement.claim("vm", "a", VCPU=2).expect(204)
        self.follow()
        self.server.patch("/v1/workloads/" + uuid_of("vm"), {"name": "vm", "class": "web"}).expect(200)

    def kinds(self):
        return [each["kind"] for each in self.server.get("/v1/events?workload=vm")["events"]
                if each["kind"] != "changed"]

    def test_it_converges_while_placement_changes_and_only_reads(self):
        churn = Churn(self.placement, random.Random(1))
        self.follow(0.05)
        for _ in range(3):
            for _ in range(150):
                churn.step()
            wait_until(lambda: self.verify().returncode == 0, "no differences")
        start = len(self.real.log)
        self.server.restart()
        self.assertLessEqual(self.sync()["requests"], 8)
        self.assertNotRegex(self.real.log[start:], "PUT|POST|DELETE")

    def test_claims_are_refused_but_plans_labels_and_dry_runs_work(self):
        self.two_hosts()
        before = self.server.state()
        for method, path, body in (
                ("POST", "/v1/schedule", workload("x")), ("POST", "/v1/schedule/batch", {"workloads": [workload("x")]}),
                ("PUT", "/v1/workloads/x", workload("x", node="a")), ("DELETE", "/v1/workloads/vm", None),
                ("PATCH", "/v1/workloads/vm", {"node": "b"}), ("POST", "/v1/workloads/vm/move", {}),
                ("PUT", "/v1/reservations/r", {"workload": {"resources": {"VCPU": 1}}, "count": 1}),
                ("PUT", "/v1/nodes/c", node("c")), ("PATCH", "/v1/nodes/a", {"resources": {"VCPU": 9}}),
                ("DELETE", "/v1/nodes/b", None)):
            self.assertEqual(self.server.request(method, path, body).expect(409).error["code"], "berth.mirrored", path)
        self.assertEqual(PlacementClient(self.server).claim("y", "a", VCPU=1).expect(409).error["code"],
                         "berth.mirrored")
        self.assertEqual(self.server.state(), before)
        self.server.schedule(workload("x"), "?dry_run=true").expect(200)
        self.server.patch("/v1/nodes/b", {"labels": {"rack": "1"}}).expect(200)
        self.assertEqual(len(self.server.post("/v1/nodes/a/drain", None).expect(201)["moves"]), 1)
        self.placement.set_totals("a", VCPU=16)
        self.placement.set_totals("b", VCPU=16)
        self.sync()
        self.assertEqual([(each["resources"]["VCPU"]["total"], each["enabled"], each["labels"])
                          for each in self.server.list("nodes")],
                         [(16, False, {}), (16, True, {"rack": "1"})])

    def swap(self, giver, taker, host, generation=None):
        giving = self.placement.call("GET", "/allocations/" + uuid_of(giver))["consumer_generation"]
        claim = self.placement.claim_body(host, generation, VCPU=2) | {"consumer_type": "MIGRATION"
                                                                       if taker == "m" else "INSTANCE"}
        self.placement.call("POST", "/allocations", {uuid_of(giver): self.placement.claim_body(None, giving),
                                                     uuid_of(taker): claim}).expect(204)

    def test_a_migration_keeps_what_berth_knows_and_an_undone_one_reads_as_undone(self):
        self.two_hosts()
        for is_undone in (True, False):
            self.swap("vm", "m", "a")
            self.assertEqual((self.sync()["unsettled"], self.server.layout()), (1, {"vm": "a"}))
            self.placement.claim("vm", "b", VCPU=2).expect(204)
            self.sync()
            self.assertEqual(self.server.get("/v1/workloads/vm")["stand_in"], uuid_of("m"))
            self.swap("m", "vm", "a", 1) if is_undone else self.placement.call("DELETE", "/allocations/" + uuid_of("m"))
            self.sync()
            self.assertEqual(self.verify().returncode, 0, self.verify().stdout)
        self.assertEqual((self.server.layout(), self.server.get("/v1/workloads/vm")["class"]), ({"vm": "b"}, "web"))
        self.assertEqual(self.kinds(), ["placed", "move_started", "move_undone", "move_started", "moved"])

    def test_a_wrong_placement_deletes_nothing_and_nor_does_a_ledgers_own_node_go(self):
        self.server.add_nodes(node("own"))
        self.two_hosts()
        self.assertIn("'own'", self.sync()["warning"])
        self.server.delete("/v1/nodes/own").expect(204)
        self.real = self.enterContext(Server())
        self.assertIn("has none of the 2 providers", self.follow()["problem"])
        self.assertEqual(self.server.layout(), {"vm": "a"})

    def test_becoming_the_placement_keeps_the_history(self):
        self.two_hosts()
        send(self.server, history("workload", "vm", {"cpu": 50}, hours=48))
        self.server.reload("")
        self.assertEqual(self.verify().returncode, 0)
        PlacementClient(self.server).claim("vm", "b", 1, VCPU=2).expect(204)
        self.assertAlmostEqual(self.server.get("/v1/workloads/vm/demand")["days"], 2, delta=0.05)


if __name__ == "__main__":
    unittest.main()
