"""The Boost paper's experiment, simulated."""
import csv
import tempfile
import unittest
from pathlib import Path

from server import run


class Simulation(unittest.TestCase):
    def simulate(self, settings):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "s.ini").write_text("[simulation]\nkind = boost\n[boost]\nruns = 1\n" + settings)
        return run("simulate", self.folder / "s.ini", "--report", self.folder)

    def results(self, settings):
        done = self.simulate(settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = csv.DictReader((self.folder / "results.csv").read_text().splitlines())
        return {row.pop("way"): {key: float(cell) for key, cell in row.items() if cell} for row in rows}

    def test_the_lock_is_held_for_the_decisions_and_power_follows_use(self):
        rows = self.results("days = 3\ngaps_s = 100\ntask_decision_s = 0\njob_decision_s = 10\nstart_fill = 0\n")
        locked = rows["pessimistic"]
        self.assertAlmostEqual(locked["locked_percent"], 11, delta=1.5)  # 1.1 jobs of 10 s in each 100 s.
        self.assertAlmostEqual(locked["scheduling_s"] - locked["whole_queue_s"], 10, delta=0.11)
        self.assertEqual((locked["conflicts"], rows["optimistic"]["locked_percent"]), (0, 0))
        self.assertGreater(rows["optimistic"]["conflicts"], 0)
        # Beside 1,000 idle machines, batch jobs fill 12.15 on average and service jobs 7.5, at 260 W each.
        self.assertAlmostEqual(locked["energy_mwh"], 1019.65 * 260 * 72 / 1e6, delta=0.1)

    def test_boost_leaves_the_way_that_cannot_keep_up(self):
        rows = self.results("days = 2\ngaps_s = 30\nfavoured_machines = 1000\nperiods_s = 60\ntask_decision_s = 0.1\n")
        for name in "boost", "boost every 60 s":
            self.assertGreater(rows[name]["optimistic_percent"], 50)
            self.assertLess(rows[name]["scheduling_s"], 0.7 * rows["pessimistic"]["scheduling_s"])

    def test_the_ablation_leaves_out_one_assumption_at_a_time(self):
        whole = self.results("days = 1\ngaps_s = 100\nablation_gaps_s = 100\nmachines = 300\n")
        rows = {row["left_out"]: row for row in csv.DictReader((self.folder / "ablation.csv").read_text().splitlines())}
        for name in "pessimistic", "optimistic", "boost":
            self.assertEqual(float(rows["nothing"][name + "_s"]), whole[name]["scheduling_s"])
        # Nothing conflicts under the lock, and an optimistic scheduler gets no offers.
        self.assertEqual(rows["all or nothing"]["pessimistic_s"], rows["nothing"]["pessimistic_s"])
        self.assertEqual(rows["offers"]["optimistic_s"], rows["nothing"]["optimistic_s"])
        for cheaper in "all or nothing", "packing":
            self.assertLess(float(rows[cheaper]["optimistic_s"]), whole["optimistic"]["scheduling_s"])

    def test_a_task_that_fits_nowhere_times_out(self):
        rows = self.results("days = 0.1\ngaps_s = 100\nmachines = 2\nmachine_millicores = 100\n")
        self.assertEqual({row["timed_out_percent"] for row in rows.values()}, {100})

    def test_bad_settings_name_their_line(self):
        for settings in "gaps_s = 0", "gaps_s = 0.001", "schedulers = 0", "peak_watts = 1", "machins = 3":
            self.assertIn("s.ini:5", self.simulate(settings).stderr)


if __name__ == "__main__":
    unittest.main()
