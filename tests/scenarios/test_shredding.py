"""A forget reaches the backups, and takes nothing else from them."""

from datetime import timedelta

import pytest
from django.db.models.functions import Now

from governance.status import status
from memory import job_kinds
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.models import (
    Candidate,
    Revision,
    Run,
    Source,
    Vector,
)
from memory.models.handling import encrypted
from memory.models.vectors import vector_place
from tests.memory.helpers import account_of, part
from tests.memory.jobs.helpers import run_now
from tests.memory.learning.helpers import kept_texts, proposal, propose
from tests.memory.plans.helpers import carry_out, exported, plan
from tests.scenarios.helpers import BEES, TARTU, held, keep_a_conversation, lose_the_ledger, shred_the_rest
from tests.support import stolen
from tests.support.agents import ok, refused
from tests.support.runs import open_run, set_policy


def vector_of(memory):
    row = Vector.objects.get(memory=memory)
    return row.account_key.open(bytes(row.ciphertext), vector_place(row.space))


def test_no_key_in_the_vault_opens_a_forgotten_text_or_vector_in_a_dump_or_the_log(ada, installation, server_url):
    log = stolen.WriteAheadLog(server_url)
    first = ada.save("Sees Dr Okafor on Mondays")
    vectors = [vector_of(first.memory)]
    second = ada.replace(first, "Sees Dr Okafor on Fridays")
    vectors.append(vector_of(first.memory))
    ada.save("Okafor matters to her", depends_on=[part(ada.replace(second, labels=["clinic"]))])
    others = [ada.save("Plays the oboe"), ada.on("bob").save("Rows on the lake")]
    staying = [b"Plays the oboe", b"Rows on the lake", *(vector_of(each.memory) for each in others)]
    copies = [stolen.dumped_values(installation.database_url), log.read()]
    going, epoch = [b"Okafor on Mondays", b"Okafor on Fridays", b"Okafor matters", *vectors], account_of(ada).epoch
    for before in (stolen.readable(copy, epoch) for copy in copies):
        assert all(each in before for each in going + staying)

    ada.forget(first.memory)

    for after in (stolen.readable(copy, epoch) for copy in copies):
        assert [each for each in going if each in after] == []
        assert all(each in after for each in staying)


def test_nor_a_forgotten_sentence_in_a_message_a_quote_a_run_or_an_episode(ada, installation, server_url):
    log = stolen.WriteAheadLog(server_url)
    open_run(ada, f"{BEES} {TARTU}")
    bees = keep_a_conversation(ada)
    episode = vector_of(ok(ada.get("/memories", kind="episode")).results[0].id)
    dump, epoch = stolen.dumped_values(installation.database_url), account_of(ada).epoch
    assert stolen.readable(dump, epoch).count(BEES.encode()) >= 4
    assert episode in stolen.readable(dump, epoch)

    ada.forget(bees)

    for after in (stolen.readable(copy, epoch) for copy in (dump + stolen.remainders(), log.read())):
        assert b"keep bees" not in after.lower().replace(b"keeps", b"keep")
        assert episode not in after
        assert TARTU.encode() in after


def test_a_backup_is_restored_without_a_memory_whose_ledger_entry_was_removed(ada, back_up):
    bees, hens = ada.save("keeps bees"), ada.save("keeps hens")
    ada.replace(bees, "keeps many bees")
    restore = back_up()
    ada.forget(bees.memory)
    lose_the_ledger()

    said = restore()

    assert ada.list(status="all") == ada.recall("keeps many bees") == ["keeps hens"]
    assert "bees" not in exported(ada)
    assert list(Vector.objects.values_list("memory_id", flat=True)) == [Revision.objects.get().memory_id]
    assert ada.read(hens.memory).text == "keeps hens"
    refused(ada.commit("save", text="keeps bees", trust="automatic"), 409, "value_forgotten")
    assert said is None or "because their keys were shredded: 2." in said


@pytest.mark.parametrize("with_the_ledger", [True, False])
def test_an_older_backup_loses_only_the_sentence_that_was_forgotten(ada, back_up, with_the_ledger):
    bees = keep_a_conversation(ada)
    restore = back_up()
    ada.forget(bees)
    if not with_the_ledger:
        lose_the_ledger()

    restore()

    (episode,) = ok(ada.get("/memories", kind="episode")).results
    assert (episode.text, episode.revision, kept_texts(ada)) == (TARTU, 2, [TARTU])
    assert "bees" not in exported(ada)
    drain(handler="embed")
    assert TARTU in ada.recall("Where is my home?", mode="vector")


def test_what_was_left_of_a_message_is_shredded_in_its_turn_after_a_restore(ada, back_up):
    open_run(ada, f"{BEES} {TARTU}")
    bees = keep_a_conversation(ada)
    restore = back_up()
    ada.forget(bees)
    epoch = account_of(ada).epoch
    restore()
    assert TARTU.encode() in stolen.readable(stolen.remainders(), epoch)

    carry_out(ada, plan(ada, "Tartu"))

    assert TARTU.encode() not in stolen.readable(stolen.remainders(), epoch)
    restore()
    assert ada.list(status="all") == []


def test_forgetting_an_earlier_revision_leaves_the_current_one_and_its_vector(ada, back_up):
    saved = ada.save("Emergency contact is a neighbour", labels=["Samira"])
    ada.replace(saved, labels=["home"])
    restore = back_up()

    carry_out(ada, plan(ada, "Samira"))
    lose_the_ledger()
    restore()

    assert [each.labels for each in ok(ada.get(f"/memories/{saved.memory}/revisions")).results] == [["home"]]
    assert ada.recall("who to call", mode="vector") == ["Emergency contact is a neighbour"]


@pytest.mark.long
def test_a_backup_in_which_a_forgotten_revision_is_current_takes_no_other_from_later_ones(ada, back_up):
    saved = ada.replace(ada.save("Has no emergency contact"), "Emergency contact is Samira")
    monday = back_up("monday")
    ada.replace(saved, "Emergency contact is a neighbour")
    found = plan(ada, "Samira")
    carry_out(ada, found, spare=[each.id for each in found["items"] if "Samira" not in each.text])
    tuesday = back_up("tuesday")

    monday()
    assert ada.list() == []
    tuesday()

    assert ada.history(saved.memory) == ["Has no emergency contact", "Emergency contact is a neighbour"]
    monday()
    ada.forget(saved.memory)
    tuesday()
    assert ada.list() == []


@pytest.mark.long
def test_an_operators_delete_does_not_reach_the_backups(ada, back_up):
    bees, hens = ada.save("keeps bees"), ada.save("keeps hens")
    restore = back_up()
    Revision.objects.filter(memory=hens.memory).delete()
    ada.forget(bees.memory)
    shred_the_rest()

    restore()

    assert ada.list() == ["keeps hens"]


def test_a_job_shreds_what_expired_and_a_restore_drops_it(ada, back_up):
    set_policy(ada, learning="shadow")
    ada.save("keeps hens")
    run = open_run(ada, "I was in Tartu.")
    propose(ada, proposal("Keeps bees", BEES))
    leaves = {row.leaf for model in encrypted() if model is not Revision for row in model.objects.all()}
    restore = back_up()
    long_ago = Now() - timedelta(days=400)
    Source.objects.update(created_at=long_ago)
    for model in (Run, Source, Candidate):
        model.objects.update(expires_at=long_ago)
    for kind in (job_kinds.CLEAR_RUNS, job_kinds.CLEAR_SOURCES):
        run_now(id=enqueue(kind, waking=False))
    assert (len(held(ada, leaves)), status()["shredding"]["waiting"]) == (6, 6)

    shred_the_rest()

    assert (held(ada, leaves), status()["shredding"]["waiting"]) == (set(), 0)
    restore()
    assert (ada.list(), ok(ada.get("/candidates")).results, run.get().status_code) == (["keeps hens"], [], 404)
    assert "bees" not in exported(ada).lower()


def test_a_row_that_comes_back_unnoticed_is_dropped_by_the_request_that_meets_it(ada):
    set_policy(ada, learning="shadow")
    propose(ada, proposal("Keeps bees", BEES))
    as_it_was = Candidate.objects.values().get()
    Candidate.objects.update(**Candidate.BLANKED)
    shred_the_rest()
    Candidate.objects.update(**as_it_was)

    assert ok(ada.get("/candidates")).results == []
