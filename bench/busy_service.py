#!/usr/bin/python3
"""An HTTP service on loopback that spends some CPU time on each request, one after another."""
import argparse
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

WORK_SECONDS = 0.004


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        end = time.thread_time() + WORK_SECONDS
        while time.thread_time() < end:
            pass
        self.send_response_only(204)
        self.end_headers()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    HTTPServer(("127.0.0.1", parser.parse_args().port), Handler).serve_forever()
