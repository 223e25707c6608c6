"""The scheduling routes, and the workloads that they leave."""
import unittest

from server import ServerTest, node, workload


class TwoNodes(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("a", zone="east", traits=["CUSTOM_FAST"]), node("b", zone="west"))

    def used(self):
        return [entry["resources"]["VCPU"]["used"] for entry in self.server.list("nodes")]


class Schedule(TwoNodes):
    def test_a_repeat_claims_nothing_more(self):
        first = self.server.schedule(workload("w", 2)).expect(201)
        self.assertEqual(sorted([first["node"], *first["alternates"]]), ["a", "b"])
        again = self.server.schedule(workload("w", 2)).expect(200)
        self.assertEqual((again["node"], again["uuid"]), (first["node"], first["uuid"]))
        self.server.schedule(workload("w", 3)).expect(409)
        self.assertEqual(sum(self.used()), 2)

    def test_only_resources_are_required(self):
        placed = self.server.schedule({"resources": {"VCPU": 1}}).expect(201)
        self.assertEqual(self.server.get("/v1/workloads/" + placed["uuid"])["node"], placed["node"])

    def test_dry_run(self):
        before = self.server.state()
        self.server.schedule(workload("w"), "?dry_run=true").expect(200)
        self.server.post("/v1/schedule/batch?dry_run=true", {"workloads": [workload("w")]}).expect(200)
        self.assertEqual(self.server.state(), before)

    def test_constraints(self):
        for fields, expected in (({"zone": "east"}, "a"), ({"zone": "west"}, "b"),
                                 ({"required": ["CUSTOM_FAST"]}, "a"), ({"required": ["!CUSTOM_FAST"]}, "b")):
            placed = self.server.schedule(workload("w", **fields), "?dry_run=true")
            self.assertEqual((placed["node"], placed["alternates"]), (expected, []), fields)

    def test_explanation_adds_up_and_is_kept(self):
        self.server.schedule(workload("first")).expect(201)
        placed = self.server.schedule(workload("w", zone="west"), "?explain=true").expect(201)
        self.assertIn({"filter": "zone", "removed": 1, "left": 1}, placed["explain"]["funnel"])
        [best] = placed["explain"]["nodes"]
        self.assertAlmostEqual(best["cost"], sum(best["weighers"].values()), 5)
        kept = self.server.get("/v1/decisions/" + placed.request_id).expect(200)
        self.assertEqual((kept["outcome"], kept["node"], kept["explain"]), ("placed", "b", placed["explain"]))
        self.server.get("/v1/decisions/" + kept.request_id).expect(404)

    def test_chains_spread_or_pack(self):
        self.server.schedule(workload("first", zone="west")).expect(201)
        self.assertEqual(self.server.schedule(workload("w"), "?dry_run=true")["node"], "a")
        self.assertEqual(self.server.schedule(workload("w"), "?dry_run=true&chain=pack")["node"], "b")

    def test_batch_answers_in_order(self):
        batch = {"workloads": [workload(name, 4) for name in "zxy"]}
        placed = self.server.post("/v1/schedule/batch", batch).expect(201)["placements"]
        self.assertEqual([entry["name"] for entry in placed], list("zxy"))
        self.server.post("/v1/schedule/batch", batch).expect(200)
        self.assertEqual(self.server.layout(), {entry["name"]: entry["node"] for entry in placed})

    def test_rank_names_only_offered_nodes(self):
        self.server.add_nodes(node("small", 1), node("not-offered", 64))
        self.server.schedule(workload("first", zone="east")).expect(201)
        before = self.server.state()
        ranking = self.server.post("/v1/rank", {"workload": workload("w", 2), "nodes": ["a", "small", "b", "ghost"]})
        self.assertEqual([entry["node"] for entry in ranking.expect(200)["nodes"]], ["b", "a"])
        self.assertEqual(set(ranking["rejected"]), {"small", "ghost"})
        self.assertIn("VCPU", ranking["rejected"]["small"])
        self.assertEqual(self.server.state(), before)


class Workloads(TwoNodes):
    def test_life_cycle(self):
        made = self.server.put("/v1/workloads/w", workload("w", 2, of="web", node="b")).expect(201)
        self.assertEqual((made["node"], made["class"], made["resources"]), ("b", "web", {"VCPU": 2}))
        self.assertEqual(self.server.put("/v1/workloads/w", made.json).expect(200).json, made.json)
        grown = self.server.patch("/v1/workloads/" + made["uuid"], {"resources": {"VCPU": 5}}).expect(200)
        self.assertEqual((grown["name"], grown["class"], self.used()), ("w", "web", [0, 5]))
        self.server.patch("/v1/workloads/w", {"resources": {"VCPU": 9}}).expect(409)
        self.assertEqual(self.used(), [0, 5])
        self.server.delete("/v1/workloads/w").expect(204)
        self.server.delete("/v1/workloads/w").expect(404)
        self.assertEqual(self.used(), [0, 0])

    def test_paging(self):
        self.server.post("/v1/schedule/batch", {"workloads": [workload(name) for name in "vwxyz"]}).expect(201)
        self.assertEqual(sorted(entry["name"] for entry in self.server.list("workloads", 2)), list("vwxyz"))


if __name__ == "__main__":
    unittest.main()
