"""Forgetting one or several: the preview, the commits, and what that did and did not reach."""

from uuid import UUID

from django.http import HttpResponse

from governance.portal import items
from governance.portal.forms import AlreadyGone, Choosing, Forgetting, valid
from governance.portal.items import described, items_named
from governance.portal.listings import PAGE
from governance.portal.visits import Visit, for_the_person, go
from memory.base.errors import Refusal
from memory.commits.commands import parse_command
from memory.commits.extent import Extent
from memory.commits.preview import preview_forget
from memory.commits.takings import Shown, Thing
from memory.commits.transaction import Item, commit_batch
from memory.models import Memory

# Their ids must fit in an address.
MOST = 50


@for_the_person("GET", "POST")
def forget(visit: Visit) -> HttpResponse:
    return _preview(visit) if visit.posted is None else _forget(visit)


def _preview(visit: Visit) -> HttpResponse:
    ids = valid(Choosing(visit.request.GET)).cleaned_data["item"]
    if not 0 < len(ids) <= MOST:
        return visit.go_back("many" if ids else "none")
    chosen = items_named(visit.account, ids)
    if not chosen:
        return visit.go_back("all-gone")
    preview = preview_forget(visit.account, [item.memory.id for item in chosen])
    following = [held for held in preview.memories if held.memory.id not in ids]
    similar = described(visit.account, preview.similar[: min(PAGE, MOST - len(chosen))])
    alike = [Thing.memory(item.memory.id, item.revision.number) for item in similar]
    return visit.show(
        "forget",
        chosen=chosen,
        already=len(set(ids)) - len(chosen),
        following=described(visit.account, following[:PAGE]),
        unlisted=len(following[PAGE:]),
        suggestions=_listed([candidate.content["text"] for candidate in preview.candidates]),
        sentences=_listed(preview.sentences),
        similar=similar,
        # With the look-alikes, which the person may tick. What goes with one of those was not shown.
        shown=(Shown.named(preview.id) | Shown.of(visit.account, alike)).name,
    )


def _listed(texts: list[str]) -> dict[str, object]:
    return {"shown": texts[:PAGE], "unlisted": len(texts[PAGE:])} if texts else {}


def _forget(visit: Visit) -> HttpResponse:
    form = valid(Forgetting(visit.posted))
    chosen, shown = form.cleaned_data["item"], form.cleaned_data["shown"]
    if len(chosen) > MOST:
        return visit.go_back("many")
    # Each forget checks this again under the lock. Asking first keeps some from going while others are refused.
    changed = {each.memory.id for each in items_named(visit.account, chosen) if _has_changed(each, chosen)}
    if not Shown.named(shown).covers(Extent.of(visit.account, [id for id in chosen if id not in changed])):
        return go("forget", "more", item=list(chosen), back=visit.back)
    commands = ({"action": "forget", "memory": id, "revision": each, "preview": shown} for id, each in chosen.items())
    batch = [Item(f"{form.commit_key}:{command['memory']}", parse_command(command)) for command in commands]
    times = []
    for result in commit_batch(visit.actor, batch):
        if isinstance(result, Refusal):
            raise result
        times.append(result.receipt.committed_at)
    if left := items_named(visit.account, chosen):
        return go("forget", "left", item=[item.memory.id for item in left], back=visit.back)
    # A forget of what is gone succeeds too. The receipts' time tells the two apart, also when a form is sent again.
    already = visit.account.rows(Memory).filter(id__in=chosen, state_since__lt=min(filter(None, times))).count()
    if already == len(chosen):
        return visit.go_back("all-gone")
    return go("forgotten", already=already, back=visit.back)


def _has_changed(item: items.Item, seen: dict[UUID, int]) -> bool:
    """Its forget will be a conflict, which need not hold the others up."""
    return item.revision.number != seen[item.memory.id]


@for_the_person("GET")
def forgotten(visit: Visit) -> HttpResponse:
    return visit.show("forgotten", **valid(AlreadyGone(visit.request.GET)).cleaned_data)
