"""Cases that other schedulers get wrong."""
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from server import ServerTest, node, workload


class HardCases(ServerTest):
    def test_parallel_anti_affinity(self):
        self.server.add_nodes(*(node(f"n{at}") for at in range(5)))
        group = {"name": "web", "policy": "anti-affinity"}
        with ThreadPoolExecutor(10) as pool:
            replies = list(pool.map(self.server.schedule, [workload(f"w{at}", group=group) for at in range(10)]))
        self.assertEqual(Counter(reply.status for reply in replies), {201: 5, 409: 5})
        self.assertEqual(len({reply["node"] for reply in replies if reply.status == 201}), 5)

    def test_the_last_of_30000_nodes_is_found(self):
        rows = "".join(f"n{at:05},8,\n" for at in range(29_999))
        self.server.post("/v1/nodes", f"name,VCPU,traits\n{rows}n29999,8,CUSTOM_RARE\n").expect(201)
        for name in "abc":
            placed = self.server.schedule(workload(name, required=["CUSTOM_RARE"])).expect(201)
            self.assertEqual(placed["node"], "n29999")

    def test_unequal_nodes_fill_by_share(self):
        self.server.post("/v1/nodes", f"name,MEMORY_MB\nsmall,{512 << 10}\nlarge,{2048 << 10}\n").expect(201)
        counts = Counter(self.server.schedule({"resources": {"MEMORY_MB": 32 << 10}}).expect(201)["node"]
                         for _ in range(40))
        self.assertAlmostEqual(counts["small"], 8, delta=1)

    def test_a_refusal_says_why(self):
        self.server.add_nodes(
            *(node(f"short{at}", resources={"MEMORY_MB": 1024}, traits=["CUSTOM_FAST"]) for at in range(6)),
            *(node(f"plain{at}", resources={"MEMORY_MB": 8192}) for at in range(3)))
        error = self.server.schedule({"resources": {"MEMORY_MB": 4096}, "required": ["CUSTOM_FAST"]}).expect(409).error
        self.assertEqual(error["code"], "berth.no_valid_host")
        self.assertEqual([(step["filter"], step["removed"], step["left"]) for step in error["funnel"][:2]],
                         [("resource_fit", 6, 3), ("traits", 3, 0)])
        self.assertRegex("{node} {reason}".format(**error["nearest"]), r"^(plain\d .*CUSTOM_FAST|short\d .*MEMORY_MB)")
        kept = self.server.get("/v1/decisions/" + error["request_id"]).expect(200)
        self.assertEqual((kept["outcome"], kept["funnel"], kept["nearest"]),
                         ("refused", error["funnel"], error["nearest"]))

    def batch(self, sizes, query=""):
        workloads = [workload(f"w{at}", size) for at, size in enumerate(sizes)]
        return self.server.post("/v1/schedule/batch" + query, {"workloads": workloads})

    def test_a_batch_fits_in_any_order(self):
        self.server.add_nodes(node("a", 12), node("b", 12))
        # Largest first fails on the last two, whether it spreads or packs.
        for sizes in ([6, 6, 12], [3, 3, 4, 4, 5, 5], [5, 5, 4, 4, 3, 3], [6, 5, 4, 4, 3, 2], [6, 6, 4, 4, 4]):
            for chain in ("default", "pack"):
                placed = self.batch(sizes, "?dry_run=true&chain=" + chain).expect(200)["placements"]
                self.assertEqual(sum(size for size, entry in zip(sizes, placed) if entry["node"] == "a"), 12)

    def test_a_batch_that_cannot_fit_claims_nothing(self):
        self.server.add_nodes(node("a", 12), node("b", 12))
        before = self.server.state()
        self.assertEqual(self.batch([7, 7, 7]).expect(409).error["code"], "berth.no_valid_host")
        self.assertEqual(self.server.state(), before)


if __name__ == "__main__":
    unittest.main()
