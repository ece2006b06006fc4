"""All that comes before one call to the model, in one request: the context, the projection and the dispatch."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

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
from memory.runs.projection import History, ProjectedItems, project
from memory.runs.turns import RevisionId, Turn

ROUNDS = 5


class ModelCall(ContextRequest):
    history: ProjectedItems = []
    """What the model is about to be sent, as the `items` of a projection."""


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
        if opened["status"] != "open":
            ids = list(dict.fromkeys(item.id for item in request.history))
            return {"run": opened, "context": None, "keep": [], "drop": ids, "counted": 0}
        if request.dispatch:
            return {"run": opened, **_prepare(turn, request, deadline)}
        context = render_context(turn, context_for(turn, request, deadline), request.explain)
        return {"run": opened, "context": context, **project(turn, request.history), "counted": 0}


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
    earlier, rendered = history.revisions.union(*searches), None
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
                return {"context": rendered, **history.project(turn.account, owners), "counted": counted}
        revisions = None
    raise Unavailable("The account's memories kept changing while the context was built. Send the request again.")
