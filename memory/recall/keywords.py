"""The keyword channel: BM25. Its statistics come from eligible memories alone, so no other shows in a score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.recall.corpus import Corpus, Mask, fingerprint
from memory.recall.postings import Positions

K1 = 0.9
B = 0.4
# A long query cannot be matched whole. This many words that no other memory has count as a full match.
FULL_MATCH = 4
TRACKED = 32


@dataclass(frozen=True)
class Keywords:
    scores: NDArray[np.float32]
    # How much of the query the best match holds, from 0 to 1.
    strength: float
    # For each position, a bit for each of the query's rarest terms that it has; and each bit's weight.
    bits: NDArray[np.uint32]
    rarities: NDArray[np.float32]
    # Those that begin with one of the query's terms.
    led: Mask
    # The terms that the bits stand for.
    words: Sequence[str] = ()

    def share(self, bits: NDArray[np.uint32]) -> NDArray[np.float32]:
        held = (bits[:, None] >> np.arange(len(self.rarities), dtype=np.uint32)) & 1
        weights: NDArray[np.float32] = (held * self.rarities).sum(axis=1, dtype=np.float32)
        return weights


def match(corpus: Corpus, words: Sequence[str], among: Mask) -> Keywords:
    size, total, lengths = corpus.size, int(np.count_nonzero(among)), corpus["length"]
    scores, bits, led = np.zeros(size, np.float32), np.zeros(size, np.uint32), np.zeros(size, np.bool_)
    words = list(dict.fromkeys(words))
    known = ((word, *corpus.terms.holders(word, among)) for word in words if corpus.terms.frequency(word))

    def in_all(each: tuple[str, Positions, object]) -> int:
        return len(each[1]) + corpus.unseen_holders.get(each[0], 0)

    found = sorted((each for each in known if len(each[1])), key=in_all)
    if not found:
        return Keywords(scores, 0.0, bits, np.zeros(0, np.float32), led)

    def rarity(holders: int) -> float:
        return math.log(1 + (max(total + corpus.unseen - holders, 0) + 0.5) / (holders + 0.5))

    per_term = K1 * B / max(float((lengths * among).sum()) / total, 1.0)
    rarities = [rarity(in_all(each)) for each in found]
    for n, (word, positions, counts) in enumerate(found):
        times = counts.astype(np.float32)
        scores[positions] += rarities[n] * (K1 + 1) * times / (times + K1 * (1 - B) + per_term * lengths[positions])
        led[positions[corpus["lead"][positions] == fingerprint(word)]] = True
        if n < TRACKED:
            bits[positions] |= np.uint32(1 << n)
    whole = min(sum(rarities) + (len(words) - len(found)) * rarity(1), FULL_MATCH * rarity(1))
    strength, tracked = min(float(scores.max()) / whole, 1.0), [word for word, _, _ in found[:TRACKED]]
    return Keywords(scores, strength, bits, np.array(rarities[:TRACKED], np.float32), led, tracked)


def wholes_held(corpus: Corpus, wholes: Sequence[Sequence[str]], among: Mask) -> NDArray[np.float32]:
    """For each position, of how many of these it has every term."""
    held = np.zeros(corpus.size, np.float32)
    for words in wholes:
        having = among
        for word in dict.fromkeys(words):
            positions, _ = corpus.terms.holders(word, having)
            having = np.zeros(corpus.size, np.bool_)
            having[positions] = True
            if not len(positions):
                break
        held += having
    return held
