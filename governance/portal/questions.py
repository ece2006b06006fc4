"""The candidates that wait, as questions to the person."""

from datetime import date
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from django.utils.timezone import get_current_timezone

from governance.pages.forms import day_of, last_day
from governance.portal.listings import Listing
from memory.learning.rendering import mentioned, render_candidate
from memory.models import Account, Candidate
from memory.models.candidates import still_waiting
from memory.recall.eligibility import Held


class Question(NamedTuple):
    id: UUID
    text: str
    quote: str
    labels: list[str]
    # The text that it would take the place of, or be merged with.
    other: str
    is_merge: bool
    is_outdated: bool
    first_day: date | None
    last_day: date | None


def questions(account: Account) -> Listing[Question]:
    return Listing(_waiting(account).values_list("id", flat=True), partial(_read, account))


def question_named(account: Account, id: UUID) -> Question | None:
    return next(iter(_read(account, [id])), None)


def _waiting(account: Account) -> QuerySet[Candidate]:
    return account.rows(Candidate).filter(still_waiting()).order_by("id")


def _read(account: Account, ids: list[UUID]) -> list[Question]:
    found = list(_waiting(account).filter(id__in=ids))
    memories = mentioned(account, found)
    return [_question(candidate, memories) for candidate in found]


def _question(candidate: Candidate, memories: dict[UUID, Held]) -> Question:
    fields = render_candidate(candidate, memories)
    other, survivor = (memories.get(id) if id else None for id in (candidate.replaces_id, candidate.survivor_id))
    return Question(
        candidate.id,
        survivor.revision.content.text if survivor else fields["text"],
        fields["quote"],
        fields["labels"],
        other.revision.content.text if other else "",
        is_merge=candidate.survivor_id is not None,
        is_outdated=fields["outdated"],
        first_day=day_of(candidate.valid_from, get_current_timezone()),
        last_day=last_day(candidate.valid_until, get_current_timezone()),
    )
