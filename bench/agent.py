#!/usr/bin/env python3
"""The agent's share of a core while it reports real cgroups each second. It needs root."""
import argparse
import subprocess
import time
from pathlib import Path

from cgroups import Cgroups
from harness import BERTH, Connection, serving


def exact_cpu_seconds(pid: int) -> float:
    """Clock ticks are too coarse for so little."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    with serving() as (port, _), Cgroups() as cgroups:
        berth = Connection(port)
        berth.call("PUT", "/v1/nodes/host", {"resources": {"VCPU": options.workloads}})
        for number in range(options.workloads):
            # Each wakes now and then, so that the kernel has fresh figures to add up.
            cgroups.start(f"job-{number}", "bash", "-c", "exec 3<> <(:); while :; do read -t 0.5 -u 3; done")
        command = [BERTH, "agent", "--url", f"http://127.0.0.1:{port}", "--node", "host", "--register-workloads",
                   "--cgroup", cgroups.parent + "/*"]
        with subprocess.Popen(command) as agent:
            try:
                time.sleep(2.5)
                before = exact_cpu_seconds(agent.pid)
                time.sleep(options.seconds)
                used = exact_cpu_seconds(agent.pid) - before
                memory = Path(f"/proc/{agent.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            finally:
                agent.terminate()
        fewest = min(len(berth.call("GET", f"/v1/workloads/job-{number}/telemetry")["times"])
                     for number in range(options.workloads))
    print(f"{options.workloads} workloads, at least {fewest} samples each: "
          f"{100 * used / options.seconds:.2f}% of a core, {int(memory) / 1024:.0f} MB")


if __name__ == "__main__":
    main()
