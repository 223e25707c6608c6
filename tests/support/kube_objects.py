"""Kubernetes objects for tests."""
import uuid

# `noisy` and `web` harm each other, and nothing else matters.
MATRIX = "workload,web,noisy,calm\nweb,1.0,2.0,1.0\nnoisy,1.5,1.0,1.0\ncalm,1.0,1.0,1.0\n"


def container(cpu=None, memory=None, kind="requests", **fields):
    amounts = {key: value for key, value in (("cpu", cpu), ("memory", memory)) if value is not None}
    return {"name": "main", "image": "none", "resources": {kind: amounts}} | fields


def pod(name="p", of=None, cpu="1", memory="1Gi", annotations=None, **spec):
    """`of` is its class."""
    marks = ({"berth/class": of} if of else {}) | (annotations or {})
    return {"metadata": {"name": name, "namespace": "default", "uid": str(uuid.uuid4()), "annotations": marks},
            "spec": {"containers": [container(cpu, memory)]} | spec}


def cluster_node(name, cpu="8", memory="16Gi", labels=None, **spec):
    room = {"cpu": cpu, "memory": memory, "pods": "110"}
    return {"metadata": {"name": name, "uid": str(uuid.uuid4()), "labels": labels or {}}, "spec": spec,
            "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}}
