"""Who is making a commit, and how far they are trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from memory.accounts import Address
from memory.commits.commands import Command
from memory.commits.locking import LockedAccount
from memory.models import Receipt, Trust


class Permit(Protocol):
    """A door's own precondition, such as an intent or a job's lease, held in the commit's transaction."""

    def check(self, account: LockedAccount, command: Command) -> Command | None:
        """Called under the lock, unless the commit is a replay. It may refuse, or date the command."""

    def spend(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        """Called once the commit has its receipt, which may be a conflict."""


@dataclass(frozen=True)
class Actor:
    """A door makes one of these once it has authorised the caller to write to the account."""

    address: Address
    # For the audit log, such as "key:kw_3fZ1a9Qe".
    name: str
    trust: Trust = Trust.EXPLICIT
    # Work that began earlier, such as a run or a job, names the generation that it began in.
    generation: int | None = None
    # Put on all that it writes.
    labels: Sequence[str] = ()
    permit: Permit | None = None
    # The proposer, if learning is behind it.
    origin: str = ""

    def labelling(self, labels: Sequence[str]) -> list[str]:
        return list(dict.fromkeys([*labels, *self.labels]))

    def vouching(self, claimed: str | None) -> Trust:
        """An actor may claim less trust than it has, never more."""
        return Trust(claimed) if claimed and self.trust.outranks(claimed) else self.trust
