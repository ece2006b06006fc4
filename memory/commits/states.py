"""Making and changing a memory's own row. import-linter keeps this to the write path."""

import secrets
from typing import Any

from memory.access.locking import LockedAccount
from memory.commits.snapshots import SNAPSHOT_EVERY, ask_for_snapshot
from memory.models import Memory, State


def add_memory(account: LockedAccount, **fields: Any) -> Memory:
    account.row.size += 1
    times = dict.fromkeys(("created_at", "updated_at", "state_since"), account.now)
    return account.pending.add(Memory, position=account.row.size - 1, **(times | fields))


def touch(account: LockedAccount, memory: Memory) -> None:
    """Have a new or changed memory written, and move the change stamp so that every index hears of it."""
    row, token = account.row, secrets.randbits(63)
    row.changes += 1
    row.token ^= memory.token ^ token
    memory.changed, memory.token = row.changes, token
    account.pending.memories[memory.id] = memory
    if row.changes % SNAPSHOT_EVERY == 0:
        ask_for_snapshot(row)


def set_state(account: LockedAccount, memory: Memory, state: State) -> None:
    if memory.state != state:
        memory.state, memory.state_since, memory.updated_at = state, account.now, account.now
    touch(account, memory)
