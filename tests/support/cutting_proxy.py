"""A loopback TCP proxy that can break one connection just before or after a message reaches the server."""
import contextlib
import select
import socket
import socketserver
import threading
import time


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as upstream:
            while True:
                source = select.select([self.request, upstream], [], [])[0][0]
                data = source.recv(1 << 16)
                if not data:
                    return
                if source is self.request and self.server.is_fatal(data):
                    if self.server.delivers:
                        upstream.sendall(data)
                        upstream.recv(1 << 16)
                    return
                if source is upstream:
                    time.sleep(self.server.reply_delay)
                (upstream if source is self.request else self.request).sendall(data)


class CuttingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target, self.port = target, self.server_address[1]
        self.delivers, self.reply_delay = False, 0
        self._armed_by = self._message = self._armed_thread = None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def cut(self, message, after, delivers):
        """Breaks the connection that next sends `after`, when it goes on to send `message`."""
        self._armed_by, self._message, self.delivers = after, message, delivers

    def is_fatal(self, data):
        if self._armed_by and self._armed_by in data:
            self._armed_by, self._armed_thread = None, threading.current_thread()
        return self._armed_thread is threading.current_thread() and self._message in data
