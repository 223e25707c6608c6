"""Just enough of Glance and Neutron, at one address, for instances that have no ports."""
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

PLAIN_IMAGE = "11111111-1111-4111-8111-111111111111"
GPU_IMAGE = "22222222-2222-4222-8222-222222222222"
IMAGES = {PLAIN_IMAGE: {"name": "plain"}, GPU_IMAGE: {"name": "gpu", "trait:CUSTOM_GPU_DRIVER": "required"}}


def image(uuid: str) -> dict[str, Any]:
    return {"id": uuid, "status": "active", "visibility": "public", "disk_format": "raw", "container_format": "bare",
            "size": 1024, "min_ram": 0, "min_disk": 0, "tags": [], "created_at": "2026-01-01T00:00:00Z",
            "updated_at": "2026-01-01T00:00:00Z", **IMAGES[uuid]}


def answer(path: str, address: str) -> object:
    parts = path.removesuffix(".json").strip("/").split("/")
    if parts == [""]:
        return {"versions": [{"id": "v2.0", "status": "CURRENT", "links": [{"rel": "self", "href": address + "/v2"}]}]}
    if parts[:2] == ["v2", "schemas"]:
        return {"name": "image", "additionalProperties": {"type": "string"}, "links": [],
                "properties": {key: {} for key in image(PLAIN_IMAGE)}}
    if parts[:2] == ["v2", "images"]:
        if len(parts) == 2:
            return {"images": [image(uuid) for uuid in IMAGES]}
        return image(parts[2]) if parts[2] in IMAGES else None
    return {parts[1].replace("-", "_"): []} if parts[0] == "v2.0" and len(parts) == 2 else None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        found = answer(urlsplit(self.path).path, "http://" + self.headers["host"])
        body = json.dumps(found or {}).encode()
        self.send_response(200 if found else 404)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def make_server(port: int) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", port), Handler)
