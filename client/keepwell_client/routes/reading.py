"""Reading memories. A list is an iterator that fetches its pages as it goes."""

from collections.abc import AsyncIterator, Sequence
from typing import Literal

from keepwell_client.calls import Call, Id, given, segment
from keepwell_client.delivery import Courier
from keepwell_client.results import ForgetPlan, ForgetPreview, Memory, MemoryInFull, Mute, Recalled, Revision
from keepwell_client.routes.commits import Kind, Time


class Reading:
    _courier: Courier

    async def recall(
        self,
        account: str,
        query: str,
        *,
        limit: int | None = None,
        kinds: Sequence[Kind] | None = None,
        labels: Sequence[str] | None = None,
        topics: Sequence[str] | None = None,
        valid_at: Time | None = None,
        asked_at: Time | None = None,
        min_score: float | None = None,
        mode: Literal["hybrid", "keyword", "vector"] | None = None,
        explain: bool | None = None,
        deadline_ms: int | None = None,
        unlabelled: bool | None = None,
        shared: Sequence[str] | None = None,
    ) -> Recalled:
        options = given(limit=limit, kinds=kinds, labels=labels, valid_at=valid_at, mode=mode, explain=explain)
        options |= given(asked_at=asked_at, min_score=min_score, topics=topics, unlabelled=unlabelled, shared=shared)
        call = Call("POST", "/recall", {"account": account, "query": query, **options}, deadline_ms=deadline_ms)
        return await self._courier.deliver(call, Recalled.of)

    def list_memories(
        self,
        account: str,
        *,
        kinds: Sequence[Kind] | None = None,
        labels: Sequence[str] | None = None,
        topics: Sequence[str] | None = None,
        status: Sequence[str] | None = None,
        valid_at: Time | None = None,
        known_at: Time | None = None,
        page_size: int | None = None,
        unlabelled: bool | None = None,
    ) -> AsyncIterator[Memory]:
        query = given(kind=kinds, label=labels, status=status, valid_at=valid_at, known_at=known_at, limit=page_size)
        query |= given(topic=topics, unlabelled=unlabelled)
        return self._courier.pages("/memories", {"account": account, **query}, Memory.of)

    async def get_memory(self, account: str, memory: Id) -> MemoryInFull:
        call = Call("GET", f"/memories/{segment(memory)}", query={"account": account})
        return await self._courier.deliver(call, MemoryInFull.of)

    def list_revisions(self, account: str, memory: Id, *, page_size: int | None = None) -> AsyncIterator[Revision]:
        query = {"account": account, "limit": page_size}
        return self._courier.pages(f"/memories/{segment(memory)}/revisions", query, Revision.of)

    async def preview_forget(self, account: str, memory: Id) -> ForgetPreview:
        call = Call("GET", f"/memories/{segment(memory)}/forget-preview", query={"account": account})
        return await self._courier.deliver(call, ForgetPreview.of)

    async def plan_forget(self, account: str, about: str, *, limit: int | None = None) -> ForgetPlan:
        """Find all that is held on a subject. Nothing goes until `forget_about`."""
        call = Call("POST", "/forget-plans", given(account=account, about=about, limit=limit))
        return await self._courier.deliver(call, ForgetPlan.of)

    async def get_forget_plan(
        self, account: str, plan: Id, *, cursor: str | None = None, limit: int | None = None
    ) -> ForgetPlan:
        query = given(account=account, cursor=cursor, limit=limit)
        return await self._courier.deliver(Call("GET", f"/forget-plans/{segment(plan)}", query=query), ForgetPlan.of)

    async def list_mutes(self, account: str) -> list[Mute]:
        call = Call("GET", "/mutes", query={"account": account})
        return await self._courier.deliver(call, lambda answer: [Mute.of(each) for each in answer["results"]])
