"""Several servers on one PostgreSQL ledger."""
import collections
import http.client
import itertools
import random
import signal
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from cutting_proxy import CuttingProxy
from history import add_host, add_vm, history, send
from mock_http import MockServer
from postgres import PASSWORD, Postgres
from server import EXAMPLE, Server, node, run, wait_until, workload

RACKS = 4


def setUpModule():
    global postgres
    postgres = unittest.enterModuleContext(Postgres())


class ReplicaTest(unittest.TestCase):
    def setUp(self):
        self.schema = postgres.new_schema()

    def replica(self, port=None, config=""):
        return self.enterContext(Server(f"[storage]\ndb = {postgres.url(self.schema, port)}\n{config}"))

    def leaders(self, *replicas):
        return [replica for replica in replicas if "\nberth_leader 1" in replica.get("/metrics").text]


class Sharing(ReplicaTest):
    def test_a_write_is_seen_at_once_by_another_replica(self):
        a, b = self.replica(), self.replica()
        a.add_nodes(node("n", 100))
        for number in range(20):
            writer, reader = (a, b) if number % 2 else (b, a)
            placed = writer.schedule(workload(f"w{number}")).expect(201)
            reader.get("/v1/workloads/" + placed["name"]).expect(200)
            self.assertTrue(reader.get("/allocations/" + placed["uuid"])["allocations"])
        a.put("/v1/matrices/default", (EXAMPLE / "matrix.csv").read_text()).expect(201)
        a.put("/v1/classes/web", {"qoe": {"min": 3}}).expect(201)
        self.assertEqual(a.state(), b.state())
        plan = a.post("/v1/plans", {}).expect(201)
        b.get("/v1/plans/" + plan["id"]).expect(200)

    def test_profiles_are_shared_whichever_replica_was_sent_the_samples(self):
        a, b = self.replica(), self.replica()
        add_host(a, "h", 2)
        add_vm(a, "vm", "h", 4)
        samples = history("workload", "vm", {"cpu": 50, "cpu_wait": 50}, hours=48)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(send, (a, b), (samples[:96], samples[96:])))
        for replica in a, b, self.replica():
            self.assertAlmostEqual(replica.get("/v1/workloads/vm/demand")["days"], 2, delta=0.02)
            wait_until(lambda: abs(replica.get("/v1/workloads/vm")["slowdown"] - 2) < 0.05, "the forecast")

    def test_only_the_leader_reads_prometheus(self):
        askers = set()

        def answer(method, path, headers, body):
            askers.add(path.split("/")[1])
            return 200, {"status": "success", "data": {"resultType": "matrix", "result": []}}
        with MockServer(answer) as prometheus:
            a = self.replica(config=f"[telemetry]\nprometheus_url = {prometheus.url}/a\n")
            a.add_nodes(node("n"))
            a.wait_for_log("read Prometheus's history")
            b = self.replica(config=f"[telemetry]\nprometheus_url = {prometheus.url}/b\n")
            b.add_nodes(node("m"))
            wait_until(lambda: a.log.count("read Prometheus's history") == 2, "the leader to serve the newcomer")
            self.assertEqual(askers, {"a"})
            a.stop()
            b.wait_for_log("read Prometheus's history")
            self.assertEqual(askers, {"a", "b"})

    def test_all_learn_from_what_any_is_told(self):
        a, b = self.replica(), self.replica()

        def cell(replica, name):
            matrix = replica.get("/v1/matrices/default").json
            classes = matrix.get("classes", [])
            return name in classes and round(matrix["slowdown"][classes.index(name)][classes.index("z")], 1)
        # Enough of them that each replica rewrites the log under the other.
        for replica, name, slowdown in [(a, "x", 1.5), (b, "y", 2)] * 3:
            entries = [{"class": name, "beside": ["z"], "slowdown": slowdown}] * 700
            replica.post("/v1/observations?wait=true", {"observations": entries}).expect(200)
        for replica in (a, b):
            wait_until(lambda: (cell(replica, "x"), cell(replica, "y")) == (1.5, 2), "both lessons")

    def test_one_leads_and_hears_the_others_telemetry_until_it_dies(self):
        replicas = [self.replica(), self.replica()]
        leader, = wait_until(lambda: self.leaders(*replicas), "a leader")
        follower, = set(replicas) - {leader}
        follower.add_nodes(node("n"))
        follower.schedule(workload("w")).expect(201)

        def report():
            follower.post("/v1/telemetry", "workload,cpu,blk\n" + "w,99,0\n" * 8).expect(202)
            time.sleep(0.05)
            return "berth_relabellings_total 1" in leader.get("/metrics").text
        wait_until(report, "the leader to relabel")
        self.assertIn("berth_relabellings_total 0", follower.get("/metrics").text)
        leader.kill()
        wait_until(lambda: self.leaders(follower), "the other to lead")

    def test_a_replica_behind_the_journal_loads_again(self):
        a = self.replica()
        wait_until(lambda: self.leaders(a), "a leader")
        b = self.replica()
        b.signal(signal.SIGSTOP)
        try:
            a.add_nodes(node("n"))
            postgres.sql("UPDATE berth_journal SET at = at - interval '1 hour'", self.schema)
            wait_until(lambda: postgres.sql("SELECT count(*) FROM berth_journal", self.schema) == "0", "the trimming")
        finally:
            b.signal(signal.SIGCONT)
        b.schedule(workload("w")).expect(201)
        self.assertIn("loads the ledger again", b.log)

    def test_a_ledger_moves_in_from_sqlite_and_back(self):
        url = postgres.url(self.schema)
        with Server() as alone:
            alone.add_nodes(node("n"))
            alone.schedule(workload("w")).expect(201)
            before = alone.state()
            outputs = [run("db", "copy", alone.database, url), run("db", "check", "--db", url)]
            self.assertEqual(self.replica().state(), before)
            alone.stop()
            alone.database.unlink()
            outputs.append(run("db", "copy", url, alone.database))
            self.assertEqual(alone.start().state(), before)
        self.assertEqual([done.returncode for done in outputs], [0, 0, 0])
        for bad in (url.replace("/postgres?", "/absent?"), url + "&what", url.replace("postgresql", "mysql")):
            outputs.append(run("serve", "--db", bad))
            self.assertEqual(outputs[-1].returncode, 1)
        self.assertNotIn(PASSWORD, "".join(done.stdout + done.stderr for done in outputs))


class Failures(ReplicaTest):
    def test_a_lost_database_means_503_and_then_recovery(self):
        a = self.replica()
        a.add_nodes(node("n"))
        postgres.crash()
        try:
            for reply in (a.get("/healthz"), a.get("/v1/nodes"), a.schedule(workload("w"))):
                self.assertEqual(reply.expect(503).headers["retry-after"], "1")
            self.assertIn("berth_storage_up 0", a.get("/metrics").expect(200).text)
        finally:
            postgres.start()
        a.schedule(workload("w")).expect(201)
        a.get("/healthz").expect(200)
        self.assertNotIn(PASSWORD, a.log)

    def test_a_commit_without_an_answer_is_settled_by_reading(self):
        proxy = self.enterContext(CuttingProxy(postgres.port))
        a = self.replica(proxy.port)
        a.add_nodes(node("n"))
        for name, delivers, status in (("kept", True, 201), ("lost", False, 503)):
            proxy.cut(b"COMMIT", after=b"INSERT INTO berth_journal", delivers=delivers)
            a.schedule(workload(name)).expect(status)
        self.assertEqual([a.layout(), self.replica().layout()], [{"kept": "n"}] * 2)

    def test_nothing_is_lost_or_overbooked_while_replicas_and_the_database_die(self):
        ways = ("pessimistic", "optimistic", "boost")
        replicas = [self.replica(config=f"[scheduler]\nconcurrency = {way}\n") for way in ways]
        replicas[0].add_nodes(*(node(f"n{number}", 8, labels={"rack": f"r{number % RACKS}"}) for number in range(8)))
        live, released, answers, done, names = {}, set(), collections.Counter(), threading.Event(), itertools.count()

        def ask(rng, method, path, body=None):
            """Tries any replica until one answers, as a client behind a load balancer does."""
            while True:
                try:
                    reply = rng.choice(replicas).request(method, path, body)
                    if reply.status != 503:
                        return reply
                except (OSError, http.client.HTTPException):
                    pass
                time.sleep(0.01)

        def check(workloads):
            used, racks = collections.Counter(), collections.Counter()
            for entry in workloads:
                used[entry["node"]] += entry["resources"]["VCPU"]
                racks[entry["group"]["name"], int(entry["node"][1:]) % RACKS] += 1
            self.assertLessEqual(max(used.values(), default=0), 8)
            self.assertLessEqual(max(racks.values(), default=0), 1)

        def client(seed):
            rng, own = random.Random(seed), []
            while not done.is_set():
                name = f"w{next(names)}"
                group = {"name": f"g{rng.randrange(8)}", "policy": "anti-affinity", "scope": "rack"}
                reply = ask(rng, "POST", "/v1/schedule", workload(name, rng.randint(1, 4), group=group))
                answers[reply.expect(200, 201, 409).status] += 1
                if reply.status != 409:
                    live[name] = reply["node"]
                    own.append(name)
                elif own:
                    name = own.pop(rng.randrange(len(own)))
                    self.assertEqual(ask(rng, "GET", "/v1/workloads/" + name).expect(200)["node"], live.pop(name))
                    ask(rng, "DELETE", "/v1/workloads/" + name).expect(204, 404)
                    released.add(name)
                    check(ask(rng, "GET", "/v1/workloads")["workloads"])

        def let_work_go_on():
            target = answers[201] + 40
            wait_until(lambda: answers[201] >= target or any(each.done() for each in clients), "more placements")

        with ThreadPoolExecutor(8) as pool:
            clients = [pool.submit(client, seed) for seed in range(8)]
            try:
                for replica in replicas:
                    let_work_go_on()
                    replica.kill()
                    replica.start()
                    let_work_go_on()
                    postgres.crash()
                    postgres.start()
                let_work_go_on()
            finally:
                done.set()
        for each in clients:
            each.result()
        self.assertGreater(min(answers[409], len(released)), 50)
        for replica in [*replicas, self.replica()]:
            self.assertEqual(replica.layout(), live)
            check(replica.list("workloads"))


if __name__ == "__main__":
    unittest.main()
