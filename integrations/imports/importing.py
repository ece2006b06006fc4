"""Importing a file of any format. All of it is read and checked before anything is written."""

import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO, cast

from integrations.imports.archive import Archive
from integrations.imports.choosing import EXPORT, Chosen, choose
from integrations.imports.files import File, check_size, files_at
from integrations.imports.foreign import ForeignImport, Options
from integrations.imports.reading import Reading
from integrations.imports.replay import Replay
from integrations.imports.report import Report
from integrations.imports.scratch_copy import scratch_copy
from integrations.imports.target import ACTOR, Target
from memory.access import accounts
from memory.access.accounts import Address
from memory.access.credentials import check_namespace_name, ensure_namespace
from memory.access.policy import policy_of
from memory.base.errors import Invalid
from memory.models import Namespace

NAMES_SHOWN = 5
NOT_LEARNING = (
    "Conversations go to learning, and the namespace {} does not learn, so none was imported. Set its `learning` to "
    "`shadow` or `automatic`, with PATCH /namespace or on the console's Policy page, and run the import again."
)


def import_file(path: Path, namespace: str, options: Options, report: Report) -> None:
    check_namespace_name(namespace)
    with ExitStack() as stack:
        # A database without a name is a temporary file, which SQLite removes.
        scratch = stack.enter_context(closing(sqlite3.connect("")))
        scratch.execute("PRAGMA cache_size = -256")
        files = files_at(path, stack)
        chosen = choose(files, options.format, options.encoding, stack)
        size = check_size([each.file for each in chosen])
        if any(each.name == EXPORT for each in chosen):
            _tell_of_the_rest(files, chosen, report)
            _import_export(Archive(_only_export(chosen, stack), scratch), namespace, options, report)
            return
        reading = Reading(_without_what_cannot_be_learned(chosen, namespace, report), options)
        try:
            reading.check(report, size)
        except Invalid as fault:
            raise Invalid(f"{fault.detail} Nothing was imported.") from None
        if len(files) > 1 or not chosen[0].is_plain_rows:
            counts = Counter(each.name for each in reading.chosen)
            report.say(f"Read as {', '.join(f'{name} ({n} files)' if n > 1 else name for name, n in counts.items())}.")
        _tell_of_the_rest(files, chosen, report)
        owner = _namespace(namespace, report, options.dry_run)
        ForeignImport(owner, options, report, scratch).run(reading.entries())


def _only_export(chosen: list[Chosen], stack: ExitStack) -> BinaryIO:
    if len(chosen) > 1:
        raise Invalid("It holds an export of Keepwell's beside other files to import: import each by itself.")
    file = chosen[0].file
    stream = stack.enter_context(file.open())
    # An export is read out of order, and each step back in a packed file would unpack it from its start.
    return stack.enter_context(scratch_copy(stream)) if file.is_packed else cast(BinaryIO, stream)


def _import_export(archive: Archive, namespace: str, options: Options, report: Report) -> None:
    owner = _namespace(namespace, report, options.dry_run)
    target = Target(Address.of(owner, options.account or archive.header.account))
    accounts.check_writable(target.row, target.row.generation)
    Replay(archive, target, report, options.dry_run).run()


def _without_what_cannot_be_learned(chosen: list[Chosen], namespace: str, report: Report) -> list[Chosen]:
    memories = [each for each in chosen if not each.format.is_conversations]
    if memories == chosen or policy_of(_find(namespace) or Namespace()).learning != "disabled":
        return chosen
    if not memories:
        raise Invalid(NOT_LEARNING.format(namespace))
    report.unfinished = NOT_LEARNING.format(namespace)
    return memories


def _tell_of_the_rest(files: list[File], chosen: list[Chosen], report: Report) -> None:
    read = {each.file for each in chosen}
    # One .zip within another was looked into, unless some file beside it was chosen.
    is_nested = not read <= set(files)
    if rest := [file.name for file in files if file not in read and not (is_nested and file.path.suffix == ".zip")]:
        more = f" and {len(rest) - NAMES_SHOWN:,} more" if len(rest) > NAMES_SHOWN else ""
        report.say(f"These files are not read: {', '.join(rest[:NAMES_SHOWN])}{more}.")


def _find(name: str) -> Namespace | None:
    return Namespace.objects.filter(name=name).first()


def _namespace(name: str, report: Report, dry_run: bool) -> Namespace:
    found = _find(name)
    if found is None:
        report.say(f"The namespace {name} is new.")
    return Namespace(name=name) if dry_run and not found else ensure_namespace(name, ACTOR)[0]
