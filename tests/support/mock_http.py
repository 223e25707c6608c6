"""A loopback HTTP server that stands in for another service."""
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockServer:
    """`answer(method, path, headers, body)` returns a status; a JSON value, bytes or None; and maybe headers."""

    def __init__(self, answer):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, value, *headers = answer(self.command, self.path, self.headers, body)
                is_raw = value is None or isinstance(value, bytes)
                text = (value or b"") if is_raw else json.dumps(value).encode() + b"\n"
                self.send_response(status)
                for name, content in dict(*headers).items():
                    self.send_header(name, content)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(text)))
                with contextlib.suppress(ConnectionError):  # The caller may have stopped waiting.
                    self.end_headers()
                    self.wfile.write(text)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
