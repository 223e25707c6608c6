"""`berth train qoe` and `berth predict`, on made-up rows."""
import json
import math
import random
import tempfile
import unittest
from datetime import datetime, timedelta
from pathlib import Path

from server import run


def samples(count=120, seed=1):
    """QoE falls with the CPU's mean over three rows, so a model needs the rows in order."""
    rng = random.Random(seed)
    cpu = [rng.randrange(100) for _ in range(count + 2)]
    return [{"time": at, "cpu": cpu[at + 2], "noise": rng.randrange(100), "qoe": round(5 - sum(cpu[at:at + 3]) / 75, 2)}
            for at in range(count)]


def without(rows, *names):
    return [{name: value for name, value in row.items() if name not in names} for row in rows]


class QoeModel(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = self.folder / "model"

    def write(self, rows, name="data.csv"):
        lines = [rows[0], *(row.values() for row in rows)]
        (self.folder / name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
        return self.folder / name

    def train(self, rows, *options, model=("--model", "ridge")):
        done = run("train", "qoe", self.write(rows), *options, *model, "--out", self.model)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr

    def predict(self, rows):
        done = run("predict", self.model, self.write(rows))
        self.assertEqual(done.returncode, 0, done.stderr)
        return [float(line) for line in done.stdout.split()[1:]]

    def error(self):
        rows = samples(40, seed=9)
        return math.dist(self.predict(without(rows, "qoe"))[2:], [row["qoe"] for row in rows[2:]]) / math.sqrt(38)

    def test_it_compares_models_and_keeps_a_good_one(self):
        progress = self.train(without(samples(60), "noise"), model=())
        for name in ("ridge", "trees", "blend of .*"):
            self.assertRegex(progress, name + r": validation RMSE \d")
        self.assertLess(self.error(), 0.25)

    def test_predictions_are_causal_and_need_only_the_features(self):
        self.train(samples())
        rows = samples(50, seed=2)
        whole = self.predict(rows)
        self.assertEqual(self.predict(rows[:20]), whole[:20])
        self.assertEqual(self.predict([{"NOISE": row["noise"], "qoe": "?", "Cpu": row["cpu"]} for row in rows]), whole)
        odd = self.predict([{**row, "cpu": ("", 1e15, -1e15)[row["time"] % 3]} for row in rows])
        self.assertEqual([0.5 < value < 5 for value in odd], [True] * 50)
        self.assertIn("no column 'cpu'", run("predict", self.model, self.write(without(rows, "cpu"))).stderr)

    def test_a_gap_starts_a_new_window(self):
        self.train(samples())
        rows = [{**row, "time": row["time"] + 500 * (row["time"] >= 10)} for row in samples(20, seed=2)]
        self.assertEqual(self.predict(rows)[10:], self.predict(rows[10:]))

    def test_shuffled_rows_with_dates_give_the_same_model(self):
        self.train(samples())
        expected = self.model.read_text()
        rows = [{**row, "time": datetime(2024, 2, 28, 23, 59) + timedelta(seconds=row["time"])} for row in samples()]
        random.Random(1).shuffle(rows)
        self.train(rows)
        self.assertEqual(self.model.read_text(), expected)

    def test_runs_in_one_file_or_several_stay_apart(self):
        first, second = ([{**row, "qoe": row["qoe"] if row["time"] % 2 else ""} for row in samples(80, seed)]
                         for seed in (1, 2))
        self.assertIn("80 rows with a target in 2 runs", self.train(first + second))
        self.assertLess(self.error(), 0.15)
        expected = self.model.read_text()
        self.train(first, self.write(second, "second.csv"))
        self.assertEqual(self.model.read_text(), expected)

    def test_useless_columns_are_skipped_with_a_note(self):
        rows = [{**row, "host": "a", "cores": 4, "blank": "", "run": row["time"] // 4,
                 "sent": 1_700_000_000 + 3 * row["time"]} for row in samples()]
        progress = self.train(rows, "--ignore", "Noise")
        for name in ("host", "cores", "blank", "run", "sent"):
            self.assertIn(f"skipped '{name}'", progress)
        self.assertEqual(json.loads(self.model.read_text())["model"]["features"], ["cpu"])

    def test_clients_scores_fold_into_one_label(self):
        # Scores of 5 and 3 have a mean of 4 and a fairness of 0.5.
        rows = [{"busy": at % 2, "a": 5, "b": 3 if at % 2 else ""} for at in range(60)]
        self.train(rows, "--target", "a,b")
        self.assertEqual([round(value, 1) for value in self.predict(rows)[-2:]], [5, 2])

    def test_bad_input_is_named_and_writes_nothing(self):
        rows = samples()
        for data, options, message in [
            (rows[:10], [], "too little data: 10 rows"),
            (without(rows, "qoe"), [], "--target COLUMN"),
            (rows, ["--target", "qoo"], "no column 'qoo' for --target; did you mean 'qoe'"),
            (rows, ["--time", "clock"], "no column 'clock' for --time"),
            (rows, ["--target", "qoe,cpu"], "line 2, column 'cpu'"),
            (rows, ["--ignore", "cpu,noise"], "nothing to learn from"),
            ([{**row, "qoe": 3} for row in rows], [], "the target is 3 in every row"),
            (rows + [{**rows[0], "cpu": "high"}], [], "data.csv: line 122, column 'cpu'"),
            (rows + [{**rows[0], "time": "noon"}], [], "'noon' is no time"),
        ]:
            with self.subTest(message):
                self.assertIn(message, run("train", "qoe", self.write(data), *options, "--out", self.model).stderr)
                self.assertFalse(self.model.exists())


if __name__ == "__main__":
    unittest.main()
