import csv
import io
import json
from dataclasses import replace

from governance.console import audit
from governance.console.policy_words import WORDS
from memory.access.policy import Policy, policy_of
from memory.models import AuditEvent, Namespace
from tests.governance.console.helpers import PASSWORD, dead_job, ref, set_policy
from tests.governance.erasing import command
from tests.memory.helpers import account_of
from tests.memory.learning.helpers import hand_in, read, work
from tests.support.threads import together


def test_an_erasure_needs_the_name_happens_once_and_leaves_a_report(agent, neighbour, officer, tmp_path):
    agent.save("keeps bees")
    neighbour.save("sails")
    page, typed = officer.open("erase", ref(agent)), {"sealed": "unsealed", "password": PASSWORD}
    assert "Memories 1" in page.text
    assert "not the account's name" in page.press("Erase", account="bob", **typed).text
    assert agent.list() == ["keeps bees"]

    report = page.press("Erase", account="ada", **typed)
    agent.save("plays the cello")

    assert page.press("Erase", account="ada", **typed).url == report.url
    assert (agent.list(), neighbour.list()) == (["plays the cello"], ["sails"])
    reports = officer.open("reports")
    assert [len(reports.press("Find", account=name).all("tbody tr")) for name in ("ada", "bob")] == [1, 0]
    (tmp_path / "report.json").write_text(signed := report.follow("Download").html)
    assert json.loads(signed)["status"] == "verified"
    assert "key was destroyed" in report.text
    assert "The signature holds" in command("verify_report", tmp_path / "report.json")


def test_a_name_that_was_never_used_can_be_sealed(agent, officer):
    page = officer.open("accounts").press("Find", account="ada").follow("seal the name")

    page.press("Erase", account="ada", sealed="sealed", password=PASSWORD)

    assert agent.commit("save", text="keeps bees").json()["code"] == "partition_erased"


def test_a_dead_job_shows_its_cause_and_is_retried_once(agent, admin):
    source, _ = dead_job(agent)
    page = admin.open("jobs")
    assert "The reply was unusable." in page.text

    together(*[lambda: page.press("Retry")] * 2)

    assert admin.events().filter(action="retry_job").count() == 1
    assert "no longer dead" in page.press("Discard").text
    work(agent)
    assert read(agent, source).status == "done"


def test_a_discarded_jobs_source_stops_pending_and_can_be_sent_again(agent, admin):
    source, job = dead_job(agent, "I keep bees.")
    assert account_of(agent).pending_sources == 1

    assert "was discarded" in admin.open("jobs").press("Discard").text

    job.refresh_from_db()
    assert (job.state, admin.user.username in job.cause) == ("cancelled", True)
    assert (read(agent, source).status, read(agent, source).reason) == ("cancelled", "discarded")
    assert account_of(agent).pending_sources == 0
    assert hand_in(agent, "I keep bees.").status == "pending"


def test_the_audit_log_is_filtered_and_paged(agent, neighbour, admin, monkeypatch):
    monkeypatch.setattr(audit, "SHOWN", 1)
    agent.forget(agent.save("keeps bees").memory)
    neighbour.save("sails")

    page = admin.open("audit", account=ref(agent))

    assert (page.all("td .badge"), page.follow("Next page").all("td .badge")) == (["Forgotten"], ["Saved"])
    assert "No event matches" in admin.open("audit", until="2020-01-01").text
    assert "not its name" in admin.open("audit", account="ada").text


def test_the_csv_has_every_event_and_no_cell_that_a_spreadsheet_would_run(admin, monkeypatch):
    monkeypatch.setattr(audit, "EXPORTED_AT_ONCE", 2)
    formulas, plain = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1"], ['a,"b"\n=1', "عفريت"]
    namespace = Namespace.objects.get(name=admin.namespace)
    for actor in (*formulas, *plain):
        AuditEvent.objects.create(namespace=namespace, actor=actor, action="try")

    text = admin.open("audit", action="try").follow("Download CSV").html

    actors = [row["actor"] for row in csv.DictReader(io.StringIO(text, newline=""))]
    assert actors[::-1] == [*(f"'{each}" for each in formulas), *plain]


def test_a_key_is_made_once_shown_once_and_revoked(agent, admin):
    page = admin.open("keys")

    answers = together(*[lambda: page.press("Make the key", name="shop", scopes="read", account="ada")] * 2)

    (secret,) = [secret for answer in answers for secret in answer.all(".secret")]
    shop, page = replace(agent, key=secret), admin.open("keys")
    assert (page.all("li bdi").count("shop"), secret in page.html) == (1, False)
    statuses = [shop.get("/memories"), shop.on("bob").get("/memories"), shop.commit("save", text="keeps bees")]
    assert [each.status_code for each in statuses] == [200, 403, 403]
    assert "is revoked" in page.press("Stop this key").text
    assert "was revoked already by you" in page.press("Stop this key").text
    assert [each.get("/memories").status_code for each in (shop, agent)] == [401, 200]


def test_the_policy_form_saves_only_what_was_changed_on_it(agent, admin):
    stale = admin.open("policy")
    assert "nothing to change" in stale.press("Save").text
    set_policy(agent, learning="shadow", fade_days=9)

    refused = stale.press("Save", application_url="example.com", review_topics="health\nmoney", memory=[])
    assert refused.all(".field:has(.error) > label") == ["Way back"]
    refused.press("Save", application_url="", summary_episodes="")

    changed = {"review_topics": ["health", "money"], "memory": False, "summary_episodes": None}
    assert policy_of(Namespace.objects.get(name=agent.namespace)) == Policy(learning="shadow", fade_days=9, **changed)


def test_every_field_of_the_policy_has_words_of_its_own():
    assert set(WORDS) == set(Policy.model_fields)


def test_the_name_of_every_field_of_the_policy_fits_an_audit_event():
    assert max(map(len, Policy.model_fields)) <= AuditEvent.outcome.field.max_length


def test_a_request_with_too_many_fields_is_a_bad_one(admin):
    assert admin.open("audit", action=["save"] * 1001).status == 422
