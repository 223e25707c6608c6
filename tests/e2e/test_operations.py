"""Running the service: reloads, stops, metrics and logs."""
import sqlite3
import unittest
from contextlib import closing

from server import ServerTest, node, run, workload

PACKING = "[chain:mine]\nweighers = resource_fit\nresource_fit.strategy = pack\n"


class Operations(ServerTest):
    config = PACKING

    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("a"), node("b"))
        self.placed = self.server.schedule(workload("w", 2, of="web")).expect(201)

    def packs(self):
        trial = self.server.schedule(workload("x"), "?chain=mine&dry_run=true").expect(200)
        return trial["node"] == self.placed["node"]

    def test_a_reload_changes_the_chains(self):
        self.assertTrue(self.packs())
        self.assertIn("reloaded", self.server.reload(PACKING.replace("pack", "spread")))
        self.assertFalse(self.packs())

    def test_a_bad_reload_leaves_the_old_chains(self):
        self.assertRegex(self.server.reload("[chain:mine]\nweighers = resorce_fit\n"), r"berth.conf:2.*resource_fit")
        self.assertTrue(self.packs())
        self.assertIn('berth_config_reloads_total{result="failed"} 1', self.server.get("/metrics").text)

    def test_a_clean_stop_leaves_ordinary_rows(self):
        self.server.stop()
        with closing(sqlite3.connect(self.server.database)) as database:
            self.assertEqual(database.execute("SELECT name, vcpus FROM nodes ORDER BY name").fetchall(),
                             [("a", 8), ("b", 8)])
            self.assertEqual(database.execute("SELECT name, class, node, vcpus FROM workloads").fetchall(),
                             [("w", "web", self.placed["node"], 2)])

    def test_everything_survives_a_stop_and_a_kill(self):
        for at, end in enumerate((self.server.stop, self.server.kill)):
            self.server.put(f"/v1/matrices/t{at}", "workload,a,b\na,1.5,\nb,1.1,2\n").expect(201)
            self.server.put(f"/v1/classes/c{at}", {"levels": {"cpu": "low"}}).expect(201)
            request = workload(f"x{at}", group={"name": "g", "policy": "anti-affinity"}, max_slowdown=1.3)
            self.server.schedule(request).expect(201)
            before = self.server.state()
            end()
            self.server.start()
            self.assertEqual(self.server.state(), before)
            self.server.schedule(request).expect(200)

    def test_a_second_server_is_refused(self):
        done = run("serve", "--listen", "127.0.0.1:0", "--db", self.server.database)
        self.assertEqual(done.returncode, 1)
        self.assertIn("another berth server", done.stderr)
        self.server.schedule(workload("x")).expect(201)

    def test_metrics(self):
        self.server.schedule(workload("huge", 99)).expect(409)
        self.server.schedule(workload("x"), "?dry_run=true").expect(200)
        lines = [line for line in self.server.get("/metrics").expect(200).text.splitlines() if line[:1] != "#"]
        self.assertEqual([line for line in lines if not line.startswith("berth_")], [])
        for line in ("berth_nodes 2", "berth_workloads 1", "berth_placements_total 1", "berth_refusals_total 1",
                     'berth_requests_total{method="POST",route="/v1/schedule",status="409"} 1'):
            self.assertIn(line, lines)

    def test_the_log_has_request_ids(self):
        self.server.wait_for_log(self.placed.request_id + ".* POST /v1/schedule 201")
        missing = self.server.get("/v1/nodes/ghost").expect(404)
        self.assertEqual(missing.error["request_id"], missing.request_id)
        self.server.wait_for_log(missing.request_id + ".* 404")


if __name__ == "__main__":
    unittest.main()
