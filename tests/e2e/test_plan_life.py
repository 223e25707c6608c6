"""Plans keep failover, allow for each other, remember failures, and stay true when they are read later."""
import unittest

from planning import PlanTest, size, targets


class Failover(PlanTest):
    def setUp(self):
        super().setUp()
        for at, name in enumerate("abcd"):
            self.host(name, labels={"rack": str(at // 2)})
            self.run_on(name, f"{name}0", resources=size(1, 12))

    def test_consolidation_leaves_room_for_the_failure_that_is_asked_for(self):
        self.assertEqual(len(self.plan(goal="consolidate", survive="none")["switch_off"]), 3)
        for scope in ("node", "rack"):
            plan = self.plan(goal="consolidate", survive=scope)
            self.assertEqual((len(plan["switch_off"]), plan["survive"], plan["uncovered"]), (2, scope, []))
            self.assertIn("room for a failure", plan["reason"])
        self.assertEqual(len({"a", "b"} & set(plan["switch_off"])), 1)
        self.assertIn("survive", self.server.post("/v1/plans", {"survive": "row"}).expect(400).error["detail"])

    def test_a_drain_overrides_it_and_says_so(self):
        self.assertEqual(self.carry_out("/v1/nodes/a/drain", survive="rack")["uncovered"], [])
        plan = self.drain("b", survive="rack")
        self.assertEqual((plan["stranded"], plan["uncovered"]), ({}, ["1"]))
        self.assertIn("ends failover for '1'", plan["reason"])

    def test_a_node_is_to_be_switched_off_only_while_it_will_be_empty(self):
        plan = self.plan(goal="consolidate", survive="none")
        first, second, third = (move["from"] for move in plan["moves"])
        self.run_on(first, "late")
        self.assertCountEqual(self.shown(plan)["switch_off"], [second, third])
        self.report(plan, f"{second}0", "failed").expect(204)
        self.assertEqual(self.server.list("plans")[0]["switch_off"], [third])


class Executors(PlanTest):
    def setUp(self):
        super().setUp()
        self.host(*"abcde")
        self.run_on("a", "x", "y")

    def test_a_plan_that_an_executor_has_is_not_applied(self):
        plan = self.drain("a")
        for state in ("running", "done"):
            self.report(plan, "x", state).expect(204)
            refusal = self.apply(plan, "?skip_stale=true&force=true").expect(409)
            self.assertEqual(refusal.error["code"], "berth.plan_under_way")
        self.report(plan, "y", "failed").expect(204)
        self.apply(plan).expect(409)
        self.assertEqual([each["workload"] for each in self.apply(plan, "?skip_stale=true")["skipped"]], ["y"])
        self.assertEqual(self.server.layout(), {"x": targets(plan)["x"], "y": "a"})

    def test_skipped_moves_are_not_recorded_as_done(self):
        plan = self.drain("a")
        for name in "xy":
            self.report(plan, name, "skipped").expect(204)
        self.assertIn("reported as skipped", self.apply(plan).expect(409).error["detail"])
        self.apply(plan, "?skip_stale=true")
        self.assertEqual((self.counts(), set(self.states(plan).values())), ({"a": 2}, {"skipped"}))

    def test_a_drain_that_was_called_off_stays_so(self):
        plan = self.drain("a")
        self.server.patch("/v1/nodes/a", {"enabled": True}).expect(200)
        self.assertIn("called off", self.apply(plan).expect(409).error["detail"])
        self.server.delete("/v1/nodes/a/drain").expect(204)
        self.server.patch("/v1/nodes/a", {"enabled": False}).expect(200)
        self.assertIn("called off", self.shown(plan)["stale_reason"])
        self.apply(plan).expect(409)
        self.report(plan, "x", "running").expect(409)

    def test_a_move_that_fails_goes_elsewhere_and_is_then_left_alone(self):
        self.server.delete("/v1/workloads/y")
        tried = []
        for _ in range(3):
            plan = self.drain("a")
            tried.append(targets(plan)["x"])
            self.report(plan, "x", "failed").expect(204)
        self.assertEqual(len(set(tried)), 3)
        self.assertIn("because a move there failed", plan["reason"])
        self.server.restart()
        self.assertIn("its last 3 moves failed", self.drain("a")["stranded"]["x"])
        self.assertEqual(targets(self.drain("a", retry=True)), {"x": tried[0]})

    def test_open_plans_outlive_newer_ones(self):
        proposed = self.plan(goal="balance")
        self.run_on("b", "z")
        running = self.plan(drain=["b"])
        self.report(running, "z", "running").expect(204)
        for _ in range(110):
            self.plan(max_moves=0)
        self.assertTrue(self.shown(proposed)["moves"])
        drain = self.drain("a")
        self.run_on("e", "v", "w", "u")
        for _ in range(110):
            self.assertTrue(self.plan(goal="balance")["moves"])
        self.assertEqual((self.states(running), len(self.shown(drain)["moves"])), ({"z": "running"}, 2))
        self.server.get(f"/v1/plans/{proposed['id']}").expect(404)


class EachOther(PlanTest):
    def setUp(self):
        super().setUp()
        self.host(*"abcd")
        for name in "ab":
            self.run_on(name, f"{name}0", resources=size(1, 40))

    def test_two_proposed_drains_spare_each_others_room_and_node(self):
        plans = [self.plan(drain=[name]) for name in "ab"]
        self.assertIn("open drains", plans[1]["reason"])
        for plan in reversed(plans):
            self.apply(plan).expect(200)
        self.assertEqual(self.counts(), {"c": 1, "d": 1})

    def test_the_room_of_an_open_drain_is_not_promised_twice(self):
        self.server.delete("/v1/nodes/d").expect(204)
        self.assertEqual(targets(self.plan(drain=["a"])), {"a0": "c"})
        self.assertIn("only one of the two", self.plan(drain=["b"])["reason"])
        self.server.delete("/v1/nodes/b/drain").expect(204)
        self.assertEqual(targets(self.drain("a")), {"a0": "c"})
        self.assertEqual(list(self.drain("b")["stranded"]), ["b0"])

    def test_two_drains_keep_a_group_apart(self):
        self.server.patch("/v1/nodes/c", {"resources": size(64, 1024)}).expect(200)
        for name in "ab":
            self.server.patch(f"/v1/workloads/{name}0", {"group": {"name": "g", "policy": "anti-affinity"}})
        self.assertEqual([targets(self.drain(name)) for name in "ab"], [{"a0": "c"}, {"b0": "d"}])

    def test_a_goal_leaves_alone_what_a_plan_under_way_moves(self):
        self.run_on("a", "a1", resources=size(1, 20))
        plan = self.plan(goal="balance")
        (name,) = targets(plan)
        self.report(plan, name, "waiting", detail="queued").expect(204)
        self.assertEqual(self.plan(goal="balance")["moves"], [])
        self.report(plan, name, "waiting").expect(204)
        self.assertEqual(targets(self.plan(goal="balance")), targets(plan))


class WhatAPlanSays(PlanTest):
    def test_a_down_nodes_workloads_are_evacuated_only_when_that_is_asked_for(self):
        self.host("a", traits=["HW_CPU_X86_AVX2"], resources=size(16, 64, DISK_GB=100))
        self.host("b", resources=size(16, 64, DISK_GB=100))
        self.run_on("a", *"xyz", resources=size(1, 1, DISK_GB=1))
        self.server.patch("/v1/nodes/a", {"labels": {"berth/down": "true"}}).expect(200)
        idle = self.plan(goal="balance")
        self.assertEqual(idle["moves"], [])
        self.assertIn("Nodes that are down: 1.", idle["reason"])
        plan = self.plan(goal="repair")
        self.assertEqual([move["why"] for move in plan["moves"]], ["evacuate"] * 3)
        self.assertIn("without the data on its local disk", plan["moves"][0]["reason"])
        self.server.patch("/v1/nodes/a", {"labels": {"berth/down": None}}).expect(200)
        self.assertIn("up again", self.apply(plan).expect(409).error["detail"])

    def test_every_goal_names_the_cool_down(self):
        self.host(*"abc")
        self.run_on("b", "x", "y")
        for name in "xy":
            self.server.patch(f"/v1/workloads/{name}", {"node": "a"}).expect(200)
        for goal in ("slowdown", "balance", "consolidate"):
            self.assertRegex(self.plan(goal=goal)["reason"], r"2 \(it is cooling down\)\. The first cool-down ends in")

    def test_a_move_names_the_neighbour_and_the_figure(self):
        self.server.put("/v1/matrices/default", "workload,web\nweb,1.5\n").expect(201)
        self.host("a", "b")
        self.run_on("a", "x", of="web")
        self.run_on("a", "y", of="web", pinned=True)
        plan = self.plan(time_limit=60)
        self.assertRegex(plan["moves"][0]["reason"], "from 1.500 to 1.000.*worst neighbour is 'y'")
        self.assertFalse(plan["timed_out"])

    def test_a_search_that_ran_out_of_time_says_so(self):
        self.server.add_nodes(*({"name": f"n{at}", "resources": {"VCPU": 20_000}} for at in range(50)))
        self.server.post("/v1/workloads", "name,node,VCPU\n" + "".join(f"v{at},n0,1\n" for at in range(10_000)))
        plan = self.plan(goal="balance", max_moves=10_000, time_limit=0.01)
        self.assertTrue(plan["timed_out"])
        self.assertIn("ran out of time", plan["reason"])


if __name__ == "__main__":
    unittest.main()
