"""API keys: made once, stored as hashes, and checked against the database on every request."""

import hashlib
import re
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from memory.access.accounts import Address
from memory.access.namespaces import hold_open
from memory.access.policy import Policy, policy_of
from memory.base import sql
from memory.base.errors import Forbidden, Invalid, Unauthenticated
from memory.models import ApiKey, AuditEvent, Namespace, Scope, SpanningKey
from memory.models.namespaces import Key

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
        return self.key.actor

    @cached_property
    def policy(self) -> Policy:
        return policy_of(self.namespace)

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
    """A secret here has at least 160 bits that nobody can guess, so a slow hash would add nothing."""
    return b"\x01" + hashlib.sha256(secret.encode(errors="replace")).digest()


def authenticate(secret: str) -> Caller:
    rows = sql.query(BY_SECRET, [hash_secret(secret)])
    if not rows and spanning_key(secret):
        raise Forbidden(
            "Authorization: this key spans namespaces, and works in none. "
            "Make a key of the namespace with POST /namespaces/{namespace}/keys."
        )
    return caller_in(rows)[0]


def spanning_key(secret: str) -> SpanningKey | None:
    if key := SpanningKey.objects.filter(digest=hash_secret(secret)).first():
        _check_active(key)
    return key


def caller_in(rows: list[tuple[Any, ...]]) -> tuple[Caller, list[Any]]:
    """The holder of the key that was selected as COLUMNS, and the columns after those."""
    if not rows:
        raise Unauthenticated("Authorization: this is not a key of this service.")
    key, namespace, *rest = sql.instances(rows[0], ApiKey, Namespace)
    if namespace.erased_at:
        raise Unauthenticated("Authorization: this key's namespace was erased.")
    _check_active(key)
    return Caller(key, namespace), rest


def _check_active(key: Key) -> None:
    if key.status != "active":
        raise Unauthenticated(f"Authorization: this key is {key.status}.")


def check_expiry(expires_at: datetime | None) -> None:
    if expires_at and expires_at <= timezone.now():
        raise Invalid("expires_at: that time has passed.")


def new_secret(bits: bytes | None = None) -> str:
    """Random, unless its 32 bytes are given."""
    return f"kw_{urlsafe_b64encode(bits or secrets.token_bytes(32)).decode().rstrip('=')}"


def store(key: Key, secret: str) -> None:
    key.digest, key.prefix = hash_secret(secret), secret[:PREFIX_CHARACTERS]
    key.save(force_insert=True)


def check_namespace_name(name: str) -> None:
    if not NAMESPACE_NAME.fullmatch(name):
        raise Invalid("namespace: use up to 64 letters, digits, dots, dashes and underscores, a letter or digit first.")


@transaction.atomic
def ensure_namespace(name: str, actor: str) -> tuple[Namespace, bool]:
    """The namespace, held open, and whether it is new."""
    check_namespace_name(name)
    namespace, is_new = Namespace.objects.get_or_create(name=name)
    hold_open(namespace)
    if is_new:
        AuditEvent.objects.create(namespace=namespace, actor=actor, action="create_namespace")
    return namespace, is_new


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
    secret_of: Callable[[ApiKey], str] = lambda _: new_secret(),
) -> str:
    """Make a key, and its namespace if that is new. The key is returned once and cannot be shown again."""
    if not scopes or not set(scopes) <= set(Scope.values):
        raise Invalid(f"scopes: choose from {', '.join(Scope.values)}.")
    if shared and account is None:
        raise Invalid("shared: only a key that is bound to an account names any. Other keys read all of them.")
    check_expiry(expires_at)
    owner, _ = ensure_namespace(namespace, actor)
    key = ApiKey(
        id=id or uuid4(),
        namespace=owner,
        name=name,
        scopes=[scope for scope in Scope.values if scope in scopes],
        account_ref=None if account is None else Address.of(owner, account).ref,
        shared_refs=sorted({Address.of(owner, each).ref for each in shared}),
        expires_at=expires_at,
    )
    store(key, secret := secret_of(key))
    AuditEvent.objects.create(namespace=owner, actor=actor, action="create_key", subject=key.id)
    return secret


def first_key() -> str | None:
    """A key for the namespace `default`, if the database has never had a key but a demo's or a drill's."""
    keys = ApiKey.objects.exclude(namespace__name__regex="^(demo|drill)-")
    # An erased namespace's keys have gone with it.
    if keys.exists() or SpanningKey.objects.exists() or Namespace.objects.exclude(erased_at=None).exists():
        return None
    return create_key("default", actor="command line", name="first key")
