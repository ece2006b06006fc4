"""An inverted index over positions."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from memory.language.spelling import Term, forms
from memory.recall.arrays import Arrays, apart, bytes_in, of_bytes, of_texts, texts_in, together

Positions = NDArray[np.intp]
# One string for each position takes a tenth of the memory that a tuple of words would.
SEPARATOR = "\0"
# What one of a term's other forms counts for. They rest on a guess at a language or a prefix.
OTHER_FORM = 0.5
PAIR_BYTES = 8


class Postings:
    def __init__(self) -> None:
        # For each word, pairs of a position and how often the word occurs there.
        self._lists: dict[str, bytes] = {}
        self._words: dict[int, str] = {}
        self._entries = self._characters = 0

    @classmethod
    def of(cls, arrays: Arrays) -> Self:
        postings, parts = cls(), apart(arrays)
        postings._lists = dict(zip(texts_in(parts["vocabulary"]), bytes_in(parts["lists"]), strict=True))
        postings._words = dict(zip(parts["at"]["positions"].tolist(), texts_in(parts["words"]), strict=True))
        postings._entries = len(parts["lists"]["joined"]) // PAIR_BYTES
        postings._characters = sum(map(str.__sizeof__, postings._words.values()))
        return postings

    def arrays(self) -> Arrays:
        return together(
            vocabulary=of_texts(self._lists),
            lists=of_bytes(self._lists.values()),
            at={"positions": np.fromiter(self._words, np.intc)},
            words=of_texts(self._words.values()),
        )

    @property
    def nbytes(self) -> int:
        """An estimate, on the high side."""
        return 160 * len(self._lists) + 100 * len(self._words) + PAIR_BYTES * self._entries + self._characters

    def put(self, words_by_position: Mapping[int, Sequence[str]]) -> None:
        """Index each position under its words, in place of any that it had."""
        self._remove([position for position in words_by_position if position in self._words])
        given = {position: words for position, words in words_by_position.items() if words}
        if not given:
            return
        for position, words in given.items():
            self._words[position] = joined = SEPARATOR.join(words)
            self._characters += joined.__sizeof__()
        every = list(chain.from_iterable(given.values()))
        codes = {word: code for code, word in enumerate(dict.fromkeys(every))}
        keys = np.fromiter(map(codes.__getitem__, every), np.int64, len(every)) << 32
        keys, counts = np.unique(keys | np.repeat(list(given), list(map(len, given.values()))), return_counts=True)
        pairs = np.column_stack([keys & 0xFFFFFFFF, counts]).astype(np.intc).tobytes()
        ends = (PAIR_BYTES * np.cumsum(np.bincount(keys >> 32))).tolist()
        for word, start, end in zip(codes, [0, *ends], ends, strict=False):
            self._lists[word] = self._lists.get(word, b"") + pairs[start:end]
        self._entries += len(keys)

    def _remove(self, positions: list[int]) -> None:
        if not positions:
            return
        gone = np.array(positions)
        for word in {word for position in positions for word in self.words(position)}:
            pairs = np.frombuffer(self._lists[word], np.intc).reshape(-1, 2)
            kept = pairs[~np.isin(pairs[:, 0], gone)]
            self._entries -= len(pairs) - len(kept)
            if len(kept):
                self._lists[word] = kept.tobytes()
            else:
                del self._lists[word]
        self._characters -= sum(self._words.pop(position).__sizeof__() for position in positions)

    def words(self, position: int) -> list[str]:
        return self._words[position].split(SEPARATOR) if position in self._words else []

    def starting_with(self, start: str) -> Positions:
        """The positions that have a word which begins so. Stems such as "german:katz" do not count."""
        pairs = [self._lists[word] for word in self._lists if word.startswith(start) and ":" not in word]
        return np.unique(np.frombuffer(b"".join(pairs), np.intc)[::2]).astype(np.intp)

    def frequency(self, word: str) -> int:
        """For a term with several forms, an upper bound."""
        if isinstance(word, Term):
            return sum(len(self._lists.get(form, ())) for form in forms(word)) // PAIR_BYTES
        return len(self._lists.get(word, ())) // PAIR_BYTES

    def holders(self, word: str, among: NDArray[np.bool_]) -> tuple[Positions, NDArray[Any]]:
        """The positions that have the word in any of its forms, and how often each has it."""
        positions, counts = self._holders(word, among)
        others = [self._holders(form, among) for form in forms(word)[1:] if form in self._lists]
        if not others:
            return positions, counts
        times = np.zeros(len(among), np.float32)
        for having, often in others:
            times[having] = np.maximum(times[having], often * OTHER_FORM)
        times[positions] = np.maximum(times[positions], counts)
        positions = np.flatnonzero(times)
        return positions, times[positions]

    def _holders(self, word: str, among: NDArray[np.bool_]) -> tuple[Positions, NDArray[np.intc]]:
        pairs = np.frombuffer(self._lists.get(word, b""), np.intc)
        positions, counts = pairs[::2].astype(np.intp), pairs[1::2]
        kept = among[positions]
        return (positions, counts) if kept.all() else (positions[kept], counts[kept])


class JoinedPostings(Postings):
    """Answers a search from two, of which the second has the positions from `start` on."""

    def __init__(self, first: Postings, second: Postings, start: int) -> None:
        self._first, self._second, self._start = first, second, start

    def frequency(self, word: str) -> int:
        return self._first.frequency(word) + self._second.frequency(word)

    def holders(self, word: str, among: NDArray[np.bool_]) -> tuple[Positions, NDArray[Any]]:
        first, first_counts = self._first.holders(word, among[: self._start])
        second, second_counts = self._second.holders(word, among[self._start :])
        return np.concatenate([first, second + self._start]), np.concatenate([first_counts, second_counts])
