"""Real cgroups with processes in them, on v2, v1 or both. It needs root."""
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

BASE = Path("/sys/fs/cgroup")
PERIOD_MICROSECONDS = 100_000  # The kernel's default, of which a quota is a part.


class Cgroups:
    """Makes its cgroups under `parent`, and removes them and their processes at the end."""

    def __init__(self) -> None:
        self.parent = f"berth-{os.getpid()}"
        self._is_v2 = (BASE / "cgroup.controllers").exists()
        self._trees = [BASE] if self._is_v2 else [BASE / name for name in ("unified", "cpuacct", "blkio")
                                                  if (BASE / name).exists()]
        self._controllers: dict[str, set[str]] = {}  # Those that `limit` has used, by cgroup.
        self._made: list[Path] = []
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> "Cgroups":
        """Raises OSError where cgroups cannot be made."""
        if not self._trees:
            raise FileNotFoundError(f"no cgroups are mounted at {BASE}")
        try:
            self._make(self.parent, self._trees)
        except OSError:
            self.__exit__()
            raise
        return self

    def _make(self, path: str, trees: list[Path]) -> list[Path]:
        """With its ancestors. Returns its folder in each tree."""
        for tree in trees:
            for part in [*reversed(Path(path).parents[:-1]), Path(path)]:
                folder = tree / part
                if folder.exists():
                    continue
                folder.mkdir()
                self._made.append(folder)
                if tree.name == "cpuset":  # In v1 it takes no process until it has CPUs and memory.
                    for file in "cpuset.cpus", "cpuset.mems":
                        (folder / file).write_text((folder.parent / file).read_text())
        return [tree / path for tree in trees]

    def _control(self, name: str, controller: str) -> Path:
        """The folder that holds the controller's files for the cgroup."""
        path = f"{self.parent}/{name}"
        if not self._is_v2:
            self._controllers.setdefault(name, set()).add(controller)
            return self._make(path, [BASE / controller])[0]
        folder = self._make(path, [BASE])[0]
        for above in reversed(Path(path).parents):
            (BASE / above / "cgroup.subtree_control").write_text(f"+{controller}")
        return folder

    def limit(self, name: str, cpus: str | None = None, quota: float | None = None, memory_mb: int = 0) -> None:
        """Gives a cpuset such as "0-1", a quota in CPUs or memory to what is started in or below the cgroup."""
        if memory_mb:
            file = "memory.max" if self._is_v2 else "memory.limit_in_bytes"
            (self._control(name, "memory") / file).write_text(str(memory_mb << 20))
        if cpus is not None:
            (self._control(name, "cpuset") / "cpuset.cpus").write_text(cpus)
        if quota is not None:
            file = "cpu.max" if self._is_v2 else "cpu.cfs_quota_us"
            (self._control(name, "cpu") / file).write_text(str(round(quota * PERIOD_MICROSECONDS)))

    def _folders(self, name: str) -> list[Path]:
        limited = {BASE / controller for above, controllers in self._controllers.items()
                   if Path(name).is_relative_to(above) for controller in controllers}
        return self._make(f"{self.parent}/{name}", [*self._trees, *limited])

    def move(self, name: str, new_name: str) -> None:
        """Hands its processes to a new cgroup, and removes it."""
        old = self._folders(name)
        pids = (old[0] / "cgroup.procs").read_text().split()
        for folder in self._folders(new_name):
            for pid in pids:
                (folder / "cgroup.procs").write_text(pid)
        for folder in old:
            folder.rmdir()

    def start(self, name: str, *command: str, cpus: str | None = None,
              quota: float | None = None, quiet: bool = False) -> subprocess.Popen[bytes]:
        """The name may be a path, such as hostA/job."""
        self.limit(name, cpus, quota)
        folders = self._folders(name)

        def enter() -> None:
            for folder in folders:
                (folder / "cgroup.procs").write_text(str(os.getpid()))
        self._processes.append(subprocess.Popen(command, preexec_fn=enter, start_new_session=True,
                                                stderr=subprocess.DEVNULL if quiet else None))
        return self._processes[-1]

    @staticmethod
    def stop(process: subprocess.Popen[bytes]) -> None:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def __exit__(self, *exception: object) -> None:
        for process in self._processes:
            self.stop(process)
        deadline = time.monotonic() + 10
        for folder in reversed(self._made):
            # It is busy until the last child has gone too.
            while folder.exists() and time.monotonic() < deadline:
                with suppress(OSError):
                    folder.rmdir()
                time.sleep(0.002)
