import json

import pytest

from memory.commits import digests
from memory.models import Receipt
from tests.memory.helpers import account_of, now, part, ref_of
from tests.support.agents import ok, refused


def test_a_redelivery_changes_nothing_however_late(agent):
    created = agent.save("draft 0", key="create")
    latest = early = agent.replace(created, "draft 1", key="early")
    for n in range(2, 82):
        latest = agent.replace(latest, f"draft {n}")
    changes = account_of(agent).changes

    replays = [agent.save("draft 0", key="create"), agent.replace(created, "draft 1", key="early")]

    standing = {"replayed": True, "current": {"status": "active", "revision": 82}}
    assert replays == [created | standing, early | standing]
    assert agent.list() == agent.recall("draft") == ["draft 81"]
    assert account_of(agent).changes == changes


def test_a_redelivered_correction_does_not_undo_a_later_one(agent):
    saved = agent.save("reads in French")
    agent.replace(agent.replace(saved, "reads in Spanish", key="first"), "reads in Italian")

    assert agent.replace(saved, "reads in Spanish", key="first").replayed
    assert agent.list() == ["reads in Italian"]


def test_a_redelivered_save_does_not_bring_back_what_was_replaced(agent):
    saved = agent.save("likes jazz", key="k")
    assert agent.recall("jazz") == ["likes jazz"]
    agent.replace(saved, "likes blues")

    assert agent.save("likes jazz", key="k").memory == saved.memory
    assert agent.recall("jazz") == ["likes blues"]
    assert agent.recall("jazz", mode="keyword") == []


@pytest.mark.parametrize("change", [{"text": "Keeps bees"}, {"kind": "fact"}, {"metadata": {"n": True}}])
def test_a_key_cannot_name_a_second_request(agent, change):
    request = {"text": "keeps bees", "metadata": {"n": 1}}
    agent.save(key="k", **request)

    refused(agent.commit("save", "k", **request | change), 422, "idempotency_key_reused")
    assert agent.list() == ["keeps bees"]


def test_the_same_key_in_another_account_is_another_commit(agent, neighbour, outsider):
    receipts = [each.save("keeps bees", key="k") for each in (agent, neighbour, outsider)]

    assert not any(receipt.replayed for receipt in receipts)
    assert len({receipt.memory for receipt in receipts}) == len({receipt.account_ref for receipt in receipts}) == 3


def test_a_correction_of_a_since_forgotten_memory_still_gets_its_receipt(agent):
    saved = agent.save("keeps bees")
    corrected = agent.replace(saved, "keeps wasps", key="k")
    agent.forget(saved.memory)

    again = agent.replace(saved, "keeps wasps", key="k")

    assert again == corrected | {"replayed": True, "current": {"status": "forgotten", "revision": 2}}
    assert agent.list(status="all") == []


def test_order_spacing_and_issued_at_do_not_make_a_request_different(agent):
    saved = agent.save("keeps bees", key="k", metadata={"a": 1, "b": {"c": 2, "d": 3}})
    body = {"metadata": {"b": {"d": 3, "c": 2}, "a": 1}, "issued_at": now(), "text": "keeps bees", "action": "save"}

    again = ok(agent.request("POST", "/commits", "k", content=json.dumps(body | {"account": "ada"}, indent=4)))

    assert again == saved | {"replayed": True}


def test_a_receipt_of_an_earlier_format_is_recognised_after_a_new_one_is_added(agent, monkeypatch):
    old, old_format = agent.save("keeps bees", key="old"), max(digests.FORMATS)
    monkeypatch.setitem(digests.FORMATS, old_format + 1, lambda command: repr(sorted(command.identity().items())))
    new = agent.save("keeps hens", key="new")

    formats = Receipt.objects.filter(account=ref_of(agent)).order_by("id").values_list("request_format", flat=True)
    assert list(formats) == [old_format, old_format + 1]
    assert agent.save("keeps bees", key="old") == old | {"replayed": True}
    assert agent.save("keeps hens", key="new") == new | {"replayed": True}
    refused(agent.commit("save", "old", text="keeps hens"), 422, "idempotency_key_reused")


def test_a_lost_answer_can_be_looked_up(agent, neighbour):
    refused(agent.get("/receipts", key="k"), 404, "not_found")
    saved = agent.save("keeps bees", key="k")
    neighbour.save("keeps hens")

    assert ok(agent.get("/receipts", key="k")) == saved | {"replayed": True}
    assert (saved.key, saved.outcome, saved.revision, saved.replayed) == ("k", "saved", 1, False)
    assert saved.committed_at.endswith("Z")
    refused(agent.get("/receipts", key="other"), 404, "not_found")
    refused(neighbour.get("/receipts", key="k"), 404, "not_found")


def test_a_conflict_stays_one_even_when_the_request_would_now_pass(agent):
    saved = agent.save("keeps bees")
    early = part(saved) | {"revision": 2, "text": "keeps hens"}
    first = refused(agent.commit("replace", "k", **early), 409, "conflict").receipt
    agent.replace(saved, "keeps wasps")

    again = refused(agent.commit("replace", "k", **early), 409, "conflict").receipt

    assert (again.replayed, again.committed_at) == (True, first.committed_at)
    assert ok(agent.get("/receipts", key="k")).outcome == "conflict"
    assert agent.list() == ["keeps wasps"]


@pytest.mark.parametrize(
    ("header", "key"), [('"turn 1"', "turn 1"), (r'"a\"b\\"', 'a"b\\'), (f'"{"k" * 255}"', "k" * 255)]
)
def test_a_key_is_the_same_quoted_or_not_and_in_a_batch(agent, header, key):
    saved = agent.save("keeps bees", key=header)

    assert saved.key == key
    assert agent.batch({"key": key, "action": "save", "text": "keeps bees"}) == [saved | {"replayed": True}]
    assert ok(agent.get("/receipts", key=key)).memory == saved.memory
