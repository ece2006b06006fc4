"""A program sets a tenant up, looks after it and removes it."""

import uuid
from datetime import date

import pytest

from memory.access.spanning_keys import create_spanning_key
from memory.jobs.queueing import finish
from memory.models import Job, JobState
from tests.governance.console.helpers import Staff


def administer(connect):
    operator, name = connect(create_spanning_key(actor="test")), f"tenant-{uuid.uuid4().hex}"
    assert operator.create_namespace(name, learning="shadow") == operator.describe_namespace(name)
    assert operator.configure_namespace(name, fade_days=90).policy["fade_days"] == 90
    made = operator.create_namespace_key(name, scopes=["read", "write", "govern"])
    assert made.secret not in repr(made)
    look_after(connect(made.secret), name)

    assert made.id in [each.id for each in operator.list_namespace_keys(name)]
    assert operator.revoke_namespace_key(name, made.id).status == "revoked"
    with pytest.raises(ValueError, match="namespace"):
        operator.erase_namespace(f"other/../{name}")
    assert operator.preview_namespace_erasure(name).accounts["remaining"] == 1
    assert operator.erase_namespace(name, reference="OFF-1") == operator.get_namespace_erasure(name)
    assert next(operator.list_namespace_audit_events(name, action="erase_namespace")).outcome == "verified"
    assert [each.status for each in operator.list_namespaces() if each.name == name] == ["erased"]


def look_after(kw, name):
    bound = kw.create_key(account="ada", shared=["handbook"], expires_at=date(2999, 1, 1))
    assert kw.revoke_key(bound.id) in list(kw.list_keys())
    forgot = kw.forget("ada", kw.save("ada", "Keeps bees").memory)
    assert kw.get_certificate_by_id("ada", next(kw.list_forgets("ada")).id).memories == [forgot.memory]
    assert [each.account for each in kw.list_accounts(shared=False)] == ["ada"]
    assert [each.action for each in kw.list_audit_events(account="ada", page_size=1)] == ["forget", "save"]

    source = kw.add_source("ada", [{"role": "user", "content": "I row on Sundays."}])
    finish(Job.objects.filter(pointer__source=source.id), JobState.DEAD)
    (job,) = kw.list_jobs(state="dead")
    assert (kw.discard_job(job.id).changed, kw.retry_job(job.id).changed) == (True, False)

    link = kw.invite_staff("admin", label="Support")
    assert [each.id for each in kw.list_invitations()] == [link.id]
    assert kw.cancel_invitation(link.id)
    Staff.of(name, "admin")
    member = kw.change_role(next(kw.list_staff()).id, "viewer")
    assert (member.role, kw.remove_member(member.id)) == ("viewer", True)
