"""Reading JSON and JSON Lines a record at a time. A parser's own message may quote content, so none is shown."""

import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple, TextIO

import ijson

from memory.base.errors import Invalid

CHUNK = 16 * 1024
RECORD_CHARACTERS = 128 * 2**20
LEVELS = 1000
STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# In place of a value that was not asked for.
PASSED = object()
# The path of each item of a list that is the whole document, and that of an object that is.
ITEMS, WHOLE = "[]", ""
NOT_A_NUMBER = "holds NaN or Infinity, which JSON does not allow."
BARE_NAN = re.compile(r"(?:^|[:,\[])\s*-?(?:NaN|Infinity)\s*(?:$|[,\]}])")
# Text that was cut inside an emoji has half of a surrogate pair, at which the parser fails or takes the next character.
ESCAPE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)
PAIR = len(r"\ud83d\ude00")


class Record(NamedTuple):
    place: str
    fields: dict[str, Any]
    # Why it cannot be read.
    fault: str = ""
    path: str = WHOLE


def records(file: TextIO, *lists: str) -> Iterator[Record]:
    """From JSON Lines, a list, or the lists of these names in an object. Several documents may follow each other."""
    listed = [f"{name}[]" for name in lists]
    start = file.read(CHUNK).lstrip()
    # An object that is spread over lines is no JSON Lines.
    is_document = start.startswith("[") or start.partition("\n")[0].strip() == "{" or _opens_with(file, listed)
    file.seek(0)
    return records_at(file, ITEMS, *listed) if is_document else _line_records(file)


def _opens_with(file: TextIO, paths: list[str]) -> bool:
    """Whether the file's first document has one of them."""
    file.seek(0)
    with suppress(Invalid):
        within_the_first = takewhile(lambda each: each[1] != WHOLE, islice(_walk(file, ()), 1, None))
        return any(path in paths for _, path, _ in within_the_first)
    return False


def records_at(file: TextIO, *paths: str) -> Iterator[Record]:
    """The values at paths such as `user`, `edges[]` or `agents[].blocks[]`, in the file's order."""
    found = (each for each in _walk(file, paths) if each[2] is not PASSED)
    for count, (line, path, value) in enumerate(found, 1):
        yield _record(f"line {line}, row {count}", value, path)


def outline(start: str) -> set[str]:
    """The paths that the start of a file has. Those within a list that is the whole document lose their `[].`."""
    found = set()
    with suppress(Invalid):
        for _, path, _ in _walk(io.StringIO(start), ()):
            found.add(path.removeprefix(f"{ITEMS}."))
    return found


def lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(RECORD_CHARACTERS + 1):
        if len(line) > RECORD_CHARACTERS:
            raise Invalid(f"A line is longer than {RECORD_CHARACTERS // 2**20} MB.")
        yield line


def _line_records(file: TextIO) -> Iterator[Record]:
    for number, line in enumerate(lines(file), 1):
        if line.strip():
            try:
                yield _record(f"line {number}", json.loads(line.strip().removesuffix(",")))
            except (ValueError, RecursionError):
                yield Record(f"line {number}", {}, "it is not valid JSON.")


def _record(place: str, value: Any, path: str = WHOLE) -> Record:
    is_object = isinstance(value, dict)
    return Record(place, value if is_object else {}, "" if is_object else "it is not a JSON object.", path)


class _Events:
    """A stream of the parser's events, which knows the line and the offset that it has reached."""

    def __init__(self, file: TextIO) -> None:
        self.line, self.offset, self.record_start = 1, 0, 0
        self.stream = self._parse(file)

    def _parse(self, file: TextIO) -> Iterator[tuple[str, Any]]:
        """The parser is fed no more than a line at a time, which tells where each event is."""
        found = ijson.sendable_list()
        parser = ijson.basic_parse_coro(found, multiple_values=True)
        piece = ""
        try:
            for piece in _pieces(file):
                self.offset += len(piece)
                if self.offset - self.record_start > RECORD_CHARACTERS:
                    raise Invalid(f"line {self.line}: a record is larger than {RECORD_CHARACTERS // 2**20} MB.")
                parser.send(piece.encode())
                yield from found
                found.clear()
                self.line += piece.endswith(("\n", "\r"))
            parser.close()
            yield from found
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            if isinstance(error, UnicodeDecodeError):
                raise
            yield from found
            cause = f"it {NOT_A_NUMBER}" if BARE_NAN.search(piece) else "the JSON is not valid here, or is cut short."
            raise Invalid(f"line {self.line}: {cause}") from None
        finally:
            with suppress(ijson.JSONError):
                parser.close()


def _pieces(file: TextIO) -> Iterator[str]:
    """Lines, or parts of a long one, with a replacement character for each half of a surrogate pair."""
    rest = ""
    while more := file.readline(CHUNK):
        piece, rest = rest + more, ""
        if len(more) == CHUNK and not more.endswith(("\n", "\r")):
            # What may be the start of an escape waits for its end.
            cut = len(piece) - PAIR
            if "\\" in piece[cut - PAIR :]:
                cut = min([cut, *(found.start() for found in ESCAPE.finditer(piece) if found.end() > cut)])
            piece, rest = piece[:cut], piece[cut:]
        yield _mended(piece)
    if rest:
        yield _mended(rest)


def _mended(piece: str) -> str:
    return ESCAPE.sub(lambda found: found[1] or "\ufffd", piece) if "\\u" in piece else piece


def _walk(file: TextIO, paths: Collection[str]) -> Iterator[tuple[int, str, Any]]:
    """The line and the path of each value, and the value itself if it is at one of `paths`."""
    events = _Events(file)
    # The paths of the objects and lists that are open, and that of the next value.
    within: list[str] = []
    path = WHOLE
    for event, value in events.stream:
        events.record_start = events.offset
        if event == "map_key":
            path = f"{within[-1]}.{value[:100]}".removeprefix(".")
        elif event in ("end_map", "end_array"):
            path = within.pop()
        elif path in paths and (path != WHOLE or event != "start_array"):
            yield events.line, path, _built(events, event, value)
        else:
            yield events.line, path, PASSED
            if event in ("start_map", "start_array"):
                within.append(path)
                _check_depth(events, len(within))
            if event == "start_array":
                path += ITEMS
                yield events.line, path, PASSED


def _built(events: _Events, first: str, scalar: Any) -> Any:
    builder, depth = ijson.ObjectBuilder(), 0
    for event, value in chain([(first, scalar)], events.stream):
        builder.event(event, float(value) if type(value) is Decimal else value)
        if step := STEPS.get(event):
            depth += step
            _check_depth(events, depth)
        if depth == 0:
            break
    return builder.value


def _check_depth(events: _Events, depth: int) -> None:
    if depth > LEVELS:
        raise Invalid(f"line {events.line}: the JSON is nested deeper than {LEVELS:,} levels.")
