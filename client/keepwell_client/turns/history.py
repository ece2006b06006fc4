"""The host's history: which result answers which call, and what the service must be asked about it."""

from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, field

from keepwell_client.turns.entries import Entry, ToolCall, ToolResult
from keepwell_client.turns.marks import FILES, TOOLS, Mark, RevisionId


@dataclass(frozen=True)
class Verdict:
    """What the service said of a history."""

    current: Set[RevisionId] = frozenset()
    # The person's messages that hold a forgotten sentence.
    forgotten: Collection[str] = frozenset()


@dataclass
class History:
    entries: list[Entry]
    user_message: str | None
    # The tools that Keepwell answers in this turn.
    tools: Collection[str]
    # None until the turn has one.
    run: str | None = field(default=None, init=False)
    # The person's message that is being answered. It is never withheld, whatever it repeats.
    live: Entry | None = field(init=False)

    def __post_init__(self) -> None:
        self._pair()
        self.live = self._find_live()

    def belongs_to(self, run: str) -> None:
        self.run = run
        self.live = self._find_live()

    @property
    def revisions(self) -> set[RevisionId]:
        return set[RevisionId]().union(*(mark.depends_on or () for entry in self.entries for mark in _marks(entry)))

    @property
    def said(self) -> list[str]:
        """The person's earlier messages."""
        earlier = (entry.text for entry in self.entries if is_the_persons(entry) and entry is not self.live)
        return list(dict.fromkeys(filter(None, earlier)))

    @property
    def unchecked(self) -> Verdict:
        """For when the service cannot be asked: any revision may be outdated, and any earlier message forgotten."""
        return Verdict(forgotten=set(self.said))

    @property
    def searches(self) -> dict[str, Mark]:
        """The run's own, by the ids under which they are dispatched."""
        marks = (mark for entry in self.entries for mark in _marks(entry) if mark.run == self.run)
        return {mark.context: mark for mark in marks if mark.context and mark.depends_on}

    def is_to_memory(self, call: ToolCall) -> bool:
        """A host may have a memory tool of its own, whose results have no marks."""
        return call.name in self.tools or (call.name == FILES and bool(call.result and call.result.mark))

    def _find_live(self) -> Entry | None:
        """The host may have reworded the turn's message, or added one of its own since."""
        latest = None
        is_past = False
        for entry in reversed(self.entries):
            if is_the_persons(entry):
                if self.user_message and self.user_message in entry.text and not (is_past and latest):
                    return entry
                if is_past:
                    break
                latest = latest or entry
            is_past = is_past or (entry.by == "model" and not entry.calls) or self._is_of_another_run(entry)
        return latest

    def _is_of_another_run(self, entry: Entry) -> bool:
        return any(mark.run not in (None, self.run) for mark in _marks(entry))

    def _pair(self) -> None:
        """By order, as some servers reuse ids."""
        waiting: dict[str, list[ToolCall]] = {}
        for entry in self.entries:
            for result in entry.results:
                if calls := waiting.get(str(result.id)):
                    result.call = calls.pop(0)
                    result.call.result = result
                _read_trailer(result)
            for id in {str(call.id) for call in entry.calls}:
                waiting[id] = [call for call in entry.calls if str(call.id) == id]


def is_the_persons(entry: Entry) -> bool:
    """A note is the host's, whatever its role."""
    return entry.by == "person" and entry.mark is None


def _marks(entry: Entry) -> Iterator[Mark]:
    return filter(None, [entry.mark, *(result.mark for result in entry.results)])


def _read_trailer(result: ToolResult) -> None:
    if result.call is None or result.call.name in (*TOOLS, FILES):
        text, mark = Mark.split(result.text)
        if mark:
            result.text, result.replacement, result.mark = text, text, mark
