"""Many greedy, slow or idle clients exhaust neither the server's memory nor its connections, and others are served."""
import contextlib
import resource
import ssl
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from capped import MIB, SANITIZED, CappedTest, head, optimised_only, read_reply
from certificate import make_certificate
from server import BERTH, wait_until, workload

# No test waits this long, so it is never a time-out that makes the room.
PATIENT = CappedTest.config + "idle_timeout = 1000\nrequest_timeout = 1000\n"
VERSION = "OpenStack-API-Version: placement 1.39\r\n"
STALLS = {"idle": b"", "in its head": b"GET /v1/nodes HT", "in its body": head("POST", "/v1/schedule", 99) + b"{",
          "after an answer": head("GET", "/healthz"), "after a refusal": b"nonsense\r\n\r\n"}


class Memory(CappedTest):
    config = PATIENT

    def crowd(self, count, *pieces):
        """The statuses that so many clients get, which all send the same at once."""
        def ask(connection):
            for piece in pieces:
                connection.sendall(piece)
            reply = read_reply(connection)
            if reply.status == 503:
                self.assertRegex(reply.error["detail"], "(?i)too many")
                self.assertEqual(reply.headers["retry-after"], "1")
            return reply.status
        with ThreadPoolExecutor(count) as pool:
            return set(pool.map(ask, [self.send() for _ in range(count)]))

    def query_with_many_candidates(self):
        self.provider("host")
        for device in range(10):
            self.provider(f"device{device}", "host", VGPU=8)
        return "".join(f"resources{at + 1}=VGPU:1&" for at in range(5)) + "group_policy=none"

    @optimised_only
    def test_more_costly_queries_than_may_wait(self):
        request = head("GET", "/allocation_candidates?" + self.query_with_many_candidates(), more=VERSION)
        self.server.reload(PATIENT + "[placement]\nwork_limit = 100000\n")
        lines = [self.send() for _ in range(700)]
        for line in lines:
            line.sendall(request)
        self.server.schedule(workload("w")).expect(201)
        self.assertEqual({read_reply(line).status for line in lines}, {400, 503})

    @optimised_only
    def test_many_of_the_largest_bodies(self):
        body = (b"[" + b"0," * 3_999_000 + b"0]").ljust(64 * MIB)
        self.assertEqual(self.crowd(24, head("POST", "/v1/nodes", len(body)), body) - {408}, {400, 503})
        chunked = head("POST", "/v1/nodes", more="Transfer-Encoding: chunked\r\n")
        self.assertEqual(self.crowd(20, chunked, b"4000000\r\n", body, b"\r\n0\r\n\r\n") - {408}, {400, 503})

    @optimised_only
    def test_many_bodies_that_swell_when_parsed(self):
        body = b"[" + b"0," * (MIB // 2 - 2) + b"0]"
        statuses = self.crowd(60, head("PATCH", "/v1/nodes/n", len(body)), body)
        self.assertEqual(statuses - {503}, {400})

    def test_pipelined_requests_outlast_the_freeing_of_a_large_buffer(self):
        line = self.send(head("GET", "/healthz", more=f"a: {'x' * 60_000}\r\n") * 3)
        answers = b""
        while answers.count(b'"ok"') < 3:
            answers += line.recv(4096) or self.fail(answers)

    def test_a_body_that_is_only_announced_takes_no_room(self):
        for _ in range(20):
            self.send(head("POST", "/v1/nodes", 64 * MIB) + b"name")
        self.server.post("/v1/nodes", "name,VCPU\nx,1".ljust(3 * MIB)).expect(201)

    @optimised_only
    def test_stalled_bodies_give_way(self):
        body = b"name,VCPU\nx,1".ljust(64 * MIB)
        stalled = [self.send(head("POST", "/v1/nodes", len(body)) + body[:-1]) for _ in range(2)]
        self.server.schedule(workload("w")).expect(201)
        wait_until(lambda: self.server.post("/v1/nodes", body[:20 * MIB]).expect(201, 503).status == 201, "room")
        read_reply(stalled[0]).expect(408)

    @optimised_only
    def test_replies_that_nobody_reads_give_way(self):
        query = self.query_with_many_candidates()
        request = head("GET", "/allocation_candidates?" + query, more=VERSION)
        # Each reply has 50 MB, of which its client takes the first line.
        deaf = [self.send(request) for _ in range(30)]
        self.assertEqual({connection.recv(12)[9:] for connection in deaf}, {b"200", b"503"})
        self.assertEqual(len(self.candidates(query + "&limit=1000").expect(200)["allocation_requests"]), 1000)

        def is_served():
            with self.send(request) as connection:
                return connection.recv(12).endswith(b"200")
        wait_until(is_served, "room for a large reply")


class Connections(CappedTest):
    def setUp(self):
        """Each test starts a server of its own kind."""

    def assert_served_beside(self, count, stalls):
        for name, data in stalls.items():
            with self.subTest(stalled=name):
                stalled = [self.send(data) for _ in range(count)]
                wait_until(lambda: self.server.get("/v1/nodes/n").expect(200, 503).status == 200, "an answer")
                with contextlib.suppress(ConnectionResetError):
                    while stalled[0].recv(4096):
                        pass

    def test_at_the_connection_limit(self):
        self.start(PATIENT + "max_connections = 20\n")
        self.assert_served_beside(60, STALLS)

    def test_a_dropped_request_is_told_why(self):
        self.start(PATIENT + "max_connections = 1\n")
        slow = self.send(head("PUT", "/v1/nodes/x", 9, "Expect: 100-continue\r\n"))
        self.assertIn(b"100 Continue", slow.recv(4096))
        self.server.get("/v1/nodes/x").expect(404)
        self.assertIn("too many connections", read_reply(slow).expect(503).error["detail"])

    def test_at_the_descriptor_limit_some_stay_for_the_server(self):
        launcher = Path(self.enterContext(tempfile.TemporaryDirectory()), "berth")
        launcher.write_text(f'#!/bin/sh\nulimit -n 100\nexec "{BERTH}" "$@"\n')
        launcher.chmod(0o700)
        with mock.patch("server.BERTH", str(launcher)):
            self.start(PATIENT)
        self.assertIn("max_connections is lowered to 50", self.server.log)
        self.assert_served_beside(120, {"idle": b""})
        self.assertIn("reloaded", self.server.reload(PATIENT))

    @unittest.skipIf(SANITIZED, "the sanitizers need descriptors of their own")
    def test_when_descriptors_run_out_all_the_same(self):
        self.start(PATIENT)
        resource.prlimit(self.server.process.pid, resource.RLIMIT_NOFILE, (40, 40))
        self.assert_served_beside(60, STALLS)

    def test_stalled_handshakes(self):
        certificate, key = make_certificate(self.enterContext(tempfile.TemporaryDirectory()))
        self.start(PATIENT + f"max_connections = 20\ntls_certificate = {certificate}\ntls_key = {key}\n",
                   tls=ssl.create_default_context(cafile=certificate))
        self.assert_served_beside(60, {"idle": b"", "in its hello": b"\x16\x03\x01\x02\x00\x01"})

    def test_trickling_does_not_put_off_the_time_out(self):
        self.start(CappedTest.config + "request_timeout = 1\n")
        slow = self.send(head("POST", "/v1/schedule", MIB))
        wait_until(lambda: slow.send(b" ") and "refused with 408" in self.server.log, "the time-out")
        read_reply(slow).expect(408)


if __name__ == "__main__":
    unittest.main()
