"""Making room, patching every host, and the soft rules."""
import json
import unittest

from history import add_host, add_vms
from planning import PlanTest, size, targets
from server import run, wait_until

LARGE = {"resources": size(16, 128)}


class FullFleet(PlanTest):
    def setUp(self):
        super().setUp()
        self.hosts = [f"h{at}" for at in range(8)]
        self.host(*self.hosts, resources=size(64, 256))
        rows = "".join(f"vm{host}-{at},{host},2,16384\n" for host in self.hosts for at in range(12))
        self.server.post("/v1/workloads", "name,node,VCPU,MEMORY_MB\n" + rows).expect(201)

    def client(self, *arguments):
        done = run(*arguments, "--url", f"http://{self.server.address}", "--format", "json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def closed(self):
        return sorted(node["name"] for node in self.server.list("nodes") if not node["enabled"])


class Defragment(FullFleet):
    def test_answers_say_that_moves_would_help_and_small_arrivals_spare_the_room(self):
        self.assertIn("defragment", self.server.schedule(LARGE).expect(409).error["detail"])
        self.assertEqual(self.server.post("/v1/capacity", {"workload": LARGE})["moves_for_one"], 4)
        plan = self.carry_out(goal="defragment", workload=LARGE, count=1)
        self.assertEqual((len(plan["moves"]), plan["score"]), (4, {"name": "room", "before": 0, "after": 1}))
        for _ in range(10):
            self.server.schedule({"resources": size(2, 16)}).expect(201)
        self.server.schedule(LARGE).expect(201)

    def test_the_room_can_be_held(self):
        plan = self.client("plan", "create", "--goal", "defragment", "--resource", "VCPU=16", "--resource",
                           "MEMORY_MB=131072", "--count", "2", "--reserve", "big", "--survive", "none")
        self.assertEqual(self.server.get("/v1/reservations/big")["state"], "short")
        self.apply(plan).expect(200)
        wait_until(lambda: self.server.schedule(LARGE, "?dry_run=true").status == 409, "the holds")
        self.server.schedule(LARGE | {"reservation": "big"}).expect(201)

    def test_what_no_host_could_hold_is_refused(self):
        for body, words in (({"workload": {"resources": size(2, 257)}}, "could hold"), ({}, "needs one"),
                            ({"goal": "balance", "workload": LARGE}, "only for")):
            self.assertIn(words, self.server.post("/v1/plans", {"goal": "defragment"} | body).expect(400).text)
        self.assertEqual(self.server.list("plans"), [])

    def test_consolidate_says_what_budget_would_do(self):
        self.assertIn("at least 12 moves", self.plan(goal="consolidate", max_moves=5, survive="none")["reason"])


class Maintenance(FullFleet):
    def start(self, **body):
        return self.server.post("/v1/maintenance", body).expect(201).json

    def test_every_host_is_patched_across_restarts_and_changes(self):
        self.server.patch("/v1/workloads/vmh7-0", {"pinned": True}).expect(200)
        shown = self.start(max_at_once=2, survive="none")
        self.assertEqual(shown["left"], {"h7": "'vmh7-0' cannot leave, as it is pinned"})
        self.assertEqual(sum(len(each["nodes"]) for each in shown["rounds"]), 7)
        route, patched = f"/v1/maintenance/{shown['id']}", []
        while (shown := self.server.get(route).json)["state"] == "running":
            self.assertEqual(self.closed(), sorted(shown["out"]))
            self.apply({"id": shown["rounds"][-1]["plan"]}).expect(200)
            self.server.delete("/v1/workloads/" + max(set(self.server.layout()) - {"vmh7-0"})).expect(204)
            self.server.restart()
            for host in shown["out"]:
                self.assertNotIn(host, self.counts())
                self.client("maintenance", "done", "last", host)
                patched.append(host)
        self.assertEqual((sorted(patched), self.closed(), list(shown["left"])), (self.hosts[:7], [], ["h7"]))

    def test_failover_bounds_a_round(self):
        def widest(survive):
            body = {"max_at_once": 8, "survive": survive}
            rounds = self.server.post("/v1/maintenance?dry_run=true", body).expect(200)["rounds"]
            return max(len(each["nodes"]) for each in rounds)
        self.assertEqual((widest("none"), widest("node")), (2, 1))
        self.assertEqual((self.closed(), self.server.list("maintenance")), ([], []))

    def test_mistakes_change_nothing_and_it_can_be_called_off(self):
        self.assertIn("nodes[0]", self.server.post("/v1/maintenance", {"nodes": ["typo"]}).expect(400).text)
        shown = self.start(nodes=["h0", "h1"])
        route, [host] = f"/v1/maintenance/{shown['id']}", shown["out"]
        self.server.post("/v1/maintenance", {"nodes": ["h1", "h2"]}).expect(409)
        self.assertIn("still has 12", self.server.post(f"{route}/nodes/{host}/done", None).expect(409).text)
        self.server.post(f"{route}/nodes/h5/done", None).expect(409)
        self.server.delete(route).expect(204)
        self.assertEqual((self.server.get(route)["state"], self.closed()), ("cancelled", []))
        self.apply({"id": shown["rounds"][0]["plan"]}).expect(409)
        self.start(nodes=["h1", "h2"])


class LargeMaintenance(PlanTest):
    def test_a_fleet_too_large_to_compare_every_place_still_needs_few_rounds(self):
        hosts = [f"h{at}" for at in range(150)]
        self.server.post("/v1/nodes", "name,VCPU\n" + "".join(f"{host},16\n" for host in hosts)).expect(201)
        self.server.post("/v1/workloads", "name,node,VCPU\n" + "".join(
            f"{host}-{at},{host},4\n" for host in hosts for at in range(3))).expect(201)
        shown = self.server.post("/v1/maintenance?dry_run=true", {"max_at_once": 150, "survive": "none"}).expect(200)
        self.assertCountEqual([host for each in shown["rounds"] for host in each["nodes"]], hosts)
        # A quarter of the room is free, so 37 hosts can be empty at once.
        self.assertLessEqual(len(shown["rounds"]), 5)


class SecondThoughts(PlanTest):
    def test_a_plan_is_cancelled_halfway_and_what_it_did_is_undone(self):
        self.host("a", "b")
        self.run_on("a", "x", "y", "z")
        plan = self.drain("a")
        route = f"/v1/plans/{plan['id']}"
        self.assertEqual(plan["state"], "proposed")
        for name in "xy":
            self.server.patch(f"/v1/workloads/{name}", {"node": "b"}).expect(200)
        self.assertEqual(self.shown(plan)["state"], "running")
        self.server.post(route + "/undo", None).expect(409)
        self.assertEqual(self.server.post(route + "/cancel", None).expect(200)["state"], "cancelled")
        self.report(plan, "z", "running").expect(409)
        self.assertIn("closed", self.plan(route + "/undo")["stranded"]["x"])
        self.server.delete("/v1/nodes/a/drain").expect(204)
        undo = self.carry_out(route + "/undo")
        self.assertEqual((targets(undo), self.shown(undo)["state"]), ({"x": "a", "y": "a"}, "done"))
        self.server.post(f"/v1/plans/{undo['id']}/cancel", None).expect(409)


class SoftRules(PlanTest):
    config = "[moves]\ncool_down = 0\nsticky_projects = bank\n"

    def test_a_preferred_trait_yields_to_a_drain_and_repair_brings_the_workload_back(self):
        self.host("licensed", resources=size(4, 16), traits=["CUSTOM_LICENCE"])
        self.host("plain", "other")
        body = {"name": "db", "resources": size(2, 8), "preferred": ["CUSTOM_LICENCE"]}
        self.assertEqual(self.server.schedule(body)["node"], "licensed")
        for goal in "balance", "slowdown", "consolidate":
            self.assertEqual(self.plan(goal=goal)["moves"], [])
        self.assertIn("off preferred traits", self.carry_out("/v1/nodes/licensed/drain")["reason"])
        self.server.delete("/v1/nodes/licensed/drain").expect(204)
        self.server.restart()
        self.assertEqual(targets(self.carry_out(goal="repair")), {"db": "licensed"})

    def test_a_sticky_workload_moves_only_for_a_drain(self):
        for name, fields in ("a", {"sticky": True}), ("b", {"project": "bank"}):
            add_host(self.server, name, 8)
            add_vms(self.server, name, 2, 8, {"cpu": 50, "cpu_wait": 40}, **fields)
        add_host(self.server, "idle", 64)
        self.assertIn("only if it must", self.plan()["reason"])
        self.assertEqual([len(self.drain(name)["moves"]) for name in "ab"], [2, 2])


if __name__ == "__main__":
    unittest.main()
