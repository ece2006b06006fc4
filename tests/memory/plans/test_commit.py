from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memory.models import Plan
from memory.plans.leads import GUESSES
from tests.memory.helpers import part
from tests.memory.learning.helpers import candidates, learn, proposal, propose, proposing
from tests.memory.plans.helpers import carry_out, chosen, exported, item, offered, plan
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.runs import open_run, set_policy

SAID = "I keep bees. Sam and I are getting a divorce. I play the cello."


def fill(agent):
    """Sam is in a fact, what was derived from it, an earlier revision, a candidate, a kept episode and a message."""
    set_policy(agent, learning="automatic", keep_conversations=True)
    fact = agent.save("Was married to Sam", key="married")
    agent.save("Has a former spouse", depends_on=[part(fact)])
    contact = agent.replace(agent.save("Emergency contact is Sam", key="contact"), "Emergency contact is Jo")
    propose(agent, proposal("Owes Sam a letter", "I owe Sam a letter.", "defer"))
    learn(agent, SAID)
    return contact


def test_after_the_commit_the_export_holds_nothing_of_what_was_chosen(agent, neighbour):
    neighbour.save("Was married to Sam")
    contact = fill(agent)
    open_run(agent, "Good morning. Please forget about Sam.")
    assert "Sam" in exported(agent)

    receipt = carry_out(agent, plan(agent, "Sam"))

    rest = exported(agent)
    assert ("Sam" in rest, "divorce" in rest, "former spouse" in rest) == (False, False, False)
    assert {"Emergency contact is Jo", "I keep bees. I play the cello."} <= set(agent.list())
    assert agent.history(contact.memory) == ["Emergency contact is Jo"]
    assert (receipt.outcome, receipt.counts.revision, len(receipt.also_forgotten)) == (
        "forgotten",
        1,
        receipt.counts.memory,
    )
    assert neighbour.list() == ["Was married to Sam"]
    assert "Sam" not in str(list(Plan.objects.values()))


def test_nothing_that_went_comes_back_by_a_retry_a_retract_or_a_transcript(agent):
    contact, found = fill(agent), plan(agent, "Sam")
    first = carry_out(agent, found, key="k")

    assert carry_out(agent, found, key="k") == first | {"replayed": True}
    assert agent.save("Was married to Sam", key="married").replayed
    assert agent.save("Emergency contact is Sam", key="contact").replayed
    refused(agent.commit("retract", **part(contact)), 422, "invalid")
    for text in ("Emergency contact is Sam.", "Was married to Sam", "Owes Sam a letter"):
        refused(agent.commit("save", text=text, trust="automatic"), 409, "value_forgotten")
    learn(agent, f"Hello again. {SAID}", "I owe Sam a letter.", thread="later")
    assert "Sam" not in exported(agent)


def test_a_fact_that_only_shares_its_sentence_with_the_subject_is_offered_and_stays(agent, model):
    said = "Sam gave me the cello that I play."
    model.play(proposing(proposal("Plays the cello", said)))
    learn(agent, said)

    found = plan(agent, "Sam")
    carry_out(agent, found)

    assert (chosen(found), offered(found)) == ({said}, {"Plays the cello"})
    assert (agent.list(), "Sam" in exported(agent)) == (["Plays the cello"], False)


def test_a_retract_leads_past_a_forgotten_revision(agent):
    latest = agent.replace(agent.replace(agent.save("Contact is Al"), "Contact is Sam"), "Contact is Jo")

    carry_out(agent, plan(agent, "Sam"))
    agent.retract(latest)

    assert agent.history(latest.memory) == ["Contact is Al", "Contact is Jo", "Contact is Al"]


def test_the_caller_adds_and_spares(agent):
    agent.save_all(["Has diabetes", "Her aunt has diabetes", "Takes metformin", "Keeps bees"], kind="fact")
    found = plan(agent, "diabetes")
    assert chosen(found) == {"Has diabetes", "Her aunt has diabetes"}
    refused(agent.commit("forget_about", plan=found.id, spare=["no such item"]), 422, "invalid")

    carry_out(agent, found, add=[item(found, "Takes metformin").id], spare=[item(found, "Her aunt has diabetes").id])

    assert agent.list() == ["Her aunt has diabetes", "Keeps bees"]


@pytest.mark.parametrize("meanwhile", ["derived", "corrected", "spared"])
def test_it_is_a_conflict_if_more_would_go_than_was_agreed(agent, meanwhile):
    fact = agent.save("Was married to Sam")
    derived = agent.save("Has a former spouse", depends_on=[part(fact)])
    found, spare = plan(agent, "Sam"), [derived.memory] * (meanwhile == "spared")
    if meanwhile == "derived":
        agent.save("Is single", depends_on=[part(fact)])
    if meanwhile == "corrected":
        agent.replace(fact, "Was married to Alex")
    before = agent.list(status="all")

    problem = refused(agent.commit("forget_about", plan=found.id, spare=spare), 409, "conflict")

    assert (problem.receipt.field, problem.receipt.get("inseparable", [])) == ("spare" if spare else "plan", spare)
    assert agent.list(status="all") == before


def test_an_earlier_revision_cannot_be_spared_while_its_memory_goes(agent):
    agent.replace(agent.save("Sam lives in Oslo"), "Sam lives in Bern")
    found = plan(agent, "Sam")
    earlier = [item(found, "Sam lives in Oslo").id]

    assert (
        refused(agent.commit("forget_about", plan=found.id, spare=earlier), 409, "conflict").receipt.inseparable
        == earlier
    )


def test_what_has_gone_since_is_no_conflict_and_what_came_since_stays(agent):
    first, _ = agent.save_all(["Met Sam in Oslo", "Met Sam in Rome"])
    found = plan(agent, "Sam")
    agent.forget(first.memory)
    agent.save("Met Sam in Bern")

    assert carry_out(agent, found).counts.memory == 1
    assert agent.list() == ["Met Sam in Bern"]


def test_a_plan_expires(agent):
    agent.save("Met Sam")
    found = plan(agent, "Sam")

    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert "expired" in refused(agent.commit("forget_about", plan=found.id), 404, "not_found").detail
    assert agent.list() == ["Met Sam"]


def test_no_backup_brings_any_of_it_back(installation, tmp_path):
    agent = installation.agent()
    agent.save("Keeps hens")
    command("backup", tmp_path / "before")
    partner = agent.save("Partner is Sam")
    command("backup", tmp_path / "uncorrected")
    agent.replace(partner, "Partner is Jo")
    fill(agent)
    command("backup", tmp_path / "full")
    found = plan(agent, "Sam")
    carry_out(agent, found, key="k")

    for backup in ("full", "uncorrected", "before"):
        installation.restore(tmp_path / backup)
        assert agent.save("Emergency contact is Sam", key="contact").replayed
        assert carry_out(agent, found, key="k").replayed
        assert "Sam" not in exported(agent)
        assert ("Keeps hens" in agent.list(), "Partner is Jo" in agent.list()) == (True, backup == "full")


def test_a_plain_forget_takes_its_own_sentence_from_kept_messages(agent):
    set_policy(agent, learning="shadow")
    saved = agent.save("I am seeing a therapist")
    propose(agent, proposal("Keeps bees", "I keep bees.", "defer"), messages=["I am seeing a therapist. I keep bees."])
    assert "I am seeing a therapist." in ok(agent.get(f"/memories/{saved.memory}/forget-preview")).sentences

    agent.forget(saved.memory)

    assert ("therapist" in exported(agent), len(candidates(agent))) == (False, 1)
    propose(agent, proposal("Knits", "I knit.", "defer"), messages=["I am seeing a therapist. I knit."])
    assert "therapist" not in exported(agent)


def test_a_forget_that_names_its_preview_takes_no_more(agent):
    fact = agent.save("Keeps bees")
    first = agent.save("Sells honey", depends_on=[part(fact)])
    preview = ok(agent.get(f"/memories/{fact.memory}/forget-preview")).id
    later = agent.save("Needs jars", depends_on=[part(fact)])

    problem = refused(agent.commit("forget", memory=fact.memory, preview=preview), 409, "conflict")
    assert (problem.receipt.field, len(agent.list())) == ("preview", 3)
    refused(agent.commit("forget", memory=fact.memory, preview="not one"), 422, "invalid")

    for each in (first, later):
        agent.forget(each.memory)
    assert agent.forget(fact.memory, preview=preview).outcome == "forgotten"


def test_a_forget_names_the_rewordings_that_stay(agent):
    saved, reworded, _ = agent.save_all(
        ["I work as a nurse", "Long night shift again, such is a nurse's lot", "Keeps bees"]
    )

    assert agent.forget(saved.memory).similar == [reworded.memory]


def pinned_then_corrected(agent, text="Contact is Sam"):
    """Its first two revisions have that text."""
    return agent.replace(agent.replace(agent.save(text), pinned=True), "Contact is Jo")


@pytest.mark.parametrize("number", [1, 2])
def test_an_earlier_revision_takes_those_with_its_text_so_that_no_retract_finds_it(agent, number):
    contact = pinned_then_corrected(agent, "Takes metformin")
    agent.save("Has diabetes")
    found = plan(agent, "diabetes")
    assert "Takes metformin" in offered(found)

    receipt = carry_out(agent, found, add=[f"{contact.memory}:{number}"])

    assert (receipt.counts.revision, agent.history(contact.memory)) == (2, ["Contact is Jo"])
    refused(agent.commit("retract", **part(contact)), 422, "invalid")
    refused(agent.commit("save", text="Takes metformin", trust="automatic"), 409, "value_forgotten")


def test_an_earlier_revision_cannot_be_spared_while_one_with_its_text_goes(agent):
    spare = [f"{pinned_then_corrected(agent).memory}:2"]

    problem = refused(agent.commit("forget_about", plan=plan(agent, "Sam").id, spare=spare), 409, "conflict")

    assert problem.receipt.inseparable == spare


def test_an_earlier_revision_takes_no_others_while_its_memory_still_has_the_text(agent):
    relabelled = agent.replace(agent.save("Keeps bees", labels=["sam"]), labels=[])
    agent.replace(relabelled, pinned=True)

    assert carry_out(agent, plan(agent, "Sam")).counts.revision == 1

    assert agent.history(relabelled.memory) == ["Keeps bees"] * 2


def test_a_text_that_is_offered_as_a_guess_is_offered_wherever_it_is_held(agent):
    agent.save("Has diabetes")
    holders = {agent.save("Has a cat", labels=[f"app-{n}"]).memory for n in range(GUESSES + 2)}

    found = plan(agent, "diabetes")

    assert {each.id for each in found["items"] if not each.chosen} == holders
