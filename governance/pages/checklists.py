"""A plan as a list to tick, for the person's page and the console. What is not ticked stays."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from django import forms

from governance.pages.forms import Form, KeyedForm
from memory.base.errors import Invalid, NotFound, SecretRefused
from memory.commits.actors import Actor
from memory.commits.commands import parse_command
from memory.commits.mutes import MOST_MUTES
from memory.commits.takings import ItemType, PlanItem
from memory.commits.transaction import commit
from memory.language.sentences import bare
from memory.models import Account, Plan
from memory.plans.planning import ShownItem, find_plan, make_plan, shown
from memory.recall.eligibility import Selection

LISTED = 200
# Django refuses a form of over 1,000 fields.
MOST_TICKS = 900
SUBJECT_CHARACTERS = 1000


class Describing(Form):
    about = forms.CharField(max_length=SUBJECT_CHARACTERS)


class Ticking(Describing, KeyedForm):
    plan = forms.UUIDField()
    item = forms.Field(widget=forms.MultipleHiddenInput, required=False)
    # The chosen items that the list had no room for.
    rest = forms.BooleanField(required=False)
    mute = forms.BooleanField(required=False)


class Row(NamedTuple):
    """One text, which may be held as a fact, an episode and a message at once."""

    shown: ShownItem
    ids: list[str]
    is_ticked: bool
    # It was not ticked, and cannot stay if the others go.
    is_bound: bool
    # Of its memory. The same text under other labels is another memory, and has a row of its own.
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Checklist:
    plan: Plan
    about: str
    rows: list[Row]
    # Bound items with no words left to show.
    wordless: list[str]
    unlisted: int
    unlisted_chosen: int
    rest: bool
    mute: bool
    # Why it is drawn again: `none`, `bound`, `more` or `expired`, or for a mute `secret` or `full`.
    problem: str

    @property
    def total(self) -> int:
        return len(self.rows) + self.unlisted


class Done(NamedTuple):
    counts: dict[str, int]
    left: int


def start(actor: Actor, about: str, spotted: Collection[UUID] | None = None) -> Checklist:
    account, plan = _plan(actor, about, spotted)
    return _draw(account, plan, {"about": about}, [item.id for item in _items(plan)[:LISTED] if item.chosen])


def carry_out(actor: Actor, form: Ticking) -> Done | Checklist:
    sent, ticks = form.cleaned_data, set(" ".join(form.cleaned_data["item"] or ()).split())
    try:
        account, plan = find_plan(actor.address, sent["plan"])
    except NotFound:
        return _draw(*_plan(actor, sent["about"]), sent | {"rest": False}, ticks, problem="expired")
    items = _items(plan)
    rest = {item.id for item in items[LISTED:] if item.chosen and sent["rest"]}
    going = {item.id for item in items if item.id in ticks} | rest
    if not going and not sent["mute"]:
        return _draw(account, plan, sent, ticks, problem="none")
    staying = [item for item in items if item.id not in going]
    # A memory takes its earlier revisions with it, whether or not they are spared.
    bound = [item.id for item in staying if item.type == ItemType.REVISION and item.id.partition(":")[0] in going]
    if not bound:
        command = {"action": "forget_about", "plan": plan.id, "spare": [item.id for item in staying]}
        command["add"] = [item.id for item in items if item.id in going and not item.chosen]
        command |= {"mute": True, "about": sent["about"]} if sent["mute"] else {}
        try:
            receipt = commit(actor, form.commit_key, parse_command(command)).receipt
        except (Invalid, SecretRefused) as refusal:
            problem = "secret" if isinstance(refusal, SecretRefused) else "full"
            if problem == "full" and not (sent["mute"] and len(account.mutes) >= MOST_MUTES):
                raise
            return _draw(account, plan, sent | {"mute": False}, ticks, problem=problem)
        if receipt.outcome != "conflict":
            return Done(receipt.details["counts"], len(staying))
        bound = receipt.details.get("inseparable", [])
    if bound:
        return _draw(account, plan, sent, ticks, set(bound), "bound")
    account, fresh = _plan(actor, sent["about"])
    known = {item.id for item in items}
    ticks |= {item.id for item in _items(fresh)[:LISTED] if item.chosen and item.id not in known}
    return _draw(account, fresh, sent | {"rest": False}, ticks, problem="more")


def _plan(actor: Actor, about: str, spotted: Collection[UUID] | None = None) -> tuple[Account, Plan]:
    return find_plan(actor.address, make_plan(actor.address, about, actor.name, spotted).id)


def _items(plan: Plan) -> list[PlanItem]:
    return [PlanItem(*each) for each in plan.items]


def _rows(account: Account, items: list[PlanItem], ticked: Collection[str], bound: Collection[str]) -> list[Row]:
    memories = Selection(account, statuses=(), ids=[UUID(item.id) for item in items if item.type == ItemType.MEMORY])
    labels = {str(held.memory.id): tuple(sorted(held.revision.content.labels)) for held in memories.read()}
    found = shown(account, items)
    # What is not a memory goes into the row of the first memory with its text.
    usual = {bare(each.text): labels[each.item.id] for each in reversed(found) if each.item.id in labels}
    rows: dict[tuple[Any, ...], Row] = {}
    for each in found:
        id, text = each.item.id, bare(each.text)
        state = id in ticked, id in bound, labels.get(id, usual.get(text, ()))
        rows.setdefault((text, *state), Row(each, [], *state)).ids.append(id)
    return list(rows.values())


def _draw(
    account: Account,
    plan: Plan,
    sent: dict[str, Any],
    ticks: Collection[str],
    bound: Collection[str] = (),
    problem: str = "",
) -> Checklist:
    items, ticked = _items(plan), {*ticks, *bound}
    listed = [item for n, item in enumerate(items) if n < LISTED or item.id in ticked][:MOST_TICKS]
    rows = _rows(account, listed, ticked, bound)
    worded, unlisted = {id for row in rows for id in row.ids}, set(items) - set(listed)
    return Checklist(
        plan,
        sent["about"],
        sorted(rows, key=lambda row: not row.is_bound),
        [item.id for item in listed if item.id in bound and item.id not in worded],
        len(unlisted),
        sum(item.chosen for item in unlisted),
        sent.get("rest", False),
        sent.get("mute", False),
        problem,
    )
