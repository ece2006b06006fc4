"""Calling the service as its clients do, for the commands that show it at work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import httpx
from django.core.handlers.wsgi import WSGIHandler

from governance.access.origins import accepted_host
from memory.access import credentials
from memory.ledger.revocations import revoke_key
from memory.models import ApiKey

API = "/api/v1"


@dataclass
class Client:
    """Calls with one key, about one account."""

    http: httpx.Client
    key: str
    account: str

    def request(self, method: str, path: str, key: str = "", token: str = "", **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token or self.key}", "Accept": "application/json, text/event-stream"}
        return self.http.request(method, path, headers=headers | {"Idempotency-Key": key or uuid4().hex}, **options)

    def get(self, route: str, account: str = "", **query: str) -> httpx.Response:
        return self.request("GET", f"{API}/{route}", params={"account": account or self.account, **query})

    def post(self, route: str, key: str = "", **body: Any) -> httpx.Response:
        return self.request("POST", f"{API}/{route}", key, json={"account": self.account, **body})


def in_process() -> httpx.Client:
    """A client of the whole application, with no server. By HTTPS, which no setting redirects."""
    transport = httpx.WSGITransport(WSGIHandler())
    return httpx.Client(transport=transport, base_url=f"https://{accepted_host()}", trust_env=False)


@contextmanager
def temporary_key(namespace: str, actor: str, **options: Any) -> Iterator[str]:
    """A new key that is revoked however the block ends. `options` are those of `create_key`."""
    secret = credentials.create_key(namespace, actor=actor, **options)
    try:
        yield secret
    finally:
        revoke_key(ApiKey.objects.get(digest=credentials.hash_secret(secret)), actor)
