"""The host's side of a run."""

from functools import partial
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from memory.api import reading, run_answers
from memory.api.answers import EXAMPLE_ID
from memory.api.endpoints import IDEMPOTENCY_KEY, OPTIONAL_KEY, TIMEOUT, Endpoint, answer, documented
from memory.base.values import TEXT_CHARACTERS, Flag, Instant, Shape
from memory.models import Scope
from memory.runs import dispatch, lifecycle, permits
from memory.runs.context import Item, build_context
from memory.runs.turns import Claim, Turn


class ContextRequest(Shape):
    query: Annotated[str, Field(strict=True, max_length=TEXT_CHARACTERS)] | None = None
    """Usually the person's message. Without one the context is the profile alone, and nothing is embedded."""
    budget: Annotated[int, Field(strict=True, ge=0, le=10**9)] | None = None
    """In characters, frame included. By default the namespace's `context_budget`, which is 4,000."""
    asked_at: Instant | None = None
    """What "yesterday" or "last March" in the query is counted from. By default, now."""
    explain: Flag = False
    """Also say why each memory is in, and why the nearest others are not."""


of_a_run = partial(documented, tag="Runs", problems=[404, 409])


class RunEndpoint(Endpoint):
    def identify(self, secret: str) -> Claim:
        return Claim.of(secret, self.kwargs["id"])

    def turn(self) -> Turn:
        assert isinstance(self.caller, Claim)
        self.caller.require(Scope.READ)
        return self.caller.turn()


class Runs(Endpoint):
    @of_a_run(
        "open_run",
        "Open a run",
        body=lifecycle.Opening,
        headers=[OPTIONAL_KEY],
        answers=run_answers.OpenedRun,
        examples={"A turn": {"account": "ada", "mode": "research", "user_message": "Always use metric units."}},
    )
    def post(self, request: Request) -> HttpResponse:
        """One turn of an agent. The same key again gives the same run with a fresh token."""
        opening = reading.body(request, lifecycle.Opening)
        return answer(lifecycle.open_run(self.caller, reading.optional_key(request), opening))


class OneRun(RunEndpoint):
    @of_a_run("get_run", "Read a run and its receipts", answers=run_answers.RunRecord)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Also after it ended: this is how a host learns what a turn that failed had already changed."""
        return answer(lifecycle.account_for(self.turn()))


class Contexts(RunEndpoint):
    @of_a_run(
        "get_context",
        "Get the context",
        body=ContextRequest,
        headers=[TIMEOUT],
        answers=run_answers.Context,
        examples={"For a question": {"query": "How far is Porto?", "budget": 2000}},
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """What the answer needs to know, framed for a model. It counts no use."""
        turn, body = self.turn(), reading.body(request, ContextRequest)
        turn.check_open()
        query, deadline = body.query and body.query.strip(), reading.deadline(request)
        context = build_context(
            turn.visible, turn.policy, query, body.budget, deadline, body.asked_at, body.explain, turn.shared
        )
        own = turn.account.content.get("name") if turn.shared else None
        found = {
            "id": turn.handles.context([item.held for item in context.items]),
            "text": context.text,
            "items": [_part(item, own) | ({"excerpt": True} if item.is_excerpt else {}) for item in context.items],
            "omitted": context.omitted,
            "degraded": context.degraded,
        }
        if body.explain:
            included, left_out = (
                [_explained(item, own) for item in some] for some in (context.items, context.left_out)
            )
            found["explain"] = {"topics": context.topics, "included": included, "left_out": left_out}
        return answer(found)


def _part(item: Item, own: str | None) -> dict[str, Any]:
    account = {"account": name} if (name := item.shared_in or own) else {}
    return {"memory": item.held.memory.id, "revision": item.held.revision.number, **account}


def _explained(item: Item, own: str | None) -> dict[str, Any]:
    return _part(item, own) | {"reason": item.reason, "why": item.why, "score": item.score, "topics": item.topics}


class Dispatches(RunEndpoint):
    @of_a_run(
        "dispatch",
        "Record that a context goes to the model",
        body=dispatch.Dispatch,
        headers=[IDEMPOTENCY_KEY],
        answers=run_answers.Dispatched,
        examples={"One context": {"context": "c0.1-3.2-5f0c9a7be214"}},
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Call it just before the model. It counts use once a run, or answers 409 `context_stale`."""
        key = reading.idempotency_key(request)
        return answer(dispatch.dispatch(self.turn(), key, reading.body(request, dispatch.Dispatch)))


class Intents(RunEndpoint):
    @of_a_run(
        "grant_intent",
        "Let the model make one commit",
        body=permits.Approval,
        headers=[OPTIONAL_KEY],
        answers=run_answers.Intent,
        examples={"A save": {"action": "save", "text": "Prefers metric units"}},
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """The first matching commit spends it. A conflict does not."""
        turn, approval = self.turn(), reading.body(request, permits.Approval)
        return answer(permits.grant_intent(turn, reading.optional_key(request), approval))


class Projections(RunEndpoint):
    @of_a_run(
        "project",
        "Find the messages that are outdated",
        body=dispatch.Projection,
        answers=run_answers.Projected,
        examples={"A result": {"items": [{"id": "call_1", "depends_on": [{"memory": EXAMPLE_ID, "revision": 1}]}]}},
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """An item is dropped if it depends on a revision that this run could not be given now."""
        return answer(dispatch.project(self.turn(), reading.body(request, dispatch.Projection)))


class Finishes(RunEndpoint):
    @of_a_run(
        "finish_run",
        "Finish a run",
        body=lifecycle.Finishing,
        answers=run_answers.RunRecord,
        examples={"Answered": {"outcome": "answered"}},
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Ends the tools and drops the person's message. It can be repeated, and the first outcome stands."""
        return answer(lifecycle.finish(self.turn(), reading.body(request, lifecycle.Finishing)))
