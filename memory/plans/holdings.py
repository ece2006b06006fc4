"""Every text that an account holds, in any status, as the things that a plan can take."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from typing import TypeVar
from uuid import UUID

from django.db.models import F, Q

from memory.base.sql import streamed
from memory.commits.headings import heading_digest, headings
from memory.commits.reached_rows import kept_messages
from memory.commits.sentences import Sentences, sentences_of
from memory.commits.shortening import NOTHING_LEFT
from memory.commits.takings import ItemType, Thing
from memory.language.names import GOES_ON
from memory.language.sentences import split
from memory.language.terms import analyser, terms
from memory.models import Account, Candidate, Evidence, Kind, Revision, Role, State, Tie
from memory.recall.corpus import beside_the_text
from memory.recall.eligibility import ends_at

AT_ONCE = 500
T = TypeVar("T")


@dataclass(frozen=True)
class Holding:
    thing: Thing
    text: str
    # Its labels, metadata and the like.
    beside: str = ""
    # False if it was corrected or has ended. None for what was merely said.
    holds_now: bool | None = None
    stored_terms: list[str] | None = None
    # Of the memory whose stored vectors are this text's.
    position: int | None = None
    # The memory and number of an earlier revision, which has vectors of its own.
    revision: tuple[UUID, int] | None = None
    # A fact or a preference that holds, and not an episode.
    is_standing: bool = False
    # It is compared by meaning through the memory that rests on it.
    is_a_quote: bool = False
    goes_on_from: Thing | None = None

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text) if self.stored_terms is None else self.stored_terms)


def in_batches(each: Iterable[T]) -> Iterator[list[T]]:
    each = iter(each)
    while batch := list(islice(each, AT_ONCE)):
        yield batch


def of_memories(account: Account, ids: Collection[UUID], now: datetime) -> Iterator[Holding]:
    """What these memories say now."""
    for some in in_batches(ids):
        yield from _of_revisions(account, Q(memory_id__in=some, number=F("memory__revision")), now)


def beyond_the_index(account: Account, now: datetime) -> Iterator[Holding]:
    """All but the current revisions of active memories. A sentence comes as often as it is kept."""
    yield from _of_revisions(account, Q(replaced_at__isnull=False) | ~Q(memory__state=State.ACTIVE), now)
    yield from _of_candidates(account, Q())
    yield from _of_messages(account, Q())
    # By their words alone, as a memory's labels are.
    yield from (replace(each, text="", beside=each.text) for each in _of_headings(account))


def texts_of(account: Account, things: Collection[Thing], now: datetime) -> dict[Thing, str]:
    """Of those that are still held. A memory that has been corrected since is not."""
    ids = {kind: [thing.memory_id for thing in things if thing.type == kind] for kind in ItemType}
    held = [_whole(account, list(map(UUID, ids[ItemType.MEMORY])))]
    if ids[ItemType.REVISION]:
        numbers = {int(thing.id.partition(":")[2]) for thing in things if thing.type == ItemType.REVISION}
        held.append(_of_revisions(account, Q(memory_id__in=ids[ItemType.REVISION], number__in=numbers), now))
    if ids[ItemType.CANDIDATE]:
        held.append(_of_candidates(account, Q(id__in=ids[ItemType.CANDIDATE])))
    if sentences := list(map(bytes.fromhex, ids[ItemType.MESSAGE])):
        tied = account.rows(Tie).filter(digest__in=sentences).values_list("memory_id", flat=True)
        held.append(_of_revisions(account, Q(memory_id__in=set(tied)), now))
        held.append(_of_messages(account, Q(sentences__holds_any=sentences) | Q(sentences=None)))
        held.append(_of_revisions(account, Q(role=Role.USER, replaced_at__isnull=False), now))
        held.append(_of_headings(account))
    found: dict[Thing, str] = {}
    wanted = set(things)
    for each in chain(*held):
        if each.thing in wanted and each.text:
            found.setdefault(each.thing, each.text)
            if len(found) == len(wanted):
                break
    return found


def _of_candidates(account: Account, which: Q) -> Iterator[Holding]:
    for candidate in streamed(account.rows(Candidate).filter(which, waiting=True, survivor_id=None)):
        content = candidate.content
        beside = beside_the_text(content["labels"], content.get("metadata"), content["quote"])
        yield Holding(Thing.candidate(candidate.id), content["text"], beside)


def _of_messages(account: Account, which: Q) -> Iterator[Holding]:
    for rows in kept_messages(account):
        for message in streamed(rows.filter(which)):
            beside = beside_the_text(message.content.get("metadata"), message.content.get("name"))
            yield from _of_sentences(sentences_of(account, message), beside)
    for quote in streamed(account.rows(Evidence).filter(which)):
        digests, pieces = quote.sentences or [quote.message_digest], split(quote.content["quote"])
        # A quote goes if any sentence that it touches does.
        for digest, piece in zip(digests, pieces if len(pieces) == len(digests) else ["".join(pieces)], strict=False):
            yield Holding(Thing.sentence(bytes(digest)), piece.strip(), is_a_quote=True)


def _of_headings(account: Account) -> Iterator[Holding]:
    for some in in_batches(headings(account)):
        yield from (Holding(Thing.sentence(heading_digest(account, text)), text) for text in set(some))


def _whole(account: Account, ids: Collection[UUID]) -> Iterator[Holding]:
    for revision in account.rows(Revision).filter(memory_id__in=ids, number=F("memory__revision")):
        yield Holding(Thing.memory(revision.memory_id, revision.number), revision.content.text)


def _of_revisions(account: Account, which: Q, now: datetime) -> Iterator[Holding]:
    rows = account.rows(Revision).filter(which).annotate(current=F("memory__revision"), position=F("memory__position"))
    current_analyser = analyser()
    for batch in in_batches(streamed(rows)):
        said = [each.memory_id for each in batch if each.role == Role.USER]
        kept = set(account.rows(Tie).filter(memory_id__in=said).values_list("memory_id", flat=True)) if said else ()
        for revision in batch:
            content, is_current = revision.content, revision.number == revision.current
            thing = (Thing.memory if is_current else Thing.earlier)(revision.memory_id, revision.number)
            end, beside = ends_at(revision), beside_the_text(content.labels, content.metadata, content.thread)
            whole = Holding(thing, content.text, beside, is_current and not (end and end <= now))
            sentences = Sentences(account.key, content.text) if revision.memory_id in kept else None
            if sentences and (len(sentences.pieces) > 1 or not is_current):
                # A kept message loses only the sentences that are about the subject, unless its labels are.
                yield from _of_sentences(sentences)
                if beside and is_current:
                    yield replace(whole, text="")
            else:
                stored = content.terms if content.analyser == current_analyser else None
                yield replace(
                    whole,
                    stored_terms=stored,
                    position=revision.position if is_current else None,
                    revision=None if is_current else (revision.memory_id, revision.number),
                    is_standing=bool(whole.holds_now) and revision.kind != Kind.EPISODE,
                )


def _of_sentences(sentences: Sentences, beside: str = "") -> Iterator[Holding]:
    before = None
    for piece, digest in zip(sentences.pieces, sentences.digests, strict=True):
        if digest in sentences.worded and piece != NOTHING_LEFT:
            thing = Thing.sentence(digest)
            yield Holding(thing, piece.strip(), beside, goes_on_from=before if GOES_ON.match(piece) else None)
            before = thing
