"""What the service is asked about a history, in pieces that each fit one request."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeVar

from keepwell_client.results import PreparedCall
from keepwell_client.turns.history import Verdict
from keepwell_client.turns.marks import RevisionId

T = TypeVar("T")

MESSAGE_CHARACTERS = 200_000
ITEMS_AT_ONCE = 10_000
# Escaped, these still fit a request's body beside the revisions and the turn's own message.
CHARACTERS_AT_ONCE = 400_000
SEARCHES_AT_ONCE = 200


@dataclass(frozen=True)
class Batch:
    revisions: list[RevisionId]
    # The person's messages, under their places in the whole.
    said: dict[str, str]
    searches: list[str]


class Inquiry:
    def __init__(self, revisions: Collection[RevisionId], said: Sequence[str], searches: Sequence[str] = ()) -> None:
        self._revisions, self._said = revisions, said
        pieces = zip_longest(in_lists(revisions, ITEMS_AT_ONCE), _by_length(said), in_lists(searches, SEARCHES_AT_ONCE))
        # At least one.
        self.batches = [Batch(some or [], texts or {}, ids or []) for some, texts, ids in pieces]

    def verdict(self, answers: Sequence[PreparedCall]) -> Verdict:
        """It takes the answer to each batch."""
        current = set(self._revisions).difference(*(answer.outdated for answer in answers))
        return Verdict(current, {self._said[int(place)] for answer in answers for place in answer.drop})


def in_lists(items: Iterable[T], size: int) -> list[list[T]]:
    listed = list(items)
    return [listed[start : start + size] for start in range(0, len(listed), size)]


def _by_length(messages: Sequence[str]) -> list[dict[str, str]]:
    pieces: list[dict[str, str]] = [{}]
    characters = 0
    for place, message in enumerate(messages):
        # The service takes neither more of a message nor half of a surrogate pair.
        text = message[:MESSAGE_CHARACTERS].encode(errors="replace").decode()
        characters += len(text)
        if len(pieces[-1]) == ITEMS_AT_ONCE or characters > CHARACTERS_AT_ONCE:
            pieces.append({})
            characters = len(text)
        pieces[-1][str(place)] = text
    return pieces
