"""Which threads run."""
import unittest
from pathlib import Path

from server import Server, node, wait_until, workload

OPTIONAL = {"Boost", "Keystone", "Kubernetes sync", "Prometheus", "shadow reader", "shadow writer"}


def thread_names(server):
    return {path.read_text().strip() for path in Path(f"/proc/{server.process.pid}/task").glob("*/comm")}


class Threads(unittest.TestCase):
    def await_thread(self, server, name):
        wait_until(lambda: name in thread_names(server), f"the thread {name}")

    def test_a_feature_that_is_off_has_no_thread(self):
        with Server("") as server:
            server.add_nodes(node("n"))
            server.post("/v1/schedule", workload("v")).expect(201)
            self.await_thread(server, "rebalancer")
            self.assertEqual(thread_names(server) & OPTIONAL, set())
            server.reload("[scheduler]\nconcurrency = boost\n")
            self.await_thread(server, "Boost")
            self.assertEqual(thread_names(server) & OPTIONAL, {"Boost"})


if __name__ == "__main__":
    unittest.main()
