"""Random writes to a Placement, of every kind that raises a generation and every kind that does not."""
from placement_client import uuid_of


class Churn:
    """`placement` is a PlacementClient."""

    def __init__(self, placement, rng):
        self.placement, self.rng = placement, rng
        self.hosts, self.vms, self.count = [], {}, 0
        for _ in range(5):
            self.add_host()

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def add_host(self):
        self.hosts.append(self.fresh("host"))
        self.placement.provider(self.hosts[-1], VCPU=8, MEMORY_MB=8)

    def remove_host(self):
        empty = [host for host in self.hosts if host not in self.vms.values()]
        if empty and len(self.hosts) > 3:
            self.hosts.remove(empty[0])
            self.placement.call("DELETE", "/resource_providers/" + uuid_of(empty[0])).expect(204)

    def claim(self, name):
        """Straight onto another host, which raises no generation on the one that it leaves."""
        host, size = self.rng.choice(self.hosts), self.rng.choice([1, 2, 4])
        generation = self.placement.call("GET", "/allocations/" + uuid_of(name)).json.get("consumer_generation")
        body = self.placement.claim_body(host, generation, VCPU=size, MEMORY_MB=size) | {"user_id": name}
        if self.placement.call("PUT", "/allocations/" + uuid_of(name), body).expect(204, 409).status == 204:
            self.vms[name] = host

    def delete(self):
        name = self.rng.choice(sorted(self.vms))
        del self.vms[name]
        self.placement.call("DELETE", "/allocations/" + uuid_of(name)).expect(204)

    def set_trait(self):
        trait = self.fresh("CUSTOM_T")
        self.placement.call("PUT", "/traits/" + trait).expect(201)
        self.placement.update(self.rng.choice(self.hosts), "traits", [trait])

    def set_aggregate_silently(self):
        headers = {"openstack-api-version": "placement 1.1", "content-type": "application/json"}
        self.placement.call("PUT", f"/resource_providers/{uuid_of(self.rng.choice(self.hosts))}/aggregates",
                            [uuid_of(self.fresh("aggregate"))], headers).expect(200)

    def rename(self):
        self.placement.call("PUT", "/resource_providers/" + uuid_of(self.rng.choice(self.hosts)),
                            {"name": self.fresh("renamed")}).expect(200)

    def step(self):
        changes = [lambda: self.claim(self.fresh("vm"))] * 6 + [
            self.add_host, self.remove_host, self.set_trait, self.set_aggregate_silently, self.rename,
            lambda: self.placement.set_totals(self.rng.choice(self.hosts), VCPU=self.rng.choice([2, 8]), MEMORY_MB=8)]
        if self.vms:
            changes += [self.delete, lambda: self.claim(self.rng.choice(sorted(self.vms)))] * 3
        self.rng.choice(changes)()
