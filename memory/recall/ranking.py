"""Ranking: a pure function from a query, a corpus and the cosines to a score between 0 and 1 for each memory.

The order comes from signals that are relative to this query's best match. The scale comes from how good that match is.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from memory.models import Kind
from memory.recall import timing
from memory.recall.associations import Reach, Scores, Step, Surroundings, best, spread, surroundings
from memory.recall.corpus import KINDS, Corpus, Mask
from memory.recall.keywords import Keywords, wholes_held
from memory.recall.postings import Positions
from memory.recall.queries import Query
from memory.recall.weights import WEIGHTS, Weights

# An episode in a thread gains from its surroundings. Without this it would crowd out every fact.
IN_A_THREAD = 0.4
# An episode of fewer terms is more likely "Thanks, bye" than news.
FULL_LENGTH = 30
# Between these many characters an episode comes to count as a reply, for hosts that name no roles.
LONG, VERY_LONG = 400, 1000
# What an episode of the period named gets even if nothing else matches, as in "What did we discuss yesterday?"
OF_THE_PERIOD = 0.1
PERIOD_RELEVANCE = 0.3
# The further the best match falls short of this, the more the period counts.
GOOD_MATCH = 0.6
# With few memories the least similar may be relevant too, and says little about what an unrelated one would score.
FEW = 5
# The best cosine that an unrelated query reaches by chance rises by this with each tenfold of memories beyond a few.
CHANCE = 0.05
# The least that the best match scores if it holds the query's identifier, or its only word.
EXACT_RELEVANCE = 0.6
# What a shared account's memory loses: more than rounding can give it, so that the person's own comes first in a tie.
SHARED = 0.01


@dataclass(frozen=True)
class Ranking:
    # Negative for a memory that is not to be returned.
    scores: Scores
    scale: float = 0.0
    terms: dict[str, Scores] = field(default_factory=dict)
    factors: dict[str, Scores] = field(default_factory=dict)
    around: Surroundings | None = None
    rows: dict[int, int] = field(default_factory=dict)
    reached: dict[int, Reach] = field(default_factory=dict)
    lifts: Scores | None = None
    # The query's terms that some memory has, and how rare each is.
    rarities: dict[str, float] = field(default_factory=dict)

    def best(self, count: int, least: float = 0.0) -> Positions:
        """Positions by falling score; of two that score the same, the newer first."""
        positions = best(self.scores, count)
        return positions[self.scores[positions] >= least]

    def signals(self, position: int) -> dict[str, float]:
        """What each signal added. They sum to the score."""
        added = {name: self.scale * term.item(position) for name, term in self.terms.items()}
        if self.around and position in self.rows:
            row = self.rows[position]
            added |= {name: self.scale * IN_A_THREAD * each.item(row) for name, each in self.around.signals.items()}
        if reach := self.reached.get(position):
            added[reach.path[-1].via] = self.scale * reach.gain
        for name, factor in self.factors.items():
            added[name] = added.get(name, 0.0) + sum(added.values()) * (factor.item(position) - 1)
        if self.lifts is not None:
            added["exact"] = self.scale * self.lifts.item(position)
        return {name: value for name, value in added.items() if value or name in ("keyword", "vector")}

    def path(self, position: int) -> tuple[Step, ...]:
        """The association that gave it most, from the memory that matched."""
        ways = [self.reached.get(position, Reach(0.0, ()))]
        if self.around and position in self.rows:
            gain, path = self.around.path(self.rows[position])
            ways.append(Reach(gain * IN_A_THREAD, path))
        return max(ways).path

    def sources(self, position: int) -> set[int]:
        """Every memory that gave it anything."""
        found = {step.position for step in self.reached.get(position, Reach(0.0, ())).path}
        if self.around and position in self.rows:
            row = self.rows[position]
            found |= {*self.around.windows[row].tolist(), int(self.around.peaks[row])}
        return found


def rank(
    corpus: Corpus,
    eligible: Mask,
    query: Query,
    keywords: Keywords,
    cosines: Scores | None,
    floor: float = 0.0,
    weights: Weights = WEIGHTS,
) -> Ranking:
    """`cosines` is NaN where a vector is owed. `floor` is the cosine that the embedder gives to unrelated texts."""
    if not eligible.any():
        return Ranking(np.full(len(eligible), -1, np.float32))
    episodes = corpus["kind"] == KINDS[Kind.EPISODE]
    terms, relevance = _match(corpus, eligible, episodes, query, keywords, cosines, floor, weights)
    direct: Scores = sum(terms.values(), np.zeros(len(eligible), np.float32))
    # To the power of 1.5, so that many weak neighbours do not add up to one good match.
    peak = float(direct.max()) or 1.0
    sharpening = np.sqrt(direct / peak) / peak
    direct *= sharpening

    line = corpus.line(eligible) if weights.follows_threads else np.zeros(0, np.intp)
    sharpening[line] *= IN_A_THREAD
    terms = {name: term * sharpening for name, term in terms.items()}
    factors: dict[str, Scores] = {}
    if query.periods and weights.time:
        fit = timing.fit(corpus, episodes, query.periods) * eligible
        factors["time"] = 1 + weights.time * fit
        if query.looks_back:
            # The other terms are relative to the best match, however poor that is.
            inside = timing.inside(corpus, query.periods) * (episodes & eligible)
            # A period with few episodes can have them all in front, unless the words point elsewhere.
            sparse = FEW / max(int(np.count_nonzero(inside)), FEW) * (1 - keywords.strength)
            terms["time"] = max(OF_THE_PERIOD, 1 - relevance / GOOD_MATCH, sparse) * inside
            relevance = max(relevance, PERIOD_RELEVANCE * float(inside.max()))
    if episodes.any():
        factors["speaker"] = _either(keywords.led & episodes, 1 + weights.speaker, 1)
        if not query.asks_for_a_reply:
            long = np.clip((corpus["characters"] - np.float32(LONG)) / (VERY_LONG - LONG), 0, 1, dtype=np.float32)
            factors["reply"] = 1 - weights.reply * np.maximum(corpus["reply"], long * episodes)
        factors["brevity"] = 1 - np.maximum(1 - corpus["length"] / FULL_LENGTH, 0) * episodes * weights.brevity

    is_shared = corpus["name_characters"] > 0 if corpus.own_size < corpus.size else None
    if is_shared is not None:
        factors["shared"] = _either(is_shared, 1 - SHARED, 1)

    scores = sum(terms.values(), np.zeros(len(eligible), np.float32))
    boost = np.ones(len(eligible), np.float32)
    for factor in factors.values():
        boost *= factor
    around, rows = None, {}
    if len(line) and (around := surroundings(corpus, line, direct, scores * boost, keywords, weights)):
        scores[around.positions] += IN_A_THREAD * sum(around.signals.values())
        rows = {position: row for row, position in enumerate(around.positions.tolist())}
    reached = spread(corpus, eligible, direct, weights)
    if reached:
        scores[list(reached)] += np.array([reach.gain for reach in reached.values()], np.float32)
    scores *= boost
    lifts = None
    if query.wholes and (held := wholes_held(corpus, query.wholes, eligible)).any():
        lifts = held * np.float32(1.01 * scores.max() or 1)
        scores += lifts
        relevance = max(relevance, EXACT_RELEVANCE)
    # Never quite nothing, or the order would be lost.
    scale = max(relevance, 0.001) / (float(scores.max()) or 1.0)
    returned = eligible if cosines is not None else scores > 0
    scores = np.where(returned, scores * scale, -1)
    if is_shared is not None:
        # Also in a tie at nothing.
        scores[~is_shared & (scores == 0)] = np.finfo(np.float32).tiny
    rarities = dict(zip(keywords.words, keywords.rarities.tolist(), strict=True))
    return Ranking(scores, scale, terms, factors, around, rows, reached, lifts, rarities)


def _match(
    corpus: Corpus,
    eligible: Mask,
    episodes: Mask,
    query: Query,
    keywords: Keywords,
    cosines: Scores | None,
    floor: float,
    weights: Weights,
) -> tuple[dict[str, Scores], float]:
    """What each memory's own words, meaning and topics give it, and how well the best of them matches."""
    by_words = keywords.scores / (keywords.scores.max() or 1)
    if cosines is None or not query.is_read:
        return {"keyword": by_words}, keywords.strength
    if query.words:
        cosines = np.where(corpus["read"], cosines, np.float32(np.nan))
    agreement = _agreement(corpus, query) * (1 - floor) * _either(episodes, weights.topic_in_episodes, weights.topic)
    chance = floor + (1 - floor) * CHANCE * math.log10(max((np.count_nonzero(eligible) + corpus.unseen) / FEW, 1))
    # By chance, the furthest of many lies as far below the floor as the nearest does above it.
    furthest = 2 * floor - chance if corpus.unseen else 1.0
    by_meaning, nearest, span = _scaled(cosines + agreement, eligible, by_words, furthest)
    nearest = min(max((nearest - chance) / (1 - chance), 0.0), 1.0)
    # A word in common adds to a likeness of meaning, and stands in for it where there is no vector to go by.
    owed = (np.isnan(cosines) & (by_words > 0)).any()
    relevance = max(nearest + (1 - nearest) * keywords.strength**2 / 2, keywords.strength * owed)
    if not query.words:
        return {"vector": by_meaning}, relevance
    share = _either(episodes, weights.keyword_in_episodes, weights.keyword_in_others)
    by_topic = np.minimum(agreement / span, by_meaning)
    rest = 1 - share
    return {"keyword": by_words * share, "vector": (by_meaning - by_topic) * rest, "topic": by_topic * rest}, relevance


def _agreement(corpus: Corpus, query: Query) -> Scores:
    """From 0 to 1: how much of what the query is about, each memory is about too."""
    agreement = np.zeros(corpus.size, np.float32)
    for topic, share in query.topic_shares.items():
        agreement += np.sqrt(corpus.chance(topic), dtype=np.float32) * (share / 10)
    return agreement


def _either(condition: Mask, chosen: float, otherwise: float) -> Scores:
    return condition * np.float32(chosen - otherwise) + np.float32(otherwise)


def _scaled(cosines: Scores, eligible: Mask, by_words: Scores, least: float) -> tuple[Scores, float, float]:
    """The cosines between 0 and 1, the highest as it was, and how much of a cosine that 1 stands for.

    `least` is what the furthest of the memories that the corpus does not hold is taken to have.
    """
    embedded = eligible & ~np.isnan(cosines)
    known = cosines[embedded]
    if not len(known):
        return by_words, 0.0, 1.0
    low, high = float(known.min()), float(known.max())
    low = min(low, low * len(known) / (len(known) + FEW), least)
    # A memory whose vector is owed is judged by its words alone, and not marked down for the debt.
    span = high - low or 1.0
    return np.where(embedded, np.maximum(cosines - low, 0) / span, by_words), high, span
