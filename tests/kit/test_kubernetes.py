"""berth beside the real API server, scheduler and controllers, with the manifests that it ships.

BERTH_KUBE_BIN names the folder with etcd, kubectl and the kube-* programs.
"""
import base64
import contextlib
import os
import sys
import time
import unittest
from pathlib import Path

import kits
from guides import run_commands
from kube_objects import MATRIX, cluster_node, pod
from server import BERTH, ROOT, Server, wait_until

PEER_KUBE = kits.require("bench/peer-kube")
PROGRAMS = Path(os.environ.get("BERTH_KUBE_BIN", ROOT / ".cache/kubernetes/bin")).resolve()
if not (PROGRAMS / "kube-apiserver").exists():
    print(f"Skipped: there is no kube-apiserver in {PROGRAMS}. Install micromamba, or set BERTH_KUBE_BIN.")
    sys.exit(kits.SKIPPED)

import yaml  # noqa: E402
from kube_cluster import Cluster  # noqa: E402

SHIPPED = ROOT / "integrations/kubernetes"
PODS = "/api/v1/namespaces/default/pods"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
SETTINGS = "[kubernetes]\nkubeconfig = kubeconfig\nevict = true\n[rescheduler]\nafter = 0\n"


class RealCluster(unittest.TestCase):
    def setUp(self):
        self.kube = self.enterContext(Cluster(PROGRAMS))
        self.kube.start(PEER_KUBE)
        self.kube.start_component("kube-controller-manager", f"--kubeconfig={self.kube.kubeconfig}",
                                  "--controllers=replicaset,disruption")
        run_commands(ROOT / "docs/kubernetes.md", BERTH, ROOT, {}, {
            "KUBECONFIG": str(self.kube.kubeconfig), "KUBECACHEDIR": str(self.kube.folder / "kubectl"),
            "PATH": f"{PROGRAMS}:{os.environ['PATH']}"})
        # Left alone, kube-scheduler prefers the emptier node, which is `big`.
        for item in (cluster_node("big", "64", "256Gi"), cluster_node("small")):
            self.kube.call("POST", "/api/v1/nodes", item)
        self.start_berth()
        self.start_scheduler()

    def start_berth(self):
        token = self.kube.call("POST", "/api/v1/namespaces/berth/serviceaccounts/berth/token", {})["status"]["token"]
        authority = base64.b64encode(self.kube.ca_file.read_bytes()).decode()
        self.berth = Server(SETTINGS)
        (self.berth.folder / "kubeconfig").write_text(yaml.safe_dump({
            "current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
            "clusters": [{"name": "k", "cluster": {"server": self.kube.url, "certificate-authority-data": authority}}],
            "users": [{"name": "u", "user": {"token": token}}]}))
        self.enterContext(self.berth)
        self.berth.put("/v1/matrices/default", MATRIX).expect(201)

    def start_scheduler(self):
        """Beside the kit's own, which has no extender."""
        config = yaml.safe_load((SHIPPED / "scheduler.yaml").read_text())
        config["clientConnection"]["kubeconfig"] = str(self.kube.kubeconfig)
        config["extenders"][0]["urlPrefix"] = f"http://{self.berth.address}/k8s"
        config["profiles"] = [{"schedulerName": "with-berth"}]
        path = self.kube.folder / "with-berth.yaml"
        path.write_text(yaml.safe_dump(config))
        self.kube.start_component("kube-scheduler", f"--config={path}")

    def create(self, name, of, **fields):
        defaults = {"schedulerName": "with-berth", "terminationGracePeriodSeconds": 0}
        self.kube.call("POST", PODS, pod(name, of, **defaults | fields))

    def place(self, name, of, **fields):
        self.create(name, of, **fields)
        return wait_until(lambda: self.kube.call("GET", f"{PODS}/{name}")["spec"].get("nodeName"), name + " to bind")

    def expect_claims(self, **pods):
        wanted = {"default/" + name: place for name, place in pods.items()}
        with contextlib.suppress(AssertionError):
            wait_until(lambda: self.berth.layout() == wanted, "the layout")
        self.assertEqual(self.berth.layout(), wanted)

    def replicas(self):
        items = self.kube.call("GET", PODS + "?labelSelector=app%3Dvideo")["items"]
        return {item["metadata"]["name"]: item["spec"].get("nodeName") for item in items}

    def a_pod_avoids_its_harmful_neighbour(self):
        self.create("noisy", "noisy", nodeName="big")
        self.expect_claims(noisy="big")
        self.assertEqual(self.place("control", "web", schedulerName="default-scheduler"), "big")
        self.assertEqual(self.place("web", "web"), "small")
        self.expect_claims(noisy="big", control="big", web="small")

    def a_deleted_pod_frees_its_claim(self):
        for name in ("noisy", "control", "web"):
            self.kube.call("DELETE", f"{PODS}/{name}")
        self.expect_claims()
        self.assertEqual(self.berth.get("/v1/nodes/small")["resources"]["CUSTOM_MILLICPU"]["used"], 0)

    def a_bad_annotation_shows_on_the_pod(self):
        self.create("typo", "web", annotations={"berth/min-qoe": "high"})
        wait_until(lambda: "berth/min-qoe: 'high' is not a number" in str(
            self.kube.call("GET", PODS + "/typo")["status"]), "the reason in the pod's status")
        self.kube.call("DELETE", PODS + "/typo")

    def no_pod_is_evicted_in_vain(self):
        self.kube.call("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": "high"}, "value": 9})
        layout = {}
        for where, cpus in (("big", 63), ("small", 7)):
            self.create("noisy-" + where, "noisy", nodeName=where, priorityClassName="high")
            self.create("filler-" + where, "calm", nodeName=where, cpu=str(cpus))
            layout |= {"noisy-" + where: where, "filler-" + where: where}
        self.expect_claims(**layout)
        self.create("touchy", "web", priorityClassName="high", annotations={"berth/max-slowdown": "1.1"})
        wait_until(lambda: "preemption" in str(self.kube.call("GET", PODS + "/touchy")["status"]), "its refusal")
        time.sleep(2.5)  # Its next attempt would have come by now.
        self.expect_claims(**layout)
        self.kube.call("DELETE", PODS + "/touchy")
        where = self.place("easy", "web", priorityClassName="high")
        del layout["filler-" + where]
        self.expect_claims(easy=where, **layout)
        for name in ("easy", *layout):
            self.kube.call("DELETE", f"{PODS}/{name}")
        self.expect_claims()

    def a_rescue_waits_for_the_budget_and_the_stop_switch(self):
        template = pod(of="web", schedulerName="with-berth", terminationGracePeriodSeconds=0)
        template["metadata"] = {"labels": {"app": "video", "berth/class": "web"}}
        selector = {"matchLabels": {"app": "video"}}
        self.kube.call("POST", BUDGETS, {"metadata": {"name": "v"}, "spec": {"selector": selector, "minAvailable": 1}})
        self.kube.call("POST", "/apis/apps/v1/namespaces/default/replicasets",
                       {"metadata": {"name": "video"}, "spec": {"selector": selector, "template": template}})
        wait_until(lambda: list(self.replicas().values()) == ["big"], "the replica")
        (first,) = self.replicas()
        self.kube.call("PATCH", f"{PODS}/{first}/status",
                       {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}})
        self.berth.put("/v1/classes/web", {"qoe": {"curve": [[1, 5], [2, 1]], "min": 4}}).expect(201)
        self.create("noisy", "noisy", nodeName="big")
        self.berth.wait_for_log("the eviction of the pod .* waits: status 429.*disruption budget")

        self.berth.put("/v1/rebalancer", {"enabled": False}).expect(200)
        self.kube.call("PATCH", BUDGETS + "/v", {"spec": {"minAvailable": 0}})
        time.sleep(2.5)  # A retry would have come by now.
        self.assertEqual(self.replicas(), {first: "big"})

        self.berth.put("/v1/rebalancer", {"enabled": True}).expect(200)
        wait_until(lambda: list(self.replicas().values()) == ["small"], "the replacement")
        self.expect_claims(noisy="big", **self.replicas())

    def pods_schedule_while_berth_is_down_and_it_catches_up(self):
        self.assertNotRegex(self.berth.log, "cannot (follow|evict|sync)")
        self.berth.stop()
        self.kube.call("DELETE", PODS + "/noisy")
        place = self.place("meanwhile", "web")
        self.berth.start()
        self.expect_claims(meanwhile=place, **self.replicas())

    def test_a_clusters_life(self):
        """One test, since a control plane is slow to start and each step builds on the last."""
        self.a_pod_avoids_its_harmful_neighbour()
        self.a_deleted_pod_frees_its_claim()
        self.a_bad_annotation_shows_on_the_pod()
        self.no_pod_is_evicted_in_vain()
        self.a_rescue_waits_for_the_budget_and_the_stop_switch()
        self.pods_schedule_while_berth_is_down_and_it_catches_up()


if __name__ == "__main__":
    unittest.main()
