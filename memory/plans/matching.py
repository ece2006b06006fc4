"""Finds what an account holds on a subject: by words, meaning and topic, and then by where the sure items lead."""

import heapq
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from uuid import UUID

from django.utils import timezone

from memory.commits.takings import Thing
from memory.language import topics
from memory.language.classifiers.linear import Numbers
from memory.language.embedding import embed_texts
from memory.language.normalising import normalise
from memory.language.secrets import find_secret
from memory.language.spotting import Sought
from memory.language.subjects import Subject, Why
from memory.models import Account
from memory.plans import leads
from memory.plans.findings import Findings, Found
from memory.plans.holdings import Holding, beyond_the_index, in_batches, of_memories
from memory.recall.nominees import nearest, nominees
from memory.recall.vectors import stored, stored_earlier

# Messages and candidates pass, and have no stored vector. The likeliest are embedded for the plan.
MOST_EMBEDDED = 500


@dataclass
class Search:
    account: Account
    subject: Subject
    now: datetime
    by_words_only: int = 0

    def run(self) -> dict[Thing, Found]:
        self.subject, ids = nominees(self.account, self.subject)
        findings = Findings(self.account, self.subject)
        nominated = of_memories(self.account, ids, self.now)
        self._compare(findings, chain(nominated, beyond_the_index(self.account, self.now)))
        if any(normalise(self.subject.text) in names for names in findings.names.values()):
            findings.subject = self.subject = replace(self.subject, is_a_known_name=True)
        if self.subject.leads_on:
            if self.subject.embedding and (centre := leads.centre(findings)) is not None:
                further = set(nearest(self.account, centre, self.subject.embedding.space)).difference(ids)
                self._compare(findings, of_memories(self.account, further, self.now))
            leads.follow_meanings(findings)
            leads.follow_names(findings, self.now)
        leads.follow_pronouns(findings)
        return findings.found

    def _compare(self, findings: Findings, holdings: Iterable[Holding]) -> None:
        subject = self.subject
        likeliest: list[tuple[float, Thing, Holding]] = []
        waiting: set[Thing] = set()
        for batch in in_batches(holdings):
            for holding, passage in zip(batch, findings.judge(batch, self._stored(batch)), strict=True):
                is_new = holding.text and not holding.is_a_quote and holding.thing not in waiting
                if is_new and math.isnan(passage.cosine):
                    waiting.add(holding.thing)
                    promise = subject.shared(passage.terms) + subject.agreement(passage.chances)
                    heapq.heappush(likeliest, (promise, holding.thing, holding))
                    if len(likeliest) > MOST_EMBEDDED:
                        waiting.remove(heapq.heappop(likeliest)[1])
                        self.by_words_only += 1
        # A run's message may hold a credential, which must not go to an embedding provider.
        read = [each for _, _, each in likeliest if topics.is_read(each.text) and not find_secret(each.text)]
        if embedded := subject.embedding and embed_texts(list({each.text for each in read})):
            findings.judge(read, [embedded[each.text].vectors for each in read])
        else:
            self.by_words_only += len(read)

    def _stored(self, batch: list[Holding]) -> list[Numbers | None]:
        if self.subject.embedding is None:
            return [None] * len(batch)
        space, read = self.subject.embedding.space, [each for each in batch if topics.is_read(each.text)]
        current = stored(self.account, space, {each.position for each in read if each.position is not None})
        earlier = stored_earlier(self.account, space, {each.revision for each in read if each.revision})
        vectors: dict[object, Numbers] = dict(chain(current.items(), earlier.items()))
        return [vectors.get(each.revision or each.position) for each in batch]


def spelling_out(account: Account, words: str, memories: Collection[UUID]) -> Iterator[tuple[Thing, Why]]:
    """What a search of the namespace matches, in these memories and in all that the index lacks."""
    # A holding's details have spaces for underscores.
    in_text, in_details, now = Sought(words), Sought(words.replace("_", " ")), timezone.now()
    for each in chain(of_memories(account, memories, now), beyond_the_index(account, now)):
        if in_text.is_in([each.text]):
            yield each.thing, Why.WORDS
        elif in_details.is_in(each.beside.splitlines()):
            yield each.thing, Why.LABEL
