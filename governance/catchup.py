"""Applying the ledger entries that the database lacks: after a restore, or after a transaction that failed."""

from collections.abc import Callable
from itertools import count
from typing import Annotated
from weakref import WeakKeyDictionary

from django.conf import settings
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from pydantic import Field, TypeAdapter, ValidationError

from governance.console.staff import RoleChange, end_staff_sessions
from governance.erasure.entries import Fence, SpentKeys, Verified
from governance.portal.links import end_all_links
from governance.webhooks.managing import WebhookDeletion
from memory import sql
from memory.abandonment import limit_idling
from memory.accounts import Address
from memory.api.problems import handle
from memory.commits.forget import Forgetting, describe, reach, receipts_of
from memory.commits.locking import LockedAccount, lock
from memory.commits.review import Rejection
from memory.commits.withdraw import Withdrawing
from memory.commits.withdrawals import Withdrawal, is_under_way, mark_applied
from memory.credentials import Revocation
from memory.errors import SetupError, Unavailable
from memory.jobs.work import Work
from memory.learning.sources import SourceDeletion
from memory.models import AppliedEntry, Deployment, Namespace, Receipt
from memory.runs.lifecycle import end_all_runs
from memory.switches import Switching
from memory.vault import ledger
from memory.vault.keys import get_vault

AnyEntry = (
    Forgetting
    | Withdrawing
    | Rejection
    | SourceDeletion
    | Revocation
    | RoleChange
    | Switching
    | Fence
    | SpentKeys
    | Verified
    | WebhookDeletion
)
ENTRIES: TypeAdapter[AnyEntry] = TypeAdapter(Annotated[AnyEntry, Field(discriminator="kind")])
PLACE = """
    SELECT concat_ws('/', system_identifier, oid, 'memory_deployment'::regclass::oid)
    FROM pg_control_system(), pg_database WHERE datname = current_database()"""


def catch_up() -> int:
    """Apply, in order, every entry that is not marked as applied. Returns how many there were."""
    vault = get_vault()
    deployment = Deployment.objects.filter(vault_id=vault.id).first()
    if deployment is None:
        raise SetupError("The database is not the one that belongs to this vault.")
    _end_what_a_dump_brought_back(deployment)
    start = deployment.ledger_position
    applied = set(AppliedEntry.objects.filter(number__gt=start).values_list("number", flat=True))
    missed, under_way = 0, []
    for number in count(start + 1):
        if number not in applied:
            data = ledger.read(vault.store, number)
            if data is None:
                break
            # Waiting for it would let one slow account hold up all. If it fails, the next catch-up finishes it.
            if is_under_way(number):
                under_way.append(number)
                continue
            _apply(number, _parse(number, data))
            missed += 1
    if any(later > number for later in applied):
        raise SetupError(
            f"The vault is older than the database, or has lost ledger entry {number}: use its newest copy."
        )
    position = min([number, *under_way]) - 1
    Deployment.objects.filter(ledger_position__lt=position).update(ledger_position=position)
    return missed


def _end_what_a_dump_brought_back(deployment: Deployment) -> None:
    """Whichever tool restores a dump makes its tables anew. A failover or a restart keeps them."""
    ((place,),) = sql.query(PLACE)
    if deployment.place == place:
        return
    with transaction.atomic():
        limit_idling()
        # Other processes wait at this row, so none serves before the rest is done.
        if Deployment.objects.exclude(place=place).update(place=place):
            end_all_runs()
            end_staff_sessions()
            end_all_links()


def _parse(number: int, data: bytes) -> AnyEntry:
    try:
        return ENTRIES.validate_json(data)
    except ValidationError:
        raise SetupError(f"The vault's ledger entry {number} is damaged, or was written by a later release.") from None


def _apply(number: int, entry: AnyEntry) -> None:
    if not isinstance(entry, Withdrawal):
        with transaction.atomic():
            limit_idling()
            entry.apply()
            mark_applied(number)
        return
    namespace, _ = Namespace.objects.get_or_create(name=entry.namespace)
    with lock(Address(namespace, entry.account)) as account:
        # The transaction that wrote the entry held this lock, and may have committed while we waited.
        if AppliedEntry.objects.filter(number=number).exists():
            return
        if entry.concerns(account.row) and not _was_refused_since(entry, account):
            entry.restore_receipts(account)
            if isinstance(entry, Forgetting) and (sequel := _sequel(entry, account)):
                sequel.record()
                sequel.apply(account)
            entry.apply(account)
            # Dated as the decision was, which is how webhooks find the memories that it removed.
            account.now = entry.at
            account.audit(entry.actor, entry.kind, "caught up", entry.erasure if isinstance(entry, Verified) else None)
        mark_applied(number)


def _was_refused_since(entry: Withdrawal, account: LockedAccount) -> bool:
    """Its transaction failed, and its commit came again and got a conflict, which says that nothing was changed."""
    conflicts = account.rows(Receipt).filter(outcome="conflict", committed_at__gt=entry.at)
    # The receipt of the commit that made the decision is the last.
    return bool(entry.receipts) and conflicts.filter(key_hash=entry.receipts[-1].key_hash).exists()


def _sequel(entry: Forgetting, account: LockedAccount) -> Forgetting | None:
    """A forget that is caught up also takes what its memories gained, and their copies. The ledger must learn that."""
    copies = entry.copies(account)
    ids = reach(account.row.id, [*(each.id for each in entry.memories), *copies])
    held, keys = describe(account.row, ids), {receipt.key_hash for receipt in entry.receipts}
    gained = [receipt for receipt in receipts_of(account, ids) if receipt.key_hash not in keys]
    if copies or (held and gained):
        # The entry's own receipts stay last, so that the two stand or fall together.
        return entry.model_copy(update={"memories": held, "receipts": [*gained, *entry.receipts], "spared": None})
    return None


def catch_up_job(work: Work) -> None:
    work.save(applied=catch_up())


# The database that each connection led to when the ledger was last applied through it.
_known: WeakKeyDictionary[object, object] = WeakKeyDictionary()
INCARNATION = """
    SELECT pg_postmaster_start_time(), oid, pg_relation_filenode('memory_appliedentry')
    FROM pg_database WHERE datname = current_database()"""


def _incarnation() -> object:
    """A pooler keeps a connection open across a failover or a restore. Either of them changes this."""
    return sql.query(INCARNATION) if settings.DATABASE_POOLER == "transaction" else None


def catch_up_on_new_connection() -> object:
    """A new connection may lead to a database that was restored or failed over, so the ledger is applied first."""
    connection.ensure_connection()
    raw, incarnation = connection.connection, _incarnation()
    if raw not in _known or _known[raw] != incarnation:
        catch_up()
        _known[raw] = incarnation
    return incarnation


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def caught_up(request: HttpRequest) -> HttpResponse:
        if request.path in ("/healthz", "/api/v1/docs", "/api/v1/openapi.json"):
            return get_response(request)
        try:
            incarnation = catch_up_on_new_connection()
        except Exception as error:
            return handle(error)
        response = get_response(request)
        try:
            if response.status_code < 500 and _incarnation() != incarnation:
                raise Unavailable("The database changed during the request. Send it again, a write with the same key.")
        except Exception as error:
            return handle(error)
        return response

    return caught_up
