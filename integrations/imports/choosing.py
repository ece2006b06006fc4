"""Choosing the format of a file, and the files to read of a .zip or a folder."""

from contextlib import ExitStack
from typing import NamedTuple

from governance.export import document
from integrations.imports.entries import Format, Head
from integrations.imports.files import File, files_in_zip
from integrations.imports.formats import FORMATS, csv_rows, json_rows, markdown
from memory.base.errors import Invalid

EXPORT = "keepwell"
NAMES = [EXPORT, *FORMATS]
KNOWN = f"The known formats are {', '.join(NAMES)}. To name one, pass --format."
HEAD_BYTES = 128 * 1024
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# The files of a .zip that are worth a look.
SUFFIXES = ("", ".af", ".txt", *JSON_SUFFIXES, *csv_rows.SUFFIXES, *markdown.SUFFIXES)


class Chosen(NamedTuple):
    file: File
    # That of its format.
    name: str

    @property
    def format(self) -> Format:
        return FORMATS[self.name]

    @property
    def is_plain_rows(self) -> bool:
        return self.format in (json_rows.FORMAT, csv_rows.FORMAT)


def choose(files: list[File], wanted: str | None, encoding: str, stack: ExitStack) -> list[Chosen]:
    if len(files) == 1 and files[0].path.suffix != ".zip":
        return [Chosen(files[0], wanted or _format_of_the_only(_head(files[0], encoding)))]
    chosen = _of_a_product(files, encoding)
    if not chosen:
        # An export may come as one .zip within another.
        files = [
            each for file in files for each in (files_in_zip(file, stack) if file.path.suffix == ".zip" else [file])
        ]
        chosen = _of_a_product(files, encoding)
    if not chosen or wanted:
        named = {each.file for each in chosen}
        others = _recognised([file for file in files if file not in named and file.path.suffix in SUFFIXES], encoding)
        if wanted:
            chosen = _only(wanted, chosen) or _only(wanted, others)
        else:
            # Beside rows, a README is not the person's notes.
            chosen = [each for each in others if each.name == EXPORT or not each.format.is_notes] or others
    if not chosen:
        raise Invalid(f"None of its files is of {f'the format {wanted}' if wanted else 'a known format'}. {KNOWN}")
    return chosen


def _only(name: str, chosen: list[Chosen]) -> list[Chosen]:
    return [each for each in chosen if FORMATS.get(each.name) is FORMATS.get(name)]


def _of_a_product(files: list[File], encoding: str) -> list[Chosen]:
    """One that has such a name and is not recognised is read all the same, so that its fault is told."""
    chosen, is_a_product = [], False
    for file in files:
        if names := [name for name, each in FORMATS.items() if any(map(file.path.match, each.file_names))]:
            name = _format_of(_head(file, encoding)) or names[0]
            chosen.append(Chosen(file, name))
            is_a_product |= name in names
    return chosen if is_a_product else []


def _recognised(files: list[File], encoding: str) -> list[Chosen]:
    return [Chosen(file, name) for file in files if (name := _format_of(_head(file, encoding)))]


def _head(file: File, encoding: str) -> Head:
    with file.open() as stream:
        start = stream.read(HEAD_BYTES)
    # Bytes that do not decode are told of when the file is read.
    return Head(file.path.suffix, start.decode(encoding, errors="replace"))


def _format_of(head: Head) -> str | None:
    if document.is_export(head.text[:4096]):
        return EXPORT
    return None if "\0" in head.text else next((name for name in FORMATS if FORMATS[name].recognises(head)), None)


def _format_of_the_only(head: Head) -> str:
    """If it only looks like JSON or CSV, their readers can tell what is wrong with it."""
    if not head.text.strip():
        raise Invalid("The file is empty.")
    if name := _format_of(head):
        return name
    if head.suffix in csv_rows.SUFFIXES:
        return "csv"
    if head.suffix in JSON_SUFFIXES or head.text.lstrip()[0] in "[{":
        return "mem0"
    if "\0" in head.text or "\ufffd" in head.text:
        raise Invalid(f"The file is of no known format, or needs an --encoding such as cp1252 or utf-16. {KNOWN}")
    raise Invalid(f"The file is of no known format: it is not JSON, and names no column `memory` or `text`. {KNOWN}")
