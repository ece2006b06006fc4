"""A TCP relay on loopback between Keepwell's processes and one of their servers, which can fail in several ways."""

import socket
import threading
from contextlib import contextmanager, suppress


class Link:
    def __init__(self, upstream):
        """`upstream` is a port on loopback, or the path of a socket."""
        self._upstream = ("127.0.0.1", upstream) if isinstance(upstream, int) else str(upstream)
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        self._open = set()
        self._lock = threading.Lock()
        self._refusing = False
        self._trap = None
        self.sprung = 0

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._refusing = True
        _shut(self._listener)
        self._listener.close()
        self.cut()

    def cut(self):
        with self._lock:
            ends = list(self._open)
        _shut(*ends)
        return len(ends) // 2

    @contextmanager
    def down(self):
        self._refusing = True
        try:
            self.cut()
            yield
        finally:
            self._refusing = False

    @contextmanager
    def trapped(self, marker, delivered, then=lambda: None):
        """Cuts each connection that sends these bytes: before the server has them, or in place of its answer.

        `then` is called just before that.
        """
        self.sprung, self._trap = 0, (marker, delivered, then)
        try:
            yield
        finally:
            self._trap = None

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, near):
        family = socket.AF_UNIX if isinstance(self._upstream, str) else socket.AF_INET
        with near, socket.socket(family) as far, suppress(OSError):
            with self._lock:
                if self._refusing:
                    return
                far.connect(self._upstream)
                self._open |= {near, far}
            for end in (near, far) if family == socket.AF_INET else (near,):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            doomed = []
            answers = threading.Thread(target=self._answers, args=[far, near, doomed], daemon=True)
            answers.start()
            self._requests(near, far, doomed)
            answers.join()
            with self._lock:
                self._open -= {near, far}

    def _requests(self, near, far, doomed):
        with suppress(OSError):
            while data := near.recv(65536):
                if (trap := self._trap) and trap[0] in data:
                    self.sprung += 1
                    if not trap[1]:
                        trap[2]()
                        break
                    doomed.append(trap[2])
                far.sendall(data)
        _shut(near, far)

    def _answers(self, far, near, doomed):
        with suppress(OSError):
            while data := far.recv(65536):
                # An upload's body follows this interim answer.
                if doomed and not data.startswith(b"HTTP/1.1 100"):
                    doomed[0]()
                    break
                near.sendall(data)
        _shut(near, far)


def _shut(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
