"""A private PostgreSQL on loopback. As a program, it runs a command with BERTH_TEST_POSTGRES set to its URL."""
import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name), reverse=True)
INITDB = shutil.which("initdb", path=os.pathsep.join([*map(str, FOLDERS), os.environ["PATH"]]))
PASSWORD = "open-sesame"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self):
        if not INITDB:
            print("Skipped: PostgreSQL's initdb is not installed.")
            sys.exit(77)
        self._folder = tempfile.TemporaryDirectory(prefix="berth-postgres-")
        self._schemas = itertools.count()
        # It refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self.port = free_port()

    def __enter__(self):
        Path(self._folder.name, "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder.name, self._user)
        self._run("initdb", "-D", "data", "-U", "berth", "-A", "password", "--pwfile=password", "--no-sync")
        self.start()
        return self

    def __exit__(self, *exception):
        with self._folder:
            if Path(self._folder.name, "data/postmaster.pid").exists():
                self.crash()

    def _run(self, program, *arguments):
        command = [Path(INITDB).resolve().with_name(program), *arguments]
        return subprocess.check_output(command, cwd=self._folder.name, user=self._user, text=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k ''"
        self._run("pg_ctl", "start", "-w", "-t", "120", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def url(self, schema="public", port=None):
        return f"postgresql://berth:{PASSWORD}@127.0.0.1:{port or self.port}/postgres?options=-csearch_path%3D{schema}"

    def sql(self, statement, schema="public"):
        return self._run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement, self.url(schema)).strip()

    def new_schema(self):
        name = f"ledger{next(self._schemas)}"
        self.sql("CREATE SCHEMA " + name)
        return name


if __name__ == "__main__":
    if not INITDB:
        os.execvp(sys.argv[1], sys.argv[1:])
    with Postgres() as postgres:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | {"BERTH_TEST_POSTGRES": postgres.url()}).returncode)
