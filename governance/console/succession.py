"""What a memory superseded or was superseded by."""

from dataclasses import dataclass

from governance.pages.memories import held_among, never_held, successors_of, superseded_in
from memory.commits.undo import learned_successor
from memory.models import Account, Receipt, Revision
from memory.recall.eligibility import Held, Status


def predecessors(account: Account, held: Held) -> list[Held]:
    made = account.rows(Receipt).filter(memory_id=held.memory.id, details__has_key="superseded").first()
    return held_among(account, superseded_in(made)) if made else []


def successors(account: Account, held: Held) -> list[Held]:
    """One whose change was undone is not among them."""
    return [each for each in successors_of(account, held.revision) if not never_held(each.revision)]


def was_undone(account: Account, held: Held) -> bool:
    """It superseded a memory that holds again, so a retract of its own end would make both true."""
    return never_held(held.revision) and bool(predecessors(account, held))


@dataclass(frozen=True)
class Clash:
    """A retract would make the memory hold again beside those that superseded it."""

    newer: list[Held]
    # The one that can be ended instead. With a longer line of changes, the latest has to be undone first.
    endable: Held | None
    # Learning made the change, and a retract of either memory undoes all of it.
    ends_by_itself: bool


def clash_of(account: Account, held: Held, newer: list[Held]) -> Clash | None:
    current = held.revision
    if not newer or current.previous is None or current.valid_until is None:
        return None
    earlier = account.rows(Revision).get(memory_id=current.memory_id, number=current.previous)
    is_learned = learned_successor(account, current) is not None
    if not is_learned and earlier.valid_until and earlier.valid_until <= current.valid_until:
        return None
    only = newer[0] if len(newer) == 1 else None
    can_end = only and only.revision.valid_from and only.status != Status.MERGED and not successors(account, only)
    return Clash(newer, only if can_end else None, is_learned)
