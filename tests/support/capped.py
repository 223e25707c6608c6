"""A server under a memory cap, and plain sockets to it, for tests of limits."""
import http.client
import os
import resource
import socket
import unittest
from pathlib import Path
from unittest import mock

from placement_client import PlacementTest
from server import BERTH, PATIENCE, Reply, Server, node, workload

MIB = 1 << 20
MEMORY_CAP = 1024 * MIB
SANITIZED = b"__asan_init" in Path(BERTH).read_bytes()
optimised_only = unittest.skipIf(SANITIZED, "it takes too long under the sanitizers, and they allow no memory cap")


def head(method, path, length=None, more=""):
    size = "" if length is None else f"Content-Length: {length}\r\n"
    return f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{size}{more}\r\n".encode()


def read_reply(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply("a plain request", response)


class CappedTest(PlacementTest):
    """The server has one node, `n`, and must still place a workload at the end."""
    # Threads' stacks count towards the cap, so their number must not follow the machine's cores.
    config = "[api]\nthreads = 2\n"

    def setUp(self):
        self.start(self.config)

    def start(self, config, **options):
        # Or jemalloc keeps the addresses of memory that it has given back, and this kind of cap counts them.
        with mock.patch.dict(os.environ, MALLOC_CONF="retain:false"):
            self.server = self.enterContext(Server(config, **options))
        if not SANITIZED:
            resource.prlimit(self.server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        self.server.add_nodes(node("n"))

    def tearDown(self):
        self.server.schedule(workload("afterwards")).expect(201)
        self.assertNotIn(" error ", self.server.log)

    def send(self, data=b""):
        """Opens a connection that takes in little until it is read."""
        connection = self.enterContext(socket.socket())
        connection.settimeout(PATIENCE)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        connection.connect(("127.0.0.1", self.server.port))
        connection.sendall(data)
        return connection
