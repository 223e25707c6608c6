"""`berth simulate`, on cases small enough to work out by hand."""
import csv
import shutil
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

from server import EXAMPLE, Server, node, run, workload

MATRIX = "workload,a,b\na,1.5,2\nb,1.2,1.1\n"
HEADER = "arrival_s,departure_s,vcpus,class\n"
TRACE = HEADER + "0,3600,1,a\n1800,3600,1,b\n900,,9,a\n"
SCENARIO = """[simulation]
policies = {policies}
[fleet]
nodes = {nodes}
vcpus = {vcpus}
[trace]
file = trace.csv
[truth]
matrix = matrix.csv
"""


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= dict(attrs).keys()

    def handle_data(self, data):
        self.text += data


class Simulate(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("matrix.csv", MATRIX)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def scenario(self, more="", trace=TRACE, policies="pack", nodes=2, vcpus=2):
        self.write("trace.csv", trace)
        return self.write("s.ini", SCENARIO.format(policies=policies, nodes=nodes, vcpus=vcpus) + more)

    def results(self, scenario, *flags):
        """By policy: mean, p95, misses, refusals, moves, nodes and energy."""
        done = run("simulate", scenario, "--report", self.folder / "out", *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("Simulated", done.stdout)
        rows = list(csv.reader((self.folder / "out/results.csv").read_text().splitlines()))
        return {row[0]: [float(cell) for cell in row[1:]] for row in rows[1:]}

    def report(self):
        return (self.folder / "out/report.html").read_text()

    def test_measures_are_weighted_by_time(self):
        # Packed, a runs half an hour alone at 200 W; then a at 2 and b at 1.2 for half an hour at 300 W.
        apart = [1, 1, 0, 1, 0, 1.5, 0.3]
        self.assertEqual(self.results(self.scenario(policies="pack, spread, round_robin, default")),
                         {"pack": [1.4, 2, 33.33, 1, 0, 1, 0.25], "spread": apart, "round_robin": apart,
                          "default": apart})

    def test_a_neighbour_counts_by_its_size(self):
        self.assertEqual(self.results(self.scenario("neighbour_vcpus = 2\n"))["pack"][:3], [1.2, 1.5, 0])

    def test_a_curve_replaces_the_tolerated_slowdown(self):
        curve = "[class:b]\nqoe_curve = 1:5, 2:1\nmin_qoe = 4.5\n[chain:pack]\nfilters = resource_fit\n"
        self.assertEqual(self.results(self.scenario(curve))["pack"][2], 66.67)

    def test_a_departure_makes_room_for_an_arrival_at_the_same_time(self):
        trace = HEADER + "10,20,2,a\n0,10,2,a\n"
        self.assertEqual(self.results(self.scenario(trace=trace, nodes=1))["pack"][3], 0)

    def test_triples_replace_the_sum_of_pairs(self):
        self.write("t.csv", "workload_1,workload_2,workload_3,slowdown_1,slowdown_2,slowdown_3\nb,a,a,7,4,4\n")
        three = {"trace": HEADER + "0,60,1,a\n0,60,1,b\n0,60,1,a\n", "vcpus": 3}
        self.assertEqual(self.results(self.scenario(**three))["pack"][:2], [2.133, 2.5])
        self.assertEqual(self.results(self.scenario("triples = t.csv\n", **three))["pack"][:2], [5, 7])

    def test_the_scheduler_acts_on_what_it_knows_and_is_judged_by_the_truth(self):
        self.write("wrong.csv", "workload,a,b\na,3,1\nb,1,3\n")
        trace = HEADER + "0,60,1,a\n0,60,1,b\n0,60,1,b\n0,60,1,a\n"
        for source, mean in (("all", 1.3), ("share\nshare = 1", 1.3), ("file\nfile = wrong.csv", 1.6),
                             ("nothing", 1.6), ("share\nshare = 0", 1.6)):
            with self.subTest(source):
                scenario = self.scenario(f"[knowledge]\nsource = {source}\n", trace, "default")
                self.assertEqual(self.results(scenario)["default"][0], mean)

    def test_a_batch_shares_its_class(self):
        scenario = self.scenario(trace="arrival_s,departure_s,vcpus,batch\n0,60,1,x\n0,60,1,x\n")
        self.assertEqual({self.results(scenario, "--seed", seed)["pack"][0] for seed in range(12)}, {1.5, 1.1})

    def test_the_seed_decides_everything(self):
        scenario = shutil.copytree(EXAMPLE, self.folder / "example") / "simulation/scenario.ini"
        scenario.write_text(scenario.read_text().replace("[planner]", "[planner]\neffort = 0.01"))

        def report(seed):
            results = self.results(scenario, "--seed", seed)
            self.assertGreater(results["default+planner"][4], 0)
            return self.report().split("Method")[0]
        first = report(3)
        self.assertEqual(first, report(3))
        self.assertNotEqual(first, report(4))

    def test_a_fleet_may_come_from_a_file(self):
        self.write("trace.csv", TRACE)
        self.write("nodes.csv", "name,VCPU\nbig,16\n")
        text = "[fleet]\nfile = nodes.csv\n[trace]\nfile = trace.csv\n[truth]\nmatrix = matrix.csv\n"
        self.assertEqual(self.results(self.write("s.ini", text))["random"][3], 0)

    def refusal(self, scenario):
        done = run("simulate", scenario)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        return done.stderr

    def test_a_bad_trace_line_is_named(self):
        for line in ("soon,9,1,a", ",9,1,a", "-1,9,1,a", "9,5,1,a", "0,9,0,a", "0,9,1.5,a", "0,9,,a", "0,9,1,c",
                     "0,1e99,1,a", "0,9,1,a,more"):
            with self.subTest(line):
                self.assertRegex(self.refusal(self.scenario(trace=TRACE + line + "\n")), r"trace\.csv: line 5\b")

    def test_a_bad_setting_is_named(self):
        for more, line in (("tripels = x", 10), ("[planer]\neffort = 1", 11), ("[planner]\neffort = -1", 11),
                           ("[simulation]\npolicies = bets", 11), ("[simulation]\npolicies = random+planner", 11),
                           ("[simulation]\nkind = other", 11), ("[chain:x]\nweighers = none", 11),
                           ("triples = absent.csv", 10), ("[class:c]\nqoe_curve = 1:5", 11)):
            with self.subTest(more):
                self.assertIn(f"s.ini:{line}:", self.refusal(self.scenario(more + "\n")))

    def test_a_live_database_is_only_read(self):
        with Server() as server:
            server.add_nodes(node("n1"), node("n2"))
            server.put("/v1/matrices/default", MATRIX).expect(200, 201)
            for name in "ab":
                server.post("/v1/schedule?chain=pack", workload(name, of=name)).expect(201)
            before = server.state()
            scenario = self.write("s.ini", "[simulation]\npolicies = default, default+planner\nduration_s = 3600\n"
                                           f"[planner]\neffort = 0.01\n[fleet]\ndatabase = {server.database}\n")
            self.assertEqual(self.results(scenario), {"default": [1.6, 2, 50, 0, 0, 1, 0.15],
                                                      "default+planner": [1, 1, 0, 0, 1, 2, 0.25]})
            server.restart()
            self.assertEqual(server.state(), before)

    def test_a_missing_database_is_not_created(self):
        self.assertIn("absent.db", self.refusal(self.write("s.ini", "[fleet]\ndatabase = absent.db\n")))
        self.assertFalse((self.folder / "absent.db").exists())

    def test_names_stay_text_in_the_report(self):
        title, chain = "</title><script>alert(1)</script>", "@<img src='x'>&"
        more = f"[simulation]\ntitle = {title}\n[chain:{chain}]\nweighers = resource_fit\n"
        self.assertEqual(list(self.results(self.scenario(more, policies=chain))), ["'" + chain])
        page = Page(self.report())
        self.assertIn("svg", page.tags)
        self.assertFalse(page.tags & {"script", "img", "link"} or page.attributes & {"src", "href"})
        self.assertIn(title, page.text)
        self.assertIn(chain, page.text)


if __name__ == "__main__":
    unittest.main()
