"""The default chain, on measured matrices and on real CPU traces, against a spreading scheduler."""
import os
import subprocess
import time
import unittest

import kits
from history import HOUR
from server import BERTH, ROOT
from shifted_clock import ShiftedClock

KIT = kits.require("quality/placement-quality")
UNLABELLED = kits.require("quality/unlabelled-fleet")
CROWDED = kits.require("quality/crowded-fleet")
FULL = kits.require("quality/full-fleet")
SIZES = kits.require("quality/right-sizes")
CASES = [kits.require(f"cases/{name}") for name in ("demand", "plans", "migrations", "capacity", "files", "safety",
                                                    "inputs", "resources", "upkeep", "answers")]


class Quality(unittest.TestCase):
    def passes(self, *command):
        self.assertEqual(subprocess.run(command, cwd=ROOT, env=os.environ | {"BERTH": BERTH}).returncode, 0)

    def passes_on_the_hour(self, *command):
        """These figures move by a few points with the minute at which the history ends."""
        clock = ShiftedClock(self)
        clock.shift(-int(time.time()) % HOUR)
        with clock.environment:
            self.passes(*command)

    def require(self, measure, floor):
        self.passes(KIT, measure, "--at-least", str(floor))

    def test_the_cases_hold(self):
        for cases in CASES:
            self.passes(cases)

    def test_consolidation_frees_hosts(self):
        self.passes_on_the_hour(UNLABELLED, "consolidate", "--only", "berth", "--at-least", "56")

    def test_balance_evens_hosts_out(self):
        self.passes_on_the_hour(UNLABELLED, "balance", "--only", "berth", "--at-least", "69")

    def test_a_plan_from_history_alone_removes_the_wait(self):
        self.passes_on_the_hour(UNLABELLED, "repair", "--only", "berth", "--at-least", "70")

    def test_arrivals_with_no_class_wait_less(self):
        self.passes_on_the_hour(UNLABELLED, "arrive", "--only", "berth", "--at-least", "43")

    def test_one_plan_removes_every_kind_of_shortage(self):
        self.passes_on_the_hour(CROWDED, "--only", "berth", "--at-least", "60", "57", "54")

    def test_full_fleets_are_kept_up(self):
        self.passes(FULL, "consolidate", "--at-least", "43")
        self.passes(FULL, "defragment", "--at-least", "98")
        self.passes(FULL, "maintain", "--at-most", "40", "2570", "0")

    def test_advice_saves_vcpus_and_squeezes_few(self):
        self.passes_on_the_hour(SIZES, "--need", "36", "1.5")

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
