"""Nova's report client and the openstack command, under noauth2 and with a real Keystone."""
import json
import os
import socket
import subprocess
import tempfile
import unittest
import urllib.request

import kits
from server import PATIENCE, Server

KIT = kits.require("clients")


def log_in(url, user, project):
    domain = {"domain": {"name": "Default"}}
    identity = {"methods": ["password"], "password": {"user": {"name": user, "password": "secret"} | domain}}
    body = json.dumps({"auth": {"identity": identity, "scope": {"project": {"name": project} | domain}}})
    request = urllib.request.Request(url + "/v3/auth/tokens", body.encode(), {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE) as response:
        return response.headers["X-Subject-Token"]


class RealClients(unittest.TestCase):
    def drive(self, server, token):
        done = subprocess.run([KIT / "real-clients", "http://" + server.address], env=os.environ | {"OS_TOKEN": token})
        self.assertEqual(done.returncode, 0)

    def start_keystone(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        folder = self.enterContext(tempfile.TemporaryDirectory())
        peer = self.enterContext(
            subprocess.Popen([KIT / "peer-keystone", str(port), folder], stdout=subprocess.PIPE, text=True))
        self.addCleanup(peer.kill)
        self.assertTrue(any(line.startswith("ready") for line in peer.stdout), "Keystone did not start")
        return f"http://127.0.0.1:{port}"

    def test_under_noauth2(self):
        with Server("[api]\nauth_strategy = noauth2\n") as server:
            self.drive(server, "admin")

    def test_with_keystone(self):
        url = self.start_keystone()
        config = (f"[keystone_authtoken]\nauth_type = password\nauth_url = {url}\nusername = placement\n"
                  "password = secret\nproject_name = service\nuser_domain_name = Default\n"
                  "project_domain_name = Default\nregion_name = RegionOne\ntimeout = 60\n")
        with Server(config) as server:
            self.drive(server, log_in(url, "nova", "service"))
            for path in ("/resource_providers", "/v1/nodes"):
                server.get(path, {"X-Auth-Token": log_in(url, "robot", "service")}).expect(200)
                server.get(path, {"X-Auth-Token": log_in(url, "member", "demo")}).expect(403)
                server.get(path, {"X-Auth-Token": "wrong"}).expect(401)


if __name__ == "__main__":
    unittest.main()
