# mypy: disable-error-code="import"
"""Copies the metadata of Nova's host aggregates to berth. Nova mirrors only their members to Placement."""
import json
import sys
from pathlib import Path
from typing import Any, Iterator, Optional

from oslo_config import cfg

from berth_nova import command
from berth_nova.client import BerthError, Client
from berth_nova.names import is_entry

Metadata = dict[str, str]

ARGUMENTS = [
    cfg.StrOpt("from-file", help="Read a saved reply to GET /os-aggregates (2.41 or later) instead of asking Nova."),
    cfg.StrOpt("region", help="The region of Nova's endpoint, if the catalog has several."),
    cfg.BoolOpt("prune", default=False, help="Also clear the metadata of aggregates that Nova does not have."),
    cfg.BoolOpt("dry-run", default=False, help="Print the changes, and make none."),
]


def nova_listing(conf: Any, client: Client) -> Any:
    if conf.from_file:
        return json.loads(Path(conf.from_file).read_text(encoding="utf-8"))
    if client.keystone is None:
        raise BerthError("asking Nova needs [berth] auth_type and its options; without them, give --from-file")
    endpoint = {"service_type": "compute", "interface": ["internal", "public"], "region_name": conf.region}
    # The first version that shows UUIDs.
    return client.session.get("/os-aggregates", auth=client.keystone, endpoint_filter=endpoint,
                              headers={"OpenStack-API-Version": "compute 2.41"}).json()


def wanted_metadata(listing: Any) -> dict[str, Metadata]:
    try:
        found = {aggregate["uuid"]: dict(aggregate["metadata"]) for aggregate in listing["aggregates"]}
    except (KeyError, TypeError):
        raise BerthError('expected {"aggregates": [{"uuid": ..., "metadata": {...}}]}') from None
    for uuid, metadata in found.items():
        for key in [key for key, value in metadata.items() if not is_entry(key, value)]:
            print(f"{uuid}: skipping {key!r}={metadata.pop(key)!r}, which berth cannot hold", file=sys.stderr)
    return found


def held_metadata(client: Client) -> Iterator[tuple[str, Metadata]]:
    query: Optional[str] = ""
    while query is not None:
        page = client.call("GET", "/v1/aggregates" + query)
        yield from ((aggregate["uuid"], aggregate["metadata"]) for aggregate in page["aggregates"])
        query = "?marker=" + page["next"] if page["next"] else None


def copy(conf: Any) -> None:
    client = Client(conf)
    wanted = wanted_metadata(nova_listing(conf, client))
    held = dict(held_metadata(client))
    if conf.prune:
        wanted = {**{uuid: {} for uuid in held}, **wanted}
    changes = {uuid: metadata for uuid, metadata in wanted.items() if metadata != held.get(uuid, {})}
    for uuid, metadata in changes.items():
        if not conf.dry_run:
            client.call("PUT", "/v1/aggregates/" + uuid, {"metadata": metadata})
        print(uuid, json.dumps(metadata, sort_keys=True))
    print(f"{len(changes)} of {len(wanted)} aggregates {'would change' if conf.dry_run else 'changed'}")


def main() -> int:
    return command.run("berth-nova-aggregates", __doc__, ARGUMENTS, copy)


if __name__ == "__main__":
    sys.exit(main())
