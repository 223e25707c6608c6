"""The routes behind the dashboard, and the fleet that `berth demo` serves."""
import re
import signal
import subprocess
import unittest

from server import BERTH, PATIENCE, ROOT, Server, ServerTest, node, wait_until, workload

FILES = ROOT / "api/dashboard/files"


class Files(ServerTest):
    def test_every_file_is_served_under_a_policy_that_allows_nothing_foreign(self):
        for path in FILES.iterdir():
            with self.subTest(path.name):
                reply = self.server.get("/ui" if path.name == "index.html" else f"/ui/{path.name}").expect(200)
                self.assertEqual(reply.text, path.read_text())
                self.assertIn("default-src 'none'", reply.headers["content-security-policy"])
                self.assertNotRegex(reply.text.replace("http://www.w3.org/2000/svg", ""), r"https?://|innerHTML")

    def test_nothing_else_is(self):
        for name in ("nothing.js", "..%2Fjsconfig.json", "..%2F..%2Fopenapi%2Fledger.json", "files/app.js"):
            self.server.get(f"/ui/{name}").expect(404)


class Summaries(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("a", 16), node("b", 16, enabled=False, zone="z"), node("c", 400))
        self.server.put("/v1/matrices/default", {"classes": ["web", "hog"], "slowdown": [[1.2, 1.8], [1.1, 1.4]],
                                                 "neighbour_vcpus": 4}).expect(201)
        self.server.put("/v1/classes/web", {"qoe": {"curve": [[1, 5], [3, 1]], "min": 3}}).expect(201)
        for name, vcpus, of in (("w1", 2, "web"), ("w2", 2, "web"), ("h", 8, "hog")):
            self.server.put(f"/v1/workloads/{name}", workload(name, vcpus, of, node="a")).expect(201)

    def summary(self, name):
        return next(each for each in self.server.get("/v1/overview").expect(200)["nodes"] if each["name"] == name)

    def test_overview_sums_up_each_node(self):
        expected = {"workloads": 3, "use": 0.75, "worst_slowdown": 2.7, "mean_slowdown": 6.5 / 3, "worst_qoe": 1.6,
                    "points_lost": 3.4, "missed_objectives": 2}
        for key, value in expected.items():
            self.assertAlmostEqual(self.summary("a")[key], value, 4, key)
        self.assertEqual(self.summary("b"), {
            "demand": None, "slowdown_source": "unknown", "busiest": None, "second_homes": 0, "unknown": 0,
            "memory": None, "network": None, "disk": None, "scarcest": None,
            "cores": 16, "demand_now": None, "demand_peak": None, "guessed": 0, "last_sample": None,
            "name": "b", "zone": "z", "enabled": False, "workloads": 0, "use": 0, "mean_slowdown": None,
            "worst_slowdown": None, "worst_qoe": None, "points_lost": None, "missed_objectives": 0})
        first = self.server.get("/v1/overview?limit=2")
        rest = self.server.get(f"/v1/overview?marker={first['next']}")
        self.assertEqual([each["name"] for each in first["nodes"] + rest["nodes"]], ["a", "b", "c"])

    def test_a_report_outweighs_the_prediction(self):
        self.server.post("/v1/telemetry", {"samples": [{"workload": "w1", "metrics": {"qoe": 4.5}}]}).expect(202)
        self.assertEqual(self.summary("a")["missed_objectives"], 1)
        shown = {each["name"]: each for each in self.server.get("/v1/nodes/a/interference")["workloads"]}
        self.assertEqual([shown[name]["qoe_source"] for name in ("w1", "w2", "h")], ["report", "curve", None])

    def test_a_class_for_which_less_is_better_shows_its_highest(self):
        self.server.put("/v1/classes/hog", {"qoe": {"curve": [[1, 100], [2, 900]], "max": 150}}).expect(201)
        self.server.delete("/v1/classes/web").expect(204)
        self.assertAlmostEqual(self.summary("a")["worst_qoe"], 180, 2)
        self.assertEqual(self.summary("a")["missed_objectives"], 1)

    def test_harm_adds_up_to_each_slowdown_and_to_what_each_inflicts(self):
        reply = self.server.get("/v1/nodes/a/interference").expect(200)
        self.assertEqual(reply["workloads"][0]["name"], "h")
        for at, each in enumerate(reply["workloads"]):
            slowdown = self.server.get(f"/v1/workloads/{each['name']}")["slowdown"]
            self.assertIsNone(reply["harm"][at][at])
            self.assertAlmostEqual(each["slowdown"], slowdown, 5)
            self.assertAlmostEqual(1 + sum(cell or 0 for cell in reply["harm"][at]), slowdown, 5)
            self.assertAlmostEqual(sum(row[at] or 0 for row in reply["harm"]), each["inflicts"], 5)

    def test_a_crowded_node_lists_the_most_involved(self):
        for at in range(105):
            self.server.put(f"/v1/workloads/x{at}", workload(f"x{at}", 9 if at == 77 else 1, "hog", node="c"))
        reply = self.server.get("/v1/nodes/c/interference").expect(200)
        self.assertEqual((reply["total"], len(reply["harm"]), reply["workloads"][0]["name"]), (105, 100, "x77"))

    def test_preview_shows_what_applying_gives_and_changes_nothing(self):
        plan = self.server.post("/v1/plans", {}).expect(201)
        before = self.server.state(), self.summary("a")
        preview = self.server.get(f"/v1/plans/{plan['id']}/preview").expect(200)
        self.assertEqual((self.server.state(), preview["before"]["nodes"][0]), before)
        self.assertAlmostEqual(preview["after"]["mean_slowdown"], plan["after"], 5)
        self.server.post(f"/v1/plans/{plan['id']}/apply", None).expect(200)
        self.assertEqual(preview["after"]["nodes"], [self.summary("a"), self.summary("c")])
        self.server.get(f"/v1/plans/{plan['id']}/preview").expect(409)

    def test_decisions_are_listed_newest_first(self):
        asked = [self.server.schedule(workload(f"d{at}", 999 if at % 3 == 0 else 1)) for at in range(7)][::-1]
        listed = self.server.list("decisions", limit=2)
        self.assertEqual([(each["request_id"], each["node"]) for each in listed],
                         [(reply.request_id, reply.json.get("node")) for reply in asked])
        refused = self.server.get("/v1/decisions?outcome=refused")["decisions"]
        self.assertEqual([each["name"] for each in refused], ["d6", "d3", "d0"])
        for query in ("outcome=lost", "marker=x"):
            self.assertIn(query.split("=")[0], self.server.get(f"/v1/decisions?{query}").expect(400).error["detail"])


class Demo(unittest.TestCase):
    def test_it_serves_a_fleet_that_lives_and_leaves_no_file(self):
        client = Server()
        self.addCleanup(client.close)
        demo = self.enterContext(subprocess.Popen([BERTH, "demo", "--listen", "127.0.0.1:0", "--nodes", "9"], text=True,
                                                  cwd=client.folder, stdout=subprocess.PIPE))
        self.addCleanup(demo.kill)
        files = set(client.folder.iterdir())
        client.port = next(int(found[1]) for line in demo.stdout if (found := re.search(r":(\d+)/ui$", line)))
        client.get("/ui").expect(200)
        self.assertEqual(len(client.list("nodes")), 9)
        decisions = client.list("decisions")
        self.assertEqual({each["outcome"] for each in decisions}, {"placed", "refused"})
        wait_until(lambda: len(client.list("decisions")) > len(decisions), "an arrival")
        wait_until(lambda: len({cell for row in client.get("/v1/matrices/default")["source"] for cell in row}) == 3,
                   "measured, learned and estimated cells")
        self.assertTrue(any(client.get(f"/v1/workloads/{name}/profile")["change_points"] for name in client.layout()))
        demo.send_signal(signal.SIGINT)
        self.assertEqual(demo.wait(PATIENCE), 0)
        self.assertEqual(set(client.folder.iterdir()), files)


if __name__ == "__main__":
    unittest.main()
