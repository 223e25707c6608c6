"""berth node, workload, plan, capacity and events, and the lists that they ask for."""
import csv
import json
import os
import subprocess
import unittest
from unittest import mock

from server import BERTH, ServerTest, node, run, workload


class Client(ServerTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, BERTH_URL="http://" + self.server.address))
        self.server.add_nodes(node("east-1", zone="east", labels={"rack": "a"}), node("east-2", zone="east"),
                              node("=west,1", zone="west", labels={"rack": "b"}))
        for name, on, vcpus in (("web", "east-1", 1), ("db", "east-1", 4), ("Web 2", "=west,1", 2)):
            self.server.post("/v1/workloads",
                             {"workloads": [workload(name, vcpus, node=on, project=on[:4])]}).expect(201)

    def names(self, *arguments):
        done = run(*arguments, "--format", "json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return [each["name"] for each in json.loads(done.stdout)]

    def test_lists_filter_and_sort_on_the_server(self):
        self.assertEqual(self.names("node", "--zone", "east", "--sort=-name"), ["east-2", "east-1"])
        self.assertEqual(self.names("node", "list", "--label", "rack", "--sort", "use"), ["=west,1", "east-1"])
        self.assertEqual(self.names("workload", "list", "--name", "WEB", "--sort", "vcpus"), ["web", "Web 2"])
        self.assertEqual(self.names("workload", "list", "--label", "rack=b"), ["Web 2"])
        self.assertEqual(self.names("workload", "--project", "east", "list", "--sort", "-vcpus", "--limit", 1), ["db"])
        first = self.server.get("/v1/workloads?sort=-vcpus&limit=2")
        self.assertEqual([each["name"] for each in self.server.get("/v1/workloads?sort=-vcpus&marker=" + first["next"])
                          ["workloads"]], ["web"])
        self.assertIn("sort", self.server.get("/v1/nodes?sort=colour").expect(400).error["detail"])

    def test_tables_and_csv_keep_text_and_hide_an_unknown_slowdown(self):
        self.assertEqual(run("workload", "list", "--name", "db").stdout.split(),
                         "NAME NODE CLASS DEMAND SLOWDOWN RESOURCES db east-1 - - - VCPU=4".split())
        rows = list(csv.DictReader(run("node", "list", "--format", "csv").stdout.splitlines()))
        self.assertEqual([row["name"] for row in rows], ["'=west,1", "east-1", "east-2"])
        self.assertRegex(run("workload", "show", "Web 2").stdout, r"resources\.VCPU +2\n")

    def test_exit_statuses(self):
        self.server.patch("/v1/workloads/db", {"pinned": True}).expect(200)
        for status, *arguments in ((0, "capacity"), (0, "events"), (1, "workload", "place", "x"), (2, "node", "lsit"),
                                   (3, "node", "show", "ghost"), (3, "plan", "show", "last"),
                                   (4, "workload", "place", "x", "--resource", "VCPU=99"),
                                   (4, "node", "drain", "east-1"),
                                   (0, "node", "open", "east-1"), (0, "workload", "delete", "db")):
            self.assertEqual(run(*arguments).returncode, status, arguments)
        self.server.stop()
        self.assertEqual(run("node", "list").returncode, 5)

    def test_waiting_for_a_plan_and_following_events(self):
        run("node", "drain", "east-1")
        with (subprocess.Popen([BERTH, "plan", "wait", "last"], stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE) as waiter,
              subprocess.Popen([BERTH, "events", "--kind", "moved", "--follow"], stdout=subprocess.PIPE) as follower):
            try:
                self.assertEqual(waiter.stderr.readline(), b"2 of 2 moves are left\n")
                self.assertIn(b"KIND", follower.stdout.readline())
                self.assertEqual(run("plan", "apply", "last").returncode, 0)
                self.assertIn(b"moved", follower.stdout.readline())
                self.assertEqual(waiter.wait(), 0)
            finally:
                follower.kill()
                waiter.kill()

    def test_completion_and_advice(self):
        script = run("completion").stdout + 'COMP_WORDS=(berth node dr); COMP_CWORD=2; _berth; echo "${COMPREPLY[@]}"'
        self.assertEqual(subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout, "drain\n")
        self.assertIn("did you mean 'node drain'", run("drain", "east-1").stderr)
        self.assertNotIn("did you mean", self.server.get("/v1/nodes?frobnicate=1").expect(400).text)

    def test_metrics_by_zone_and_node(self):
        self.server.put("/v1/matrices/default", "workload,a\na,1.5\n").expect(201)
        text = self.server.get("/metrics?by=zone,node").expect(200).text
        self.assertIn('berth_zone_mean_slowdown{zone="east"} 1.5', text)
        self.assertIn('berth_node_worst_slowdown{node="east-1"} 1.5', text)
        self.assertNotIn("berth_node_worst", self.server.get("/metrics").text)


if __name__ == "__main__":
    unittest.main()
