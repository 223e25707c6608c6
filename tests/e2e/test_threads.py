"""Which threads run, and all of them at work at once. ThreadSanitizer has most to find here."""
import http.client
import itertools
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from server import Server, node, wait_until, workload

MATRIX = "workload,a,b\na,2,1\nb,1,2\n"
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

    def test_a_stop_amid_placements_samples_and_plans_loses_nothing(self):
        for concurrency in ("pessimistic", "boost"):
            config = f"[scheduler]\nconcurrency = {concurrency}\n[rebalancer]\ninterval = 0.2\n[moves]\ncool_down = 0\n"
            with self.subTest(concurrency=concurrency), Server(config) as server:
                placed = self.work_until_stopped(server, config)
                server.start()
                for name in placed:
                    server.get("/v1/workloads/" + name).expect(200)

    def work_until_stopped(self, server, config):
        server.add_nodes(*(node(f"n{at}", 100_000) for at in range(4)))
        server.put("/v1/matrices/default", MATRIX).expect(201)
        placed = {}

        def place(name):
            reply = server.post("/v1/schedule", workload(name, of="ab"[len(placed) % 2])).expect(201, 503)
            if reply.status == 201:
                placed[name] = reply.json["node"]

        def report(turn):
            samples = [{"node": host, "workload": name, "metrics": {"cpu": turn % 100}}
                       for name, host in list(placed.items())[:20]] + [{"node": "n0", "metrics": {"cpu": 50}}]
            server.post("/v1/telemetry?wait=true", {"samples": samples}).expect(200, 503)

        def plan(turn):
            reply = server.post("/v1/plans", {"time_limit": 0.05, "seed": turn}).expect(201, 503)
            if reply.status == 201:
                server.post(f"/v1/plans/{reply.json['id']}/apply", {}).expect(200, 409, 503)

        def look(turn):
            server.get(("/metrics", "/v1/decisions", "/v1/nodes/n0/demand", "/v1/plans")[turn % 4]).expect(200, 503)

        def repeat(action, warm):
            try:
                for turn in itertools.count():
                    action(turn)
                    if turn == 8:
                        warm.set()
            except (OSError, http.client.HTTPException):
                return
            finally:
                warm.set()

        actions = [lambda turn: place(f"x{turn}"), lambda turn: place(f"y{turn}"), report, plan, look]
        with ThreadPoolExecutor(len(actions)) as pool:
            warm = [threading.Event() for _ in actions]
            clients = [pool.submit(repeat, *each) for each in zip(actions, warm)]
            try:
                for event in warm:
                    event.wait()
                server.reload(config)
            finally:
                server.stop()
            for client in clients:
                client.result()
        self.assertGreater(len(placed), 16)
        return placed


if __name__ == "__main__":
    unittest.main()
