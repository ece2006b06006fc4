"""A namespace's members and invitations, and which roles a key may give."""

from datetime import datetime, timedelta
from typing import Annotated, Self
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import WithJsonSchema

from governance.access import staff
from governance.administration.keys import Note
from governance.models import Invitation, Membership, Role
from governance.repeats import id_for, lock_namespace
from memory.api.answers import Described
from memory.base.errors import Forbidden, KeyReused
from memory.base.values import Shape
from memory.models import ApiKey, AuditEvent, Namespace, Scope

# The log has no index by subject.
REPEATS_KNOWN_FOR = timedelta(days=7)

# Spelled out in the schema, where the name Role is an episode's.
StaffRole = Annotated[Role, WithJsonSchema({"type": "string", "enum": Role.values})]


class NewInvitation(Shape):
    role: StaffRole
    label: Note = ""
    """Whom it is for, to tell the open links apart."""


class MemberInfo(Described):
    id: UUID
    """The `subject` of the audit events about this member."""
    username: str
    role: StaffRole
    from_group: bool
    """A group of the identity provider gives the role, so only there can it be changed or taken for good."""
    granted_at: datetime

    @classmethod
    def of(cls, membership: Membership) -> Self:
        person = {"id": staff.subject_of(membership.user_id), "username": membership.user.username}
        return cls.model_validate(vars(membership) | person)


class InvitationInfo(Described):
    id: UUID | None
    """Null for a link from `keepwell staff reset`."""
    role: StaffRole | None
    username: str | None
    """In place of a role, the member whose password the link sets."""
    label: str
    invited_by: str
    expires_at: datetime

    @classmethod
    def of(cls, link: Invitation) -> Self:
        own = {"id": link.reference, "role": link.role or None, "username": link.user and link.user.username}
        return cls.model_validate(vars(link) | own)


class InvitationLink(Described):
    id: UUID
    url: str | None
    """It works once, for a day, and cannot be read again. Null for a retry: cancel it, and make another."""


def check_may_give(key: ApiKey, role: Role, instead_of: str = "") -> None:
    """Whoever makes the link, or is the member, gets the role. So it must give nothing that the key lacks."""
    if instead_of in (role, Role.ADMIN) or (instead_of and role == Role.VIEWER):
        return
    if key.expires_at:
        raise Forbidden("role: this key expires and a role does not, so it can only lower or remove one.")
    if role != Role.VIEWER and set(key.scopes) != set(Scope.values):
        raise Forbidden(f"role: the role {role} reads and changes memories, so the key needs read, write and govern.")


def members(namespace: Namespace) -> QuerySet[Membership]:
    return namespace.memberships.select_related("user").order_by("user__username")


def open_links(namespace: Namespace, with_owners: bool = False) -> QuerySet[Invitation]:
    """Those to join the namespace, and those that set a member's password."""
    own_members = User.objects.filter(memberships__namespace=namespace, is_superuser=False)
    ours = Q(namespace=namespace) | Q(user__in=own_members)
    if with_owners:
        ours |= Q(user__is_superuser=True)
    return Invitation.objects.filter(ours, expires_at__gt=timezone.now()).select_related("user").order_by("id")


def invitation_id(namespace: Namespace, actor: str, idempotency_key: str | None) -> UUID:
    return id_for(namespace, "invitation", f"{actor} {idempotency_key}") if idempotency_key else uuid4()


@transaction.atomic
def invite_once(namespace: Namespace, asked: NewInvitation, actor: str, id: UUID) -> str | None:
    """The link's path, or None for a repeat. The audit event knows one, also once the link is spent or cancelled."""
    lock_namespace(namespace)
    recent = AuditEvent.objects.filter(namespace=namespace, at__gte=timezone.now() - REPEATS_KNOWN_FOR)
    if earlier := recent.filter(action="invite_staff", subject=id).first():
        if earlier.outcome != asked.role:
            raise KeyReused("Idempotency-Key: it already names an invitation to another role.")
        return None
    return staff.invite(namespace, asked.role, actor, id=id, label=asked.label)


@transaction.atomic
def cancel(links: QuerySet[Invitation], namespace: Namespace, actor: str) -> bool:
    """Cancel the one link in `links`, and tell whether it was still open."""
    if link := links.select_for_update(of=["self"]).first():
        AuditEvent.objects.create(namespace=namespace, actor=actor, action="cancel_invitation", subject=link.reference)
        link.delete()
    return link is not None


@transaction.atomic
def set_role(
    memberships: QuerySet[Membership], role: Role | None, actor: str, key: ApiKey | None = None
) -> Membership | None:
    """Of the one member in `memberships`, who is returned if there is one. None removes them."""
    membership = memberships.select_for_update(of=["self"]).first()
    if membership and membership.role != role:
        if key and role:
            check_may_give(key, role, instead_of=membership.role)
        staff.change_role(membership.user, membership.namespace, role or "", actor)
        if role:
            membership.refresh_from_db()
    return membership
