"""The default chain, on measured matrices, against a spreading scheduler."""
import os
import subprocess
import unittest

import kits
from server import BERTH, ROOT

KIT = kits.require("quality/placement-quality")


class Quality(unittest.TestCase):
    def test_online_placement_cuts_excess_slowdown(self):
        done = subprocess.run([KIT, "online", "--at-least", "38"], cwd=ROOT, env=os.environ | {"BERTH": BERTH})
        self.assertEqual(done.returncode, 0)

    def test_one_plan_comes_near_the_optimum(self):
        done = subprocess.run([KIT, "rebalance", "--at-least", "45"], cwd=ROOT, env=os.environ | {"BERTH": BERTH})
        self.assertEqual(done.returncode, 0)


if __name__ == "__main__":
    unittest.main()
