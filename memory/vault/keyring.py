"""A binary tree of keys that can lose any leaf for good, after Goldreich, Goldwasser and Micali."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

HEIGHT = 61
KEY_BYTES = 32
PACKED = struct.Struct(f">QB{KEY_BYTES}s")
SHA512 = hashes.SHA512()
# Below this height a derivation is kept only until this many further leaves have been read in order.
KEPT_FROM, WINDOW = 2, 1024


class Node(NamedTuple):
    """It stands for the 2 ** height leaves from `start` on."""

    start: int
    height: int
    key: bytes

    @property
    def end(self) -> int:
        return self.start + (1 << self.height)


def children(key: bytes) -> tuple[bytes, bytes]:
    both = HKDFExpand(SHA512, 2 * KEY_BYTES, b"keepwell/2/children").derive(key)
    return both[:KEY_BYTES], both[KEY_BYTES:]


class Keyring:
    """The fewest nodes that cover the leaves which are left. It never changes."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = tuple(nodes)
        self._starts = [node.start for node in self.nodes]
        self._derived: dict[int, tuple[int, tuple[bytes, bytes]]] = {}

    @classmethod
    def of(cls, root: bytes) -> "Keyring":
        return cls([Node(0, HEIGHT, root)])

    @classmethod
    def unpack(cls, data: bytes) -> "Keyring":
        return cls(map(Node._make, PACKED.iter_unpack(data)))

    def pack(self) -> bytes:
        return b"".join(PACKED.pack(*node) for node in self.nodes)

    def holds(self, leaf: int) -> bool:
        return self._above(leaf) is not None

    def key(self, leaf: int) -> bytes | None:
        node = self._above(leaf)
        return self._derive(node, leaf, 0) if node else None

    def under(self, start: int, height: int) -> "Keyring":
        """One subtree, of which nothing has been taken."""
        node = self._above(start)
        if node is None or node.height < height:
            raise ValueError("The keyring does not hold all of that subtree.")
        return Keyring([Node(start, height, self._derive(node, start, height))])

    def within(self, start: int, height: int) -> "Keyring":
        """What is left of one subtree."""
        if (node := self._above(start)) and node.height >= height:
            return self.under(start, height)
        return Keyring(node for node in self.nodes if start <= node.start < start + (1 << height))

    def without(self, starts: Iterable[int], height: int = 0) -> "Keyring":
        """Without these leaves, or without the whole subtrees of this height that begin at them."""
        going = sorted(set(starts))
        return Keyring(left for node in self.nodes for left in _without(node, going, height))

    def covers(self, other: "Keyring") -> bool:
        """Whether it holds every leaf that the other does."""
        return all((above := self._above(node.start)) and above.height >= node.height for node in other.nodes)

    def _above(self, leaf: int) -> Node | None:
        if at := bisect_right(self._starts, leaf):
            node = self.nodes[at - 1]
            if not (leaf - node.start) >> node.height:
                return node
        return None

    def _derive(self, node: Node, leaf: int, height: int) -> bytes:
        """The key at this height on the path from the node down to the leaf."""
        if height == node.height:
            return node.key
        parent = leaf >> (height + 1)
        slot = (parent if height >= KEPT_FROM else parent % (WINDOW >> (height + 1))) * 64 + height
        known = self._derived.get(slot)
        if known is None or known[0] != parent:
            known = self._derived[slot] = parent, children(self._derive(node, leaf, height + 1))
        return known[1][leaf >> height & 1]


def _without(node: Node, going: Sequence[int], height: int) -> Iterator[Node]:
    within = bisect_left(going, node.end) - bisect_right(going, node.start - (1 << height))
    if not within:
        yield node
    elif within << height < 1 << node.height:
        half = 1 << (node.height - 1)
        for start, key in zip((node.start, node.start + half), children(node.key), strict=True):
            yield from _without(Node(start, node.height - 1, key), going, height)
