"""Finds the memories that a proposal puts an end to, and those that have already put an end to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

import numpy as np
from django.utils import timezone

from memory.language import classifiers
from memory.language.changes import changes, may_change_something
from memory.language.clauses import clauses, sentence_spans
from memory.language.embedding import Embedding, embed_texts
from memory.language.readability import is_readable
from memory.language.statements import MAY_GIVE, Statement
from memory.language.values import Verdict
from memory.learning.proposals import Proposal
from memory.learning.related import STATED
from memory.models import Account, Evidence, SourceMessage
from memory.recall.eligibility import Held, Selection
from memory.recall.index import index_for
from memory.recall.search import confirmed, fitted
from memory.recall.vectors import stored

# How many memories are compared: the nearest, and for each attribute those that most seem to give it.
NEAREST = 8
RELATED = 0.15
# A longer text is a note on several things, which no one statement ends.
LONGEST = 400
MOST_CLAUSES = 4
# A message that waited this long may have been overtaken.
WAITED = timedelta(minutes=1)
GOES_ON = ("he", "she", "his", "it", "th")


@dataclass(frozen=True)
class Change:
    ends: list[Held] = field(default_factory=list)
    may_end: list[Held] = field(default_factory=list)
    # When a newer statement put an end to this one.
    overtaken_at: datetime | None = None
    # The account's count of changes when its memories were compared. None if there was no need to.
    as_of: int | None = None


def stated_at(held: Held) -> datetime:
    return held.revision.observed_at or held.revision.valid_from or held.revision.created_at


def began_at(held: Held) -> datetime:
    return held.revision.valid_from or stated_at(held)


def find_change(account: Account, proposal: Proposal, message: SourceMessage, embedding: Embedding | None) -> Change:
    assert message.observed_at
    if not embedding or proposal.kind == "episode" or proposal.valid_until or len(proposal.text) > LONGEST:
        return Change()
    if not is_readable(proposal.text, classifiers.current().reach):
        return Change()
    new = _read(proposal.text, embedding)
    if not may_change_something(new) and timezone.now() - message.observed_at < WAITED:
        return Change()
    # A model's wording may have dropped the "also" or the "now".
    quoted = Statement(" ".join(proposal.quote[:LONGEST].split()), new.chances, new.english)
    verdicts: list[tuple[Verdict, Held]] = []
    overtaken = []
    for held, old, cosine in _compared(account, new, embedding):
        if stated_at(held) > message.observed_at:
            if verdict_on(old, new, cosine) == Verdict.YES:
                overtaken.append(began_at(held))
        elif (new.adds or not quoted.adds) and (verdict := verdict_on(new, old, cosine)):
            verdicts.append((verdict, held))
    if overtaken:
        return Change(overtaken_at=min(overtaken), as_of=account.changes)
    may_be_a_second_job = new.attributes(MAY_GIVE) == {"job"} and not (new.is_news or quoted.is_news)
    together = _said_together(account, message, [held.memory.id for _, held in verdicts], may_be_a_second_job)
    ends, may_end = (
        [held for verdict, held in verdicts if verdict == each and held.memory.id not in together]
        for each in (Verdict.YES, Verdict.PERHAPS)
    )
    return Change(ends, may_end, as_of=account.changes)


def verdict_on(new: Statement, old: Statement, cosine: float) -> Verdict:
    """A memory of several clauses is read clause by clause too. Ending it would end them all, so that is never sure."""
    verdict = changes(new, old, cosine)
    if not (verdict or new.attributes(MAY_GIVE)):
        return verdict
    parts = [each.text for span in sentence_spans(old.text) for each in clauses(old.text, span) if not each.asks]
    own = [part for part in parts if " " in part and not part.lower().startswith(GOES_ON)]
    if len(own) < 2 and (verdict or not own or len(own[0]) > 0.8 * len(old.text) or old.whose):
        return verdict
    if not verdict:
        embedded = embed_texts(own[:MOST_CLAUSES])
        verdict = max((changes(new, _read(*each), cosine) for each in embedded.items()), default=verdict)
    return min(verdict, Verdict.PERHAPS)


def _said_together(account: Account, message: SourceMessage, ids: list[UUID], in_its_source: bool) -> set[UUID]:
    """What is said in one breath holds together, and so do two jobs in one conversation."""
    cited = account.rows(Evidence).filter(memory_id__in=ids, source_id=message.source_id)
    if not in_its_source:
        cited = cited.filter(message_digest=message.message_digest)
    return set(cited.values_list("memory_id", flat=True))


def _read(text: str, embedding: Embedding) -> Statement:
    known = classifiers.current()
    return Statement.read(text, known, known.attributes.meanings(embedding.vectors[:1, : known.dimension]))


def _compared(account: Account, new: Statement, embedding: Embedding) -> Iterator[tuple[Held, Statement, float]]:
    """Whatever their labels: a person who has moved has moved for every agent."""
    known, index = classifiers.current(), index_for(account)
    labels = [known.attributes.labels.index(name) for name in sorted(new.attributes(MAY_GIVE)) if known.dimension]
    queries = [embedding.vectors[0], *(each / np.linalg.norm(each) for each in known.attributes.dimensions.T[labels])]
    scores = [index.similarities(account, query, embedding.space) for query in queries]
    selection = Selection(account, kinds=STATED)
    with index.held(account):
        eligible, ids = index.matching(selection), index.ids
    scores = [fitted(each, len(eligible)) for each in scores]
    nominees: dict[int, None] = {}
    for each, least in zip(scores, [RELATED, *[0] * len(labels)], strict=True):
        positions = np.flatnonzero(eligible & (each >= least))
        nominees |= dict.fromkeys(positions[np.argsort(-each[positions], kind="stable")][:NEAREST].tolist())
    found = confirmed(selection, ids, np.array(list(nominees), np.intp), len(nominees))
    short = [held for held in found if len(held.revision.content.text) <= LONGEST]
    vectors = stored(account, embedding.space, [held.memory.position for held in short])
    if not (short := [held for held in short if held.memory.position in vectors]):
        return
    firsts = np.array([vectors[held.memory.position][0] for held in short])
    meanings = known.attributes.meanings(firsts) if known.dimension else np.zeros(len(short), np.float32)
    for held, meaning in zip(short, meanings, strict=True):
        yield held, Statement.read(held.revision.content.text, known, meaning), float(scores[0][held.memory.position])
