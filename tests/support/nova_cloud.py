"""Nova's real scheduler, with berth as its Placement and compute nodes in memory in place of its database.

Import it first: as in nova-scheduler, eventlet must patch the standard library before anything else uses it.
"""
import importlib
import importlib.util
import sys

if importlib.util.find_spec("nova") is None:
    print("Skipped: this test needs Nova (Debian's python3-nova), which is not installed.")
    sys.exit(77)
importlib.import_module("nova.monkey_patch")

import uuid  # noqa: E402
from unittest import mock  # noqa: E402

from server import ROOT  # noqa: E402

PACKAGE = ROOT / "integrations/nova"
sys.path.insert(0, str(PACKAGE))

# Importing Nova would otherwise look up the outward route, for the default of `my_ip`.
with mock.patch("oslo_utils.netutils.get_my_ipv4", return_value="127.0.0.1"):
    import nova.conf
    from keystoneauth1 import loading
    from nova import context, objects
    from oslo_utils import timeutils

    objects.register_all()
    from nova.scheduler import host_manager, manager
    from nova.scheduler.client import report

    import berth_nova.scheduler  # noqa: F401 (it registers [berth])

CONF = nova.conf.CONF
CONF([], project="nova", default_config_files=[], default_config_dirs=[])
CONF.register_opts(loading.get_auth_plugin_conf_options("admin_token"), "placement")
CELL = str(uuid.UUID(int=1))
WITH_PLUGIN = {
    "available_filters": ["nova.scheduler.filters.all_filters", "berth_nova.scheduler.BerthFilter"],
    "enabled_filters": CONF.filter_scheduler.enabled_filters + ["BerthFilter"],
    "weight_classes": ["nova.scheduler.weights.all_weighers", "berth_nova.scheduler.BerthWeigher"],
}


def new_uuid():
    return str(uuid.uuid4())


def request(extra_specs=None, hints=None, vcpus=2, root_gb=10, project="project", **fields):
    flavor = objects.Flavor(vcpus=vcpus, memory_mb=1024, root_gb=root_gb, ephemeral_gb=0, swap=0,
                            extra_specs=extra_specs or {})
    unused = ("ignore_hosts", "force_hosts", "force_nodes", "requested_destination", "instance_group", "pci_requests",
              "numa_topology", "availability_zone")
    return objects.RequestSpec(**dict.fromkeys(unused) | {
        "instance_uuid": new_uuid(), "num_instances": 1, "flavor": flavor, "project_id": project, "user_id": "user",
        "image": objects.ImageMeta(properties=objects.ImageMetaProps()), "scheduler_hints": hints or {},
        "is_bfv": False, "requested_resources": [], "request_level_params": objects.RequestLevelParams()} | fields)


class Cloud:
    """`scheduling` and `berth` are options of [filter_scheduler] and [berth]. They last until `test` ends."""

    def __init__(self, test, server, scheduling, **berth):
        self.server = server
        self.url = "http://" + server.address
        self.context = context.get_admin_context()
        self.nodes = []
        self.aggregates = {}
        placement = {"auth_type": "admin_token", "token": "admin", "endpoint": self.url}
        groups = {"placement": placement, "filter_scheduler": scheduling, "berth": {"url": self.url} | berth}
        for group, options in groups.items():
            for name, value in options.items():
                CONF.set_override(name, value, group)
                test.addCleanup(CONF.clear_override, name, group)
        with mock.patch.multiple(host_manager.HostManager, refresh_cells_caches=mock.DEFAULT,
                                 _init_aggregates=mock.DEFAULT, _init_instance_info=mock.DEFAULT):
            self.hosts = host_manager.HostManager()
        self.hosts.get_host_states_by_uuids = lambda _context, uuids, _spec: self.states(uuids)
        self.placement = report.SchedulerReportClient()
        self.scheduler = object.__new__(manager.SchedulerManager)
        self.scheduler.host_manager = self.hosts
        self.scheduler.placement_client = self.placement
        self.scheduler.notifier = mock.Mock()
        test.enterContext(mock.patch("nova.compute.utils.notify_about_scheduler_action"))

    def add_aggregate(self, metadata):
        aggregate = objects.Aggregate(id=len(self.aggregates), uuid=new_uuid(), hosts=[], metadata=metadata)
        self.aggregates[aggregate.uuid] = aggregate
        self.server.put("/v1/aggregates/" + aggregate.uuid, {"metadata": metadata}).expect(201)
        return aggregate.uuid

    def add_host(self, name, totals=(32, 65536, 1000), ratios=(1, 1, 1), reserved=(0, 0, 0), used=(0, 0, 0),
                 aggregates=(), known=True):
        """Tells both sides of a host. Each triple is VCPUs, MB of memory and GB of disk."""
        kinds = ("VCPU", "MEMORY_MB", "DISK_GB")
        taken = [sum(pair) for pair in zip(reserved, used)]
        node = objects.ComputeNode(
            uuid=new_uuid(), host=name, hypervisor_hostname=name + ".example", vcpus=totals[0], vcpus_used=taken[0],
            memory_mb=totals[1], free_ram_mb=totals[1] - taken[1], local_gb=totals[2], local_gb_used=taken[2],
            free_disk_gb=totals[2] - taken[2], disk_available_least=None, cpu_allocation_ratio=ratios[0],
            ram_allocation_ratio=ratios[1], disk_allocation_ratio=ratios[2], updated_at=None, numa_topology=None,
            pci_device_pools=None, host_ip="127.0.0.1", hypervisor_type="QEMU", hypervisor_version=1, cpu_info="{}",
            supported_hv_specs=[], stats={}, metrics="[]")
        self.nodes.append(node)
        for member_of in aggregates:
            self.aggregates[member_of].hosts.append(name)
            self.hosts.update_aggregates([self.aggregates[member_of]])
        if not known:
            return
        resources = {kind: {"total": total, "allocation_ratio": ratio, "reserved": held}
                     for kind, total, ratio, held in zip(kinds, totals, ratios, reserved) if total}
        self.server.put("/v1/nodes/" + node.hypervisor_hostname,
                        {"uuid": node.uuid, "resources": resources, "aggregates": list(aggregates)}).expect(201)
        if any(used):
            self.run(name, resources={kind: amount for kind, amount in zip(kinds, used) if amount})

    def run(self, host, of=None, resources=None):
        """Records a workload of the class `of` in berth alone."""
        body = {"node": host + ".example", "class": of, "resources": resources or {"VCPU": 1}}
        self.server.put("/v1/workloads/" + new_uuid(), body).expect(201)

    def states(self, uuids=None):
        nodes = [node for node in self.nodes if uuids is None or node.uuid in uuids]
        service = {"disabled": False, "forced_down": False, "last_seen_up": timeutils.utcnow()}
        self.hosts._instance_info = {node.host: {"updated": True, "instances": {}} for node in nodes}
        return list(self.hosts._get_host_states(None, {CELL: nodes}, {node.host: service for node in nodes}))

    def order(self, spec):
        """The hosts that pass the filters, best first, without asking Placement or claiming."""
        return [state.host for state in self.scheduler._get_sorted_hosts(spec, self.states(), 0)]

    def boot(self, spec, instances=None):
        """Asks for candidates, filters, weighs and claims. Returns each instance's host."""
        chosen = self.scheduler.select_destinations(
            self.context, spec_obj=spec, instance_uuids=instances or [spec.instance_uuid], return_objects=True,
            return_alternates=True)
        return [selections[0].service_host for selections in chosen]
