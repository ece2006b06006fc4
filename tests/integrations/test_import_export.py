import uuid
from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from tqdm import tqdm

from integrations.imports import replay
from memory.access.accounts import Address
from memory.base.errors import Invalid, PartitionErased
from memory.commits.actors import Actor
from memory.commits.commands import Save
from memory.commits.transaction import commit
from memory.models import Namespace, Trust
from memory.runs.switches import switch
from tests.memory.learning.helpers import PLAYS_CELLO, candidates, decide, propose
from tests.memory.shared.helpers import REFUNDS, shared_account
from tests.support.agents import Agent, ok
from tests.support.runs import open_run, set_policy


def export(agent):
    return agent.get("/export").content


def held(agent):
    return ok(agent.get("/memories", status="all")).results


def on(receipt):
    return [{"memory": receipt.memory, "revision": receipt.revision}]


def test_a_move_keeps_history_trust_windows_labels_metadata_and_dependencies(agent, outsider, bring):
    home = agent.save("Lives in Lisbon", kind="fact", labels=["home"], metadata={"a": [1, 2.5]}, trust="automatic")
    agent.save("Is a Lisboner", kind="summary", depends_on=on(home))
    home = agent.replace(home, "Lives in Porto")
    agent.save("Is a northerner", kind="summary", depends_on=on(home))
    agent.supersede(agent.save("Drives a van", valid_from="2020-01-01"), "Cycles", valid_from="2021-01-01")
    agent.save_all(["Said hello"] * 2, kind="episode", thread="t", observed_at="2024-03-01T10:00:00Z")
    commit(Actor(Address.named(agent.namespace, "ada"), "staff", Trust.REVIEWED), "k", Save(action="save", text="Tea"))

    done = bring(outsider, export(agent))

    assert done.counts == {"added": 8}
    same = ("text", "kind", "trust", "status", "labels", "metadata", "valid_from", "valid_until", "thread", "revision")
    for there, here in zip(held(agent), held(outsider), strict=True):
        assert [here[name] for name in same] == [there[name] for name in same]
        assert here.observed_at == (there.observed_at or there.updated_at)
        assert outsider.history(here.id) == agent.history(there.id)
    assert {"stale", "expired"} < {memory.status for memory in held(outsider)}
    outsider.forget(held(outsider)[0].id)
    assert outsider.list() == ["Cycles", "Said hello", "Said hello", "Tea"]


def test_progress_moves_with_each_revision_of_one_memory(agent, outsider, bring, monkeypatch):
    memory = agent.save("Has 0 hives")
    for hives in (1, 2, 3):
        memory = agent.replace(memory, f"Has {hives} hives")
    shown, update = [], tqdm.update
    monkeypatch.setattr(tqdm, "update", lambda bar, more: (update(bar, more), shown.append(bar.n)))

    done = bring(outsider, export(agent))

    assert shown == [1, 2, 3, 4]
    assert "4/4" in done.progress
    assert done.counts == {"added": 1}


def test_importing_twice_adds_nothing_and_nor_does_importing_into_the_source(agent, outsider, bring):
    agent.save_all(["Said hello"] * 2, kind="episode")
    agent.replace(agent.save("Lives in Lisbon"), "Lives in Porto")
    file = export(agent)
    bring(outsider, file)
    moved = export(outsider)

    assert bring(outsider, file).counts == bring(agent, file).counts == {"already there": 3}
    assert (export(agent), export(outsider)) == (file, moved)


@pytest.mark.parametrize("where", ["source", "copy", "another name"])
def test_an_old_export_brings_back_nothing_that_was_forgotten_or_corrected(agent, outsider, bring, where):
    agent.save_all(["Keeps bees", "Lives in Lisbon", "Likes tea"])
    file = export(agent)
    owner = outsider if where == "copy" else agent
    bring(owner, file)
    bees, home, _ = held(owner)
    owner.forget(bees.id)
    ok(owner.commit("replace", memory=home.id, revision=1, text="Lives in Porto"))
    target = owner.on("eve") if where == "another name" else owner

    done = bring(target, file, "--account", target.account)

    assert done.counts["skipped"] == 2
    assert not done.failed
    assert target.list() == (["Likes tea"] if where == "another name" else ["Lives in Porto", "Likes tea"])


def test_what_the_target_withdrew_by_itself_keeps_out_a_whole_history(agent, outsider, bring):
    outsider.forget(outsider.save("Lives in Porto").memory)
    outsider.replace(outsider.save("Likes tea"), "Likes coffee")
    home = agent.replace(agent.save("Lives in Lisbon"), "Lives in Porto")
    agent.save("Is a northerner", depends_on=on(home))
    agent.save_all(["Likes tea", "Keeps bees"])

    assert bring(outsider, export(agent)).counts == {"added": 1, "skipped": 3}
    assert outsider.list() == ["Likes coffee", "Keeps bees"]


def test_an_imported_history_never_rewrites_a_memory_of_the_targets_own(agent, outsider, bring):
    own = outsider.save("Lives in Lisbon")
    agent.replace(agent.save("Lives in Lisbon"), "Lives in Porto")

    bring(outsider, export(agent))

    assert outsider.history(own.memory) == ["Lives in Lisbon"]
    assert outsider.list() == ["Lives in Lisbon", "Lives in Porto"]


def test_an_old_export_does_not_undo_an_erasure(agent, outsider, bring):
    agent.save("Keeps bees")
    file = export(agent)
    for each in (agent, outsider):
        ok(each.post("/erasures", "gone", sealed=False))

    for name in ("ada", "eve"):
        with pytest.raises(PartitionErased):
            bring(agent, file, "--account", name)
    assert bring(outsider, file).counts == {"skipped": 1}
    assert agent.list() == agent.on("eve").list() == outsider.list() == []
    assert bring(outsider, file, "--account", "bob").counts == {"added": 1}


def test_an_interrupted_import_is_finished_and_a_newer_export_catches_up(agent, outsider, bring, monkeypatch):
    home = agent.replace(agent.save("Lives in Lisbon"), "Lives in Porto")
    commit_batch = replay.commit_batch

    def interrupt(actor, items):
        commit_batch(actor, items)
        raise KeyboardInterrupt

    monkeypatch.setattr(replay, "commit_batch", interrupt)
    with pytest.raises(KeyboardInterrupt):
        bring(outsider, export(agent))
    monkeypatch.undo()
    assert bring(outsider, export(agent)).counts == {"updated": 1}
    agent.replace(home, "Lives in Faro")
    assert bring(outsider, export(agent)).counts == {"updated": 1}

    (memory,) = held(outsider)
    assert outsider.history(memory.id) == ["Lives in Lisbon", "Lives in Porto", "Lives in Faro"]


def test_what_rests_on_an_expired_memory_is_not_made_active(agent, outsider, bring):
    trip = agent.save("Is in Oslo", valid_until=(timezone.now() + timedelta(days=1)).isoformat())
    agent.save("Needs a coat", depends_on=on(trip))

    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert bring(outsider, export(agent)).counts == {"added": 1, "skipped": 1}
        assert [(memory.text, memory.status) for memory in held(outsider)] == [("Is in Oslo", "expired")]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.replace(b"tea", b"gin"), "does not match its checksum"),
        (lambda file: file + file, "does not match its checksum"),
        (lambda file: file[:-200], "cut short"),
        (lambda file: file.replace(b'"version":1', b'"version":2'), "version 1"),
        (lambda file: file.replace(b',"', b',\n  "'), "reformatted"),
    ],
)
def test_a_damaged_export_is_refused_before_anything_is_written(agent, outsider, bring, damage, cause):
    agent.save_all(["Keeps bees", "Likes tea"])

    with pytest.raises(Invalid, match=cause):
        bring(outsider, damage(export(agent)))

    assert outsider.list() == []


def test_a_move_keeps_an_opt_out_until_the_person_lifts_it(agent, outsider, bring):
    def set_learning(whose, on):
        switch(Actor(Address.named(whose.namespace, "ada"), "test"), learning=on)

    set_learning(agent, False)
    bring(outsider, export(agent))
    assert ok(outsider.get("/account")).learning is False

    set_learning(outsider, True)
    bring(outsider, export(agent))
    assert ok(outsider.get("/account")).learning is True


def test_a_dry_run_writes_nothing_and_a_real_one_makes_the_namespace(agent, bring):
    agent.save("Keeps bees")
    file = b"\xef\xbb\xbf" + export(agent).replace(b"\n", b"\r\n")
    fresh = replace(agent, namespace=f"fresh-{uuid.uuid4().hex}")

    assert bring(fresh, file, "--dry-run").counts == {"added": 1}
    assert not Namespace.objects.filter(name=fresh.namespace).exists()

    bring(fresh, file)
    assert Agent.of_namespace(agent.http, fresh.namespace).recall("bees") == ["Keeps bees"]


def test_a_move_keeps_links(agent, outsider, bring):
    bees, invoice = agent.save_all(["Keeps bees", "Invoice 4471"])
    ok(agent.commit("link", memory=bees.memory, to=invoice.memory))

    bring(outsider, export(agent))

    one, other = held(outsider)
    assert outsider.read(one.id).links == [other.id]


def test_an_export_brings_back_nothing_that_was_rejected_or_differs_by_a_full_stop(agent, outsider, bring):
    set_policy(outsider, learning="shadow")
    propose(outsider, PLAYS_CELLO)
    decide(outsider, "reject", candidates(outsider)[0])
    agent.save_all(["Plays the cello", "Likes tea"])
    assert bring(outsider, export(agent)).counts == {"added": 1, "skipped": 1}

    outsider.forget(outsider.save("Keeps bees").memory)
    agent.save("Keeps bees.")
    bring(outsider, export(agent))

    assert outsider.list() == ["Likes tea"]


def test_a_move_keeps_pins_roles_and_the_time_zone_unless_there_is_one(agent, outsider, bring):
    ok(agent.request("PATCH", "/account", json={"account": "ada", "time_zone": "Asia/Tokyo"}))
    ok(outsider.request("PATCH", "/account", json={"account": "bob", "time_zone": "Europe/Rome"}))
    agent.replace(agent.save("Keeps bees"), pinned=True)
    agent.replace(agent.save("Hello", kind="episode", role="user", pinned=True), pinned=False, role=None)
    agent.save("Good day", kind="episode", role="assistant")

    assert bring(outsider, export(agent)).counts == bring(outsider, export(agent), "--account", "bob").counts

    assert [(each.pinned, each.role) for each in held(outsider)] == [(True, None), (False, None), (False, "assistant")]
    assert [ok(outsider.on(name).get("/account")).time_zone for name in ("ada", "bob")] == ["Asia/Tokyo", "Europe/Rome"]


def test_a_persons_export_goes_into_no_shared_account_and_makes_its_own_a_persons(agent, outsider, bring):
    agent.save("Keeps bees")
    open_run(agent)
    handbook, ours = shared_account(outsider, "handbook"), shared_account(agent, "handbook", [REFUNDS])

    with pytest.raises(Invalid, match="a person's export"):
        bring(outsider, export(agent), "--account", "handbook")
    bring(outsider, export(agent))
    bring(outsider, export(ours))

    assert (handbook.list(), outsider.list()) == ([REFUNDS], ["Keeps bees"])
    assert outsider.request("PATCH", "/account", json={"account": "ada", "shared": True}).status_code == 409
