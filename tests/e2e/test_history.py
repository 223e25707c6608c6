"""History as monitoring systems export it: it is used as it was meant, or refused with the cause."""
import json
import os
import time
import unittest
from unittest import mock

from history import DAY, HOUR, add_host, add_vm, history, send
from server import ServerTest, run

NOON = int(time.time()) // DAY * DAY - DAY + 12 * HOUR


def written(form, when=NOON):
    return time.strftime(form, time.gmtime(when))


class HistoryTest(ServerTest):
    config = ""

    def setUp(self):
        super().setUp()
        add_host(self.server, "h", 16)
        self.vms = 0

    def vm(self, vcpus=2, **fields):
        self.vms += 1
        add_vm(self.server, f"vm{self.vms}", "h", vcpus, **fields)
        return f"vm{self.vms}"

    def post(self, text, query=""):
        return self.server.post("/v1/telemetry?wait=true" + query, text)

    def demand(self, name):
        return self.server.get(f"/v1/workloads/{name}/demand").json

    def hours(self, name):
        return {hour: round(cores, 1) for hour, cores in enumerate(self.demand(name)["by_hour"]) if cores}


class Tables(HistoryTest):
    def test_times_in_each_form(self):
        for heading, cell, query, hour in (
                ("ts", NOON, "", 12), ("Epoch", NOON * 1000, "&timezone=Asia/Tokyo", 12),
                ("date", written("%Y%m%d"), "", 0),
                ("time", written("%Y%m%d%H%M"), "", 12), ("time", written("%Y%m%dT%H%M%SZ"), "", 12),
                ("Date,Time", written("%F,%R"), "", 12), ("time", written("%F %R"), "&timezone=asia/tokyo", 3),
                ("time", written("%FT%T+02:00"), "&timezone=Asia/Tokyo", 10),
                ("time", NOON / DAY + 25569, "&timezone=Asia/Kolkata", 6)):
            with self.subTest(cell):
                name = self.vm(1)
                self.post(f"vm,{heading},cpu\n{name},{cell},50\n", query).expect(200)
                self.assertEqual(self.hours(name), {hour: 0.5})

    def test_headings_that_say_per_cent(self):
        for heading in "CPU Usage (%)", "cpu_percent", "CPU utilization", "cpu.usage.average (%)":
            name = self.vm(1)
            reply = self.post(f"vm,time,{heading},Mem %,note,watts\n{name},{NOON},50,40,fine,3\n").expect(200)
            self.assertEqual(reply["columns"], {"vm": "workload", "time": "time", heading: "cpu", "Mem %": "memory",
                                                "note": "passed over", "watts": "a metric of your own"})
            self.assertEqual((self.hours(name), self.demand(name)["memory_mb"]["mean"]), ({12: 0.5}, 400))

    def test_what_cannot_be_used_is_refused_with_its_place(self):
        name = self.vm()
        for head, row, query, words in (
                ("taken,cpu", f"{NOON},50", "", "line 1, column 'taken'.*call it time"),
                ("taken,cpu", written("%d/%m/%Y %R,50"), "", "column 'taken'.*call it time"),
                ("time,cpu", ",50", "", "line 2, column 'time'.*no time"),
                ("time,cpu", written("%d/%m/%Y,50"), "", "line 2, column 'time'"),
                ("time,CPU usage [MHZ]", f"{NOON},2400", "", "line 2.*would build no profile"),
                ("time,cpu_percent", f"{NOON},350", "", "line 2: cpu is per cent"),
                ("time,cpu,memory", f"{NOON},50,error", "", "line 2, column 'memory'"),
                ("time,cpu,memory", f"{NOON},50,4096", "", "line 2: memory is per cent"),
                ("time,cpu", f"{NOON},50", "&timezone=Europe/Berlim", "did you mean 'Europe/Berlin'")):
            self.assertRegex(self.post(f"vm,{head}\n{name},{row}\n", query).expect(400).error["detail"], words)
        self.assertEqual(self.demand(name)["days"], 0)

    def test_old_samples_are_counted(self):
        name = self.vm()
        reply = self.post(f"vm,time,cpu,watts\n{name},{NOON - 40 * DAY},5,1\n{name},{NOON},5,1\nghost,{NOON},5,1\n")
        self.assertEqual([reply[key] for key in ("accepted", "too_old", "skipped")], [1, 1, 1])

    def test_one_live_value_out_of_range_costs_only_its_sample(self):
        name = self.vm()
        bad, good = ({"workload": name, "metrics": {"cpu": 5, "memory": memory}} for memory in (4096, 50))
        for query in "", "?wait=true":
            reply = self.server.post("/v1/telemetry" + query, {"samples": [good, bad]}).expect(200, 202)
            self.assertEqual((reply["accepted"], reply["skipped"]), (1, 1))
            self.assertRegex(reply["warning"], r"samples\[1\]: memory is per cent")
            self.server.post("/v1/telemetry" + query, {"samples": [bad]}).expect(400)


class Silence(HistoryTest):
    def test_the_silent_are_counted_once_some_have_reported(self):
        def silent():
            return [line.split()[1] for line in self.server.get("/metrics").text.splitlines()
                    if line.startswith("berth_silent")]
        heard, lapsed, _, _ = self.vm(), self.vm(), self.vm(), self.vm(running=False)
        send(self.server,
             [{"workload": heard, "metrics": {"cpu": 5}}, {"workload": lapsed, "time": NOON, "metrics": {"cpu": 5}}])
        self.assertCountEqual(silent(), ["0", "2"])


class Sizes(HistoryTest):
    def resize(self, name, vcpus, memory):
        self.server.patch(f"/v1/workloads/{name}", {"resources": {"VCPU": vcpus, "MEMORY_MB": memory}}).expect(200)

    def assert_use(self, name, cores, memory):
        self.assertAlmostEqual(self.server.get(f"/v1/workloads/{name}")["demand"], cores, delta=0.04 * cores)
        self.assertAlmostEqual(self.demand(name)["cores"]["mean"], cores, delta=0.04 * cores)
        self.assertAlmostEqual(self.demand(name)["memory_mb"]["mean"], memory, delta=0.05 * memory)

    def test_a_resize_keeps_what_was_used(self):
        name = self.vm(2)
        send(self.server, history("workload", name, {"cpu": 50, "memory": 80}, hours=48))
        self.resize(name, 16, 4000)
        self.assert_use(name, 1, 800)
        send(self.server, history("workload", name, {"cpu": 6.25, "memory": 20}, hours=2))
        self.server.restart()
        self.assert_use(name, 1, 800)

    def test_a_resize_that_is_undone_loses_nothing(self):
        name = self.vm(16)
        send(self.server, history("workload", name, {"cpu": 50, "memory": 80}, hours=48))
        self.resize(name, 2, 500)
        send(self.server, [{"workload": name, "metrics": {"memory": 100}}])
        self.assertAlmostEqual(self.server.get(f"/v1/workloads/{name}")["demand"], 2, delta=0.05)
        self.resize(name, 16, 1000)
        self.server.restart()
        self.assert_use(name, 8, 800)

    def test_a_pod_may_want_more_than_it_requests(self):
        self.server.put("/v1/nodes/k", {"resources": {"CUSTOM_MILLICPU": 8000, "MEMORY_MB": 8000}}).expect(201)
        self.server.put("/v1/workloads/pod",
                        {"node": "k", "resources": {"CUSTOM_MILLICPU": 800, "MEMORY_MB": 100}}).expect(201)
        send(self.server, history("workload", "pod", {"cpu": 400, "memory": 250}, hours=48))
        self.server.restart()
        self.assert_use("pod", 4, 250)
        self.assertAlmostEqual(self.server.get("/v1/nodes/k/demand")["cores"]["mean"], 4, delta=0.1)


class Client(HistoryTest):
    def send_file(self, content, *flags):
        path = self.server.folder / "history"
        path.write_bytes(content)
        with mock.patch.dict(os.environ, BERTH_URL="http://" + self.server.address):
            return run("workload", "history", path, "--format", "json", *flags)

    def test_a_large_file_goes_in_pieces_and_errors_keep_their_place(self):
        name = self.vm(1)
        times = range(NOON - 9000 * 300, NOON, 300)
        rows = [f"{name};{when};50,0;{'x' * 500}\r\n" for when in times]
        table = "An export\r\nvm;time;cpu;note\r\n" + "".join(rows)
        samples = [{"workload": name, "node": '"}],' * 100, "time": when, "metrics": {"cpu": 50}} for when in times]
        for content in table.encode(), table.encode("utf-16"), json.dumps({"samples": samples}).encode():
            done = self.send_file(content)
            self.assertEqual(json.loads(done.stdout)["accepted"], 9000, done.stderr)
            self.assertGreater(done.stderr.count("MB sent"), 1)
        self.assertRegex(self.send_file(f"{table}{name};{NOON};many;\r\n".encode()).stderr,
                         "berth: line 9003, column 'cpu'")
        samples[-1]["metrics"] = 5
        self.assertIn("berth: samples[8999]", self.send_file(json.dumps({"samples": samples}).encode()).stderr)

    def test_it_names_the_zone_and_fails_if_nothing_is_taken(self):
        name = self.vm(1)
        self.send_file(f"vm,time,cpu\n{name},{written('%F %R')},50\n".encode(), "--timezone", "Asia/Tokyo")
        self.assertEqual(self.hours(name), {3: 0.5})
        done = self.send_file(f"vm,time,cpu\n{name},{NOON - 60 * DAY},50\n".encode())
        self.assertEqual((done.returncode, json.loads(done.stdout)["too_old"]), (4, 1))


if __name__ == "__main__":
    unittest.main()
