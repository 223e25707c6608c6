"""POST /v1/workloads: a fleet's running workloads from one body."""
import unittest

from capped import optimised_only
from server import ServerTest, node, workload

UUID = "6f1c2a3b-1111-4222-8333-444455556666"
HEADER = "name,node,VCPU\n"


class Upload(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.post("/v1/nodes", "name,VCPU,MEMORY_MB\na,8,16384\nb,8,16384\n").expect(201)

    def upload(self, body):
        return self.server.post("/v1/workloads", body)

    def test_every_column_means_what_its_field_does(self):
        reply = self.upload("Name;Host;ID;class;vcpu;Memory MB;project;zone;Max slowdown;min_qoe;pinned;required;group;"
                            "group_policy;group_scope;property:hw:Cpu_policy;Remarks\n"
                            f"web;a;{UUID};nginx;2;4.096;shop;z1;1,5;3;yes;hw_cpu_x86_avx2 !CUSTOM_OLD;front;"
                            "anti-affinity;rack;shared;ask Ann\n"
                            "db;b;;;1;;;;;;;;;;;;\n")
        self.assertEqual((reply.expect(201)["created"], reply["columns"]["Host"]), (2, "node"))
        expected = {"uuid": UUID, "node": "a", "class": "nginx", "resources": {"VCPU": 2, "MEMORY_MB": 4096},
                    "project": "shop", "zone": "z1", "max_slowdown": 1.5, "min_qoe": 3, "pinned": True,
                    "required": ["HW_CPU_X86_AVX2", "!CUSTOM_OLD"], "properties": {"hw:Cpu_policy": "shared"},
                    "group": {"name": "front", "policy": "anti-affinity", "scope": "rack"}}
        web = self.server.get("/v1/workloads/web")
        self.assertEqual({key: web[key] for key in expected}, expected)
        self.assertEqual(self.server.get("/v1/workloads/db")["resources"], {"VCPU": 1})

    def test_sending_again_changes_only_what_differs(self):
        body = {"workloads": [workload("x", 4, node="a"), workload("y", 4, "db", node="a")]}
        self.upload(body).expect(201)
        before = self.server.state()
        for again in body, self.server.get("/v1/workloads").json:
            self.assertEqual(self.upload(again).expect(200).json, {"created": 0, "updated": 2})
            self.assertEqual(self.server.state(), before)
        reply = self.upload(HEADER + "x,b,6\nz,a,4\n").expect(201)
        self.assertEqual((reply["created"], reply["updated"]), (1, 1))
        self.server.restart()
        self.assertEqual(self.server.layout(), {"x": "b", "y": "a", "z": "a"})
        self.assertEqual([each["resources"]["VCPU"]["used"] for each in self.server.list("nodes")], [8, 6])

    def test_a_fault_is_named_and_nothing_is_recorded(self):
        self.upload(f"name,node,VCPU,uuid\nold,b,1,{UUID}\n").expect(201)
        before = self.server.state()
        good = workload("x", 5, node="a")
        for body, status, words in (
                (HEADER + "x,a,5\n\ny,a,4\n", 409, "line 4, 'y' on 'a': .*9 VCPU, and has room for 8"),
                ({"workloads": [good, workload("y", 4, node="a")]}, 409, r"workloads\[1\], 'y' on 'a'"),
                (HEADER + "x,a,1\ny,c,1\n", 400, "line 3.*there is no node 'c'"),
                (HEADER + "x,a,1\nx,b,1\n", 400, "line 3.*twice, first at line 2"),
                (HEADER + f"old,b,1\n{UUID},a,1\n", 400, "line 3.*twice"),
                ({"workloads": [good, good]}, 400, r"workloads\[1\].*twice, first at workloads\[0\]"),
                (f"name,node,VCPU,uuid\nx,a,1,{UUID}\n", 409, "line 2.*belongs to the workload 'old'"),
                (f"name,node,VCPU,uuid\nold,b,1,{UUID[:-1]}7\n", 409, f"line 2.*has the UUID {UUID}"),
                (HEADER + "x,a,two\n", 400, "line 2, column 'VCPU'"),
                (HEADER + "x,a,\n", 400, "line 2: resources"),
                (HEADER + "x,,1\n", 400, "line 2: node: is required"),
                (HEADER, 400, "no workloads"),
                ("name,VCPU\nx,1\n", 400, "no column 'node'"),
                ("name,node,host,VCPU\nx,a,b,1\n", 400, "column 'host'.*the same"),
                ("name,node,VCPU,memory\nx,a,1,512\n", 400, "column 'memory'.*did you mean 'memory_mb'"),
                ("name,node,VCPU,max_slowdown\nx,a,1,0.5\n", 400, "line 2: max_slowdown"),
                ("name,node,VCPU,group\nx,a,1,g\n", 400, "line 2: group.policy"),
                ("name,node,VCPU,group,group_policy\nx,a,1,g,affinity\ny,a,1,g,anti-affinity\n", 409, "line 3.*policy"),
                ({"workloads": [good, workload("y")]}, 400, r"workloads\[1\].node: is required"),
                ({"workloads": [good | {"clas": "db"}]}, 400, r"workloads\[0\].clas: unknown field")):
            with self.subTest(body=body):
                self.assertRegex(self.upload(body).expect(status).error["detail"], words)
                self.assertEqual(self.server.state(), before)

    @optimised_only
    def test_many_and_too_many(self):
        self.server.add_nodes(*(node(f"n{at}", 40) for at in range(500)))
        rows = "".join(f"vm{at},n{at % 500},1,all,soft-affinity\n" for at in range(20_000))
        self.assertEqual(self.upload("name,node,VCPU,group,group_policy\n" + rows).expect(201)["created"], 20_000)
        self.assertEqual(self.server.get("/v1/nodes/n499")["resources"]["VCPU"]["used"], 40)
        self.assertIn("at most 250000", self.upload(HEADER + "x,a,1\n" * 250_001).expect(413).error["detail"])


if __name__ == "__main__":
    unittest.main()
