"""Keeping muted subjects out of a source: by their words as it comes in, and by meaning before it is read."""

from typing import Any

from memory.access.locking import LockedAccount
from memory.commits.screening import Screen
from memory.commits.sentences import Sentences, cuts
from memory.jobs.work import Paused
from memory.language.transcripts import Quotable
from memory.learning.lessons import Lesson
from memory.learning.proposals import WITHHELD, texts_of
from memory.learning.sayings import Saying
from memory.models import Account, CachedChunk, SourceMessage, SourceReply

MUTED = "muted"


def leave_out_muted(account: LockedAccount, screen: Screen, sayings: list[Saying]) -> None:
    for saying in sayings if screen.rules else ():
        if not saying.left_out and (muted := _muted_in(account.row, screen, saying.text)):
            sentences = Sentences(account.row.key, saying.text)
            saying.sentences = [digest for digest in saying.sentences if digest not in muted]
            if rest := sentences.without(muted):
                saying.text, saying.lost = rest, [*saying.lost, *sentences.among(muted)]
            else:
                saying.left_out = MUTED


def screen_source(lesson: Lesson) -> None:
    """Take what is muted from the source's messages, replies and cached proposals."""
    account, source = lesson.work.account(), lesson.source
    lesson.screen, lesson.screened = Screen.of(account), set(account.mutes)
    mutes = sorted(map(str, account.mutes))
    if lesson.work.checkpoint.get("screened") == mutes:
        return
    messages, replies = SourceMessage.objects.filter(source=source), SourceReply.objects.filter(source=source)
    chunks = CachedChunk.objects.filter(source=source)
    said, answers = list(messages.all()), list(replies.all())
    proposed = {row.id: row.content["proposals"] for row in chunks.all()}
    texts = [row.content["text"] for row in (*said, *answers)]
    _read_or_wait(lesson.screen, [*texts, *(text for each in proposed.values() for text in texts_of(each))])
    lost = {row: muted for row in said if (muted := _muted_in(account, lesson.screen, row.content["text"]))}
    muted = {digest for each in lost.values() for digest in each}
    answered = {*muted, *(bytes(row.message_digest) for row in lost)}
    with lesson.locked() as locked:
        for cut in cuts(locked.row, messages, muted):
            cut.make(locked, muted)
        # The first release kept messages without their sentences' digests.
        messages.filter(id__in=[row.id for row in lost], sentences=None).delete()
        for reply in answers:
            if lesson.screen.matching(reply.content["text"]) or not answered.isdisjoint(map(bytes, reply.echoes)):
                replies.filter(id=reply.id).delete()
        before, after = (Quotable((True, row.content["text"]) for row in rows) for rows in (lost, messages.all()))
        for row in chunks.all():
            proposals = [
                {WITHHELD: MUTED} if before.find(_quote(each)) and not after.find(_quote(each)) else each
                for each in _withheld(lesson.screen, row.content["proposals"])
            ]
            if proposals != row.content["proposals"]:
                locked.give_leaf(row)
                row.content = {"proposals": proposals}
                row.save(update_fields=["ciphertext"])
        lesson.work.save(screened=mutes)


def without_muted(screen: Screen, proposals: list[Any]) -> list[Any]:
    """A proposer may put a muted subject together from sentences that match no mute."""
    _read_or_wait(screen, texts_of(proposals))
    return _withheld(screen, proposals)


def _withheld(screen: Screen, proposals: list[Any]) -> list[Any]:
    return [{WITHHELD: MUTED} if any(map(screen.matching, texts_of([each]))) else each for each in proposals]


def _quote(proposed: Any) -> str:
    return str(proposed.get("quote", "")) if isinstance(proposed, dict) else ""


def _read_or_wait(screen: Screen, texts: list[str]) -> None:
    if not all(map(screen.read(texts).is_sure_of, texts)):
        raise Paused("The embedder is down, so a source cannot be compared with its account's mutes.")


def _muted_in(account: Account, screen: Screen, text: str) -> set[bytes]:
    sentences = Sentences(account.key, text)
    return {digest for piece, digest in zip(sentences.pieces, sentences.digests, strict=True) if screen.matching(piece)}
