from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from pydantic_core import to_json

from governance.api.learning import Period
from governance.learning.counts import DAYS, Counting, report
from governance.learning.relearning import learn_again
from governance.learning.rollback import roll_back
from governance.management.actions import ACTOR
from memory.access.accounts import Address, namespace_named
from memory.base.values import AccountName, Instant, Name, Shape, validated
from memory.models import Namespace


class Choice(Shape):
    account: AccountName | None
    proposer: Name | None
    since: Instant | None


class Command(BaseCommand):
    help = "Count what learning did, learn again from kept sources, or withdraw a proposer's work."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        counts = actions.add_parser("counts", help="What each proposer proposed, and what became of it.")
        counts.add_argument("--namespace", metavar="NAME", help="By default, each one.")
        counts.add_argument("--days", type=int, default=DAYS, help="In UTC, today included. By default %(default)s.")
        counts.add_argument("--json", action="store_true", help="For programs.")

        again = actions.add_parser("again", help="Queue kept sources for the proposer that workers have now.")
        again.add_argument("--namespace", required=True, metavar="NAME")
        again.add_argument("--account", metavar="NAME")
        again.add_argument("--proposer", metavar="VERSION", help="Only sources that this version was last to read.")
        again.add_argument("--since", metavar="TIME", help="Only sources that came in from this date or time on.")
        again.add_argument("--fresh", action="store_true", help="Ask the model again, even where its answer is cached.")

        taking = actions.add_parser("withdraw", help="Remove what a proposer activated and nobody confirmed.")
        taking.add_argument("--namespace", required=True, metavar="NAME")
        taking.add_argument("--proposer", required=True, metavar="VERSION", help="As `counts` shows it.")
        mode = taking.add_mutually_exclusive_group()
        mode.add_argument("--dry-run", action="store_true", help="Only tell what would go. This is the default.")
        mode.add_argument("--yes", action="store_true", help="Do it.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        self.stdout.write({"counts": _counts, "again": _again, "withdraw": _roll_back}[action](options))


def _counts(options: dict[str, Any]) -> str:
    days, name = validated(Period.model_validate, {"days": options["days"]}).days, options["namespace"]
    namespaces = Namespace.objects.order_by("name") if name is None else [namespace_named(name)]
    reports = {namespace.name: report(Counting(namespace, days)) for namespace in namespaces}
    if options["json"]:
        return to_json(reports, indent=2).decode()
    lines = []
    for name, found in reports.items():
        lines.append(f"{name}, since {found['since'].date()}. Sources: {_listed(found['sources'])}")
        for counts in found["proposers"]:
            lines.append(f"  {counts['proposer']}: {_listed(counts)}")
            by_reason = {outcome: counts[f"{outcome}_by_reason"] for outcome in ("held", "discarded")}
            lines += [f"    {outcome}: {_listed(reasons)}" for outcome, reasons in by_reason.items() if reasons]
    return "\n".join(lines) or "There is no namespace yet."


def _listed(counts: dict[str, Any]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if isinstance(count, int))


def _again(options: dict[str, Any]) -> str:
    namespace = namespace_named(options["namespace"])
    choice = validated(Choice.model_validate, {name: options[name] for name in Choice.model_fields})
    ref = Address.of(namespace, choice.account).ref if choice.account else None
    queued = learn_again(
        namespace, ACTOR, account=ref, proposer=choice.proposer, since=choice.since, fresh=options["fresh"]
    )
    return f"Sources queued: {queued:,}. `keepwell status` shows how many are still pending."


def _roll_back(options: dict[str, Any]) -> str:
    done = roll_back(namespace_named(options["namespace"]), options["proposer"], ACTOR, dry_run=not options["yes"])
    lines = [
        "Withdrawn:" if options["yes"] else "Nothing was changed. With --yes, this would go:",
        f"  Memories that nobody confirmed: {done.memories:,}",
        f"  Memories derived from those: {done.dependents:,}",
        f"  Waiting candidates: {done.candidates:,}",
        f"Accounts concerned: {done.accounts:,}",
        f"Memories that stay because a person stands behind them: {done.kept:,}",
    ]
    if done.fenced:
        lines.append(f"Accounts passed over because they are fenced: {done.fenced:,}. Run this again later.")
    return "\n".join(lines)
