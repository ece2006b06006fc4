"""mem0's own clients, unchanged, with their telemetry off and their folder out of the developer's home."""

import os
from contextlib import contextmanager
from pathlib import Path

import httpx
from django.conf import settings

# mem0 reads these when it is imported.
os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(Path(settings.HOME.path) / "mem0")}

from mem0 import AsyncMemoryClient, MemoryClient, exceptions

__all__ = ["AsyncMemoryClient", "client_for", "exceptions", "keyed"]


def client_for(url, key):
    return MemoryClient(api_key=key, host=f"{url}/mem0", client=httpx.Client(trust_env=False, verify=False, timeout=60))


@contextmanager
def keyed(client, key):
    client.client.headers["Idempotency-Key"] = key
    try:
        yield client
    finally:
        del client.client.headers["Idempotency-Key"]
