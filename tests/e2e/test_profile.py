"""Change points and levels: of a file, and of a running workload."""
import csv
import json
import random
import tempfile
import time
import unittest
from pathlib import Path

from server import ServerTest, node, run, wait_until, workload

CPU = {"cpu": 95, "blk": 0}
DISK = {"cpu": 10, "blk": 80}


def phases(*parts, noise=2):
    """Each part is (rows, the metrics' means)."""
    rng = random.Random(1)
    return [{name: round(max(0, rng.gauss(value, noise)), 2) for name, value in means.items()}
            for rows, means in parts for _ in range(rows)]


def as_csv(rows):
    return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]) + "\n"


class Files(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, content, name="trace.csv"):
        (self.folder / name).write_text(content if isinstance(content, str) else as_csv(content))
        return self.folder / name

    def succeed(self, *arguments):
        done = run(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def profile(self, content, *options):
        return json.loads(self.succeed("profile", self.write(content), *options))

    def train(self, rows):
        self.succeed("train", "classifier", self.write(rows, "labelled.csv"), "--out", self.folder / "model")
        return self.folder / "model"

    def predict(self, model, content):
        return self.succeed("predict", model, self.write(content)).split()[1:]

    def test_only_measured_resources_get_levels(self):
        self.assertEqual(self.profile(phases((30, CPU), (20, DISK))), {"change_points": [30], "intervals": [
            {"from": 0, "to": 30, "levels": {"cpu": "high", "disk": "absent"}},
            {"from": 30, "to": 50, "levels": {"cpu": "low", "disk": "high"}}]})

    def test_change_points(self):
        rng = random.Random(2)
        cases = {
            "one row": (phases((1, CPU)), []),
            "constant": (phases((100, CPU), noise=0), []),
            "noisy": (phases((1000, {"cpu": 50, "mbw": 50}), noise=15), []),
            "a spike": (phases((50, CPU), (3, DISK), (50, CPU)), []),
            "bursts": ([{"blk": 90 * (rng.random() < 0.15)} for _ in range(500)], []),
            "a burst that ends": (phases((50, CPU), (8, DISK), (50, CPU)), []),
            "quick swings": (phases(*[(5, CPU), (5, DISK)] * 6), []),
            "a gap": (phases((30, CPU)) + [{"cpu": 95, "blk": ""}] * 30, []),
            "just begun": (phases((56, CPU), (4, DISK)), [56]),
            "off the first component": (phases((200, {"cpu": 5, "blk": 5}), (200, {"cpu": 95, "blk": 5}),
                                               (20, {"cpu": 95, "blk": 25})), [200, 400]),
            "another series": ([{"time": at, "price": 0.001 * (1 + (at >= 70))} for at in range(100)], [70]),
        }
        for name, (rows, expected) in cases.items():
            with self.subTest(name):
                self.assertEqual(self.profile(rows)["change_points"], expected)

    def test_a_drift_is_cut_into_a_few_rising_intervals(self):
        levels = [interval["levels"]["cpu"] for interval in
                  self.profile([{"cpu": at / 6} for at in range(600)])["intervals"]]
        self.assertLess(len(levels), 8)
        self.assertEqual(list(dict.fromkeys(levels)), ["low", "moderate", "high"])

    def test_a_spreadsheets_file_reads_like_a_clean_one(self):
        text = as_csv(phases((30, CPU), (20, DISK)))
        saved = "\ufeffMy trace\r\n" + text.upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
        self.assertEqual(self.profile(saved), self.profile(text))

    def test_bad_files_are_refused_by_name(self):
        for text, why in (("cpu\n1\nmuch\n", "line 3"), ("cpu\n", "no rows"), ("a,b\nx,y\n", "no column")):
            done = run("profile", self.write(text))
            self.assertNotEqual(done.returncode, 0)
            self.assertRegex(done.stderr, "trace.csv.*" + why)
        done = run("train", "classifier", self.write("cpu,label\n1,cpu\n"), "--out", self.folder / "model")
        self.assertIn("two labels", done.stderr)

    def test_a_model_learns_labels_and_levels_and_yields_to_thresholds(self):
        def labelled(label, *means):
            return [row | {"label": label} for row in phases(*((15, {"cpu": 0, "blk": 0} | one) for one in means))]

        model = self.train(labelled("cpu", {"cpu": 95}) + labelled("disk", {"blk": 20}, {"blk": 50}, {"blk": 80}))
        self.assertEqual(self.predict(model, "cpu,blk\n93,1\n1,45\n12,0\n90,\n"), ["cpu", "disk", "cpu", "cpu"])
        steady = phases((20, {"cpu": 0, "blk": 50}))
        self.assertEqual(self.profile(steady)["intervals"][0]["levels"]["disk"], "high")
        self.assertEqual(self.profile(steady, "--model", model)["intervals"][0]["levels"]["disk"], "moderate")

    def test_labels_need_not_be_resources_or_lie_on_one_side_of_a_line(self):
        corners = [(10, 10, "even"), (90, 90, "even"), (10, 90, "odd"), (90, 10, "odd"), (50, 50, "middle")]
        rows = [row | {"label": label} for a, b, label in corners for row in phases((10, {"cpu": a, "mbw": b}))]
        self.assertEqual(self.predict(self.train(rows), rows), [row["label"] for row in rows])

    def test_the_simulation_repeats_and_rewards_following_changes(self):
        self.write(phases((600, CPU), (600, DISK)), "a.csv")
        scenario = self.write("[simulation]\nkind = iada\n[iada]\ntraces = .\nhosts = 4\nper_host = 2\ntrials = 2\n"
                              "plan_spacing_s = 20\n[planner]\neffort = 0.002\n", "scenario.ini")
        self.assertEqual(self.succeed("simulate", scenario, "--report", self.folder / "out"),
                         self.succeed("simulate", scenario))
        lines = (self.folder / "out/results.csv").read_text().splitlines()
        rows = {row["policy"]: row for row in csv.DictReader(lines)}
        self.assertEqual(rows["EVEN"]["moves"], "0")
        self.assertLess(float(rows["IADA"]["mean_slowdown"]), float(rows["EVEN"]["mean_slowdown"]))
        bad = self.write(scenario.read_text() + "[iada]\nhosts = 1", "bad.ini")
        self.assertIn("from 2 to", run("simulate", bad).stderr)

    def test_simulated_response_times_are_those_of_a_limited_queue(self):
        self.write("cpu\n" + "25\n" * 80, "a.csv")
        for per_host, expected in (2, [1, 1.33, 2]), (4, [1, 1.5, 200.5]), (8, [1, 1.67, 399]):  # Loads 0.5, 1 and 2.
            scenario = self.write(f"[simulation]\nkind = iada\n[iada]\ntraces = .\nhosts = 2\nper_host = {per_host}\n"
                                  "trials = 1\nqueue_limits = 1, 2, 400\n", "scenario.ini")
            self.succeed("simulate", scenario, "--report", self.folder / "out")
            rows = csv.DictReader((self.folder / "out/response_times.csv").read_text().splitlines())
            self.assertEqual([float(row["response_time"]) for row in rows if row["policy"] == "EVEN"], expected)


class Live(ServerTest):
    config = "[rebalancer]\ntrigger_spacing = 0\n"

    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("a"), node("b"))
        self.server.put("/v1/classes/db", {"levels": {"disk": "high"}}).expect(201)
        self.server.put("/v1/classes/job", {"levels": {"memory": "low", "network": "low"}}).expect(201)
        for name in ("db", "job"):
            self.server.put("/v1/workloads/" + name, workload(name, of=name, node="a")).expect(201)
        self.start = int(time.time()) - 100

    def post(self, rows, first=0, name="job"):
        samples = [{"workload": name, "time": self.start + first + at, "metrics": row} for at, row in enumerate(rows)]
        self.server.post("/v1/telemetry", {"samples": samples[::-1]}).expect(202)

    def profile(self):
        return self.server.get("/v1/workloads/job/profile").expect(200).json

    def levels(self, name="job"):
        return self.server.get("/v1/workloads/" + name).json.get("levels", {})

    def await_a_round(self):
        """Another workload's new level shows that the profiler has seen all earlier samples."""
        self.post(phases((5, CPU)), int(time.time()) - self.start - 5, "db")
        wait_until(lambda: self.levels("db").get("cpu") == "high", "the other's label")

    def test_without_samples_the_declared_levels_stand(self):
        profile = self.profile()
        self.assertEqual((profile["levels"]["memory"], profile["change_points"], profile["measured"]), ("low", [], []))
        self.server.get("/v1/workloads/nobody/profile").expect(404)

    def test_a_change_relabels_and_leads_to_a_plan(self):
        self.post(phases((30, CPU)))
        wait_until(lambda: self.levels().get("cpu") == "high", "the first label")
        self.post(phases((5, DISK)), 30)
        expected = {"cpu": "low", "memory": "low", "disk": "high", "cache": "absent", "network": "low"}
        self.assertEqual(self.profile()["levels"], expected)
        self.assertEqual(self.profile()["change_points"], [self.start + 30])
        wait_until(lambda: self.levels() == expected, "the new label")
        plan = wait_until(lambda: self.server.list("plans"), "a plan")[-1]
        self.assertEqual([move["to"] for move in plan["moves"]], ["b"])
        self.assertLess(plan["after"], plan["before"])

    def test_late_samples_take_their_place(self):
        self.post(phases((10, DISK)), 30)
        self.post(phases((30, CPU)))
        self.assertEqual(self.profile()["change_points"], [self.start + 30])
        wait_until(lambda: self.levels().get("disk") == "high", "a label")

    def test_old_samples_show_but_do_not_relabel(self):
        self.post(phases((30, CPU), (30, DISK)), -86400)
        self.assertEqual(self.profile()["levels"]["disk"], "high")
        self.await_a_round()
        self.assertEqual(self.levels(), {})

    def test_a_level_holds_near_its_threshold(self):
        self.post(phases((5, {"cpu": 73}), noise=0))
        wait_until(lambda: self.levels().get("cpu") == "high", "a label")
        self.post(phases((70, {"cpu": 67})), 5)
        self.await_a_round()
        self.assertEqual(self.levels()["cpu"], "high")
        wait_until(lambda: "berth_relabellings_total 2\n" in self.server.get("/metrics").text, "two writes in all")

    def test_turning_relabelling_off_restores_the_declared_levels(self):
        self.post(phases((10, CPU)))
        wait_until(self.levels, "a label")
        self.server.reload(self.config + "[telemetry]\nrelabel = false\n")
        wait_until(lambda: not self.levels(), "the label to go")
        self.assertEqual(self.profile()["levels"]["cpu"], "high")


if __name__ == "__main__":
    unittest.main()
