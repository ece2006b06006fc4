"""What a person has asked not to have remembered again."""

from typing import Any

from django.db import models

from memory.models.handling import Delete, EncryptedRow, Export, Handling, Keep
from memory.vault.leaves import Series


class Mute(EncryptedRow):
    """Its content is `about`, in the person's words, the `names` that went with it, and its `meaning`, a vector."""

    about_digest = models.BinaryField()
    created_at = models.DateTimeField()

    series = Series.LASTING
    handling = Handling(
        forget=Keep("It must recognise its subject again. The person lifts it with `unmute`."),
        erase=Delete(),
        export=Export("mute"),
        since="0.2.0",
    )

    class Meta:
        indexes = [models.Index(fields=["account", "id"], name="mute_account")]

    def exported(self, fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"content": {name: fields["content"][name] for name in ("about", "names")}}
