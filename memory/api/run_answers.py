"""The shapes of the answers about runs, for the OpenAPI schema."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from memory.api.answers import Described, Page, Receipt
from memory.commits.commands import Part
from memory.models import Kind, Mode, Trust


class Run(Described):
    id: UUID
    account_ref: UUID
    mode: Mode
    status: Literal["open", "answered", "failed", "expired"]
    memory: Literal["granted", "denied"]
    tools: bool
    """Whether to offer the model the two tools."""
    created_at: datetime
    expires_at: datetime


class OpenedRun(Run):
    token: str
    """For the two tools, and nothing else."""
    token_expires_at: datetime
    replayed: bool


class RunRecord(Run):
    receipts: list[Receipt]
    """Of the commits that the run's model made, in order."""
    dispatched: list[Part]
    """The revisions that reached the model, less any that were forgotten since."""


class Context(Described):
    id: str
    """To dispatch it by."""
    text: str
    """For the model. Empty if there is nothing to tell it."""
    items: list[Part]
    omitted: int
    degraded: list[str]


class Dispatched(Described):
    counted: int
    """The revisions that had not reached the model in this run before."""
    replayed: bool


class Intent(Described):
    id: UUID


class Projected(Described):
    keep: list[str]
    drop: list[str]


class Tool(Described):
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema."""


class ToolPage(Page):
    results: list[Tool]


class Note(Described):
    target: str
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
