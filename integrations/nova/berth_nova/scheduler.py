# mypy: disable-error-code="import"
"""The filter and the weigher. Neither claims: Nova does, afterwards."""
import logging
from typing import Any, Iterable
from urllib.parse import urlencode

from nova.scheduler import filters, utils, weights
from oslo_config import cfg

from berth_nova import options, workload
from berth_nova.advice import Advice
from berth_nova.client import Client, within

LOG = logging.getLogger(__name__)
CONF = cfg.CONF
options.register(CONF)


class Adviser:
    def __init__(self) -> None:
        # Again, in case the files were read after the import: they may name an auth_section.
        options.register(CONF)
        self._client = Client(CONF)

    def advise(self, spec: Any, hosts: list[str]) -> Advice:
        """Asks once for each instance, and never raises, since that would fail the boot."""
        if not hosts or utils.request_is_rebuild(spec):
            return Advice()
        instance = workload.field(spec, "instance_uuid")
        # The spec is all that both hooks see, and it lasts for one request. Only its fields are ever serialised.
        asked_for, offered, advice = getattr(spec, "_berth_advice", (None, frozenset(), Advice()))
        if asked_for != instance or not offered.issuperset(hosts):
            try:
                advice = self._ask(spec, hosts)
            except Exception as error:
                LOG.warning("berth did not rank hosts for instance %s, so Nova's own order stands: %r", instance, error)
                advice = Advice()
            spec._berth_advice = (instance, frozenset(hosts), advice)
        return advice

    def _ask(self, spec: Any, hosts: list[str]) -> Advice:
        body = {"workload": workload.describe(spec, CONF.berth.class_hint), "nodes": hosts, "remember": True}
        path = "/v1/rank?" + urlencode({"chain": CONF.berth.chain})
        return within(CONF.berth.timeout, lambda: Advice.from_ranking(self._client.call("POST", path, body)))


class BerthFilter(filters.BaseHostFilter):  # type: ignore[misc]
    """Drops the hosts that berth's chain refuses. List it last, so that berth ranks only hosts that are left."""

    # Each instance of a request changes the neighbours of the next.
    run_filter_once_per_request = False
    RUN_ON_REBUILD = False

    def __init__(self) -> None:
        super().__init__()
        self._adviser = Adviser()

    def filter_all(self, filter_obj_list: Iterable[Any], spec_obj: Any) -> list[Any]:
        hosts = list(filter_obj_list)
        refused = self._adviser.advise(spec_obj, [host.uuid for host in hosts]).refused
        if refused:
            LOG.debug("berth refused %s", refused)
        return [host for host in hosts if host.uuid not in refused]


class BerthWeigher(weights.BaseHostWeigher):  # type: ignore[misc]
    """Takes berth's cost, times the multiplier, off each host's weight."""

    # With these bounds Nova's scaling changes nothing. Left open, it would make a full vote of the least difference.
    minval = 0.0
    maxval = 1.0

    def __init__(self) -> None:
        super().__init__()
        self._adviser = Adviser()

    def weight_multiplier(self, host_state: Any) -> float:
        return float(CONF.berth.weight_multiplier)

    def weigh_objects(self, weighed_obj_list: list[Any], weight_properties: Any) -> list[float]:
        hosts = [weighed.obj.uuid for weighed in weighed_obj_list]
        return [-penalty for penalty in self._adviser.advise(weight_properties, hosts).penalties(hosts)]

    def _weigh_object(self, host_state: Any, weight_properties: Any) -> float:
        """Nova requires it, but only its own `weigh_objects` calls it."""
        return 0.0
