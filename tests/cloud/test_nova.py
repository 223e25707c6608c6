"""berth under a real Nova: its sync, its plans and its executor, with both killed on the way."""
import sys
import unittest
from collections import Counter

from server import BERTH, ROOT

sys.path.insert(0, str(ROOT / "integrations/nova"))
from trial_cloud import tenants  # noqa: E402
from trial_cloud.cloud import DOMAIN, TrialCloud  # noqa: E402

HOST = "OS-EXT-SRV-ATTR:host"


class RealNova(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.cloud = self.enterContext(TrialCloud(BERTH))
        self.cloud.start()
        self.wait_until = self.cloud.processes.wait_until
        tenants.populate(self.cloud)
        tenants.send_usage(self.cloud)
        self.at_first = tenants.servers(self.cloud)
        self.ids = {server["name"]: uuid for uuid, server in self.at_first.items()}

    def berth(self, method, path, body=None):
        return self.cloud.call("berth", method, path, body)

    def nova(self, method, path, body=None):
        return self.cloud.call("nova", method, path, body)

    def act(self, name, action, status):
        self.nova("POST", f"/servers/{self.ids[name]}/action", action)
        return tenants.await_status(self.cloud, self.ids[name], status)

    def shown(self, name):
        return self.berth("GET", "/v1/workloads/" + self.ids[name])

    def sync(self):
        self.cloud.start_tool("sync")
        self.cloud.processes.require("sync")
        return self.cloud.processes.log("sync").splitlines()[-1]

    def migrations(self):
        return [each for uuid in self.at_first
                for each in self.nova("GET", "/os-migrations?instance_uuid=" + uuid)["migrations"]]

    def states(self, plan):
        return Counter(move["state"] for move in self.berth("GET", "/v1/plans/" + plan["id"])["moves"])

    def start_executor(self, plan):
        self.cloud.start_tool("executor", "--plan", plan["id"], "--poll-interval", 0.5)

    def expect_done_once(self, plan, before):
        self.cloud.processes.require("executor")
        self.assertEqual(self.states(plan), {"done": len(plan["moves"])})
        made = [each for each in self.migrations() if each not in before]
        self.assertCountEqual([(each["instance_uuid"], each["dest_node"]) for each in made],
                              [(move["uuid"], move["to"]) for move in plan["moves"]])
        self.assertLessEqual({each["status"] for each in made}, {"completed", "confirmed"})
        self.expect_rules_and_books_hold()
        print(f"{plan['goal']}: {len(made)} moves in {plan['moves'][-1]['wave']} waves,",
              dict(Counter(each["migration_type"] for each in made)), flush=True)

    def expect_rules_and_books_hold(self):
        servers = tenants.servers(self.cloud)
        self.assertEqual({each["uuid"]: each["node"] for each in self.berth("GET", "/v1/workloads")["workloads"]},
                         {uuid: server[HOST] + DOMAIN for uuid, server in servers.items()})
        for uuid, server in servers.items():
            first = self.at_first[uuid]
            self.assertEqual(server["status"], first["status"])
            self.assertIn(server[HOST], tenants.ZONES[first["OS-EXT-AZ:availability_zone"]])
        hosts = {server["name"]: server[HOST] for server in servers.values()}
        self.assertLessEqual({hosts["db-0"], hosts["db-1"]}, set(tenants.TRAITS["CUSTOM_SSD"]))
        self.assertIn(hosts["render"], tenants.TRAITS["CUSTOM_GPU_DRIVER"])
        for prefix, most in (("cache", 1), ("dns", 1), ("queue", 2)):
            self.assertLessEqual(max(Counter(host for name, host in hosts.items() if name.startswith(prefix)).values()),
                                 most)
        self.assertEqual(hosts["pair-0"], hosts["pair-1"])
        self.cloud.manage("placement", "audit")

    def the_sync_shows_what_nova_knows(self):
        self.assertIn("5 nodes and 40 workloads", self.sync())
        self.assertIn("0 aggregates, 0 nodes and 0 workloads", self.sync())
        names = [each["name"] for each in self.berth("GET", "/v1/workloads")["workloads"]]
        self.assertEqual((names.count("idle"), sum(name.startswith("idle (") for name in names)), (1, 11))
        shown = self.berth("GET", "/v1/workloads/cache-0")
        self.assertEqual((shown["class"], shown["zone"], shown["group"]["policy"]), ("web", "east", "anti-affinity"))
        self.assertEqual(self.shown("queue-0")["group"]["max_per_domain"], 2)
        self.assertEqual([self.shown(name)["required"] for name in ("db-0", "render")],
                         [["CUSTOM_SSD"], ["CUSTOM_GPU_DRIVER"]])
        self.assertEqual([self.shown("old-0")["properties"][key] for key in ("nova:power", "nova:flavor")],
                         ["shut down", "small"])

    def refusals_and_reverts_lose_nothing(self):
        self.berth("PATCH", "/v1/workloads/web-0", {"max_slowdown": 9, "properties": {"owner": "shop"}})
        self.berth("PATCH", "/v1/workloads/web-1", {"class": "shop"})
        kept = ("name", "class", "max_slowdown", "properties", "zone", "pinned", "node")
        before = {key: self.shown("web-0").get(key) for key in kept}

        def is_as_before():
            return "stand_in" not in self.shown("web-0") and {key: self.shown("web-0").get(key)
                                                              for key in kept} == before
        self.act("web-0", {"os-migrateLive": {"host": "host5", "block_migration": "auto"}}, "ACTIVE")
        self.wait_until(is_as_before, "a refused migration to change nothing")
        self.act("web-0", {"resize": {"flavorRef": "large"}}, "VERIFY_RESIZE")
        self.assertEqual(self.shown("web-0")["class"], "batch")
        self.act("web-0", {"revertResize": None}, "ACTIVE")
        self.wait_until(is_as_before, "a reverted resize to change nothing")
        self.assertEqual(self.act("web-1", {"os-migrateLive": {"host": "host3", "block_migration": "auto"}},
                                  "ACTIVE")[HOST], "host3")
        self.wait_until(lambda: "stand_in" not in self.shown("web-1"), "the source to be freed")
        self.sync()
        self.assertEqual([self.shown("web-1")[key] for key in ("name", "class")], ["web-1", "shop"])

    def plans_keep_off_hosts_that_are_down_or_anothers(self):
        def targets():
            return {move["to"].removesuffix(DOMAIN) for move in self.berth("POST", "/v1/plans", {})["moves"]}
        self.cloud.start_tool("sync", "--interval", 0.5)
        self.assertEqual(targets(), {"host2", "host3", "host5"})
        service = "/os-services/" + self.nova("GET", "/os-services?host=host5")["services"][0]["id"]
        self.nova("PUT", service, {"forced_down": True})
        reserved = tenants.add_aggregate(self.cloud, "theirs", ["host3"], {"filter_tenant_id": "another"})
        self.nova("PUT", "/servers/" + self.ids["api-0"], {"server": {"name": "renamed"}})
        self.wait_until(lambda: targets() == {"host2"} and self.shown("api-0")["name"] == "renamed", "the sync")
        self.nova("PUT", service, {"forced_down": False})
        self.nova("POST", reserved + "/action", {"set_metadata": {"metadata": {"filter_tenant_id": None}}})
        self.wait_until(lambda: not any("request" in each for each in self.berth("GET", "/v1/workloads")["workloads"])
                        and len(targets()) == 3, "the sync again")

    def a_plan_outlasts_its_executor(self):
        before, plan = self.migrations(), self.berth("POST", "/v1/plans", {})
        self.assertGreater(plan["moves"][-1]["wave"], 1)
        self.start_executor(plan)
        self.wait_until(lambda: self.states(plan)["running"] > 1, "moves that run at once")
        self.cloud.processes.kill("executor")
        self.start_executor(plan)
        self.expect_done_once(plan, before)
        self.assertLess(plan["after"], plan["before"])

    def a_drain_outlasts_berth(self):
        before, plan = self.migrations(), self.berth("POST", f"/v1/nodes/host1{DOMAIN}/drain", {})
        self.assertEqual(plan["stranded"], {})
        self.start_executor(plan)
        self.wait_until(lambda: self.nova("GET", "/os-migrations?status=running")["migrations"], "a migration")
        self.cloud.processes.kill("berth")
        self.wait_until(lambda: "trying again" in self.cloud.processes.log("executor"), "the executor to notice")
        self.cloud.start_berth()
        self.expect_done_once(plan, before)
        self.assertNotIn("host1", {server[HOST] for server in tenants.servers(self.cloud).values()})
        self.assertEqual(self.nova("GET", "/os-services?host=host1")["services"][0]["status"], "disabled")

    def the_executor_goes_on_past_a_failure(self):
        plan = self.berth("POST", f"/v1/nodes/host4{DOMAIN}/drain", {"max_moves": 3, "max_per_source": 1})
        self.assertIn("Nova migrates no member of an affinity group", plan["stranded"]["pair-0"])
        self.nova("POST", f"/servers/{plan['moves'][0]['uuid']}/metadata", {"metadata": {"migration": "fails"}})
        self.start_executor(plan)
        self.assertEqual((self.cloud.processes.finish("executor"), self.states(plan)), (1, {"failed": 1, "done": 2}))
        self.expect_rules_and_books_hold()

    def test_a_clouds_life(self):
        """One test, since a cloud is slow to start and each step builds on the last."""
        self.assertEqual(len(self.at_first), 40)
        self.the_sync_shows_what_nova_knows()
        self.refusals_and_reverts_lose_nothing()
        self.plans_keep_off_hosts_that_are_down_or_anothers()
        self.a_plan_outlasts_its_executor()
        self.a_drain_outlasts_berth()
        self.the_executor_goes_on_past_a_failure()


if __name__ == "__main__":
    unittest.main()
