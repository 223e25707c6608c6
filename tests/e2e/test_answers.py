"""What happened, what to resize, what to buy, and the report."""
import html.parser
import time
import unittest
from urllib.parse import quote

from history import DAY, HOUR, add_host, add_vms, send
from past_week import CALM, PastWeek
from placement_fleet import uid
from server import ServerTest, node, run, wait_until, workload

HOSTILE = "<script>alert(1)</script>&amp;\"'"


def iso(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class Answers(ServerTest):
    config = "[rescheduler]\nenabled = false\n[telemetry]\nexpiry = 1\n"

    def setUp(self):
        super().setUp()
        self.fleet = PastWeek(self.server)

    def timeline(self, of, query=""):
        return self.server.get(f"/v1/{of}/timeline?{query}").expect(200)

    def in_storm(self, of):
        (hour,) = self.timeline(of, f"from={self.fleet.storm}&to={self.fleet.storm + HOUR}")["hours"]
        return hour

    def client(self, *arguments):
        done = run(*arguments, "--url", "http://" + self.server.address)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class Timelines(Answers):
    def test_a_deleted_culprit_is_named_after_its_profile_has_been_swept_and_after_a_crash(self):
        self.fleet.add_incident()
        self.fleet.delete("hog")
        wait_until(lambda: "berth_demand_profiles 1\n" in self.server.get("/metrics").text, "the sweep")
        self.server.kill()
        self.server.start()
        slowed, host = self.in_storm("workloads/victim"), self.in_storm("nodes/h")
        self.assertEqual((slowed["node"], slowed["wait_measured"], slowed["top"][0]["workload"]), ("h", True, "hog"))
        self.assertAlmostEqual(slowed["slowdown"], 1.6, delta=0.03)
        self.assertEqual([each["workload"] for each in host["top"]], ["hog", "victim"])
        self.assertAlmostEqual(host["cores"], 12.8, delta=0.1)
        self.assertAlmostEqual(host["memory_mb"], 0.4 * 8192, delta=20)
        for name in ("hog", uid("hog")):
            gone = self.timeline("workloads/" + name)
            self.assertEqual((gone["gone"], gone["moves"][0]["from"], gone["moves"][0]["to"]), (True, "h", None))
        self.server.get("/v1/workloads/never/timeline").expect(404)

    def test_beyond_the_limit_the_oldest_departure_goes_and_its_node_is_not_shown_as_calm(self):
        self.server.reload(self.config + "departures = 1\n")
        self.fleet.add_incident()
        add_host(self.server, "other", 8)
        add_vms(self.server, "other", 1, 2, {"cpu": 10})
        self.fleet.delete("hog")
        deleted = int(time.time())
        wait_until(lambda: int(time.time()) > deleted, "the next second")
        self.assertTrue(self.timeline("workloads/hog")["gone"])
        self.server.delete("/v1/workloads/other0").expect(204)
        wait_until(lambda: self.server.get("/v1/workloads/hog/timeline").status == 404, "the sweep")
        self.assertTrue(self.timeline("workloads/other0")["gone"])
        self.assertEqual(self.timeline("nodes/h", f"to={self.fleet.storm + HOUR}")["hours"], [])
        self.assertAlmostEqual(self.in_storm("workloads/victim")["slowdown"], 1.6, delta=0.03)

    def test_past_hours_stay_with_the_node_on_which_they_were_spent(self):
        self.server.reload(self.config + "[events]\nkeep = 0\n")
        self.fleet.add_incident()
        for name in ("refuses", "new"):
            self.fleet.host(name)
        self.fleet.migrate("hog", "refuses", succeeds=False)
        self.fleet.migrate("hog", "new")
        self.assertEqual(self.in_storm("workloads/hog")["node"], "h")
        self.assertEqual(self.in_storm("nodes/h")["top"][0]["workload"], "hog")
        for host in ("refuses", "new"):
            self.assertEqual(self.timeline("nodes/" + host, f"to={self.fleet.now - 2 * HOUR}")["hours"], [])
        for of in ("workloads/hog", "nodes/h", "nodes/new"):
            self.assertEqual([(each["workload"], each["from"], each["to"]) for each in self.timeline(of)["moves"]],
                             [("hog", "h", "new")])

    def test_a_wait_that_was_not_measured_is_not_called_so(self):
        self.fleet.host("h", 4)
        for name in "ab":
            self.fleet.vm(name, "h", 4)
        self.fleet.report("ab", self.fleet.in_storm({"cpu": 49}, {"cpu": 5}))
        hour = self.in_storm("workloads/a")
        self.assertEqual((hour["wait_measured"], hour["memory_mb"]), (False, None))
        self.assertGreater(hour["slowdown"], 1.1)
        self.assertRegex(self.client("workload", "timeline", "a", "--from", iso(self.fleet.storm)), r"× +inferred +b ")

    def test_an_hour_in_which_the_node_paged_is_not_shown_as_calm(self):
        self.fleet.placement.add("h", inventories={"VCPU": {"total": 16},
                                                   "MEMORY_MB": {"total": 6000, "allocation_ratio": 3}})
        for name in "ab":
            self.fleet.vm(name, "h")
        self.fleet.report("ab", self.fleet.in_storm({"cpu": 5, "memory": 95}, {"cpu": 5, "memory": 40}))
        for of in ("workloads/a", "nodes/h"):
            self.assertEqual([hour["time"] for hour in self.timeline(of)["hours"] if hour["out_of_memory"]],
                             [self.fleet.storm])
        self.assertIn("out of memory", self.client("workload", "timeline", "a", "--from", iso(self.fleet.storm)))

    def test_more_use_than_the_node_has_cores_is_a_wait(self):
        self.fleet.host("h", 48)
        self.fleet.vm("victim", "h", 10, use={"cpu": 50})
        self.fleet.vm("hog", "h", 64, use=self.fleet.in_storm({"cpu": 100}, {"cpu": 1}))
        for of in ("workloads/victim", "nodes/h"):
            self.assertAlmostEqual(self.in_storm(of)["slowdown"], 69 / 48, delta=0.02)
        (incidents,) = (each for each in self.server.get("/v1/report")["sections"] if "incidents" in each["title"])
        self.assertRegex("|".join(incidents["rows"][0]), r"\|1\.4\d× \(inferred\)\|hog")

    def test_a_lasting_change_is_dated_and_weekends_are_none(self):
        self.fleet.host("h", 32)
        changed = (self.fleet.now // DAY - 8) * DAY
        self.fleet.vm("grew", "h", 4, use=lambda when: {"cpu": 60 if when >= changed else 10}, days=28, step=HOUR)
        self.fleet.vm("office", "h", 4, use=lambda when: {"cpu": 5 if when // DAY % 7 in (2, 3) else 50}, days=28,
                      step=HOUR)
        (change,) = self.timeline("workloads/grew")["changes"]
        self.assertEqual((change["time"], change["of"]), (changed, "cores"))
        self.assertAlmostEqual(change["after"] / change["before"], 6, delta=0.2)
        self.assertEqual(self.timeline("workloads/office")["changes"], [])
        self.assertEqual(self.timeline("workloads/grew", f"from={changed + 2 * DAY}")["changes"], [])

    def test_a_period_that_is_reversed_or_not_kept_says_what_is(self):
        self.fleet.add_incident()
        now = self.fleet.now
        for route in ("workloads/victim/timeline", "nodes/h/timeline", "report"):
            for query in (f"from={now}&to={now - DAY}", f"from={now - 50 * DAY}&to={now - 40 * DAY}",
                          f"from={now + DAY}", "to=1999-01-01"):
                with self.subTest(route=route, query=query):
                    self.assertRegex(self.server.get(f"/v1/{route}?{query}").expect(400).error["detail"],
                                     r"keeps five weeks of history, which is from 2\d{3}-")
            self.assertIn("from: 'Tuesday'", self.server.get(f"/v1/{route}?from=Tuesday").expect(400).error["detail"])
        self.assertGreater(self.timeline("nodes/h", "from=0")["from"], now - 36 * DAY)
        day = iso(self.fleet.storm)[:10]
        self.assertEqual(len(self.timeline("nodes/h", f"from={day}&to={day}")["hours"]), 24)
        local = self.timeline("nodes/h", f"from={day}T09:00&timezone=Asia/Tokyo")
        self.assertEqual(iso(local["from"]), day + "T00:00:00Z")


class Advice(Answers):
    def test_verdicts_and_sizes(self):
        self.fleet.host("h", 128, memory_mb=1 << 20)
        hour = self.fleet.now // HOUR

        def busy_at(*hours_ago):
            return lambda when: {"cpu": 80 if hour - when // HOUR in hours_ago else 10, "memory": 80}
        for name, use in {"idle": {"cpu": 0.5, "memory": 20}, "router": {"cpu": 0.5, "net_bytes": 5e7},
                          "right": {"cpu": 80, "memory": 80}, "flat-out": {"cpu": 97, "memory": 80},
                          "full": {"cpu": 80, "memory": 100},
                          "weekly": busy_at(30, 30 + 169), "once": busy_at(30)}.items():
            self.fleet.vm(name, "h", 8, 16384, use=use, days=15, step=HOUR)
        self.fleet.host("crowded")
        self.fleet.vm("starved", "crowded", 8, use={"cpu": 50, "cpu_wait": 48}, step=HOUR)
        self.fleet.vm("seen-once", "h", 8, use=busy_at(110), days=9, step=HOUR)
        self.fleet.vm("young", "h", 8, use={"cpu": 0}, days=6, step=HOUR)
        advice = self.server.get("/v1/advice/sizes").expect(200)
        self.assertEqual({each["name"]: (each["verdict"], *each["suggested"].values()) for each in advice["workloads"]},
                         {"idle": ("idle", 1, 4096), "router": ("oversized", 1, 16384), "once": ("oversized", 1, 16384),
                          "flat-out": ("undersized", 12, 16384), "full": ("undersized", 8, 24576)})
        self.assertEqual((advice["judged"], advice["too_little_history"], advice["frees"], advice["held_by_idle"]),
                         (9, 1, {"VCPU": 17, "MEMORY_MB": 4096}, {"VCPU": 8, "MEMORY_MB": 16384}))
        first = self.server.get("/v1/advice/sizes?limit=2").expect(200)
        rest = self.server.get("/v1/advice/sizes?marker=" + first["next"]).expect(200)
        self.assertEqual(first["workloads"] + rest["workloads"], advice["workloads"])
        self.assertRegex(self.client("advice", "--verdict", "idle"), r"\nidle +idle .*\nJudged: 9")
        self.server.get("/v1/advice/sizes?verdict=lazy").expect(400)

    def test_advice_that_was_taken_is_not_given_again(self):
        add_host(self.server, "h", 64)
        add_vms(self.server, "h", 1, 4, {"cpu": 97}, hours=9 * 24)
        self.assertEqual(self.server.get("/v1/advice/sizes")["workloads"][0]["suggested"]["VCPU"], 6)
        self.server.patch("/v1/workloads/h0", {"resources": {"VCPU": 5, "MEMORY_MB": 1000}}).expect(200)
        self.assertEqual(self.server.get("/v1/advice/sizes")["workloads"], [])

    def test_the_advised_ratio_keeps_its_promise(self):
        self.fleet.host("busy", 32, zone="east")
        self.fleet.host("unknown", 32, zone="west")
        names = [f"vm{at}" for at in range(16)]
        for name in names:
            self.fleet.vm(name, "busy", 2, 2048)
        self.fleet.report(names, {"cpu": 25, "memory": 50}, days=7, step=HOUR)
        east, west = self.server.get("/v1/advice/ratios?max_slowdown=1.05").expect(200)["ratios"]
        self.assertEqual((east["VCPU"]["configured"], east["VCPU"]["claimed"], west["VCPU"]["advised"]), (8, 1, None))
        self.assertTrue(3 < east["VCPU"]["advised"] < 4 and 1.7 < east["MEMORY_MB"]["advised"] < 2, east)
        self.assertGreater(self.server.get("/v1/advice/ratios?max_slowdown=1.3")["ratios"][0]["VCPU"]["advised"], 4)
        for at in range(16, int(16 * east["VCPU"]["advised"])):
            self.fleet.vm(f"vm{at}", "busy", 2, 512)
        self.assertAlmostEqual(self.server.get("/v1/workloads/vm0")["slowdown"], 1.04, delta=0.012)
        self.assertRegex(self.client("advice", "ratios"), r"east .*VCPU +8\.00× +3\.\d\d× +\d\.\d0×")


class Buying(Answers):
    def ask(self, **question):
        return self.server.post("/v1/capacity", {"workload": {"resources": {"VCPU": 4}}} | question)

    def test_retire_buy_and_grow(self):
        self.server.add_nodes(node("old", 16), node("kept", 16))
        for at in range(6):
            self.server.put(f"/v1/workloads/vm{at}", workload(f"vm{at}", 4, node=("old", "kept")[at % 2])).expect(201)
        before = self.server.state()
        bought = [{"count": 2, "resources": {"VCPU": {"total": 8, "allocation_ratio": 2}}}]
        self.assertEqual(self.ask(without=["old"], add=bought).expect(200)["fits"], 6)
        self.assertEqual(self.ask(without=["old"], add=bought, growth=4 / 3).expect(200)["fits"], 4)
        short = self.ask(growth=1.5).expect(200)
        self.assertEqual((short["fits"], short["limited_by"], len(short["stranded"])), (0, "growth", 1))
        self.assertRegex(self.client("capacity", "fits", "--resource", "VCPU=4", "--without", "old", "--growth", "1.33",
                                     "--add", "count=2,vcpu=8,VCPU.allocation_ratio=2"), r"fits +4\n")
        for question, words in (({"growth": 0.33}, "give 1.33"), ({"add": [{"count": 2}]}, "add[0]: resources"),
                                ({"add": [{"count": 10**6, "resources": {"VCPU": 1}}]}, "add[0].count")):
            self.assertIn(words, self.ask(**question).expect(400).error["detail"])
        self.assertEqual(self.server.state(), before)

    def test_growth_brings_its_demand(self):
        add_host(self.server, "h", 8)
        add_vms(self.server, "h", 3, 4, {"cpu": 50})
        slowdown = self.ask(growth=2).expect(200)["mean_slowdown"]
        self.assertTrue(slowdown["before"] < 1.1 < 1.4 < slowdown["after"], slowdown)

    def test_a_zone_that_no_node_has_is_named(self):
        self.server.add_nodes(node("a", zone="east"))
        answer = self.server.post("/v1/capacity", {"workload": {"resources": {"VCPU": 1}, "zone": "eats"}})
        self.assertIn("did you mean 'east'", answer["note"])

    def test_the_forecast_starts_from_creation_times(self):
        self.server.add_nodes(node("a", 100, zone="dated"), node("b", 100, zone="undated"))
        rows = [f"a{age},a,1,{iso(self.fleet.now - age * DAY - HOUR)}\nb{age},b,1," for age in range(60)]
        self.server.post("/v1/workloads", "name,node,VCPU,Created\n" + "\n".join(rows)).expect(201)
        dated, undated = self.server.get("/v1/capacity/forecast")["forecasts"]
        self.assertEqual((dated["basis"], dated["per_day"], dated["runs_out"]),
                         ("creation times", 1, iso(time.time() + 40 * DAY)[:10]))
        self.assertEqual((undated["status"], undated["days_missing"]), ("too little history", 7))
        self.assertEqual(self.server.patch("/v1/workloads/a9", {"placed_at": self.fleet.now})["placed_at"],
                         self.fleet.now - 9 * DAY - HOUR)
        refused = self.server.post("/v1/workloads", "name,node,VCPU,created\nx,a,1,01/02/2026\n").expect(400)
        self.assertRegex(refused.error["detail"], "line 2.*01/02/2026")

    def test_a_reservation_that_is_used_up_still_ends_with_an_event(self):
        self.server.add_nodes(node("a"))
        self.client("capacity", "reserve", "launch", "--resource", "VCPU=2", "--project", "shop", "--end",
                    iso(time.time() + 4))
        self.assertRegex(self.client("capacity", "list"), r"launch +active .* shop\n")
        self.server.schedule(workload("vm", 2, reservation="launch", project="shop")).expect(201)
        ended = self.server.get("/v1/events?kind=reservation%20ended&wait=60").expect(200)
        self.assertEqual([event["subject"] for event in ended["events"]], ["launch"])
        self.assertEqual(self.server.get(f"/v1/events?wait=1&kind=reservation_ended&after={ended['next']}")["events"],
                         [])
        self.client("capacity", "cancel", "launch")
        self.server.get("/v1/reservations/launch").expect(404)

    def test_the_feed_pages_backwards_under_a_filter(self):
        self.server.add_nodes(node("a", 100))
        for at in range(7):
            self.server.schedule(workload(f"vm{at}")).expect(201)
            self.server.delete(f"/v1/workloads/vm{at}").expect(204)
        seen, before = [], ""
        while events := self.server.get(f"/v1/events?kind=placed&last=3&before={before}").expect(200)["events"]:
            seen, before = [event["workload"] for event in events] + seen, events[0]["id"]
        self.assertEqual(seen, [f"vm{at}" for at in range(7)])
        self.server.get("/v1/events?before=soon").expect(400)


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.words = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.words += data + "|"


class Reports(Answers):
    config = "[rescheduler]\nenabled = false\n"

    def sections(self, query=""):
        return {each["title"]: each for each in self.server.get("/v1/report?" + query).expect(200)["sections"]}

    def test_users_text_stays_text_on_a_page_that_stands_alone(self):
        self.fleet.add_incident(hog=HOSTILE)
        self.server.patch("/v1/nodes/h", {"zone": HOSTILE}).expect(200)
        self.fleet.delete(HOSTILE)
        file = self.server.folder / "report.html"
        self.client("report", "--from", iso(self.fleet.storm - DAY)[:10], "--to", iso(self.fleet.now)[:10], "--out",
                    file)
        page = Page(file.read_text())
        self.assertFalse(page.tags & {"script", "link", "img", "a"})
        self.assertIn(f"|1|12.8|1.61×|{HOSTILE} (12.0 cores), victim (0.8 cores)|", page.words)
        self.assertIn(f"|{HOSTILE}|VCPU|", page.words)
        self.assertIn("<h1>", self.server.get("/v1/report?format=html").expect(200).text)
        self.server.get("/v1/report?timezone=" + quote(HOSTILE)).expect(400)
        self.assertEqual(self.sections(f"from={self.fleet.storm + HOUR}")["The worst incidents"]["rows"], [])

    def test_only_a_measured_wait_counts_as_removed(self):
        for name in "ab":
            add_host(self.server, name, 4)
        add_vms(self.server, "a", 2, 4, {"cpu": 60, "cpu_wait": 40}, hours=48)
        overtaken, failed, plan = (self.server.post("/v1/plans", {}).expect(201) for _ in range(3))
        self.server.post(f"/v1/plans/{plan['id']}/apply", None).expect(200)
        self.server.put(f"/v1/plans/{failed['id']}/moves/{failed['moves'][0]['workload']}",
                        {"state": "failed", "detail": "no route"}).expect(204)
        applied = int(time.time())
        report = self.sections()
        self.assertIn("berth does not know", report["Wait removed"]["paragraphs"][0])
        self.assertIn("Plans made 1 move. 1 move failed", report["Moves"]["paragraphs"][0])
        self.assertEqual(report["Moves"]["rows"][0][-1], "no route")
        self.assertEqual({report[title]["basis"] for title in ("Hosts that can be spared", "What runs out when")},
                         {"Predicted"})
        wait_until(lambda: time.time() > applied + 1, "the next second")
        send(self.server, [{"workload": name, "metrics": CALM | {"cpu": 90}} for name in ("a0", "a1")])
        self.assertRegex(self.sections()["Wait removed"]["paragraphs"][0], r"3\.\d\d fewer cores were waiting")
        self.assertRegex(self.client("plan", "list"), overtaken["id"] + r".* 1 of 1 by other means")


if __name__ == "__main__":
    unittest.main()
