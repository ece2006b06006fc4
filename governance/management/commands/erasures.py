import json
from typing import Any

from django.core.management.base import CommandParser

from governance.erasure.reports import erasures_in, report_of
from governance.management.actions import Listing, an_account, an_id, headed
from memory.access.accounts import Address, namespace_named
from memory.base.errors import NotFound
from memory.base.values import PAGE

COLUMNS = headed("id", "status", "account_ref", "requested_at", "reference")


class Command(Listing):
    help = "List the erasures of a namespace's accounts, or print one's report."

    def add_arguments(self, parser: CommandParser) -> None:
        which = self.add_common(parser).add_mutually_exclusive_group()
        which.add_argument("--account", metavar="NAME", help="Only this account's.")
        which.add_argument("--id", help="Print this one's signed report.")

    def handle(self, *args: Any, namespace: str, account: str | None, id: str | None, **options: Any) -> None:
        owner = namespace_named(namespace)
        if id is not None:
            erasure = erasures_in(owner).filter(id=an_id(id)).first()
            if erasure is None:
                raise NotFound("This namespace has no erasure of that id.")
            self.say(report := report_of(erasure), json.dumps(report, indent=2, ensure_ascii=False))
            return
        erasures = erasures_in(owner, None if account is None else Address.of(owner, an_account(account)).ref)
        pages = (erasures[start : start + PAGE] for start in range(0, erasures.count(), PAGE))
        self.table((report_of(each) for page in pages for each in page), COLUMNS, "There are none.")
