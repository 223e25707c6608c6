#!/usr/bin/python3
"""Runs the benchmarks' own requests on a build that counts its branches, for `scripts/build --tuned`."""
import signal

import harness
import peers
import placement_load
from peer_placement import NOAUTH, Service


def main() -> None:
    harness.STOP_SIGNAL = signal.SIGTERM  # A server writes its counts only if it stops in good order.
    peers.schedule_ms(5000)
    peers.dense_ms(500)
    for load, size in ((placement_load.flat, 1000), (placement_load.nested, 200)):
        with harness.serving(NOAUTH) as (port, pid):
            load(Service(port, lambda: harness.cpu_seconds(pid), lambda: None), 1, size)


if __name__ == "__main__":
    main()
