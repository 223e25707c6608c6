"""Debian's Prometheus on loopback, serving made-up history from blocks that promtool writes."""
import re
import shutil
import socket
import subprocess
import tempfile
import urllib.error
import urllib.request
from collections import defaultdict
from pathlib import Path

from server import PATIENCE, wait_until

IS_INSTALLED = bool(shutil.which("prometheus") and shutil.which("promtool"))
SCRAPE_SECONDS = 100


class History:
    """Series that are scraped from `start` to `end`, unless `since` says otherwise."""

    def __init__(self, start, end):
        self.start, self.end = start, end
        self._families = defaultdict(list)

    def add(self, metric, value_at, labels, since=None):
        text = ",".join(f'{key}="{value}"' for key, value in labels.items())
        self._families[metric] += [f"{metric}{{{text}}} {value_at(time)} {time}\n"
                                   for time in range(since or self.start, self.end, SCRAPE_SECONDS)]

    def counter(self, metric, rate, since=None, **labels):
        self.add(metric, lambda time: rate * (time - self.start + 1000), labels, since)

    def gauge(self, metric, value, **labels):
        self.add(metric, lambda time: value, labels)

    def text(self):
        return "".join(line for lines in self._families.values() for line in lines) + "# EOF\n"


class Prometheus:
    def __init__(self, history, *flags):
        self._history, self._flags = history, flags

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="berth-prometheus-")
        folder = Path(self._folder.name)
        (folder / "history").write_text(self._history.text())
        (folder / "empty.yml").touch()
        subprocess.run(["promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=1000h",
                        "history", "data"], cwd=folder, check=True, capture_output=True, timeout=PATIENCE)
        log = folder / "log"
        with log.open("w") as output:
            self._process = subprocess.Popen(
                ["prometheus", "--config.file=empty.yml", "--storage.tsdb.path=data",
                 "--web.listen-address=127.0.0.1:0", *self._flags], cwd=folder, stdout=output, stderr=output)
        try:
            found = wait_until(lambda: re.search(r'Listening on" address=(\S+)\n', log.read_text()), "its port")
            self.url = f"http://{found[1]}"
            wait_until(lambda: self.post("/api/v1/query", b"query=1")[0] == 200, "Prometheus to be ready")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def post(self, path, form):
        """The status and the body."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            kind = "text/plain" if "import" in path else "application/x-www-form-urlencoded"
            with direct.open(urllib.request.Request(self.url + path, form, {"Content-Type": kind}),
                             timeout=PATIENCE) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read()


class VictoriaMetrics(Prometheus):
    """Debian's, which takes the history through its API."""

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="berth-victoria-")
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = "http://" + address
        self._process = subprocess.Popen(
            ["victoria-metrics", f"-httpListenAddr={address}", f"-storageDataPath={self._folder.name}",
             "-search.disableCache",
             *self._flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            wait_until(self._is_up, "VictoriaMetrics to listen")
            text = re.sub(r"(\d)\n", r"\g<1>000\n", self._history.text())
            assert self.post("/api/v1/import/prometheus", text.encode())[0] == 204
            wait_until(lambda: self.post("/internal/force_flush", b"")
                       and b"__name__" in self.post("/api/v1/query", b'query={__name__!=""}')[1], "the history")
        except BaseException:
            self.__exit__()
            raise
        return self

    def _is_up(self):
        try:
            return self.post("/health", b"")[0] == 200
        except OSError:
            return False
