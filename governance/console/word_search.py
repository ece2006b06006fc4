"""Finding an account's memories by their words, whatever their status. Recall's index holds only the active ones."""

from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from memory.base import account_queues
from memory.base.caches import IdleCache
from memory.language import topics
from memory.language.spelling import forms, unaccented
from memory.language.terms import analyser, query_terms, split, terms
from memory.models import Account, Content, Memory
from memory.recall.deadline import Deadline
from memory.recall.eligibility import Held, Selection, Status
from memory.recall.index import index_for
from memory.recall.search import confirmed, fitted

CACHED_BYTES = 64 * 2**20
READ_AT_ONCE = 1000
# The cosine from which a memory without the words is still offered, and how many are.
RELATED = 0.3
MOST_RELATED = 5
# For words that may be none: with the default model, random letters can pass that.
PLAINLY_RELATED = 0.5


class Entry(NamedTuple):
    id: UUID
    token: int
    # Its words and their stems, each between spaces.
    words: str


@dataclass(frozen=True)
class Wording:
    """The words of every memory, by position. Decrypting them for each search would take far too long."""

    stamp: tuple[int, int, int]
    entries: dict[int, Entry]
    bytes: int


wordings: IdleCache[Wording] = IdleCache(CACHED_BYTES, lambda wording: wording.bytes)


def with_words(selection: Selection, query: str) -> list[UUID]:
    """Those with every word or a word that starts so. Whole words come first, and then the newest."""
    entries, asked = _wording(selection.account).entries, _spellings(query)
    if not asked:
        return []
    for start, whole in asked:
        entries = {
            position: entry
            for position, entry in entries.items()
            if start in entry.words or any(map(entry.words.__contains__, whole))
        }
    if entries and (selection.statuses or selection.kinds or selection.labels):
        passing = replace(selection, ids=[entry.id for entry in entries.values()]).tokens()
        entries = {position: entry for position, entry in entries.items() if position in passing}

    def whole_words(position: int) -> tuple[int, int]:
        return sum(f"{start} " in entries[position].words for start, _ in asked), position

    return [entries[position].id for position in sorted(entries, key=whole_words, reverse=True)]


def related(selection: Selection, query: str, shown: list[UUID]) -> list[Held] | None:
    """Active memories that are close in meaning, or None if the embedder is down."""
    if selection.statuses and Status.ACTIVE not in selection.statuses:
        return []
    if (embedding := Deadline().embed(query)) is None:
        return None
    account, index = selection.account, index_for(selection.account)
    cosines = index.similarities(account, embedding.vectors, embedding.space)
    with index.held(account):
        eligible, ids = index.matching(selection), index.ids
    cosines = fitted(cosines, len(eligible))
    close = (eligible & (cosines >= (RELATED if topics.has_a_known_word(query) else PLAINLY_RELATED))).nonzero()[0]
    active = replace(selection, statuses=[Status.ACTIVE])
    found = confirmed(active, ids, close[(-cosines[close]).argsort()], MOST_RELATED + len(shown))
    return [held for held in found if held.memory.id not in shown][:MOST_RELATED]


def _spellings(query: str) -> list[tuple[str, list[str]]]:
    """For each word that counts, what a longer word would start with, and the stems that it has as a whole word."""
    _, words, unspaced = split(query)
    telling = set(query_terms(query))
    stems = {word: query_terms(word) for word in words}
    # The last word may be the start of a longer one, as "an" is of "Anna".
    kept = [word for word in stems if telling.intersection(stems[word]) or word == words[-1]]
    return [
        (f" {unaccented(word)}", [f" {form} " for stem in stems.get(word, ())[:1] for form in forms(stem)])
        for word in (*kept, *dict.fromkeys(unspaced))
    ]


def _wording(account: Account) -> Wording:
    account_queues.enter("read", account.id)
    stamp, known = (account.generation, account.changes, account.token), wordings.get(account.id)
    if known is None or known.stamp != stamp:
        everything, before = Selection(account, statuses=()), known.entries if known else {}
        tokens = everything.tokens()
        entries = {position: entry for position, entry in before.items() if tokens.get(position) == entry.token}
        missing = sorted(tokens.keys() - entries.keys())
        for start in range(0, len(missing), READ_AT_ONCE):
            rows = account.rows(Memory).filter(position__in=missing[start : start + READ_AT_ONCE])
            for memory, revision, _ in replace(everything, ids=list(rows.values_list("id", flat=True))).read():
                entries[memory.position] = Entry(memory.id, memory.token, _words_of(revision.content))
        known = Wording(stamp, entries, sum(300 + 2 * len(entry.words) for entry in entries.values()))
    wordings.keep(account.id, known)
    return known


def _words_of(content: Content) -> str:
    stems = content.terms if content.analyser == analyser() else terms(content.text)
    return f" {' '.join({*map(unaccented, split(content.text)[1]), *stems})} "
