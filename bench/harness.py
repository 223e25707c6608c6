"""Starts build/berth (or $BERTH) on loopback for a benchmark, and talks to it."""
import http.client
import importlib
import json
import math
import os
import re
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

ROOT = Path(__file__).resolve().parents[1]
BERTH = os.environ.get("BERTH", str(ROOT / "build/berth"))
DATA = ROOT / "bench/data"  # Public data sets, which the user supplies: see docs/benchmarks.md.


class Connection:
    """Kept alive, for one thread."""

    def __init__(self, port: int, headers: dict[str, str] | None = None) -> None:
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
        self._headers = headers or {}

    def send(self, method: str, path: str, body: object = None) -> bytes:
        """Text is sent as it is. Any status but a 2xx is an error."""
        content = body if body is None or isinstance(body, str) else json.dumps(body)
        self._http.request(method, path, content, self._headers)
        reply = self._http.getresponse()
        text = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply.status} {text[:300]!r}")
        return text

    def call(self, method: str, path: str, body: object = None) -> Any:
        """The same, with the reply parsed."""
        text = self.send(method, path, body)
        return json.loads(text) if text else None


@contextmanager
def serving_in(folder: str, config: str = "", environment: dict[str, str] | None = None) -> Iterator[tuple[int, int]]:
    """Yields the port and the process id of a server on the folder's ledger, and then kills it."""
    Path(folder, "berth.conf").write_text(config)
    command = [str(Path(BERTH).resolve()), "serve", "--listen", "127.0.0.1:0", "--config", "berth.conf"]
    with (open(Path(folder, "log"), "w") as log,
          subprocess.Popen(command, cwd=folder, stderr=log, env=os.environ | (environment or {})) as process):
        try:
            while not (found := re.search(r"listening on \S+:(\d+)\n", Path(log.name).read_text())):
                if process.poll() is not None:
                    raise RuntimeError(Path(log.name).read_text())
                time.sleep(0.01)
            yield int(found[1]), process.pid
        finally:
            process.kill()


@contextmanager
def serving(config: str = "", environment: dict[str, str] | None = None) -> Iterator[tuple[int, int]]:
    """The same, with an empty ledger."""
    with tempfile.TemporaryDirectory() as folder, serving_in(folder, config, environment) as server:
        yield server


@contextmanager
def agent_running(port: int, node: str, cgroups: str, *options: str) -> Iterator[None]:
    """An agent reports the cgroups that match the pattern to the server, until the block ends."""
    command = [BERTH, "agent", "--url", f"http://127.0.0.1:{port}", "--node", node, "--cgroup", cgroups, *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as agent:
        try:
            yield
        finally:
            agent.terminate()


def is_whole(reply: bytes) -> bool:
    head, blank, body = reply.partition(b"\r\n\r\n")
    length = re.search(rb"content-length: (\d+)", head)
    return bool(blank and length and len(body) >= int(length[1]))


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def await_idle(pid: int) -> None:
    used = -1.0
    while cpu_seconds(pid) - used > 0.05:
        used = cpu_seconds(pid)
        time.sleep(0.5)


def status_mb(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(field + ":")[1].split()[0]) / 1024


def mean_and_margin(values: list[float]) -> tuple[float, float]:
    """The margin is half the width of the mean's 95% interval."""
    quantile = importlib.import_module("scipy.stats").t.ppf(0.975, len(values) - 1)  # Most scripts do without SciPy.
    return statistics.fmean(values), float(quantile * statistics.stdev(values) / len(values) ** 0.5)


def metric(connection: Connection, name: str) -> float:
    found = re.search(rf"^berth_{re.escape(name)} (\S+)$", connection.send("GET", "/metrics").decode(), re.M)
    return float(found[1]) if found else 0


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(int(share * len(values)), len(values) - 1)]


@contextmanager
def placing(port: int, workload: dict[str, object]) -> Iterator[list[float]]:
    """Places and deletes a workload every 5 ms meanwhile, and collects each placement's milliseconds.

    Each is timed from when it was due, so that a stall counts against all that it held up.
    """
    latencies: list[float] = []
    done = threading.Event()

    def place() -> None:
        connection = Connection(port)
        due = time.perf_counter()
        ended = math.inf
        while due < ended or not latencies:
            name = connection.call("POST", "/v1/schedule", workload)["name"]
            latencies.append(1000 * (time.perf_counter() - due))
            connection.call("DELETE", "/v1/workloads/" + name)
            due += 0.005
            if done.wait(due - time.perf_counter()):
                ended = min(ended, time.perf_counter())

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(place)
        try:
            yield latencies
        finally:
            done.set()
            running.result()
