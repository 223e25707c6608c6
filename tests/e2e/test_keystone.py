"""The keystone strategy, against a mock Keystone."""
import ssl
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from certificate import make_certificate
from mock_keystone import PASSWORD, MockKeystone, token
from server import Server, run, wait_until

PROVIDERS = "/resource_providers"


class Keystone(unittest.TestCase):
    def setUp(self):
        self.keystone = self.enterContext(MockKeystone())
        self.keystone.tokens = {"admin-secret": token("Admin"), "nova": token("service"), "reader": token("reader"),
                                "old": token("admin", seconds=-60)}
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, extra=""):
        self.server = self.enterContext(Server(self.keystone.config(extra)))

    def status(self, user, path=PROVIDERS, service=None, method="GET"):
        headers = {"X-Auth-Token": user} | ({"X-Service-Token": service} if service else {})
        return self.server.request(method, path, None, headers).status

    def test_a_refusal_says_where_to_get_a_token(self):
        self.start("www_authenticate_uri = https://keystone.example")
        for path in ("/", "/healthz"):
            self.server.get(path).expect(200)
        for headers in ({}, {"X-Auth-Token": "wrong", "X-Roles": "admin"}):
            reply = self.server.get(PROVIDERS, headers).expect(401)
            self.assertEqual(reply["error"]["title"], "Unauthorized")
            self.assertEqual(reply.headers["www-authenticate"], 'Keystone uri="https://keystone.example"')
        self.assertEqual(self.server.get("/v1/nodes").error["status"], 401)

    def test_a_tenant_sees_its_usages_and_no_more(self):
        self.start()
        headers = {"X-Auth-Token": "reader", "X-Roles": "admin", "OpenStack-API-Version": "placement latest"}
        self.server.get("/usages?project_id=demo", headers).expect(200)
        for path in ("/usages?project_id=other", PROVIDERS, "/v1/nodes"):
            self.server.get(path, headers).expect(403)
        self.assertEqual(self.status("nova", "/v1/nodes"), 200)

    def test_the_cache_is_bounded_and_outlasts_a_reload(self):
        self.start("token_cache_size = 2")
        for user in ("nova", "reader", "nova", "admin-secret", "nova"):
            self.status(user)
        self.server.reload(self.server.config.read_text())
        self.status("nova")
        self.assertEqual((self.keystone.logins, len(self.keystone.validations)), (1, 3))
        self.status("reader")
        self.assertEqual(len(self.keystone.validations), 4)

    def test_a_revoked_token_lapses(self):
        self.start("token_cache_time = 0.2")
        self.assertEqual(self.status("nova"), 200)
        del self.keystone.tokens["nova"]
        wait_until(lambda: self.status("nova") == 401, "the entry to lapse")

    def test_a_cached_token_expires(self):
        self.start()
        self.keystone.tokens["brief"] = token("admin", seconds=3)
        wait_until(lambda: self.status("brief") == 401, "the token to expire")
        self.assertEqual(len(self.keystone.validations), 1)

    def test_only_a_service_may_carry_an_expired_token(self):
        self.start()
        for service, status in ((None, 401), ("nova", 200), (None, 401), ("reader", 401)):
            self.assertEqual(self.status("old", service=service), status, service)
        self.assertEqual([self.status("nova", service=name) for name in ("wrong", "old", "reader")], [401, 401, 200])
        self.server.reload(self.keystone.config("service_token_roles_required = true"))
        self.assertEqual(self.status("nova", service="reader"), 401)

    def test_access_rules_limit_an_application_credential(self):
        self.start()
        cases = [("placement", "GET", "/v1/nodes", 200), ("placement", "GET", "/*/{kind}", 200),
                 ("placement", "GET", "/**", 200), ("placement", "GET", "/*", 401), ("placement", "GET", "/v1", 401),
                 ("placement", "PUT", "/**", 401), ("compute", "GET", "/**", 401)]
        for number, (service, method, path, status) in enumerate(cases):
            rules = [{"service": service, "method": method, "path": path}]
            self.keystone.tokens[str(number)] = token("admin", application_credential={"access_rules": rules})
            self.assertEqual(self.status(str(number), "/v1/nodes"), status, rules)
        self.keystone.tokens["none"] = token("admin", application_credential={"access_rules": []})
        self.assertEqual(self.status("none"), 401)

    def test_it_follows_the_catalog_and_logs_in_again(self):
        self.keystone.login_seconds = 60
        self.start(f"auth_url = {self.keystone.url}/v3/\nregion_name = two\ninterface = publicURL")
        self.status("reader")
        self.assertEqual(self.keystone.validations, ["/two/public/v3/auth/tokens?nocatalog"])
        self.keystone.login_seconds = 3600
        self.status("nova")
        self.assertEqual(self.keystone.logins, 2)
        self.keystone.own_token = "revoked"
        self.assertEqual((self.status("admin-secret"), self.keystone.logins), (200, 3))

    def test_it_retries_then_gives_up_and_logs_no_secret(self):
        self.start("http_request_max_retries = 1")
        for failures, status in (([503, 503], 503), ([401, 401], 503), ([200], 503), ([502], 200)):
            self.keystone.failures = list(failures)
            self.assertEqual(self.status("admin-secret"), status, failures)
        for secret in (PASSWORD, "admin-secret", "own-secret"):
            self.assertNotIn(secret, self.server.log)

    def test_a_silent_keystone_holds_up_no_cached_caller(self):
        self.start("timeout = 100\n[api]\nthreads = 1")
        self.status("nova")
        self.keystone.awake.clear()
        with ThreadPoolExecutor(20) as pool:
            waiting = [pool.submit(self.status, f"new{number}") for number in range(20)]
            wait_until(lambda: len(self.keystone.validations) > 8, "every Keystone thread to wait")
            self.assertEqual([self.status("nova"), self.status("nova", "/v1/nodes")], [200, 200])
            self.assertFalse(any(request.done() for request in waiting))
            self.keystone.awake.set()

    def test_an_outage_is_503_and_ends(self):
        self.start("timeout = 0.5\nhttp_request_max_retries = 0")
        self.keystone.awake.clear()
        self.assertEqual(self.status("nova"), 503)
        self.keystone.awake.set()
        wait_until(lambda: self.status("nova") == 200, "Keystone to be asked again")

    def test_it_checks_keystones_certificate(self):
        certificate, key = make_certificate(self.folder)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
        tls.load_cert_chain(certificate, key)
        tls.verify_mode = ssl.CERT_REQUIRED
        self.keystone = self.enterContext(MockKeystone(tls))
        self.keystone.tokens["nova"] = token("service")
        own, trust = f"certfile = {certificate}\nkeyfile = {key}\n", f"cafile = {certificate}"
        for extra, status in ((own, 503), (trust, 503), (own + trust, 200), (own + "insecure = true", 200)):
            self.start(extra + "\nhttp_request_max_retries = 0")
            self.assertEqual(self.status("nova"), status, extra)

    def check(self, extra):
        (self.folder / "placement.conf").write_text(self.keystone.config(extra))
        return run("check-config", self.folder / "placement.conf")

    def test_a_deployed_file_is_accepted(self):
        done = self.check("memcached_servers = cache:11211\nmemcache_security_strategy = ENCRYPT\ncafile =\n"
                          "memcache_secret_key = x\nservice_type = placement\nauth_version = v3\n[DEFAULT]\n"
                          "debug = False\n[cache]\nenabled = True\n[placement_database]\nmax_retries = -1")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_safeguard_is_never_ignored(self):
        for extra in ("enforce_token_bind = required", "delay_auth_decision = true", "auth_type = v3oidcpassword",
                      "auth_section = other", "cafile = /absent.pem", "auth_url = http://me:hush@127.0.0.1",
                      "[oslo_policy]\nenforce_scopes = true", "[oslo_policy]\npolicy_file = absent.yaml",
                      "[ssl]\ncert_file = cert.pem"):
            done = self.check(extra)
            self.assertEqual(done.returncode, 1, extra)
            self.assertRegex(done.stderr, r"placement.conf:\d+.*" + extra.split()[-3])
            self.assertNotIn("hush", done.stderr)


if __name__ == "__main__":
    unittest.main()
