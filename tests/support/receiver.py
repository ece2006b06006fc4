"""An application's webhook receiver, on loopback."""

import threading
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from standardwebhooks import Webhook

from tests.support.loopback import LoopbackServer


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Receiver(LoopbackServer):
    """`status` is a number, a function of the body, or None for an answer that trickles and never ends."""

    def __init__(self, tls=None):
        super().__init__(Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port, self.status, self.received, self.closing = self.server_port, 204, [], threading.Event()

    def events(self, secret):
        """As the Standard Webhooks library reads them, once it has checked their signatures."""
        return [Webhook(secret).verify(each.body, each.headers) for each in self.received]

    def __exit__(self, *_):
        self.closing.set()
        super().__exit__()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.received.append(Received(self.path, dict(self.headers), body))
        if status is None:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
            while not self.server.closing.wait(0.02):
                self.wfile.write(b".")
            return
        self.send_response(status(body) if callable(status) else status)
        self.send_header("Location", "/moved")
        self.end_headers()

    def log_message(self, *_):
        pass
