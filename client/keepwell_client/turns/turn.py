"""What a host holds inside `with client.turn(...)`."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from keepwell_client.calls import Id, plain
from keepwell_client.errors import KeepwellError, Unavailable
from keepwell_client.results import Context, Intent, Json, OpenedRun, Part, Receipt
from keepwell_client.turns import tools
from keepwell_client.turns.blanking import Blanking, action_of
from keepwell_client.turns.entries import Entry, Format, ToolCall, UnknownHistory, copied, joined
from keepwell_client.turns.formats.anthropic import Anthropic, result_block, with_results_together
from keepwell_client.turns.formats.chat import Chat
from keepwell_client.turns.formats.responses import Responses
from keepwell_client.turns.history import History, is_the_persons
from keepwell_client.turns.marks import COMMIT, FORGET, MARK, TOOLS, Mark, revision_ids
from keepwell_client.turns.session import Place, Session
from keepwell_client.turns.writing import write

DOWN = (
    "Long-term memory cannot be read or changed right now. Answer without it. If that matters, say so: do not claim "
    "that nothing is remembered, or that you will remember or have forgotten something."
)
PARTIAL = "Long-term memory could be searched only in part, so a note that matters may be missing."
DONE = "An earlier attempt to answer the current message already made these changes to memory. Do not repeat them: "
NOT_OPEN = "This turn has not opened its run yet. Read this after the first for_…, or `await turn.open()` before."
CHAINED = (
    "history: it has a tool's result without the call. Send the whole history: with previous_response_id or a "
    "conversation, OpenAI gives the model its own copy, which no forget reaches."
)


class TurnState:
    """The part of a turn that waits for nothing once its run is open."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def _opened(self) -> Session:
        if self._session.is_pending:
            raise RuntimeError(NOT_OPEN)
        return self._session

    @property
    def run(self) -> OpenedRun | None:
        return self._opened().run

    @property
    def context(self) -> Context | None:
        """None while the turn goes without memory."""
        return self._opened().context

    @property
    def problem(self) -> KeepwellError | None:
        """The latest reason why memory failed this turn, if it did."""
        return self._opened().problem

    @property
    def receipts(self) -> list[Receipt]:
        """Of the model's commits, in this attempt and in earlier ones under the same key."""
        return list(self._opened().receipts.values())

    @property
    def responses_tools(self) -> list[Json]:
        return self._tools(Responses())

    @property
    def openai_tools(self) -> list[Json]:
        return self._tools(Chat())

    @property
    def anthropic_tools(self) -> list[Json]:
        return self._tools(Anthropic())

    def note(self, message: Any, depends_on: Iterable[Part] | None = None) -> Json:
        """A copy of a message that is blanked once one of these revisions is outdated.

        By default they are all that the turn has read, which suits an answer or a summary.
        """
        if depends_on is not None:
            return _one(message) | {MARK: {"depends_on": plain(list(depends_on))}}
        written = revision_ids(receipt for receipt in self.receipts if receipt.outcome != "conflict")
        read = revision_ids(self.context.items if self.context else ()) | self._session.shown
        return Mark(read | written, without=self._session.reply_mark.without).on(_one(message))

    def mark(self, reply: Any) -> Json:
        """A copy of the model's latest reply, or of one item of it, that is blanked once what it saw is outdated."""
        return self._session.reply_mark.on(_one(reply))

    def _tools(self, format: Responses | Chat | Anthropic) -> list[Json]:
        strict = self._session.options.get("tool_schemas") == "strict"
        return [copied(format.tool(tool, strict)) for tool in self._opened().schemas]

    def _briefing(self) -> str:
        context = self.context
        lines = [context.text, PARTIAL if context.degraded else ""] if context else [DOWN]
        if done := [receipt for receipt in self._session.inherited if receipt.outcome != "conflict"]:
            lines.append(DONE + ", ".join(f"{receipt.action} ({receipt.outcome})" for receipt in done) + ".")
        return "\n\n".join(filter(None, lines))

    def _recover(self, call: ToolCall) -> str | None:
        action = FORGET if call.name == FORGET else action_of(call)
        for receipt in self.receipts if call.name in (COMMIT, FORGET) else ():
            if receipt.key == tools.key_of(receipt.key.partition(":")[0], call) and receipt.action == action:
                return tools.for_the_model(receipt)
        return None


class AsyncTurn(TurnState):
    def __init__(self, session: Session, defer: bool) -> None:
        super().__init__(session)
        self._defer, self._failed = defer, False
        self._messages = [{"role": "user", "content": session.user_message}] if session.user_message else []

    async def __aenter__(self) -> Self:
        self._session.begin()
        if not self._defer:
            await self.open()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self._finish(failed=bool(kind) or self._failed, is_raising=bool(kind))

    async def open(self) -> None:
        """Open a deferred turn's run now, and get its context. It does nothing a second time."""
        await self._session.open()

    async def for_responses(self, items: Iterable[Any], instructions: str = "", tools: Sequence[Json] = ()) -> Json:
        """The `instructions`, `input` and `tools` of one call to `responses.create`. Ask again before every call."""
        history = self._read(items, format := Responses())
        if any(result.call is None for entry in history.entries for result in entry.results):
            raise UnknownHistory(CHAINED)
        shown, briefing = await self._project(history, format, [instructions, tools], "message")
        return {"input": shown} | _given(
            instructions=joined(instructions, briefing), tools=[*tools, *self.responses_tools]
        )

    async def for_openai(self, messages: Iterable[Any], tools: Sequence[Json] = ()) -> Json:
        """The `messages` and `tools` of one call to `chat.completions.create`. Ask again before every call."""
        shown, briefing = await self._project(self._read(messages, Chat()), Chat(), tools, "system")
        if briefing:
            # Many chat templates take one system message, and only as the first.
            if shown and shown[0]["role"] in ("system", "developer"):
                shown[0]["content"] = joined(shown[0].get("content") or "", briefing)
            else:
                shown.insert(0, {"role": "system", "content": briefing})
        return {"messages": shown} | _given(tools=[*tools, *self.openai_tools])

    async def for_anthropic(
        self, messages: Iterable[Any], system: str | Sequence[Json] = "", tools: Sequence[Json] = ()
    ) -> Json:
        """The `system`, `messages` and `tools` of one call to `messages.create`. Ask again before every call."""
        history = self._read(messages, Anthropic())
        shown, briefing = await self._project(history, Anthropic(), [system, tools], "system")
        return {"messages": with_results_together(shown)} | _given(
            system=joined(system, briefing), tools=[*tools, *self.anthropic_tools]
        )

    async def execute_responses(self, response: Any) -> list[Json]:
        """The items that answer the calls to memory in a response, or in its `output`. Others are left to the host."""
        output, format = copied(response), Responses()
        answers = await self._execute(format.read(output.get("output") if isinstance(output, dict) else output))
        return [answer.mark.on(format.result(call, answer.content, answer.failed)) for call, answer in answers]

    async def execute_openai(self, message: Any) -> list[Json]:
        """The tool messages that answer an assistant message's calls to memory. Other calls are left to the host."""
        answers = await self._execute(Chat().read([_as_reply(message)]))
        return [answer.mark.on(Chat().result(call, answer.content, answer.failed)) for call, answer in answers]

    async def execute_anthropic(self, message: Any) -> list[Json]:
        """The `tool_result` blocks that answer a message's calls to memory, for the next user message."""
        answers = await self._execute(Anthropic().read([_as_reply(message)]))
        return [answer.mark.on(result_block(call, answer.content, answer.failed)) for call, answer in answers]

    async def allow(
        self, action: str, *, text: str | None = None, memory: Id | None = None, revision: int | None = None
    ) -> Intent:
        """Let the model make this one commit without a quote."""
        await self.open()
        if self.run is None:
            raise Unavailable("This turn has no run, so nothing can be allowed.") from self.problem
        return await self._session.api.grant_intent(self.run.id, action, text=text, memory=memory, revision=revision)

    def fail(self) -> None:
        """Finish as `failed` although no exception leaves the block."""
        self._failed = True

    def learn_from(self, messages: Sequence[Json]) -> None:
        """What an answered turn hands to learning, in place of the user's message alone."""
        self._messages = copied(messages)

    async def _finish(self, failed: bool, is_raising: bool) -> None:
        try:
            await self.open()
        except KeepwellError:
            # It would hide the error that ended the turn.
            if not is_raising:
                raise
        await self._session.finish("failed" if failed else "answered", self._messages)

    def _read(self, messages: Any, format: Format) -> History:
        session = self._session
        return History(format.read(messages), session.user_message, session.tools)

    async def _project(self, history: History, format: Format, head: Any, place: Place) -> tuple[list[Any], str]:
        """The messages of one request, and the briefing if it belongs in the system prompt."""
        session = self._session
        verdict = await session.clear(history)
        without = Blanking(history, verdict, history.run if self.context else None, self.receipts).apply()
        seen = revision_ids(self.context.items if self.context else ()).union(verdict.current)
        session.shown |= seen
        session.reply_mark = Mark(seen, history.run, without=without)
        briefing = self._briefing()
        latest = history.live or next(filter(is_the_persons, reversed(history.entries)), None)
        if latest and session.options.get("context_in", place) == "message":
            latest.briefing, briefing = briefing, ""
        head = [head, briefing, bool(session.schemas)]
        return write(history.entries, format, head, session.sent, self._recover), briefing

    async def _execute(self, entries: list[Entry]) -> list[tuple[ToolCall, tools.Answer]]:
        return [(call, await self._answer(call)) for entry in entries for call in entry.calls if call.name in TOOLS]

    async def _answer(self, call: ToolCall) -> tools.Answer:
        await self.open()
        if (toolbox := self._session.toolbox) is None:
            return tools.failure(call, None, "unavailable", tools.DOWN)
        answer = await toolbox.execute(call)
        if problem := toolbox.problem:
            self._session.problem, toolbox.problem = problem, None
        return answer


def _one(message: Any) -> Json:
    if not isinstance(copy := copied(message), dict):
        raise UnknownHistory(f"message: must be a dictionary or an SDK's message, not {type(message).__name__}.")
    return copy


def _as_reply(message: Any) -> Json:
    return {"role": "assistant"} | _one(message)


def _given(**optional: Any) -> Json:
    """Providers refuse an empty list of tools."""
    return {name: value for name, value in optional.items() if value}
