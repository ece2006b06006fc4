"""The tool `forget_about`: what a model is shown of a plan, and how much of it a model may take on its own."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated, Any, Self
from uuid import UUID

from django.utils import timezone
from pydantic import Field, model_validator

from memory.access.locking import LockedAccount
from memory.base.errors import IntentRequired, Invalid, NotFound
from memory.base.values import Shape
from memory.commits.actors import Actor
from memory.commits.commands import About, Command, ForgetAbout
from memory.commits.receipts import Answer
from memory.commits.takings import ItemType, PlanItem, Taking, Thing
from memory.commits.transaction import commit
from memory.models import Account, Candidate, Kind, Plan, Receipt, RunMessage, Scope
from memory.plans.planning import find_plan, make_plan, shown
from memory.recall.eligibility import Held, Selection
from memory.runs.handles import Handles
from memory.runs.permits import ToolPermit
from memory.runs.tools import actor_of, check_may_commit
from memory.runs.turns import Turn

# What models may take from one account without an intent, in all of their commits over that time.
MOST_MEMORIES, MOST_ITEMS, WITHIN = 10, 40, timedelta(hours=24)
LISTED, SHORT = 20, 160

NO_PLAN = "plan: there is no such plan, or it has expired. Call the tool again with `about` alone."
PLANNED = "Nothing is forgotten yet. If in doubt, ask the user. Then call this tool again with `plan`."
TOO_MUCH = "Nothing was forgotten: this is more than you may forget without the user's own confirmation."
CONFLICTS = {
    "plan": "Nothing was forgotten: more would go now than you were shown. Call the tool again with `about` alone.",
    "spare": "Nothing was forgotten: something that you spared cannot stay if the rest goes. Ask the user.",
}
Numbers = Annotated[list[Annotated[int, Field(ge=1)]], Field(max_length=2 * LISTED)]


class Forgetting(Shape):
    about: About | None = None
    """The subject, to see what would go."""
    plan: UUID | None = None
    """To forget it. `about` is then ignored."""
    add: Numbers = []
    spare: Numbers = []

    @model_validator(mode="before")
    @classmethod
    def _empty_means_absent(cls, fields: Any) -> Any:
        return {k: v for k, v in fields.items() if v not in ("", None)} if isinstance(fields, dict) else fields

    @model_validator(mode="after")
    def _is_one_of_two_steps(self) -> Self:
        if not self.plan and (not self.about or self.add or self.spare):
            raise ValueError("give about alone to see what would go, and then plan to forget it")
        return self


class QuotedForgetting(Forgetting):
    quote: Annotated[str, Field(strict=True, max_length=32_000)] | None = None


class TooMuch(IntentRequired):
    pass


@dataclass(frozen=True)
class Reach:
    """What a model may read of an account, and so what it may be shown and may take."""

    account: Account
    visible: Selection | None

    def readable(self, items: Iterable[PlanItem]) -> dict[str, Held]:
        """Memories that a search could give it, less kept messages."""
        ids = [UUID(item.id) for item in items if item.type == ItemType.MEMORY]
        found = replace(self.visible, ids=ids).read() if self.visible and ids else []
        return {str(held.memory.id): held for held in found if not held.revision.role}

    def known(self, items: list[PlanItem]) -> list[PlanItem]:
        """Under `read_labels`, even a count would tell what is held under other labels."""
        if not (self.visible and self.visible.labels):
            return items
        readable = self.readable(items)
        return [item for item in items if item.id in readable]

    def allows(self, things: Collection[Thing]) -> bool:
        """Few enough, and no memory, ended ones included, of a kind or a label that is kept from it."""
        taken = self._taken_lately() + Counter(str(thing.type) for thing in things)
        if taken.total() > MOST_ITEMS or taken[ItemType.MEMORY] > MOST_MEMORIES:
            return False
        ids = {UUID(t.id.partition(":")[0]) for t in things if t.type in (ItemType.MEMORY, ItemType.REVISION)}
        own = replace(self.visible, ids=ids, statuses=()).count() if self.visible else 0
        return own == Selection(self.account, ids=ids, statuses=()).count()

    def _taken_lately(self) -> Counter[str]:
        """By receipts, which the ledger brings through a restore."""
        lately = self.account.rows(Receipt).filter(action="forget_about", committed_at__gt=timezone.now() - WITHIN)
        counts = lately.filter(details__unconfirmed=True).values_list("details__counts", flat=True)
        return sum(map(Counter, counts), Counter[str]())

    def check(self, command: ForgetAbout) -> None:
        """Under the account's lock."""
        plan = self.account.rows(Plan).filter(id=command.plan).first()
        if plan is None:
            raise NotFound(NO_PLAN)
        items = _items(plan)
        if set(command.add) - set(self.readable(item for item in items if item.id in command.add)):
            raise Invalid("add: give only numbers that you were shown.")
        going = {item.thing for item in items if (item.chosen or item.id in command.add)}
        going = {thing for thing in going if thing.id not in command.spare}
        if not (self.allows(going) and self._may_take(Taking.of(self.account, going))):
            raise TooMuch(TOO_MUCH)

    def _may_take(self, taking: Taking) -> bool:
        """Nor may it shorten an episode, or take a candidate, of other labels."""
        if self.visible and self.visible.labels:
            cut = taking.extent.shortened
            ids = [thing.id for thing in taking.things if thing.type == ItemType.CANDIDATE]
            waiting = self.account.rows(Candidate).filter(id__in=ids, waiting=True)
            if replace(self.visible, ids=cut, statuses=(), kinds=()).count() < len(cut) or not all(
                self.visible.admits(each.content["labels"]) for each in waiting
            ):
                return False
        return self.allows(taking.things)


def mark_unconfirmed(receipt: Receipt) -> None:
    """Call it from a permit's `record`, so that the commit counts against what models may take."""
    if (receipt.action, receipt.outcome) == ("forget_about", "forgotten"):
        receipt.details["unconfirmed"] = True


def show_plan(reach: Reach, handles: Handles, plan: Plan, unsaid: Collection[str] = ()) -> dict[str, Any]:
    """`unsaid` are items that go without being counted."""
    items = _items(plan)
    numbers = {item.id: number for number, item in enumerate(items, 1)}
    answer: dict[str, Any] = {"status": "planned", "plan": plan.id, "advice": PLANNED}
    told: list[Held] = []
    for name, is_chosen in (("going", True), ("offered", False)):
        these = reach.known([item for item in items if item.chosen == is_chosen and item.id not in unsaid])
        readable = reach.readable([item for item in these if item.type == ItemType.MEMORY][: 10 * LISTED])
        listed = shown(reach.account, [item for item in these if item.id in readable][:LISTED])
        told += [readable[each.item.id] for each in listed]
        answer[name] = {
            "counts": dict(Counter(item.type for item in these)),
            "memories": [{"number": numbers[e.item.id], "text": _short(e.text), "why": e.why} for e in listed],
            "not_shown": len(these) - len(listed),
        }
    answer["within_limit"] = reach.allows([item.thing for item in items if item.chosen])
    if not (answer["going"]["counts"] or answer["offered"]["counts"]):
        answer = {"status": "nothing_found"}
    parts = [{"memory": held.memory.id, "revision": held.revision.number} for held in told]
    return answer | {"context": handles.context(told), "items": parts}


def command_of(actor: Actor, request: Forgetting) -> tuple[ForgetAbout, Plan]:
    assert request.plan
    try:
        _, plan = find_plan(actor.address, request.plan)
    except NotFound:
        raise NotFound(NO_PLAN) from None
    items = _items(plan)
    if max([0, *request.add, *request.spare]) > len(items):
        raise Invalid("add, spare: give only numbers that you were shown.")
    add, spare = ([items[number - 1].id for number in numbers] for numbers in (request.add, request.spare))
    return ForgetAbout(action="forget_about", plan=plan.id, add=add, spare=spare), plan


def outcome_of(answer: Answer, plan: Plan, their_page: str) -> dict[str, Any]:
    details = answer.receipt.details
    if answer.receipt.outcome == "conflict":
        return {"status": "conflict", "advice": CONFLICTS[details["field"]]}
    left = max(0, len(plan.items) - sum(details["counts"].values()))
    rest = {"advice": f"Some related items remain. The user can forget those {their_page}."} if left else {}
    return {"status": "forgotten", "counts": details["counts"], "left": left, **rest}


def needs_confirmation(their_page: str) -> dict[str, Any]:
    advice = f"{TOO_MUCH} Do not split it up. They can use “Forget everything about…” {their_page}."
    return {"status": "needs_confirmation", "advice": advice}


class ForgettingPermit(ToolPermit):
    def check(self, account: LockedAccount, command: Command) -> Command:
        dated = super().check(account, command)
        if self._intent is None and isinstance(command, ForgetAbout):
            Reach(account.row, self.turn.visible).check(command)
        return dated

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        super().record(account, key, receipt)
        if self._intent is None:
            mark_unconfirmed(receipt)


def plan_in_run(turn: Turn, about: str) -> dict[str, Any]:
    turn.caller.require(Scope.WRITE)
    turn.check_open()
    turn.check_has_tools()
    plan = make_plan(turn.address, about, f"run:{turn.run.id}")
    # The request to forget a subject names it, and is no sign that anything is remembered.
    asking = turn.account.rows(RunMessage).filter(run=turn.run).values_list("sentences", flat=True).first() or ()
    return show_plan(Reach(turn.account, turn.visible), turn.handles, plan, [bytes(each).hex() for each in asking])


def forget_in_run(turn: Turn, key: str, request: QuotedForgetting, make_link: Callable[[], str]) -> dict[str, Any]:
    """A link comes only after an intent or a quote has been accepted, since whoever opens it acts as the person."""
    check_may_commit(turn, key)
    actor, may_link = actor_of(turn, ForgettingPermit(turn, request.quote)), _may_link(turn)
    page = "on their memory page: give them `link`, and never open it" if may_link else "in the app's memory settings"
    command, plan = command_of(actor, request)
    try:
        made = commit(actor, key, command)
    except TooMuch:
        return needs_confirmation(page) | ({"link": make_link()} if may_link else {})
    answer = outcome_of(made, plan, page) | {"receipt": made.render()}
    return answer | ({"link": make_link()} if may_link and answer.get("left") else {})


def _may_link(turn: Turn) -> bool:
    """Not for a model that reads untrusted text, nor for one from which some of the account is kept."""
    policy = turn.policy
    is_kept_from_some = turn.run.content["read_labels"] or set(Kind) - set(policy.research_kinds)
    is_trusted = policy.mcp_links and policy.tool_writes == "quote" and Scope.READ in turn.caller.key.scopes
    return is_trusted and not is_kept_from_some and turn.run.status == "open"


def _items(plan: Plan) -> list[PlanItem]:
    return [PlanItem(*each) for each in plan.items]


def _short(text: str) -> str:
    return text if len(text) <= SHORT else f"{text[:SHORT]}…"
