"""Stops at random moments, with every thread at work. The sanitizers have most to find here."""
import http.client
import itertools
import json
import random
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from cutting_proxy import CuttingProxy
from mock_keystone import MockKeystone, token
from postgres import Postgres
from server import Server, node, wait_until, workload

MATRIX = "workload,a,b\na,2,1\nb,1,2\n"
GRACE = 10
# It would take minutes.
ENDLESS = {"workload": {"class": "a", "resources": {"VCPU": 1}, "max_slowdown": 1e6}, "time_limit": 60}


def setUpModule():
    global postgres
    postgres = unittest.enterModuleContext(Postgres())


class MixedWork:
    """Clients that go on until they are cut off, and note what was acknowledged."""

    def __init__(self, server):
        self.server, self.numbers = server, itertools.count()
        self.placed, self.released = {}, set()

    def new(self):
        number = next(self.numbers)
        return workload(f"w{number}", of="ab"[number % 2])

    def place(self, turn):
        reply = self.server.schedule(self.new()).expect(201, 503)
        if reply.status == 201:
            self.placed[reply["name"]] = reply["node"]
            if turn % 2 and self.server.delete("/v1/workloads/" + reply["name"]).expect(204, 503).status == 204:
                self.released.add(reply["name"])

    def batch(self, turn):
        reply = self.server.post("/v1/schedule/batch", {"workloads": [self.new() for _ in range(5)]}).expect(201, 503)
        self.placed |= {each["name"]: each["node"] for each in reply["placements"]} if reply.status == 201 else {}

    def report(self, turn):
        samples = [{"workload": name, "metrics": {"cpu": turn % 100}} for name in list(self.placed)[:20]]
        self.server.post("/v1/telemetry?wait=true", {"samples": samples}).expect(200, 503)

    def plan(self, turn):
        reply = self.server.post("/v1/plans", {"time_limit": 0.05, "seed": turn}).expect(201, 503)
        if reply.status == 201:
            self.server.post(f"/v1/plans/{reply['id']}/apply", {}).expect(200, 409, 503)

    def look(self, turn):
        paths = ("/metrics", "/v1/decisions", "/v1/nodes/n0/demand", "/v1/plans", "/v1/events?wait=0.01&kind=refused")
        self.server.get(paths[turn % len(paths)]).expect(200, 503)

    def until_stopped(self, config, seconds):
        def repeat(action, warm):
            try:
                for turn in itertools.count():
                    action(turn)
                    warm.set()
            except (OSError, http.client.HTTPException):
                return
            finally:
                warm.set()

        actions = [self.place, self.place, self.batch, self.report, self.plan, self.look]
        with ThreadPoolExecutor(len(actions)) as pool:
            warm = [threading.Event() for _ in actions]
            clients = [pool.submit(repeat, *each) for each in zip(actions, warm)]
            try:
                for event in warm:
                    event.wait()
                self.server.reload(config)
                time.sleep(seconds)
            finally:
                stop_in_time(self.server)
            for client in clients:
                client.result()


def stop_in_time(server):
    began = time.monotonic()
    server.stop()
    if time.monotonic() - began > GRACE:
        raise AssertionError(f"the stop took {time.monotonic() - began:.0f} s")


class Stopping(unittest.TestCase):
    def stop_at_random(self, config):
        rng = random.Random(1)
        config += "[rebalancer]\ninterval = 0.2\n[moves]\ncool_down = 0\n"
        server = self.enterContext(Server(config))
        server.add_nodes(*(node(f"n{at}", 100_000) for at in range(4)))
        server.put("/v1/matrices/default", MATRIX).expect(201)
        work = MixedWork(server)
        for _ in range(4):
            work.until_stopped(config, rng.uniform(0, 0.3))
            server.start()
            self.assertEqual(set(server.layout()), set(work.placed) - work.released)

    def test_sqlite_holds_exactly_what_was_acknowledged(self):
        self.stop_at_random("[scheduler]\nconcurrency = boost\n")

    def test_postgres_holds_exactly_what_was_acknowledged(self):
        self.stop_at_random(f"[storage]\ndb = {postgres.url(postgres.new_schema())}\n")

    def with_endless_room(self):
        server = self.enterContext(Server())
        server.add_nodes(node("n", 2_000_000_000))
        server.put("/v1/matrices/default", "workload,a\na,1.000001\n").expect(201)
        return server

    def test_searches_that_run_or_wait_are_cancelled(self):
        server = self.with_endless_room()
        connections = [server.connect() for _ in range(12)]
        for connection in connections:
            self.addCleanup(connection.close)
            connection.request("GET", "/healthz")
            connection.getresponse().read()
            connection.request("POST", "/v1/capacity", json.dumps(ENDLESS))
        server.get("/healthz").expect(200)
        stop_in_time(server)
        for connection in connections:
            reply = connection.getresponse()
            self.assertEqual((reply.status, json.load(reply)["errors"][0]["code"]), (503, "berth.cancelled"))

    def test_a_search_is_cancelled_when_its_client_goes(self):
        server = self.with_endless_room()
        connection = server.connect()
        connection.request("POST", "/v1/capacity", json.dumps(ENDLESS))
        connection.close()
        server.wait_for_log("POST /v1/capacity 503")

    def test_a_request_that_waits_for_keystone_and_then_the_database_is_answered(self):
        keystone = self.enterContext(MockKeystone())
        keystone.tokens["new"] = token("admin")
        proxy = self.enterContext(CuttingProxy(postgres.port))
        config = f"[api]\nrequest_timeout = 1\n[storage]\ndb = {postgres.url(postgres.new_schema(), proxy.port)}\n"
        server = self.enterContext(Server(config + keystone.config(), token="new"))
        proxy.reply_delay = 0.2
        keystone.awake.clear()
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(server.get, "/v1/nodes")
            wait_until(lambda: keystone.validations, "the call to Keystone")
            threading.Timer(2, keystone.awake.set).start()
            stop_in_time(server)
            asked.result().expect(503)


if __name__ == "__main__":
    unittest.main()
