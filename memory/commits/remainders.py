"""Opening a row that a restore has brought back, and whose leaf may have been shredded since."""

from enum import Enum

from memory.models.handling import Encrypted


class Fate(Enum):
    WHOLE = "whole"
    # It lost some of its content, and the vault has the rest.
    CUT = "cut"
    GONE = "gone"


def recover(row: Encrypted) -> Fate:
    """A row that was cut takes its remainder, though only in this process."""
    stored = bytes(row.ciphertext)
    left = row.account_key.remainder(stored, row.place)
    if left is None:
        return Fate.GONE
    if left == stored:
        return Fate.WHOLE
    row.ciphertext = left
    return Fate.CUT


def adopt(row: Encrypted) -> None:
    """Store the remainder that it has taken. Unless a row holds that leaf, no later forget would retire it."""
    row.save(update_fields=["ciphertext"])  # type: ignore[misc]


def recover_for_good(row: Encrypted) -> Fate:
    """Call it with the account locked."""
    if (fate := recover(row)) is Fate.CUT:
        adopt(row)
    return fate
