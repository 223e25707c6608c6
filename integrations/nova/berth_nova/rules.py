"""Nova's rules for moving an instance, as the fields of a berth workload."""
import re
from typing import Any, Optional

from berth_nova import flavors
from berth_nova.names import is_name, unique_name

HOST = "OS-EXT-SRV-ATTR:host"
NODE = "OS-EXT-SRV-ATTR:hypervisor_hostname"
# The others are passing states, or need the owner first.
MOVABLE = ("ACTIVE", "PAUSED", "SHUTOFF", "MIGRATING", "RESIZE", "BUILD", "REBUILD", "REBOOT", "HARD_REBOOT",
           "PASSWORD")
SCOPE = "aggregate_instance_extra_specs:"


def group_field(group: Any) -> dict[str, Any]:
    most = int(group["rules"].get("max_server_per_host", 1))
    return {"name": unique_name(group["name"], group["id"]), "policy": group["policy"],
            **({"max_per_domain": most} if most > 1 else {})}


def traits(extra_specs: dict[str, str], image: dict[str, Any]) -> list[str]:
    """A numbered group's trait may lie on any provider of the host, so only its presence can be asked for."""
    found = set()
    for key, value in [*extra_specs.items(), *image.items()]:
        match = re.fullmatch(r"trait([\w-]*):([A-Z0-9_]+)", key)
        if match and value == "required":
            found.add(match[2])
        elif match and value == "forbidden" and not match[1]:
            found.add("!" + match[2])
    # In the order in which berth shows them.
    return sorted(found - {"!" + trait for trait in found}, key=lambda trait: (trait[0] == "!", trait))


def values(text: str) -> set[str]:
    return {part.strip() for part in text.split(",")}


def membership(server: Any, required: list[str], aggregates: list[Any]) -> list[Any]:
    """Which of Nova's aggregate filters are on cannot be asked. So a rule counts if the present host meets it."""
    def tenants(aggregate: Any) -> set[str]:
        return {tenant for key, text in aggregate["metadata"].items() if key.startswith("filter_tenant_id")
                for tenant in values(text)}

    def is_isolated(aggregate: Any) -> bool:
        return any(key.startswith("trait:") and text == "required" and key[len("trait:"):] not in required
                   for key, text in aggregate["metadata"].items())

    present = [each for each in aggregates if server[HOST] in each["hosts"]]
    choices = [[each for each in aggregates if server["tenant_id"] in tenants(each)]]
    for spec in server["flavor"].get("extra_specs", {}):
        key = spec.removeprefix(SCOPE)
        met = {each["metadata"][key] for each in present if key in each["metadata"]}
        if ":" not in spec or spec != key:
            wanted = server["flavor"]["extra_specs"][spec]
            choices.append([each for each in aggregates if key in each["metadata"] and
                            (each["metadata"][key] in met or wanted in values(each["metadata"][key]))])
    binding = [sorted(each["uuid"] for each in choice) for choice in choices if any(each in present for each in choice)]
    confined = any(each in present for each in choices[0])
    barred = [each["uuid"] for each in aggregates if (is_isolated(each) and each not in present) or
              (not confined and tenants(each) and each not in choices[0])]
    return [uuids[0] if len(uuids) == 1 else uuids for uuids in binding] + ["!" + uuid for uuid in sorted(barred)]


def why_held(server: Any, group: Optional[Any]) -> Optional[str]:
    if server["status"] not in MOVABLE:
        return f"Nova cannot migrate it in the state {server['status']}"
    if group and group["policy"] == "affinity":
        return "Nova migrates no member of an affinity group"
    extra_specs = server["flavor"].get("extra_specs", {})
    if server["status"] != "SHUTOFF" and any(key in extra_specs for key in ("pci_passthrough:alias", "hw:pmem")):
        return "Nova cannot live-migrate its devices"
    return None


def workload_fields(server: Any, group: Optional[Any], image: dict[str, Any], aggregates: list[Any]) -> dict[str, Any]:
    """Nova does not show whether a zone was asked for, so every instance keeps to the one that it is in."""
    extra_specs = server["flavor"].get("extra_specs", {})
    required = traits(extra_specs, image)
    name, zone = extra_specs.get("berth:class"), server["OS-EXT-AZ:availability_zone"]
    limits = flavors.limits(extra_specs)
    return {"class": name if is_name(name) else None, "zone": zone if is_name(zone) else None,
            "required": required or None, "group": group and group_field(group),
            "member_of": membership(server, required, aggregates) or None,
            **{limit: limits.get(limit) for limit in flavors.LIMITS}}
