"""add: a save of each message, or with inference a source to learn from, whose id is the event's."""

from typing import Any
from uuid import UUID, uuid4

from integrations.foreign_ids import as_uuid, origins
from integrations.mem0 import filters, shapes, speakers
from integrations.mem0.door import Call
from integrations.mem0.records import public_id, records
from integrations.mem0.retries import all_made, begin
from memory.access import accounts
from memory.access.accounts import Address
from memory.access.policy import policy_of
from memory.api import reading
from memory.base import account_queues
from memory.base.errors import Invalid, NotFound, SecretRefused, ValueForgotten
from memory.base.values import validated
from memory.commits.actors import Actor
from memory.commits.commands import Save
from memory.commits.requests import BATCH
from memory.language.secrets import find_secret
from memory.language.transcripts import said_by_the_person
from memory.learning import intake, sources
from memory.learning.rendering import render_sources
from memory.models import Account, Scope, Source
from memory.recall.eligibility import Selection

NOT_LEARNING = {
    "learning_disabled": "infer: learning is disabled in this namespace, so nothing was added. "
    "Pass infer=False to save the text as it is, or set the namespace's policy `learning` to `automatic`.",
    "switched_off": "infer: memory or learning is switched off for this user, so nothing was added.",
}
NO_IMAGES = "Images and files are left out."
STATUSES = {"pending": "PENDING", "done": "SUCCEEDED", "skipped": "SUCCEEDED", "dead": "FAILED", "cancelled": "FAILED"}


def add(call: Call) -> dict[str, Any]:
    asked = reading.body(call.request, shapes.Add)
    named = filters.parse(asked.filters, **asked.entities)
    if not named.plain:
        raise Invalid("filters: in an add they can only name user_id, agent_id, app_id and run_id.")
    address = call.address(named.user_id)
    account_queues.enter("write", address.ref)
    asked = asked.model_copy(update={"messages": speakers.attributed(asked.messages, address, asked.infer)})
    return (_infer if asked.infer else _save)(call, address, asked, sorted(named.labels))


def refuse_secrets(texts: list[str]) -> None:
    """Before the first of several commits, so that none is made."""
    if secret := next(filter(None, map(find_secret, texts)), None):
        raise SecretRefused(f"text: it holds {secret}, and credentials are not stored. Nothing was changed.")


def _save(call: Call, address: Address, asked: shapes.Add, labels: list[str]) -> dict[str, Any]:
    deduced = {"kind": "fact", "trust": "automatic", "labels": labels}
    statements = [deduced | {"text": text} for text in asked.deduced_memories or ()]
    statements = statements or [speakers.statement(each, labels) for each in asked.messages if speakers.is_spoken(each)]
    if not 0 < len(statements) <= BATCH:
        raise Invalid(f"messages: from 1 to {BATCH} of them must be text from a user or the assistant. {NO_IMAGES}")
    shared = {"action": "save", "metadata": asked.metadata}
    times = {"observed_at": asked.timestamp, "valid_until": asked.expiration_date}
    saves = [validated(Save.model_validate, {**shared, **times, **each}) for each in statements]
    refuse_secrets([save.text for save in saves])
    outcomes = begin(call, address, [save.identity() for save in saves]).commit(enumerate(saves))
    # Only another's words are refused so. That an assistant repeats what was forgotten is no fault of the call.
    kept = [
        (save.text, each) for save, each in zip(saves, outcomes, strict=True) if not isinstance(each, ValueForgotten)
    ]
    texts, answers = [text for text, _ in kept], all_made([outcome for _, outcome in kept])
    ids = [answer.receipt.memory_id for answer in answers if answer.receipt.memory_id]
    account = accounts.readable(address.ref)
    imported = origins(account, ids) if account else {}
    results = [_added(public_id(id, imported.get(id)), text) for id, text in zip(ids, texts, strict=True)]
    left_out = f" {len(saves) - len(kept)} were left out as forgotten or muted." if len(kept) < len(saves) else ""
    return {"status": "SUCCEEDED", "message": f"Memories stored.{left_out}", "results": results}


def _added(id: str, text: str) -> dict[str, Any]:
    return {"id": id, "event": "ADD", "memory": text, "data": {"memory": text}}


def _infer(call: Call, address: Address, asked: shapes.Add, labels: list[str]) -> dict[str, Any]:
    # Before the key is spent, so that the same call works once learning is on.
    account, policy = accounts.unsealed(address.ref) or Account(), policy_of(address.namespace)
    if reason := sources.why_not_learning(account, policy):
        if sources.is_switched_off(account, policy):
            intake.turn_away(Actor(address, call.caller.name), asked.messages)
        raise Invalid(NOT_LEARNING[reason])
    if asked.expiration_date:
        raise Invalid("expiration_date: what is inferred cannot carry it, so nothing was added. Pass infer=False.")
    if asked.deduced_memories:
        raise Invalid("deduced_memories: they are saved as they are, so nothing was added. Pass infer=False.")
    if not said_by_the_person(asked.messages):
        raise Invalid(
            "messages: only the user's own words are learned from, and there are none. "
            f"A message whose name is not the user_id is another speaker's. {NO_IMAGES}"
        )
    material = {
        "messages": asked.messages,
        "labels": labels,
        "metadata": asked.metadata,
        "observed_at": asked.timestamp,
    }
    request = validated(intake.NewSource.model_validate, {"account": str(address.ref), **material})
    key = reading.optional_key(call.request) or uuid4()
    source = intake.add_source(Actor(address, call.caller.name), f"mem0:{key}", request)
    if source.reason in NOT_LEARNING:
        raise Invalid(NOT_LEARNING[source.reason])
    if source.reason == "secret":
        raise SecretRefused("messages: they hold a credential, and credentials are not stored.")
    return {"status": "PENDING", "message": "The messages are queued for learning.", "event_id": source.id}


def event(call: Call, id: str) -> dict[str, Any]:
    owner = Source.objects.filter(id=as_uuid(id), **call.reach).values_list("account_id", flat=True).first()  # type: ignore[misc]
    account = owner and accounts.readable(owner)
    if not account:
        raise NotFound("event_id: there is no such event.")
    (source,) = render_sources([sources.find_source(account, id)])
    learned = [UUID(each["memory"]) for each in source["outcomes"] if each["outcome"] == "activated"]
    readable = Scope.READ in call.caller.key.scopes
    found = records(account, Selection(account, statuses=(), ids=learned).read()) if readable else []
    return {
        "id": source["id"],
        "event_type": "ADD",
        "status": STATUSES[source["status"]],
        "results": [_added(record["id"], record["memory"]) for record in found],
        **{name: source[name] for name in ("reason", "counts", "created_at")},
    }
