import json
import uuid
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from governance.api.erasures import ErasureRequest
from governance.erasure.reports import report_of
from governance.erasure.requests import dry_run, request_erasure
from governance.management.actions import ACTOR, confirm, note_if_empty, would_remove
from governance.models import ErasureStatus
from memory.access.accounts import Address
from memory.base.values import validated


class Command(BaseCommand):
    help = "Erase an account, verify that, and print the signed report."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--namespace", required=True, metavar="NAME")
        parser.add_argument("--account", required=True, metavar="NAME")
        seal = parser.add_mutually_exclusive_group()
        seal.add_argument("--sealed", action="store_const", const=True, help="Close the account for good.")
        seal.add_argument("--unsealed", action="store_const", const=False, dest="sealed", help="Let it start again.")
        parser.add_argument("--reference", help="Such as a ticket number. It stays readable in the report.")
        parser.add_argument("--dry-run", action="store_true", help="Only count what would go.")
        parser.add_argument("--yes", action="store_true", help="Do not ask first.")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["sealed"] is None and not options["dry_run"]:
            raise CommandError("Choose --sealed to close the account for good, or --unsealed to let it start again.")
        given = {name: options[name] for name in ("account", "reference", "dry_run")}
        request = validated(ErasureRequest.model_validate, given | {"sealed": bool(options["sealed"])})
        address = Address.named(options["namespace"], request.account)
        if note := note_if_empty(address):
            self.stderr.write(note)
        if request.dry_run:
            self.stdout.write(f"{_counts(address)}\nNothing was erased.")
            return
        if not options["yes"]:
            confirm(_counts(address), "account", request.account)
        erasure = request_erasure(
            address,
            uuid.uuid4().hex,
            sealed=request.sealed,
            actor=ACTOR,
            reference=request.reference or "",
            wait=True,
        )
        self.stdout.write(json.dumps(report_of(erasure), indent=2, ensure_ascii=False))
        if erasure.status == ErasureStatus.FAILED:
            raise CommandError(
                "The account is fenced, but a store is not empty: mend that, then `keepwell heal --force`."
            )
        if erasure.status == ErasureStatus.RUNNING:
            raise CommandError(
                "The account is fenced, and a worker will finish: `keepwell status` shows how far it is."
            )


def _counts(address: Address) -> str:
    return would_remove(dry_run(address, sealed=False)["stores"])
