"""POST /scheduler/nova/external, and who may call it."""
import hashlib
import ssl
import subprocess
import tempfile
import unittest
import uuid

from server import Server, ServerTest, run

PATH = "/scheduler/nova/external"
INSTANCE = str(uuid.UUID(int=7))
TOKENS = f"[token:t]\nrole = admin\nsha256 = {hashlib.sha256(b'secret').hexdigest()}\n[api]\nauth_strategy = token\n"
WEB = {"berth:class": "web"}


def call(weights, extra_specs=None, hints=None, **fields):
    flavor = {"vcpus": 2, "memory_mb": 1024, "root_gb": 20, "extra_specs": extra_specs or {}}
    spec = {"instance_uuid": INSTANCE, "project_id": "p", "scheduler_hints": hints, "instance_group": None,
            "flavor": {"nova_object.data": flavor}}
    return {"spec": {"nova_object.data": spec}, "context": {}, "weights": weights,
            "hosts": [{"host": host, "hypervisor_hostname": host + ".example"} for host in weights]} | fields


class Ordering(ServerTest):
    WEIGHTS = {"calm": 2.4, "noisy": 3.0}

    def setUp(self):
        super().setUp()
        self.server.add_nodes(*({"name": host + ".example", "resources": {"VCPU": 8, "MEMORY_MB": 8192}}
                                for host in self.WEIGHTS))
        self.server.put("/v1/matrices/default", {"classes": ["web", "hog"], "slowdown": [[1, 1.8], [1, 1]]}).expect(201)
        self.server.put("/v1/workloads/h", {"node": "noisy.example", "class": "hog", "resources": {"VCPU": 1}})

    def hosts(self, body, query=""):
        reply = self.server.post(PATH + query, body).expect(200)
        self.assertEqual(list(reply.json), ["hosts"])
        return reply["hosts"]

    def test_harm_is_set_against_novas_weights(self):
        self.assertEqual(self.hosts(call(self.WEIGHTS, WEB)), ["calm", "noisy"])
        self.assertEqual(self.hosts(call(self.WEIGHTS, hints={"berth:class": ["web"]})), ["calm", "noisy"])
        self.assertEqual(self.hosts(call(self.WEIGHTS, WEB), "?multiplier=0.1"), ["noisy", "calm"])
        self.assertEqual(self.hosts(call(self.WEIGHTS, WEB, pipeline="pack")), ["noisy", "calm"])
        self.assertEqual(self.hosts(call({"calm": -1e6, "noisy": 3}, WEB)), ["noisy", "calm"])
        self.assertEqual(list(self.server.layout()), ["h"])

    def test_a_limit_drops_hosts_but_not_for_a_rebuild(self):
        limited = WEB | {"berth:max_slowdown": "1.2"}
        self.assertEqual(self.hosts(call(self.WEIGHTS, limited)), ["calm"])
        self.assertEqual(self.hosts(call({"noisy": 1}, limited)), [])
        self.assertEqual(self.hosts(call({"noisy": 1}, limited, {"_nova_check_type": "rebuild"})), ["noisy"])
        self.assertEqual(self.hosts(call({"noisy": 1}, limited, rebuild=True)), ["noisy"])

    def test_hosts_that_berth_cannot_judge_are_kept(self):
        self.assertEqual(self.hosts(call(self.WEIGHTS | {"new": 3}, WEB)), ["calm", "new", "noisy"])
        self.assertEqual(self.hosts(call(self.WEIGHTS, WEB | {"hw:cpu_policy": "dedicated"})), ["noisy", "calm"])
        self.assertEqual(self.hosts(call({})), [])

    def test_the_claim_gets_the_class(self):
        self.hosts(call(self.WEIGHTS, WEB))
        claim = {"allocations": {self.server.get("/v1/nodes/calm.example")["uuid"]: {"resources": {"VCPU": 2}}},
                 "project_id": "p", "user_id": "u", "consumer_generation": None}
        headers = {"OpenStack-API-Version": "placement 1.28", "Content-Type": "application/json"}
        self.server.put("/allocations/" + INSTANCE, claim, headers).expect(204)
        self.assertEqual(self.server.get("/v1/workloads/" + INSTANCE)["class"], "web")

    def test_bad_input(self):
        good = call(self.WEIGHTS)
        for change in ({"weights": {"calm": 1}}, {"hosts": []}, {"spec": {}}, {"spec": None}, {"pipeline": "absent"}):
            self.server.post(PATH, good | change).expect(400)
        self.server.post(PATH, "{").expect(400)
        self.server.get(PATH).expect(405)
        self.server.post(PATH, good, {"Origin": "http://site.example"}).expect(403)


class Admission(unittest.TestCase):
    def test_it_is_closed_until_the_address_is_listed(self):
        with Server(TOKENS) as server:
            server.post(PATH, call({}), {"X-Auth-Token": "secret"}).expect(403)
            for clients, status in (("127.0.0.1", 200), ("127.0.0.2, ::1", 403), ("2001:db8::/32, 127.0.0.0/31", 200),
                                    ("127.0.0.2/31", 403), ("::/0", 403), ("::ffff:127.0.0.1", 200)):
                self.assertIn("reloaded", server.reload(f"{TOKENS}external_clients = {clients}\n"))
                server.post(PATH, call({}), {"X-Forwarded-For": "127.0.0.2"}).expect(status)
                server.get("/v1/nodes").expect(401)

    def test_a_bad_entry_stops_the_start(self):
        with tempfile.NamedTemporaryFile("w") as file:
            for entry in ("nova.example", "192.0.2.0/33", "192.0.2.0/", "192.0.2.7/2", "::1/129"):
                file.seek(0)
                file.truncate()
                print(f"[api]\nexternal_clients = {entry}", file=file, flush=True)
                done = run("check-config", file.name)
                self.assertEqual(done.returncode, 1)
                self.assertIn(":2: external_clients", done.stderr)

    def test_a_client_certificate_opens_it(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        for name in ("server", "client"):
            subprocess.run(f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} "
                           f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem".split(),
                           cwd=folder, check=True, capture_output=True)
        tls = ssl.create_default_context(cafile=folder + "/server.pem")
        config = (f"{TOKENS}tls_certificate = {folder}/server.pem\ntls_key = {folder}/server.key\n"
                  f"tls_client_ca = {folder}/client.pem\n")
        with Server(config, tls=tls) as server:
            server.post(PATH, call({})).expect(403)
            tls.load_cert_chain(folder + "/client.pem", folder + "/client.key")
            server.post(PATH, call({})).expect(200)
            server.get("/v1/nodes").expect(401)


if __name__ == "__main__":
    unittest.main()
