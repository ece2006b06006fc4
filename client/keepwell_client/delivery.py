"""Delivering a call: retries under one key, and the truth about what became of it."""

import json
import random
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx

from keepwell_client.calls import Call
from keepwell_client.clock import ServiceClock
from keepwell_client.errors import OutcomeUnknown, RateLimited, Refused, Unauthenticated, Unavailable, refusal
from keepwell_client.results import Json
from keepwell_client.wire import AsyncWire, BlockingWire

T = TypeVar("T")

NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
# The service gives these only after it has looked for the key's receipt, or gives them to every delivery alike.
# Any other refusal, such as a revoked key or a rate limit, says nothing about an earlier attempt.
SETTLING = {
    *("conflict", "value_forgotten", "context_stale", "run_ended", "intent_required", "not_found", "partition_erased"),
    *("invalid", "idempotency_key_reused", "secret_refused", "too_large", "malformed_json"),
}
FIRST_PAUSE = 0.25
CLOCK_STEP = 0.02


class Courier:
    def __init__(
        self, wire: AsyncWire | BlockingWire, url: str, key: str, timeout: float, retries: int, max_wait: float
    ) -> None:
        address, key = httpx.URL(url or ""), (key or "").strip()
        if address.scheme not in ("http", "https") or not address.host:
            raise ValueError("url: must be the service's address, such as http://127.0.0.1:8000.")
        if not (key and key.isascii() and key.isprintable()):
            raise ValueError("key: must be an API key, as `keepwell key create` prints it.")
        if retries < 0:
            raise ValueError("retries: must not be negative.")
        self.wire, self.clock = wire, ServiceClock()
        self._url, self._key = url.rstrip("/").removesuffix("/api/v1"), key
        self._timeout, self._retries, self._max_wait = timeout, retries, max_wait

    async def deliver(self, call: Call, read: Callable[[Any], T]) -> T:
        failure: Refused | Unavailable
        for attempt in range(self._retries + 1):
            try:
                return await self._attempt(call, read)
            except (Unavailable, RateLimited) as error:
                failure = error
            except Refused as error:
                if not call.in_doubt or error.code in SETTLING:
                    raise
                failure = error
                break
            if attempt == self._retries or (failure.retry_after or 0) > self._max_wait:
                break
            backoff = min(FIRST_PAUSE * 2**attempt, self._max_wait) * random.uniform(0.5, 1)
            await self.wire.sleep(max(backoff, failure.retry_after or 0))
        if call.in_doubt:
            keys = [call.key] if call.key else call.batch_keys
            raise OutcomeUnknown(str(failure), keys, lambda: self.wire.hand_over(self.deliver(call, read))) from failure
        raise failure

    async def pages(self, path: str, query: Json, read: Callable[[Json], T]) -> AsyncIterator[T]:
        def read_page(page: Json) -> tuple[list[T], str | None]:
            return [read(result) for result in page["results"]], page["next"]

        cursor = None
        while True:
            results, cursor = await self.deliver(Call("GET", path, query=query | {"cursor": cursor}), read_page)
            for result in results:
                yield result
            if cursor is None:
                return

    async def _attempt(self, call: Call, read: Callable[[Any], T]) -> T:
        stamping = call.stamped and not (call.body or {}).get("issued_at")
        if stamping and not self.clock.consulted:
            await self._ask_the_time()
        stamp = self.clock.at(call.issued)
        try:
            return await self._exchange(call, read, stamping)
        except Unauthenticated:
            if call.renew_token is None:
                raise
            try:
                call.token = await call.renew_token()
            except OutcomeUnknown as error:
                raise Unavailable("The run's token could not be renewed.") from error
        except Refused as error:
            late = error.code in ("value_forgotten", "partition_erased") and "issued_at" in error.detail
            if not (stamping and late):
                raise
            # The moment of issue stays. Only a better reading of the service's clock can move its stamp.
            await self._sharpen_clock()
            # Within the doubt that is left, a forget and a first delivery overlap, and either may count as first.
            call.err_late = not call.in_doubt
            if self.clock.at(call.issued, call.err_late) <= stamp:
                raise
        return await self._exchange(call, read, stamping)

    async def _exchange(self, call: Call, read: Callable[[Any], T], stamping: bool) -> T:
        body = call.body
        if stamping:
            body = (body or {}) | {"issued_at": self.clock.at(call.issued, call.err_late).isoformat()}
        request = self.wire.http.build_request(
            call.method,
            f"{self._url}/api/v1{call.path}",
            params=call.query,
            headers=call.headers | {"Authorization": f"Bearer {call.token or self._key}"},
            content=None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace"),
            timeout=self._timeout,
        )
        try:
            response, answer = await self._send(request)
        except httpx.RequestError as error:
            call.in_doubt |= call.writes and not isinstance(error, NEVER_SENT)
            raise Unavailable(f"No answer came from the service ({type(error).__name__}).") from error
        if response.is_success and isinstance(answer, dict):
            with suppress(KeyError, TypeError, ValueError):
                return read(response.content if call.verbatim else answer)
        problem, wait = _problem(response, answer), _retry_after(response)
        if response.is_client_error and response.status_code != 408:
            raise refusal(problem, wait)
        call.in_doubt |= call.writes
        raise Unavailable(f"{problem['status']} {problem['code']}: {problem['detail']}", wait)

    async def _send(self, request: httpx.Request) -> tuple[httpx.Response, Any]:
        sent = time.time()
        response = await self.wire.send(request)
        received, answer = time.time(), None
        with suppress(ValueError):
            answer = response.json()
        self.clock.observe(response.headers.get("Date"), answer, sent, received)
        return response, answer

    async def _ask_the_time(self) -> None:
        try:
            await self._send(self.wire.http.build_request("GET", f"{self._url}/healthz", timeout=self._timeout))
        except httpx.RequestError as error:
            raise Unavailable(f"No answer came from the service ({type(error).__name__}).") from error

    async def _sharpen_clock(self) -> None:
        """The Date header counts whole seconds, so watch it turn over."""
        until = time.monotonic() + 1 + 2 * CLOCK_STEP
        while self.clock.doubt > 2 * CLOCK_STEP and time.monotonic() < until:
            await self.wire.sleep(CLOCK_STEP)
            await self._ask_the_time()


def _problem(response: httpx.Response, answer: Any) -> Json:
    status = response.status_code
    if isinstance(answer, dict) and isinstance(answer.get("code"), str) and "detail" in answer:
        return answer | {"status": status}
    code = "rate_limited" if status == 429 else "unexpected_answer"
    return {"status": status, "code": code, "detail": "The answer is incomplete, or is not Keepwell's. Check the URL."}


def _retry_after(response: httpx.Response) -> float | None:
    header = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(header) if header.isdigit() else max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return None
