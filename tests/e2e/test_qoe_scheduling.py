"""Placing by a trained model, falling back to the curve, and the rescheduler."""
import csv
import math
import tempfile
import time
import unittest
from pathlib import Path

from server import ServerTest, node, run, wait_until, workload

CURVE = [[1, 4.8], [2, 1]]


def load_at(second):
    return round(50 + 45 * math.sin(second / 5), 1)


def trained(qoe_of):
    with tempfile.TemporaryDirectory() as folder:
        rows = "".join(f"{second},{load_at(second)},{qoe_of(load_at(second))}\n" for second in range(200))
        Path(folder, "data.csv").write_text("time,cpu,qoe\n" + rows)
        done = run("train", "qoe", "data.csv", "--model", "ridge", "--out", "model", cwd=folder)
        assert done.returncode == 0, done.stderr
        return Path(folder, "model").read_text()


def opinion(cpu):
    return 5 - cpu / 25


class QoeTest(ServerTest):
    config = "[rescheduler]\nafter = 1\n[rebalancer]\ntrigger_spacing = 0.1\n"

    @classmethod
    def setUpClass(cls):
        cls.model = trained(opinion)

    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("a", 32), node("b", 32), node("c", 32))
        self.declare(min=3)

    def declare(self, **qoe):
        self.server.put("/v1/classes/video", {"qoe": qoe}).expect(200, 201)

    def report(self, **cpu):
        samples = [{"node": name, "time": time.time() - age / 100, "metrics": {"cpu": value}}
                   for name, value in cpu.items() for age in range(30)]
        self.server.post("/v1/telemetry", {"samples": samples}).expect(202)

    def predict(self, model=None, **cpu):
        self.report(**cpu)
        self.server.put("/v1/models/qoe?class=video", model or self.model).expect(201)
        wait_until(lambda: self.status().get("predicted_nodes") == len(cpu), "predictions")

    def status(self):
        return self.server.get("/v1/classes/video/qoe").json

    def run_on(self, where, name="v", **fields):
        self.server.put("/v1/workloads/" + name, workload(name, 1, "video", node=where, **fields)).expect(201)

    def observe(self, *values):
        entries = [{"workload": "v", "qoe": value} for value in values]
        self.server.post("/v1/observations", {"observations": entries}).expect(202)

    def rank(self):
        return self.server.post("/v1/rank?explain=true", {"workload": workload("x", 1, "video")}).expect(200)


class Scheduling(QoeTest):
    def test_the_model_ranks_and_filters_and_is_named(self):
        self.predict(a=90, b=40, c=10)
        ranking = self.rank()
        self.assertEqual([entry["node"] for entry in ranking["nodes"]], ["c", "b"])
        self.assertRegex(ranking["rejected"]["a"], r"QoE of 1\.\d+, below its minimum of 3, by the model")
        self.assertRegex(ranking["explain"]["notes"][0], r"the model predicts a QoE of 4\.[56]")

    def test_the_curve_serves_without_a_model_or_fresh_telemetry(self):
        self.declare(min=3, curve=CURVE)
        self.assertEqual(self.rank()["explain"]["notes"], ["qoe_threshold: the curve predicts a QoE of 4.8"])
        self.predict(a=90, b=90)
        placed = self.server.schedule(workload("v", 1, "video")).expect(201)
        self.assertEqual(placed["node"], "c")
        self.assertIn("no fresh telemetry", placed["notes"][0])

    def test_a_silent_node_is_neither_best_nor_refused(self):
        self.predict(a=45, b=5)
        self.assertEqual([entry["node"] for entry in self.rank()["nodes"]], ["b", "c", "a"])

    def test_a_burst_does_not_all_land_on_the_best_node(self):
        self.predict(a=10, b=12, c=14)
        self.assertEqual({self.server.schedule(workload(f"v{n}", 4, "video"))["node"] for n in range(9)}, set("abc"))

    def test_lower_can_be_better(self):
        self.declare(max=300)
        self.assertEqual(self.server.get("/v1/classes/video")["qoe"], {"better": "lower", "max": 300})
        self.predict(trained(lambda cpu: 20 + 5 * cpu), a=90, b=40, c=10)
        ranking = self.rank()
        self.assertEqual([entry["node"] for entry in ranking["nodes"]], ["c", "b"])
        self.assertLess(ranking["nodes"][1]["cost"], 1)
        self.assertIn("above its maximum of 300", ranking["rejected"]["a"])
        self.assertIn("max", self.server.put("/v1/classes/x", {"qoe": {"better": "lower", "min": 1}}).expect(400).text)

    def test_a_drifted_model_is_set_aside_until_it_is_right_again(self):
        self.declare(curve=CURVE)
        self.run_on("a")
        self.predict(a=10, b=10, c=10)
        self.observe(*[4.6] * 12, 1, 1)
        wait_until(lambda: self.status()["observations"] == 14, "the comparison")
        self.assertFalse(self.status()["drifted"])
        self.observe(*[2] * 20)
        wait_until(lambda: self.status()["drifted"], "the drift")
        self.assertIn("the model has drifted", self.rank()["explain"]["notes"][0])
        self.observe(*[4.6] * 30)
        wait_until(lambda: not self.status()["drifted"], "the recovery")

    def test_a_corrupt_model_leaves_the_old_one_serving_through_a_restart(self):
        self.predict(a=10)
        detail = self.server.put("/v1/models/qoe?class=video", self.model.replace("cpu", "gpu")).expect(400).text
        self.assertRegex(detail, "qoe/video.*corrupt")
        self.assertIn("not a 'classifier'", self.server.put("/v1/models/classifier", self.model).expect(400).text)
        self.server.restart()
        self.report(a=90)
        wait_until(lambda: "a" in self.rank()["rejected"], "the old model")

    def test_clients_scores_fold_with_their_fairness(self):
        self.run_on("a")
        self.server.post("/v1/observations", {"observations": [{"workload": "v", "scores": [3, 5]}]}).expect(202)
        self.assertEqual(self.server.get("/v1/workloads/v/qoe")["observed"], 2)

    def test_it_trains_on_what_it_has_stored(self):
        self.run_on("a")
        self.server.post("/v1/classes/video/qoe/train?model=ridge", "").expect(400)
        samples = []
        for second in range(200):
            when, cpu = time.time() - 1000 + second, load_at(second)
            samples += [{"node": "a", "time": when, "metrics": {"cpu": cpu}},
                        {"workload": "v", "time": when, "metrics": {"cpu": 30, "qoe": opinion(cpu)}}]
        self.server.post("/v1/telemetry", {"samples": samples}).expect(202)
        rows = list(csv.DictReader(self.server.get("/v1/classes/video/qoe/samples").text.splitlines()))
        self.assertEqual([len(rows), rows[0]["cpu"], rows[0]["workload_cpu"], rows[0]["qoe"]], [200, "50", "30", "3"])
        self.server.post("/v1/classes/video/qoe/train?model=ridge", "").expect(201)
        self.report(b=90)
        wait_until(lambda: "b" in self.rank()["rejected"], "the new model")


class Rescheduler(QoeTest):
    def rescues(self):
        return [plan for plan in self.server.list("plans") if plan["cause"] == "qoe"]

    def assert_no_rescue(self):
        time.sleep(2.2)
        self.assertEqual(self.rescues(), [])

    def test_a_predicted_miss_is_moved_but_not_at_once_nor_twice(self):
        self.predict(a=90, b=40, c=10)
        self.run_on("a")
        began = time.time()
        plan = wait_until(self.rescues, "a rescue")[0]
        self.assertGreaterEqual(time.time() - began, 1)
        self.assertEqual([(move["from"], move["to"]) for move in plan["moves"]], [("a", "c")])
        self.server.post(f"/v1/plans/{plan['id']}/apply", "").expect(200)
        self.report(c=95)
        time.sleep(2.2)
        self.assertIn("berth_qoe_breaches 1", self.server.get("/metrics").text)
        self.assertEqual(len(self.rescues()), 1)

    def test_an_observed_miss_is_moved_unless_it_passes(self):
        self.declare(min=3, curve=CURVE)
        self.run_on("a")
        self.observe(2, 4)
        self.assert_no_rescue()
        self.observe(2)
        plan = wait_until(self.rescues, "a rescue")[0]
        self.server.post(f"/v1/plans/{plan['id']}/apply", "").expect(200)
        self.assertNotEqual(self.server.layout()["v"], "a")

    def test_no_better_node_means_no_move(self):
        self.predict(a=90, b=70)
        self.run_on("a")
        self.assert_no_rescue()

    def test_the_stop_switch_holds_it_back(self):
        self.server.put("/v1/rebalancer", {"enabled": False}).expect(200)
        self.predict(a=90, b=10)
        self.run_on("a")
        self.assert_no_rescue()
        self.server.put("/v1/rebalancer", {"enabled": True}).expect(200)
        self.assertTrue(wait_until(self.rescues, "a rescue"))


class Simulation(unittest.TestCase):
    def mean_qoe(self, settings=""):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "s.ini").write_text("[simulation]\nkind = qoe\n[qoe]\ntrials = 3\nduration_s = 90\n"
                                             "training_s = 900\nmodel = ridge\n" + settings)
            done = run("simulate", "s.ini", "--report", "out", cwd=folder)
            self.assertEqual(done.returncode, 0, done.stderr)
            rows = csv.DictReader(Path(folder, "out/results.csv").read_text().splitlines())
        return {row["policy"]: float(row["mean_qoe"]) for row in rows}

    def test_rescheduling_beats_scheduling_which_beats_spreading(self):
        qoe = self.mean_qoe()
        self.assertGreater(qoe["QoE rescheduler"], qoe["QoE scheduler"])
        self.assertGreaterEqual(qoe["QoE scheduler"], qoe["least-allocated"])
        self.assertGreater(qoe["KCSS min"], qoe["KCSS max"])

    def test_the_scheduler_matters_only_once_the_autoscaler_adds_containers(self):
        qoe = self.mean_qoe("viewers = 7\nviewers_per_container = 7\n")
        self.assertEqual(qoe["QoE scheduler"], qoe["least-allocated"])
        qoe = self.mean_qoe("viewers = 7\n")
        self.assertGreater(qoe["QoE scheduler"], qoe["least-allocated"] + 0.2)


if __name__ == "__main__":
    unittest.main()
