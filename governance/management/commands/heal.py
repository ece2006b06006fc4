from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandParser

from governance.administration.healing import heal
from memory.jobs.running import drain


class Command(BaseCommand):
    help = "Drive stuck or missing background work again, and audit the index."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--force", action="store_true", help="Dead jobs too.")
        parser.add_argument("--no-wait", action="store_true", help="Leave the work to the workers.")

    def handle(self, *args: Any, **options: Any) -> None:
        done = heal(options["force"])
        self.stdout.write(f"Waiting jobs brought forward: {done['hurried']:,}. Dead jobs revived: {done['revived']:,}.")
        if not options["no_wait"]:
            self.stdout.write(f"Jobs run here: {drain():,}.\n\n")
            call_command("status", stdout=self.stdout)
