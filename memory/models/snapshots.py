"""An account's index, stored so that a process wakes it without decrypting each memory."""

from django.db import models

from memory.models.handling import AccountRow, Delete, Handling, Omit

# A smaller account wakes quickly without one.
SMALLEST = 64


def snapshot_place(recipe: str) -> str:
    return f"snapshot/{recipe}"


class IndexSnapshot(AccountRow):
    """It has no leaf of its own. It is sealed jointly under those of its memories, and is shredded with any of them."""

    recipe = models.CharField(max_length=16)
    # The account's counter when it was taken.
    changes = models.BigIntegerField()
    ciphertext = models.BinaryField()

    handling = Handling(
        forget=Delete(by=(), everything=True),
        erase=Delete(),
        export=Omit("An index is computed from the memories."),
        since="0.2.0",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account"], name="one_snapshot")]
