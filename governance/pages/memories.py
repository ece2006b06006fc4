"""Reading memories of any status for a page, and what they superseded."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q

from memory.commits.undo import INSTANT
from memory.models import Account, Receipt, Revision
from memory.recall.eligibility import Held, Selection


def held_among(account: Account, ids: Iterable[UUID]) -> list[Held]:
    """In the order given, without those that are gone."""
    wanted = list(dict.fromkeys(ids))
    found = {held.memory.id: held for held in Selection(account, statuses=(), ids=wanted).read()}
    return [found[id] for id in wanted if id in found]


def superseded_in(receipt: Receipt) -> list[UUID]:
    return [UUID(id) for id in (receipt.details["superseded"], *receipt.details.get("also_superseded", []))]


def successors_of(account: Account, current: Revision) -> list[Held]:
    """What superseded its memory, for as long as that has an end."""
    if current.valid_until is None or current.number == 1:
        return []
    id = str(current.memory_id)
    naming = account.rows(Receipt).filter(Q(details__superseded=id) | Q(details__also_superseded__contains=[id]))
    return held_among(account, filter(None, naming.order_by("id").values_list("memory_id", flat=True)))


def never_held(revision: Revision) -> bool:
    """Undoing a supersede leaves the newer memory the shortest window that there is."""
    return bool(revision.valid_from and revision.valid_until and revision.valid_until - revision.valid_from <= INSTANT)
