"""Aggregate metadata, and the plugins that read it."""
import unittest
import uuid

from server import ROOT, ServerTest, node

A, B, C = (str(uuid.UUID(int=number)) for number in (1, 2, 3))


class Routes(ServerTest):
    def test_metadata_is_replaced_kept_and_cleared(self):
        path = "/v1/aggregates/" + A
        self.server.get(path).expect(404)
        self.server.delete(path).expect(404)
        self.server.put(path, {"metadata": {"a": "1"}}).expect(201)
        self.server.put(path, {"uuid": A, "metadata": {"b": "2"}}).expect(200)
        self.server.restart()
        self.assertEqual(self.server.get(path).json, {"uuid": A, "metadata": {"b": "2"}})
        self.server.delete(path).expect(204)
        self.assertEqual(self.server.get(path)["metadata"], {})

    def test_the_list_has_those_that_nodes_joined(self):
        self.server.add_nodes(node("n", aggregates=[C, A]))
        self.server.put("/v1/aggregates/" + B, {"metadata": {}}).expect(201)
        self.assertEqual([entry["uuid"] for entry in self.server.list("aggregates", limit=2)], [A, B, C])

    def test_bad_input(self):
        for body in ({}, {"metadata": []}, {"metadata": {"a": 1}}, {"metadata": {"": "a"}},
                     {"metadata": {}, "uuid": B}):
            self.server.put("/v1/aggregates/" + A, body).expect(400)
        self.server.put("/v1/aggregates/fast", {"metadata": {}}).expect(400)
        self.server.get("/v1/aggregates?marker=x").expect(400)
        self.assertEqual(self.server.list("aggregates"), [])


class NovaChain(ServerTest):
    config = (ROOT / "etc/chains/nova.conf").read_text()

    def describe(self, aggregate, **metadata):
        self.server.put("/v1/aggregates/" + aggregate, {"metadata": metadata}).expect(200, 201)

    def costs(self, **fields):
        reply = self.server.post("/v1/rank?chain=nova", {"workload": {"resources": {"VCPU": 1}} | fields}).expect(200)
        return {entry["node"]: round(entry["cost"], 4) for entry in reply["nodes"]}

    def test_weights_are_shares_of_the_most_free_and_the_lowest_multiplier_wins(self):
        self.server.add_nodes(
            {"name": "big", "resources": {"VCPU": {"total": 8, "allocation_ratio": 2},
                                          "MEMORY_MB": 400, "DISK_GB": 10}},
            {"name": "small", "resources": {"VCPU": 4, "MEMORY_MB": 200, "DISK_GB": 10}, "aggregates": [A, B]})
        self.assertEqual(self.costs(), {"big": -3, "small": -1.75})
        self.describe(A, ram_weight_multiplier="8")
        self.describe(B, ram_weight_multiplier="4")
        self.assertEqual(self.costs(), {"big": -3, "small": -3.25})
        self.describe(B, ram_weight_multiplier="four")
        self.assertEqual(self.costs(), {"big": -3, "small": -1.75})

    def test_a_shared_pool_counts_as_the_nodes_disk(self):
        self.server.add_nodes(
            {"name": "local", "resources": {"VCPU": 8, "DISK_GB": 100}}, node("shared", aggregates=[A]), node("none"),
            {"name": "pool", "resources": {"DISK_GB": 400}, "aggregates": [A], "traits": ["MISC_SHARES_VIA_AGGREGATE"]})
        self.assertEqual(self.costs(), {"shared": -2, "local": -1.25, "none": -1})

    def test_extra_specs(self):
        self.server.add_nodes(node("in", aggregates=[A]), node("out"))
        self.describe(A, tier="4, gold")
        passing = ["gold", "= 3", "== 4.0", "!= 5", ">= 4", "<= 4", "s== gold", "s!= 4", "s< 5", "s<= 4", "s> f",
                   "s>= gold", "<in> ol", "<all-in> g ld", "<or> tin <or> gold"]
        failing = ["4, gold", "= 5", "== x", "!= 4", ">=", "s< 4", "s> gold", "<in> x", "<all-in> g 4", "<or>", ""]
        for text in passing + failing:
            with self.subTest(text):
                self.assertEqual(list(self.costs(properties={"tier": text})), ["in"] if text in passing else [])
        self.assertEqual(list(self.costs(properties={"aggregate_instance_extra_specs:tier": "gold"})), ["in"])
        self.assertEqual(len(self.costs(properties={"hw:tier": "tin"})), 2)

    def test_tenant_isolation(self):
        self.server.add_nodes(node("reserved", aggregates=[A]), node("open"))
        self.describe(A, filter_tenant_id="a, b,", filter_tenant_id_2="c")
        for project, count in (("a", 2), ("b", 2), ("c", 2), ("ab", 1), (None, 1)):
            self.assertEqual(len(self.costs(project=project)), count, project)


if __name__ == "__main__":
    unittest.main()
