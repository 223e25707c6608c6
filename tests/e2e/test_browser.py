"""The dashboard in Chromium. Apart from one click, the keyboard does everything."""
import hashlib
import signal
import time
import unittest
from urllib.parse import quote

import browser
from browser import Browser, Keys
from history import add_host, add_vms, send
from server import Server, node, wait_until, workload

MATRIX = {"classes": ["web", "hog", "idle"], "slowdown": [[1.1, 1.8, 1.0], [1.2, 1.3, None], [1.0, 1.05, 1.0]]}
HOSTILE = """<img src=x onerror="document.title='owned'">&amp; #/?%é"""


def setUpModule():
    global page
    page = unittest.enterModuleContext(Browser())


class DashboardTest(unittest.TestCase):
    config = None

    def setUp(self):
        self.server = self.enterContext(Server(self.config))

    def tearDown(self):
        self.assertEqual(page.complaints(), [])

    def open(self, place=""):
        page.open(f"http://{self.server.address}/ui#/{place}")

    def run_on(self, where, name, of):
        self.server.put(f"/v1/workloads/{quote(name, safe='')}", workload(name, 2, of, node=where)).expect(201)

    def add_crowded_node(self):
        """On `crowded`, `shop` runs 1.8 times as long beside `miner`, and misses its objective."""
        self.server.add_nodes(node("crowded", 8), node("free", 8), node("small", 1))
        self.server.put("/v1/matrices/default", MATRIX).expect(201)
        self.server.put("/v1/classes/web", {"qoe": {"curve": [[1, 5], [2, 1]], "min": 3}}).expect(201)
        self.run_on("crowded", "shop", "web")
        self.run_on("crowded", "miner", "hog")

    def cell_colours(self):
        """At the corners of the heat map's first three cells."""
        return page.script("""
            const copy = new OffscreenCanvas(140, 10).getContext("2d", {willReadFrequently: true});
            copy.drawImage(document.querySelector("canvas"), 0, 0);
            return [0, 46, 92].map((x) => [...copy.getImageData(x + 4, 4, 1, 1).data].slice(0, 3))""")


class Pages(DashboardTest):
    config = "[rescheduler]\nenabled = false\n"

    def test_each_page_says_when_it_has_nothing(self):
        for place, words in {"": "There are no nodes yet", "workloads": "Nothing runs yet",
                             "matrices": "There is no matrix yet", "decisions": "no such decision",
                             "plans": "There are no plans yet", "events": "No such event",
                             "capacity": "No room is reserved"}.items():
            self.open(place)
            page.wait_for(words, ".empty")
        self.open("place")
        page.activate("button", "Ask")
        page.wait_for("there are no nodes", ".notice")
        self.open()
        page.shoot("empty")
        self.server.add_nodes(node("first"))
        page.wait_for("Nodes\n1", ".facts")

    def test_a_host_that_is_nearly_out_of_memory_is_a_finding(self):
        self.server.put("/v1/nodes/tight", {"resources": {"VCPU": 8, "MEMORY_MB": 4080}}).expect(201)
        add_vms(self.server, "tight", 4, 1, {"cpu": 5, "memory": 100})
        self.open()
        page.wait_for("tight is short of memory: 98% is in use", ".findings")
        self.assertEqual(page.rows("Most memory in use"), [["tight", "98%", "memory"]])
        page.shoot("memory")

    def test_a_maintenance_is_foreseen_started_and_followed(self):
        self.server.add_nodes(node("first"), node("second"))
        self.open("maintenance")
        page.activate("button", "Show the rounds")
        page.wait_for("These rounds copy 0 GB")
        page.activate("button", "Start")
        page.wait_for("0 nodes done, and 1 to come")
        page.shoot("maintenance")
        page.activate("button", "It is back")
        page.wait_for("1 node done")

    def test_heat_map_by_each_measure_leads_to_who_hurts_whom(self):
        self.add_crowded_node()
        self.open()
        self.assertEqual(page.rows("Worst predicted slowdown"), [["crowded", "1.80×"]])
        wait_until(lambda: self.cell_colours()[0] != [0, 0, 0], "the canvas")
        crowded, free, small = self.cell_colours()
        self.assertLess(sum(crowded), sum(free) / 2)
        self.assertEqual(free, small)
        page.tab_to("[name=measure]")
        page.press(Keys.ARROW_RIGHT)
        self.assertEqual(page.rows("Worst QoE"), [["crowded", "1.80"]])
        page.press(Keys.ARROW_LEFT, Keys.ARROW_LEFT)
        self.assertEqual(page.rows("Use of the fullest resource")[0], ["crowded", "50%"])
        self.assertNotEqual(self.cell_colours()[0], crowded)

        page.tab_to(".heat")
        page.press(Keys.ARROW_RIGHT)
        page.wait_for("free: 0 workloads", ".readout")
        page.press(Keys.HOME)
        page.wait_for("crowded: 2 workloads, use 50%, worst slowdown 1.80×, worst QoE 1.80, 1 missing", ".readout")
        page.press(Keys.ENTER)
        page.wait_for("Node crowded", "h1")
        self.assertIn(["shop", "web", "2", "–", "1.80× (matrix)", "+20%", "miner (+80%)", "1.80 (curve), misses 3.00",
                       "–"],
                      page.rows("Workloads"))
        self.assertEqual({row[0]: "".join(row[1:]) for row in page.rows("Who hurts whom")},
                         {"shop": "+80%", "miner": "+20%"})

    def test_ten_thousand_nodes_fit_one_screen_and_can_be_found(self):
        self.server.post("/v1/nodes", "name,VCPU\n" + "".join(f"n{at:05},8\n" for at in range(10_000))).expect(201)
        self.open()
        page.wait_for("Nodes\n10,000", ".facts")
        wait_until(lambda: page.script("return document.querySelector('canvas').style.height"), "the canvas")
        self.assertLess(page.script("return document.querySelector('canvas').getBoundingClientRect().bottom"), 860)
        self.assertLess(page.script("return document.querySelectorAll('*').length"), 300)
        page.tab_to(".heat")
        page.press(Keys.END)
        page.wait_for("n09999:", ".readout")
        page.enter("filter", "N04242")
        page.wait_for("Nodes\n1\n", ".facts")
        canvas = page.driver.find_element("css selector", "canvas")
        browser.webdriver.ActionChains(page.driver).move_to_element_with_offset(
            canvas, 10 - canvas.size["width"] // 2, 0).click().perform()
        page.wait_for("Node n04242", "h1")

    def test_matrix_tells_measured_from_estimated_and_pages_a_large_one(self):
        self.add_crowded_node()
        self.open("matrices")
        self.assertEqual(page.texts("td.measured")[:3], ["1.10", "1.80", "1.00"])
        self.assertRegex("".join(page.texts("td.estimated")), r"^≈\d\.\d\d$")
        page.wait_for("8 measured")
        page.shoot("matrix")
        names = [f"c{at}" for at in range(50)]
        self.server.put("/v1/matrices/wide", {"classes": names, "slowdown": [[1.5] * 50] * 50}).expect(201)
        self.open("matrices/wide")
        page.enter("rows", "c49")
        page.enter("columns page", "4")
        self.assertEqual(page.texts(".cells th")[1:], ["c48", "c49", "c49"])

    def test_workload_shows_its_series_and_change_point(self):
        self.add_crowded_node()
        self.open("workloads")
        page.activate("a", "shop")
        page.wait_for("It has sent no samples")
        start = int(time.time()) - 40
        self.server.post("/v1/telemetry", {"samples": [
            {"workload": "shop", "time": start + at, "metrics": {"cpu": 90 if at < 20 else 10}} for at in range(40)]})
        self.open("workloads/shop")
        self.assertEqual([row[2] for row in page.rows("Levels between the change points")], ["high", "low"])
        line, points = page.script("return [document.querySelector('.change').x1.baseVal.value, "
                                   "[...document.querySelector('.series').points].slice(1).map((at) => at.x)]")
        self.assertEqual(len(points), 40)
        self.assertAlmostEqual(line, points[20], delta=0.1)

    def test_decisions_show_funnel_and_costs(self):
        self.add_crowded_node()
        placed = self.server.schedule(workload("idler", 2, "idle"), "?explain=true").expect(201)
        self.server.schedule(workload("giant", 64)).expect(409)
        batch = self.server.post("/v1/schedule/batch", {"workloads": [workload("a"), workload("b")]}).expect(201)
        self.open("decisions")
        page.shoot("decisions")
        page.activate("a", "idler")
        page.wait_for(f"It went to {placed['node']}")
        page.shoot("decision")
        self.assertEqual(page.rows("Filters")[0], ["resource_fit", "", "1", "2"])
        self.assertEqual([(row[0], row[2]) for row in page.rows("Costs")],
                         [(each["node"], f"{each['cost']:.3f}") for each in placed["explain"]["nodes"]])
        cheap, dear = page.script("return [...document.querySelectorAll('.above')].map((bar) => "
                                  "[...bar.children].reduce((sum, part) => sum + part.offsetWidth, 0))")
        self.assertLess(cheap, dear)
        self.open("decisions?outcome=refused")
        page.activate("a", "giant")
        page.wait_for("The nearest miss")
        self.assertEqual(page.rows("Filters")[0], ["resource_fit", "", "3", "0"])
        self.open(f"decisions/{batch.request_id}")
        page.tab_to("select")
        page.press("b")
        page.wait_for(f"It went to {batch['placements'][1]['node']}")

    def test_where_would_this_go_claims_nothing(self):
        self.add_crowded_node()
        before = self.server.state()
        self.open()
        page.activate("nav a", "Where would")
        page.wait_for("Where would this go?", "h1")
        page.enter("class", "web" + Keys.ENTER)
        page.wait_for("It would go to free")
        page.enter("VCPU", "99" + Keys.ENTER)
        page.wait_for("resource_fit removed 3")
        page.enter("other", "lots" + Keys.ENTER)
        page.wait_for("NAME=AMOUNT", "[role=alert]")
        page.enter("other", "bogus=1" + Keys.ENTER)
        page.wait_for("BOGUS", "[role=alert]")
        self.assertEqual(self.server.state(), before)

    def test_plan_shows_before_and_after_and_applies_once_confirmed(self):
        self.add_crowded_node()
        rival = self.server.post("/v1/plans", {}).expect(201)
        self.open("plans")
        page.activate("button", "Make a plan")
        page.wait_for("Moves, in order")
        self.assertEqual([row[2] for row in page.rows("The fleet now, and after the moves")], ["1.500", "1.000"])
        self.assertEqual(page.rows("Nodes, before and after")[0][:4],
                         ["crowded", "2 → 1", "50% → 25%", "1.80× → 1.00×"])
        page.activate("button", "Apply")
        page.activate("dialog button", "Cancel")
        self.assertEqual(set(self.server.layout().values()), {"crowded"})
        page.activate("button", "Apply")
        page.activate("dialog button", "Record the moves")
        page.wait_for("This plan has been applied")
        self.assertEqual(set(self.server.layout().values()), {"crowded", "free"})
        self.open(f"plans/{rival['id']}")
        page.wait_for("not applied, but 1 of 1 move made by other means", ".facts")
        self.assertEqual(page.texts("main button:not(th *)"), [])

    def test_names_stay_text(self):
        self.server.add_nodes(node(HOSTILE, zone=HOSTILE, type=HOSTILE, labels={HOSTILE: HOSTILE}), node("plain"))
        name = quote(HOSTILE, safe="")
        self.server.put(f"/v1/matrices/{name}", {"classes": [HOSTILE], "slowdown": [[1.5]]}).expect(201)
        decision = self.server.schedule(workload(HOSTILE, 1, HOSTILE, zone=HOSTILE)).expect(201)
        self.run_on(HOSTILE, "other", HOSTILE)
        self.server.post("/v1/telemetry", {"samples": [{"workload": HOSTILE, "metrics": {"<b>x</b>": 1}}]}).expect(202)
        plan = self.server.post("/v1/plans", {"drain": [HOSTILE]}).expect(201)
        for place in ("", f"nodes/{name}", "workloads", f"workloads/{name}", "matrices", "decisions", "events",
                      f"decisions/{decision.request_id}", f"plans/{plan['id']}", f"nodes/x{name}"):
            with self.subTest(place):
                self.open(place)
                page.wait_for(HOSTILE[:18], "main")
                self.assertEqual(page.script("return document.querySelectorAll('main img, main b').length"), 0)
        self.open()
        page.activate("a", HOSTILE)
        page.wait_for("Who hurts whom")

    def test_errors_say_what_happened(self):
        for place, words in {"nodes/ghost": "ghost", "nowhere": "no such page", "decisions/req-1": "No recent"}.items():
            self.open(place)
            self.assertEqual(page.texts("h1"), ["Not found"])
            page.wait_for(words, "[role=alert]")
        self.add_crowded_node()
        self.open()
        page.tab_to("a", "crowded")
        self.run_on("free", "late", "idle")
        page.wait_for("Workloads\n3", ".facts")
        self.assertEqual(page.texts(":focus"), ["crowded"])
        self.server.stop()
        page.wait_for("berth did not answer", "#stale")
        page.shoot("stale")
        page.press(Keys.ENTER)
        page.wait_for("berth did not answer", "[role=alert]")
        self.assertEqual(page.texts("main button:not(th *)"), ["Try again"])


class OperatorsDay(DashboardTest):
    config = "[rescheduler]\nenabled = false\n[chain:lax]\nfilters = resource_fit\n"

    def add_busy_node(self, count):
        """Among so many idle workloads with no class, `zz-hog` keeps the cores of `hot` busy."""
        self.server.post("/v1/nodes", "name,VCPU,cpu_allocation_ratio\nhot,8,40\ncool,8,40\n").expect(201)
        idlers = [f"a-long-name-that-differs-only-at-its-end-{at}" for at in range(count)]
        self.server.post("/v1/workloads", "name,node,VCPU\nzz-hog,hot,8\n"
                         + "".join(f"{name},hot,1\n" for name in idlers))
        now = int(time.time())
        rows = (f"{name},{now - 3600 * age},{95 if name == 'zz-hog' else 4}\n" for age in range(30, -1, -1)
                for name in idlers + ["zz-hog"])
        self.server.post("/v1/telemetry?wait=true", "workload,time,cpu\n" + "".join(rows)).expect(200)

    def test_the_first_page_names_the_place_the_culprit_and_the_next_step(self):
        self.add_busy_node(120)
        self.open()
        page.wait_for("It suffers most from zz-hog", ".findings")
        self.assertEqual(page.rows("Most CPU wanted")[0][::2], ["hot", "zz-hog"])
        page.shoot("fleet")
        page.activate(".findings a", "hot")
        page.wait_for("Cores wanted, by hour")
        self.assertEqual({row[6].split()[0] for row in page.rows("Workloads") if row[0] != "zz-hog"}, {"zz-hog"})
        self.assertEqual(page.script("return document.querySelectorAll('.column').length"), 24 + 7)
        self.assertFalse(page.script("return [...document.querySelectorAll('.cells th')]"
                                     ".some((each) => each.scrollWidth > each.clientWidth)"))
        page.shoot("node")
        self.open("workloads/zz-hog")
        page.wait_for("Cores wanted, by weekday")
        self.assertRegex("|".join(page.texts("svg text")), r"\d+ [A-Z]\w+, \d\d:\d\d")
        unmeasured = self.server.get("/v1/workloads/zz-hog/demand")["by_weekday"].count(None)
        self.assertEqual(page.texts(".unmeasured"), ["?"] * unmeasured)
        page.shoot("workload")

    def test_unknown_is_not_healthy_and_a_moving_workload_counts_once(self):
        self.server.add_nodes(node("a"), node("b"))
        self.run_on("a", "vm", None)
        self.server.post("/v1/workloads/vm/move", {"node": "b"}).expect(201)
        self.open()
        page.wait_for("Workloads\n1\n", ".facts")
        page.wait_for("Mean slowdown\nunknown", ".facts")
        page.wait_for("is unknown", ".findings")

    def test_search_takes_a_part_and_tables_sort(self):
        self.add_busy_node(12)
        self.open("workloads")
        page.activate("th button", "Workload")
        page.wait_for("Workload", "[aria-sort=descending]")
        self.assertEqual(page.texts("tbody a")[0], "zz-hog")
        page.shoot("workloads")
        page.enter("name", "END-1" + Keys.ENTER)
        wait_until(lambda: len(page.texts("tbody tr")) == 3, "the three that match")
        self.open("nodes/hot")
        page.activate("th button", "Cores at the peak")
        self.assertEqual(page.rows("Workloads")[-1][0], "zz-hog")
        page.press(Keys.ENTER)
        self.assertEqual(page.rows("Workloads")[0][0], "zz-hog")

    def test_a_drain_closes_its_node_and_says_what_stays(self):
        self.add_crowded_node()
        self.server.patch("/v1/workloads/miner", {"pinned": True}).expect(200)
        self.open("nodes/crowded")
        page.activate("button", "Drain")
        page.wait_for("drain of crowded", ".facts")
        self.assertFalse(self.server.get("/v1/nodes/crowded")["enabled"])
        self.assertEqual(page.texts("h2")[0], "Should move, but stays")
        page.activate("button", "Apply")
        page.activate("dialog button", "Record the moves")
        page.wait_for("crowded is not empty", ".notice.bad")
        page.shoot("plan")
        self.open("plans")
        page.wait_for("1 of 1 move done, 1 workload cannot move")
        self.open("nodes/crowded")
        page.activate("button", "Open it again")
        page.wait_for("State\nenabled", ".facts")

    def test_an_applied_plan_shows_whether_it_helped(self):
        for name in "ab":
            add_host(self.server, name, 4)
        add_vms(self.server, "a", 2, 4, {"cpu": 60, "cpu_wait": 40}, hours=48)
        plan = self.server.post("/v1/plans", {}).expect(201)
        self.server.post(f"/v1/plans/{plan['id']}/apply", None).expect(200)
        applied = int(time.time())
        wait_until(lambda: time.time() > applied + 1, "the next second")
        send(self.server, [{"workload": name, "metrics": {"cpu": 90, "cpu_wait": 0}} for name in ("a0", "a1")])
        self.open(f"plans/{plan['id']}")
        # A profile keeps an hour in one byte, which makes 39.8 of the 40.
        self.assertEqual(page.rows("Did it help?")[0][:2], ["Wait for a core", "39.8% → 0.0%"])
        page.shoot("outcome")

    def test_a_stale_plan_says_so_in_the_list(self):
        self.add_crowded_node()
        self.server.post("/v1/plans", {}).expect(201)
        self.server.patch("/v1/nodes/free", {"enabled": False}).expect(200)
        self.open("plans")
        page.wait_for("stale, 0 of 1")
        page.shoot("plans")
        page.activate("td a")
        page.wait_for("no longer holds", ".notice.bad")
        self.assertEqual(page.texts("main button:not(th *)"), [])

    def test_a_dry_run_takes_a_group_warns_and_outlasts_back(self):
        self.add_crowded_node()
        self.server.patch("/v1/workloads/shop", {"group": {"name": "g", "policy": "affinity"}}).expect(200)
        self.open("place?policy=affinity")
        page.enter("class", "wbe")
        page.enter("group", "g" + Keys.ENTER)
        page.wait_for("No matrix or entry knows that class")
        page.tab_to("[name=chain]")
        page.press("l")
        page.activate("button", "Ask")
        page.wait_for("lacks the filter affinity")
        page.shoot("place")
        page.activate(".notice.good a")
        page.wait_for("Who hurts whom")
        page.driver.back()
        page.wait_for("Where would this go?", "h1")
        self.assertEqual(page.script("return document.querySelector('[name=group]').value"), "g")
        self.server.schedule(workload("real-one")).expect(201)
        self.open("decisions")
        self.assertEqual(len(page.texts("tbody tr")), 1)
        self.open("decisions?name=REAL")
        page.activate("a", "real-one")
        page.wait_for('"name": "real-one"', "pre")

    def test_capacity_reservations_and_events(self):
        self.server.add_nodes(node("a"), node("b"))
        self.server.put("/v1/workloads/large", workload("large", 7, node="a")).expect(201)
        self.server.put("/v1/reservations/launch", {"workload": {"resources": {"VCPU": 4}}, "count": 1}).expect(201)
        self.open()
        page.activate(".findings a", "See capacity")
        page.wait_for("too little history")
        self.assertEqual(page.rows("Failover"), [["a", "1", "large"]])
        self.assertEqual(page.rows("Reservations")[0][:3], ["launch", "active", "VCPU 4"])
        page.activate("button", "Count")
        page.wait_for("1 more fit. The limit is VCPU")
        page.shoot("capacity")
        self.open("events")
        page.shoot("events")
        page.enter("workload", "large" + Keys.ENTER)
        wait_until(lambda: page.texts("tbody td")[1::6] == ["placed"], "the one event")

    def test_the_matrix_is_live_a_hung_server_shows_and_cancel_cancels(self):
        self.add_crowded_node()
        self.open("matrices")
        self.server.put("/v1/matrices/default", {"classes": ["web"], "slowdown": [[1.000001]]}).expect(200)
        page.wait_for("1 measured")
        self.server.signal(signal.SIGSTOP)
        try:
            page.wait_for("berth is not answering", "#stale")
        finally:
            self.server.signal(signal.SIGCONT)
        self.server.add_nodes(node("endless", 2_000_000_000))
        self.open("capacity")
        page.enter("class", "web" + Keys.ENTER)
        page.activate("button", "Cancel")
        page.wait_for("Cancelled", "[role=alert]")
        self.server.wait_for_log("POST /v1/capacity 503")


class Guarded(DashboardTest):
    config = "[api]\nauth_strategy = token\nurl_prefix = /placement\n" + "".join(
        f"[token:{role}]\nrole = {role}\nsha256 = {hashlib.sha256(role.encode()).hexdigest()}\n"
        for role in ("admin", "reader"))

    def test_data_needs_a_token_and_its_role(self):
        self.server.token = "admin"
        self.add_crowded_node()
        plan = self.server.post("/v1/plans", {}).expect(201)
        self.server.put("/v1/reservations/launch", {"workload": {"resources": {"VCPU": 1}}}).expect(201)
        page.open(f"http://{self.server.address}/placement/ui/")
        self.assertEqual(page.texts("h1"), ["Sign in"])
        page.press("wrong", Keys.ENTER)
        page.wait_for("That token is not valid")
        page.shoot("sign-in")
        page.press("reader", Keys.ENTER)
        page.wait_for("crowded")
        page.wait_for("Role: reader", "header")
        loaded = page.script("return performance.getEntriesByType('resource').map((each) => each.name)")
        self.assertEqual([url for url in loaded if not url.startswith(f"http://{self.server.address}/placement/")], [])
        page.activate("nav a", "Plans")
        page.wait_for("Recent plans")
        page.wait_for("needs the role scheduler")
        for place in ("plans", f"plans/{plan['id']}", "nodes/crowded", "maintenance", "cloud", "capacity", "place"):
            page.open(f"http://{self.server.address}/placement/ui/#/{place}")
            self.assertLessEqual(set(page.texts("main button:not(th *)")), {"Show", "Count", "Check"}, place)
        page.activate("button", "Forget token")
        page.wait_for("Sign in", "h1")
        self.assertEqual(page.script("return sessionStorage.length + localStorage.length + document.cookie.length"), 0)


if __name__ == "__main__":
    browser.require()
    unittest.main()
