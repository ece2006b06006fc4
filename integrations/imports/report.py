"""What an import did with each row. It is counted and passed on, never collected, and it quotes no content."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from memory.base.errors import KeyReused, Muted, PartitionErased, Refusal, ValueForgotten


class Result(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    PRESENT = "already there"
    SKIPPED = "skipped"
    REJECTED = "rejected"


class Verdict(NamedTuple):
    result: Result
    cause: str = ""

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        """What was taken back here is skipped, as it should be. Anything else is a fault of the row."""
        if isinstance(refusal, PartitionErased):
            return cls(*ERASED)
        if isinstance(refusal, Muted):
            return cls(*MUTED)
        if isinstance(refusal, ValueForgotten):
            return cls(*FORGOTTEN)
        if isinstance(refusal, KeyReused):
            return cls(*CHANGED)
        return cls(Result.REJECTED, refusal.detail)


PRESENT = Verdict(Result.PRESENT)
ERASED = Verdict(Result.SKIPPED, "the account was erased, and this is not known to be newer.")
FORGOTTEN = Verdict(Result.SKIPPED, "it was forgotten here.")
MUTED = Verdict(Result.SKIPPED, "its subject is muted here.")
CHANGED = Verdict(Result.SKIPPED, "it was changed here.")


@dataclass
class Report:
    say: Callable[[str], None]
    # Called with the steps that are done and the steps that there are.
    # A step is a row, a conversation, a revision or a mute.
    progress: Callable[[int, int], None] = lambda done, total: None
    # Likewise with bytes, while the files are read through before anything is written.
    checking: Callable[[int, int], None] = lambda done, total: None
    done: int = 0
    total: int = 0
    counts: Counter[Result] = field(default_factory=Counter)
    # Why a whole file was not imported, though others were.
    unfinished: str = ""

    def add(self, place: str, verdict: Verdict) -> None:
        self.counts[verdict.result] += 1
        if verdict.cause:
            self.say(f"{place}: {verdict.result}: {verdict.cause}")
        self.advance()

    def advance(self) -> None:
        self.done += 1
        self.progress(self.done, self.total)

    @property
    def summary(self) -> str:
        return ", ".join(f"{self.counts[result]:,} {result}" for result in Result)
