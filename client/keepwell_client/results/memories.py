"""The answers about an account's memories."""

from dataclasses import field
from datetime import datetime

from keepwell_client.results.base import Json, Result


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
