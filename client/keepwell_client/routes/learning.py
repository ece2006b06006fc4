"""Learning from conversations."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, Unpack

from keepwell_client.calls import Call, Id, given, segment, write
from keepwell_client.delivery import Courier
from keepwell_client.results import Candidate, Json, Source
from keepwell_client.routes.commits import Delivery, Time


class Circumstances(Delivery, total=False):
    observed_at: Time | None
    thread: str | None
    labels: Sequence[str] | None
    metadata: Mapping[str, Any] | None


class Learning:
    _courier: Courier

    async def add_source(self, account: str, messages: Sequence[Json], **fields: Unpack[Circumstances]) -> Source:
        key = fields.pop("key", None)
        call = write("/sources", given(account=account, messages=messages, **fields), key)
        return await self._courier.deliver(call, Source.of)

    async def get_source(self, account: str, source: Id) -> Source:
        call = Call("GET", f"/sources/{segment(source)}", query={"account": account})
        return await self._courier.deliver(call, Source.of)

    def list_sources(self, account: str, *, page_size: int | None = None) -> AsyncIterator[Source]:
        return self._courier.pages("/sources", {"account": account, "limit": page_size}, Source.of)

    async def delete_source(self, account: str, source: Id) -> Source:
        """Its messages and waiting candidates go. Memories that were learned from it stay."""
        call = Call("DELETE", f"/sources/{segment(source)}", query={"account": account}, writes=True)
        return await self._courier.deliver(call, Source.of)

    async def propose(
        self, account: str, messages: Sequence[Json], proposals: Sequence[Json], **fields: Unpack[Circumstances]
    ) -> Source:
        """Hand in what the host's own model proposed, to be checked as the service's would be."""
        key = fields.pop("key", None)
        call = write("/candidates", given(account=account, messages=messages, proposals=proposals, **fields), key)
        return await self._courier.deliver(call, Source.of)

    def list_candidates(self, account: str, *, page_size: int | None = None) -> AsyncIterator[Candidate]:
        return self._courier.pages("/candidates", {"account": account, "limit": page_size}, Candidate.of)

    async def get_learning(self, account: str | None = None, *, days: int | None = None) -> Json:
        """The counts of the namespace, or of one account. It needs the scope `govern`."""
        return await self._courier.deliver(Call("GET", "/learning", query=given(account=account, days=days)), dict)
