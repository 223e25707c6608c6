"""What the agent makes of the kernel's files, on made-up hosts, and of a real node-exporter."""
import hashlib
import os
import re
import shutil
import subprocess
import time
import unittest

from host_tree import Agent, HostTree, diskstats, net_dev, proc_stat, psi
from server import Server, node, run, wait_until

INSTANCE = "6f1c2a3b-1111-4222-8333-444455556666"
POD = "0a1b2c3d-aaaa-4bbb-8ccc-ddddeeeeffff"
OTHER_POD = "11111111-2222-4333-8444-555555555555"
MACHINE = r"machine.slice/machine-qemu\x2d1\x2dinstance\x2d0000001d.scope"
QEMU = "\0".join(["qemu-kvm", "-name", "guest=instance-0000001d,debug-threads=on", "-smp", "2,sockets=2",
                  "-uuid", INSTANCE, ""])


class Sources(unittest.TestCase):
    def watch(self, host, *flags, **options):
        return self.enterContext(host.agent("--dry-run", *flags, interval=0.15, **options))

    def assert_near(self, found, **expected):
        for name, value in expected.items():
            self.assertAlmostEqual(found[name], value, delta=0.1 * value, msg=name)

    def add_machine(self, host):
        host.cgroup(MACHINE, files={"cgroup.procs": "", "libvirt/emulator/cgroup.procs": "77\n",
                                    "libvirt/vcpu0/cgroup.threads": "78\n"})
        host.write({"proc/77/cmdline": QEMU,
                    "run/libvirt/qemu/instance-0000001d.xml": "<target dev='vda' bus='virtio'/><target dev='tap1'/>"})

    def test_finds_machines_pods_and_scopes(self):
        host = HostTree(self)
        self.add_machine(host)
        slice_ = f"kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{POD.replace('-', '_')}.slice"
        for path in (slice_, slice_ + "/cri-containerd-1.scope", f"kubepods/besteffort/pod{OTHER_POD}", "init.scope",
                     "system.slice/backup.scope", "system.slice/ssh.service", "user.slice/session-3.scope"):
            host.cgroup(path)
        for flags, names in (([], {INSTANCE, POD, OTHER_POD, "backup"}), (["--discover", "libvirt"], {INSTANCE}),
                             (["--cgroup", "system.slice/*.service"], {"ssh.service"}),
                             (["--cgroup", "db=/sys/fs/cgroup/init.scope/", "--discover", "Pods"],
                              {"db", POD, OTHER_POD})):
            self.assertEqual(set(self.watch(host, *flags).round()[1]), names | {None}, flags)

    def test_cpu_is_a_share_of_what_a_workload_may_use(self):
        host = HostTree(self)
        self.add_machine(host)
        limits = {"free": {"cpu.max": "max 100000\n", "cpuset.cpus.effective": "0-7\n"}, "half/inner": {},
                  "quota": {"cpu.max": "50000 100000\n"}, "pinned": {"cpuset.cpus.effective": "0-2,5\n"}}
        host.write({"sys/fs/cgroup/half/cpu.max": "50000 100000\n"})
        for path, files in limits.items():
            host.cgroup(path, files=files)
        agent = self.watch(host, "--discover", "libvirt", *(f"--cgroup={path}" for path in limits))
        totals = agent.totals(lambda: [host.cgroup(path, 20_000) for path in (*limits, MACHINE)])
        self.assert_near({name: metrics["cpu"] for name, metrics in totals.items() if name},
                         free=0.25, quota=4, inner=4, pinned=0.5, **{INSTANCE: 1})
        agent = self.watch(host, "--cgroup", "free", "--scale", 1)
        self.assert_near(agent.totals(lambda: host.cgroup("free", 40_000))["free"], cpu=2)

    def test_disk_network_and_pressure_in_v2(self):
        host = HostTree(self)
        self.add_machine(host)
        host.link("proc/90/ns/net", "net:[2]")

        def advance(step):
            lines = "".join(f"8:{n} rbytes={step * 1000} wbytes={step * 500} rios=1 wios=1 dbytes={step * 9} dios=0\n"
                            for n in (0, 16))
            host.cgroup(MACHINE, files={"io.stat": lines, "cpu.pressure": psi(step * 30_000)})
            host.cgroup("web.scope", files={"cgroup.procs": "90\n"})
            host.write({"proc/net/dev": net_dev(lo=step * 10**9, eth0=step * 500_000, tap1=step * 250_000),
                        "proc/90/net/dev": net_dev(lo=step * 10**9, eth0=step * 125_000),
                        "proc/diskstats": diskstats(step * 100, step * 40), "proc/pressure/io": psi(step * 10_000)})
        advance(0)
        totals = self.watch(host).totals(lambda: advance(1))
        self.assert_near(totals[None], blk=4, disk_bytes=51_200, netp=4, net_bytes=750_000, io_pressure=1)
        self.assert_near(totals[INSTANCE], disk_bytes=3000, netp=2, cpu_pressure=3)
        self.assert_near(totals["web"], netp=1)

    def test_node_cpu_counts_guest_time_once(self):
        host = HostTree(self)
        agent = self.watch(host)
        agent.round()
        host.write({"proc/stat": proc_stat(busy=20, softirq=5, idle=75)})
        self.assertEqual(wait_until(lambda: agent.round()[1][None]["cpu"], "the node's CPU"), 25)

    def test_v1_with_and_without_disk_figures(self):
        host = HostTree(self, version=1)

        def advance(step):
            host.write({"cpuacct/a/cpuacct.usage": step * 20_000_000, "cpuacct/b/cpuacct.usage": 0,
                        "cpu/a/cpu.cfs_quota_us": "200000\n", "cpu/a/cpu.cfs_period_us": "100000\n",
                        "blkio/a/blkio.throttle.io_service_bytes_recursive":
                            f"8:0 Read {step * 300}\n8:0 Write {step * 200}\n8:0 Sync 5\n8:0 Total 9\nTotal 9\n",
                        "blkio/b/blkio.throttle.io_service_bytes_recursive": "Total 0\n",
                        "cpuacct/b/cgroup.procs": "5\n", "unified/b/io.pressure": psi(step * 50_000)}, "sys/fs/cgroup")
            host.write({"proc/5/io": f"rchar: 1\nread_bytes: {step * 4096}\nwrite_bytes: {step * 4096}\n"
                                     f"cancelled_write_bytes: {step * 4096}\n"})
        advance(0)
        totals = self.watch(host, "--cgroup", "*", "--disk-bandwidth", 0.5).totals(lambda: advance(1))
        self.assert_near(totals["a"], cpu=1, blk=0.1, disk_bytes=500)
        self.assert_near(totals["b"], blk=5, disk_bytes=8192)

    def test_resctrl_groups_go_to_the_workload_whose_threads_they_hold(self):
        host = HostTree(self)
        self.add_machine(host)
        host.cgroup("other.scope", files={"cgroup.threads": "5\n"})
        host.write({"sys/devices/system/cpu/cpu0/cache/index3/size": "1024K\n"})
        host.write({"vm/tasks": "78\n", "vm/mon_groups/vcpu/tasks": "78\n", "mon_groups/shared/tasks": "5\n6\n"},
                   "sys/fs/resctrl")

        def advance(step):
            for group in (".", "vm", "vm/mon_groups/vcpu", "mon_groups/shared"):
                for domain in ("00", "01"):
                    host.write({"llc_occupancy": 2**18, "mbm_total_bytes": step * 10**7},
                               f"sys/fs/resctrl/{group}/mon_data/mon_L3_{domain}")
        advance(0)
        agent = self.watch(host, "--memory-bandwidth", 1)
        self.assertEqual({name: metrics["llcocc"] for name, metrics in agent.round()[1].items()},
                         {None: 50, INSTANCE: 25, "other": None})
        self.assert_near(agent.totals(lambda: advance(1))[INSTANCE], mbw=2)
        host.write({"sys/fs/resctrl/vm/mon_data/mon_L3_01/llc_occupancy": "Unavailable\n"})
        wait_until(lambda: agent.round()[1][INSTANCE]["llcocc"] is None, "the occupancy to be missing")

    def test_a_machine_gets_a_resctrl_group(self):
        host = HostTree(self)
        self.add_machine(host)
        host.write({"mon_data/mon_L3_00/llc_occupancy": 0, "mon_groups/other/tasks": ""}, "sys/fs/resctrl")
        groups = host.root / "sys/fs/resctrl/mon_groups"
        (groups / "berth-gone").mkdir()
        server = self.enterContext(Server())
        self.enterContext(host.agent("--url", "http://" + server.address)).wait_for_log("watching")
        self.assertEqual(sorted(group.name for group in groups.iterdir()), ["berth-" + INSTANCE, "other"])
        self.assertEqual((groups / f"berth-{INSTANCE}/tasks").read_text(), "78\n")

    def test_bytes_through_lvm_on_a_mirror_count_once(self):
        host = HostTree(self)
        host.write({"sda/dev": "8:0", "sda/sda1/partition": 1, "sdb/dev": "8:16", "md0/dev": "9:0",
                    "dm-0/dev": "253:0"}, "sys/devices")
        for link, device in {"dev/block/253:0": "dm-0", "dev/block/9:0": "md0", "devices/dm-0/slaves/md0": "md0",
                             "devices/md0/slaves/sda1": "sda/sda1", "devices/md0/slaves/sdb": "sdb"}.items():
            host.link("sys/" + link, host.root / "sys/devices" / device)

        def advance(step):
            written = {"8:0": 1500, "8:16": 1000, "9:0": 1000, "253:0": 1000}  # 500 go straight to sda.
            host.cgroup("job.scope", files={"io.stat": "".join(f"{device} rbytes=0 wbytes={step * size}\n" for device,
                                                               size in written.items())})
        advance(0)
        self.assert_near(self.watch(host).totals(lambda: advance(1))["job"], disk_bytes=1500)

    def test_a_network_disk_is_unknown_and_an_incoming_machine_is_not_reported(self):
        host = HostTree(self)
        self.add_machine(host)
        host.cgroup(MACHINE, files={"io.stat": "8:0 rbytes=1 wbytes=1\n", "io.pressure": psi(0)})
        status = "run/libvirt/qemu/instance-0000001d.xml"
        host.write({status: "<domstatus state='paused' reason='migration' pid='77'>"
                            "<disk type='network' device='disk'>"})
        agent = self.watch(host)
        self.assertNotIn(INSTANCE, agent.round()[1])
        host.write({status: "<domstatus state='running' reason='migrated' pid='77'>"
                            "<disk type='network' device='disk'>"})
        metrics = wait_until(lambda: agent.round()[1].get(INSTANCE), "the machine")
        self.assertEqual((metrics["cpu"], metrics["disk_bytes"], metrics["blk"]), (0, None, None))

    def test_virtual_functions_are_no_links(self):
        host = HostTree(self)
        host.write({"vf/device/physfn": "", "vf/speed": 100, "port/device/vendor": "",
                    "port/phys_port_name": "pf0vf0\n",
                    "port/speed": 100}, "sys/class/net")
        host.write({"proc/net/dev": net_dev(eth0=0, vf=0, port=0)})
        totals = self.watch(host).totals(lambda: host.write({"proc/net/dev": net_dev(eth0=500_000, vf=10**6,
                                                                                     port=10**6)}))
        self.assert_near(totals[None], netp=4, net_bytes=750_000)

    def test_a_pods_own_quota_is_no_pressure(self):
        host = HostTree(self)

        def advance(step):
            host.write({"proc/pressure/cpu": psi(step * 40_000)})
            host.cgroup(f"kubepods/pod{POD}", files={"cpu.max": "10000 100000\n", "cpu.pressure": psi(step * 40_000),
                                                     "cpu.stat": f"usage_usec 0\nthrottled_usec {step * 30_000}\n"})
        advance(0)
        totals = self.watch(host).totals(lambda: advance(1))
        for subject in (None, POD):
            self.assert_near(totals[subject], cpu_pressure=1)

    def test_a_pod_is_not_capped_at_its_request(self):
        server = self.enterContext(Server())
        server.put("/v1/nodes/n1", {"resources": {"CUSTOM_MILLICPU": 8000}}).expect(201)
        server.put(f"/v1/workloads/{POD}", {"node": "n1", "resources": {"CUSTOM_MILLICPU": 800}}).expect(201)
        host = HostTree(self)
        host.cgroup(f"kubepods/pod{POD}")
        self.enterContext(host.agent("--url", "http://" + server.address, interval=0.3)).wait_for_log("reporting")
        began = time.time()

        def has_reported_four_cores():
            host.cgroup(f"kubepods/pod{POD}", int(4e6 * (time.time() - began)))
            return any(300 < cpu < 500
                       for cpu in server.get(f"/v1/workloads/{POD}/telemetry")["metrics"].get("cpu", []))
        wait_until(has_reported_four_cores, "a sample of about 400 per cent")

    def test_a_node_that_a_telemetry_token_creates_starts_closed(self):
        tokens = "[api]\nauth_strategy = token\n" + "".join(
            f"[token:{role}]\nrole = {role}\nsha256 = {hashlib.sha256(role.encode()).hexdigest()}\n"
            for role in ("telemetry", "admin"))
        for setting, role, enabled in (("", "telemetry", False), ("", "admin", True),
                                       ("[telemetry]\nopen_new_nodes = true\n", "telemetry", True)):
            with Server(tokens + setting, token="admin") as server:
                server.put("/v1/agents/huge", {"resources": {"VCPU": 10**6}}, {"X-Auth-Token": role}).expect(201)
                self.assertEqual(server.get("/v1/nodes/huge")["enabled"], enabled)

    def test_a_host_goes_by_the_ledgers_name_for_it(self):
        server = self.enterContext(Server())
        server.add_nodes(node("n1.cloud.test"))
        self.enterContext(HostTree(self).agent("--url", "http://" + server.address))
        wait_until(lambda: "disk_bytes" in server.get("/v1/nodes/n1.cloud.test/telemetry").text, "its samples")
        self.assertEqual(len(server.list("nodes")), 1)

    def test_what_the_host_lacks_is_missing_and_not_zero(self):
        host = HostTree(self)
        host.cgroup("job.scope", files={"io.stat": "", "io.pressure": "garbage"})
        agent = self.enterContext(host.agent("--once"))
        self.assertEqual({name: value for name, value in agent.round()[1]["job"].items() if value is not None},
                         {"cpu": 0})
        self.assertEqual(agent.wait(), 0)
        self.assertIn("missing for the node and 1 of 1 workloads: a resctrl group (llcocc, mbw)", agent.log)

    def test_resets_jumps_and_cgroups_that_come_and_go(self):
        host = HostTree(self)
        host.cgroup("job.scope", 10**9, {"cpu.pressure": psi(10**9)})
        agent = self.enterContext(host.agent("--dry-run"))
        agent.round()
        host.cgroup("job.scope", 10**12, {"cpu.pressure": psi(5)})
        self.assertEqual(wait_until(lambda: agent.round()[1]["job"]["cpu"], "the jump"), 100)
        host.cgroup("job.scope", 5)
        wait_until(lambda: "job" not in agent.round()[1], "the reset")
        self.assertEqual(wait_until(lambda: agent.round()[1].get("job"), "its return")["cpu"], 0)
        shutil.rmtree(host.root / "sys/fs/cgroup/job.scope")
        host.cgroup("next.scope")
        wait_until(lambda: set(agent.round()[1]) == {None, "next"}, "the next workload alone")

    def test_more_files_than_descriptors(self):
        host = HostTree(self)
        for number in range(60):
            host.cgroup(f"{number}.scope", files={"io.pressure": psi(0)})
        samples = self.watch(host, descriptors=48).round()[1]
        self.assertEqual([samples[str(number)]["io_pressure"] for number in range(60)], [0] * 60)

    def test_bad_flags_are_named(self):
        for flags, message in ((["--interval", "nan"], "--interval"), (["--cgroup", "/"], "--cgroup"),
                               (["--cgroup", "../x"], "--cgroup"), (["--cgroup", "a=jobs/*"], "pattern"),
                               (["--discover", "xen"], "--discover"), (["--root", "/no/such"], "--root"),
                               (["--node", "a\nb"], "--node"), (["--rounds", "-1"], "--rounds")):
            done = run("agent", "--once", *flags)
            self.assertIn(done.returncode, (1, 2), flags)
            self.assertIn(message, done.stderr)

    @unittest.skipUnless(shutil.which("prometheus-node-exporter"), "prometheus-node-exporter is not installed")
    def test_node_exporter(self):
        # Without the netclass collector, which the agent asks for.
        exporter = self.enterContext(subprocess.Popen(
            ["prometheus-node-exporter", "--web.listen-address=127.0.0.1:0", "--collector.disable-defaults",
             "--collector.cpu", "--collector.meminfo", "--collector.diskstats", "--collector.netdev"],
            stderr=subprocess.PIPE, text=True))
        self.addCleanup(exporter.kill)
        address = next(found[1] for line in exporter.stderr if (found := re.search(r"address=(127\S+)", line)))
        spinner = self.enterContext(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
        self.addCleanup(spinner.kill)
        # The made-up host stands still, so any load must come from the exporter.
        agent = self.enterContext(Agent("--dry-run", "--root", HostTree(self).root, "--interval", 0.2,
                                        "--node-exporter", f"http://{address}/metrics"))
        self.assertGreater(wait_until(lambda: agent.round()[1][None]["cpu"], "a scrape"), 10 / os.cpu_count())
        exporter.kill()
        agent.wait_for_log("cannot read node-exporter")
        wait_until(lambda: agent.round()[1][None]["cpu"] is None, "the node's CPU to be missing")


if __name__ == "__main__":
    unittest.main()
