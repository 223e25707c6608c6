"""A stand-in for Keystone, Nova and Glance that claims as Nova does. tests/cloud has the real ones."""
import json
import threading
import time
from urllib.parse import parse_qsl, urlsplit

from mock_http import MockServer
from placement_client import uuid_of

NODE = "OS-EXT-SRV-ATTR:hypervisor_hostname"
TASK = "OS-EXT-STS:task_state"


class MockNova(MockServer):
    """`placement` is a PlacementClient. Each list has one entry a page. A migration ends at once, unless `is_slow`."""

    def __init__(self, placement, hosts="abc"):
        super().__init__(self.answer)
        self.placement = placement
        self.lock = threading.RLock()
        self.servers, self.images, self.groups, self.aggregates = {}, {}, [], []
        self.services = {name: {"id": name, "binary": "nova-compute", "host": name + "-host", "status": "enabled",
                                "zone": "z", "state": "up", "forced_down": False} for name in hosts}
        self.migrations, self.actions, self.requests = [], [], []
        self.version, self.roles, self.silent_hosts, self.fails_lists = "2.93", ["admin"], "", False
        self.is_slow = self.leaks = self.drops_requests = False

    def config(self, password="right"):
        return (f"[nova]\nauth_url = {self.url}\nusername = berth\npassword = {password}\nproject_name = admin\n"
                "default_domain_id = default\ninterval = 0.1\n")

    def boot(self, name, where, vcpus=2, specs=None, **fields):
        with self.lock:
            self.placement.claim(name, where, VCPU=vcpus).expect(204)
            self.servers[uuid_of(name)] = {
                "id": uuid_of(name), "name": name, "status": "ACTIVE", TASK: None, NODE: where, "tenant_id": "p",
                "image": "", "created": "2026-01-01T10:00:00Z", "OS-EXT-AZ:availability_zone": "z",
                "OS-EXT-STS:power_state": 1,
                "flavor": {"original_name": "f", "vcpus": vcpus, "extra_specs": specs or {}}}
            return self.change(name, **fields)

    def change(self, name, /, age=0, **fields):
        with self.lock:
            updated = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - age))
            self.servers[uuid_of(name)].update(fields, updated=updated)
            return self.servers[uuid_of(name)]

    def answer(self, method, target, headers, body):
        parts, query = urlsplit(target).path.strip("/").split("/"), dict(parse_qsl(urlsplit(target).query))
        with self.lock:
            if parts == ["v3", "auth", "tokens"]:
                return self.log_in(json.loads(body))
            self.requests.append((method, target, headers["openstack-api-version"]))
            if "admin" not in self.roles and parts != ["v2.1"]:
                return 403, {"forbidden": {"message": "Policy doesn't allow this to be performed."}}
            if parts[0] == "v2":
                return 200, self.images[parts[2]]
            if method == "GET":
                return self.read(parts[1:], query)
            if method == "PUT":
                self.services[parts[2]].update(json.loads(body))
                return 200, None
            if method == "DELETE":
                self.actions.append((self.servers[parts[2]]["name"], "abort"))
                self.end(self.migrations[int(parts[4])], "cancelled")
                return 202, None
            return self.act(self.servers[parts[2]], *json.loads(body).popitem())

    def log_in(self, body):
        if body["auth"]["identity"]["password"]["user"]["password"] != "right":
            return 401, {"error": {"message": "The request you have made requires authentication."}}
        catalog = [{"type": kind, "endpoints": [{"interface": "public", "url": self.url + path}]}
                   for kind, path in (("compute", "/v2.1"), ("image", ""))]
        return 201, {"token": {"catalog": catalog, "roles": [{"name": role} for role in self.roles]}}, {
            "X-Subject-Token": "admin"}

    def list_servers(self, query):
        if self.silent_hosts and self.fails_lists and set(query) != {"all_tenants"}:
            return 500, {"computeFault": {"message": "Cell is not responding"}}
        rest = [uuid for uuid, server in sorted(self.servers.items())
                if uuid > query.get("marker", "") and server[NODE] not in self.silent_hosts and
                server["updated"] >= query.get("changes-since", "")]
        size = 100 if self.fails_lists else 1
        links = [{"rel": "next", "href": "http://proxy.invalid/?marker=" + rest[0]}] if len(rest) > size else []
        return 200, {"servers": [self.servers[uuid] for uuid in rest[:size]], "servers_links": links}

    def read(self, parts, query):
        if parts == ["servers", "detail"]:
            return self.list_servers(query)
        if parts[:1] == ["servers"]:
            return (200, {"server": self.servers[parts[1]]}) if parts[1] in self.servers else (404, {})
        services = [{"binary": "nova-compute", "host": each["host"], "status": "UNKNOWN"} if name in self.silent_hosts
                    else each for name, each in self.services.items()]
        return 200, {
            "version": {"version": self.version}, "aggregates": self.aggregates,
            "hypervisors": [{"id": uuid_of(name), "service": each} for name, each in self.services.items()],
            "services": [each for each in services if query.get("host", each["host"]) == each["host"]],
            "migrations": [each for each in self.migrations[::-1]
                           if each["instance_uuid"] == query.get("instance_uuid")],
            "server_groups": self.groups[int(query.get("offset", 0)):][:1]}

    def act(self, server, action, arguments):
        if self.drops_requests:
            return 504, b"Gateway Timeout"
        self.actions.append((server["name"], action))
        if action == "confirmResize":
            self.end([each for each in self.migrations if each["instance_uuid"] == server["id"]][-1], "confirmed")
            return 204, None
        if server.get("refuses") or (action == "os-migrateLive" and server["status"] == "SHUTOFF"):
            return 409, {"conflictingRequest": {"message": "it is in the wrong state", "code": 409}}
        migration = {"id": len(self.migrations), "uuid": uuid_of(f"migration {len(self.migrations)}"),
                     "status": "running",
                     "instance_uuid": server["id"], "source_node": server[NODE], "dest_compute": arguments["host"],
                     "migration_type": "migration" if action == "migrate" else "live-migration"}
        self.migrations.append(migration)
        self.hand_over(server["id"], migration["uuid"], server[NODE], server["flavor"]["vcpus"])
        self.placement.call("PUT", "/allocations/" + server["id"], self.placement.claim_body(
            arguments["host"].removesuffix("-host"), VCPU=server["flavor"]["vcpus"])).expect(204)
        server[TASK] = "migrating"
        if action == "migrate":
            migration["status"] = "finished"
            server.update({"status": "VERIFY_RESIZE", TASK: None})
        elif not self.is_slow:
            self.end(migration, server.get("ends", "completed"))
        return 202, None

    def hand_over(self, giver, taker, node, vcpus):
        def generation(uuid):
            return self.placement.call("GET", "/allocations/" + uuid).json.get("consumer_generation")
        claim = self.placement.claim_body(node, generation(taker), VCPU=vcpus)
        if generation(taker) is None and taker not in self.servers:
            claim["consumer_type"] = "MIGRATION"
        self.placement.call("POST", "/allocations", {giver: self.placement.claim_body(None, generation(giver)),
                                                     taker: claim}).expect(204)

    def end(self, migration, status):
        with self.lock:
            server = self.servers[migration["instance_uuid"]]
            migration["status"] = status
            server.update({TASK: None, "status": "SHUTOFF" if status == "confirmed" else server["status"]})
            if status not in ("completed", "confirmed"):
                return self.hand_over(migration["uuid"], server["id"], server[NODE], server["flavor"]["vcpus"])
            server[NODE] = migration["dest_compute"].removesuffix("-host")
            if not self.leaks:
                self.placement.call("DELETE", "/allocations/" + migration["uuid"]).expect(204)
