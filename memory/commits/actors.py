"""Who is making a commit, and how far they are trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.access.accounts import Address
from memory.access.credentials import Caller
from memory.access.locking import LockedAccount
from memory.commits.commands import Command
from memory.models import Receipt, Scope, Trust
from memory.models.memories import SUMMARISER


class Permit:
    """A door's own part in a commit's transaction. It writes only its own tables: a memory takes a command."""

    def check(self, account: LockedAccount, command: Command) -> Command | None:
        """Its precondition, such as an intent or a job's lease. It may refuse, or date the command. No replay asks."""
        return None

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        """Its own record of the receipt, which may be a conflict: an intent spent, a quote, a job's progress."""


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
    # False for a model's tool call, which has no argument to pin with, and must not bring a pin back by a retract.
    may_pin: bool = True
    is_model: bool = False

    @classmethod
    def of(cls, caller: Caller, account: str) -> "Actor":
        caller.require(Scope.WRITE)
        return cls(caller.address(account), caller.name)

    def speaks_for_a_model(self, command: Command) -> bool:
        """A tool call, a summary, or a host that could have vouched for the text and says that a model wrote it."""
        disowns = self.trust != Trust.AUTOMATIC and getattr(command, "trust", None) == Trust.AUTOMATIC
        return self.is_model or self.origin == SUMMARISER or disowns

    def labelling(self, labels: Sequence[str]) -> list[str]:
        return list(dict.fromkeys([*labels, *self.labels]))

    def vouching(self, claimed: str | None) -> Trust:
        """An actor may claim less trust than it has, never more."""
        return Trust(claimed) if claimed and self.trust.outranks(claimed) else self.trust
