"""What the commands of administration share: their actions, and output for people and for programs."""

import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import chain, islice
from typing import Any
from uuid import UUID

from django.core.management.base import BaseCommand, CommandError, CommandParser
from pydantic_core import to_json

from memory.access import accounts
from memory.access.accounts import Address
from memory.base.values import validated
from memory.commits.requests import ForAccount

ACTOR = "command line"
# A table's columns are as wide as its first rows need, so that a list of any length takes little memory.
MEASURED_ROWS = 500


class Listing(BaseCommand):
    """With --json it prints one object on each line, in the shape that the API answers with."""

    as_json = False

    def execute(self, *args: Any, **options: Any) -> Any:
        self.as_json = options.get("json", False)
        try:
            return super().execute(*args, **options)
        except BrokenPipeError:
            # Its reader, such as `head`, has had enough. Python would fail again when it flushes at the exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None

    def add_common(self, parser: ArgumentParser, namespace: bool = True) -> ArgumentParser:
        if namespace:
            parser.add_argument("--namespace", required=True, metavar="NAME")
        parser.add_argument("--json", action="store_true", help="For programs: one JSON object on each line.")
        return parser

    def say(self, value: Any, sentence: str) -> None:
        self.stdout.write(to_json(value).decode() if self.as_json else sentence)

    def table(self, values: Iterable[Any], columns: Mapping[str, Any], empty: str) -> None:
        """`columns` gives, under each heading, the name of a field or a function of the value."""
        if self.as_json:
            for value in values:
                self.say(value, "")
            return
        rows = ([_cell(how(each) if callable(how) else dict(each)[how]) for how in columns.values()] for each in values)
        first = [list(columns), *islice(rows, MEASURED_ROWS)]
        if len(first) == 1:
            self.stdout.write(empty)
            return
        widths = [max(map(len, column)) for column in zip(*first, strict=True)]
        for row in chain(first, rows):
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())


class Actions(Listing):
    """A command whose first argument names an action, which the method `do_ACTION` carries out."""

    def add_arguments(self, parser: CommandParser) -> None:
        self._actions = parser.add_subparsers(dest="action", required=True)
        self.add_actions()

    def add_actions(self) -> None:
        raise NotImplementedError

    def action(self, name: str, help: str, namespace: bool = True) -> ArgumentParser:
        return self.add_common(self._actions.add_parser(name, help=help, description=help), namespace)

    def handle(self, *args: Any, **options: Any) -> None:
        getattr(self, f"do_{options['action']}")(options)


def add_idempotency_key(parser: ArgumentParser, help: str) -> None:
    def checked(text: str) -> str:
        if not (0 < len(text) <= 255 and text.isprintable()):
            raise ArgumentTypeError("use 1 to 255 printable characters")
        return text

    parser.add_argument("--idempotency-key", metavar="TEXT", type=checked, help=help)


def given(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if options[name] is not None}


def an_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise CommandError("Give the whole id, as the list shows it.") from None


def an_account(name: str) -> str:
    return validated(ForAccount.model_validate, {"account": name}).account


def note_if_empty(address: Address) -> str:
    """A mistyped name is an account like any other, whose export and erasure succeed and leave the real one alone."""
    account = accounts.find(address.ref)
    if account and account.has_key:
        return ""
    return "No account of exactly this name holds any memories in this namespace: check the spelling."


def confirm(counts: str, kind: str, name: str, done: str = "erased") -> None:
    print(f"{counts}\nThis cannot be undone. Type the {kind}'s name to go on: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().rstrip("\r\n") != name:
        raise CommandError(f"That is not the {kind}'s name, and nothing was {done}. A script can pass --yes.")


def would_remove(stores: list[dict[str, Any]]) -> str:
    return "\n".join(["An erasure would remove:", *(f"{each['remaining']:>12,}  {each['name']}" for each in stores)])


def headed(*fields: str) -> dict[str, Any]:
    """Columns that are headed by their fields' own names."""
    return {name.upper().replace("_", " "): name for name in fields}


def escaped(text: str) -> str:
    """A terminal would obey the control characters in a person's text. They become JSON's escapes."""
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def _cell(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%MZ}"
    text = ",".join(value) if isinstance(value, list) else "-" if value is None else str(value)
    # An account's name may hold a line break, or what a terminal would obey.
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)
