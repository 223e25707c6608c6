#!/usr/bin/env python3
"""berth's time and memory to read a fleet's history from a stand-in for Prometheus, which answers at once."""
import argparse
import json
import re
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from harness import Connection, cpu_seconds, serving_in

VMS_ON_A_NODE = 40


def libvirt_exporter(vms: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
            times = range(int(form["start"]), int(form["end"]) + 1, int(form["step"]))
            values = json.dumps([[at, str(at % 997 / 997)] for at in times], separators=(",", ":"))
            is_known = "libvirt_domain" in form["query"] and "kvm" not in form["query"]
            result = ",".join(f'{{"metric":{{"domain":"vm{vm}"}},"values":{values}}}' for vm in range(vms * is_known))
            body = f'{{"status":"success","data":{{"resultType":"matrix","result":[{result}]}}}}'.encode()
            self.send_response(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            with suppress(ConnectionError):  # berth hangs up on a reply that is too long.
                self.wfile.write(body)

        def log_message(self, *arguments: object) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vms", type=int, default=10_000)
    parser.add_argument("--days", type=int, default=2)
    options = parser.parse_args()
    prometheus = libvirt_exporter(options.vms)
    threading.Thread(target=prometheus.serve_forever, daemon=True).start()
    config = (f"[telemetry]\nprometheus_url = http://127.0.0.1:{prometheus.server_port}\n"
              f"prometheus_history_days = {options.days}\n")
    with tempfile.TemporaryDirectory() as folder, serving_in(folder, config) as (port, pid):
        berth = Connection(port)
        nodes = range(options.vms // VMS_ON_A_NODE + 1)
        berth.call("POST", "/v1/nodes", "name,VCPU\n" + "".join(f"n{node},128\n" for node in nodes))
        rows = "".join(f"vm{vm},n{vm // VMS_ON_A_NODE},2\n" for vm in range(options.vms))
        berth.call("POST", "/v1/workloads", "name,node,VCPU\n" + rows)
        began = time.monotonic()
        log = Path(folder, "log")
        while not any(int(count) >= options.vms for count in re.findall(r"history for (\d+)", log.read_text())):
            time.sleep(0.1)
        memory = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
        print(f"{options.days} days of {options.vms} VMs: {time.monotonic() - began:.0f} s, "
              f"{cpu_seconds(pid):.0f} s of berth's CPU, a peak of {int(memory) / 1024:.0f} MB")


if __name__ == "__main__":
    main()
