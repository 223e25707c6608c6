"""Real cgroups with processes in them, on v2, v1 or both. It needs root."""
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

BASE = Path("/sys/fs/cgroup")


class Cgroups:
    """Makes its cgroups under `parent`, and removes them and their processes at the end."""

    def __init__(self) -> None:
        self.parent = f"berth-{os.getpid()}"
        is_v2 = (BASE / "cgroup.controllers").exists()
        self._trees = [BASE] if is_v2 else [BASE / name for name in ("unified", "cpuacct", "blkio")
                                            if (BASE / name).exists()]
        self._made: list[Path] = []
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> "Cgroups":
        """Raises OSError where cgroups cannot be made."""
        if not self._trees:
            raise FileNotFoundError(f"no cgroups are mounted at {BASE}")
        try:
            self._make(self.parent)
        except OSError:
            self.__exit__()
            raise
        return self

    def _make(self, path: str) -> list[Path]:
        folders = [tree / path for tree in self._trees]
        for folder in folders:
            if folder not in self._made:
                folder.mkdir()
                self._made.append(folder)
        return folders

    def start(self, name: str, *command: str) -> subprocess.Popen[bytes]:
        folders = self._make(f"{self.parent}/{name}")

        def enter() -> None:
            for folder in folders:
                (folder / "cgroup.procs").write_text(str(os.getpid()))
        self._processes.append(subprocess.Popen(command, preexec_fn=enter, start_new_session=True))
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
