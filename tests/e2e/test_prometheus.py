"""[telemetry] prometheus_url, against a real Prometheus and against servers that misbehave."""
import base64
import contextlib
import math
import re
import shutil
import socket
import sqlite3
import threading
import time
import unittest
from urllib.parse import parse_qsl

from certificate import make_certificate
from mock_http import MockServer
from real_prometheus import IS_INSTALLED, History, Prometheus, VictoriaMetrics
from server import Server, node, run, wait_until

HOUR, DAY, GB = 3600, 86400, 2**30
PRESENT = int(time.time()) // HOUR * HOUR
START = PRESENT - 2 * DAY
INOVEX, TINKOFF, KVM = (f"6f1c2a3b-1111-4222-8333-44445555666{digit}" for digit in range(3))
SECRET = "Zq7xK2vw9Tb4Lm8s"
NODES = "name,VCPU,MEMORY_MB\ncmp1,4,\ncmp2.example.org,64,65536\ncmp3,4,\ntwin.a.org,4,\ntwin.b.org,4,\nfar,4,\n"
WORKLOADS = "name,uuid,VCPU,MEMORY_MB,node\n" + "".join(f"{row},4096,cmp2.example.org\n" for row in (
    f"web,{INOVEX},2", f"{TINKOFF},,4", f"sap,{KVM},2", "plain,,1", "shop/cart,,2", "redis,,1"))
EMPTY = {"status": "success", "data": {"resultType": "matrix", "result": []}}


def add_machine(history, prefix, delay, cpu, usable, **labels):
    history.counter(f"{prefix}_info_cpu_time_seconds_total", cpu, **labels)
    for vcpu in "01":
        history.counter(f"{prefix}_vcpu_{delay[0]}", delay[1], vcpu=vcpu, **labels)
    history.gauge(f"{prefix}_memory_stats_available_bytes", 4 * GB if usable else 0, **labels)
    history.gauge(f"{prefix}_memory_stats_usable_bytes", usable * GB, **labels)


def add_containers(history):
    pod = {"namespace": "shop", "pod": "cart"}
    for container, cpu in ("app", 0.5), ("proxy", 0.25), ("", 0.8), ("POD", 0.05):
        for job in "kubelet", "again":
            history.counter("container_cpu_usage_seconds_total", cpu, container=container, cpu="total", job=job, **pod)
        history.counter("container_pressure_cpu_waiting_seconds_total", 0.2, container=container, **pod)
        history.gauge("container_memory_working_set_bytes", GB, container=container, **pod)
    history.counter("container_cpu_cfs_throttled_seconds_total", 0.1, container="app", **pod)
    for cpu in "cpu00", "cpu01":
        history.counter("container_cpu_usage_seconds_total", 0.15, name="redis", cpu=cpu)
    history.counter("container_pressure_cpu_waiting_seconds_total", 0.05, name="redis")


def add_hosts(history):
    for cpu in "01":
        for mode, rate in ("user", 0.5), ("system", 0.1), ("iowait", 0.1), ("idle", 0.3):
            history.counter("node_cpu_seconds_total", rate, cpu=cpu, mode=mode, instance="cmp1.example.org:9100")
        history.counter("node_schedstat_waiting_seconds_total", 3, cpu=cpu, instance="cmp1.example.org:9100")
    history.gauge("node_memory_MemTotal_bytes", 10 * GB, instance="cmp1.example.org:9100")
    history.gauge("node_memory_MemAvailable_bytes", 4 * GB, instance="cmp1.example.org:9100")
    for instance in "CMP2:9100", "192.0.2.3:9100", "twin:9100", "far.a.org:9100", "far.b.org:9100":
        history.counter("node_cpu_seconds_total", 1, cpu="0", mode="user", instance=instance)
    history.gauge("node_uname_info", 1, instance="192.0.2.3:9100", nodename="cmp3")


def cloud():
    """It runs on for two hours, so that the tests find a present."""
    history = History(START - 400, PRESENT + 2 * HOUR)
    seconds = "delay_seconds_total"
    add_machine(history, "libvirt_domain", (seconds, 0.1), 1, 1, domain="instance-1", instance="h1")
    history.gauge("libvirt_domain_openstack_info", 1, domain="instance-1", instance="h1", instance_id=INOVEX,
                  instance_name="pet")
    add_machine(history, "libvirt_domain", (seconds, 0.5), 3.6, 0, domain="instance-1", instance="h2")
    history.gauge("libvirt_domain_info_meta", 1, domain="instance-1", instance="h2", uuid=TINKOFF)
    add_machine(history, "kvm_domain_libvirt", ("delay_nanoseconds_total", 5e7), 0.5, 3, domain="instance-3")
    history.gauge("kvm_domain_libvirt_info", 1, domain="instance-3", uuid=KVM)
    for domain, cpu, since in ("plain", 1.1, None), ("late", 0.4, None), ("newborn", 0.2, PRESENT - HOUR - 400):
        history.counter("libvirt_domain_info_cpu_time_seconds_total", cpu, since, domain=domain)
    history.add("hourly_per_cent", lambda time: time // HOUR % 24, {"vm": "web", "note": "a #1; b"})
    add_containers(history)
    add_hosts(history)
    return history


def settings(url, *lines, days=3):
    return (f"[telemetry]\nsamples = 2000\nexpiry = 3600\nprometheus_url = {url}\nprometheus_history_days = {days}\n"
            "prometheus_retry = 0.05\n" + "".join(f"prometheus_{line}\n" for line in lines))


def metric(server, name):
    found = re.search(rf"^berth_prometheus_{name} (\S+)", server.get("/metrics").text, re.M)
    return float(found[1]) if found else None


def series(server, name, kind="workloads"):
    return server.get(f"/v1/{kind}/{name.replace('/', '%2F')}/telemetry").expect(200).json


class ConnectorTest(unittest.TestCase):
    def fleet(self, workloads=WORKLOADS):
        server = self.enterContext(Server(""))
        server.post("/v1/nodes", NODES).expect(201)
        server.post("/v1/workloads", workloads).expect(201)
        return server

    def read(self, server, config):
        start = len(server.log)
        self.assertIn("reloaded", server.reload(config))
        server.wait_for_log("read Prometheus's history", start)

    def assert_history(self, found, **expected):
        """It has each step from START to the present, and only the expected values."""
        first = found["times"].index(START)
        self.assertEqual(found["times"][first:], list(range(START, int(found["times"][-1]) + 1, 300)))
        self.assertGreaterEqual(found["times"][-1], PRESENT - 300)
        rounded = {name: {round(value, 2) for value in values[first:]} for name, values in found["metrics"].items()}
        self.assertEqual(rounded, {name: {value} for name, value in expected.items()})


@unittest.skipUnless(IS_INSTALLED, "it needs the package prometheus")
class Real(ConnectorTest):
    @classmethod
    def setUpClass(cls):
        cls.prometheus = cls.enterClassContext(Prometheus(cloud()))

    def proxy(self):
        """Notes each query in `asked`, and refuses those that `is_refused` picks."""
        self.asked, self.is_refused = [], lambda start: False

        def forward(method, path, headers, body):
            form = dict(parse_qsl(body.decode()))
            if self.is_refused(int(form["start"])):
                return 502, b"Bad Gateway"
            self.asked.append((int(form["start"]), int(form["end"]), int(form["step"])))
            return self.prometheus.post(path, body)
        return self.enterContext(MockServer(forward)).url

    def test_resident_memory_bytes_and_hardware_are_read(self):
        history = History(PRESENT - 2 * HOUR, PRESENT + 2 * HOUR)
        add_machine(history, "libvirt_domain", ("delay_seconds_total", 0), 0.1, 3, domain="plain")
        history.gauge("libvirt_domain_memory_stats_rss_bytes", 3 * GB, domain="plain")
        for counter in "interface_stats_receive", "interface_stats_transmit", "block_stats_read", "block_stats_write":
            for device in "ab":
                history.counter(f"libvirt_domain_{counter}_bytes_total", 1000, domain="plain", target_device=device)
        for device in "eno1", "tap7":
            history.gauge("node_network_speed_bytes", 10**6, instance="cmp1", device=device)
            history.counter("node_network_receive_bytes_total", 300_000, instance="cmp1", device=device)
            history.counter("node_network_transmit_bytes_total", 100_000, instance="cmp1", device=device)
        for cpu in range(4):
            history.gauge("node_cpu_info", 1, instance="cmp1", cpu=cpu, core=cpu // 2, package=0)
        server = self.fleet()
        self.read(server, settings(self.enterContext(Prometheus(history)).url, days=1))
        guest, host = ({name: round(values[-1]) for name, values in found["metrics"].items()}
                       for found in (series(server, "plain"), series(server, "cmp1", "nodes")))
        self.assertEqual((guest["memory"], guest["net_bytes"], guest["disk_bytes"]), (75, 4000, 4000))
        self.assertEqual((host["net_bytes"], host["netp"]), (400_000, 30))
        shown = server.get("/v1/nodes/cmp1")
        self.assertEqual((shown["threads_per_core"], shown["bandwidth"]), (2, {"network": 10**6}))

    def test_history_becomes_profiles_that_outlive_a_crash(self):
        server = self.fleet()
        self.read(server, settings(self.prometheus.url))
        server.kill()
        server.config.write_text("")
        server.start()
        demand = server.get("/v1/workloads/web/demand")
        self.assertAlmostEqual(demand["cores"]["mean"], 1.2, delta=0.02)
        self.assertAlmostEqual(demand["memory_mb"]["mean"], 3072, delta=1)
        self.assertGreater(demand["days"], 1.99)
        self.assertEqual(server.get("/v1/workloads/web")["slowdown_source"], "demand")

    def test_the_ready_queries(self):
        server = self.fleet()
        self.read(server, settings(self.prometheus.url))
        self.assert_history(series(server, "web"), cpu=50, cpu_wait=10, memory=75)
        self.assert_history(series(server, TINKOFF), cpu=90, cpu_wait=10)  # 25% of waiting does not fit beside 90%.
        self.assert_history(series(server, "sap"), cpu=25, cpu_wait=5, memory=25)
        self.assert_history(series(server, "plain"), cpu=100)
        self.assert_history(series(server, "shop/cart"), cpu=37.5, cpu_wait=15, memory=50)
        self.assert_history(series(server, "redis"), cpu=30, cpu_wait=5)
        self.assert_history(series(server, "cmp1", "nodes"), cpu=30, cpu_wait=150, memory=60)
        self.assert_history(series(server, "cmp2.example.org", "nodes"), cpu=1.56)
        self.assert_history(series(server, "cmp3", "nodes"), cpu=25)
        for ambiguous in "twin.a.org", "twin.b.org", "far":
            self.assertEqual(series(server, ambiguous, "nodes")["times"], [])
        self.assertEqual(server.log.count("libvirt series, such as 'late', 'newborn'"), 1)
        self.assertEqual(server.log.count("hosts named 'far' in several domains"), 1)
        self.assertGreater(metric(server, "unmatched_total"), 0)
        self.assertEqual([metric(server, name) for name in ("up", "failures_total", "history_left_seconds")], [1, 0, 0])

    def test_overrides_and_labels(self):
        server = self.fleet("name,node,VCPU\nweb,cmp1,2\npet,cmp1,2\n")
        self.read(server, settings(self.prometheus.url, 'query.kvm_cpu = hourly_per_cent{note="a #1; b"}',
                                   "unit.kvm_cpu = percent", "query.libvirt_memory = off", "exporters = kvm, libvirt",
                                   "workload_label = vm, instance_name"))
        web = series(server, "web")
        self.assertGreater(len(web["times"]), 2 * 288)
        self.assertEqual(web["metrics"], {"cpu": [when // HOUR % 24 for when in web["times"]]})
        self.assert_history(series(server, "pet"), cpu=50, cpu_wait=10)
        self.assertEqual(series(server, "cmp1", "nodes")["times"], [])
        self.read(server, settings(self.prometheus.url, "node_label = nodename", "workload_label = instance_name"))
        self.assert_history(series(server, "cmp3", "nodes"), cpu=25)
        self.assertEqual(series(server, "cmp1", "nodes")["times"], [])

    def test_a_fleet_that_is_uploaded_after_the_start(self):
        with Server(settings(self.prometheus.url)) as server:
            wait_until(lambda: metric(server, "up") == 1, "a first reading")
            server.post("/v1/nodes", NODES).expect(201)
            server.wait_for_log("history for 6 nodes")
            start = len(server.log)
            server.post("/v1/workloads", WORKLOADS).expect(201)
            server.wait_for_log("history for 6 nodes", start)
            self.assert_history(series(server, "web"), cpu=50, cpu_wait=10, memory=75)

    def test_a_newcomer_costs_only_the_history_that_it_has(self):
        server = self.fleet()
        self.read(server, settings(self.proxy(), "newcomer_pause = 0.05", days=28))

        def join(name):
            self.asked.clear()
            start = len(server.log)
            server.post("/v1/workloads", f"name,node,VCPU\n{name},cmp1,1\n").expect(201)
            server.wait_for_log("history for 1 nodes", start)
            return min(first for first, _, step in self.asked if step == 300)
        self.assertGreaterEqual(join("newborn"), PRESENT - 12 * HOUR)
        self.assertLessEqual(series(server, "newborn")["times"][0], PRESENT - HOUR)
        self.assertGreaterEqual(join("late"), START - 7 * HOUR)
        self.assert_history(series(server, "late"), cpu=40)

    def test_a_restart_reads_only_what_is_left(self):
        server = self.fleet()
        url = self.proxy()
        self.is_refused = lambda start: start < PRESENT - 54 * HOUR
        server.reload(settings(url))
        server.wait_for_log("cannot read Prometheus: libvirt_cpu got status 502: Bad Gateway")
        done = min(first for first, _, _ in self.asked)
        self.assertEqual(series(server, "web")["times"][0], done)  # The latest days came first.
        self.assertEqual({first % HOUR for first, _, _ in self.asked}, {0})

        def restart():
            server.stop()
            self.asked.clear()
            self.is_refused = lambda start: False
            server.start()
        restart()
        server.wait_for_log("read Prometheus's history")
        self.assertEqual([asked for asked in self.asked if asked[1] >= done and asked[0] < PRESENT - 2 * HOUR], [])
        self.assertIn(START, series(server, "web")["times"])
        restart()
        wait_until(lambda: metric(server, "up") == 1, "new samples")
        self.assertGreater(len(series(server, "web")["times"]), 12)
        server.stop()
        self.assertGreaterEqual(min(first for first, _, _ in self.asked), PRESENT - 2 * HOUR)

    def test_a_long_stop_leaves_no_gap(self):
        server = self.fleet()
        self.read(server, settings(self.prometheus.url))
        server.stop()
        stopped = PRESENT - 40 * HOUR
        with contextlib.closing(sqlite3.connect(server.database)) as ledger, ledger:
            ledger.execute("UPDATE documents SET text = json_set(text, '$.newest', ?), checksum = NULL "
                           "WHERE kind = 'prometheus'", [stopped])
        server.start()
        wait_until(lambda: (metric(server, "newest_timestamp_seconds") or 0) >= PRESENT - 300, "the gap to be read")
        times = series(server, "web")["times"]
        self.assertEqual(times, list(range(stopped - HOUR, int(times[-1]) + 1, 300)))

    def test_a_range_with_too_many_samples_is_split(self):
        history = History(START - 400, PRESENT + 2 * HOUR)
        history.counter("libvirt_domain_info_cpu_time_seconds_total", 0.5, domain="plain")
        with Prometheus(history, "--query.max-samples=100") as strict:
            form = f"query=libvirt_domain_info_cpu_time_seconds_total&start={START}&end={START + DAY}&step=300"
            self.assertEqual(strict.post("/api/v1/query_range", form.encode())[0], 422)
            server = self.fleet()
            self.read(server, settings(strict.url))
            self.assert_history(series(server, "plain"), cpu=50)
            self.assertEqual(metric(server, "failures_total"), 0)

    def test_containers_ceilometer_and_pods(self):
        history = History(START - 1200, PRESENT + 2 * HOUR)
        usage = "container_cpu_usage_seconds_total"
        history.counter("libvirt_domain_info_cpu_time_seconds_total", 0.02, domain="rabbitmq")
        for name, instance in ("rabbitmq", "cmp1:18080"), ("mariadb", "control:18080"), ("own", "cmp1:18080"):
            history.counter(usage, 0.9, name=name, instance=instance)
        history.counter("ceilometer_cpu", 0.5e9, resource=KVM)
        history.gauge("ceilometer_memory_usage", 256, resource=KVM)
        for pod, throttled in ("burst", 0), ("capped", 5):
            labels = {"namespace": "shop", "pod": pod, "container": "app"}
            history.counter(usage, 4, **labels)
            history.counter("container_pressure_cpu_waiting_seconds_total", 0.5, **labels)
            history.counter("container_cpu_cfs_throttled_periods_total", throttled, **labels)
        server = self.fleet("name,node,VCPU\nrabbitmq,cmp1,1\nmariadb,cmp1,1\nown,cmp1,1\n")
        server.post("/v1/workloads", f"name,node,VCPU,MEMORY_MB\n{KVM},cmp2.example.org,2,1024\n").expect(201)
        server.post("/v1/nodes", "name,CUSTOM_MILLICPU\nk,16000\n").expect(201)
        server.post("/v1/workloads", "name,node,CUSTOM_MILLICPU\nshop/burst,k,800\nshop/capped,k,800\n").expect(201)
        with Prometheus(history) as prometheus:
            self.read(server, settings(prometheus.url))
        self.assert_history(series(server, "rabbitmq"), cpu=2)
        self.assertEqual(series(server, "mariadb")["times"], [])
        self.assert_history(series(server, "own"), cpu=90)
        self.assert_history(series(server, KVM), cpu=25, memory=25)
        self.assert_history(series(server, "shop/burst"), cpu=400, cpu_wait=50)
        self.assert_history(series(server, "shop/capped"), cpu=400)
        self.assertIn("describes 1 workloads from libvirt, 1 workloads from ceilometer, 3 workloads from cadvisor",
                      server.log)
        self.assertEqual(metric(server, 'matched{exporter="cadvisor"}'), 3)

    def test_no_series_of_the_ledger_is_no_success(self):
        server = self.enterContext(Server(""))
        server.add_nodes(node("elsewhere"))
        self.read(server, settings(self.prometheus.url))
        self.assertRegex(server.log, "warning.*has no series of the ledger's 1 nodes")
        self.assertEqual(metric(server, "up"), 0)

    @unittest.skipUnless(shutil.which("victoria-metrics"), "it needs the package victoria-metrics")
    def test_victoria_metrics_and_its_limits(self):
        with VictoriaMetrics(cloud(), "-search.maxPointsPerTimeseries=100") as victoria:
            form = f"query=rate(container_cpu_usage_seconds_total[300s])&start={START}&end={START + DAY}&step=300"
            self.assertEqual(victoria.post("/api/v1/query_range", form.encode())[0], 422)
            server = self.fleet()
            self.read(server, settings(victoria.url))
            self.assert_history(series(server, "web"), cpu=50, cpu_wait=10, memory=75)
            self.assert_history(series(server, "shop/cart"), cpu=37.5, cpu_wait=15, memory=50)
            self.assertEqual(metric(server, "failures_total"), 0)

    def test_other_servers_refusals_and_partial_replies_leave_no_hole(self):
        def refusal(text):
            return 422, {"status": "error", "errorType": "execution", "error": text}
        for answer in (refusal("the query exceeded the maximum number of chunks (limit: 2000000 chunks)"),
                       refusal("expanding series: exceeded series limit: limit 1000 violated (got 1002)"),
                       (504, b"<html>Gateway Time-out</html>")):
            partial = [EMPTY | {"warnings": ["receive series from store: connection refused"]},
                       EMPTY | {"isPartial": True}]

            def forward(method, path, headers, body):
                form = dict(parse_qsl(body.decode()))
                if headers.get("x-scope-orgid") != "cloud":
                    return 401, b"no org id"
                if int(form["end"]) - int(form["start"]) > 12 * HOUR:
                    return answer
                is_cut = partial and int(form["start"]) < PRESENT - DAY
                return (200, partial.pop()) if is_cut else self.prometheus.post(path, body)
            server = self.fleet()
            self.read(server, settings(self.enterContext(MockServer(forward)).url, "tenant = cloud",
                                       "exporters = libvirt"))
            self.assert_history(series(server, "web"), cpu=50, cpu_wait=10, memory=75)
            self.assertEqual(metric(server, "failures_total"), 2)

    def test_a_query_that_does_not_parse_is_named(self):
        server = self.fleet()
        server.reload(settings(self.prometheus.url, "query.node_cpu = rate("))
        server.wait_for_log("cannot read Prometheus: node_cpu got status 400: .*parse error")
        self.assertEqual(series(server, "web")["times"], [])


class Misbehaving(ConnectorTest):
    def serve(self, answer, *lines):
        mock = self.enterContext(MockServer(
            lambda method, path, headers, body: answer(headers, dict(parse_qsl(body.decode())))))
        server = self.fleet()
        server.reload(settings(mock.url, *lines, days=0))
        return server

    def test_down_is_one_warning_until_it_is_switched_off(self):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            server = self.fleet()
            server.reload(settings(f"http://127.0.0.1:{closed.getsockname()[1]}"))
            wait_until(lambda: (metric(server, "failures_total") or 0) >= 3, "three attempts")
            self.assertEqual((server.log.count("cannot read Prometheus"), metric(server, "up")), (1, 0))
            server.reload("")
            wait_until(lambda: math.isnan(metric(server, "up")), "the alert to end")

    def test_a_hang_stalls_neither_a_decision_nor_the_stop(self):
        asked, released = threading.Event(), threading.Event()
        server = self.serve(lambda headers, form: (asked.set(), released.wait(), (200, EMPTY))[-1], "timeout = 3600")
        self.addCleanup(released.set)
        wait_until(asked.is_set, "a query")
        server.add_nodes(node("spare"))
        server.schedule({"resources": {"VCPU": 1}}).expect(201)
        server.stop()
        self.assertNotIn("cannot read", server.log)

    def test_a_bad_reply_is_named_and_changes_nothing(self):
        def matrix(*values):
            result = [{"metric": {"domain": "web"}, "values": values}]
            return EMPTY | {"data": {"resultType": "matrix", "result": result}}
        replies = []

        def answer(headers, form):
            if not form["query"].startswith("rate(libvirt"):
                return replies[-1] if replies and "node_memory" in form["query"] else (200, EMPTY)
            start = int(form["start"])
            values = zip(range(start - 300, start + 1200, 300), ("1", "0.5", "NaN", "+Inf", "-3"))
            return 200, matrix(*values) | {"warnings": ["PromQL warning: odd"]}
        for reply, words in (((200, b"<html>"), "a bad reply: .*line 1"), ((200, {}), "status 200"),
                             ((200, EMPTY | {"data": {"resultType": "vector"}}), "a bad reply: it holds no matrix"),
                             ((200, matrix([1, "many"])), r"a bad reply: result\[0\] .* no number"),
                             ((200, matrix(7)), r"a bad reply: result\[0\] .* not \[time, text\]"),
                             ((422, {"status": "error", "error": "two\nlines"}), r"status 422: two\S+lines")):
            replies.append(reply)
            server = self.serve(answer)
            server.wait_for_log("cannot read Prometheus: node_memory got " + words)
            self.assertEqual((series(server, "web")["times"], metric(server, "up")), ([], 0))
            replies.clear()
            server.wait_for_log("reading Prometheus again")
            self.assertEqual((series(server, "web")["metrics"], metric(server, "up")), ({"cpu": [25, 0]}, 1))
            self.assertEqual(server.log.count("warns of libvirt_cpu: PromQL warning: odd"), 1)
            server.stop()

    def test_the_rebalancer_waits_until_all_history_is_there(self):
        is_waiting, released = threading.Event(), threading.Event()

        def answer(method, path, headers, body):
            form = dict(parse_qsl(body.decode()))
            times = range(int(form["start"]), int(form["end"]) + 1, int(form["step"]))
            if times[0] < PRESENT - 54 * HOUR:
                is_waiting.set()
                released.wait()
            busy = [{"metric": {"domain": name}, "values": [[when, "4"] for when in times]} for name in "ab"]
            is_cpu = form["query"].startswith("rate(libvirt_domain_info_cpu")
            return 200, EMPTY | {"data": {"resultType": "matrix", "result": busy if is_cpu else []}}
        mock = self.enterContext(MockServer(answer))
        self.addCleanup(released.set)
        server = self.enterContext(Server(""))
        server.post("/v1/nodes", {"nodes": [
            {"name": "n", "resources": {"VCPU": {"total": 4, "allocation_ratio": 4}}}]}).expect(201)
        server.post("/v1/workloads", "name,node,VCPU\na,n,4\nb,n,4\n").expect(201)
        server.reload(settings(mock.url))
        wait_until(is_waiting.is_set, "the older window")
        time.sleep(1)  # The rebalancer would have acted on a trigger by now.
        self.assertEqual(server.get("/v1/rebalancer")["runs"], 0)
        released.set()
        wait_until(lambda: server.get("/v1/rebalancer")["runs"] > 0, "a plan")

    def test_a_query_that_always_times_out(self):
        refusal = {"status": "error", "errorType": "timeout", "error": "too slow"}
        server = self.serve(lambda headers, form: (503, refusal))
        server.wait_for_log("libvirt_cpu is too much even for one point: status 503: too slow")

    def test_credentials_are_sent_and_never_shown(self):
        basic = base64.b64encode(f"ann:{SECRET}#1".encode()).decode()
        file = self.enterContext(Server()).folder / "token"
        file.write_text(SECRET + "\n")
        for lines, expected in (([f"token = {SECRET}"], f"Bearer {SECRET}"),
                                ([f"token_file = {file}"], f"Bearer {SECRET}"),
                                (["username = ann", f"password = {SECRET}#1"], f"Basic {basic}")):
            sent = set()

            def refuse(headers, form):
                sent.add(headers["authorization"])
                return 200, {"status": "error", "error": f"{headers['authorization']} and {SECRET}#1 are not welcome"}
            server = self.serve(refuse, *lines)
            server.wait_for_log("are not welcome")
            server.stop()
            self.assertEqual(sent, {expected})
            self.assertNotRegex(server.log, f"{SECRET[:8]}|{basic[:12]}")

    def test_only_the_named_authority_is_trusted(self):
        server = self.fleet()
        certificate, key = make_certificate(server.folder)
        with Server(f"[api]\ntls_certificate = {certificate}\ntls_key = {key}\n") as other:
            server.reload(settings(f"https://{other.address}"))
            server.wait_for_log("cannot read Prometheus: no response .*certificate")
            server.reload(settings(f"https://{other.address}", f"ca_file = {certificate}"))
            server.wait_for_log("cannot read Prometheus: libvirt_cpu got status 40")

    def test_bad_settings_are_named(self):
        file = self.enterContext(Server()).folder / "other.conf"
        for line, words in ((f"url = http://ann:{SECRET}@127.0.0.1", "no password"), ("url = 127.0.0.1", "http://"),
                            ("history_days = 36", "maximum, 35"), ("exporters = libvrit", "did you mean 'libvirt'"),
                            ("query.node_cpus = up", "did you mean 'prometheus_query.node_cpu'"),
                            ("query.node_cpu =", "write off"), ("unit.node_memory = cores", "bytes, percent"),
                            ("node_label = a) or (b", "not a label's name"), (f"password = {SECRET}", "needs a"),
                            (f"token_file = {SECRET}", "cannot be read")):
            file.write_text(f"[telemetry]\nprometheus_{line}\n")
            done = run("check-config", file)
            self.assertRegex(done.stderr, f"other.conf:2: .*{words}")
            self.assertNotIn(SECRET, done.stderr)


if __name__ == "__main__":
    unittest.main()
