import json
import sys
import time
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from governance.management.actions import ACTOR, escaped
from governance.searches.lifecycle import NewSearch, OpenSearch, SearchStatus, delete_search, find_search, start_search
from governance.searches.results import Results
from memory.access.accounts import namespace_named
from memory.base.sql import streamed
from memory.base.values import validated
from memory.jobs.running import drain
from memory.language.spotting import Sought
from memory.models import AuditEvent
from memory.plans.holdings import in_batches

POLL_SECONDS = 0.5


class Command(BaseCommand):
    help = "Search every account of a namespace for a name or an identifier, and print a line of JSON for each result."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--namespace", required=True, metavar="NAME")
        parser.add_argument("--text", metavar="WORDS", help="Default: a line of input, which no shell's history keeps.")
        parser.add_argument("--keep", action="store_true", help="Keep the search for a day, to open it in the console.")

    def handle(self, *args: Any, **options: Any) -> None:
        namespace = namespace_named(options["namespace"])
        asked = validated(NewSearch.model_validate, {"text": _ask() if options["text"] is None else options["text"]})
        search = start_search(namespace, asked, None, ACTOR)
        try:
            while search.status == SearchStatus.RUNNING:
                # A worker may have taken the job, or it may be paused.
                if not drain(id=search.row.job_id):
                    time.sleep(POLL_SECONDS)
                search = find_search(namespace, search.row.id)
            self._print(search)
        finally:
            if not options["keep"]:
                delete_search(search.row, ACTOR)

    def _print(self, search: OpenSearch) -> None:
        row, count = search.row, 0
        AuditEvent.objects.create(namespace=row.namespace, actor=ACTOR, action="view_search", subject=row.id)
        results = Results(row, Sought(search.words))
        for some in in_batches(streamed(row.results.all())):
            for found in results.confirm(some):
                self.stdout.write(escaped(json.dumps(found.rendered(), ensure_ascii=False, default=str)))
                count += 1
        skipped = results.not_searched()
        for each in skipped["not_searched"]:
            self.stderr.write(f"Not searched: account {each['account_ref']} ({each['reason']}).")
        self.stderr.write(f"Search {row.id}. Results: {count:,}. Accounts: {row.done:,}.", str)
        if search.status == SearchStatus.FAILED:
            raise CommandError("The search stopped before its end: the log has the cause.")
        if total := skipped["not_searched_total"]:
            raise CommandError(f"Accounts that could not be searched, and may hold the words: {total:,}.")


def _ask() -> str:
    if sys.stdin.isatty():
        print("Search for: ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().rstrip("\r\n")
