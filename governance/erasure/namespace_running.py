"""The job that erases a namespace: each account as any account is erased, then the rest. Any step can be run again."""

import time
from collections.abc import Iterable
from uuid import UUID

from django.conf import settings
from django.db import OperationalError, models, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from psycopg.errors import LockNotAvailable

from governance import stores
from governance.erasure import namespace_reports
from governance.erasure.namespace_stores import (
    count_keys,
    count_rows,
    destroy_own_key,
    name_of,
    own_rows,
    own_tables,
    unerased,
)
from governance.erasure.requests import begin_erasure
from governance.job_kinds import ERASE
from governance.models import Erasure, ErasureStatus, Invitation, Membership, NamespaceErasure, Webhook
from governance.recovery.catchup import catch_up
from governance.recovery.namespace_entries import NamespaceVerified
from governance.searches.clearing import empty_search
from memory.access.accounts import Address
from memory.access.namespaces import newest_first
from memory.base import sql
from memory.base.errors import Fenced
from memory.base.idle_transactions import limit_idling
from memory.jobs.running import drain
from memory.jobs.work import Hopeless, OutOfTime, Paused, Work
from memory.models import AuditEvent, Job, JobState, Namespace
from memory.models.jobs import UNFINISHED

# The urgent queue has few threads, and other namespaces' erasures and the ledger's catch-up wait for them.
TURN_SECONDS = 2
# These go first, since they could still let somebody in or send something out.
WAYS_IN_AND_OUT = (Invitation, Membership, Webhook)


def erase(work: Work) -> None:
    # An earlier attempt may have put its report in the ledger before its transaction failed.
    catch_up(lambda _: False, in_haste=True)
    erasure = NamespaceErasure.objects.select_related("namespace").get(id=work.pointer["erasure"])
    if erasure.status == ErasureStatus.VERIFIED:
        return
    if "after" not in work.checkpoint:
        NamespaceErasure.objects.filter(id=erasure.id, status=ErasureStatus.FAILED).update(status=ErasureStatus.RUNNING)
        _wait_for_writers(erasure.namespace)
        _empty(work, erasure, WAYS_IN_AND_OUT)
    known = erasure.namespace.accounts.count()
    _erase_accounts(work, erasure)
    # Rows of accounts point to some of these.
    if not unerased(erasure.namespace).exists():
        # A search takes no lock, so it may have noted an account after the fence that the account's erasure went by.
        for search in erasure.namespace.searches.all():
            empty_search(work, search)
        _empty(work, erasure, own_tables())
    if _conclude(work, erasure, known) == ErasureStatus.FAILED:
        raise Hopeless(f"The erasure of the namespace {erasure.namespace.name} could not be verified: see its report.")


@transaction.atomic
def _wait_for_writers(namespace: Namespace) -> None:
    """For those who held the namespace before its fence, and may yet add an account. Later ones see the fence."""
    limit_idling()
    sql.query("SELECT set_config('lock_timeout', %s, true)", [f"{round(settings.LOCK_WAIT_SECONDS * 1000)}ms"])
    Namespace.objects.select_for_update().get(id=namespace.id)


def _empty(work: Work, erasure: NamespaceErasure, tables: Iterable[type[models.Model]]) -> None:
    for model in tables:
        rows, name = own_rows(erasure.namespace, model), name_of(model)
        while some := list(rows[: stores.ROWS_AT_ONCE]):
            ids = [row.pk for row in some if destroy_own_key(row)]
            with transaction.atomic():
                work.hold()
                _, deleted = rows.filter(pk__in=ids).delete()
                count = deleted.get(model._meta.label, 0)
                erasure.removed[name] = erasure.removed.get(name, 0) + count
                erasure.save(update_fields=["removed"])
            # The database or the vault keeps them, which the last count will show.
            if not count:
                break
            work.give_way()


def _erase_accounts(work: Work, erasure: NamespaceErasure) -> None:
    """One pass over them. An account in trouble is passed over, so that it holds up no other."""
    turn_ends, rest = time.monotonic() + TURN_SECONDS, unerased(erasure.namespace)
    while ref := newest_first(rest, work.checkpoint.get("after")).values_list("id", flat=True).first():
        try:
            _erase_account(erasure, ref)
        except (Fenced, OperationalError) as error:
            if not isinstance(error, Fenced) and not isinstance(error.__cause__, LockNotAvailable):
                raise
        work.save(after=str(ref))
        if time.monotonic() > turn_ends:
            raise OutOfTime
    # Whichever attempt comes next makes another pass.
    work.checkpoint.pop("after", None)
    work.save()
    if rest.exclude(id__in=_failed(erasure).values("account_ref")).exists():
        raise Paused("Some accounts wait for their lock, for a ledger entry or for another attempt at their erasure.")


def _erase_account(erasure: NamespaceErasure, ref: UUID) -> None:
    """Its job is run here, so that a namespace never has more than one of them waiting in the queue."""
    address, reference = Address(erasure.namespace, ref), erasure.accounts_reference
    begun = begin_erasure(address, reference, sealed=True, actor=erasure.requested_by, reference=reference)
    turn_ends = time.monotonic() + TURN_SECONDS
    own = {"queue": ERASE.queue, "name": f"{ERASE.name}:{begun.erasure.id}"}
    # Its time budget bounds an attempt, and a large account takes several.
    drain(lambda: time.monotonic() < turn_ends, **own)
    unfinished = Job.objects.filter(state__in=UNFINISHED, **own)
    if unfinished.filter(state=JobState.RUNNING).exists():
        raise Paused("Another worker is erasing one of its accounts.", seconds=1)
    if unfinished.filter(due_at__lte=Now()).exists():
        raise OutOfTime


def dead_jobs(erasure: NamespaceErasure) -> QuerySet[Job]:
    """Its own, and those of its accounts' erasures."""
    unverified = erasure.namespace.erasures.exclude(status=ErasureStatus.VERIFIED)
    ids = [str(id) for id in (erasure.id, *unverified.values_list("id", flat=True))]
    return Job.objects.filter(state=JobState.DEAD, pointer__erasure__in=ids)


def _failed(erasure: NamespaceErasure) -> QuerySet[Erasure]:
    """The accounts' erasures that wait for a person."""
    ids = dead_jobs(erasure).values_list("pointer__erasure", flat=True)
    return erasure.namespace.erasures.filter(id__in=list(ids), reference=erasure.accounts_reference)


def _conclude(work: Work, erasure: NamespaceErasure, known_accounts: int) -> ErasureStatus:
    namespace = erasure.namespace
    # Outside the transaction, since it takes long. No request can add anything meanwhile.
    remaining = {stores.KEYS: count_keys(namespace), **count_rows(namespace)}
    is_empty = not (any(remaining.values()) or unerased(namespace).exists())
    if namespace.accounts.count() != known_accounts:
        raise Paused("The ledger has named an account that the restored database lacked.", seconds=1)
    status = ErasureStatus.VERIFIED if is_empty else ErasureStatus.FAILED
    report = namespace_reports.signed(erasure, status, remaining)
    with transaction.atomic():
        limit_idling()
        work.hold()
        erasure.refresh_from_db(from_queryset=NamespaceErasure.objects.select_for_update())
        # A report that was handed out stands.
        if not erasure.was_verified:
            erasure.report = report
            if is_empty:
                made = {"namespace": namespace.name, "at": timezone.now(), "actor": erasure.requested_by}
                NamespaceVerified(erasure=erasure.id, report=report, **made).record()
        erasure.status = status
        erasure.save(update_fields=["status", "report"])
        Namespace.objects.filter(id=namespace.id).update(policy={})
        event = {"actor": erasure.requested_by, "action": "erase_namespace", "outcome": status, "subject": erasure.id}
        AuditEvent.objects.create(namespace=namespace, **event)
    return status
