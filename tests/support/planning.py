"""Small fleets, and plans on them."""
import uuid
from collections import Counter

from server import ServerTest, workload


def size(vcpus, gb, **others):
    return {"VCPU": vcpus, "MEMORY_MB": gb * 1024} | others


class PlanTest(ServerTest):
    config = ""

    def host(self, *names, resources=size(16, 64), **fields):
        for name in names:
            self.server.put(f"/v1/nodes/{name}", {"resources": resources} | fields).expect(200, 201)

    def aggregate(self, **metadata):
        made = str(uuid.uuid4())
        self.server.put(f"/v1/aggregates/{made}", {"metadata": metadata}).expect(200, 201)
        return made

    def run_on(self, where, *names, vcpus=1, **fields):
        for name in names:
            self.server.put(f"/v1/workloads/{name}", workload(name, vcpus, node=where, **fields)).expect(201)

    def plan(self, route="/v1/plans", **body):
        return self.server.post(route, body).expect(201).json

    def drain(self, name, **body):
        return self.plan(f"/v1/nodes/{name}/drain", **body)

    def apply(self, plan, query=""):
        return self.server.post(f"/v1/plans/{plan['id']}/apply{query}", None)

    def carry_out(self, route="/v1/plans", **body):
        plan = self.plan(route, **body)
        self.apply(plan).expect(200)
        return plan

    def report(self, plan, name, state, **fields):
        return self.server.put(f"/v1/plans/{plan['id']}/moves/{name}", {"state": state} | fields)

    def shown(self, plan):
        return self.server.get(f"/v1/plans/{plan['id']}").expect(200).json

    def states(self, plan):
        return {move["workload"]: move["state"] for move in self.shown(plan)["moves"]}

    def counts(self):
        return Counter(self.server.layout().values())


def targets(plan):
    return {move["workload"]: move["to"] for move in plan["moves"]}
