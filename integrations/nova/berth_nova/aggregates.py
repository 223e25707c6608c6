# mypy: disable-error-code="import"
"""Copies the metadata of Nova's host aggregates to berth. Nova mirrors only their members to Placement."""
import json
import sys
from pathlib import Path
from typing import Any

from oslo_config import cfg

from berth_nova import command
from berth_nova.client import BerthError, Client
from berth_nova.cloud import REGION, Cloud
from berth_nova.names import is_entry

Metadata = dict[str, str]

ARGUMENTS = [
    cfg.StrOpt("from-file", help="Read a saved reply to GET /os-aggregates (2.41 or later) instead of asking Nova."),
    REGION,
    cfg.BoolOpt("prune", default=False, help="Also clear the metadata of aggregates that Nova does not have."),
    cfg.BoolOpt("dry-run", default=False, help="Print the changes, and make none."),
]


def nova_listing(conf: Any, client: Client) -> Any:
    if conf.from_file:
        return json.loads(Path(conf.from_file).read_text(encoding="utf-8"))
    if client.keystone is None:
        raise BerthError("asking Nova needs [berth] auth_type and its options; without them, give --from-file")
    return Cloud(client, conf.region).nova("GET", "/os-aggregates", version="2.41")


def wanted_metadata(listing: Any) -> dict[str, Metadata]:
    try:
        found = {aggregate["uuid"]: dict(aggregate["metadata"]) for aggregate in listing["aggregates"]}
    except (KeyError, TypeError):
        raise BerthError('expected {"aggregates": [{"uuid": ..., "metadata": {...}}]}') from None
    for uuid, metadata in found.items():
        for key in [key for key, value in metadata.items() if not is_entry(key, value)]:
            print(f"{uuid}: skipping {key!r}={metadata.pop(key)!r}, which berth cannot hold", file=sys.stderr)
    return found


def copy_metadata(client: Client, wanted: dict[str, Metadata], dry_run: bool) -> dict[str, Metadata]:
    """Returns what differed."""
    held = {aggregate["uuid"]: aggregate["metadata"] for aggregate in client.each("aggregates")}
    changes = {uuid: metadata for uuid, metadata in wanted.items() if metadata != held.get(uuid, {})}
    for uuid, metadata in changes.items():
        if not dry_run:
            client.call("PUT", "/v1/aggregates/" + uuid, {"metadata": metadata})
    return changes


def copy(conf: Any) -> None:
    client = Client(conf)
    wanted = wanted_metadata(nova_listing(conf, client))
    if conf.prune:
        wanted = {**{aggregate["uuid"]: {} for aggregate in client.each("aggregates")}, **wanted}
    changes = copy_metadata(client, wanted, conf.dry_run)
    for uuid, metadata in changes.items():
        print(uuid, json.dumps(metadata, sort_keys=True))
    print(f"{len(changes)} of {len(wanted)} aggregates {'would change' if conf.dry_run else 'changed'}")


def main() -> int:
    return command.run("berth-nova-aggregates", __doc__, ARGUMENTS, copy)


if __name__ == "__main__":
    sys.exit(main())
