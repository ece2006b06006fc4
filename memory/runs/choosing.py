"""Which memories a context should hold, and why. A pure function of what the index knows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.access.policy import Policy
from memory.language import topics
from memory.language.classifiers.questions import BASIC_MARKS
from memory.models import Kind, Trust
from memory.recall.associations import Scores, best
from memory.recall.corpus import KINDS, NO_THREAD, Corpus, Mask
from memory.recall.postings import Positions
from memory.recall.queries import Query
from memory.runs import frame
from memory.runs.reasons import Reason

MARGINS = np.array([[[frame.margin(k, t, r) for r in (False, True)] for t in Trust.values] for k in Kind.values])
SHORTEST_LINE = int(MARGINS.min()) + len('"a"')
# In characters. An episode is given whole up to the first, and a longer one is cut to the second.
WHOLE, EXCERPT, VITAL_EXCERPT, SHORTEST_EXCERPT = 450, 300, 200, 150
# The share of its room that an excerpt tends to leave, being made of whole sentences.
UNUSED = 0.15
# Of the room that is left: for facts that are surely vital, and each for possible ones and for episodes.
SURE_SHARE, OTHER_SHARE = 0.5, 0.15
# What is this likely to be sensitive, in per cent, is no filler. To be a match it needs this share of the best score,
# and this score at least, since even the best may be poor.
DOUBTFUL, CLEAR_MATCH, CLEAR = 15, 0.5, 0.25
THREADS = 5
# Ranked memories that are looked at beyond those that could fit, since some will be too long or sensitive.
SPARE = 40
MOST_LEFT_OUT = 20


class Pick(NamedTuple):
    reason: Reason
    # For an excerpt, the characters that its text may take.
    room: int | None = None


@dataclass
class Choice:
    corpus: Corpus
    # Of the person's own. What is vital, basic or a preference in a shared account says nothing about them.
    eligible: Mask
    shared: Mask
    room: int
    # In the order in which they get room.
    picks: dict[int, Pick] = field(default_factory=dict)
    # Those that count as omitted unless they go in.
    wanted: Mask = field(init=False)
    # Those that were offered room or were near to it, the nearest first, and why each would be out.
    considered: list[tuple[Positions, Reason | NDArray[np.str_]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        # No more can fit.
        self.most = max(self.room // SHORTEST_LINE, 1)
        self.wanted = self.of_kind(Kind.RESPONSE_CONSTRAINT) | self.of_kind(Kind.PREFERENCE)
        self.wanted |= self.eligible & self.corpus["pinned"]

    def of_kind(self, kind: Kind) -> Mask:
        found: Mask = self.eligible & (self.corpus["kind"] == KINDS[kind])
        return found

    def trusted(self, among: Mask) -> Positions:
        """The most trusted first, and of those the newest."""
        (positions,) = among.nonzero()
        return positions[self.corpus["trust"][positions].argsort(kind="stable")[::-1][: self.most + SPARE]]

    def take(self, positions: Positions, reason: Reason, share: float = 1.0) -> None:
        """Each in turn that still fits into this share of the room that is left."""
        if not len(positions):
            return
        corpus, kept = self.corpus, int(self.room * (1 - share))
        kinds = corpus["kind"][positions]
        margins = MARGINS[kinds, corpus["trust"][positions], corpus["reply"][positions].astype(np.intp)]
        margins += np.isfinite(corpus["ends"][positions]) * frame.UNTIL
        if (names := corpus["name_characters"][positions]).any():
            margins += names + (names > 0) * frame.FROM
        cuttable = (kinds == KINDS[Kind.EPISODE]) & ~corpus["pinned"][positions]
        columns = [each.tolist() for each in (positions, margins, corpus["characters"][positions], cuttable)]
        whole, cut = (VITAL_EXCERPT, VITAL_EXCERPT) if reason == Reason.VITAL else (WHOLE, EXCERPT)
        # The best match is worth more room than the others.
        lead = self.room // 4 if reason == Reason.MATCH else 0
        for position, margin, length, may_cut in zip(*columns, strict=True):
            free, room = self.room - kept - margin, None
            if may_cut and length > min(max(whole, lead), free):
                room = max(min(max(cut, lead), free - frame.EXCERPTED), SHORTEST_EXCERPT)
                length = room + frame.EXCERPTED
            lead = 0
            if length <= free and position not in self.picks:
                self.picks[position] = Pick(reason, room)
                self.room -= margin + length
        self.considered.append((positions, Reason.NO_ROOM))

    def left_out(self) -> dict[int, Reason]:
        nearest: dict[int, Reason] = {}
        for positions, reasons in self.considered:
            for position, why in zip(positions.tolist(), np.broadcast_to(reasons, len(positions)), strict=True):
                if position not in self.picks and len(nearest) < MOST_LEFT_OUT:
                    nearest.setdefault(position, Reason(why))
        return nearest


def choose_profile(corpus: Corpus, eligible: Mask, policy: Policy, budget: int) -> Choice:
    """For a context without a query."""
    choice = _standing(corpus, eligible, budget)
    _shared_standing(choice)
    if policy.context_fill:
        _basics(choice)
    choice.take(choice.trusted(choice.of_kind(Kind.PREFERENCE))[: policy.profile_preferences], Reason.PREFERENCE)
    return choice


def choose(corpus: Corpus, eligible: Mask, query: Query, scores: Scores, policy: Policy, budget: int) -> Choice:
    choice = _standing(corpus, eligible, budget)
    _vitals(choice, query, scores)
    _shared_standing(choice)
    if policy.context_fill:
        _basics(choice)
    preferences = choice.of_kind(Kind.PREFERENCE)
    constraints = corpus["kind"] == KINDS[Kind.RESPONSE_CONSTRAINT]
    ranked = best(np.where(constraints, -1, scores), choice.most + SPARE + corpus.size - corpus.own_size)
    ranked = _across_threads(corpus, ranked[scores[ranked] >= 0], scores)
    is_match = scores[ranked] >= policy.min_score
    if policy.context_fill:
        # What is sensitive gets in only as a clear match, and a preference only if it says how to answer.
        is_clear = scores[ranked] >= max(CLEAR_MATCH * scores.max(initial=0), CLEAR)
        is_match &= is_clear | choice.shared[ranked] | _may_fill(corpus, ranked, query)
        standing = choice.trusted(preferences & (corpus.chance(topics.Topic.COMMUNICATION) >= topics.POSSIBLE))
        standing = standing[_may_fill(corpus, standing, query)]
    else:
        standing = choice.trusted(preferences)
    matches = ranked[is_match][: policy.search_results]
    choice.wanted[matches] = True
    choice.take(matches, Reason.MATCH, 0.5)
    choice.take(standing[: policy.profile_preferences], Reason.PREFERENCE, 0.4 if policy.context_fill else 1)
    choice.take(matches, Reason.MATCH)
    if policy.context_fill:
        # A large shared account always has more that is nearly a match, and would leave the person no room.
        _fill(choice, ranked[~choice.shared[ranked]], query, scores)
        choice.considered.append((ranked[choice.shared[ranked]], Reason.NOT_A_MATCH))
    else:
        choice.considered.append((ranked, Reason.NOT_A_MATCH))
    return choice


def _standing(corpus: Corpus, eligible: Mask, budget: int) -> Choice:
    shared = eligible & (corpus["name_characters"] > 0)
    choice = Choice(corpus, eligible & ~shared, shared, frame.room_in(budget, bool(shared.any())))
    choice.take(choice.trusted(choice.of_kind(Kind.RESPONSE_CONSTRAINT)), Reason.CONSTRAINT)
    choice.take(choice.trusted(choice.eligible & corpus["pinned"]), Reason.PINNED)
    return choice


def _shared_standing(choice: Choice) -> None:
    """After the person's own and their vital facts, which a handbook of many rules must not push out."""
    if choice.shared.any():
        constraints = choice.shared & (choice.corpus["kind"] == KINDS[Kind.RESPONSE_CONSTRAINT])
        pinned = choice.shared & choice.corpus["pinned"]
        choice.wanted |= constraints | pinned
        choice.take(choice.trusted(constraints), Reason.CONSTRAINT)
        choice.take(choice.trusted(pinned), Reason.PINNED)


def _vitals(choice: Choice, query: Query, scores: Scores) -> None:
    corpus, marks = choice.corpus, topics.marks_needed(query.chances, query.is_personal)
    if not marks:
        return
    chances = np.maximum.reduce([corpus.chance(mark) for mark in marks])
    (positions,) = (choice.eligible & ~corpus["reply"] & (chances >= topics.POSSIBLE)).nonzero()
    # A miss does more harm than a false alarm, unless the fact is an intimate one.
    is_intimate = corpus.chance(topics.Topic.SEXUALITY)[positions] >= topics.LIKELY
    positions = positions[~is_intimate | (chances[positions] >= topics.LIKELY)]
    # Many memories may look like a diet or a condition, and none of them may push an allergy out.
    urgency = 2.0 * chances[positions] + corpus.chance("allergy")[positions] + 100 * scores[positions]
    positions = positions[np.argsort(-urgency, kind="stable")]
    is_sure, is_episode = chances[positions] >= topics.LIKELY, corpus["kind"][positions] == KINDS[Kind.EPISODE]
    choice.wanted[positions[is_sure & ~is_episode]] = True
    choice.take(positions[is_sure][:1], Reason.VITAL)
    choice.take(positions[is_sure & ~is_episode][: choice.most], Reason.VITAL, SURE_SHARE)
    choice.take(positions[~is_sure & ~is_episode][: choice.most], Reason.VITAL, OTHER_SHARE)
    choice.take(positions[is_sure & is_episode][: choice.most], Reason.VITAL, OTHER_SHARE)


def _basics(choice: Choice) -> None:
    corpus = choice.corpus
    stated = choice.eligible & (corpus["kind"] != KINDS[Kind.EPISODE])
    for mark in BASIC_MARKS:
        (positions,) = (stated & (corpus.chance(mark) >= topics.POSSIBLE)).nonzero()
        if len(positions):
            # Of two that are as likely, the newer.
            positions = positions[corpus.chance(mark)[positions].argsort(kind="stable")[::-1][:SPARE]]
            positions = positions[_is_harmless(corpus, positions, topics.SENSITIVE)]
            choice.take(positions[:1], Reason.BASIC, 0.25)


def _fill(choice: Choice, ranked: Positions, query: Query, scores: Scores) -> None:
    corpus = choice.corpus
    # With the embedder down, ranking leaves out whatever shares no word with the query.
    ranked = np.concatenate([ranked, choice.trusted(choice.eligible & (scores < 0))])
    may_fill = _may_fill(corpus, ranked, query)
    # The context is packed exactly afterwards, and drops what it cannot hold after all.
    choice.room += int(UNUSED * sum(pick.room or 0 for pick in choice.picks.values()))
    held_back = np.where(corpus["understood"][ranked], Reason.SENSITIVE, Reason.UNREADABLE)
    choice.considered.append((ranked, np.where(may_fill, Reason.NO_ROOM, held_back)))
    choice.take(ranked[may_fill], Reason.NEXT_BEST)


def _may_fill(corpus: Corpus, positions: Positions, query: Query) -> Mask:
    # A hint of health in a request for dinner is no reason to tell of a miscarriage.
    touched = topics.touched(query.chances, topics.LIKELY)
    untouched = tuple(topic for topic in topics.SENSITIVE if topic not in touched)
    found: Mask = corpus["understood"][positions] & _is_harmless(corpus, positions, untouched)
    return found


def _is_harmless(corpus: Corpus, positions: Positions, sensitive: tuple[str, ...]) -> Mask:
    chances = corpus.chances[positions][:, [topics.PLACES[topic] for topic in sensitive]]
    found: Mask = chances.max(axis=1, initial=0) < DOUBTFUL
    return found


def _across_threads(corpus: Corpus, ranked: Positions, scores: Scores) -> Positions:
    """The conversations that clearly match each give a piece before any gives a second."""
    threads = corpus["thread"][ranked]
    is_ahead = threads == NO_THREAD
    firsts = np.sort(np.unique(threads, return_index=True)[1])
    is_ahead[firsts[~is_ahead[firsts]][:THREADS]] = True
    is_ahead &= scores[ranked] >= CLEAR_MATCH * scores[ranked[:1]].sum()
    return np.concatenate([ranked[is_ahead], ranked[~is_ahead]])
