"""Letting staff in, and taking their access away in a manner that no restore undoes."""

import re
import secrets
from datetime import timedelta
from typing import Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from governance.models import Identity, Invitation, Membership, Role
from memory.access.credentials import hash_secret
from memory.base.errors import Forbidden
from memory.ledger.entries import Entry, Record
from memory.models import AuditEvent, Namespace

INVITATION_LIFE = timedelta(days=1)
GROUPS_ACTOR = "identity provider"


def subject_of(user_id: int) -> UUID:
    """How an audit event names the member whom it is about."""
    return UUID(int=user_id)


def has_password(user: User) -> bool:
    return settings.PASSWORDS and not Identity.objects.filter(user=user).exists()


def user_for(issuer: str, subject: str, name: str) -> User:
    """The account of someone at the identity provider. `name` only labels a new one, and never finds an old one."""
    if user := User.objects.filter(identity__issuer=issuer, identity__subject=subject).first():
        return user
    username = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(name))[:100]
    if User.objects.filter(username__iexact=username).exists():
        username += f"-{secrets.token_hex(3)}"
    user = User.objects.create_user(username)
    Identity.objects.create(user=user, issuer=issuer, subject=subject)
    return user


def invite(
    namespace: Namespace | None,
    role: str,
    actor: str,
    user: User | None = None,
    id: UUID | None = None,
    label: str = "",
) -> str:
    """The path of a one-use link. Without a namespace it makes an owner, and with a user it sets their password."""
    if user and not has_password(user):
        raise Forbidden("No password can be set: passwords are off, or this account signs in through the provider.")
    secret = secrets.token_urlsafe(32)
    Invitation.objects.filter(expires_at__lte=timezone.now()).delete()
    if user:
        Invitation.objects.filter(user=user).delete()
    Invitation.objects.create(
        digest=hash_secret(secret),
        namespace=namespace,
        role=role,
        user=user,
        label=label,
        reference=id,
        invited_by=actor,
        expires_at=timezone.now() + INVITATION_LIFE,
    )
    if namespace:
        AuditEvent.objects.create(namespace=namespace, actor=actor, action="invite_staff", outcome=role, subject=id)
    return reverse("console:join", args=[secret])


def resettable_by(admin: User) -> QuerySet[User]:
    """Whoever makes the link can use it, so it must give them no role that they lack."""
    if not settings.PASSWORDS:
        return User.objects.none()
    others = User.objects.filter(is_active=True, identity=None).exclude(id=admin.pk)
    if admin.is_superuser:
        return others
    managed = Membership.objects.filter(user=admin, role=Role.ADMIN).values("namespace")
    here, elsewhere = (
        Membership.objects.filter(namespace__in=managed),
        Membership.objects.exclude(namespace__in=managed),
    )
    return others.filter(is_superuser=False, id__in=here.values("user")).exclude(id__in=elsewhere.values("user"))


@transaction.atomic
def find_invitation(secret: str) -> Invitation | None:
    """While it is good. It stays locked for the rest of the caller's transaction, so that it is spent once."""
    good = Invitation.objects.filter(digest=hash_secret(secret), expires_at__gt=timezone.now())
    invitation = good.select_for_update().first()
    return invitation if invitation and _is_still_allowed(invitation) else None


def _is_still_allowed(invitation: Invitation) -> bool:
    """Either of the two may have gained or lost a role since an admin made a link to set a password."""
    if invitation.user and not has_password(invitation.user):
        return False
    if invitation.user_id is None or not invitation.invited_by.startswith("staff:"):
        return True
    admin = User.objects.filter(username=invitation.invited_by.removeprefix("staff:"), is_active=True).first()
    return admin is not None and resettable_by(admin).filter(id=invitation.user_id).exists()


def first_invitation() -> str | None:
    """While nobody can sign in, each start gives a new link, which ends the one before."""
    if User.objects.exists():
        return None
    Invitation.objects.filter(invited_by="first start").delete()
    return invite(None, "", "first start")


def end_first_links() -> None:
    """Call it before making an owner. Until there is one, every start has printed such a link into a log."""
    if not User.objects.filter(is_superuser=True).exists():
        Invitation.objects.filter(namespace=None, user=None).delete()


class IdentityCopy(Record):
    issuer: str
    subject: str


class RoleChange(Entry):
    """An empty role removes the member. With no namespace either, it closes their account."""

    kind: Literal["change_role"] = "change_role"
    username: str
    role: str
    # Of an account that is closed. A database from before their first sign-in would let their groups open another.
    identity: IdentityCopy | None = None

    def apply(self) -> None:
        if self.identity:
            closed = user_for(self.identity.issuer, self.identity.subject, self.username)
            User.objects.filter(id=closed.pk).update(is_active=False)
        if not self.namespace:
            User.objects.filter(username=self.username, date_joined__lte=self.at).update(is_active=False)
            Invitation.objects.filter(user__username=self.username).delete()
        issued = Invitation.objects.filter(invited_by=f"staff:{self.username}")
        (issued.filter(namespace__name=self.namespace) if self.namespace else issued).delete()
        held = Membership.objects.filter(user__username=self.username, granted_at__lte=self.at)
        for membership in held.filter(namespace__name=self.namespace) if self.namespace else held:
            if self.role:
                membership.role, membership.granted_at = self.role, self.at
                membership.save()
            else:
                membership.delete()
            change = {"action": self.kind, "outcome": self.role or "removed", "subject": subject_of(membership.user_id)}
            AuditEvent.objects.create(namespace_id=membership.namespace_id, actor=self.actor, **change)


@transaction.atomic
def change_role(user: User, namespace: Namespace | None, role: str, actor: str) -> None:
    if role and actor != GROUPS_ACTOR and user.memberships.filter(namespace=namespace, from_group=True).exists():
        raise Forbidden("role: a group gives this one, and would set it back. Change it at the identity provider.")
    identity = None if namespace else Identity.objects.filter(user=user).first()
    decision = RoleChange(
        namespace=namespace.name if namespace else "",
        at=timezone.now(),
        actor=actor,
        username=user.username,
        role=role,
        identity=IdentityCopy.model_validate(identity) if identity else None,
    )
    decision.record()
    decision.apply()


def end_staff_sessions() -> None:
    """After a restore, which would bring back sessions that had ended and links that were spent."""
    Session.objects.all().delete()
    Invitation.objects.all().delete()
