"""The pessimistic and optimistic ways, and Boost's choice between them."""
import re
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from server import EXAMPLE, Server, ServerTest, node, wait_until, workload


def way(name, more=""):
    return f"[scheduler]\nconcurrency = {name}\n{more}"


def metric(server, name):
    return float(re.search(rf"^berth_{re.escape(name)} (\S+)$", server.get("/metrics").text, re.M)[1])


def burst(server, bodies):
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(server.schedule, bodies))


class Optimistic(ServerTest):
    config = way("optimistic")

    def test_a_burst_spreads_evenly_and_fills_the_fleet_exactly(self):
        self.server.add_nodes(*(node(f"n{at}", 2) for at in range(40)))
        first = burst(self.server, [workload(f"a{at}") for at in range(40)])
        self.assertEqual(len({reply.expect(201)["node"] for reply in first}), 40)
        second = burst(self.server, [workload(f"b{at}") for at in range(50)])
        self.assertEqual(Counter(reply.status for reply in second), {201: 40, 409: 10})

    def test_a_burst_keeps_racks_apart_and_names_single(self):
        self.server.post("/v1/nodes", "name,rack,VCPU\n" + "".join(f"n{at},r{at // 8},8\n" for at in range(48)))
        group = {"name": "g", "policy": "anti-affinity", "scope": "rack"}
        replies = burst(self.server, [workload(f"w{at}", group=group) for at in range(16)])
        self.assertEqual(sorted(int(reply["node"][1:]) // 8 for reply in replies if reply.status == 201), [*range(6)])
        replies = burst(self.server, [workload("twin")] * 16)
        self.assertEqual(Counter(reply.status for reply in replies), {201: 1, 200: 15})

    def test_replies_and_explanations_are_those_of_the_pessimistic_way(self):
        def replies(server):
            server.add_nodes(*(node(f"n{at}", 1 + at % 3) for at in range(12)))
            server.put("/v1/matrices/default", (EXAMPLE / "matrix.csv").read_text()).expect(200, 201)
            texts = [server.schedule(workload(f"w{at}", 1 + at % 2, f"w{1 + at % 8}"), "?explain=true" * (at % 3 == 0))
                     .text for at in range(22)]
            return [re.sub(r"\w{8}(-\w{4}){3}-\w{12}", "UUID", text) for text in texts]

        with Server() as pessimistic:
            expected = replies(pessimistic)
        self.assertIn("no_valid_host", expected[-1])
        self.assertEqual(replies(self.server), expected)
        self.assertEqual(metric(self.server, "scheduler_conflicts_total"), 0)

    def test_a_reload_changes_the_way(self):
        self.server.add_nodes(node("a"))
        for name in "pessimistic", "optimistic":
            self.assertIn("reloaded", self.server.reload(way(name, "max_attempts = 3\n")))  # That key is Nova's.
            self.assertIn("did you mean", self.server.reload(way(name, "boost_perod = 3\n")))
            self.server.schedule(workload(name)).expect(201)
            self.assertEqual(metric(self.server, f'scheduler_way{{way="{name}"}}'), 1)
            self.assertEqual(metric(self.server, f'scheduler_queue_seconds_count{{way="{name}"}}'), 1)
        self.assertRegex(self.server.reload(way("hopeful")), r"berth.conf:2.*boost")


class Boost(ServerTest):
    config = way("boost", "boost_exploration = 0.5\n")

    def test_it_tries_both_ways_and_trains_on_them(self):
        self.server.add_nodes(*(node(f"n{at}", 64) for at in range(8)))
        for reply in burst(self.server, [workload(f"w{at}") for at in range(250)]):
            reply.expect(201)
        wait_until(lambda: metric(self.server, 'boost_trainings_total{result="ok"}'), "a training")
        wait_until(lambda: metric(self.server, 'boost_r_squared{way="optimistic"}'), "a model's fit")
        counts = [metric(self.server, f'scheduler_queue_seconds_count{{way="{name}"}}')
                  for name in ("pessimistic", "optimistic")]
        self.assertEqual(sum(counts), 250)
        self.assertGreaterEqual(min(counts), 50)


class Batches(unittest.TestCase):
    def test_each_setting_sends_batches_its_way_and_rivals_fill_the_fleet_exactly(self):
        for setting, ways in (("by_size", {"optimistic"}), ("pessimistic", {"pessimistic"}),
                              ("optimistic", {"optimistic"}), ("boost", {"pessimistic", "optimistic"})):
            with self.subTest(setting), Server(way(setting)) as server, ThreadPoolExecutor(4) as pool:
                server.add_nodes(*(node(f"n{at}", 1) for at in range(100)))
                replies = pool.map(lambda at: server.post("/v1/schedule/batch", {
                    "workloads": [workload(f"w{at}-{each}") for each in range(4)]}), range(30))
                self.assertEqual(Counter(reply.status for reply in replies), {201: 25, 409: 5})
                self.assertEqual(len(set(server.layout().values())), 100)
                self.assertEqual({name for name in ("pessimistic", "optimistic")
                                  if metric(server, f'batches_total{{way="{name}"}}')}, ways)


if __name__ == "__main__":
    unittest.main()
