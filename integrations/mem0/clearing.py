"""delete_all and delete_users. Both forget what they name, one memory at a time; neither erases or seals."""

import ast
import json
import time
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import Q

from integrations.mem0 import filters, shapes
from integrations.mem0.door import Call
from integrations.mem0.filters import Filter
from integrations.mem0.records import records
from integrations.mem0.retries import all_made, begin
from memory.access import accounts
from memory.access.locking import LockedAccount
from memory.api import reading
from memory.base.errors import Conflict, Invalid
from memory.commits.actors import Permit
from memory.commits.commands import Command, Forget
from memory.learning.sources import delete_source
from memory.models import Account, Candidate, Source
from memory.recall.eligibility import Held, Selection, Status

# Each is a commit with a ledger entry of its own, and the client waits for five minutes.
AT_ONCE, SECONDS = 1000, 120
# Other writers get the account's lock between two steps.
STEP = 10
# A merged memory goes with its survivor, and must not take along one that the filter does not name.
STATUSES = [status for status in Status if status != Status.MERGED]


class NoLongerNamed(Conflict):
    pass


@dataclass(frozen=True)
class StillNamed(Permit):
    """Spares a memory that was changed out of the filter after it was listed."""

    wanted: Filter

    def check(self, account: LockedAccount, command: Command) -> None:
        assert isinstance(command, Forget)
        if not _named(Selection(account.row, statuses=STATUSES, ids=[command.memory]), self.wanted):
            raise NoLongerNamed("The filter no longer names the memory.")


def delete_all(call: Call) -> dict[str, Any]:
    asked = reading.query(call.request, shapes.Deletion)
    objects = {name: _object(name, getattr(asked, name)) for name in ("filters", "metadata")}
    wanted = filters.parse(**asked.model_dump() | objects)
    if wanted.guessed:
        # Under NOT or ne, a misspelt field would name every memory.
        raise Invalid(f"filters: {filters.unknown(wanted.guessed)} Nothing was deleted.")
    if not wanted.size:
        raise Invalid("filters: delete_all needs at least one, such as user_id. Nothing was deleted.")
    return {"message": "Memories deleted successfully!", "deleted": _clear(call, wanted, asked.model_dump())}


def delete_entity(call: Call, kind: str, name: str) -> dict[str, Any]:
    reading.query(call.request, shapes.Request)
    if kind not in ("user", "agent", "app", "run"):
        raise Invalid("type: must be user, agent, app or run.")
    if kind != "user" and call.caller.key.account_ref is None:
        raise Invalid(f"{kind}_id: no call spans several users. Use delete_all(user_id=…, {kind}_id=…) for each.")
    named = {f"{kind}_id": shapes.entity_id(f"{kind}_id", name)}
    return {"message": "Entity deleted successfully.", "deleted": _clear(call, filters.parse(named), named)}


def _object(field: str, written: str | None) -> dict[str, Any] | None:
    if written is None:
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            value = json.loads(json.dumps(parse(written), allow_nan=False))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, dict) and value:
            return value
    raise Invalid(f"{field}: must be an object of plain values, with at least one field. Nothing was deleted.")


def _clear(call: Call, wanted: Filter, asked: Any) -> int:
    attempt = begin(call, call.address(wanted.user_id), {"clear": asked})
    account = accounts.readable(attempt.actor.address.ref)
    if account is None:
        return 0
    size, at = attempt.first or (None, None)
    # Sources first, or learning could add a memory after the list was made.
    kept = _sources(account, wanted, at) if wanted.plain else []
    until = time.monotonic() + SECONDS
    while kept and time.monotonic() < until:
        delete_source(attempt.actor, kept.pop().id)
    named = _named(Selection(account, statuses=STATUSES), wanted)
    ids = [held.memory.id for held in named if size is None or held.memory.position < size]
    deleted = 0
    while ids and deleted < AT_ONCE and time.monotonic() < until:
        step = min(STEP, AT_ONCE - deleted)
        forgets, ids = [(id, Forget(action="forget", memory=id)) for id in ids[:step]], ids[step:]
        results = attempt.commit(forgets, StillNamed(wanted))
        deleted += len(all_made([result for result in results if not isinstance(result, NoLongerNamed)]))
    if ids or kept:
        raise Conflict(
            f"One call stops at {AT_ONCE:,} memories or after {SECONDS} seconds. {deleted:,} memories were deleted, "
            "and more remain: call it again, or erase the whole account with POST /api/v1/erasures."
        )
    return deleted


def _named(selection: Selection, wanted: Filter) -> list[Held]:
    found = replace(selection, labels=wanted.labels).read()
    if wanted.plain:
        return found
    return [
        held for held, record in zip(found, records(selection.account, found), strict=True) if wanted.matches(record)
    ]


def _sources(account: Account, wanted: Filter, before: datetime | None) -> list[Source]:
    """Those with the filter's ids that still hold messages or candidates."""
    waiting = account.rows(Candidate).filter(waiting=True).values("source_id")
    kept = account.rows(Source).filter(Q(expires_at__isnull=False) | Q(id__in=waiting)).order_by("id")
    kept = kept.filter(created_at__lte=before) if before else kept
    return [source for source in kept if wanted.labels <= set(source.content["labels"])]
