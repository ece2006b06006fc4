"""An account's validity windows, drawn as bars."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Self
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.db.models import F, Max, Min, Q, QuerySet
from django.http import HttpResponse
from django.utils import timezone

from governance.console.accounts import heading
from governance.console.visits import May, StaffVisit, page
from governance.pages.forms import Day, Form
from memory.models import Revision
from memory.recall.eligibility import Held, Selection, current_revisions

SHOWN = 30
TICKS = 5
# An end such as the year 9999 would squeeze all else into a point, so the axis stops this far from now.
REACH = timedelta(days=365 * 100)


class View(Form):
    as_of = Day(label="As of (00:00 UTC)", required=False)
    everything = forms.BooleanField(label="Include memories without dates", required=False)


@dataclass(frozen=True)
class Axis:
    start: datetime
    end: datetime

    @classmethod
    def around(cls, now: datetime, times: list[datetime]) -> Self:
        near = [now, *(each for each in times if now - REACH < each < now + REACH)]
        margin = max((max(near) - min(near)) / 12, timedelta(days=3))
        return cls(min(near) - margin, max(near) + margin)

    def place(self, at: datetime) -> float:
        return min(max(100 * (at - self.start) / (self.end - self.start), 0), 100)

    def ticks(self) -> list[tuple[str, str]]:
        span = self.end - self.start
        times = [self.start + span * (n + 0.5) / TICKS for n in range(TICKS)]
        return [(percent(self.place(at)), f"{at:%b %Y}" if span.days > 200 else f"{at.day} {at:%b}") for at in times]

    def bar(self, held: Held) -> dict[str, object]:
        left = self.place(held.revision.valid_from or self.start)
        right = self.place(held.revision.valid_until or self.end)
        return {"held": held, "x": percent(left), "width": percent(max(right - left, 0.5))}


def percent(place: float) -> str:
    return f"{place:.2f}%"


@page(get=May.READ)
def timeline(visit: StaffVisit, ref: UUID) -> HttpResponse:
    account, form, now = visit.account(ref), View(visit.request.GET), timezone.now()
    given = form.cleaned_data if form.is_valid() else {}
    as_of = datetime.combine(given["as_of"], time(), UTC) if given.get("as_of") else None
    visit.audit("view_timeline", ref)
    rows = current_revisions(account=account, generation=account.generation)
    dated = rows.exclude(valid_from=None, valid_until=None)
    axis = Axis.around(now, [edge for edge in (as_of, *_outer_edges(dated, now)) if edge])
    ordered = (rows if given.get("everything") else dated).order_by(F("valid_from").asc(nulls_first=True), "memory_id")
    listed = Paginator(ordered.values_list("memory_id", flat=True), SHOWN).get_page(visit.request.GET.get("page"))
    found = {held.memory.id: held for held in Selection(account, as_of, statuses=(), ids=list(listed)).read()}
    return visit.render(
        "timeline",
        account=heading(visit, account),
        form=form,
        page=listed,
        bars=[axis.bar(found[id]) for id in listed if id in found],
        ticks=axis.ticks(),
        now=percent(axis.place(now)),
        as_of=as_of and percent(axis.place(as_of)),
    )


def _outer_edges(revisions: QuerySet[Revision], now: datetime) -> list[datetime | None]:
    """Of the whole account, so that every page has the same scale."""
    outermost = {
        f"{edge}_{pick.name}": pick(edge, filter=Q((f"{edge}__range", (now - REACH, now + REACH))))
        for edge in ("valid_from", "valid_until")
        for pick in (Min, Max)
    }
    return list(revisions.aggregate(**outermost).values())
