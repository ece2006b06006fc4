from django.db import models

from memory.models.handling import Blank, Delete, Encrypted, Export, Handling
from memory.vault.leaves import Series


class ForeignId(Encrypted):
    """The id that another system gave a memory, and what an import last wrote under it."""

    # Keyed within the namespace, so that it can be found with no account given.
    id_hash = models.BinaryField()
    memory_id = models.UUIDField()
    # A memory that is past this revision was changed here.
    revision = models.PositiveIntegerField()
    # False if the row was folded into a memory that no import made.
    own = models.BooleanField()
    # How often the row was written, which numbers its commits' keys.
    writes = models.PositiveIntegerField()
    ciphertext = models.BinaryField(null=True)

    series = Series.LASTING
    handling = Handling(
        forget=Blank({"ciphertext": None}, leaves="The keyed hash of the id, so that its row is not imported again."),
        erase=Delete(),
        export=Export("foreign_id"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["id_hash", "account"], name="foreign_id_hash")]
        indexes = [models.Index(fields=["account", "memory_id"], name="foreign_id_memory")]

    @property
    def place(self) -> str:
        return f"foreign_id/{bytes(self.id_hash).hex()}"
