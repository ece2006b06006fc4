"""The namespace's members of staff, and the links that let them in."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework.request import Request

from governance.access import origins
from governance.administration import staff
from governance.administration.staff import InvitationInfo, InvitationLink, MemberInfo, NewInvitation, StaffRole
from governance.api.governed import Governed
from governance.models import Membership
from memory.api import reading
from memory.api.answers import Described, Page
from memory.api.endpoints import OPTIONAL_KEY, answer, documented
from memory.api.paging import Paged
from memory.base.errors import NotFound
from memory.base.values import Shape

TAG = "Staff"


class MemberPage(Page):
    results: list[MemberInfo]


class InvitationPage(Page):
    results: list[InvitationInfo]


class NewRole(Shape):
    role: StaffRole


class Removal(Described):
    id: UUID
    changed: bool
    """False if there was none of that id, as when the request is a repeat."""


class Members(Governed):
    @documented("list_staff", "List the staff", tag=TAG, query=Paged, answers=MemberPage)
    def get(self, request: Request) -> HttpResponse:
        """In the order in which they joined. The deployment's owners are not among them."""
        members, query = staff.members(self.namespace), reading.query(request, Paged)
        rows = members.filter(id__gt=query.cursor or 0).order_by("id")[: query.limit + 1]
        return answer(query.page(list(rows), lambda row: row.id, MemberInfo.of))


class OneMember(Governed):
    @documented(
        "change_role",
        "Change a member's role",
        tag=TAG,
        body=NewRole,
        answers=MemberInfo,
        examples={"No more content": {"role": "viewer"}},
        problems=[404],
    )
    def patch(self, request: Request, id: UUID) -> HttpResponse:
        """To raise a role, the key must be one that could invite to it. No restore undoes the change."""
        member, asked = self._named(id), reading.body(request, NewRole)
        membership = staff.set_role(member, asked.role, self.caller.name, self.caller.key)
        if membership is None:
            raise NotFound(f"id: this namespace has no member {id}.")
        return answer(MemberInfo.of(membership))

    @documented("remove_member", "Remove a member", tag=TAG, answers=Removal, problems=[404])
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """They lose this namespace at once, and no restore gives it back. A group gives it again at sign-in."""
        return answer({"id": id, "changed": staff.set_role(self._named(id), None, self.caller.name) is not None})

    def _named(self, id: UUID) -> QuerySet[Membership]:
        return staff.members(self.namespace).filter(user__id=id.int)


class Invitations(Governed):
    @documented(
        "invite_staff",
        "Invite a member of staff",
        tag=TAG,
        body=NewInvitation,
        headers=[OPTIONAL_KEY],
        answers=InvitationLink,
        examples={"The tenant's first admin": {"role": "admin", "label": "Head of support"}},
    )
    def post(self, request: Request) -> HttpResponse:
        """It needs a key that never expires and, for any role but `viewer`, all three scopes."""
        namespace, asked = self.namespace, reading.body(request, NewInvitation)
        staff.check_may_give(self.caller.key, asked.role)
        id = staff.invitation_id(namespace, self.caller.name, reading.optional_key(request))
        path = staff.invite_once(namespace, asked, self.caller.name, id)
        return answer({"id": id, "url": path and origins.of_request(request) + path})

    @documented("list_invitations", "List the open invitations", tag=TAG, query=Paged, answers=InvitationPage)
    def get(self, request: Request) -> HttpResponse:
        """Without their links. Oldest first."""
        links, query = staff.open_links(self.namespace), reading.query(request, Paged)
        rows = links.filter(id__gt=query.cursor or 0)[: query.limit + 1]
        return answer(query.page(list(rows), lambda row: row.id, InvitationInfo.of))


class OneInvitation(Governed):
    @documented("cancel_invitation", "Cancel an invitation", tag=TAG, answers=Removal, problems=[404])
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """If `changed` is false the link may have been used: look at the staff."""
        link = staff.open_links(self.namespace).filter(reference=id)
        return answer({"id": id, "changed": staff.cancel(link, self.namespace, self.caller.name)})
