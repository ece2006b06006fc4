"""Associations that the host states."""

from uuid import UUID

from django.db import models

from memory.models.handling import AccountRow, Delete, Export, Handling
from memory.models.memories import Memory


class Link(AccountRow):
    """Two memories belong together. It leads both ways, and outlasts corrections to either."""

    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="+", db_index=False)
    target = models.ForeignKey(Memory, models.DO_NOTHING, related_name="+")

    handling = Handling(forget=Delete(by=("memory_id", "target_id")), erase=Delete(), export=Export("link"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "target"], name="link_pair")]
        indexes = [models.Index(fields=["account", "memory"], name="link_account")]

    @classmethod
    def of(cls, memory: Memory) -> models.QuerySet["Link"]:
        return cls.objects.filter(models.Q(memory=memory) | models.Q(target=memory), account_id=memory.account_id)

    @classmethod
    def others(cls, memory: Memory) -> list[UUID]:
        """The memories at the other ends of its links, oldest link first."""
        pairs = cls.of(memory).order_by("id").values_list("memory_id", "target_id")
        return [target if source == memory.id else source for source, target in pairs]
