"""What berth knows of an instance outlasts the calls by which Nova moves it."""
import unittest

from placement_client import PlacementTest, uuid_of

VM, STAND_IN = uuid_of("vm"), uuid_of("migration")
FIELDS = {"name": "shop", "class": "db", "max_slowdown": 1.3, "min_qoe": 3, "required": ["CUSTOM_SSD"], "zone": "z",
          "group": {"name": "g", "policy": "anti-affinity", "max_per_domain": 2}, "properties": {"owner": "sales"}}


class Migrations(PlacementTest):
    def setUp(self):
        super().setUp()
        for name in "abc":
            self.provider(name, VCPU=8)
            self.server.patch("/v1/nodes/" + name, {"zone": "z", "traits": ["CUSTOM_SSD"]}).expect(200)
        self.rank(2, "web")
        self.write(vm=("a", 2))

    def rank(self, vcpus, of=None):
        wanted = {"name": VM, "resources": {"VCPU": vcpus}, "class": of}
        self.server.post("/v1/rank", {"workload": wanted, "remember": True}).expect(200)

    def write(self, **claims):
        body = {}
        for name, claim in claims.items():
            generation = self.call("GET", "/allocations/" + uuid_of(name)).json.get("consumer_generation")
            body[uuid_of(name)] = self.claim_body(claim and claim[0], generation,
                                                  **({"VCPU": claim[1]} if claim else {}))
        self.call("POST", "/allocations", body).expect(204)

    def shown(self):
        return self.server.get("/v1/workloads/" + VM).expect(200).json

    def begin(self, vcpus=2, of="web"):
        self.write(vm=None, migration=("a", 2))
        self.rank(vcpus, of)

    def drain(self, node):
        return self.server.post("/v1/plans", {"drain": [node]}).expect(201)

    def test_every_field_arrives_even_across_a_crash(self):
        before = self.server.patch("/v1/workloads/" + VM, FIELDS | {"pinned": True}).expect(200).json
        self.begin()
        self.server.kill()
        self.server.start()
        self.write(vm=("b", 2))
        self.call("DELETE", "/allocations/" + STAND_IN).expect(204)
        self.assertEqual(self.shown(), before | {"node": "b"})

    def test_a_refusal_or_a_revert_changes_nothing(self):
        before = self.server.patch("/v1/workloads/" + VM, FIELDS).expect(200).json
        for vcpus, of in ((2, "web"), (4, "batch"), (4, None), (2, "batch")):
            for target in (None, "a", "b"):
                with self.subTest(vcpus=vcpus, of=of, target=target):
                    self.begin(vcpus, of)
                    if target:
                        self.write(vm=(target, vcpus))
                    self.write(vm=("a", 2), migration=None)
                    self.assertEqual(self.shown(), before)
        self.assertEqual(len(self.drain("a")["moves"]), 1)

    def test_a_resize_takes_the_new_flavors_class_or_lack_of_one(self):
        for of in ("batch", None):
            self.begin(2, of)
            self.write(vm=("a", 2))
            self.write(migration=None)
            self.assertEqual(self.shown()["class"], of)

    def test_no_plan_moves_either_end_meanwhile(self):
        self.begin()
        self.write(vm=("b", 2))
        self.assertEqual(self.shown()["stand_in"], STAND_IN)
        self.assertEqual([self.drain(node)["stranded"] for node in "ab"],
                         [{STAND_IN: "it is on the move"}, {VM: "it is on the move"}])
        self.write(migration=None)
        self.assertEqual(len(self.drain("b")["moves"]), 1)

    def test_a_plan_follows_novas_claims(self):
        plan = self.drain("a")

        def state():
            return self.server.get("/v1/plans/" + plan["id"])["moves"][0]["state"]
        self.begin()
        self.assertEqual(state(), "running")
        self.write(vm=(plan["moves"][0]["to"], 2))
        self.assertEqual(state(), "running")
        self.write(migration=None)
        self.assertEqual(state(), "done")

    def test_a_build_that_goes_to_an_alternate_keeps_its_class(self):
        self.call("DELETE", "/allocations/" + VM).expect(204)
        self.write(vm=("b", 2))
        self.assertEqual(self.shown()["class"], "web")

    def test_plans_respect_what_the_sync_says(self):
        self.server.patch("/v1/nodes/b", {"labels": {"berth/down": "nova-compute"}}).expect(200)
        self.assertEqual(self.drain("a")["moves"][0]["to"], "c")
        self.update("c", "aggregates", [uuid_of("theirs")])
        generation = self.call("GET", "/allocations/" + VM)["consumer_generation"]
        self.server.patch("/v1/workloads/" + VM, {"member_of": ["!" + uuid_of("theirs")]}).expect(200)
        self.assertEqual((self.drain("a")["moves"], self.call("GET", "/allocations/" + VM)["consumer_generation"]),
                         ([], generation))
        self.server.patch("/v1/workloads/" + VM, {"properties": {"berth:held": "it is in rescue"}}).expect(200)
        self.assertEqual(self.drain("a")["stranded"], {VM: "it is in rescue"})
        self.server.patch("/v1/nodes/a", {"labels": {"berth/down": "nova-compute"}}).expect(200)
        self.server.patch("/v1/workloads/" + VM, {"properties": {"berth:held": None}, "member_of": None}).expect(200)
        self.assertEqual([move["why"] for move in self.drain("a")["moves"]], ["evacuate"])

    def test_a_name_is_unique_and_hides_no_uuid(self):
        self.claim("other", "a", VCPU=1).expect(204)
        self.server.patch("/v1/workloads/" + uuid_of("other"), {"name": "taken"}).expect(200)
        self.server.patch("/v1/workloads/" + VM, {"name": "taken"}).expect(409)
        self.server.patch("/v1/workloads/" + VM, {"name": uuid_of("future")}).expect(400)


if __name__ == "__main__":
    unittest.main()
