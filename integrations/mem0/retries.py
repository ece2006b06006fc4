"""One call may be many commits. With an Idempotency-Key, the call and each commit is known when it comes again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import uuid4

from pydantic_core import to_jsonable_python

from integrations.mem0.door import Call
from memory.access import accounts
from memory.access.accounts import Address
from memory.access.locking import lock_for_writing
from memory.api import reading
from memory.base.errors import Conflict, Refusal
from memory.commits.actors import Actor, Permit
from memory.commits.commands import Command, Write
from memory.commits.receipts import Answer, Once
from memory.commits.requests import receipt_or_conflict
from memory.commits.transaction import Item, commit_batch
from memory.commits.twins import MEM0


class Asked(Write):
    what: Any


@dataclass(frozen=True)
class Attempt:
    actor: Actor
    key: str
    # The account's size and the time when the call first arrived, if it has arrived before.
    first: tuple[int, datetime] | None = None

    def commit(
        self, commands: Iterable[tuple[object, Command]], permit: Permit | None = None
    ) -> list[Answer | Refusal]:
        """Each command comes with what tells it from the others of this call."""
        items = [Item(f"mem0:{self.key}:{part}", command) for part, command in commands]
        return [_settled(result) for result in commit_batch(replace(self.actor, permit=permit), items)]


def begin(call: Call, address: Address, what: Any) -> Attempt:
    actor = Actor(address, call.caller.name, generation=accounts.generation_of(address.ref), origin=MEM0)
    key = reading.optional_key(call.request)
    if key is None:
        return Attempt(actor, str(uuid4()))
    assert actor.generation
    with lock_for_writing(address, actor.generation) as account:
        once = Once(account, "mem0", key, Asked(what=to_jsonable_python(what)))
        if once.earlier is None:
            once.record(size=account.row.size, at=account.now.isoformat())
            return Attempt(actor, key)
        return Attempt(actor, key, (once.earlier["size"], datetime.fromisoformat(once.earlier["at"])))


def _settled(result: Answer | Refusal) -> Answer | Refusal:
    try:
        if isinstance(result, Answer):
            receipt_or_conflict(result)
    except Conflict as conflict:
        return conflict
    return result


def all_made(results: Sequence[Answer | Refusal]) -> list[Answer]:
    """The protocol has no partial success, so the first refusal is the answer, and tells what stands."""
    made = [result for result in results if isinstance(result, Answer)]
    for result in results:
        if isinstance(result, Refusal):
            standing = f" Of the call's {len(results)} changes, {len(made)} were made." if len(results) > 1 else ""
            raise type(result)(result.detail + standing)
    return made
