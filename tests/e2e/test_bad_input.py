"""Bad or oversized input is refused, by name, and changes nothing."""
import unittest

from server import Reply, ServerTest, node, workload


def matrix(*rows):
    return {"classes": ["a", "b"], "slowdown": rows}


# By request: a body, and a pattern for what the refusal must name.
BAD_INPUT = {
    "POST /v1/schedule": [
        ("", "JSON|empty"), ('{"resources": ', "JSON"), ('{"resources": {"VCPU": 1}} x', "JSON"),
        (b'{"name": "\xff", "resources": {"VCPU": 1}}', "UTF-8"), ([], "object"),
        ({}, "resources"), ({"resources": {}}, "resources"), ({"resources": [1]}, "resources"),
        *((workload("x", amount), r"resources\.VCPU") for amount in (0, -1, 1.5, "2", True, None, 2**31, 10**30)),
        ({"resources": {"VPCU": 1}}, "VPCU.*VCPU"), (workload("x", clas="a"), "clas.*class"),
        *((workload(name), "name") for name in ("", 7, "x" * 256, "a\nb")),
        (workload("x", required="CUSTOM_A"), "required"),
        (workload("x", required=["CUSTOM_A", "!CUSTOM_A"]), r"required\[1\]"),
        (workload("x", group={"name": "g", "policy": "apart"}), r"group\.policy"),
        (workload("x", max_slowdown=0.5), "max_slowdown"), (workload("x", min_qoe="good"), "min_qoe")],
    "POST /v1/schedule?dryrun=true": [(workload("x"), "dryrun.*dry_run")],
    "POST /v1/schedule?dry_run=perhaps": [(workload("x"), "dry_run")],
    "POST /v1/schedule?chain=papr": [(workload("x"), "papr.*paper")],
    "POST /v1/schedule/batch": [
        ({"workloads": []}, "workloads"),
        ({"workloads": [workload("x"), workload("y", -1)]}, r"workloads\[1\]\.resources\.VCPU"),
        ({"workloads": [workload("twin"), workload("twin")]}, "twin"),
        ({"workloads": [{}] * 10_001}, "workloads.*10000")],
    "POST /v1/rank": [({"nodes": []}, "workload"), ({"workload": workload("x"), "nodes": [1]}, r"nodes\[0\]")],
    "PUT /v1/nodes/n": [
        ({}, "resources"), (node("other"), "name"), (node("n", -4), "VCPU"), (node("n", enabled="yes"), "enabled"),
        (node("n", {"total": 4, "reserved": 5}), "VCPU.*reserved"),
        (node("n", {"total": 4, "allocation_ratio": 0}), "allocation_ratio"),
        (node("n", traits=["fast"]), r"traits\[0\]"), (node("n", labels={"rack": 1}), r"labels\.rack")],
    "PATCH /v1/nodes/n": [({"zone": "b", "enabled": 3}, "enabled"), ({"zoen": "b"}, "zoen.*zone")],
    "POST /v1/nodes": [
        ({"nodes": [node("x"), node("y", 0)]}, r"nodes\[1\]\.resources\.VCPU"),
        ({"nodes": [node("x"), node("x")]}, r"nodes\[1\]\.name"),
        ("name,VCPU\nx,4\ny,many\n", "line 3.*VCPU"), ("name,VCPU\nx,4\ny,-4\n", "line 3.*VCPU"),
        ("name,VCPU\nx,4\nx,4\n", "line 3"), ("name,zone\nx,a\n", "resource class")],
    "GET /v1/nodes?limit=0": [(None, "limit")],
    "PUT /v1/workloads/x": [(workload("x"), "node"), (workload("x", node="ghost"), "node.*ghost")],
    "PATCH /v1/workloads/w": [({"class": "b", "resources": {"VCPU": 0}}, "VCPU"), ({"name": "x"}, "name")],
    "PUT /v1/matrices/default": [
        (matrix([1, 1]), "slowdown"), (matrix([1, 1], [1]), r"slowdown\[1\]"),
        *((matrix([1, 1], [cell, 1]), r"slowdown\[1\]\[0\]") for cell in (0, -1, "1", 1e30)),
        *((f"workload,a,b\na,1,1\nb,{cells}\n", "line 3") for cells in ("1", "1,1,1")),
        *((f"workload,a,beta\na,1,1\nbeta,1,{cell}\n", "line 3.*beta") for cell in ("0", "-1", "slow", "inf")),
        ({"classes": [f"c{at}" for at in range(1025)], "slowdown": []}, "classes.*1024"),
        ("workload," + ",".join(f"c{at}" for at in range(1025)) + "\nc0" + ",1" * 1025, "1024")],
    "PUT /v1/classes/a": [
        ({"levels": {"cpu": "huge"}}, r"levels\.cpu"), ({"levels": {"gpu": "low"}}, r"levels\.gpu"),
        ({"qoe": {"curve": [[2, 1], [1, 5]]}}, r"qoe\.curve\[1\]")],
    "POST /v1/schedule?explain=true": [("[" * 10_000 + "]" * 10_000, "nested.*32")],
}


class BadInput(ServerTest):
    def test_each_is_a_400_that_names_the_place(self):
        self.server.add_nodes(node("n"))
        self.server.put("/v1/matrices/default", matrix([1.5, 1], [1, 2])).expect(201)
        self.server.put("/v1/classes/a", {"levels": {"cpu": "low"}}).expect(201)
        self.server.schedule(workload("w", of="a")).expect(201)
        before = self.server.state()
        for request, cases in BAD_INPUT.items():
            for body, named in cases:
                with self.subTest(request=request, body=repr(body)[:100]):
                    reply = self.server.request(*request.split(), body).expect(400)
                    self.assertRegex(reply.error["detail"], named)
                    self.assertEqual(set(reply.error), {"status", "title", "detail", "code", "request_id"})
        self.assertEqual(self.server.state(), before)

    def test_an_oversized_body_is_refused_before_it_is_sent(self):
        for path, limit in (("/v1/schedule", 4 << 20), ("/v1/nodes", 64 << 20)):
            connection = self.server.connect()
            self.addCleanup(connection.close)
            connection.request("POST", path, headers={"Content-Length": str(limit + 1)})
            self.assertEqual(Reply(path, connection.getresponse()).expect(413).error["code"], "berth.too_large")

    def test_bulk_routes_take_more_than_others(self):
        padded = "name,VCPU\nn,4" + " " * (4 << 20)
        self.server.post("/v1/schedule", padded).expect(413)
        self.server.post("/v1/nodes", padded).expect(201)


if __name__ == "__main__":
    unittest.main()
