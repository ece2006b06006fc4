"""Searching one shared account's catalogue in the database, for memories that are eligible."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, product
from typing import Any

from memory.access.sharing import INDEX_PREFIX
from memory.base import sql
from memory.language.embedding import Embedding, dimension_of
from memory.models import Account, Kind
from memory.models.catalogue import BY_WORDS, PINNED, TOPIC_STEPS, UNLABELLED, code, mask_of
from memory.recall.census import Word
from memory.recall.eligibility import Held, Selection
from memory.recall.queries import Query
from memory.recall.vectors import literal
from memory.recall.weights import WEIGHTS

Scored = list[tuple[Held, float]]

OWNED = "account_id = %(account)s AND generation = %(generation)s"
# What an entry's words and topics are worth for the query.
WORTH = """LATERAL (
    SELECT coalesce(sum(rarity), 0) AS rarity, coalesce(sum(agreement), 0) AS agreement
    FROM unnest(%(codes)s::int[], %(rarities)s::float8[], %(agreements)s::float8[]) AS asked(code, rarity, agreement)
    WHERE code = ANY(codes)) worth"""
# It follows the ranking roughly, so that few nominees need be decrypted.
NEAREST = f"""
    SELECT memory_id, max(agreement - distance)
        + {WEIGHTS.keyword_in_others} * max(rarity) / greatest(max(max(rarity)) OVER (), 1) AS score
    FROM (SELECT memory_id, codes, {{distance}} AS distance FROM memory_catalogueentry WHERE {{which}} {{first}}) near,
        {WORTH}
    GROUP BY memory_id"""
EXACTLY = "vector <#> (SELECT %(vector)s::vector)"
# The setting is made as the scan begins, and holds for this statement alone.
ROUGHLY = "{} <#> (SELECT %(vector)s::halfvec FROM set_config('hnsw.ef_search', %(breadth)s, true))"
# `IS TRUE` hides the account's own index from the planner, which would read the whole account by it.
HOLDING = f"""
    SELECT memory_id, max(rarity - cardinality(codes) * 1e-4::float8) AS score
    FROM (SELECT memory_id, codes FROM memory_catalogueentry
        WHERE ({{}}) AND ({OWNED}) IS TRUE {{}} LIMIT %(most)s) found, {WORTH}
    GROUP BY memory_id"""
ANY_OF, ALL_OF = "codes && (SELECT %({})s::int[])", "codes @> (SELECT %({})s::int[])"

# How many neighbours a search keeps in view. pgvector allows no more.
BREADTHS = (100, 300, 1000)
# About how many entries a search by words reads: beside one by meaning, and alone.
READ_BESIDE, READ_ALONE = 500, 5000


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


def nearest(
    selection: Selection, query: Query, embedding: Embedding, words: Sequence[Word], count: int, indexes: Sequence[str]
) -> Scored:
    """Fewer than `count` only if no more are eligible."""
    account = selection.account
    index = ApproximateIndex(account, embedding.space)
    narrowing, parameters = _narrowing(selection)
    parameters |= _worth(account, words, query.topic_shares)
    parameters |= {"vector": literal(mask_of(account).apply(embedding.vectors)), "space": embedding.space}
    exact = {"distance": EXACTLY, "which": f"{OWNED} AND space = %(space)s {narrowing}"}
    way = {"distance": ROUGHLY.format(index.column), "which": index.condition} if index.name in indexes else exact
    needed = 2 * count
    for breadth in BREADTHS:
        if needed <= breadth < account.size:
            # A limit that the planner can see, or it would prefer to read every entry.
            statement = NEAREST.format(**way, first=f"ORDER BY distance LIMIT {breadth}")
            found = selection.read_best(statement, parameters | {"breadth": str(breadth)}, count)
            if len(found) == count:
                return found
            # Twice what would be enough, if as few pass the filters further out.
            needed = 2 * breadth * count // max(len(found), 1)
    return selection.read_best(NEAREST.format(**exact, first=""), parameters, count)


def holding(selection: Selection, words: Sequence[Word], count: int, beside_meaning: bool = False) -> Scored:
    """Those with most of these words, by their rarity. It reads a bounded number of entries, of the rarest words.

    Beside a search by meaning it leaves out those for which words count too little to make up for a poor cosine.
    """
    ordered, most = sorted(words, key=lambda word: word.holders), READ_BESIDE if beside_meaning else READ_ALONE
    totals = accumulate(word.holders for word in ordered)
    rare = [word for word, total in zip(ordered, totals, strict=True) if total <= most]

    def having(condition: str, wanted: Iterable[int]) -> Scored:
        narrowing, parameters = _narrowing(selection)
        parameters |= _worth(selection.account, words, {}) | {"wanted": _array(wanted), "most": 4 * most}
        if beside_meaning:
            narrowing += f" AND {ALL_OF.format('by_words')}"
            parameters["by_words"] = _array([code(selection.account, BY_WORDS)])
        return selection.read_best(HOLDING.format(condition.format("wanted"), narrowing), parameters, count)

    found = having(ANY_OF, (each for word in rare for each in word.codes)) if rare else []
    # A word that is too common to look for alone still narrows the search beside the others.
    common = [] if beside_meaning else ordered[len(rare) :]
    while common and len(found) < count:
        known = {held.memory.id for held, _ in found}
        found += [each for each in having(ALL_OF, (w.codes[0] for w in common)) if each[0].memory.id not in known]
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


def _worth(account: Account, words: Sequence[Word], topic_shares: Mapping[str, float]) -> dict[str, Any]:
    """The parameters of WORTH."""
    worth = {each: (word.rarity, 0.0) for word in words for each in word.codes}
    for (topic, share), step in product(topic_shares.items(), range(1, TOPIC_STEPS + 1)):
        worth[code(account, "topic", f"{topic} {step}")] = 0.0, WEIGHTS.topic * share * step / TOPIC_STEPS
    rarities, agreements = (_array(each[n] for each in worth.values()) for n in (0, 1))
    return {"codes": _array(worth), "rarities": rarities, "agreements": agreements}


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
