"""A client for Placement's API, and a small fleet that has everything which is hard to copy."""
import json
import os
import urllib.error
import urllib.request
import uuid

NOAUTH = "[api]\nauth_strategy = noauth2\n"


def forget_credentials():
    """Keeps the commands under test from logging in to the developer's own cloud."""
    for name in [name for name in os.environ if name.startswith("OS_")]:
        del os.environ[name]


def uid(name):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))


class Placement:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, method, path, body=None, version=39, expect=(200, 201, 204)):
        headers = {"x-auth-token": "admin", "openstack-api-version": f"placement 1.{version}",
                   "accept": "application/json", "content-type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        try:
            response = self._opener.open(urllib.request.Request(self.url + path, data, headers, method=method))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            text = response.read()
        if response.status not in expect:
            raise AssertionError(f"{method} {path} -> {response.status} {text}")
        return json.loads(text) if text else None

    def set(self, name, **parts):
        path = "/resource_providers/" + uid(name)
        for part, value in parts.items():
            generation = self.call("GET", path)["generation"]
            self.call("PUT", f"{path}/{part}", {part: value, "resource_provider_generation": generation})

    def add(self, name, parent=None, **parts):
        body = {"name": name, "uuid": uid(name), "parent_provider_uuid": parent and uid(parent)}
        self.call("POST", "/resource_providers", body)
        self.set(name, **parts)

    def claim(self, name, shares, kind=None, **options):
        path = "/allocations/" + uid(name)
        body = {"allocations": {uid(provider): {"resources": amounts} for provider, amounts in shares.items()},
                "project_id": "project", "user_id": "user",
                "consumer_generation": self.call("GET", path).get("consumer_generation")}
        self.call("PUT", path, body | ({"consumer_type": kind} if kind else {}), 39 if kind else 37, **options)

    def populate(self):
        for path in ("traits/CUSTOM_FAST", "traits/CUSTOM_UNUSED", "resource_classes/CUSTOM_FPGA"):
            self.call("PUT", "/" + path)
        rack = [uid("rack")]
        self.add("pool", inventories={"DISK_GB": {"total": 1000, "reserved": 10}},
                 traits=["MISC_SHARES_VIA_AGGREGATE"], aggregates=rack)
        self.add("nested", inventories={"MEMORY_MB": {"total": 8192, "allocation_ratio": 1.1}}, aggregates=rack)
        self.add("numa", "nested", inventories={"VCPU": {"total": 8}}, traits=["HW_CPU_X86_AVX2", "CUSTOM_FAST"])
        self.add("card", "numa", inventories={"CUSTOM_FPGA": {"total": 2}})
        self.add("overfull", inventories={"VCPU": {"total": 16}}, aggregates=rack + [uid("row")])
        self.claim("typed", {"nested": {"MEMORY_MB": 512}, "numa": {"VCPU": 2}, "card": {"CUSTOM_FPGA": 1},
                             "pool": {"DISK_GB": 20}}, "INSTANCE")
        self.claim("untyped", {"overfull": {"VCPU": 5}})
        self.claim("untyped", {"overfull": {"VCPU": 7}, "pool": {"DISK_GB": 5}})
        self.set("overfull", inventories={"VCPU": {"total": 4, "max_unit": 4, "step_size": 2}})

    def use_as_nova_does(self):
        """Ten requests or so, among them a provider with no UUID, a limit and a refusal."""
        made = self.call("POST", "/resource_providers", {"name": "unnamed"})
        self.call("GET", "/resource_providers/" + made["uuid"])
        for name in ("a", "b", "c"):
            self.add(name, inventories={"VCPU": {"total": 8}})
        self.call("GET", "/allocation_candidates?limit=2&resources=VCPU:1")
        self.call("GET", "/resource_providers")
        self.claim("new", {"a": {"VCPU": 2}})
        self.claim("new", {"a": {"VCPU": 99}}, expect=(409,))
