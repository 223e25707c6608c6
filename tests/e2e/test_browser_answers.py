"""The dashboard's answers, in Chromium, on fleets that came through Placement's API."""
import time
import unittest

import browser
from browser import Browser, Keys
from history import DAY, HOUR, send
from past_week import CALM, PastWeek
from placement_fleet import uid
from server import Server, run, wait_until, workload

TOKYO = 9 * HOUR


def setUpModule():
    global page
    page = unittest.enterModuleContext(Browser())
    page.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})


class AnswersTest(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(Server("[rescheduler]\nenabled = false\n"))
        self.fleet = PastWeek(self.server)

    def tearDown(self):
        self.assertEqual(page.complaints(), [])

    def open(self, place=""):
        page.open(f"http://{self.server.address}/ui#/{place}")

    def look(self, name):
        page.shoot(name)
        self.assertFalse(page.overflows(400), name)

    def fact(self, name):
        return dict(zip(page.texts(".facts dt"), page.texts(".facts dd")))[name]

    def add_many(self, host, count, vcpus=1, use=None, prefix="vm", days=1):
        names = [f"{prefix}{at}" for at in range(count)]
        for name in names:
            self.fleet.vm(name, host, vcpus, 128)
        if use:
            self.fleet.report(names, use, days=days, step=HOUR)


class FleetAndHosts(AnswersTest):
    def test_silent_busy_and_guessed_hosts_look_so(self):
        for name in ("silent", "surged", "guessed"):
            self.fleet.host(name)
        self.fleet.vm("was-hot", "silent", 8, use={"cpu": 90}, until=2 * DAY)
        self.fleet.vm("surge", "surged", 8, use=lambda when: {"cpu": 99 if when > self.fleet.now - 4 * HOUR else 10})
        self.fleet.vm("small", "guessed", 1, use={"cpu": 5})
        self.add_many("guessed", 3, 8, prefix="unmeasured")
        self.open()
        page.wait_for("1 node has been silent for 2 days: silent", ".findings")
        page.wait_for("surged has had 99% of its CPU wanted in the last three hours", ".findings")
        page.wait_for("The demand of 3 workloads without samples is guessed", ".findings")
        hottest = {row[0]: row for row in page.rows("Most CPU wanted")}
        self.assertEqual({name: row[1] for name, row in hottest.items()}, {"surged": "99%", "guessed": "1%"})
        self.assertIn("(guessed)", hottest["guessed"][3])
        self.assertNotIn("silent", [row[0] for row in page.rows("Worst predicted slowdown")])
        self.look("fleet-silent")
        self.open("nodes/surged")
        self.assertEqual([self.fact(name) for name in ("Physical CPUs", "Cores wanted now")], ["8", "7.9 (99%)"])
        self.assertIn(f"({hottest['surged'][3]})", self.fact("Forecast for the next day"))
        self.assertRegex(self.fact("Mean of 9 days"), r"\(1\d%\)")
        self.open("nodes/silent")
        page.wait_for("It has been silent since", ".notice.bad")
        self.open("workloads?name=unmeasured0")
        self.assertRegex(page.texts("tbody td")[3], r"\(guessed\)$")

    def test_the_most_slowed_of_many_is_listed_and_its_own_culprit_named(self):
        self.fleet.host("h", 512, memory_mb=1 << 20)
        self.add_many("h", 130)
        self.server.put("/v1/matrices/default", {"classes": ["crowd", "frail", "bully"], "slowdown": [
            [1.001, 1, 1], [1, 1, 1.2], [1, 1, 1]]}).expect(201)
        for at in range(130):
            self.server.patch(f"/v1/workloads/vm{at}", {"class": {0: "frail", 1: "bully"}.get(at, "crowd")}).expect(200)
        self.open()
        self.assertRegex(page.texts(".findings li")[0],
                         r"vm0 is predicted to run 1\.\d+× as long. It suffers most from vm1\.")
        self.open("nodes/h")
        self.assertIn("vm0", [row[0] for row in page.rows("Workloads")])
        page.wait_for("These are the 100 most involved")

    def test_a_host_shows_who_makes_its_peak_in_local_time(self):
        self.fleet.host("h", 16)
        steady = "a-steady-workload-with-a-long-name-"
        self.add_many("h", 6, 4, {"cpu": 30}, prefix=steady, days=9)
        self.add_many("h", 2, 8, lambda when: {"cpu": 100 if (when + TOKYO) % DAY >= 22 * HOUR else 0}, "nightly", 9)
        self.open("nodes/h")
        self.assertEqual({row[0] for row in page.rows("Who makes its peak")[:2]}, {"nightly0", "nightly1"})
        by_hour = page.script("return [...document.querySelectorAll('.column')].map((bar) => bar.height.baseVal.value)")
        self.assertEqual({hour for hour in range(24) if by_hour[hour] > 2 * by_hour[0]}, {22, 23})
        self.assertRegex(page.rows("What was measured")[0][0], r"2[23]:00$")
        self.assertEqual(page.texts("footer"), ["Times are in Asia/Tokyo."])
        page.resize(400, 800)
        self.assertLess(page.script("return Math.max(...[...document.querySelectorAll('.cells tbody th')]"
                                    ".map((name) => name.offsetHeight))"), 40)
        self.look("host-peak")

    def test_an_incident_leads_to_a_culprit_that_is_gone(self):
        self.fleet.add_incident()
        self.fleet.host("other")
        self.fleet.delete("hog")
        self.fleet.migrate("victim", "other")
        self.open("workloads/victim")
        self.assertEqual(page.rows("What was measured")[0][1:4:2], ["h", "1.60×"])
        self.assertIn(time.strftime("%H:00", time.gmtime(self.fleet.storm + TOKYO)),
                      page.rows("What was measured")[0][0])
        page.wait_for("victim moved from h to other")
        self.look("timeline")
        page.activate("td a", "hog")
        page.wait_for("It is gone")
        self.assertEqual(page.texts("h1"), ["Workload hog"])
        self.open(f"nodes/h?from={self.fleet.storm - HOUR}&to={self.fleet.storm + 2 * HOUR}")
        self.assertEqual([round(float(row[1]), 1) for row in page.rows("What was measured")], [1.4, 12.8, 1.4])
        page.script("document.querySelector('[name=to]').value = '2020-01-01T00:00'")
        page.activate("button", "Show")
        page.wait_for("keeps five weeks", "[role=alert]")
        self.assertEqual(page.texts("h1"), ["Node h"])


class Plans(AnswersTest):
    def setUp(self):
        super().setUp()
        for name in ("hot", "cool", "spare"):
            self.fleet.host(name)
        self.add_many("hot", 6, 4, {"cpu": 33, "cpu_wait": 50}, days=2)

    def report(self, plan, at, state, **more):
        self.server.put(f"/v1/plans/{plan['id']}/moves/{plan['moves'][at]['uuid']}",
                        {"state": state} | more).expect(204)

    def test_a_failure_has_its_reason_and_the_rest_can_be_stopped(self):
        plan = self.server.post("/v1/plans", {}).expect(201)
        self.fleet.migrate(plan["moves"][0]["workload"], plan["moves"][0]["to"])
        self.report(plan, 1, "failed", detail="no route to the target")
        self.open(f"plans/{plan['id']}")
        moves = page.rows("Moves, in order")
        self.assertEqual(moves[1][-1], "failed: no route to the target")
        self.assertRegex(moves[0][-2], r"slowdown goes from \d")
        self.assertIn("no route", run("plan", "show", plan["id"], "--url", "http://" + self.server.address).stdout)
        page.activate("button", "Stop the rest")
        page.wait_for("cancelled", ".facts")
        ended = int(time.time())
        wait_until(lambda: time.time() > ended + 1, "the next second")
        send(self.server, [{"workload": f"vm{at}", "metrics": {"cpu": 40, "cpu_wait": 30}} for at in range(6)])
        page.wait_for("Only some of the moves were made")
        helped = {row[0]: row[1:] for row in page.rows("Did it help?")}
        self.assertEqual({row[1] for row in helped.values()}, {"–"})
        self.assertRegex(helped["Load of the busiest node"][0], r"→ 175\.0%")
        self.assertRegex(helped["Mean load of these nodes"][0], r"→ 105\.0%")
        self.look("plan-partly-run")

    def test_balance_shows_its_own_score_and_no_gain(self):
        self.open("plans/" + self.server.post("/v1/plans", {"goal": "balance"}).expect(201)["id"])
        page.wait_for("The goal's own score")
        self.assertNotIn("Share of the gain", page.texts("th"))
        self.look("plan-balance")

    def test_a_finished_drain_stays_green_once_its_host_is_used_again(self):
        plan = self.server.post("/v1/nodes/hot/drain", {}).expect(201)
        self.server.post(f"/v1/plans/{plan['id']}/apply?force=true", None).expect(200)
        self.server.delete("/v1/nodes/hot/drain").expect(204)
        self.fleet.vm("newcomer", "hot")
        self.open(f"plans/{plan['id']}")
        self.assertEqual((page.texts(".notice.good"), page.texts(".notice.bad")), (["This plan has been applied."], []))

    def test_an_approved_plan_says_what_it_waits_for(self):
        self.open("plans/" + self.server.post("/v1/plans", {}).expect(201)["id"])
        page.activate("button", "Approve")
        page.activate("dialog button", "Migrate the workloads")
        page.wait_for("It waits, as [executor] mode is off")


class CapacityAndEvents(AnswersTest):
    def test_every_uncovered_host_and_stranded_workload_can_be_seen(self):
        self.fleet.host("a-full", 19, 1)
        self.add_many("a-full", 19)
        for at in range(69):
            self.fleet.host(f"small{at:02}", 1, 1)
            self.fleet.vm(f"lone{at}", f"small{at:02}", 1)
        self.open("capacity")
        page.activate("summary", "14 more")
        page.activate("summary", "20 more")
        page.wait_for("lone68")
        self.assertLessEqual({f"vm{at}" for at in range(19)} | {f"small{at:02}" for at in range(69)},
                             set(page.texts("a")))
        page.wait_for("too little history: it takes 7 more days")
        self.server.patch("/v1/workloads/" + uid("vm0"), {"name": "renamed"}).expect(200)
        page.wait_for("renamed")
        self.assertIn("lone68", page.texts("a"))

    def test_a_count_follows_the_fleet_and_takes_what_ifs(self):
        self.fleet.host("old-1", 16, 1)
        self.open("capacity")
        page.activate("button", "Count")
        page.wait_for("4 more fit")
        self.fleet.vm("vm", "old-1", 8)
        page.wait_for("2 more fit")
        page.enter("without", "OLD" + Keys.ENTER)
        page.wait_for("1 workload would find no home: vm")
        for name, text in {"add_count": "2", "add_cores": "16", "add_memory": "9000", "growth": "100"}.items():
            page.enter(name, text)
        page.press(Keys.ENTER)
        page.wait_for("4 more fit")
        self.look("what-if")
        self.open("capacity")
        page.enter("zone", "eats" + Keys.ENTER)
        page.wait_for("No node is in the zone “eats”", "[role=alert]")

    def test_reservations_are_made_and_cancelled_and_preemptions_shown(self):
        self.fleet.host("h", 8, 1)
        self.fleet.vm("spot", "h", 4)
        self.server.patch("/v1/workloads/spot", {"preemptible": True}).expect(200)
        self.open("capacity")
        page.tab_to("[name=name]")
        page.press("launch", Keys.TAB, Keys.TAB, "4", Keys.TAB, Keys.TAB, "shop", Keys.ENTER)
        page.wait_for("launch", "td")
        self.assertEqual(page.rows("Reservations")[0][:4], ["launch", "active", "VCPU 4", "shop"])
        self.server.schedule(workload("urgent", 4, priority=9), "?preempt=true").expect(202)
        page.wait_for("urgent", "td")
        self.assertEqual(page.rows("Pre-emptions")[0][:4], ["urgent", "VCPU 4", "h", "spot"])
        self.look("promises")
        page.activate("button", "Give back")
        page.wait_for("No room is reserved")

    def test_events_page_back_and_take_the_words_that_they_show(self):
        self.fleet.host("host-east", 64)
        self.fleet.host("host-west", 64)
        self.add_many("host-east", 110)
        self.open("events")
        self.assertNotIn("node added", page.texts("td"))
        page.script("[...document.querySelectorAll('a')].find((link) => link.text === 'Older events').click()")
        page.wait_for("node added", "td")
        page.enter("kind", "Node added" + Keys.ENTER)
        wait_until(lambda: page.texts("tbody td")[1::6] == ["node added"] * 2, "the two events")
        page.enter("node", "west" + Keys.ENTER)
        wait_until(lambda: page.texts("tbody td")[3::6] == ["host-west"], "the one event")
        self.look("events-found")
        page.enter("kind", "nonsense" + Keys.ENTER)
        page.wait_for("no events of the kind", "[role=alert]")
        self.assertEqual(page.texts("h1"), ["Events"])

    def test_slips_in_forms_are_named_in_place(self):
        for name in ("host-east", "host-west"):
            self.fleet.host(name, zone="north")
        self.fleet.vm("vm", "host-east")
        self.open("workloads?node=east")
        self.assertEqual(page.texts("tbody a"), ["vm", "host-east"])
        for query, words in {"node=host": "host-east, host-west", "node=x": "No node's name",
                             "zone=n": "north"}.items():
            self.open("workloads?" + query)
            page.wait_for(words, "[role=alert]")
            self.assertEqual(page.texts("h1"), ["Workloads"])
        self.open("place?group=wbe")
        page.activate("button", "Ask")
        page.wait_for("No workload is in the group “wbe”")
        for place in ("place", "maintenance"):
            self.open(place)
            page.enter("zone", "nroth" + Keys.ENTER)
            page.wait_for("The zones are: north", "[role=alert]")


class NewPages(AnswersTest):
    def test_advice(self):
        self.fleet.host("h", 32)
        self.fleet.vm("asleep", "h", 8, 16384, use=CALM | {"cpu": 0.3})
        self.fleet.vm("roomy", "h", 16, 16384, use=CALM)
        self.fleet.vm("new", "h")
        self.open("advice")
        self.assertEqual([row[:2] for row in page.rows("Sizes")], [["roomy", "oversized"], ["asleep", "idle"]])
        self.assertEqual(self.fact("Resizing would free"), "21 vCPUs, 17 GB")
        page.wait_for("Not judged: 1 workload with under 7 days")
        self.assertEqual(page.rows("Allocation ratios")[0][2:5], ["1 of 1", "VCPU", "8.0"])
        self.look("advice")

    def test_the_report(self):
        self.fleet.add_incident(hog="<b>hog</b>")
        self.fleet.host("spare")
        self.open("report")
        page.activate("button", "Make the report")
        page.wait_for("Save it as one page")
        self.assertIn("<b>hog</b> (12.0 cores)", page.rows("The worst incidents")[0][-1])
        page.wait_for("Times are in Asia/Tokyo. The fleet has 2 hosts")
        self.look("report")
        page.open(f"http://{self.server.address}/v1/report?format=html")
        self.assertEqual(page.script("return document.querySelectorAll('b').length"), 0)
        self.look("report-mailed")

    def test_a_cloud_that_cannot_be_reached_is_the_first_finding(self):
        self.fleet.host("h")
        with Server() as gone:
            address = gone.address
        self.server.reload(f"[mirror]\nplacement_url = http://{address}\ntoken = admin\ninterval = 0.2\n")
        self.open()
        page.wait_for("See the cloud", ".findings")
        page.activate(".findings a", "See the cloud")
        page.wait_for(address, ".notice.bad")
        page.activate("button", "Throw the stop switch")
        page.wait_for("Release the stop switch")
        self.look("cloud")


if __name__ == "__main__":
    browser.require()
    unittest.main()
