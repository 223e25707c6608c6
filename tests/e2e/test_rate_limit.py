"""Each client's share of requests."""
import unittest

from server import ServerTest, node, workload

LIMIT = "[api]\nrate_limit = 0.01\nrate_limit_burst = 3\n"


class RateLimit(ServerTest):
    config = LIMIT

    def status_from(self, address, path):
        connection = self.server.connect()
        self.addCleanup(connection.close)
        connection.source_address = (address, 0)
        connection.request("GET", path)
        return connection.getresponse().status

    def test_loopback_is_exempt_by_default(self):
        self.assertEqual({self.server.get("/v1/nodes").status for _ in range(10)}, {200})

    def test_a_flood_gets_429_and_others_do_not(self):
        self.server.add_nodes(node("n"))
        self.server.reload(LIMIT + "rate_limit_exempt =\n")
        self.assertEqual([self.server.get("/v1/nodes").status for _ in range(4)], [200, 200, 200, 429])
        refused = self.server.schedule(workload("w")).expect(429)
        self.assertEqual(refused.error["code"], "berth.rate_limited")
        self.assertIn(int(refused.headers["retry-after"]), range(1, 101))
        self.assertTrue(self.server.get("/resource_providers").expect(429).headers["retry-after"])
        self.server.get("/healthz").expect(200)
        self.assertEqual(self.status_from("127.0.0.2", "/v1/workloads/w"), 404)


if __name__ == "__main__":
    unittest.main()
