"""What ranking reads in a query."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np

from memory.language import topics
from memory.language.embedding import Embedding
from memory.language.identifiers import identifiers
from memory.language.periods import Period, periods
from memory.language.terms import query_terms

MOST_IDENTIFIERS = 20
# A topic of the query that is less likely than this, in per cent, is not worth the time.
SLIGHT = 5
# It asks after something that the assistant said.
ASKS_FOR_A_REPLY = re.compile(
    r"\b(?:you(?:'ve|'d| have| had)? (?:\w+ )?(?:said|told|gave|wrote|sent|made|came|\w{2,}ed)|did you|your \w+)\b",
    re.I,
)
FIRST_PERSON = re.compile(r"\b(?:i|im|ive|me|my|we|us|our)\b", re.I)


@dataclass(frozen=True)
class Query:
    words: Sequence[str] = ()
    # Each is the terms of an identifier, or of the query's only word. A memory that has one whole comes first.
    wholes: Sequence[Sequence[str]] = ()
    periods: Sequence[Period] = ()
    # Whether it names a period that is over. "Today" is more often about the question than about a memory.
    looks_back: bool = False
    asks_for_a_reply: bool = False
    is_personal: bool = False
    # Whether its vector means anything.
    is_read: bool = True
    # Whether its topics can be told.
    is_understood: bool = False
    chances: topics.Chances = field(default_factory=lambda: np.zeros(len(topics.LABELS), np.uint8))

    @property
    def topic_shares(self) -> dict[str, float]:
        """They sum to 1 at most. Square roots, so that a topic which is merely possible counts for something."""
        chances = zip(topics.TOPICS, self.chances.tolist(), strict=False)
        roots = {topic: math.sqrt(chance / 100) for topic, chance in chances if chance >= SLIGHT}
        return {topic: root / max(sum(roots.values()), 1) for topic, root in roots.items()}

    @classmethod
    def of_words(cls, text: str) -> Self:
        words = query_terms(text)
        wholes: list[Sequence[str]] = [[term] for term in identifiers(text)[:MOST_IDENTIFIERS]]
        return cls(words, [*wholes, words] if words and len(text.split(maxsplit=1)) == 1 else wholes)

    @classmethod
    def read(cls, text: str, asked_at: datetime) -> Self:
        """Without its topics, which wait for its vector."""
        plain, named = cls.of_words(text), periods(text, asked_at)
        return cls(
            plain.words,
            plain.wholes,
            named,
            any(period.end <= asked_at for period in named),
            ASKS_FOR_A_REPLY.search(text) is not None,
            FIRST_PERSON.search(text) is not None,
            topics.is_read(text),
            any(map(str.isalnum, text)) and topics.is_understood(text),
        )

    def with_topics(self, text: str, embedding: Embedding | None) -> Self:
        return replace(self, chances=topics.of_text(text, embedding)) if self.is_understood else self
