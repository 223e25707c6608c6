"""A ledger and models that an earlier berth wrote: see tests/fixtures/README.md."""
import gzip
import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from postgres import Postgres
from server import ROOT, Server, node, run, wait_until, workload

FIXTURES = ROOT / "tests/fixtures"


def only(reply, recorded):
    """`reply`, less the fields that were added since `recorded`."""
    if isinstance(reply, dict) and isinstance(recorded, dict):
        return {key: only(value, recorded[key]) for key, value in reply.items() if key in recorded}
    if isinstance(reply, list) and isinstance(recorded, list) and len(reply) == len(recorded):
        return list(map(only, reply, recorded))
    return reply


class Ledger(unittest.TestCase):
    maxDiff = None

    def check_later_ledger(self, server):
        replies = json.loads((FIXTURES / "ledger/replies3.json").read_text())
        self.assertEqual(only({path: server.get(path).json for path in replies}, replies), replies)
        server.delete("/v1/workloads/spot").expect(204)
        self.assertEqual(server.get("/v1/workloads/urgent")["node"], "small")

    def test_promises_and_events_in_format_three(self):
        server = Server("[events]\nkeep_days = 100000\n")
        shutil.copyfile(FIXTURES / "ledger/format3.sqlite", server.database)
        with server:
            self.check_later_ledger(server)

    def test_promises_and_events_in_postgres_format_two(self):
        postgres = self.enterContext(Postgres())
        url = postgres.url(postgres.new_schema())
        subprocess.run(["psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", FIXTURES / "ledger/postgres2.sql", url],
                       check=True,
                       stdout=subprocess.DEVNULL)
        self.check_later_ledger(self.enterContext(Server(f"[events]\nkeep_days = 100000\n[storage]\ndb = {url}\n")))

    def check_ledger_of_resources(self, server):
        replies = json.loads((FIXTURES / "ledger/replies4.json").read_text())
        self.assertEqual(only({path: server.get(path).json for path in replies}, replies), replies)

    def test_hardware_soft_rules_and_a_maintenance_in_format_four(self):
        server = Server()
        shutil.copyfile(FIXTURES / "ledger/format4.sqlite", server.database)
        with server:
            self.check_ledger_of_resources(server)

    def test_hardware_soft_rules_and_a_maintenance_in_postgres_format_three(self):
        postgres = self.enterContext(Postgres())
        url = postgres.url(postgres.new_schema())
        subprocess.run(["psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", FIXTURES / "ledger/postgres3.sql", url],
                       check=True, stdout=subprocess.DEVNULL)
        self.check_ledger_of_resources(self.enterContext(Server(f"[storage]\ndb = {url}\n")))

    def test_it_is_served_as_it_was_and_takes_new_work(self):
        server = Server()
        for suffix in ("", "-wal"):
            shutil.copyfile(FIXTURES / f"ledger/killed.sqlite{suffix}", f"{server.database}{suffix}")
        with server:
            wait_until(lambda: "move" not in server.get("/v1/workloads/mover").json, "the stored deadline to act")
            wait_until(lambda: "learned" in server.get("/v1/matrices/default").text, "the observations to be replayed")
            replies = json.loads((FIXTURES / "ledger/replies.json").read_text())
            self.assertEqual(only({path: server.get(path).json for path in replies}, replies), replies)
            self.assertEqual(server.get("/v1/models/qoe?class=video").json,
                             json.loads((FIXTURES / "models/qoe-ridge.json").read_text()))
            server.post(f"/v1/plans/{replies['/v1/plans']['plans'][0]['id']}/apply", {}).expect(200)
            self.assertEqual(server.get("/v1/workloads/db-1")["node"], "n2")
            server.add_nodes(node("new", 64))
            self.assertEqual(server.schedule(workload("large", 60)).expect(201)["node"], "new")


class Models(unittest.TestCase):
    def setUp(self):
        self.model = Path(self.enterContext(tempfile.TemporaryDirectory()), "model")

    def test_each_predicts_as_it_did(self):
        predictions = json.loads((FIXTURES / "predictions.json").read_text())
        self.assertCountEqual(predictions, [path.name for path in FIXTURES.glob("models/*.json*")])
        for name, recorded in predictions.items():
            with self.subTest(name):
                stored = (FIXTURES / "models" / name).read_bytes()
                self.model.write_bytes(gzip.decompress(stored) if name.endswith(".gz") else stored)
                kind = json.loads(self.model.read_text())["kind"]
                done = run("predict", self.model, FIXTURES / f"models/{kind}.csv")
                self.assertEqual(done.returncode, 0, done.stderr)
                for now, then in zip(done.stdout.split()[1:], recorded, strict=True):
                    if kind == "classifier":
                        self.assertEqual(now, then)
                    else:
                        # The last digit depends on the processor's instructions.
                        self.assertAlmostEqual(float(now), float(then), delta=2e-4)


if __name__ == "__main__":
    unittest.main()
