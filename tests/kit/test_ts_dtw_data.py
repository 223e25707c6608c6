"""TS-DTW on measured counters."""
import csv
import re
import statistics
import tempfile
import time
import unittest
from collections import defaultdict
from pathlib import Path

import kits
from server import ServerTest, node, run, workload

DATA = kits.require("data")


class PairModel(unittest.TestCase):
    def test_it_beats_the_average_on_classes_left_out(self):
        xeon = DATA / "slowdown-xeon"
        with tempfile.TemporaryDirectory() as folder:
            done = run("train", "slowdown", *sorted(xeon.rglob("*.csv")), "--out", Path(folder, "model"))
        self.assertIn("225 pairs, 15 profiles, 6 counters", done.stderr)
        with_dtw, without, average = map(float, re.findall(r"\d\.\d{4}", done.stderr))
        self.assertLess(max(with_dtw, without), 0.7 * average)


class Nginx(ServerTest):
    config = "[chain:default]\nfilters = resource_fit\nweighers = ts_dtw\n[telemetry]\nwindow = 100\nexpiry = 600\n"

    def test_the_nearest_record_predicts_runs_left_out(self):
        def rows(name):
            return csv.DictReader((DATA / "corunners-nginx" / name).read_text().splitlines())
        series = defaultdict(list)
        for row in rows("series.csv"):
            del row["sample"]
            series[row.pop("run")].append({name: float(value) for name, value in row.items() if value})
        runs = {row["run"]: float(row["slowdown"]) for row in rows("runs.csv") if series[row["run"]]}
        held = list(runs)[::7]
        # As lone applications the records set no trend, so a node's cost is its nearest record's slowdown, less 1.
        records = [{"applications": [{"class": "nginx", "slowdown": slowdown}],
                    "metrics": {metric: [row.get(metric) for row in series[name]] for metric in series[name][0]}}
                   for name, slowdown in runs.items() if name not in held]
        self.server.add_nodes(*map(node, held))
        for name in held:
            self.server.put("/v1/workloads/" + name, workload(name, of="nginx", node=name)).expect(201)
            start = time.time() - 200
            samples = [{"node": name, "time": start + at, "metrics": row} for at, row in enumerate(series[name])]
            self.server.post("/v1/telemetry", {"samples": samples}).expect(202)
        self.server.post("/v1/history", {"records": records}).expect(201)
        ranked = self.server.post("/v1/rank", {"workload": workload("w", of="nginx")})["nodes"]
        error = statistics.mean(abs(entry["cost"] + 1 - runs[entry["node"]]) for entry in ranked)
        median = statistics.median(slowdown for name, slowdown in runs.items() if name not in held)
        baseline = statistics.mean(abs(median - runs[name]) for name in held)
        print(f"{len(ranked)} runs left out: mean error {error:.3f}, and {baseline:.3f} for the median")
        self.assertEqual(len(ranked), len(held))
        self.assertLess(error, baseline)


if __name__ == "__main__":
    unittest.main()
