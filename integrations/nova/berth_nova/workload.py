# mypy: disable-error-code="import"
"""Describes a RequestSpec as a berth workload."""
from typing import Any, Optional

from nova.scheduler import utils

from berth_nova.flavors import limits, properties
from berth_nova.names import is_name

# Devices, bandwidth and disk may come from providers that a ranking of hosts cannot tell apart, or from a volume.
HOST_RESOURCES = ("VCPU", "PCPU", "MEMORY_MB")


def field(nova_object: Any, name: str) -> Any:
    """Reading a field that is not set would raise, or query the database."""
    return getattr(nova_object, name) if name in nova_object else None


def resources(spec: Any) -> dict[str, int]:
    """Nova's own sum knows of pinned CPUs, emulator threads and overrides. Bare metal has only a custom class."""
    asked = utils.ResourceRequest.from_request_spec(spec).merged_resources()
    amounts = {name: amount for name, amount in asked.items() if amount > 0 and name != "DISK_GB"}
    return {name: amounts[name] for name in HOST_RESOURCES if name in amounts} or amounts


def workload_class(spec: Any, extra_specs: dict[str, str], hint: Optional[str]) -> Optional[str]:
    """The operator's flavor outranks the tenant's hint. A bad name is dropped: a refusal would lift every limit."""
    hinted = (field(spec, "scheduler_hints") or {}).get(hint) if hint else None
    name = extra_specs.get("berth:class") or (hinted[0] if hinted else None)
    return name if is_name(name) else None


def describe(spec: Any, class_hint: Optional[str]) -> dict[str, Any]:
    """Traits, zones and server groups are left out, since Nova has applied them."""
    extra_specs = field(spec.flavor, "extra_specs") or {}
    return {
        "name": spec.instance_uuid,
        "resources": resources(spec),
        "class": workload_class(spec, extra_specs, class_hint),
        "project": field(spec, "project_id") or None,
        "properties": properties(extra_specs),
        **limits(extra_specs),
    }
