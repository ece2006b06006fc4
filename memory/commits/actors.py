"""Who is making a commit, and how far they are trusted."""

from dataclasses import dataclass

from memory.accounts import Address
from memory.models import Trust


@dataclass(frozen=True)
class Actor:
    """A door makes one of these once it has authorised the caller to write to the account."""

    address: Address
    # For the audit log, such as "key:kw_3fZ1a9Qe".
    name: str
    trust: Trust = Trust.EXPLICIT
    # Work that began earlier, such as a run or a job, names the generation that it began in.
    generation: int | None = None

    def vouching(self, claimed: str | None) -> Trust:
        """An actor may claim less trust than it has, never more."""
        return Trust(claimed) if claimed and self.trust.outranks(claimed) else self.trust
