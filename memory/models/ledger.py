"""What ties the database to its vault."""

from django.db import models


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


class AppliedEntry(models.Model):
    """A ledger entry that has been applied. Transactions commit out of order, so each marks its own."""

    number = models.BigIntegerField(primary_key=True)
