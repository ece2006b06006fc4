"""Judges texts against a subject, and keeps what a plan has found so far."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from memory.commits.takings import Thing
from memory.language import classifiers, topics
from memory.language.classifiers.linear import Numbers
from memory.language.names import possible_names_in
from memory.language.statements import Statement
from memory.language.subjects import EARLIER, Passage, Subject, Verdict, Why
from memory.language.terms import terms
from memory.models import Account
from memory.plans.holdings import Holding

# However large the account, only so many texts stay at hand with their vectors.
MOST_SURE, MOST_NEAR = 30, 600
# An earlier text that is this likely to give the attribute asked for is the old address, or the old job.
SAME_ATTRIBUTE = 0.4
# The plan tells the person that a text is their present address only if it is this likely.
PRESENT_ATTRIBUTE = 0.8
NAMES_WITHIN = 2000


class Found(NamedTuple):
    verdict: Verdict
    # The name that led to it, if one did.
    name: str = ""


class Compared(NamedTuple):
    holding: Holding
    passage: Passage
    # With a row for each chunk.
    vectors: Numbers


@dataclass
class Findings:
    account: Account
    subject: Subject
    found: dict[Thing, Found] = field(default_factory=dict)
    # The names in each text that was found for itself, and not by a name.
    names: dict[Thing, set[str]] = field(default_factory=dict)
    compared: dict[Thing, Compared] = field(default_factory=dict)
    # For each sentence that goes on from the one before it, that one.
    sequels: dict[Thing, Thing] = field(default_factory=dict)
    # What may give the present address, when the old one is asked for. No lead makes it sure.
    present: set[Thing] = field(default_factory=set)

    def is_sure(self, thing: Thing) -> bool:
        return thing in self.found and self.found[thing].verdict.is_sure

    def why(self, thing: Thing) -> Why | None:
        return self.found[thing].verdict.why if thing in self.found else None

    def note(self, holding: Holding, verdict: Verdict, name: str = "") -> None:
        known = self.found.get(holding.thing)
        if known is None or (verdict.is_sure, verdict.likeness) > (known.verdict.is_sure, known.verdict.likeness):
            self.found[holding.thing] = Found(verdict, name)
            if not name and (names := possible_names_in(holding.text[:NAMES_WITHIN])):
                self.names[holding.thing] = names

    def judge(self, batch: Sequence[Holding], embedded: Sequence[Numbers | None]) -> list[Passage]:
        subject = self.subject
        asked = subject.embedding.vectors if subject.embedding else np.zeros(0, np.float32)
        cosines = [math.nan if each is None else float(np.vecdot(each, asked).max()) for each in embedded]
        chances = topics.classify([list(each.terms) for each in batch], embedded)
        passages = [Passage(each.text, each.terms, chances[n], cosines[n]) for n, each in enumerate(batch)]
        for holding, passage, vectors in zip(batch, passages, embedded, strict=True):
            verdict = subject.judge(passage) if holding.text else None
            if holding.beside and not (verdict and verdict.is_sure):
                is_labelled = subject.is_named_in(holding.beside, set(terms(holding.beside)))
                verdict = Verdict(True, Why.LABEL) if is_labelled else verdict
            if subject.is_earlier:
                verdict = self._by_time(holding, verdict, vectors)
            if verdict:
                self.note(holding, verdict)
            if holding.goes_on_from:
                self.sequels[holding.thing] = holding.goes_on_from
            if vectors is not None:
                self.compared[holding.thing] = Compared(holding, passage, vectors)
        if len(self.compared) > 2 * MOST_NEAR:
            self.compared = {each.holding.thing: each for each in (*self.surest(), *self._nearest(False, MOST_NEAR))}
        return passages

    def surest(self) -> list[Compared]:
        return self._nearest(True, MOST_SURE)

    def _nearest(self, is_sure: bool, most: int) -> list[Compared]:
        some: Iterable[Compared] = (each for thing, each in self.compared.items() if self.is_sure(thing) == is_sure)
        return heapq.nlargest(most, some, key=lambda each: each.passage.cosine)

    def _by_time(self, holding: Holding, verdict: Verdict | None, vectors: Numbers | None) -> Verdict | None:
        """For "my old address": what gave an address and no longer holds is sure, and what holds now never is."""
        statement, wanted = self._read(holding.text, vectors), self.subject.attributes
        is_own = statement is not None and not statement.has("other")
        gives_it, plainly = (
            bool(statement and is_own and statement.attributes(least) & wanted)
            for least in (SAME_ATTRIBUTE, PRESENT_ATTRIBUTE)
        )
        is_of_the_kind = gives_it or bool(verdict and verdict.is_sure)
        says_so = self.subject.is_called_earlier_in(holding.text) or (
            gives_it and statement and (statement.has("elsewhen") or EARLIER.search(holding.text))
        )
        if is_of_the_kind and (says_so or holding.holds_now is False):
            return Verdict(True, Why.EARLIER)
        if is_of_the_kind and holding.holds_now:
            self.present.add(holding.thing)
            if plainly or (holding.is_standing and verdict and verdict.is_sure):
                return Verdict(False, Why.CURRENT)
        likeness = min(verdict.likeness, self.subject.least) if verdict else 0
        return Verdict(False, Why.RELATED, likeness) if verdict or is_of_the_kind else None

    def _read(self, text: str, vectors: Numbers | None) -> Statement | None:
        fitted = classifiers.current()
        if not self.subject.attributes or not text:
            return None
        if vectors is None or vectors.shape[1] != fitted.dimension:
            fitted = classifiers.by_words()
            meanings = np.zeros((1, len(fitted.attributes.labels)), np.float32)
        else:
            meanings = fitted.attributes.meanings(vectors[:1])
        return Statement.read(text, fitted, meanings)
