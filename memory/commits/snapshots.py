"""Asking for a new snapshot of an account's index."""

from memory.job_kinds import SNAPSHOT
from memory.jobs.queueing import enqueue_once_quiet
from memory.models import Account
from memory.models.snapshots import SMALLEST

# After this many changes, and this long without as many more, a job looks whether a new snapshot is worth it.
# A save counts as two.
SNAPSHOT_EVERY, QUIET_SECONDS = 64, 3


def ask_for_snapshot(account: Account) -> None:
    if account.size >= SMALLEST and account.in_format_2 and not account.shared:
        enqueue_once_quiet(SNAPSHOT, account, QUIET_SECONDS)
