# mypy: disable-error-code="import"
"""Calls berth as the [berth] group says."""
import queue
import threading
from typing import Any, Callable, Optional, TypeVar

from keystoneauth1 import session, token_endpoint

from berth_nova.options import GROUP, load_login

Result = TypeVar("Result")


class BerthError(Exception):
    """berth is not configured, refused a request, or took too long."""


class Client:
    """Threads may share one."""

    def __init__(self, conf: Any) -> None:
        options = conf[GROUP]
        if not options.url:
            raise BerthError("[berth] url is not set")
        self._url = options.url.rstrip("/")
        certificate = (options.certfile, options.keyfile) if options.keyfile else options.certfile
        self._session = session.Session(
            auth=token_endpoint.Token(self._url, options.token) if options.token else load_login(conf),
            verify=options.cafile or True, cert=certificate, timeout=options.timeout, app_name="berth-nova")

    def call(self, method: str, path: str, body: Optional[object] = None) -> Any:
        # A redirect would take the token elsewhere, and a debug log would list every host.
        reply = self._session.request(self._url + path, method, json=body, raise_exc=False, redirect=False, log=False)
        if not 200 <= reply.status_code < 300:
            raise BerthError(f"{method} {path} gave {reply.status_code}: {reply.text[:500]}")
        return reply.json() if reply.content else None


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """A socket's time-out starts again with every read, and covers no name lookup; this one covers everything."""
    outcome: queue.Queue[tuple[Any, Optional[Exception]]] = queue.Queue()

    def run() -> None:
        try:
            outcome.put((work(), None))
        except Exception as error:
            outcome.put((None, error))

    threading.Thread(target=run, name="berth-rank", daemon=True).start()
    result: Result
    try:
        result, error = outcome.get(timeout=seconds)
    except queue.Empty:
        raise BerthError(f"no answer in {seconds:g} s") from None
    if error is not None:
        raise error
    return result
