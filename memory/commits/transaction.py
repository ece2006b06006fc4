"""The write path. Every change to a memory, from any door, goes through `commit` or `commit_batch`."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from memory.access import accounts
from memory.access.locking import LockedAccount, lock_for_writing
from memory.base import tallies
from memory.base.errors import Forbidden, PartitionErased, Refusal, ValueForgotten
from memory.commits import receipts
from memory.commits.actors import Actor
from memory.commits.commands import Command, Forget, Imported
from memory.commits.correct import replace, retract
from memory.commits.fading import fade, revive
from memory.commits.forget import forget, remaining
from memory.commits.forget_about import forget_about
from memory.commits.links import link, unlink
from memory.commits.merge import merge
from memory.commits.mutes import mute, unmute
from memory.commits.outcomes import Outcome, Outdated
from memory.commits.outdating import follow
from memory.commits.pinning import pin
from memory.commits.preparation import Prepared, prepare
from memory.commits.receipts import Answer
from memory.commits.review import confirm, reject
from memory.commits.save import carry_over, look_ahead, only_adds, save, supersede
from memory.commits.vectors import take_vectors
from memory.commits.withdraw import withdraw
from memory.models import Account

CHANGES: dict[str, Callable[[LockedAccount, Any, Actor], Outcome]] = {
    change.__name__: change
    for change in (save, supersede, replace, retract, forget, confirm, reject, revive, fade, pin, merge, withdraw)
} | {"forget_about": forget_about, "mute": mute, "unmute": unmute, "link": link, "unlink": unlink}
# A batch lets go of the account's lock this often, so that other writers get their turn.
COMMITS_PER_TRANSACTION = 50


class Item(NamedTuple):
    key: str
    command: Command


def commit(actor: Actor, key: str, command: Command) -> Answer:
    """Make one change, or recognise that it was made. A conflict is an answer; a refusal is raised."""
    (result,) = commit_batch(actor, [Item(key, command)])
    if isinstance(result, Refusal):
        raise result
    return result


def commit_batch(actor: Actor, items: Sequence[Item]) -> list[Answer | Refusal]:
    """Each item stands or falls alone, in order. Only a refusal of the whole account is raised."""
    try:
        results = _commit_all(actor, items)
    except Refusal as refusal:
        for item in items:
            _count(item.command.action, refusal)
        raise
    for item, result in zip(items, results, strict=True):
        _count(item.command.action, result)
    return results


def _commit_all(actor: Actor, items: Sequence[Item]) -> list[Answer | Refusal]:
    account, stored = receipts.find_with_account(actor.address.ref, [item.key for item in items])
    generation = actor.generation or (account.generation if account else 1)
    results: dict[int, Answer | Refusal] = {}
    if account:
        accounts.check_writable(account, generation)
        # A receipt never changes, so a replay needs neither the embedder nor the lock.
        results = {n: _replay(account, stored[item.key], item) for n, item in enumerate(items) if item.key in stored}
    waiting = [n for n in range(len(items)) if n not in results]
    shares = [
        waiting[start : start + COMMITS_PER_TRANSACTION] for start in range(0, len(waiting), COMMITS_PER_TRANSACTION)
    ]
    receipts.finish_shredding(results.values())
    if shares:
        commands = [[items[n].command for n in share] for share in shares]
        with closing(prepare(account, actor, commands)) as preparations:
            for share, prepared in zip(shares, preparations, strict=True):
                made = _transact(actor, generation, [items[n] for n in share], prepared)
                receipts.finish_shredding(made)
                results.update(zip(share, made, strict=True))
    return [results[n] for n in range(len(items))]


def _transact(actor: Actor, generation: int, items: list[Item], prepared: Prepared) -> list[Answer | Refusal]:
    with lock_for_writing(actor.address, generation) as account:
        take_vectors(account, prepared.embeddings)
        account.meanings, account.check_mutes = prepared.meanings, prepared.screen.check
        # Look for receipts first: the memory that one corrected may have been forgotten since.
        answers = receipts.find(account.row, [item.key for item in items])
        look_ahead(account, [item.command for item in items])
        made: dict[str, int] = {}
        refused: dict[int, Refusal] = {}
        for n, item in enumerate(items):
            if item.key not in answers and item.key not in made:
                try:
                    # Plain saves are written together at the end, which is most of a batch's speed.
                    plain = actor.permit is None and only_adds(account, item.command, actor)
                    account.now = timezone.now()
                    with nullcontext() if plain else account.step(savepoint=len(items) > 1):
                        _make(account, actor, item, prepared)
                    made[item.key] = n
                except Refusal as refusal:
                    refused[n] = refusal
        account.pending.flush()
        if made:
            answers |= receipts.find(account.row, made, replayed=False)
        else:
            # Not even the account is created.
            transaction.set_rollback(True)
        return [
            refused.get(n)
            or (answers[item.key] if made.get(item.key) == n else _replay(account.row, answers[item.key], item))
            for n, item in enumerate(items)
        ]


def _replay(account: Account, answer: Answer, item: Item) -> Answer | Refusal:
    try:
        receipts.check_replay(account, answer.receipt, item.command)
    except Refusal as refusal:
        return refusal
    return Answer(answer.key, answer.receipt, answer.status, answer.revision, replayed=True)


def _make(account: LockedAccount, actor: Actor, item: Item, prepared: Prepared) -> None:
    command = item.command
    account.stop_retiring()
    if account.row.shared and actor.speaks_for_a_model(command):
        raise Forbidden("account: it is shared, and no model may write to it.")
    if actor.permit:
        command = actor.permit.check(account, command) or command
    account.check_issued(command.issued_at)
    account.key_hash, account.revised = receipts.hash_key(account.row.id, item.key), set()
    try:
        outcome = CHANGES[command.action](account, command, actor)
    except Outdated as outdated:
        outcome = outdated.conflict
    if isinstance(command, Imported):
        carry_over(account, outcome, command)
    details = outcome.details
    if isinstance(command, Forget) and outcome.name == "forgotten":
        details = details | {"similar": remaining(account, prepared.similar.get(command.memory, []))}
    receipt = receipts.add(
        account,
        account.key_hash,
        item.command,
        action=command.action,
        outcome=outcome.name,
        memory_id=outcome.memory and outcome.memory.id,
        revision=outcome.memory and outcome.memory.revision,
        details=details,
    )
    account.pending.audit(actor.name, command.action, outcome.name, receipt.memory_id)
    if actor.permit:
        actor.permit.record(account, item.key, receipt)
    # A host's save ends nothing, and is spared the question.
    if account.revised and (actor.permit or command.action != "save"):
        follow(account, account.revised)
    if outcome.entry:
        outcome.entry.including(receipt).record_for(account)
        outcome.entry.apply(account)


def _count(action: str, result: Answer | Refusal) -> None:
    if isinstance(result, Refusal):
        tallies.count("commits", action, result.code)
        blocked = isinstance(result, ValueForgotten | PartitionErased) and result.code
    elif result.replayed:
        tallies.count("replays", action)
        blocked = result.status == "forgotten" and result.receipt.outcome in ("saved", "updated") and "replay"
    else:
        tallies.count("commits", action, result.receipt.outcome)
        blocked = False
    if blocked and action in ("save", "supersede", "replace", "retract", "confirm"):
        tallies.count("blocked_resurrections", blocked)
