"""The job that learns from one source, chunk by chunk."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from memory.access.locking import LockedAccount
from memory.access.policy import policy_of
from memory.jobs.work import Work
from memory.language.embedding import reusing_vectors
from memory.language.transcripts import Quotable
from memory.learning import sources
from memory.learning.chunks import MESSAGES_WITH_MEMORIES, Piece, chunks
from memory.learning.episodes import keep_episodes
from memory.learning.lessons import Lesson, NoLongerLearning, Unscreened, pending_source
from memory.learning.llm import language_model
from memory.learning.muted import screen_source, without_muted
from memory.learning.proposals import HOST, Chunk, Proposer
from memory.learning.proposers.builtin import BuiltinProposer
from memory.learning.proposers.prompted import ModelProposer
from memory.learning.related import related_to
from memory.learning.settling import settle
from memory.models import CachedChunk, Kind, Source, SourceMessage, SourceReply, SourceStatus, Tombstone
from memory.models.handling import ANY_FORGET

# No chunk is begun past this many. Each proposal rewrites the source's list of outcomes, and may wait for a person.
PROPOSALS_A_SOURCE = 500


@reusing_vectors()
def learn(work: Work) -> None:
    # Its first look under the lock tells of mutes, so an account without any is never asked for them.
    has_mutes = False
    while True:
        try:
            return _learn(work, has_mutes)
        except Unscreened:
            has_mutes = True


def _learn(work: Work, has_mutes: bool) -> None:
    source = pending_source(work)
    proposer = None if source.proposer.partition(":")[0] == HOST else get_proposer()
    version = proposer.version if proposer else source.proposer
    lesson = Lesson(work, source, policy_of(work.address.namespace), version)
    unread: set[UUID] = set()
    try:
        if has_mutes:
            screen_source(lesson)
        if proposer:
            unread = _read(lesson, proposer)
            keep_episodes(lesson, unread)
        elif (proposed := _cached(lesson, b"")) is not None or source.round:
            _settle_all(lesson, "host", proposed or [], lesson.messages())
        else:
            # A forget took the host's proposals with it, and only the host can make them again.
            with lesson.locked() as account:
                sources.let_go(account, account.rows(Source).filter(id=source.id), SourceStatus.CANCELLED, "forgotten")
            return
        reason = "too_many_proposals" if unread else "unreadable_language" if _has_unreadable(lesson, proposer) else ""
        with lesson.locked() as account:
            if unread:
                sources.leave_unread(account, account.rows(SourceMessage).filter(id__in=unread))
            lesson.finish(account, reason)
    except NoLongerLearning as stop:
        with work.locked() as account:
            sources.let_go(account, account.rows(Source).filter(id=source.id), SourceStatus.CANCELLED, str(stop))


def _has_unreadable(lesson: Lesson, proposer: Proposer | None) -> bool:
    return bool(proposer and not all(proposer.can_read(message.content["text"]) for message in lesson.messages()))


def _read(lesson: Lesson, proposer: Proposer) -> set[UUID]:
    """Returns the messages that it did not get to the end of."""
    # A forget may shorten a message that was read, which gives its chunk another name.
    next_message = lesson.work.checkpoint.get("next_message", 0)
    remaining = _chunks(lesson, proposer, lesson.messages(next_message))
    for n, pieces in enumerate(remaining):
        told = (piece.identity(lesson.source) for piece in pieces)
        said = [proposer.cache_version, lesson.source.observed_at.isoformat(), *told]
        digest = lesson.source.account_key.digest("chunk", json.dumps(said))
        # The cache alone cannot tell what is finished, since a forget empties it.
        name, finished = digest[-6:].hex(), lesson.work.checkpoint.get("finished", [])
        if name in finished:
            continue
        if sum(not each["slot"].startswith(name) for each in lesson.source.outcomes) >= PROPOSALS_A_SOURCE:
            return {piece.message.id for chunk in remaining[n:] for piece in chunk}
        proposals = _cached(lesson, digest) if proposer.is_worth_caching else None
        if proposals is None:
            proposals = _propose(lesson, proposer, pieces, digest)
        _settle_all(lesson, name, proposals, [piece.message for piece in pieces])
        last = pieces[-1].message
        if n + 1 == len(remaining) or remaining[n + 1][0].message is not last:
            next_message = last.number + 1
        lesson.work.save(finished=[*finished, name], next_message=next_message)
        lesson.work.give_way()
    return set()


def _propose(lesson: Lesson, proposer: Proposer, pieces: list[Piece], digest: bytes) -> list[Any]:
    # Nothing goes to a provider after it was forgotten or learning was switched off.
    with lesson.locked() as account:
        kept = {each.id: each for each in lesson.messages(pieces[0].message.number, pieces[-1].message.number)}
        has_replies = _has_replies(lesson, account, pieces)
    left = (piece.as_kept(kept.get(piece.message.id), has_replies) for piece in pieces)
    passages = [piece.passage(account.row) for piece in left if piece.text]
    if not passages:
        return []
    proposer.check_ready(lesson.work.address.namespace)
    related = related_to(account.row, passages) if proposer.sees_memories else []
    proposals = proposer.propose(Chunk(lesson.work.address.namespace, passages, lesson.labels, related))
    proposals = without_muted(lesson.screen, proposals)
    if not proposer.is_worth_caching:
        return proposals
    said = (
        each
        for row in kept.values()
        for each in (row.message_digest, *(row.sentences or lesson.sentences_of(row).distinct))
    )
    involved = [*said, *(held.revision.value_digest for held in related), *([ANY_FORGET] if has_replies else [])]
    with lesson.locked() as account:
        if _has_replies(lesson, account, pieces) == has_replies:
            # A forget that came during the call has already cleared the cache, and must not find it filled again.
            since = account.rows(Tombstone).filter(created_at__gte=lesson.source.created_at)
            if not since.filter(digest__in=[*involved, *sources.proposed_digests(account, proposals)]).exists():
                sources.cache(account, lesson.source, digest, proposals, [*map(bytes, involved)])
            return proposals
    # The answer may have taken from a reply what has been forgotten since.
    return _propose(lesson, proposer, pieces, digest)


def _has_replies(lesson: Lesson, account: LockedAccount, pieces: list[Piece]) -> bool:
    """A source loses all of them at once."""
    ids = [piece.reply.id for piece in pieces if piece.reply]
    return lesson.policy.keep_replies and account.rows(SourceReply).filter(id__in=ids).exists()


def _chunks(lesson: Lesson, proposer: Proposer, messages: list[SourceMessage]) -> list[list[Piece]]:
    if not proposer.sees_memories:
        return list(chunks(messages, {}, None))
    replies = SourceReply.objects.filter(source=lesson.source).exclude(answered_by=None)
    answered = {reply.answered_by: reply for reply in replies} if lesson.policy.keep_replies else {}
    return list(chunks(messages, answered, MESSAGES_WITH_MEMORIES))


def _settle_all(lesson: Lesson, chunk: str, proposals: list[Any], messages: list[SourceMessage]) -> None:
    for number, (proposed, quotable) in enumerate(zip(proposals, _quotable(proposals, messages), strict=True)):
        # By what it says too: a chunk that was not cached is proposed for again, and perhaps differently.
        said = lesson.source.account_key.digest("proposal", json.dumps(proposed, sort_keys=True))[-4:].hex()
        if not lesson.is_settled(slot := f"{chunk}.{number}.{said}"):
            settle(lesson, slot, proposed, quotable)


def _quotable(proposals: list[Any], messages: list[SourceMessage]) -> Iterator[Quotable[SourceMessage]]:
    """What each may quote. A second event in the same words is that of the second message which has them."""
    quotable = Quotable((message, message.content["text"]) for message in dict.fromkeys(messages) if proposals)
    told: Counter[str] = Counter()
    for proposed in proposals:
        later = []
        if isinstance(proposed, dict) and proposed.get("kind") == Kind.EPISODE:
            quote = str(proposed.get("quote"))
            later = list(quotable.find_all(quote))[told[quote] :] if told[quote] else []
            told[quote] += 1
        yield Quotable((message, message.content["text"]) for message in later) if later else quotable


def _cached(lesson: Lesson, digest: bytes) -> list[Any] | None:
    row = CachedChunk.objects.filter(source=lesson.source, chunk_digest=digest).first()
    return list(row.content["proposals"]) if row else None


def get_proposer() -> Proposer:
    return ModelProposer() if language_model.is_configured() else BuiltinProposer()
