"""Makes the demo's requests, and prints each with its answer."""

from collections.abc import Callable
from typing import Any

import httpx
from django.core.management.base import CommandError

ACCOUNT = "ada"


class Stage:
    def __init__(self, client: httpx.Client, write: Callable[[str], None]) -> None:
        self.client = client
        self.write = write
        self.checks = 0

    def scene(self, title: str) -> None:
        self.write(f"\n{title}")

    def check(self, claim: str, holds: bool) -> None:
        if not holds:
            raise CommandError(f"The demo failed, because this is not so: {claim}")
        self.checks += 1
        self.write(f"  ok: {claim}")

    def commit(self, key: str, action: str, expect: int = 200, **fields: Any) -> Any:
        """Answers with the receipt or, if a refusal is expected, the problem."""
        shown = (f"{name}={fields[name]!r}" for name in ("text", "revision", "trust") if name in fields)
        self.write(" ".join([f"  > {action}", *shown, f"(key {key})"]))
        body = {"account": ACCOUNT, "action": action, **fields}
        answer = _answer(self.client.post("commits", json=body, headers={"Idempotency-Key": key}), expect)
        self.write(f"    {_receipt(answer)}" if expect == 200 else f"    {expect} {answer['code']}: {answer['detail']}")
        return answer

    def recall(self, query: str) -> list[str]:
        self.write(f"  > recall {query!r}")
        answer = _answer(self.client.post("recall", json={"account": ACCOUNT, "query": query}), 200)
        if answer["degraded"]:
            raise CommandError("The demo failed, because the embedder did not answer: check its settings.")
        for result in answer["results"]:
            self.write(f"    {result['score']:.2f}  {result['text']}")
        return [result["text"] for result in answer["results"]]

    def status_of(self, path: str) -> int:
        status = self.client.get(path, params={"account": ACCOUNT}).status_code
        self.write(f"  > GET /{path}\n    {status}")
        return status


def _answer(response: httpx.Response, expect: int) -> Any:
    if response.status_code != expect:
        raise CommandError(
            f"The demo failed, because the answer was {response.status_code}, not {expect}: {response.text}"
        )
    return response.json()


def _receipt(receipt: dict[str, Any]) -> str:
    line = "receipt: {outcome}, memory {memory}, revision {revision}".format_map(receipt)
    return f"{line}; replayed, and the memory is now {receipt['current']['status']}" if receipt["replayed"] else line
