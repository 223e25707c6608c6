"""Plans by goal, drains, the states of moves, and whether a plan helped."""
import time
import unittest
from collections import Counter

from history import add_host, add_vm, add_vms, history, send
from planning import PlanTest
from server import node, run, wait_until, workload

APART = {"name": "apart", "policy": "anti-affinity"}
TOGETHER = {"name": "together", "policy": "affinity"}


class Goals(PlanTest):
    def test_balance_evens_out_shares_on_nodes_of_any_size(self):
        self.server.add_nodes(node("small", 16), node("large", 48))
        self.run_on("small", *(f"vm{at}" for at in range(16)))
        plan = self.carry_out(goal="balance")
        self.assertEqual((self.counts(), plan["score"]["after"]), ({"small": 4, "large": 12}, 0))
        self.assertEqual(Counter(move["wave"] for move in plan["moves"]), dict.fromkeys(range(1, 7), 2))

    def test_consolidate_empties_the_cheapest_nodes_and_names_them(self):
        self.server.add_nodes(*(node(name) for name in "abcd"))
        for where, count in zip("abc", (5, 1, 2)):
            self.run_on(where, *(f"{where}{at}" for at in range(count)))
        plan = self.carry_out(goal="consolidate", survive="none")
        self.assertEqual((self.counts(), len(plan["moves"]), plan["switch_off"]), ({"a": 8}, 3, ["b", "c", "d"]))

    def test_consolidate_keeps_within_its_slowdown(self):
        for name in "ab":
            add_host(self.server, name, 4)
            add_vms(self.server, name, 2, 2, {"cpu": 75})
        self.assertEqual(self.plan(goal="consolidate", survive="none")["moves"], [])
        self.assertEqual(len(self.plan(goal="consolidate", survive="none", max_slowdown=2)["switch_off"]), 1)

    def test_a_soft_policy_gives_way_only_to_a_move_with_no_other_node_and_the_plan_says_so(self):
        for name in ("hot", "idle", "busy"):
            add_host(self.server, name, 4)
        group = {"name": "spread", "policy": "soft-anti-affinity"}
        add_vms(self.server, "hot", 1, 4, {"cpu": 90}, group=group)
        add_vms(self.server, "idle", 1, 1, {"cpu": 1}, group=group, pinned=True)
        add_vms(self.server, "busy", 4, 4, {"cpu": 90}, pinned=True)
        add_vm(self.server, "hog", "hot", 4, pinned=True)
        send(self.server, history("workload", "hog", {"cpu": 90}))
        for goal in ("slowdown", "balance"):
            self.assertEqual(self.plan(goal=goal)["moves"], [])
        for target, warns in (("busy", False), ("idle", True)):
            plan = self.plan("/v1/nodes/hot/drain")
            self.assertEqual([move["to"] for move in plan["moves"]], [target])
            self.assertEqual("against a group's soft policy: 1." in plan["reason"], warns)
            self.server.patch("/v1/nodes/busy", {"enabled": False}).expect(200)

    def test_repair_mends_each_kind_of_rule_and_nothing_else(self):
        self.server.add_nodes(node("a", 8), node("b", 8), node("c", 8, zone="z", traits=["CUSTOM_X"]))
        self.run_on("a", "one", "two", group=APART)
        self.run_on("a", "zoned", zone="z")
        self.run_on("a", "needy", required=["CUSTOM_X"])
        self.run_on("a", "lost", required=["CUSTOM_Y"])
        self.run_on("a", "plain")
        plan = self.carry_out(goal="repair")
        layout = self.server.layout()
        self.assertEqual([move["why"] for move in plan["moves"]], ["rule"] * 3)
        self.assertEqual((layout["zoned"], layout["needy"], layout["one"] == layout["two"]), ("c", "c", False))
        self.assertIn("lacks the trait CUSTOM_Y", plan["stranded"]["lost"])

    def test_repair_helps_a_workload_past_its_own_limit(self):
        self.server.put("/v1/matrices/default", "workload,web\nweb,1.5\n")
        self.server.add_nodes(node("a"), node("b"))
        self.run_on("a", "touchy", of="web", max_slowdown=1.2, pinned=True)
        self.run_on("a", "noisy", of="web")
        self.assertEqual([(move["workload"], move["why"]) for move in self.plan(goal="repair")["moves"]],
                         [("noisy", "rule")])

    def test_bad_requests_name_their_field(self):
        for field, value in (("goal", "balanse"), ("max_slowdown", 0.9), ("max_per_source", 0), ("max_moves", -1)):
            self.assertIn(field, self.server.post("/v1/plans", {field: value}).expect(400).error["detail"])


class Drains(PlanTest):
    def test_it_closes_the_node_has_no_budget_and_takes_groups_along(self):
        self.server.add_nodes(*(node(name, 64) for name in "abc"))
        self.run_on("a", *(f"vm{at}" for at in range(25)))
        self.run_on("a", "app", "cache", group=TOGETHER)
        self.assertEqual(len(self.carry_out("/v1/nodes/a/drain")["moves"]), 27)
        self.assertEqual(self.server.layout()["app"], self.server.layout()["cache"])
        self.assertNotEqual(self.server.schedule(workload("new"))["node"], "a")
        self.server.delete("/v1/nodes/a/drain").expect(204)
        self.assertEqual(self.server.schedule(workload("newer"))["node"], "a")

    def test_it_makes_room_elsewhere_first(self):
        self.server.add_nodes(*(node(name) for name in "abc"))
        self.run_on("a", "large", vcpus=6)
        self.run_on("b", "b0", vcpus=3)
        self.run_on("c", "c0", vcpus=4)
        moves = self.carry_out("/v1/nodes/a/drain")["moves"]
        self.assertEqual([(move["wave"], move["why"]) for move in moves], [(1, "room"), (2, "drain")])

    def test_a_groups_members_can_make_their_planned_moves_one_by_one(self):
        self.server.add_nodes(node("a"), node("b"))
        self.run_on("a", "app", "cache", group=TOGETHER)
        plan = self.plan("/v1/nodes/a/drain")
        for name in ("app", "cache"):
            self.server.post(f"/v1/workloads/{name}/move", {"node": "b"}).expect(201)
            self.server.post(f"/v1/workloads/{name}/move/confirm", None).expect(200)
        self.assertEqual(self.states(plan), {"app": "done", "cache": "done"})


class Progress(PlanTest):
    def test_states_come_from_the_ledger_or_an_executor_and_outlast_a_restart(self):
        self.server.add_nodes(node("a"), node("b"))
        self.run_on("a", *"vwxyz")
        plan = self.plan("/v1/nodes/a/drain")
        for name in "vw":
            self.server.post(f"/v1/workloads/{name}/move", {"node": "b"}).expect(201)
        self.server.post("/v1/workloads/w/move/confirm", None).expect(200)
        self.server.put(f"/v1/plans/{plan['id']}/moves/x", {"state": "failed", "detail": "no network"}).expect(204)
        self.server.delete("/v1/workloads/y").expect(204)
        self.server.restart()
        self.assertEqual(self.states(plan),
                         {"v": "running", "w": "done", "x": "failed", "y": "skipped", "z": "waiting"})
        self.server.put(f"/v1/plans/{plan['id']}/moves/other", {"state": "done"}).expect(404)

    def test_one_deleted_workload_does_not_void_a_plan(self):
        self.server.add_nodes(node("a"), node("b"))
        self.run_on("a", "x", "y")
        plan = self.plan("/v1/nodes/a/drain")
        self.server.delete("/v1/workloads/x").expect(204)
        applied = self.server.post(f"/v1/plans/{plan['id']}/apply?skip_stale=true", None).expect(200)
        self.assertEqual(([each["workload"] for each in applied["skipped"]], self.server.layout()), (["x"], {"y": "b"}))

    def test_a_plan_whose_gain_has_gone_says_so(self):
        self.server.put("/v1/matrices/default", "workload,web\nweb,1.5\n")
        self.server.add_nodes(node("a"), node("b"))
        self.run_on("a", "fixed", of="web", pinned=True)
        self.run_on("a", "free", of="web")
        plan = self.plan()
        self.assertFalse(self.shown(plan)["stale"])
        self.server.delete("/v1/workloads/fixed").expect(204)
        self.assertIn("gain has gone", self.shown(plan)["stale_reason"])

    def test_the_outcome_is_measured_beside_the_prediction(self):
        for name in "ab":
            add_host(self.server, name, 4)
        add_vms(self.server, "a", 2, 4, {"cpu": 50, "cpu_wait": 40}, hours=48)
        plan = self.carry_out()
        self.assertNotIn("outcome", self.shown(plan))
        applied = int(time.time())
        wait_until(lambda: time.time() > applied + 1, "the next second")
        send(self.server, [{"workload": name, "metrics": {"cpu": 90, "cpu_wait": 0}} for name in ("a0", "a1")])
        outcome = self.shown(plan)["outcome"]
        self.assertAlmostEqual(outcome["measured"]["before"]["wait"], 100 * 40 / 90, delta=1)
        self.assertAlmostEqual(outcome["measured"]["before"]["load"], 180, delta=2)
        self.assertEqual((outcome["measured"]["after"]["wait"], round(outcome["measured"]["after"]["load"])), (0, 90))
        self.assertLess(outcome["predicted"]["after"]["wait"], outcome["predicted"]["before"]["wait"] / 4)


class Rebalancer(PlanTest):
    def setUp(self):
        super().setUp()
        for name in "ab":
            add_host(self.server, name, 16)
        for at in range(12):
            add_vm(self.server, f"vm{at}", "a", 4)

    def configure(self, settings):
        self.server.reload("[moves]\ncool_down = 0\n[rebalancer]\ngoal = balance\ntrigger_spacing = 0\n" + settings)

    def next_run(self):
        before = self.server.get("/v1/rebalancer")["runs"]
        self.server.post("/v1/rebalancer/trigger", None).expect(202)
        wait_until(lambda: self.server.get("/v1/rebalancer")["runs"] > before, "the rebalancer")
        return self.server.get("/v1/rebalancer")["last_run"]

    def test_it_keeps_to_its_moves_an_hour_across_a_restart(self):
        self.configure("max_moves_per_hour = 4")
        self.server.post(f"/v1/plans/{self.next_run()['plan']}/apply", None).expect(200)
        self.assertEqual(self.counts(), {"a": 8, "b": 4})
        self.server.restart()
        self.assertIn("max_moves_per_hour", self.next_run()["reason"])

    def test_it_sends_nothing_back_within_a_day(self):
        self.configure("")
        self.server.post(f"/v1/plans/{self.next_run()['plan']}/apply", None).expect(200)
        for name, where in self.server.layout().items():
            if where == "a":
                self.server.delete(f"/v1/workloads/{name}").expect(204)
        self.assertNotIn("plan", self.next_run())
        self.assertEqual(len(self.plan(goal="balance")["moves"]), 3)

    def test_a_trigger_waits_for_the_end_of_quiet_hours(self):
        self.configure("quiet_hours = 00:00-12:00, 12:00-00:00")
        self.server.post("/v1/rebalancer/trigger", None).expect(202)
        self.assertEqual((self.server.get("/v1/rebalancer")["quiet"], self.server.list("plans")), (True, []))
        self.configure("")
        wait_until(lambda: self.server.list("plans"), "a plan")

    def test_quiet_hours_are_in_their_zone(self):
        hour = (time.gmtime().tm_hour + 9) % 24
        for zone, quiet in ("Asia/Tokyo", True), ("UTC", False):
            self.configure(f"quiet_hours = {hour}-{(hour + 2) % 24}\ntimezone = {zone}")
            self.assertEqual(self.server.get("/v1/rebalancer")["quiet"], quiet)

    def test_bad_settings_are_named(self):
        for key, value in (("goal", "speed"), ("quiet_hours", "nights"), ("quiet_hours", "22:00-25:00"),
                           ("timezone", "Mars")):
            self.server.config.write_text(f"[rebalancer]\n{key} = {value}\n")
            done = run("check-config", self.server.config)
            self.assertEqual((done.returncode != 0, key in done.stderr), (True, True))


if __name__ == "__main__":
    unittest.main()
