"""How common each word, kind and label is in a shared account. Counting would take longer than a search."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from memory.base import sql
from memory.base.caches import IdleCache
from memory.language.spelling import forms
from memory.models import Account
from memory.models.catalogue import UNLABELLED, code
from memory.recall.eligibility import Selection

SAMPLE = """
    SELECT position, codes FROM memory_catalogueentry
    WHERE account_id = %s AND generation = %s AND position = ANY(%s::int[])"""
SAMPLED = 1000
MOST_WORDS = 100


class Word(NamedTuple):
    # Of its forms, the commonest first.
    codes: list[int]
    # An estimate.
    holders: float
    rarity: float


class Census:
    """It goes by a sample of the memories, and is taken again once a twentieth of the account has changed."""

    def __init__(self, account: Account) -> None:
        self._stamp = account.generation, account.catalogued, account.changes
        positions = np.random.default_rng(0).choice(account.size, min(account.size, SAMPLED), replace=False)
        rows = sql.query(SAMPLE, [account.id, account.generation, sql.array(map(str, positions.tolist()))])
        self._share = account.size / max(len(positions), 1)
        # Without those that were forgotten.
        self.size = round(len({position for position, _ in rows}) * self._share)
        self.counts = Counter(chain.from_iterable(codes for _, codes in rows))

    @classmethod
    def of(cls, account: Account) -> "Census":
        census = _censuses.get(account.id)
        if census is None or not census._still_tells(account):
            census = cls(account)
        _censuses.keep(account.id, census)
        return census

    def _still_tells(self, account: Account) -> bool:
        *made_in, changes = self._stamp
        return made_in == [account.generation, account.catalogued] and abs(account.changes - changes) <= self.size // 20

    def share_under(self, selection: Selection) -> float:
        """About how much of the account passes the filters of kinds and labels."""

        def share(family: str, text: str = "") -> float:
            return self.counts[code(selection.account, family, text)] * self._share / max(self.size, 1)

        labelled = min((share("label", label) for label in selection.labels), default=1.0)
        of_the_kinds = sum(share("kind", kind) for kind in selection.kinds) if selection.kinds else 1.0
        return min(of_the_kinds, labelled + selection.or_unlabelled * share(UNLABELLED), 1.0)

    def words(self, account: Account, terms: Sequence[str]) -> dict[str, Word]:
        coded = {term: [code(account, "term", form) for form in forms(term)] for term in terms[:MOST_WORDS]}
        return {term: self._word(codes) for term, codes in coded.items()}

    def _word(self, codes: list[int]) -> Word:
        codes = sorted(codes, key=lambda each: -self.counts[each])
        # Even a word that the sample lacks may be in some of the rest.
        holders = self.counts[codes[0]] * self._share or (self._share - 1) / 2
        return Word(codes, holders, math.log(1 + self.size / max(holders, 1)))


# At about 100 bytes a word.
_censuses: IdleCache[Census] = IdleCache(1_000_000, lambda census: 100 + len(census.counts))
