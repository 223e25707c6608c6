"""Observations, and what they do to the matrices."""
import unittest

from server import ServerTest, node, wait_until, workload


def seen(sufferer, beside, slowdown, **fields):
    return {"class": sufferer, "beside": list(beside), "slowdown": slowdown} | fields


class Learning(ServerTest):
    def observe(self, entries, query="?wait=true"):
        return self.server.post("/v1/observations" + query, {"observations": entries})

    def matrix(self, node_type="default"):
        return self.server.get("/v1/matrices/" + node_type).expect(200).json

    def assert_cell(self, pair, slowdown, source, node_type="default"):
        matrix = self.matrix(node_type)
        row, column = map(matrix["classes"].index, pair)
        self.assertAlmostEqual(matrix["slowdown"][row][column], slowdown, delta=0.05)
        self.assertEqual(matrix["source"][row][column], source)

    def test_what_is_learnt_from_nothing_steers_placement(self):
        self.server.add_nodes(node("by-b"), node("by-c"))
        for kind in "bc":
            self.server.put("/v1/workloads/" + kind, workload(kind, of=kind, node="by-" + kind)).expect(201)
        self.observe([seen("a", "b", 2), seen("a", "c", 1.1)] * 10).expect(200)
        self.assert_cell("ab", 2, "learned")
        self.assertEqual(self.server.schedule(workload("w", of="a"))["node"], "by-c")

    def test_it_comes_into_force_without_waiting(self):
        self.observe([seen("a", "b", 2)] * 10, "").expect(202)
        wait_until(lambda: self.server.get("/v1/matrices/default").status == 200, "a matrix")

    def test_it_survives_a_crash_and_a_rewritten_log(self):
        self.server.put("/v1/matrices/default", "workload,a,b\na,1.1,\nb,1.2,1.3\n").expect(201)
        for count in (12000, 10):
            self.observe([seen("a", "b", 1.5), seen("b", "b", 2), seen("a", "c", 3, node_type="t")]).expect(200)
            self.observe([seen("b", "b", 2)] * count).expect(200)
            before = self.server.state()
            self.server.kill()
            self.server.start()
            self.assertEqual(self.server.state(), before)

    def test_a_stop_keeps_what_was_accepted(self):
        self.observe([seen("a", "b", 2)] * 10, "").expect(202)
        self.server.restart()
        self.assert_cell("ab", 2, "learned")

    def test_only_strong_evidence_overrules_an_upload_and_it_shows(self):
        self.server.put("/v1/matrices/default", "workload,a\na,1.25\n").expect(201)
        self.observe([seen("a", "a", 3)] * 2).expect(200)
        self.assert_cell("aa", 1.25, "measured")
        self.observe([seen("a", "a", 3)] * 20).expect(200)
        self.assert_cell("aa", 3, "learned")
        self.assertEqual(self.matrix()["overruled"], [{"class": "a", "beside": "a", "uploaded": 1.25}])
        self.assertIn("was uploaded as 1.25", self.server.log)

    def test_put_and_delete_reset_learning_even_of_what_is_waiting(self):
        for _ in range(10):
            self.observe([seen("a", "a", 3)] * 20).expect(200)
            self.observe([seen("a", "a", 3)] * 20, "").expect(202)
            self.server.put("/v1/matrices/default", "workload,a\na,1.25\n").expect(200)
            self.observe([]).expect(200)
            self.assert_cell("aa", 1.25, "measured")
            self.assertEqual(self.matrix()["overruled"], [])
        self.observe([seen("a", "a", 3)] * 20, "").expect(202)
        self.server.delete("/v1/matrices/default").expect(204)
        self.server.restart()
        self.server.get("/v1/matrices/default").expect(404)

    def test_a_new_type_starts_from_default_and_follows_it(self):
        self.server.put("/v1/matrices/default", "workload,a,b\na,1.5,1.5\nb,1.5,2\n").expect(201)
        self.assertEqual((self.matrix("t")["node_type"], self.matrix("t")["serves"]), ("default", "t"))
        self.observe([seen("a", "a", 1.5, node_type="t")] * 10).expect(200)
        self.assert_cell("bb", 2, "learned", "t")
        self.server.put("/v1/matrices/default", "workload,a,b\na,1.5,1.5\nb,1.5,3\n").expect(200)
        self.observe([]).expect(200)
        self.assert_cell("bb", 3, "learned", "t")

    def test_the_ledger_gives_a_workloads_neighbours_and_type(self):
        self.server.add_nodes(node("n", type="t"))
        self.server.put("/v1/classes/a", {"qoe": {"curve": [[1, 5], [3, 1]]}}).expect(201)
        for name in ("a1", "b1", "b2"):
            self.server.put("/v1/workloads/" + name, workload(name, of=name[0], node="n")).expect(201)
        reply = self.observe([{"workload": "a1", "qoe": 3}] * 10 + [{"workload": "b1", "qoe": 3}]).expect(200)
        self.assertEqual(reply.json, {"accepted": 11, "unused": 1})
        self.assert_cell("ab", 1.5, "learned", "t")
        self.observe([{"workload": "a1", "slowdown": 3}] * 50).expect(200)
        self.assert_cell("ab", 2, "learned", "t")

    def test_one_bad_entry_refuses_all(self):
        for bad, status in ((seen("a", "b", 0), 400), ({"class": "a", "slowdown": 2}, 400), (7, 400),
                            ({"workload": "w"}, 400), ({"workload": "w", "slowdown": 2}, 404)):
            with self.subTest(bad):
                reply = self.observe([seen("a", "b", 2), bad]).expect(status)
                self.assertIn("observations[1]", reply.error["detail"])
        self.observe([]).expect(200)
        self.assertEqual(self.server.list("matrices"), [])


if __name__ == "__main__":
    unittest.main()
