"""All that differs between the two clients.

The logic is written once, as coroutines. Over a blocking wire none of them ever suspends, so `complete` runs one to
its end with no event loop.
"""

import asyncio
import time
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import httpx

T = TypeVar("T")


def complete(work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as finished:
        return cast(T, finished.value)
    work.close()
    raise RuntimeError("A blocking call waited for an event loop.")


@dataclass(frozen=True)
class AsyncWire:
    http: httpx.AsyncClient

    async def send(self, request: httpx.Request) -> httpx.Response:
        return await self.http.send(request)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self.http.aclose()

    def hand_over(self, work: Coroutine[Any, Any, Any]) -> Any:
        return work


@dataclass(frozen=True)
class BlockingWire:
    http: httpx.Client

    async def send(self, request: httpx.Request) -> httpx.Response:
        return self.http.send(request)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self.http.close()

    def hand_over(self, work: Coroutine[Any, Any, Any]) -> Any:
        return complete(work)
