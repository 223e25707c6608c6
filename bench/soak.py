#!/usr/bin/python3
"""Sends mixed traffic at a steady rate, and fails unless the server's memory is flat and its journal bounded.

The first half of the run is a warm-up, in which the bounded stores fill. A measure is flat if its median over the last
quarter exceeds that over the third by no more than its slack. The journal and the WAL must stay under their ceilings
throughout, and the journal must empty once the traffic stops.
"""
import argparse
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import cpu_seconds, serving_in
from soak_traffic import CONFIG, Traffic

Sample = dict[str, float]
MIB = 1 << 20
SLACK = {"resident_mib": 6, "database_mib": 2, "threads": 2, "descriptors": 4, "metric_series": 4}
# Commits start folding at 32,768 waiting changes, and a row holds at least one.
CEILINGS = {"journal_rows": 40_000, "wal_mib": 64}
SAMPLES = 40
# With huge pages, and freed ones that are kept, resident memory jumps by as much as its slack.
SMALL_PAGES = {"MALLOC_CONF": "thp:never,dirty_decay_ms:0"}


def journal_rows(database: Path) -> int:
    with closing(sqlite3.connect(database.as_uri() + "?mode=ro", uri=True, timeout=60)) as reader:
        return int(reader.execute("SELECT count(*) FROM journal").fetchone()[0])


def take_sample(pid: int, database: Path, traffic: Traffic) -> Sample:
    process = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return {"resident_mib": int(status["VmRSS"].split()[0]) / 1024,
            "database_mib": database.stat().st_size / MIB,
            "threads": int(status["Threads"]),
            "descriptors": len(list((process / "fd").iterdir())),
            "metric_series": traffic.call("GET", "/metrics", 200).count(b"\nberth_"),
            "journal_rows": journal_rows(database),
            "wal_mib": Path(f"{database}-wal").stat().st_size / MIB}


def judge(samples: list[Sample], slack: dict[str, int]) -> list[tuple[bool, str]]:
    """Whether each measure passes, and why."""
    quarter = len(samples) // 4
    verdicts = []
    for name, allowed in slack.items():
        third, last = (statistics.median(sample[name] for sample in part)
                       for part in (samples[-2 * quarter:-quarter], samples[-quarter:]))
        verdicts.append((last - third <= allowed, f"{name}: {third:.1f} then {last:.1f}, with a slack of {allowed}"))
    for name, ceiling in CEILINGS.items():
        most = max(sample[name] for sample in samples)
        verdicts.append((most <= ceiling, f"{name}: at most {most:.1f}, with a ceiling of {ceiling}"))
    return verdicts


def empties(database: Path) -> bool:
    deadline = time.monotonic() + 120
    while journal_rows(database) > 0 and time.monotonic() < deadline:
        time.sleep(0.05)
    return journal_rows(database) == 0


def soak(folder: str, seconds: float, rate: float) -> list[tuple[bool, str]]:
    database = Path(folder, "berth.db")
    samples: list[Sample] = []
    with serving_in(folder, CONFIG, SMALL_PAGES) as (port, pid), closing(Traffic(port)) as traffic:
        began = due = time.monotonic()
        traffic.requests = 0
        server_cpu, client_cpu = cpu_seconds(pid), time.process_time()
        while len(samples) < SAMPLES:
            traffic.round()
            # Time that was lost is not made up for in a burst.
            due = max(due + 1 / rate, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
            if (elapsed := time.monotonic() - began) >= seconds * (len(samples) + 1) / SAMPLES:
                samples.append(take_sample(pid, database, traffic))
                if len(samples) == 1:
                    print(f"{'seconds':>8}{'requests':>10}", *samples[0], sep="  ")
                print(f"{elapsed:8.0f}{traffic.requests:10}",
                      *(f"{value:{len(name)}.1f}" for name, value in samples[-1].items()), sep="  ", flush=True)
        traffic.check_ledger()
        server_cpu, client_cpu = cpu_seconds(pid) - server_cpu, time.process_time() - client_cpu
        print(f"{traffic.requests / elapsed:.0f} requests a second; cores used: {server_cpu / elapsed:.2f} by "
              f"the server, {client_cpu / elapsed:.2f} by the client")
        # AddressSanitizer holds freed memory back on purpose.
        is_sanitized = b"__asan_init" in Path(f"/proc/{pid}/exe").read_bytes()
        slack = {name: allowed for name, allowed in SLACK.items() if name != "resident_mib" or not is_sanitized}
        errors = [line for line in Path(folder, "log").open() if line.split(" ", 2)[1:2] == ["error"]]
        return judge(samples, slack) + [(empties(database), "the journal empties when the traffic stops"),
                                        (not errors, "the log has no error " + "".join(errors[:3]))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=1200)
    parser.add_argument("--rate", type=float, default=20, help="rounds a second, of about 30 requests each")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        verdicts = soak(folder, arguments.seconds, arguments.rate)
    for passed, why in verdicts:
        print("ok    " if passed else "FAILED", why)
    return 0 if all(passed for passed, _ in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
