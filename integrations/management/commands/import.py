import codecs
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from integrations.imports.choosing import NAMES
from integrations.imports.dates import Dates
from integrations.imports.foreign import Options
from integrations.imports.importing import import_file
from integrations.imports.names import trimmed
from integrations.imports.report import Report, Result
from memory.base.values import validated
from memory.commits.requests import ForAccount

LARGE_BYTES = 2**20


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ArgumentTypeError("must be a name such as UTC or Europe/Lisbon") from None


def encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ArgumentTypeError("must be a name such as cp1252 or utf-16") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


class Command(BaseCommand):
    help = "Bring in an export, another product's memories or conversations, CSV or notes. Safe to run again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="A file, a .zip, a .gz or a folder.")
        parser.add_argument("--namespace", required=True, metavar="NAME", help="It is created if it is new.")
        parser.add_argument("--account", metavar="NAME", help="Whose it is, if the file or a row does not say.")
        parser.add_argument("--format", choices=NAMES, metavar="NAME", help=f"If not recognised: {', '.join(NAMES)}.")
        parser.add_argument("--owner", metavar="ID", help="Of several people in a file, the one to import.")
        parser.add_argument("--dry-run", action="store_true", help="Only say what would happen.")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], help="How to read a date such as 01/02/2026.")
        parser.add_argument("--timezone", type=time_zone, metavar="ZONE", help="For times without an offset.")
        parser.add_argument("--encoding", type=encoding, default="utf-8", metavar="NAME", help="By default, UTF-8.")

    def handle(self, *args: Any, file: Path, namespace: str, account: str | None, dry_run: bool, **given: Any) -> None:
        if account is not None:
            validated(ForAccount.model_validate, {"account": account})
            if trimmed(account) != account:
                self.stdout.write("--account has spaces around it, and so names another account than it would without.")
        dates = Dates(given["date_order"], given["timezone"])
        options = Options(account, dry_run, dates, given["encoding"], given["format"], given["owner"])
        if file.exists() and not (file.is_file() or file.is_dir()):
            raise CommandError(f"{file} is not a plain file, and an import must read it twice.")
        progress = Progress()
        report = Report(lambda line: tqdm.write(line), progress.show, progress.show_checking)
        try:
            import_file(file, namespace, options, report)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        finally:
            progress.close()
        self.stdout.write(f"Dry run, nothing was written: {report.summary}." if dry_run else f"{report.summary}.")
        if report.unfinished:
            raise CommandError(report.unfinished)
        if report.counts[Result.REJECTED]:
            raise CommandError("Some rows were rejected: mend them and run the import again.")


class Progress:
    """Bars on standard error: one while a large file is checked, and one once it has passed."""

    def __init__(self) -> None:
        self._bars: dict[str, tqdm[Any]] = {}

    def show_checking(self, done: int, total: int) -> None:
        if total > LARGE_BYTES:
            self._show("Checking", done, total, unit="B", unit_scale=True)

    def show(self, done: int, total: int) -> None:
        self._show("Importing", done, total, unit=" records")

    def _show(self, name: str, done: int, total: int, **style: Any) -> None:
        if name not in self._bars:
            self.close()
            self._bars[name] = tqdm(total=total, desc=name, mininterval=0.5, **style)
        self._bars[name].update(done - self._bars[name].n)

    def close(self) -> None:
        for bar in self._bars.values():
            bar.close()
