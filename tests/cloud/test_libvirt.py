"""The agent beside two real libvirt daemons, whose QEMU emulates in software. Each has namespaces of its own."""
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
import uuid
from contextlib import suppress
from pathlib import Path

from server import BERTH, PATIENCE, Server, node, wait_until, workload

CGROUPS = Path("/sys/fs/cgroup")
if os.geteuid() != 0 or not (CGROUPS / "cpuacct").exists():
    print("Skipped: this test needs root, and cgroup v1.")
    sys.exit(77)

INSTANCE = str(uuid.uuid4())
TREES = ("cpu", "cpuacct", "unified")
# Its memory holds noise, so that a migration takes a while.
DOMAIN = """<domain type='qemu' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
<name>instance-00000001</name><uuid>{uuid}</uuid><memory unit='MiB'>64</memory><vcpu>2</vcpu>
<os><type arch='x86_64'>hvm</type></os><resource><partition>/{partition}</partition></resource>
<devices>
<disk type='network' device='disk'><driver name='qemu' type='raw' cache='none'/><target dev='vda' bus='virtio'/>
<source protocol='nbd'><host transport='unix' socket='{folder}/nbd'/></source></disk></devices>
<qemu:commandline><qemu:arg value='-device'/><qemu:arg value='loader,file={folder}/noise,addr=0x1000000,force-raw=on'/>
</qemu:commandline></domain>"""
SETUP = """set -e
hostname "$1"; for file in hosts passwd group; do mount --bind $file /etc/$file; done
mount --bind etc /etc/libvirt; mount --bind run /run
mount -t tmpfs none /var/lib; mount -t tmpfs none /var/log; mount -t tmpfs none /var/cache
exec libvirtd"""


class Hypervisor:
    def __init__(self, test, name):
        self.test, self.folder = test, test.folder / name
        self.partition = f"berth-{os.getpid()}-{name}.partition"
        for part in ("etc", "run", "sys/fs/cgroup", "var/lib/nova/instances"):
            (self.folder / part).mkdir(parents=True)
        (self.folder / "proc").symlink_to("/proc")
        for tree in (tree for tree in TREES if (CGROUPS / tree).exists()):
            (CGROUPS / tree / self.partition).mkdir()
            test.addCleanup(self.remove_cgroups, CGROUPS / tree / self.partition)
            (self.folder / "sys/fs/cgroup" / tree).symlink_to(CGROUPS / tree / self.partition)
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost\n127.0.0.1 {name}.cloud.test {name}\n")
        # Debian's build looks its own user up, which only the package for a system service makes.
        (self.folder / "passwd").write_text("root:x:0:0::/root:/bin/sh\nlibvirt-qemu:x:64055:64055::/:/bin/false\n")
        (self.folder / "group").write_text("root:x:0:\nlibvirt-qemu:x:64055:\n")
        (self.folder / "etc/libvirtd.conf").write_text(f'host_uuid = "{uuid.uuid4()}"\nauth_unix_rw = "none"\n')
        (self.folder / "etc/qemu.conf").write_text(
            'user = "root"\ngroup = "root"\nsecurity_driver = "none"\nstdio_handler = "file"\nnamespaces = []\n'
            'cgroup_controllers = ["cpu", "cpuacct"]\n')
        self.daemon = test.spawn("unshare", "--mount", "--uts", "sh", "-c", SETUP, "sh", name, cwd=self.folder)
        socket = self.folder / "run/libvirt/libvirt-sock"
        wait_until(socket.exists, "libvirtd")
        self.uri = f"qemu+unix:///system?socket={socket}"
        test.addCleanup(subprocess.run, ["virsh", "-c", self.uri, "destroy", INSTANCE], capture_output=True)
        (self.folder / "domain.xml").write_text(DOMAIN.format(uuid=INSTANCE, partition=self.partition,
                                                              folder=test.folder))

    @staticmethod
    def remove_cgroups(top):
        for folder, _, _ in os.walk(top, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)

    def virsh(self, *arguments):
        return subprocess.check_output(["virsh", "-c", self.uri, *map(str, arguments)], text=True,
                                       timeout=PATIENCE).strip()

    def agent(self, *flags):
        return subprocess.check_output(["nsenter", "--mount", "--uts", "--target", str(self.daemon.pid), BERTH, "agent",
                                        "--root", self.folder, "--interval", "0.2", *flags], text=True,
                                       stderr=subprocess.DEVNULL, timeout=PATIENCE)

    def reports_it(self):
        return INSTANCE in self.agent("--once")


@unittest.skipUnless(shutil.which("libvirtd"), "libvirt is not installed")
class RealLibvirt(unittest.TestCase):
    def spawn(self, *command, **options):
        process = self.enterContext(subprocess.Popen(list(map(str, command)), **options))
        self.addCleanup(process.terminate)
        return process

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="berth-virt-")))
        (self.folder / "noise").write_bytes(os.urandom(24 << 20))
        (self.folder / "disk").write_bytes(b"\xeb\xfe".ljust(510, b"\0")
                                           + b"\x55\xaa".ljust(1 << 20, b"\0"))  # A busy loop.
        self.spawn("qemu-nbd", "-t", "-e", 2, "-f", "raw", "-k", self.folder / "nbd", self.folder / "disk")
        self.source, self.target = Hypervisor(self, "one"), Hypervisor(self, "two")
        self.source.virsh("create", self.source.folder / "domain.xml")

    def the_agent_finds_novas_provider_and_makes_none(self):
        server = self.enterContext(Server())
        flags = ("--url", "http://" + server.address, "--rounds", "8")
        self.source.agent(*flags)
        self.assertEqual(server.list("nodes"), [])
        name = self.source.virsh("hostname")
        self.assertEqual(name, "one.cloud.test")
        server.add_nodes(node(name))
        server.put("/v1/workloads/" + INSTANCE, workload(INSTANCE, 2, node=name)).expect(201)
        self.source.agent(*flags)
        self.assertEqual([each["name"] for each in server.list("nodes")], [name])
        self.assertIn("cpu", server.get(f"/v1/nodes/{name}/telemetry").text)
        metrics = server.get(f"/v1/workloads/{INSTANCE}/telemetry").text
        self.assertEqual([f'"{key}"' in metrics for key in ("cpu", "cpu_wait", "disk_bytes", "blk")],
                         [True, True, False, False])
        self.assertGreater(server.get(f"/v1/workloads/{INSTANCE}/demand")["cores"]["peak"], 0.2)

    def one_host_at_a_time_reports_a_migrating_machine(self):
        migration = self.spawn("virsh", "-c", self.source.uri, "migrate", "--live", "--bandwidth", 1, "--xml",
                               self.target.folder / "domain.xml", "--migrateuri", f"unix://{self.folder}/migration",
                               INSTANCE, self.target.uri)
        wait_until(lambda: migration.poll() is not None or
                   (self.target.virsh("list", "--name")
                    and "migrating" in self.target.virsh("domstate", "--reason", INSTANCE)),
                   "the target's QEMU")
        self.assertEqual((self.source.reports_it(), self.target.reports_it(), migration.poll()), (True, False, None))
        self.source.virsh("migrate-setspeed", INSTANCE, 1000)
        self.assertEqual(migration.wait(PATIENCE), 0)
        self.assertEqual((self.source.reports_it(), self.target.reports_it()), (False, True))

    def test_a_machines_life(self):
        self.the_agent_finds_novas_provider_and_makes_none()
        self.one_host_at_a_time_reports_a_migrating_machine()


if __name__ == "__main__":
    unittest.main()
