"""The feed of events, and the promises that hold while clients race and servers are killed."""
import collections
import http.client
import itertools
import random
import socket
import threading
import unittest
import uuid
from concurrent.futures import ThreadPoolExecutor

from postgres import Postgres
from server import Server, ServerTest, node, wait_until, workload

PLACEMENT = {"OpenStack-API-Version": "placement 1.39", "Content-Type": "application/json"}


def feed(server, query=""):
    events, after = [], 0
    while (page := server.get(f"/v1/events?after={after}{query}").expect(200))["events"]:
        events, after = events + page["events"], page["next"]
    return events


class Feed(ServerTest):
    config = ""

    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("a", 4), node("b", 2))

    def test_a_workloads_life_is_known_after_a_crash(self):
        placed = self.server.schedule(workload("vm", 2)).expect(201)
        self.server.wait_for_log(r"POST /v1/schedule 201 .*vm.*\ba\b")
        self.server.patch("/v1/workloads/vm", {"node": "b"}).expect(200)
        self.server.delete("/v1/workloads/vm").expect(204)
        refused = self.server.schedule(workload("vm", 9)).expect(409)
        self.server.kill()
        self.server.start()
        events = feed(self.server, "&workload=vm")
        self.assertEqual([(each["kind"], each["node"]) for each in events],
                         [("placed", "a"), ("moved", "b"), ("released", "b"), ("refused", None)])
        self.assertEqual([each["kind"] for each in feed(self.server, "&node=a")], ["node_added", "placed", "moved"])
        self.assertEqual([events[0]["request_id"], events[3]["request_id"]], [placed.request_id, refused.request_id])
        self.assertEqual(self.server.get("/v1/decisions/" + placed.request_id).expect(200)["outcome"], "placed")
        self.assertIn("resource_fit", self.server.get("/v1/decisions/" + refused.request_id).expect(200).text)

    def test_a_follower_is_woken_by_what_it_waits_for(self):
        after = self.server.get("/v1/events")["next"]
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(self.server.get, f"/v1/events?after={after}&wait=100&workload=second")
            self.server.schedule(workload("first")).expect(201)
            self.server.schedule(workload("second")).expect(201)
            self.assertEqual([each["workload"] for each in waiting.result()["events"]], ["second"])
        self.assertEqual(self.server.get(f"/v1/events?after={after + 2}&wait=0.05").json,
                         {"events": [], "next": after + 2})

    def test_abandoned_followers_keep_nobody_out(self):
        target = f"/v1/events?after={self.server.get('/v1/events')['next']}&wait="
        for _ in range(1100):
            with socket.create_connection(("127.0.0.1", self.server.port)) as abandoned:
                abandoned.sendall(f"GET {target}300 HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
        self.server.get(target + "0.05").expect(200)

    def test_a_mistyped_kind_is_named(self):
        self.assertIn("did you mean 'moved'",
                      self.server.get("/v1/events?kind=placed,move").expect(400).error["detail"])

    def test_one_that_fell_behind_is_told(self):
        self.server.reload("[events]\nkeep = 5\n")
        for _ in range(20):
            self.server.schedule(workload("large", 9)).expect(409)
        error = self.server.get("/v1/events?after=1").expect(410).error
        self.assertEqual((error["code"], error["newest"]), ("berth.events_missed", 22))
        self.assertEqual(self.server.get("/v1/events")["events"][0]["id"], error["oldest"])
        self.assertGreaterEqual(error["newest"] - error["oldest"], 4)


class Race:
    """Seeded clients that claim, reserve, pre-empt and release, and remember what was acknowledged."""
    NODES, VCPUS = 6, 16

    def __init__(self, servers):
        self.servers = servers
        self.numbers = itertools.count()
        self.placed, self.doomed = set(), set()
        self.outcomes = collections.Counter()
        self.done = threading.Event()
        servers[0].add_nodes(*(node(f"n{at}", self.VCPUS) for at in range(self.NODES)))
        self.providers = [each["uuid"] for each in servers[0].list("nodes")]

    def release(self, server, name):
        self.doomed.add(name)
        server.delete("/v1/workloads/" + name).expect(204, 404)

    def step(self, rng):
        server, name, vcpus = rng.choice(self.servers), f"w{next(self.numbers)}", rng.choice((1, 2, 4, 8))
        reservation, action = f"r{rng.randrange(3)}", rng.randrange(10)
        if action < 3:
            reply = server.schedule(workload(name, vcpus, preemptible=True, priority=rng.randrange(3))).expect(201, 409)
        elif action == 3:
            name = str(uuid.UUID(int=rng.getrandbits(128)))
            reply = server.put("/allocations/" + name, {
                "allocations": {rng.choice(self.providers): {"resources": {"VCPU": vcpus}}}, "project_id": "p",
                "user_id": "u", "consumer_generation": None, "consumer_type": "INSTANCE"}, PLACEMENT).expect(204, 409)
        elif action == 4:
            reply = server.schedule(workload(name, 2, reservation=reservation)).expect(201, 400, 409)
        elif action == 5:
            reply = server.schedule(workload(name, 8, priority=5), "?preempt=true").expect(201, 202, 409)
            for victim in reply["victims"][rng.randrange(2):] if reply.status == 202 else []:
                self.release(server, victim)
        elif action == 6:
            body = {"workload": {"resources": {"VCPU": 2}}, "count": rng.randint(1, 5)}
            self.outcomes["reserve",
                          server.put("/v1/reservations/" + reservation, body).expect(200, 201, 409).status] += 1
            return
        elif action == 7 and rng.random() < 0.3:
            server.delete("/v1/reservations/" + reservation).expect(204, 404)
            return
        else:
            for each in rng.sample(running := server.list("workloads"), min(len(running), 1)):
                self.release(server, each["name"] or each["uuid"])
            return
        self.outcomes[action, reply.status] += 1
        if reply.status in (201, 204):
            self.placed.add(name)

    def client(self, seed):
        rng = random.Random(seed)
        while not self.done.is_set():
            try:
                self.step(rng)
            except (OSError, http.client.HTTPException):
                self.done.wait(0.01)


class Races(unittest.TestCase):
    def check(self, race, server):
        running = {each["uuid"]: each for each in server.list("workloads")}
        self.assertLessEqual(race.placed - race.doomed, {each["name"] or key for key, each in running.items()})
        promised = collections.Counter()
        for each in running.values():
            promised[each["node"]] += each["resources"]["VCPU"]
        for reservation in server.list("reservations"):
            self.assertTrue(reservation["honoured"], reservation)
            promised.update({name: 2 * places for name, places in reservation["nodes"].items()})
        self.assertLessEqual(max(promised.values()), race.VCPUS)
        victims = [victim["uuid"] for each in server.list("preemptions") for victim in each["victims"]]
        self.assertEqual(len(victims), len(set(victims)))

        events, replayed = feed(server), {}
        self.assertEqual([each["id"] for each in events], list(range(1, len(events) + 1)))
        for event in events:
            if event["kind"] == "placed":
                replayed[event["uuid"]] = (event["node"], event["resources"]["VCPU"])
                self.assertLessEqual(sum(vcpus for on, vcpus in replayed.values() if on == event["node"]), race.VCPUS)
            elif event["kind"] == "released":
                del replayed[event["uuid"]]
        self.assertEqual(replayed, {key: (each["node"], each["resources"]["VCPU"]) for key, each in running.items()})

    def run_with_kills(self, servers):
        race, rng = Race(servers), random.Random(1)
        for round_ in range(5):
            race.done.clear()
            with ThreadPoolExecutor(6) as pool:
                clients = [pool.submit(race.client, 10 * round_ + at) for at in range(6)]
                try:
                    for victim in (rng.choice(servers), None):
                        target = race.outcomes.total() + rng.randint(40, 90)
                        wait_until(lambda: race.outcomes.total() > target or any(c.done() for c in clients), "work")
                        if victim:
                            victim.kill()
                            victim.start()
                finally:
                    race.done.set()
            for client in clients:
                client.result()
            self.check(race, rng.choice(servers))
        for outcome in ((0, 201), (0, 409), (3, 204), (4, 201), (5, 202), ("reserve", 201)):
            self.assertIn(outcome, race.outcomes)

    def test_on_sqlite(self):
        self.run_with_kills([self.enterContext(Server())])

    def test_on_two_replicas_of_postgres(self):
        postgres = self.enterContext(Postgres())
        config = f"[storage]\ndb = {postgres.url(postgres.new_schema())}\n"
        a, b = (self.enterContext(Server(config)) for _ in range(2))
        self.run_with_kills([a, b])
        refused = a.schedule(workload("huge", 99)).expect(409)
        self.assertEqual(b.get("/v1/decisions/" + refused.request_id).expect(200)["outcome"], "refused")


if __name__ == "__main__":
    unittest.main()
