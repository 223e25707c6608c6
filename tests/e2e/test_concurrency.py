"""The pessimistic and optimistic ways, Boost's choice between them, and its simulation."""
import csv
import re
import tempfile
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from server import EXAMPLE, Server, ServerTest, node, run, wait_until, workload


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


class Simulation(unittest.TestCase):
    def simulate(self, settings):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "s.ini").write_text("[simulation]\nkind = boost\n[boost]\nruns = 1\n" + settings)
        return run("simulate", self.folder / "s.ini", "--report", self.folder)

    def results(self, settings):
        done = self.simulate(settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = csv.DictReader((self.folder / "results.csv").read_text().splitlines())
        return {row.pop("way"): {key: float(cell) for key, cell in row.items() if cell} for row in rows}

    def test_the_lock_is_held_for_the_decisions_and_power_follows_use(self):
        rows = self.results("days = 3\ngaps_s = 100\ntask_decision_s = 0\njob_decision_s = 10\nstart_fill = 0\n")
        locked = rows["pessimistic"]
        self.assertAlmostEqual(locked["locked_percent"], 11, delta=1.5)  # 1.1 jobs of 10 s in each 100 s.
        self.assertAlmostEqual(locked["scheduling_s"] - locked["whole_queue_s"], 10, delta=0.11)
        self.assertEqual((locked["conflicts"], rows["optimistic"]["locked_percent"]), (0, 0))
        self.assertGreater(rows["optimistic"]["conflicts"], 0)
        # Beside 1,000 idle machines, batch jobs fill 12.15 on average and service jobs 7.5, at 260 W each.
        self.assertAlmostEqual(locked["energy_mwh"], 1019.65 * 260 * 72 / 1e6, delta=0.1)

    def test_boost_leaves_the_way_that_cannot_keep_up(self):
        rows = self.results("days = 2\ngaps_s = 30\nfavoured_machines = 1000\nperiods_s = 60\ntask_decision_s = 0.1\n")
        for name in "boost", "boost every 60 s":
            self.assertGreater(rows[name]["optimistic_percent"], 50)
            self.assertLess(rows[name]["scheduling_s"], 0.7 * rows["pessimistic"]["scheduling_s"])

    def test_the_ablation_leaves_out_one_assumption_at_a_time(self):
        whole = self.results("days = 1\ngaps_s = 100\nablation_gaps_s = 100\nmachines = 300\n")
        rows = {row["left_out"]: row for row in csv.DictReader((self.folder / "ablation.csv").read_text().splitlines())}
        for name in "pessimistic", "optimistic", "boost":
            self.assertEqual(float(rows["nothing"][name + "_s"]), whole[name]["scheduling_s"])
        # Nothing conflicts under the lock, and an optimistic scheduler gets no offers.
        self.assertEqual(rows["all or nothing"]["pessimistic_s"], rows["nothing"]["pessimistic_s"])
        self.assertEqual(rows["offers"]["optimistic_s"], rows["nothing"]["optimistic_s"])
        for cheaper in "all or nothing", "packing":
            self.assertLess(float(rows[cheaper]["optimistic_s"]), whole["optimistic"]["scheduling_s"])

    def test_a_task_that_fits_nowhere_times_out(self):
        rows = self.results("days = 0.1\ngaps_s = 100\nmachines = 2\nmachine_millicores = 100\n")
        self.assertEqual({row["timed_out_percent"] for row in rows.values()}, {100})

    def test_bad_settings_name_their_line(self):
        for settings in "gaps_s = 0", "gaps_s = 0.001", "schedulers = 0", "peak_watts = 1", "machins = 3":
            self.assertIn("s.ini:5", self.simulate(settings).stderr)


if __name__ == "__main__":
    unittest.main()
