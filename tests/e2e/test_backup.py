"""A backup taken under write load restores whole."""
import itertools
import shutil
import threading
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from server import Server, ServerTest, node, run, wait_until, workload

CLIENTS = 4
NODES = 40


class BackupUnderLoad(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.add_nodes(*(node(f"n{at}", 100_000) for at in range(NODES)))
        self.acknowledged = {}
        self.numbers = itertools.count()
        self.done = threading.Event()

    def claim_pairs(self):
        while not self.done.is_set():
            number = next(self.numbers)
            pair = [workload(f"{number}-{half}") for half in "ab"]
            reply = self.server.post("/v1/schedule/batch?chain=pack", {"workloads": pair}).expect(201)
            self.acknowledged.update({entry["name"]: entry["node"] for entry in reply["placements"]})

    def back_up_under_load(self, rounds):
        """Returns each backup, with what had been acknowledged before it began."""
        backups = {}
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(self.claim_pairs) for _ in range(CLIENTS)]
            try:
                for round_ in range(rounds):
                    target = len(self.acknowledged) + 40
                    wait_until(lambda: len(self.acknowledged) >= target or any(c.done() for c in clients), "claims")
                    path = self.server.folder / f"backup{round_}"
                    backups[path] = self.acknowledged.copy()
                    for command in (("backup", "--db", self.server.database, path), ("check", self.server.database)):
                        done = run("db", *command)
                        self.assertEqual(done.returncode, 0, done.stderr)
            finally:
                self.done.set()
        for client in clients:
            client.result()
        return backups

    def test_it_holds_every_earlier_write_and_serves(self):
        for path, before in self.back_up_under_load(2).items():
            self.assertIn("is sound", run("db", "check", path).stdout)
            restored = Server()
            shutil.copy(path, restored.database)
            with restored:
                layout = restored.layout()
                self.assertLessEqual(before.items(), layout.items())
                self.assertLessEqual(layout.items(), self.acknowledged.items())
                self.assertEqual(set(Counter(name[:-2] for name in layout).values()), {2}, "a batch is whole or absent")
                used = {entry["name"]: entry["resources"]["VCPU"]["used"] for entry in restored.list("nodes")}
                self.assertEqual((len(used), +Counter(used)), (NODES, Counter(layout.values())))
                restored.schedule(workload("after")).expect(201)


if __name__ == "__main__":
    unittest.main()
