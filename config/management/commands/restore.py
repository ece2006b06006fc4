from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from config import database
from config.management.commands import serve
from governance.backup.archive import Manifest
from governance.backup.restoring import replace_database
from governance.recovery.shredded_rows import count_shredded
from memory.base.errors import SetupError
from memory.models import StuckEntry


class Command(BaseCommand):
    help = "Replace the database with a backup, then apply again all that the ledger has recorded since."
    # The database that is there may be empty, or of no use.
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a file made by `keepwell backup`")
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    def handle(self, *args: Any, file: Path, yes: bool, **options: Any) -> None:
        if not file.is_file():
            raise SetupError(f"There is no file {file}.")
        with serve.Command().claim(), database.reachable():
            missed = replace_database(file, database.programs(), confirm=(lambda _: None) if yes else _ask)
            self.stdout.write(f"Restored the database from {file}.")
            database.migrate()
            shredded, unreadable = count_shredded()
            with database.prepared():
                stuck = list(StuckEntry.unapplied())
                missed -= Counter(entry.kind for entry in stuck)
                kinds = ", ".join(f"{kind.replace('_', ' ')} ({count})" for kind, count in sorted(missed.items()))
                self.stdout.write(f"Applied again from the ledger: {kinds or 'nothing'}.")
                self.stdout.write(f"Rows dropped or shortened because their keys were shredded: {shredded:,}.")
                if unreadable:
                    self.stdout.write(
                        f"Accounts whose keyring is damaged or missing: {unreadable:,}. Nothing of theirs was dropped "
                        "for that. `keepwell status` names the files to put back from a copy of the vault."
                    )
                if stuck:
                    self.stdout.write(
                        f"Not yet applied: {len(stuck)}. Their accounts are fenced: see `keepwell status`."
                    )


def _ask(manifest: Manifest) -> None:
    try:
        answer = input(
            f"This replaces the database with its backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC. "
            "Whatever was saved since is lost.\nType yes to go on: "
        )
    except EOFError:
        answer = ""
    if answer.strip().lower() != "yes":
        raise SetupError("Nothing was restored: answer yes, or pass --yes.")
