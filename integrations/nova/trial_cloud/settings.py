"""The configuration files of the trial cloud."""
from pathlib import Path

INSTANCE_SYNC_SECONDS = 5
FILTERS = ("ComputeFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter,"
           "AggregateMultiTenancyIsolation")
PASTE = """
[pipeline:compute]
pipeline = faults authtoken context application

[composite:osapi_compute]
use = call:nova.api.openstack.urlmap:urlmap_factory
/v2.1 = compute

[filter:faults]
paste.filter_factory = nova.api.openstack:FaultWrapper.factory

[filter:authtoken]
paste.filter_factory = keystonemiddleware.auth_token:filter_factory

[filter:context]
paste.filter_factory = nova.api.auth:NovaKeystoneContext.factory

[app:application]
paste.app_factory = nova.api.openstack.compute:APIRouterV21.factory
"""


def database_url(ports: dict[str, int], password: str, name: str) -> str:
    return f"postgresql://trial:{password}@127.0.0.1:{ports['postgres']}/{name}"


def login(ports: dict[str, int], password: str) -> dict[str, str]:
    return {"auth_type": "password", "auth_url": f"http://127.0.0.1:{ports['keystone']}/v3", "username": "admin",
            "password": password, "project_name": "admin", "user_domain_id": "default", "project_domain_id": "default"}


def keystone(folder: Path, ports: dict[str, int], password: str) -> dict[str, dict[str, object]]:
    keys: dict[str, object] = {"key_repository": folder / "keys"}
    return {"database": {"connection": database_url(ports, password, "keystone")},
            "identity": {"password_hash_rounds": 4}, "token": {"expiration": 86400},
            "cache": {"enabled": True, "backend": "dogpile.cache.memory"}, "catalog": {"caching": False},
            "fernet_tokens": keys, "fernet_receipts": keys, "credential": keys}


def placement(ports: dict[str, int], password: str) -> dict[str, dict[str, object]]:
    return {"DEFAULT": {"default_log_levels": "placement=WARN"},
            "placement_database": {"connection": database_url(ports, password, "placement"), "sync_on_startup": True},
            "keystone_authtoken": {**login(ports, password), "interface": "public", "service_type": "placement"}}


def nova(folder: Path, ports: dict[str, int], password: str) -> dict[str, dict[str, object]]:
    admin, berth = login(ports, password), f"http://127.0.0.1:{ports['berth']}"
    sections: dict[str, dict[str, object]] = {
        "DEFAULT": {"transport_url": f"rabbit://trial:{password}@127.0.0.1:{ports['rabbit']}/", "my_ip": "127.0.0.1",
                    "host": "control", "state_path": folder, "compute_driver": "fake.TrialDriver",
                    "osapi_compute_listen": "127.0.0.1", "osapi_compute_listen_port": ports["nova"],
                    "osapi_compute_workers": 1, "cpu_allocation_ratio": 6,
                    "service_down_time": 600, "scheduler_instance_sync_interval": INSTANCE_SYNC_SECONDS,
                    "periodic_fuzzy_delay": 0},
        "api": {"max_limit": 25},  # So that clients must page.
        "api_database": {"connection": database_url(ports, password, "nova_api")},
        "database": {"connection": database_url(ports, password, "nova")},
        "wsgi": {"api_paste_config": folder / "api-paste.ini"},
        "oslo_concurrency": {"lock_path": folder},
        "oslo_messaging_notifications": {"driver": "noop"},
        "keystone_authtoken": {**admin, "interface": "public", "service_type": "compute"},
        # With these, Nova waits out a restart of berth.
        "placement": {**admin, "connect_retries": 60, "connect_retry_delay": 1},
        "neutron": {**admin},
        "vnc": {"enabled": False},
        "quota": {"driver": "nova.quota.NoopQuotaDriver"},
        "conductor": {"workers": 1},
        "scheduler": {"workers": 1, "limit_tenants_to_placement_aggregate": True},
        "filter_scheduler": {"enabled_filters": FILTERS},
    }
    if ports["placement"] == ports["berth"]:
        sections["berth"] = {**admin, "url": berth, "timeout": 30}
        sections["filter_scheduler"] = {
            "available_filters": ["nova.scheduler.filters.all_filters", "berth_nova.scheduler.BerthFilter"],
            "enabled_filters": FILTERS + ",BerthFilter",
            "weight_classes": "nova.scheduler.weights.all_weighers,berth_nova.scheduler.BerthWeigher"}
    return sections


def write_ini(path: Path, sections: dict[str, dict[str, object]]) -> None:
    """A list repeats its key. Only its owner may read the file, which holds a password."""
    lines = []
    for name, options in sections.items():
        lines.append(f"[{name}]")
        lines += [f"{key} = {value}" for key, values in options.items()
                  for value in (values if isinstance(values, list) else [values])]
    path.touch(0o600)
    path.write_text("\n".join(lines) + "\n")
