"""Reading a search's results. A stored one only nominates: its record is read again, and must still hold the words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import UUID

from governance.models import Search, SearchResult
from governance.models.searches import SkipReason
from governance.searches.reading import Reader, Skipped, reading
from memory.access import accounts
from memory.language.spotting import Sought
from memory.models import Revision, StuckEntry

MOST_SKIPPED_SHOWN = 500


class Found(NamedTuple):
    result: SearchResult
    account: str | None
    revision: int | None
    # The texts of each field that holds the words.
    fields: dict[str, list[str]]

    def rendered(self) -> dict[str, Any]:
        result = self.result
        where = {"record": result.record, "id": result.row, "memory": result.memory_id, "revision": self.revision}
        return {"account": self.account, "account_ref": result.account_id, **where, "fields": list(self.fields)}


@dataclass
class Results:
    search: Search
    sought: Sought
    # The accounts whose results could not be read again just now.
    withheld: dict[UUID, SkipReason] = field(default_factory=dict)

    def confirm(self, stored: Sequence[SearchResult]) -> list[Found]:
        """Those that still stand, in the same order. The others are deleted."""
        by_account = defaultdict(list)
        for result in stored:
            by_account[result.account_id].append(result)
        found = {each.result.id: each for id, own in by_account.items() for each in self._confirm_in(id, own)}
        return [found[result.id] for result in stored if result.id in found]

    def not_searched(self) -> dict[str, Any]:
        """The first of the accounts that the results do not speak for, and how many there are."""
        # Once an erasure has finished, there is nothing left that the search could have missed.
        stored = self.search.skipped.exclude(reason=SkipReason.ERASING, account__erasing=False)
        fenced = self.search.results.filter(account__in=StuckEntry.unapplied().values("account_ref"))
        now = dict.fromkeys(fenced.values_list("account", flat=True).distinct(), SkipReason.FENCED) | self.withheld
        others = stored.exclude(account__in=now).order_by("id").values_list("account", "reason")
        first = [*now.items(), *others[:MOST_SKIPPED_SHOWN]][:MOST_SKIPPED_SHOWN]
        listed = [{"account_ref": id, "reason": reason} for id, reason in first]
        return {"not_searched": listed, "not_searched_total": len(now) + others.count()}

    def _confirm_in(self, id: UUID, stored: list[SearchResult]) -> list[Found]:
        account, found = accounts.find(id), []
        assert account
        if present := [each for each in stored if each.generation == account.generation]:
            try:
                with reading(account, self.sought) as reader:
                    found = list(_still_held(reader, present))
            except Skipped as skipped:
                self.withheld[id] = skipped.reason
                return []
        standing = {each.result.id for each in found}
        if gone := [each.id for each in stored if each.id not in standing]:
            SearchResult.objects.filter(id__in=gone).delete()
        if checked := [each.result.id for each in found if each.result.forgot_at != account.forgot_at]:
            SearchResult.objects.filter(id__in=checked).update(forgot_at=account.forgot_at)
        return found


def _still_held(reader: Reader, stored: list[SearchResult]) -> Iterator[Found]:
    for record in {each.record for each in stored}:
        results = {each.row: each for each in stored if each.record == record}
        for row in reader.rows(record).filter(pk__in=results):
            if fields := reader.matches(record, row):
                revision = row.number if isinstance(row, Revision) else getattr(row, "revision", None)
                yield Found(results[str(row.pk)], reader.name, revision, fields)
