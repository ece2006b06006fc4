from typing import Any

from axes.utils import reset
from django.contrib.auth.models import User
from django.core.management.base import CommandError

from governance.access import origins
from governance.access.staff import change_role, invite, subject_of
from governance.access.throttle import throttled_as
from governance.administration import staff
from governance.administration.namespaces import open_namespace
from governance.administration.staff import InvitationInfo, MemberInfo, NewInvitation
from governance.management.actions import ACTOR, Actions, add_idempotency_key, an_id, given
from governance.models import Role
from memory.base.values import validated

MEMBER_COLUMNS = {"USERNAME": "username", "ROLE": "role", "SINCE": "granted_at"}
INVITATION_COLUMNS = {
    "ID": "id",
    "FOR": lambda link: link.role or f"the password of {link.username}",
    "EXPIRES": "expires_at",
    "BY": "invited_by",
    "LABEL": "label",
}


class Command(Actions):
    help = "Manage the console's staff: owners, passwords, members and invitations."

    def add_actions(self) -> None:
        self.action("owner", "Print a one-use link that makes an admin of every namespace.", namespace=False)
        self.action("reset", "Print a one-use link that sets a new password.", namespace=False).add_argument("username")
        self.action("close", "Take away all of a person's access, for good.", namespace=False).add_argument("username")
        self.action("list", "Show a namespace's members.")
        inviting = self.action("invite", "Print a one-use link that makes a member.")
        inviting.add_argument("--role", required=True, choices=Role.values)
        inviting.add_argument("--label", help="Whom it is for, to tell the open links apart.")
        add_idempotency_key(inviting, "With it, a repeat makes no second link.")
        self.action("invitations", "Show a namespace's open links.")
        self.action("cancel", "Cancel an open link.").add_argument("id")
        changing = self.action("role", "Change a member's role.")
        changing.add_argument("username")
        changing.add_argument("role", choices=Role.values)
        self.action("remove", "Take a namespace away from a member.").add_argument("username")

    def do_owner(self, options: dict[str, Any]) -> None:
        self._link(invite(None, "", ACTOR))

    def do_reset(self, options: dict[str, Any]) -> None:
        user = _user(options)
        reset(username=throttled_as(user.username))
        self._link(invite(None, "", ACTOR, user))

    def do_close(self, options: dict[str, Any]) -> None:
        user = _user(options)
        change_role(user, None, "", ACTOR)
        self.say({"username": user.username}, f"Closed the account {user.username}.")

    def do_list(self, options: dict[str, Any]) -> None:
        members = staff.members(open_namespace(options["namespace"]))
        self.table(map(MemberInfo.of, members), MEMBER_COLUMNS, "There are none. Run `keepwell staff invite`.")

    def do_invite(self, options: dict[str, Any]) -> None:
        asked = validated(NewInvitation.model_validate, given(options, "role", "label"))
        namespace = open_namespace(options["namespace"])
        id = staff.invitation_id(namespace, ACTOR, options["idempotency_key"])
        path = staff.invite_once(namespace, asked, ACTOR, id)
        if path is None and not self.as_json:
            raise CommandError(f"The link {id} was made already. If you missed it, cancel it and make another.")
        self._link(path, id=id)

    def do_invitations(self, options: dict[str, Any]) -> None:
        links = staff.open_links(open_namespace(options["namespace"]))
        self.table(map(InvitationInfo.of, links), INVITATION_COLUMNS, "There are none.")

    def do_cancel(self, options: dict[str, Any]) -> None:
        namespace, id = open_namespace(options["namespace"]), an_id(options["id"])
        changed = staff.cancel(staff.open_links(namespace).filter(reference=id), namespace, ACTOR)
        sentence = "The link was cancelled." if changed else "Nothing changed: no open link has that id."
        self.say({"id": id, "changed": changed}, sentence)

    def do_role(self, options: dict[str, Any]) -> None:
        member = staff.members(open_namespace(options["namespace"])).filter(user=_user(options))
        if not (membership := staff.set_role(member, Role(options["role"]), ACTOR)):
            raise CommandError("They are no member of this namespace. `keepwell staff invite` makes one.")
        self.table([MemberInfo.of(membership)], MEMBER_COLUMNS, "")

    def do_remove(self, options: dict[str, Any]) -> None:
        namespace, user = open_namespace(options["namespace"]), _user(options)
        changed = staff.set_role(staff.members(namespace).filter(user=user), None, ACTOR) is not None
        sentence = f"Removed {user.username}." if changed else f"Nothing changed: {user.username} is no member."
        self.say({"id": subject_of(user.pk), "changed": changed}, sentence)

    def _link(self, path: str | None, **more: object) -> None:
        url = path and origins.of_service() + path
        self.say(more | {"url": url}, url or "")


def _user(options: dict[str, Any]) -> User:
    name = options["username"]
    user = User.objects.filter(username=name, is_active=True).first() if name.isprintable() else None
    if user is None:
        raise CommandError("There is no staff account of that name.")
    return user
