"""QoE models on measured data: trained on the first 70%, and tested on the rest."""
import sys
import unittest

import kits
from server import ROOT

DATA = kits.require("data")
sys.path.append(str(ROOT / "bench"))
from qoe_quality import measure  # noqa: E402


class Accuracy(unittest.TestCase):
    def test_frame_rate_is_within_the_goal(self):
        self.assertLessEqual(measure(DATA / "qoe-video-kth/samples.csv", "frames_per_s", "default"), 2.6)

    def test_each_model_is_far_better_than_the_mean(self):
        for path, target, models in [("qoe-video-kth/samples.csv", "frames_per_s", ["ridge", "lstm"]),
                                     ("qoe-web-acme/beside_iot.csv", "response_ms", ["trees"])]:
            baseline = measure(DATA / path, target, "mean")
            for model in models:
                with self.subTest(model):
                    self.assertLess(measure(DATA / path, target, model), 0.6 * baseline)


if __name__ == "__main__":
    unittest.main()
