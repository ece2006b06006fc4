"""What changed lately: the latest change to each memory, and the commands that undo it."""

from datetime import date, timedelta
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from governance.pages.forms import last_day
from governance.pages.memories import never_held, superseded_in
from governance.portal.items import CONVERSATION_KINDS, Item, items_named
from governance.portal.listings import Listing
from governance.portal.origins import Write, writes_at
from memory.commits.undo import INSTANT
from memory.models import Account, Memory, Receipt, Revision

DAYS = 30


class Change(NamedTuple):
    item: Item
    write: Write
    # The revision before this one, unless that was forgotten.
    before: Revision | None
    # The revisions with which a new memory ended those that it superseded.
    ended: list[Revision]

    @property
    def id(self) -> UUID:
        return self.item.id

    @property
    def last_day_before(self) -> date | None:
        return last_day(self.before.valid_until, timezone.get_current_timezone()) if self.before else None

    @property
    def what(self) -> str:
        now, before = self.item.revision, self.before
        if now.number == 1:
            return "superseded" if self.ended else "added"
        if never_held(now):
            return "taken back"
        if self.write.action == "retract":
            return "restored"
        if before and before.content.text != now.content.text:
            return "reworded"
        if before and (before.valid_from, before.valid_until) != (now.valid_from, now.valid_until):
            return "redated"
        return "other"

    @property
    def can_be_undone(self) -> bool:
        """Labels and the like are the app's to set, so a change of only those is not the person's to undo."""
        if self.what == "superseded":
            return all(each.replaced_at is None for each in self.ended)
        return self.what in ("reworded", "redated") and self.item.revision.previous == self.item.revision.number - 1


def recent_changes(account: Account) -> Listing[Change]:
    lately = account.rows(Revision).filter(created_at__gte=timezone.now() - timedelta(days=DAYS))
    # A supersede is one change, which is told with its new memory.
    successors = lately.filter(number=1, valid_from__isnull=False).values("created_at")
    merged = account.rows(Memory).filter(merged_into__isnull=False).values("id")
    latest = (
        lately.filter(replaced_at=None)
        .exclude(kind__in=CONVERSATION_KINDS)
        .exclude(number__gt=1, created_at__in=successors)
        .exclude(memory_id__in=merged)
    )
    return Listing(latest.order_by("-created_at", "-id").values_list("memory_id", flat=True), partial(_read, account))


def undoing(account: Account, memory: UUID, number: int) -> list[dict[str, Any]]:
    """They follow from revisions that never change, so a form that is sent again makes the same commands."""
    if number > 1:
        return [{"action": "retract", "memory": memory, "revision": number}]
    first = account.rows(Revision).filter(memory_id=memory, number=1).first()
    if not (first and first.valid_from and (ended := _ended_by(account, [first]).get(memory))):
        return []
    ending = {"action": "replace", "memory": memory, "revision": 1, "valid_until": first.valid_from + INSTANT}
    return [ending, *({"action": "retract", "memory": old.memory_id, "revision": old.number} for old in ended)]


def _read(account: Account, ids: list[UUID]) -> list[Change]:
    items = items_named(account, ids)
    revisions = [item.revision for item in items]
    writes, ended = writes_at(account, {each.created_at for each in revisions}), _ended_by(account, revisions)
    places = [Q(memory_id=each.memory_id, number=each.number - 1) for each in revisions if each.number > 1]
    before = {row.memory_id: row for row in account.rows(Revision).filter(Q(*places, Q(id__in=[]), _connector=Q.OR))}
    return [
        Change(item, writes.get(item.revision.created_at, Write()), before.get(item.id), ended.get(item.id, []))
        for item in items
    ]


def _ended_by(account: Account, revisions: list[Revision]) -> dict[UUID, list[Revision]]:
    firsts = {each.memory_id: each.created_at for each in revisions if each.number == 1 and each.valid_from}
    receipts = account.rows(Receipt).filter(memory_id__in=firsts, details__has_key="superseded")
    olds = [id for each in receipts for id in superseded_in(each)]
    endings = list(account.rows(Revision).filter(memory_id__in=olds, created_at__in=firsts.values()).order_by("id"))
    return {id: [each for each in endings if each.created_at == at] for id, at in firsts.items()}
