"""[nova]: the sync, against a stand-in for Nova."""
import json
import unittest

from mock_nova import MockNova
from placement_client import PlacementTest, uuid_of
from server import run


class NovaTest(PlacementTest):
    config = ""

    def setUp(self):
        super().setUp()
        for name in "abc":
            self.provider(name, VCPU=64)
        self.nova = self.enterContext(MockNova(self))

    def sync(self):
        if "[nova]" not in self.server.config.read_text():
            self.server.reload(self.nova.config())
        return self.server.post("/v1/cloud/sync", None).expect(200)["sources"][0]

    def shown(self, name):
        return self.server.get("/v1/workloads/" + uuid_of(name)).expect(200).json

    def held(self, name):
        return self.shown(name)["properties"].get("berth:held", "")


class Sync(NovaTest):
    def test_it_pages_and_brings_each_rule(self):
        self.nova.images["i"] = {"trait:CUSTOM_I": "required", "size": 1}
        self.nova.boot("x", "a", specs={"trait:CUSTOM_F": "forbidden", "berth:class": "web", "fast": "yes"},
                       image={"id": "i"})
        self.nova.boot("y", "b", status="RESCUE")["name"] = uuid_of("x")
        self.nova.groups = [{"id": uuid_of(name), "name": "g", "policy": "soft-anti-affinity", "rules": {},
                             "members": [uuid_of(name)]} for name in "xy"]
        self.nova.aggregates = [
            {"uuid": uuid_of("fast"), "hosts": ["a-host"], "metadata": {"fast": "yes"}},
            {"uuid": uuid_of("theirs"), "hosts": ["c-host"], "metadata": {"filter_tenant_id2": "q, r"}}]
        self.sync()
        x, y = self.shown("x"), self.shown("y")
        self.assertEqual([x[key] for key in ("name", "class", "zone", "required", "placed_at")],
                         ["x", "web", "z", ["CUSTOM_I", "!CUSTOM_F"], 1767261600])
        self.assertEqual(x["request"]["member_of"], [uuid_of("fast"), "!" + uuid_of("theirs")])
        self.assertNotEqual(x["group"]["name"], y["group"]["name"])
        self.assertEqual((y["name"], "RESCUE" in self.held("y")), (f"({uuid_of('y')[:13]})", True))
        self.assertEqual(self.server.get("/v1/nodes/c")["aggregates"], [uuid_of("theirs")])
        newest = self.server.get("/v1/events?last=1")["next"]
        self.assertEqual(self.sync()["requests"], 4)  # Aggregates, services, and two pages of changed servers.
        self.assertEqual(self.server.get("/v1/events?last=1")["next"], newest)
        self.assertEqual({method for method, _, _ in self.nova.requests}, {"GET"})
        self.nova.aggregates.pop()
        self.sync()
        self.assertEqual((self.server.get("/v1/nodes/c")["aggregates"], self.shown("x")["request"]["member_of"],
                          self.server.get("/v1/aggregates/" + uuid_of("theirs"))["metadata"]),
                         ([], [uuid_of("fast")], {}))

    def test_an_operators_change_stays_until_novas_own_value_changes(self):
        server = self.nova.boot("x", "a", specs={"berth:class": "web", "berth:max_slowdown": "1.1", "old": "1"})
        self.sync()
        self.server.patch("/v1/workloads/x", {"class": "shop", "zone": None, "properties": {"own": "1"}}).expect(200)
        self.server.restart()
        self.sync()
        self.assertEqual((self.shown("x")["class"], self.shown("x").get("zone")), ("shop", None))
        self.nova.change("x", flavor=server["flavor"] | {"extra_specs": {"berth:class": "batch"}})
        self.sync()
        shown = self.shown("x")
        self.assertEqual((shown["class"], shown.get("max_slowdown"), {"own", "old"} & set(shown["properties"])),
                         ("batch", None, {"own"}))

    def test_what_an_operator_set_under_the_sync_of_0_1_stays(self):
        self.nova.boot("x", "a", specs={"berth:class": "web", "trait:CUSTOM_NEW": "required"})
        said = "class=1a2b3c zone=4d5e6f required=- group=- member_of=- max_slowdown=- min_qoe=-"
        self.server.patch("/v1/workloads/" + uuid_of("x"), {"class": "shop", "properties": {"nova:synced": said}})
        self.sync()
        shown = self.shown("x")
        self.assertEqual((shown["class"], shown.get("zone"), shown["required"], "nova:synced" in shown["properties"]),
                         ("shop", None, ["CUSTOM_NEW"], False))

    def test_a_drained_node_stays_closed_until_its_service_is_disabled_and_enabled(self):
        self.server.post("/v1/nodes/b/drain", None).expect(201)
        for status, enabled in (("enabled", False), ("disabled", False), ("enabled", True), ("disabled", False)):
            self.nova.services["b"]["status"] = status
            self.sync()
            self.assertEqual(self.server.get("/v1/nodes/b")["enabled"], enabled)

    def test_only_what_nova_would_migrate_may_move(self):
        self.nova.images["tpm"] = {"hw_tpm_version": "2.0"}
        tpm, alias = {"hw:tpm_version": "2.0"}, {"pci_passthrough:alias": "gpu:1"}
        cases = {"tpm": (tpm, {}, "TPM"), "tpm-image": ({}, {"image": {"id": "tpm"}}, "TPM"),
                 "tpm-off": (tpm, {"status": "SHUTOFF"}, ""),
                 "tpm-host": (tpm | {"hw:tpm_secret_security": "host"}, {}, ""),
                 "sev": ({"hw:mem_encryption": "True"}, {}, "encrypted"),
                 "no-sev": ({"hw:mem_encryption": "false"}, {}, ""),
                 "fpga": ({"accel:device_profile": "f"}, {"status": "SHUTOFF"}, "accelerator"),
                 "pmem": ({"hw:pmem": "4GB"}, {}, ""), "pci": (alias, {}, "PCI")}
        for name, (specs, fields, _) in cases.items():
            self.nova.boot(name, "a", specs=specs, **fields)
        self.sync()
        for name, (_, _, word) in cases.items():
            self.assertTrue(word in self.held(name) and bool(word) == bool(self.held(name)), (name, self.held(name)))

    def test_a_newer_nova_tells_of_zones_and_migrates_marked_devices(self):
        self.nova.version = "2.100"
        self.nova.boot("free", "a", pinned_availability_zone=None)
        self.nova.boot("bound", "a", pinned_availability_zone="z")
        for name, traits in (("marked", ["HW_PCI_LIVE_MIGRATABLE"]), ("unmarked", []), ("untracked", None)):
            self.nova.boot(name, "a", specs={"pci_passthrough:alias": "gpu:1"})
            if traits is not None:
                self.provider(name + "-card", "a", traits + ["COMPUTE_MANAGED_PCI_DEVICE"], PCI_DEVICE=1)
                body = self.claim_body("a", 1, VCPU=2)
                body["allocations"][uuid_of(name + "-card")] = {"resources": {"PCI_DEVICE": 1}}
                self.call("PUT", "/allocations/" + uuid_of(name), body).expect(204)
        self.sync()
        self.assertEqual([self.shown(name).get("zone") for name in ("free", "bound")], [None, "z"])
        self.assertEqual([(bool(self.held(name)), "sticky" in self.shown(name))
                          for name in ("marked", "unmarked", "untracked")],
                         [(False, False), (True, False), (False, True)])
        self.assertEqual({version for _, _, version in self.nova.requests} - {None}, {"compute 2.100"})

    def test_a_silent_cell_stops_nothing_else_and_its_changes_are_not_lost(self):
        for fails_lists in (False, True):
            with self.subTest(fails_lists=fails_lists):
                near, far = f"near-{fails_lists}", f"far-{fails_lists}"
                self.nova.boot(near, "a", age=3000)
                self.nova.boot(far, "c", age=3000)
                self.server.reload(self.nova.config())
                self.sync()
                self.nova.silent_hosts, self.nova.fails_lists = "c", fails_lists
                self.nova.change(far, age=2000, status="SHUTOFF")
                self.nova.change(near, status="SHUTOFF")
                self.assertIn("a cell does not answer", self.sync()["warning"])
                self.assertEqual([self.shown(near)["running"], self.server.get("/v1/nodes/c")["enabled"],
                                  self.held(far)],
                                 [False, False, "its cell does not answer"])
                self.nova.silent_hosts = ""
                self.sync()
                self.assertEqual([self.shown(far)["running"], self.server.get("/v1/nodes/c")["enabled"],
                                  self.held(far)],
                                 [False, True, ""])
                self.nova.change(near, age=3000)

    def test_a_dry_run_only_logs(self):
        self.nova.boot("x", "a")
        self.server.reload(self.nova.config() + "dry_run = true\n")
        self.sync()
        self.assertEqual(self.shown("x")["name"], uuid_of("x"))
        self.assertIn("nova would change the server " + uuid_of("x"), self.server.log)

    def test_a_saved_list_of_aggregates_can_be_copied(self):
        self.server.put("/v1/aggregates/" + uuid_of("old"), {"metadata": {"a": "b"}}).expect(201)
        saved = self.server.folder / "saved.json"
        saved.write_text(json.dumps({"aggregates": [{"uuid": uuid_of("new"), "metadata": {"k": "v", "bad": "\x1b"}}]}))
        for flags, last in ((["--prune", "--dry-run"], "2 of 2 aggregates would change"),
                            ([], "1 of 1 aggregates changed"),
                            (["--prune"], "1 of 2 aggregates changed")):
            done = run("cloud", "aggregates", saved, "--url", "http://" + self.server.address, *flags)
            self.assertEqual(done.stdout.splitlines()[-1], last, done.stderr)
        self.assertCountEqual([each["metadata"] for each in self.server.list("aggregates")], [{}, {"k": "v"}])


class Trouble(NovaTest):
    def test_each_kind_is_one_line_everywhere_and_stalls_nothing(self):
        with MockNova(self) as gone:
            unreachable = gone.config()
        for config, roles, words in ((self.nova.config("wrong-secret"), ["admin"], "refused the login with status 401"),
                                     (self.nova.config(), ["reader"], "lacks a role"), (unreachable, [], gone.url[7:])):
            self.nova.roles = roles
            self.server.reload(config)
            self.assertIn(words, self.sync()["problem"])
            self.sync()
            self.assertEqual(sum(words in line for line in self.server.log.splitlines()), 1, self.server.log)
            self.assertIn('berth_cloud_up{source="nova"} 0', self.server.get("/metrics").text)
            self.assertRegex(run("check-config", self.server.config).stdout, rf"Warning: \[nova\]: .*{words}")
            self.assertEqual(run("cloud", "--url", "http://" + self.server.address).returncode, 4)
            self.server.schedule({"resources": {"VCPU": 1}}).expect(201)
        self.assertNotIn("wrong-secret", self.server.log)
        self.nova.roles = ["admin"]
        self.server.reload(self.nova.config())
        self.assertTrue(self.sync()["up"])
        self.assertIn("[nova]: Nova 2.93 has 3 hosts", run("check-config", self.server.config).stdout)


if __name__ == "__main__":
    unittest.main()
