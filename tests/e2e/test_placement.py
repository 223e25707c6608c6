"""Faults reported against Placement, and what its own cases leave out."""
import math
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from placement_client import HEADERS, PlacementTest, uuid_of


def device_groups(count, policy="none"):
    return "&".join(f"resources{group + 1}=PGPU:1" for group in range(count)) + f"&group_policy={policy}"


class WideTrees(PlacementTest):
    # Far below the 8! steps of a blind search, so the limit stands in for a clock.
    config = "[placement]\nwork_limit = 20000"

    def add_host(self, name, devices=8):
        self.provider(name, VCPU=8)
        for device in range(devices):
            self.provider(f"{name}-{device}", name, PGPU=1)

    def test_many_groups_are_answered_at_once(self):
        self.add_host("h")
        for policy in ("none", "isolate"):
            for groups, expected in ((6, 1000), (8, 1000), (9, 0)):
                reply = self.candidates(device_groups(groups, policy) + "&limit=1000").expect(200)
                found = reply["allocation_requests"]
                self.assertEqual(len({str(candidate["mappings"]) for candidate in found}), expected)
                self.assertTrue(all(len(candidate["allocations"]) == groups for candidate in found))

    def test_devices_that_lack_a_trait_do_not_make_the_search_blind(self):
        self.add_host("h", 24)
        self.update("h-0", "traits", ["HW_CPU_X86_AVX"])
        query = device_groups(24) + "&required1=HW_CPU_X86_AVX&required2=HW_CPU_X86_AVX"
        self.assertEqual(self.candidates(query).expect(200)["allocation_requests"], [])

    def test_beyond_the_work_limit_is_a_clear_error(self):
        self.add_host("h")
        self.assertEqual(len(self.candidates(device_groups(3)).expect(200)["allocation_requests"]), math.perm(8, 3))
        self.assertEqual(self.candidates(device_groups(8)).expect(400).error["code"], "berth.work_limit")

    def test_a_limit_gives_every_root_a_turn(self):
        for host, devices in enumerate((8, 8, 2, 8)):
            self.add_host(f"h{host}", devices)
        reply = self.candidates(device_groups(2) + "&limit=14").expect(200)
        summaries = reply["provider_summaries"]
        roots = Counter(summaries[next(iter(candidate["allocations"]))]["root_provider_uuid"]
                        for candidate in reply["allocation_requests"])
        self.assertEqual([roots[uuid_of(f"h{host}")] for host in range(4)], [4, 4, 2, 4])
        self.assertEqual(len(summaries), 30)


class Claims(PlacementTest):
    def test_an_overfull_host_takes_only_writes_that_do_not_raise_its_use(self):
        self.provider("h", VCPU=16)
        for consumer in range(8):
            self.claim(f"c{consumer}", "h", VCPU=2).expect(204)
        self.set_totals("h", VCPU=4)
        self.claim("c0", "h", 1, VCPU=2).expect(204)
        self.claim("c0", "h", 2, VCPU=3).expect(409)
        self.claim("c0", "h", 2, VCPU=1).expect(204)
        with ThreadPoolExecutor(8) as pool:
            raced = list(pool.map(lambda n: self.claim(f"c{n}", "h", 1, VCPU=1 + 2 * (n % 2)).status, range(1, 8)))
        self.assertEqual(raced, [409, 204, 409, 204, 409, 204, 409])
        self.assertEqual(self.usages("h"), {"VCPU": 12})

    def test_a_failed_first_claim_leaves_nothing_behind(self):
        self.provider("h", VCPU=2)
        generation = self.generation("h")
        self.claim("c", "h", VCPU=3).expect(409)
        self.claim("c", "nowhere", VCPU=1).expect(400)
        self.claim("c", "h").expect(204)
        self.assertEqual((self.generation("h"), self.server.list("workloads")), (generation, []))
        self.claim("c", "h", VCPU=2).expect(204)

    def test_summaries_follow_claims(self):
        self.provider("h", VCPU=4)
        for used in range(3):
            summary = self.candidates("resources=VCPU:1")["provider_summaries"][uuid_of("h")]
            self.assertEqual(summary["resources"], {"VCPU": {"capacity": 4, "used": used}})
            self.claim(f"c{used}", "h", VCPU=1).expect(204)

    def test_renaming_a_class_takes_its_allocations_along(self):
        self.call("PUT", "/resource_classes/CUSTOM_OLD").expect(201)
        self.provider("h", CUSTOM_OLD=4)
        self.claim("c", "h", CUSTOM_OLD=3).expect(204)
        old_version = HEADERS | {"openstack-api-version": "placement 1.6"}
        self.server.put("/resource_classes/CUSTOM_OLD", {"name": "CUSTOM_NEW"}, old_version).expect(200)
        self.server.kill()
        self.server.start()
        self.assertEqual(self.usages("h"), {"CUSTOM_NEW": 3})


class Trees(PlacementTest):
    def test_schedule_places_on_cells_devices_and_shared_disk(self):
        self.provider("disk", traits=["MISC_SHARES_VIA_AGGREGATE"], aggregates=["pool"], DISK_GB=100)
        self.provider("lonely", VCPU=64, VGPU=8)
        self.provider("h", aggregates=["pool"])
        for cell in "01":
            self.provider("numa" + cell, "h", VCPU=4)
        self.provider("gpu", "numa1", VGPU=1)
        body = {"name": "w", "resources": {"DISK_GB": 10}, "same_subtree": [["cpu", "gpu"]],
                "groups": {"cpu": {"resources": {"VCPU": 2}}, "gpu": {"resources": {"VGPU": 1}}}}
        placed = self.server.schedule(body).expect(201)
        expected = {"disk": {"DISK_GB": 10}, "numa1": {"VCPU": 2}, "gpu": {"VGPU": 1}}
        self.assertEqual((placed["node"], placed["allocations"]), ("h", expected))
        self.server.restart()
        self.server.schedule(body).expect(200)
        shown = self.server.get("/v1/workloads/w").json
        self.assertEqual(self.server.put("/v1/workloads/w", shown).expect(200).json, shown)
        self.server.schedule(body | {"name": "second"}).expect(409)

    def test_in_tree_does_not_bind_a_group_without_resources(self):
        self.provider("elsewhere", VCPU=1)
        self.provider("h", traits=["HW_NUMA_ROOT"], VCPU=4)
        query = f"resources_A=VCPU:2&required_B=HW_NUMA_ROOT&in_tree_B={uuid_of('elsewhere')}&same_subtree=_A,_B"
        self.assertEqual(len(self.candidates(query + "&group_policy=none")["allocation_requests"]), 1)

    def test_schedule_honours_aggregates(self):
        for name in "ab":
            self.provider(name, aggregates=[name + "-pool"], VCPU=8)
        for member_of, node in (([uuid_of("b-pool")], "b"), (["!" + uuid_of("b-pool")], "a")):
            self.assertEqual(self.server.schedule({"resources": {"VCPU": 1}, "member_of": member_of})["node"], node)


class BehindAProxy(PlacementTest):
    config = "[api]\nurl_prefix = /placement\n[oslo_middleware]\nenable_proxy_headers_parsing = true"

    def test_links_and_location_use_the_outer_address(self):
        outer = HEADERS | {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "cloud.example"}
        reply = self.server.post("/placement/resource_providers", {"name": "h", "uuid": uuid_of("h")}, outer)
        path = "/placement/resource_providers/" + uuid_of("h")
        self.assertEqual((reply.headers["location"], reply["links"][0]["href"]), ("https://cloud.example" + path, path))
        self.assertIn("versions", self.server.get("/placement").json)


if __name__ == "__main__":
    unittest.main()
