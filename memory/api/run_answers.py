"""The shapes of the answers about runs, for the OpenAPI schema."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from memory.api.answers import Described, Page, Receipt
from memory.commits.commands import Part
from memory.language.topics import Topic
from memory.models import Kind, Mode, Trust
from memory.runs.reasons import Reason


class Run(Described):
    id: UUID
    account_ref: UUID
    mode: Mode
    status: Literal["open", "answered", "failed", "expired"]
    memory: Literal["granted", "denied"]
    tools: bool
    """Whether to offer the model its tools."""
    created_at: datetime
    expires_at: datetime


class OpenedRun(Run):
    token: str
    """For the tools, and nothing else."""
    token_expires_at: datetime
    replayed: bool


class NamedPart(Part):
    account: str | None = None
    """Only in a run that reads shared accounts."""


class RunRecord(Run):
    receipts: list[Receipt]
    """Of the commits that the run's model made, in order."""
    dispatched: list[NamedPart]
    """The revisions that reached the model, less any that were forgotten since."""


class ContextItem(NamedPart):
    excerpt: bool = False
    """Only some whole sentences of this episode were given. Left out when false."""


class Reasoned(NamedPart):
    reason: Reason
    why: str
    """The reason in plain words."""
    score: float | None
    """For the query, if there was one."""
    topics: list[Topic]


class ContextExplanation(Described):
    topics: list[Topic]
    """Those that the query touches."""
    included: list[Reasoned]
    left_out: list[Reasoned]
    """Up to 20 of those that came nearest to being included."""


class Context(Described):
    id: str
    """To dispatch it by."""
    text: str
    """For the model. Empty if there is nothing to tell it."""
    items: list[ContextItem]
    omitted: int
    degraded: list[str]
    explain: ContextExplanation | None = None
    """Only if it was asked for."""


class Dispatched(Described):
    counted: int
    """The revisions that had not reached the model in this run before."""
    replayed: bool


class Intent(Described):
    id: UUID


class Projected(Described):
    keep: list[str]
    drop: list[str]


class PreparedCall(Projected):
    context: Context | None
    """Null if the one that the request named still stands."""
    outdated: list[str]
    """Those of the request's `revisions` that this run could not be given now."""
    counted: int
    """The revisions that had not reached the model in this run before."""


class StartedTurn(PreparedCall):
    run: OpenedRun
    context: Context | None
    """Null if the key names a run that is over. All of the history is then dropped."""


class Tool(Described):
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema."""


class ToolPage(Page):
    results: list[Tool]


class Note(Described):
    target: str
    """For a memory of a shared account it is `read-only`, which no commit takes."""
    account: str | None = None
    """Only for a memory of a shared account."""
    text: str
    kind: Kind
    trust: Trust
    observed_at: datetime
    valid_from: datetime | None
    valid_until: datetime | None


class Searched(Described):
    """Give the model `status` and `results`. `context` and `items` are for the host to dispatch and project."""

    status: Literal["found", "nothing_found", "partial"]
    results: list[Note]
    degraded: list[str]
    context: str
    items: list[Part]
