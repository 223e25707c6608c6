"""Slowdown matrices and classes, and their effect on a decision."""
import unittest

from server import ServerTest, node, workload


class Matrices(ServerTest):
    def test_an_unmeasured_cell_is_estimated_at_once(self):
        self.server.put("/v1/matrices/default", "workload,a,b\na,1.5,1.25\nb,,2\n").expect(201)
        shown = self.server.get("/v1/matrices/default").expect(200)
        self.assertEqual((shown["classes"], shown["slowdown"][0]), (["a", "b"], [1.5, 1.25]))
        self.assertEqual(shown["source"], [["measured", "measured"], ["estimated", "measured"]])
        self.assertGreater(shown["slowdown"][1][0], 1)
        for copy in (shown.json, self.server.get("/v1/matrices/default?format=csv").text):
            self.server.put("/v1/matrices/default", copy).expect(200)
            self.assertEqual(self.server.get("/v1/matrices/default").json, shown.json)

    def test_rows_spell_the_classes_when_the_header_is_restyled(self):
        reply = self.server.put("/v1/matrices/default", "WORKLOAD,A,B\na,1.1,1.2\nb,1.3,1.4\n").expect(201)
        self.assertEqual((reply["classes"], reply["measured"]), (["a", "b"], 4))

    def test_put_replaces_and_delete_removes(self):
        self.server.put("/v1/matrices/t", {"classes": ["a"], "slowdown": [[2]]}).expect(201)
        self.server.put("/v1/matrices/t", {"classes": ["b"], "slowdown": [[3]]}).expect(200)
        self.assertEqual(self.server.get("/v1/matrices/t")["classes"], ["b"])
        self.server.delete("/v1/matrices/t").expect(204)
        self.server.get("/v1/matrices/t").expect(404)

    def test_default_serves_types_without_their_own(self):
        self.server.add_nodes(node("own", type="epyc"), node("other", type="xeon"))
        self.server.put("/v1/matrices/default", "workload,a\na,2\n").expect(201)
        self.server.put("/v1/matrices/epyc", "workload,a\na,1.25\n").expect(201)
        for name, slowdown in (("own", 1.25), ("other", 2)):
            self.server.put(f"/v1/workloads/{name}1", workload(name + "1", of="a", node=name)).expect(201)
            second = self.server.put(f"/v1/workloads/{name}2", workload(name + "2", of="a", node=name))
            self.assertAlmostEqual(second["slowdown"], slowdown, 4)

    def test_max_slowdown_protects_a_resident(self):
        self.server.add_nodes(node("n"))
        self.server.put("/v1/matrices/default", "workload,shy,loud\nshy,1.1,2\nloud,1,1\n").expect(201)
        self.server.schedule(workload("first", of="shy", max_slowdown=1.5)).expect(201)
        refusal = self.server.schedule(workload("second", of="loud")).expect(409)
        self.assertEqual(refusal.error["nearest"]["filter"], "complementarity")
        self.server.schedule(workload("second", of="shy")).expect(201)


class Classes(ServerTest):
    def test_life_cycle(self):
        qoe = {"curve": [[1, 4.5], [2, 1]], "min": 3}
        self.server.put("/v1/classes/web", {"levels": {"cpu": "high"}}).expect(201)
        self.server.put("/v1/classes/web", {"levels": {"disk": "low"}, "qoe": qoe}).expect(200)
        shown = self.server.get("/v1/classes/web")
        self.assertEqual((shown["levels"]["cpu"], shown["levels"]["disk"], shown["qoe"]), ("absent", "low", qoe))
        self.assertEqual(self.server.list("classes"), [shown.json])
        self.server.delete("/v1/classes/web").expect(204)
        self.server.get("/v1/classes/web").expect(404)

    def test_levels_part_rivals_for_one_resource(self):
        self.server.add_nodes(node("by-cpu"), node("by-disk"))
        for kind in ("cpu", "disk"):
            self.server.put("/v1/classes/" + kind, {"levels": {kind: "high"}}).expect(201)
            self.server.put("/v1/workloads/" + kind, workload(kind, of=kind, node="by-" + kind)).expect(201)
        self.assertEqual(self.server.schedule(workload("w", of="disk"), "?dry_run=true")["node"], "by-cpu")
        self.assertEqual(self.server.schedule(workload("w", of="cpu"), "?dry_run=true")["node"], "by-disk")

    def test_minimum_qoe_refuses(self):
        self.server.add_nodes(node("n"))
        self.server.put("/v1/matrices/default", "workload,web\nweb,1.8\n").expect(201)
        self.server.put("/v1/classes/web", {"qoe": {"curve": [[1, 5], [2, 1]], "min": 3}}).expect(201)
        self.server.schedule(workload("first", of="web")).expect(201)
        refusal = self.server.schedule(workload("second", of="web")).expect(409)
        self.assertEqual(refusal.error["nearest"]["filter"], "qoe_threshold")


if __name__ == "__main__":
    unittest.main()
