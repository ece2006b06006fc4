"""The recurring job that destroys expired searches, and deletes the results that a forget has overtaken."""

from django.db.models import F, Q
from django.utils import timezone

from governance.models import Search
from governance.searches.lifecycle import destroy, live
from governance.searches.results import Results
from memory.base.sql import streamed
from memory.jobs.work import Work
from memory.language.spotting import Sought
from memory.plans.holdings import in_batches
from memory.vault.keys import get_vault
from memory.vault.search_keys import destroy_expired

DELETED_AT_ONCE = 2000
# A forget deletes its memories' results itself. It cannot tell whether a message that lost a sentence keeps the words.
OVERTAKEN = (Q(account__forgot_at__isnull=False) & ~Q(forgot_at=F("account__forgot_at"))) | Q(
    generation__lt=F("account__generation")
)


def clear_searches(work: Work) -> None:
    destroy_expired(get_vault().store, timezone.now())
    for search in Search.objects.exclude(id__in=live().values("id")):
        _remove(work, search)
    for search in live():
        if words := search.words():
            results = Results(search, Sought(words))
            for some in in_batches(streamed(search.results.filter(OVERTAKEN))):
                results.confirm(some)
                work.give_way()
        else:
            # A restore brought its row back, or the vault is a copy.
            _remove(work, search)


def _remove(work: Work, search: Search) -> None:
    empty_search(work, search)
    search.delete()


def empty_search(work: Work, search: Search) -> None:
    """Stops it, and leaves only its own row."""
    destroy(search)
    while search.results.filter(id__in=search.results.values("id")[:DELETED_AT_ONCE]).delete()[0]:
        work.give_way()
    search.skipped.all().delete()
