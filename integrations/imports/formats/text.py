"""Plain-text notes: a memory on each line, in each paragraph that was wrapped, or in each question with its answer."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TextIO, TypeVar

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, Raw
from memory.base.errors import Invalid
from memory.language.sentences import split

NOTES_CHARACTERS = 10 * 2**20
# A quarter of a default context, which leaves room for headings and for other memories.
PIECE_CHARACTERS = 1000
LINE_END = re.compile(r"\r\n?|\n")
MARKER = re.compile(r"(?:[-*+•◦▪–]|\d{1,3}[.)])\s+")
NUMBER = re.compile(r"\d{1,9}[.)] ")
NEXT_STEP = re.compile(rf"\n(?={NUMBER.pattern})")
ENDED = re.compile(r"[.!?…。！？؟:][\"'’”)\]]*$")
QUESTION_MARKS = ("?", "？", "؟")
COLONS = (":", "：")
QUESTION = re.compile(r"(?:Q|Question) ?\d*[:：]", re.IGNORECASE)
ANSWER = re.compile(r"(?:A|Answer) ?\d*[:：]", re.IGNORECASE)
# A heading that would tell a memory nothing.
GENERIC = re.compile(r"(?:(?:my|user|saved|auto|long.term) )*(?:notes?|memory|memories|claude|agents)(?: index|\.md)?")
# After a line that is shorter, only a word in small letters shows that the sentence goes on.
WRAPPED_FROM = 40

Other = TypeVar("Other")


class Note(NamedTuple):
    line: int
    text: str
    # The headings, leading lines and bullets that it stands under, from the outermost.
    under: list[str]
    # Why it is no memory.
    left_out: str = ""
    # Whether it is the first of its paragraph.
    opens: bool = False
    # The bullet or the number that stood before it.
    marker: str = ""
    # The question that it answers, or the line that introduces its steps.
    opening: str = ""


def recognises(head: Head) -> bool:
    return head.suffix in (".txt", ".text") and not head.is_json


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    numbered = enumerate(map(str.strip, LINE_END.split(whole(file))), 1)
    paragraphs = (list(lines) for is_text, lines in groupby(numbered, lambda each: has_words(each[1])) if is_text)
    for note in answered(note for lines in paragraphs for note in statements(lines)):
        for text, pieces in divided(note):
            yield Raw(f"line {note.line}", [("text", text)], pieces=pieces if note.opening else ())


def whole(file: TextIO) -> str:
    if len(text := file.read(NOTES_CHARACTERS + 1)) > NOTES_CHARACTERS:
        raise Invalid(f"A file of notes may have {NOTES_CHARACTERS // 2**20} MB: divide it.")
    return text


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def is_telling(heading: str) -> bool:
    return bool(name := heading.rstrip(" :：").lower()) and not GENERIC.fullmatch(name)


def asks(text: str) -> bool:
    return bool(text.endswith(QUESTION_MARKS) or QUESTION.match(text)) and not ANSWER.match(text)


def statements(lines: list[tuple[int, str]]) -> list[Note]:
    """Of a paragraph's numbered lines. Each is one, unless it goes on with the sentence of the line before."""
    found: list[tuple[int, str, list[str]]] = []
    is_prose = bool(lines and ENDED.search(lines[-1][1]))
    for number, line in lines:
        if marker := MARKER.match(line):
            found.append((number, f"{marker[0].strip()} ", [line[marker.end() :]]))
        elif found and _goes_on(found[-1][2], line, is_prose):
            found[-1][2].append(line)
        else:
            found.append((number, "", [line]))
    return [
        Note(number, " ".join(pieces), [], opens=not n, marker=marker)
        for n, (number, marker, pieces) in enumerate(found)
    ]


def _goes_on(before: list[str], line: str, is_prose: bool) -> bool:
    if ENDED.search(before[-1]) or QUESTION.match(line) or ANSWER.match(line):
        return False
    # Notes that all begin with a small letter and have no stops are a list.
    is_continued = line[0].islower() and (is_prose or not before[0][0].islower())
    if len(before[-1]) >= WRAPPED_FROM:
        return is_prose or is_continued
    word = line.split()[0]
    return is_continued and word.islower() and not word.endswith(COLONS)


def answered(blocks: Iterable[Note | Other]) -> Iterator[Note | Other]:
    """With each question and the lines that answer it as one note, and so each lead-in and its numbered lines."""
    groups: list[list[Note] | Other] = []
    group: list[Note] = []
    for block in blocks:
        if not isinstance(block, Note):
            groups.append(block)
            group = []
        elif block.left_out:
            groups.append([block])
            # It may have been the answer, which the next paragraph is not.
            group = [] if block.opens else group
        elif group and _belongs(block, group):
            group.append(block)
        else:
            groups.append(group := [block])
    return (_joined(*each) if isinstance(each, list) else each for each in groups)


def _belongs(note: Note, group: list[Note]) -> bool:
    first, is_begun = group[0], len(group) > 1
    if note.under != first.under or QUESTION.match(note.text):
        return False
    if not asks(first.text):
        is_title = first.opens and not ENDED.search(first.text) and (is_begun or not note.opens)
        leads = not first.marker and (is_title or first.text.endswith(COLONS)) and is_telling(first.text)
        starts_again = is_begun and note.marker[:-2] == "1"
        return leads and bool(NUMBER.match(note.marker)) and not starts_again
    if ANSWER.match(note.text):
        return True
    if note.marker and first.marker:
        return False
    if note.opens:
        return not is_begun and first.text.endswith(QUESTION_MARKS) and not asks(note.text)
    return not asks(note.text) or bool(QUESTION.match(first.text))


def _joined(first: Note, *rest: Note) -> Note:
    lines = (note.text if first.marker else note.marker + note.text for note in rest)
    return first._replace(opening=first.text, text="\n".join(lines)) if rest else first


def divided(note: Note) -> Iterator[tuple[str, list[str]]]:
    """Its text, or parts that fit a context, each with the pieces that it was put together from, its own words last."""
    fits = len(note.text) <= PIECE_CHARACTERS
    for step in [note.text] if fits else NEXT_STEP.split(note.text):
        number = found[0] if not fits and (found := NUMBER.match(step)) else ""
        for part in _packed(step.removeprefix(number)):
            text = f"{note.opening} {number}{part}" if note.opening else number + part
            lines = [_unmarked(line.strip()) for line in (note.opening, *part.split("\n")) if has_words(line)]
            # An answer such as "No." says nothing without its question.
            yield text, [*lines, text if asks(note.opening) else part]


def _unmarked(line: str) -> str:
    for mark in (MARKER, QUESTION, ANSWER):
        if found := mark.match(line):
            line = line[found.end() :].strip() or line
    return line


def _packed(text: str) -> Iterator[str]:
    """As many whole sentences in each as fit."""
    part = ""
    for sentence in split(text) if len(text) > PIECE_CHARACTERS else [text]:
        if part and len(part) + len(sentence.rstrip()) > PIECE_CHARACTERS:
            yield part.rstrip()
            part = ""
        part += sentence
    yield part.rstrip()


FORMAT = Format(recognises, read, is_notes=True)
