"""The model's tools for single memories. No argument names an account or a memory's id."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from memory.access.policy import Policy
from memory.access.sharing import SharedAccount
from memory.base.errors import Forbidden, NotFound, RunEnded
from memory.base.values import EndInstant, Shape, Text
from memory.commits import receipts
from memory.commits.actors import Actor
from memory.commits.commands import Command, Replace, Retract, Supersede, parse_command
from memory.commits.requests import receipt_or_conflict
from memory.commits.transaction import commit
from memory.models import Revision, Scope
from memory.recall.deadline import Deadline
from memory.recall.eligibility import Selection
from memory.recall.search import Hit, Recalled, recall
from memory.runs.handles import Handles
from memory.runs.permits import WITH_TEXT, Action, ToolPermit
from memory.runs.turns import Turn

# In place of the target of a shared account's memory.
READ_ONLY = "read-only"


class Search(Shape):
    query: Text


class Change(Shape):
    action: Action
    text: Text | None = None
    kind: Literal["preference", "response_constraint", "fact", "episode"] | None = None
    valid_until: EndInstant | None = None
    target: Annotated[str, Field(strict=True, max_length=100)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _empty_means_absent(cls, fields: Any) -> Any:
        """Models fill in the arguments that they do not need with empty strings."""
        if not isinstance(fields, dict):
            return fields
        return {name: None if value == "" else value for name, value in fields.items()}

    @model_validator(mode="after")
    def _fits_the_action(self) -> Self:
        if self.action == "save" and self.target:
            raise ValueError("save takes no target; to change the memory that it names, use replace or supersede")
        if self.action != "save" and not self.target:
            raise ValueError(f"{self.action} needs a target; call search_memory first and copy it from the result")
        return self

    def command(self, handles: Handles, thread: str | None = None) -> Command:
        fields: dict[str, Any] = {"action": self.action}
        if self.action in WITH_TEXT:
            fields |= self.model_dump(include={"text", "kind", "valid_until"}, exclude_none=True)
        if self.kind == "episode" and self.action == "save":
            fields["thread"] = thread
        if self.target == READ_ONLY:
            raise Forbidden("Nothing was changed: that is shared knowledge, which only the application may change.")
        if self.target:
            part = handles.read_target(self.target)
            if part is None:
                raise NotFound("target: no search_memory of this turn gave it. Search again, and copy it exactly.")
            fields |= part.model_dump()
        return parse_command(fields)


class QuotedChange(Change):
    quote: Annotated[str, Field(strict=True, max_length=32_000)] | None = None


def search_memory(turn: Turn, request: Search, deadline: Deadline) -> dict[str, Any]:
    turn.check_open()
    turn.check_has_tools()
    return search(turn.visible, turn.handles, turn.policy, request.query, deadline, turn.shared)


def search(
    visible: Selection | None,
    handles: Handles,
    policy: Policy,
    query: str,
    deadline: Deadline | None = None,
    shared: Sequence[SharedAccount] = (),
) -> dict[str, Any]:
    """A failure to read is an error, so an empty list does mean that nothing was found."""
    recalled = Recalled()
    if visible:
        recalled = recall(
            visible, query, policy.search_results, deadline=deadline, min_score=policy.min_score, shared=shared
        )
    found = [hit.held for hit in recalled.hits]
    incomplete = bool(recalled.degraded or recalled.unindexed or not policy.search_results)
    return {
        "status": "partial" if incomplete else "found" if found else "nothing_found",
        "results": [_for_the_model(hit, handles) for hit in recalled.hits],
        "degraded": recalled.degraded,
        "context": handles.context(found),
        "items": [{"memory": held.memory.id, "revision": held.revision.number} for held in found],
    }


def _for_the_model(hit: Hit, handles: Handles) -> dict[str, Any]:
    revision = hit.held.revision
    return {
        **({"target": READ_ONLY, "account": hit.shared_in} if hit.shared_in else {"target": handles.target(hit.held)}),
        "text": revision.content.text,
        "kind": revision.kind,
        "trust": revision.trust,
        "observed_at": revision.observed_at or revision.created_at,
        "valid_from": revision.valid_from,
        "valid_until": revision.valid_until,
    }


def commit_memory(turn: Turn, key: str, request: QuotedChange) -> dict[str, Any]:
    check_may_commit(turn, key)
    actor = actor_of(turn, ToolPermit(turn, request.quote))
    command = request.command(turn.handles, turn.run.content["thread"])
    if _changes_a_common_memory(turn, command):
        actor = replace(actor, labels=())
    return counting_look_alikes(receipt_or_conflict(commit(actor, key, command)))


def _changes_a_common_memory(turn: Turn, command: Command) -> bool:
    """With the run's labels on it, the other agents would lose it."""
    if not (turn.run.content.get("read_unlabelled") and isinstance(command, Replace | Supersede | Retract)):
        return False
    return (
        turn.account.rows(Revision).filter(memory_id=command.memory, number=command.revision, label_digests=[]).exists()
    )


def counting_look_alikes(receipt: dict[str, Any]) -> dict[str, Any]:
    """They may lie outside what the model can read. A run's host finds their ids in the run's receipts."""
    told = {name: value for name, value in receipt.items() if name != "similar"}
    return told | ({"look_alikes_remaining": len(receipt["similar"])} if receipt.get("similar") else {})


def check_may_commit(turn: Turn, key: str) -> None:
    turn.caller.require(Scope.WRITE)
    try:
        # The permit checks again under the lock. This keeps a refused text from the embedder.
        turn.check_open()
        turn.check_has_tools()
    except (RunEnded, Forbidden):
        # A retry of a commit that was made must not be told that nothing was.
        if not (turn.run.granted and receipts.find(turn.account, [key])):
            raise


def actor_of(turn: Turn, permit: ToolPermit) -> Actor:
    return Actor(
        turn.address,
        f"run:{turn.run.id}",
        generation=turn.run.generation,
        labels=turn.run.content["labels"],
        permit=permit,
        may_pin=False,
        is_model=True,
    )
