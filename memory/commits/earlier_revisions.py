"""Forgetting an earlier revision of a memory that stays."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, Self
from uuid import UUID

from memory.access.locking import LockedAccount
from memory.base.idle_transactions import keeping_alive
from memory.commits.extent import digests_in
from memory.commits.remainders import Fate, recover
from memory.commits.sentences import key_if_any
from memory.commits.states import touch
from memory.ledger.entries import Record
from memory.models import Account, Candidate, Dependency, EarlierVector, Evidence, Memory, Revision

# A memory's id and a revision's number.
Numbered = tuple[UUID, int]


def numbered(ids: Iterable[str]) -> set[Numbered]:
    """Each id is "memory:number"."""
    return {(UUID(memory), int(number)) for memory, number in (id.split(":") for id in ids)}


class Repeat(NamedTuple):
    memory: UUID
    number: int
    created_at: datetime
    is_current: bool
    # Whether its memory has that text now.
    is_still_said: bool


class Earlier(Record):
    memory: UUID
    number: int
    created_at: datetime
    # Of its text and of the sentences that it rested on, but for what its memory still says.
    digests: list[bytes]

    @classmethod
    def read(cls, account: Account, ids: Collection[str]) -> list[Self]:
        """Those that have gone since are left out."""
        wanted = numbered(ids)
        memories = {memory for memory, _ in wanted}
        found: dict[Numbered, set[bytes]] = defaultdict(set)
        staying: dict[UUID, set[bytes]] = defaultdict(set)
        made: dict[Numbered, datetime] = {}

        def of(memory: UUID, number: int) -> set[bytes]:
            return found[memory, number] if (memory, number) in wanted else staying[memory]

        for revision in keeping_alive(account.rows(Revision).filter(memory_id__in=memories).iterator()):
            of(revision.memory_id, revision.number).update(digests_in(account, revision.content.text))
            made[revision.memory_id, revision.number] = revision.created_at
        quotes = account.rows(Evidence).filter(memory_id__in=memories)
        for memory, number, message, sentences in quotes.values_list(
            "memory_id", "revision", "message_digest", "sentences"
        ):
            of(memory, number).update(map(bytes, sentences or [message]))
        return [
            cls(memory=id, number=number, created_at=at, digests=sorted(found[id, number] - staying[id]))
            for (id, number), at in made.items()
            if (id, number) in wanted
        ]


def derived_from(account: Account, parts: Collection[Numbered]) -> list[UUID]:
    """The memories that were, in any of their revisions, derived from one of these."""
    edges = account.rows(Dependency).filter(part_id__in={id for id, _ in parts})
    revisions = account.rows(Revision).filter(memory_id__in=set(edges.values_list("memory_id", flat=True)))
    named: dict[tuple[UUID, int, UUID], set[Numbered]] = defaultdict(set)
    shredded = set()
    for revision in keeping_alive(revisions.iterator() if parts else ()):
        if recover(revision) is Fate.GONE:
            shredded.add((revision.memory_id, revision.number))
            continue
        for part in revision.content.depends_on:
            id = UUID(part["memory"])
            named[revision.memory_id, revision.number, id].add((id, part["revision"]))
    # An edge that was taken over from a deleted part names no revision, and so counts for all.
    every = keeping_alive(edges.values_list("memory_id", "revision", "part_id"))
    found = (edge for edge in every if edge[:2] not in shredded)
    return sorted({edge[0] for edge in found if edge not in named or any(each in parts for each in named[edge])})


def repeats_of(account: Account, parts: Collection[Numbered]) -> list[Repeat]:
    """Those other revisions of their memories that have one of their texts, as after a pin or a retract."""
    revisions = account.rows(Revision).filter(memory_id__in={id for id, _ in parts})
    rows = list(revisions.values_list("memory_id", "number", "value_digest", "created_at", "memory__revision"))
    texts = {(id, bytes(value)) for id, number, value, *_ in rows if (id, number) in parts}
    still_said = {(id, bytes(value)) for id, number, value, _, current in rows if number == current}
    return [
        Repeat(id, number, at, number == current, (id, bytes(value)) in still_said)
        for id, number, value, at, current in rows
        if (id, number) not in parts and (id, bytes(value)) in texts
    ]


def remove_earlier(account: LockedAccount, earlier: Sequence[Earlier], at: datetime) -> list[UUID]:
    """Returns the memories that must go whole: those derived from one, and those of which one is still current."""
    # In a history that a restore abandoned, the text may have another number, and the number another text.
    same = {(each.memory, each.number, each.created_at) for each in earlier}
    values = {(each.memory, digest) for each in earlier for digest in each.digests}
    memories = account.rows(Memory).in_bulk({each.memory for each in earlier})
    revisions = account.rows(Revision).filter(memory_id__in=memories).defer("ciphertext").order_by("number")
    # For each that goes, the revision to which a retract now leads back in its place.
    leads_to: dict[tuple[UUID, int | None], int | None] = {}
    gone, relinked = [], []
    for revision in keeping_alive(revisions):
        id = revision.memory_id
        previous = leads_to.get((id, revision.previous), revision.previous)
        has_the_text = (id, bytes(revision.value_digest)) in values and revision.created_at <= at
        if has_the_text or (id, revision.number, revision.created_at) in same:
            leads_to[id, revision.number] = previous
            gone.append(revision)
        elif previous != revision.previous:
            revision.previous = previous
            relinked.append(revision)
    parts = {(each.memory_id, each.number) for each in gone}
    whole = {id for id, number in parts if number == memories[id].revision}
    # Without the key, an erasure is to come, and takes all.
    whole.update(derived_from(account.row, parts) if parts and key_if_any(account.row) else ())
    gone = [each for each in gone if each.memory_id not in whole]
    staying = memories.keys() - whole
    for rows, column in (
        (account.rows(Evidence), "revision"),
        (account.rows(Dependency), "revision"),
        (account.rows(EarlierVector), "number"),
    ):
        held = rows.filter(memory_id__in=staying).values_list("id", "memory_id", column)
        rows.filter(id__in=[id for id, *of in held if tuple(of) in parts]).delete()
    # A proposal to merge holds a copy of the text that was to survive.
    merges = account.rows(Candidate).filter(waiting=True, survivor_id__in=staying)
    proposed = merges.values_list("id", "survivor_id", "survivor_revision")
    merges.filter(id__in=[id for id, *of in proposed if tuple(of) in parts]).update(**Candidate.BLANKED)
    account.rows(Revision).filter(id__in=[each.id for each in gone]).delete()
    account.rows(Revision).bulk_update(relinked, ["previous"], batch_size=1000)
    for id in {each.memory_id for each in gone}:
        touch(account, memories[id])
    account.pending.flush()
    return sorted(whole)
