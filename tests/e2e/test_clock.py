"""A wall clock that steps."""
import time
import unittest

from history import DAY, HOUR, add_host, add_vm, history, send
from server import wait_until
from shifted_clock import ShiftedClock


class Steps(unittest.TestCase):
    def setUp(self):
        self.clock = ShiftedClock(self)
        self.server = self.clock.serve("[events]\nkeep_days = 2\n")
        add_host(self.server, "h", 8)
        add_vm(self.server, "web", "h", 1)
        send(self.server, history("workload", "web", {"cpu": 10}, hours=30 * 24, step=HOUR))
        self.server.put("/v1/reservations/launch", {"workload": {"resources": {"VCPU": 1}}, "count": 1,
                                                    "end": int(time.time()) + HOUR}).expect(201)

    def demand(self):
        return self.server.get("/v1/workloads/web/demand").json

    def check_nothing_is_lost(self):
        self.assertGreater(self.demand()["days"], 29.9)
        self.assertEqual(self.server.get("/v1/reservations/launch").expect(200)["held"], 1)
        self.assertEqual(self.server.get("/v1/events")["events"][0]["id"], 1)
        self.assertEqual(self.server.get("/v1/events?kind=reservation_ended")["events"], [])

    def work_for_a_moment(self):
        """Long enough for every background job to have run."""
        for _ in range(4):
            send(self.server, [{"workload": "web", "metrics": {"cpu": 10}}])
            self.server.patch("/v1/nodes/h", {"labels": {"at": str(time.monotonic())}}).expect(200)
            time.sleep(0.2)

    def test_a_jump_ahead_deletes_nothing(self):
        for days in 400, 20:
            self.clock.shift(days * DAY)
            self.work_for_a_moment()
            self.clock.shift(0)
            self.check_nothing_is_lost()
            send(self.server, history("workload", "web", {"cpu": 10, "memory": days / 10}, hours=2, step=300))
            self.assertAlmostEqual(self.demand()["memory_mb"]["mean"], days, delta=days / 2)

    def test_a_start_with_a_wrong_clock_deletes_nothing(self):
        self.server.stop()
        self.clock.shift(400 * DAY)
        with self.clock.environment:
            self.server.start()
        time.sleep(0.8)
        self.clock.shift(0)
        self.check_nothing_is_lost()

    def test_profiles_go_on_after_a_step_back(self):
        self.clock.shift(-HOUR)
        self.server.post("/v1/telemetry", {"samples": [{"workload": "web", "metrics": {"cpu": 100}}]}).expect(202)
        wait_until(lambda: self.demand()["cores"]["peak"] == 1, "the sample to reach the profile")
        self.assertGreater(self.demand()["last_sample"], time.time() - HOUR - 1)


if __name__ == "__main__":
    unittest.main()
