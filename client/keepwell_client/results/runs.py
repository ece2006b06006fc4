"""The answers about runs and their tools."""

from dataclasses import field
from datetime import datetime

from keepwell_client.results.base import Json, Result
from keepwell_client.results.memories import Part, Receipt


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
