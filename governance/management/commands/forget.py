import uuid
from collections import Counter
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from pydantic_core import to_json

from governance.management.actions import ACTOR, confirm, escaped, note_if_empty
from memory.access.accounts import Address
from memory.api.plans import PlanRequest
from memory.base.values import validated
from memory.commits.actors import Actor
from memory.commits.commands import parse_command
from memory.commits.requests import receipt_or_conflict
from memory.commits.takings import PlanItem
from memory.commits.transaction import commit
from memory.models import Account, Plan
from memory.plans.planning import find_plan, make_plan, shown

SHOWN_CHARACTERS = 200


class Command(BaseCommand):
    help = "Forget all that an account holds on a subject, and print the receipt."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--namespace", required=True, metavar="NAME")
        parser.add_argument("--account", required=True, metavar="NAME")
        parser.add_argument("--about", required=True, metavar="WORDS", help="A name, a subject or a statement.")
        parser.add_argument("--mute", action="store_true", help="Do not learn it again. This keeps the words.")
        parser.add_argument("--dry-run", action="store_true", help="Only show what would go.")
        parser.add_argument("--yes", action="store_true", help="Do not ask first.")

    def handle(self, *args: Any, **options: Any) -> None:
        request = validated(PlanRequest.model_validate, {name: options[name] for name in ("account", "about")})
        address = Address.named(options["namespace"], request.account)
        if note := note_if_empty(address):
            raise CommandError(note)
        account, plan = find_plan(address, make_plan(address, request.about, ACTOR).id)
        if options["dry_run"]:
            self.stdout.write(f"{_listing(account, plan)}\nNothing was forgotten.")
            return
        # A script's log should not keep what it has just had forgotten, so --yes prints no text.
        if not options["yes"]:
            warning = "\nThe mute keeps the subject's words until it is lifted." if options["mute"] else ""
            confirm(_listing(account, plan) + warning, "account", request.account, "forgotten")
        mute = {"mute": True, "about": request.about} if options["mute"] else {}
        command = parse_command({"action": "forget_about", "plan": plan.id, **mute})
        receipt = receipt_or_conflict(commit(Actor(address, ACTOR), uuid.uuid4().hex, command))
        self.stdout.write(to_json(receipt, indent=2).decode())


def _listing(account: Account, plan: Plan) -> str:
    items = shown(account, [PlanItem(*each) for each in plan.items])
    lines, counts = [], Counter(each.item.chosen for each in items)
    for is_chosen, heading in ((True, "Would go"), (False, "May be related, and would stay")):
        lines.append(f"{heading}: {counts[is_chosen]:,}")
        these = (each for each in items if each.item.chosen == is_chosen)
        lines += [f"  {each.item.type:<9}  {_quoted(each.text)}  {each.why}" for each in these]
    if plan.by_words_only:
        lines.append(f"Compared by words alone: {plan.by_words_only:,}")
    return "\n".join(lines)


def _quoted(text: str) -> str:
    short = text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"
    return f'"{escaped(short)}"'
