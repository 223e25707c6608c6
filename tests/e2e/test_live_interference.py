"""Real processes, from the agent to a plan: a job turns from the CPU to the disk that its neighbour uses."""
import shutil
import sys
import tempfile
import time
import unittest

from host_tree import Agent
from server import ROOT, ServerTest, node, wait_until, workload

sys.path.append(str(ROOT / "bench"))
from cgroups import Cgroups  # noqa: E402

CPU = ("--cpu", "1")
DISK = ("--hdd", "1", "--hdd-opts", "direct,sync,wr-seq", "--hdd-bytes", "16m", "--hdd-write-size", "1m")
BUSY = ("moderate", "high")


@unittest.skipUnless(shutil.which("stress-ng"), "stress-ng is not installed")
class LiveInterference(ServerTest):
    # Whatever else this machine runs makes the node wait for cores, which would be reason enough for a plan.
    config = "[chain:default]\nweighers = demand:0.001, interference\n"

    def setUp(self):
        super().setUp()
        # Not under /tmp, which may lie in memory.
        self.scratch = self.enterContext(tempfile.TemporaryDirectory(dir="/var/tmp"))
        try:
            self.cgroups = self.enterContext(Cgroups())
        except OSError as error:
            self.skipTest(f"cgroups cannot be made here: {error}")

    def stress(self, name, stressor):
        # Ahead of whatever else the machine runs.
        return self.cgroups.start(name, "nice", "-n", "-10", "stress-ng", "--quiet", "--timeout", "150",
                                  "--temp-path", self.scratch, *stressor)

    def profile(self, name):
        return self.server.get(f"/v1/workloads/{name}/profile").expect(200).json

    def labels(self, name):
        return self.server.get(f"/v1/workloads/{name}").json.get("levels") or {}

    def test_a_turn_from_cpu_to_disk_is_found_and_answered(self):
        self.server.add_nodes(node("shared", 4), node("other", 4))
        # With this on the other node, nothing is gained by a move while the job still computes.
        self.server.put("/v1/classes/batch", {"levels": {"cpu": "high"}}).expect(201)
        self.server.put("/v1/workloads/cruncher", workload("cruncher", of="batch", node="other")).expect(201)
        for name in ("turner", "writer"):
            self.server.put("/v1/workloads/" + name, workload(name, node="shared")).expect(201)
        job = self.stress("turner", CPU)
        self.stress("writer", DISK)
        self.enterContext(Agent("--url", "http://" + self.server.address, "--node", "shared",
                                "--cgroup", self.cgroups.parent + "/*"))
        wait_until(lambda: time.sleep(0.2) or self.profile("turner")["samples"] >= 8, "eight samples")
        self.assertIn(self.labels("turner").get("cpu"), BUSY)
        self.assertNotIn(self.labels("turner").get("disk"), BUSY)
        self.assertIn(self.labels("writer").get("disk"), BUSY)
        self.assertEqual(self.server.list("plans"), [])

        self.cgroups.stop(job)
        self.stress("turner", DISK)
        turned = time.time()
        while True:
            profile, labels = self.profile("turner"), self.labels("turner")
            plans = self.server.list("plans")
            changes = [at for at in profile["change_points"] if abs(at - turned) < 3]
            if changes and profile["levels"].get("disk") in BUSY and labels.get("disk") in BUSY and plans:
                break
            self.assertLess(time.time() - turned, 10, (profile, labels, plans))
            time.sleep(0.1)
        print(f"found, relabelled and planned in {time.time() - turned:.1f} s; "
              f"mean slowdown {plans[-1]['before']:.2f} -> {plans[-1]['after']:.2f}")
        # On a busy machine it waits for a core, which counts as wanting one.
        waits = self.server.get("/v1/workloads/turner/telemetry")["metrics"].get("cpu_wait", [])
        if max(filter(None, waits[-10:]), default=0) < 10:
            self.assertNotEqual(labels.get("cpu"), "high")
        self.assertLess(plans[-1]["after"], plans[-1]["before"])
        layout = self.server.layout() | {move["workload"]: move["to"] for move in plans[-1]["moves"]}
        self.assertNotEqual(layout["turner"], layout["writer"])


if __name__ == "__main__":
    unittest.main()
