"""In from the real Placement, alongside it, and back out."""
import contextlib
import random
import socket
import subprocess
import tempfile
import unittest

import kits
from churn import Churn
from placement_client import PlacementClient
from placement_fleet import NOAUTH, Placement, forget_credentials
from server import Server, run, wait_until

REFERENCE = kits.require("conformance/reference-placement")


@contextlib.contextmanager
def reference():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen([REFERENCE, str(port), folder]) as process:
        def listens():
            assert process.poll() is None, "reference-placement ended"
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0
        try:
            wait_until(listens, "reference-placement")
            yield Placement(port)
        finally:
            process.kill()


class RoundTrip(unittest.TestCase):
    def test_a_nested_fleet_comes_back_unchanged(self):
        forget_credentials()
        old, fresh = self.enterContext(reference()), self.enterContext(reference())
        old.populate()
        server = Server(f"{NOAUTH}[shadow]\nurl = {old.url}\n")
        self.addCleanup(server.close)

        def berth(*arguments):
            done = run(*arguments, "--db", server.database)
            print(done.stdout, end="")
            self.assertEqual(done.returncode, 0, done.stderr)

        berth("import", "--from", old.url)
        berth("verify", "--against", old.url, "--generations")
        berth("export", "--to", fresh.url)
        berth("verify", "--against", fresh.url)

        Placement(server.start().port).use_as_nova_does()
        report = server.get("/v1/shadow", {"x-auth-token": "admin"}).expect(200)
        self.assertEqual((report["differences"], report["failed"]), ([], 0))
        berth("verify", "--against", old.url, "--generations")
        berth("export", "--to", fresh.url)


class Mirror(unittest.TestCase):
    def test_it_converges_on_the_real_placement(self):
        forget_credentials()
        real = self.enterContext(reference())
        real.populate()
        client = Server(token="admin")
        self.addCleanup(client.close)
        client.port = int(real.url.rpartition(":")[2])
        churn = Churn(PlacementClient(client), random.Random(2))
        server = self.enterContext(Server(f"[mirror]\nplacement_url = {real.url}\ninterval = 0.1\n"))
        for _ in range(120):
            churn.step()
        wait_until(lambda: run("verify", "--against", real.url, "--db", server.database,
                               "--generations").returncode == 0,
                   "no differences")


if __name__ == "__main__":
    unittest.main()
