"""Fills accounts through the engine's own save, with random vectors in place of the model's, which is much quicker.

Run as a program, with a service's environment: python -m benchmarks.filler NAMESPACE ACCOUNT COUNT
"""

import sys

import django
import numpy as np

from benchmarks import sentences

AT_ONCE = 250


def fill(namespace: str, name: str, count: int) -> None:
    from memory.accounts import Address
    from memory.commits.locking import lock_for_writing
    from memory.commits.receipts import hash_key
    from memory.commits.revisions import Draft, append
    from memory.models import Kind, Receipt, Trust
    from memory.recall.embedders import get_embedder
    from memory.recall.embedders.base import unit_rows
    from memory.recall.vectors import Embedding

    address, random = Address.named(namespace, name), np.random.default_rng(0)
    dimension = len(get_embedder().embed_query("dimension"))
    texts = sentences.memories(count)
    for start in range(0, count, AT_ONCE):
        with lock_for_writing(address, generation=1) as account:
            for text in texts[start : start + AT_ONCE]:
                account.mask({text: Embedding(unit_rows(random.normal(size=(1, dimension))))})
                memory = account.add_memory()
                append(account, memory, Draft(text, Kind.FACT, Trust.EXPLICIT))
                request = {"request_format": 1, "request_digest": random.bytes(16), "action": "save"}
                outcome = {"outcome": "saved", "memory_id": memory.id, "revision": 1, "committed_at": account.now}
                account.add(Receipt, key_hash=hash_key(account.row, text), **request, **outcome)
                account.audit("filler", "save", "saved", memory.id)


if __name__ == "__main__":
    django.setup()
    fill(sys.argv[1], sys.argv[2], int(sys.argv[3]))
