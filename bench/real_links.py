#!/usr/bin/python3
"""Two rate-limited links between network namespaces stand for hosts. Times transfers before and after a plan.

It needs root, and ip and tc from iproute2.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from cgroups import Cgroups
from harness import Connection, agent_running, serving

LINK_BYTES = 25_000_000
START = {"a0": "a", "a1": "a", "a2": "a", "b0": "b"}
SUBNETS = {"a": "10.1.0", "b": "10.2.0"}
PREFIX = f"berth{os.getpid()}"
SINK = """
import socketserver
class Sink(socketserver.StreamRequestHandler):
    def handle(self):
        while self.rfile.read(2_000_000):
            self.wfile.write(b"k")
socketserver.ThreadingTCPServer(("", 9000), Sink).serve_forever()
"""
# It sends 2 MB again and again, with pauses, and writes down the mean seconds for that.
JOB = """
import random, socket, sys, time
link, times, end = socket.create_connection((sys.argv[1], 9000)), [], time.monotonic() + float(sys.argv[2])
while time.monotonic() < end:
    began = time.monotonic()
    link.sendall(bytes(2_000_000))
    link.recv(1)
    times.append(time.monotonic() - began)
    time.sleep(random.uniform(0, 0.12))
open(sys.argv[3], "w").write(str(sum(times) / len(times)))
"""


def inside(space: str, *commands: str) -> None:
    for command in commands:
        subprocess.run(["ip", "netns", "exec", PREFIX + space, *command.split()], check=True)


def wire(stack: ExitStack) -> None:
    """Each host is a bridge in the namespace `fabric`, with one slow link to the sink there."""
    for space in "fabric", *START:
        subprocess.run(["ip", "netns", "add", PREFIX + space], check=True)
        stack.callback(subprocess.call, ["ip", "netns", "delete", PREFIX + space])
    for host, subnet in SUBNETS.items():
        inside("fabric", f"ip link add br{host} up type bridge", f"ip link add up{host} type veth peer name sink{host}",
               f"ip link set up{host} master br{host} arp off up", f"ip link set br{host} arp off",
               f"ip address add {subnet}.1/24 dev sink{host}", f"ip link set sink{host} up",
               f"tc qdisc add dev up{host} root tbf rate {8 * LINK_BYTES}bit burst 128kb latency 50ms")
    for job in START:
        inside("fabric", f"ip link add to{job} type veth peer name eth0 netns {PREFIX}{job}")


def run_jobs(cgroups: Cgroups, homes: dict[str, str], seconds: int) -> dict[str, float]:
    for number, (job, host) in enumerate(homes.items(), 2):
        inside("fabric", f"ip link set to{job} master br{host} up")
        inside(job, "ip address flush dev eth0", f"ip address add {SUBNETS[host]}.{number}/24 dev eth0",
               "ip link set eth0 up")
    with tempfile.TemporaryDirectory() as folder:
        for process in [cgroups.start(f"jobs/{job}", "ip", "netns", "exec", PREFIX + job, sys.executable, "-c", JOB,
                                      f"{SUBNETS[host]}.1", str(seconds), f"{folder}/{job}")
                        for job, host in homes.items()]:
            process.wait()
        return {job: float(Path(folder, job).read_text()) for job in homes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=3, help="of each timed run")
    options = parser.parse_args()
    with ExitStack() as stack, Cgroups() as cgroups, serving() as (port, _):
        wire(stack)
        cgroups.start("sink", "ip", "netns", "exec", PREFIX + "fabric", sys.executable, "-c", SINK)
        berth = Connection(port)
        for host in SUBNETS:
            berth.call("PUT", f"/v1/nodes/{host}", {"resources": {"VCPU": 8}, "bandwidth": {"network": LINK_BYTES}})
        # The agent reports the whole machine under this name, since its figures are not those of either link.
        berth.call("PUT", "/v1/nodes/machine", {"resources": {"VCPU": 2}, "enabled": False})
        berth.call("POST", "/v1/workloads", "name,node,VCPU\n" + "".join(f"{j},{h},1\n" for j, h in START.items()))
        with agent_running(port, "machine", f"{cgroups.parent}/jobs/*"):
            run_jobs(cgroups, START, 18)
        berth.call("POST", "/v1/telemetry?wait=true", {"samples": []})
        for node in berth.call("GET", "/v1/overview")["nodes"][:2]:
            print(f"{node['name']}: link {node['network']:.0%}, slowdown {node['worst_slowdown']:.2f}")
        moves = {move["workload"]: move["to"] for move in berth.call("POST", "/v1/plans", {})["moves"]}
        print("moves:", moves)
        rounds = []
        for when, homes in ("before", START), ("after", START | moves):
            rounds.append([1000 * statistics.fmean(run_jobs(cgroups, homes, options.seconds).values()) for _ in "123"])
            print(f"{when}: {statistics.fmean(rounds[-1]):.0f} ± {statistics.stdev(rounds[-1]):.0f} ms for a transfer")
    sys.exit(max(rounds[1]) >= min(rounds[0]))


if __name__ == "__main__":
    main()
