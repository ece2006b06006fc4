from itertools import chain, islice
from typing import Any

from django.core.management.base import CommandError, CommandParser

from governance.administration import audit
from governance.administration.audit import AuditEventInfo, AuditFilter
from governance.management.actions import Listing, given, headed
from memory.access.accounts import namespace_named
from memory.base.values import PAGE, validated

COLUMNS = {
    "AT": lambda event: f"{event.at:%Y-%m-%dT%H:%M:%SZ}",
    **headed("actor", "action", "outcome", "account_ref", "subject"),
}


class Command(Listing):
    help = "Print the audit log, newest first."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_common(parser, namespace=False)
        parser.add_argument("--namespace", metavar="NAME", help="Without it, the events that belong to no namespace.")
        parser.add_argument("--account", metavar="NAME")
        parser.add_argument("--account-ref", metavar="REF", help="The whole reference, or its last 8 characters.")
        parser.add_argument("--subject", metavar="ID", help="The whole id, or its last 8 characters.")
        parser.add_argument("--action")
        parser.add_argument("--actor", help="One that ends in a colon, such as key:, stands for all that start so.")
        parser.add_argument("--since", metavar="WHEN", help="A first day in UTC, or an RFC 3339 time.")
        parser.add_argument("--until", metavar="WHEN", help="A last day in UTC, or an RFC 3339 time.")
        parser.add_argument("--limit", type=int, help="At most this many. Default: all.")

    def handle(self, *args: Any, namespace: str | None, limit: int | None, **options: Any) -> None:
        if limit is not None and not 0 < limit < 2**63:
            raise CommandError("--limit must be a positive number.")
        asked = validated(AuditFilter.model_validate, given(options, *AuditFilter.model_fields))
        events = audit.events(None if namespace is None else namespace_named(namespace), asked)
        found = islice(chain.from_iterable(audit.in_batches(events, PAGE)), limit)
        empty = "No event matches." + (" Pass --namespace for a namespace's." if namespace is None else "")
        self.table(map(AuditEventInfo.of, found), COLUMNS, empty)
