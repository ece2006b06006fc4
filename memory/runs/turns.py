"""A run in the hands of its host or its model, and what it may do at this moment."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import UUID

from memory import accounts, credentials, sql
from memory.accounts import Address
from memory.commits.commands import Part
from memory.commits.locking import LockedAccount, lock_for_writing
from memory.credentials import Caller
from memory.errors import Forbidden, NotFound, PartitionErased, RunEnded, Unauthenticated
from memory.models import Account, AuditEvent, Mode, Run
from memory.policy import Policy, memory_is_on, policy_of
from memory.recall.eligibility import Selection
from memory.runs.handles import Handles
from memory.runs.tokens import Token

SELECT = f"""
    SELECT {sql.columns(Run, "r")}, {sql.columns(Account, "a")}
    FROM memory_run r JOIN memory_account a ON a.id = r.account_id WHERE r.id = %s AND a.namespace_id = %s"""
ERASED = "The run's account was erased after the run was opened."


@dataclass(frozen=True)
class Turn:
    run: Run
    account: Account
    caller: Caller

    @classmethod
    def of_host(cls, caller: Caller, id: UUID) -> "Turn":
        if rows := sql.query(SELECT, [id, caller.namespace.id]):
            run, account = sql.instances(rows[0], Run, Account)
            if caller.key.account_ref in (None, account.id):
                accounts.check_writable(account, run.generation)
                return cls(run, account, caller)
        elif opened := AuditEvent.objects.filter(action="open_run", subject=id, namespace=caller.namespace).first():
            erased = Account.objects.filter(id__in=[opened.account_ref], erased_at__gte=opened.at)
            if caller.key.account_ref in (None, opened.account_ref) and erased.exists():
                raise PartitionErased(ERASED)
        raise NotFound(f"id: there is no run {id}.")

    @classmethod
    def of_model(cls, secret: str) -> "Turn":
        token = Token.decode(secret)
        try:
            return cls.of_host(credentials.holder_of(token.key), token.run)
        except NotFound:
            raise Unauthenticated("Authorization: this token's run is over.") from None

    @cached_property
    def policy(self) -> Policy:
        return policy_of(self.caller.namespace)

    @property
    def address(self) -> Address:
        return Address(self.caller.namespace, self.account.id)

    @property
    def handles(self) -> Handles:
        return Handles(self.account, self.run.id)

    @property
    def granted(self) -> bool:
        """Switching memory off also stops the runs that are open."""
        return self.run.granted and memory_is_on(self.account, self.policy)

    @property
    def visible(self) -> Selection | None:
        """All that the run may read, or None if that is nothing."""
        kinds = self.policy.research_kinds if self.run.mode == Mode.RESEARCH else self.policy.direct_kinds
        if not (self.granted and kinds):
            return None
        return Selection(self.account, kinds=kinds, labels=self.run.content["read_labels"])

    def outdated(self, parts: Collection[Part]) -> set[Part]:
        """Those of these revisions that may not reach the model now."""
        visible = self.visible
        found = replace(visible, ids={part.memory for part in parts}).read() if visible and parts else []
        return set(parts) - {Part(memory=held.memory.id, revision=held.revision.number) for held in found}

    def check_open(self) -> None:
        if self.run.status != "open":
            raise RunEnded(f"This run is over ({self.run.status}). Open a new one for the next turn.")

    def check_has_tools(self) -> None:
        if not self.granted:
            raise Forbidden("Memory is off for this conversation: nothing can be read or remembered.")
        if self.run.mode != Mode.RESEARCH:
            raise Forbidden("A direct run has no tools.")

    def again(self, account: LockedAccount) -> "Turn":
        """The turn as it stands now that the account is locked."""
        run = account.rows(Run).filter(id=self.run.id).first()
        if run is None:
            raise RunEnded("This run is over. Open a new one for the next turn.")
        return Turn(run, account.row, self.caller)

    @contextmanager
    def locked(self) -> Iterator[tuple[LockedAccount, "Turn"]]:
        with lock_for_writing(self.address, self.run.generation) as account:
            yield account, self.again(account)
