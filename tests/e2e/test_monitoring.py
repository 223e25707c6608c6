"""The alert rules, the Grafana dashboard and the manual, against what a running berth serves."""
import json
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from mock_http import MockServer
from mock_kube import MockKube
from server import PATIENCE, ROOT, Server, node, run, wait_until, workload
from test_qoe_scheduling import opinion, trained

RULES = ROOT / "etc/monitoring/alerts.yml"
RULE_TESTS = ROOT / "tests/e2e/alerts_test.yml"
GRAFANA = ROOT / "etc/monitoring/grafana.json"
METRIC = r"\bberth_\w+"
needs_promtool = unittest.skipUnless(shutil.which("promtool"), "it needs promtool, from the package prometheus")


def scrape_a_busy_server():
    """Some series begin only with the feature or event that they count."""
    with (MockKube() as kube, MockServer(lambda *request: (503, None)) as prometheus,
          Server(f"[kubernetes]\nurl = {kube.url}\n[telemetry]\nprometheus_url = {prometheus.url}\n") as server):
        server.wait_for_log("cannot read Prometheus")
        server.add_nodes(node("a"))
        server.schedule(workload("w")).expect(201)
        server.reload("not a configuration")
        server.put("/v1/models/qoe?class=video", trained(opinion)).expect(201)
        wait_until(lambda: "berth_qoe_model_drifted" in server.get("/metrics").text, "the model's metrics")
        metrics = server.get("/metrics").text
        with Server(f"[mirror]\nplacement_url = {prometheus.url}\n") as mirror:
            return metrics + "".join(re.findall(r"^.*berth_cloud_.*\n", mirror.get("/metrics").text, re.M))


class Monitoring(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.metrics = scrape_a_busy_server()

    def promtool(self, *arguments, text=""):
        done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_rules_and_panels_name_only_metrics_and_labels_that_are_served(self):
        served = set(re.findall("^" + METRIC, self.metrics, re.M))
        labels = set(re.findall(r'(\w+)="', self.metrics)) | {"job", "instance"}
        for path in RULES, GRAFANA:
            text = path.read_text()
            named = set(re.findall(METRIC, text))
            self.assertTrue(named)
            self.assertEqual(named - served, set(), path.name)
            used = re.findall(r'by \((.*?)\)|(\w+)=~?\\?"|\{\{(\w+)\}\}|\$labels\.(\w+)', text)
            self.assertEqual(set(re.findall(r"\w+", " ".join(map("".join, used)))) - labels, set(), path.name)

    def test_the_manual_has_every_metric(self):
        manual = set(re.findall(METRIC, "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))))
        self.assertEqual(set(re.findall(r"^# TYPE (\w+)", self.metrics, re.M)) - manual, set())

    def test_every_alert_has_a_test_and_a_remedy(self):
        alerts = set(re.findall(r"- alert: (\w+)", RULES.read_text()))
        self.assertEqual(set(re.findall(r"alertname: (\w+)", RULE_TESTS.read_text())), alerts)
        self.assertEqual(set(re.findall(r"^\| `(Berth\w+)`", (ROOT / "docs/operations.md").read_text(), re.M)), alerts)

    def test_the_process_is_described_as_the_kernel_sees_it(self):
        began = time.time()
        with Server() as server:
            text = server.get("/metrics").text
            process = Path(f"/proc/{server.process.pid}")
            value = {name: float(number) for name, number in re.findall(r"^berth_process_(\w+) (\S+)", text, re.M)}
            resident = 1024 * int(re.search(r"VmRSS:\s*(\d+)", (process / "status").read_text())[1])
            self.assertAlmostEqual(value["resident_memory_bytes"], resident, delta=resident / 2)
            self.assertAlmostEqual(value["open_fds"], len(list((process / "fd").iterdir())), delta=3)
            self.assertRegex((process / "limits").read_text(), rf"Max open files +{value['max_fds']:.0f} ")
            self.assertTrue(began <= value["start_time_seconds"] <= time.time())
            self.assertGreater(value["cpu_seconds_total"], 0)
            self.assertIn(f'version="{run("--version").stdout.split()[1]}"', text)

    @needs_promtool
    def test_promtool_accepts_the_metrics(self):
        self.promtool("check", "metrics", text=self.metrics)

    @needs_promtool
    def test_the_alerts_fire_when_they_should(self):
        self.promtool("check", "rules", "--lint-fatal", RULES)
        self.promtool("test", "rules", RULE_TESTS)

    @needs_promtool
    def test_promtool_accepts_the_panels_queries(self):
        queries = [target["expr"] for panel in json.loads(GRAFANA.read_text())["panels"] for target in panel["targets"]]
        self.assertTrue(queries)
        rules = [{"record": f"query{at}", "expr": query.replace("$__rate_interval", "5m")}
                 for at, query in enumerate(queries)]
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump({"groups": [{"name": "panels", "rules": rules}]}, file)
            file.flush()
            self.promtool("check", "rules", file.name)


if __name__ == "__main__":
    unittest.main()
