"""Makes a memory with many revisions or many dependents, far sooner than requests would, and prints its id.

Run as a program, with a service's environment: python -m benchmarks.families NAMESPACE ACCOUNT SHAPE COUNT
"""

import sys
from uuid import UUID

import django

from benchmarks import sentences
from benchmarks.filler import AT_ONCE


def make(namespace: str, name: str, shape: str, count: int) -> UUID:
    from memory.access.accounts import Address
    from memory.access.locking import lock_for_writing
    from memory.commits.commands import Part
    from memory.commits.digests import value_digest
    from memory.commits.receipts import hash_key
    from memory.commits.revisions import Draft, append
    from memory.commits.states import add_memory, touch
    from memory.commits.vectors import take_vectors
    from memory.language.embedding import embed_texts
    from memory.models import Kind, Receipt, Revision, Trust
    from memory.models.memories import Content

    address, first = Address.named(namespace, name), "Keeps bees"
    embeddings, texts = embed_texts([first]), sentences.memories(count - (shape == "revisions"))
    with lock_for_writing(address, generation=1) as account:
        take_vectors(account, embeddings)
        root = add_memory(account)
        append(account, root, Draft(first, Kind.FACT, Trust.EXPLICIT))
    parts = [Part(memory=root.id, revision=1)]

    for start in range(0, len(texts), AT_ONCE):
        with lock_for_writing(address, generation=1) as account:
            take_vectors(account, embeddings)
            key, common = account.row.key, {"kind": Kind.FACT, "trust": Trust.EXPLICIT, "created_at": account.now}
            for text in texts[start : start + AT_ONCE]:
                if shape == "dependents":
                    memory, action, outcome = add_memory(account), "save", "saved"
                    account.vectors[text] = account.vectors[first]
                    append(account, memory, Draft(text, Kind.FACT, Trust.EXPLICIT, depends_on=parts))
                else:
                    memory, action, outcome = root, "replace", "updated"
                    root.revision += 1
                    revision = account.pending.add(
                        Revision,
                        memory_id=root.id,
                        number=root.revision,
                        previous=root.revision - 1,
                        replaced_at=None if text == texts[-1] else account.now,
                        value_digest=value_digest(account, text),
                        **common,
                    )
                    revision.content = Content(text)
                    touch(account, root)
                request = {"request_format": 1, "request_digest": key.digest("request", text), "action": action}
                result = {"outcome": outcome, "memory_id": memory.id, "revision": memory.revision}
                account.pending.add(
                    Receipt, key_hash=hash_key(account.row.id, text), committed_at=account.now, **request, **result
                )
    Revision.objects.filter(memory=root, number=1, number__lt=root.revision).update(replaced_at=account.now)
    return root.id


if __name__ == "__main__":
    django.setup()
    print(make(sys.argv[1], sys.argv[2], sys.argv[3], int(sys.argv[4])))
