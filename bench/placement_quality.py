#!/usr/bin/python3
"""Scores the default chain, the learner, the estimates and the planner on a simulated fleet, by measured matrices.

The truth is the matrix: a workload's excess slowdown is the sum of its excesses beside each neighbour.
"""
import argparse
import csv
import random
from contextlib import contextmanager
from itertools import permutations, product
from pathlib import Path
from statistics import fmean
from typing import Callable, Iterator

from harness import DATA, Connection, serving

NODES = [f"n{at}" for at in range(40)]
SEEDS = range(5)
LEAVE_TOGETHER = 12
NOISE = 0.05

Matrix = dict[tuple[str, str], float]  # The first class's slowdown beside the second.
Scores = dict[str, float]


def read_matrix(path: Path) -> Matrix:
    (_, *columns), *rows = csv.reader(path.read_text().splitlines())
    matrix = {(name, column): float(cell) for name, *cells in rows for column, cell in zip(columns, cells) if cell}
    if set(matrix) != set(product(columns, columns)):
        raise SystemExit(f"{path} lacks some pairs")
    return matrix


def classes_of(matrix: Matrix) -> list[str]:
    return sorted({own for own, _ in matrix})


def upload(berth: Connection, classes: list[str], cells: Matrix) -> None:
    rows = [[own, *(str(cells.get((own, other), "")) for other in classes)] for own in classes]
    berth.call("PUT", "/v1/matrices/default", "\n".join(map(",".join, [["workload", *classes], *rows])))


class Fleet:
    """Equal nodes, and workloads of one slot each. As it is, it spreads them."""

    def __init__(self, matrix: Matrix, slots: int) -> None:
        self.matrix, self.slots = matrix, slots
        self.running: dict[str, dict[str, str]] = {node: {} for node in NODES}  # Each workload's class, by name.

    def cost(self, own: str, neighbours: list[str]) -> float:
        return len(neighbours)

    def choose(self, name: str, own: str) -> str:
        free = (node for node in NODES if len(self.running[node]) < self.slots)
        return min(free, key=lambda node: self.cost(own, list(self.running[node].values())))

    def add(self, node: str, name: str, own: str) -> None:
        if len(self.running[node]) == self.slots:
            raise RuntimeError(f"{node} has no room for {name}")
        self.running[node][name] = own

    def remove(self, leaving: list[tuple[str, str]]) -> None:
        for node, name in leaving:
            del self.running[node][name]

    def workloads(self) -> list[tuple[str, str]]:
        """Nodes and names, in an order that does not depend on the layout."""
        return sorted(((node, name) for node in NODES for name in self.running[node]), key=lambda pair: pair[1])

    def mean_excess(self) -> float:
        pairs = (pair for residents in self.running.values() for pair in permutations(residents.values(), 2))
        return sum(self.matrix[own, other] - 1 for own, other in pairs) / len(self.workloads())


class PapersRule(Fleet):
    def cost(self, own: str, neighbours: list[str]) -> float:
        return sum(self.matrix[own, other] for other in neighbours)


class TwoWayGreed(Fleet):
    def cost(self, own: str, neighbours: list[str]) -> float:
        return sum(self.matrix[own, other] + self.matrix[other, own] - 2 for other in neighbours)


class Served(Fleet):
    """berth chooses, and knows the matrix."""

    def __init__(self, matrix: Matrix, slots: int, berth: Connection) -> None:
        super().__init__(matrix, slots)
        self.berth = berth
        berth.call("POST", "/v1/nodes", "name,VCPU\n" + "".join(f"{node},{slots}\n" for node in NODES))
        self.inform()

    def inform(self) -> None:
        upload(self.berth, classes_of(self.matrix), self.matrix)

    def choose(self, name: str, own: str) -> str:
        workload = {"name": name, "class": own, "resources": {"VCPU": 1}}
        return str(self.berth.call("POST", "/v1/schedule", workload)["node"])

    def remove(self, leaving: list[tuple[str, str]]) -> None:
        super().remove(leaving)
        for _, name in leaving:
            self.berth.call("DELETE", "/v1/workloads/" + name)


class Learning(Served):
    """berth has no matrix, and hears each workload's slowdown, with noise, when it leaves."""

    def inform(self) -> None:
        self.noise = random.Random(0)

    def remove(self, leaving: list[tuple[str, str]]) -> None:
        reports = []
        for node, name in leaving:
            own = self.running[node][name]
            excess = sum(self.matrix[own, other] - 1 for each, other in self.running[node].items() if each != name)
            # Cells below 1 could add up to a run time below nothing.
            reports.append({"class": own, "slowdown": max(1 + excess, 0.2) * self.noise.lognormvariate(0, NOISE),
                            "beside": [other for each, other in self.running[node].items() if each != name]})
        self.berth.call("POST", "/v1/observations?wait=true", {"observations": reports})
        super().remove(leaving)


@contextmanager
def started(kind: type[Fleet], matrix: Matrix, slots: int) -> Iterator[Fleet]:
    if issubclass(kind, Served):
        with serving() as (port, _):
            yield kind(matrix, slots, Connection(port))
    else:
        yield kind(matrix, slots)


def live(fleet: Fleet, full: float, rounds: int, seed: int) -> float:
    """Fills the fleet, and in each round replaces some workloads. Returns the mean excess over the later half."""
    rng, classes, excesses = random.Random(seed), classes_of(fleet.matrix), []
    for turn in range(rounds + 1):
        if turn:
            fleet.remove(rng.sample(fleet.workloads(), LEAVE_TOGETHER))
        for number in range(LEAVE_TOGETHER if turn else round(full * fleet.slots * len(NODES))):
            name, own = f"w{turn}-{number}", rng.choice(classes)
            fleet.add(fleet.choose(name, own), name, own)
        excesses.append(fleet.mean_excess())
    return fmean(excesses[len(excesses) // 2:])


def against_spreading(matrix: Matrix, kinds: dict[str, type[Fleet]], slots: int, full: float, rounds: int,
                      seeds: range) -> Scores:
    def excess(kind: type[Fleet]) -> float:
        total = 0.0
        for seed in seeds:
            with started(kind, matrix, slots) as fleet:
                total += live(fleet, full, rounds, seed)
        return total

    spread = excess(Fleet)
    return {name: 1 - excess(kind) / spread for name, kind in kinds.items()}


def averaged(all_scores: list[Scores]) -> Scores:
    return {name: fmean(scores[name] for scores in all_scores) for name in all_scores[0]}


def online(matrix: Matrix) -> Scores:
    """Less excess than spreading: fleets of 2 and 4 slots filled to 75% and 100%, and one at 90% with turnover."""
    kinds = {"berth": Served, "the paper's rule": PapersRule, "two-way greed": TwoWayGreed}
    fleets = [(slots, full, 0) for slots in (2, 4) for full in (0.75, 1)] + [(4, 0.9, 20)]
    return averaged([against_spreading(matrix, kinds, slots, full, rounds, SEEDS) for slots, full, rounds in fleets])


def learn(matrix: Matrix) -> Scores:
    """The same on the fleet with turnover, for 1,200 departures."""
    kinds = {"berth": Learning, "two-way greed that knows the matrix": TwoWayGreed}
    return against_spreading(matrix, kinds, 4, 0.9, 100, SEEDS[:2])


def complete(matrix: Matrix) -> Scores:
    """Less absolute error on the hidden cells than the mean of those shown, which are a fifth."""
    errors = dict.fromkeys(("mean", "berth", "the row's mean"), 0.0)
    with serving() as (port, _):
        berth = Connection(port)
        for seed in range(20):
            shown = dict(random.Random(seed).sample(sorted(matrix.items()), len(matrix) // 5))
            upload(berth, classes_of(matrix), shown)
            filled, mean = berth.call("GET", "/v1/matrices/default"), fmean(shown.values())
            for own, row in zip(filled["classes"], filled["slowdown"]):
                of_row = fmean([cell for pair, cell in shown.items() if pair[0] == own] or [mean])
                for other, estimate in zip(filled["classes"], row):
                    if (own, other) not in shown:
                        for name, guess in zip(errors, (mean, estimate, of_row)):
                            errors[name] += abs(guess - matrix[own, other])
    baseline = errors.pop("mean")
    return {name: 1 - error / baseline for name, error in errors.items()}


def rebalance(matrix: Matrix) -> Scores:
    """Less excess after one plan, whose moves are free, for a spread fleet of 4 slots that is 75% full."""
    before = after = 0.0
    for seed in SEEDS:
        fleet = Fleet(matrix, 4)
        before += live(fleet, 0.75, 0, seed)
        rows = [f"{name},{node},{fleet.running[node][name]},1\n" for node, name in fleet.workloads()]
        with serving() as (port, _):
            berth = Served(matrix, fleet.slots, Connection(port)).berth
            berth.call("POST", "/v1/workloads", "name,node,class,VCPU\n" + "".join(rows))
            # With time to finish its search, so that a busy machine gives the same plan.
            plan = berth.call("POST", "/v1/plans", {"max_moves": len(rows), "min_gain": 0, "time_limit": 60})
        for move in plan["moves"]:
            fleet.add(move["to"], move["workload"], fleet.running[move["from"]].pop(move["workload"]))
        after += fleet.mean_excess()
    return {"berth": 1 - after / before}


def main() -> None:
    measures: dict[str, Callable[[Matrix], Scores]] = {
        "online": online, "learn": learn, "complete": complete, "rebalance": rebalance}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DATA, help="holds NAME/matrix.csv for each matrix")
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    args = parser.parse_args()
    matrices = {path.parent.name: read_matrix(path) for path in sorted(args.folder.glob("*/matrix.csv"))}
    if not matrices:
        parser.error(f"{args.folder} holds no NAME/matrix.csv: see docs/benchmarks.md")
    for measure in args.only:
        results = {name: measures[measure](matrix) for name, matrix in matrices.items()}
        for name, scores in [*results.items(), ("mean", averaged(list(results.values())))]:
            print(f"{measure}, {name}:", ", ".join(f"{who} {score:.1%}" for who, score in scores.items()), flush=True)


if __name__ == "__main__":
    main()
