"""Save and supersede: the changes that make a new memory."""

from datetime import datetime
from typing import Any

from memory.access.locking import LockedAccount
from memory.base import sql
from memory.base.errors import Invalid
from memory.commits import dependencies
from memory.commits.actors import Actor
from memory.commits.admission import admit
from memory.commits.commands import Command, Imported, LearnedChange, Part, Save, Statement, Supersede
from memory.commits.digests import value_digest
from memory.commits.outcomes import Outcome
from memory.commits.revisions import Draft, append, check_release, raise_trust, renew, seen_revision, set_pinned
from memory.commits.states import add_memory, set_state
from memory.commits.twins import fold, may_have_a_twin
from memory.models import Memory, Revision, State, Trust
from memory.recall.eligibility import Selection

KNOWN = "SELECT value_digest FROM memory_revision WHERE account_id = %s AND value_digest = {}"
OPTIONAL = ("labels", "metadata", "valid_from", "valid_until", "observed_at", "thread", "depends_on", "pinned", "role")


def save(account: LockedAccount, command: Save, actor: Actor) -> Outcome:
    draft = _admitted(account, command, actor, command.kind)
    twin = fold(account, draft, actor.origin)
    if twin is None:
        return Outcome("saved", _create(account, draft, actor))
    raise_trust(account, twin.memory, twin.revision, Trust(draft.trust))
    if draft.pinned and not twin.revision.pinned:
        set_pinned(account, twin.memory, twin.revision, True)
    renew(account, twin.memory)
    return Outcome("saved", twin.memory)


def look_ahead(account: LockedAccount, commands: list[Command]) -> None:
    """Ask once which of the texts to be saved are new to the account. Those have no twin to look for."""
    if digests := {value_digest(account, command.text) for command in commands if isinstance(command, Save)}:
        wanted, values = sql.one_of("%s", digests)
        known = sql.query(KNOWN.format(wanted), [account.row.id, values])
        account.new_values = digests - {digest for (digest,) in known}


def only_adds(account: LockedAccount, command: Command, actor: Actor) -> bool:
    """Whether it reads nothing that an earlier save could change, and can only be refused before it writes."""
    if not isinstance(command, Save) or command.depends_on:
        return False
    return not may_have_a_twin(account, command.text, command.kind, actor.origin)


def supersede(account: LockedAccount, command: Supersede, actor: Actor) -> Outcome:
    old = account.memory(command.memory)
    current = seen_revision(account, old, command.revision)
    start = command.valid_from or account.now
    if current.valid_from and start <= current.valid_from:
        raise Invalid("valid_from: must be later than the start of the memory that it supersedes; or use replace.")
    draft = _admitted(account, command, actor, command.kind or current.kind, of=old).but(valid_from=start)
    if command.pinned is None:
        draft = draft.but(pinned=current.pinned)
    _end(account, current, start)
    details: dict[str, Any] = {"superseded": str(old.id)}
    if isinstance(command, LearnedChange) and (others := _end_learned(account, command.also_ends, start)):
        details["also_superseded"] = others
    return Outcome("saved", _create(account, draft, actor), details)


def _end_learned(account: LockedAccount, parts: list[Part], at: datetime) -> list[str]:
    """Passes over any that has changed since, or that a person has stood behind."""
    if not parts:
        return []
    seen = {part.memory: part.revision for part in parts}
    ended = []
    for memory, current, _ in Selection(account.row, ids=seen, now=account.now).read():
        has_begun = current.valid_from is None or current.valid_from < at
        if current.number == seen[memory.id] and current.trust == Trust.AUTOMATIC and has_begun:
            _end(account, current, at)
            ended.append(str(memory.id))
    return ended


def _end(account: LockedAccount, current: Revision, at: datetime) -> None:
    ended = Draft.of(current).but(valid_until=min(at, current.valid_until or at))
    append(account, account.memory(current.memory_id), ended, after=current)


def carry_over(account: LockedAccount, outcome: Outcome, imported: Imported) -> None:
    """Only to the import's own memory: a save may have answered with one that said the same already."""
    memory = outcome.memory
    if memory and (outcome.name == "updated" or (outcome.name == "saved" and memory.created_at == account.now)):
        if imported.faded:
            set_state(account, memory, State.FADED)
        dependencies.record(account, memory, set(imported.former_parts) - {memory.id}, dependencies.FORMER)


def _admitted(account: LockedAccount, command: Statement, actor: Actor, kind: str, of: Memory | None = None) -> Draft:
    trust = actor.vouching(command.trust)
    admit(account, command.text, trust, command.issued_at)
    draft = Draft(command.text, kind, trust).but(**{name: getattr(command, name) for name in OPTIONAL})
    check_release(account, draft)
    return draft.but(
        labels=actor.labelling(draft.labels), supported_until=dependencies.check(account, draft.depends_on, of)
    )


def _create(account: LockedAccount, draft: Draft, actor: Actor) -> Memory:
    memory = add_memory(account, origin=actor.origin)
    append(account, memory, draft)
    return memory
