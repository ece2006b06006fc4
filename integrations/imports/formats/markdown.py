"""Markdown notes. Each becomes a memory that begins with the headings and the bullets that it stands under."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, Raw, skipped
from integrations.imports.formats.markdown_notes import notes_of, why_left_out
from integrations.imports.formats.text import Note, divided, is_telling, whole
from integrations.imports.states import is_a_mark
from memory.base.errors import Invalid

SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
BULLET = re.compile(r"^ *[-*+] +[^\s|-]", re.MULTILINE)
HEADING = re.compile(r"^#{1,6} +\S", re.MULTILINE)
# The parser drops what is deeper. A list within a list takes two.
LEVELS = 100
CELLS = {"tags": "labels", "date": "observed_at", "created": "created_at", "updated": "updated_at"}

PARSER = MarkdownIt("js-default", {"html": True, "maxNesting": LEVELS}).use(front_matter_plugin)


def recognises(head: Head) -> bool:
    looks_so = head.suffix in ("", ".txt") and bool(HEADING.search(head.text) or BULLET.search(head.text))
    return (head.suffix in SUFFIXES or looks_so) and not head.is_json


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    return notes_in(whole(file))


def notes_in(text: str, within: str = "", title: str = "", cells: Mapping[str, Any] = {}) -> Iterator[Entry]:
    """`within` begins each note's place. The front matter may give another `title`, and more `cells`."""
    blocks, cells = _parse(text), dict(cells)
    if blocks and blocks[0].type == "front_matter":
        matter = _front_matter(blocks[0].content)
        if isinstance(matter, dict):
            title = next((name for name in map(matter.get, ("title", "name")) if isinstance(name, str)), title)
            read = (name for name in map(str, matter) if name in CELLS or is_a_mark(name))
            cells = {CELLS.get(name, name): matter[name] for name in read} | cells
            blocks = blocks[1:]
        else:
            # It is only text between two rules, and the first line of a file is the only place for front matter.
            blocks = _parse(text.replace("-", "*", len(text) - len(text.lstrip("-"))))
    for note in notes_of(blocks):
        yield from _entries(f"{within}line {note.line}", note._replace(under=[title, *note.under]), cells)


def _parse(text: str) -> list[SyntaxTreeNode]:
    tokens = PARSER.parse(text)
    if any(each.level >= LEVELS - 1 for token in tokens for each in (token, *(token.children or ()))):
        raise Invalid(f"The Markdown is nested deeper than {LEVELS // 2 - 1} levels.")
    if len(tokens) == 1 and tokens[0].type == "fence" and tokens[0].info.strip() in ("", "md", "markdown", "text"):
        # Asked for all that it remembers, a model answers with one block of code.
        return _parse("\n" + re.sub("(?m)^ *(?:```|~~~).*", "", tokens[0].content))
    return SyntaxTreeNode(tokens).children


def _front_matter(written: str) -> Any:
    """Models write colons in a description without the quotes that YAML wants, so a failure is tried line by line."""
    if isinstance(matter := _yaml(written), dict | list):
        return matter
    pairs = [each for each in map(_yaml, written.splitlines()) if isinstance(each, dict)]
    return {name: value for each in pairs for name, value in each.items()} or None


def _yaml(written: str) -> Any:
    try:
        # This loader makes only texts, lists and mappings. An alias could multiply them without end.
        has_alias = any(isinstance(token, yaml.AliasToken) for token in yaml.scan(written))
        return None if has_alias else yaml.load(written, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None


def _entries(place: str, note: Note, cells: dict[str, Any]) -> Iterator[Entry]:
    if cause := why_left_out(note):
        yield skipped(place, cause)
        return
    under = [each.rstrip(" :：") for each in note.under]
    context = list({each.lower(): each for each in under if is_telling(each)}.values())
    for text, pieces in divided(note):
        said = ": ".join([*context, text])
        yield Raw(place, [("text", said), *cells.items()], pieces=[*context, *pieces], may_move=bool(context))


FORMAT = Format(recognises, read, is_notes=True)
