from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from memory.models import Scope
from tests.governance.administration.helpers import as_json, every
from tests.governance.console.helpers import PASSWORD, Staff, new_client, visit
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.operators import new_name


def invite(agent, role, key=None, **body):
    return agent.request("POST", "/invitations", key, json={"role": role, **body})


def opened(link):
    return visit(new_client(), urlsplit(link.url).path)


def set_role(agent, member, role):
    return agent.request("PATCH", f"/staff/{member.id}", json={"role": role})


def test_a_program_invites_someone_changes_their_role_and_removes_them(agent):
    link, name = ok(invite(agent, "reviewer", "k", label="Night shift")), new_name()
    assert ok(invite(agent, "reviewer", "k", label="Night shift")) == {"id": link.id, "url": None}
    refused(invite(agent, "admin", "k"), 422, "idempotency_key_reused")
    assert [(each.id, each.label) for each in every(agent, "/invitations")] == [(link.id, "Night shift")]
    client = opened(link).press("Create the account", username=name, password1=PASSWORD, password2=PASSWORD).client
    (member,) = every(agent, "/staff")
    review = f"/console/ns/{agent.namespace}/review"
    assert (member.username, member.role, visit(client, review).status) == (name, "reviewer", 200)

    assert ok(set_role(agent, member, "viewer")).role == "viewer"
    assert visit(client, review).status == 403
    assert [ok(agent.request("DELETE", f"/staff/{member.id}")).changed for _ in range(2)] == [True, False]
    assert visit(client, review).status == 404

    assert [each.outcome for each in every(agent, "/audit", subject=member.id)] == ["removed", "viewer", "reviewer"]
    assert ok(invite(agent, "reviewer", "k")).url is None


@pytest.mark.parametrize(
    ("options", "may_give"),
    [
        ({"scopes": ["govern"]}, {"viewer"}),
        ({"scopes": ["govern", "read"]}, {"viewer"}),
        ({"scopes": ["govern", "write"]}, {"viewer"}),
        ({"scopes": Scope.values, "expires_at": timezone.now() + timedelta(days=1)}, set()),
        ({"scopes": Scope.values}, {"viewer", "reviewer", "privacy", "admin"}),
    ],
)
def test_a_key_gives_no_role_that_is_stronger_than_itself_and_can_lower_any(agent, options, may_give):
    weak = agent.with_key(**options)
    Staff.of(agent.namespace, "admin")
    (member,) = every(agent, "/staff")

    for role in ("viewer", "reviewer", "privacy", "admin"):
        assert invite(weak, role).status_code == (200 if role in may_give else 403)
    ok(set_role(weak, member, "privacy"))
    # A reviewer corrects, which a privacy officer cannot.
    assert set_role(weak, member, "reviewer").status_code == (200 if "reviewer" in may_give else 403)
    ok(set_role(weak, member, "viewer"))
    assert set_role(weak, member, "admin").status_code == (200 if "admin" in may_give else 403)

    assert {each.role for each in every(agent, "/invitations")} == may_give
    assert every(agent, "/staff")[0].role == ("admin" if "admin" in may_give else "viewer")


def test_a_link_ends_when_it_is_cancelled_or_its_key_is_revoked(agent):
    leaked = agent.with_key(Scope.values)
    links = [ok(invite(each, "admin")) for each in (agent, leaked, agent)]
    assert [opened(link).status for link in links] == [200, 200, 200]

    assert ok(agent.request("DELETE", f"/invitations/{links[0].id}")).changed
    command("key", "revoke", leaked.key)

    assert [opened(link).status for link in links] == [410, 410, 200]


def test_the_command_line_does_the_same(agent, outsider):
    here, name = ["--namespace", agent.namespace], Staff.of(agent.namespace, "viewer").user.username
    (link,) = as_json("staff", "invite", *here, "--role", "privacy", "--label", "Legal")
    assert opened(link).status == 200
    assert as_json("staff", "invitations", *here) == every(agent, "/invitations")
    assert "Legal" in command("staff", "invitations", *here)
    assert "Nothing changed" in command("staff", "remove", "--namespace", outsider.namespace, name)

    command("staff", "cancel", *here, link.id)
    command("staff", "role", *here, name, "admin")

    assert opened(link).status == 410
    assert as_json("staff", "list", *here) == every(agent, "/staff")
    assert command("staff", "list", *here).splitlines()[1].split()[:2] == [name, "admin"]
    command("staff", "remove", *here, name)
    assert every(agent, "/staff") == []
