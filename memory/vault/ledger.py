"""Where the ledger lies in the vault: immutable entries, numbered from 1 without gaps."""

from memory.base.errors import Unavailable
from memory.vault.keys import LOOKUP_KEY
from memory.vault.stores import Store

VOIDED = "voided/"


def entry_name(number: int) -> str:
    return f"ledger/{number:012}"


def read(store: Store, number: int) -> bytes | None:
    stored = store.get(entry_name(number))
    return stored.data if stored else None


def append(store: Store, entry: bytes, after: int) -> int:
    """Write an entry under the first free number past `after`, which is known to be taken, and return that number."""
    # An unmounted or replaced vault would take the entry, and lose it.
    if store.get(entry_name(after) if after else LOOKUP_KEY) is None:
        raise Unavailable("The vault's ledger is missing or older than the database.")
    number = after + 1
    while not store.create(entry_name(number), entry):
        # After a restore thousands of numbers may be taken, so they are passed over in growing steps.
        step = 1
        while store.get(entry_name(number + step)):
            number, step = number + step, step * 2
        number += 1
    return number


def mark_void(store: Store, number: int) -> None:
    """The entry's transaction failed, and something else was decided since. An older backup cannot tell that."""
    store.create(f"{VOIDED}{number:012}", b"")


def is_marked_void(store: Store, number: int) -> bool:
    return store.get(f"{VOIDED}{number:012}") is not None
