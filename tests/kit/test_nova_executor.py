"""A plan goes from berth's webhook through the executor to a stand-in for Nova, which claims as Nova does."""
import importlib.util
import json
import os
import re
import subprocess
import sys
import unittest

from mock_http import MockServer
from placement_client import PlacementTest, uuid_of
from server import ROOT, wait_until

if not importlib.util.find_spec("keystoneauth1") or not importlib.util.find_spec("oslo_config"):
    print("Skipped: this test needs python3-keystoneauth1 and python3-oslo.config.")
    sys.exit(77)


class Executor(PlacementTest):
    config = ""

    def nova(self, method, path, headers, body):
        if path.startswith("/os-hypervisors"):
            return 200, {"hypervisors": [{"hypervisor_hostname": name, "service": {"host": name + "-host"}}
                                         for name in ("ab", "a", "b")]}
        instance = self.server.get("/v1/workloads/" + path.split("/")[2]).json
        if method == "GET":
            return 200, {"server": {"status": "ACTIVE", "OS-EXT-STS:task_state": None,
                                    "OS-EXT-SRV-ATTR:hypervisor_hostname": instance["node"]}}
        target = json.loads(body)["os-migrateLive"]["host"].removesuffix("-host")
        hand_over = {instance["uuid"]: self.claim_body("a", 1), uuid_of("migration"): self.claim_body("a", VCPU=2)}
        self.call("POST", "/allocations", hand_over).expect(204)
        self.call("PUT", "/allocations/" + instance["uuid"], self.claim_body(target, VCPU=2)).expect(204)
        self.held_during = self.usages("a"), self.usages("b")
        self.call("DELETE", "/allocations/" + uuid_of("migration")).expect(204)
        return 202, None

    def test_nova_migrates_and_nothing_is_held_twice(self):
        self.provider("a", VCPU=4)
        self.provider("b", VCPU=4)
        self.server.put("/v1/matrices/default", "workload,loud\nloud,2\n").expect(201)
        for name in "xy":
            self.claim(name, "a", VCPU=2).expect(204)
            self.server.patch("/v1/workloads/" + uuid_of(name), {"class": "loud"}).expect(200)
        folder, nova = self.server.folder, self.enterContext(MockServer(self.nova))
        (folder / "secret").write_text("s3cret\n")
        (folder / "nova.conf").write_text(f"[berth]\nurl = http://{self.server.address}\nauth_type = none\n"
                                          f"endpoint = {nova.url}\n")
        log = folder / "executor.log"
        executor = self.enterContext(subprocess.Popen(
            [sys.executable, "-B", "-m", "berth_nova.executor", "--config-file", "nova.conf", "--secret-file", "secret",
             "--listen", "127.0.0.1:0"], cwd=folder, stderr=self.enterContext(log.open("w")),
            env=os.environ | {"PYTHONPATH": str(ROOT / "integrations/nova")}))
        self.addCleanup(executor.kill)
        wait_until(lambda: "listening" in log.read_text() or executor.poll() is not None, "the executor")
        self.assertIsNone(executor.poll(), log.read_text())
        address = re.search(r"listening on (\S+)", log.read_text())[1]

        for secret, outcome in (("wrong", '" 401 '), ("s3cret", "plan ")):
            self.server.reload(f"[rebalancer]\nwebhook_url = http://{address}/\nwebhook_secret = {secret}\n"
                               "webhook_attempts = 1\ntrigger_spacing = 0")
            self.server.post("/v1/rebalancer/trigger", None).expect(202)
            wait_until(lambda: outcome in log.read_text(), outcome)
        self.assertIn("is done", log.read_text())
        self.assertEqual(self.held_during, ({"VCPU": 4}, {"VCPU": 2}))
        self.assertEqual(sorted((each["node"], each["class"]) for each in self.server.list("workloads")),
                         [("a", "loud"), ("b", "loud")])


if __name__ == "__main__":
    unittest.main()
