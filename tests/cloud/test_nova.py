"""berth under a real Nova, first mirroring the real Placement and then in its place."""
import os
import subprocess
import sys
import unittest
from collections import Counter

from server import BERTH, ROOT

sys.path.insert(0, str(ROOT / "integrations/nova"))
from trial_cloud import tenants  # noqa: E402
from trial_cloud.cloud import DOMAIN, TrialCloud  # noqa: E402

HOST = "OS-EXT-SRV-ATTR:host"


class Mirroring(unittest.TestCase):
    maxDiff = None
    replaces_placement = False

    def setUp(self):
        self.cloud = self.enterContext(TrialCloud(BERTH, replaces_placement=self.replaces_placement))
        self.cloud.start()
        self.wait_until = self.cloud.processes.wait_until
        self.cloud.run_berth("off", interval=1)
        tenants.populate(self.cloud)
        self.sync()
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
        for source in self.berth("POST", "/v1/cloud/sync")["sources"]:
            self.assertTrue(source["up"], source)

    def migrations(self):
        found = []
        while page := self.nova("GET",
                                "/os-migrations" + (f"?marker={found[-1]['uuid']}" if found else ""))["migrations"]:
            found += page
        return found

    def status_of(self, host):
        return self.nova("GET", "/os-services?host=" + host)["services"][0]["status"]

    def states(self, plan):
        return Counter(move["state"] for move in self.berth("GET", "/v1/plans/" + plan["id"])["moves"])

    def approve(self, plan):
        return self.berth("POST", f"/v1/plans/{plan['id']}/approve")

    def await_end(self, plan):
        self.wait_until(lambda: not {"waiting", "running"} & set(self.states(plan)), "the plan to end")
        return self.berth("GET", "/v1/plans/" + plan["id"])

    def expect_done_once(self, plan, before):
        ended = self.await_end(plan)
        self.assertEqual(ended["state"], "done", [move for move in ended["moves"] if move["state"] != "done"])
        self.assertEqual(self.states(plan)["done"], len(plan["moves"]), ended["moves"])
        made = [each for each in self.migrations() if each["uuid"] not in {old["uuid"] for old in before}]
        self.assertCountEqual([(each["instance_uuid"], each["dest_node"]) for each in made],
                              [(move["uuid"], move["to"]) for move in plan["moves"]])
        self.assertLessEqual({each["status"] for each in made}, {"completed", "confirmed"})
        print(f"{plan['goal']}: {len(made)} moves,", dict(Counter(each["migration_type"] for each in made)), flush=True)

    def expect_no_difference(self):
        if self.replaces_placement:
            return
        login = {"OS_" + key.upper(): value for key, value in self.cloud.login.items()}
        self.wait_until(lambda: subprocess.run(
            [BERTH, "verify", "--against", self.cloud.url("placement"), "--generations"], cwd=self.cloud.folder,
            env=os.environ | login).returncode == 0, "berth verify to find no difference")

    def expect_rules_and_books_hold(self):
        self.sync()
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
        for prefix, most in (("cache", 1), ("queue", 2)):
            self.assertLessEqual(max(Counter(host for name, host in hosts.items() if name.startswith(prefix)).values()),
                                 most)
        self.expect_no_difference()

    def the_sync_shows_what_nova_knows(self):
        names = [each["name"] for each in self.berth("GET", "/v1/workloads")["workloads"]]
        self.assertEqual((names.count("idle"), sum(name.startswith("idle (") for name in names)), (1, 11))
        shown = self.berth("GET", "/v1/workloads/cache-0")
        self.assertEqual((shown["class"], shown["zone"], shown["group"]["policy"]), ("web", "east", "anti-affinity"))
        self.assertEqual(self.shown("queue-0")["group"]["max_per_domain"], 2)
        self.assertEqual([self.shown(name)["required"] for name in ("db-0", "render")],
                         [["CUSTOM_SSD"], ["CUSTOM_GPU_DRIVER"]])
        self.assertEqual([self.shown("old-0")["properties"][key] for key in ("nova:power", "nova:flavor")],
                         ["shut down", "small"])
        self.assertIn("affinity group", self.shown("pair-0")["properties"]["berth:held"])

    def refusals_reverts_resizes_and_deletions_lose_nothing(self):
        self.berth("PATCH", "/v1/workloads/web-0", {"max_slowdown": 9, "properties": {"owner": "shop"}})
        self.berth("PATCH", "/v1/workloads/web-1", {"class": "shop"})
        kept = ("name", "class", "max_slowdown", "properties", "zone", "pinned", "node", "stand_in", "resources")
        before = {key: self.shown("web-0").get(key) for key in kept}

        def is_as_before():
            self.sync()
            return {key: self.shown("web-0").get(key) for key in kept} == before
        self.act("web-0", {"os-migrateLive": {"host": "host5", "block_migration": "auto"}}, "ACTIVE")
        self.wait_until(is_as_before, "a refused migration to change nothing")
        self.act("web-0", {"resize": {"flavorRef": "large"}}, "VERIFY_RESIZE")
        self.sync()
        self.act("web-0", {"revertResize": None}, "ACTIVE")
        self.wait_until(is_as_before, "a reverted resize to change nothing")
        self.assertEqual([each["kind"] for each in self.berth(
            "GET", "/v1/events?workload=web-0&kind=moved,move_undone,resized&last=9")["events"]][-1:], ["move_undone"])
        self.act("web-1", {"os-migrateLive": {"host": "host3", "block_migration": "auto"}}, "ACTIVE")
        self.act("api-0", {"resize": {"flavorRef": "small"}}, "VERIFY_RESIZE")
        self.act("api-0", {"confirmResize": None}, "ACTIVE")
        # Nova migrates no member of an affinity group, so their host could never be maintained.
        for name in ("pair-0", "pair-1"):
            self.nova("DELETE", "/servers/" + self.ids[name])
        self.wait_until(lambda: len(self.berth("GET", "/v1/workloads")["workloads"]) == 38, "the deletions")
        self.expect_rules_and_books_hold()
        self.assertEqual([self.shown("web-1")["class"], self.shown("api-0")["resources"]["VCPU"]], ["shop", 1])

    def plans_keep_off_hosts_that_are_down_or_anothers(self):
        def targets():
            self.sync()
            return {move["to"].removesuffix(DOMAIN) for move in self.berth("POST", "/v1/plans", {})["moves"]}
        self.assertLessEqual({"host3", "host5"}, targets())
        service = "/os-services/" + self.nova("GET", "/os-services?host=host5")["services"][0]["id"]
        self.nova("PUT", service, {"forced_down": True})
        reserved = tenants.add_aggregate(self.cloud, "theirs", ["host2"], {"filter_tenant_id": "another"})
        self.assertFalse({"host2", "host5"} & targets())
        self.nova("PUT", service, {"forced_down": False})
        self.nova("POST", reserved + "/action", {"set_metadata": {"metadata": {"filter_tenant_id": None}}})
        self.sync()

    def a_plan_waits_for_the_executor_and_then_outlasts_berth(self):
        before, plan = self.migrations(), self.berth("POST", "/v1/plans", {"max_moves": 6})
        self.assertGreater(plan["moves"][-1]["wave"], 1)
        self.approve(plan)
        self.sync()
        self.assertEqual((self.migrations(), self.states(plan)), (before, {"waiting": len(plan["moves"])}))
        self.cloud.run_berth("approved")
        self.wait_until(lambda: self.nova("GET", "/os-migrations?status=running")["migrations"], "a migration")
        self.cloud.run_berth("approved")
        self.expect_done_once(plan, before)
        self.expect_rules_and_books_hold()

    def a_drain_is_cancelled_halfway_and_undone(self):
        plan = self.berth("POST", f"/v1/nodes/host1{DOMAIN}/drain", {"max_per_source": 1})
        live = [move for move in plan["moves"][1:] if not move["workload"].startswith("old")]
        self.nova("POST", f"/servers/{live[0]['uuid']}/metadata", {"metadata": {"migration": "hangs"}})
        self.approve(plan)
        self.wait_until(lambda: self.nova("GET", "/os-migrations?status=running&instance_uuid=" + live[0]["uuid"])[
            "migrations"], "the slow migration")
        self.berth("POST", f"/v1/plans/{plan['id']}/cancel")
        ended = self.await_end(plan)
        self.nova("DELETE", f"/servers/{live[0]['uuid']}/metadata/migration")
        self.assertEqual((ended["state"], self.status_of("host1")), ("cancelled", "disabled"))
        self.assertEqual([move["detail"] for move in ended["moves"] if move["uuid"] == live[0]["uuid"]],
                         ["it was aborted"])
        self.assertEqual(set(self.states(plan)), {"done", "skipped"})
        self.berth("DELETE", f"/v1/nodes/host1{DOMAIN}/drain")
        self.wait_until(lambda: self.status_of("host1") == "enabled", "the service to be enabled")
        self.sync()
        before, undoing = self.migrations(), self.berth("POST", f"/v1/plans/{plan['id']}/undo")
        self.assertEqual(len(undoing["moves"]), self.states(plan)["done"])
        self.expect_done_once(self.approve(undoing), before)

    def a_drain_goes_on_past_a_failure(self):
        plan = self.berth("POST", f"/v1/nodes/host5{DOMAIN}/drain", {"max_moves": 2, "max_per_source": 1})
        uuid = plan["moves"][0]["uuid"]
        self.nova("POST", f"/servers/{uuid}/metadata", {"metadata": {"migration": "fails"}})
        self.await_end(self.approve(plan))
        self.assertEqual(self.states(plan), {"failed": 1, "done": 1})
        self.nova("DELETE", f"/servers/{uuid}/metadata/migration")
        before, again = self.migrations(), self.berth("POST", f"/v1/nodes/host5{DOMAIN}/drain",
                                                      {"retry": True, "max_per_source": 4, "max_per_target": 4})
        self.expect_done_once(self.approve(again), before)
        self.assertNotIn("host5", {server[HOST] for server in tenants.servers(self.cloud).values()})
        self.berth("DELETE", f"/v1/nodes/host5{DOMAIN}/drain")
        self.wait_until(lambda: self.status_of("host5") == "enabled", "the service to be enabled")
        self.sync()

    def every_host_is_maintained(self):
        route = "/v1/maintenance/" + self.berth("POST", "/v1/maintenance", {"max_at_once": 2, "survive": "none"})["id"]
        before = self.migrations()
        self.berth("POST", route + "/approve")
        while (maintenance := self.berth("GET", route))["state"] == "running":
            self.expect_done_once(self.berth("GET", "/v1/plans/" + maintenance["rounds"][-1]["plan"]), before)
            before = self.migrations()
            for node in maintenance["out"]:
                self.wait_until(lambda: self.status_of(node.removesuffix(DOMAIN)) == "disabled",
                                "the service to be disabled")
                self.berth("POST", f"{route}/nodes/{node}/done")
        self.assertEqual((len(maintenance["done"]), maintenance["left"]), (5, {}))
        self.wait_until(lambda: all(self.status_of(host) == "enabled" for host in self.cloud.hosts),
                        "every host to open")
        self.expect_rules_and_books_hold()
        self.cloud.manage("placement", "audit")

    def test_a_clouds_life(self):
        """One test, since a cloud is slow to start and each step builds on the last."""
        self.assertEqual(len(self.at_first), 40)
        self.the_sync_shows_what_nova_knows()
        self.refusals_reverts_resizes_and_deletions_lose_nothing()
        self.plans_keep_off_hosts_that_are_down_or_anothers()
        self.a_plan_waits_for_the_executor_and_then_outlasts_berth()
        self.a_drain_is_cancelled_halfway_and_undone()
        self.a_drain_goes_on_past_a_failure()
        self.every_host_is_maintained()
        if not self.replaces_placement:
            self.assertEqual({line.split()[0] for line in self.cloud.processes.log("placement").splitlines()
                              if line.endswith(" by berth")}, {"GET"})


class AsThePlacement(Mirroring):
    replaces_placement = True


if __name__ == "__main__":
    unittest.main()
