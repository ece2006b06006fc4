"""What ranking knows of an account's memories, by position. It reads no database."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count, groupby
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from memory.language import topics
from memory.language.classifiers.linear import Numbers
from memory.language.escaping import quoted
from memory.models import Kind, Role, Trust
from memory.recall.arrays import Arrays, apart, together
from memory.recall.postings import JoinedPostings, Positions, Postings

Mask = NDArray[np.bool_]
KINDS = {kind: code for code, kind in enumerate(Kind.values)}
TRUSTS = {trust: rank for rank, trust in enumerate(Trust.values)}
NO_THREAD = -1
COLUMNS = {
    "active": "?",
    "kind": "i1",
    "trust": "i1",
    # Seconds since 1970. `ends` is also when a part that it depends on expires.
    "starts": "f8",
    "ends": "f8",
    "said": "f8",
    "length": "f4",
    "thread": "i4",
    # The fingerprint of its first term, which in a transcript is the speaker.
    "lead": "i8",
    "asks": "?",
    "pinned": "?",
    "reply": "?",
    # Whether the embedder can read its script, and whether the classifiers know its language.
    "read": "?",
    "understood": "?",
    # Of its text in a context.
    "characters": "i4",
    # Likewise of the name of the shared account that it is from. 0 if it is the account's own.
    "name_characters": "i2",
    "labelled": "?",
}
BLANK = (False, -1, -1, -np.inf, np.inf, 0, 0, NO_THREAD, 0, False, False, False, False, False, 0, 0, False)
QUESTION_MARK = re.compile("[?？؟]")


class Entry(NamedTuple):
    """An active memory."""

    text: str
    terms: list[str]
    kind: str
    said: float
    trust: str = Trust.EXPLICIT
    starts: float | None = None
    ends: float | None = None
    thread: str | None = None
    labels: Sequence[str] = ()
    parts: Sequence[int] = ()
    links: Sequence[int] = ()
    pinned: bool = False
    role: str = ""
    # The terms of its labels, metadata and thread.
    beside: Sequence[str] = ()
    shared_in: str = ""


def fingerprint(text: str) -> int:
    """Unlike `hash`, it is the same in every process."""
    return int.from_bytes(hashlib.blake2s(text.encode(), digest_size=8).digest(), signed=True)


def beside_the_text(*details: Any) -> str:
    """Labels, metadata and the like as one text, with a line for each name and value in them."""
    lines, left = [], list(details)
    while left:
        each = left.pop()
        if isinstance(each, dict | list):
            left += [*each, *each.values()] if isinstance(each, dict) else each
        elif each is not None and each != "":
            lines.append(str(each))
    return "\n".join(lines).replace("_", " ")


class Edges:
    """Pairs of positions that one end states and that lead both ways."""

    def __init__(self) -> None:
        self._stated: dict[int, Sequence[int]] = {}
        self._named_by: dict[int, set[int]] = {}
        self.count = 0

    def put(self, position: int, others: Sequence[int]) -> None:
        for other in self._stated.pop(position, ()):
            self._named_by[other].discard(position)
            self.count -= 1
        if others:
            self._stated[position] = others = tuple(set(others))
            self.count += len(others)
            for other in others:
                self._named_by.setdefault(other, set()).add(position)

    def put_arrays(self, arrays: Arrays) -> None:
        for position, pairs in groupby(arrays["pairs"].tolist(), itemgetter(0)):
            self.put(position, [other for _, other in pairs])

    def arrays(self) -> Arrays:
        return {"pairs": np.array([(at, other) for at, others in self._stated.items() for other in others], np.intc)}

    def of(self, position: int) -> list[int]:
        return sorted({*self._stated.get(position, ()), *self._named_by.get(position, ())})


class Corpus:
    # Memories that it stands for and does not hold, and how many of those have each of a query's terms.
    unseen = 0
    unseen_holders: Mapping[str, int] = {}

    def __init__(self) -> None:
        self.size = 0
        self.terms, self.labels, self.beside = Postings(), Postings(), Postings()
        self.derivations, self.links = Edges(), Edges()
        self._columns = {name: np.zeros(0, dtype) for name, dtype in COLUMNS.items()}
        self._chances = np.zeros((len(topics.LABELS), 0), np.uint8)
        # The number of each thread, by its fingerprint.
        self._threads: dict[int, int] = {}
        self._thread_numbers = count()
        # The thread and the position of each episode that has a thread, as one number, in order.
        self._line = np.zeros(0, np.int64)

    @classmethod
    def of(cls, arrays: Arrays) -> Self:
        corpus, parts = cls(), apart(arrays)
        corpus._columns = {name: parts["columns"][name] for name in COLUMNS}
        corpus.size = len(corpus._columns["active"])
        corpus._chances, corpus._line = parts["rest"]["chances"], parts["rest"]["line"]
        corpus.terms, corpus.labels, corpus.beside = (
            Postings.of(parts[name]) for name in ("terms", "labels", "beside")
        )
        corpus.derivations.put_arrays(parts["derivations"])
        corpus.links.put_arrays(parts["links"])
        corpus._threads = dict(parts["rest"]["threads"].tolist())
        corpus._thread_numbers = count(max(corpus._threads.values(), default=0) + 1)
        return corpus

    def arrays(self) -> Arrays:
        in_use = set(self["thread"].tolist())
        threads = np.array([each for each in self._threads.items() if each[1] in in_use], np.int64)
        return together(
            columns={name: self[name] for name in COLUMNS},
            rest={"chances": self.chances.T.copy(), "line": self._line, "threads": threads},
            terms=self.terms.arrays(),
            labels=self.labels.arrays(),
            beside=self.beside.arrays(),
            derivations=self.derivations.arrays(),
            links=self.links.arrays(),
        )

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    @property
    def own_size(self) -> int:
        """The positions from here on are of shared accounts."""
        return self.size

    @property
    def chances(self) -> topics.Chances:
        """A row for each position. It is a view, in which each label's chances lie together."""
        return self._chances[:, : self.size].T

    def chance(self, label: str) -> topics.Chances:
        return self._chances[topics.PLACES[label], : self.size]

    @property
    def nbytes(self) -> int:
        arrays = self._line.nbytes + self._chances.nbytes + sum(column.nbytes for column in self._columns.values())
        objects = 200 * len(self._threads) + 450 * (self.derivations.count + self.links.count)
        return 3000 + arrays + objects + self.terms.nbytes + self.labels.nbytes + self.beside.nbytes

    def put(self, size: int, entries: dict[int, Entry | None], vectors: Mapping[int, Numbers] = {}) -> None:
        """None stands for a memory that is no longer active."""
        if size > (room := len(self._columns["active"])):
            for (name, column), blank in zip(self._columns.items(), BLANK, strict=True):
                self._columns[name] = np.concatenate([column, np.full(size + size // 4 - room, blank, column.dtype)])
            self._chances = np.pad(self._chances, ((0, 0), (0, size + size // 4 - room)))
        self.size = size
        if not entries:
            return
        positions = np.array(list(entries))
        if len(leaving := self._keys(positions)):
            self._line = np.delete(self._line, np.searchsorted(self._line, leaving))
        rows = [self._row(entry) if entry else BLANK for entry in entries.values()]
        for column, values in zip(self._columns.values(), zip(*rows, strict=True), strict=True):
            column[positions] = values
        words, read = [entry.terms if entry else () for entry in entries.values()], self["read"][positions].tolist()
        usable = [vectors.get(position) if is_read else None for position, is_read in zip(entries, read, strict=True)]
        self._chances[:, positions] = topics.classify(words, usable).T
        if len(joining := self._keys(positions)):
            self._line = np.insert(self._line, np.searchsorted(self._line, joining), joining)
        self.terms.put(dict(zip(entries, words, strict=True)))
        # As `repr`, because a label may hold any character.
        self.labels.put({at: list(map(repr, entry.labels)) if entry else () for at, entry in entries.items()})
        self.beside.put({at: entry.beside if entry else () for at, entry in entries.items()})
        for position, entry in entries.items():
            self.derivations.put(position, entry.parts if entry else ())
            self.links.put(position, entry.links if entry else ())

    def _row(self, entry: Entry) -> tuple[Any, ...]:
        thread = NO_THREAD
        if entry.thread and entry.kind == "episode":
            thread = self._threads.setdefault(fingerprint(entry.thread), next(self._thread_numbers))
        return (
            True,
            KINDS[entry.kind],
            TRUSTS[entry.trust],
            -np.inf if entry.starts is None else entry.starts,
            np.inf if entry.ends is None else entry.ends,
            entry.said,
            len(entry.terms),
            thread,
            fingerprint(entry.terms[0]) if entry.terms else 0,
            QUESTION_MARK.search(entry.text) is not None,
            entry.pinned,
            entry.role == Role.ASSISTANT,
            topics.is_read(entry.text),
            # It decides only what may fill spare room, which nothing shared does.
            not entry.shared_in and topics.is_understood(entry.text),
            len(quoted(entry.text)),
            len(quoted(entry.shared_in)) if entry.shared_in else 0,
            bool(entry.labels),
        )

    def _keys(self, positions: Positions) -> NDArray[np.int64]:
        threads = self["thread"][positions].astype(np.int64)
        return np.sort((threads << 32 | positions)[threads != NO_THREAD])

    def line(self, among: Mask) -> Positions:
        """These memories' episodes, thread after thread, each in the order in which it was saved."""
        positions = self._line & 0xFFFFFFFF
        line: Positions = positions[among[positions]]
        return line

    def matching(
        self,
        at: float,
        kinds: Collection[str] = (),
        labels: Collection[str] = (),
        or_unlabelled: bool = False,
        ended: bool = False,
    ) -> Mask:
        mask: Mask = self["active"] & (self["starts"] <= at) & ((at < self["ends"]) | ended)
        for kind in KINDS.keys() - kinds if kinds else ():
            mask &= self["kind"] != KINDS[kind]
        common = mask & ~self["labelled"] if labels and or_unlabelled else None
        for label in labels:
            having, _ = self.labels.holders(repr(label), mask)
            mask = np.zeros(self.size, np.bool_)
            mask[having] = True
        return mask if common is None else mask | common


class Joined(Corpus):
    """For one ranking: an account's memories at their own positions, and after them some of shared accounts."""

    def __init__(self, own: Corpus, shared: Corpus, unseen: int, unseen_holders: Mapping[str, int]) -> None:
        self._own_size, self.size = own.size, own.size + shared.size
        self.unseen, self.unseen_holders = unseen, unseen_holders
        self.terms = JoinedPostings(own.terms, shared.terms, own.size)
        self.derivations, self.links, self._line = own.derivations, own.links, own._line
        self._columns = {name: np.concatenate([own[name], shared[name]]) for name in COLUMNS}
        self._chances = np.concatenate([own.chances.T, shared.chances.T], axis=1)

    @property
    def own_size(self) -> int:
        return self._own_size
