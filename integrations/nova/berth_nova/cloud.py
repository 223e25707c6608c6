# mypy: disable-error-code="import"
"""Calls Nova and Glance with the Keystone login of [berth]."""
from typing import Any, Iterator, Optional
from urllib.parse import parse_qsl, urlsplit

from keystoneauth1 import exceptions
from oslo_config import cfg

from berth_nova.client import BerthError, Client

REGION = cfg.StrOpt("region", help="The region of Nova's endpoint, if the catalog has several.")
# From this version Nova's scheduler checks a named host, and cannot be forced past its filters.
VERSION = "2.68"


class Cloud:
    """Threads may share one."""

    def __init__(self, client: Client, region: Optional[str]) -> None:
        if client.keystone is None:
            raise BerthError("asking Nova needs [berth] auth_type and its options")
        self._client = client
        self._region = region

    def _request(self, service: str, method: str, path: str, version: str = VERSION, **arguments: Any) -> Any:
        endpoint = {"service_type": service, "interface": ["internal", "public"], "region_name": self._region}
        reply = self._client.session.request(path, method, auth=self._client.keystone, endpoint_filter=endpoint,
                                             headers={"OpenStack-API-Version": "compute " + version}, **arguments)
        return reply.json() if reply.content else None

    def nova(self, method: str, path: str, **arguments: Any) -> Any:
        return self._request("compute", method, path, **arguments)

    def each(self, path: str, key: str, **query: str) -> Iterator[Any]:
        """Through all the pages. A link's own address may be one that only Nova's proxy knows."""
        while True:
            page = self.nova("GET", path, params=query)
            yield from page[key]
            following = [link["href"] for link in page.get(key + "_links", []) if link["rel"] == "next"]
            if not following:
                return
            query = query | {"marker": dict(parse_qsl(urlsplit(following[0]).query))["marker"]}

    def server_groups(self) -> list[Any]:
        groups: list[Any] = []
        while page := self.nova("GET", "/os-server-groups",
                                params={"all_projects": "true", "offset": len(groups)})["server_groups"]:
            groups += page
        return groups

    def image(self, image_id: str) -> dict[str, Any]:
        """Empty if it has been deleted."""
        try:
            return dict(self._request("image", "GET", "/v2/images/" + image_id))
        except exceptions.NotFound:
            return {}

    def host_of(self, node: str) -> Optional[str]:
        """Providers are named after hypervisors, but a migration names the service's host."""
        try:
            found = self.nova("GET", "/os-hypervisors/detail", params={"hypervisor_hostname_pattern": node})
        except exceptions.NotFound:
            return None
        return next((str(each["service"]["host"]) for each in found["hypervisors"]
                     if each["hypervisor_hostname"] == node), None)

    def disable(self, host: str, reason: str) -> None:
        for service in self.each("/os-services", "services", host=host, binary="nova-compute"):
            if service["status"] == "enabled":
                self.nova("PUT", "/os-services/" + service["id"],
                          json={"status": "disabled", "disabled_reason": reason})
