import json

import pytest
from django.db import connection
from django.db.models.functions import Now

from memory.commits import mutes, transaction
from memory.job_kinds import CLEAR_SOURCES
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.language import classifiers
from memory.language.embedders import EmbedderDown, get_embedder
from memory.models import Job, Mute, Source
from memory.vault.copying import copy_vault
from memory.vault.keys import MUTE_KEYS, get_vault
from memory.vault.stores import FolderStore
from tests.memory.helpers import part, ref_of
from tests.memory.jobs.helpers import run_now
from tests.memory.learning.helpers import episodes, kept_texts, learn, work
from tests.memory.plans.helpers import REWORDED, carry_out, exported, mute, muted, plan
from tests.support.agents import Agent, in_process, ok, refused
from tests.support.installation import command
from tests.support.runs import open_run, set_policy


def infer(agent, text):
    return agent.commit("save", text=text, trust="automatic")


def say(agent, *texts, **fields):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return ok(agent.post("/sources", texts[0][:40], messages=messages, **fields), 202)


def break_the_embedder(patch):
    def down(*_):
        raise EmbedderDown("It is down.")

    patch.setattr(get_embedder(), "embed", down)


def test_a_mute_stops_what_is_inferred_until_it_is_lifted(agent):
    for text in ("My divorce from Sam is final", "The divorce from Sam cost a lot", "Sam kept the piano"):
        agent.save(text)
    bees = agent.save("Keeps bees")

    id = mute(agent)

    assert [(each.id, each.about, each.names) for each in ok(agent.get("/mutes")).results] == [
        (id, "my divorce", ["sam"])
    ]
    for text in (REWORDED, "Likes tea. Got divorced in May.", "Sam rang on Friday"):
        refused(infer(agent, text), 409, "value_forgotten")
    refused(agent.commit("replace", **part(bees), text=REWORDED, trust="automatic"), 409, "value_forgotten")
    ok(infer(agent, "Samira teaches the cello"))
    ok(infer(agent.on("neighbour"), REWORDED))
    assert muted(agent.on("neighbour")) == []
    agent.save("Wants a reminder of the divorce hearing")
    assert '"about":"my divorce"' in exported(agent)
    refused(agent.on("neighbour").commit("unmute", mute=id), 404, "not_found")

    assert ok(agent.commit("unmute", mute=id)).outcome == "unmuted"

    ok(infer(agent, REWORDED))
    assert (muted(agent), "my divorce" in exported(agent)) == ([], False)


def in_a_message_that_has_expired(agent):
    set_policy(agent, learning="automatic", keep_conversations=True, builtin_activates=False)
    learn(agent, "Sam kept the piano. The weather is fine.")
    Source.objects.filter(account=ref_of(agent)).update(expires_at=Now())
    run_now(id=enqueue(CLEAR_SOURCES, waking=False))
    assert (kept_texts(agent), len(episodes(agent))) == ([], 1)


def in_metadata(agent):
    agent.save("Gave up the piano", metadata={"to": "Sam"})


@pytest.mark.parametrize("name_him", [in_a_message_that_has_expired, in_metadata])
def test_a_mute_has_the_names_that_its_plan_followed_wherever_they_stand(agent, name_him):
    for text in ("My divorce from Sam is final", "The divorce from Sam cost a lot"):
        agent.save(text)
    name_him(agent)

    mute(agent)

    assert "piano" not in exported(agent)
    assert [each.names for each in ok(agent.get("/mutes")).results] == [["sam"]]
    refused(infer(agent, "Sam rang on Friday"), 409, "value_forgotten")


def test_a_mute_needs_its_plans_words_and_room(agent, monkeypatch):
    monkeypatch.setattr(mutes, "MOST_MUTES", 1)
    made = plan(agent, "my divorce")
    refused(agent.commit("forget_about", plan=made.id, mute=True), 422, "invalid")
    refused(agent.commit("forget_about", plan=made.id, mute=True, about="my bees"), 422, "invalid")

    assert mute(agent) == mute(agent)

    refused(agent.commit("forget_about", plan=plan(agent, "bees").id, mute=True, about="bees"), 422, "invalid")
    assert muted(agent) == ["my divorce"]


def test_a_mute_lets_through_what_only_resembles_its_subject(agent):
    for about, stopped, other in (
        ("my old address", "Post still goes to the old address", "My address is 4 Mill Lane"),
        ("my job at Acme", "Left ACME in May", "Has a job as a nurse"),
        ("Sam", "Had lunch with Sam", "Writes to sam.lee@example.org"),
        ("sam@example.org", "Writes to sam@example.org", "Writes to pam@example.org"),
    ):
        mute(person := agent.on(about), about)

        refused(infer(person, stopped), 409, "value_forgotten")
        ok(infer(person, other))


def test_a_mute_outlasts_its_embedding_model(agent, monkeypatch):
    mute(agent)
    embed = get_embedder().embed
    monkeypatch.setattr(get_embedder(), "name", "another model")
    monkeypatch.setattr(get_embedder(), "embed", lambda *given: -embed(*given))
    monkeypatch.setattr("memory.language.classifiers.current", classifiers.by_words)

    refused(infer(agent, REWORDED), 409, "value_forgotten")
    ok(infer(agent, "Keeps bees"))


def test_a_conversation_loses_its_muted_sentences_and_the_replies_to_them(agent):
    set_policy(agent, learning="automatic", keep_conversations=True, keep_replies=True)
    made = plan(agent, "my divorce")
    say(agent, "I filed for divorce in March. I play the oboe.")
    carry_out(agent, made, mute=True, about="my divorce")
    say(agent, f"I keep bees. {REWORDED}", "That sounds painful.", "I grow quinces.", "Quinces make good jelly.")
    open_run(agent, "I sail on Fridays. The divorce is in June.").finish()
    assert ("March" in exported(agent), "June" in exported(agent)) == (True, False)

    drain(handler="learn")

    held = exported(agent)
    assert [word for word in ("March", "marriage", "painful") if word in held] == []
    assert [word for word in ("oboe", "bees", "jelly", "Fridays") if word not in held] == []
    assert say(agent, "So much for the divorce.").reason == "muted"


def test_a_hosts_proposals_and_an_import_are_screened(agent, tmp_path):
    set_policy(agent, learning="shadow")
    mute(agent)
    quotes = {"Is single again": REWORDED, "Is ending a marriage": "It is all over now.", "Keeps bees": "I keep bees."}
    proposals = [{"decision": "defer", "text": text, "quote": quote} for text, quote in quotes.items()]
    messages = [{"role": "user", "content": " ".join(quotes.values())}]
    rows = [json.dumps({"user_id": agent.account, "text": text}) for text in (REWORDED, "Grows quinces")]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(rows))

    source = ok(agent.post("/candidates", "k", messages=messages, proposals=proposals))
    command("import", file, "--namespace", agent.namespace)

    assert [each.reason for each in source.outcomes] == ["muted", "muted", source.outcomes[2].reason]
    assert (source.outcomes[2].outcome, agent.list()) == ("held", ["Grows quinces"])
    assert "marriage" not in exported(agent)


def test_a_run_learns_nothing_muted_and_saves_it_only_on_the_persons_word(agent):
    set_policy(agent, learning="automatic", keep_conversations=True, keep_replies=True)
    mute(agent)
    open_run(agent, f"I sail on Fridays. {REWORDED}").finish()
    work(agent)
    assert ("Fridays" in exported(agent), "marriage" in exported(agent)) == (True, False)

    run = open_run(agent, wish := "Remember that my divorce hearing is in June.")

    refused(run.commit("save", text="Has a divorce hearing in June"), 403, "intent_required")
    ok(run.commit("save", text="Has a divorce hearing in June", quote=wish))


def test_a_reply_that_brings_the_subject_up_is_not_kept(agent):
    set_policy(agent, learning="automatic", keep_conversations=True, keep_replies=True)
    mute(agent)

    say(
        agent, "I slept badly.", "Is it because your marriage is ending?", "I grow quinces.", "Quinces make good jelly."
    )
    work(agent)

    assert [word for word in ("slept", "marriage", "jelly") if word in exported(agent)] == ["slept", "jelly"]


def test_a_backup_from_before_a_mute_lets_nothing_in_by_any_door(installation, bring, tmp_path):
    """Every other door saves as `automatic` or hands in a source."""
    agent = installation.agent()
    set_policy(agent, learning="automatic", keep_conversations=True)
    found = plan(agent, "my divorce")
    say(agent, "I filed for divorce in March. I play the oboe.")
    command("backup", tmp_path / "backup")
    carry_out(agent, found, mute=True, about="my divorce")

    installation.restore(tmp_path / "backup")

    refused(infer(agent, REWORDED), 409, "value_forgotten")
    say(agent, f"I keep bees. {REWORDED}")
    open_run(agent, "I sail on Fridays. The divorce is in June.").finish()
    bring(agent, json.dumps({"user_id": agent.account, "text": REWORDED}), name="rows.jsonl")
    work(agent)
    held = exported(agent)
    assert [word for word in ("March", "marriage", "June") if word in held] == []
    assert [word for word in ("oboe", "bees", "Fridays") if word not in held] == []


def test_while_the_embedder_is_down_nothing_gets_past_a_mute(agent, monkeypatch):
    set_policy(agent, learning="automatic")
    with monkeypatch.context() as patch:
        break_the_embedder(patch)
        mute(agent)
        refused(infer(agent, "Got divorced"), 409, "value_forgotten")
        refused(infer(agent, REWORDED), 503, "unavailable")
        agent.save("Keeps bees")
        ok(infer(agent.on("neighbour"), REWORDED))
        source = say(agent, REWORDED)
        drain(handler="learn")
        assert ok(agent.get(f"/sources/{source.id}")).status == "pending"
        assert "mutes" in str(list(Job.objects.filter(handler="learn").values()))

    refused(infer(agent, REWORDED), 409, "value_forgotten")
    ok(infer(agent, "Grows quinces"))


def test_a_mute_made_while_a_save_is_prepared_is_not_missed(agent, monkeypatch):
    def muting_first(*given):
        monkeypatch.setattr(transaction, "_transact", transact)
        mute(agent)
        return transact(*given)

    transact = transaction._transact
    monkeypatch.setattr(transaction, "_transact", muting_first)

    refused(infer(agent, REWORDED), 503, "unavailable")
    refused(infer(agent, REWORDED), 409, "value_forgotten")


def test_an_account_without_mutes_is_never_asked_for_them(agent):
    def noting(execute, statement, *rest):
        asked.append(str(statement))
        return execute(statement, *rest)

    mute(agent.on("neighbour"))
    for each, is_asked in ((agent.on("neighbour"), True), (agent, False)):
        asked = []
        with connection.execute_wrapper(noting):
            ok(infer(each, "Keeps bees"))
        assert any("memory_mute" in statement for statement in asked) == is_asked


@pytest.mark.long
def test_a_restore_keeps_a_mute_and_brings_back_none_that_was_lifted_or_erased(installation, tmp_path):
    agent = Agent.of_namespace(in_process(), "shop")
    erased, newcomer, copy = agent.on("erased"), agent.on("newcomer"), FolderStore(tmp_path / "copy")
    early, _ = mute(agent, "my diabetes"), mute(erased)
    command("backup", backup := tmp_path / "before.backup")
    late, kept = mute(agent, "my debts"), mute(newcomer)
    copy_vault(get_vault(), copy)
    assert len(list(copy.list(MUTE_KEYS))) == 4
    for id in (early, late):
        ok(agent.commit("unmute", mute=id))
    ok(erased.with_key(("read", "govern")).post("/erasures", "erase", sealed=False))
    copy_vault(get_vault(), copy)

    installation.restore(backup)

    assert [muted(each) for each in (agent, erased, newcomer)] == [[], [], ["my divorce"]]
    refused(infer(newcomer, REWORDED), 409, "value_forgotten")
    ok(infer(agent, "Has diabetes"))
    assert Mute.objects.count() == 1
    for store in (get_vault().store, copy):
        assert [name[-32:] for name in store.list(MUTE_KEYS)] == [kept.replace("-", "")]
        assert not any(b"divorce" in store.get(name).data for name in store.list("ledger/"))
