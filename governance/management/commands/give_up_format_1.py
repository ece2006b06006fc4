from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from governance.backup import archive, checks
from governance.management.actions import ACTOR
from governance.recovery import first_format
from memory.jobs.running import drain
from memory.models import Job, JobState, Namespace
from memory.vault.keys import get_vault


class Command(BaseCommand):
    help = "Destroy the keys that open backups in format 1, so that forgets reach those too. This cannot be undone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("backup", type=Path, metavar="BACKUP", help="A backup made since the rewriting finished.")
        parser.add_argument("--yes", action="store_true", help="Do it. Without this, it only says what would be lost.")

    def handle(self, *args: Any, backup: Path, yes: bool, **options: Any) -> None:
        decision, vault = first_format.propose(ACTOR), get_vault()
        with archive.opened(backup, vault, scratch=settings.HOME.path) as (manifest, _):
            checks.check_vault(manifest, vault)
        if decision.closes(manifest.old_keys_needed):
            raise CommandError(f"{backup} is from before the rewriting finished, and would be lost: make a new one.")
        masked = sorted(Namespace.objects.exclude(name__in=decision.unmasked).values_list("name", flat=True))
        self.stdout.write(
            "Lost for good: every backup, dump, replica and write-ahead log from before the rewriting finished, "
            "all those of release 0.1.0 included. No restore will open them, for any account.\n"
            f"Still whole: {backup}, made on {manifest.made_at:%Y-%m-%d %H:%M} UTC, and every later backup."
        )
        if masked:
            self.stdout.write(f"Old backups go on showing the masked vectors of: {', '.join(masked)}.")
        if not yes:
            self.stdout.write("Nothing was changed. To go ahead, run this again with --yes.")
            return
        job = Job.objects.filter(id=first_format.give_up(decision))
        drain(id=job.get().id)
        state, cause = job.values_list("state", "cause").get()
        if state == JobState.DONE:
            self.stdout.write("Format 1 is given up. Run `keepwell vault copy` now: older copies still have the keys.")
        elif cause:
            raise CommandError(f"It is decided, but not all keys are destroyed. {cause} Then run this again.")
        else:
            self.stdout.write("A worker is destroying the keys. When it has finished, run `keepwell vault copy`.")
