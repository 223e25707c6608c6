"""A stand-in for Kubernetes's API server: paged lists, watches and evictions."""
import copy
import json
import threading
from urllib.parse import parse_qsl, urlsplit

from mock_http import MockServer

PAGE = 2


class MockKube(MockServer):
    """A watch sends one event and ends, so every event also tries resuming."""

    def __init__(self):
        super().__init__(self.answer)
        self.lock = threading.Condition()
        self.objects = {"nodes": {}, "pods": {}}
        self.events = []  # The kind and the event. An event's version is its position, from 1.
        self.oldest = 0
        self.gone_as_event = True
        self.token = "first"
        self.watched = []
        self.evictions = []
        self.eviction_status = 201

    def emit(self, kind, what, item):
        item = copy.deepcopy(item)
        with self.lock:
            item["metadata"]["resourceVersion"] = str(len(self.events) + 1)
            self.events.append((kind, {"type": what, "object": item}))
            self.lock.notify_all()
            return len(self.events)

    def put(self, kind, item):
        with self.lock:
            self.objects[kind][item["metadata"]["name"]] = copy.deepcopy(item)
            self.emit(kind, "MODIFIED", item)
        return item

    def delete(self, kind, name):
        with self.lock:
            self.emit(kind, "DELETED", self.objects[kind].pop(name))

    def compact(self):
        self.oldest = len(self.events)

    def answer(self, method, target, headers, body):
        if headers["authorization"] != "Bearer " + self.token:
            return 401, {"message": "Unauthorized"}
        url = urlsplit(target)
        kind, query = url.path.rpartition("/")[2], dict(parse_qsl(url.query))
        with self.lock:
            if method == "POST":
                self.evictions.append(json.loads(body))
                return self.eviction_status, {"message": "as the test says"}
            if kind in self.objects["nodes"]:
                return 200, self.patch_node(self.objects["nodes"][kind], json.loads(body or "{}"))
            if "watch" in query:
                return self.watch(kind, int(query["resourceVersion"]))
            version, _, after = query.get("continue", f"{len(self.events)}/").partition("/")
            names = sorted(name for name in self.objects[kind] if name > after)
            more = {"continue": f"{version}/{names[PAGE - 1]}"} if len(names) > PAGE else {}
            return 200, {"metadata": {"resourceVersion": version} | more,
                         "items": [self.objects[kind][name] for name in names[:PAGE]]}

    def patch_node(self, node, patch):
        if patch:
            notes = node["metadata"].get("annotations", {}) | patch["metadata"]["annotations"]
            node["metadata"]["annotations"] = {key: value for key, value in notes.items() if value is not None}
            self.put("nodes", node | {"spec": patch["spec"]})
        return node

    def watch(self, kind, version):
        self.watched.append((kind, version))
        event = self.lock.wait_for(lambda: next((new for of, new in self.events[version:] if of == kind), None), 5)
        if version >= self.oldest:
            return 200, event
        status = {"code": 410, "message": "too old resource version"}
        return (200, {"type": "ERROR", "object": status}) if self.gone_as_event else (410, status)
