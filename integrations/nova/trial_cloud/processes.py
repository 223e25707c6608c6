"""Programs that run in one folder, each with a log there, and that all end together."""
import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Callable, Optional, TypeVar

Result = TypeVar("Result")
PATIENCE_SECONDS = 300


def free_ports(names: list[str]) -> dict[str, int]:
    with ExitStack() as held:
        ports = {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}
    return ports


class Processes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def log(self, name: str) -> str:
        return (self._folder / f"{name}.log").read_text(errors="replace")

    def start(self, name: str, *command: object, environment: Optional[dict[str, str]] = None,
              user: Optional[str] = None) -> None:
        with (self._folder / f"{name}.log").open("ab") as log:
            self._running[name] = subprocess.Popen(
                list(map(str, command)), cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, user=user,
                env=os.environ | (environment or {}), start_new_session=True)

    def is_running(self, name: str) -> bool:
        return name in self._running

    def finish(self, name: str) -> int:
        """Waits for its end, and returns its status."""
        status = self._running[name].wait(PATIENCE_SECONDS)
        del self._running[name]
        return status

    def require(self, name: str) -> None:
        if self.finish(name) != 0:
            raise RuntimeError(f"{name} failed:\n{self.log(name)[-3000:]}")

    def run(self, name: str, *command: object, user: Optional[str] = None) -> None:
        self.start(name, *command, user=user)
        self.require(name)

    def kill(self, name: str, number: int = signal.SIGKILL) -> None:
        process = self._running.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)
        process.wait()

    def close(self) -> None:
        for name in reversed(list(self._running)):
            # PostgreSQL must free its shared memory.
            self.kill(name, signal.SIGQUIT if name == "postgres" else signal.SIGKILL)

    def wait_until(self, condition: Callable[[], Result], what: str) -> Result:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            for name, process in self._running.items():
                if process.poll():
                    raise RuntimeError(f"{name} ended with status {process.returncode}:\n{self.log(name)[-3000:]}")
            if time.monotonic() > deadline:
                raise RuntimeError(f"gave up waiting for {what}")
            time.sleep(0.2)
        return value

    def wait_for_port(self, port: int, what: str) -> None:
        def is_open() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0
        self.wait_until(is_open, what)
