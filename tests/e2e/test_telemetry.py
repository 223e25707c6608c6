"""Samples in, and the load plugins that read them."""
import collections
import time
import unittest

from server import ServerTest, node, wait_until, workload

CHAINS = """
[chain:default]
filters = resource_fit
weighers = load

[chain:limited]
filters = resource_fit, load
weighers = load
"""
NOW = int(time.time()) - 60


class TelemetryTest(ServerTest):
    config = CHAINS

    def setUp(self):
        super().setUp()
        self.server.add_nodes(*(node(name, 64) for name in "abcd"))

    def report(self, age=0, **cpu):
        samples = [{"node": name, "time": time.time() - age, "metrics": {"cpu": value}} for name, value in cpu.items()]
        return self.server.post("/v1/telemetry", {"samples": samples}).expect(202)

    def run_on(self, name, where, vcpus=8):
        self.server.put("/v1/workloads/" + name, workload(name, vcpus, node=where)).expect(201)

    def loads(self):
        """Per cent, without the newcomer's one core."""
        ranking = self.server.post("/v1/rank", {"workload": {"resources": {"VCPU": 1}}}).expect(200)
        return {entry["node"]: round(100 * (entry["cost"] - 1 / 64), 1) for entry in ranking["nodes"]}


class Load(TelemetryTest):
    def test_a_burst_is_spread_before_the_next_sample(self):
        self.report(a=10, b=20, c=20, d=20)
        placed = collections.Counter(self.server.schedule(workload(f"vm{n}", 8)).expect(201)["node"] for n in range(20))
        self.assertEqual(sorted(placed), list("abcd"))
        self.assertTrue(all(4 <= count <= 6 for count in placed.values()), placed)

    def test_a_claim_counts_at_once_and_only_once(self):
        self.report(a=10)
        self.run_on("vm", "a")
        self.assertEqual(self.loads()["a"], 22.5)
        self.report(a=21)
        self.assertEqual(self.loads()["a"], 21)
        self.server.delete("/v1/workloads/vm").expect(204)
        self.assertEqual(self.loads()["a"], 8.5)

    def test_a_late_or_repeated_sample_does_not_hide_a_claim(self):
        body = {"samples": [{"node": "a", "time": time.time() - 5, "metrics": {"cpu": 10}}]}
        self.server.post("/v1/telemetry", body).expect(202)
        self.run_on("vm", "a")
        self.server.post("/v1/telemetry", body).expect(202)
        self.report(age=30, a=90)
        self.assertEqual(self.loads()["a"], 22.5)
        self.report(age=3, a=12)
        self.assertEqual(self.loads()["a"], 24.5)

    def test_a_claim_counts_until_its_workload_has_booted(self):
        def agent_reports(*names):
            samples = [{"node": "a", "workload": name, "metrics": {"cpu": 50}} for name in names]
            samples.append({"node": "a", "metrics": {"cpu": 10}})
            self.server.post("/v1/telemetry", {"samples": samples}).expect(202)
        self.run_on("old", "a")
        self.run_on("new", "a")
        agent_reports("old")
        self.assertEqual(self.loads()["a"], 22.5)
        agent_reports("old", "new")
        self.assertEqual(self.loads()["a"], 10)

    def test_silent_nodes_count_as_the_average(self):
        self.report(a=10, b=50)
        self.report(age=3600, c=99)
        self.assertEqual(self.loads(), {"a": 10, "b": 50, "c": 30, "d": 30})

    def test_nothing_is_moved_off_a_silent_node_but_off_a_hot_one(self):
        for number in range(4):
            self.run_on(f"c{number}", "c")
        self.report(a=2, b=90)
        self.assertEqual(self.server.post("/v1/plans", {}).expect(201)["moves"], [])
        self.report(c=95)
        moves = self.server.post("/v1/plans", {}).expect(201)["moves"]
        self.assertIn(("c", "a"), [(move["from"], move["to"]) for move in moves])

    def test_with_all_unknown_placement_goes_on_and_says_so(self):
        for query in ("", "?chain=limited"):
            self.assertIn("unknown", self.server.schedule({"resources": {"VCPU": 1}}, query).expect(201)["notes"][0])
        self.report(a=1, b=2, c=3, d=4)
        self.assertNotIn("notes", self.server.schedule({"resources": {"VCPU": 1}}).expect(201).json)

    def test_a_new_node_does_not_inherit_a_removed_ones_load(self):
        self.report(a=90, b=10)
        self.server.delete("/v1/nodes/a").expect(204)
        self.server.add_nodes(node("e", 64))
        self.assertLess(self.loads()["e"], 51)

    def test_the_filter_names_cpu_and_pressure(self):
        self.report(a=95, c=10, d=10)
        self.server.post("/v1/telemetry", "node,cpu,io_pressure\nb,10,80\nc,10,0\nd,10,0\n").expect(202)
        rejected = self.server.post("/v1/rank?chain=limited", {"workload": workload("x")}).expect(200)["rejected"]
        self.assertEqual(sorted(rejected), ["a", "b"])
        self.assertIn("95% CPU", rejected["a"])
        self.assertIn("pressure of 80%", rejected["b"])


class Intake(TelemetryTest):
    def series(self):
        return self.server.get("/v1/nodes/a/telemetry").expect(200).json

    def test_samples_are_ordered_merged_and_missing_stays_missing(self):
        samples = [{"node": "a", "time": NOW + when, "metrics": metrics} for when, metrics in
                   [(3, {"cpu": 3}), (1, {"cpu": 1, "blk": None}), (3, {"CPU": 3, "blk": 7}), (2, {"cpu": 2})]]
        self.server.post("/v1/telemetry", {"samples": samples}).expect(202)
        self.assertEqual(self.series(), {"times": [NOW + 1, NOW + 2, NOW + 3],
                                         "metrics": {"cpu": [1, 2, 3], "blk": [None, None, 7]}})

    def test_csv_reads_however_it_was_saved(self):
        self.server.post("/v1/telemetry", f"\ufeffLoad\r\nNode;Time;CPU;blk;Notes\r\na;{NOW};1,5;;ok\r\n").expect(202)
        self.server.post("/v1/telemetry", f"time,node,metric,value\n{NOW + 1},a,cpu,2\n{NOW + 1},a,blk,4\n").expect(202)
        self.assertEqual(self.series(), {"times": [NOW, NOW + 1], "metrics": {"cpu": [1.5, 2], "blk": [None, 4]}})

    def test_unknown_names_cost_only_their_own_samples(self):
        reply = self.server.post("/v1/telemetry", "node,workload,cpu\na,,1\na,gone,2\nz,,3\n").expect(202)
        self.assertEqual((reply["accepted"], reply["skipped"], reply["unknown"]), (1, 2, ["gone", "z"]))

    def test_a_bad_sample_is_named_and_nothing_is_taken(self):
        good = {"node": "a", "metrics": {"cpu": 1}}
        for bad, word in [({"metrics": {"cpu": 101}}, "cpu"), ({"metrics": {"cpu": "1"}}, "cpu"), ({"node": 1}, "node"),
                          ({"time": time.time() + 86400}, "time"), ({"metrics": []}, "metrics"), ({"nod": 1}, "nod")]:
            detail = self.server.post("/v1/telemetry", {"samples": [good, good | bad]}).expect(400).error["detail"]
            self.assertRegex(detail, rf"samples\[1\].*{word}")
        for cell in ("-1", "busy"):
            self.assertIn("line 3", self.server.post("/v1/telemetry", f"node,cpu\na,1\na,{cell}\n").expect(400).text)
        self.assertEqual(self.series()["times"], [])


class Expiry(TelemetryTest):
    config = CHAINS + "[telemetry]\nexpiry = 2\n"

    def test_a_node_that_falls_silent_becomes_unknown(self):
        self.report(a=80, b=20)
        self.assertEqual(self.loads()["a"], 80)
        wait_until(lambda: self.loads()["a"] == 0, "the samples to expire")
        wait_until(lambda: "berth_telemetry_series 0" in self.server.get("/metrics").text, "the memory to be freed")


if __name__ == "__main__":
    unittest.main()
