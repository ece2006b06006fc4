"""The settings that name identity providers: one for staff, and one for each namespace whose tokens MCP takes."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from memory.base.values import Shape

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def secure_url(url: str) -> str:
    """Whoever could change a provider's answers on their way could sign in as anyone."""
    parts = urlsplit(url)
    is_secure = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
    if not (is_secure and parts.hostname and parts.port != 0 and url.isprintable()):
        raise ValueError("must be an https address, or an http one on this machine")
    return url


def issuer_url(url: str) -> str:
    if "/.well-known/" in url or set(url) & set("?#@ "):
        raise ValueError("must be the issuer alone, with no /.well-known/ path, query or password")
    return secure_url(url)


def _matching(pattern: str, otherwise: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(otherwise)
        return value

    return AfterValidator(check)


Word = Annotated[str, Field(min_length=1)]
# What OAuth allows in a scope, which is also safe between a header's quotes.
ScopeName = Annotated[str, _matching(r"[!#-\[\]-~]+", "must be one scope, without spaces or quotes")]
RolesByNamespace = dict[Word, Literal["viewer", "reviewer", "privacy", "admin"]]


@dataclass(frozen=True)
class StaffProvider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str
    groups_claim: str
    # By group.
    roles: dict[str, RolesByNamespace]
    owner_group: str
    session_seconds: float


class ProtectedResource(Shape):
    """An address of MCP that takes one issuer's access tokens, for one namespace."""

    issuer: Annotated[str, AfterValidator(issuer_url)]
    path: Annotated[str, _matching(r"/mcp(/[A-Za-z0-9][A-Za-z0-9._-]*)?", "must be /mcp, or /mcp/ and a name")] = "/mcp"
    audience: Word | None = None
    account_claim: Word = "sub"
    read_scope: ScopeName = "memory:read"
    write_scope: ScopeName = "memory:write"

    def audience_at(self, public_url: str) -> str:
        return self.audience or public_url + self.path
