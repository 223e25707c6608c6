"""Files of hosts and VMs, as other programs export them and as they are imported day after day."""
import io
import json
import os
import unittest
import uuid
import zipfile
from unittest import mock

import openpyxl

from capped import MIB, CappedTest, optimised_only
from planning import PlanTest, size
from server import run

HEAD = "name,node,VCPU,MEMORY_MB\n"
HOSTS = [["Host", "Datacenter", "Cluster", "Config status", "in Maintenance Mode", "Speed", "# CPU", "# Cores",
          "# Memory",
          "Memory usage %", "# vCPUs", "UUID"],
         ["esx1", "dc", "c1", "green", False, 2400, 2, 16, 262144, 31, 40, "4c4c 4544"],
         ["esx2", "dc", "c1", "green", True, 2400, 2, 16, 262144, 1, 0, None]]
VMS = [["VM", "Powerstate", "Template", "SRM Placeholder", "CPUs", "Memory", "Annotation", "Cluster", "Host", "VM ID",
        "pinned"],
       ["web", "poweredOn", False, False, 32, 8192, 'two\nlines, "quoted"', "c1", "esx1", "vm-1", True],
       ["twin", "poweredOn", False, False, 8, 1024, None, "c1", "esx1", "vm-2", None],
       ["twin", "poweredOff", False, False, 16, 1024, None, "c1", "esx1", "vm-3", None],
       ["gold", "poweredOff", True, False, 8, 65536, None, "c1", "esx1", "vm-4", None],
       ["copy", "poweredOff", False, True, 1, 32, None, "c1", "esx1", "vm-5", None],
       ["orphan", "poweredOff", False, False, 1, 32, None, None, None, "vm-6", None]]
HYPERVISORS = ('"ID","Hypervisor Hostname","Hypervisor Type","Host IP","State","vCPUs Used","vCPUs","Memory MB Used",'
               '"Memory MB"\n1,"cmp1","QEMU","192.0.2.1","up",70,32,512,65536\n'
               '2,"cmp2","QEMU","192.0.2.2","down",0,32,512,65536\n')


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def with_sheet(xml):
    """A workbook whose only sheet is that text."""
    saved = io.BytesIO()
    blank = io.BytesIO(workbook(only=[["name"]]))
    with zipfile.ZipFile(blank) as source, zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as packed:
        for name in source.namelist():
            packed.writestr(name, xml if name.endswith("sheet1.xml") else source.read(name))
    return saved.getvalue()


class Workloads(PlanTest):
    def upload(self, body, query=""):
        return self.server.post("/v1/workloads" + query, body)

    def test_an_import_keeps_what_it_does_not_mention(self):
        self.host("a", resources=size(16, 64, DISK_GB=100))
        rules = {"pinned": True, "class": "db", "max_slowdown": 1.25, "priority": 9, "running": False,
                 "group": {"name": "twins", "policy": "anti-affinity"}}
        self.server.put("/v1/workloads/db", {"node": "a", "resources": size(2, 4, DISK_GB=10)} | rules).expect(201)
        for body in ("name,node,VCPU,MEMORY_MB,class,template\ndb,a,4,4096,,no\n",
                     {"workloads": [{"name": "db", "node": "a"}]}):
            self.upload(body).expect(200)
            kept = self.server.get("/v1/workloads/db")
            self.assertEqual({key: kept[key] for key in [*rules, "resources"]},
                             rules | {"resources": size(4, 4, DISK_GB=10)})

    def test_room_is_judged_on_the_final_state(self):
        self.host("a", "b")
        for cell in "a", "b":
            self.host("numa-" + cell, resources={"DISK_GB": 1})
            root = self.server.get("/v1/nodes/numa-" + cell)["uuid"]
            version = {"OpenStack-API-Version": "placement 1.39", "Content-Type": "application/json"}
            child = self.server.post("/resource_providers", {"name": "cell-" + cell, "parent_provider_uuid": root},
                                     version)["uuid"]
            self.server.put(f"/resource_providers/{child}/inventories", {
                "resource_provider_generation": 0,
                "inventories": {name: {"total": total} for name, total in size(16, 64).items()}}, version).expect(200)
        for kind in "", "numa-":
            self.upload(HEAD + f"{kind}x,{kind}a,4,49152\n{kind}y,{kind}b,4,49152\n").expect(201)
            self.upload(HEAD + f"{kind}x,{kind}b,4,49152\n{kind}y,{kind}a,4,49152\n").expect(200)
            self.assertEqual([self.server.layout()[kind + name] for name in "xy"], [kind + "b", kind + "a"])
            both = HEAD + f"{kind}x,{kind}a,4,49152\n{kind}y,{kind}a,4,49152\n"
            self.upload(both).expect(409)
            self.assertRegex(self.upload(both, "?replace=true").expect(200)["warnings"][0],
                             "a' is overfull.*98304 MEMORY_MB")

    def test_the_whole_truth_releases_only_what_came_through_v1(self):
        self.host("a")
        old, new, renamed, novas = (str(uuid.uuid4()) for _ in range(4))
        self.server.put(f"/allocations/{novas}", {
            "allocations": {self.server.get("/v1/nodes/a")["uuid"]: {"resources": {"VCPU": 1}}}, "project_id": "p",
            "user_id": "u", "consumer_generation": None},
            {"OpenStack-API-Version": "placement 1.28", "Content-Type": "application/json"}).expect(204)
        head = "name,node,VCPU,uuid,pinned\n"
        self.upload(head + f"db,a,8,{old},yes\nbefore,a,1,{renamed},yes\ngone,a,1,,\n").expect(201)
        reply = self.upload(head + f"db,a,8,{new},\nafter,a,1,{renamed},\n", "?replace=true").expect(201)
        self.assertEqual([reply[key] for key in ("created", "updated", "released")], [1, 1, 2])
        self.assertEqual({each["name"]: (each["uuid"], each.get("pinned")) for each in self.server.list("workloads")},
                         {"db": (new, None), "after": (renamed, True), novas: (novas, None)})
        self.upload(self.server.get("/v1/workloads?limit=1").json, "?replace=true").expect(400)

    def test_a_reservation_is_its_projects(self):
        self.host("a")
        self.server.put("/v1/reservations/r",
                        {"workload": {"resources": size(1, 1)}, "count": 1, "project": "shop"}).expect(201)
        for owner, status in ({}, 409), ({"project": "other"}, 409), ({"project": "shop"}, 201):
            self.server.schedule({"resources": size(1, 1), "reservation": "r"} | owner).expect(status)

    def test_states(self):
        self.host("a")
        head = "name,node,VCPU,Status\n"
        self.assertEqual(self.upload(head + "x,a,1,ACTIVE\ny,a,1,SHUTOFF\nz,a,1,SHELVED_OFFLOADED\n")["skipped"], 1)
        self.assertEqual({each["name"]: each["running"] for each in self.server.list("workloads")},
                         {"x": True, "y": False})
        self.assertRegex(self.upload(head + "x,a,1,sleepy\n").expect(400).error["detail"], "line 2, column 'Status'")


class Nodes(PlanTest):
    def states(self):
        return {each["name"]: (each["enabled"], "berth/down" in each["labels"]) for each in self.server.list("nodes")}

    def test_a_table_closes_nodes_and_opens_only_those_that_it_closed(self):
        self.server.patch("/v1/nodes",
                          "name,VCPU,State\na,8,Down\nb,8,In maintenance\nc,8,disabled\nd,8,up\n").expect(201)
        self.assertEqual(self.states(),
                         {"a": (False, True), "b": (False, False), "c": (False, False), "d": (True, False)})
        self.drain("d")
        self.server.patch("/v1/nodes", "name,State\na,up\nb,up\nc,\nd,up\n").expect(200)
        self.assertEqual(self.states(),
                         {"a": (True, False), "b": (True, False), "c": (False, False), "d": (False, False)})

    def test_openstacks_list_of_hypervisors(self):
        self.server.post("/v1/nodes", HYPERVISORS).expect(201)
        self.assertEqual(self.states(), {"cmp1": (True, False), "cmp2": (False, True)})
        self.assertEqual({name: each["capacity"] for name,
                          each in self.server.get("/v1/nodes/cmp1")["resources"].items()}, size(96, 64))
        sizeless = HYPERVISORS.replace("70,32,512,65536", "None,None,None,None")
        self.assertIn("2.87", self.server.post("/v1/nodes", sizeless).expect(400).error["detail"])

    def test_a_host_called_sum_stays_and_a_total_is_reported(self):
        self.assertEqual(self.server.post("/v1/nodes", "name,VCPU\nalpha,8\nsum,8\n")["created"], 2)
        self.assertEqual(self.server.post("/v1/nodes", "name,VCPU,zone\na,8,z\nb,8,z\ntotal,16,z\n")["created"], 3)
        self.assertIn("Line 4 is left out",
                      self.server.post("/v1/nodes", "name,VCPU\nc,8\nd,8\nTotal,16\n")["warnings"][0])


class Workbooks(PlanTest):
    def test_rvtools_through_the_client(self):
        path = self.server.folder / "RVTools_export.xlsx"
        path.write_bytes(workbook(vInfo=VMS, vCPU=VMS, vHost=HOSTS))
        with mock.patch.dict(os.environ, BERTH_URL="http://" + self.server.address):
            hosts, vms = (json.loads(run(noun, "import", path, "--format", "json").stdout)
                          for noun in ("node", "workload"))
        self.assertEqual((hosts["columns"]["# Cores"], vms["skipped"]), ("VCPU", 3))
        self.assertIn("'esx1' is overfull", vms["warnings"][0])
        self.assertEqual({each["name"]: (each["enabled"], each["resources"]["VCPU"]["capacity"],
                                         each["labels"]["cluster"])
                          for each in self.server.list("nodes")}, {"esx1": (True, 48, "c1"), "esx2": (False, 48, "c1")})
        self.assertEqual({each["name"]: (each["running"], each.get("pinned"))
                          for each in self.server.list("workloads")},
                         {"web": (True, True), "twin (vm-2)": (True, None), "twin (vm-3)": (False, None)})

    def test_the_sheet_is_found_or_asked_for(self):
        hosts, vms = [["Our hosts"], [], ["name", "VCPU"], ["a", 8]], [["name", "node", "VCPU"], ["x", "a", 1]]
        book = workbook(notes=[["Ask first"]], vms=vms, hosts=hosts)
        for kind in "nodes", "workloads":
            self.server.post("/v1/" + kind, book).expect(201)
        self.assertEqual(self.server.layout(), {"x": "a"})
        book = workbook(east=hosts, west=hosts + [["b", "many"]])
        for query, words in (("", "both 'east' and 'west'"), ("?sheet=West", "line 5, column 'VCPU'"),
                             ("?sheet=eats", "did you mean 'east'")):
            self.assertIn(words, self.server.post("/v1/nodes" + query, book).expect(400).error["detail"])
        self.assertIn("damaged", self.server.post("/v1/nodes", book[:-100]).expect(400).error["detail"])

    def test_prefixes_inline_texts_and_formulas(self):
        def text(value):
            return f'<x:c t="inlineStr"><x:is><x:r><x:t>{value}</x:t></x:r><x:rPh><x:t>hint</x:t></x:rPh></x:is></x:c>'
        xml = (f'<x:rowBreaks/><x:row>{text("name")}{text("VCPU")}</x:row><x:row/>'
               f'<x:row>{text("a&amp;b")}<x:c><x:f>2*4</x:f><x:v>8</x:v></x:c></x:row>')
        self.server.post("/v1/nodes", with_sheet(xml)).expect(201)
        self.assertEqual([(each["name"], each["resources"]["VCPU"]["total"]) for each in self.server.list("nodes")],
                         [("a&b", 8)])


@optimised_only
class Bombs(CappedTest):
    def test_a_workbook_that_unpacks_to_too_much(self):
        wide = '<row><c r="FAA1"><v>1</v></c></row>' + "<row/>" * 100_000
        for xml, status, words in ((b" " * (129 * MIB), 413, "128 MiB"), (wide, 413, "128 MiB"),
                                   ("<row>" + "<c/>" * (20 * MIB) + "</row>", 400, "1 MiB")):
            self.assertIn(words, self.server.post("/v1/nodes", with_sheet(xml)).expect(status).error["detail"])


if __name__ == "__main__":
    unittest.main()
