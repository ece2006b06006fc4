"""All that comes before one call to the model, in one request: the context, the projection and the dispatch."""

from collections.abc import Container, Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from memory.access import accounts
from memory.access.credentials import Caller
from memory.access.policy import memory_is_on
from memory.base import account_queues
from memory.base.errors import Shredded, Unavailable
from memory.base.values import TEXT_CHARACTERS, Flag
from memory.models import Mode, Scope
from memory.recall.deadline import Deadline
from memory.runs.context_requests import ContextRequest, context_for, render_context
from memory.runs.dispatch import ContextId, ContextIds, count_uses, revisions_in
from memory.runs.lifecycle import Opening, open_run
from memory.runs.projection import History, ProjectedItems
from memory.runs.revision_ids import RevisionId
from memory.runs.turns import Turn

ROUNDS = 5


class ModelCall(ContextRequest):
    history: ProjectedItems = []
    """What the model is about to be sent, as the `items` of a projection."""
    revisions: Annotated[list[RevisionId], Field(max_length=10_000)] = []
    """Each a memory's id, a dot and a revision's number: the short way to ask about all that a history drew on."""


class FirstCall(ModelCall, Opening):
    dispatch: Flag = True
    """False if the model is not about to be called. No use is counted then."""

    def identity(self) -> dict[str, Any]:
        """A key names the run alone, since all else is worked out anew for every delivery."""
        return self.model_dump(include=Opening.model_fields.keys() - {"issued_at"}, exclude_defaults=True)

    @property
    def question(self) -> str | None:
        if "query" in self.model_fields_set:
            return super().question
        return self.user_message and self.user_message[:TEXT_CHARACTERS].strip()


class NextCall(ModelCall):
    context: ContextId | None = None
    """The id of the context that the host has. Without one, or if it went stale, another is built for `query`."""
    searches: ContextIds = []
    """The `context` of each of this run's searches in the history. Those that are not outdated are dispatched too."""


def start_turn(caller: Caller, key: str | None, request: FirstCall, deadline: Deadline) -> dict[str, Any]:
    caller.require(Scope.READ)
    ref = caller.address(request.account).ref
    account_queues.enter("write", ref)
    account = accounts.find(ref)
    will_read = request.mode != Mode.TEMPORARY and memory_is_on(account, caller.policy)
    with deadline.embedding_ahead(request.question if will_read else None):
        turn, opened = open_run(caller, key, request, account.generation if account else 1)
        if opened["status"] == "open" and request.dispatch:
            return {"run": opened, **_prepare(turn, request, deadline)}
        history = History(turn.account, request.history)
        if opened["status"] == "open":
            context = render_context(turn, context_for(turn, request, deadline), request.explain)
            verdict = _verdict(turn, request, history, turn.owners(history.revisions.union(request.revisions)))
        else:
            context, verdict = None, {"keep": [], "drop": history.ids, "outdated": request.revisions}
        return {"run": opened, "context": context, **verdict, "counted": 0}


def prepare_call(turn: Turn, request: NextCall, deadline: Deadline) -> dict[str, Any]:
    account_queues.enter("write", turn.account.id)
    turn.check_open()
    given = None if request.context is None else revisions_in(turn, request.context)
    searches = [revisions_in(turn, id, "searches") for id in dict.fromkeys(request.searches)]
    return _prepare(turn, request, deadline, given, searches)


def _prepare(
    turn: Turn,
    request: ModelCall,
    deadline: Deadline,
    revisions: Sequence[RevisionId] | None = None,
    searches: Sequence[Sequence[RevisionId]] = (),
) -> dict[str, Any]:
    """`revisions` are those of the host's context, if it has one.

    The verdict and the dispatch are made under one lock, so a forget is either seen by both or comes after both.
    """
    history = History(turn.account, request.history)
    earlier, rendered = history.revisions.union(request.revisions, *searches), None
    # Asked now, while the query is being embedded, so that under the lock the answer is mostly known.
    turn.owners(earlier)
    for _ in range(ROUNDS):
        if revisions is None:
            # A forget that overtakes the reading makes it stale like any other.
            with suppress(Shredded):
                context = context_for(turn, request, deadline)
                rendered = render_context(turn, context, request.explain)
                revisions = turn.note_eligible(item.held for item in context.items)
        with turn.locked() as (account, turn):
            turn.check_open()
            owners = turn.owners(earlier.union(revisions or ()))
            if revisions is not None and all(each in owners for each in revisions):
                going = [revisions, *(search for search in searches if all(each in owners for each in search))]
                counted = count_uses(account, turn.run.id, {each: owners[each] for some in going for each in some})
                return {"context": rendered, **_verdict(turn, request, history, owners), "counted": counted}
        revisions = None
    raise Unavailable("The account's memories kept changing while the context was built. Send the request again.")


def _verdict(turn: Turn, request: ModelCall, history: History, current: Container[RevisionId]) -> dict[str, list[str]]:
    outdated = [each for each in request.revisions if each not in current]
    return history.project(turn.account, current) | {"outdated": outdated}
