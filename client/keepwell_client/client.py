"""The asynchronous client, which holds the logic of both."""

from typing import Self, Unpack

import httpx

from keepwell_client.delivery import Courier
from keepwell_client.results import Tool
from keepwell_client.routes.administration import Administration
from keepwell_client.routes.commits import Commits
from keepwell_client.routes.governance import Governance
from keepwell_client.routes.learning import Learning
from keepwell_client.routes.namespaces import Namespaces
from keepwell_client.routes.reading import Reading
from keepwell_client.routes.runs import Runs
from keepwell_client.routes.searches import Searches
from keepwell_client.routes.webhooks import Webhooks
from keepwell_client.turns.session import Session, TurnOptions
from keepwell_client.turns.turn import AsyncTurn
from keepwell_client.wire import AsyncWire

TIMEOUT, RETRIES, MAX_WAIT = 10.0, 3, 30.0


class Api(Commits, Reading, Runs, Learning, Governance, Searches, Webhooks, Administration, Namespaces):
    def __init__(self, courier: Courier, owns_http: bool) -> None:
        self._courier, self._owns_http = courier, owns_http
        self._schemas: dict[str, list[Tool]] = {}

    def turn(
        self, account: str, user_message: str | None = None, *, defer: bool = False, **options: Unpack[TurnOptions]
    ) -> AsyncTurn:
        """One turn of an agent. Give it a `key`, such as the message's id, if the turn may be tried again.

        With `defer` entering makes no request, and the first `for_…` does all in one.
        """
        if unknown := options.keys() - TurnOptions.__optional_keys__:
            raise TypeError(f"turn() has no option {min(unknown)!r}.")
        return AsyncTurn(Session(self, account, user_message, options, self._schemas), defer)

    async def close(self) -> None:
        """An `http` client that was passed in stays open."""
        if self._owns_http:
            await self._courier.wire.close()


class AsyncKeepwell(Api):
    def __init__(
        self,
        url: str,
        key: str,
        *,
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
        max_wait: float = MAX_WAIT,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        wire = AsyncWire(http or httpx.AsyncClient())
        super().__init__(Courier(wire, url, key, timeout, retries, max_wait), owns_http=http is None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
