"""Importing a file of any format. All of it is read and checked before anything is written."""

import sqlite3
from contextlib import closing
from pathlib import Path

from governance.export import document
from integrations.imports.archive import Archive
from integrations.imports.replay import Replay
from integrations.imports.report import Report
from integrations.imports.target import Target
from memory import accounts
from memory.accounts import Address
from memory.credentials import NAMESPACE_NAME
from memory.errors import Invalid
from memory.models import Namespace


def import_file(path: Path, namespace: str, report: Report, *, account: str | None, dry_run: bool) -> None:
    if not NAMESPACE_NAME.fullmatch(namespace):
        raise Invalid("namespace: use up to 64 letters, digits, dots, dashes and underscores, a letter or digit first.")
    # A database without a name is a temporary file, which SQLite removes.
    with path.open("rb") as file, closing(sqlite3.connect("")) as scratch:
        if not document.is_export(file.read(4096).decode("utf-8-sig", errors="replace")):
            raise Invalid("The file is not an export.")
        archive = Archive(file, scratch)
        target = Target(Address.of(_namespace(namespace, report, dry_run), account or archive.header.account))
        accounts.check_writable(target.row, target.row.generation)
        Replay(archive, target, report, dry_run).run()


def _namespace(name: str, report: Report, dry_run: bool) -> Namespace:
    if found := Namespace.objects.filter(name=name).first():
        return found
    report.say(f"The namespace {name} is new.")
    return Namespace(name=name) if dry_run else Namespace.objects.get_or_create(name=name)[0]
