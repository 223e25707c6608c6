"""A small Keystone on loopback, whose tokens and health a test decides."""
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "hush#hush$1"


def token(*roles, seconds=3600, **fields):
    expiry = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime(time.time() + seconds))
    return {"user": {"id": "someone"}, "expires_at": expiry, "roles": [{"name": role} for role in roles],
            "project": {"id": "demo"}} | fields


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, body=None, subject=""):
        text = json.dumps({"token": body}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.send_header("X-Subject-Token", subject)
        self.end_headers()
        self.wfile.write(text)

    def do_POST(self):
        keystone = self.server
        login = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        keystone.logins += 1
        if self.path != "/v3/auth/tokens" or login["auth"]["identity"]["password"]["user"]["password"] != PASSWORD:
            return self.answer(401)
        keystone.own_token = f"own-secret-{keystone.logins}"
        endpoints = [{"interface": interface, "region_id": region, "url": f"{keystone.url}/{region}/{interface}"}
                     for region in ("one", "two") for interface in ("public", "internal")]
        catalog = [{"type": "identity", "endpoints": endpoints}]
        self.answer(201, token("service", seconds=keystone.login_seconds, catalog=catalog), keystone.own_token)

    def do_GET(self):
        keystone = self.server
        keystone.validations.append(self.path)
        keystone.awake.wait()
        if keystone.failures:
            return self.answer(keystone.failures.pop())
        if self.headers["X-Auth-Token"] != keystone.own_token:
            return self.answer(401)
        found = keystone.tokens.get(self.headers["X-Subject-Token"])
        if found and self.is_live(found):
            return self.answer(200, found)
        self.answer(404)

    def is_live(self, found):
        return "allow_expired=1" in self.path or found["expires_at"] > token(seconds=0)["expires_at"]


class MockKeystone(ThreadingHTTPServer):
    """Validations wait while `awake` is clear, and first use up the statuses in `failures`."""
    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.tokens, self.validations, self.failures = {}, [], []
        self.logins, self.login_seconds, self.own_token = 0, 3600, None
        self.awake = threading.Event()
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.awake.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A caller that gave up is part of some tests."""

    def config(self, extra=""):
        return (f"[keystone_authtoken]\nauth_type = password\nauth_url = {self.url}\nusername = placement\n"
                f"password = {PASSWORD.replace('$', '$$')}\nproject_name = service\nuser_domain_id = default\n"
                f"project_domain_name = Default\n{extra}\n")
