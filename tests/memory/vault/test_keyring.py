"""The keyring alone, against a plain derivation of every key from the root."""

import hmac

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.vault.keyring import HEIGHT, Keyring, children
from memory.vault.leaves import PART_HEIGHT, Series, leaf_at

SEEDED = settings(max_examples=60, derandomize=True, database=None, deadline=None)
ROOT = bytes(range(32))
# Near each other, as an account's are, and anywhere at all.
LEAVES = st.one_of(st.integers(0, 70), st.integers(2**40 - 20, 2**40 + 20), st.integers(0, 2**HEIGHT - 1))
ROUNDS = st.lists(st.lists(LEAVES, max_size=8), max_size=5)


def from_the_root(leaf):
    """HKDF-Expand for one block is one HMAC."""
    key = ROOT
    for height in reversed(range(HEIGHT)):
        both = hmac.digest(key, b"keepwell/2/children\x01", "sha512")
        key = both[32:] if leaf >> height & 1 else both[:32]
    return key


def after(rounds):
    keyring = Keyring.of(ROOT)
    for leaves in rounds:
        keyring = Keyring.unpack(keyring.without(leaves).pack())
    return keyring, {leaf for leaves in rounds for leaf in leaves}


@SEEDED
@given(ROUNDS, st.lists(LEAVES, max_size=12))
def test_every_live_leaf_has_the_key_that_it_had(rounds, others):
    keyring, gone = after(rounds)

    for leaf in {*others, *(leaf ^ 1 for leaf in gone)} - gone:
        assert keyring.holds(leaf)
        assert keyring.key(leaf) == from_the_root(leaf)
    assert sum(1 << node.height for node in keyring.nodes) == 2**HEIGHT - len(gone)


@SEEDED
@given(ROUNDS)
def test_nothing_that_remains_leads_to_a_shredded_leaf(rounds):
    keyring, gone = after(rounds)

    for leaf in gone:
        path = [ROOT]
        for height in reversed(range(HEIGHT)):
            path.append(children(path[-1])[leaf >> height & 1])
        assert path[-1] == from_the_root(leaf)
        assert not any(key in keyring.pack() for key in path)
        assert (keyring.holds(leaf), keyring.key(leaf)) == (False, None)


@SEEDED
@given(ROUNDS)
def test_it_holds_the_fewest_nodes_whatever_the_order(rounds):
    keyring, gone = after(rounds)

    assert keyring.nodes == Keyring.of(ROOT).without(gone).nodes
    assert len(keyring.nodes) <= max(HEIGHT * len(gone), 1)
    places = {(node.start, node.height) for node in keyring.nodes}
    assert not any((start ^ 1 << height, height) in places for start, height in places)


@SEEDED
@given(ROUNDS, LEAVES)
def test_a_keyring_covers_those_that_come_of_it_and_no_earlier_one(rounds, leaf):
    keyring, gone = after(rounds)
    later = keyring.without([leaf])

    assert keyring.covers(later)
    assert later.covers(keyring) == (leaf in gone)


def test_a_part_is_largest_with_every_other_leaf_gone_and_tiny_when_they_die_in_order():
    start = leaf_at(1_800_000_000, Series.RUNS, 3 << PART_HEIGHT)
    part, leaves = Keyring.of(ROOT).under(start, PART_HEIGHT), range(start, start + 2**PART_HEIGHT)

    assert len(part.without(leaves[::2]).nodes) == 512
    assert max(len(part.without(leaves[:count]).nodes) for count in range(0, 1025, 31)) <= PART_HEIGHT
    assert part.without(leaves).nodes == ()
    assert part.key(start + 5) == from_the_root(start + 5)


def test_a_part_leaves_the_trunk_whole_and_cannot_be_taken_twice():
    trunk = Keyring.of(ROOT).without([1024], PART_HEIGHT)

    assert [trunk.holds(leaf) for leaf in (1023, 1024, 2047, 2048)] == [True, False, False, True]
    assert trunk.key(2048) == from_the_root(2048)
    with pytest.raises(ValueError, match="does not hold"):
        trunk.under(1024, PART_HEIGHT)
