"""The ledger follows a mock cluster, and the rescheduler evicts from it."""
import time
import unittest

from kube_objects import MATRIX, cluster_node, pod
from mock_kube import MockKube
from server import Server, node, run, wait_until, workload


def owned(item, kind="ReplicaSet"):
    item["metadata"]["ownerReferences"] = [{"kind": kind, "uid": kind + "-1", "controller": True}]
    return item


class ClusterTest(unittest.TestCase):
    settings = ""

    def setUp(self):
        self.kube = self.enterContext(MockKube())
        for name in "abc":
            self.kube.put("nodes", cluster_node(name))
        self.server = Server(f"[kubernetes]\nurl = {self.kube.url}\ntoken_file = token\n{self.settings}")
        (self.server.folder / "token").write_text("first\n")
        self.enterContext(self.server)

    def expect_layout(self, **pods):
        wanted = {"default/" + name: place for name, place in pods.items()}
        wait_until(lambda: self.server.layout() == wanted, f"the layout {wanted}")

    def node_names(self):
        return {each["name"] for each in self.server.list("nodes")}


class Sync(ClusterTest):
    def test_nodes_and_pods_come_and_go(self):
        labels = {"topology.kubernetes.io/zone": "z", "node.kubernetes.io/instance-type": "m5"}
        self.kube.put("nodes", cluster_node("d", "3900m", "1000000Ki", labels, unschedulable=True))
        web = self.kube.put("pods", pod("web", "web", "250m", "129M", {"berth/min-qoe": "bad"}, nodeName="a"))
        self.kube.put("pods", pod("pending"))
        self.kube.put("pods", pod("free", cpu=None, memory=None, nodeName="d"))
        self.expect_layout(web="a", free="d")
        shown = self.server.get("/v1/nodes/d")
        self.assertEqual([shown[key] for key in ("zone", "type", "enabled")], ["z", "m5", False])
        self.assertEqual({name: each["capacity"] for name, each in shown["resources"].items()},
                         {"CUSTOM_MILLICPU": 3900, "MEMORY_MB": 976, "CUSTOM_PODS": 110})
        tolerant = {"Pod": pod(memory="1Mi"), "NodeNames": ["d"]}
        self.assertEqual(self.server.post("/k8s/filter", tolerant)["NodeNames"], ["d"])
        shown = self.server.get("/v1/workloads/" + web["metadata"]["uid"])
        self.assertEqual((shown["class"], shown["resources"]), ("web", {"CUSTOM_MILLICPU": 250, "MEMORY_MB": 124}))

        self.kube.delete("nodes", "d")
        self.server.wait_for_log("cannot sync the node 'd'")
        self.kube.put("pods", web | {"status": {"phase": "Succeeded"}})
        self.kube.delete("pods", "free")
        self.expect_layout()
        wait_until(lambda: self.node_names() == set("abc"), "the node to go")

    def test_a_pod_that_is_resized_in_place_holds_what_the_scheduler_counts(self):
        infeasible = [{"type": "PodResizePending", "reason": "Infeasible"}]
        for name, asked, conditions, held in (("down", "1", [], 2000), ("up", "3", [], 3000),
                                              ("huge", "99", infeasible, 2000)):
            state = {"name": "main", "resources": {"requests": {"cpu": "2"}}, "allocatedResources": {"cpu": "2"}}
            self.kube.put("pods", pod(name, cpu=asked, nodeName="a")
                          | {"status": {"containerStatuses": [state], "conditions": conditions}})
            shown = wait_until(lambda: [each for each in self.server.list("workloads") if each["name"].endswith(name)],
                               name)
            self.assertEqual(shown[0]["resources"]["CUSTOM_MILLICPU"], held)

    def test_a_static_pods_samples_come_under_the_kubelets_id(self):
        mirror = self.kube.put("pods",
                               pod("etcd", annotations={"kubernetes.io/config.mirror": "ab" * 16}, nodeName="a"))
        self.expect_layout(etcd="a")
        sample = {"node": "a", "workload": "abababab-abab-abab-abab-abababababab", "metrics": {"cpu": 40}}
        self.assertEqual(self.server.post("/v1/telemetry", {"samples": [sample]})["accepted"], 1)
        self.assertIn("cpu", self.server.get(f"/v1/workloads/{mirror['metadata']['uid']}/telemetry").text)

    def test_what_ended_meanwhile_goes_and_what_others_made_stays(self):
        self.server.add_nodes(node("own"))
        self.server.put("/v1/workloads/vm", workload("vm", node="own")).expect(201)
        self.kube.put("nodes", cluster_node("own"))
        for name, place in (("gone", "c"), ("again", "a"), ("guest", "own")):
            self.kube.put("pods", pod(name, nodeName=place))
        wait_until(lambda: len(self.server.layout()) == 4, "the pods")
        self.server.stop()
        for kind, name in (("pods", "gone"), ("pods", "guest"), ("nodes", "c"), ("nodes", "own")):
            self.kube.delete(kind, name)
        self.kube.put("pods", pod("again", nodeName="b"))
        self.server.start()
        wait_until(lambda: self.server.layout() == {"vm": "own", "default/again": "b"}, "the ledger to catch up")
        self.assertEqual(self.node_names(), {"a", "b", "own"})

    def test_it_resumes_from_a_bookmark_and_lists_again_after_410(self):
        self.server.wait_for_log("listed the cluster's pods")
        version = self.kube.emit("pods", "BOOKMARK", {"metadata": {}})
        wait_until(lambda: ("pods", version) in self.kube.watched, "a watch from the bookmark")
        for lists, as_event in enumerate((True, False), 1):
            self.kube.put("pods", pod("p", nodeName="a"))
            self.expect_layout(p="a")
            self.assertEqual(self.server.log.count("listed the cluster's pods"), lists)
            with self.kube.lock:
                self.kube.gone_as_event = as_event
                self.kube.delete("pods", "p")
                self.kube.compact()
            self.expect_layout()
        self.assertEqual(self.server.log.count("listed the cluster's pods"), 3)

    def test_a_pod_that_does_not_fit_waits_for_room(self):
        self.kube.put("pods", pod("first", cpu=6, nodeName="a"))
        self.expect_layout(first="a")
        self.kube.put("pods", pod("second", cpu=6, nodeName="a"))
        self.server.wait_for_log("cannot sync the pod 'default/second'.*no room")
        self.expect_layout(first="a")
        self.kube.delete("pods", "first")
        self.expect_layout(second="a")

    def test_a_rotated_token_is_read(self):
        self.kube.token = "second"
        self.kube.emit("pods", "BOOKMARK", {"metadata": {}})
        self.server.wait_for_log("status 401")
        (self.server.folder / "token").write_text("second")
        self.kube.put("pods", pod("p", nodeName="a"))
        self.expect_layout(p="a")

    def test_unusable_credentials_stop_the_start(self):
        folder = self.server.folder
        entries = ("current-context: x\ncontexts: [{name: x, context: {cluster: x, user: x}}]\n"
                   f"clusters: [{{name: x, cluster: {{server: '{self.kube.url}'}}}}]\n")
        (folder / "bad.conf").write_text("[kubernetes]\nkubeconfig = kube.yaml\n[storage]\ndb = other.db\n")
        for text, complaint in [("a: [", "kube.yaml:1"), (entries, "there is no user 'x'"),
                                (entries + "users: [{name: x, user: {exec: {command: x}}}]", "does not support exec")]:
            (folder / "kube.yaml").write_text(text)
            done = run("serve", "--listen", "127.0.0.1:0", "--config", "bad.conf", cwd=folder)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(complaint, done.stderr)


class Eviction(ClusterTest):
    settings = "evict = true\n[rescheduler]\nafter = 0\n[rebalancer]\ntrigger_spacing = 0.1\n"

    def test_only_a_replaceable_pod_is_evicted_and_its_replacement_cools_down(self):
        self.server.put("/v1/matrices/default", MATRIX).expect(201)
        self.server.put("/v1/classes/web", {"qoe": {"curve": [[1, 5], [2, 1]], "min": 4}}).expect(201)
        self.kube.eviction_status = 429
        self.kube.put("pods", pod("noisy", "noisy", nodeName="a"))
        self.kube.put("pods", pod("bare", "web", nodeName="a"))
        self.kube.put("pods", owned(pod("daemon", "web", nodeName="a"), "DaemonSet"))
        self.kube.put("pods", owned(pod("static", "web", nodeName="a"), "Node"))
        self.kube.put("nodes", cluster_node("c", labels={"disk": "fast"}))
        web = self.kube.put("pods", owned(pod("web", "web", nodeName="a", nodeSelector={"disk": "fast"})))
        self.server.wait_for_log("the eviction of the pod 'default/web' waits")
        self.kube.eviction_status = 201
        self.server.wait_for_log("evicted the pod 'default/web' from 'a'; its replacement is meant for 'c'")
        self.assertEqual({each["deleteOptions"]["preconditions"]["uid"] for each in self.kube.evictions},
                         {web["metadata"]["uid"]})

        offer = {"Pod": owned(pod("next", "web")), "NodeNames": ["a", "b", "c"]}
        self.assertIn("replaces", self.server.post("/k8s/filter", offer)["FailedAndUnresolvableNodes"]["a"])
        self.assertEqual([each["Score"] for each in self.server.post("/k8s/prioritize", offer).json], [0, 0, 10])

        self.kube.delete("pods", "web")
        self.kube.put("pods", owned(pod("next", "web", nodeName="a")))
        self.kube.put("pods", owned(pod("other", "web", nodeName="a"), "StatefulSet"))
        self.server.wait_for_log("evicted the pod 'default/other'")
        self.assertNotIn("next", [each["metadata"]["name"] for each in self.kube.evictions])
        self.assertEqual([each["Score"] for each in self.server.post("/k8s/prioritize", offer).json], [0, 10, 10])

    def test_a_vm_is_never_evicted_and_evictions_keep_to_the_hours_limit(self):
        self.server.reload(self.server.config.read_text() + "max_moves_per_hour = 1\n")
        self.server.put("/v1/matrices/default", MATRIX).expect(201)
        self.server.put("/v1/classes/web", {"qoe": {"curve": [[1, 5], [2, 1]], "min": 4}}).expect(201)
        self.kube.eviction_status = 201
        self.kube.put("pods", pod("noisy", "noisy", nodeName="a"))
        self.kube.put("pods", owned(pod("launcher", "web", nodeName="a"), "VirtualMachineInstance"))
        self.kube.put("pods", owned(pod("first", "web", nodeName="a")))
        self.server.wait_for_log("evicted the pod 'default/first'")
        self.kube.delete("pods", "first")
        self.kube.put("pods", owned(pod("second", "web", nodeName="a"), "StatefulSet"))
        self.expect_layout(noisy="a", launcher="a", second="a")
        time.sleep(2)  # Several rounds of the rescheduler and the evictor.
        self.assertEqual([each["metadata"]["name"] for each in self.kube.evictions], ["first"])
        self.assertTrue(self.server.get("/v1/workloads/default%2Flauncher")["pinned"])
        (move,) = self.server.list("plans")[-1]["moves"]
        self.assertEqual((move["workload"], move["state"]), ("default/first", "done"))


class ApprovedPlans(ClusterTest):
    settings = "[executor]\nmode = approved\npoll_interval = 0.05\n"

    def test_a_drain_cordons_its_node_evicts_its_pods_and_opening_uncordons(self):
        self.kube.put("pods", owned(pod("web", nodeName="a")))
        self.expect_layout(web="a")
        plan = "/v1/plans/" + self.server.post("/v1/nodes/a/drain", None).expect(201)["id"]
        self.server.post(plan + "/approve", None).expect(200)
        wait_until(lambda: self.server.get(plan)["state"] == "done", "the eviction")
        self.assertEqual((len(self.kube.evictions), self.kube.objects["nodes"]["a"]["spec"]),
                         (1, {"unschedulable": True}))
        self.server.delete("/v1/nodes/a/drain").expect(204)
        wait_until(lambda: not self.kube.objects["nodes"]["a"]["spec"]["unschedulable"], "the node to be uncordoned")
        wait_until(lambda: self.server.get("/v1/nodes/a")["enabled"], "the node to be open")


if __name__ == "__main__":
    unittest.main()
