"""What the service is asked about a history, in pieces that each fit one request."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from keepwell_client.results import Part
from keepwell_client.turns.history import Verdict

MESSAGE_CHARACTERS = 200_000
ITEMS_AT_ONCE = 10_000
# Escaped, these still fit a request's body beside the revisions and the turn's own message.
CHARACTERS_AT_ONCE = 400_000
SEARCHES_AT_ONCE = 200


@dataclass
class Batch:
    """Its items are named by their places in the whole."""

    items: dict[str, list[Part]] = field(default_factory=dict)
    said: dict[str, str] = field(default_factory=dict)
    searches: Sequence[str] = ()


class Inquiry:
    def __init__(self, parts: Collection[Part], said: Sequence[str] = (), searches: Sequence[str] = ()) -> None:
        self._parts = {f"p{place}": part for place, part in enumerate(parts)}
        self._said = {f"s{place}": text for place, text in enumerate(said)}
        self._searches = searches

    def batches(self) -> Iterator[Batch]:
        """At least one."""
        *full, last = self._projections()
        yield from full
        for start in range(0, len(self._searches) or 1, SEARCHES_AT_ONCE):
            last.searches = self._searches[start : start + SEARCHES_AT_ONCE]
            yield last
            last = Batch()

    def verdict(self, kept: Iterable[str]) -> Verdict:
        ids = set(kept)
        current = {part for id, part in self._parts.items() if id in ids}
        return Verdict(current, {text for id, text in self._said.items() if id not in ids})

    def _projections(self) -> Iterator[Batch]:
        batch, characters = Batch(), 0
        for id, item in (self._parts | self._said).items():
            size = 0 if isinstance(item, Part) else min(len(item), MESSAGE_CHARACTERS)
            if len(batch.items) + len(batch.said) == ITEMS_AT_ONCE or characters + size > CHARACTERS_AT_ONCE:
                yield batch
                batch, characters = Batch(), 0
            characters += size
            if isinstance(item, Part):
                batch.items[id] = [item]
            else:
                # The service takes neither more of a message nor half of a surrogate pair.
                batch.said[id] = item[:size].encode(errors="replace").decode()
        yield batch
