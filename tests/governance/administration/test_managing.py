"""Namespaces, accounts, the audit log, jobs, policy and webhooks, by API and by command."""

import json
from dataclasses import replace

import pytest
from django.core.management import CommandError

from governance.erasure import requests
from memory.base.errors import Invalid
from memory.jobs.queueing import finish
from memory.models import Account, Job, JobState
from memory.vault.key_files import account_key_name
from memory.vault.keys import get_vault
from tests.governance.administration.helpers import as_json, every, holding, make_key
from tests.governance.console.helpers import dead_job, propose
from tests.governance.erasing import erase
from tests.governance.test_webhooks import run
from tests.memory.helpers import ref_of
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.operators import new_name
from tests.support.threads import together


def test_a_tenant_is_set_up_once_however_often_it_is_asked_for(operator):
    name = f"{new_name()}.eu"

    def create(**policy):
        return operator.request("POST", "/namespaces", json={"name": name, "policy": policy})

    answers = together(*[lambda: create(learning="shadow")] * 2)
    refused(create(learning="automatic"), 409, "conflict")
    ok(operator.request("PATCH", f"/namespaces/{name}", json={"policy": {"fade_days": 90}}))
    tenant = holding(operator, make_key(operator, path=f"/namespaces/{name}/keys", scopes=["write", "govern"]))
    tenant.save("keeps bees")

    assert sorted(each.status_code for each in answers) == [200, 201]
    found = ok(operator.request("GET", f"/namespaces/{name}"))
    assert (found.status, found.accounts, found.policy.learning, found.policy.fade_days) == ("active", 1, "shadow", 90)
    assert [each.name for each in every(operator, "/namespaces", limit=50)].count(name) == 1
    done = [each.action for each in every(tenant, "/audit", actor=f"key:{operator.key[:11]}")]
    assert done == ["create_key", "change_policy", "change_policy", "create_namespace"]


@pytest.mark.parametrize("body", [{"name": "a/b"}, {"name": "a\n"}, {"name": "a" * 65}, {"policy": {"fade_days": 0}}])
def test_a_bad_request_makes_no_namespace(operator, body):
    name = new_name()

    problem = refused(operator.request("POST", "/namespaces", json={"name": name} | body), 422, "invalid")

    assert problem.detail.startswith(next(iter(body)))
    refused(operator.request("GET", f"/namespaces/{name}"), 404, "not_found")


def test_accounts_are_listed_with_their_names_and_counts_and_that_is_on_record(agent, outsider):
    outsider.on("stranger").save("sails")
    agent.forget(agent.save_all(["keeps bees", "keeps hens", "has a cat"])[0].memory)
    propose(agent, "Plays the cello")
    for name in ("handbook", "gone", "a\nb\x1b[2J 李"):
        agent.on(name).save("opens at nine")
    Account.objects.filter(id=ref_of(agent.on("handbook"))).update(shared=True)
    erase(agent.on("gone"), sealed=True)

    found = every(agent, "/accounts", limit=3)

    assert [(each.account, each.status, each.shared, each.counts.memories) for each in found] == [
        ("a\nb\x1b[2J 李", "active", False, 1),
        (None, "sealed", False, 0),
        ("handbook", "active", True, 1),
        ("ada", "active", False, 2),
    ]
    assert (found[3].account_ref, found[3].counts.candidates) == (str(ref_of(agent)), 1)
    assert len(every(agent, "/audit", action="view_account_names")) == 2
    assert [each.account for each in every(agent, "/accounts", shared="true")] == ["handbook"]
    assert as_json("accounts", "--namespace", agent.namespace) == found
    assert command("accounts", "--namespace", agent.namespace).splitlines()[1].endswith(r"a\nb\x1b[2J 李")
    cursor = ok(agent.request("GET", "/accounts?limit=1")).next
    refused(outsider.request("GET", f"/accounts?cursor={cursor}"), 404, "not_found")


def test_an_account_whose_key_is_lost_costs_the_list_only_its_own_name(agent, neighbour):
    for each in (agent, neighbour):
        each.save("keeps bees")
    vault, name = get_vault(), account_key_name(ref_of(agent), 1)
    lost = vault.store.get(name).data
    vault.store.delete(name)
    vault.drop_key(ref_of(agent))

    found = [(each.account, each.status) for each in every(agent, "/accounts")]

    vault.store.create(name, lost)
    assert found == [("bob", "active"), (None, "fenced")]


def test_the_audit_log_has_the_consoles_filters_and_pages_through_events_of_one_instant(agent, neighbour, outsider):
    saved = agent.save_all([f"keeps {n} hives" for n in range(5)])
    neighbour.save("sails")
    outsider.save("sails")
    whole = every(agent, "/audit")

    def count(**query):
        found = every(agent, "/audit", limit=2, **query)
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in query.items()]
        assert as_json("audit", "--namespace", agent.namespace, *flags) == found
        return len({each.id for each in found})

    assert count() == len(whole) == 8
    assert count(action="save") == count(actor="key:") == count(actor=f"key:{agent.key[:11]}") == 6
    assert count(account="ada") == count(account_ref=str(ref_of(agent))[-8:]) == 5
    assert count(subject=saved[0].memory) == count(since=whole[0].at) == 1
    assert (count(until=whole[0].at), count(until="2001-01-01"), count(account_ref=ref_of(outsider))) == (7, 0, 0)
    assert len(as_json("audit", "--namespace", agent.namespace, "--limit", 3)) == 3
    for bad in ("actor=%00", "account_ref=ada", "since=monday", "cursor=MTo5OTk5OTk5OTk5OTk5OTk5OTk5OTk5OTk"):
        refused(agent.request("GET", f"/audit?{bad}"), 422, "invalid")


def test_a_dead_job_is_retried_or_discarded_once(agent, neighbour):
    (source, first), (_, second) = dead_job(agent), dead_job(neighbour)
    assert [each.id for each in every(agent, "/jobs", state="dead", limit=1)] == [str(first.id), str(second.id)]
    assert as_json("jobs", "list", "--namespace", agent.namespace) == every(agent, "/jobs")

    discards = [ok(agent.request("POST", f"/jobs/{first.id}/discard")) for _ in range(2)]
    retried = [*as_json("jobs", "retry", second.id), ok(agent.request("POST", f"/jobs/{second.id}/retry"))]

    assert [(each.state, each.changed) for each in discards] == [("cancelled", True), ("cancelled", False)]
    assert [(each.state, each.changed) for each in retried] == [("queued", True), ("queued", False)]
    assert ok(agent.get(f"/sources/{source.id}")).status == "cancelled"
    assert [each.action for each in every(agent, "/audit")[:2]] == ["retry_job", "discard_job"]


def test_an_erasure_cannot_be_discarded(agent, monkeypatch):
    monkeypatch.setattr(requests, "SMALL", -1)
    jobs = Job.objects.filter(pointer__erasure=erase(agent, status=202).id)
    finish(jobs, JobState.DEAD)

    refused(agent.request("POST", f"/jobs/{jobs.get().id}/discard"), 409, "conflict")

    assert as_json("jobs", "retry", jobs.get().id)[0].state == "queued"
    assert every(agent, "/audit")[0].action == "retry_job"


def test_a_namespaces_erasures_are_listed_and_a_bound_key_sees_its_own(agent, neighbour, outsider):
    reports, here = [erase(each) for each in (agent, neighbour, agent)], ["--namespace", agent.namespace]
    erase(outsider)

    assert every(agent, "/erasures", limit=2) == as_json("erasures", *here) == reports
    assert every(agent.with_key(["govern"], account="bob"), "/erasures") == [reports[1]]
    assert as_json("erasures", *here, "--account", "bob") == [reports[1]]
    assert json.loads(command("erasures", *here, "--id", reports[2].id)) == reports[2]
    assert len(command("erasures", *here).splitlines()) == 4


def test_a_certificate_is_found_without_its_commits_key(agent):
    forgets = [agent.forget(each.memory) for each in agent.save_all(["keeps bees", "keeps hens"])]

    listed = every(agent, "/forgets", account="ada", limit=1)

    assert [ok(agent.get(f"/certificates/{each.id}")).memories for each in listed] == [[f.memory] for f in forgets]


def test_the_command_line_makes_a_namespace_and_sets_its_policy(agent):
    name = new_name()
    assert "was made" in command("namespace", "create", name, "--policy", "learning=shadow")
    assert "exists already" in command("namespace", "create", name)
    settings = ["application_name=2024", "fade_days=90", 'review_topics=["health"]', "memory=false"]

    command("policy", "set", "--namespace", name, *settings)

    assert {*settings, "learning=shadow"} < set(command("policy", "show", "--namespace", name).splitlines())
    tenant = replace(agent, key=command("key", "create", "--namespace", name, "--scopes", "govern").strip())
    assert as_json("policy", "show", "--namespace", name) == [ok(tenant.request("GET", "/namespace"))]
    assert as_json("namespace", "show", name)[0].policy.fade_days == 90
    assert name in command("namespace", "list")
    for bad, error in {"fade_days": CommandError, "fade_days=soon": CommandError, "colour=red": Invalid}.items():
        with pytest.raises(error):
            command("policy", "set", "--namespace", name, "fade_days=1", bad)
    assert ok(tenant.request("GET", "/namespace")).fade_days == 90


def test_the_command_line_manages_webhooks(agent, receiver):
    here = ["--namespace", agent.namespace]
    create = [
        "webhook",
        "create",
        *here,
        "--url",
        receiver.url,
        "--event",
        "erasure.verified",
        "--idempotency-key",
        "k",
    ]
    (hook,) = as_json(*create)
    assert as_json(*create) == [hook]
    command("webhook", "change", *here, hook.id, "--pause")
    assert ok(agent.request("POST", f"/webhooks/{hook.id}/test")).status == "paused"
    command("webhook", "test", *here, hook.id)
    assert as_json("webhook", "resend", *here, hook.id) == [{"pending": 2}]
    secret = command("webhook", "rotate", *here, hook.id).strip()
    command("webhook", "change", *here, hook.id, "--resume")

    run()

    assert [each["type"] for each in receiver.events(secret)] == ["webhook.test"] * 2
    assert command("webhook", "deliveries", *here, hook.id, "--status", "delivered").count("HTTP 204") == 2
    assert as_json("webhook", "list", *here) == every(agent, "/webhooks")
    assert "erasure.verified" in command("webhook", "list", *here)
    command("webhook", "delete", *here, hook.id)
    assert every(agent, "/webhooks") == []
