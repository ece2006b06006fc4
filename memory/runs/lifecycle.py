"""Opening a run, finishing it, and clearing what it leaves."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Literal
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from pydantic import Field

from memory.access import accounts
from memory.access.credentials import Caller
from memory.access.locking import LockedAccount, lock_for_writing
from memory.access.policy import Policy, memory_is_on
from memory.access.sharing import SharedNames, shared_by_name
from memory.base import sql
from memory.base.errors import RunEnded
from memory.base.values import AccountName, Flag, Labels, Name
from memory.commits import receipts
from memory.commits.commands import Write
from memory.commits.digests import message_digest
from memory.commits.receipts import Once
from memory.commits.sentences import Sentences
from memory.jobs.work import Work
from memory.language.transcripts import MESSAGE_CHARACTERS, Message, Messages, own_words
from memory.learning.intake import Material, take_in
from memory.learning.sayings import sayings_in
from memory.learning.sources import is_switched_off, why_not_learning
from memory.learning.withholding import withhold
from memory.models import Intent, Memory, Mode, Run, RunCommit, RunMessage, Scope, SharedUse, State, Tombstone
from memory.runs.tokens import Token
from memory.runs.turns import Turn

CLEARED_AT_ONCE = 1000
END = f"""
    WITH ended AS (UPDATE memory_run SET outcome = %(outcome)s WHERE id = %(run)s)
    DELETE FROM memory_runmessage m WHERE run_id = %(run)s RETURNING {sql.columns(RunMessage, "m")}"""
COMMITS = f"SELECT {sql.columns(RunCommit, 'c')} FROM memory_runcommit c WHERE run_id = %s ORDER BY id"
# As text, which is all that the answer needs.
USES = "SELECT memory_id::text, revision FROM memory_use WHERE run_id = %s ORDER BY id"


class Opening(Write):
    account: AccountName
    mode: Mode
    """`research` has a context and the tools, `direct` a context alone, and `temporary` no memory at all."""
    user_message: Annotated[str, Field(strict=True, max_length=MESSAGE_CHARACTERS)] | None = None
    """What the person said in this turn, for the model to quote. It is dropped when the run ends."""
    thread: Name | None = None
    labels: Labels | None = None
    """Put on all that the run writes."""
    read_labels: Labels | None = None
    """The run reads only memories that have all of these."""
    read_unlabelled: Flag = False
    """With `read_labels`: it also reads the memories that have no label at all."""
    shared: SharedNames = []
    """Shared accounts to read as well. The run never writes to them."""


class Finishing(Write):
    outcome: Literal["answered", "failed"]
    messages: Messages | None = None
    """The turn's messages, to learn from if it was answered. By default, the run's `user_message`."""


def open_run(
    caller: Caller, key: str | None, request: Opening, generation: int | None = None
) -> tuple[Turn, dict[str, Any]]:
    """The turn, and what its host is told. `generation` is the account's, for a caller that has read it."""
    caller.require(Scope.READ)
    address, policy = caller.address(request.account), caller.policy
    with lock_for_writing(address, generation or accounts.generation_of(address.ref)) as account:
        once = Once(account, "open_run", key, request)
        if once.earlier:
            run = account.rows(Run).filter(id=once.earlier["id"]).first()
            if run is None:
                raise RunEnded("Idempotency-Key: its run is long over. Open a new one for the next turn.")
        else:
            shared = [each.row.id for each in shared_by_name(caller, request.shared)]
            run = _create(account, request, policy, shared)
            once.record(id=str(run.id))
            account.pending.audit(caller.name, "open_run", "granted" if run.granted else "denied", run.id)
    # Rounded up, since a token counts whole seconds.
    expires_at = (account.now + timedelta(seconds=policy.token_seconds + 1)).replace(microsecond=0)
    token = Token(run.id, address.ref, caller.key.id, expires_at)
    turn = Turn(run, account.row, caller)
    told = {"token": token.encode(), "token_expires_at": expires_at, "replayed": bool(once.earlier)}
    return turn, describe(turn) | told


def _create(account: LockedAccount, request: Opening, policy: Policy, shared: list[UUID]) -> Run:
    granted = request.mode != Mode.TEMPORARY and memory_is_on(account.row, policy)
    content: dict[str, Any] = {
        "thread": request.thread,
        "labels": request.labels or [],
        "read_labels": request.read_labels or [],
    }
    if request.read_unlabelled:
        content["read_unlabelled"] = True
    if shared:
        content["shared"] = list(map(str, shared))
    run = account.pending.add(
        Run,
        mode=request.mode.value,
        granted=granted,
        # Whatever the run writes was asked for no later than this.
        created_at=min(account.now, request.issued_at or account.now),
        expires_at=account.now + timedelta(seconds=policy.run_seconds),
    )
    run.content = content if granted else {"thread": None, "labels": [], "read_labels": []}
    if granted and request.user_message:
        _keep_message(account, run, request.user_message)
    if request.user_message and _is_off_the_record(account, run, policy):
        _withhold(account, run, [Message(role="user", content=request.user_message)])
    return run


def _keep_message(account: LockedAccount, run: Run, text: str) -> None:
    """A forget since the run was asked for takes of it what it would have taken had the run been open."""
    key, said = account.row.key, own_words(text)
    # As a source names it, so that a forget finds it there too.
    digest, sentences = message_digest(key, said or text), Sentences(key, said)
    blocked: set[bytes] = set()
    if account.row.forgot_at and account.row.forgot_at > run.created_at:
        since = account.rows(Tombstone).filter(created_at__gt=run.created_at, digest__in=[digest, *sentences.distinct])
        blocked = set(map(bytes, since.values_list("digest", flat=True)))
    if blocked:
        text = "" if digest in blocked else sentences.without(blocked)
    if text:
        left = [each for each in sentences.distinct if each not in blocked]
        account.pending.add(RunMessage, run_id=run.id, message_digest=digest, sentences=left).content = {"text": text}


def _is_off_the_record(account: LockedAccount, run: Run, policy: Policy) -> bool:
    return not run.granted or is_switched_off(account.row, policy)


def _withhold(account: LockedAccount, run: Run, messages: list[Message]) -> None:
    withhold(account, sayings_in(account, messages, account.now), is_temporary=run.mode == Mode.TEMPORARY)


def describe(turn: Turn) -> dict[str, Any]:
    run = turn.run
    return {
        "id": run.id,
        "account_ref": run.account_id,
        "mode": run.mode,
        "status": run.status,
        "memory": "granted" if turn.granted else "denied",
        "tools": turn.granted and run.mode == Mode.RESEARCH,
        "created_at": run.created_at,
        "expires_at": run.expires_at,
    }


def account_for(turn: Turn) -> dict[str, Any]:
    """The run, with the receipts of its model's commits and the revisions that reached that model."""
    keys = [sql.instances(row, RunCommit)[0].content["key"] for row in sql.query(COMMITS, [turn.run.id])]
    answers = receipts.find(turn.account, keys) if keys else {}
    own = {"account": turn.account.content.get("name")} if turn.shared else {}
    dispatched = [{"memory": memory, "revision": number, **own} for memory, number in sql.query(USES, [turn.run.id])]
    return describe(turn) | {
        "receipts": [answers[key].render() for key in keys],
        "dispatched": [*dispatched, *_shared_uses(turn)],
    }


def _shared_uses(turn: Turn) -> Iterator[dict[str, Any]]:
    """A forget in a shared account leaves these rows, so its memories are asked after."""
    for shared in turn.shared:
        uses = turn.account.rows(SharedUse).filter(run_id=turn.run.id, shared_ref=shared.row.id).order_by("id")
        kept = shared.row.rows(Memory).filter(id=OuterRef("shared_memory")).exclude(state=State.FORGOTTEN)
        for use in uses.filter(Exists(kept)):
            yield {"memory": use.shared_memory, "revision": use.revision, "account": shared.name}


def finish(turn: Turn, request: Finishing) -> dict[str, Any]:
    """The first outcome stands. A run can be finished after it expired, so that its receipts are always to be had."""
    with turn.locked() as (account, turn):
        if not turn.run.outcome:
            turn.run.outcome = request.outcome
            ended = sql.query(END, {"run": turn.run.id, "outcome": request.outcome})
            dropped = [sql.instances(row, RunMessage)[0] for row in ended]
            if _is_off_the_record(account, turn.run, turn.policy):
                _withhold(account, turn.run, request.messages or _opened(dropped))
            elif request.outcome == "answered" or turn.run.forgot:
                _hand_to_learning(account, turn, request.messages, dropped)
    return account_for(turn)


def _opened(rows: list[RunMessage]) -> list[Message]:
    return [Message(role="user", content=row.content["text"]) for row in rows]


def _hand_to_learning(
    account: LockedAccount, turn: Turn, messages: list[Message] | None, dropped: list[RunMessage]
) -> None:
    run = turn.run
    if Scope.WRITE not in turn.caller.key.scopes or why_not_learning(account.row, turn.policy):
        return
    own = _opened(dropped)
    opened_with = message_digest(account.row.key, own_words(own[0].content)) if own else None
    material = Material(
        messages=own if messages is None else messages, thread=run.content["thread"], labels=run.content["labels"]
    )
    take_in(account, turn.policy, material, run.created_at, run=run, opened_with=opened_with)


def end_all_runs() -> None:
    """After a restore, a run's intents and targets may speak of a history that is gone."""
    Run.objects.filter(outcome="", expires_at__gt=timezone.now()).update(expires_at=timezone.now())
    RunMessage.objects.all().delete()


def clear_ended_runs(work: Work) -> None:
    now = timezone.now()
    RunMessage.objects.filter(run__expires_at__lte=now).delete()
    old = Run.objects.filter(expires_at__lt=now - timedelta(days=settings.RUN_DAYS))
    while ids := list(old.values_list("id", flat=True)[:CLEARED_AT_ONCE]):
        with transaction.atomic():
            for model in (Intent, RunCommit):
                model.objects.filter(run_id__in=ids).delete()
            Run.objects.filter(id__in=ids).delete()
        work.give_way()
