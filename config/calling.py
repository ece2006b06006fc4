"""Calling the service as its clients do, for the commands that show it at work."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from django.core.handlers.wsgi import WSGIHandler

from config.address import accepted_host
from memory import credentials
from memory.models import ApiKey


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
        credentials.revoke_key(ApiKey.objects.get(digest=credentials.hash_secret(secret)), actor)
