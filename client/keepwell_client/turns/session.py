"""A turn's dealings with the service, from opening its run to finishing it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, get_args

from keepwell_client.calls import new_key
from keepwell_client.errors import Invalid, KeepwellError, OutcomeUnknown, PartitionErased, RateLimited, Unavailable
from keepwell_client.results import Context, Json, OpenedRun, PreparedCall, Receipt, StartedTurn, Tool
from keepwell_client.routes.runs import Mode, Runs, ToolSchemas
from keepwell_client.turns.batches import Batch, Inquiry
from keepwell_client.turns.history import History, Verdict
from keepwell_client.turns.marks import TOOLS, Mark, RevisionId
from keepwell_client.turns.tools import Toolbox

QUERY_CHARACTERS = 32_000
# The options that make a run what it is.
OF_THE_RUN = ("mode", "thread", "labels", "read_labels", "read_unlabelled", "shared")
OUTAGES = (Unavailable, OutcomeUnknown, RateLimited)

Place = Literal["system", "message"]


class TurnOptions(TypedDict, total=False):
    mode: Mode
    key: str | None
    thread: str | None
    labels: Sequence[str] | None
    read_labels: Sequence[str] | None
    read_unlabelled: bool | None
    shared: Sequence[str] | None
    query: str | None
    budget: int | None
    deadline_ms: int | None
    required: bool
    context_in: Place
    tool_schemas: ToolSchemas


@dataclass
class Session:
    api: Runs
    account: str
    user_message: str | None
    options: TurnOptions
    # The client's own, so that each form of the schemas is fetched once.
    fetched: dict[str, list[Tool]]
    # When the host had the person's message. A forget after that stands over it, however late the run is opened.
    began: float = field(init=False)
    # Until opening the run has succeeded or failed.
    is_pending: bool = field(init=False)
    toolbox: Toolbox | None = None
    context: Context | None = None
    problem: KeepwellError | None = None
    receipts: dict[str, Receipt] = field(default_factory=dict)
    # Those of earlier attempts at this turn.
    inherited: list[Receipt] = field(default_factory=list)
    shown: set[RevisionId] = field(default_factory=set)
    dispatched_searches: set[str] = field(default_factory=set)
    # For the reply to the latest request.
    reply_mark: Mark = field(default_factory=lambda: Mark(None))
    # A digest of each request so far.
    sent: set[str] = field(default_factory=set)
    # The names of the tools that Keepwell answers.
    tools: set[str] = field(default_factory=lambda: set(TOOLS))
    # The model asked for a forget that the run does not know of, so the service would learn from the request for it.
    forgot_beside_the_run: bool = False

    def __post_init__(self) -> None:
        for name, kind in (("context_in", Place), ("tool_schemas", ToolSchemas)):
            if name in self.options and self.options.get(name) not in get_args(kind):
                raise ValueError(f"{name}: must be one of {', '.join(get_args(kind))}.")
        self.begin()

    def begin(self) -> None:
        self.began, self.is_pending = time.time(), True
        # Two threads that both find the turn pending get the same run.
        self._key = self.options.get("key") or new_key()

    @property
    def schemas(self) -> list[Tool]:
        """Of the tools that the model is offered now."""
        is_offered = self.run and self.run.tools and self.context
        return self.fetched[self._form] if is_offered else []

    @property
    def run(self) -> OpenedRun | None:
        return self.toolbox.run if self.toolbox else None

    async def expected_schemas(self) -> list[Tool]:
        """Without opening the run, which may yet turn out to have no tools."""
        if self.is_pending and self.options.get("mode", "research") == "research":
            if self._form not in self.fetched:
                with self._opening():
                    listed = self.api.list_tools(include="forget_about", schemas=self._form)
                    self.fetched[self._form] = [tool async for tool in listed]
            return self.fetched.get(self._form, [])
        return self.schemas

    async def open(self) -> None:
        """Unless that has been tried. It gets the context too, and counts no use."""
        await self._start(None)

    async def clear(self, history: History) -> Verdict:
        """Dispatch the context and the history's searches, and say what of the history may be shown.

        The first request dispatches. So if the history takes several, each of them sees any forget before that.
        """
        if self.is_pending:
            inquiry = Inquiry(history.revisions, history.said)
            started = await self._start(inquiry.batches[0])
            # A run that was there before may have its own past in the history, which is then read again.
            if started and not started.run.replayed:
                history.belongs_to(started.run.id)
                return await self._ask(started.run, history, inquiry, [started])
        if (run := self.run) is None:
            return history.unchecked
        history.belongs_to(run.id)
        searches = [id for id in history.searches if id not in self.dispatched_searches]
        return await self._ask(run, history, Inquiry(history.revisions, history.said, searches), [])

    async def finish(self, outcome: Literal["answered", "failed"], messages: Sequence[Json]) -> None:
        if run := self.run:
            # Of a run without memory the service keeps only digests, by which it leaves them out of later transcripts.
            sent = messages if messages and (outcome == "answered" or run.memory != "granted") else None
            try:
                record = await self.api.finish_run(run.id, outcome, messages=[] if self.forgot_beside_the_run else sent)
            except KeepwellError as error:
                # Raising would cost the host an answer that it has, or hide the error that ended the turn.
                self.problem = error
            else:
                self.receipts.update({receipt.key: receipt for receipt in record.receipts})

    def go_without(self, error: KeepwellError) -> None:
        self.context, self.problem = None, error
        if self.options.get("required"):
            raise error

    @property
    def _form(self) -> ToolSchemas:
        return self.options.get("tool_schemas", "plain")

    @property
    def _query(self) -> str | None:
        query = self.options.get("query", self.user_message)
        return query and query[:QUERY_CHARACTERS]

    @contextmanager
    def _opening(self) -> Iterator[None]:
        """A turn has one try. It goes on without memory after an outage, or an erasure since it began."""
        try:
            yield
        except KeepwellError as error:
            self.is_pending = False
            self.go_without(error)
            if not (isinstance(error, OUTAGES) or (isinstance(error, PartitionErased) and "issued_at" in error.detail)):
                raise

    async def _start(self, batch: Batch | None) -> StartedTurn | None:
        """With a batch, the model is about to be called."""
        await self.expected_schemas()
        if not self.is_pending:
            return None
        opening: dict[str, Any] = {name: self.options.get(name) for name in OF_THE_RUN if name in self.options}
        opening |= {"account": self.account, "user_message": self.user_message, "key": self._key}
        asking: dict[str, Any] = {name: self.options.get(name) for name in ("budget", "deadline_ms")}
        asking |= {"revisions": batch.revisions, "said": batch.said} if batch else {"dispatch": False}
        if "query" in self.options:
            asking["query"] = self._query

        async def reopen() -> str:
            return (await self.api.open_run(**opening)).token

        with self._opening():
            while (started := await self.api.start_turn(**opening, **asking, _began=self.began)).run.replayed:
                self.inherited += (await self.api.get_run(started.run.id)).receipts
                self.receipts.update({receipt.key: receipt for receipt in self.inherited})
                if started.context:
                    break
                # Every further attempt follows the same chain, and so finds all that was committed.
                opening["key"] = f"after-{started.run.id}"
            self.toolbox = Toolbox(self.api, started.run, reopen, self.options.get("deadline_ms"), self.receipts)
            self.context, self.is_pending = started.context, False
            return started
        return None

    async def _ask(self, run: OpenedRun, history: History, inquiry: Inquiry, answers: list[PreparedCall]) -> Verdict:
        """About those of the inquiry's batches that have no answer yet."""
        try:
            for batch in inquiry.batches[len(answers) :]:
                prepared = await self.api.prepare_model_call(
                    run.id,
                    self.context.id if self.context else None,
                    searches=batch.searches,
                    revisions=batch.revisions,
                    said=batch.said,
                    query=self._query if run.memory == "granted" else None,
                    budget=self.options.get("budget"),
                    deadline_ms=self.options.get("deadline_ms"),
                )
                self.context = prepared.context or self.context
                answers.append(prepared)
        except Invalid:
            raise
        except KeepwellError as error:
            self.go_without(error)
            return history.unchecked
        verdict = inquiry.verdict(answers)
        self.dispatched_searches |= {id for id, mark in history.searches.items() if mark.holds(verdict.current)}
        return verdict
