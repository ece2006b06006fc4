"""What may happen between a plan and its commit, or between a commit and its catch-up."""

from unittest import mock

import pytest
from django.utils import timezone

from governance.recovery.catchup import catch_up
from memory.commits.commands import Merge
from memory.commits.forget_about import ForgetAboutEntry
from memory.job_kinds import CLEAR_SOURCES
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.models import Mute, Source
from tests.memory.helpers import part, ref_of
from tests.memory.learning.helpers import (
    candidates,
    decide,
    hand_in,
    kept_texts,
    proposal,
    propose,
    proposing,
    waiting,
    work,
)
from tests.memory.plans.helpers import carry_out, chosen, exported, item, offered, plan
from tests.memory.upkeep.helpers import fade, inside, withdraw
from tests.support.agents import ok, refused
from tests.support.installation import command, erase
from tests.support.ledger import as_if_killed, revisions_stuck
from tests.support.runs import set_policy
from tests.support.threads import together

NOTHING = {"memory": 0, "revision": 0, "candidate": 0, "message": 0}
SEEING = "I am seeing Sam on Friday."


def conflict(agent, found, **fields):
    return refused(agent.commit("forget_about", plan=found.id, **fields), 409, "conflict").receipt


def test_of_two_commits_of_one_plan_the_second_takes_and_counts_nothing(agent):
    set_policy(agent, learning="shadow")
    agent.save("Met Sam")
    agent.replace(agent.save("Contact is Sam"), "Contact is Jo")
    propose(agent, proposal("Owes Sam a letter", "I owe Sam a letter.", "defer"))
    found = plan(agent, "Sam")

    receipts = together(*[lambda: carry_out(agent, found, mute=True, about="Sam")] * 2)

    counts = sorted((each.counts for each in receipts), key=lambda each: each.memory)
    assert counts == [NOTHING, dict.fromkeys(NOTHING, 1)]
    assert receipts[0].mute == receipts[1].mute
    agent.save("Met Sam")
    assert (carry_out(agent, found).counts, agent.list()) == (NOTHING, ["Contact is Jo", "Met Sam"])


def test_a_plan_serves_no_other_account_and_none_that_was_erased(agent, neighbour, outsider):
    agent.save("Met Sam")
    found = plan(agent, "Sam")
    for other in (neighbour, outsider):
        refused(other.commit("forget_about", plan=found.id), 404, "not_found")

    erase(agent, sealed=False)
    agent.save("Met Sam")

    refused(agent.commit("forget_about", plan=found.id, mute=True, about="Sam"), 404, "not_found")
    assert (agent.list(), ok(agent.get("/mutes")).results) == (["Met Sam"], [])


def test_it_is_a_conflict_if_an_earlier_revision_was_made_current_again(agent):
    contact = agent.replace(agent.save("Contact is Sam"), "Contact is Jo")
    found = plan(agent, "Sam")
    agent.retract(contact)

    assert conflict(agent, found).field == "plan"

    carry_out(agent, plan(agent, "Sam"))
    assert "Sam" not in exported(agent)


def test_it_is_a_conflict_if_a_correction_has_left_another_earlier_revision_with_the_text(agent):
    contact = agent.replace(agent.save("Contact is Sam"), pinned=True)
    found = plan(agent, "Sam")
    agent.replace(contact, "Contact is Jo")

    assert conflict(agent, found, spare=[contact.memory]).field == "plan"

    carry_out(agent, plan(agent, "Sam"))
    assert "Sam" not in exported(agent)


def test_a_further_correction_is_no_conflict_for_an_earlier_revision(agent):
    contact = agent.replace(agent.save("Contact is Sam"), "Contact is Jo")
    found = plan(agent, "Sam")
    agent.replace(contact, "Contact is Al")

    carry_out(agent, found)

    assert agent.history(contact.memory) == ["Contact is Jo", "Contact is Al"]


def test_it_is_a_conflict_if_a_candidate_was_accepted(agent):
    set_policy(agent, learning="shadow")
    propose(agent, proposal("Owes Sam a letter", "I owe him a letter.", "defer"))
    found = plan(agent, "Sam")
    decide(agent, "confirm", *candidates(agent))

    assert conflict(agent, found).field == "plan"

    carry_out(agent, plan(agent, "Sam"))
    assert "Sam" not in exported(agent)


def test_it_is_a_conflict_if_a_memory_was_learned_from_a_sentence(agent, model):
    model.default = proposing(proposal("Has a date with Sam", SEEING))
    hand_in(agent, SEEING)
    found = plan(agent, "Sam")
    work(agent)
    assert agent.list() == ["Has a date with Sam"]

    assert conflict(agent, found).field == "plan"

    carry_out(agent, plan(agent, "Sam"))
    assert "Sam" not in exported(agent)


@pytest.mark.parametrize("when", ["before its job", "while the model answers"])
def test_a_late_job_learns_and_caches_nothing_of_a_sentence_that_went(agent, model, when):
    def answer(request):
        if when == "while the model answers":
            carry_out(agent, found)
        proposals = (proposal("Has a date with Sam", SEEING), proposal("Keeps bees", "I keep bees."))
        return proposing(*(each for each in proposals if each["quote"] in str(request)))

    model.default = answer
    hand_in(agent, f"{SEEING} I keep bees.")
    found = plan(agent, "Sam")
    if when == "before its job":
        carry_out(agent, found)

    work(agent)

    assert (agent.list(), waiting(agent)) == ([], ["Keeps bees"])
    assert "Sam" not in exported(agent)


@pytest.mark.parametrize("other", ["Keeps bees", "Takes metformin"])
def test_it_is_a_conflict_if_a_merge_ties_in_what_was_to_stay(agent, other):
    named, staying = agent.save_all(["Has diabetes", other])
    found = plan(agent, "diabetes")
    assert (chosen(found), other in offered(found)) == ({"Has diabetes"}, other == "Takes metformin")
    with mock.patch("memory.commits.revisions.Draft.meaning", None):
        assert inside(agent, Merge(action="merge", **part(named), into=part(staying))) == "updated"

    assert conflict(agent, found).field == "plan"
    assert agent.list() == [other]


def test_a_plan_chooses_all_that_its_commit_takes(agent):
    """A candidate that follows from one sentence takes its other sentence, and that the next candidate."""
    said = ["Sam rang.", "It was late at night.", "The kettle was on.", "The cat was out.", "The moon was full."]
    set_policy(agent, learning="shadow")
    texts = ["Gets calls", "Drinks tea", "Has a pet", "Watches the sky"]
    for n, text in enumerate(texts):
        propose(agent, proposal(text, f"{said[n]} {said[n + 1]}", "defer"))
    found = plan(agent, "Sam")

    receipt = carry_out(agent, found)

    rest = exported(agent)
    assert {text for text in (*said, *texts) if text not in rest} == chosen(found)
    assert sum(receipt.counts.values()) == found.chosen


def test_a_sentence_that_is_only_quoted_cannot_be_spared_while_its_memory_goes(agent):
    set_policy(agent, learning="automatic")
    propose(agent, proposal("Has a date with Sam", SEEING))
    Source.objects.filter(account=ref_of(agent)).update(expires_at=timezone.now())
    drain(id=enqueue(CLEAR_SOURCES, waking=False))
    assert not kept_texts(agent)
    found = plan(agent, "Sam")

    assert conflict(agent, found, spare=[item(found, SEEING).id]).inseparable == [item(found, SEEING).id]


def test_an_earlier_revision_takes_what_was_derived_from_it_through_a_deleted_memory(agent):
    contact = agent.save("Contact is Sam")
    between = agent.save("Has a contact", depends_on=[part(contact)])
    agent.save("Relies on her ex-husband", depends_on=[part(between)])
    fade(agent, between)
    assert withdraw(agent, between, lapsed_before=timezone.now()) == "forgotten"
    contact = agent.replace(contact, "Contact is Jo")
    agent.save("Relies on her sister", depends_on=[part(contact)])

    carry_out(agent, plan(agent, "Sam"))

    assert agent.list(status="all") == ["Contact is Jo", "Relies on her sister"]


def fails_after_its_entry(agent, **fields):
    with as_if_killed(), mock.patch.object(ForgetAboutEntry, "apply", side_effect=RuntimeError):
        assert agent.commit("forget_about", **fields).status_code == 500


def test_a_commit_that_failed_after_its_entry_and_came_again_makes_one_mute(installation):
    agent = installation.agent()
    agent.save("Met Sam")
    request = {"key": "k", "plan": plan(agent, "Sam").id, "mute": True, "about": "Sam"}
    fails_after_its_entry(agent, **request)

    receipt = ok(agent.commit("forget_about", **request))
    ok(agent.commit("unmute", mute=receipt.mute))

    assert (catch_up(), Mute.objects.count()) == (1, 0)


def test_an_entry_that_is_applied_late_leaves_a_mute_the_names_that_it_has_gained(installation):
    agent = installation.agent()
    muting = {"mute": True, "about": "my divorce"}
    carry_out(agent, plan(agent, "my divorce"), **muting)
    fails_after_its_entry(agent, plan=plan(agent, "my divorce").id, **muting)
    agent.save_all(["My divorce from Sam is final", "The divorce from Sam cost a lot", "Sam kept the piano"])
    carry_out(agent, plan(agent, "my divorce"), **muting)

    assert (catch_up(), [each.names for each in ok(agent.get("/mutes")).results]) == (1, [["sam"]])


def test_a_fenced_account_takes_no_plan_until_its_entry_is_applied(installation):
    agent = installation.agent()
    agent.replace(agent.save("Contact is Sam"), "Contact is Jo")
    found = plan(agent, "Sam")
    fails_after_its_entry(agent, key="k", plan=found.id)

    with revisions_stuck(agent):
        catch_up()
        for response in (
            agent.post("/forget-plans", about="Sam"),
            agent.get(f"/forget-plans/{found.id}"),
            agent.get("/mutes"),
            agent.commit("forget_about", plan=found.id),
        ):
            assert response.status_code == 503
    catch_up()

    assert (carry_out(agent, found, key="k").replayed, "Sam" in exported(agent)) == (True, False)


def test_an_abandoned_history_loses_the_revision_and_its_dependents_and_no_namesake(installation, tmp_path):
    agent = installation.agent()
    contact, partner = agent.save("Contact is Al"), agent.save("Partner is Sam")
    command("backup", tmp_path / "common")
    agent.replace(contact, "Contact is Bo")
    agent.save("Has a husband", depends_on=[part(partner)])
    agent.replace(partner, "Partner is Jo")
    command("backup", tmp_path / "abandoned")
    installation.restore(tmp_path / "common")
    agent.replace(agent.replace(contact, "Contact is Sam"), "Contact is Jo")
    agent.replace(partner, "Partner is Jo")
    assert carry_out(agent, plan(agent, "Sam")).counts.revision == 2

    installation.restore(tmp_path / "abandoned")

    assert agent.list(status="all") == ["Contact is Bo", "Partner is Jo"]
    assert "Sam" not in exported(agent)
