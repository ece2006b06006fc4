"""A memory, as the person's page shows it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from uuid import UUID

from django.utils.timezone import get_current_timezone

from governance.pages.forms import day_of, last_day
from governance.pages.memories import held_among, successors_of
from governance.portal.listings import Listing
from governance.portal.origins import Origin, origins_of
from memory.models import Account, Kind, Memory, Revision, Trust
from memory.recall.eligibility import Held, Status

REMEMBERED = (Status.ACTIVE, Status.SCHEDULED)
# A merged memory is in neither list, since its survivor stands for it.
NO_LONGER_USED = (Status.EXPIRED, Status.FADED, Status.STALE)
CONVERSATION_KINDS = (Kind.EPISODE, Kind.SUMMARY)


@dataclass(frozen=True)
class Item:
    memory: Memory
    revision: Revision
    status: Status
    origin: Origin

    @property
    def id(self) -> UUID:
        return self.memory.id

    @property
    def text(self) -> str:
        return self.revision.content.text

    @property
    def labels(self) -> list[str]:
        return self.revision.content.labels

    @property
    def first_day(self) -> date | None:
        return day_of(self.revision.valid_from, get_current_timezone())

    @property
    def last_day(self) -> date | None:
        return last_day(self.revision.valid_until, get_current_timezone())

    @property
    def seen(self) -> str:
        return f"{self.memory.id}:{self.revision.number}"

    @property
    def is_remembered(self) -> bool:
        return self.status in REMEMBERED

    @property
    def is_conversation(self) -> bool:
        return self.revision.kind in CONVERSATION_KINDS

    @property
    def can_be_confirmed(self) -> bool:
        return self.is_remembered and not self.is_conversation and Trust.CONFIRMED.outranks(self.revision.trust)


def described(account: Account, found: Sequence[Held]) -> list[Item]:
    origins = origins_of(account, [held.revision for held in found])
    return [Item(*held, origins[held.memory.id]) for held in found]


def items_named(account: Account, ids: Collection[UUID]) -> list[Item]:
    """In the order given, without those that are forgotten."""
    return described(account, held_among(account, ids))


def successors(account: Account, item: Item) -> list[Item]:
    """What superseded it, and is still remembered."""
    return [each for each in described(account, successors_of(account, item.revision)) if each.is_remembered]


def listing_of(account: Account, ids: list[UUID]) -> Listing[Item]:
    return Listing(ids, partial(items_named, account))
