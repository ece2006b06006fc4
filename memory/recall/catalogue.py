"""Searching one shared account's catalogue in the database, for memories that are eligible."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from memory.access.sharing import INDEX_PREFIX
from memory.base import sql
from memory.base.caches import IdleCache
from memory.language.embedding import Embedding, dimension_of
from memory.language.spelling import forms
from memory.models import Account, Kind
from memory.models.catalogue import PINNED, UNLABELLED, code, mask_of
from memory.recall.eligibility import Held, Selection
from memory.recall.vectors import literal

Scored = list[tuple[Held, float]]

OWNED = "account_id = %(account)s AND generation = %(generation)s"
RARITY = """coalesce((
    SELECT sum(weight) FROM unnest(%(codes)s::int[], %(weights)s::float8[]) AS asked(code, weight)
    WHERE code = ANY(codes)), 0)"""
# Words count here too, about as much as in ranking, so that fewer nominees need be decrypted.
NEAREST = f"""
    SELECT memory_id, 0.14 * max(rarity) / greatest(max(max(rarity)) OVER (), 1) - min(distance) AS score FROM (
        SELECT memory_id, distance, {RARITY} AS rarity FROM (
            SELECT memory_id, codes, {{distance}} AS distance FROM memory_catalogueentry WHERE {{which}} {{first}}
        ) near OFFSET 0) chunks
    GROUP BY memory_id"""
FIRST = "ORDER BY distance LIMIT (SELECT %(breadth)s::int)"
EXACTLY = "vector <#> (SELECT %(vector)s::vector)"
# The setting is made as the scan begins, and holds for this statement alone.
ROUGHLY = "{} <#> (SELECT %(vector)s::halfvec FROM set_config('hnsw.ef_search', %(breadth)s::text, true))"
# `IS TRUE` hides the account's own index from the planner, which would read the whole account by it.
HOLDING = f"""
    SELECT memory_id, max({RARITY} - cardinality(codes) * 1e-4::float8) AS score
    FROM (SELECT memory_id, codes FROM memory_catalogueentry
        WHERE ({{}}) AND ({OWNED}) IS TRUE {{}} LIMIT %(most)s) found
    GROUP BY memory_id"""
ANY_OF, ALL_OF = "codes && (SELECT %({})s::int[])", "codes @> (SELECT %({})s::int[])"
SAMPLE = f"SELECT position, codes FROM memory_catalogueentry WHERE {OWNED} AND position = ANY(%(positions)s::int[])"

# How many neighbours an approximate search keeps in view, at least and at most. pgvector allows no more.
BREADTH, WIDEST = 100, 1000
SAMPLED = 1000
MOST_WORDS = 100


@dataclass(frozen=True)
class ApproximateIndex:
    """The planner uses a partial index only for a statement that repeats its condition, so both come from here."""

    account: Account
    space: str

    @property
    def name(self) -> str:
        tail = hashlib.sha256(f"{self.account.generation} {self.space}".encode()).hexdigest()[:12]
        return f"{INDEX_PREFIX}{self.account.id.hex}_{tail}"

    @property
    def dimension(self) -> int:
        return dimension_of(self.space)

    @property
    def column(self) -> str:
        return f"(vector::halfvec({self.dimension}))"

    @property
    def condition(self) -> str:
        """A space is hexadecimal digits and a number. Without `IS TRUE` the planner might take another index."""
        own = f"account_id = '{self.account.id}' AND generation = {self.account.generation}"
        return f"({own} AND space = '{self.space}') IS TRUE"

    @property
    def definition(self) -> str:
        return f"""
            CREATE INDEX CONCURRENTLY {self.name} ON memory_catalogueentry
            USING hnsw ({self.column} halfvec_ip_ops) WHERE {self.condition}"""


class Word(NamedTuple):
    # Of its forms, the commonest first.
    codes: list[int]
    # An estimate. 0 for one that is too rare to show in the sample.
    holders: float
    rarity: float


class Census:
    """How common each word is in an account, going by a sample of its memories."""

    def __init__(self, account: Account) -> None:
        self._stamp = account.generation, account.catalogued, account.changes
        positions = np.random.default_rng(0).choice(account.size, min(account.size, SAMPLED), replace=False)
        owned = {"account": account.id, "generation": account.generation}
        rows = sql.query(SAMPLE, owned | {"positions": sql.array(map(str, positions.tolist()))})
        self._share = account.size / max(len(positions), 1)
        # Without those that were forgotten.
        self.size = round(len({position for position, _ in rows}) * self._share)
        counts = Counter(chain.from_iterable(codes for _, codes in rows))
        self.counts = {each: count for each, count in counts.items() if count > 1}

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
            return self.counts.get(code(selection.account, family, text), 0) * self._share / max(self.size, 1)

        labelled = min((share("label", label) for label in selection.labels), default=1.0)
        of_the_kinds = sum(share("kind", kind) for kind in selection.kinds) if selection.kinds else 1.0
        return min(of_the_kinds, labelled + selection.or_unlabelled * share(UNLABELLED), 1.0)

    def words(self, account: Account, terms: Sequence[str]) -> dict[str, Word]:
        coded = {term: [code(account, "term", form) for form in forms(term)] for term in terms[:MOST_WORDS]}
        return {term: self._word(codes) for term, codes in coded.items()}

    def _word(self, codes: list[int]) -> Word:
        codes = sorted(codes, key=lambda each: -self.counts.get(each, 0))
        holders = self.counts.get(codes[0], 0) * self._share
        return Word(codes, holders, math.log(1 + self.size / max(holders, self._share / 2, 1)))


# At about 100 bytes a word.
_censuses: IdleCache[Census] = IdleCache(500_000, lambda census: 100 + len(census.counts))


def nearest(
    selection: Selection, embedding: Embedding, words: Sequence[Word], count: int, indexes: Sequence[str]
) -> Scored:
    """Fewer than `count` only if no more are eligible."""
    account, found = selection.account, Scored()
    index = ApproximateIndex(account, embedding.space)
    narrowing, parameters = _narrowing(selection)
    parameters |= _weights(words)
    parameters |= {"vector": literal(mask_of(account).apply(embedding.vectors)), "space": embedding.space}
    exact = {"distance": EXACTLY, "which": f"{OWNED} AND space = %(space)s {narrowing}"}
    way = {"distance": ROUGHLY.format(index.column), "which": index.condition} if index.name in indexes else exact
    breadth = max(BREADTH, 2 * count)
    while breadth <= WIDEST and breadth < account.size:
        found = selection.read_best(NEAREST.format(**way, first=FIRST), parameters | {"breadth": breadth}, count)
        if len(found) == count:
            return found
        # Twice what would be enough, if as few pass the filters further out.
        breadth = 2 * breadth * count // max(len(found), 1)
    return selection.read_best(NEAREST.format(**exact, first=""), parameters, count)


def holding(selection: Selection, words: Sequence[Word], count: int, most: int) -> Scored:
    """Those with most of these words, by their rarity. About `most` entries are read, of the rarest words."""
    ordered = sorted(words, key=lambda word: word.holders)
    totals = accumulate(word.holders for word in ordered)
    rare = [word for word, total in zip(ordered, totals, strict=True) if total <= most]
    parameters = _weights(words) | {"most": 4 * most}

    def having(condition: str, wanted: Iterable[int]) -> Scored:
        narrowing, filters = _narrowing(selection)
        statement = HOLDING.format(condition.format("wanted"), narrowing)
        return selection.read_best(statement, parameters | filters | {"wanted": _array(wanted)}, count)

    found = having(ANY_OF, (each for word in rare for each in word.codes)) if rare else []
    # A word that is too common to look for alone still narrows the search beside the others.
    common = ordered[len(rare) :]
    while common and not found:
        found = having(ALL_OF, (word.codes[0] for word in common))
        common = common[: len(common) // 2]
    return found


def standing(selection: Selection, count: int) -> list[Held]:
    """Constraints and pinned memories."""
    account = selection.account
    codes = _array([code(account, "kind", Kind.RESPONSE_CONSTRAINT), code(account, PINNED)])
    statement = f"""
        SELECT DISTINCT memory_id, position AS score FROM memory_catalogueentry
        WHERE {ANY_OF.format("wanted")} AND ({OWNED}) IS TRUE"""
    return [held for held, _ in selection.read_best(statement, {"wanted": codes}, count)]


def _weights(words: Sequence[Word]) -> dict[str, Any]:
    weighed = {each: word.rarity for word in words for each in word.codes}
    return {"codes": _array(weighed), "weights": _array(weighed.values())}


def _narrowing(selection: Selection) -> tuple[str, dict[str, Any]]:
    """Conditions that spare the entries which the selection's filters would refuse."""
    account, conditions, parameters = selection.account, "", {}
    if selection.kinds and set(selection.kinds) != set(Kind):
        conditions += f" AND {ANY_OF.format('kind_codes')}"
        parameters["kind_codes"] = _array(code(account, "kind", kind) for kind in selection.kinds)
    if selection.labels:
        conditions += f" AND ({ALL_OF.format('label_codes')} OR {ANY_OF.format('no_label')})"
        parameters["label_codes"] = _array(code(account, "label", label) for label in selection.labels)
        parameters["no_label"] = _array([code(account, UNLABELLED)] * selection.or_unlabelled)
    return conditions, parameters


def _array(numbers: Iterable[float]) -> str:
    return sql.array(map(str, numbers))
