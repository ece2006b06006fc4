"""The shapes of answers, for the OpenAPI schema. The tests check real answers against them."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from memory.commits.commands import Part
from memory.language.topics import Topic
from memory.models import Kind, Role, Trust
from memory.recall.eligibility import Status

EXAMPLE_ID = "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70"
EXAMPLE_TIME = "2026-08-25T09:30:00Z"
EXAMPLE_MEMORY: dict[str, Any] = {
    "id": EXAMPLE_ID,
    "revision": 1,
    "text": "Keeps bees",
    "kind": "fact",
    "trust": "explicit",
    "status": "active",
    "disputed": False,
    "pinned": False,
    "role": None,
    "topics": ["hobbies"],
    "labels": ["hobby"],
    "metadata": {},
    **dict.fromkeys(("valid_from", "valid_until", "observed_at", "thread")),
    "depends_on": [],
    "created_at": EXAMPLE_TIME,
    "updated_at": EXAMPLE_TIME,
    "uses": 0,
    "last_used_at": None,
    "merged_into": None,
}


class Described(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


def example(value: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [value]})


class Current(Described):
    status: Status | Literal["forgotten"]
    revision: int


class Receipt(Described):
    """A commit's durable answer. It holds no text and never expires."""

    key: str
    account_ref: UUID
    """An opaque id of the account, which outlives erasure."""
    action: str
    outcome: Literal["saved", "updated", "forgotten", "rejected", "muted", "unmuted", "conflict"]
    memory: UUID | None
    revision: int | None
    replayed: bool
    """False only in the answer to the delivery that made the commit."""
    committed_at: datetime
    current: Current | None
    """How the memory stands now."""
    field: str | None = None
    """After a conflict, what was out of date: `revision`, `depends_on`, a link's end, `preview`, `plan` or `spare`."""
    candidate: UUID | None = None
    """After a decision on a candidate, that candidate."""
    superseded: UUID | None = None
    """After a supersede, the memory whose window it ended."""
    also_superseded: list[UUID] | None = None
    """After a learned change was confirmed, the `automatic` memories that ended with that one."""
    merged: UUID | None = None
    """After a merge, the memory that `memory` now stands for."""
    merged_into: UUID | None = None
    """After a conflict with a merged memory, the one that stands for it."""
    also_forgotten: list[UUID] = []
    """After a forget, the memories that went with it."""
    shortened: list[UUID] = []
    """After a forget, the kept episodes that lost a sentence, and have a new revision."""
    plan: UUID | None = None
    """After a `forget_about`, its plan. All of the memories that went are in `also_forgotten`."""
    counts: dict[str, int] | None = None
    """After a `forget_about`, how many items of each type went."""
    mute: UUID | None = None
    """The mute that a `forget_about` or an import made, or that an `unmute` lifted."""
    unconfirmed: bool | None = None
    """True after a `forget_about` that a model made without an intent."""
    inseparable: list[str] | None = None
    """After a conflict over `spare`, the spared items that would have gone with others."""
    similar: list[UUID] = []
    """After a forget, the remaining memories that say nearly the same, most alike first."""
    look_alikes_remaining: int | None = None
    """In a tool's answer, how many those are, in place of `similar`."""

    model_config = example(
        {
            "key": "turn-17-save",
            "account_ref": "5b0f6a52-8f0c-4a53-9a6e-0c2f3d7e81b4",
            "action": "save",
            "outcome": "saved",
            "memory": EXAMPLE_ID,
            "revision": 1,
            "replayed": False,
            "committed_at": EXAMPLE_TIME,
            "current": {"status": "active", "revision": 1},
        }
    )


class Problem(Described):
    """RFC 9457 problem details."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    """Names the field and the cause."""
    receipt: Receipt | None = None
    """With a conflict."""
    key: str | None = None
    """In a batch, the key of the commit."""

    model_config = example(
        {
            "type": "urn:keepwell:problem:invalid",
            "title": "Invalid request",
            "status": 422,
            "code": "invalid",
            "detail": "text: this field is required.",
        }
    )


class BatchResults(Described):
    results: list[Receipt | Problem]


class Memory(Described):
    id: UUID
    revision: int
    text: str
    kind: Kind
    trust: Trust
    status: Status
    disputed: bool
    """A correction of it waits for a person, so it may be out of date."""
    pinned: bool
    """It is in every context that may see it, and never fades."""
    role: Role | None
    """Who said an episode, if that is known."""
    topics: list[Topic]
    """What Keepwell takes it to be about, the likeliest first."""
    labels: list[str]
    metadata: dict[str, Any]
    valid_from: datetime | None
    valid_until: datetime | None
    observed_at: datetime | None
    thread: str | None
    depends_on: list[Part]
    created_at: datetime
    updated_at: datetime
    uses: int
    """The runs in which it reached a model."""
    last_used_at: datetime | None
    merged_into: UUID | None
    """The memory that stands for this one, if it is merged."""

    model_config = example(EXAMPLE_MEMORY)


class Evidence(Described):
    revision: int
    quote: str
    run: UUID | None
    created_at: datetime


class MemoryInFull(Memory):
    evidence: list[Evidence]
    """The person's own words behind each revision that has any."""
    links: list[UUID]
    """The memories that it is linked with."""

    model_config = example(EXAMPLE_MEMORY | {"evidence": [], "links": []})


class Page(Described):
    next: str | None
    """Pass it as `cursor` for the next page."""


class MemoryPage(Page):
    results: list[Memory]


class Revision(Memory):
    """`status` is the memory's as it stands now, and `updated_at` is when this revision was made."""

    replaced_at: datetime | None

    model_config = example(EXAMPLE_MEMORY | {"replaced_at": None})


class RevisionPage(Page):
    results: list[Revision]


class Result(Memory):
    account: str
    """The one that was asked about, or a shared one."""
    score: float
    explain: dict[str, Any] | None = None
    """If asked for: `signals`, what each added to the score, and `path`, the steps (`memory`, `via`) to it."""

    model_config = example(EXAMPLE_MEMORY | {"account": "ada", "score": 0.87})


class Freshness(Described):
    unindexed: int
    """Memories that can be found by keyword only, because their vector is owed."""
    pending_sources: int
    """Sources that have not been learned from yet."""


class Recalled(Described):
    results: list[Result]
    freshness: Freshness
    degraded: list[str]
    """The channels that were skipped, such as `vector` when the embedder is down or would be late.

    `shared` means that a shared account could not be searched in full."""
