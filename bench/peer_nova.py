# mypy: disable-error-code="import"
"""Nova's default filters and weighers (Debian's python3-nova), on hosts that exist only in this process."""
import random
import statistics
import time
import uuid
from datetime import datetime, timezone
from typing import Any
from unittest import mock

# Nova's options would otherwise look up the outward route, for the default of `my_ip`.
with mock.patch("oslo_utils.netutils.get_my_ipv4", return_value="127.0.0.1"):
    from nova import conf, objects

    objects.register_all()
    from nova.scheduler import host_manager


class DetachedHostManager(host_manager.HostManager):  # type: ignore[misc]
    """Skips the three steps of its start that read a database."""

    def refresh_cells_caches(self) -> None:
        pass

    _init_aggregates = _init_instance_info = refresh_cells_caches


def host_state(number: int, guests: int) -> Any:
    state = host_manager.HostState(f"n{number}", f"n{number}", None)
    state.vcpus_total, state.vcpus_used = 64, 2 * guests
    state.total_usable_ram_mb, state.free_ram_mb = 262144, 262144 - 4096 * guests
    state.num_instances = guests
    state.cpu_allocation_ratio = state.ram_allocation_ratio = state.disk_allocation_ratio = 1.0
    state.supported_instances = [("x86_64", "kvm", "hvm")]
    state.service = {"disabled": False, "last_seen_up": datetime.now(timezone.utc)}
    return state


def boot_request() -> Any:
    spec = objects.RequestSpec(instance_uuid=str(uuid.uuid4()), scheduler_hints={})
    spec.flavor = objects.Flavor(vcpus=2, memory_mb=4096, extra_specs={})
    spec.image = objects.ImageMeta.from_dict({})
    for name, field in spec.fields.items():
        if field.nullable and name not in spec:
            setattr(spec, name, None)
    return spec


def ranking_ms(hosts: int, rounds: int = 5) -> float:
    """The median CPU time to filter and weigh all the hosts for one request."""
    conf.CONF(args=[], default_config_files=[], default_config_dirs=[])
    conf.CONF.set_override("service_down_time", 3600)  # No host sends a heartbeat meanwhile.
    manager, spec, rng = DetachedHostManager(), boot_request(), random.Random(1)
    states = [host_state(number, rng.randint(0, 8)) for number in range(hosts)]
    times = []
    for _ in range(rounds):
        began = time.process_time()
        ranked = manager.get_weighed_hosts(manager.get_filtered_hosts(states, spec), spec)
        times.append(1000 * (time.process_time() - began))
        if len(ranked) != hosts or ranked[0].obj.num_instances > min(state.num_instances for state in states):
            raise RuntimeError("Nova did not rank every host, the emptiest first")
    return statistics.median(times)
