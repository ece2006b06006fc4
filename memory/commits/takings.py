"""The things that a forget takes, under the names by which a preview or a plan shows them."""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self
from uuid import UUID

from memory.commits.earlier_revisions import Earlier, derived_from, numbered, repeats_of
from memory.commits.extent import Extent, messages_quoted
from memory.commits.reached_rows import affected_rows, kept_messages
from memory.commits.sentences import Sentences, sentences_of
from memory.commits.shortening import said_in
from memory.models import Account, Candidate
from memory.models.candidates import still_waiting

MARK_BYTES = 6


class ItemType(StrEnum):
    MEMORY = "memory"
    REVISION = "revision"
    CANDIDATE = "candidate"
    MESSAGE = "message"


class Thing(NamedTuple):
    type: ItemType
    # A memory's or a candidate's id, "memory:number" for a revision, or the digest of a sentence in hexadecimal.
    id: str
    # Of a memory. What has been corrected since it was shown is another thing.
    revision: int = 0

    @classmethod
    def memory(cls, id: UUID, revision: int) -> Self:
        return cls(ItemType.MEMORY, str(id), revision)

    @classmethod
    def earlier(cls, memory: UUID, number: int) -> Self:
        return cls(ItemType.REVISION, f"{memory}:{number}")

    @classmethod
    def candidate(cls, id: UUID) -> Self:
        return cls(ItemType.CANDIDATE, str(id))

    @classmethod
    def sentence(cls, digest: bytes) -> Self:
        return cls(ItemType.MESSAGE, digest.hex())

    @property
    def memory_id(self) -> str:
        """Of a memory or a revision. Anything else has only its own id."""
        return self.id.partition(":")[0]


def by_type(things: Iterable[Thing]) -> dict[ItemType, list[str]]:
    ids: dict[ItemType, list[str]] = defaultdict(list)
    for thing in sorted(things):
        ids[thing.type].append(thing.id)
    return ids


class PlanItem(NamedTuple):
    type: ItemType
    id: str
    revision: int
    chosen: bool
    why: str
    # The keyed digest of the name that led to it, if one did.
    name: str = ""

    @property
    def thing(self) -> Thing:
        return Thing(ItemType(self.type), self.id, self.revision)


def name_mark(account: Account, name: str) -> str:
    return account.key.digest("plan name", name).hex()


def taken_by(extent: Extent) -> Iterator[Thing]:
    """Each at least once. Quotes, vectors and the like are no things of their own: they go with these."""
    account, ids, digests = extent.account, list(extent.ids), list(extent.digests)
    yield from (Thing.memory(each.id, each.revision) for each in extent.held)
    messages = {rows.model: rows for rows in kept_messages(account)}
    affected = affected_rows(account, ids, digests, messages_quoted(account, ids), only={*messages, Candidate})
    reached = {rows.model: rows for rows, _ in affected}
    yield from map(Thing.candidate, reached[Candidate].filter(still_waiting()).values_list("id", flat=True))
    for model, rows in messages.items():
        for row in reached[model]:
            yield from map(Thing.sentence, sentences_of(account, row).worded)
        for sentences in rows.filter(sentences__holds_any=digests).values_list("sentences", flat=True):
            yield from map(Thing.sentence, extent.digests.intersection(map(bytes, sentences)))
    for id in extent.shortened:
        yield from (Thing.sentence(Sentences(account.key, each).digests[0]) for each in extent.lost[id])


@dataclass(frozen=True)
class Taking:
    """All that goes with some things."""

    extent: Extent
    earlier: list[Earlier]
    candidates: list[UUID]
    blocked: set[bytes]
    # Those given, and those that go with them.
    things: set[Thing]

    @classmethod
    def of(cls, account: Account, things: Iterable[Thing]) -> Self:
        """What goes with them takes as much as if it were given, so a plan's chosen items take nothing further."""
        given = set(things)
        while True:
            taking = cls._of_these(account, given)
            if not taking._may_take_more(taking.things - given):
                return taking
            given = taking.things

    @classmethod
    def _of_these(cls, account: Account, things: set[Thing]) -> Self:
        # A text would stay in the history through another revision that has it, and a retract would bring it back.
        repeats = repeats_of(account, numbered(by_type(things)[ItemType.REVISION]))
        things = things | {Thing.earlier(each.memory, each.number) for each in repeats if not each.is_still_said}
        ids = by_type(things)
        earlier, blocked = Earlier.read(account, ids[ItemType.REVISION]), {*map(bytes.fromhex, ids[ItemType.MESSAGE])}
        blocked.update(digest for each in earlier for digest in each.digests)
        candidates = list(map(UUID, ids[ItemType.CANDIDATE]))
        waiting = account.rows(Candidate).filter(id__in=candidates, waiting=True, survivor_id=None)
        for value, message, sentences in waiting.values_list("value_digest", "message_digest", "sentences"):
            blocked.update(bytes(digest) for digest in (value, *(sentences or (message,))) if digest)
        derived = derived_from(account, {(each.memory, each.number) for each in earlier})
        extent = Extent.of(account, [*map(UUID, ids[ItemType.MEMORY]), *derived], blocked)
        earlier = [each for each in earlier if each.memory not in extent.ids]
        return cls(extent, earlier, candidates, blocked, things.union(taken_by(extent)))

    def _may_take_more(self, following: set[Thing]) -> bool:
        ids = by_type(following)
        if ids[ItemType.CANDIDATE] or not self.extent.digests.issuperset(map(bytes.fromhex, ids[ItemType.MESSAGE])):
            return True
        messages, _ = said_in(self.extent.account, list(map(UUID, ids[ItemType.MEMORY])))
        return bool(messages)


@dataclass(frozen=True)
class Shown:
    """What a preview showed, as a name that its forget can carry. Nothing is stored, and it tells no text."""

    marks: frozenset[bytes]

    @classmethod
    def of(cls, account: Account, things: Collection[Thing]) -> Self:
        return cls(frozenset(account.key.digest("shown", ":".join(map(str, each)))[-MARK_BYTES:] for each in things))

    @classmethod
    def named(cls, name: str) -> Self:
        packed = base64.urlsafe_b64decode(name.removeprefix("p"))
        return cls(frozenset(packed[at : at + MARK_BYTES] for at in range(0, len(packed), MARK_BYTES)))

    @property
    def name(self) -> str:
        return "p" + base64.urlsafe_b64encode(b"".join(sorted(self.marks))).decode()

    def __or__(self, other: "Shown") -> "Shown":
        return Shown(self.marks | other.marks)

    def covers(self, extent: Extent) -> bool:
        return Shown.of(extent.account, set(taken_by(extent))).marks <= self.marks
