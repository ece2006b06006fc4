"""Finishing the shredding that no request did: after a crash, of rows that expired, and in a vault's older copy."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import ClassVar, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from governance.recovery.shredded_rows import queue_mending
from memory.access import epochs
from memory.access.shredding import Retired, shred, shred_again, shred_retired
from memory.base.errors import SetupError, Unavailable
from memory.base.sql import streamed
from memory.jobs.work import Failed, Work
from memory.ledger.entries import Entry
from memory.models import Account, RetiredLeaf
from memory.models.handling import SHREDDING_SINCE
from memory.vault.keys import get_vault

LEAVES_AT_ONCE = 20_000
# A start looks these up in the vault.
NEWEST_LEAVES = 20

logger = logging.getLogger(__name__)


class Shredding(Entry):
    """A database that has missed this entry may hold rows of these accounts whose leaves are shredded."""

    kind: Literal["shred"] = "shred"
    since: ClassVar[str] = SHREDDING_SINCE
    accounts: list[UUID]

    def apply(self) -> None:
        queue_mending(Account.objects.filter(id__in=self.accounts, has_keyring=True))


def present() -> QuerySet[RetiredLeaf]:
    """An erased generation's have no keyring left."""
    return RetiredLeaf.objects.filter(generation=F("account__generation"))


def overdue() -> QuerySet[RetiredLeaf]:
    """Those of a ledger entry, which should have been shredded as soon as it committed."""
    return present().filter(shredded_at=None, decision__isnull=False)


def shred_overdue(may_go_on: Callable[[], bool]) -> None:
    for account in takewhile(lambda _: may_go_on(), overdue().values_list("account_id", flat=True).distinct()):
        with _alone(account, []):
            shred_retired(account)


def shred_the_rest(work: Work) -> None:
    failed: list[UUID] = []
    waiting = present().filter(shredded_at=None, retired_at__lte=work.job.created_at).order_by("account_id", "id")
    while rows := list(waiting.exclude(account__in=failed).values_list("account", *Retired._fields)[:LEAVES_AT_ONCE]):
        by_account = defaultdict(list)
        for account, *retired in rows:
            by_account[account].append(Retired(*retired))
        with transaction.atomic():
            work.hold()
            Shredding(namespace="", at=timezone.now(), actor="shredding", accounts=list(by_account)).record()
        for account, retired in by_account.items():
            with _alone(account, failed):
                shred(account, retired)
        work.give_way()
    if failed:
        raise Failed(f"The keyrings of {len(failed)} accounts could not be changed. The log has the causes.")


def bring_the_vault_up_to_date() -> None:
    """`vault copy` leaves the epochs behind, which marks its copy. Any other is known by the newest leaves."""
    vault, epoch = get_vault(), epochs.latest()
    is_older = bool(epoch) and vault.store.get(epochs.epoch_name(epoch)) is None
    for each in present().exclude(shredded_at=None).order_by("-id")[:NEWEST_LEAVES]:
        # A restored database has yet to learn of the erasures that have taken some keys.
        with suppress(SetupError, Unavailable):
            is_older = is_older or each.account_key.holds(each.leaf)
    if is_older:
        has_any = Exists(RetiredLeaf.objects.filter(account=OuterRef("id")))
        failed: list[UUID] = []
        for account in streamed(Account.objects.filter(has_any, has_keyring=True)):
            with _alone(account.id, failed):
                shred_again(account)
        # Catch-up and the job then try them again, and `status` counts them.
        RetiredLeaf.objects.filter(account__in=failed).update(shredded_at=None)
        epochs.end_all()


@contextmanager
def _alone(account: UUID, failed: list[UUID]) -> Iterator[None]:
    """One account's damaged keyring holds up no other."""
    try:
        yield
    except (SetupError, Unavailable) as error:
        logger.error("The retired leaves of account %s are not shredded. %s", account, error)
        failed.append(account)
