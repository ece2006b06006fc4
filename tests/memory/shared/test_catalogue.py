"""The catalogue follows every change, and an approximate index loses no results."""

import pytest
from django.db import connection, transaction
from django.test import override_settings

from benchmarks import sentences
from memory.access.credentials import authenticate
from memory.access.sharing import find_shared
from memory.base import sql
from memory.models import CatalogueEntry, Deployment, Memory
from memory.models.catalogue import code
from memory.recall import catalogue
from memory.recall.census import Census
from memory.recall.deadline import Deadline
from memory.recall.requests import answer_recall
from memory.upkeep import sharing
from tests.memory.helpers import account_of
from tests.memory.jobs.helpers import run_now
from tests.memory.shared.helpers import QUESTION, REFUNDS, SHIPPING, found, shared_account, tend
from tests.support.agents import ok
from tests.support.runs import switch


def entries(agent):
    return account_of(agent).rows(CatalogueEntry)


def has_word(agent, term):
    return entries(agent).filter(codes__contains=[code(account_of(agent), "term", term)]).exists()


def indexes_of(agent):
    row = account_of(agent)
    return find_shared(row.namespace, [row.id])[0].approximate_indexes


def test_corrections_and_forgets_reach_the_catalogue_at_once(agent, handbook):
    rule = handbook.save("Parcels are packed by Ines")
    assert has_word(handbook, "ine")

    corrected = handbook.replace(rule, "Parcels are packed by Omar")
    assert (has_word(handbook, "ine"), has_word(handbook, "omar")) == (False, True)
    assert found(agent, "Omar", "handbook", mode="keyword") == [("handbook", "Parcels are packed by Omar")]
    handbook.replace(corrected, labels=["depot"])
    assert found(agent, "packing", "handbook", labels=["depot"]) == [("handbook", "Parcels are packed by Omar")]
    handbook.forget(rule.memory, key="forget")

    assert (has_word(handbook, "omar"), has_word(handbook, "norway"), entries(handbook).count()) == (False, True, 2)
    certificate = ok(handbook.get("/certificates", key="forget"))
    assert (certificate.vectors, any("catalogue" in each for each in certificate.outside)) == ("masked", True)


def test_the_end_of_a_long_text_is_found(agent, handbook):
    text = " ".join(sentences.memories(60)) + " Violins may only be returned in their own case."
    handbook.save(text)

    assert entries(handbook).count() > 3
    assert found(agent, "Can I send my violin back?", "handbook", mode="vector", limit=3).count(("handbook", text)) == 1
    assert found(agent, "violins", "handbook", mode="keyword") == [("handbook", text)]


def test_memories_from_before_the_mark_are_found_at_once_and_unsharing_deletes_the_catalogue(agent):
    notes = agent.on("notes")
    notes.save_all([REFUNDS, SHIPPING])
    assert not entries(notes).exists()

    switch(notes, shared=True)
    answer = agent.search(QUESTION, shared=["notes"])
    assert ([each.text for each in answer.results], answer.degraded) == ([REFUNDS, SHIPPING], [])

    switch(notes, shared=False)
    assert (entries(notes).exists(), notes.recall(QUESTION)) == (False, [REFUNDS, SHIPPING])


def test_a_larger_account_says_that_it_is_behind_until_a_job_has_made_its_catalogue(agent, monkeypatch):
    monkeypatch.setattr(sharing, "SMALL", 1)
    monkeypatch.setattr(sharing, "AT_ONCE", 2)
    notes = agent.on("notes")
    notes.save_all([*sentences.memories(4), REFUNDS])

    switch(notes, shared=True)
    assert agent.search(QUESTION, shared=["notes"]).degraded == ["shared"]
    run_now(account_id=account_of(notes).id)

    answer = agent.search(QUESTION, shared=["notes"])
    assert (answer.results[0].text, len(answer.results), answer.degraded) == (REFUNDS, 5, [])


def test_another_language_setting_has_the_catalogue_made_again(installation):
    ada = installation.agent()
    notes = shared_account(ada, "notes", ["Katzen"])

    with override_settings(LANGUAGE="german"):
        assert ada.search("Katze", shared=["notes"], mode="keyword").degraded == ["shared"]
        assert not has_word(notes, "katz")
        tend()
        run_now(account_id=account_of(notes).id)

        answer = ada.search("Katze", shared=["notes"], mode="keyword")
        assert ([each.text for each in answer.results], answer.degraded) == (["Katzen"], [])


def test_an_erased_account_stays_shared_and_can_be_filled_again(agent, handbook):
    report = ok(handbook.post("/erasures", key="e", sealed=False))
    assert {"name": "catalogue entries", "removed": 2, "remaining": 0} in report.stores
    assert (report.vectors, found(agent, QUESTION, "handbook")) == ("masked", [])

    handbook.save("Refunds take a month.")

    assert found(agent, QUESTION, "handbook") == [("handbook", "Refunds take a month.")]


@pytest.fixture
def indexed(installation, embedder):
    """Of 700 memories, one in 60 is an episode with a label."""
    ada, texts = installation.agent(), sentences.memories(700)
    large, small = shared_account(ada, "large"), shared_account(ada, "small", texts[:20])
    rare = {"kind": "episode", "labels": ["rare"]}
    saves = [{"action": "save", "text": text, **(rare if n % 60 == 0 else {})} for n, text in enumerate(texts)]
    for start in range(0, len(saves), 100):
        large.batch(*saves[start : start + 100])
    Deployment.objects.update(space=Memory.objects.first().space)
    with override_settings(APPROXIMATE_FROM=500):
        tend()
        yield ada, large, small


def test_a_large_account_has_an_index_of_its_own_and_no_filter_loses_results(indexed):
    ada, large, small = indexed
    (name,) = indexes_of(large)
    assert indexes_of(small) == []
    connection.cursor().execute("ANALYZE")

    for filters in ({}, {"labels": ["rare"]}, {"kinds": ["episode"]}):
        agreeing = 0
        # More than ten, after which PostgreSQL may keep one plan.
        for question in sentences.questions(12):
            near = ada.recall(question, shared=["large"], mode="vector", **filters)
            assert len(near) == 10
            agreeing += len({*near} & {*large.recall(question, mode="vector", limit=12, **filters)})
        assert agreeing >= 0.95 * 120

    scans = "SELECT pg_stat_get_xact_tuples_returned(%s::regclass)"
    with transaction.atomic():
        # At this size the planner would rightly not bother.
        sql.query("SELECT set_config('enable_seqscan', 'off', true)")
        connection.cursor().execute("DISCARD PLANS")
        before = sql.query(scans, [name])
        answer_recall(authenticate(ada.key), {"account": "ada", "query": "piano", "shared": ["large"]}, Deadline())
        assert sql.query(scans, [name]) > before

    large.save("Error E-4021 means that the piano was lost in Leeds.")
    assert found(ada, "Who lost the folding piano in Leeds, with E-4021?", "large")[0][1].startswith("Error E-4021")
    assert len(found(ada, "piano in Leeds", "large", mode="keyword")) == 10
    ok(large.post("/erasures", key="e", sealed=False), 202)
    tend()
    assert indexes_of(large) == []


def test_an_identifier_is_found_behind_a_word_that_has_become_common_since_the_census(agent, handbook, monkeypatch):
    monkeypatch.setattr(catalogue, "READ_ALONE", 1)
    monkeypatch.setattr(Census, "_still_tells", lambda *_: True)
    assert found(agent, "Zephyr E4711", "handbook", mode="keyword") == []
    handbook.save_all(
        [*(f"Zephyr comes in {colour}" for colour in ["red", "blue", "green", "grey", "pink"]), "Zephyr: E4711"]
    )

    assert found(agent, "Zephyr E4711", "handbook", mode="keyword", limit=1) == [("handbook", "Zephyr: E4711")]


def test_common_words_fill_a_search_by_keyword_up(agent, monkeypatch):
    monkeypatch.setattr(catalogue, "READ_ALONE", 3)
    shared_account(agent, "handbook", [*(f"Kettles come in size {size}" for size in "SMLXYZ"), "Kettles rust"])

    texts = [text for _, text in found(agent, "kettles rust", "handbook", mode="keyword", limit=5)]

    assert (texts[0], len(set(texts))) == ("Kettles rust", 5)


def test_beside_meaning_words_still_bring_what_the_embedder_cannot_read(agent):
    handbook = shared_account(agent, "handbook", [f"Refunds in region {n} are paid in a week." for n in range(30)])
    handbook.save(thai := "พัดลม Zephyr รับประกันสองปี โปรดเก็บใบเสร็จไว้เพื่อการซ่อม")
    question = "When are refunds for the Zephyr paid?"

    assert handbook.recall(question, limit=1) == agent.recall(question, shared=["handbook"], limit=1) == [thai]
