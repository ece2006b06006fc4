import json
import threading

import pytest
from django.db import connection, models
from django.test.utils import isolate_apps
from keepwell_client import Keepwell

from governance.administration.jobs import namespace_of
from governance.export import records
from governance.searches import lifecycle, reading, running
from memory.access.accounts import Address
from memory.access.locking import lock
from memory.jobs.work import OutOfTime, Work
from memory.models import AuditEvent, Job, Revision
from memory.models.handling import Delete, Export, Handling, declared
from memory.vault.keys import get_vault
from tests.governance.erasing import command, erase
from tests.governance.searches.helpers import ask, get, places, read, searched, start, work
from tests.memory.helpers import now, ref_of, tables_holding
from tests.memory.learning.helpers import assistant, hand_in, proposal, propose, user
from tests.memory.upkeep.helpers import fade
from tests.support.agents import ok, refused
from tests.support.runs import open_run, set_policy


def test_it_finds_what_recall_misses_and_says_where(agent, neighbour, outsider):
    corrected = agent.replace(agent.save("Works with Ann"), "Works alone")
    agent.supersede(agent.save("Lives with ANN"), "Lives alone")
    fade(agent, agent.save("Borrowed Ann's ladder"))
    agent.save("Is planning a trip with Anne")
    neighbour.save("Has a dentist", labels=["about:ann"], metadata={"people": [{"first_name": "Ánn"}]})
    outsider.save("Knows Ann")

    found = searched(agent, "Ann")

    assert places(found) == [*[("ada", "revision", "text")] * 4, ("bob", "revision", "labels", "metadata")]
    assert [each.revision for each in found.results if each.memory == corrected.memory] == [1]
    assert (found.accounts, found.accounts_done, found.not_searched, found.next) == (2, 2, [], None)


def test_it_finds_every_record_of_the_export_that_holds_the_word(agent, tmp_path):
    agent = agent.on("quill@example.org")
    erase(agent, reference="Asked by Quill")
    set_policy(agent, learning="automatic", keep_replies=True)
    ok(agent.commit("forget_about", plan=ok(agent.post("/forget-plans", about="Quill")).id, mute=True, about="Quill"))
    (mute,) = ok(agent.get("/mutes")).results
    muted = searched(agent, "quill")
    ok(agent.commit("unmute", mute=mute.id))
    set_policy(agent, learning="automatic")
    said = [proposal("Knows Quill", "I know Quill."), proposal("Owes Quill", "I owe Quill.", "defer")]
    propose(agent, *said, thread="About Quill")
    hand_in(agent, user("Who is Quill?"), assistant("Quill is a poet."))
    run = open_run(agent, "Remember that I met Quill.", labels=["quill"])
    ok(run.commit("save", "quill-1", text="Met somebody", quote="I met Quill"))
    row = {"id": "quill-7", "memory": "Rows", "user_id": agent.account, "created_at": now()}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    command("import", tmp_path / "rows.jsonl", "--namespace", agent.namespace)

    found = searched(agent, "quill")

    exported = agent.get("/export").json()["records"]
    holding = {(each["record"], str(each["id"])) for each in exported if "quill" in json.dumps(each).lower()}
    assert {(each.record, each.id) for each in found.results} == holding
    assert {each.record for each in [*found.results, *muted.results]} >= {
        *("account", "revision", "evidence", "candidate", "source", "source_message", "source_reply"),
        *("run", "run_message", "run_commit", "mute", "foreign_id", "erasure"),
    }


def test_a_table_that_is_added_later_is_searched_by_its_declaration(agent, monkeypatch):
    with isolate_apps("memory"):

        class Note(models.Model):
            account_ref, remark = models.UUIDField(), models.TextField()
            handling = Handling(forget=Delete(), erase=Delete(), export=Export("note"))

            class Meta:
                app_label = "memory"

    monkeypatch.setattr(records, "declared", lambda: (*declared(), (Note, Note.handling)))
    monkeypatch.setattr(reading, "searched_tables", reading.searched_tables.__wrapped__)
    agent.save("Keeps bees")
    with connection.schema_editor() as schema:
        schema.create_model(Note)
    try:
        Note.objects.create(account_ref=ref_of(agent), remark="Ring Ann")

        assert places(searched(agent, "Ann")) == [("ada", "note", "remark")]
    finally:
        with connection.schema_editor() as schema:
            schema.delete_model(Note)


def test_it_goes_on_where_it_stopped_and_its_pages_miss_nothing(agent, neighbour, http, monkeypatch):
    saved = [*agent.save_all([f"Ann {n}" for n in range(5)]), *neighbour.save_all([f"Ann {n}" for n in range(4)])]
    opened, matches = [], reading.Reader.matches

    def out_of_time(self):
        raise OutOfTime

    with monkeypatch.context() as patch:
        patch.setattr(running, "ROWS_AT_ONCE", 2)
        patch.setattr(Work, "give_way", out_of_time)
        patch.setattr(reading.Reader, "matches", lambda *given: opened.append(given[2]) or matches(*given))
        search = start(agent, "Ann")
        assert work(search) > 4

    assert sum(isinstance(row, Revision) for row in opened) == 9
    assert read(agent, search, limit=4).next
    found = Keepwell("http://testserver", agent.key, http=http).get_search(search.id, wait=5, page_size=4)
    assert sorted(each.memory for each in found.results) == sorted(each.memory for each in saved)
    Job.objects.filter(pointer__search=search.id).update(state="queued", checkpoint={})
    assert (work(search), len(read(agent, search).results)) == (1, 9)


def test_it_waits_for_no_accounts_lock_and_keeps_no_key(agent):
    agent.save("Knows Ann")
    search, held, over = start(agent, "Ann"), threading.Event(), threading.Event()

    def hold():
        with lock(Address.named(agent.namespace, agent.account)):
            held.set()
            over.wait(60)
        connection.close()

    holder = threading.Thread(target=hold)
    holder.start()
    try:
        assert held.wait(60)
        get_vault().drop_key(ref_of(agent))
        work(search)
        assert places(read(agent, search)) == [("ada", "revision", "text")]
        assert holder.is_alive()
    finally:
        over.set()
        holder.join()
    assert get_vault()._keys.get(ref_of(agent)) is None


def test_it_is_audited_and_its_words_are_in_no_table(agent):
    agent.save("Knows Zephyrine")

    found = searched(agent, "Zephyrine")

    events = AuditEvent.objects.filter(subject=found.id, actor=f"key:{agent.key[:11]}").order_by("id")
    assert list(events.values_list("action", "outcome")) == [("search", ""), ("search", "done"), ("view_search", "")]
    assert "governance_search" in tables_holding(found.id)
    assert tables_holding("zephyrine") == set()


def test_only_an_unbound_govern_key_of_its_namespace_reaches_it(agent, outsider):
    search = start(agent, "Ann")

    for other in (agent.with_key(), agent.with_key(["govern"], account="ada")):
        for response in (ask(other, "Ann"), get(other, search), other.request("DELETE", f"/searches/{search.id}")):
            refused(response, 403, "forbidden")
    refused(get(outsider, search), 404, "not_found")
    refused(outsider.request("DELETE", f"/searches/{search.id}"), 404, "not_found")
    assert read(agent.with_key(["govern"]), search).status == "running"


@pytest.mark.parametrize("text", ["", "  ", "\u200e", "a" * 201, 7, None])
def test_words_that_cannot_be_searched_for_are_refused(agent, text):
    assert refused(ask(agent, text), 422, "invalid").detail.startswith("text: ")


def test_a_request_that_is_sent_again_is_one_search_and_only_so_many_run(agent, monkeypatch):
    monkeypatch.setattr(lifecycle, "MOST_RUNNING", 1)
    first = start(agent, "Ann", "k")

    assert start(agent, "Ann", "k").id == first.id
    refused(ask(agent, "Bo", "k"), 422, "idempotency_key_reused")
    refused(ask(agent, "Bo"), 429, "rate_limited")
    work(first)
    assert start(agent, "Bo").id != first.id


def test_a_search_whose_job_is_dead_says_so_and_its_namespace_can_retry_it(agent):
    search = start(agent, "Ann")
    jobs = Job.objects.filter(pointer__search=search.id)
    jobs.update(state="dead")

    assert read(agent, search).status == "failed"
    assert namespace_of(jobs.get()).name == agent.namespace
    assert ok(agent.post(f"/jobs/{jobs.get().id}/retry", {})).changed


def test_the_command_prints_each_result_and_keeps_nothing(agent):
    saved = agent.on("eve\x1b[2J\x9b").save("Ring (202) 555-0143")

    printed = command("search", "--namespace", agent.namespace, "--text", "+1 202 555 0143")

    assert printed.strip().isprintable()
    assert (json.loads(printed)["account"], json.loads(printed)["memory"]) == ("eve\x1b[2J\x9b", saved.memory)
    assert not lifecycle.live().filter(namespace__name=agent.namespace).exists()
