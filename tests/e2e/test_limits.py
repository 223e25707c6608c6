"""Each limit of docs/limits.md is refused by name under a memory cap, and the refusal changes nothing."""
import json
import unittest
import uuid

from capped import MIB, CappedTest, head, optimised_only, read_reply
from server import node, workload


def names(count, prefix="CUSTOM_N"):
    return [f"{prefix}{at}" for at in range(count)]


def ones(count, prefix="CUSTOM_N"):
    return dict.fromkeys(names(count, prefix), 1)


def repeated(item, count):
    return "[" + ",".join([item] * count) + "]"


def groups(count):
    return "".join(f"resources{at + 1}=VCPU:1&" for at in range(count)) + "group_policy=none"


def sample(**fields):
    return {"samples": [{"node": "n", "metrics": {"cpu": 1}} | fields]}


def record(**fields):
    return {"records": [{"metrics": {"cpu": [1]}, "applications": [{"class": "a", "slowdown": 1}]} | fields]}


# The request, its body, the status, and a pattern for the limit that the refusal must name.
CHEAP = [
    ("POST /v1/schedule", "[" * 33 + "]" * 33, 400, "32 deep"),
    ("POST /allocations", '{"a":' * 100_000, 400, "32 deep"),
    ("POST /v1/schedule", workload("x" * 256), 400, "255"),
    ("POST /v1/schedule", workload("x", 2**31), 400, "2147483647"),
    ("POST /v1/schedule", {"resources": ones(257)}, 400, "256"),
    ("POST /v1/schedule", workload("x", required=names(257)), 400, "256"),
    ("POST /v1/schedule", workload("x", groups={name: {"resources": {"VCPU": 1}} for name in names(257)}), 400, "256"),
    ("POST /v1/schedule", workload("x", max_slowdown=1e6 + 1), 400, "1000000"),
    ("POST /v1/schedule", workload("x", min_qoe=2e9), 400, "1000000000"),
    ("POST /v1/schedule/batch", {"workloads": [{}] * 10_001}, 400, "10000"),
    ("PUT /v1/nodes/x", {"resources": ones(1025)}, 400, "1024"),
    ("PATCH /v1/nodes/n", {"resources": ones(1024)}, 400, "1024"),
    ("PUT /v1/nodes/x", node("x", traits=names(1025)), 400, "1024"),
    ("PUT /v1/nodes/x", node("x", aggregates=[str(uuid.UUID(int=at)) for at in range(1025)]), 400, "1024"),
    ("PUT /v1/nodes/x", node("x", labels=dict.fromkeys(names(257), "a")), 400, "256"),
    ("PUT /v1/nodes/x", node("x", {"total": 1, "allocation_ratio": 2e6}), 400, "1000000"),
    (f"PUT /v1/aggregates/{uuid.UUID(int=1)}", {"metadata": dict.fromkeys(names(257), "a")}, 400, "256"),
    ("POST /v1/nodes", "name," + ",".join(names(256)) + "\n", 400, "256"),
    ("POST /v1/nodes", "name," + ",".join(names(4096)) + "\n", 400, "4096"),
    ("POST /v1/nodes", "a title\n" * 200 + "name,VCPU\nx,1\n", 400, "no header"),
    ("POST /v1/nodes", "name,VCPU," + "x" * MIB + "\n", 400, "too long for a header"),
    ("POST /v1/nodes", "name,VCPU\nx,1." + "0" * 400 + "\n", 400, "not a whole number"),
    ("PUT /v1/matrices/t", {"classes": names(1025), "slowdown": []}, 400, "1024"),
    ("PUT /v1/matrices/t", "workload," + ",".join(names(1025)) + "\n", 400, "1024"),
    ("PUT /v1/matrices/t?neighbour_vcpus=2e6", "workload,a\na,1\n", 400, "1000000"),
    ("PUT /v1/classes/a", {"qoe": {"curve": [[1 + at, 1] for at in range(257)]}}, 400, "256"),
    ("PUT /v1/classes/a/profile", {"metrics": dict.fromkeys(names(65), [1])}, 400, "64"),
    ("POST /v1/history", {"records": [{}] * 10_001}, 400, "10000"),
    ("POST /v1/history", record(applications=[{}] * 1025), 400, "1024"),
    ("POST /v1/telemetry", sample(metrics=ones(129)), 400, "128"),
    ("POST /v1/telemetry", sample(metrics={"m" * 65: 1}), 400, "64"),
    ("POST /v1/telemetry", sample(time=1e11), 400, "an hour"),
    ("POST /v1/telemetry", "node,metric,value\n" + "".join(f"n,{name},1\n" for name in names(4097)), 400, "4096"),
    ("POST /v1/observations", {"observations": [{"class": "a", "slowdown": 1, "beside": names(1025)}]}, 400, "1024"),
    ("PUT /v1/agents/x", {"workloads": [{}] * 10_001}, 400, "10000"),
    ("GET /allocation_candidates?" + groups(257), None, 400, "256"),
    ("GET /allocation_candidates?" + "resources=VCPU:1&" * 1025, None, 400, "1024"),
]


def costly():
    yield "POST /v1/nodes", repeated("0", 4_000_000), 413, "4000000 values"
    yield "POST /v1/nodes", repeated('"' + "x" * 16 + '"', 3_500_000), 400, "object"
    yield "POST /v1/nodes", '{"' + '":0,"'.join(map(str, range(3_999_990))) + '":0}', 413, "250000 members"
    yield "POST /v1/nodes", '{"nodes":' + repeated("{}", 250_001) + "}", 400, "250000"
    yield "POST /v1/nodes", "name,VCPU\n" + ",1\n".join(names(250_001)) + ",1\n", 413, "250000"
    wide = ",1" * 255 + "\n"
    yield "POST /v1/nodes", "name," + ",".join(names(255)) + "\n" + wide.join(names(120_000)) + wide, 413, "2000000"
    yield "POST /v1/rank", {"workload": workload("x"), "nodes": ["n"] * 250_001}, 400, "250000"
    yield "POST /v1/observations", {"observations": [{}] * 100_001}, 400, "100000"
    yield "POST /v1/telemetry", "node,cpu\n" + "n,1\n" * 500_001, 413, "500000"
    yield "POST /v1/telemetry", "node," + ",".join(names(128)) + ("\nn" + ",1" * 128) * 250_000, 413, "4000000"


class Limits(CappedTest):
    def assert_refused(self, cases):
        before = self.server.state()
        for request, body, status, named in cases:
            with self.subTest(request=request[:60], named=named):
                method, path = request.split()
                send = self.server.request if path.startswith("/v1") else self.call
                self.assertRegex(send(method, path, body).expect(status).error["detail"], named)
        self.assertEqual(self.server.state(), before)
        self.assertEqual(self.server.get("/v1/nodes/n/telemetry")["times"], [])
        self.assertEqual(self.call("GET", "/traits?name=startswith:CUSTOM_")["traits"], [])

    def test_counts_and_sizes(self):
        self.assert_refused(CHEAP)

    @optimised_only
    def test_the_largest_bodies(self):
        self.assert_refused(costly())

    def test_heads_and_bodies(self):
        chunked = head("PUT", "/v1/nodes/x", more="Transfer-Encoding: chunked\r\n")
        chunk = b"100000\r\n" + b" " * MIB + b"\r\n"
        for request, status, named in (
                (head("GET", "/" + "x" * 65536), 431, "65536"),
                (head("GET", "/", more="a: " + "x" * 65536 + "\r\n"), 431, "65536"),
                (head("GET", "/", more="a:\r\n" * 128), 431, "128 headers"),
                (head("PUT", "/allocations/x", 4 * MIB + 1), 413, str(4 * MIB)),
                (head("POST", "/v1/telemetry", 2**63), 413, str(64 * MIB)),
                (chunked + chunk * 5, 413, str(4 * MIB))):
            with self.subTest(request=request[:60]):
                self.assertIn(named, read_reply(self.send(request)).expect(status).error["detail"])
        body = json.dumps(node("x")).encode().ljust(MIB)
        read_reply(self.send(chunked + chunk * 3 + b"100000\r\n" + body + b"\r\n0\r\n\r\n")).expect(201)

    @optimised_only
    def test_classes_that_run(self):
        self.server.add_nodes(*(node(name, 100) for name in names(50)))
        batch = [workload(name, of=name) for name in names(4096)]
        self.server.post("/v1/schedule/batch?chain=pack", {"workloads": batch}).expect(201)
        self.assert_refused([("POST /v1/schedule", workload("x", of="one more"), 409, "4096")])
        self.server.delete("/v1/workloads/CUSTOM_N0").expect(204)

    def test_solo_profiles(self):
        for at, name in enumerate(names(256)):
            self.server.put(f"/v1/classes/{name}/profile", {"metrics": {"cpu": [at]}}).expect(201)
        self.assert_refused([("PUT /v1/classes/x/profile", {"metrics": {"cpu": [1]}}, 409, "256")])

    def test_series_stay_within_their_memory(self):
        self.server.reload(self.config + "[telemetry]\nmemory_mb = 1\n")
        self.server.post("/v1/nodes", "name,VCPU\n" + ",1\n".join(names(4000)) + ",1\n").expect(201)
        reply = self.server.post("/v1/telemetry", "node,cpu\n" + ",1\n".join(names(4000)) + ",1\n").expect(202)
        self.assertTrue(0 < reply["skipped"] < 4000, reply)

    @optimised_only
    def test_remembered_rankings_push_out_older_ones(self):
        consumers = [str(uuid.UUID(int=at + 1)) for at in range(10_050)]
        bodies = [json.dumps({"workload": workload(name, of="a"), "remember": True}).encode() for name in consumers]
        lines = [self.send() for _ in range(50)]
        for first in range(0, len(bodies), len(lines)):
            for line, body in zip(lines, bodies[first:]):
                line.sendall(head("POST", "/v1/rank", len(body)) + body)
            for line in lines:
                read_reply(line).expect(200)
        provider = self.server.get("/v1/nodes/n")["uuid"]
        claim = self.claim_body("n") | {"allocations": {provider: {"resources": {"VCPU": 1}}}}
        for name, expected in ((consumers[0], None), (consumers[-1], "a")):
            self.call("PUT", "/allocations/" + name, claim).expect(204)
            self.assertEqual(self.server.get("/v1/workloads/" + name)["class"] or None, expected)

    @optimised_only
    def test_costly_queries(self):
        long_names = names(40, "CUSTOM_" + "L" * 240)
        for name in long_names:
            self.call("PUT", "/resource_classes/" + name).expect(201)
        self.provider("host", **dict.fromkeys(long_names, 1))
        for device in names(10):
            self.provider(device, "host", VGPU=8)
        devices = [f"resources{at + 1}=VGPU:1" for at in range(8)]
        wordy = "resources9=" + ",".join(name + ":1" for name in long_names)
        for parts, named in ((devices, "more than 125000 candidates"), (devices[:5] + [wordy], "256 MiB")):
            error = self.candidates("&".join(parts) + "&group_policy=none").expect(400).error
            self.assertEqual(error["code"], "berth.work_limit")
            self.assertIn(named, error["detail"])
        self.server.reload(self.config + "[placement]\nwork_limit = 1000\n")
        error = self.candidates("&".join(devices) + "&group_policy=none").expect(400).error
        self.assertIn("takes more than the work limit", error["detail"])


if __name__ == "__main__":
    unittest.main()
