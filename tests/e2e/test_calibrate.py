"""`berth calibrate`, with commands that log what happens to them. Nothing here depends on how long they take."""
import csv
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from server import BERTH, PATIENCE, ROOT, Server, run, wait_until

CPUS = sorted(os.sched_getaffinity(0))
# Succeeds in the trial run, so that what follows it happens later.
SECOND_TIME = "if mkdir tried; then exit 0; fi"
# Leaves a process outside its group, and one that ignores SIGTERM.
STUBBORN = "setsid sleep 1000 & a=$!; trap '' TERM; sleep 1000 & echo $$ $a $! > p; mv p pids; wait"


def classes(**commands):
    return "".join(f"[class:{name}]\ncommand = {command}\n" for name, command in commands.items())


class Calibrate(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def calibrate(self, spec, *flags, out="m.csv", status=0):
        (self.folder / "spec.ini").write_text(spec)
        done = run("calibrate", "spec.ini", "--out", out, *flags, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def text(self, name):
        return (self.folder / name).read_text()

    def measured(self):
        rows = csv.DictReader(self.text("m.csv").splitlines())
        return {(row["workload"], name) for row in rows for name in row if name != "workload" and row[name]}

    def assert_nothing_left(self):
        self.assertEqual(list(self.folder.glob("m.*")), [])
        self.assertEqual([pid for pid in self.text("pids").split() if Path("/proc", pid).exists()], [])

    def test_the_server_takes_the_matrix_as_it_is(self):
        progress = self.calibrate(classes(a="true", b="true") + 'name = Web, "big"\n', "--repeats", 3)
        self.assertIn("round 3/3, 3/3 pairs", progress)
        self.assertEqual(len(self.measured()), 4)
        with Server() as server:
            server.put("/v1/matrices/default", self.text("m.csv")).expect(200, 201)
            self.assertEqual(server.get("/v1/matrices/default")["classes"], ["a", 'Web, "big"'])
        hardware, _, *table = self.text("m.spread.csv").splitlines()
        self.assertRegex(hardware, r"^# hardware: .+ CPUs")
        cells = [row for row in csv.DictReader(table) if row["quantity"] == "slowdown"]
        self.assertEqual([row["runs"] for row in cells], ["3"] * 4)
        for row in cells:
            self.assertTrue(0 < float(row["min"]) <= float(row["median"]) <= float(row["max"]), row)

    def test_pins_each_side_and_restarts_the_neighbour(self):
        if len(CPUS) < 2:
            self.skipTest("it takes two CPUs")
        # On the measured side, the second run after the trial is the paired one: it waits for three neighbours.
        (self.folder / "job").write_text(f"""
            cpus=$(awk '/Cpus_allowed_list/ {{print $2}}' /proc/self/status)
            echo "$cpus" >> log
            if [ "$cpus" = {CPUS[1]} ] && [ "$(grep -cx {CPUS[1]} log)" = 3 ]; then
              until [ "$(grep -cx {CPUS[0]} log)" -ge 3 ]; do sleep 0.01; done
            fi""")
        self.calibrate(f"[calibrate]\nmeasured_cpus = {CPUS[1]}\nneighbour_cpus = {CPUS[0]}\nrepeats = 1\n"
                       + classes(a="sh job"))
        log = self.text("log").split()
        self.assertEqual(set(log), {str(CPUS[0]), str(CPUS[1])})
        self.assertEqual(log.count(str(CPUS[1])), 4)
        self.assertGreaterEqual(log.count(str(CPUS[0])), 3)

    def test_both_sides_may_share_a_cpu(self):
        self.calibrate(f"[calibrate]\nmeasured_cpus = {CPUS[-1]}\nneighbour_cpus = {CPUS[-1]}\n"
                       + classes(a="grep Cpus_allowed_list /proc/self/status >> log"))
        self.assertEqual(set(self.text("log").splitlines()), {f"Cpus_allowed_list:\t{CPUS[-1]}"})

    def test_a_budget_covers_every_class_and_leaves_the_rest_empty(self):
        spec = classes(**dict.fromkeys("abcde", "true"))
        self.assertIn("at least 3", self.calibrate(spec, "--budget", 2, status=1))
        for budget, expected in (3, 3), (7, 7), (99, 15):
            with self.subTest(budget):
                self.calibrate(spec, "--budget", budget, "--repeats", 2)
                cells = self.measured()
                self.assertEqual(len({frozenset(cell) for cell in cells}), expected)
                self.assertEqual({a for a, _ in cells}, set("abcde"))
                self.assertEqual(cells, {(b, a) for a, b in cells})

    def test_a_failure_is_named_and_the_old_matrix_stays(self):
        (self.folder / "m.csv").write_text("old")
        message = self.calibrate(classes(good="true", bad=f"{SECOND_TIME}; echo no disk >&2; exit 3"), status=1)
        self.assertRegex(message, r"(?s)berth: the command of 'bad', .*status 3.*no disk")
        self.assertEqual([path.name for path in self.folder.glob("m.*")], ["m.csv"])
        self.assertEqual(self.text("m.csv"), "old")

    def test_a_time_out_leaves_no_process(self):
        message = self.calibrate("[calibrate]\ntimeout = 3\n" + classes(slow=STUBBORN), status=1)
        self.assertRegex(message, "'slow'.* did not end within 3 s")
        self.assert_nothing_left()

    def test_a_signal_leaves_no_process(self):
        (self.folder / "spec.ini").write_text(classes(slow=STUBBORN))
        for number in signal.SIGINT, signal.SIGTERM:
            with self.subTest(number), subprocess.Popen([BERTH, "calibrate", "spec.ini", "--out", "m.csv"], text=True,
                                                        cwd=self.folder, stderr=subprocess.PIPE) as berth:
                wait_until((self.folder / "pids").exists, "the command")
                berth.send_signal(number)
                self.assertIn("interrupted", berth.communicate(timeout=PATIENCE)[1])
                self.assertEqual(berth.returncode, 1)
                self.assert_nothing_left()
                (self.folder / "pids").unlink()

    def test_bad_input_is_refused_before_anything_runs(self):
        job = classes(a="touch ran")
        for spec, out, message in [
            ("", "m.csv", "nothing to measure"),
            (job + job, "m.csv", "spec.ini:3: the class 'a' appears twice"),
            (job + "[class:b]\n", "m.csv", "spec.ini:3: the class 'b' needs"),
            (job + "comand = x\n", "m.csv", "did you mean 'command'"),
            (job + "[clas:b]\n", "m.csv", "spec.ini:3: unknown section"),
            (job + "[calibrate]\nmeasured_cpus = 99999\n", "m.csv", "spec.ini:4: measured_cpus: CPU 99999"),
            (job + "[calibrate]\nneighbour_cpus = 1-0\n", "m.csv", "not a CPU or a range"),
            (job, "absent/m.csv", "cannot write absent/m.csv"),
            (job, ".", "not a regular file"),
            (job, "spec.ini", "the spec itself"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.calibrate(spec, out=out, status=1))
                self.assertEqual([path.name for path in self.folder.iterdir()], ["spec.ini"])

    def test_the_benchmark_runs_the_pairs_that_the_matrix_favours(self):
        (self.folder / "spec.ini").write_text(classes(**dict.fromkeys("abcd", "true")))
        (self.folder / "m.csv").write_text("workload,a,b,c,d\na,2,2,1,2\nb,2,2,2,1\nc,1,2,2,2\nd,2,1,2,2\n")
        printed = subprocess.check_output(
            [sys.executable, ROOT / "bench/real_pairs.py", "--berth", BERTH, "--spec", "spec.ini", "--matrix", "m.csv",
             "--rounds", "2"], cwd=self.folder, text=True, timeout=PATIENCE)
        self.assertRegex(printed, r"(?s)berth pairs a\+c b\+d\n.*of 2 rounds")


if __name__ == "__main__":
    unittest.main()
