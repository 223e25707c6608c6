"""A fleet that came through Placement's API, with nine days of history."""
import time

from history import DAY, HOUR
from placement_fleet import Placement, uid

CALM = {"cpu": 10, "cpu_wait": 0, "memory": 40}


class PastWeek:
    def __init__(self, server):
        self.server = server
        self.placement = Placement(server.port)
        self.now = int(time.time())
        self.storm = (self.now - 3 * DAY) // HOUR * HOUR

    def host(self, name, cores=8, ratio=8, memory_mb=65536, **fields):
        self.placement.add(name, inventories={"VCPU": {"total": cores, "allocation_ratio": ratio},
                                              "MEMORY_MB": {"total": memory_mb}})
        if fields:
            self.server.patch("/v1/nodes/" + uid(name), fields).expect(200)

    def vm(self, name, host, vcpus=2, memory_mb=4096, use=None, **span):
        self.placement.claim(name, {host: {"VCPU": vcpus, "MEMORY_MB": memory_mb}}, "INSTANCE")
        self.server.patch("/v1/workloads/" + uid(name), {"name": name}).expect(200)
        if use is not None:
            self.report([name], use, **span)

    def report(self, names, use, days=9, until=0, step=1800):
        """`use` is a dict of metrics, or makes one from a time. The samples end `until` seconds ago."""
        times = range(self.now - int(days * DAY), self.now - until + 1, step)
        samples = [{"workload": uid(name), "time": when, "metrics": use(when) if callable(use) else use}
                   for name in names for when in times]
        self.server.post("/v1/telemetry?wait=true", {"samples": samples}).expect(200)

    def in_storm(self, metrics, otherwise=CALM):
        return lambda when: metrics if self.storm <= when < self.storm + HOUR else otherwise

    def add_incident(self, host="h", victim="victim", hog="hog"):
        """For an hour three days ago, the hog wanted 12 of 8 cores, and the victim took 1.6 times as long."""
        self.host(host)
        self.vm(victim, host, 2, use=self.in_storm({"cpu": 25, "cpu_wait": 15, "memory": 40}))
        self.vm(hog, host, 12, use=self.in_storm({"cpu": 62, "cpu_wait": 38, "memory": 40}))

    def delete(self, name):
        self.placement.call("DELETE", "/allocations/" + uid(name))

    def migrate(self, name, to, succeeds=True):
        """As Nova does it: a migration's consumer holds the source while the instance claims its target."""
        held = self.placement.call("GET", "/allocations/" + uid(name))["allocations"]
        source = {provider: {"resources": each["resources"]} for provider, each in held.items()}

        def swap(giver, taker):
            self.placement.call("POST", "/allocations", {uid(consumer): {
                "allocations": allocations, "project_id": "project", "user_id": "user", "consumer_type": "INSTANCE",
                "consumer_generation": self.placement.call("GET", "/allocations/" + uid(consumer)).get(
                    "consumer_generation")} for consumer, allocations in ((giver, {}), (taker, source))})
        swap(name, "migration of " + name)
        self.placement.claim(name, {to: next(iter(source.values()))["resources"]}, "INSTANCE")
        self.delete("migration of " + name) if succeeds else swap("migration of " + name, name)
