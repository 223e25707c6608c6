"""Starts OpenStack Placement (Debian's python3-placement) on loopback, with a PostgreSQL of its own."""
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

NOAUTH = "[api]\nauth_strategy = noauth2\n"
# It refuses to run as root.
POSTGRES_USER = "postgres" if os.geteuid() == 0 else None


class Service(NamedTuple):
    """Anything that serves Placement's API. `settle` is called between filling and measuring it."""

    port: int
    cpu_seconds: Callable[[], float]
    settle: Callable[[], object]


def family_cpu_seconds(*parents: int) -> float:
    """Of these processes and their children, running or ended."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(path.parent.name) in parents or int(fields[1]) in parents:
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def postgres_tool(folder: str, name: str, *arguments: str) -> None:
    program = shutil.which(name, path=os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")),
                                                       os.environ["PATH"]]))
    subprocess.run([program or name, *arguments], cwd=folder, user=POSTGRES_USER, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def postgres_in(folder: str) -> Iterator[int]:
    """Yields its process id. Its commits are durable, and its only socket is in the folder."""
    if POSTGRES_USER:
        shutil.chown(folder, POSTGRES_USER)
    postgres_tool(folder, "initdb", "--pgdata=db", "--username=postgres", "--auth=trust", "--encoding=UTF8", "-N")
    # Compiling Placement's queries would cost more than running them.
    postgres_tool(folder, "pg_ctl", "start", "-D", "db", "-l", "db.log", "-o", f"-h '' -k {folder} --jit=off")
    try:
        yield int(Path(folder, "db/postmaster.pid").read_text().split()[0])
    finally:
        postgres_tool(folder, "pg_ctl", "stop", "-D", "db", "-m", "immediate")


@contextmanager
def placement() -> Iterator[Service]:
    """One process with an empty database, whose CPU time counts too."""
    with tempfile.TemporaryDirectory() as folder, postgres_in(folder) as database:
        Path(folder, "placement.conf").write_text(
            f"{NOAUTH}[DEFAULT]\ndefault_log_levels = placement=WARN\n[placement_database]\nsync_on_startup = true\n"
            f"connection = postgresql://postgres@/postgres?host={folder}\n")
        command = ["placement-api", "--host", "127.0.0.1", "--port", "0"]
        with open(Path(folder, "log"), "w") as log, subprocess.Popen(
                command, env={"PATH": os.environ["PATH"], "OS_PLACEMENT_CONFIG_DIR": folder},
                stdout=subprocess.PIPE, stderr=log, text=True) as api:
            try:
                ports = (port for line in api.stdout or () for port in re.findall(r"Available at \S+:(\d+)/", line))
                if not (port := next(ports, None)):
                    raise RuntimeError(Path(log.name).read_text())
                yield Service(int(port), lambda: family_cpu_seconds(api.pid, database),
                              lambda: postgres_tool(folder, "vacuumdb", "-zq", "-h", folder, "-U", "postgres"))
            finally:
                api.kill()
