"""The start of the Azure trace, with measured pairs and triples as the truth."""
import csv
import tempfile
import unittest
from pathlib import Path

import kits
from server import ROOT, run

DATA = kits.require("data")


class Azure(unittest.TestCase):
    def test_the_default_chain_beats_spreading(self):
        for name in ("azure-xeon.ini", "azure-esp.ini"):
            with self.subTest(name), tempfile.TemporaryDirectory() as folder:
                text = (ROOT / "bench/scenarios" / name).read_text().replace("../data", str(DATA))
                scenario = Path(folder, name)
                scenario.write_text(text + "[simulation]\npolicies = spread, default\nduration_s = 172800\n")
                done = run("simulate", scenario, "--report", folder)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertIn("81362 requests", done.stdout)
                spread, default = csv.DictReader(Path(folder, "results.csv").read_text().splitlines())
                self.assertLess(float(default["mean_slowdown"]), float(spread["mean_slowdown"]))
                self.assertEqual(default["refusals"], "0")


if __name__ == "__main__":
    unittest.main()
