from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from config import database
from governance.backup.making import back_up


class Command(BaseCommand):
    help = "Write the database, without the vault, to a file. Safe while serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="where to write it; an earlier backup there is replaced")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        back_up(file, database.programs())
        self.stdout.write(
            f"Wrote {file} ({file.stat().st_size:,} bytes).\n"
            f"It can be restored only with the vault at {settings.VAULT_URL} and the master key, which are not in it.\n"
            "Run `keepwell vault copy DESTINATION` now, so that the vault's copy is newer than the backup."
        )
