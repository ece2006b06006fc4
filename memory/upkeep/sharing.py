"""Marking an account as shared, taking the mark away, and making its catalogue."""

from typing import ClassVar, Literal

from django.db.models import Q

from memory.access import accounts
from memory.access.locking import LockedAccount, lock_for_writing
from memory.access.sharing import MCP_ACTOR, PERSONAL_ACTIONS, SHARING_SINCE
from memory.base.errors import Conflict
from memory.commits import catalogue
from memory.commits.actors import Actor
from memory.job_kinds import CATALOGUE
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.jobs.work import Work
from memory.language.terms import analyser
from memory.ledger.entries import AccountEntry
from memory.models import Account, AuditEvent, CatalogueEntry, Run, Source
from memory.recall.eligibility import Selection
from memory.recall.vectors import stored

# An account of no more memories than this has its catalogue before the request is answered.
SMALL = 1000
AT_ONCE = 250


class SharingEntry(AccountEntry):
    """Marking is recorded too, or a restore would apply the unmarking alone."""

    kind: Literal["share"] = "share"
    since: ClassVar[str] = SHARING_SINCE
    shared: bool

    def concerns(self, account: Account) -> bool:
        return not account.sealed

    def apply(self, account: LockedAccount) -> None:
        row = account.row
        if not self.shared:
            row.shared, row.catalogued, row.unshared_at = False, "", max(self.at, row.unshared_at or self.at)
            account.rows(CatalogueEntry).delete()
        # An entry whose transaction failed may be applied late, and a restored history may have made it a person's.
        elif not (row.shared or (row.unshared_at and row.unshared_at > self.at) or is_personal(row)):
            row.shared, row.catalogued = True, "" if row.size else analyser()
            if row.size:
                enqueue(CATALOGUE, row)


def is_personal(account: Account) -> bool:
    """The audit log remembers runs and sources whose rows have expired or were erased."""
    of_a_person = Q(action__in=PERSONAL_ACTIONS) | Q(actor__startswith=MCP_ACTOR)
    events = AuditEvent.objects.filter(of_a_person, account_ref=account.id)
    return account.rows(Run).exists() or account.rows(Source).exists() or events.exists()


def set_shared(actor: Actor, shared: bool) -> Account:
    with lock_for_writing(actor.address, actor.generation or accounts.generation_of(actor.address.ref)) as account:
        row = account.row
        if shared == row.shared:
            return row
        if shared and is_personal(row):
            raise Conflict("shared: it is a person's, with runs, sources, a page or an MCP client. Use another name.")
        account.now = max(account.now, row.unshared_at or account.now)
        decision = SharingEntry.of(account, actor.address, actor.name, shared=shared)
        decision.record_for(account)
        decision.apply(account)
        account.pending.audit(actor.name, "share" if shared else "unshare")
    if shared and row.size <= SMALL:
        drain(account_id=row.id, handler=CATALOGUE.name)
    return row


def make_catalogue(work: Work) -> None:
    """Of the memories that were there before the mark, or of all when words have come to be read in another way."""
    if work.checkpoint.get("analyser") != analyser():
        work.save(analyser=analyser(), after=-1)
    while True:
        with work.locked() as account:
            if not account.row.shared:
                return
            found = Selection(account.row, statuses=(), after=work.checkpoint["after"]).read(AT_ONCE)
            for space in {held.memory.space for held in found}:
                some = [held for held in found if held.memory.space == space]
                vectors = stored(account.row, space, [held.memory.position for held in some])
                catalogue.enter(account, [(*held[:2], vectors.get(held.memory.position, ())) for held in some])
            if len(found) < AT_ONCE:
                account.row.catalogued = analyser()
                return
            work.save(after=found[-1].memory.position)
        work.give_way()
