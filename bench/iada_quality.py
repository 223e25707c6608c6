#!/usr/bin/python3
"""Scores `berth profile` and the classifier on the public data in bench/data."""
import argparse
import csv
import json
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

from harness import BERTH, DATA

MARGIN = 5


def berth(*arguments: object) -> str:
    return subprocess.run([BERTH, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def change_points(path: Path) -> list[int]:
    return list(json.loads(berth("profile", path))["change_points"])


def table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def matches(marked: set[int], found: set[int]) -> int:
    """Each point found answers for one mark at most."""
    unused = set(found)
    for mark in sorted(marked):
        if near := [point for point in unused if abs(point - mark) <= MARGIN]:
            unused.remove(min(near, key=lambda point: abs(point - mark)))
    return len(found) - len(unused)


def f1_scores() -> dict[str, tuple[float, float]]:
    """berth's and the published score for each series, as van den Burg and Williams (2020) define it."""
    folder = DATA / "changepoints-tcpd"
    scores = {}
    for published in table(folder / "published_f1.csv"):
        name = published["series"]
        marks = [{0, *map(int, row["changepoints"].split())}
                 for row in table(folder / "annotations.csv") if row["series"] == name]
        found = {0, *change_points(folder / f"{name}.csv")}
        precision = matches(set().union(*marks), found) / len(found)
        recall = mean(matches(marked, found) / len(marked) for marked in marks)
        scores[name] = (2 * precision * recall / (precision + recall), float(published["bocpd_f1"]))
    return scores


def splices(folder: Path, shuffled: bool, files: int = 20) -> Counter[str]:
    """Joins six stretches of 40 to 150 rows, one of each label, and counts what is found."""
    header, *lines = (DATA / "intp-iada/training.csv").read_text().splitlines()
    by_label: dict[str, list[str]] = {}
    for line in lines:
        by_label.setdefault(line.rsplit(",", 1)[1], []).append(line)
    rng = random.Random(1)
    counts: Counter[str] = Counter()
    for _ in range(files):
        rows: list[str] = []
        joints = set()
        for own in rng.sample(list(by_label.values()), len(by_label)):
            length, start = rng.randint(40, 150), rng.randrange(len(own) - 150)
            joints.add(len(rows))
            rows += rng.sample(own, length) if shuffled else own[start:start + length]
        (folder / "spliced.csv").write_text("\n".join([header, *rows]))
        found = set(change_points(folder / "spliced.csv"))
        hits = matches(joints - {0}, found)
        counts.update(splices=len(joints) - 1, found=hits, false=len(found) - hits, rows=len(rows))
    return counts


def train(folder: Path) -> Path:
    berth("train", "classifier", DATA / "intp-iada/training.csv", "--out", folder / "classifier.json")
    return folder / "classifier.json"


def training_accuracy(model: Path) -> float:
    path = DATA / "intp-iada/training.csv"
    return mean(label == row["label"] for label, row in zip(berth("predict", model, path).split()[1:], table(path)))


def labels_of_traces(model: Path, kind: str) -> Counter[str]:
    """Only the numbered traces' names say what they stress."""
    paths = (DATA / "intp-iada/traces").glob(kind + "_[0-9].csv")
    return Counter(label for path in paths for label in berth("predict", model, path).split()[1:])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    scores = f1_scores()
    for name, (own, published) in scores.items():
        print(f"{name}: F1 {own:.3f}, published {published:.3f}")
    print("mean: F1 {:.3f}, published {:.3f}".format(*map(mean, zip(*scores.values()))))
    with tempfile.TemporaryDirectory() as folder:
        for shuffled in (False, True):
            print("rows drawn at random:" if shuffled else "rows in order:", dict(splices(Path(folder), shuffled)))
        model = train(Path(folder))
        print(f"training rows labelled as given: {training_accuracy(model):.1%}")
        for kind in ("cpu", "memory", "disk"):
            labels = labels_of_traces(model, kind)
            print(kind, "traces:", ", ".join(f"{name} {n / labels.total():.0%}" for name, n in labels.most_common(3)))


if __name__ == "__main__":
    main()
