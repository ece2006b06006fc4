"""A request for a run's context as JSON, and its answer."""

from typing import Annotated, Any

from pydantic import Field

from memory.base.values import TEXT_CHARACTERS, Flag, Instant, Shape
from memory.recall.deadline import Deadline
from memory.runs.context import Context, Item, build_context
from memory.runs.turns import Turn


class ContextRequest(Shape):
    query: Annotated[str, Field(strict=True, max_length=TEXT_CHARACTERS)] | None = None
    """Usually the person's message. With null the context is the profile alone, and nothing is embedded."""
    budget: Annotated[int, Field(strict=True, ge=0, le=10**9)] | None = None
    """In characters, frame included. By default the namespace's `context_budget`, which is 4,000."""
    asked_at: Instant | None = None
    """What "yesterday" or "last March" in the query is counted from. By default, now."""
    explain: Flag = False
    """Also say why each memory is in, and why the nearest others are not."""

    @property
    def question(self) -> str | None:
        return self.query and self.query.strip()


def context_for(turn: Turn, request: ContextRequest, deadline: Deadline) -> Context:
    turn.check_open()
    options = request.budget, deadline, request.asked_at, request.explain
    return build_context(turn.visible, turn.policy, request.question, *options, turn.shared)


def render_context(turn: Turn, context: Context, explain: bool) -> dict[str, Any]:
    own = turn.account.content.get("name") if turn.shared else None
    found = {
        "id": turn.handles.context([item.held for item in context.items]),
        "text": context.text,
        "items": [_part(item, own) | ({"excerpt": True} if item.is_excerpt else {}) for item in context.items],
        "omitted": context.omitted,
        "degraded": context.degraded,
    }
    if explain:
        included, left_out = ([_explained(item, own) for item in some] for some in (context.items, context.left_out))
        found["explain"] = {"topics": context.topics, "included": included, "left_out": left_out}
    return found


def _part(item: Item, own: str | None) -> dict[str, Any]:
    account = {"account": name} if (name := item.shared_in or own) else {}
    return {"memory": item.held.memory.id, "revision": item.held.revision.number, **account}


def _explained(item: Item, own: str | None) -> dict[str, Any]:
    return _part(item, own) | {"reason": item.reason, "why": item.why, "score": item.score, "topics": item.topics}
