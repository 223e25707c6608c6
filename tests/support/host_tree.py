"""A made-up /proc and /sys for `berth agent --root`, and a running agent."""
import json
import os
import resource
import signal
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from server import BERTH, PATIENCE, check_no_sanitizer_report, wait_until

INTERVAL = 0.05
NET_HEADER = "Inter-|   Receive  |  Transmit\n face |bytes packets errs drop fifo frame compressed multicast|bytes\n"


def psi(microseconds):
    return (f"some avg10=0.00 avg60=0.00 avg300=0.00 total={microseconds}\n"
            "full avg10=0.00 avg60=0.00 avg300=0.00 total=7\n")


def net_dev(**received):
    """Each interface sends half as much as it receives."""
    return NET_HEADER + "".join(f"{name:>6}:{size} {size // 1000} 0 0 0 0 0 0 {size // 2} 0 0 0 0 0 0 0\n"
                                for name, size in received.items())


def proc_stat(busy=0, softirq=0, idle=0):
    return f"cpu  {busy} 0 0 {idle} 0 0 {softirq} 0 {busy} 0\n" + "".join(f"cpu{n} 0 0 0 0\n" for n in range(8))


def diskstats(sectors=0, busy_ms=0):
    return "".join(f" 8 0 {name} 1 0 {sectors} 0 1 0 0 0 0 {busy_ms} 0 0 0 0 0\n" for name in ("sda", "sda1", "dm-0"))


class HostTree:
    """8 CPUs, 16 GiB, one disk and a 100 Mbit/s link."""

    def __init__(self, test, version=2):
        self.root = Path(test.enterContext(tempfile.TemporaryDirectory(prefix="berth-host-")))
        self.write({"proc/stat": proc_stat(), "proc/meminfo": "MemTotal:       16777216 kB\n",
                    "proc/diskstats": diskstats(), "sys/block/sda/dev": "8:0\n", "sys/block/dm-0/dev": "253:0\n",
                    "proc/net/dev": net_dev(lo=0, eth0=0), "sys/class/net/eth0/device/vendor": "",
                    "sys/class/net/eth0/speed": "100\n"})
        self.link("proc/self/ns/net", "net:[1]")
        if version == 2:
            self.write({"sys/fs/cgroup/cgroup.controllers": "cpu io\n"})

    def write(self, files, under=""):
        """In place and in one piece, as the agent keeps files open."""
        for name, text in files.items():
            path = self.root / under / name
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
            os.write(descriptor, str(text).encode().ljust(path.stat().st_size, b"\n"))
            os.close(descriptor)

    def link(self, name, target):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).symlink_to(target)

    def cgroup(self, path, usage=0, files=None):
        self.write({"cpu.stat": f"usage_usec {usage}\nuser_usec 1\n"} | (files or {}), "sys/fs/cgroup/" + path)

    def agent(self, *flags, interval=INTERVAL, **options):
        return Agent("--root", self.root, "--node", "n1", "--interval", interval, *flags, **options)


class Agent:
    def __init__(self, *flags, token="", descriptors=None):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
        self._log = tempfile.NamedTemporaryFile("r")
        self.process = subprocess.Popen([BERTH, "agent", *map(str, flags)], stdout=subprocess.PIPE, stderr=self._log,
                                        env=os.environ | {"BERTH_TOKEN": token}, text=True,
                                        preexec_fn=limit if descriptors else None)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self._log, self.process:
            self.process.kill()
            check_no_sanitizer_report(self.log)

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log or self.process.poll() is not None, f"{text!r} in the agent's log")
        assert text in self.log, self.log

    def wait(self):
        self.process.communicate(timeout=PATIENCE)
        return self.process.returncode

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.wait()

    def round(self):
        """Of a dry run: its time, and the metrics by workload. The node's are under None."""
        line = self.process.stdout.readline()
        assert line, self.log
        samples = json.loads(line)["samples"]
        return samples[0]["time"], {sample.get("workload"): sample["metrics"] for sample in samples}

    def totals(self, change):
        """Each metric summed over the time in which `change` took effect: 100% for a second gives 100."""
        last, _ = self.round()
        change()
        changed = time.time()
        sums = defaultdict(Counter)
        while last < changed:
            now, samples = self.round()
            for name, metrics in samples.items():
                sums[name].update({key: value * (now - last) for key, value in metrics.items() if value is not None})
            last = now
        return sums
