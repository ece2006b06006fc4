"""The texts of the benchmark of shared accounts, and their vectors, which take the embedder some minutes."""

import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from benchmarks import datasets, sentences
from benchmarks.harness import require

SHORTEST, LONGEST = 60, 200


class Texts(NamedTuple):
    shared: list[str]
    own: list[str]
    questions: list[str]


def made_up(shared: int, own: int, questions: int) -> Texts:
    texts = sentences.memories(shared + own)
    return Texts(texts[:shared], texts[shared:], sentences.questions(questions))


def from_chats(path: Path, shared: int, own: int, questions: int) -> Texts:
    """The assistant's sentences are the knowledge. The people's are the memories and, if they ask, the queries."""
    from memory.language.sentences import split

    said: dict[str, set[str]] = {"user": set(), "assistant": set()}
    for role, text in {(m["role"], m["text"]) for account in datasets.longmemeval(path) for m in account.memories}:
        said[role].update(each for each in map(str.strip, split(text)) if SHORTEST <= len(each) <= LONGEST)
    asking = {each for each in said["user"] if each.endswith("?")}
    wanted = [(said["assistant"] - said["user"], shared), (said["user"] - asking, own), (asking, questions)]
    require(all(len(some) >= count for some, count in wanted), "the file has too few sentences")
    return Texts(*(random.Random(0).sample(sorted(some), count) for some, count in wanted))


def vectors_of(texts: list[str], kept_in: Path) -> np.ndarray:
    from memory.language.embedders import get_embedder

    if not kept_in.exists():
        # Texts of one length need no padding.
        order = np.argsort([len(text) for text in texts])
        rows = [
            chunks[0]
            for some in tqdm(np.array_split(order, len(order) // 32 + 1), "Embedding", disable=None)
            for chunks in get_embedder().embed_texts([texts[n] for n in some])
        ]
        np.save(kept_in, np.array(rows)[np.argsort(order)])
    return np.load(kept_in)
