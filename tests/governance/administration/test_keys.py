from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memory.access.credentials import first_key
from memory.base.errors import Invalid, UpgradeUnfinished
from memory.models import ApiKey, Deployment, Scope
from tests.governance.administration.helpers import as_json, every, holding, make_key
from tests.memory.helpers import ref_of, tables_holding
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.operators import erase_namespace, operator_for
from tests.support.threads import together

SOON = timezone.now() + timedelta(days=2)


def test_a_key_is_made_used_listed_and_revoked_and_each_change_is_on_record(agent):
    made = ok(make_key(agent, name="Ada's phone", account="ada", shared=["handbook"], expires_at="2999-12-31"))
    holder = replace(agent, key=made.secret)
    holder.save("keeps bees")
    assert (made.account_ref, made.shared_refs) == (str(ref_of(agent)), [str(ref_of(agent.on("handbook")))])
    assert made.expires_at == "3000-01-01T00:00:00Z"
    assert {**made, "secret": None} in [each | {"secret": None} for each in every(agent, "/keys", limit=1)]

    revoked, again = (ok(agent.request("DELETE", f"/keys/{made.id}")) for _ in range(2))

    assert (revoked.status, again) == ("revoked", revoked)
    refused(holder.get("/memories"), 401, "unauthenticated")
    assert agent.list() == ["keeps bees"]
    by = f"key:{agent.key[:11]}"
    events = every(agent, "/audit", subject=made.id)
    assert [(each.action, each.actor) for each in events] == [("revoke_key", by), ("create_key", by)]


@pytest.mark.parametrize(
    "stronger",
    [
        {"scopes": ["read", "write"]},
        {"account": None, "shared": []},
        {"account": "bob"},
        {"account": "Ada"},
        {"shared": ["handbook", "payroll"]},
        {"expires_at": (SOON + timedelta(seconds=1)).isoformat()},
    ],
)
def test_a_key_makes_none_stronger_than_itself(agent, stronger):
    maker = agent.with_key(["read", "govern"], account="ada", shared=["handbook"], expires_at=SOON)
    equal = {"scopes": ["read", "govern"], "account": "ada", "shared": ["handbook"], "expires_at": SOON.isoformat()}
    child = holding(agent, make_key(maker, **equal))

    for each in (maker, child):
        assert refused(make_key(each, **equal | stronger), 403, "forbidden").detail.startswith(next(iter(stronger)))

    assert len(every(agent, "/keys")) == 3


@pytest.mark.parametrize("body", [{}, {"expires_at": None}])
def test_a_key_expires_with_its_maker_at_the_latest(agent, body):
    own, spanning = agent.with_key(Scope.values, expires_at=SOON), operator_for(agent, expires_at=SOON)
    path = f"/namespaces/{agent.namespace}/keys"
    children = [holding(agent, make_key(own, **body)), holding(agent, make_key(spanning, path=path, **body))]
    refused(make_key(spanning, path=path, expires_at="2999-01-01"), 403, "forbidden")
    assert [each.get("/memories").status_code for each in children] == [200, 200]

    with time_machine.travel(SOON, tick=False):
        assert [each.get("/memories").status_code for each in children] == [401, 401]
        refused(spanning.request("GET", "/namespaces"), 401, "unauthenticated")


def test_a_bound_key_sees_and_revokes_only_its_own_accounts_keys(agent):
    bound = agent.with_key(["govern"], account="ada")
    own, others = (ok(make_key(agent, account=name)).id for name in ("ada", "bob"))

    assert {each.account_ref for each in every(bound, "/keys")} == {str(ref_of(agent))}
    refused(bound.request("DELETE", f"/keys/{others}"), 404, "not_found")
    assert ok(bound.request("DELETE", f"/keys/{own}")).status == "revoked"


def test_a_retry_gets_the_same_key_which_is_stored_nowhere_and_no_other_caller_gets_it(agent):
    first, twin = map(ok, together(*[lambda: make_key(agent, "k", name="till")] * 2))

    assert first == twin
    assert tables_holding(first.prefix)
    assert not tables_holding(first.secret)
    refused(make_key(agent, "k", name="till", scopes=["govern"]), 422, "idempotency_key_reused")
    assert ok(make_key(agent.with_key(Scope.values), "k", name="till")).secret != first.secret
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        assert ok(make_key(agent, "k", name="till")) == first | {"secret": None}


@pytest.mark.parametrize(
    "body",
    [
        {"name": "a\x00b"},
        {"name": "\x1b[2J"},
        {"scopes": []},
        {"scopes": ["admin"]},
        {"shared": ["handbook"]},
        {"shared": ["h"] * 101, "account": "ada"},
        {"expires_at": "2001-01-01"},
        {"namespace": "other"},
        {"all_namespaces": True},
    ],
)
def test_bad_input_names_its_field_and_makes_no_key(agent, body):
    assert refused(make_key(agent, **body), 422, "invalid").detail.startswith(next(iter(body)))
    assert len(every(agent, "/keys")) == 1


def test_the_command_names_shared_accounts_and_can_be_repeated(agent):
    asked = ["key", "create", "--namespace", agent.namespace, "--account", "ada", "--shared", "a,b", "--shared", "c"]

    (made,), again = as_json(*asked, "--idempotency-key", "k"), command(*asked, "--idempotency-key", "k")

    assert again == f"{made.secret}\n"
    assert set(made.shared_refs) == {str(ref_of(agent.on(each))) for each in ("a,b", "c")}
    assert as_json("key", "list", "--namespace", agent.namespace)[1] | {"secret": made.secret} == made


def test_a_spanning_key_is_unknown_to_the_table_that_older_releases_read_and_is_on_record(agent):
    (made,) = as_json("key", "create", "--all-namespaces", "--name", "provisioning")
    assert ok(replace(agent, key=made.secret).request("GET", "/namespaces")).results

    assert tables_holding(made.prefix) == {"memory_spanningkey"}
    assert made.prefix in command("key", "list")
    command("key", "revoke", made.prefix)
    assert [each.action for each in as_json("audit", "--subject", made.id)] == ["revoke_key", "create_key"]
    with pytest.raises(Invalid, match="only --name and --expires"):
        command("key", "create", "--all-namespaces", "--scopes", "read")


def test_what_an_older_release_would_miss_waits_for_the_upgrade(installation):
    operator = operator_for(installation.agent())
    Deployment.objects.update(oldest_release="0.1.0")

    with pytest.raises(UpgradeUnfinished):
        command("key", "create", "--all-namespaces")
    assert erase_namespace(operator, 409).code == "upgrade_unfinished"
    assert ok(operator.request("GET", "/namespaces/app")).status == "active"


def test_a_start_makes_no_first_key_once_the_only_namespace_is_erased(installation):
    assert first_key()
    command("namespace", "erase", "default", "--yes")

    assert not ApiKey.objects.exists()
    assert first_key() is None


def test_no_restore_brings_back_a_revoked_key_nor_does_a_retry_after_it(installation, tmp_path):
    agent = installation.agent()
    revoked, kept = operator_for(agent), operator_for(agent)
    installation.pg_dump(tmp_path / "backup")
    child = holding(agent, make_key(agent, "k"))
    for each in (revoked, child):
        command("key", "revoke", each.key)

    installation.pg_restore(tmp_path / "backup")

    assert "revoked" in refused(revoked.request("GET", "/namespaces"), 401, "unauthenticated").detail
    ok(kept.request("GET", "/namespaces"))
    ok(holding(agent, make_key(agent, "k")).get("/memories"))
    refused(child.get("/memories"), 401, "unauthenticated")
