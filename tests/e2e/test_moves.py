import random
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from server import ServerTest, node, wait_until, workload


class Moves(ServerTest):
    config = ""

    def used(self, resource="VCPU"):
        return {each["name"]: each["resources"][resource]["used"] for each in self.server.list("nodes")}

    def record(self, name, where, vcpus=1, **fields):
        self.server.put(f"/v1/workloads/{name}", workload(name, vcpus, node=where) | fields).expect(201)

    def test_both_ends_are_held_across_a_crash_until_it_is_confirmed(self):
        self.server.add_nodes(node("a"), node("b"))
        self.record("w", "a", 2)
        self.assertEqual(self.server.post("/v1/workloads/w/move", None).expect(201)["node"], "b")
        self.server.kill()
        self.server.start()
        self.assertEqual(self.used(), {"a": 2, "b": 2})
        self.server.post("/v1/workloads/w/move", {"node": "b"}).expect(200)
        self.assertEqual(self.server.post("/v1/workloads/w/move/confirm", None).expect(200)["node"], "b")
        self.assertEqual(self.used(), {"a": 0, "b": 2})
        self.server.delete("/v1/workloads/w/move").expect(404)

    def test_two_of_an_anti_affinity_group_cannot_both_take_the_free_node(self):
        self.server.add_nodes(node("a"), node("b"), node("free"))
        for name in "ab":
            self.record(name, name, group={"name": "g", "policy": "anti-affinity"})
        for body in ({}, {"node": "free"}):
            with ThreadPoolExecutor(2) as pool:
                replies = list(pool.map(lambda name: self.server.post(f"/v1/workloads/{name}/move", body), "ab"))
            self.assertEqual(sorted(reply.status for reply in replies), [201, 409])
            self.assertEqual(self.used()["free"], 1)
            for name in "ab":
                self.server.delete(f"/v1/workloads/{name}/move")

    def test_a_resize_holds_the_larger_amounts_not_the_sum(self):
        self.server.add_nodes({"name": "a", "resources": {"VCPU": 2, "DISK_GB": 1024}})
        self.record("w", "a", resources={"VCPU": 1, "DISK_GB": 1024})
        before = self.server.get("/v1/workloads/w").json
        for body in ({"resources": {"VCPU": 2}}, {"node": "a", "resources": {"VCPU": 2, "DISK_GB": 1024}}):
            self.server.post("/v1/workloads/w/move", body).expect(201)
            self.assertEqual((self.used(), self.used("DISK_GB")), ({"a": 2}, {"a": 1024}))
            self.server.delete("/v1/workloads/w/move").expect(204)
            self.assertEqual(self.server.get("/v1/workloads/w").json, before)
        self.server.post("/v1/workloads/w/move", {"resources": {"VCPU": 3}}).expect(409)

    def test_a_move_that_is_not_confirmed_expires(self):
        self.server.reload("[moves]\ntimeout = 1")
        self.server.add_nodes(node("a"), node("b"))
        self.record("w", "a")
        self.server.post("/v1/workloads/w/move", {}).expect(201)
        self.server.restart()
        wait_until(lambda: self.used() == {"a": 1, "b": 0}, "the move to expire")
        self.server.post("/v1/workloads/w/move/confirm", None).expect(404)

    def test_use_equals_what_is_live_in_any_order_of_events(self):
        rng, nodes, live = random.Random(4), "abc", {}
        self.server.add_nodes(*(node(name, 6) for name in nodes))

        def held(state):
            return sum((Counter(dict(ends[:1])) | Counter(dict(ends[1:])) for ends in state.values()), Counter())

        for _ in range(300):
            name, end = rng.choice("uvwxyz"), (rng.choice(nodes), rng.randint(1, 4))
            path, ends = f"/v1/workloads/{name}", live.get(name, [])
            action = rng.choices(["grow", "confirm", "undo", "delete", "crash"], [20, 5, 5, 3, 1])[0]
            if action == "grow" and len(ends) < 2:
                body = {"node": end[0], "resources": {"VCPU": end[1]}}
                fits = max(held(live | {name: ends + [end]}).values()) <= 6
                reply = self.server.post(path + "/move", body) if ends else self.server.put(path, body)
                reply.expect(201 if fits else 409)
                live |= {name: ends + [end]} if fits else {}
            elif action in ("confirm", "undo"):
                confirms = action == "confirm"
                method, route = ("POST", "/move/confirm") if confirms else ("DELETE", "/move")
                reply = self.server.request(method, path + route)
                reply.expect(*((200, 204) if len(ends) == 2 else (404,)))
                live |= {name: [ends[confirms]]} if len(ends) == 2 else {}
            elif action == "delete":
                self.server.delete(path).expect(204 if live.pop(name, None) else 404)
            elif action == "crash":
                self.server.kill()
                self.server.start()
            self.assertEqual(+Counter(self.used()), held(live))


if __name__ == "__main__":
    unittest.main()
