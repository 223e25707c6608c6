"""The agent and the service together: registration, roles, outages and stopping."""
import hashlib
import json
import threading
import time
import unittest

from host_tree import INTERVAL, HostTree
from mock_http import MockServer
from server import Server, node, wait_until, workload

ROLES = {"admin": "admin", "telemetry": "telemetry", "reader": "reader", "both": "telemetry, scheduler"}
CONFIG = "[api]\nauth_strategy = token\n" + "".join(
    f"[token:{name}]\nrole = {roles}\nsha256 = {hashlib.sha256(f'secret-{name}'.encode()).hexdigest()}\n"
    for name, roles in ROLES.items())


class Reporting(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(Server(CONFIG, token="secret-admin"))
        self.host = HostTree(self)
        self.host.cgroup("web.scope", files={"cpu.max": "150000 100000\n", "memory.max": 2**30})

    def agent(self, *flags, role="telemetry", **options):
        url = "http://" + self.server.address
        return self.enterContext(self.host.agent("--url", url, *flags, token="secret-" + role, **options))

    def series(self, path):
        return self.server.get(f"/v1/{path}/telemetry").json.get("metrics", {})

    def test_the_telemetry_role_registers_a_node_and_reports(self):
        token = self.host.root / "token"
        token.write_bytes(b"\xef\xbb\xbfsecret-telemetry\r\n")
        agent = self.agent("--token-file", token, "--rounds", 3, "--register-workloads", role="wrong")
        self.assertEqual(agent.wait(), 0, agent.log)
        resources = self.server.get("/v1/nodes/n1")["resources"]
        self.assertEqual({name: entry["total"] for name, entry in resources.items()}, {"VCPU": 8, "MEMORY_MB": 16384})
        self.assertEqual(self.series("nodes/n1")["blk"], [0, 0, 0])
        self.assertNotIn("mbw", self.series("nodes/n1"))
        self.assertEqual(self.server.list("workloads"), [])
        self.assertRegex(agent.log, "ledger lacks.*web.*scheduler")
        self.assertNotIn("secret", agent.log)

    def test_what_the_ledger_has_is_never_changed(self):
        self.server.add_nodes(node("n1", 64, zone="a", bandwidth={"network": 5}), node("n2"))
        self.server.put("/v1/workloads/web", workload("web", 1, node="n2")).expect(201)
        before = self.server.state()
        self.assertEqual(self.agent("--rounds", 2, "--register-workloads", role="both").wait(), 0)
        self.assertEqual(self.server.state(), before)

    def test_workloads_are_recorded_as_far_as_they_fit(self):
        self.host.cgroup("huge.scope", files={"memory.max": 2**40})
        self.host.cgroup("kubepods/pod0a1b2c3d-aaaa-4bbb-8ccc-ddddeeeeffff")
        self.assertEqual(self.agent("--rounds", 2, "--register-workloads", role="both").wait(), 0)
        self.assertEqual([(entry["name"], entry["resources"]) for entry in self.server.list("workloads")],
                         [("web", {"VCPU": 2, "MEMORY_MB": 1024})])
        self.assertEqual(self.series("workloads/web")["cpu"], [0, 0])

    def test_a_claim_sets_the_scale_of_cpu(self):
        self.server.add_nodes(node("n1"))
        self.server.put("/v1/workloads/free", workload("free", 1, node="n1")).expect(201)
        self.host.cgroup("free.scope")
        self.agent(interval=0.2)
        wait_until(lambda: self.series("workloads/free"), "a sample")
        self.host.cgroup("free.scope", 20_000)
        wait_until(lambda: any(self.series("workloads/free")["cpu"]), "the load")
        series = self.server.get("/v1/workloads/free/telemetry")
        spans = [later - earlier for earlier, later in zip(series["times"], series["times"][1:])]
        self.assertAlmostEqual(sum(map(lambda cpu, span: cpu * span, series["metrics"]["cpu"][1:], spans)), 2, delta=.3)

    def test_a_deleted_node_is_registered_again_unless_that_is_left_to_others(self):
        agent = self.agent()
        for _ in range(2):
            wait_until(lambda: self.series("nodes/n1"), "the node's samples")
            self.server.delete("/v1/nodes/n1").expect(204)
        self.assertEqual(agent.stop(), 0)
        self.server.delete("/v1/nodes/n1").expect(204, 404)
        self.assertEqual(self.agent("--no-create-node", "--rounds", 1).wait(), 0)
        self.server.get("/v1/nodes/n1").expect(404)

    def test_a_token_that_will_not_do_stops_the_start(self):
        for role, status in (("reader", "403"), ("wrong", "401")):
            agent = self.agent(role=role)
            self.assertEqual(agent.wait(), 1)
            self.assertRegex(agent.log, "cannot register.*" + status)

    def test_bad_announcements_change_nothing(self):
        size = {"VCPU": 1}
        for body in ({"resources": {"VCPU": 0}}, {"resources": {"CUSTOM_X": 1}}, {"resources": size, "zone": "a"},
                     {"resources": size, "workloads": [{"name": ""}]}, []):
            self.server.put("/v1/agents/n1", body).expect(400)
        self.assertEqual(self.server.list("nodes"), [])


class Outage(unittest.TestCase):
    def ride_out(self, *flags):
        """Returns the agent's log, the requests after the outage, and the times of all samples that arrived."""
        away, requests, times = threading.Event(), [], []

        def answer(method, path, headers, body):
            if away.is_set():
                requests.clear()
                return 503, None
            requests.append(method)
            times.extend(sample["time"] for sample in json.loads(body).get("samples", []))
            return 200, {}
        with MockServer(answer) as mock, HostTree(self).agent("--url", mock.url, *flags) as agent:
            wait_until(lambda: times, "a sample")
            away.set()
            agent.wait_for_log("samples are kept")
            time.sleep(12 * INTERVAL)
            away.clear()
            agent.wait_for_log("reporting again")
            self.assertEqual(agent.stop(), 0)
            return agent.log, requests, times

    def test_samples_wait_and_go_in_one_batch_after_a_new_registration(self):
        log, requests, times = self.ride_out()
        self.assertIn("; 0 rounds did not fit", log)
        self.assertEqual(requests[:2], ["PUT", "POST"])
        self.assertEqual(times, sorted(set(times)))
        self.assertGreater(len(times), len(requests) + 3)

    def test_a_full_buffer_drops_the_oldest(self):
        log, _, times = self.ride_out("--buffer", 0.001)
        self.assertRegex(log, r"; [1-9]\d* rounds did not fit")
        self.assertGreater(max(later - earlier for earlier, later in zip(times, times[1:])), 4 * INTERVAL)

    def test_it_stops_cleanly_while_the_server_is_away(self):
        with MockServer(lambda *request: (503, None)) as mock, HostTree(self).agent("--url", mock.url) as agent:
            agent.wait_for_log("watching")
            self.assertEqual(agent.stop(), 0)
            self.assertIn("samples unsent", agent.log)


if __name__ == "__main__":
    unittest.main()
