"""Giving an account its keys, and its rows their leaves. Both happen under the account's lock."""

from datetime import datetime

from memory.access import epochs
from memory.models import Account
from memory.models.accounts import VectorForm
from memory.vault.account_secrets import AccountSecrets
from memory.vault.key_files import KeyFiles
from memory.vault.keys import get_vault
from memory.vault.leaves import COUNTER_BITS, Series, leaf_at


def make_key(row: Account, with_keyring: bool, vectors: str, now: datetime) -> None:
    """A key that a failed transaction or an abandoned history has left in the vault is used as it is."""
    vault = get_vault()
    files = KeyFiles(vault, row.id, row.generation)
    if with_keyring:
        vault.create(files.name, AccountSecrets.new().pack())
    else:
        vault.create_secret(files.name)
    row.has_key = True
    if with_keyring or row.key.secrets.trunk:
        add_keyring(row, now)
        row.in_format_2, row.vectors, row.masked_until = True, VectorForm(vectors).value, None


def add_keyring(row: Account, now: datetime) -> None:
    if row.key.secrets.trunk is None:
        row.key.secrets = row.key.files.change_secrets(lambda secrets: secrets.with_keyring(now.timestamp()))
    row.has_keyring = True


class Leaves:
    """The counters are columns of the account's row, and are written with it."""

    def __init__(self, row: Account, is_current: bool) -> None:
        self._row = row
        self._current = row.epoch if is_current else None
        # Those of this transaction, which would be given out again if it failed.
        self.given: set[int] = set()

    def next(self, series: Series) -> int:
        row = self._row
        if row.epoch != self._current:
            self._enter(epochs.current(at_least=row.epoch))
        counter = row.leaves[series] if series < len(row.leaves) else 0
        leaf = leaf_at(row.epoch, series, counter)
        if counter >> COUNTER_BITS or not row.key.holds(leaf):
            self._enter(epochs.current(at_least=row.epoch + 1))
            return self.next(series)
        counters = dict(enumerate(row.leaves)) | {series: counter + 1}
        row.leaves = [counters.get(each, 0) for each in Series]
        self.given.add(leaf)
        return leaf

    def _enter(self, epoch: int) -> None:
        if epoch != self._row.epoch:
            self._row.epoch, self._row.leaves = epoch, []
        self._current = epoch
