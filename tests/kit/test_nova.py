"""Nova's real scheduler classes against berth: with the plugin, and beside the `nova` chain."""
from nova_cloud import WITH_PLUGIN, Cloud, new_uuid, request

import hashlib
import logging
import random
import socket
import time
import unittest

from server import PATIENCE, ROOT, Server, ServerTest

MATRIX = {"classes": ["web", "hog", "mild"], "slowdown": [[1, 1.8, 1.001], [1.1, 1.5, 1], [1, 1, 1]]}
WEB = {"berth:class": "web"}


class Plugin(ServerTest):
    def cloud(self, scheduling=WITH_PLUGIN, neighbour="hog", **options):
        """Nova alone prefers `big`, which has a neighbour."""
        cloud = Cloud(self, self.server, scheduling, **{"timeout": PATIENCE} | options)
        cloud.add_host("small")
        cloud.add_host("big", totals=(40, 81920, 1200))
        self.server.put("/v1/matrices/default", MATRIX).expect(201)
        cloud.run("big", neighbour)
        return cloud

    def held(self, consumer):
        shown = self.server.get("/v1/workloads/" + consumer).expect(200)
        return shown["node"].removesuffix(".example"), shown["class"]

    def rank_calls(self):
        return self.server.log.count("POST /v1/rank")

    def test_nova_alone_takes_the_harmful_neighbour(self):
        self.assertEqual(self.cloud({}).boot(request(WEB)), ["big"])

    def test_the_choice_moves_away_and_the_claim_has_its_class(self):
        spec = request(WEB)
        self.assertEqual(self.cloud().boot(spec), ["small"])
        self.assertEqual(self.held(spec.instance_uuid), ("small", "web"))
        self.assertEqual(self.rank_calls(), 1)

    def test_ranking_claims_nothing(self):
        cloud = self.cloud()
        before = self.server.state()
        self.assertEqual(cloud.order(request(WEB)), ["small", "big"])
        self.assertEqual(self.server.state(), before)

    def test_a_tiny_harm_is_no_full_vote(self):
        self.assertEqual(self.cloud(neighbour="mild").boot(request(WEB)), ["big"])

    def test_each_instance_is_ranked_once_and_sees_the_earlier_ones(self):
        instances = [new_uuid(), new_uuid()]
        spec = request({"berth:class": "hog"}, num_instances=2)
        self.assertEqual(self.cloud(neighbour="mild").boot(spec, instances), ["big", "small"])
        self.assertEqual([self.held(instance)[1] for instance in instances], ["hog", "hog"])
        self.assertEqual(self.rank_calls(), 2)

    def test_the_flavor_outranks_a_hint_and_a_bad_hint_is_dropped(self):
        cloud = self.cloud()
        for extra_specs, hint, expected in (({}, "web", "web"), (WEB, "mild", "web"), ({}, "x" * 300, None)):
            spec = request(extra_specs, {"berth:class": [hint]})
            with self.assertNoLogs("berth_nova", "WARNING"):
                cloud.boot(spec)
            self.assertEqual(self.held(spec.instance_uuid)[1] or None, expected)

    def test_the_class_survives_a_migration_and_its_revert(self):
        cloud, spec, migration = self.cloud(), request(WEB), new_uuid()
        cloud.boot(spec)
        self.assertTrue(cloud.placement.move_allocations(cloud.context, spec.instance_uuid, migration))
        spec.ignore_hosts = ["small"]
        self.assertEqual(cloud.boot(spec.obj_clone()), ["big"])
        self.assertEqual([self.held(spec.instance_uuid), self.held(migration)], [("big", "web"), ("small", "web")])
        self.assertTrue(cloud.placement.move_allocations(cloud.context, migration, spec.instance_uuid))
        self.assertEqual(self.held(spec.instance_uuid), ("small", "web"))

    def test_a_limit_drops_a_host_but_not_for_a_rebuild(self):
        cloud, limited = self.cloud(), WEB | {"berth:max_slowdown": "1.2"}
        self.assertEqual(cloud.order(request(limited)), ["small"])
        self.assertEqual(cloud.order(request(limited, {"_nova_check_type": ["rebuild"]})), ["big", "small"])
        self.assertEqual(self.rank_calls(), 1)

    def test_hosts_that_berth_cannot_judge_are_kept(self):
        cloud = self.cloud()
        cloud.add_host("stranger", known=False)
        self.assertEqual(cloud.order(request(WEB)), ["small", "stranger", "big"])
        # Nova falls back to VCPU where a host reports no PCPU.
        self.assertEqual(len(cloud.order(request(WEB | {"hw:cpu_policy": "dedicated"}))), 3)

    def test_disk_has_no_say(self):
        cloud = self.cloud()
        self.assertEqual(cloud.order(request(WEB, root_gb=5000)), ["small", "big"])
        self.assertEqual(cloud.boot(request(WEB, root_gb=5000, is_bfv=True)), ["small"])

    def test_a_boot_succeeds_when_the_rank_call_times_out(self):
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        cloud = self.cloud(url=f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.2)
        spec, began = request(WEB), time.monotonic()
        with self.assertLogs("berth_nova", "WARNING") as logged:
            self.assertEqual(cloud.boot(spec), ["big"])
        self.assertLess(time.monotonic() - began, 30)
        self.assertEqual(len(logged.records), 1)
        self.assertEqual(self.held(spec.instance_uuid)[0], "big")

    def test_a_boot_succeeds_when_berth_refuses_the_call(self):
        with self.assertLogs("berth_nova", "WARNING") as logged:
            self.assertEqual(self.cloud(chain="defualt").boot(request(WEB)), ["big"])
        self.assertIn("no chain", logged.output[0])

    def test_the_external_route_reads_a_real_spec(self):
        self.cloud({})
        body = {"spec": request(WEB).obj_to_primitive(), "weights": {"big": 3, "small": 2.4},
                "hosts": [{"host": host, "hypervisor_hostname": host + ".example"} for host in ("big", "small")]}
        self.assertEqual(self.server.post("/scheduler/nova/external", body).json, {"hosts": ["small", "big"]})


class Token(unittest.TestCase):
    def test_the_plugin_sends_it(self):
        digest = hashlib.sha256(b"secret").hexdigest()
        config = f"[api]\nauth_strategy = token\n[token:t]\nrole = scheduler\nsha256 = {digest}\n"
        server = self.enterContext(Server(config))
        cloud = Cloud(self, server, WITH_PLUGIN, token="secret", timeout=PATIENCE)
        cloud.add_host("only", known=False)
        with self.assertNoLogs("berth_nova", "WARNING"):
            self.assertEqual(cloud.order(request(WEB)), ["only"])
        server.wait_for_log("t POST /v1/rank 200")


class Chain(unittest.TestCase):
    SCHEDULING = {
        "enabled_filters": ["AggregateInstanceExtraSpecsFilter", "AggregateMultiTenancyIsolation"],
        "weight_classes": ["nova.scheduler.weights." + name
                           for name in ("ram.RAMWeigher", "cpu.CPUWeigher", "disk.DiskWeigher")],
    }
    OPERATORS = "= == != >= <= s== s!= s< s<= s> s>= <in> <all-in> <or>".split()

    def random_cloud(self, server, rng):
        cloud = Cloud(self, server, self.SCHEDULING)
        multipliers = ["-1", "0", "0.5", " 2", "1e1", "much"]
        choices = {f"{kind}_weight_multiplier": multipliers for kind in ("ram", "cpu", "disk")}
        choices |= {"tier": ["1", "2.0", "10", "2, 12"], "filter_tenant_id": ["a", "a, b", "c"]}
        aggregates = [cloud.add_aggregate({key: rng.choice(values) for key, values in choices.items()
                                           if rng.random() < 0.5}) for _ in range(6)]
        for number in range(rng.randint(2, 30)):
            totals = (rng.choice([16, 64, 192]), rng.choice([32768, 262144]), rng.choice([500, 4000]))
            ratios = (rng.choice([1, 2.5, 4]), rng.choice([1, 1.5]), rng.choice([1, 2]))
            reserved = (rng.choice([0, 2]), rng.choice([0, 512]), rng.choice([0, 20]))
            used = [rng.randrange(int((total - held) * ratio)) for total, held, ratio in zip(totals, reserved, ratios)]
            cloud.add_host(f"h{number}", totals, ratios, reserved, used, rng.sample(aggregates, rng.randint(0, 3)))
        return cloud

    def compare(self, cloud, extra_specs, project):
        spec = request(extra_specs, project=project)
        passed = cloud.hosts.get_filtered_hosts(cloud.states(), spec, 0)
        weights = {host.obj.nodename: host.weight for host in cloud.hosts.get_weighed_hosts(passed, spec)}
        workload = {"resources": {"VCPU": 1}, "project": project, "properties": extra_specs}
        ranked = cloud.server.post("/v1/rank?chain=nova", {"workload": workload}).expect(200)["nodes"]
        self.assertCountEqual([entry["node"] for entry in ranked], weights)
        # Nova does not weigh a lone host.
        if len(ranked) < 2:
            return 0
        for entry in ranked:
            self.assertAlmostEqual(-entry["cost"], weights[entry["node"]], delta=1e-4)
        self.assertAlmostEqual(weights[ranked[0]["node"]], max(weights.values()), delta=1e-4)
        return len(ranked)

    def test_it_agrees_with_nova_on_random_fleets(self):
        # Nova warns of every multiplier that is no number.
        logging.disable(logging.WARNING)
        self.addCleanup(logging.disable, logging.NOTSET)
        compared = 0
        for seed in range(20):
            with Server((ROOT / "etc/chains/nova.conf").read_text()) as server:
                rng = random.Random(seed)
                cloud = self.random_cloud(server, rng)
                requirements = [f"{operator} {rng.choice(['1', '2', '10'])}" for operator in self.OPERATORS]
                requirements += ["10", "<or> 3 <or> 12", "<all-in> 1 2", ">="]
                keys = ["tier", "aggregate_instance_extra_specs:tier"]
                for extra_specs in [{}, {"hw:tier": "9"}] + [{rng.choice(keys): text} for text in requirements]:
                    with self.subTest(seed=seed, extra_specs=extra_specs):
                        compared += self.compare(cloud, extra_specs, rng.choice("abd"))
        self.assertGreater(compared, 500)


if __name__ == "__main__":
    unittest.main()
