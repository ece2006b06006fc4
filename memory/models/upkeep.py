"""How far upkeep has come in each account, so that it visits only those that changed."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.models.handling import AccountRow, Delete, Handling, Keep, Omit


class Visit(AccountRow):
    """The latest time that one kind of job went through an account."""

    handler = models.CharField(max_length=32)
    # The account's count of changes when it began.
    changes = models.BigIntegerField(default=0)
    # When there will be work even if nothing changes.
    due_at = models.DateTimeField(null=True)
    # Digests of the ids of each set of episodes whose summary was refused, so that it is not paid for again.
    declined = ArrayField(models.CharField(max_length=32), default=list)

    handling = Handling(
        forget=Keep("It holds counters, and says nothing about any memory."),
        erase=Delete(),
        export=Omit("It holds only how far upkeep has come."),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "handler"], name="visit_handler")]
