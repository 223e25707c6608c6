import csv
import hashlib
import hmac
import itertools
import json
import random
import unittest
from collections import Counter

from mock_http import MockServer
from server import EXAMPLE, ServerTest, node, wait_until, workload

MATRIX = (EXAMPLE / "matrix.csv").read_text()
ALPHA = {(row["workload"], other): float(value) for row in csv.DictReader(MATRIX.splitlines())
         for other, value in row.items() if other != "workload"}


class PlanTest(ServerTest):
    config = ""

    def lay_out(self, layout, vcpus=10, **fields):
        """`layout` gives each node's classes by number; workloads are named after node and position."""
        self.server.put("/v1/matrices/default", MATRIX)
        self.server.add_nodes(*(node(name, vcpus) for name in layout))
        self.classes = {}
        for where, numbers in layout.items():
            for position, number in enumerate(numbers):
                name = f"{where}{position}"
                self.classes[name] = f"w{number}"
                self.server.put(f"/v1/workloads/{name}", workload(name, of=f"w{number}", node=where, **fields))

    def plan(self, **body):
        return self.server.post("/v1/plans", body).expect(201).json

    def apply(self, plan):
        return self.server.post(f"/v1/plans/{plan['id']}/apply", None)

    def total(self, layout, less=1):
        pairs = ((a, b) for a, b in itertools.permutations(layout, 2) if layout[a] == layout[b])
        return sum(ALPHA[self.classes[a], self.classes[b]] - less for a, b in pairs)


class Plans(PlanTest):
    def test_reaches_the_optimum_of_the_papers_example_in_the_fewest_moves(self):
        self.lay_out({"a": [1, 6, 7], "b": [2, 5, 8], "c": [3, 4]})
        self.assertEqual(len(self.plan(chain="paper")["moves"]), 2)
        plan = self.plan()
        self.assertEqual(sorted(move["workload"] for move in plan["moves"]), ["a0", "b1"])
        self.server.restart()
        self.apply(plan).expect(200)
        self.assertAlmostEqual(self.total(self.server.layout(), less=0) / 8, 2.258, places=3)
        self.assertAlmostEqual(plan["after"], 1 + self.total(self.server.layout()) / 8, places=4)
        self.apply(plan).expect(409)

    def test_every_move_fits_in_turn_and_none_is_needless(self):
        rng = random.Random(2)
        self.lay_out({name: rng.choices(range(1, 9), k=3) for name in "abcdefgh"}, vcpus=4)
        for budget in (0, 3, 100):
            start, moves = self.server.layout(), self.plan(max_moves=budget, min_gain=0)["moves"]
            self.assertLessEqual(len(moves), budget)
            self.assertEqual(bool(moves), budget > 0)
            layout = dict(start)
            for move in moves:
                self.assertEqual(layout[move["workload"]], start[move["workload"]])
                layout[move["workload"]] = move["to"]
                self.assertLessEqual(max(Counter(layout.values()).values()), 4)
            for move in moves:
                without = layout | {move["workload"]: move["from"]}
                if max(Counter(without.values()).values()) <= 4:
                    self.assertGreater(self.total(without), self.total(layout))
            arrivals = {(self.classes[move["workload"]], move["to"]) for move in moves}
            self.assertFalse(arrivals & {(self.classes[move["workload"]], move["from"]) for move in moves})

    def test_one_large_workload_is_not_passed_around(self):
        self.server.add_nodes(*(node(name, 10) for name in "abc"))
        for name, vcpus in zip("abc", (8, 1, 1)):
            self.server.put(f"/v1/workloads/{name}", workload(name, vcpus, node=name)).expect(201)
        for seed in range(3):
            plan = self.plan(min_gain=0, seed=seed)
            self.assertEqual(plan["moves"], [])
            self.assertIn("No move gains more than min_gain", plan["reason"])

    def test_a_drain_empties_the_node_and_names_what_stays(self):
        self.lay_out({"a": [1, 2, 3], "b": [4]})
        self.server.patch("/v1/workloads/a0", {"pinned": True}).expect(200)
        plan = self.plan(drain=["a"], min_gain=100)
        self.assertEqual(sorted((move["workload"], move["to"]) for move in plan["moves"]), [("a1", "b"), ("a2", "b")])
        self.assertEqual(plan["stranded"], {"a0": "it is pinned"})
        self.apply(plan).expect(200)

    def test_a_moved_workload_cools_down(self):
        self.lay_out({"a": [1], "b": [1]})
        self.server.patch("/v1/workloads/a0", {"pinned": True}).expect(200)
        self.server.post("/v1/workloads/b0/move", {"node": "a"}).expect(201)
        self.server.post("/v1/workloads/b0/move/confirm", None).expect(200)
        self.assertEqual(self.plan()["moves"], [])
        self.server.reload("[moves]\ncool_down = 0")
        self.assertEqual(len(self.plan()["moves"]), 1)

    def test_anti_affinity_holds_and_a_stale_plan_changes_nothing(self):
        self.lay_out({"a": [5, 1], "b": [7, 1], "c": []}, vcpus=2)
        for name in ("a0", "b0"):
            self.server.patch(f"/v1/workloads/{name}", {"group": {"name": "g", "policy": "anti-affinity"}})
        plan = self.plan()
        after = self.server.layout() | {move["workload"]: move["to"] for move in plan["moves"]}
        self.assertNotEqual(after["a0"], after["b0"])
        self.server.put("/v1/workloads/late", workload("late", 2, node="c")).expect(201)
        before = self.server.state()
        self.assertEqual(self.apply(plan).expect(409).error["code"], "berth.stale_plan")
        self.assertEqual(self.server.state(), before)


class Rebalancer(PlanTest):
    def test_by_default_it_only_advises(self):
        self.lay_out({"a": [1, 1], "b": []})
        before = self.server.layout()
        self.server.post("/v1/rebalancer/trigger", None).expect(202)
        plan = wait_until(lambda: self.server.list("plans"), "a plan")[0]
        self.assertEqual((plan["cause"], len(plan["moves"]), self.server.layout()), ("trigger", 1, before))

    def test_the_timer_signs_retries_and_obeys_the_stop_switch(self):
        received = []

        def receive(method, path, headers, body):
            digest = hmac.new(b"s#1", headers["x-berth-timestamp"].encode() + b"." + body, hashlib.sha256).hexdigest()
            received.append((path, headers["x-berth-signature"] == "sha256=" + digest, json.loads(body)["id"]))
            return (500 if len(received) < 3 else 204), None

        self.lay_out({"a": [1, 1], "b": []})
        hook = self.enterContext(MockServer(receive))
        self.server.put("/v1/rebalancer", {"enabled": False}).expect(200)
        self.server.reload(f"[rebalancer]\ninterval = 0.1\nwebhook_url = {hook.url}/plans?k=1\nwebhook_secret = s#1\n"
                           "webhook_pause = 0")
        self.server.restart()
        self.server.post("/v1/rebalancer/trigger", None).expect(409)
        self.assertEqual((received, self.server.list("plans")), ([], []))
        self.server.put("/v1/rebalancer", {"enabled": True}).expect(200)
        wait_until(lambda: len(received) >= 3, "three attempts")
        self.assertEqual(received[:3], [("/plans?k=1", True, self.server.list("plans")[0]["id"])] * 3)


if __name__ == "__main__":
    unittest.main()
