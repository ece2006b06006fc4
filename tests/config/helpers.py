import functools
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import httpx

from tests.support.loopback import LoopbackServer


def sentence(done):
    """The one line that a failed command printed."""
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    (line,) = done.stderr.splitlines()
    return line


def save(service, key, text):
    answer = httpx.post(
        f"{service.url}/api/v1/commits",
        headers={"Authorization": f"Bearer {key}", "Idempotency-Key": text},
        json={"account": "ada", "action": "save", "text": text},
        trust_env=False,
        timeout=60,
    )
    assert answer.status_code == 200, answer.text


def recall(service, key, query):
    answer = httpx.post(
        f"{service.url}/api/v1/recall",
        headers={"Authorization": f"Bearer {key}"},
        json={"account": "ada", "query": query},
        trust_env=False,
        timeout=60,
    )
    assert answer.status_code == 200, answer.text
    return [memory["text"] for memory in answer.json()["results"]]


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def descendants(pid):
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    found = [pid]
    for ancestor in found:
        found.extend(child for child, parent in parents.items() if parent == ancestor)
    return found[1:]


@contextmanager
def file_server(folder):
    with LoopbackServer(functools.partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        yield server.origin
