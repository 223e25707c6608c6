"""/k8s/filter and /k8s/prioritize, on nodes that were registered through /v1."""
import unittest

from kube_objects import MATRIX, cluster_node, container, pod
from server import Server, ServerTest, node, workload


def sized(name, **resources):
    return {"name": name, "resources": resources}


class Extender(ServerTest):
    config = ""

    def filter(self, item, *names):
        return self.server.post("/k8s/filter", {"Pod": item, "Nodes": None, "NodeNames": names}).expect(200)

    def scores(self, item, *names):
        answer = self.server.post("/k8s/prioritize", {"Pod": item, "NodeNames": names}).expect(200).json
        self.assertEqual([entry["Host"] for entry in answer], list(names))
        self.assertEqual({type(entry["Score"]) for entry in answer}, {int})
        return [entry["Score"] for entry in answer]

    def add_neighbours(self):
        self.server.put("/v1/matrices/default", MATRIX).expect(201)
        self.server.add_nodes(node("loud"), node("quiet"), node("empty"))
        self.server.put("/v1/workloads/n", workload("n", of="noisy", node="loud")).expect(201)
        self.server.put("/v1/workloads/c", workload("c", of="calm", node="quiet")).expect(201)

    def test_preemption_is_kept_only_where_the_victims_leaving_lets_the_pod_in(self):
        self.server.put("/v1/matrices/default", MATRIX).expect(201)
        self.server.add_nodes(node("a"), node("b"))
        uids = {name: self.server.put("/v1/workloads/" + name, workload(name, of=of, node=name[0]))["uuid"]
                for name, of in (("a-noisy", "noisy"), ("b-noisy", "noisy"), ("b-calm", "calm"))}
        victims = {"a": uids["a-noisy"], "b": uids["b-calm"]}
        touchy = pod(of="web", annotations={"berth/max-slowdown": "1.1"})
        for key, shape in (("NodeNameToMetaVictims", lambda uid: {"UID": uid}),
                           ("NodeNameToVictims", lambda uid: {"metadata": {"uid": uid}})):
            listed = {name: {"Pods": [shape(uid)], "NumPDBViolations": 1} for name, uid in victims.items()}
            self.assertEqual(self.server.post("/k8s/preempt", {"Pod": touchy, key: listed}).json,
                             {"NodeNameToMetaVictims": {"a": {"Pods": [{"UID": victims["a"]}], "NumPDBViolations": 1}}})

    def test_victims_count_as_gone_once_their_node_is_offered_though_the_ledger_is_behind(self):
        self.server.add_nodes(node("a", 1))
        victim = self.server.put("/v1/workloads/victim", workload("victim", node="a"))["uuid"]
        urgent = pod(memory=None)
        self.assertEqual(self.filter(urgent, "a")["NodeNames"], [])
        self.server.post("/k8s/preempt", {"Pod": urgent, "NodeNameToMetaVictims": {"a": {"Pods": [{"UID": victim}]}}})
        self.assertEqual(self.filter(urgent, "a")["NodeNames"], ["a"])
        self.assertEqual(self.filter(pod(memory=None), "a")["NodeNames"], [])

    def test_requests_add_up_as_in_kubernetes(self):
        self.server.add_nodes(sized("tiny", CUSTOM_MILLICPU=1, MEMORY_MB=1))
        sidecar = container("200m", restartPolicy="Always")
        for fields, wanted in [
            *((dict(cpu=text, memory=None), amount) for text, amount in [
                ("100m", 100), ("0.5", 500), (".5", 500), ("1.1", 1100), (1.1, 1100), (2, 2000), ("1e3", 1000000),
                ("+5E-1", 500), ("2500001u", 2501), ("1k", 1000000), ("1e99", 2147483647)]),
            *((dict(cpu=None, memory=text), amount) for text, amount in [
                ("1.5Gi", 1536), ("129M", 124), ("129e6", 124), (129000000, 124), ("2049Ki", 3), ("1E", 2147483647),
                ("128974848000m", 123)]),
            (dict(containers=[container("1"), container("2", kind="limits")]), 3000),
            (dict(containers=[container("1")], initContainers=[container("3"), container("2")]), 3000),
            (dict(containers=[container("1")], initContainers=[container("1100m"), sidecar]), 1200),
            (dict(containers=[container("1")], initContainers=[sidecar, container("1100m")]), 1300),
            (dict(containers=[container("1")], overhead={"cpu": "250m"}), 1250),
            (dict(containers=[container("1")], resources={"requests": {"cpu": 4}}), 4000),
        ]:
            with self.subTest(fields):
                self.assertIn(f"({wanted} wanted", self.filter(pod(**fields), "tiny")["FailedNodes"]["tiny"])

    def test_cpu_is_counted_in_each_nodes_own_unit(self):
        self.server.add_nodes(sized("fine", CUSTOM_MILLICPU=1500), node("one", 1), node("two", 2))
        self.assertEqual(self.filter(pod(cpu="1200m"), "fine", "one", "two")["NodeNames"], ["fine", "two"])
        self.server.put("/v1/workloads/w", workload("w", node="one")).expect(201)
        self.assertEqual(self.filter(pod(cpu=None, memory=None), "one")["NodeNames"], ["one"])

    def test_it_answers_in_the_mode_asked_and_claims_nothing(self):
        self.server.add_nodes(node("big"), node("small", 1), node("not-offered"))
        before = self.server.state()
        objects = [cluster_node(name) for name in ("stranger", "small", "big")]
        answer = self.server.post("/k8s/filter", {"pod": pod(cpu=2), "nodes": {"items": objects}}).expect(200)
        self.assertEqual((answer["Nodes"], answer["NodeNames"]), ({"items": [objects[0], objects[2]]}, None))
        self.assertEqual((list(answer["FailedNodes"]), answer["Error"]), (["small"], ""))
        answer = self.server.post("/k8s/filter", {"pod": pod(cpu=2), "nodenames": ["big", "big", "small"]})
        self.assertEqual((answer["Nodes"], answer["NodeNames"]), (None, ["big"]))
        self.assertEqual(self.filter(pod())["NodeNames"], [])
        self.assertEqual(self.server.state(), before)

    def test_scores_follow_harm_and_not_trifles(self):
        self.add_neighbours()
        self.assertEqual(self.scores(pod(of="web"), "loud", "quiet", "empty"), [0, 10, 10])
        self.assertEqual(self.scores(pod(of="web"), "quiet", "empty"), [10, 10])
        self.assertEqual(self.scores(pod(of="web"), "loud", "stranger", "empty"), [0, 5, 10])
        labelled = pod()
        labelled["metadata"]["labels"] = {"berth.io/class": "web"}
        self.assertEqual(self.scores(labelled, "loud", "empty"), [0, 10])

    def test_a_far_worse_node_does_not_hide_a_real_difference(self):
        self.add_neighbours()
        self.server.put("/v1/matrices/default", MATRIX.replace("web,1.0,2.0,1.0", "web,1.0,9.0,1.1")).expect(200, 201)
        self.assertEqual(self.scores(pod(of="web"), "loud", "quiet", "empty"), [0, 9, 10])

    def test_limits_and_chain_come_from_annotations(self):
        self.add_neighbours()
        self.server.reload("[chain:lax]\nfilters = resource_fit\n")
        self.server.put("/v1/classes/web", {"qoe": {"curve": [[1, 5], [2, 1]]}}).expect(201)
        for marks, kept in [({}, ["loud", "quiet"]), ({"berth/max-slowdown": "1.2"}, ["quiet"]),
                            ({"berth.io/min-qoe": "4"}, ["quiet"]),
                            ({"berth/min-qoe": "4", "berth/chain": "lax"}, ["loud", "quiet"])]:
            with self.subTest(marks):
                self.assertEqual(self.filter(pod(of="web", annotations=marks), "loud", "quiet")["NodeNames"], kept)

    def test_a_pods_mistake_becomes_every_nodes_reason(self):
        cases = [(pod(cpu=text), "requests.cpu") for text in ("", "-1", "1e", "1.2.3", "1 m", "1K", "1mi", "Gi", True)]
        cases += [(pod(annotations={key: "x"}), key.split("/")[1])
                  for key in ("berth/min-qoe", "berth/max-slowdown", "berth/chain")]
        for item, named in cases:
            with self.subTest(item):
                answer = self.filter(item, "a")
                self.assertEqual((answer["NodeNames"], answer["Error"]), ([], ""))
                self.assertIn(named, answer["FailedAndUnresolvableNodes"]["a"])

    def test_a_bad_envelope_is_refused(self):
        for body in ("{", [], {"NodeNames": []}, {"Pod": pod()}, {"Pod": pod(), "NodeNames": [1]},
                     {"Pod": pod(), "Nodes": {"items": [{}]}}):
            for verb in ("filter", "prioritize"):
                self.server.post("/k8s/" + verb, body).expect(400)

    def test_unknown_nodes_can_be_rejected_but_not_for_a_daemon(self):
        self.server.reload("[kubernetes]\nunknown_nodes = reject\n")
        self.assertEqual(list(self.filter(pod(), "stranger")["FailedAndUnresolvableNodes"]), ["stranger"])
        daemon = pod()
        daemon["metadata"]["ownerReferences"] = [{"kind": "DaemonSet", "uid": "d", "controller": True}]
        self.assertEqual(self.filter(daemon, "stranger")["NodeNames"], ["stranger"])


class Admission(unittest.TestCase):
    def test_it_is_closed_under_authentication(self):
        with Server("[api]\nauth_strategy = noauth2\n") as server:
            server.post("/k8s/filter", {"Pod": pod(), "NodeNames": []}).expect(403)


if __name__ == "__main__":
    unittest.main()
