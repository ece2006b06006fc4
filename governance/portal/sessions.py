"""A person's session: opened by spending a link, held in a cookie of its own, and good for one account."""

import base64
import hmac
from datetime import UTC, datetime, timedelta
from uuid import UUID

from cryptography.fernet import Fernet, InvalidToken
from django.utils import timezone

from governance.access.links import find
from governance.erasure.requests import erasure_id
from governance.models import Erasure, PortalLink, PortalSession
from memory.access.accounts import Address
from memory.access.credentials import hash_secret
from memory.access.locking import lock_for_writing

COOKIE = "keepwell_person"
ACTOR = "person"
IDLE = timedelta(minutes=30)
LONGEST = timedelta(hours=4)
REPORT_SHOWN = timedelta(hours=24)
# Past on every host, whatever its clock says.
SPENT = datetime(2000, 1, 1, tzinfo=UTC)


def open_session(link: PortalLink, secret: str, form_key: str) -> str | None:
    """Spend the link, and return the session's token. A double click gets the same token, and nobody else any."""
    token = f"{link.account_id.hex}.{hmac.digest(secret.encode(), form_key.encode(), 'sha256').hex()}"
    if find(PortalLink, secret):
        with lock_for_writing(Address(link.account.namespace, link.account_id), link.generation) as account:
            if account.rows(PortalLink).filter(id=link.id, expires_at__gt=account.now).update(expires_at=SPENT):
                times = {"created_at": account.now, "expires_at": account.now + IDLE}
                account.build(PortalSession, digest=hash_secret(token), key_id=link.key_id, **times).save()
                account.pending.audit(ACTOR, "open_link")
    return token if find(PortalSession, token) else None


def resume(token: str) -> PortalSession | None:
    session = find(PortalSession, token)
    if session:
        until = min(timezone.now() + IDLE, session.created_at + LONGEST)
        if until - session.expires_at > timedelta(minutes=1):
            PortalSession.objects.filter(id=session.id).update(expires_at=until)
    return session


def account_ref(token: str) -> UUID | None:
    """The account that a token claims to be for. It proves nothing."""
    try:
        return UUID(token.partition(".")[0])
    except ValueError:
        return None


def seal(token: str, words: str) -> str:
    """Words for an address, which Back and reload need. Only the cookie opens them, and the server does not keep it."""
    return _cipher(token).encrypt(words.encode()).decode()


def unseal(token: str, sealed: str) -> str | None:
    """None if another session sealed them."""
    try:
        return _cipher(token).decrypt(sealed.encode()).decode()
    except InvalidToken:
        return None


def _cipher(token: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(token.encode(), b"sealed words", "sha256")))


def erasure_key(token: str) -> str:
    """An erasure deletes the session. With its key drawn from the token, the cookie still finds the report."""
    return f"person:{hash_secret(f'erasure:{token}').hex()}"


def own_erasure(token: str) -> Erasure | None:
    if ref := account_ref(token):
        recent = Erasure.objects.filter(requested_at__gt=timezone.now() - REPORT_SHOWN).select_related("namespace")
        return recent.filter(id=erasure_id(ref, erasure_key(token))).first()
    return None
