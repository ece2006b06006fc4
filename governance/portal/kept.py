"""What is kept of a person beside what is remembered: earlier wordings, and messages."""

from datetime import datetime
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Coalesce

from governance.portal.listings import Listing
from memory.models import Account, Memory, Revision, RunMessage, SourceMessage, SourceReply


class Wording(NamedTuple):
    text: str
    # When it was replaced, or merged into another memory.
    until: datetime
    # The memory that holds it now.
    memory: UUID


class Message(NamedTuple):
    text: str
    is_reply: bool
    at: datetime
    kept_until: datetime | None


def earlier_wordings(account: Account, memory: UUID | None = None) -> Listing[Wording]:
    """Each once, however often its dates were changed. A merged memory's text counts as one of its survivor's."""
    members = account.rows(Memory).filter(**{"merged_into": memory} if memory else {"merged_into__isnull": False})
    replaced = Q(replaced_at__isnull=False, **{"memory_id": memory} if memory else {})
    said_again = Revision.objects.filter(
        memory_id=OuterRef("memory_id"), value_digest=OuterRef("value_digest"), number__gt=OuterRef("number")
    )
    rows = account.rows(Revision).filter(replaced | Q(memory_id__in=list(members.values_list("id", flat=True))))
    ids = rows.exclude(Exists(said_again)).order_by("-id").values_list("id", flat=True)
    return Listing(ids, partial(_wordings, account))


def _wordings(account: Account, ids: list[int]) -> list[Wording]:
    return [
        Wording(row.content.text, row.replaced_at or row.memory.state_since, row.memory.merged_into or row.memory_id)
        for row in account.rows(Revision).filter(id__in=ids).select_related("memory").order_by("-id")
    ]


def messages(account: Account) -> Listing[Message]:
    """Those kept for learning, and those of runs that are still open."""
    own = account.rows(SourceMessage).annotate(at=Coalesce("observed_at", "source__observed_at"))
    replies = account.rows(SourceReply).annotate(at=F("observed_at"))
    of_runs = account.rows(RunMessage).annotate(at=F("run__created_at"))
    keys = own.values_list("id", "at").union(replies.values_list("id", "at"), of_runs.values_list("id", "at"), all=True)
    return Listing(keys.order_by("-at", "-id"), partial(_messages, account))


def _messages(account: Account, keys: list[tuple[UUID, datetime]]) -> list[Message]:
    times = dict(keys)
    found = {
        row.id: Message(row.content["text"], model is SourceReply, times[row.id], row.kept_until)
        for model, holder in ((SourceMessage, "source"), (SourceReply, "source"), (RunMessage, "run"))
        for row in account.rows(model).filter(id__in=times).annotate(kept_until=F(f"{holder}__expires_at"))
    }
    return [found[id] for id in times if id in found]
