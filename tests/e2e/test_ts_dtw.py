"""TS-DTW: the pair model, cells from solo profiles, history records, and the two levels of choice."""
import csv
import math
import tempfile
import time
import unittest
import uuid
from pathlib import Path

from server import ServerTest, node, run, wait_until, workload

LOADS = {f"c{load}": load for load in range(1, 7)}
CHAIN = "[chain:default]\nfilters = resource_fit\nweighers = ts_dtw\n"


def truth(own, other):
    return math.exp(0.02 * own + 0.1 * other)


def profile(load):
    return "time_s,Traffic,note\n" + "".join(f"{second},{load * 100 + second % 2},fine\n" for second in range(9))


def train(folder, *options):
    rows = [[name] + [f"{truth(own, other):.4f}" for other in LOADS.values()] for name, own in LOADS.items()]
    Path(folder, "matrix.csv").write_text("".join(",".join(row) + "\n" for row in [["workload", *LOADS], *rows]))
    for name, load in LOADS.items():
        Path(folder, name + ".csv").write_text(profile(load))
    return run("train", "slowdown", *sorted(Path(folder).glob("*.csv")), "--out", Path(folder, "model"), *options)


class Commands(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def predict(self, text):
        (self.folder / "rows").write_text(text)
        return run("predict", self.folder / "model", self.folder / "rows")

    def test_a_model_predicts_known_and_new_classes(self):
        self.assertRegex(train(self.folder, "--model", "dtw").stderr, r"0\.0\d+ with DTW distances, 0\.0\d+ without")
        cases = {"workload,beside\nc1,c5\n": truth(1, 5), "traffic;beside\n350,5;C2\n": truth(3.5, 2)}
        for text, expected in cases.items():
            self.assertAlmostEqual(float(self.predict(text).stdout.split()[1]), expected, delta=0.03)
        self.assertIn("line 2: the model has no profile of 'x'", self.predict("workload,beside\nc1,x\n").stderr)

    def test_bad_data_is_refused_by_name(self):
        (self.folder / "odd.csv").write_text("time,traffic\n0,1\n1,many\n")
        self.assertRegex(train(self.folder).stderr, "odd.csv: line 3, column 'traffic'")
        self.assertFalse((self.folder / "model").exists())

    def test_the_simulation_compares_five_policies(self):
        scenario = self.folder / "scenario.ini"
        scenario.write_text("[simulation]\nkind = ts_dtw\n[ts_dtw]\nhosts = 2\ninterval_s = 60\napplications = 12\n"
                            "runs = 1\nrecords = 40\n")
        done = run("simulate", scenario, "--report", self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = list(csv.DictReader((self.folder / "results.csv").read_text().splitlines()))
        self.assertEqual([row["policy"] for row in rows], ["ts_dtw", "mff", "nol", "round_robin", "random"])
        self.assertGreater(float(rows[0]["per_minute"]), float(rows[-1]["per_minute"]))


class Profiles(ServerTest):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            train(folder)
            cls.model, cls.matrix = (Path(folder, name).read_text() for name in ("model", "matrix.csv"))

    def cell(self, own, other):
        matrix = self.server.get("/v1/matrices/default").expect(200)
        row, column = matrix["classes"].index(own), matrix["classes"].index(other)
        return matrix["slowdown"][row][column], matrix["source"][row][column]

    def assert_cell(self, own, other, slowdown, source):
        self.assertAlmostEqual(self.cell(own, other)[0], slowdown, delta=0.06)
        self.assertEqual(self.cell(own, other)[1], source)

    def test_a_profile_fills_cells_in_any_order_and_after_a_restart(self):
        steps = [("/v1/matrices/default", self.matrix), ("/v1/models/slowdown", self.model),
                 ("/v1/classes/new/profile", profile(5.5))]
        for last in range(3):
            for path, body in steps[last + 1:] + steps[:last + 1]:
                self.server.put(path, body).expect(201)
            self.assert_cell("c1", "new", truth(1, 5.5), "estimated")
            self.assert_cell("c1", "c2", truth(1, 2), "measured")
            before = self.server.state()
            self.server.restart()
            self.assertEqual(self.server.state(), before)
            self.server.delete("/v1/classes/new/profile").expect(204)
            self.assertNotIn("new", self.server.get("/v1/matrices/default")["classes"])
            for path, _ in steps[:2]:
                self.server.delete(path).expect(204)

    def test_estimates_steer_placement_without_any_matrix(self):
        self.server.put("/v1/models/slowdown", self.model).expect(201)
        for name, load in (("heavy", 6), ("light", 1)):
            self.server.put(f"/v1/classes/{name}/profile", {"metrics": {"traffic": [load * 100]}}).expect(201)
            self.server.add_nodes(node(name))
            self.server.put("/v1/workloads/" + name, workload(name, of=name, node=name)).expect(201)
        placed = self.server.schedule(workload("w", of="c3")).expect(201)
        self.assertEqual(placed["node"], "light")
        self.assertAlmostEqual(placed["slowdown"], truth(3, 1), delta=0.05)
        self.assertIn("traffic", self.server.put("/v1/classes/x/profile", "cpu\n1\n").expect(400).error["detail"])

    def test_learning_builds_on_the_estimates(self):
        def observe(own, other, slowdown):
            entries = [{"class": own, "beside": [other], "slowdown": slowdown}] * 30
            self.server.post("/v1/observations?wait=true", {"observations": entries}).expect(200)
        self.server.put("/v1/matrices/default", self.matrix).expect(201)
        self.server.put("/v1/models/slowdown", self.model).expect(201)
        self.server.put("/v1/classes/first/profile", profile(2)).expect(201)
        observe("first", "c1", 1.16)
        self.server.put("/v1/classes/new/profile", profile(5.5)).expect(201)
        for _ in range(2):
            self.assert_cell("first", "c1", 1.16, "learned")
            self.assertAlmostEqual(self.cell("c4", "new")[0], truth(4, 5.5), delta=0.15)
            self.server.restart()


STEADY = [50] * 12
BURSTY = [10, 10, 10, 90, 90, 90] * 2


def record(name, cpu, slowdown, classes="ab"):
    applications = [{"class": classes[0], "slowdown": slowdown}] + [{"class": other} for other in classes[1:]]
    return {"name": name, "applications": applications, "metrics": {"cpu": cpu}}


class History(ServerTest):
    config = CHAIN + "[telemetry]\nhistory_records = 2\n"

    def report(self, name, series, age=0):
        start = time.time() - age - len(series)
        samples = [{"node": name, "time": start + at, "metrics": {"cpu": cpu}} for at, cpu in enumerate(series)]
        self.server.post("/v1/telemetry", {"samples": samples}).expect(202)

    def run_on(self, name, *classes):
        for at, kind in enumerate(classes):
            self.server.put(f"/v1/workloads/{name}{at}", workload(f"{name}{at}", of=kind, node=name)).expect(201)

    def costs(self):
        ranked = self.server.post("/v1/rank", {"workload": workload("w", of="a")}).expect(200)
        return {entry["node"]: round(entry["cost"], 3) for entry in ranked["nodes"]}

    def test_the_shape_of_a_series_tells_nodes_of_equal_means_apart(self):
        self.server.add_nodes(*map(node, ("bursty", "steady", "stale", "empty")))
        for name in ("bursty", "steady", "stale"):
            self.run_on(name, "b", "b")
        self.assertIn("no history records", self.server.schedule(workload("w", of="a"), "?dry_run=true").text)
        self.report("bursty", BURSTY[1:] + BURSTY[-1:])
        self.report("steady", STEADY)
        self.report("stale", STEADY, age=3600)
        records = [record("calm", STEADY, 1.1), record("wild", BURSTY, 1.5), record("other", BURSTY, 9, "cb")]
        self.server.post("/v1/history", {"records": records}).expect(201)
        # One neighbour adds 0.3 on average, and the newcomer would have one more than the records' application.
        self.assertEqual(self.costs(), {"empty": 0, "steady": 0.4, "stale": 0.6, "bursty": 0.8})
        self.server.put("/v1/workloads/more", workload("more", of="b", node="steady")).expect(201)
        self.assertEqual(self.costs()["steady"], 0.7)
        self.server.restart()
        self.assertEqual(self.costs(), {"empty": 0, "steady": 0.9, "stale": 0.6, "bursty": 0.6})

    def test_records_are_added_all_or_none_listed_and_removed(self):
        bad = self.server.post("/v1/history", {"records": [record("x", STEADY, 2), record("y", STEADY, -1)]})
        self.assertIn("records[1].applications[0].slowdown", bad.expect(400).error["detail"])
        self.server.post("/v1/history", {"records": [record("y", STEADY, 2)]}).expect(201)
        listed = self.server.get("/v1/history").json
        self.assertEqual(listed["records"], [self.server.get("/v1/history/y").json])
        self.server.delete("/v1/history/y").expect(204)
        self.server.get("/v1/history/y").expect(404)
        self.assertEqual(self.server.post("/v1/history", listed)["names"], ["y"])

    def test_finished_workloads_become_a_bounded_number_of_records(self):
        def slowdowns():
            return [max(each["slowdown"] or 0 for each in entry["applications"])
                    for entry in self.server.get("/v1/history")["records"]]
        self.server.add_nodes(node("n"))
        self.server.put("/v1/classes/batch/profile?solo_seconds=0.01", profile(1)).expect(201)
        self.report("n", STEADY)
        self.run_on("n", "a", "a", "batch", "unmeasured")
        samples = [{"workload": f"n{at}", "metrics": {"slowdown": 2 + at}} for at in range(2)]
        self.server.post("/v1/telemetry", {"samples": samples}).expect(202)
        time.sleep(1.2)  # The gatherer must have seen them run.
        for name, expected in (("n0", [2]), ("n1", [2, 3])):
            self.server.delete("/v1/workloads/" + name).expect(204)
            wait_until(lambda: slowdowns() == expected, "a record")
        for name in ("n3", "n2"):
            self.server.delete("/v1/workloads/" + name).expect(204)
        wait_until(lambda: slowdowns()[0] == 3, "the oldest record to go")
        self.assertGreater(slowdowns()[1], 100)

    def test_the_vm_is_chosen_by_count_then_gain_and_holds_the_whole_claim(self):
        def call(method, path, body=None):
            return self.server.request(method, path, body, {"OpenStack-API-Version": "placement 1.39",
                                                            "Content-Type": "application/json"}).expect(200)

        def place(kind, memory=1):
            placed = self.server.schedule({"class": kind, "resources": {"VCPU": 1, "MEMORY_MB": memory}}).expect(201)
            return [vms.index(provider) for provider in call("GET", "/allocations/" + placed["uuid"])["allocations"]]
        root = call("POST", "/resource_providers", {"name": "server"})["uuid"]
        vms = [str(uuid.uuid4()) for _ in range(3)]
        for vm, memory in zip(vms, (100, 100, 10)):
            call("POST", "/resource_providers", {"name": "vm" + vm, "uuid": vm, "parent_provider_uuid": root})
            call("PUT", f"/resource_providers/{vm}/inventories", {
                "resource_provider_generation": 0,
                "inventories": {"VCPU": {"total": 8}, "MEMORY_MB": {"total": memory}}})
        records = [record(mix, STEADY, slowdown, mix) for mix, slowdown in (("aa", 2), ("ab", 2.2), ("ac", 1.5))]
        self.server.post("/v1/history", {"records": records}).expect(201)
        self.assertEqual([place("b"), place("c"), place("a", 20)], [[0], [1], [1]])
        self.assertEqual([place("b"), place("b")], [[2], [0]])
        # A plan's move chooses in the same way: the third VM has the fewest applications.
        self.server.add_nodes(node("old", resources={"VCPU": 1, "MEMORY_MB": 1}))
        moved = self.server.put("/v1/workloads/moved", {"node": "old", "class": "a",
                                                        "resources": {"VCPU": 1, "MEMORY_MB": 1}}).expect(201)
        self.server.post(f"/v1/plans/{self.server.post('/v1/nodes/old/drain', {})['id']}/apply", {}).expect(200)
        self.assertEqual(list(call("GET", "/allocations/" + moved["uuid"])["allocations"]), [vms[2]])


if __name__ == "__main__":
    unittest.main()
