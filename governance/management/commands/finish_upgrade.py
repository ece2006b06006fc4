from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from governance.management.actions import ACTOR
from governance.recovery import upgrades
from memory.access.releases import THIS_RELEASE


class Command(BaseCommand):
    help = "Say that no process of an older release runs any more, which switches on the features that waited for that."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--force", action="store_true", help="Even if the database has unnamed connections.")

    def handle(self, *args: Any, force: bool, **options: Any) -> None:
        if upgrades.is_finished():
            self.stdout.write(f"There is no upgrade to finish: every process must run {THIS_RELEASE} already.")
        else:
            upgrades.finish(ACTOR, force)
            self.stdout.write(f"The upgrade to {THIS_RELEASE} is finished. Never start an older release on this data.")
