"""The answers about a person's rights: switches, searches, erasures and certificates."""

from dataclasses import field
from datetime import datetime

from keepwell_client.results.base import Json, Result


class Switches(Result):
    account_ref: str
    memory: bool
    learning: bool
    time_zone: str = "UTC"
    shared: bool = False


class PortalLink(Result):
    url: str = field(repr=False)
    expires_at: datetime


class Store(Result):
    name: str
    removed: int
    remaining: int | None


class SearchResult(Result):
    account: str | None
    account_ref: str
    record: str
    id: str
    memory: str | None
    revision: int | None
    fields: list[str]


class SkippedAccount(Result):
    account_ref: str
    reason: str


class Search(Result):
    id: str
    status: str
    created_at: datetime
    expires_at: datetime
    accounts: int
    accounts_done: int
    results: list[SearchResult]
    not_searched: list[SkippedAccount]
    not_searched_total: int


class ErasurePreview(Result):
    account_ref: str
    sealed: bool
    stores: list[Store]
    outside: list[str]


class Report(ErasurePreview):
    """The signature covers `raw`, so that is what to keep for an auditor."""

    id: str
    status: str
    reference: str | None
    requested_at: datetime
    finished_at: datetime | None
    signature: Json | None


class Certificate(Result):
    """Of one forget. The signature covers `raw`, so that is what to keep for an auditor."""

    id: str
    status: str
    requested_by: str | None
    forgotten_at: datetime
    checked_at: datetime
    memories: list[str]
    vectors: str
    in_format_1_backups: bool
    outside: list[str]
    signature: Json


class Forget(Result):
    id: str
    at: datetime
    memories: int
    by_description: bool


class SigningKey(Result):
    algorithm: str
    key_id: str
    public_key: str
