"""API keys: made once, stored as hashes, and checked against the database on every request."""

import hashlib
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from memory.access.accounts import Address
from memory.base import sql
from memory.base.errors import Forbidden, Invalid, Unauthenticated
from memory.models import ApiKey, AuditEvent, Namespace, Scope

NAMESPACE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
PREFIX_CHARACTERS = 11
COLUMNS = f"{sql.columns(ApiKey, 'k')}, {sql.columns(Namespace, 'n')}"
KEYS = "memory_apikey k JOIN memory_namespace n ON n.id = k.namespace_id"
BY_SECRET = f"SELECT {COLUMNS} FROM {KEYS} WHERE k.digest = %s"


@dataclass(frozen=True)
class Caller:
    """Whoever holds a valid key."""

    key: ApiKey
    namespace: Namespace

    @property
    def name(self) -> str:
        return f"key:{self.key.prefix}"

    def require(self, *any_of: Scope) -> None:
        if not set(any_of) & set(self.key.scopes):
            raise Forbidden(f"Authorization: this key lacks the scope {' or '.join(any_of)}.")

    def address(self, account: str) -> Address:
        address = Address.of(self.namespace, account)
        if self.key.account_ref not in (None, address.ref):
            raise Forbidden("account: this key is bound to another account.")
        return address

    def shared_address(self, account: str) -> Address:
        """Of an account to be read beside another. Whether it is a shared one is for its row to say."""
        address = Address.of(self.namespace, account)
        if self.key.account_ref and address.ref not in self.key.shared_refs:
            raise Forbidden("shared: this key is bound to an account, and was not made for this shared one.")
        return address


def hash_secret(secret: str) -> bytes:
    """A secret here is 256 random bits, so a slow hash would add nothing."""
    return b"\x01" + hashlib.sha256(secret.encode(errors="replace")).digest()


def authenticate(secret: str) -> Caller:
    return caller_in(sql.query(BY_SECRET, [hash_secret(secret)]))[0]


def caller_in(rows: list[tuple[Any, ...]]) -> tuple[Caller, list[Any]]:
    """The holder of the key that was selected as COLUMNS, and the columns after those."""
    if not rows:
        raise Unauthenticated("Authorization: this is not a key of this service.")
    key, namespace, *rest = sql.instances(rows[0], ApiKey, Namespace)
    if key.status != "active":
        raise Unauthenticated(f"Authorization: this key is {key.status}.")
    return Caller(key, namespace), rest


def check_namespace_name(name: str) -> None:
    if not NAMESPACE_NAME.fullmatch(name):
        raise Invalid("namespace: use up to 64 letters, digits, dots, dashes and underscores, a letter or digit first.")


@transaction.atomic
def create_key(
    namespace: str,
    scopes: Collection[str] = (Scope.READ, Scope.WRITE),
    *,
    actor: str,
    account: str | None = None,
    shared: Collection[str] = (),
    name: str = "",
    expires_at: datetime | None = None,
    id: UUID | None = None,
) -> str:
    """Make a key, and its namespace if that is new. The key is returned once and cannot be shown again."""
    check_namespace_name(namespace)
    if not scopes or not set(scopes) <= set(Scope.values):
        raise Invalid(f"scopes: choose from {', '.join(Scope.values)}.")
    if shared and account is None:
        raise Invalid("shared: only a key that is bound to an account names any. Other keys read all of them.")
    if expires_at and expires_at <= timezone.now():
        raise Invalid("expires: that time has passed.")
    owner, _ = Namespace.objects.get_or_create(name=namespace)
    secret = f"kw_{secrets.token_urlsafe(32)}"
    key = ApiKey.objects.create(
        id=id or uuid4(),
        namespace=owner,
        digest=hash_secret(secret),
        prefix=secret[:PREFIX_CHARACTERS],
        name=name,
        scopes=[scope for scope in Scope.values if scope in scopes],
        account_ref=None if account is None else Address.of(owner, account).ref,
        shared_refs=sorted({Address.of(owner, each).ref for each in shared}),
        expires_at=expires_at,
    )
    AuditEvent.objects.create(namespace=owner, actor=actor, action="create_key", subject=key.id)
    return secret


def first_key() -> str | None:
    """A key for the namespace `default`, if the database has never had a key but a demo's or a drill's."""
    keys = ApiKey.objects.exclude(namespace__name__regex="^(demo|drill)-")
    return None if keys.exists() else create_key("default", actor="command line", name="first key")
