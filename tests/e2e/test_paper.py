"""The worked example of Orzechowski (2017)."""
import csv
import unittest

from server import EXAMPLE, ServerTest, workload

TABLE_1 = {"w1": 3.57, "w2": 2.90, "w3": 1.14, "w4": 1.14, "w5": 3.19, "w6": 3.05, "w7": 2.80, "w8": 3.11}


class Paper(ServerTest):
    def test_the_paper_chain_reproduces_table_1(self):
        matrix = (EXAMPLE / "matrix.csv").read_text()
        self.server.post("/v1/nodes", (EXAMPLE / "nodes.csv").read_text()).expect(201)
        self.server.put("/v1/matrices/default", matrix).expect(201)
        layout = {}
        for name in TABLE_1:
            placed = self.server.schedule(workload(name, of=name), "?chain=paper").expect(201)
            layout.setdefault(placed["node"], []).append(name)
        self.assertEqual(sorted(layout.values()), [["w1", "w6", "w7"], ["w2", "w5", "w8"], ["w3", "w4"]])

        alpha = {row["workload"]: row for row in csv.DictReader(matrix.splitlines())}
        for names in layout.values():
            for name in names:
                cells = [float(alpha[name][other]) for other in names if other != name]
                self.assertAlmostEqual(sum(cells), TABLE_1[name], 2)
                shown = self.server.get("/v1/workloads/" + name)["slowdown"]
                self.assertAlmostEqual(shown, 1 + sum(cells) - len(cells), 3)


if __name__ == "__main__":
    unittest.main()
