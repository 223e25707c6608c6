"""The agent's cpu_wait and memory, and a node that is some of a host's CPUs: on made-up hosts and real processes."""
import os
import statistics
import sys
import unittest

from host_tree import Agent, HostTree
from server import ROOT, Server, run, wait_until

sys.path.insert(0, str(ROOT / "bench"))
from cgroups import Cgroups  # noqa: E402

INSTANCE = "6f1c2a3b-1111-4222-8333-444455556666"
MACHINE = "machine.slice/machine-qemu-1.scope"
MB = 2**20
SPIN = ("sh", "-c", "while :; do :; done")


def waited(host, **milliseconds):
    """By thread, as in t78=20."""
    host.write({f"proc/{name[1:]}/schedstat": f"1000 {time * 10**6} 5\n" for name, time in milliseconds.items()})


class MadeUpHosts(unittest.TestCase):
    def watch(self, host, *flags):
        return self.enterContext(host.agent("--dry-run", *flags, interval=0.3))

    def assert_wait(self, agent, name, change, expected):
        self.assertAlmostEqual(agent.totals(change)[name]["cpu_wait"], expected, delta=0.1 * expected)

    def test_only_a_machines_vcpu_threads_count(self):
        in_cgroups = {"libvirt/emulator/cgroup.threads": "77\n", "libvirt/vcpu0/cgroup.threads": "78\n",
                      "libvirt/vcpu1/cgroup.threads": "79\n"}
        by_name = {"proc/77/comm": "qemu-kvm\n", "proc/78/comm": "CPU 0/KVM\n", "proc/79/comm": "CPU 1/KVM\n"}
        for files, names in (in_cgroups, {}), ({"cgroup.threads": "77\n78\n79\n"}, by_name):
            host = HostTree(self)
            host.cgroup(MACHINE, files={"cgroup.procs": "77\n"} | files)
            host.write({"proc/77/cmdline": f"qemu-kvm\0-smp\0002\0-uuid\0{INSTANCE}\0"} | names)
            waited(host, t77=0, t78=0, t79=0)
            # 60 ms over two vCPUs.
            self.assert_wait(self.watch(host), INSTANCE, lambda: waited(host, t77=100, t78=20, t79=40), 3)

    def test_threads_come_and_go(self):
        host = HostTree(self)
        host.cgroup("job.scope", files={"cgroup.threads": "5\n6\n"})
        waited(host, t5=9000, t6=9000)
        agent = self.watch(host, "--scale", 1)

        def change():
            waited(host, t5=9010, t7=20, t8=5000)  # 7 is new, and 8 is moved in with its past.
            host.cgroup("job.scope", files={"cgroup.threads": "5\n7\n8\n"})
        self.assert_wait(agent, "job", change, 3)

    def test_throttled_time_is_no_wait(self):
        v2 = {"job/cpu.max": "200000 100000\n"}, lambda ms: {
            "job/cpu.stat": f"usage_usec 0\nnr_throttled 9\nthrottled_usec {ms * 1000}\n", "job/cgroup.threads": "5\n"}
        v1 = {"cpu/job/in/cpu.cfs_quota_us": "50000\n", "cpu/job/in/cpu.cfs_period_us": "100000\n"}, lambda ms: {
            "cpu/job/in/cpu.stat": f"nr_throttled 9\nthrottled_time {ms * 10**6}\n", "cpuacct/job/cpuacct.usage": 0,
            "cpuacct/job/in/tasks": "5\n"}
        for version, (quota, counters) in (2, v2), (1, v1):
            host = HostTree(self, version)
            host.write(quota | counters(0), "sys/fs/cgroup")
            waited(host, t5=0)
            agent = self.watch(host, "--cgroup", "job", "--scale", 2)

            def change():
                host.write(counters(60), "sys/fs/cgroup")
                waited(host, t5=100)
            self.assert_wait(agent, "job", change, 2)

    def test_running_and_waiting_are_at_most_the_whole(self):
        host = HostTree(self)
        host.cgroup("job.scope", files={"cgroup.threads": "5\n"})
        waited(host, t5=0)
        agent = self.watch(host, "--scale", 1)
        agent.round()
        host.cgroup("job.scope", 30_000)
        waited(host, t5=10**6)
        job = wait_until(lambda: (metrics := agent.round()[1]["job"])["cpu_wait"] and metrics, "the wait")
        self.assertAlmostEqual(job["cpu"] + job["cpu_wait"], 100)

    def test_memory_is_the_working_set_over_the_limit_or_the_claim(self):
        host = HostTree(self)
        host.write({"proc/meminfo": "MemTotal: 16777216 kB\nMemFree: 1 kB\nMemAvailable: 4194304 kB\n"})
        used = {"memory.current": 300 * MB, "memory.stat": f"file_mapped {MB}\ninactive_file {101 * MB}\n"}
        host.cgroup("limited.scope", files=used | {"memory.max": 1000 * MB})
        host.cgroup("free.scope", files=used | {"memory.max": "max\n"})
        v1 = HostTree(self, version=1)
        v1.write({"cpuacct/a/cpuacct.usage": 0, "memory/a/memory.usage_in_bytes": 500 * MB,
                  "memory/a/memory.limit_in_bytes": 1000 * MB,
                  "memory/a/memory.stat": f"inactive_file 1\ntotal_inactive_file {100 * MB}\n"}, "sys/fs/cgroup")
        self.assertEqual(self.watch(v1, "--cgroup", "a").round()[1]["a"]["memory"], 40)
        self.assertEqual({name: metrics["memory"] for name, metrics in self.watch(host).round()[1].items()},
                         {None: 75, "limited": 20, "free": None})
        with Server() as server:
            server.put("/v1/nodes/n1", {"resources": {"VCPU": 8, "MEMORY_MB": 4000}}).expect(201)
            server.put("/v1/workloads/free", {"node": "n1", "resources": {"MEMORY_MB": 400}}).expect(201)
            with host.agent("--url", f"http://{server.address}"):
                wait_until(lambda: 50 in server.get("/v1/workloads/free/telemetry")["metrics"].get("memory", []),
                           "memory as a share of the claim")

    def test_a_node_of_some_cpus(self):
        host = HostTree(self)

        def advance(step):
            busy = [100, 30, 50, 100]
            host.write({"proc/stat": f"cpu  {280 * step} 0 0 {120 * step} 0 0 0 0\n" + "".join(
                            f"cpu{n} {busy[n] * step} 0 0 {(100 - busy[n]) * step} 0 0 0 0\n" for n in range(4)),
                        "proc/schedstat": "version 15\ntimestamp 1\n" + "".join(
                            f"cpu{n} 0 0 0 0 0 0 7 {(n + 1) * step * 10**9} 3\ndomain0 f 1 2 3 4 5 6 7 8 9\n"
                            for n in range(4))})
        # The CPUs waited 1, 2, 3 and 4 s, which is far above 100% of a round.
        for flags, cpu, wait in ([], 70, 250), (["--cpus", "1-2"], 40, 250), (["--cpus", "3"], 100, 400):
            advance(0)
            agent = self.watch(host, *flags)
            self.assert_wait(agent, None, lambda: advance(1), wait)
            advance(2)
            self.assertEqual(wait_until(lambda: agent.round()[1][None]["cpu"], "the node's CPU"), cpu)
        with Server() as server, host.agent("--url", f"http://{server.address}", "--cpus", "0,2-3"):
            wait_until(lambda: server.get("/v1/nodes/n1").status == 200, "the node")
            self.assertEqual(server.get("/v1/nodes/n1")["resources"]["VCPU"]["total"], 3)
        for cpus, words in ("4", "CPU 4 is not online"), ("2-1", "not a list"), ("1x", "not a list"):
            self.assertIn(words, run("agent", "--once", "--root", host.root, "--cpus", cpus).stderr)


class RealProcesses(unittest.TestCase):
    def setUp(self):
        self.cpu = str(min(os.sched_getaffinity(0)))
        try:
            self.cgroups = self.enterContext(Cgroups())
            self.cgroups.limit("host", cpus=self.cpu)
        except OSError as error:
            self.skipTest(f"it needs to make cgroups: {error}")

    def measure(self):
        jobs = self.cgroups.parent + "/host/*"
        with Agent("--dry-run", "--interval", 0.5, "--cpus", self.cpu, "--cgroup", jobs) as agent:
            rounds = [agent.round()[1] for _ in range(5)]
        return lambda name, metric: statistics.mean(each[name][metric] for each in rounds)

    def test_two_loops_on_one_cpu_wait_half_the_time(self):
        for name in "ab":
            self.cgroups.start(f"host/{name}", *SPIN)
        mean = self.measure()
        self.assertGreater(mean(None, "cpu"), 95)
        # Whatever else runs on that CPU turns more of their time into waiting. Beside other tests, the sum can be 88.
        for name in "ab":
            self.assertGreater(mean(name, "cpu_wait"), 45)
            self.assertGreater(mean(name, "cpu") + mean(name, "cpu_wait"), 80)

    def test_a_loop_that_its_quota_holds_back_does_not_wait(self):
        # The quota lies inside the workload, as a container's does in its pod, so 100% is still a whole CPU.
        self.cgroups.start("host/pod/container", *SPIN, quota=0.05)
        mean = self.measure()
        self.assertAlmostEqual(mean("pod", "cpu"), 5, delta=3)
        # It is ready for 95% of the time. Only the tests that share its CPU may make it wait.
        self.assertLess(mean("pod", "cpu_wait"), 45)


if __name__ == "__main__":
    unittest.main()
