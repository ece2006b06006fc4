"""What ties the database to its vault."""

from django.db import models
from django.db.models.functions import Now

from memory.base.errors import Fenced
from memory.models.handling import FIRST_RELEASE, Handling, Keep, Omit


class Deployment(models.Model):
    """The one row that names this database's vault."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    vault_id = models.UUIDField()
    # Every ledger entry up to this number has been applied.
    ledger_position = models.BigIntegerField(default=0)
    # Where this row was last seen: the server, the database and the table. It differs once a dump has been restored.
    place = models.CharField(max_length=64, blank=True, default="", db_default="")
    # The vector space that every account has been brought to, or has a job for.
    space = models.CharField(max_length=24, blank=True, default="")
    # The oldest release that may still be running: see releases.py.
    oldest_release = models.CharField(max_length=16, default=FIRST_RELEASE, db_default=FIRST_RELEASE)


class AppliedEntry(models.Model):
    """A ledger entry that has been applied. Transactions commit out of order, so each marks its own."""

    number = models.BigIntegerField(primary_key=True)


class StuckEntry(models.Model):
    """A ledger entry that catch-up has not been able to apply. Its account is fenced until that is done.

    It is no column of the account, whose row may be missing, or locked by whatever is in the way.
    """

    number = models.BigIntegerField(primary_key=True)
    account_ref = models.UUIDField(db_index=True)
    kind = models.CharField(max_length=32)
    cause = models.CharField(max_length=300)
    since = models.DateTimeField(db_default=Now())

    handling = Handling(
        forget=Keep("It says nothing about any memory."),
        erase=Keep("The number of any ledger entry of the account that is not yet applied, until it is."),
        export=Omit("It holds only the number of a ledger entry."),
    )

    @classmethod
    def unapplied(cls) -> models.QuerySet["StuckEntry"]:
        """Another process may have applied an entry while this row was being written."""
        applied = AppliedEntry.objects.filter(number=models.OuterRef("number"))
        return cls.objects.filter(~models.Exists(applied)).order_by("number")

    @property
    def is_erasure(self) -> bool:
        return self.kind.startswith("erase")

    def refusal(self) -> Fenced:
        return Fenced(
            f"account: it is fenced until ledger entry {self.number} ({self.kind}) has been applied. "
            "Try again shortly. If this lasts, `keepwell status` gives the cause."
        )
