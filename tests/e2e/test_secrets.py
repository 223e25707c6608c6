"""No secret reaches the log, an error or the metrics, and nobody's text can forge a line or a header."""
import hashlib
import json
import tempfile
import unittest
from pathlib import Path

from capped import head, read_reply
from mock_http import MockServer
from mock_keystone import PASSWORD, MockKeystone, token
from placement_client import HEADERS
from server import Server, node, run, workload

SECRET = "Zq7xK2vw9Tb4Lm8s"
# Only its place says that it is one.
PLAIN_SECRET = "correcthorse"
MATRIX = "workload,a,b\na,2,1\nb,1,2\n"


def repeat_the_token(method, path, headers, body):
    words = f"{headers['x-auth-token']} {headers['authorization']} is not welcome"
    return 403, {"message": words, "errors": [{"detail": words}]}


class SecretsTest(unittest.TestCase):
    def assert_hidden(self, text, *more):
        for secret in (SECRET[:8], SECRET[8:], PLAIN_SECRET, *more):
            self.assertNotIn(secret.lower(), text.lower())


class Requests(SecretsTest):
    def send_everywhere(self, server, valid, *more):
        shown = ""
        for secret in (valid, SECRET):
            for path in ("/v1/nodes", "/resource_providers", "/v1/absent", "/absent"):
                for name in ("X-Auth-Token", "X-Service-Token", "X-Subject-Token", "Cookie"):
                    shown += server.get(path, HEADERS | {"X-Auth-Token": valid, name: secret}).text
                for scheme in ("Bearer", "Basic"):
                    shown += server.get(path, {"Authorization": f"{scheme} {secret}"}).text
                for headers in ({}, {"X-Auth-Token": valid}):
                    shown += server.get(f"{path}?token={secret}", HEADERS | headers).text
            shown += server.get(f"http://ann:{secret}@{server.address}/v1/nodes", {"Host": server.address}).text
            shown += server.get("/v1/nodes", {"X-Auth-Token": secret * 5000}).expect(431).text
        self.assert_hidden(shown + server.get("/metrics", {"X-Auth-Token": valid}).text + server.log, valid, *more)

    def test_tokens(self):
        digest = hashlib.sha256(b"the-right-token").hexdigest()
        with Server(f"[api]\nauth_strategy = token\n[token:ops]\nrole = admin\nsha256 = {digest}\n") as server:
            self.send_everywhere(server, "the-right-token", digest)
            self.assertIn(" ops GET /v1/nodes 200", server.log)

    def test_noauth2(self):
        with Server("[api]\nauth_strategy = noauth2\n") as server:
            self.send_everywhere(server, "meant-for-keystone")

    def test_keystone_well_and_failing(self):
        with MockKeystone() as keystone, Server(keystone.config("http_request_max_retries = 0")) as server:
            keystone.tokens["the-right-token"] = token("admin")
            keystone.failures = [500, 403, 401, 401]
            self.send_everywhere(server, "the-right-token", PASSWORD, "own-secret")
            server.reload(keystone.config(f"password = {SECRET}"))
            server.get("/v1/nodes", {"X-Auth-Token": "the-right-token"}).expect(503)
            self.assertIn("login got status 401", server.log)
            self.assert_hidden(server.log, "the-right-token")

    def test_text_stays_text(self):
        with Server("[oslo_middleware]\nenable_proxy_headers_parsing = true\n") as server:
            forged = "x%0d%0aSet-Cookie:%20a%0d%0aforged"
            for method, path in (("PUT", "/traits/CUSTOM_" + forged), ("GET", "/v1/nodes/" + forged)):
                self.assertNotIn("set-cookie", server.request(method, path, None, HEADERS).expect(400, 404).headers)
            connection = server.connect()
            self.addCleanup(connection.close)
            connection.connect()
            connection.sock.sendall(head("GET", "/é\u0085\u2028\u202eforged").replace(b"forged", b"\x9bforged"))
            read_reply(connection.sock).expect(404)
            self.assertIn(r" /é\xc2\x85\xe2\x80\xa8\xe2\x80\xae\x9bforged 404", server.log)
            self.assertEqual([line for line in server.log.splitlines() if not line[:4].isdigit()], [])


class Peers(SecretsTest):
    """What berth calls refuses it, and repeats what it was sent."""

    def setUp(self):
        self.peer = self.enterContext(MockServer(repeat_the_token))
        self.urls = [self.peer.url.replace("//", f"//ann:{PLAIN_SECRET}@"), f"{self.peer.url}/?key={SECRET}",
                     self.peer.url.replace("//", f"//ann:{SECRET}/x@")]

    def test_webhook(self):
        for url in (*self.urls, f"{self.peer.url}/hooks/{SECRET}"):
            with Server(f"[rebalancer]\nwebhook_url = {url}\nwebhook_secret = {SECRET}\n") as server:
                server.add_nodes(node("n"), node("m"))
                server.put("/v1/matrices/default", MATRIX).expect(201)
                for name in "vw":
                    server.put("/v1/workloads/" + name, workload(name, of="a", node="n")).expect(201)
                server.post("/v1/rebalancer/trigger", None).expect(202)
                server.wait_for_log("the webhook did not take")
                self.assert_hidden(server.log + server.get("/v1/rebalancer").text + server.get("/metrics").text)

    def test_shadow(self):
        with Server("") as server:
            for url in self.urls:
                server.reload(f"[shadow]\nurl = {url}\n")
                self.assert_hidden(server.get("/traits?token=" + SECRET).expect(503).text)
            self.assertEqual(server.log.count("shadow: GET /traits"), len(self.urls))
            self.assert_hidden(server.log + server.get("/v1/shadow").text)

    def test_kubeconfig(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "kubeconfig")
        path.write_text(json.dumps({
            "current-context": "x", "contexts": [{"name": "x", "context": {"cluster": "x", "user": "x"}}],
            "clusters": [{"name": "x", "cluster": {"server": self.peer.url}}],
            "users": [{"name": "x", "user": {"token": SECRET}}]}))
        with Server(f"[kubernetes]\nkubeconfig = {path}\n") as server:
            server.wait_for_log("is not welcome")
            path.write_text(f"token: *{SECRET}\n")
            server.wait_for_log("kubeconfig:1")
            self.assert_hidden(server.log)

    def test_commands(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        databases = [f"postgresql://ann:{SECRET}@/x?host={folder}", f"postgresql:///x?password={SECRET}&host={folder}",
                     f"postgresql://ann:{SECRET}%zz@/x", f"postgresql://ann:1/{PLAIN_SECRET}@x/y?host={folder}",
                     f"mysql+pymysql://ann:{SECRET}@localhost/x", f"postgres:/ann:{SECRET}@localhost/x"]
        commands = [("import", "--from", url) for url in self.urls]
        commands += [("import", "--from", self.peer.url, "--token", SECRET), ("import", "--from", "x", self.urls[0]),
                     ("agent", "--url", self.urls[0]), ("agent", "--url", self.peer.url, "--token", SECRET)]
        commands += [(*command, "--db", database) for database in databases
                     for command in (("serve", "--listen", "127.0.0.1:0"), ("db", "check"))]
        for command in commands:
            with self.subTest(command=command):
                done = run(*command, cwd=folder)
                self.assertNotEqual(done.returncode, 0)
                self.assert_hidden(done.stdout + done.stderr)


class Configuration(SecretsTest):
    def test_a_secret_in_a_faulty_file(self):
        declared = f"[rebalancer]\nwebhook_secret = {PLAIN_SECRET}\n"
        cases = [f"[api]\n{SECRET}\n", f"[api]\nlisten = postgresql://ann:{PLAIN_SECRET}@db/x\n",
                 f"[token:ops]\nrole = admin\nsha256 = {SECRET}\n", f"[storage]\npasword = {PLAIN_SECRET}\n",
                 f"[rebalancer]\nwebhook_url = ftp://ann:{SECRET}@host\n",
                 f"{declared}[chain:default]\nfilters = zone,\n {PLAIN_SECRET}\n"]
        with Server("") as server:
            for text in cases:
                with self.subTest(text=text[:60]):
                    self.assertRegex(server.reload(text), r"stays: berth\.conf:\d")
                    done = run("check-config", server.config)
                    self.assertEqual(done.returncode, 1)
                    self.assert_hidden(done.stdout + done.stderr)
            self.assert_hidden(server.log)

    def test_a_value_that_only_looks_like_a_secret_is_shown(self):
        with Server("") as server:
            self.assertIn("'zone2024x'", server.reload("[chain:default]\nfilters = zone2024x\n"))


if __name__ == "__main__":
    unittest.main()
