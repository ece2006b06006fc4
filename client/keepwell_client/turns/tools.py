"""Carrying out a model's tool calls. Whatever goes wrong goes back to it as a result that it can read."""

import hashlib
import itertools
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from keepwell_client.errors import Conflict, OutcomeUnknown, Refused, Unavailable
from keepwell_client.results import Json, OpenedRun, Receipt
from keepwell_client.routes.runs import Renew, Runs
from keepwell_client.turns.entries import ToolCall
from keepwell_client.turns.marks import FORGET, SEARCH, Mark, revision_ids

T = TypeVar("T")

NOT_AN_OBJECT = "Nothing was done: the arguments must be one JSON object. Call the tool again."
DOWN = "Memory cannot be reached, and nothing was read or changed. Say so, and do not claim that nothing is remembered."
UNKNOWN = "The change may or may not have been made. Do not repeat it, and tell the user that it is not confirmed."
CHANGED = "Nothing was changed: the memory has changed since your search. Search again."
ALIKE = "{} other memories say much the same, and remain. Tell the user: forget_about finds them."


class Answer(NamedTuple):
    content: str
    failed: bool
    mark: Mark


def failure(call: ToolCall, run: str | None, code: str, detail: str) -> Answer:
    mark = Mark(frozenset() if call.name == SEARCH else None, run)
    return Answer(json.dumps({"error": code, "detail": detail}), True, mark)


def key_of(run: str, call: ToolCall) -> str:
    fit = len(call.id) <= 200 and call.id.isascii() and call.id.isprintable()
    return f"{run}:{call.id if fit else hashlib.sha256(ascii(call.id).encode()).hexdigest()}"


def for_the_model(receipt: Receipt) -> str:
    shown = {"action": receipt.action, "outcome": receipt.outcome}
    shown |= {"note": ALIKE.format(receipt.look_alikes_remaining)} if receipt.look_alikes_remaining else {}
    return json.dumps(shown | ({"status_now": receipt.current.status} if receipt.current else {}))


@dataclass
class Toolbox:
    api: Runs
    run: OpenedRun
    reopen: Renew
    deadline_ms: int | None
    receipts: dict[str, Receipt]
    problem: Unavailable | OutcomeUnknown | None = None
    _token: str | None = field(default=None, repr=False)

    async def execute(self, call: ToolCall) -> Answer:
        if (arguments := call.fields) is None:
            return failure(call, self.run.id, "invalid", NOT_AN_OBJECT)
        try:
            if call.name == FORGET:
                return await self._forget(call, arguments)
            return await (self._search(arguments) if call.name == SEARCH else self._commit(call, arguments))
        except Conflict as conflict:
            self.receipts[conflict.receipt.key] = conflict.receipt
            return failure(call, self.run.id, "conflict", CHANGED)
        except Refused as refused:
            return failure(call, self.run.id, refused.code, refused.detail)
        except (Unavailable, OutcomeUnknown) as error:
            self.problem = error
            told = ("unavailable", DOWN) if isinstance(error, Unavailable) else ("unknown", UNKNOWN)
            return failure(call, self.run.id, *told)

    async def _search(self, arguments: Json) -> Answer:
        token = self._token or self.run.token
        found = await self.api.search_memory(token, arguments, deadline_ms=self.deadline_ms, _renew=self._renew)
        content = json.dumps({"status": found.status, "results": found.results}, ensure_ascii=False)
        return Answer(content, False, Mark(revision_ids(found.items), self.run.id, found.context))

    async def _forget(self, call: ToolCall, arguments: Json) -> Answer:
        told = await self._keyed(self.api.forget_by_tool, call, arguments)
        if told.receipt:
            self.receipts[told.receipt.key] = told.receipt
        mark = Mark(revision_ids(told.items), self.run.id, told.context) if told.context else Mark(None)
        failed = told.status in ("conflict", "needs_confirmation")
        return Answer(json.dumps(told.for_the_model, ensure_ascii=False), failed, mark)

    async def _keyed(self, send: Callable[..., Awaitable[T]], call: ToolCall, arguments: Json) -> T:
        key = first = key_of(self.run.id, call)
        # Some servers give every call the same id. Counting on from it still finds the receipt of a repeated call.
        numbers = itertools.count(2)
        while True:
            try:
                return await send(self._token or self.run.token, arguments, key=key, _renew=self._renew)
            except Refused as refused:
                if refused.code != "idempotency_key_reused":
                    raise
                key = f"{first}:{next(numbers)}"

    async def _commit(self, call: ToolCall, arguments: Json) -> Answer:
        receipt = await self._keyed(self.api.commit_memory, call, arguments)
        self.receipts[receipt.key] = receipt
        return Answer(for_the_model(receipt), False, Mark(revision_ids([receipt]) or None, self.run.id))

    async def _renew(self) -> str:
        self._token = await self.reopen()
        return self._token
