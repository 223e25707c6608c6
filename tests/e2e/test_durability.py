"""Whatever befalls the server, no acknowledged claim is lost and no node is overbooked."""
import http.client
import itertools
import resource
import sqlite3
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from server import ServerTest, node, run, wait_until, workload

CLIENTS = 8


class Durability(ServerTest):
    def setUp(self):
        super().setUp()
        self.acknowledged = {}
        self.numbers = itertools.count()

    def claim(self):
        reply = self.server.schedule(workload(f"w{next(self.numbers)}"), "?chain=pack")
        if reply.status == 201:
            self.acknowledged[reply["name"]] = reply["node"]
        return reply

    def claim_until_cut_off(self):
        try:
            while True:
                self.claim().expect(201, 409)
        except (OSError, http.client.HTTPException):
            pass

    def check_ledger(self):
        layout = self.server.layout()
        self.assertEqual({name: layout.get(name) for name in self.acknowledged}, self.acknowledged)
        residents = Counter(layout.values())
        for entry in self.server.list("nodes"):
            vcpus = entry["resources"]["VCPU"]
            self.assertEqual(vcpus["used"], residents[entry["name"]])
            self.assertLessEqual(vcpus["used"], vcpus["capacity"])

    def test_killed_under_eight_clients(self):
        for round_ in range(3):
            self.server.add_nodes(*(node(f"n{round_}-{at}", 4) for at in range(50)))
            target = len(self.acknowledged) + 60
            with ThreadPoolExecutor(CLIENTS) as pool:
                clients = [pool.submit(self.claim_until_cut_off) for _ in range(CLIENTS)]
                try:
                    wait_until(lambda: len(self.acknowledged) >= target or any(c.done() for c in clients), "claims")
                finally:
                    self.server.kill()
            for client in clients:
                client.result()
            self.assertGreaterEqual(len(self.acknowledged), target)
            self.server.start()
            self.check_ledger()
        self.assertEqual(run("db", "check", self.server.database).returncode, 0)

    def staged_rows(self):
        with closing(sqlite3.connect(f"file:{self.server.database}?mode=ro", uri=True)) as ledger:
            return ledger.execute("SELECT count(*) FROM journal WHERE weight >= 1 << 40").fetchone()[0]

    def test_killed_while_a_large_upload_is_staged_and_right_after_one(self):
        count = 6000
        self.server.add_nodes(*(node(f"n{at}", 2000) for at in range(20)))
        table = "name,node,VCPU\n" + "".join(f"u{at},n{at % 20},1\n" for at in range(count))

        def uploaded_after_a_kill(when):
            with ThreadPoolExecutor(2) as pool:
                client = pool.submit(self.claim_until_cut_off)
                upload = pool.submit(self.server.post, "/v1/workloads", table)
                try:
                    while not (upload.done() or when()):
                        pass
                finally:
                    self.server.kill()
            client.result()
            self.server.start()
            self.check_ledger()
            return sum(name.startswith("u") for name in self.server.layout())
        self.assertIn(uploaded_after_a_kill(self.staged_rows), (0, count))
        self.assertEqual(uploaded_after_a_kill(lambda: False), count)
        self.assertEqual(run("db", "check", self.server.database).returncode, 0)

    def limit_files(self, size):
        hard = resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE)[1]
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (size or hard, hard))

    def fill_the_disk(self):
        self.server.add_nodes(*(node(f"n{at}") for at in range(100)))
        self.limit_files(max(path.stat().st_size for path in self.server.folder.iterdir()) + (64 << 10))
        with ThreadPoolExecutor(CLIENTS) as pool:
            replies = list(pool.map(lambda _: self.claim().expect(201, 503), range(300)))
        self.assertEqual({reply.status for reply in replies}, {201, 503})
        self.assertTrue(all(reply.headers["retry-after"] for reply in replies if reply.status == 503))
        self.check_ledger()

    def test_a_full_disk_refuses_writes_until_there_is_room(self):
        self.fill_the_disk()
        self.limit_files(None)
        wait_until(lambda: self.claim().expect(201, 503).status == 201, "writes to resume")
        self.server.get("/healthz").expect(200)
        self.server.restart()
        self.check_ledger()
        self.assertEqual(self.server.layout(), self.acknowledged)

    def test_health_follows_the_disk_with_no_further_request_to_write(self):
        self.fill_the_disk()
        self.limit_files(1)
        self.claim().expect(503)
        self.server.get("/healthz").expect(503)
        self.assertIn("berth_storage_up 0", self.server.get("/metrics").text)
        self.limit_files(None)
        wait_until(lambda: self.server.get("/healthz").status == 200, "a probe to succeed")

    def test_killed_on_a_full_disk(self):
        self.fill_the_disk()
        self.server.kill()
        self.server.start()
        self.check_ledger()


if __name__ == "__main__":
    unittest.main()
