"""Registering, changing, listing and removing nodes."""
import unittest

from server import EXAMPLE, ServerTest, node, workload


class Nodes(ServerTest):
    def test_put_creates_then_replaces(self):
        memory = {"total": 1000, "reserved": 200, "allocation_ratio": 1.5}
        fields = {"type": "epyc", "zone": "a", "traits": ["CUSTOM_FAST"], "labels": {"rack": "r1"}}
        made = self.server.put("/v1/nodes/n", {"resources": {"VCPU": 4, "MEMORY_MB": memory}} | fields).expect(201)
        self.assertEqual({key: made[key] for key in fields}, fields)
        self.assertEqual(made["resources"]["MEMORY_MB"]["capacity"], 1200)
        self.assertEqual(self.server.get("/v1/nodes/" + made["uuid"]).json, made.json)
        replaced = self.server.put("/v1/nodes/n", node("n")).expect(200)
        self.assertEqual((replaced["uuid"], replaced["traits"], replaced["labels"]), (made["uuid"], [], {}))
        self.assertEqual(list(replaced["resources"]), ["VCPU"])

    def test_a_node_can_be_read_and_sent_back(self):
        shown = self.server.put("/v1/nodes/n", node("n", enabled=False)).json
        self.assertEqual(self.server.put("/v1/nodes/n", shown).expect(200).json, shown)

    def test_patch_keeps_what_it_does_not_mention(self):
        self.server.add_nodes(node("n", zone="a", labels={"rack": "r1"}))
        patched = self.server.patch("/v1/nodes/n", {"enabled": False, "labels": {"row": "2"}}).expect(200)
        self.assertEqual((patched["zone"], patched["labels"]), ("a", {"rack": "r1", "row": "2"}))
        self.server.schedule(workload("w")).expect(409)
        self.server.patch("/v1/nodes/n", {"enabled": True}).expect(200)
        self.server.schedule(workload("w")).expect(201)
        self.server.patch("/v1/nodes/absent", {}).expect(404)

    def test_patch_removes_resources_but_never_the_last(self):
        self.server.put("/v1/nodes/a", {"resources": {"VCPU": 4, "DISK_GB": 9}}).expect(201)
        for _ in range(2):
            node = self.server.patch("/v1/nodes/a", {"resources": {"DISK_GB": None}}).expect(200)
            self.assertEqual(list(node["resources"]), ["VCPU"])
        self.server.patch("/v1/nodes/a", {"resources": {"VCPU": None}}).expect(400)

    def test_a_missing_value_is_no_amount(self):
        reply = self.server.post("/v1/nodes", "name,VCPU,DISK_GB\na,NaN,5\n").expect(400)
        self.assertIn("line 2, column 'VCPU'", reply.error["detail"])

    def test_only_an_empty_node_is_deleted(self):
        self.server.add_nodes(node("n"))
        self.server.schedule(workload("w")).expect(201)
        self.server.delete("/v1/nodes/n").expect(409)
        self.server.delete("/v1/workloads/w").expect(204)
        self.server.delete("/v1/nodes/n").expect(204)
        self.server.get("/v1/nodes/n").expect(404)

    def test_csv_upload(self):
        text = (EXAMPLE / "nodes.csv").read_text()
        reply = self.server.post("/v1/nodes", text, {"Content-Type": "text/csv"}).expect(201)
        self.assertEqual((reply["created"], reply["updated"], reply["columns"]["rack"]), (3, 0, "label rack"))
        clean = self.server.list("nodes")
        self.assertEqual((clean[2]["zone"], clean[2]["labels"]), ("a", {"rack": "r2"}))
        spreadsheet = "\ufeff" + text.replace(",", ";").replace("\n", "\r\n")
        for saved in (spreadsheet.encode(), text.encode("utf-16")):
            self.server.post("/v1/nodes", saved).expect(200)
            self.assertEqual(self.server.list("nodes"), clean)

    def test_a_conflict_late_in_an_upload_undoes_all_of_it(self):
        taken = self.server.put("/v1/nodes/old", node("old"))["uuid"]
        before = self.server.state()
        self.server.post("/v1/nodes", {"nodes": [node("old", 99), node("a"), node("b", uuid=taken)]}).expect(409)
        self.assertEqual(self.server.state(), before)

    def test_paging(self):
        names = [f"n{at:04}" for at in range(1001)]
        self.server.add_nodes(*map(node, names))
        first = self.server.get("/v1/nodes")
        self.assertEqual(len(first["nodes"]), 1000)
        self.server.delete("/v1/nodes/" + first["next"]).expect(204)
        rest = self.server.get("/v1/nodes?marker=" + first["next"])
        self.assertEqual(([entry["name"] for entry in rest["nodes"]], rest["next"]), (names[-1:], None))
        self.assertEqual([entry["name"] for entry in self.server.list("nodes", 250)], names[:999] + names[-1:])


if __name__ == "__main__":
    unittest.main()
