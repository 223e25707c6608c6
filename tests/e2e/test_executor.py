"""The executor, with a stand-in for Nova: with berth as the Placement, and with berth mirroring another."""
import unittest

from mock_nova import MockNova
from placement_client import PlacementClient, uuid_of
from server import Server, ServerTest, run, wait_until

EXECUTOR = "[executor]\nmode = approved\npoll_interval = 0.02\npatience = 2\n"


class AsThePlacement(ServerTest):
    config = ""

    def make_placement(self):
        return PlacementClient(self.server), ""

    def setUp(self):
        super().setUp()
        self.placement, mirror = self.make_placement()
        for name in "abc":
            self.placement.provider(name, VCPU=4)
        self.nova = self.enterContext(MockNova(self.placement))
        self.following = self.nova.config() + mirror
        self.server.reload(self.following + EXECUTOR)

    def drain(self, **body):
        self.server.post("/v1/cloud/sync", None).expect(200)
        return "/v1/plans/" + self.server.post("/v1/nodes/a/drain", body).expect(201)["id"]

    def approve(self, plan):
        self.assertIn(self.server.post(plan + "/approve", None).expect(200)["state"], ("approved", "done"))
        return plan

    def moves(self, plan):
        return {move["workload"]: move for move in self.server.get(plan)["moves"]}

    def states(self, plan):
        return {name: move["state"] for name, move in self.moves(plan).items()}

    def await_end(self, plan):
        wait_until(lambda: not {"waiting", "running"} & set(self.states(plan).values()), "the plan to end")
        return self.server.get(plan)["state"]

    def kinds(self, name):
        kinds = "move_started,moved,move_undone,released,step_started,step_aborting,step_done,step_failed,step_skipped"
        return [each["kind"] for each in self.server.get(f"/v1/events?workload={name}&kind={kinds}")["events"]]

    def crowd(self, **fields):
        """`large` can leave only once `small` has made way."""
        self.nova.boot("large", "a", 4)
        self.nova.boot("small", "b", 1, **fields)
        self.placement.claim("other", "c", VCPU=2).expect(204)
        return self.drain()

    def test_nothing_is_written_while_it_is_off_or_the_plan_is_not_approved(self):
        self.nova.boot("vm", "a")
        plan = self.drain()
        self.server.post("/v1/cloud/sync", None).expect(200)
        self.server.reload(self.following)
        self.approve(plan)
        self.server.post("/v1/cloud/sync", None).expect(200)
        self.assertEqual((self.server.get(plan)["waits_for"], {method for method, _, _ in self.nova.requests}),
                         ("[executor] mode is off", {"GET"}))
        self.assertEqual(self.server.post(plan + "/apply?force=true", None).expect(409).error["code"],
                         "berth.plan_under_way")

    def test_a_drain_disables_the_service_moves_a_stopped_vm_cold_and_is_undone(self):
        self.nova.boot("on", "a")
        self.nova.boot("off", "a", status="SHUTOFF")
        plan = self.approve(self.drain())
        self.assertEqual(self.await_end(plan), "done")
        self.assertCountEqual(self.nova.actions,
                              [("on", "os-migrateLive"), ("off", "migrate"), ("off", "confirmResize")])
        self.assertEqual((self.nova.services["a"]["status"], self.placement.usages("a")), ("disabled", {"VCPU": 0}))
        (step,) = self.server.get("/v1/events?workload=on&kind=step_done")["events"]
        self.assertEqual((step["plan"], step["approved_by"], step["why"]),
                         (plan[10:], self.server.get(plan)["approved_by"], self.moves(plan)["on"]["reason"]))
        self.server.post(plan + "/approve", None).expect(409)
        self.server.delete("/v1/nodes/a/drain").expect(204)
        wait_until(lambda: self.nova.services["a"]["status"] == "enabled", "the service to be enabled")
        self.server.post("/v1/cloud/sync", None).expect(200)
        self.assertEqual(self.await_end(self.approve("/v1/plans/" + self.server.post(plan + "/undo", None)["id"])),
                         "done")
        self.assertEqual(self.server.layout(), {"on": "a", "off": "a"})

    def test_a_service_that_the_operator_disabled_is_not_enabled(self):
        self.nova.services["a"].update(status="disabled", disabled_reason="bad memory")
        self.nova.boot("vm", "a")
        self.await_end(self.approve(self.drain()))
        self.server.delete("/v1/nodes/a/drain").expect(204)
        wait_until(lambda: not self.server.get("/v1/nodes/a")["enabled"], "the node to close again")
        self.assertEqual(self.nova.services["a"]["disabled_reason"], "bad memory")

    def test_a_failure_has_its_reason_and_a_move_that_needed_it_is_skipped(self):
        plan = self.approve(self.crowd(refuses=True))
        self.assertEqual((self.await_end(plan), self.states(plan)), ("failed", {"small": "failed", "large": "skipped"}))
        self.assertIn("wrong state", run("plan", "show", plan[10:], "--url", "http://" + self.server.address).stdout)

    def test_it_follows_a_slow_migration_through_a_kill_and_repeats_nothing(self):
        self.nova.is_slow = True
        plan = self.approve(self.crowd())
        wait_until(lambda: self.nova.migrations, "the first migration")
        with self.nova.lock:
            self.server.kill()
            self.server.start()
        looks = len(self.nova.requests)
        wait_until(lambda: len(self.nova.requests) > looks + 40, "many looks at it")
        self.assertEqual(self.states(plan), {"small": "running", "large": "waiting"})
        self.nova.is_slow = False
        self.nova.end(self.nova.migrations[0], "completed")
        self.assertEqual((self.await_end(plan), [name for name, _ in self.nova.actions]), ("done", ["small", "large"]))
        self.assertEqual(self.kinds("small"), ["step_started", "move_started", "moved", "step_done"])

    def test_a_request_that_nova_never_heard_of_is_sent_again(self):
        self.nova.boot("vm", "a")
        self.nova.drops_requests = True
        plan = self.approve(self.drain())
        wait_until(lambda: any(method == "POST" for method, _, _ in self.nova.requests), "a request")
        with self.nova.lock:
            self.nova.drops_requests = False
        self.assertEqual((self.await_end(plan), self.nova.actions), ("done", [("vm", "os-migrateLive")]))

    def test_a_cancel_aborts_what_runs_which_reads_as_undone(self):
        self.nova.is_slow = True
        plan = self.approve(self.crowd())
        wait_until(lambda: "stand_in" in self.server.get("/v1/workloads/small").json, "the migration")
        self.server.post(plan + "/cancel", None).expect(200)
        self.assertEqual((self.await_end(plan), self.nova.actions),
                         ("cancelled", [("small", "os-migrateLive"), ("small", "abort")]))
        self.assertCountEqual(self.kinds("small"),
                              ["step_started", "move_started", "step_aborting", "move_undone", "step_skipped"])

    def test_an_approved_maintenance_empties_and_opens_every_host(self):
        for name in "abc":
            self.nova.boot("on-" + name, name, 1)
        self.server.post("/v1/cloud/sync", None).expect(200)
        route = "/v1/maintenance/" + self.server.post("/v1/maintenance", {}).expect(201)["id"]
        self.server.post(route + "/approve", None).expect(200)
        while (maintenance := self.server.get(route))["state"] == "running":
            (name,) = maintenance["out"]
            self.assertEqual(self.await_end("/v1/plans/" + maintenance["rounds"][-1]["plan"]), "done")
            wait_until(lambda: self.nova.services[name]["status"] == "disabled", "the service to be disabled")
            self.server.post(f"{route}/nodes/{name}/done", None).expect(200)
        self.assertCountEqual(maintenance["done"], "abc")
        wait_until(lambda: all(each["status"] == "enabled" for each in self.nova.services.values()),
                   "all to be enabled")

    def test_it_waits_and_alerts_while_nova_has_not_been_read(self):
        self.nova.boot("vm", "a")
        plan = self.drain()
        self.nova.roles = []
        self.server.reload(self.following + EXECUTOR + "max_lag = 1\n")
        wait_until(lambda: self.server.get("/v1/cloud")["sources"][-1]["lag"] > 1, "the sync to lag")
        self.approve(plan)
        wait_until(lambda: "berth_executor_paused 1" in self.server.get("/metrics").text, "the pause")
        self.nova.roles = ["admin"]
        self.assertEqual(self.await_end(plan), "done")

    def test_in_automatic_mode_the_rebalancers_plan_runs(self):
        self.server.put("/v1/matrices/default", "workload,loud\nloud,2\n").expect(201)
        for name in "xy":
            self.nova.boot(name, "a", specs={"berth:class": "loud"})
        self.server.reload(self.following + EXECUTOR.replace("approved", "automatic"))
        self.server.post("/v1/cloud/sync", None).expect(200)
        self.server.post("/v1/rebalancer/trigger", None).expect(202)
        wait_until(lambda: len(set(self.server.layout().values())) == 2, "the two to part")


class AsAMirror(AsThePlacement):
    def make_placement(self):
        real = self.enterContext(Server())
        return PlacementClient(real), f"[mirror]\nplacement_url = http://{real.address}\ninterval = 0.1\n"


class LeftBehind(ServerTest):
    config = ""

    def test_a_claim_that_nova_leaves_on_the_source_is_freed(self):
        placement = PlacementClient(self.server)
        for name in "abc":
            placement.provider(name, VCPU=4)
        nova = self.enterContext(MockNova(placement))
        nova.leaks = True
        nova.boot("vm", "a")
        self.server.reload(nova.config() + EXECUTOR.replace("0.02", "0.5"))
        self.server.post("/v1/cloud/sync", None).expect(200)
        plan = "/v1/plans/" + self.server.post("/v1/nodes/a/drain", None)["id"]
        self.server.post(plan + "/approve", None).expect(200)
        self.server.wait_for_log("the move of 'vm' to '.' is done")
        self.assertEqual([each["uuid"] for each in self.server.list("workloads")], [uuid_of("vm")])


if __name__ == "__main__":
    unittest.main()
