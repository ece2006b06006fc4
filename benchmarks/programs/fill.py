"""Fills accounts through the write path of the release whose Python runs it, with a service's environment.

Standard input has a pickle of the namespace, each account's kinds and texts, and each text's vector.
"""

import os
import pickle
import sys
from importlib.util import find_spec

import django
import numpy as np


def fill_first_release(namespace: str, name: str, texts: list[str], vectors: np.ndarray, kinds: list[str]) -> None:
    """As that release's own filler, which cannot be given texts."""
    from memory.accounts import Address
    from memory.commits.locking import lock_for_writing

    from benchmarks.filler import AT_ONCE
    from memory.commits.receipts import hash_key
    from memory.commits.revisions import Draft, append
    from memory.models import Receipt, Trust
    from memory.recall.vectors import Embedding

    address = Address.named(namespace, name)
    for start in range(0, len(texts), AT_ONCE):
        some = list(enumerate(texts[start : start + AT_ONCE], start))
        with lock_for_writing(address, generation=1) as account:
            account.mask({text: Embedding(vectors[n : n + 1]) for n, text in some})
            for n, text in some:
                memory = account.add_memory()
                append(account, memory, Draft(text, kinds[n], Trust.EXPLICIT))
                request = {"request_format": 1, "request_digest": os.urandom(16), "action": "save"}
                outcome = {"outcome": "saved", "memory_id": memory.id, "revision": 1, "committed_at": account.now}
                account.add(Receipt, key_hash=hash_key(account.row, text), **request, **outcome)
                account.audit("filler", "save", "saved", memory.id)


def main() -> None:
    django.setup()
    from benchmarks import filler

    fill = fill_first_release if find_spec("memory.accounts") else filler.fill
    namespace, accounts, vectors = pickle.load(sys.stdin.buffer)
    for name, memories in accounts.items():
        kinds, texts = map(list, zip(*memories, strict=True))
        fill(namespace, name, texts, np.array([vectors[text] for text in texts]), kinds)


if __name__ == "__main__":
    main()
