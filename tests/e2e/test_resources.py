"""Memory, links, disks and sibling threads run short too."""
import unittest

from history import history, send
from planning import PlanTest, size, targets
from server import wait_until

MB = 10**6


class ResourceTest(PlanTest):
    def hosts(self, *names, gb=100, **fields):
        resources = {"VCPU": {"total": 32, "allocation_ratio": 4},
                     "MEMORY_MB": {"total": gb * 1024, "allocation_ratio": 3}}
        self.host(*names, resources=resources, **fields)

    def vms(self, where, count, gb=25, vcpus=2, fields=None, **metrics):
        names = [f"{where}{at}" for at in range(count)]
        for name in names:
            body = {"node": where, "resources": size(vcpus, gb)} | (fields or {})
            self.server.put(f"/v1/workloads/{name}", body).expect(201)
        if metrics:
            send(self.server, [sample for name in names for sample in history("workload", name, metrics)])

    def reports(self, name, **metrics):
        send(self.server, history("node", name, metrics))

    def summary(self, name):
        return self.server.get(f"/v1/overview?name={name}")["nodes"][0]

    def vm(self, name):
        return self.server.get(f"/v1/workloads/{name}").expect(200)


class Memory(ResourceTest):
    def test_no_goal_takes_a_node_past_its_memory_and_a_drain_says_that_it_does(self):
        self.hosts("hot", "full")
        self.vms("hot", 4, 20, 16, cpu=50, cpu_wait=30, memory=90)
        self.vms("full", 4, cpu=1, memory=88)
        for goal in "slowdown", "balance", "consolidate":
            self.assertNotIn("full", targets(self.plan(goal=goal, survive="none")).values(), goal)
        drain = self.drain("hot")
        self.assertEqual(len(drain["moves"]), 4)
        self.assertIn("past its physical memory", drain["reason"])

    def test_a_placement_takes_free_memory_or_says_that_there_is_none(self):
        self.hosts("full", "idle")
        self.vms("full", 3, 30, cpu=1, memory=95)
        self.vms("idle", 6, 30, cpu=10, memory=10)
        self.assertEqual(self.server.schedule({"resources": size(2, 40)})["node"], "idle")
        self.assertIn("physical memory", str(self.server.schedule({"resources": size(2, 80)})["notes"]))

    def test_repair_relieves_a_node_with_the_fewest_moves(self):
        self.hosts("a", "b")
        self.vms("a", 5, cpu=5, memory=95)
        self.assertEqual((self.vm("a0")["slowdown_source"], self.summary("a")["scarcest"]), ("memory", "memory"))
        self.assertIn('berth_nodes_short{resource="memory"} 1', self.server.get("/metrics").text)
        plan = self.carry_out(goal="repair")
        self.assertEqual(list(targets(plan).values()), ["b"])
        self.assertIn("more memory in use", plan["moves"][0]["reason"])

    def test_a_small_budget_goes_to_memory_before_a_wait_for_cores(self):
        self.hosts("paging", "starved", "empty")
        self.vms("paging", 5, 21, cpu=1, memory=97)
        self.vms("starved", 7, 2, 16, cpu=28, cpu_wait=72, memory=10)
        self.assertEqual([move["from"] for move in self.plan(max_moves=1, survive="none")["moves"]], ["paging"])
        self.assertEqual(sorted(move["from"] for move in self.plan(max_moves=3, survive="none")["moves"]),
                         ["paging", "starved", "starved"])
        self.hosts("worse")
        self.vms("worse", 5, 21, cpu=1, memory=98)
        plan = self.plan(max_moves=1, survive="none")
        self.assertEqual([move["from"] for move in plan["moves"]], ["worse"])
        self.assertIn("Nodes that stay so: 1.", plan["reason"])
        self.assertNotIn("No move", plan["reason"])

    def test_the_node_is_believed_over_its_guests_and_its_past_moves_nobody_twice(self):
        self.hosts("a", "b")
        self.vms("a", 6, cpu=5, memory=20)
        self.reports("a", cpu=2, memory=99, memory_pressure=20)
        self.assertAlmostEqual(self.summary("a")["memory"], 1.05, delta=0.02)
        self.assertEqual(len(self.carry_out(goal="repair")["moves"]), 1)
        send(self.server, history("workload", min(name for name, at in self.server.layout().items() if at == "a"),
                                  {"cpu": 5, "memory": 20}, hours=1))
        self.assertAlmostEqual(self.summary("a")["memory"], 1.05 * 5 / 6, delta=0.03)

    def test_a_node_speaks_for_silent_guests(self):
        self.hosts("a", "b")
        self.vms("a", 8)
        self.reports("a", memory=60)
        self.assertAlmostEqual(self.summary("a")["memory"], 0.6, delta=0.01)
        self.assertEqual(self.plan(goal="repair")["moves"], [])

    def test_without_samples_only_the_allocation_ratio_speaks(self):
        self.hosts("a", "b")
        self.vms("a", 10, cpu=5)
        self.assertEqual((self.summary("a")["memory"], self.vm("a0")["slowdown"]), (None, 1))
        self.assertEqual(self.plan(goal="repair")["moves"], [])

    def test_balance_evens_out_memory_in_use(self):
        self.hosts("a", "b")
        self.vms("a", 4, 20, cpu=5, memory=95)
        self.vms("b", 3, 20, cpu=5, memory=5)
        self.assertIn("memory in use", self.plan(goal="balance")["moves"][0]["reason"])


class Devices(ResourceTest):
    def test_those_who_use_a_full_link_suffer_and_are_parted_after_a_restart(self):
        self.hosts("a", "b", bandwidth={"network": 100 * MB})
        self.vms("a", 2, 4, cpu=10, net_bytes=70 * MB)
        self.run_on("a", "quiet")
        send(self.server, history("workload", "quiet", {"cpu": 50, "net_bytes": 1000}))
        self.server.restart()
        self.assertEqual(self.server.get("/v1/nodes/a")["bandwidth"], {"network": 100 * MB})
        self.assertEqual(self.vm("a0")["slowdown_source"], "network")
        self.assertLess(self.vm("quiet")["slowdown"], 1.001)
        self.assertAlmostEqual(self.server.get("/v1/nodes/a/demand")["network"]["mean"] / MB, 140, delta=2)
        self.carry_out()
        self.assertNotEqual(self.vm("a0")["node"], self.vm("a1")["node"])

    def test_a_full_disk_repels_newcomers_but_a_guess_moves_nobody(self):
        self.hosts("busy", "quiet")
        self.vms("busy", 2, 4, cpu=5)
        self.vms("quiet", 4, 4, cpu=10)
        self.reports("busy", blk=97, io_pressure=50)
        self.assertEqual(self.plan()["moves"], [])
        self.assertEqual(self.server.schedule({"resources": size(2, 4)})["node"], "quiet")

    def test_sibling_threads_are_learnt_from_samples_and_slow_everyone(self):
        self.hosts("a", "b")
        self.vms("a", 7, 4, 4, cpu=100, cpu_wait=0)
        self.assertEqual(self.vm("a0")["slowdown"], 1)
        send(self.server, [{"node": "a", "metrics": {"physical_cores": 16, "link_speed": 125 * MB}}])
        wait_until(lambda: self.server.get("/v1/nodes/a")["threads_per_core"] == 2, "the threads")
        self.assertEqual(self.server.get("/v1/nodes/a")["bandwidth"], {"network": 125 * MB})
        self.assertAlmostEqual(self.vm("a0")["slowdown"], 28 / (16 + 12 / 4), delta=0.03)

    def test_bad_figures_are_refused_by_name(self):
        self.hosts("a")
        self.vms("a", 1)
        for body, field in ({"bandwidth": {"network": -1}}, "bandwidth.network"), ({"threads_per_core": 9}, "threads"):
            self.assertIn(field, self.server.patch("/v1/nodes/a", body).expect(400).text)
        refusal = self.server.post("/v1/telemetry", "workload,net_bytes\na0,-5\n").expect(400)
        self.assertRegex(refusal.text, "line 2.*net_bytes")
        self.server.patch("/v1/nodes", "name,threads_per_core,disk_bandwidth\na,2,500000000\n").expect(200)
        self.assertEqual(self.server.get("/v1/nodes/a")["bandwidth"], {"disk": 500 * MB})


if __name__ == "__main__":
    unittest.main()
