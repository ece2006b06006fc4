"""Giving up format 1: destroying the keys that open every backup from before the rows were rewritten."""

import os
import time
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal, Self
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from governance.job_kinds import DROP_FIRST_KEYS
from memory.access.policy import policy_of
from memory.access.releases import require_release
from memory.base.errors import SetupError, Unavailable
from memory.jobs.queueing import enqueue
from memory.jobs.work import Hopeless, Work
from memory.ledger.entries import Entry, Record
from memory.models import Account, Job, Namespace
from memory.models.accounts import VectorForm
from memory.models.handling import SHREDDING_SINCE
from memory.vault.account_secrets import AccountSecrets
from memory.vault.key_files import ACCOUNT_KEYS, KeyFiles, owners_in
from memory.vault.keyring import KEY_BYTES
from memory.vault.keys import get_vault
from memory.vault.stores import for_each

AT_ONCE = 500


class OldKeysNeeded(Record):
    """Which of the keys that came from format 1 a database, or a backup of it, cannot do without."""

    content: bool
    # The namespaces that have masked vectors.
    masks: list[str]

    @classmethod
    def now(cls) -> Self:
        keyed = Account.objects.filter(has_key=True)
        masked = keyed.exclude(vectors=VectorForm.ENCRYPTED).values_list("namespace__name", flat=True).distinct()
        return cls(content=keyed.filter(in_format_2=False).exists(), masks=sorted(masked))


class GivingUp(Entry):
    kind: Literal["give_up_format_1"] = "give_up_format_1"
    since: ClassVar[str] = SHREDDING_SINCE
    # The namespaces whose vectors are all encrypted, and whose accounts lose their masks too.
    unmasked: list[str]

    def closes(self, needed: OldKeysNeeded | None) -> bool:
        return needed is None or needed.content or not set(needed.masks).isdisjoint(self.unmasked)

    def refusal(self) -> str:
        return f"It holds rows in format 1, which were given up on {self.at:%Y-%m-%d}: restore a later backup."

    def apply(self) -> None:
        if self.closes(OldKeysNeeded.now()):
            raise SetupError(f"The database cannot be opened. {self.refusal()}")
        self.queue()

    def queue(self) -> UUID:
        ids = Namespace.objects.filter(name__in=self.unmasked).values_list("id", flat=True)
        job = enqueue(DROP_FIRST_KEYS)
        Job.objects.filter(id=job).update(pointer={"unmasked": list(ids)})
        return job


def propose(actor: str) -> GivingUp:
    require_release(SHREDDING_SINCE)
    unmasked = sorted(each.name for each in Namespace.objects.all() if policy_of(each).vectors == "encrypted")
    decision = GivingUp(namespace="", at=timezone.now(), actor=actor, unmasked=unmasked)
    if decision.closes(OldKeysNeeded.now()):
        raise SetupError("Some accounts are not yet rewritten: keep a worker running until `keepwell status` says so.")
    return decision


@transaction.atomic
def give_up(decision: GivingUp) -> UUID:
    """Returns the job that destroys the keys."""
    if decision.closes(OldKeysNeeded.now()):
        raise SetupError("A namespace has gone back to masked vectors meanwhile. Nothing was changed: run this again.")
    decision.record()
    return decision.queue()


def drop_keys(work: Work) -> None:
    """By the vault's list, which also has the accounts that only old backups know."""
    every = (KeyFiles(get_vault(), *each) for each in owners_in(get_vault().store, ACCOUNT_KEYS))
    keys = [files for files in every if files.name > work.checkpoint.get("after", "")]
    for start in range(0, len(keys), AT_ONCE):
        some = keys[start : start + AT_ONCE]
        accounts = Account.objects.filter(id__in=[files.account for files in some])
        unmasked = accounts.filter(namespace__in=work.pointer["unmasked"], vectors=VectorForm.ENCRYPTED)
        once_masked = set(unmasked.exclude(masked_until=None).values_list("id", flat=True))
        kept = for_each(partial(_drop_key, once_masked), some).count(False)
        work.save(after=some[-1].name, kept=work.checkpoint.get("kept", 0) + kept)
        work.give_way()
    if kept := work.checkpoint.get("kept", 0):
        work.save(after="", kept=0)
        raise Hopeless(f"The vault keeps old versions of {kept} keys: allow versions to be deleted there.")


def _drop_key(unmasked: set[UUID], files: KeyFiles) -> bool:
    """Whether the old key is gone from every version."""

    def without(secrets: AccountSecrets) -> AccountSecrets:
        mask = os.urandom(KEY_BYTES) if files.account in unmasked else secrets.mask
        return replace(secrets.with_keyring(time.time()), first_format=b"", mask=mask)

    try:
        files.change_secrets(without)
    except Unavailable:
        # It may have been erased since the listing.
        if files.vault.store.get(files.name):
            raise
    get_vault().drop_key(files.account)
    return files.vault.store.remove_old_copies(files.name)
