"""A real Kubernetes control plane on loopback, with no kubelet."""
import contextlib
import http.client
import json
import random
import socket
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from server import PATIENCE


def free_ports(count):
    """The first of a run, below those that the system hands out."""
    while True:
        first = random.randrange(20000, 30000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            for port in range(first, first + count):
                stack.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return first


class Cluster(contextlib.ExitStack):
    def __init__(self, programs):
        super().__init__()
        self.programs = programs
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="berth-kube-")))
        self.kubeconfig = self.folder / "kubeconfig"

    def spawn(self, *command, **options):
        process = self.enter_context(subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options))
        self.callback(process.wait, PATIENCE)
        self.callback(process.terminate)
        return process

    def start(self, peer_kube):
        peer = self.spawn(sys.executable, "-B", peer_kube, self.programs, free_ports(4), self.folder,
                          stdout=subprocess.PIPE, text=True)
        if not peer.stdout.readline().startswith("ready"):
            raise AssertionError("the control plane did not start")
        config = json.loads(self.kubeconfig.read_text())
        self.url = config["clusters"][0]["cluster"]["server"]
        self.ca_file = Path(config["clusters"][0]["cluster"]["certificate-authority"])
        self.token = config["users"][0]["user"]["token"]

    def start_component(self, name, *flags):
        log = self.enter_context((self.folder / f"own-{name}.log").open("w"))
        self.spawn(self.programs / name, "--secure-port=0", "--leader-elect=false", *flags, stdout=log, stderr=log)

    def call(self, method, path, body=None):
        connection = http.client.HTTPSConnection(urlsplit(self.url).netloc, timeout=PATIENCE,
                                                 context=ssl.create_default_context(cafile=self.ca_file))
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        with contextlib.closing(connection):
            connection.request(method, path, None if body is None else json.dumps(body),
                               {"Authorization": "Bearer " + self.token, "Content-Type": kind})
            response = connection.getresponse()
            answer = json.load(response)
        if response.status >= 300:
            raise AssertionError(f"{method} {path}: {answer}")
        return answer
