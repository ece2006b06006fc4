"""Consolidation: merging the memories that have come to say the same, mostly through a correction."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import Count

from memory.base.errors import Invalid
from memory.commits.commands import Merge, Part
from memory.commits.revisions import Draft
from memory.commits.twins import pair_across_doors
from memory.jobs.work import Work
from memory.models import Account, Memory, State
from memory.recall.eligibility import Held, current_revisions
from memory.upkeep.chores import Chore
from memory.upkeep.likeness import KINDS, mergeable, precedence, propose_merges

AT_ONCE = 50
# Each comparison reads all of the account's vectors, so after a large import only the latest memories get one.
MOST_COMPARED = 500


def consolidate(work: Work) -> None:
    """It goes through the memories in the order in which they changed, and the account's visit is its checkpoint."""
    chore = Chore(work)
    if chore.policy.merging == "off":
        return
    account = work.account()
    # What changes from now on is the next pass's, or a busy account would keep this job for ever.
    until = work.checkpoint.setdefault("until", account.changes)
    after = chore.last_visit().changes
    changed = Memory.objects.filter(account=account, state=State.ACTIVE, changed__lte=until).order_by("changed")
    too_old = changed.filter(changed__gt=after).reverse().values_list("changed", flat=True)[MOST_COMPARED:].first() or 0
    settled: set[bytes] = set()
    while after < until:
        page = dict(changed.filter(changed__gt=after).values_list("id", "changed")[:AT_ONCE])
        for digest in _said_twice(account, page.keys()) - settled:
            _merge_equals(chore, mergeable(account, value_digest=digest))
            while (pair := pair_across_doors(mergeable(account, value_digest=digest))) and _merge(chore, *pair):
                pass
            settled.add(digest)
        if chore.policy.merging == "propose":
            propose_merges(chore, [id for id, change in page.items() if change > too_old])
        after = max(page.values()) if len(page) == AT_ONCE else until
        chore.note_visit(changes=after)
        work.give_way()


def _said_twice(account: Account, ids: Collection[UUID]) -> set[bytes]:
    current = current_revisions(account=account, kind__in=KINDS)
    values = current.filter(memory_id__in=ids).values_list("value_digest", flat=True)
    alike = current.filter(value_digest__in=list(map(bytes, values)))
    counted = alike.filter(memory__state=State.ACTIVE).values("value_digest").annotate(times=Count("id"))
    return set(map(bytes, counted.filter(times__gt=1).values_list("value_digest", flat=True)))


def _merge_equals(chore: Chore, memories: list[Held]) -> None:
    survivors: dict[Any, Held] = {}
    for held in sorted(memories, key=precedence):
        if (into := survivors.setdefault(Draft.of(held.revision).meaning, held)) is not held:
            _merge(chore, held, into)


def _merge(chore: Chore, member: Held, survivor: Held) -> bool:
    into = Part(memory=survivor.memory.id, revision=survivor.revision.number)
    try:
        merged = chore.commit(
            Merge(action="merge", memory=member.memory.id, revision=member.revision.number, into=into)
        )
    except Invalid:
        # A save has meanwhile given one of them a kind or labels, which makes no revision. The next pass sees that.
        return False
    if merged:
        chore.work.give_way()
    return merged
