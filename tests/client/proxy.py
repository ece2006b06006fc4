"""A loopback proxy to one test service, which loses or replaces the answers that it is told to."""

from collections import namedtuple
from http.server import BaseHTTPRequestHandler

import httpx

from tests.support.loopback import LoopbackServer

Seen = namedtuple("Seen", "method path headers body")


def cut(forward):
    """The service commits, and the connection closes before its answer."""
    forward()


def lose(forward):
    """The request never arrives."""


def answer(status, body=None, **headers):
    return lambda forward: httpx.Response(status, json=body, headers=headers)


class Proxy(LoopbackServer):
    def __init__(self, target):
        super().__init__(Handler)
        self.url = self.origin
        self.upstream = httpx.Client(base_url=target, trust_env=False, verify=False, timeout=60)
        self.faults = []
        self.seen = []

    def on(self, path, *faults):
        """Each fault meets one request whose path ends so. It gets a function that forwards the request."""
        self.faults += [(path, fault) for fault in faults]

    def sent(self, path):
        return [seen for seen in self.seen if seen.path.endswith(path)]

    def __exit__(self, *_):
        super().__exit__()
        self.upstream.close()


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        proxy, path = self.server, self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.seen.append(Seen(self.command, path, self.headers, body))

        def forward():
            headers = [(name, value.encode("latin-1")) for name, value in self.headers.items() if name != "Host"]
            return proxy.upstream.request(self.command, self.path, headers=headers, content=body)

        if fault := next((fault for fault in proxy.faults if path.endswith(fault[0])), None):
            proxy.faults.remove(fault)
            response = fault[1](forward)
        else:
            response = forward()
        if response is not None:
            self.send_response_only(response.status_code)
            for name in {"content-type", "date", "retry-after"} & response.headers.keys():
                self.send_header(name, response.headers[name])
            self.send_header("Content-Length", str(len(response.content)))
            self.end_headers()
            self.wfile.write(response.content)

    do_GET = do_POST = do_PATCH = do_DELETE = relay
