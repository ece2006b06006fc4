from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from pydantic_core import to_json

from governance.status import status
from memory.access.releases import is_before


class Command(BaseCommand):
    help = "Show the background work. The exit status is 1 when a person is needed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="For programs.")

    def handle(self, *args: Any, **options: Any) -> None:
        found = status()
        self.stdout.write(to_json(found, indent=2).decode() if options["json"] else describe(found))
        if found["needs_a_person"]:
            raise CommandError("\n".join(found["needs_a_person"]))


def describe(found: dict[str, Any]) -> str:
    lines = [f"{'QUEUE':12}{'BACKLOG':>9}{'RUNNING':>9}{'OLDEST WAIT':>13}"]
    for name, queue in found["queues"].items():
        lines.append(f"{name:12}{queue['backlog']:>9,}{queue['running']:>9,}{queue['oldest_wait_seconds']:>11,} s")
    lines.append("")
    for group in ("delayed", "hung", "dead"):
        lines.append(f"{group.capitalize()} jobs: {found[group]['count']:,}")
        lines += [
            f"  {job['id']}  {job['handler']} v{job['version']}, attempts: {job['attempts']}. {job['cause']}".rstrip()
            for job in found[group]["oldest"]
        ]
    for group in ("erasures", "sources", "freshness"):
        counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in found[group].items())
        lines.append(f"{group.capitalize()}: {counts}")
    lines.append(f"Ledger entries not applied: {found['stuck_entries']['count']:,}")
    lines.append(f"Keys of deleted rows that wait to be shredded: {found['shredding']['waiting']:,}")
    rewriting = "{accounts_left:,} of {accounts:,} accounts left, {rows_done_in_those:,} of their rows done"
    left = found["rewriting"]["accounts_left"]
    lines.append(f"Rewriting: {rewriting.format(**found['rewriting']) if left else 'every account is done'}")
    if is_before(oldest := found["releases"]["oldest_allowed"], this := found["releases"]["this"]):
        lines.append(f"The upgrade from {oldest} to {this} is not finished: see `keepwell finish-upgrade --help`.")
    return "\n".join(lines)
