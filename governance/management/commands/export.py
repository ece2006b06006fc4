import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from governance.export.streaming import export_account
from governance.management.actions import ACTOR, an_account, note_if_empty
from memory.access.accounts import Address


class Command(BaseCommand):
    help = "Write all that is held about an account, as checksummed JSON."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--namespace", required=True, metavar="NAME")
        parser.add_argument("--account", required=True, metavar="NAME")
        parser.add_argument("--output", type=Path, metavar="FILE", help="By default, standard output.")

    def handle(self, *args: Any, namespace: str, account: str, output: Path | None, **options: Any) -> None:
        address = Address.named(namespace, an_account(account))
        try:
            with closing(export_account(address, ACTOR)) as chunks:
                if output is None:
                    sys.stdout.buffer.writelines(chunks)
                    sys.stdout.buffer.flush()
                else:
                    _write_whole(output.resolve(), chunks)
        except OSError as error:
            raise CommandError(f"Cannot write {output or 'the export'}: {error.strerror}.") from None
        if note := note_if_empty(address):
            self.stderr.write(note)


def _write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """The file appears complete or not at all, and only its owner can read it."""
    if path.exists() and not path.is_file():
        raise CommandError(f"{path} is not a file: name one, or leave --output out to write to standard output.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".keepwell-export-") as folder:
        draft = Path(folder, "export")
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
