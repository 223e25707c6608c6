#!/usr/bin/python3
"""Asks whether DTW distances tell nginx's slowdown better than the counters' means do, in TS-DTW's two uses of them.

The runs of one offered rate are held out at a time. Intervals are over those rates.
"""
import argparse
import csv
from collections import defaultdict
from pathlib import Path
from typing import Callable

import numpy as np
from numpy.typing import NDArray

from harness import DATA, mean_and_margin

Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]
SAMPLES = 85


def read_series(path: Path) -> Floats:
    """By run, counter and sample, all at one length."""
    rows = defaultdict(list)
    for run, _, *counters in list(csv.reader(path.read_text().splitlines()))[1:]:
        rows[int(run)].append([float(cell) for cell in counters])
    return np.array([[np.interp(np.linspace(0, len(counter) - 1, SAMPLES), range(len(counter)), counter)
                      for counter in zip(*rows[run])] for run in sorted(rows)])


def dtw(left: Floats, right: Floats) -> Floats:
    """With no band, along the last axis."""
    left, right = np.moveaxis(left, -1, 0), np.ascontiguousarray(np.moveaxis(right, -1, 0))
    row = np.cumsum(np.abs(left[0] - right), axis=0)
    for value in left[1:]:
        costs = np.abs(value - right)
        row[1:] = np.minimum(row[1:], row[:-1])
        row += costs
        for at in range(1, len(row)):
            np.minimum(row[at], row[at - 1] + costs[at], out=row[at])
    return np.asarray(row[-1])


def nearest(distances: Floats) -> int:
    """As in the paper, each counter's distances are brought to between 0 and 1 before they are added."""
    return int(np.argmin(((distances - distances.min(0)) / np.maximum(np.ptp(distances, axis=0), 1e-12)).sum(1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DATA / "corunners-nginx")
    folder = parser.parse_args().folder
    runs = list(csv.DictReader((folder / "runs.csv").read_text().splitlines()))
    replicas, rate, stressors, slowdown = (np.array([float(run[name]) for run in runs])
                                           for name in ("replicas", "offered_rps", "corunners", "slowdown"))
    series = read_series(folder / "series.csv")
    means = series.mean(-1)
    applications = replicas + stressors
    alone = [np.flatnonzero((replicas == count) & (rate == each) & (stressors == 0))[0]
             for count, each in zip(replicas, rate)]

    def by_record(distance: Callable[[int, Indexes], Floats]) -> Floats:
        records = (np.flatnonzero((rate != held_out) & (applications == own))
                   for held_out, own in zip(rate, applications))
        return np.array([slowdown[each[nearest(distance(run, each))]] for run, each in enumerate(records)])

    def by_line(*terms: Floats) -> Floats:
        columns = np.column_stack([np.ones(len(runs)), *terms])
        lines = {each: np.linalg.lstsq(columns[rate != each], slowdown[rate != each], rcond=None)[0]
                 for each in set(rate)}
        return np.array([float(row @ lines[each]) for row, each in zip(columns, rate)])

    for use, with_dtw, without in (
            ("nearest record", by_record(lambda run, records: dtw(series[run][None], series[records])),
             by_record(lambda run, records: np.asarray(np.abs(means[run] - means[records])))),
            ("linear model", by_line(means, dtw(series[alone], series)), by_line(means))):
        errors = np.abs(np.array([with_dtw, without]) - slowdown)
        fits = 1 - (errors ** 2).mean(1) / slowdown.var()
        gain, margin = mean_and_margin([float((errors[1] - errors[0])[rate == each].mean()) for each in set(rate)])
        print(f"{use}: mean absolute error {errors[0].mean():.3f} with DTW, {errors[1].mean():.3f} by means alone; DTW "
              f"gains {gain:.3f} ± {margin:.3f}; R2 {fits[0]:.2f} and {fits[1]:.2f}")
    print(f"always the median: {np.abs(slowdown - np.median(slowdown)).mean():.3f}")


if __name__ == "__main__":
    main()
