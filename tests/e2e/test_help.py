"""--help and --version on every command, and the man page against them."""
import re
import shutil
import subprocess
import sys
import unittest

from server import PATIENCE, ROOT, run

MAN_PAGE = ROOT / "packaging/berth.1.in"
FLAG = r"--[a-z][a-z-]*"


def walk(*command):
    """Yields the command and each one below it, with its help and whether it is a leaf."""
    done = run(*command, "--help")
    assert (done.returncode, done.stderr) == (0, ""), (command, done)
    below = re.findall(r"^  (\S+)", done.stdout.partition("Subcommands:")[2], re.M)
    yield command, done.stdout, not below
    for name in below:
        yield from walk(*command, name)


def python(*arguments, cwd):
    return subprocess.run([sys.executable, "-B", *arguments], cwd=cwd, stdout=subprocess.PIPE, text=True, check=True,
                          timeout=PATIENCE).stdout


class Help(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.commands = list(walk())
        cls.version = run("--version").stdout

    def test_every_command_has_its_own_help_and_the_version(self):
        self.assertIn(("db", "backup"), [command for command, _, _ in self.commands])
        self.assertRegex(self.version, r"^berth \d+\.\d+\.\d+ \(build \w+\)\n$")
        for command, text, _ in self.commands:
            with self.subTest(command=command):
                self.assertIn(" ".join(("Usage: berth", *command, "[OPTIONS]")), text)
                done = run(*command, "--version")
                self.assertEqual((done.returncode, done.stdout), (0, self.version))

    def test_help_and_version_work_as_words_too(self):
        self.assertEqual(run("version").stdout, self.version)
        self.assertEqual(run("help", "db", "backup").stdout, run("db", "backup", "-h").stdout)
        self.assertEqual(run().stdout, self.commands[0][1])

    def test_the_man_page_has_every_command_and_flag_and_no_other(self):
        sections = re.findall(r"^\.SS berth ([^\n]+)(.*?)(?=^\.S[SH])", MAN_PAGE.read_text().replace(r"\-", "-"),
                              re.M | re.S)
        described = {name: set(re.findall(FLAG, text)) for name, text in sections}
        offered = {" ".join(command): set(re.findall(FLAG, " ".join(re.findall(r"^  (\S+)", text, re.M))))
                   - {"--help", "--version"} for command, text, is_leaf in self.commands if is_leaf}
        self.assertEqual(described.keys(), offered.keys())
        for name, flags in offered.items():
            self.assertEqual(described[name], flags, name)

    @unittest.skipUnless(shutil.which("groff"), "it needs groff")
    def test_the_man_page_is_well_formed(self):
        done = subprocess.run(["groff", "-man", "-Tutf8", "-ww", "-z", MAN_PAGE], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_the_benchmarks_explain_themselves(self):
        scripts = [path for path in (ROOT / "bench").glob("*.py") if "__main__" in path.read_text()]
        self.assertTrue(scripts)
        for script in scripts:
            self.assertIn("usage: " + script.name, python(script, "--help", cwd=ROOT))


if __name__ == "__main__":
    unittest.main()
