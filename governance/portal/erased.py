"""What an erasure removed, in the person's words."""

from typing import Any, NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from governance.models import Erasure
from memory.models import Candidate, Evidence, Memory, Mute, Revision, RunMessage, SourceMessage, SourceReply

# A forgotten memory leaves a row without content, and the report counts rows.
SORTS: list[tuple[Promise, list[Any]]] = [
    (_("Things remembered, counting any that were forgotten before"), [Memory]),
    (_("Versions of those things"), [Revision]),
    (_("Quotes of your words"), [Evidence]),
    (_("Suggestions, answered or not"), [Candidate]),
    (_("Saved messages"), [SourceMessage, SourceReply, RunMessage]),
    (_("Subjects not to remember"), [Mute]),
]


class Erased(NamedTuple):
    counts: list[tuple[Promise, int]]
    # All other rows and keys. Opening the page makes some, so there are never none.
    technical: int
    remaining: int

    @property
    def held_nothing(self) -> bool:
        return not any(count for _name, count in self.counts)


def erased_by(erasure: Erasure) -> Erased | None:
    """None while it runs. The counts are those of the signed report."""
    if not erasure.report:
        return None
    stores = erasure.report["stores"]
    removed = {store["name"]: store["removed"] for store in stores}
    counts = [
        (name, sum(removed.pop(str(model._meta.verbose_name_plural), 0) for model in models)) for name, models in SORTS
    ]
    return Erased(counts, sum(removed.values()), sum(store["remaining"] or 0 for store in stores))
