"""Runs the built program for a test: `run` for a command, `Server` for the service, `ServerTest` for both."""
import http.client
import json
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BERTH = str(Path(os.environ.get("BERTH", ROOT / "build/berth")).resolve())
EXAMPLE = ROOT / "etc/example"
# Only a hang should reach this, even in a sanitizer build on a busy machine.
PATIENCE = float(os.environ.get("BERTH_PATIENCE", 120))
SANITIZER_REPORT = re.compile(r"\w+Sanitizer|runtime error:")


def check_no_sanitizer_report(text):
    if found := SANITIZER_REPORT.search(text):
        raise AssertionError("a sanitizer reported:\n" + text[max(0, found.start() - 200):][:8000])


def run(*arguments, cwd=None):
    """Runs a berth command to its end."""
    done = subprocess.run([BERTH, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, timeout=PATIENCE)
    check_no_sanitizer_report(done.stderr)
    return done


def wait_until(condition, what):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.005)
    return value


class Reply:
    def __init__(self, request, response):
        self.request = request
        self.status = response.status
        self.headers = response.headers
        self.text = response.read().decode()
        self.request_id = self.headers["x-openstack-request-id"]
        self.json = json.loads(self.text) if self.text and "json" in self.headers.get("content-type", "") else None

    def __getitem__(self, key):
        return self.json[key]

    def __repr__(self):
        return f"{self.request} -> {self.status} {self.text[:1000]}"

    @property
    def error(self):
        return self.json["errors"][0]

    def expect(self, *statuses):
        if self.status not in statuses:
            raise AssertionError(f"expected {' or '.join(map(str, statuses))}: {self}")
        return self


class Server:
    """`berth serve` on a free loopback port, in a folder of its own. Threads may share one.

    Requests carry `token` if it is set, and use TLS if `tls` is an ssl.SSLContext.
    """

    def __init__(self, config=None, token=None, tls=None):
        self.token = token
        self.tls = tls
        self.process = None
        self.port = None
        self._folder = tempfile.TemporaryDirectory(prefix="berth-test-")
        self.folder = Path(self._folder.name)
        self.database = self.folder / "berth.db"
        self.config = self.folder / "berth.conf"
        self._log = self.folder / "berth.log"
        self._log.touch()
        if config is not None:
            self.config.write_text(config)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *exception):
        self.close()

    def start(self):
        command = [BERTH, "serve", "--listen", "127.0.0.1:0"]
        if self.config.exists():
            command += ["--config", self.config.name]
        start = len(self.log)
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.port = int(self.wait_for_log(r"listening on https?://127\.0\.0\.1:(\d+)\n", start)[1])
        return self

    def signal(self, number):
        self.process.send_signal(number)

    def stop(self):
        """Sends SIGTERM, and fails unless the server then exits with status 0."""
        self.signal(signal.SIGTERM)
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.kill()
        if status != 0:
            raise AssertionError(f"the server ended with status {status}:\n{self.log[-4000:]}")

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None
        check_no_sanitizer_report(self.log)

    def restart(self):
        if self.process:
            self.stop()
        self.start()

    def reload(self, config):
        """Replaces the configuration file, sends SIGHUP, and returns the log's verdict."""
        self.config.write_text(config)
        start = len(self.log)
        self.signal(signal.SIGHUP)
        return self.wait_for_log(r"(reloaded the configuration|the configuration in force stays).*\n", start)[0]

    def close(self):
        with self._folder:
            if self.process:
                self.stop()

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for_log(self, pattern, start=0):
        def look():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.log[start:])
            if ended and not found:
                raise AssertionError(f"the server ended with status {self.process.returncode}:\n{self.log[-4000:]}")
            return found
        return wait_until(look, f"{pattern!r} in the log")

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def request(self, method, path, body=None, headers=None):
        """Sends text and bytes as they are, and anything else as JSON. Like `curl -d`, it names no JSON type."""
        if body is not None and not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        credentials = {"X-Auth-Token": self.token} if self.token else {}
        connection = self.connect()
        try:
            connection.request(method, path, body, credentials | (headers or {}))
            return Reply(f"{method} {path} {(body or b'')[:200]!r}", connection.getresponse())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)

    def post(self, path, body, headers=None):
        return self.request("POST", path, body, headers)

    def put(self, path, body, headers=None):
        return self.request("PUT", path, body, headers)

    def patch(self, path, body, headers=None):
        return self.request("PATCH", path, body, headers)

    def delete(self, path, headers=None):
        return self.request("DELETE", path, None, headers)

    def list(self, kind, limit=1000):
        """Every entry of /v1/KIND, through all its pages."""
        entries, marker = [], ""
        while marker is not None:
            page = self.get(f"/v1/{kind}?limit={limit}" + (f"&marker={marker}" if marker else "")).expect(200)
            entries += page[kind]
            marker = page["next"]
        return entries

    def state(self):
        """All that the ledger shows, to compare before and after."""
        state = {kind: self.list(kind) for kind in ("nodes", "workloads", "classes", "matrices")}
        for shown in state["workloads"]:
            del shown["slowdown_source"]  # These follow the samples.
            shown.pop("demand", None)
            shown.pop("demand_source", None)
        state["cells"] = [self.get("/v1/matrices/" + matrix["node_type"]).json for matrix in state["matrices"]]
        return state

    def layout(self):
        return {workload["name"]: workload["node"] for workload in self.list("workloads")}

    def add_nodes(self, *nodes):
        self.post("/v1/nodes", {"nodes": nodes}).expect(201)

    def schedule(self, body, query=""):
        return self.post("/v1/schedule" + query, body)


def node(name, vcpus=8, **fields):
    return {"name": name, "resources": {"VCPU": vcpus}} | fields


def workload(name, vcpus=1, of=None, **fields):
    """A request for `vcpus`; `of` is its class."""
    return {"name": name, "resources": {"VCPU": vcpus}} | ({"class": of} if of else {}) | fields


class ServerTest(unittest.TestCase):
    """Gives each test a fresh `self.server`, configured by `config`."""
    config = None
    maxDiff = None

    def setUp(self):
        self.server = self.enterContext(Server(self.config))
