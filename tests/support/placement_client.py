"""A small client of Placement's API, at its latest microversion."""
import uuid

from server import ServerTest

HEADERS = {"openstack-api-version": "placement 1.39", "content-type": "application/json", "accept": "application/json"}


def uuid_of(name):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))


class PlacementCalls:
    """Providers, aggregates and consumers go by names here, from which their UUIDs follow."""

    def call(self, method, path, body=None, headers=HEADERS):
        return self.server.request(method, path, body, headers)

    def provider(self, name, parent=None, traits=(), aggregates=(), **totals):
        body = {"name": name, "uuid": uuid_of(name), "parent_provider_uuid": parent and uuid_of(parent)}
        self.call("POST", "/resource_providers", body).expect(200)
        self.set_totals(name, **totals)
        if traits:
            self.update(name, "traits", list(traits))
        if aggregates:
            self.update(name, "aggregates", [uuid_of(aggregate) for aggregate in aggregates])

    def generation(self, name):
        return self.call("GET", f"/resource_providers/{uuid_of(name)}").expect(200)["generation"]

    def update(self, name, part, value):
        body = {part: value, "resource_provider_generation": self.generation(name)}
        self.call("PUT", f"/resource_providers/{uuid_of(name)}/{part}", body).expect(200)

    def set_totals(self, name, **totals):
        self.update(name, "inventories", {resource: {"total": total} for resource, total in totals.items()})

    def usages(self, name):
        return self.call("GET", f"/resource_providers/{uuid_of(name)}/usages").expect(200)["usages"]

    def claim_body(self, provider, generation=None, **amounts):
        return {"allocations": {uuid_of(provider): {"resources": amounts}} if amounts else {}, "project_id": "p",
                "user_id": "u", "consumer_generation": generation, "consumer_type": "INSTANCE"}

    def claim(self, consumer, provider, generation=None, **amounts):
        return self.call("PUT", f"/allocations/{uuid_of(consumer)}", self.claim_body(provider, generation, **amounts))

    def candidates(self, query):
        return self.call("GET", "/allocation_candidates?" + query)


class PlacementClient(PlacementCalls):
    def __init__(self, server):
        self.server = server


class PlacementTest(PlacementCalls, ServerTest):
    pass
