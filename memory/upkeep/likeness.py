"""Proposing to merge memories that nearly say the same. A person decides, since an opposite can be just as near."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet

from memory.access.locking import LockedAccount
from memory.access.policy import switches_of
from memory.commits.revisions import Draft
from memory.language.rewording import may_be_rewordings
from memory.models import Account, Candidate, Kind, Memory, Tombstone, Trust, Vector
from memory.models.candidates import still_waiting
from memory.recall.eligibility import Held, Selection, Status
from memory.recall.index import index_for
from memory.upkeep.chores import Chore

PROPOSER = "consolidation"
# The same thing can happen twice, so episodes never merge.
KINDS = [kind for kind in Kind if kind != Kind.EPISODE]
ALIKE = 0.9
NEAREST = 10
# Nobody reviews a longer list.
MOST_WAITING = 50


def mergeable(account: Account, **which: Any) -> list[Held]:
    return Selection(account, statuses=(Status.ACTIVE, Status.SCHEDULED), kinds=KINDS, **which).read()


def precedence(held: Held) -> tuple[int, int]:
    """The survivor comes first: the most trusted, and of those the oldest."""
    return -Trust.values.index(held.revision.trust), held.memory.position


def propose_merges(chore: Chore, ids: Collection[UUID]) -> None:
    account = chore.work.account()
    if not ids or not all(switches_of(account, chore.policy)):
        return
    room = MOST_WAITING - _waiting(account).count()
    for held in mergeable(account, ids=ids):
        if room <= 0:
            return
        room -= any(_propose(chore, held, other) for other in _alike(account, held))


def _waiting(account: Account) -> QuerySet[Candidate]:
    return Candidate.objects.filter(still_waiting(), account=account).exclude(survivor_id=None)


def _alike(account: Account, held: Held) -> list[Held]:
    """Nearest first. It compares stored vectors, and a memory whose vector is owed changes again when that is paid."""
    chunks = list(Vector.objects.filter(memory=held.memory)[:2])
    # One chunk of a long text says too little about the whole.
    if len(chunks) != 1:
        return []
    scores = index_for(account).similarities(account, chunks[0].values, chunks[0].space)
    near = np.flatnonzero(scores >= ALIKE)
    near = near[near != held.memory.position]
    if not near.size:
        return []
    positions = near[np.argsort(-scores[near], kind="stable")][:NEAREST].tolist()
    ids = list(Memory.objects.filter(account=account, position__in=positions).values_list("id", flat=True))
    own = Draft.of(held.revision)
    others = [
        other
        for other in mergeable(account, ids=ids)
        if Draft.of(other.revision).setting == own.setting and Draft.of(other.revision).meaning != own.meaning
        if may_be_rewordings(own.text, other.revision.content.text)
    ]
    return sorted(others, key=lambda other: positions.index(other.memory.position))


def _propose(chore: Chore, one: Held, other: Held) -> bool:
    seen = {held.memory.id: held.revision.number for held in (one, other)}
    with chore.work.locked() as account:
        # A forget that came meanwhile has already blanked the candidates, and must not find the text back among them.
        pair = sorted(mergeable(account.row, ids=seen.keys()), key=precedence)
        if {held.memory.id: held.revision.number for held in pair} != seen:
            return False
        survivor, member = pair
        texts = sorted(bytes(held.revision.value_digest).hex() for held in pair)
        digest = account.row.key.digest("merge", " ".join(texts))
        if _was_asked(account, survivor, member, digest):
            return False
        candidate = account.pending.add(
            Candidate,
            **{name: getattr(survivor.revision, name) for name in ("kind", "valid_from", "valid_until", "observed_at")},
            replaces_id=member.memory.id,
            replaces_revision=member.revision.number,
            survivor_id=survivor.memory.id,
            survivor_revision=survivor.revision.number,
            proposer=PROPOSER,
            reason="similar",
            value_digest=digest,
            created_at=account.now,
            expires_at=account.now + timedelta(days=chore.policy.candidate_days),
        )
        said = survivor.revision.content
        candidate.content = {"text": said.text, "quote": None, "labels": said.labels, "look_alikes": []}
        account.pending.audit("upkeep", "merge_proposed", subject=candidate.id)
        chore.count("proposed")
    return True


def _was_asked(account: LockedAccount, survivor: Held, member: Held, digest: bytes) -> bool:
    """A rejection holds for the two texts for good. A proposal that expired holds until either memory is corrected."""
    same_pair = Q()
    for one, other in ((survivor, member), (member, survivor)):
        same_pair |= Q(
            survivor_id=one.memory.id,
            survivor_revision=one.revision.number,
            replaces_id=other.memory.id,
            replaces_revision=other.revision.number,
        )
    return (
        account.rows(Tombstone).filter(digest=digest).exists()
        or account.rows(Candidate).filter(same_pair).exists()
        # Of several that are alike, each is proposed once, and not once for every other.
        or _waiting(account.row).filter(replaces_id=member.memory.id, replaces_revision=member.revision.number).exists()
    )
