"""Fills accounts through the engine's own save, by default with random vectors, which is much quicker.

Run as a program, with a service's environment: python -m benchmarks.filler NAMESPACE ACCOUNT COUNT
"""

import sys
from collections.abc import Sequence

import django
import numpy as np

from benchmarks import sentences

AT_ONCE = 250


def fill(
    namespace: str, name: str, texts: Sequence[str], vectors: np.ndarray | None = None, kinds: Sequence[str] = ()
) -> None:
    from memory.access.accounts import Address
    from memory.access.locking import lock_for_writing
    from memory.commits.receipts import hash_key
    from memory.commits.revisions import Draft, append
    from memory.commits.states import add_memory
    from memory.commits.vectors import take_vectors
    from memory.language.embedders import get_embedder
    from memory.language.embedders.base import unit_rows
    from memory.language.embedding import Embedding
    from memory.models import Kind, Receipt, Trust

    address, random = Address.named(namespace, name), np.random.default_rng(0)
    dimension = len(get_embedder().embed_query("dimension"))
    for start in range(0, len(texts), AT_ONCE):
        with lock_for_writing(address, generation=1) as account:
            for n, text in enumerate(texts[start : start + AT_ONCE], start):
                row = unit_rows(random.normal(size=(1, dimension))) if vectors is None else vectors[n : n + 1]
                take_vectors(account, {text: Embedding(row)})
                memory = add_memory(account)
                append(account, memory, Draft(text, kinds[n] if kinds else Kind.FACT, Trust.EXPLICIT))
                request = {"request_format": 1, "request_digest": random.bytes(16), "action": "save"}
                outcome = {"outcome": "saved", "memory_id": memory.id, "revision": 1, "committed_at": account.now}
                account.pending.add(Receipt, key_hash=hash_key(account.row.id, text), **request, **outcome)
                account.pending.audit("filler", "save", "saved", memory.id)


if __name__ == "__main__":
    django.setup()
    fill(sys.argv[1], sys.argv[2], sentences.memories(int(sys.argv[3])))
