"""The ways into the person's page. Each is stored as the hash of its secret."""

from django.db import models

from memory.models import ApiKey
from memory.models.handling import AccountRow, Delete, Handling, Keep, Omit


class Pass(AccountRow):
    digest = models.BinaryField(unique=True)
    # The key that asked for the link, if one did. The link and its session die with it.
    key = models.ForeignKey(ApiKey, models.DO_NOTHING, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(db_index=True)

    is_a_persons = True
    handling = Handling(
        forget=Keep("It says nothing about any memory."),
        erase=Delete(),
        export=Omit("It is a credential, and the audit log tells of its use."),
    )

    class Meta:
        abstract = True


class PortalLink(Pass):
    class Meta:
        indexes = [models.Index(fields=["account", "id"], name="portal_link_account")]


class PortalSession(Pass):
    class Meta:
        indexes = [models.Index(fields=["account", "id"], name="portal_session_account")]
