"""The default chain, on measured matrices, against a spreading scheduler."""
import os
import subprocess
import unittest

import kits
from server import BERTH, ROOT

KIT = kits.require("quality/placement-quality")


class Quality(unittest.TestCase):
    def require(self, measure, floor):
        done = subprocess.run([KIT, measure, "--at-least", str(floor)], cwd=ROOT, env=os.environ | {"BERTH": BERTH})
        self.assertEqual(done.returncode, 0)

    def test_one_plan_comes_near_the_optimum(self):
        self.require("rebalance", 45)

    def test_online_placement_cuts_excess_slowdown(self):
        self.require("online", 38)

    def test_unmeasured_cells_are_estimated(self):
        self.require("complete", 40)

    def test_observations_stand_in_for_a_matrix(self):
        self.require("learn", 29)


if __name__ == "__main__":
    unittest.main()
