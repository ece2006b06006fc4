"""An account's index in this process. It only nominates: the database has the last word on every result.

The account's row carries a change stamp: a counter, and a token that is the XOR of a random token on each memory.
An index that is behind reads the memories changed since its counter and folds their tokens into its own. If it does
not then arrive at the account's token, the database has another history (a restore, a failover), and it starts again.
An empty index starts from the account's snapshot, if it has one, and then catches up in the same way.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import numpy as np
from django.conf import settings
from numpy.typing import NDArray
from pydantic_core import from_json

from memory.base import sql
from memory.base.account_queues import queued
from memory.base.caches import IdleCache
from memory.language import classifiers
from memory.language.embedding import dimension_of, model_tag
from memory.language.terms import analyser, terms
from memory.models import Account
from memory.models.memories import revision_place
from memory.models.vectors import packed_bytes
from memory.recall import snapshots
from memory.recall.arrays import Arrays, apart, of_texts, texts_in, together
from memory.recall.corpus import Corpus, Entry, Mask, beside_the_text
from memory.recall.eligibility import CURRENT, ENDS, OF_THIS_GENERATION, STARTS, Held, Selection, Status
from memory.recall.matrix import Matrix
from memory.recall.roster import Roster
from memory.recall.vectors import Scores, similarities, stored

# The planner is kept from seeing the range, and takes it for narrow. So it plans once, and not after every write.
CHANGES = f"""
    SELECT a.changes, a.token, a.size, m.position, m.id, m.token, m.space, m.state = 'active', r.number, r.ciphertext,
        r.kind, date_part('epoch', coalesce(r.observed_at, m.created_at)), r.trust,
        date_part('epoch', {STARTS}), date_part('epoch', {ENDS}),
        (SELECT array_agg((SELECT t.position FROM memory_memory t WHERE t.id = l.target_id))
            FROM memory_link l WHERE l.memory_id = m.id), r.pinned, r.role
    FROM memory_account a
    LEFT JOIN memory_memory m ON {OF_THIS_GENERATION}
        AND m.changed > (SELECT %(since)s::bigint) AND m.changed < (SELECT 9223372036854775807)
    LEFT JOIN LATERAL (SELECT * FROM memory_revision r WHERE {CURRENT} LIMIT 1) r ON true
    WHERE a.id = %(account)s AND a.generation = %(generation)s"""

# Holding every decrypted memory at once would take much room, and make the garbage collector walk them all.
OPENED_AT_ONCE = 500
MOST_OPENED_BYTES = 2**20


class AccountIndex:
    """Everything is addressed by a memory's position in its account."""

    def __init__(self, generation: int) -> None:
        self.generation = generation
        self.lock = threading.Lock()
        self._clear()

    def _clear(self, space: str = "") -> None:
        self.changes = self.token = 0
        self.corpus = Corpus()
        # What its topics were told by, and the one space whose vectors it reads.
        self._model, self._space = (model_tag(), classifiers.current()), space
        # None if they are too many, and are searched where they are stored.
        self.matrix: Matrix | None = None
        self._has_no_matrix_yet = True
        self.ids = Roster()
        # The memories of recent profiles, which every run reads again.
        self.opened: dict[int, Held] = {}
        self._bytes, self._opened_bytes = self.corpus.nbytes, 0

    @property
    def bytes(self) -> int:
        return self._bytes + self._opened_bytes + (self.matrix.nbytes if self.matrix else 0)

    def matching(self, selection: Selection) -> Mask:
        """The positions that the database is expected to find eligible."""
        filters = selection.kinds, selection.labels, selection.or_unlabelled
        return self.corpus.matching(selection.at.timestamp(), *filters, ended=Status.EXPIRED in selection.statuses)

    def unindexed(self, model: str, space: str | None) -> int:
        """How many memories lack a vector in this space or, when that is not known, from this model."""
        spaces = self.ids.spaces.items()
        return sum(n for name, n in spaces if not (name.startswith(model) and space in (None, name)))

    @contextmanager
    def held(self, account: Account) -> Iterator["AccountIndex"]:
        """No older than the row given, and for this thread alone."""
        with queued("read", account.id), self.lock:
            self.update(account)
            indexes.keep(account.id, self)
            yield self

    def similarities(self, account: Account, vector: NDArray[np.float32], space: str) -> Scores:
        """Of memories in any status. Call it without the lock, which it holds only briefly."""
        with self.held(account):
            # A model can change its dimension and keep its name, and only a query tells which it has now.
            if space != self._space and self.ids.spaces[space]:
                self._clear(space)
                self.update(account)
            rows, size = self.matrix.rows() if self.matrix and self._space == space else None, self.corpus.size
        return rows.similarities(vector, size) if rows else similarities(account, vector, space, size)

    def keep_opened(self, found: list[Held]) -> None:
        """Call it without the lock. One that has changed since it was read is not kept."""
        with self.lock:
            known = [held for held in found if self.ids.token(held.memory.position) == held.memory.token]
            opened = self.opened | {held.memory.position: held for held in known}
            size = sum(4000 + 10 * len(held.revision.ciphertext) for held in opened.values())
            self.opened, self._opened_bytes = (opened, size) if size <= MOST_OPENED_BYTES else ({}, 0)

    def update(self, account: Account) -> None:
        if self._model != (model_tag(), classifiers.current()):
            self._clear()
        if self._is_as(account):
            return
        try:
            if not (self.changes or self._space) and (arrays := snapshots.read(account)):
                self._wake(arrays)
            if not (self._is_as(account) or self._read_changes(account)):
                self._clear(self._space)
                self._read_changes(account)
            self._bytes = self.ids.nbytes + self.corpus.nbytes
            if self.bytes > indexes.capacity:
                self.matrix = None
        except BaseException:
            self._clear()
            raise

    def arrays(self) -> Arrays:
        return together(
            stamp={"both": np.array([self.changes, self.token])},
            space=of_texts([self._space]),
            ids=self.ids.arrays(),
            corpus=self.corpus.arrays(),
            matrix=self.matrix.arrays() if self.matrix else {},
        )

    def _wake(self, arrays: Arrays) -> None:
        parts = apart(arrays)
        (self.changes, self.token), (self._space,) = parts["stamp"]["both"].tolist(), texts_in(parts["space"])
        self.ids, self.corpus = Roster.of(parts["ids"]), Corpus.of(parts["corpus"])
        self.matrix = Matrix.of(parts["matrix"]) if "matrix" in parts else None
        self._has_no_matrix_yet = not self._space

    def _is_as(self, account: Account) -> bool:
        return (self.changes, self.token) == (account.changes, account.token)

    def _read_changes(self, account: Account) -> bool:
        """Returns whether they led to the account's stamp."""
        which = {"account": account.id, "generation": account.generation, "since": self.changes}
        rows = sql.query(CHANGES, which)
        if not rows or rows[0][2] < self.corpus.size:
            return False
        changes, token, size = rows[0][:3]
        rows = [row[3:] for row in rows if row[4]]
        if self.matrix and (known := [row[0] for row in rows if row[0] < self.corpus.size]):
            self.matrix.remove(known)
        self.ids.grow(size)
        for position, id, new_token, space, active, *_ in rows:
            self.token ^= self.ids.token(position) ^ new_token
            self.ids.put(position, id, new_token, space if active else None)
            self.opened.pop(position, None)
        if not self._space:
            self._space = next((name for name in +self.ids.spaces if name.startswith(self._model[0])), "")
        if self._space and self._has_no_matrix_yet:
            room, dimension, self._has_no_matrix_yet = size + size // 8 + 8, dimension_of(self._space), False
            self.matrix = Matrix(dimension, room) if packed_bytes(dimension) * room <= indexes.capacity // 2 else None
        for start in range(0, len(rows) or 1, OPENED_AT_ONCE):
            self._put(account, size, rows[start : start + OPENED_AT_ONCE])
        agrees = self.changes == 0 or self.token == token
        self.changes, self.token = changes, token
        return agrees

    def _put(self, account: Account, size: int, rows: list[tuple[Any, ...]]) -> None:
        embedded = [position for position, _, _, space, *_ in rows if space and space == self._space]
        vectors = stored(account, self._space, embedded)
        if self.matrix and vectors:
            self.matrix.add(vectors)
            if self.matrix.nbytes > indexes.capacity // 2:
                self.matrix = None
        self.corpus.put(size, dict(self._entries(account, rows)), vectors)

    def _entries(self, account: Account, rows: list[tuple[Any, ...]]) -> Iterator[tuple[int, Entry | None]]:
        key, current_analyser = account.key, analyser()
        # Many memories have the same labels.
        known: dict[str, list[str]] = {}
        for position, id, _, _, active, number, ciphertext, kind, said, trust, starts, ends, links, *more in rows:
            # A forget may have shredded it since it was read, and has then moved the stamp on.
            data = key.open_if_held(ciphertext, revision_place(id, number)) if active and ciphertext else None
            if data is None:
                yield position, None
                continue
            content = from_json(data, cache_strings=False)
            text, thread, labels = content["text"], content["thread"], content["labels"]
            words = content["terms"] if content["analyser"] == current_analyser else terms(text)
            named = (self.ids.position_of(UUID(part["memory"])) for part in content["depends_on"])
            parts = [part for part in named if part is not None]
            entry = Entry(text, words, kind, said, trust, starts, ends, thread, labels, parts, links or (), *more)
            if beside := beside_the_text(labels, content["metadata"], thread):
                entry = entry._replace(beside=known.get(beside) or known.setdefault(beside, terms(beside)))
            yield position, entry


indexes: IdleCache[AccountIndex] = IdleCache(settings.INDEX_MEGABYTES * 2**20, lambda index: index.bytes)


def index_for(account: Account) -> AccountIndex:
    """The account's index, which may be behind or empty until it is held."""
    index = indexes.get(account.id)
    if index is None or index.generation != account.generation:
        index = AccountIndex(account.generation)
        indexes.keep(account.id, index)
    return index


@contextmanager
def index_of(account: Account) -> Iterator[AccountIndex]:
    with index_for(account).held(account) as index:
        yield index
