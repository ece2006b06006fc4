from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from governance.administration.namespaces import open_namespace
from governance.management.actions import ACTOR, an_account
from memory.access.accounts import Address
from memory.commits.actors import Actor
from memory.upkeep.sharing import set_shared


class Command(BaseCommand):
    help = "Mark an account as shared: it holds knowledge, not a person, and may be read beside other accounts."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--namespace", required=True, metavar="NAME")
        parser.add_argument("--account", required=True, metavar="NAME")
        parser.add_argument("--stop", action="store_true", help="Take the mark away. Its memories stay.")

    def handle(self, *args: Any, namespace: str, account: str, stop: bool, **options: Any) -> None:
        name = an_account(account)
        set_shared(Actor(Address.of(open_namespace(namespace), name), ACTOR), not stop)
        self.stdout.write("The account is not shared." if stop else "The account is shared.")
