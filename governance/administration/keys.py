"""Making and revoking keys, and the rule that no key makes one stronger than itself."""

from datetime import datetime
from typing import Annotated, NamedTuple, Self
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic import Field

from governance.models import Invitation
from governance.repeats import RETRY_WINDOW, id_for, lock_namespace
from memory.access import credentials
from memory.access.accounts import Address
from memory.api.answers import Described
from memory.base.errors import Forbidden, KeyReused
from memory.base.values import AccountName, EndInstant, Shape
from memory.ledger.revocations import revoke_key
from memory.models import ApiKey, Namespace, Scope, SpanningKey
from memory.vault.ciphers import keyed_hash
from memory.vault.keys import get_vault

MOST_SHARED = 100

# One line, without the control characters that a terminal would obey.
ONE_LINE = r"[^\x00-\x1f\x7f-\x9f]*"
Note = Annotated[str, Field(strict=True, max_length=100, pattern=f"^{ONE_LINE}$")]


class NewKey(Shape):
    name: Note = ""
    """What it is for. It is stored as it is, so keep personal data out of it."""
    scopes: Annotated[list[Scope], Field(min_length=1, max_length=20)] = [Scope.READ, Scope.WRITE]
    account: AccountName | None = None
    """Binds the key to this one account."""
    shared: Annotated[list[AccountName], Field(max_length=MOST_SHARED)] = []
    """The shared accounts that a bound key may read beside its own."""
    expires_at: EndInstant | None = None
    """A time, or its last day in UTC. By default it expires with the key that makes it."""


class KeyInfo(Described):
    id: UUID
    prefix: str
    """Its first characters, by which the audit log names it."""
    namespace: str | None
    """Null for a key that spans namespaces."""
    name: str
    scopes: list[Scope]
    account_ref: UUID | None
    shared_refs: list[UUID]
    status: str
    """`active`, `expired` or `revoked`."""
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None

    @classmethod
    def of(cls, key: ApiKey | SpanningKey, **more: object) -> Self:
        spanning: dict[str, object] = {"scopes": [], "account_ref": None, "shared_refs": []}
        namespace = key.namespace.name if isinstance(key, ApiKey) else None
        return cls.model_validate(spanning | vars(key) | {"namespace": namespace, "status": key.status} | more)


class KeyWithSecret(KeyInfo):
    secret: str | None
    """The key itself, which cannot be read again. Null for a retry that comes over ten minutes late."""


class Made(NamedTuple):
    key: ApiKey
    secret: str | None
    is_new: bool


def within(asked: NewKey, maker: ApiKey | SpanningKey) -> NewKey:
    """The key that `maker` may make of this request."""
    if isinstance(maker, ApiKey):
        if lacking := [scope for scope in asked.scopes if scope not in maker.scopes]:
            raise Forbidden(f"scopes: this key lacks {lacking[0]}, and so cannot give it.")
        if maker.account_ref:
            account_ref, shared_refs = _refs(maker.namespace, asked)
            if account_ref != maker.account_ref:
                raise Forbidden("account: this key is bound to an account, and makes keys for that one only.")
            if not shared_refs <= set(maker.shared_refs):
                raise Forbidden("shared: this key was not made for all of those accounts, and so cannot give them.")
    if maker.expires_at and asked.expires_at and asked.expires_at > maker.expires_at:
        raise Forbidden(f"expires_at: this key expires at {maker.expires_at.isoformat()}, and makes none for longer.")
    return asked.model_copy(update={"expires_at": asked.expires_at or maker.expires_at})


@transaction.atomic
def create(name: str, asked: NewKey, actor: str, request: str | None = None) -> Made:
    """Make a key of the namespace `name`, or find the one that an earlier delivery of `request` made."""
    namespace, _ = credentials.ensure_namespace(name, actor)
    if request is None:
        secret = credentials.create_key(name, actor=actor, **dict(asked))
        return Made(namespace.keys.get(digest=credentials.hash_secret(secret)), secret, True)
    lock_namespace(namespace)
    id = id_for(namespace, "key", request)

    def secret_of(key: ApiKey) -> str:
        # Derived, so that a retry gets it though it is stored nowhere. With the time in it, a request that comes again
        # after a restore does not bring back a secret that has been revoked.
        seed = get_vault().hash_key(key.id, "key secret", request)
        return credentials.new_secret(keyed_hash(seed, str(key.created_at.timestamp())))

    if key := namespace.keys.filter(id=id).first():
        made = key.name, set(key.scopes), key.expires_at, key.account_ref, set(key.shared_refs)
        if made != (asked.name, set(asked.scopes), asked.expires_at, *_refs(namespace, asked)):
            raise KeyReused("Idempotency-Key: it already names a different key.")
        is_recent = key.status == "active" and timezone.now() < key.created_at + RETRY_WINDOW
        return Made(key, secret_of(key) if is_recent else None, False)
    secret = credentials.create_key(name, actor=actor, id=id, secret_of=secret_of, **dict(asked))
    return Made(namespace.keys.get(id=id), secret, True)


def _refs(namespace: Namespace, asked: NewKey) -> tuple[UUID | None, set[UUID]]:
    own = None if asked.account is None else Address.of(namespace, asked.account).ref
    return own, {Address.of(namespace, each).ref for each in asked.shared}


@transaction.atomic
def revoke(key: ApiKey | SpanningKey, actor: str) -> None:
    """Its open invitations end with it, as a member's do. The keys that it made stay. A repeat changes nothing."""
    if key.revoked_at is None:
        revoke_key(key, actor)
        key.refresh_from_db()
    Invitation.objects.filter(invited_by=key.actor).delete()
