"""How the leaves of an account's keyring are numbered: an epoch, a series and a counter, from the highest bit down."""

from enum import IntEnum

COUNTER_BITS = 26
SERIES_BITS = 3
# The leaves of one part, which is the unit in which the vault keeps a keyring.
PART_HEIGHT = 10
# That of the account's own row. No epoch is 0.
OWN_LEAF = 0


class Series(IntEnum):
    """Rows that die at about the same age lie together, so that few nodes cover those that are left."""

    # Only a ledger entry retires these. The trigger knows them by this number.
    LASTING = 0
    TURNS = 1
    RUNS = 2
    LEARNING = 3


def leaf_at(epoch: int, series: Series, counter: int) -> int:
    return (epoch << SERIES_BITS | series) << COUNTER_BITS | counter


def part_of(leaf: int) -> int:
    return leaf >> PART_HEIGHT


def series_of(leaf: int) -> int:
    return (leaf >> COUNTER_BITS) % (1 << SERIES_BITS)
