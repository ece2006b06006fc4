"""The account's lock, under which every change to its data is made."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from math import inf
from typing import Any
from uuid import UUID

import numpy as np
from django.db import models, transaction
from django.utils import timezone
from numpy.typing import NDArray

from memory.access import accounts, epochs, namespaces
from memory.access.accounts import Address
from memory.access.leaves import Leaves, add_keyring, make_key
from memory.access.policy import DEFAULTS
from memory.access.releases import all_run, require_release
from memory.access.shredding import shred_retired
from memory.base import sql
from memory.base.account_queues import queued
from memory.base.errors import Forbidden, NotFound, PartitionErased
from memory.base.idle_transactions import LIMIT_IDLING, idle_limit
from memory.models import Account, AuditEvent, Memory
from memory.models.handling import SHREDDING_SINCE, Encrypted, Row

# The settings are made before the wait begins, and hold for this transaction alone, whatever the server's defaults.
LOCK = f"""
    SELECT {accounts.COLUMNS}, {epochs.IS_CURRENT},
        (SELECT policy ->> 'vectors' FROM memory_namespace WHERE id = a.namespace_id),
        {LIMIT_IDLING}, set_config('lock_timeout', %s, true),
        CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
    FROM memory_account a WHERE a.id = %s FOR NO KEY UPDATE"""

# Set when a transaction of this process fails after it wrote a ledger entry, so that catch-up need not wait its turn.
left_unapplied = threading.Event()


class Pending:
    """Writes that wait for `flush`, so that a save takes one statement. No query sees them until then."""

    def __init__(self, account: "LockedAccount") -> None:
        self._account = account
        self._stored = vars(account.row).copy()
        self._new: list[models.Model] = []
        self.memories: dict[UUID, Memory] = {}

    def add(self, model: type[Row], **fields: Any) -> Row:
        row = self._account.build(model, **fields)
        self._new.append(row)
        return row

    def audit(self, actor: str, action: str, outcome: str = "", subject: UUID | None = None) -> None:
        row = self._account.row
        where = {"namespace_id": row.namespace_id, "account_ref": row.id, "at": self._account.now}
        self._new.append(AuditEvent(actor=actor, action=action, outcome=outcome, subject=subject, **where))

    def flush(self) -> None:
        """It also writes the account's own row, if that has changed."""
        own = self._account.row
        updates = [memory for memory in self.memories.values() if not memory._state.adding]
        sql.write(self._new, updates if vars(own) == self._stored else [*updates, own])
        for row in self._new:
            row._state.adding = False
        self._stored, self._new, self.memories = vars(own).copy(), [], {}

    def discard(self) -> None:
        vars(self._account.row).update(self._stored)
        self._new, self.memories = [], {}


class LockedAccount:
    """An account whose row this transaction has locked. Changes to `row` wait with `pending`, and no others do."""

    def __init__(self, row: Account, epoch_is_current: bool, vectors: str | None) -> None:
        self.row = row
        self.leaves = Leaves(row, epoch_is_current)
        # The form in which the namespace's policy has vectors stored.
        self.vector_form = vectors or DEFAULTS.vectors
        self.now = timezone.now()
        self.pending = Pending(self)
        # The vectors and the digests of the texts that may be written.
        self.vectors: dict[str, NDArray[np.float32]] = {}
        self.value_digests: dict[str, bytes] = {}
        # Also from before the lock: the vectors of the subjects to be muted, and what the mutes say of those texts.
        self.meanings: dict[str, dict[str, Any]] = {}
        self.check_mutes: Callable[[Account, str], None] | None = None
        # The value digests that no revision of the account is known to have.
        self.new_values: set[bytes] = set()
        self._releases_running: set[str] = set()
        # The keyed hash of the current commit's idempotency key.
        self.key_hash = b""
        # The value digests that the current commit has given or taken from a memory.
        self.revised: set[bytes] = set()
        # Whether this transaction has written a ledger entry.
        self.has_decided = False
        # Whether all that the account has retired is shredded between the commit and the answer.
        self.will_shred = False
        self._is_retiring = False

    def rows(self, model: type[Row]) -> models.QuerySet[Row]:
        return self.row.rows(model)

    def has_release(self, release: str) -> bool:
        """A gate that is open stays open, so a batch asks the database once."""
        if release not in self._releases_running and all_run(release):
            self._releases_running.add(release)
        return release in self._releases_running

    def require_release(self, release: str) -> None:
        if not self.has_release(release):
            require_release(release)

    def build(self, model: type[Row], **fields: Any) -> Row:
        self.require_release(model.handling.since)
        if self.row.shared and model.is_a_persons:
            raise Forbidden("account: it is shared, so it has no runs, sources or page. Name it in a run's `shared`.")
        row = model(account_id=self.row.id, generation=self.row.generation, **fields)
        if isinstance(row, Encrypted):
            self.give_leaf(row)
        return row

    def give_leaf(self, row: Encrypted) -> None:
        """For a new row, or one that is about to lose content. Until an upgrade is finished there are none."""
        if self.ensure_keyring():
            row.new_leaf = self.leaves.next(row.series)

    def ensure_key(self) -> None:
        """Under the lock, so that no erasure can run between the key's making and the row that tells of it."""
        if not self.row.has_key:
            make_key(self.row, self.has_release(SHREDDING_SINCE), self.vector_form, self.now)

    def ensure_keyring(self) -> bool:
        if not self.row.has_keyring and (self.has_release(SHREDDING_SINCE) or self.row.key.secrets.trunk):
            add_keyring(self.row, self.now)
        return self.row.has_keyring

    def start_retiring(self, decision: bytes) -> None:
        """From here on, deleting a lasting row retires its leaf. `decision` names the ledger entry behind that."""
        sql.query("SELECT set_config('keepwell.decision', %s, true)", [decision.hex() or "00"])
        self._is_retiring = True

    def stop_retiring(self) -> None:
        if self._is_retiring:
            sql.query("SELECT set_config('keepwell.decision', '', true)")
            self._is_retiring = False

    def memory(self, id: UUID, field: str = "memory") -> Memory:
        memory = self.pending.memories.get(id) or self.rows(Memory).filter(id=id).first()
        if memory is None:
            raise NotFound(f"{field}: this account has no memory {id}.")
        return memory

    def check_issued(self, issued_at: datetime | None) -> None:
        if issued_at and self.row.erased_at and issued_at < self.row.erased_at:
            raise PartitionErased("issued_at: the account was erased after this request was issued.")

    @contextmanager
    def step(self, savepoint: bool) -> Iterator[None]:
        """One change. If it fails it leaves nothing, and with a savepoint the transaction's other changes stand."""
        self.pending.flush()
        try:
            with transaction.atomic(savepoint=savepoint):
                yield
                self.pending.flush()
        except Exception:
            self.pending.discard()
            raise


@contextmanager
def lock(address: Address, wait: float = inf) -> Iterator[LockedAccount]:
    """A transaction that holds the account's lock, whatever its fence says. The row is made if it is new."""
    account = None
    try:
        with queued("write", address.ref) as seconds, transaction.atomic():
            parameters = [idle_limit(), f"{round(min(seconds, wait) * 1000)}ms", address.ref]
            rows = sql.query(LOCK, parameters)
            if not rows:
                sql.query(f"SELECT {LIMIT_IDLING}, set_config('lock_timeout', %s, true)", parameters[:2])
                namespaces.hold(address.namespace)
                new = Account(id=address.ref, namespace=address.namespace)
                Account.objects.bulk_create([new], ignore_conflicts=True)
                rows = sql.query(LOCK, parameters)
            row, (epoch_is_current, vectors, *_) = accounts.read(rows[0])
            account = LockedAccount(row, epoch_is_current, vectors)
            yield account
            account.pending.flush()
            if account.will_shred and row.has_keyring:
                transaction.on_commit(partial(shred_retired, row.id))
    except Exception:
        if account and account.has_decided:
            left_unapplied.set()
        raise


@contextmanager
def lock_for_writing(address: Address, generation: int) -> Iterator[LockedAccount]:
    """The lock for work that began in `generation`: refused behind a fence, and with the account's key ready."""
    with lock(address) as account:
        row = account.row
        accounts.check_writable(row, generation)
        account.ensure_key()
        if address.name is not None and "name" not in row.content:
            row.content = row.content | {"name": address.name}
        yield account
