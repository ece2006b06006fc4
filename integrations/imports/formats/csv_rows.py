"""Rows in CSV, as spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple, TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, LeftOut, Raw, UnknownFormat
from integrations.imports.formats import markdown
from integrations.imports.json_records import lines
from integrations.imports.report import Result, Verdict
from integrations.imports.rows import field_named
from memory.base.errors import Invalid

SUFFIXES = (".csv", ".tsv")
CELL_CHARACTERS = 2**20
HEADER_WITHIN = 50
RULE = re.compile(r"[\s\-=_*|+:`]*")


class Header(NamedTuple):
    lines_above: int
    delimiter: str
    cells: list[str]
    fields: set[str]


def recognises(head: Head) -> bool:
    """Under another name it must not be notes, in which a heading or a table may well say "Memory" or "Content"."""
    start = head.text.splitlines()[:HEADER_WITHIN]
    header = None if head.is_json and head.suffix not in SUFFIXES else _find_header(start)
    if header is None or head.suffix in SUFFIXES:
        return header is not None
    line, names_more = start[header.lines_above], len(header.fields) > 1
    if head.suffix in markdown.SUFFIXES or (line.lstrip().startswith("|") and not names_more):
        is_only_a_table = all(each.lstrip()[:1] in ("", "#") or header.delimiter in each for each in start)
        is_named = names_more or "content" not in line.lower()
        return is_only_a_table and is_named and len(header.cells) > 1 and not markdown.BULLET.search(head.text)
    below = csv.reader(start[header.lines_above + 1 :], delimiter=header.delimiter, skipinitialspace=True)
    fits = [len(row) == len(header.cells) for row in below if row]
    if len(header.cells) == 1:
        return all(fits) and not (markdown.BULLET.search(head.text) or markdown.HEADING.match(line))
    return 2 * sum(fits) > len(fits) or (names_more and not markdown.BULLET.search(head.text))


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    csv.field_size_limit(CELL_CHARACTERS)
    rest = lines(file)
    head = list(islice(rest, HEADER_WITHIN))
    if (found := _find_header(head)) is None:
        raise UnknownFormat(f"Its first {HEADER_WITHIN} lines name no column `memory` or `text`.")
    above = found.lines_above
    rows = csv.reader(chain(head[above:], rest), delimiter=found.delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        header = _trimmed(next(rows))
        line = above + rows.line_num + 1
        for cells in rows:
            filled = _trimmed(cells)
            if filled != header and not all(map(RULE.fullmatch, filled)):
                if len(filled) <= len(header) <= len(cells):
                    yield Raw(f"line {line}", list(zip(header, map(str.strip, cells), strict=False)))
                else:
                    fault = f"it has {len(cells)} cells, and the header has {len(header)}. Check its quotes."
                    yield LeftOut(f"line {line}", Verdict(Result.REJECTED, fault))
            line = above + rows.line_num + 1
    except csv.Error:
        raise Invalid(f"line {line}: a quote in this row is not closed or not doubled, or a cell is huge.") from None


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _find_header(start: list[str]) -> Header | None:
    """The first line, with its delimiter, that names the text's column and the most others. Titles may be above it."""
    found = []
    for number, line in enumerate(start):
        for delimiter in ",;\t|":
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                fields = set(filter(None, map(field_named, cells)))
                if "text" in fields:
                    found.append(Header(number, delimiter, cells, fields))
    return max(found, key=_rank, default=None)


def _rank(header: Header) -> tuple[int, int, int, bool, str]:
    return len(header.fields), -header.lines_above, len(header.cells), header.delimiter == ",", header.delimiter


FORMAT = Format(recognises, read, names_accounts=True)
