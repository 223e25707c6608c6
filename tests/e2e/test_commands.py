"""The commands other than `serve`."""
import re
import tempfile
import unittest
from pathlib import Path

from capped import SANITIZED
from server import Server, node, run, workload

BOTH_KINDS = {"resource_fit", "complementarity", "interference", "qoe_threshold", "affinity"}
# A file's text, and a pattern for what follows its name in the error.
BAD_CONFIGURATION = [
    ("[api]\n\nauth_stratgy = none\n", ":3.*auth_strategy"),
    ("[api]\nauth_strategy = tokn\n", ":2.*token"),
    ("[api]\nlisten = nowhere\n", ":2.*HOST:PORT"),
    ("[chain:x]\nfilters = resource_fit, trait\n", ":2.*traits"),
    ("[chain:x]\nweighers = resource_fit:lots\n", ":2.*multiplier"),
    ("[chain:x]\ncomplementarity.mod = paper\n", ":2.*mode"),
    ("[chain:x]\nresource_fit.strategy = pak\n", ":2.*pack"),
    ("threads = 2\n", ":1.*section"),
]


class Commands(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def berth(self, *arguments, status=0):
        done = run(*arguments, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status else done.stdout

    def test_demo_plans_for_a_dense_fleet_and_compares_the_layouts(self):
        output = self.berth("demo", "--no-serve")
        before, after = (max(map(float, re.findall(r"^host-\d .* ([\d.]+)$", part, re.M)))
                         for part in output.split("After the moves"))
        self.assertGreater(before, 1.3)
        self.assertRegex(output.split("After the moves")[0], r"(?s)% +cpu .* 1\d\d% +memory ")
        if not SANITIZED:  # The plan's time limit cuts it short there.
            self.assertNotRegex(output.split("After the moves")[1], r" 1\d\d% ")
            self.assertLess(after - 1, (before - 1) / 2)
        self.assertRegex(output, r"balanced.* 3\.175")
        self.assertRegex(output, r"paper's rule +w1 w6 w7 +w2 w5 w8 +w3 w4 +2\.61[34]")
        self.assertRegex(output, r"as a batch.* 2\.258")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_plugins_lists_those_built_in(self):
        filters, weighers = ({line.split()[0] for line in part.splitlines() if line.startswith(" ")}
                             for part in self.berth("plugins").split("Weighers\n"))
        self.assertLessEqual(BOTH_KINDS | {"traits", "zone", "max_workloads"}, filters)
        self.assertLessEqual(BOTH_KINDS, weighers)

    def test_later_files_override_and_foreign_sections_are_ignored(self):
        (self.folder / "a.conf").write_text("[libvirt]\nvirt_type = kvm\n[chain:x]\nweighers = resource_fit:2\n")
        (self.folder / "b.conf").write_text("[chain:x]\nweighers = resource_fit:3\n")
        self.assertRegex(self.berth("check-config", "a.conf", "b.conf"), r"chain x\n.*\n  weighers: resource_fit:3\b")

    def test_bad_configuration_is_named_by_file_and_line(self):
        for text, named in BAD_CONFIGURATION:
            with self.subTest(text=text):
                (self.folder / "bad.conf").write_text(text)
                self.assertRegex(self.berth("check-config", "bad.conf", status=1), r"bad\.conf" + named)
        self.assertIn("absent.conf", self.berth("check-config", "absent.conf", status=1))

    def test_a_backup_of_a_running_server_can_be_served(self):
        restored = Server()
        self.addCleanup(restored.close)
        with Server() as server:
            server.add_nodes(node("n"))
            server.schedule(workload("w")).expect(201)
            self.berth("db", "backup", "--db", server.database, restored.database)
            self.berth("db", "backup", "--db", server.database, restored.database, status=1)
            self.assertIn("sound", self.berth("db", "check", restored.database))
            self.assertEqual(restored.start().state(), server.state())

    def test_check_refuses_what_is_no_ledger(self):
        (self.folder / "junk.db").write_text("not a database\n" * 1000)
        self.assertTrue(self.berth("db", "check", "junk.db", status=1))
        self.assertTrue(self.berth("db", "check", "absent.db", status=1))
        self.assertFalse((self.folder / "absent.db").exists())

    def test_wrong_usage(self):
        self.berth("token", "x", "--role", "king", status=2)
        self.berth("frobnicate", status=2)


if __name__ == "__main__":
    unittest.main()
