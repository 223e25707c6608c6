"""IADA on the authors' data, and change points that people marked."""
import csv
import json
import sys
import tempfile
import unittest
from pathlib import Path
from statistics import mean

import kits
from server import ROOT, run

DATA = kits.require("data")
sys.path.append(str(ROOT / "bench"))
import iada_quality as quality  # noqa: E402

quality.DATA = DATA


class Iada(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_change_points_come_near_the_published_score(self):
        own, published = map(mean, zip(*quality.f1_scores().values()))
        self.assertGreater(own, published - 0.05)

    def test_every_splice_is_found_with_few_false_ones(self):
        for shuffled in (False, True):
            counts = quality.splices(self.folder, shuffled)
            self.assertEqual(counts["found"], counts["splices"])
            self.assertLess(counts["false"], counts["splices"] / 3)

    def test_the_classifier_knows_its_training_data_and_the_traces(self):
        model = quality.train(self.folder)
        self.assertGreater(quality.training_accuracy(model), 0.98)
        for kind in ("cpu", "memory"):
            labels = quality.labels_of_traces(model, kind)
            self.assertGreater(labels[kind] / labels.total(), 0.75, labels)
        profile = json.loads(run("profile", DATA / "intp-iada/traces/cpu_3.csv", "--model", model).stdout)
        self.assertEqual({interval["levels"]["disk"] for interval in profile["intervals"]}, {"absent"})

    def test_following_changes_beats_the_fixed_schedules(self):
        text = (ROOT / "bench/scenarios/iada.ini").read_text().replace("../data", str(DATA))
        (self.folder / "iada.ini").write_text(text + "[iada]\nhosts = 12\ntrials = 2\n")
        done = run("simulate", self.folder / "iada.ini", "--report", self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = csv.DictReader((self.folder / "results.csv").read_text().splitlines())
        slowdown = {row["policy"]: float(row["mean_slowdown"]) for row in rows}
        self.assertLess(slowdown["IADA"], min(slowdown[name] for name in ("EVEN", "CIAPA", "Segmented")))


if __name__ == "__main__":
    unittest.main()
