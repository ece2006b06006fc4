"""The steps of a run, for a host that drives them itself. A turn does all of this."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Literal, TypedDict, Unpack

from keepwell_client.calls import Call, Id, given, segment, write
from keepwell_client.delivery import Courier
from keepwell_client.results import (
    Context,
    Dispatched,
    Intent,
    Json,
    OpenedRun,
    Part,
    PreparedCall,
    Projected,
    Receipt,
    RunRecord,
    Searched,
    StartedTurn,
    Tool,
    ToolForgetting,
)
from keepwell_client.routes.commits import Time

Mode = Literal["research", "direct", "temporary"]
ToolSchemas = Literal["plain", "strict", "gemini"]
Renew = Callable[[], Awaitable[str]]
Items = Mapping[str, Sequence[Part | Json]]


class Asking(TypedDict, total=False):
    query: str | None
    budget: int | None
    asked_at: Time | None
    explain: bool
    revisions: Sequence[str]


class Runs:
    _courier: Courier

    async def start_turn(
        self,
        account: str,
        mode: Mode = "research",
        *,
        user_message: str | None = None,
        thread: str | None = None,
        labels: Sequence[str] | None = None,
        read_labels: Sequence[str] | None = None,
        read_unlabelled: bool | None = None,
        shared: Sequence[str] | None = None,
        items: Items | None = None,
        said: Mapping[str, str] | None = None,
        dispatch: bool | None = None,
        deadline_ms: int | None = None,
        key: str | None = None,
        _began: float | None = None,
        **asking: Unpack[Asking],
    ) -> StartedTurn:
        """`open_run`, `get_context`, `project` and `dispatch` in one request. The `query` is by default the message."""
        options = given(user_message=user_message, thread=thread, labels=labels, read_labels=read_labels)
        options |= given(read_unlabelled=read_unlabelled, shared=shared, dispatch=dispatch)
        call = write(
            "/turns", {"account": account, "mode": mode, **options, **asking, "history": _history(items, said)}, key
        )
        call.deadline_ms, call.issued = deadline_ms, _began or call.issued
        return await self._courier.deliver(call, StartedTurn.of)

    async def prepare_model_call(
        self,
        run: Id,
        context: str | None = None,
        *,
        searches: Sequence[str] = (),
        items: Items | None = None,
        said: Mapping[str, str] | None = None,
        deadline_ms: int | None = None,
        **asking: Unpack[Asking],
    ) -> PreparedCall:
        """`project` and `dispatch` in one request. If `context` is None or stale, the answer has a new one."""
        body = {"context": context, "searches": searches, **asking, "history": _history(items, said)}
        call = Call("POST", f"/runs/{segment(run)}/model-calls", body, deadline_ms=deadline_ms)
        return await self._courier.deliver(call, PreparedCall.of)

    async def open_run(
        self,
        account: str,
        mode: Mode = "research",
        *,
        user_message: str | None = None,
        thread: str | None = None,
        labels: Sequence[str] | None = None,
        read_labels: Sequence[str] | None = None,
        read_unlabelled: bool | None = None,
        shared: Sequence[str] | None = None,
        key: str | None = None,
    ) -> OpenedRun:
        """The same key again gives the same run with a fresh token."""
        options = given(user_message=user_message, thread=thread, labels=labels, read_labels=read_labels)
        options |= given(read_unlabelled=read_unlabelled, shared=shared)
        call = write("/runs", {"account": account, "mode": mode, **options}, key)
        return await self._courier.deliver(call, OpenedRun.of)

    async def get_run(self, run: Id) -> RunRecord:
        return await self._courier.deliver(Call("GET", f"/runs/{segment(run)}"), RunRecord.of)

    async def get_context(
        self,
        run: Id,
        query: str | None = None,
        *,
        budget: int | None = None,
        asked_at: Time | None = None,
        explain: bool | None = None,
        deadline_ms: int | None = None,
    ) -> Context:
        body = given(query=query, budget=budget, asked_at=asked_at, explain=explain)
        call = Call("POST", f"/runs/{segment(run)}/context", body, deadline_ms=deadline_ms)
        return await self._courier.deliver(call, Context.of)

    async def dispatch(self, run: Id, context: str | Sequence[str], *, key: str | None = None) -> Dispatched:
        call = write(f"/runs/{segment(run)}/dispatches", {"context": context}, key)
        return await self._courier.deliver(call, Dispatched.of)

    async def grant_intent(
        self,
        run: Id,
        action: str,
        *,
        text: str | None = None,
        memory: Id | None = None,
        revision: int | None = None,
        key: str | None = None,
    ) -> Intent:
        body = given(action=action, text=text, memory=memory, revision=revision)
        return await self._courier.deliver(write(f"/runs/{segment(run)}/intents", body, key), Intent.of)

    async def project(self, run: Id, items: Items, *, said: Mapping[str, str] | None = None) -> Projected:
        """`items` maps the host's own ids to the revisions that each depends on, and `said` to the person's words."""
        body = {"items": _history(items, said)}
        return await self._courier.deliver(Call("POST", f"/runs/{segment(run)}/projection", body), Projected.of)

    async def finish_run(
        self, run: Id, outcome: Literal["answered", "failed"], *, messages: Sequence[Json] | None = None
    ) -> RunRecord:
        call = Call("POST", f"/runs/{segment(run)}/finish", given(outcome=outcome, messages=messages), writes=True)
        return await self._courier.deliver(call, RunRecord.of)

    def list_tools(
        self, *, include: Literal["forget_about"] | None = None, schemas: ToolSchemas | None = None
    ) -> AsyncIterator[Tool]:
        return self._courier.pages("/tools", given(include=include, schemas=schemas), Tool.of)

    async def search_memory(
        self, token: str, arguments: Json, *, deadline_ms: int | None = None, _renew: Renew | None = None
    ) -> Searched:
        call = Call("POST", "/tools/search_memory", arguments, token=token, renew_token=_renew, deadline_ms=deadline_ms)
        return await self._courier.deliver(call, Searched.of)

    async def commit_memory(
        self, token: str, arguments: Json, *, key: str | None = None, _renew: Renew | None = None
    ) -> Receipt:
        call = write("/tools/commit_memory", arguments, key, stamped=False)
        call.token, call.renew_token = token, _renew
        return await self._courier.deliver(call, Receipt.of)

    async def forget_by_tool(
        self, token: str, arguments: Json, *, key: str | None = None, _renew: Renew | None = None
    ) -> ToolForgetting:
        """Carry out a model's call to the tool `forget_about`."""
        call = write("/tools/forget_about", arguments, key, stamped=False)
        call.token, call.renew_token = token, _renew
        return await self._courier.deliver(call, ToolForgetting.of)


def _history(items: Items | None, said: Mapping[str, str] | None) -> list[Json]:
    drawn = [{"id": id, "depends_on": parts} for id, parts in (items or {}).items()]
    return [*drawn, *({"id": id, "depends_on": [], "said": text} for id, text in (said or {}).items())]
