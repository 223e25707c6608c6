"""Placement's own cases, and a comparison with the real service."""
import shlex
import subprocess
import unittest

import kits
from postgres import Postgres
from server import BERTH

KIT = kits.require("conformance")
START = shlex.quote(BERTH) + " serve --config {dir}/placement.conf --listen 127.0.0.1:{port} --db {dir}/berth.db"


class Conformance(unittest.TestCase):
    def test_every_case_passes(self):
        self.assertEqual(subprocess.run([KIT / "run", "--start", START]).returncode, 0)

    def test_every_case_passes_on_postgresql(self):
        with Postgres() as postgres:
            # Each server gets a schema named after its shell's process.
            start = f'psql -Xq -c "CREATE SCHEMA s$$" "{postgres.url()}" && exec ' + START
            start = start.replace("{dir}/berth.db", f'"{postgres.url("s$$")}"')
            self.assertEqual(subprocess.run([KIT / "run", "--start", start]).returncode, 0)

    def test_random_histories_agree_with_placement(self):
        self.assertEqual(subprocess.run([KIT / "differential", "--start", START, "--rounds", "5"]).returncode, 0)


if __name__ == "__main__":
    unittest.main()
