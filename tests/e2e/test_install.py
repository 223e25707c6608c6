"""berth as a user gets it: installed into a prefix or unpacked from the .deb, away from the checkout, without root."""
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from guides import run_guide
from kits import SKIPPED
from server import BERTH, PATIENCE, ROOT, Server, node, wait_until
from unprivileged import AS_USER, give_to_user

BUILD = Path(BERTH).parent
UNITS = "lib/systemd/system"
PLUGIN_CHAIN = "[chain:memory]\nfilters = resource_fit\nweighers = memory_spread\nmemory_spread.exponent = 3\n"


def shell(*command, **options):
    done = subprocess.run(list(map(str, command)), text=True, timeout=PATIENCE, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def needs(*programs):
    return unittest.skipUnless(all(map(shutil.which, programs)), "it needs " + " and ".join(programs))


class InstalledServer(Server):
    """Runs a unit's command line, in a folder that stands for its state directory."""

    def __init__(self, command, config):
        super().__init__(config)
        give_to_user(self.folder)
        self.command = command + ["--listen", "127.0.0.1:0"] + (["--config", self.config] if config else [])

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log, env={}, **AS_USER)
        self.port = int(self.wait_for_log(r"listening on http://127\.0\.0\.1:(\d+)\n")[1])
        return self


class Installed:
    """What holds for both ways. `prefix` is where the files are, and `root` goes before the paths that they name."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="berth install ")))
        cls.folder.chmod(0o755)
        cls.install()

    def unit_values(self, unit, key):
        return re.findall(rf"^{key}=(.*)", (self.prefix / UNITS / unit).read_text(), re.M)

    def unit_commands(self, unit, key):
        return [[self.root + word if re.match("/.*berth", word) else word for word in shlex.split(line)]
                for line in self.unit_values(unit, key)]

    def serve(self, config=None):
        return self.enterContext(InstalledServer(self.unit_commands("berth.service", "ExecStart")[0], config))

    def test_the_units_command_lines_serve_place_reload_and_report(self):
        server = self.serve()
        example = self.prefix / "share/berth/etc/example"
        server.post("/v1/nodes", (example / "nodes.csv").read_text()).expect(201)
        server.put("/v1/matrices/default", (example / "matrix.csv").read_text()).expect(200, 201)
        # Only the sample configuration has this chain.
        placed = server.schedule({"name": "web", "class": "w1", "resources": {"VCPU": 2}}, "?chain=strict").expect(201)
        self.assertEqual(server.layout(), {"web": placed["node"]})
        self.assertNotEqual(server.database.stat().st_uid, 0)
        for file in re.findall(r'"(ui/[\w.]+)"', server.get("/ui").expect(200).text) + ["ui/fleet.js"]:
            server.get("/" + file).expect(200)
        self.assertEqual(sum(each["workloads"] for each in server.get("/v1/overview")["nodes"]), 1)

        for command in self.unit_commands("berth.service", "ExecReload"):
            shell(*command, cwd=server.folder, env={"MAINPID": str(server.process.pid)}, **AS_USER)
        server.wait_for_log("reloaded the configuration")

        [[*agent, flags]] = self.unit_commands("berth-agent.service", "ExecStart")
        [environment] = self.unit_values("berth-agent.service", "EnvironmentFile")
        self.assertIn(f'\n{flags[1:]}=""\n', Path(self.root + environment).read_text())
        shell(*agent, "--url", "http://" + server.address, "--node", "host", "--interval", 0.1, "--rounds", 2,
              "--discover", "none", cwd=server.folder, **AS_USER)
        wait_until(lambda: "cpu" in server.get("/v1/nodes/host/telemetry").json.get("metrics", {}), "a sample")

    def test_the_first_guide(self):
        guide = self.prefix / "share/doc/berth/docs/first-hour.md"
        self.assertIn("WORST_SLOWDOWN", run_guide(guide, self.serve(), self.prefix / "bin/berth", self.folder))

    def test_the_manuals_links_lead_somewhere(self):
        manual = self.prefix / "share/doc/berth"
        links = [(page, link) for page in [manual / "README.md", *manual.glob("docs/*.md")]
                 for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
        self.assertTrue(links)
        # The package's LICENSE leads to the system's copy, which is not unpacked with it.
        self.assertEqual([(page.name, link) for page, link in links if not os.path.lexists(page.parent / link)], [])

    def test_no_text_names_the_checkout(self):
        texts = [path for path in self.prefix.rglob("*") if path.is_file() and path.name != "berth"]
        self.assertEqual([path for path in texts if os.fsencode(f"{ROOT}/core") in path.read_bytes()
                          or os.fsencode(f"{BUILD}/generated") in path.read_bytes()], [])


class Prefix(Installed, unittest.TestCase):
    root = ""

    @classmethod
    def install(cls):
        cls.prefix = cls.folder / "prefix"
        shell("cmake", "--install", BUILD, "--prefix", "prefix", cwd=cls.folder, umask=0o022)

    def test_a_second_install_keeps_the_configuration(self):
        stage = self.folder / "stage"
        config = stage / "etc/berth/berth.conf"
        config.parent.mkdir(parents=True)
        config.write_text("# mine\n")
        shell("cmake", "--install", BUILD, "--prefix", "/usr", env=os.environ | {"DESTDIR": str(stage)})
        self.assertEqual(config.read_text(), "# mine\n")
        self.assertIn('"/usr/bin/berth" serve --config "/etc/berth/berth.conf"',
                      (stage / "usr" / UNITS / "berth.service").read_text())

    @needs("systemd-analyze")
    def test_the_units_are_valid_and_hardened(self):
        # The threshold is of 100, where less is safer.
        for name, threshold in ("berth.service", 15), ("berth-agent.service", 30):
            unit = self.prefix / UNITS / name
            self.assertNotIn(name, shell("systemd-analyze", "verify", "--man=no", unit))
            shell("systemd-analyze", "security", "--offline=true", f"--threshold={threshold}", unit)


@needs("dpkg-deb", "dpkg-shlibdeps", "file")
class Package(Installed, unittest.TestCase):
    @classmethod
    def install(cls):
        shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder, umask=0o022)
        [cls.package] = cls.folder.glob("berth_*.deb")
        cls.root = str(cls.folder / "root")
        cls.prefix = Path(cls.root, "usr")
        shell("dpkg-deb", "--raw-extract", cls.package, cls.root, umask=0o022)

    def test_it_names_its_libraries_and_configuration_and_is_stripped(self):
        depends = shell("dpkg-deb", "--field", self.package, "Depends")
        for library in "libc6", "libjemalloc", "libpq", "libsqlite3", "libssl", "libsvm", "libxgboost":
            self.assertIn(library, depends)
        self.assertEqual(set(Path(self.root, "DEBIAN/conffiles").read_text().split()),
                         {str(path).removeprefix(self.root) for path in Path(self.root).glob("etc/*/*")})
        self.assertRegex(shell("dpkg-deb", "--field", self.package, "Maintainer"), r"^.+ <.+@.+(?<!invalid)>$")
        self.assertIn(", stripped", shell("file", self.prefix / "bin/berth"))
        for name in "doc/berth/copyright", "doc/berth/notices/libcli11", "man/man1/berth.1.gz":
            self.assertTrue((self.prefix / "share" / name).is_file(), name)

    # The harder case of the two: the program is stripped, and the CMake package is not where it was made for.
    def test_the_example_plugin_builds_against_the_headers_and_decides(self):
        build = self.folder / "plugin"
        build.mkdir()
        user = {"cwd": give_to_user(build), "env": {"PATH": os.environ["PATH"]}} | AS_USER
        shell("cmake", self.prefix / "share/berth/examples/memory_spread", "-G", "Ninja",
              f"-DCMAKE_PREFIX_PATH={self.prefix}", **user)
        self.assertIn(f"berth_DIR:PATH={self.prefix}", (build / "CMakeCache.txt").read_text())
        shell("cmake", "--build", ".", **user)
        server = self.serve(f"[plugins]\nlibraries = {build}/memory_spread.so\n{PLUGIN_CHAIN}")
        server.add_nodes(node("small", resources={"MEMORY_MB": 1000}), node("large", resources={"MEMORY_MB": 2000}))
        placed = server.schedule({"resources": {"MEMORY_MB": 1000}}, "?chain=memory&explain=true").expect(201)
        self.assertEqual([(each["node"], each["weighers"]) for each in placed["explain"]["nodes"]],
                         [("large", {"memory_spread": 0.125}), ("small", {"memory_spread": 1})])


if __name__ == "__main__":
    cache = BUILD / "CMakeCache.txt"
    if not os.access(cache, os.W_OK) or re.search(r"^BERTH_SANITIZE:\w+=.", cache.read_text(), re.M):
        print("Skipped: this test installs from a build folder of your own, without sanitizers.")
        sys.exit(SKIPPED)
    unittest.main()
