"""What the tests' small HTTP servers share."""

import sys
import threading
from http.server import ThreadingHTTPServer


class LoopbackServer(ThreadingHTTPServer):
    """On a free port. As a context manager it serves, from a thread of its own."""

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        # Many tests have a client that gives up waiting, or refuses a certificate.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)
