"""With default settings, placements and moves keep every rule and all that a workload has."""
import time
import unittest
import uuid

from history import DAY, HOUR, add_host, add_vm, send
from planning import PlanTest, size, targets
from server import run, wait_until

NOVA = {"OpenStack-API-Version": "placement 1.28", "Content-Type": "application/json"}
OLD_CPU = ["HW_CPU_X86_AVX2"]
NEW_CPU = ["HW_CPU_X86_AVX2", "HW_CPU_X86_AVX512VNNI"]


class Rules(PlanTest):
    def test_every_built_in_chain_keeps_every_rule(self):
        self.host("good", zone="z", traits=["CUSTOM_SSD"])
        self.host("far", traits=["CUSTOM_SSD"])
        self.host("slow", zone="z")
        self.host("private", zone="z", traits=["CUSTOM_SSD"], aggregates=[self.aggregate(filter_tenant_id="bank")])
        vm = {"name": "vm", "resources": size(1, 1), "zone": "z", "required": ["CUSTOM_SSD"], "project": "shop",
              "group": {"name": "g", "policy": "anti-affinity"}}
        for chain in ("default", "pack", "paper"):
            with self.subTest(chain):
                self.assertEqual(self.server.schedule(vm, f"?chain={chain}").expect(201)["node"], "good")
                self.server.schedule(vm | {"name": "twin"}, f"?chain={chain}").expect(409)
                self.server.delete("/v1/workloads/vm")

    def test_a_chain_that_drops_a_rule_is_warned_of(self):
        self.server.config.write_text("[chain:own]\nfilters = resource_fit, traits, zone, affinity\n")
        self.assertIn("'own' lacks the filter tenant_isolation", run("check-config", self.server.config).stdout)

    def test_repair_follows_a_workloads_aggregate(self):
        fast = self.aggregate(ssd="true")
        self.host("a", "b", aggregates=[fast])
        self.host("c")
        self.run_on("a", "vm", member_of=[fast])
        self.server.patch("/v1/nodes/a", {"aggregates": []}).expect(200)
        (move,) = self.plan(goal="repair")["moves"]
        self.assertEqual((move["to"], move["why"]), ("b", "rule"))
        self.assertIn("member_of", move["reason"])

    def test_repair_follows_a_tenants_aggregate(self):
        banks = self.aggregate(filter_tenant_id="bank")
        self.host("a", "b", aggregates=[banks])
        self.host("public")
        self.run_on("a", "vault", project="bank")
        self.run_on("public", "overflow", project="bank")
        self.run_on("b", "intruder", project="shop")
        self.run_on("b", "unlabelled")
        self.assertEqual(targets(self.plan(goal="repair")), {"intruder": "public"})
        self.server.patch("/v1/nodes/a", {"aggregates": []}).expect(200)
        self.assertEqual(targets(self.plan(goal="repair")), {"intruder": "a", "vault": "b"})

    def test_only_a_drain_takes_a_workload_off_its_tenants_hosts(self):
        self.host("private", aggregates=[self.aggregate(filter_tenant_id="bank")])
        self.host("public")
        self.run_on("private", "x", "y", "z", project="bank")
        self.assertEqual(self.plan(goal="balance")["moves"], [])
        self.assertIn("Moves off the nodes reserved for a project: 3.", self.drain("private")["reason"])


class WhatAWorkloadHas(PlanTest):
    def provider(self, name, totals, parent=None):
        made = self.server.post("/resource_providers", {"name": name, "parent_provider_uuid": parent}, NOVA)["uuid"]
        inventories = {kind: {"total": total} for kind, total in totals.items()}
        self.server.put(f"/resource_providers/{made}/inventories",
                        {"resource_provider_generation": 0, "inventories": inventories}, NOVA).expect(200)
        return made

    def claim(self, amounts):
        made = str(uuid.uuid4())
        body = {"allocations": {at: {"resources": held} for at, held in amounts.items()}, "project_id": "p",
                "user_id": "u", "consumer_generation": None}
        self.server.put(f"/allocations/{made}", body, NOVA).expect(204)
        return made

    def test_only_a_stopped_workload_goes_to_an_older_cpu(self):
        self.host("new", traits=NEW_CPU)
        self.host("old", traits=OLD_CPU)
        self.run_on("new", "live")
        self.run_on("new", "cold", running=False)
        self.assertIn("HW_CPU_X86_AVX512VNNI", self.server.post("/v1/workloads/live/move", {}).expect(409).text)
        plan = self.drain("new")
        self.assertEqual(targets(plan), {"cold": "old"})
        self.assertIn("lacks HW_CPU_X86_AVX512VNNI", plan["stranded"]["live"])
        self.server.reload("[moves]\nkeep_cpu_traits = false\n")
        self.assertEqual(targets(self.drain("new")), {"cold": "old", "live": "old"})

    def test_a_disk_stays_on_its_pool_or_stays_local(self):
        mounts = {pool: self.aggregate(pool=pool) for pool in ("nfs1", "nfs2")}
        for pool, aggregate in mounts.items():
            self.host(pool, resources={"DISK_GB": 100}, traits=["MISC_SHARES_VIA_AGGREGATE"], aggregates=[aggregate])
        self.host("old", resources=size(16, 64, DISK_GB=50), aggregates=[mounts["nfs1"]])
        self.host("stranger", aggregates=[mounts["nfs2"]])
        self.run_on("old", "pooled", resources=size(1, 1, DISK_GB=100))
        self.run_on("old", "local", resources=size(1, 1, DISK_GB=10))
        stranded = self.drain("old")["stranded"]
        self.assertIn("does not share 'nfs1'", stranded["pooled"])
        self.assertIn("keep its disk local", stranded["local"])
        self.host("peer", resources=size(16, 64, DISK_GB=500), aggregates=[mounts["nfs1"]])
        moves = {move["workload"]: move.get("allocations") for move in self.drain("old")["moves"]}
        self.assertEqual(moves, {"pooled": {"peer": size(1, 1), "nfs1": {"DISK_GB": 100}}, "local": None})

    def test_of_two_equal_workloads_the_one_with_less_disk_moves(self):
        self.server.put("/v1/matrices/default", "workload,web\nweb,4\n").expect(201)
        self.host("a", "b", resources=size(16, 64, DISK_GB=20_000))
        for name, disk in (("a-large", 4000), ("small", 20), ("z-large", 4000)):
            self.run_on("a", name, resources=size(2, 8, DISK_GB=disk), of="web")
        for goal in ("slowdown", "balance"):
            self.assertEqual(targets(self.plan(goal=goal)), {"small": "b"}, goal)

    def test_cells_and_devices_keep_their_shape_through_a_move_and_a_resize(self):
        parts = {}
        for name in "ab":
            root = self.provider(name, {})
            parts[name] = [self.provider(f"{name}-cell{at}", size(8, 16), root) for at in range(2)]
            parts[name] += [self.provider(f"{name}-gpu{at}", {"VGPU": 2}, root) for at in range(2)]
        self.host("flat", resources=size(64, 256, VGPU=8))
        vm = self.claim(dict(zip(parts["a"], [size(2, 4)] * 2 + [{"VGPU": 1}] * 2)))
        path = f"/v1/workloads/{vm}"
        self.assertIn("several providers", self.server.post(path + "/move", {"node": "flat"}).expect(409).text)
        self.server.post(path + "/move", {"node": "b", "resources": {"VCPU": 12}}).expect(201)
        self.assertEqual(self.server.post(path + "/move/confirm", None)["allocations"],
                         {"b-cell0": size(6, 4), "b-cell1": size(6, 4), "b-gpu0": {"VGPU": 1}, "b-gpu1": {"VGPU": 1}})

    def test_no_goal_strands_devices(self):
        self.server.put("/v1/matrices/default", "workload,web\nweb,1.5\n").expect(201)
        self.host("gpu", resources=size(64, 256, VGPU=4))
        self.host("plain", resources=size(64, 256))
        self.run_on("plain", *"abcd", resources=size(4, 16), of="web")
        for goal in ("slowdown", "balance"):
            self.assertEqual(self.plan(goal=goal)["moves"], [], goal)
        self.assertIn("Moves that strand free devices: 4.", self.drain("plain")["reason"])

    def test_a_claim_of_novas_is_rewritten_only_by_force(self):
        vm = self.claim({self.provider("a", size(8, 32)): size(2, 4)})
        self.provider("b", size(8, 32))
        plan = self.drain("a")
        self.assertTrue(plan["claimed_elsewhere"])
        self.assertEqual(self.apply(plan, "?skip_stale=true").expect(409).error["code"], "berth.claimed_elsewhere")
        self.assertEqual(self.server.layout(), {vm: "a"})
        self.apply(plan, "?force=true").expect(200)
        self.assertEqual(self.server.layout(), {vm: "b"})


class Evidence(PlanTest):
    def samples(self, kind, name, metrics, start, end):
        now = int(time.time())
        return [{kind: name, "time": now - age, "metrics": metrics} for age in range(start, end - 1, -900)]

    def overload(self, ended_ago=0):
        for name in "ab":
            add_host(self.server, name, 8)
        for name in "xyz":
            add_vm(self.server, name, "a", 8)
            send(self.server, self.samples("workload", name, {"cpu": 33, "cpu_wait": 40}, ended_ago + DAY, ended_ago))

    def slowdown(self, name):
        shown = self.server.get(f"/v1/workloads/{name}")
        return shown["slowdown"], shown["slowdown_source"]

    def test_old_samples_move_nothing_and_the_plan_gives_their_age(self):
        self.overload(21 * DAY + HOUR)
        plan = self.plan()
        self.assertEqual((plan["moves"], self.slowdown("x")), ([], (1, "unknown")))
        self.assertIn("the newest 21 days old (workloads: 3,", plan["reason"])
        last = self.server.get("/v1/workloads/x/demand")["last_sample"]
        self.assertAlmostEqual(last, time.time() - 21 * DAY - HOUR, delta=600)
        self.assertEqual(self.server.get("/v1/workloads/x")["silent_since"], last)
        send(self.server, [each for name in "xyz" for each in self.samples("workload", name, {"cpu": 33}, 0, 0)])
        self.assertTrue(self.plan()["moves"])

    def test_samples_cease_to_count_while_the_server_runs(self):
        self.server.reload(f"[telemetry]\nstale_after = {time.time() % 300 + 3:.0f}\n")
        self.overload(300)
        wait_until(lambda: self.slowdown("x") == (1, "unknown"), "the samples to be set aside")

    def test_workloads_that_fell_silent_on_a_host_that_is_idle_are_not_moved(self):
        self.overload(2 * DAY)
        self.assertGreater(self.slowdown("x")[0], 2)
        send(self.server, self.samples("node", "a", {"cpu": 1}, 2 * DAY - HOUR, 0))
        self.assertEqual((self.plan()["moves"], self.slowdown("x")), ([], (1, "unknown")))
        self.assertLess(self.server.get("/v1/overview")["nodes"][0]["demand"], 0.05)

    def test_a_stopped_workload_keeps_its_claim_and_slows_nobody(self):
        self.overload()
        self.server.put("/v1/matrices/default", "workload,web\nweb,2\n").expect(201)
        for name in "xyz":
            self.server.patch(f"/v1/workloads/{name}", {"class": "web", "running": name == "x"}).expect(200)
        self.server.restart()
        self.assertEqual((self.slowdown("x")[0], self.slowdown("y")), (1, (1, "unknown")))
        self.assertEqual(self.server.get("/v1/nodes/a")["workload_count"], 3)
        self.assertEqual(self.plan()["moves"], [])
        self.assertEqual(targets(self.plan(goal="balance")), {"x": "b"})
        self.assertEqual(len(self.drain("a")["moves"]), 3)
        self.server.patch("/v1/workloads/y", {"running": True}).expect(200)
        self.assertGreater(self.slowdown("x")[0], 2)


class Counts(PlanTest):
    def room(self, resources, **body):
        return self.server.post("/v1/capacity", {"workload": {"resources": resources}} | body).expect(200).json

    def test_the_workloads_of_a_node_that_is_left_out_need_homes(self):
        self.host("a", "b")
        self.run_on("a", "vm", resources=size(1, 32))
        self.assertEqual(self.room(size(1, 8), without=["a"])["fits"], 4)
        self.assertEqual(self.room(size(1, 8), without=["a"], rehome=False)["fits"], 8)
        self.run_on("b", "other", resources=size(1, 40))
        room = self.room(size(1, 8), without=["a"])
        self.assertEqual((room["fits"], room["stranded"]), (0, ["vm"]))

    def test_a_rehomed_workload_keeps_its_forecast(self):
        for name in "ab":
            add_host(self.server, name, 4)
        now = int(time.time())
        for name, host, vcpus, cpu in (("hot", "a", 4, 95), *((f"idle{at}", "b", 4, 1) for at in range(3))):
            add_vm(self.server, name, host, vcpus)
            send(self.server, [{"workload": name, "time": now - age, "metrics": {"cpu": cpu}}
                               for age in range(0, DAY, 900)])
        body = {"workload": {"resources": {"VCPU": 4}, "max_slowdown": 1.1}, "without": ["a"]}
        without = self.server.post("/v1/capacity", body)["fits"]
        self.carry_out("/v1/nodes/a/drain")
        self.assertEqual((without, self.server.post("/v1/capacity", body)["fits"]), (0, 0))

    def test_a_domain_that_cannot_fail_is_named_and_does_not_zero_the_count(self):
        for zone in "abc":
            self.host(zone, zone=zone)
        self.run_on("a", "full", resources=size(1, 64), zone="a")
        room = self.room(size(1, 8), survive="zone")
        self.assertEqual((room["fits"], room["uncovered"], room["lower_bound"]), (8, ["a"], False))
        self.assertIn("does not keep to that spread", room["note"])

    def test_a_down_nodes_workloads_need_the_spare_room_too(self):
        self.host(*"abc")
        self.run_on("a", "x", resources=size(1, 40))
        self.run_on("b", "y", resources=size(1, 40))
        self.assertTrue(self.server.get("/v1/capacity/failover")["holds"])
        self.server.patch("/v1/nodes/a", {"labels": {"berth/down": "true"}}).expect(200)
        uncovered = self.server.get("/v1/capacity/failover")["uncovered"]
        self.assertEqual([each["domain"] for each in uncovered], ["b", "c"])

    def test_failover_does_not_count_on_another_tenants_hosts(self):
        self.host("public")
        self.host("private", aggregates=[self.aggregate(filter_tenant_id="bank")])
        self.assertEqual(self.room(size(1, 8), survive="node")["fits"], 0)
        self.run_on("public", "vm", project="shop")
        self.assertFalse(self.server.get("/v1/capacity/failover")["holds"])

    def test_a_closed_node_still_holds_what_it_has(self):
        self.host("a", "b")
        self.run_on("a", "x", vcpus=12)
        self.run_on("b", "y", vcpus=12)
        self.server.patch("/v1/nodes/a", {"enabled": False}).expect(200)
        vcpus = self.server.get("/v1/capacity/forecast")["forecasts"][1]
        self.assertEqual((vcpus["resource"], vcpus["capacity"] - vcpus["used"]), ("VCPU", 4))


if __name__ == "__main__":
    unittest.main()
