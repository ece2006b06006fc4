"""Answers as frozen dataclasses. A field that this release does not know is no error, and stays in `raw`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from types import UnionType
from typing import Any, Self, dataclass_transform, get_args, get_origin, get_type_hints

Json = dict[str, Any]


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class _Frozen:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Result(_Frozen):
    raw: Json = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, data: Json) -> Self:
        known = {
            name: read(data[name]) if read and data[name] is not None else data[name]
            for name, read in _readers(cls).items()
            if name in data
        }
        return cls(**known | {"raw": data})


Reader = Callable[[Any], Any]


@cache
def _readers(kind: type) -> dict[str, Reader | None]:
    return {name: _reader(hint) for name, hint in get_type_hints(kind).items()}


def _reader(hint: Any) -> Reader | None:
    """None for a value that stays as JSON has it."""
    if get_origin(hint) is UnionType:
        return _reader(get_args(hint)[0])
    if get_origin(hint) is list:
        read = _reader(get_args(hint)[0])
        return (lambda values: list(map(read, values))) if read else list
    if hint is datetime:
        return datetime.fromisoformat
    return hint.of if isinstance(hint, type) and issubclass(hint, Result) else None


class Part(Result):
    """One revision of one memory."""

    memory: str
    revision: int


class Current(Result):
    status: str
    revision: int


class Receipt(Result):
    key: str
    account_ref: str
    action: str
    outcome: str
    memory: str | None
    revision: int | None
    replayed: bool
    committed_at: datetime
    current: Current | None
    superseded: str | None = None
    also_superseded: list[str] = field(default_factory=list)
    plan: str | None = None
    counts: Json | None = None
    mute: str | None = None
    inseparable: list[str] | None = None
    merged: str | None = None
    merged_into: str | None = None
    also_forgotten: list[str] = field(default_factory=list)
    shortened: list[str] = field(default_factory=list)
    similar: list[str] = field(default_factory=list)
    look_alikes_remaining: int = 0


class Evidence(Result):
    revision: int
    quote: str
    run: str | None
    created_at: datetime


class Memory(Result):
    id: str
    revision: int
    text: str
    kind: str
    trust: str
    status: str
    labels: list[str]
    metadata: Json
    valid_from: datetime | None
    valid_until: datetime | None
    observed_at: datetime | None
    thread: str | None
    depends_on: list[Part]
    created_at: datetime
    updated_at: datetime
    uses: int
    last_used_at: datetime | None
    merged_into: str | None = None
    pinned: bool = False
    role: str | None = None
    topics: list[str] = field(default_factory=list)
    disputed: bool = False


class MemoryInFull(Memory):
    evidence: list[Evidence]
    links: list[str]


class Revision(Memory):
    replaced_at: datetime | None


class Hit(Memory):
    score: float
    account: str | None = None
    explain: Json | None = None


class Freshness(Result):
    unindexed: int
    pending_sources: int


class Recalled(Result):
    results: list[Hit]
    freshness: Freshness
    degraded: list[str]


class CandidateNamed(Result):
    id: str
    text: str


class ForgetPreview(Result):
    memories: list[Memory]
    similar: list[Memory]
    removed: dict[str, int]
    candidates: list[CandidateNamed] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    shortened: list[Memory] = field(default_factory=list)
    id: str | None = None


class PlanItem(Result):
    id: str
    type: str
    text: str
    why: str
    chosen: bool


class ForgetPlan(Result):
    id: str
    expires_at: datetime
    total: int
    chosen: int
    searched_by_words_only: int
    items: list[PlanItem]
    next: str | None


class Mute(Result):
    id: str
    about: str
    names: list[str]
    created_at: datetime


class Switches(Result):
    account_ref: str
    memory: bool
    learning: bool
    time_zone: str = "UTC"
    shared: bool = False


class PortalLink(Result):
    url: str = field(repr=False)
    expires_at: datetime


class Run(Result):
    id: str
    account_ref: str
    mode: str
    status: str
    memory: str
    tools: bool
    created_at: datetime
    expires_at: datetime


class OpenedRun(Run):
    token: str = field(repr=False)
    token_expires_at: datetime
    replayed: bool


class RunRecord(Run):
    receipts: list[Receipt]
    dispatched: list[Part]


class Context(Result):
    id: str
    text: str
    items: list[Part]
    omitted: int
    degraded: list[str]
    explain: Json | None = None

    @property
    def excerpts(self) -> list[Part]:
        """Those of the items of which only some sentences were given."""
        return [Part.of(item) for item in self.raw.get("items", ()) if item.get("excerpt")]


class Dispatched(Result):
    counted: int
    replayed: bool


class Intent(Result):
    id: str


class Projected(Result):
    keep: list[str]
    drop: list[str]


class PreparedCall(Projected):
    """`context` is None if the one that was named still stands."""

    context: Context | None
    outdated: list[str]
    counted: int


class StartedTurn(PreparedCall):
    """`context` is None if the key names a run that is over."""

    run: OpenedRun


class Tool(Result):
    name: str
    description: str
    parameters: Json


class Searched(Result):
    """`status` and `results` are for the model, and the rest is for the host."""

    status: str
    results: list[Json]
    degraded: list[str]
    context: str
    items: list[Part]


class ToolForgetting(Result):
    """What the tool `forget_about` answered. These fields are for the host."""

    status: str
    context: str | None = None
    items: list[Part] = field(default_factory=list)
    receipt: Receipt | None = None

    @property
    def for_the_model(self) -> Json:
        return {name: value for name, value in self.raw.items() if name not in ("context", "items", "receipt")}


class ProposalOutcome(Result):
    outcome: str
    reason: str | None
    memory: str | None = None
    candidate: str | None = None
    superseded: str | None = None


class Source(Result):
    id: str
    account_ref: str
    status: str
    reason: str | None
    counts: dict[str, int]
    outcomes: list[ProposalOutcome]
    proposer: str | None
    run: str | None
    thread: str | None
    labels: list[str]
    observed_at: datetime
    created_at: datetime
    expires_at: datetime | None


class Candidate(Result):
    id: str
    text: str
    kind: str
    quote: str | None
    replaces: Part | None
    outdated: bool
    look_alikes: list[str]
    labels: list[str]
    source: str | None
    proposer: str
    reason: str
    repeats: int
    valid_from: datetime | None
    valid_until: datetime | None
    observed_at: datetime | None
    created_at: datetime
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


class SigningKey(Result):
    algorithm: str
    key_id: str
    public_key: str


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
