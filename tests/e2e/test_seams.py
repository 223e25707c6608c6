"""A user's own filter counts in plans and in failover, and a workload keeps its history through them."""
import os
import time
import unittest
from pathlib import Path

from history import add_vms
from planning import PlanTest, targets
from server import run

LIBRARY = Path(os.environ["BERTH"]).parent / "tests/libsite_rules.so"


@unittest.skipUnless(LIBRARY.exists(), "the tests' plugins are not built")
class UnknownFilters(PlanTest):
    config = f"[plugins]\nlibraries = {LIBRARY}\n[chain:default]\nfilters = resource_fit, licensed, at_most_two\n"

    def uncovered(self):
        return [each["domain"] for each in self.server.get("/v1/capacity/failover").expect(200)["uncovered"]]

    def test_repair_mends_a_rule_about_the_node(self):
        self.host("bare")
        self.host("licensed", labels={"licence": "yes"})
        self.run_on("bare", "vm")
        plan = self.plan(goal="repair")
        self.assertEqual(targets(plan), {"vm": "licensed"})
        self.assertIn("has no licence", plan["moves"][0]["reason"])

    def test_repair_mends_a_rule_about_neighbours_with_the_fewest_moves(self):
        self.host("a", "b", labels={"licence": "yes"})
        self.run_on("a", "x", "y", "z")
        self.assertIn("runs two workloads", self.carry_out(goal="repair")["moves"][0]["reason"])
        self.assertEqual(self.counts(), {"a": 2, "b": 1})
        self.assertEqual(self.plan(goal="repair")["reason"], "No rule is broken.")

    def test_failover_counts_on_no_node_that_a_filter_turns_down(self):
        self.host("a", labels={"licence": "yes"})
        self.host("b")
        self.run_on("a", "x")
        self.assertEqual(self.uncovered(), ["a"])
        self.host("b", labels={"licence": "yes"})
        self.assertEqual(self.uncovered(), [])
        self.run_on("b", "y", "z")
        self.assertEqual(sorted(self.uncovered()), ["a", "b"])


class Identity(PlanTest):
    def test_the_time_of_the_first_claim_outlasts_writes_moves_and_a_restart(self):
        self.host("a", "b")
        self.run_on("a", "vm")
        placed_at = self.server.get("/v1/workloads/vm")["placed_at"]
        self.assertAlmostEqual(placed_at, time.time(), delta=60)
        time.sleep(1.1)
        self.server.patch("/v1/workloads/vm", {"class": "web"}).expect(200)
        self.carry_out("/v1/nodes/a/drain")
        self.server.restart()
        shown = self.server.get("/v1/workloads/vm")
        self.assertEqual((shown["node"], shown["placed_at"]), ("b", placed_at))

    def test_a_hot_and_an_idle_vm_of_one_flavor_change_places(self):
        for name, slots in ("hot", 5), ("idle", 4):
            self.host(name, resources={"VCPU": {"total": 8, "allocation_ratio": slots / 2}, "MEMORY_MB": 100_000})
        add_vms(self.server, "hot", 4, 4, {"cpu": 50, "cpu_wait": 40})
        add_vms(self.server, "idle", 4, 4, {"cpu": 1, "cpu_wait": 0})
        plan = self.carry_out(survive="none")
        self.assertEqual(set(targets(plan).values()), {"hot", "idle"})
        self.assertEqual(sum(name.startswith("hot") for name, node in self.server.layout().items() if node == "idle"),
                         2)


class Settings(PlanTest):
    def test_auth_strategy_in_the_wrong_section_is_not_ignored(self):
        path = self.server.folder / "other.conf"
        path.write_text("[DEFAULT]\nauth_strategy = keystone\n")
        done = run("check-config", path)
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, r"auth_strategy.*move it to \[api\]")


if __name__ == "__main__":
    unittest.main()
