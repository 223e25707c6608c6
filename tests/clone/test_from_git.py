"""A build from a git URL by the manual's steps, installed, with the clone gone, runs the first guide."""
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from guides import run_guide
from server import ROOT, Server


class FromGit(unittest.TestCase):
    def test_the_last_commit_builds_installs_and_runs_the_first_guide(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), folder / "clone"], check=True)
        for command in ["scripts/build"], ["cmake", "--install", "build", "--prefix", folder / "prefix"]:
            subprocess.run(command, cwd=folder / "clone", check=True)
        shutil.rmtree(folder / "clone")
        berth = folder / "prefix/bin/berth"
        with mock.patch("server.BERTH", str(berth)), Server() as server:
            self.assertEqual(server.process.args[0], str(berth))
            guide = folder / "prefix/share/doc/berth/docs/first-hour.md"
            self.assertIn("WORST_SLOWDOWN", run_guide(guide, server, berth, folder))


if __name__ == "__main__":
    unittest.main()
