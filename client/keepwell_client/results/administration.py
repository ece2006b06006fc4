"""The answers about a namespace, and its keys, jobs, staff and webhooks."""

from dataclasses import field
from datetime import datetime

from keepwell_client.results.base import Json, Result
from keepwell_client.results.governance import Store


class Account(Result):
    account: str | None
    account_ref: str
    status: str
    shared: bool
    counts: Json
    created_at: datetime


class AuditEvent(Result):
    id: int
    at: datetime
    actor: str
    action: str
    outcome: str
    account_ref: str | None
    subject: str | None


class Key(Result):
    id: str
    prefix: str
    namespace: str | None
    name: str
    scopes: list[str]
    account_ref: str | None
    shared_refs: list[str]
    status: str
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    secret: str | None = field(default=None, repr=False)


class Job(Result):
    id: str
    kind: str
    state: str
    account_ref: str | None
    attempts: int
    cause: str
    created_at: datetime
    finished_at: datetime | None
    changed: bool | None = None


class Member(Result):
    id: str
    username: str
    role: str
    granted_at: datetime


class Invitation(Result):
    id: str | None
    role: str | None
    username: str | None
    label: str
    invited_by: str
    expires_at: datetime


class InvitationLink(Result):
    id: str
    url: str | None = field(repr=False)


class Namespace(Result):
    """A list gives no `accounts` or `policy`."""

    name: str
    status: str
    created_at: datetime
    erased_at: datetime | None
    accounts: int | None = None
    policy: Json | None = None


class NamespaceErasurePreview(Result):
    namespace: str
    accounts: Json
    stores: list[Store]
    outside: list[str]


class NamespaceReport(NamespaceErasurePreview):
    """The signature covers `raw`, so that is what to keep for an auditor."""

    id: str
    status: str
    reference: str | None
    requested_at: datetime
    finished_at: datetime | None
    signature: Json | None


class Webhook(Result):
    id: str
    url: str
    events: list[str]
    status: str
    failures: int
    created_at: datetime
    secret: str | None = field(default=None, repr=False)


class Delivery(Result):
    id: str
    payload: Json
    status: str
    attempts: int
    attempted_at: datetime | None
    result: str | None
