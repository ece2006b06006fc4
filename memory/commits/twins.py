"""Finding the memory that already says what a save says, also if one of the two came through mem0's door.

mem0 knows no kinds, so what it adds is a fact until another door names its kind. And its clients put metadata on a
text which other doors save bare. The one memory has both. Labels decide who sees a memory, so those must be equal.
"""

from dataclasses import replace

from memory.access.locking import LockedAccount
from memory.commits import catalogue
from memory.commits.digests import value_digest
from memory.commits.revisions import Draft
from memory.commits.states import touch
from memory.models import Kind, Memory, Revision, Trust
from memory.recall.eligibility import Held, Selection, Status

# The origin of the memories whose metadata mem0's door gave.
MEM0 = "mem0"
STATEMENTS = (Kind.FACT, Kind.PREFERENCE, Kind.RESPONSE_CONSTRAINT)


def may_have_a_twin(account: LockedAccount, text: str, kind: str, origin: str) -> bool:
    # The same thing can happen twice. But mem0's clients send a whole conversation again with each turn.
    if kind == Kind.EPISODE and origin != MEM0:
        return False
    return value_digest(account, text) not in account.new_values


def fold(account: LockedAccount, draft: Draft, origin: str) -> Held | None:
    """The twin, which gains what only the draft has."""
    if not may_have_a_twin(account, draft.text, draft.kind, origin):
        return None
    if draft.kind == Kind.EPISODE:
        return _resent(account, draft)
    return _fold_added(account, draft) if origin == MEM0 else _fold_saved(account, draft, origin)


def _resent(account: LockedAccount, draft: Draft) -> Held | None:
    alike = replace(_saying(account, draft), statuses=[Status.ACTIVE]).read()
    same = (held for held in alike if held.memory.origin == MEM0 and held.revision.role == draft.role)
    return next((held for held in same if Draft.of(held.revision).meaning == draft.meaning), None)


def _fold_saved(account: LockedAccount, draft: Draft, origin: str) -> Held | None:
    alike = _in_order(_saying(account, draft))
    if twin := next((held for held in alike if Draft.of(held.revision).meaning == draft.meaning), None):
        return twin
    for held in alike:
        if not origin and held.memory.origin == MEM0 and _covers(Draft.of(held.revision), draft):
            take_kind(account, held.memory, held.revision, draft)
            return held
    return None


def _fold_added(account: LockedAccount, draft: Draft) -> Held | None:
    alike = _in_order(_saying(account, draft))
    covered = [held for held in alike if _covers(draft, Draft.of(held.revision))]
    if twin := next((held for held in covered if _is_filed_alike(draft, Draft.of(held.revision))), None):
        return twin
    if twin := next((held for held in covered if not held.memory.origin), None):
        # In place, as trust is raised: it says what it said, so no caller's revision is outdated.
        twin.revision.content = replace(twin.revision.content, metadata=draft.metadata)
        twin.revision.save(update_fields=["ciphertext"])
        twin.memory.origin = MEM0
        touch(account, twin.memory)
    return twin


def can_stand_for(survivor: Memory, staying: Draft, member: Memory, leaving: Draft) -> bool:
    """Of two that have come to say the same, as by a correction. Two agents' copies stay two."""
    if survivor.origin != MEM0 or not _covers(staying, leaving):
        return False
    return not member.origin or _is_filed_alike(staying, leaving)


def pair_across_doors(memories: list[Held]) -> tuple[Held, Held] | None:
    """A member and its survivor. One pair at a time, since a merge may change the survivor's kind."""
    added = [(held, Draft.of(held.revision)) for held in memories if held.memory.origin == MEM0]
    for member in (held for held in memories if held.memory.origin != MEM0 or held.revision.kind != Kind.FACT):
        leaving = Draft.of(member.revision)
        for survivor, staying in added:
            if survivor is not member and can_stand_for(survivor.memory, staying, member.memory, leaving):
                return member, survivor
    return None


def merged_origin(survivor: Memory, member: Memory) -> str:
    """Rolling back one proposer's work must not take what another writer said too."""
    return survivor.origin if survivor.origin in (member.origin, MEM0) else ""


def take_kind(account: LockedAccount, memory: Memory, current: Revision, stated: Draft) -> None:
    """In place. What a model inferred does not turn a person's fact into a rule."""
    if current.kind != stated.kind and not Trust(current.trust).outranks(stated.trust):
        current.kind = stated.kind
        current.save(update_fields=["kind"])
        catalogue.enter_again(account, memory, current)
        touch(account, memory)


def _covers(added: Draft, saved: Draft) -> bool:
    """Whether the two say the same, and `added` has all of the other's metadata."""
    if saved.kind not in STATEMENTS or added.kind not in (Kind.FACT, saved.kind):
        return False
    return _is_filed_alike(added, replace(saved, metadata=added.metadata | saved.metadata))


def _is_filed_alike(one: Draft, other: Draft) -> bool:
    return one.meaning == replace(other, kind=one.kind).meaning


def _saying(account: LockedAccount, draft: Draft) -> Selection:
    statuses = (Status.ACTIVE, Status.SCHEDULED, Status.FADED)
    digest = value_digest(account, draft.text)
    return Selection(account.row, statuses=statuses, labels=draft.labels, value_digest=digest, now=account.now)


def _in_order(selection: Selection) -> list[Held]:
    return sorted(selection.read(), key=lambda held: held.status == Status.FADED)
