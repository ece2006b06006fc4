"""Plain-text notes: a memory on each line, or in each paragraph that was wrapped."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, Raw
from memory.base.errors import Invalid

NOTES_CHARACTERS = 10 * 2**20
LINE_END = re.compile(r"\r\n?|\n")
MARKER = re.compile(r"(?:[-*+•◦▪–]|\d{1,3}[.)])\s+")
ENDED = re.compile(r"[.!?…。！？:][\"'’”)\]]*$")
# No editor wraps a line that is shorter.
WRAPPED_FROM = 40


def recognises(head: Head) -> bool:
    return head.suffix in (".txt", ".text") and not head.is_json


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    numbered = enumerate(map(str.strip, LINE_END.split(whole(file))), 1)
    for _, paragraph in groupby(numbered, lambda each: has_words(each[1])):
        for number, text in statements([each for each in paragraph if has_words(each[1])]):
            yield Raw(f"line {number}", [("text", text)])


def whole(file: TextIO) -> str:
    if len(text := file.read(NOTES_CHARACTERS + 1)) > NOTES_CHARACTERS:
        raise Invalid(f"A file of notes may have {NOTES_CHARACTERS // 2**20} MB: divide it.")
    return text


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def statements(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Of a paragraph's numbered lines. Each is one, unless it goes on with the sentence of the line before."""
    found: list[tuple[int, list[str]]] = []
    is_prose = bool(lines and ENDED.search(lines[-1][1]))
    for number, line in lines:
        before = found[-1][1] if found else [""]
        is_open = len(before[-1]) >= WRAPPED_FROM and not ENDED.search(before[-1])
        if marker := MARKER.match(line):
            found.append((number, [line[marker.end() :]]))
        elif is_open and (is_prose or (line[0].islower() and not before[0][0].islower())):
            before.append(line)
        else:
            found.append((number, [line]))
    return [(number, " ".join(pieces)) for number, pieces in found]


FORMAT = Format(recognises, read, is_notes=True)
