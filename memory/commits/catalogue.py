"""Writing a shared account's catalogue, in the transaction of each change."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from memory.access.locking import LockedAccount
from memory.language import topics
from memory.language.terms import analyser, terms
from memory.models import Account, CatalogueEntry, Kind, Memory, Revision, Vector
from memory.models.catalogue import BY_WORDS, PINNED, TOPIC_STEPS, UNLABELLED, code, mask_of

WITHOUT_A_VECTOR: Sequence[None] = [None]


def enter(account: LockedAccount, memories: Sequence[tuple[Memory, Revision, Iterable[NDArray[np.float32]]]]) -> None:
    """Each with its current revision and the vectors of its present space, in place of the entries that it has."""
    if not account.row.shared:
        return
    if known := [memory.id for memory, _, _ in memories if not memory._state.adding]:
        account.rows(CatalogueEntry).filter(memory_id__in=known).delete()
    row, mask = account.row, mask_of(account.row)
    for memory, current, vectors in memories:
        content, marks, chunks = current.content, _marks(row, current), np.array([*vectors], np.float32)
        words = content.terms if content.analyser == analyser() else terms(content.text)
        is_meant = len(chunks) and topics.is_read(content.text)
        marks += _topics(row, words, chunks) if is_meant else []
        marks += [code(row, BY_WORDS)] * (current.kind == Kind.EPISODE or not is_meant)
        # In the order of the codes, which tells nothing of the order of the words.
        codes = sorted({*marks, *(code(row, "term", word) for word in set(words))})
        for vector in [*map(mask.apply, chunks)] or WITHOUT_A_VECTOR:
            entry = {"position": memory.position, "space": memory.space, "vector": vector, "codes": codes}
            account.pending.add(CatalogueEntry, memory_id=memory.id, **entry)
            codes = sorted(marks)


def enter_again(account: LockedAccount, memory: Memory, current: Revision) -> None:
    """For a change in place, which leaves its vectors as they are."""
    if account.row.shared:
        # Entries that still wait to be written could not be replaced.
        account.pending.flush()
        enter(account, [(memory, current, [each.values for each in account.rows(Vector).filter(memory=memory)])])


def _marks(account: Account, current: Revision) -> list[int]:
    labels = [code(account, "label", label) for label in current.content.labels] or [code(account, UNLABELLED)]
    return [code(account, "kind", current.kind), *labels, *[code(account, PINNED)] * current.pinned]


def _topics(account: Account, words: Sequence[str], chunks: NDArray[np.float32]) -> list[int]:
    """They only help to choose nominees, so it does no harm that a later classifier may differ."""
    steps = np.rint(np.sqrt(topics.classify([words], [chunks])[0] / 100) * TOPIC_STEPS).astype(int).tolist()
    return [
        code(account, "topic", f"{topic} {step}") for topic, step in zip(topics.TOPICS, steps, strict=False) if step
    ]
