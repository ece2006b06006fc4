"""What the adapters share: a turn that a framework drives, with either client, from a thread or an event loop."""

import asyncio
from collections.abc import Coroutine, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from keepwell_client.blocking import Keepwell
from keepwell_client.client import AsyncKeepwell
from keepwell_client.results import Json, Tool
from keepwell_client.turns.batches import MESSAGE_CHARACTERS
from keepwell_client.turns.entries import Format, ToolCall
from keepwell_client.turns.marks import Mark
from keepwell_client.turns.session import TurnOptions
from keepwell_client.turns.turn import AsyncTurn
from keepwell_client.wire import complete

T = TypeVar("T")
Client = Keepwell | AsyncKeepwell

# The frameworks' and providers' names for a history that the provider keeps.
STORED_HISTORY = ("previous_response_id", "previous_message_id", "conversation_id", "store_messages")
PASSED_THROUGH = ("extra_body", "extra_args", "model_kwargs")

_running: ContextVar["DrivenTurn | None"] = ContextVar("keepwell_turn", default=None)


class DrivenTurn(AsyncTurn):
    """Give each of its coroutines to `now` or `soon`, which know how to run them with its client."""

    def __init__(self, client: Client, account: Any, user_message: str | None, options: Mapping[str, Any]) -> None:
        if not (isinstance(account, str) and account):
            raise ValueError("account: must be the name of the person whose memory this run uses.")
        if caller := running():
            # An agent that another one calls as a tool takes its input from a model.
            user_message = None
        self._blocks = isinstance(client, Keepwell)
        self.api = client._inner if isinstance(client, Keepwell) else client
        said = (user_message or "")[:MESSAGE_CHARACTERS] or None
        super().__init__(self.api.turn(account, said, **options)._session, defer=True)
        self.is_over = False
        # The very dictionary that is on the latest reply, so that `widen` reaches the framework's history.
        self.latest_mark: Json = {}
        self.was_widened = False
        self._caller = caller if caller and caller._reach == self._reach else None
        self._opening: asyncio.Future[None] | None = None

    def now(self, work: Coroutine[Any, Any, T]) -> T:
        with closing(work):
            self.require_blocking()
            return complete(work)

    def require_blocking(self) -> None:
        if not self._blocks:
            raise TypeError("A synchronous run needs Keepwell, which also serves asynchronous ones, not AsyncKeepwell.")

    async def soon(self, work: Coroutine[Any, Any, T]) -> T:
        return await (asyncio.to_thread(complete, work) if self._blocks else work)

    async def opened(self) -> None:
        """For a framework that must know the tools before the history. Await it directly, from any number of tasks."""
        self._opening = self._opening or asyncio.ensure_future(self.soon(self.open()))
        await asyncio.shield(self._opening)

    @contextmanager
    def as_running(self) -> Iterator[None]:
        token = _running.set(self)
        try:
            yield
        finally:
            _running.reset(token)

    @property
    def account(self) -> str:
        return self._session.account

    @property
    def tools(self) -> list[Tool]:
        return self._session.schemas

    async def expected_tools(self) -> list[Tool]:
        """The first `request` may take them away."""
        return await self._session.expected_schemas()

    @property
    def has_expired(self) -> bool:
        return bool(self._session.run and self._session.run.expires_at < datetime.now(UTC))

    @property
    def is_strict(self) -> bool:
        return self._session.options.get("tool_schemas") == "strict"

    @property
    def _reach(self) -> list[Any]:
        """What one turn may read would count as outdated in a turn of another reach."""
        return [self.account, *map(self._session.options.get, ("mode", "read_labels", "read_unlabelled", "shared"))]

    def new_mark(self) -> Json:
        """For the reply to the latest request."""
        self.latest_mark, self.was_widened = self._session.reply_mark.as_json(), False
        return self.latest_mark

    def widen(self, reader: "DrivenTurn") -> None:
        """An agent that runs as a tool may read more than the reply that called it, and put that into its result."""
        if mark := Mark.of(self.latest_mark or None):
            both = frozenset([*(mark.depends_on or ()), *(reader._session.reply_mark.depends_on or ())])
            self.latest_mark.update(replace(mark, depends_on=both).as_json())
            self.was_widened = True
        if self._caller:
            self._caller.widen(reader)

    async def request(self, messages: Any, format: Format, head: Any) -> tuple[list[Any], str]:
        """The messages of one call to the model, and what to add to its system prompt."""
        projected = await self._project(self._read(messages, format), format, head, "message")
        if self._caller:
            self._caller.widen(self)
        return projected

    async def call(self, id: str, name: str, arguments: Any) -> tuple[str, bool]:
        """The result of a call to memory with its mark, and whether the call failed."""
        answer = await self._answer(ToolCall(id, name, arguments))
        return answer.mark.after(answer.content), answer.failed

    async def finish(self, answer: Any = None, failed: bool = False) -> None:
        """Learning gets the person's message, and the answer as the assistant's."""
        if self.is_over:
            return
        self.is_over = True
        if self._messages and isinstance(answer, str) and answer:
            self._messages.append({"role": "assistant", "content": answer[:MESSAGE_CHARACTERS]})
        await self._finish(failed, is_raising=failed)


def running() -> DrivenTurn | None:
    turn = _running.get()
    return turn if turn and not turn.is_over else None


class PerRun:
    """An agent's settings, each of which may be a function of the framework's context."""

    def __init__(self, client: Client, settings: Json) -> None:
        if unknown := settings.keys() - {"account", "user_message", *TurnOptions.__optional_keys__}:
            raise TypeError(f"A turn has no option {min(unknown)!r}.")
        self.client, self._settings = client, settings

    def turn(self, context: Any, user_message: str | None, **defaults: Any) -> DrivenTurn:
        options = defaults | {name: each(context) if callable(each) else each for name, each in self._settings.items()}
        return DrivenTurn(self.client, options.pop("account"), options.pop("user_message", user_message), options)


def take_options(arguments: Json) -> Json:
    """Take a turn's options out of a runner's arguments."""
    return {name: arguments.pop(name) for name in TurnOptions.__optional_keys__ & arguments.keys()}


def refuse_stored_history(*settings: Mapping[str, Any] | None) -> None:
    for each in filter(None, settings):
        for name, value in each.items():
            if (name.endswith(STORED_HISTORY) or name in ("conversation", "thread")) and value:
                raise ValueError(
                    f"{name}: the provider would give the model its own copy of the history, which no forget "
                    "reaches. Leave it out, and keep the history yourself."
                )
            if name in PASSED_THROUGH and isinstance(value, Mapping):
                refuse_stored_history(value)
