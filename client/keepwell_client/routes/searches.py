"""Searches of the whole namespace."""

import time

from keepwell_client.calls import Call, Id, segment, write
from keepwell_client.delivery import Courier
from keepwell_client.results import Json, Search

PAGE = 500
POLL_SECONDS = 1.0


class Searches:
    _courier: Courier

    async def create_search(self, text: str, *, key: str | None = None) -> Search:
        """Start looking for a name or an identifier in every account. Ask `get_search` for the results."""
        return await self._courier.deliver(write("/searches", {"text": text}, key, stamped=False), Search.of)

    async def get_search(self, search: Id, *, wait: float = 0, page_size: int = PAGE) -> Search:
        """With the results of all pages. It waits up to `wait` seconds for a status other than `running`."""

        async def read(limit: int, cursor: str | None = None) -> Json:
            call = Call("GET", f"/searches/{segment(search)}", query={"limit": limit, "cursor": cursor})
            return await self._courier.deliver(call, dict)

        until = time.monotonic() + wait
        while (left := until - time.monotonic()) > 0 and (await read(1))["status"] == "running":
            await self._courier.wire.sleep(min(left, POLL_SECONDS))
        # The first page's status: a search that ends between two pages is only done from the next call on.
        whole = page = await read(page_size)
        while page["next"]:
            page = await read(page_size, page["next"])
            whole["results"] += page["results"]
            # An account may have become unreadable since it was searched, which only its own page tells.
            more = [each for each in page["not_searched"] if each not in whole["not_searched"]]
            whole["not_searched"] += more
            whole["not_searched_total"] = max(page["not_searched_total"], len(whole["not_searched"]))
        return Search.of(whole | {"next": None})

    async def delete_search(self, search: Id) -> None:
        """Destroy its words now, and not after a day."""
        await self._courier.deliver(Call("DELETE", f"/searches/{segment(search)}", writes=True), dict)
