"""A turn's dealings with the service, from opening its run to finishing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict, get_args

from keepwell_client.calls import new_key
from keepwell_client.errors import ContextStale, Invalid, KeepwellError, OutcomeUnknown, RateLimited, Unavailable
from keepwell_client.results import Context, Json, OpenedRun, Part, Receipt, Tool
from keepwell_client.routes.runs import Mode, Runs, ToolSchemas
from keepwell_client.turns.history import History, Verdict
from keepwell_client.turns.marks import TOOLS, Mark
from keepwell_client.turns.tools import Toolbox

QUERY_CHARACTERS = 32_000
MESSAGE_CHARACTERS = 200_000
PROJECTED_AT_ONCE = 10_000
# Escaped, these still fit a request's body beside the revisions.
CHARACTERS_AT_ONCE = 600_000
DISPATCHED_AT_ONCE = 200
DISPATCH_ROUNDS = 5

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
    toolbox: Toolbox | None = None
    context: Context | None = None
    problem: KeepwellError | None = None
    receipts: dict[str, Receipt] = field(default_factory=dict)
    # Those of earlier attempts at this turn.
    inherited: list[Receipt] = field(default_factory=list)
    shown: set[Part] = field(default_factory=set)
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

    @property
    def schemas(self) -> list[Tool]:
        """Of the tools that the model is offered now."""
        is_offered = self.run and self.run.tools and self.context
        return self.fetched[self.options.get("tool_schemas", "plain")] if is_offered else []

    @property
    def run(self) -> OpenedRun | None:
        return self.toolbox.run if self.toolbox else None

    async def open(self) -> None:
        try:
            key = self.options.get("key") or new_key()
            run = await self._open(key)
            while run.replayed:
                self.inherited += (await self.api.get_run(run.id)).receipts
                self.receipts.update({receipt.key: receipt for receipt in self.inherited})
                if run.status == "open":
                    break
                # Every further attempt follows the same chain, and so finds all that was committed.
                key = f"after-{run.id}"
                run = await self._open(key)

            async def reopen() -> str:
                return (await self._open(key)).token

            self.toolbox = Toolbox(self.api, run, reopen, self.options.get("deadline_ms"), self.receipts)
            await self._read(run)
        except (Unavailable, OutcomeUnknown, RateLimited) as error:
            self.go_without(error)

    async def clear(self, history: History) -> Verdict:
        """Dispatch the context and the history's searches, and say what of the history may be shown."""
        if (run := self.run) is None:
            return history.unchecked
        try:
            for _ in range(DISPATCH_ROUNDS):
                context = self.context or await self._read(run)
                verdict = await self.check(run, list(history.parts), history.said)
                ids = [context.id, *history.contexts(verdict.current)]
                try:
                    for start in range(0, len(ids), DISPATCHED_AT_ONCE):
                        await self.api.dispatch(run.id, ids[start : start + DISPATCHED_AT_ONCE])
                except ContextStale:
                    self.context = None
                else:
                    self.shown |= {*verdict.current, *context.items}
                    return verdict
            raise Unavailable("The account's memories kept changing while the context was being dispatched.")
        except Invalid:
            raise
        except KeepwellError as error:
            self.go_without(error)
            return history.unchecked

    async def check(self, run: OpenedRun, parts: Sequence[Part], said: Sequence[str] = ()) -> Verdict:
        items: list[Part | str] = [*parts, *said]
        kept: set[Part | str] = set()
        for batch in _batches(items):
            revisions = {id: [item] for id, item in batch.items() if isinstance(item, Part)}
            texts = {id: item for id, item in batch.items() if isinstance(item, str)}
            kept |= {items[int(id)] for id in (await self.api.project(run.id, revisions, said=texts)).keep}
        return Verdict({part for part in parts if part in kept}, set(said) - kept)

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

    async def _open(self, key: str) -> OpenedRun:
        return await self.api.open_run(
            self.account,
            self.options.get("mode", "research"),
            user_message=self.user_message,
            thread=self.options.get("thread"),
            labels=self.options.get("labels"),
            read_labels=self.options.get("read_labels"),
            read_unlabelled=self.options.get("read_unlabelled"),
            shared=self.options.get("shared"),
            key=key,
        )

    async def _read(self, run: OpenedRun) -> Context:
        if run.tools and (form := self.options.get("tool_schemas", "plain")) not in self.fetched:
            self.fetched[form] = [tool async for tool in self.api.list_tools(include="forget_about", schemas=form)]
        query = self.options.get("query", self.user_message) if run.memory == "granted" else None
        self.context = await self.api.get_context(
            run.id,
            query and query[:QUERY_CHARACTERS],
            budget=self.options.get("budget"),
            deadline_ms=self.options.get("deadline_ms"),
        )
        return self.context


def _batches(items: Sequence[Part | str]) -> Iterator[dict[str, Part | str]]:
    """Each item under its position."""
    batch: dict[str, Part | str] = {}
    characters = 0
    for number, item in enumerate(items):
        if isinstance(item, str):
            # The service takes neither more of a message nor half of a surrogate pair.
            item = item[:MESSAGE_CHARACTERS].encode(errors="replace").decode()
        size = len(item) if isinstance(item, str) else 0
        if len(batch) == PROJECTED_AT_ONCE or characters + size > CHARACTERS_AT_ONCE:
            yield batch
            batch, characters = {}, 0
        batch[str(number)] = item
        characters += size
    if batch:
        yield batch
