"""Who may call: loopback alone, tokens, and TLS."""
import http.client
import ssl
import tempfile
import unittest

from certificate import make_certificate
from server import Server, ServerTest, node, run, workload


class NoAuth(ServerTest):
    def test_other_sites_are_refused(self):
        for headers in ({"Origin": "http://site.example"}, {"Origin": "null"}, {"Host": "site.example"},
                        {"Host": "127.0.0.1.site.example"}):
            self.server.put("/v1/nodes/n", node("n"), headers).expect(403)
            self.server.get("/v1/nodes", headers).expect(403)
        self.assertEqual(self.server.list("nodes"), [])

    def test_its_own_origin_is_served(self):
        self.server.get("/v1/nodes", {"Origin": "http://" + self.server.address}).expect(200)
        self.server.get("/v1/nodes", {"Host": f"localhost:{self.server.port}"}).expect(200)

    def test_only_loopback_may_be_configured(self):
        path = self.server.folder / "open.conf"
        path.write_text("[api]\nlisten = 0.0.0.0:8778\n")
        done = run("check-config", path)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "loopback.*auth_strategy = token")


class Tokens(unittest.TestCase):
    def setUp(self):
        made = {role: run("token", "the-" + role, "--role", role)
                for role in ("admin", "reader")}
        self.secrets = {role: done.stderr.split()[-1] for role, done in made.items()}
        self.sections = {role: done.stdout for role, done in made.items()}
        self.server = self.enterContext(Server("[api]\nauth_strategy = token\n" + "".join(self.sections.values())))

    def test_the_secret_is_kept_nowhere(self):
        reply = self.server.get("/v1/nodes", {"Authorization": "Bearer " + self.secrets["reader"]}).expect(200)
        self.server.wait_for_log(reply.request_id + ".*the-reader")
        self.assertNotIn(self.secrets["reader"], self.server.log + self.server.config.read_text())
        self.server.get("/v1/nodes", {"X-Auth-Token": self.sections["reader"].split()[-1]}).expect(401)

    def test_a_reload_revokes(self):
        self.server.reload("[api]\nauth_strategy = token\n" + self.sections["admin"])
        self.server.get("/v1/nodes", {"X-Auth-Token": self.secrets["reader"]}).expect(401)
        self.server.get("/v1/nodes", {"X-Auth-Token": self.secrets["admin"]}).expect(200)


class Tls(unittest.TestCase):
    def test_it_serves_tls_and_nothing_else(self):
        certificate, key = make_certificate(self.enterContext(tempfile.TemporaryDirectory()))
        trust = ssl.create_default_context(cafile=certificate)
        with Server(f"[api]\ntls_certificate = {certificate}\ntls_key = {key}\n", tls=trust) as server:
            server.add_nodes(node("n"))
            server.tls = None
            with self.assertRaises((OSError, http.client.HTTPException, AssertionError)):
                server.get("/v1/nodes").expect(200)
            server.tls = trust
            server.schedule(workload("w")).expect(201)


if __name__ == "__main__":
    unittest.main()
