"""A run's context: what was chosen for it, as the database has it, packed into the budget."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from memory.access.policy import Policy, time_zone_of
from memory.access.sharing import SharedAccount
from memory.language import excerpts, topics
from memory.language.topics import Topic
from memory.models import Account, Kind
from memory.recall.corpus import Corpus, Mask
from memory.recall.deadline import Deadline
from memory.recall.disputes import disputed_among
from memory.recall.eligibility import Held, Selection
from memory.recall.queries import Query
from memory.recall.search import Asked, Ranked, ask, search
from memory.recall.shared import nominate
from memory.runs import frame
from memory.runs.choosing import Choice, Pick, choose, choose_profile
from memory.runs.profile import read_profile
from memory.runs.reasons import IN_WORDS, Reason

# The model reads these first, whatever the order in which they were given room.
FIRST = {Reason.CONSTRAINT: 0, Reason.PINNED: 1}


@dataclass(frozen=True)
class Item:
    held: Held
    reason: Reason
    line: str = ""
    is_excerpt: bool = False
    # These two only if an explanation was asked for.
    score: float | None = None
    topics: Sequence[Topic] = ()
    # The name of its account, if that is a shared one.
    shared_in: str | None = None

    @property
    def why(self) -> str:
        return IN_WORDS[self.reason]


@dataclass
class Context:
    budget: int
    items: list[Item] = field(default_factory=list)
    # The constraints, pinned memories, preferences, vital facts and matches that were left out.
    omitted: int = 0
    degraded: list[str] = field(default_factory=list)
    # For an explanation: the nearest others, and what the query touches.
    left_out: list[Item] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)

    @property
    def text(self) -> str:
        return frame.frame([item.line for item in self.items], any(item.shared_in for item in self.items))


@dataclass
class _Plan:
    """What is still needed of a choice once the index is let go."""

    explain: bool
    picks: dict[int, Pick] = field(default_factory=dict)
    wanted: Mask = field(init=False)
    topics: dict[int, list[Topic]] = field(default_factory=dict)

    def follow(self, choice: Choice) -> list[int]:
        self.picks, self.wanted = choice.picks, choice.wanted
        if self.explain:
            self.picks = self.picks | {position: Pick(why) for position, why in choice.left_out().items()}
            self.topics = {position: topics.named(choice.corpus.chances[position]) for position in self.picks}
        return list(self.picks)


def build_context(
    visible: Selection | None,
    policy: Policy,
    query: str | None = None,
    budget: int | None = None,
    deadline: Deadline | None = None,
    asked_at: datetime | None = None,
    explain: bool = False,
    shared: Sequence[SharedAccount] = (),
) -> Context:
    """It only reads: use is counted when the context is dispatched."""
    context = Context(min(policy.context_budget if budget is None else budget, policy.max_context_budget))
    if visible is None:
        return context
    plan, ranking, any_disputed = _Plan(explain), None, True
    count = policy.search_results if query else 0
    asked = ask(visible, query, "hybrid", deadline, asked_at) if query and count else Asked(Query(), None)
    others = nominate(visible, shared, asked.query, asked.embedding, count, standing=True)

    def for_any_query(corpus: Corpus, eligible: Mask) -> list[int]:
        return plan.follow(choose_profile(corpus, eligible, policy, context.budget))

    def for_the_query(ranked: Ranked) -> list[int]:
        corpus, eligible, ranking = ranked
        return plan.follow(choose(corpus, eligible, asked.query, ranking.scores, policy, context.budget))

    if count:
        found, ranking, _, _, any_disputed = search(
            replace(visible, only=frame.FIELDS), asked, for_the_query, (), others
        )
        _use_one_key(visible.account, found.values())
        context.degraded, context.topics = [] if asked.embedding else ["vector"], topics.touched(asked.query.chances)
    elif others.held:
        found = search(visible, asked, lambda ranked: for_any_query(*ranked[:2]), (), others).held
    else:
        found = {held.memory.position: held for held in read_profile(visible, for_any_query)}
    context.degraded += others.degraded
    disputed = disputed_among(visible.account, found) if any_disputed else set()
    any_shared = any(others.name_of(held) and not plan.picks[place].reason.leaves_out for place, held in found.items())
    room = frame.room_in(context.budget, any_shared)
    zone = time_zone_of(visible.account, policy)
    for place, held in found.items():
        is_disputed, shared_in = (held.memory.id, held.revision.number) in disputed, others.name_of(held)
        line_of = partial(frame.line, zone, held, disputed=is_disputed, shared_in=shared_in)
        item = _item(held, plan.picks[place], room, ranking.rarities if ranking else {}, line_of)
        if shared_in:
            item = replace(item, shared_in=shared_in)
        if explain:
            score = round(max(ranking.scores.item(place), 0.0), 4) if ranking else None
            item = replace(item, score=score, topics=plan.topics[place])
        (context.items if item.line else context.left_out).append(item)
        room -= len(item.line)
        plan.wanted[place] &= not item.line
    context.items.sort(key=lambda item: (FIRST.get(item.reason, 2), item.held.revision.kind != Kind.PREFERENCE))
    context.omitted = int(plan.wanted.sum())
    return context


def _use_one_key(account: Account, found: Collection[Held]) -> None:
    """Asking the vault for the account's key takes as long as opening a row with it."""
    key = account.key if found else None
    for held in found:
        held.revision.snapshot_key = held.revision.snapshot_key or key


def _item(held: Held, pick: Pick, room: int, rarities: Mapping[str, float], line_of: Callable[[str], str]) -> Item:
    """It has no line if it is left out."""
    if pick.reason.leaves_out:
        return Item(held, pick.reason)
    text = whole = held.revision.content.text
    if pick.room:
        worth = excerpts.vital_worth if pick.reason == Reason.VITAL else partial(excerpts.worth_for, rarities)
        text = excerpts.excerpt(whole, pick.room, room - len(line_of("x")) + len('"x"'), worth)
    is_excerpt = text != whole.strip() and text != whole
    line = line_of(text if is_excerpt else "")
    return Item(held, pick.reason, line, is_excerpt) if text and len(line) <= room else Item(held, Reason.NO_ROOM)
