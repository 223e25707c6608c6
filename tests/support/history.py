"""Dense hosts, and history for their VMs."""
import time

HOUR, DAY = 3600, 86400


def add_host(server, name, cores, ratio=8):
    resources = {"VCPU": {"total": cores, "allocation_ratio": ratio}, "MEMORY_MB": 100_000}
    server.put("/v1/nodes/" + name, {"resources": resources}).expect(200, 201)


def add_vm(server, name, host, vcpus, **fields):
    body = {"node": host, "resources": {"VCPU": vcpus, "MEMORY_MB": 1000}} | fields
    return server.put("/v1/workloads/" + name, body).expect(201)


def history(kind, name, metrics, hours=24, step=900):
    """Samples of a "node" or a "workload" that end now. `metrics` is a dict, or makes one from a time."""
    now = int(time.time())
    return [{kind: name, "time": when, "metrics": metrics(when) if callable(metrics) else metrics}
            for when in range(now - hours * HOUR + step, now + 1, step)]


def send(server, samples):
    return server.post("/v1/telemetry?wait=true", {"samples": samples}).expect(200)


def add_vms(server, host, count, vcpus, metrics, hours=24, **fields):
    """VMs named after their host, each with the same history."""
    names = [f"{host}{at}" for at in range(count)]
    for name in names:
        add_vm(server, name, host, vcpus, **fields)
    send(server, [sample for name in names for sample in history("workload", name, metrics, hours)])
