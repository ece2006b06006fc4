"""Staff who sign in through the identity provider, and the roles that their groups give them."""

import logging
from dataclasses import dataclass
from typing import Any, Literal

from django.conf import settings
from django.contrib.auth.backends import BaseBackend
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from governance.access.provider_settings import StaffProvider
from governance.access.staff import GROUPS_ACTOR, change_role, end_first_links, subject_of, user_for
from governance.models import Identity, Invitation, Membership, Role
from memory.access.releases import require_release
from memory.base import sql
from memory.base.errors import Forbidden
from memory.base.idle_transactions import limit_idling
from memory.ledger.entries import Entry
from memory.models import AuditEvent, Namespace

BACKEND = "governance.access.identities.ProviderBackend"
# Of several roles that groups give in one namespace, the last in this order holds.
RANKS = [Role.VIEWER, Role.REVIEWER, Role.PRIVACY, Role.ADMIN]
SIGN_IN_LOCK = int.from_bytes(b"sign in")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Person:
    """What the provider says of someone. Only the issuer and the subject say who it is."""

    issuer: str
    subject: str
    name: str
    groups: set[str]
    # When they last proved who they are, in seconds since 1970, or 0 if the provider does not say.
    authenticated_at: float


class ProviderBackend(BaseBackend):
    """It checks no password. A session that began with it ends when the provider is changed or removed."""

    def get_user(self, user_id: Any) -> User | None:
        issuer = settings.OIDC and settings.OIDC.issuer
        return User.objects.filter(id=user_id, is_active=True, identity__issuer=issuer or "").first()


class OwnerRemoval(Entry):
    """An owner has left the owners' group."""

    kind: Literal["remove_owner"] = "remove_owner"
    username: str

    since = "0.2.0"

    def apply(self) -> None:
        Invitation.objects.filter(invited_by=f"staff:{self.username}").delete()
        if identity := Identity.objects.filter(user__username=self.username, owner_since__lte=self.at).first():
            _set_owner(identity, False)


@transaction.atomic
def admit(provider: StaffProvider, person: Person, is_invited: bool) -> User | None:
    """Bring their roles into line with their groups. Someone who then has none, and no invitation, is not let in."""
    # An older process would give such an account a password.
    require_release(OwnerRemoval.since)
    limit_idling()
    sql.query("SELECT pg_advisory_xact_lock(%s)", [SIGN_IN_LOCK])
    roles = _roles_from(provider, person.groups)
    is_owner = bool(provider.owner_group) and provider.owner_group in person.groups
    is_known = Identity.objects.filter(issuer=person.issuer, subject=person.subject).exists()
    if not (is_known or roles or is_owner or is_invited):
        return None
    user = user_for(person.issuer, person.subject, person.name)
    if not user.is_active:
        raise Forbidden("Your staff account was closed, and no group opens it again.")
    _follow_owner_group(user, is_owner)
    _follow_groups(user, roles)
    user.refresh_from_db()
    return user if is_invited or user.is_superuser or user.memberships.exists() else None


def _roles_from(provider: StaffProvider, groups: set[str]) -> dict[Namespace, str]:
    given = [pair for group in groups for pair in provider.roles.get(group, {}).items()]
    by_name = dict(sorted(given, key=lambda pair: RANKS.index(Role(pair[1]))))
    found = Namespace.objects.filter(erased_at=None).in_bulk(by_name, field_name="name")
    for name in by_name.keys() - found.keys():
        logger.warning("KEEPWELL_OIDC_ROLES names the namespace %s, and there is none of that name.", name)
    return {namespace: by_name[name] for name, namespace in found.items()}


def _follow_groups(user: User, roles: dict[Namespace, str]) -> None:
    held = {each.namespace: each for each in user.memberships.select_related("namespace")}
    for namespace, membership in held.items():
        if membership.from_group and membership.role != (role := roles.get(namespace, "")):
            change_role(user, namespace, role, GROUPS_ACTOR)
    for namespace in roles.keys() - held.keys():
        Membership.objects.create(user=user, namespace=namespace, role=roles[namespace], from_group=True)
        joined = {"action": "join_staff", "outcome": roles[namespace], "subject": subject_of(user.pk)}
        AuditEvent.objects.create(namespace=namespace, actor=GROUPS_ACTOR, **joined)


def _follow_owner_group(user: User, is_owner: bool) -> None:
    if is_owner and not user.is_superuser:
        end_first_links()
        _set_owner(user.identity, True)
    elif user.identity.owner_since and not is_owner:
        decision = OwnerRemoval(namespace="", at=timezone.now(), actor=GROUPS_ACTOR, username=user.username)
        decision.record()
        decision.apply()


def _set_owner(identity: Identity, is_owner: bool) -> None:
    User.objects.filter(id=identity.user_id).update(is_superuser=is_owner)
    Identity.objects.filter(id=identity.id).update(owner_since=timezone.now() if is_owner else None)
    change = {"action": "change_role", "outcome": "owner" if is_owner else "no longer owner"}
    AuditEvent.objects.bulk_create(
        AuditEvent(namespace=namespace, actor=GROUPS_ACTOR, subject=subject_of(identity.user_id), **change)
        for namespace in Namespace.objects.filter(erased_at=None).only("id")
    )
