"""What fits, failover, the forecast, reservations and pre-emption, through HTTP."""
import time
import unittest
import uuid

from server import ServerTest, node, wait_until, workload

PLACEMENT = {"OpenStack-API-Version": "placement 1.39", "Content-Type": "application/json"}


def shape(vcpus, **fields):
    return {"resources": {"VCPU": vcpus}} | fields


class CapacityTest(ServerTest):
    config = ""

    def fits(self, vcpus, **fields):
        return self.server.post("/v1/capacity", {"workload": shape(vcpus)} | fields).expect(200).json

    def put(self, name, on, vcpus, **fields):
        self.server.put(f"/v1/workloads/{name}", shape(vcpus, node=on, **fields)).expect(201)

    def reserve(self, name, vcpus, count, **fields):
        return self.server.put(f"/v1/reservations/{name}", {"workload": shape(vcpus), "count": count} | fields)

    def claim_as_nova(self, on, vcpus):
        provider = self.server.get(f"/v1/nodes/{on}")["uuid"]
        body = {"allocations": {provider: shape(vcpus)}, "project_id": "p", "user_id": "u",
                "consumer_generation": None, "consumer_type": "INSTANCE"}
        return self.server.put(f"/allocations/{uuid.uuid4()}", body, PLACEMENT)


class Room(CapacityTest):
    config = "[chain:safe]\nfilters = resource_fit, failover\nweighers = resource_fit\n"

    def setUp(self):
        super().setUp()
        self.server.add_nodes(*(node(f"n{at}", 8, labels={"rack": f"r{at // 2}"}) for at in range(4)))

    def test_without_nodes_and_while_a_domain_may_fail(self):
        self.put("old", "n0", 4)
        self.assertEqual((self.fits(2)["fits"], self.fits(2)["limited_by"]), (14, "VCPU"))
        self.assertEqual(self.fits(2, without=["n0"], rehome=False)["fits"], 12)
        self.assertEqual(self.fits(2, without=["n0"])["fits"], 10)
        self.assertEqual(self.fits(2, survive="node")["fits"], 10)
        by_rack = self.fits(2, survive="rack")
        self.assertEqual((by_rack["fits"], by_rack["limited_by"], by_rack["lower_bound"]), (6, "failover", False))

    def test_free_room_in_pieces_is_no_failover(self):
        self.put("large", "n0", 6)
        for at in (1, 2, 3):
            self.put(f"small{at}", f"n{at}", 3)
        report = self.server.get("/v1/capacity/failover").expect(200)
        self.assertEqual((report["holds"], report["uncovered"]),
                         (False, [{"domain": "n0", "stranded": ["large"], "certain": True}]))
        self.assertIn('berth_failover_uncovered_domains{scope="node"} 1', self.server.get("/metrics").text)

    def test_consolidation_keeps_failover_where_the_chain_has_the_filter(self):
        for at in range(4):
            self.put(f"w{at}", f"n{at}", 4)
        body = {"goal": "consolidate", "survive": "none"}
        freed = [len(self.server.post(f"/v1/plans?chain={chain}", body).expect(201)["switch_off"])
                 for chain in ("default", "safe")]
        self.assertEqual(freed, [2, 1])

    def test_a_new_ledger_has_too_little_history(self):
        (forecast,) = self.server.get("/v1/capacity/forecast").expect(200)["forecasts"]
        self.assertEqual((forecast["status"], forecast["runs_out"], forecast["capacity"]),
                         ("too little history", None, 32))

    def test_bad_input_names_its_field(self):
        for field, reply in (
                ("without", self.server.post("/v1/capacity", {"workload": shape(1), "without": ["n9"]})),
                ("survive", self.server.post("/v1/capacity", {"workload": shape(1), "survive": "row"})),
                ("scope", self.server.get("/v1/capacity/failover?scope=row")),
                ("count", self.reserve("r", 1, 0)), ("end", self.reserve("r", 1, 1, end=5)),
                ("start", self.reserve("r", 1, 1, start="soon")),
                ("priority", self.server.schedule(shape(1, priority=1.5))),
                ("reservation", self.server.schedule(shape(1, reservation="none"))),
                ("after", self.server.get("/v1/events?after=x")), ("wait", self.server.get("/v1/events?wait=-1"))):
            self.assertIn(field, reply.expect(400).error["detail"])


class Reservations(CapacityTest):
    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("a", 8), node("b", 8))

    def test_room_is_kept_from_both_apis_and_across_a_restart(self):
        self.reserve("r", 4, 5).expect(409)
        self.reserve("r", 4, 4).expect(201)
        self.server.restart()
        self.server.schedule(workload("thief")).expect(409)
        self.claim_as_nova("a", 1).expect(409)
        self.assertEqual(self.server.get("/allocation_candidates?resources=VCPU:1", PLACEMENT)["allocation_requests"],
                         [])
        self.server.schedule(workload("guest", 4, reservation="r")).expect(201)
        self.assertEqual([self.server.get("/v1/reservations/r")[key] for key in ("drawn", "held")], [1, 3])
        self.server.delete("/v1/reservations/r").expect(204)
        self.assertEqual(self.fits(4)["fits"], 3)

    def test_a_window_is_waited_for_and_unused_room_returns(self):
        now = int(time.time())
        self.assertEqual(self.reserve("later", 8, 1, start=now + 3600, end=now + 7200).expect(201)["state"], "waiting")
        refused = self.server.schedule(workload("early", 8, reservation="later")).expect(409)
        self.assertEqual(refused.error["code"], "berth.reservation_unusable")
        self.reserve("soon", 8, 2, end=now + 2).expect(201)
        self.assertEqual(self.fits(8)["fits"], 0)
        wait_until(lambda: self.fits(8)["fits"] == 1, "the room to return")
        self.assertEqual(self.server.get("/v1/reservations/soon")["state"], "ended")

    def test_a_lost_node_is_flagged_and_a_new_one_mends_it(self):
        self.reserve("r", 8, 2).expect(201)
        self.server.patch("/v1/nodes/a", {"enabled": False}).expect(200)
        self.assertEqual([self.server.get("/v1/reservations/r")[key] for key in ("state", "honoured")],
                         ["short", False])
        self.server.add_nodes(node("c", 8))
        wait_until(lambda: self.fits(8)["fits"] == 0, "the place to be found again")
        self.assertEqual(self.server.get("/v1/reservations/r")["nodes"], {"b": 1, "c": 1})

    def test_a_drain_does_not_take_reserved_room(self):
        self.put("w", "a", 8)
        self.reserve("r", 8, 1).expect(201)
        self.assertEqual(self.server.post("/v1/nodes/a/drain", {}).expect(201)["moves"], [])


class Preemption(CapacityTest):
    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("n", 8))
        self.put("spot1", "n", 4, preemptible=True)
        self.put("spot2", "n", 4, preemptible=True, priority=1)

    def preempt(self, name, vcpus):
        return self.server.schedule(workload(name, vcpus, priority=5), "?preempt=true")

    def test_the_victims_room_passes_to_the_newcomer_alone(self):
        self.assertEqual(sorted(self.preempt("big", 8).expect(202)["victims"]), ["spot1", "spot2"])
        self.preempt("second", 4).expect(409)
        self.server.delete("/v1/workloads/spot1").expect(204)
        self.server.restart()
        self.claim_as_nova("n", 1).expect(409)
        self.assertEqual([each["workload"]["name"] for each in self.server.list("preemptions")], ["big"])
        self.server.delete("/v1/workloads/spot2").expect(204)
        self.assertEqual(self.server.layout(), {"big": "n"})

    def test_it_gives_up_after_its_time(self):
        self.server.reload("[capacity]\npreemption_timeout = 1\n")
        self.assertEqual(self.preempt("first", 4).expect(202)["victims"], ["spot1"])
        wait_until(lambda: not self.server.list("preemptions"), "the time-out")
        self.server.delete("/v1/workloads/spot1").expect(204)
        self.assertEqual(self.fits(4)["fits"], 1)


if __name__ == "__main__":
    unittest.main()
