"""Simulated hosts under real VMs' CPU traces: the trace, the fleet, its history for berth, and its true wait.

Time is in whole hours from the start of the trace, and a span of it is a `range`. What a VM used in the trace is taken
as what it wants. A layout is an array of each VM's host, with NOWHERE for one that does not run.
"""
import csv
import gzip
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

import numpy as np
from numpy.typing import NDArray

from harness import DATA, Connection

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

TRACE_FOLDER = DATA / "vm-usage-bitbrains"
SAMPLE_SECONDS = 300
SAMPLES_AN_HOUR = 3600 // SAMPLE_SECONDS
NOWHERE = -1

# Looking these up is several times faster than formatting each sample.
_PER_CENT = [f"{hundredths / 100:.2f}" for hundredths in range(10_001)]

# E[(Z + shift)+] for a standard normal Z.
_SHIFTS = np.linspace(-8, 8, 4001)
_OVERSHOOTS = np.array([math.exp(-shift ** 2 / 2) / math.sqrt(math.tau) + shift * math.erfc(-shift / math.sqrt(2)) / 2
                        for shift in _SHIFTS])


@dataclass(frozen=True)
class Trace:
    """`use` has a row for each VM and a column for each sample: the share of its vCPUs, or NaN for none."""

    names: list[str]
    vcpus: Ints
    memory_mb: Ints
    use: Floats

    @property
    def hours(self) -> int:
        return self.use.shape[1] // SAMPLES_AN_HOUR

    def during(self, hours: range) -> Floats:
        if not 0 <= hours.start <= hours.stop <= self.hours:
            raise ValueError(f"the trace has {self.hours} hours, and not {hours}")
        return self.use[:, hours.start * SAMPLES_AN_HOUR:hours.stop * SAMPLES_AN_HOUR]

    def runnable(self, hours: range) -> tuple[Floats, Floats]:
        """The mean and variance of each VM's runnable vCPUs in each sample. Without a sample it wants nothing."""
        share = np.nan_to_num(self.during(hours))
        mean = share * self.vcpus[:, None]
        return mean, mean * (1 - share)


@dataclass(frozen=True)
class Fleet:
    """VMs in their order of arrival, and each host's cores and memory."""

    vms: Trace
    cores: Ints
    memory_mb: Ints
    allocation_ratio: float

    @property
    def host_names(self) -> list[str]:
        return [f"host{at}" for at in range(len(self.cores))]

    def empty_layout(self) -> Ints:
        return np.full(len(self.vms.names), NOWHERE)

    def by_host(self, layout: Ints, values: NDArray[Any]) -> Floats:
        """Sums what has a row for each VM into a row for each host."""
        return np.array([values[layout == host].sum(axis=0) for host in range(len(self.cores))], dtype=float)

    def unclaimed(self, layout: Ints) -> tuple[Floats, Floats]:
        """Each host's vCPUs and memory."""
        return (np.floor(self.cores * self.allocation_ratio) - self.by_host(layout, self.vms.vcpus),
                self.memory_mb - self.by_host(layout, self.vms.memory_mb))

    def has_room(self, layout: Ints) -> NDArray[np.bool_]:
        """Whether each host (a column) could take each VM (a row) besides those that it has."""
        vcpus, memory_mb = self.unclaimed(layout)
        return (self.vms.vcpus[:, None] <= vcpus) & (self.vms.memory_mb[:, None] <= memory_mb)

    def put(self, layout: Ints, vm: int, host: int) -> None:
        if not self.has_room(layout)[vm, host]:
            raise RuntimeError(f"{self.host_names[host]} has no room for {self.vms.names[vm]}")
        layout[vm] = host


def read_trace(folder: Path = TRACE_FOLDER) -> Trace:
    with gzip.open(folder / "usage.csv.gz", "rt") as file:
        _, *rows = csv.reader(file)
    vcpus, memory_mb = np.array([row[1:3] for row in rows], dtype=np.int64).T
    use = np.array([[int(cell) / 1000 if cell else math.nan for cell in row[3:]] for row in rows])
    return Trace([row[0] for row in rows], vcpus, memory_mb, use.clip(0, 1))


def make_fleet(trace: Trace, alive: range, seed: int, vcpus_a_core: float = 4, headroom: float = 1.5,
               host_cores: tuple[int, ...] = (16, 24, 32)) -> Fleet:
    """The VMs with samples for most of the hours `alive`, shuffled, and the fewest hosts that give that density.

    The hosts take their sizes in turn, and admit `headroom` times the VMs' vCPUs and memory. VMs with more vCPUs than
    the smallest host has cores, or with over 64 GB, are left out.
    """
    sampled = np.isfinite(trace.during(alive)).mean(axis=1) > 0.5
    kept = np.flatnonzero(sampled & (trace.vcpus <= min(host_cores)) & (trace.memory_mb <= 64 * 1024))
    np.random.default_rng(seed).shuffle(kept)
    vms = Trace([trace.names[vm] for vm in kept], trace.vcpus[kept], trace.memory_mb[kept], trace.use[kept])
    sizes = np.resize(host_cores, int(vms.vcpus.sum()))
    cores = sizes[:np.searchsorted(sizes.cumsum(), vms.vcpus.sum() / vcpus_a_core) + 1]
    return Fleet(vms, cores, cores * int(headroom * vms.memory_mb.sum() / cores.sum()), vcpus_a_core * headroom)


def spread(fleet: Fleet, layout: Ints, vms: Iterable[int]) -> Ints:
    """A copy with these VMs added, each on the host with the largest shares of vCPUs and memory unclaimed."""
    layout = layout.copy()
    for vm in vms:
        vcpus, memory_mb = fleet.unclaimed(layout)
        emptiness = vcpus / (fleet.cores * fleet.allocation_ratio) + memory_mb / fleet.memory_mb
        fleet.put(layout, vm, int((emptiness * fleet.has_room(layout)[vm]).argmax()))
    return layout


def overflow(mean: Floats, variance: Floats, cores: NDArray[Any]) -> Floats:
    """The expected number of runnable vCPUs beyond the cores, if their number is normal."""
    deviation = np.sqrt(variance.clip(1e-12))
    beyond = deviation * np.interp((mean - cores) / deviation, _SHIFTS, _OVERSHOOTS, left=0)
    return np.asarray(np.maximum(beyond, mean - cores))  # The latter holds past the table's end.


def host_load(fleet: Fleet, layout: Ints, hours: range) -> tuple[Floats, Floats]:
    """The vCPUs that are runnable and those of them that wait, by host and sample, as in docs/slowdown.md."""
    mean, variance = (fleet.by_host(layout, part) for part in fleet.vms.runnable(hours))
    cores = fleet.cores[:, None]
    if_all_at_once = mean * (1 - cores / np.maximum(fleet.by_host(layout, fleet.vms.vcpus)[:, None], cores))
    return mean, np.minimum(overflow(mean, variance, cores), if_all_at_once)


def true_wait(fleet: Fleet, layout: Ints, hours: range) -> float:
    """The vCPU-hours that the fleet waits for a core."""
    return float(host_load(fleet, layout, hours)[1].sum()) / SAMPLES_AN_HOUR


def workload(fleet: Fleet, vm: int) -> dict[str, object]:
    return {"name": fleet.vms.names[vm],
            "resources": {"VCPU": int(fleet.vms.vcpus[vm]), "MEMORY_MB": int(fleet.vms.memory_mb[vm])}}


def register(berth: Connection, fleet: Fleet, layout: Ints) -> None:
    """Tells berth of the hosts, and of the VMs that run."""
    hosts = fleet.host_names
    berth.call("POST", "/v1/nodes", {"nodes": [
        {"name": name, "resources": {"VCPU": {"total": cores, "allocation_ratio": fleet.allocation_ratio},
                                     "MEMORY_MB": memory_mb}}
        for name, cores, memory_mb in zip(hosts, fleet.cores.tolist(), fleet.memory_mb.tolist())]})
    if running := [workload(fleet, vm) | {"node": hosts[host]} for vm, host in enumerate(layout) if host != NOWHERE]:
        berth.call("POST", "/v1/workloads", {"workloads": running})


def send_history(berth: Connection, fleet: Fleet, layout: Ints, hours: range, ends_at: float | None = None) -> None:
    """Sends the VMs' `cpu` and `cpu_wait` under this layout, and returns once they are in force.

    The span ends at the Unix time `ends_at`, or now. A host's wait falls on its VMs in proportion to what they want.
    """
    end = int(time.time() if ends_at is None else ends_at)
    for first in range(hours.start, hours.stop, 24):
        day = range(first, min(first + 24, hours.stop))
        runnable, waiting = host_load(fleet, layout, day)
        wanted = np.nan_to_num(10_000 * fleet.vms.during(day), nan=-1).round().astype(int)
        waited = (wanted * (waiting / runnable.clip(1e-12))[layout]).round().astype(int)
        times = [str(end - 3600 * (hours.stop - first) + SAMPLE_SECONDS * at) for at in range(wanted.shape[1])]
        rows = ["workload,time,cpu,cpu_wait\n"]
        for vm in np.flatnonzero(layout != NOWHERE):
            name, samples = fleet.vms.names[vm], zip(times, wanted[vm].tolist(), waited[vm].tolist())
            rows += [f"{name},{when},{_PER_CENT[want - wait]},{_PER_CENT[wait]}\n"
                     for when, want, wait in samples if want >= 0]
        if len(rows) > 1:
            berth.call("POST", "/v1/telemetry", "".join(rows))
    berth.call("POST", "/v1/telemetry?wait=true", {"samples": []})


def after_moves(fleet: Fleet, layout: Ints, moves: list[dict[str, Any]]) -> Ints:
    """A copy with a plan's moves made. Each must fit in its turn."""
    layout = layout.copy()
    for move in moves:
        fleet.put(layout, fleet.vms.names.index(move["workload"]), fleet.host_names.index(move["to"]))
    return layout


def schedule(berth: Connection, fleet: Fleet, layout: Ints, vms: Iterable[int]) -> Ints:
    """A copy with these VMs added where berth places them."""
    layout = layout.copy()
    for vm in vms:
        fleet.put(layout, vm, fleet.host_names.index(berth.call("POST", "/v1/schedule", workload(fleet, vm))["node"]))
    return layout
