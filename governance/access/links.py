"""One-use links to the person's page."""

import secrets
from datetime import datetime, timedelta
from typing import TypeVar

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from governance.models.portal import Pass, PortalLink, PortalSession
from memory.access import accounts
from memory.access.accounts import Address
from memory.access.credentials import hash_secret
from memory.access.locking import lock_for_writing
from memory.access.policy import policy_of
from memory.jobs.work import Work
from memory.models import ApiKey

P = TypeVar("P", bound=Pass)

CLEARED_AT_ONCE = 5000


def create_link(address: Address, actor_name: str, base_url: str, key: ApiKey | None = None) -> tuple[str, datetime]:
    """The link and when it expires. It cannot be shown again, and it is good only as long as `key` is."""
    secret = secrets.token_urlsafe(32)
    lifetime = timedelta(seconds=policy_of(address.namespace).portal_link_seconds)
    with lock_for_writing(address, accounts.generation_of(address.ref)) as account:
        expires_at = account.now + lifetime
        account.build(
            PortalLink, digest=hash_secret(secret), key=key, created_at=account.now, expires_at=expires_at
        ).save()
        account.pending.audit(actor_name, "create_link")
    return base_url.rstrip("/") + reverse("portal:open", args=[secret]), expires_at


def find(model: type[P], secret: str) -> P | None:
    """The link or session, while it is good. An erasure ends it at the fence, before its row is deleted."""
    rows = model._default_manager.select_related("account__namespace", "key")
    found = rows.filter(digest=hash_secret(secret), expires_at__gt=timezone.now()).first()
    if found is None or (found.key and found.key.status != "active"):
        return None
    if found.generation != found.account.generation or found.account.namespace.erased_at:
        return None
    accounts.check_caught_up(found.account)
    return found


def end_all_links() -> None:
    """After a restore, a link that was spent or a session that was closed would be good again."""
    PortalLink.objects.all().delete()
    PortalSession.objects.all().delete()


def clear_expired(work: Work) -> None:
    tables: list[QuerySet[Pass]] = [PortalLink.objects.all(), PortalSession.objects.all()]
    for rows in tables:
        expired = rows.filter(expires_at__lte=timezone.now())
        while rows.filter(pk__in=expired.values("pk")[:CLEARED_AT_ONCE]).delete()[0]:
            work.give_way()
