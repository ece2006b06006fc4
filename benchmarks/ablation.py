"""Measures what each of ranking's signals is worth, and what a threshold on the score keeps.

It calls the product's embedder and ranking function in this process, and needs no database.
"""

import argparse
import os
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache

import django
import numpy as np

from benchmarks import datasets
from benchmarks.harness import print_table
from benchmarks.quality import LIMITS

THRESHOLDS = (0.1, 0.15, 0.18, 0.25, 0.3)
SMALL = 5
# Written by a model, to have nothing to do with anybody's life.
UNRELATED = (
    "What is the boiling point of nitrogen?",
    "How do I reverse a linked list in C?",
    "Convert 17 inches to centimetres.",
    "Why do volcanoes erupt?",
    "What is the capital of Mongolia?",
    "Explain how a diesel engine works.",
    "Solve 3x + 7 = 22.",
    "Who signed the Treaty of Westphalia?",
    "My printer shows error 0x61, what does that mean?",
    "How far away is Neptune?",
    "What does a mortgage amortisation table show?",
    "Translate 'submarine' into Finnish.",
    "How do enzymes lower activation energy?",
    "Write a regular expression for postcodes.",
    "What is the tensile strength of steel?",
    "Which tectonic plates meet under Iceland?",
    "How is a bill passed in the Senate?",
    "Is 221 a prime number?",
    "What voltage do railway overhead lines use?",
    "Summarise the causes of inflation.",
)


@dataclass
class Prepared:
    """An account as ranking sees it."""

    account: datasets.Account
    embed: Callable[[str, bool], np.ndarray]

    def __post_init__(self) -> None:
        from memory.language.terms import terms
        from memory.recall.corpus import Corpus, Entry

        self.now = datetime.now(UTC)
        entries = {}
        for place, each in enumerate(self.account.memories):
            said = datetime.fromisoformat(each["observed_at"]) if "observed_at" in each else self.now
            text, more = each["text"], {"thread": each.get("thread"), "role": each.get("role", "")}
            entries[place] = Entry(text, terms(text), each["kind"], said.timestamp(), **more)
        chunks = [self.embed(each["text"], False) for each in self.account.memories]
        self.corpus = Corpus()
        self.corpus.put(len(entries), entries, dict(enumerate(chunks)))
        self.vectors, self.firsts = np.concatenate(chunks), np.cumsum([0, *map(len, chunks[:-1])])

    def ranking(self, text: str, weights=None, words: bool = True, vectors: bool = True, asked_at=None):
        from django.conf import settings

        from memory.language.embedding import Embedding
        from memory.recall.keywords import match
        from memory.recall.ranking import Query, rank
        from memory.recall.weights import WEIGHTS

        vector = self.embed(text, True)
        cosines = np.maximum.reduceat(np.vecdot(self.vectors, vector), self.firsts) if vectors else None
        query = Query.read(text, asked_at or self.now) if words else Query()
        query = query.with_topics(text, Embedding(vector) if vectors else None)
        eligible = self.corpus["active"]
        keywords = match(self.corpus, query.words, eligible)
        return rank(self.corpus, eligible, query, keywords, cosines, settings.EMBEDDING_FLOOR, weights or WEIGHTS)

    def shares(self, limit: int, least: float = 0.0, **how) -> list[float]:
        return [
            len(
                question.evidence
                & set(self.ranking(question.text, asked_at=question.asked_at, **how).best(limit, least).tolist())
            )
            / len(question.evidence)
            for question in self.account.questions
            if question.evidence
        ]


def embedder() -> Callable[[str, bool], np.ndarray]:
    """Sets Django up too, which must come before anything of the product is imported."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    from memory.language.embedders import get_embedder

    return cache(lambda text, asks: get_embedder().embed_query(text) if asks else get_embedder().embed_texts([text])[0])


def ablate(sets: dict[str, tuple[list[Prepared], int]]) -> None:
    from memory.recall.weights import DIRECT_ONLY, SIGNALS, WEIGHTS

    # No set has these.
    tested = [name for name in SIGNALS if name not in ("derivation", "link")]
    of_threads = ("neighbour", "answer", "passage", "thread")
    variants = {
        "Everything": {},
        **{f"Without `{name}`": {"weights": replace(WEIGHTS, **{name: 0.0})} for name in tested},
        "Without all four signals of threads": {"weights": replace(WEIGHTS, **dict.fromkeys(of_threads, 0.0))},
        "Keywords and vectors only": {"weights": DIRECT_ONLY},
        "Without vectors, as when the embedder is down": {"vectors": False},
        "Keywords alone": {"weights": DIRECT_ONLY, "vectors": False},
        "Vectors alone": {"weights": DIRECT_ONLY, "words": False},
    }
    rows = []
    for label, how in variants.items():
        shares = (np.concatenate([each.shares(limit, **how) for each in accounts]) for accounts, limit in sets.values())
        rows.append([label, *(f"{each.mean():.3f}" for each in shares)])
    print_table(["Ranking", *(f"{name} recall@{limit}" for name, (_, limit) in sets.items())], rows)


def small_accounts(whole: Prepared, count: int = 100) -> list[Prepared]:
    """A few memories each, with the questions about them."""
    chooser, made = random.Random(0), []
    for _ in range(count):
        asked = chooser.sample(whole.account.questions, SMALL)
        memories = [whole.account.memories[min(question.evidence)] for question in asked]
        questions = [datasets.Question(question.text, frozenset({n})) for n, question in enumerate(asked)]
        made.append(Prepared(datasets.Account(memories, questions), whole.embed))
    return made


def thresholds(sets: dict[str, tuple[Sequence[Prepared], int]]) -> None:
    rows = []
    for name, (accounts, limit) in sets.items():
        for suffix, how in (("", {}), (", embedder down", {"vectors": False})):
            found = []
            for account in accounts:
                for question in account.account.questions:
                    ranking = account.ranking(question.text, **how)
                    found += [ranking.scores[at] for at in ranking.best(limit).tolist() if at in question.evidence]
            best = [account.ranking(text, **how).scores.max() for account in accounts for text in UNRELATED]
            cells = [f"{np.mean(np.array(found) >= at):.0%}, {np.mean(np.array(best) < at):.0%}" for at in THRESHOLDS]
            rows.append([name + suffix, *cells])
    print_table(["Evidence kept, unrelated queries with no result", *map(str, THRESHOLDS)], rows)


def main() -> None:
    chosen = datasets.from_arguments(argparse.ArgumentParser(description=__doc__))[1]
    embed = embedder()
    chosen["Everyday"] = [datasets.everyday(name, crowded=True) for name in ("tuning_1", "tuning_2")]
    sets = {
        name: ([Prepared(each, embed) for each in accounts], LIMITS.get(name, 10)) for name, accounts in chosen.items()
    }
    ablate(sets)
    if "PrefEval" in sets:
        sets[f"PrefEval, {SMALL} memories an account"] = (small_accounts(sets["PrefEval"][0][0]), SMALL)
    thresholds({name: each for name, each in sets.items() if name.startswith(tuple(LIMITS))})


if __name__ == "__main__":
    main()
