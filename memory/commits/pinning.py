"""Pinning in place. A replace would append a revision, and so make stale all that was derived from the memory."""

from memory.access.locking import LockedAccount
from memory.commits.actors import Actor
from memory.commits.commands import Pin
from memory.commits.outcomes import Outcome
from memory.commits.revisions import PINS_AND_ROLES_SINCE, renew, seen_revision, set_pinned


def pin(account: LockedAccount, command: Pin, actor: Actor) -> Outcome:
    account.require_release(PINS_AND_ROLES_SINCE)
    memory = account.memory(command.memory)
    current = seen_revision(account, memory, command.revision)
    set_pinned(account, memory, current, command.pinned)
    if command.pinned:
        renew(account, memory)
    return Outcome("updated", memory)
