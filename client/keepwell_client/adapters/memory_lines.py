"""A memory file's lines as memories, and the commits that turn one version of a file into another."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from keepwell_client.results import Json, Memory, Part

LABEL = "claude-memory"
# Blank lines, indentation and a bullet are kept beside a line's text, so that a forgotten text is known without them.
LINE = re.compile(r"(\s*(?:(?:[-*+]|#+|[0-9]{1,3}[.)])[ \t]+(?=\S))?)(\S.*)\n?")
LEAD_CHARACTERS = 100
SENTENCE_END = re.compile("[.!?\u2026\u061f\u06d4\u0964\u0965\u3002\uff01\uff1f]")


@dataclass(frozen=True)
class Line:
    path: str
    lead: str
    text: str
    # Any number between those of its neighbours, so that a new line changes no other.
    order: float = 0
    part: Part | None = None
    # The person has confirmed or corrected it.
    is_stated: bool = False

    @property
    def metadata(self) -> Json:
        return {"path": self.path, "lead": self.lead, "order": self.order}

    def change(self, action: str, **fields: object) -> Json:
        assert self.part
        return {"action": action, "memory": self.part.memory, "revision": self.part.revision, **fields}

    def moved(self, path: str) -> Json:
        return self.change("replace", metadata=replace(self, path=path).metadata)


def stored_line(memory: Memory) -> Line | None:
    match memory.metadata:
        case {"path": str(path), "lead": str(lead), "order": int(order) | float(order)}:
            part = Part(memory=memory.id, revision=memory.revision)
            return Line(path, lead, " ".join(memory.text.split("\n")), order, part, memory.trust != "automatic")
    return None


def lines_of(text: str, path: str) -> list[Line]:
    return [Line(path, lead[-LEAD_CHARACTERS:], rest.rstrip()) for lead, rest in LINE.findall(text.rstrip())]


def text_of(lines: list[Line]) -> str:
    return "".join(f"{line.lead}{line.text}\n" for line in lines)


def commits_for(old: list[Line], new: list[Line], labels: list[str]) -> list[Json]:
    """Forgets come first, so that none of them takes a line that the same change saves."""
    before = _matched(old, new)
    kept = set(before.values())
    commits = [line.change("forget") for line in old if line not in kept]
    for number, line in enumerate(_ordered(new, before)):
        fields = {"text": line.text, "trust": "automatic", "metadata": line.metadata}
        if (was := before.get(number)) is None:
            commits.append({"action": "save", "kind": "fact", "labels": labels, **fields})
        elif was.text != line.text:
            commits.append(was.change("replace", **fields))
        elif was.metadata != line.metadata:
            commits.append(was.change("replace", metadata=line.metadata))
    return commits


def remainders(old: list[Line], commits: list[Json]) -> list[Json]:
    """The commits that keep a sentence of a forgotten line. The forget blocks its sentences, so these go before it."""
    forgotten = {commit["memory"] for commit in commits if commit["action"] == "forget"}
    blocked = {each for line in old if line.part and line.part.memory in forgotten for each in _sentences(line.text)}
    return [commit for commit in commits if blocked & _sentences(commit.get("text", ""))]


def _sentences(text: str) -> set[tuple[str, ...]]:
    """Each as its words. One word, such as "Dr", is none, unless its script may have no spaces."""
    sentences = [tuple(re.findall(r"\w+", piece)) for piece in SENTENCE_END.split(text.casefold())]
    return {words for words in sentences if len(words) > 1 or not "".join(words).isascii()}


def _matched(old: list[Line], new: list[Line]) -> dict[int, Line]:
    """By its position, the old line that each new one is, or corrects."""
    before: dict[int, Line] = {}
    steps = SequenceMatcher(None, [line.text for line in old], [line.text for line in new], False).get_opcodes()
    for kind, start, end, to, _ in steps:
        if kind == "equal":
            before |= dict(enumerate(old[start:end], to))
    same = set(before.values())
    left = [line for line in old if line not in same]
    # A line that only moved must not be forgotten, or its text could never be saved again.
    for number, line in enumerate(new):
        if number not in before and (was := next((each for each in left if each.text == line.text), None)):
            before[number] = was
            left.remove(was)
    for kind, start, end, to, until in steps:
        gone = [line for line in old[start:end] if line in left] if kind == "replace" else []
        come = [number for number in range(to, until) if number not in before]
        # Where lines went as well, nothing says which was corrected, and a correction would keep its text in history.
        if len(gone) <= len(come):
            before |= {n: was for was, n in zip(gone, come, strict=False) if not _only_drops_words(was, new[n])}
    return before


def _only_drops_words(old: Line, new: Line) -> bool:
    return set(re.findall(r"\w+", new.text.casefold())) < set(re.findall(r"\w+", old.text.casefold()))


def _ordered(new: list[Line], before: dict[int, Line]) -> list[Line]:
    fixed: dict[int, float] = {}
    last = float("-inf")
    for number in sorted(before):
        # Closer than this, there would soon be no number between them.
        if before[number].order > last + 1e-6:
            last = fixed[number] = before[number].order
    orders: list[float] = []
    for number in range(len(new)):
        following = next((each for each in fixed if each >= number), None)
        if following is None:
            orders.append(orders[-1] + 1 if orders else 0)
        elif following == number or not orders:
            orders.append(fixed[following] - (following - number))
        else:
            orders.append(orders[-1] + (fixed[following] - orders[-1]) / (following - number + 1))
    return [replace(line, order=order) for line, order in zip(new, orders, strict=True)]
