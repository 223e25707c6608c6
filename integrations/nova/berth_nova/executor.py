# mypy: disable-error-code="import"
"""Has Nova migrate the instances of berth's plans: one named plan, or each that the webhook brings."""
import hashlib
import hmac
import json
import logging
import sys
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from oslo_config import cfg

from berth_nova import command
from berth_nova.client import BerthError
from berth_nova.cloud import REGION
from berth_nova.migration import LOG
from berth_nova.plans import PlanRunner

ARGUMENTS = [
    cfg.StrOpt("plan", help="Carry out the plan of this id, then exit."),
    cfg.StrOpt("listen", default="127.0.0.1:8779", help="Where to receive berth's webhook."),
    cfg.StrOpt("secret-file", help="A file that holds berth's webhook_secret."),
    REGION,
    cfg.IntOpt("parallel", default=16, min=1, help="The most migrations at once, within a wave."),
    cfg.FloatOpt("migration-timeout", default=1800, help="Seconds to wait for one migration."),
    cfg.FloatOpt("poll-interval", default=2, help="Seconds between looks at a migration."),
]
MAX_AGE_SECONDS = 300
MAX_BODY_BYTES = 32 << 20


class Inbox:
    """Takes signed plans, one at a time, and each only once."""

    def __init__(self, secret: bytes, runner: PlanRunner) -> None:
        self._secret = secret
        self._runner = runner
        self._seen: deque[str] = deque(maxlen=1000)
        self._busy = threading.Lock()

    def receive(self, timestamp: str, signature: str, body: bytes) -> int:
        digest = hmac.new(self._secret, timestamp.encode() + b"." + body, hashlib.sha256).hexdigest()
        if not hmac.compare_digest(signature.encode(), b"sha256=" + digest.encode()):
            return 401
        if abs(time.time() - int(timestamp)) > MAX_AGE_SECONDS:
            return 401
        plan = json.loads(body)
        if plan["id"] in self._seen:
            return 200
        # A plan made while another is under way would be stale by its turn.
        if not self._busy.acquire(blocking=False):
            return 409
        try:
            plan = self._runner.fetch(plan["id"])
            self._runner.mark(plan)
        except command.FAILURES as error:
            self._busy.release()
            LOG.error("cannot take plan %s: %s", plan["id"], error)
            return 503
        self._seen.append(plan["id"])
        threading.Thread(target=self._carry_out, args=([plan],), daemon=True).start()
        return 202

    def resume(self) -> None:
        plans = self._runner.unfinished()
        self._seen.extend(plan["id"] for plan in plans)
        self._busy.acquire()
        threading.Thread(target=self._carry_out, args=(plans,), daemon=True).start()

    def _carry_out(self, plans: list[Any]) -> None:
        try:
            for plan in plans:
                try:
                    self._runner.run(plan)
                    LOG.info("plan %s is done", plan["id"])
                except command.FAILURES as error:
                    LOG.error("plan %s stopped: %s", plan["id"], error)
        finally:
            self._busy.release()


def serve(listen: str, inbox: Inbox) -> None:
    class Handler(BaseHTTPRequestHandler):
        timeout = command.TIMEOUT_SECONDS

        def do_POST(self) -> None:
            length = self.headers.get("content-length", "")
            status = 413
            if length.isdecimal() and int(length) <= MAX_BODY_BYTES:
                status = inbox.receive(self.headers.get("x-berth-timestamp", ""),
                                       self.headers.get("x-berth-signature", ""), self.rfile.read(int(length)))
            self.send_response(status)
            self.send_header("content-length", "0")
            self.end_headers()

    host, _, port = listen.rpartition(":")
    with ThreadingHTTPServer((host, int(port)), Handler) as server:
        inbox.resume()
        LOG.info("listening on %s:%d", host, server.server_port)
        server.serve_forever()


def execute(conf: Any) -> None:
    runner = PlanRunner(conf)
    if conf.plan:
        runner.run(runner.fetch(conf.plan))
    elif secret := conf.secret_file and Path(conf.secret_file).read_bytes().strip():
        serve(conf.listen, Inbox(secret, runner))
    else:
        raise BerthError("give --plan, or a --secret-file that is not empty")


def main() -> int:
    logging.basicConfig(level=logging.INFO, format=command.LOG_FORMAT)
    return command.run("berth-nova-executor", __doc__, ARGUMENTS, execute)


if __name__ == "__main__":
    sys.exit(main())
