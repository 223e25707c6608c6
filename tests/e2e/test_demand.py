"""Profiles of demand, and the slowdowns, placements and plans that follow from them with no classes."""
import random
import re
import time
import unittest

from history import DAY, HOUR, add_host, add_vm, add_vms, history, send
from server import ServerTest, wait_until, workload

STARVED = {"cpu": 50, "cpu_wait": 50}


class DemandTest(ServerTest):
    def demand(self, name, kind="workloads"):
        return self.server.get(f"/v1/{kind}/{name}/demand").expect(200).json

    def slowdown(self, name):
        shown = self.server.get("/v1/workloads/" + name).expect(200)
        return shown["slowdown"], shown["slowdown_source"]

    def assert_slowdown(self, name, expected, source="demand", delta=0.05):
        slowdown, shown_source = self.slowdown(name)
        self.assertAlmostEqual(slowdown, expected, delta=delta)
        self.assertEqual(shown_source, source)

    def metric(self, name):
        return float(re.search(rf"^berth_{re.escape(name)} (\S+)$", self.server.get("/metrics").text, re.M)[1])

    def plan(self):
        return self.server.post("/v1/plans", {}).expect(201)


class Profiles(DemandTest):
    config = "[chain:load]\nfilters = load\nweighers = load\n"

    def setUp(self):
        super().setUp()
        add_host(self.server, "h", 8)
        add_vm(self.server, "vm", "h", 4)

    def test_the_day_and_the_week_have_their_shape(self):
        def office(when):
            is_open = time.gmtime(when).tm_wday < 5 and 9 <= time.gmtime(when).tm_hour < 15
            return {"cpu": 60, "cpu_wait": 10, "memory": 80} if is_open else {"cpu": 0, "cpu_wait": 0, "memory": 40}
        send(self.server, history("workload", "vm", office, hours=14 * 24))
        for demand in self.demand("vm"), self.demand("h", "nodes"):
            self.assertAlmostEqual(demand["days"], 14, delta=0.05)
            self.assertAlmostEqual(demand["cores"]["mean"], 0.5, delta=0.02)
            self.assertAlmostEqual(demand["cores"]["peak"], 2.8, delta=0.02)
            self.assertEqual([cores > 1.7 for cores in demand["by_hour"]], [9 <= hour < 15 for hour in range(24)])
            self.assertEqual([cores > 0.6 for cores in demand["by_weekday"]], [True] * 5 + [False] * 2)
            self.assertAlmostEqual(demand["memory_mb"]["peak"], 800, delta=1)

    def test_history_goes_back_thirty_five_days(self):
        send(self.server, history("workload", "vm", {"cpu": 25}, hours=40 * 24, step=HOUR))
        self.assertAlmostEqual(self.demand("vm")["days"], 35, delta=0.1)

    def test_order_and_repeats_change_nothing(self):
        generator = random.Random(1)
        add_vm(self.server, "twin", "h", 4)
        samples = history("workload", "vm", lambda _: {"cpu": generator.randrange(60), "cpu_wait": 0}, step=300)
        send(self.server, samples)
        shuffled = [sample | {"workload": "twin"} for sample in samples + samples[:100]]
        generator.shuffle(shuffled)
        for first in range(0, len(shuffled), 50):
            send(self.server, shuffled[first:first + 50])
        for own, twin in zip(self.demand("vm")["by_hour"], self.demand("twin")["by_hour"]):
            self.assertAlmostEqual(own, twin, delta=0.03)

    def test_a_profile_outlives_a_crash_and_follows_a_move(self):
        add_host(self.server, "other", 2)
        send(self.server, history("workload", "vm", {"cpu": 100, "cpu_wait": 0}))
        self.server.kill()
        self.server.start()
        self.assert_slowdown("vm", 1)
        self.server.post("/v1/workloads/vm/move", {"node": "other"}).expect(200, 201)
        self.server.post("/v1/workloads/vm/move/confirm", {}).expect(200)
        self.assert_slowdown("vm", 2)
        self.server.restart()
        self.assert_slowdown("vm", 2)
        self.assertAlmostEqual(self.demand("other", "nodes")["cores"]["mean"], 4, delta=0.02)

    def test_live_samples_are_stored_at_a_clean_stop(self):
        send(self.server, [{"workload": "vm", "metrics": {"cpu": 0}}])
        self.server.post("/v1/telemetry", {"samples": [{"workload": "vm", "metrics": {"cpu": 100}}]}).expect(202)
        self.server.restart()
        self.assertEqual(self.demand("vm")["cores"]["peak"], 4)

    def test_a_deleted_workloads_profile_goes(self):
        self.server.reload("[telemetry]\nexpiry = 0.2\n")
        send(self.server, history("workload", "vm", {"cpu": 5}))
        self.assertEqual(self.metric("demand_profiles"), 1)
        self.server.delete("/v1/workloads/vm").expect(204)
        wait_until(lambda: self.metric("demand_profiles") == 0, "the sweep")

    def test_a_value_that_is_not_per_cent_is_named(self):
        table = "Workload,CPU,CPU Wait,Memory\nvm,10,5,50\nvm,10,5,2048\n"
        for query in "?wait=true", "":
            reply = self.server.post("/v1/telemetry" + query, table).expect(200, 202)
            self.assertEqual((reply["accepted"], reply["skipped"]), (1, 1))
            self.assertIn("line 3: memory is per cent", reply["warning"])
        send(self.server, [])
        self.assertEqual(self.demand("vm")["memory_mb"]["peak"], 500)
        self.assertAlmostEqual(self.demand("vm")["cores"]["mean"], 0.6, delta=0.01)

    def test_a_sample_from_the_future_freezes_nothing(self):
        send(self.server, [{"node": "h", "time": time.time() + 3000, "metrics": {"cpu": 100}}])
        self.server.schedule(workload("a"), "?chain=load&dry_run=true").expect(409)
        send(self.server, [{"node": "h", "time": time.time() - 1, "metrics": {"cpu": 5}}])
        self.server.schedule(workload("a"), "?chain=load&dry_run=true").expect(200)
        self.assertEqual(self.server.get("/v1/nodes/h/telemetry")["metrics"]["cpu"], [5])

    def test_a_starved_workload_is_not_profiled_as_light(self):
        send(self.server, [{"workload": "vm", "metrics": {"cpu": 20, "cpu_wait": 75}}] * 8)
        self.assertEqual(self.server.get("/v1/workloads/vm/profile")["levels"]["cpu"], "high")


class Slowdowns(DemandTest):
    def test_it_is_demand_over_cores_and_unknown_without_samples(self):
        for name in "full", "silent":
            add_host(self.server, name, 4)
        add_vms(self.server, "full", 6, 2, {"cpu": 33.3, "cpu_wait": 66.7})
        add_vm(self.server, "mute", "silent", 16)
        self.assert_slowdown("full0", 3)
        self.assert_slowdown("mute", 1, "unknown")
        overview = self.server.get("/v1/overview")["nodes"]
        self.assertEqual([node["slowdown_source"] for node in overview], ["demand", "unknown"])
        self.assertAlmostEqual(overview[0]["worst_slowdown"], self.slowdown("full0")[0], places=5)
        harm = self.server.get("/v1/nodes/full/interference")["harm"][0]
        self.assertAlmostEqual(sum(filter(None, harm)), 2, delta=0.05)

    def test_a_saturated_host_is_known_without_cpu_wait(self):
        add_host(self.server, "h", 4)
        add_vms(self.server, "h", 4, 2, {"cpu": 50})
        self.assertGreater(self.slowdown("h0")[0], 1.4)

    def test_a_node_that_reports_only_its_total_is_judged_by_it(self):
        for name, cpu in ("busy", 100), ("calm", 5):
            add_host(self.server, name, 8)
            for at in range(4 if name == "busy" else 8):
                add_vm(self.server, f"{name}{at}", name, 4)
            send(self.server, history("node", name, {"cpu": cpu, "cpu_wait": 60 * (cpu == 100)}))
        self.assert_slowdown("busy0", 1.6, delta=0.1)
        self.assertEqual(self.demand("busy0")["source"], "node")
        self.assertEqual(self.server.schedule(workload("new", 2), "?dry_run=true")["node"], "calm")
        self.assertIn(("busy", "calm"), [(move["from"], move["to"]) for move in self.plan()["moves"]])

    def test_measured_waits_correct_the_model(self):
        add_host(self.server, "h", 16)
        self.assertNotEqual(*[self.metric('slowdown_error{against="cpu_wait"}')] * 2)
        add_vms(self.server, "h", 4, 2, STARVED)
        self.assert_slowdown("h0", 2, delta=0.15)
        self.assertLess(self.metric('slowdown_error{against="cpu_wait"}'), 0.05)

    def test_a_workload_that_the_kernel_favours_is_slowed_less(self):
        add_host(self.server, "h", 2)
        for name, cpu in ("favoured", 80), ("b", 40), ("c", 40), ("d", 40):
            add_vm(self.server, name, "h", 1)
            send(self.server, history("workload", name, {"cpu": cpu, "cpu_wait": 100 - cpu}))
        self.assert_slowdown("favoured", 1.25)
        self.assert_slowdown("b", 2.5)

    def test_qoe_samples_teach_the_matrix_what_waiting_does_not_explain(self):
        add_host(self.server, "h", 4)
        self.server.put("/v1/classes/web", {"qoe": {"curve": [[1, 5], [3, 1]]}}).expect(201)
        add_vms(self.server, "h", 2, 4, STARVED, **{"class": "web"})
        time.sleep(1)
        send(self.server, [{"workload": "h0", "metrics": {"qoe": 2}}] * 30)
        self.assertAlmostEqual(self.server.get("/v1/matrices/default")["slowdown"][0][0], 1.5, delta=0.05)
        self.assert_slowdown("h0", 2.5)
        self.assertAlmostEqual(self.metric('slowdown_error{against="reports"}'), 0.2, delta=0.02)

    def test_a_report_of_a_workload_with_no_class_counts_as_a_wait(self):
        add_host(self.server, "h", 8)
        for name in "ab":
            add_vm(self.server, name, "h", 4)
        send(self.server, [{"workload": name, "metrics": {"cpu": 50}} for name in "ab"])
        reports = [{"workload": name, "slowdown": 2} for name in "ab"]
        self.assertEqual(self.server.post("/v1/observations?wait=true", {"observations": reports})["unused"], 0)
        self.assert_slowdown("a", 2, delta=0.15)

    def test_many_classes_with_many_levels_do_not_stop_the_profiler(self):
        add_host(self.server, "h", 1000)
        rows = "".join(f"vm{at},h,c{at % 50},1\n" for at in range(1300))
        self.server.post("/v1/workloads", "name,node,class,VCPU\n" + rows).expect(201)
        uses = (0, 10, 35, 90)
        rows = "".join(f"vm{at},{uses[at // 50 % 4]},{uses[at // 200 % 4]},{uses[at // 800]}\n" for at in range(1300))
        self.server.post("/v1/telemetry", "workload,cpu,mbw,netp\n" + rows * 3).expect(202)
        wait_until(lambda: self.metric("relabellings_total") >= 1300, "every workload's levels")
        self.assertEqual(self.server.get("/v1/workloads/vm1299")["levels"]["memory"], "moderate")
        self.server.schedule(workload("new", of="another")).expect(201)


class Decisions(DemandTest):
    def test_a_newcomer_is_like_its_class_or_project_or_size_until_it_reports(self):
        for host, vcpus, cpu, fields in (("a", 2, 80, {"class": "db"}), ("b", 2, 40, {"project": "p"}),
                                         ("c", 8, 10, {})):
            add_host(self.server, host, 64)
            add_vms(self.server, host, 2, vcpus, {"cpu": cpu}, **fields)
        for name, fields, cores in (("x", {"class": "db", "project": "p"}, 6.4), ("y", {"project": "p"}, 3.2),
                                    ("z", {}, 0.8)):
            self.server.schedule(workload(name, 8, **fields)).expect(201)
            self.assertEqual(self.demand(name)["source"], "typical")
            self.assertAlmostEqual(self.demand(name)["cores"]["mean"], cores, delta=0.05)
        send(self.server, history("workload", "x", {"cpu": 0}, hours=1, step=300))
        shown = self.server.get(f"/v1/nodes/{self.server.layout()['x']}/interference")["workloads"]
        self.assertEqual([each["demand"] for each in shown if each["name"] == "x"], [0])

    def test_memory_tells_flavors_of_one_size_apart(self):
        for host, memory, cpu in ("a", 1024, 0), ("b", 8192, 90):
            add_host(self.server, host, 64)
            add_vms(self.server, host, 4, 2, {"cpu": cpu}, resources={"VCPU": 2, "MEMORY_MB": memory})
        for name, memory, cores in ("small", 1000, 0.1), ("large", 8000, 1.7), ("new", 30_000, 0.9):
            self.server.schedule({"name": name, "resources": {"VCPU": 2, "MEMORY_MB": memory}}).expect(201)
            self.assertAlmostEqual(self.demand(name)["cores"]["mean"], cores, delta=0.03)

    def test_a_burst_of_arrivals_does_not_all_go_to_the_silent_node(self):
        for name in "ab":
            add_host(self.server, name, 8)
        add_vms(self.server, "a", 2, 2, {"cpu": 80})
        nodes = [self.server.schedule(workload(f"new{at}", 2)).expect(201)["node"] for at in range(6)]
        self.assertEqual(nodes[:2], ["b", "b"])
        self.assertEqual(nodes.count("a"), 2)

    def test_a_guess_about_a_silent_node_moves_nothing(self):
        for name in "ab":
            add_host(self.server, name, 8)
        add_vms(self.server, "a", 1, 2, {"cpu": 90})
        for at in range(10):
            add_vm(self.server, f"mute{at}", "b", 2)
        self.assertEqual(self.plan()["moves"], [])

    def test_a_spike_moves_nothing_and_hours_of_overload_make_a_plan_unasked(self):
        self.server.reload("[telemetry]\nrelabel = false\n")  # New levels would ask for a plan too.
        for name in "ab":
            add_host(self.server, name, 8)
            add_vms(self.server, name, 4, 4, {"cpu": 10}, hours=7 * 24)
        send(self.server, [{"workload": f"a{at}", "metrics": {"cpu": 20, "cpu_wait": 80}} for at in range(4)])
        self.assertEqual(self.plan()["moves"], [])
        send(self.server, [sample for at in range(4) for sample in history("workload", f"a{at}", STARVED, 4, 300)])
        plans = wait_until(lambda: [plan for plan in self.server.list("plans") if plan["moves"]], "a plan")
        self.assertEqual(plans[0]["cause"], "overload of 'a'")
        self.assertLess(plans[0]["after"], plans[0]["before"])

    def test_a_plan_for_new_levels_and_an_overload_names_the_overload(self):
        self.server.reload("[rebalancer]\nquiet_hours = 0-12, 12-24\n")
        for name in "ab":
            add_host(self.server, name, 8)
            add_vms(self.server, name, 4, 4, {"cpu": 10})
        send(self.server, [{"workload": "b0", "time": time.time() - ago, "metrics": {"cpu": 10}} for ago in range(5)])
        wait_until(lambda: self.metric("relabellings_total") > 0, "new levels")
        send(self.server, [sample for at in range(4) for sample in history("workload", f"a{at}", STARVED, 12, 300)])
        self.server.reload("")
        self.assertEqual(wait_until(lambda: self.server.list("plans"), "a plan")[0]["cause"], "overload of 'a'")

    def test_overload_is_evened_out_where_every_node_is_full(self):
        for name, count in ("a", 6), ("b", 2):
            add_host(self.server, name, 4)
            add_vms(self.server, name, count, 4, {"cpu": 100 / count, "cpu_wait": 100 - 100 / count - 0.01})
        self.assertEqual([move["to"] for move in self.plan()["moves"]], ["b", "b"])

    def test_peaks_that_fall_together_are_parted_for_good(self):
        for name, first in ("a", 2), ("b", 14):
            add_host(self.server, name, 8)
            add_vms(self.server, name, 2, 8, lambda when: STARVED if 0 <= when % DAY / HOUR - first < 6 else {"cpu": 0},
                    hours=7 * 24)
        plan = self.plan()
        self.server.post(f"/v1/plans/{plan['id']}/apply", {}).expect(200)
        layout = self.server.layout()
        self.assertTrue(layout["a0"] != layout["a1"] and layout["b0"] != layout["b1"], layout)
        self.server.restart()
        self.assert_slowdown("a0", 1)
        self.assertEqual(self.plan()["moves"], [])


if __name__ == "__main__":
    unittest.main()
