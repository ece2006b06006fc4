from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from governance.administration import accounts
from governance.administration.accounts import AccountInfo
from governance.administration.namespaces import open_namespace
from governance.management.actions import ACTOR, Listing
from memory.base.values import PAGE
from memory.models import Namespace

COLUMNS = {
    "ACCOUNT REF": "account_ref",
    "STATUS": "status",
    "SHARED": lambda account: "yes" if account.shared else "no",
    "MEMORIES": lambda account: account.counts.memories,
    "CANDIDATES": lambda account: account.counts.candidates,
    "ACCOUNT": "account",
}


class Command(Listing):
    help = "List a namespace's accounts, newest first."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_common(parser).add_argument("--shared", action="store_const", const=True, help="Only shared ones.")

    def handle(self, *args: Any, namespace: str, shared: bool | None, **options: Any) -> None:
        self.table(_accounts(open_namespace(namespace), shared), COLUMNS, "There are none. A first write makes one.")


def _accounts(namespace: Namespace, shared: bool | None) -> Iterator[AccountInfo]:
    after = None
    while some := list(accounts.listed(namespace, after, shared)[:PAGE]):
        yield from accounts.describe(some, ACTOR)
        after = some[-1].id
