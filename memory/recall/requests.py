"""A recall request as JSON, for HTTP and any other door that carries the same body."""

from typing import Annotated, Any

from pydantic import Field

from memory.access import accounts
from memory.access.credentials import Caller
from memory.access.sharing import SharedNames, shared_by_name
from memory.base.values import PAGE, AccountName, Flag, Instant, Labels, Score, Shape, Text, validated
from memory.language.topics import Topic
from memory.models import Account, Kind, Scope
from memory.recall.deadline import Deadline
from memory.recall.disputes import Seen, disputed_among
from memory.recall.eligibility import Selection
from memory.recall.rendering import FIELDS, render
from memory.recall.search import Hit, Mode, Recalled, recall


class Recall(Shape):
    account: AccountName
    query: Text
    limit: Annotated[int, Field(strict=True, ge=1, le=PAGE)] = 10
    kinds: Annotated[list[Kind], Field(max_length=20)] | None = None
    """Any of these."""
    labels: Labels | None = None
    """All of these."""
    unlabelled: Flag = False
    """With `labels`: also the memories that have no label at all."""
    topics: Annotated[list[Topic], Field(max_length=100)] | None = None
    """Any of these."""
    valid_at: Instant | None = None
    """Search what was true then. By default, now."""
    asked_at: Instant | None = None
    """What "yesterday" or "last March" in the query is counted from. By default, now."""
    min_score: Score | None = None
    """Leave out what scores less. By default the best are returned however poor they are."""
    mode: Mode = "hybrid"
    """`keyword` and `vector` use that channel alone, without associations or time."""
    explain: Flag = False
    shared: SharedNames = []
    """Shared accounts to search as well, in one ranking and under the same filters."""


def answer_recall(caller: Caller, body: dict[str, Any], deadline: Deadline) -> dict[str, Any]:
    caller.require(Scope.READ)
    request = validated(Recall.model_validate, body)
    ref, recalled = caller.address(request.account).ref, Recalled()
    account, shared = accounts.readable(ref), shared_by_name(caller, request.shared)
    if account or shared:
        # No account has a generation 0, so nothing is found in this one.
        own = account or Account(id=ref, namespace=caller.namespace, generation=0)
        kinds, labels = request.kinds or (), request.labels or ()
        selection = Selection(
            own, request.valid_at, kinds=kinds, labels=labels, or_unlabelled=request.unlabelled, only=FIELDS
        )
        narrowing = (request.min_score or 0.0, request.topics or (), shared)
        recalled = recall(selection, request.query, request.limit, request.mode, deadline, request.asked_at, *narrowing)
    disputed = disputed_among(account, recalled.hits) if recalled.any_disputed else set()
    return {
        "results": [_result(hit, disputed, request) for hit in recalled.hits],
        "freshness": {"unindexed": recalled.unindexed, "pending_sources": account.pending_sources if account else 0},
        "degraded": recalled.degraded,
    }


def _result(hit: Hit, disputed: set[Seen], request: Recall) -> dict[str, Any]:
    result = render(hit.held, hit.topics, disputed) | {
        "account": hit.shared_in or request.account,
        "score": round(hit.score, 4),
    }
    if request.explain:
        result["explain"] = {
            "signals": {name: round(value, 4) for name, value in hit.signals.items()},
            "path": [step._asdict() for step in hit.path],
        }
    return result
