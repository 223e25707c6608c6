#!/usr/bin/python3
"""Each QoE model's RMSE on the public data sets: trained on the first 70% of a file, and tested on the rest."""
import argparse
import csv
import math
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import BERTH, DATA

TARGETS = {"qoe-video-kth": "frames_per_s", "qoe-web-acme": "response_ms"}
MODELS = ["mean", "ridge", "trees", "lstm", "blend", "default"]


def berth(*arguments: object) -> str:
    return subprocess.run([BERTH, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def measure(path: Path, target: str, model: str) -> float:
    header, *lines = path.read_text().splitlines(keepends=True)
    rows = list(csv.DictReader([header, *lines]))
    cut = len(rows) * 7 // 10
    while "run" in rows[cut] and rows[cut]["run"] == rows[cut - 1]["run"]:
        cut += 1
    truth = [float(row[target]) for row in rows]
    predictions = [statistics.mean(truth[:cut])] * (len(rows) - cut)
    if model != "mean":
        with tempfile.TemporaryDirectory() as folder:
            train, test, saved = (Path(folder, name) for name in ("train.csv", "test.csv", "model"))
            train.write_text("".join([header, *lines[:cut]]))
            test.write_text("".join([header, *lines[cut:]]))
            berth("train", "qoe", train, "--target", target, "--out", saved,
                  *([] if model == "default" else ["--model", model]))
            predictions = [float(line) for line in berth("predict", saved, test).split()[1:]]
    return math.dist(predictions, truth[cut:]) / math.sqrt(len(predictions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help=f"some of {', '.join(MODELS)} (default: all)")
    models = parser.parse_args().models
    for name, target in TARGETS.items():
        for path in sorted((DATA / name).glob("*.csv")):
            for model in models:
                before = resource.getrusage(resource.RUSAGE_CHILDREN)
                error = measure(path, target, model)
                after = resource.getrusage(resource.RUSAGE_CHILDREN)
                seconds = (after.ru_utime - before.ru_utime) + (after.ru_stime - before.ru_stime)
                print(f"{name:14} {path.name:21} {model:8} RMSE {error:8.3f} {seconds:5.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
