"""An account's index in this process. It only nominates: the database has the last word on every result.

The account's row carries a change stamp: a counter, and a token that is the XOR of a random token on each memory.
An index that is behind reads the memories changed since its counter and folds their tokens into its own. If it does
not then arrive at the account's token, the database has another history (a restore, a failover), and it starts again.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory import sql
from memory.idle import IdleCache
from memory.models import Account, Kind, Trust
from memory.models.memories import revision_place
from memory.recall.eligibility import CURRENT, ENDS, OF_THIS_GENERATION, STARTS, Selection
from memory.recall.postings import Postings
from memory.recall.terms import analyser, terms

CHANGES = f"""
    SELECT a.changes, a.token, a.size, m.position, m.id, m.token, m.space, m.state = 'active',
        date_part('epoch', {STARTS}), date_part('epoch', {ENDS}), r.kind, r.trust, r.number, r.ciphertext
    FROM memory_account a
    LEFT JOIN memory_memory m ON {OF_THIS_GENERATION} AND m.changed > %s
    LEFT JOIN memory_revision r ON {CURRENT}
    WHERE a.id = %s AND a.generation = %s"""

KINDS = {kind: code for code, kind in enumerate(Kind.values)}
TRUSTS = {trust: rank for rank, trust in enumerate(Trust.values)}
SLOT = np.dtype(
    [
        ("token", "i8"),
        ("starts", "f8"),
        ("ends", "f8"),
        ("length", "f4"),
        ("space", "i2"),
        ("kind", "i1"),
        ("trust", "i1"),
        ("active", "?"),
    ]
)


class AccountIndex:
    """Everything is addressed by a memory's position in its account."""

    def __init__(self, generation: int) -> None:
        self.generation = generation
        self.lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self.changes = self.token = 0
        self.ids: dict[int, UUID] = {}
        self.terms = Postings()
        self.labels = Postings()
        self._spaces: dict[str, int] = {}
        self._room = np.zeros(0, SLOT)
        self.slots = self._room

    @property
    def bytes(self) -> int:
        return 2000 + self._room.nbytes + 200 * len(self.ids) + self.terms.bytes + self.labels.bytes

    def matching(self, selection: Selection) -> NDArray[np.bool_]:
        """The positions that the database is expected to find eligible."""
        slots, at = self.slots, selection.at.timestamp()
        mask: NDArray[np.bool_] = slots["active"] & (slots["starts"] <= at) & (at < slots["ends"])
        if selection.kinds:
            mask &= np.isin(slots["kind"], [KINDS[kind] for kind in selection.kinds])
        for label in selection.labels:
            mask &= self.labels.having(label, len(slots))
        return mask

    def unindexed(self, model: str, space: str | None) -> int:
        """How many memories lack a vector in this space or, when that is not known, from this model."""
        good = [code for name, code in self._spaces.items() if name.startswith(model) and space in (None, name)]
        return int((self.slots["active"] & ~np.isin(self.slots["space"], good)).sum())

    def update(self, account: Account) -> None:
        if (self.changes, self.token) == (account.changes, account.token):
            return
        try:
            if not self._read_changes(account):
                self._clear()
                self._read_changes(account)
        except BaseException:
            self._clear()
            raise

    def _read_changes(self, account: Account) -> bool:
        """Returns whether they led to the account's stamp."""
        rows = sql.query(CHANGES, [self.changes, account.id, account.generation])
        if not rows or rows[0][2] < len(self.slots):
            return False
        changes, token, size = rows[0][:3]
        if size > len(self._room):
            self._room = np.concatenate([self._room, np.zeros(size + size // 4 - len(self._room), SLOT)])
        self.slots = self._room[:size]
        from_nothing = self.changes == 0
        key, current_analyser = account.key, analyser()
        for row in rows:
            position, id, new_token, space, active, starts, ends, kind, trust, number, ciphertext = row[3:]
            if id is None:
                continue
            content: dict[str, Any] = key.decrypt(ciphertext, revision_place(id, number)) if active else {}
            words = content.get("terms", [])
            if active and content["analyser"] != current_analyser:
                words = terms(content["text"])
            self.token ^= int(self.slots["token"][position]) ^ new_token
            self.slots[position] = (
                new_token,
                -np.inf if starts is None else starts,
                np.inf if ends is None else ends,
                len(words),
                self._spaces.setdefault(space, len(self._spaces)),
                KINDS.get(kind, -1),
                TRUSTS.get(trust, -1),
                active,
            )
            self.ids[position] = id
            self.terms.put(position, words)
            self.labels.put(position, content.get("labels", []))
        agrees = from_nothing or self.token == token
        self.changes, self.token = changes, token
        return agrees


indexes: IdleCache[AccountIndex] = IdleCache(settings.INDEX_MEGABYTES * 2**20, lambda index: index.bytes)


@contextmanager
def index_of(account: Account) -> Iterator[AccountIndex]:
    """The account's index, no older than the row given, for this thread alone."""
    index = indexes.get(account.id)
    if index is None or index.generation != account.generation:
        index = AccountIndex(account.generation)
        indexes.keep(account.id, index)
    with index.lock:
        index.update(account)
        indexes.keep(account.id, index)
        yield index
