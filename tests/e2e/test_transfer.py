"""Import, verify, export, shadow mode and the audit, with a second berth as the Placement."""
import http.server
import json
import os
import threading
import unittest
from unittest import mock

from placement_fleet import NOAUTH, Placement, forget_credentials, uid
from server import Server, run


class TransferTest(unittest.TestCase):
    def setUp(self):
        forget_credentials()
        self.server, self.old = self.serve()
        self.old.populate()
        self.copy = self.server.folder / "copy.db"

    def serve(self, config=""):
        server = self.enterContext(Server(NOAUTH + config, token="admin"))
        return server, Placement(server.port)

    def berth(self, *arguments, status=0):
        done = run(*arguments)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def stand_in(self, answer):
        """Serves `answer(method, path, body)`, which gives a status, headers and JSON. Returns its URL."""
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, headers, body = answer(self.command, self.path, json.loads(sent) if sent else None)
                self.send_response_only(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())
            do_POST = do_PUT = do_GET
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"


class Import(TransferTest):
    def test_verify_lists_what_changed_since(self):
        self.assertIn("5 providers and 2 consumers", self.berth("import", "--from", self.old.url, "--db", self.copy))
        self.berth("verify", "--against", self.old.url, "--db", self.copy, "--generations")
        self.old.set("numa", traits=["CUSTOM_FAST"])
        self.assertIn("'numa': trait HW_CPU_X86_AVX2 is present here, absent there",
                      self.berth("verify", "--against", self.old.url, "--db", self.copy, status=1))
        self.assertIn("not empty", self.berth("import", "--from", self.old.url, "--db", self.copy, status=1))

    def test_a_changing_source_leaves_no_file(self):
        def answer(method, path, body):
            reply = self.old.call(method, path)
            if path == "/allocations/" + uid("typed"):
                self.old.call("DELETE", path)
            return 200, {}, reply
        output = self.berth("import", "--from", self.stand_in(answer), "--db", self.copy, status=1)
        self.assertIn("changed while", output)
        self.assertEqual(list(self.server.folder.glob("copy.db*")), [])

    def test_a_password_login_gives_the_token(self):
        def keystone(method, path, body):
            known = path.startswith("/v3/") and body["auth"]["identity"]["password"]["user"]["password"] == "right"
            return (201, {"x-subject-token": "admin"}, {}) if known else (401, {}, {})
        login = {"OS_AUTH_URL": self.stand_in(keystone), "OS_USERNAME": "me", "OS_PROJECT_NAME": "mine"}
        for password, status in (("wrong", 1), ("right", 0)):
            with mock.patch.dict(os.environ, login, OS_PASSWORD=password):
                self.berth("import", "--from", self.old.url, "--db", self.copy, status=status)


class Export(TransferTest):
    def test_a_second_run_finishes_a_failed_one(self):
        _, target = self.serve()

        def answer(method, path, body):
            return (500, {}, {}) if path == "/allocations" else (200, {}, target.call(method, path, body))
        ledger = ("--db", self.server.database)
        self.assertIn("run it again", self.berth("export", "--to", self.stand_in(answer), *ledger, status=1))
        self.berth("export", "--to", target.url, *ledger)
        self.berth("verify", "--against", target.url, *ledger)
        self.berth("verify", "--against", target.url, "--generations", *ledger, status=1)

    def test_a_stale_target_is_pruned_only_if_asked(self):
        _, target = self.serve()
        target.populate()
        target.add("gone", "card", inventories={"VCPU": {"total": 1}})
        target.claim("deleted", {"gone": {"VCPU": 1}})
        target.claim("untyped", {"numa": {"VCPU": 1}}, "MIGRATION")
        target.call("PUT", "/resource_providers/" + uid("card"), {"name": "moved", "parent_provider_uuid": uid("pool")})
        command = ("export", "--to", target.url, "--db", self.server.database)
        self.assertIn("Nothing was written", self.berth(*command, status=1))
        self.berth(*command, "--prune")


class Shadow(TransferTest):
    def setUp(self):
        super().setUp()
        self.shadow, self.front = self.serve(f"[shadow]\nurl = {self.old.url}\n")

    def test_an_imported_ledger_keeps_step(self):
        self.shadow.stop()
        self.berth("import", "--from", self.old.url, "--db", self.shadow.database)
        Placement(self.shadow.start().port).use_as_nova_does()
        self.assertEqual(self.shadow.get("/v1/shadow")["differences"], [])
        self.berth("verify", "--against", self.old.url, "--db", self.shadow.database, "--generations")

    def test_the_old_answer_stands_and_a_refused_write_leaves_no_mark(self):
        self.front.call("POST", "/resource_providers", {"name": "pool"}, expect=(409,))
        [difference] = self.shadow.get("/v1/shadow")["differences"]
        self.assertEqual((difference["placement_status"], difference["berth_status"]), (409, 200))
        self.assertIn('berth_shadow_requests_total{result="different"} 1', self.shadow.get("/metrics").text)
        self.assertEqual(self.shadow.list("nodes"), [])

    def test_an_outage_is_a_503(self):
        self.shadow.reload(f"{NOAUTH}[shadow]\nurl = {self.stand_in(lambda *request: (503, {}, {}))}\n")
        self.front.call("POST", "/resource_providers", {"name": "new"}, expect=(503,))
        self.assertEqual((self.shadow.get("/v1/shadow")["failed"], self.shadow.list("nodes")), (1, []))


class Audit(TransferTest):
    def audit(self, consumers, **options):
        return self.server.post("/v1/audit", {"consumers": consumers} | options)

    def test_it_deletes_only_old_leaks_and_only_if_asked(self):
        live = [uid("typed")]
        self.assertEqual(len(self.audit(live, delete=True)["spared"]), 1)
        self.assertEqual([leak["uuid"] for leak in self.audit(live, grace_seconds=0)["leaked"]], [uid("untyped")])
        for wrong in ([], [uid("of another cloud")], live + ["not a UUID"]):
            self.audit(wrong, grace_seconds=0, delete=True).expect(400)
        self.assertEqual(len(self.server.list("workloads")), 2)
        self.assertEqual(self.audit(live, grace_seconds=0, delete=True)["deleted"], 1)
        self.assertEqual(self.audit([], grace_seconds=0, delete=True, force=True)["deleted"], 1)

    def test_the_command_reads_lists_as_people_save_them(self):
        live, file = uid("typed"), self.server.folder / "live"
        for content, status in ((f"ID\r\n{live.upper()}\r\n".encode("utf-16"), 0),
                                (f'[{{"ID": "{live}"}}]'.encode(), 0),
                                (f"+--+\n| {live} | web |\n".encode("utf-8-sig"), 0), (b"", 1),
                                (f"{live}\n{uid('untyped')[:30]}".encode(), 1)):
            with self.subTest(content):
                file.write_bytes(content)
                output = self.berth("audit", file, "--url", self.old.url, "--grace", 0, status=status)
                self.assertEqual("1 live, 1 leaked" in output, status == 0)


if __name__ == "__main__":
    unittest.main()
