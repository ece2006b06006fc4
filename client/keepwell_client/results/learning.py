"""The answers about sources and candidates."""

from datetime import datetime

from keepwell_client.results.base import Result
from keepwell_client.results.memories import Part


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
