"""A run in the hands of its host or its model, and what it may do at this moment."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from django.utils import timezone

from memory.access import accounts, credentials
from memory.access.accounts import Address
from memory.access.credentials import Caller
from memory.access.locking import LockedAccount, lock_for_writing
from memory.access.policy import Policy, memory_is_on
from memory.access.sharing import SharedAccount, find_shared
from memory.base import sql
from memory.base.errors import Forbidden, NotFound, PartitionErased, RunEnded, Unauthenticated
from memory.models import Account, AuditEvent, Mode, Run
from memory.recall.eligibility import Held, Selection, ends_at
from memory.runs.handles import Handles
from memory.runs.revision_ids import RevisionId, memory_in, revision_id
from memory.runs.tokens import Token

SELECT = f"""
    SELECT {credentials.COLUMNS}, {sql.columns(Run, "r")}, {accounts.COLUMNS} FROM {credentials.KEYS}
    LEFT JOIN (memory_run r JOIN memory_account a ON a.id = r.account_id) ON r.id = %s AND a.namespace_id = n.id"""
BY_SECRET, BY_KEY = f"{SELECT} WHERE k.digest = %s", f"{SELECT} WHERE k.id = %s"
RUN = f"SELECT {sql.columns(Run, 'r')} FROM memory_run r WHERE id = %s AND generation = %s"
ERASED = "The run's account was erased after the run was opened."


@dataclass(frozen=True)
class Claim(Caller):
    """A valid key that names a run, which may not be its own or not exist. One statement reads both."""

    id: UUID
    _columns: list[Any]

    @classmethod
    def of(cls, secret: str, id: UUID) -> "Claim":
        return cls.read(BY_SECRET, credentials.hash_secret(secret), id)

    @classmethod
    def read(cls, statement: str, key: object, id: UUID) -> "Claim":
        caller, columns = credentials.caller_in(sql.query(statement, [id, key]))
        return cls(caller.key, caller.namespace, id, columns)

    def turn(self) -> "Turn":
        run, *rest = sql.instances(self._columns, Run)
        account, _ = accounts.read(rest)
        if run.id:
            if self.key.account_ref in (None, account.id):
                accounts.check_writable(account, run.generation)
                return Turn(run, account, self)
        elif opened := AuditEvent.objects.filter(action="open_run", subject=self.id, namespace=self.namespace).first():
            erased = Account.objects.filter(id__in=[opened.account_ref], erased_at__gte=opened.at)
            if self.key.account_ref in (None, opened.account_ref) and erased.exists():
                raise PartitionErased(ERASED)
        raise NotFound(f"id: there is no run {self.id}.")


@dataclass(frozen=True)
class Turn:
    run: Run
    account: Account
    caller: Caller
    # The account's own revisions that the database has found eligible since `account` was read, and when each ends.
    _eligible: dict[RevisionId, datetime | None] = field(default_factory=dict)

    @classmethod
    def of_model(cls, secret: str) -> "Turn":
        token = Token.decode(secret)
        try:
            # The token is good only as long as the key that opened the run.
            return Claim.read(BY_KEY, token.key, token.run).turn()
        except NotFound:
            raise Unauthenticated("Authorization: this token's run is over.") from None

    @property
    def policy(self) -> Policy:
        return self.caller.policy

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
        content = self.run.content
        labels, or_unlabelled = content["read_labels"], content.get("read_unlabelled", False)
        return Selection(self.account, kinds=kinds, labels=labels, or_unlabelled=or_unlabelled)

    @cached_property
    def shared(self) -> list[SharedAccount]:
        """Those of its shared accounts that still are. A bound key reads no more through another key's run."""
        key, refs = self.caller.key, map(UUID, self.run.content.get("shared", ()))
        return find_shared(
            self.caller.namespace, [ref for ref in refs if not key.account_ref or ref in key.shared_refs]
        )

    def owners(self, revisions: Collection[RevisionId]) -> dict[RevisionId, UUID]:
        """Those of these revisions that may reach the model now, each with the reference of its account."""
        now = timezone.now()
        lasting = {each for each, end in self._eligible.items() if end is None or end > now} if self.granted else set()
        found = dict.fromkeys(lasting.intersection(revisions), self.account.id)
        left = {memory_in(each) for each in revisions if each not in lasting}
        if left and (visible := self.visible):
            ends = replace(visible, ids=left).ends()
            self._eligible.update(ends)
            found |= dict.fromkeys(ends, self.account.id)
            for shared in self.shared:
                if shared.may_be_read and (left := left - set(map(memory_in, ends))):
                    ends = replace(visible, account=shared.row, ids=left).ends()
                    found |= dict.fromkeys(ends, shared.row.id)
        return found

    def note_eligible(self, found: Iterable[Held]) -> list[RevisionId]:
        """Takes what was just read through `visible`, so that `owners` need not ask again, and names it."""
        named = []
        for memory, revision, _ in found:
            named.append(revision_id(memory.id, revision.number))
            if memory.account_id == self.account.id:
                self._eligible[named[-1]] = ends_at(revision)
        return named

    def check_open(self) -> None:
        if self.run.status != "open":
            raise RunEnded(f"This run is over ({self.run.status}). Open a new one for the next turn.")

    def check_has_tools(self) -> None:
        if not self.granted:
            raise Forbidden("Memory is off for this conversation: nothing can be read or remembered.")
        if self.run.mode != Mode.RESEARCH:
            raise Forbidden("A direct run has no tools.")

    def reloaded(self, account: LockedAccount) -> "Turn":
        """The turn as it stands now that the account is locked."""
        rows, row = sql.query(RUN, [self.run.id, account.row.generation]), account.row
        if not rows:
            raise RunEnded("This run is over. Open a new one for the next turn.")
        # Every change to a memory moves the stamp for good. With the same stamp, only time can have ended one.
        is_unchanged = (row.changes, row.token) == (self.account.changes, self.account.token)
        return Turn(sql.instances(rows[0], Run)[0], row, self.caller, self._eligible if is_unchanged else {})

    @contextmanager
    def locked(self) -> Iterator[tuple[LockedAccount, "Turn"]]:
        with lock_for_writing(self.address, self.run.generation) as account:
            yield account, self.reloaded(account)
