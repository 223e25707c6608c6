"""Inventories, samples and observations as people export them, and the mistakes that used to pass in silence."""
import time
import unittest

from server import Server, ServerTest, node, workload


class Nodes(ServerTest):
    def shown(self, name="h"):
        return self.server.get("/v1/nodes/" + name).expect(200).json

    def test_headings_are_understood_and_the_reply_says_how(self):
        reply = self.server.post("/v1/nodes", "Hostname;vCPUs;RAM (GB);Availability Zone;CPU allocation ratio;"
                                 "reserved_host_memory_mb;Rack\nh;32;1,5;east;2,5;512;r1\n").expect(201)
        self.assertEqual(reply["columns"], {
            "Hostname": "name", "vCPUs": "VCPU", "RAM (GB)": "MEMORY_MB, times 1024", "Availability Zone": "zone",
            "CPU allocation ratio": "allocation_ratio of VCPU", "reserved_host_memory_mb": "reserved of MEMORY_MB",
            "Rack": "label rack"})
        shown = self.shown()
        self.assertEqual((shown["zone"], {name: each["capacity"] for name, each in shown["resources"].items()}),
                         ("east", {"VCPU": 80, "MEMORY_MB": 1024}))
        self.server.post("/v1/workloads", "VM,Host,vCPUs,Memory GB\nweb,h,2,0.5\n").expect(201)
        self.assertEqual(self.server.get("/v1/workloads/web")["resources"], {"VCPU": 2, "MEMORY_MB": 512})

    def test_a_synonym_beside_berths_own_word_stays_a_label(self):
        self.server.post("/v1/nodes", "name,host,VCPU,cpu,disk\nh,other,8,epyc,ssd\n").expect(201)
        self.assertEqual(self.shown()["labels"], {"host": "other", "cpu": "epyc", "disk": "ssd"})

    def test_what_is_ambiguous_is_named(self):
        for text, words in (("name,VCPU,MEMORY_MB,allocation_ratio\nh,8,8,4\n", "allocation_ratio"),
                            ("name,VCPU,Memory\nh,8,256\n", "unit"), ("name,VCPU\na,8\nb,8\nSum,12\n", "line 4"),
                            ("name,VCPU\na,8\nSubtotal a,9\nb,8\n", "line 3"), ("", "empty")):
            self.assertIn(words, self.server.post("/v1/nodes", text).expect(400).error["detail"])
        self.assertEqual(self.server.list("nodes"), [])

    def test_rows_of_sums_are_left_out_wherever_they_stand(self):
        text = "name,VCPU\na1,8\na2,4\nSubtotal a,12\nsum,3\nb1,2\nb Total,2\nTotal,17\n"
        self.server.post("/v1/nodes", text).expect(201)
        self.assertEqual([each["name"] for each in self.server.list("nodes")], ["a1", "a2", "b1", "sum"])

    def test_patch_keeps_what_post_warns_of_losing(self):
        self.server.add_nodes(node("h", {"total": 8, "allocation_ratio": 4}, enabled=False, labels={"rack": "r"}))
        self.assertNotIn("warnings", self.server.patch("/v1/nodes", "name,VCPU\nh,16\nnew,4\n").expect(201).json)
        self.server.patch("/v1/nodes", "name,row\nh,7\n").expect(200)
        self.server.patch("/v1/nodes", {"nodes": [{"name": "h", "zone": "z"}]}).expect(200)
        shown = self.shown()
        self.assertEqual((shown["resources"]["VCPU"]["capacity"], shown["enabled"], shown["labels"], shown["zone"]),
                         (64, False, {"rack": "r", "row": "7"}, "z"))
        warnings = " ".join(self.server.post("/v1/nodes", "name,VCPU\nh,16\n").expect(200)["warnings"])
        for words in ("open again", "allocation_ratio of VCPU", "labels", "zone"):
            self.assertIn(words, warnings)


class Samples(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.add_nodes(node("h"))
        self.server.schedule(workload("web", of="a")).expect(201)

    def test_each_way_to_write_a_time_and_a_share(self):
        start = int(time.time()) - 60
        iso = [time.strftime(form, time.gmtime(start + at)) for at, form in enumerate(("%FT%TZ", "%F %T"))]
        rows = [(iso[0], "50%"), (iso[1], "50 %"), (f"{start + 2}000", 100.1),
                (f"{(start + 3) / 86400 + 25569:.8f}", 50)]
        text = "Host,VM,Date Time,CPU (%)\n" + "".join(f"h,web,{when},{cpu}\n" for when, cpu in rows)
        self.server.post("/v1/telemetry", text).expect(202)
        kept = self.server.get("/v1/workloads/web/telemetry").json
        self.assertEqual((kept["times"], kept["metrics"]), (list(range(start, start + 4)), {"cpu": [50, 50, 100, 50]}))
        self.assertEqual(self.server.get("/v1/nodes/h/telemetry")["times"], [])

    def test_what_cannot_be_meant_is_refused(self):
        for text in ("node,cpu\nh,140\n", "node,time,cpu\nh,01/02/2026 10:00,5\n", "workload,qoe\nweb,2e9\n"):
            self.assertIn("line 2", self.server.post("/v1/telemetry", text).expect(400).error["detail"])

    def test_observations(self):
        reply = self.server.post("/v1/observations?wait=true", "Class;Beside;Slowdown;By\na;b b;1,4;me\n").expect(200)
        self.assertEqual((reply["accepted"], self.server.get("/v1/matrices/default")["classes"]), (1, ["a", "b"]))
        self.assertIn("line 3", self.server.post("/v1/observations", "vm,slowdown\nweb,1.2\nweb,-1\n").expect(400).text)


class Others(ServerTest):
    def test_a_repeated_key_is_refused(self):
        self.assertIn("VCPU", self.server.schedule('{"resources": {"VCPU": 1, "VCPU": 8}}').expect(400).error["detail"])

    def test_spaces_around_a_class_outlast_csv(self):
        classes = [" lead", "trail ", "lead"]
        self.server.put("/v1/matrices/a", {"classes": classes, "slowdown": [[1.5] * 3] * 3}).expect(201)
        self.server.put("/v1/matrices/b", self.server.get("/v1/matrices/a?format=csv").text).expect(201)
        self.assertEqual(self.server.get("/v1/matrices/b")["classes"], classes)

    def test_serve_warns_of_a_doubtful_configuration(self):
        with Server("[telemetery]\nexpiry = 5\n[api_database]\nx = 1\n[chain:lax]\nfilters = zone\n") as server:
            self.assertRegex(server.log, "warning .*'telemetery' is ignored; did you mean 'telemetry'")
            self.assertRegex(server.log, "warning .*'lax' lacks the filter resource_fit")
            self.assertNotRegex(server.log, "warning .*api_database")


if __name__ == "__main__":
    unittest.main()
