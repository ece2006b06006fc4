"""The host's side of a run."""

from functools import partial
from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import reading, run_answers
from memory.api.answers import EXAMPLE_ID
from memory.api.endpoints import IDEMPOTENCY_KEY, OPTIONAL_KEY, TIMEOUT, Endpoint, answer, documented
from memory.models import Scope
from memory.runs import dispatch, lifecycle, model_calls, permits, projection
from memory.runs.context_requests import ContextRequest, context_for, render_context
from memory.runs.turns import Claim, Turn

of_a_run = partial(documented, tag="Runs", problems=[404, 409])


class RunEndpoint(Endpoint):
    def identify(self, secret: str) -> Claim:
        return Claim.of(secret, self.kwargs["id"])

    def turn(self) -> Turn:
        assert isinstance(self.caller, Claim)
        self.caller.require(Scope.READ)
        return self.caller.turn()


class Turns(Endpoint):
    @of_a_run(
        "start_turn",
        "Open a run and prepare its first call to the model",
        body=model_calls.FirstCall,
        headers=[OPTIONAL_KEY, TIMEOUT],
        answers=run_answers.StartedTurn,
        examples={"A turn": {"account": "ada", "mode": "research", "user_message": "How far is Porto?"}},
    )
    def post(self, request: Request) -> HttpResponse:
        """Opens the run, builds its context, projects the history and records the dispatch.

        If `query` is left out it is the `user_message`. The same key again gives the same run, with a context and a
        projection that are made anew.
        """
        body, key = reading.body(request, model_calls.FirstCall), reading.optional_key(request)
        return answer(model_calls.start_turn(self.caller, key, body, reading.deadline(request)))


class ModelCalls(RunEndpoint):
    @of_a_run(
        "prepare_model_call",
        "Prepare a further call to the model",
        body=model_calls.NextCall,
        headers=[TIMEOUT],
        answers=run_answers.PreparedCall,
        examples={"With a context": {"context": "c0.1-3.2-5f0c9a7be214", "query": "How far is Porto?"}},
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Projects the history and records the dispatch. It can be repeated, since use is counted once a run."""
        turn, body = self.turn(), reading.body(request, model_calls.NextCall)
        return answer(model_calls.prepare_call(turn, body, reading.deadline(request)))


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
        _, opened = lifecycle.open_run(self.caller, reading.optional_key(request), opening)
        return answer(opened)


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
        return answer(render_context(turn, context_for(turn, body, reading.deadline(request)), body.explain))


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
        body=projection.Projection,
        answers=run_answers.Projected,
        examples={"A result": {"items": [{"id": "call_1", "depends_on": [{"memory": EXAMPLE_ID, "revision": 1}]}]}},
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """An item is dropped if it depends on a revision that this run could not be given now."""
        return answer(projection.project(self.turn(), reading.body(request, projection.Projection).items))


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
