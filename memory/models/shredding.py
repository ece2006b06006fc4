"""What the database knows of the keyrings: which epochs are its own, and which leaves no row needs any more."""

from django.db import models
from django.db.models.functions import Now

from memory.models.handling import SHREDDING_SINCE, AccountRow, Delete, Handling, Keep, Omit


class Epoch(models.Model):
    """Leaves of this epoch may be given out for as long as the database is this incarnation: see access/epochs.py."""

    number = models.BigIntegerField(primary_key=True)
    incarnation = models.TextField(db_index=True)


class RetiredLeaf(AccountRow):
    """A trigger writes it when the leaf's row goes. It stays, since the vault may go back to an older copy."""

    leaf = models.BigIntegerField()
    table = models.TextField()
    # The row's new ciphertext, if it only lost some of its content.
    remainder = models.BinaryField(null=True)
    # Set if a ledger entry retired it: the hash of the key of that entry's commit, or else a zero byte.
    decision = models.BinaryField(null=True)
    retired_at = models.DateTimeField(db_default=Now())
    shredded_at = models.DateTimeField(null=True)

    handling = Handling(
        forget=Keep("It is what a forget leaves."),
        erase=Delete(),
        export=Omit("It holds only the number of a key."),
        since=SHREDDING_SINCE,
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "leaf"], name="retired_leaf")]
        indexes = [
            models.Index(fields=["account", "id"], name="retired_unshredded", condition=models.Q(shredded_at=None)),
            models.Index(fields=["decision"], name="retired_decision", condition=models.Q(decision__isnull=False)),
        ]
        verbose_name_plural = "retired leaves"
