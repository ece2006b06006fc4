import pytest

from governance.console import review
from tests.governance.console.helpers import propose, set_policy, waiting
from tests.memory.helpers import part
from tests.memory.upkeep.helpers import fade, upkeep
from tests.support.agents import ok

# The first button of either name is the one for all that are selected.
FIRST = 1


def test_a_correction_is_shown_as_a_diff_beside_its_quote_and_approved_once(agent, reviewer):
    old = agent.save("Takes tea with milk")
    propose(agent, "Takes tea with honey", said="Good morning. {}. Who serves that?", replaces=part(old))
    page = reviewer.open("review")
    assert (page.all("del"), page.all("ins")) == (["milk"], ["honey"])
    assert page.all("blockquote") == ["Good morning. As for me: Takes tea with honey. Who serves that?"]
    assert page.all("mark") == ["As for me: Takes tea with honey"]

    for _ in range(2):
        assert "1 candidate was approved" in page.press("Approve", FIRST).text

    kept = agent.read(old.memory)
    assert (kept.text, kept.trust, kept.revision) == ("Takes tea with honey", "reviewed", 2)


def test_a_candidate_that_was_decided_or_overtaken_says_so(agent, reviewer):
    old = agent.save("Takes tea with milk")
    decided = propose(agent, "Keeps bees")
    propose(agent, "Takes tea with honey", replaces=part(old))
    stale = reviewer.open("review")
    ok(agent.commit("reject", candidate=decided))
    agent.replace(old, "Takes coffee")

    assert "rejected in the meantime" in stale.press("Approve", FIRST).text
    page = stale.press("Approve", FIRST + 2)

    assert "changed in the meantime" in page.text
    assert page.all("article button") == ["Reject"]
    assert agent.list() == ["Takes coffee"]


@pytest.mark.parametrize("typed", [None, "\n  Keeps <b>bees</b> \n\nand ducks\t"])
def test_the_editor_keeps_a_text_exact(agent, reviewer, typed):
    propose(agent, "Keeps bees\r\nand hens")
    (proposed,) = waiting(agent)

    reviewer.open("review").press("Approve this text", **({"text": typed} if typed else {}))

    assert agent.list() == [typed or proposed]


@pytest.mark.parametrize("typed", ["  ", "Sells honey", "x" * 32_001], ids=["blank", "forgotten", "long"])
def test_a_refused_edit_stays_in_the_editor(agent, reviewer, typed):
    agent.forget(agent.save("Sells honey").memory)
    propose(agent, "Keeps bees")

    page = reviewer.open("review").press("Approve this text", text=typed)

    assert (page.status, page.form("Approve this text")[1]["text"]) == (422, [typed])
    assert page.all("[role=alert]")
    page.press("Approve this text", text="Keeps many bees")
    assert agent.list() == ["Keeps many bees"]


def test_an_edit_of_a_candidate_that_was_decided_is_given_back(agent, reviewer):
    id = propose(agent, "Keeps bees")
    stale = reviewer.open("review")
    ok(agent.commit("reject", candidate=id))

    assert stale.press("Approve this text", text="Keeps wasps").all("textarea") == ["Keeps wasps"]
    assert f"Candidate {id[-8:]} was not approved" in stale.press("Approve selected", candidate=id).text


def test_rejecting_several_first_says_what_goes(agent, neighbour, reviewer):
    chosen = [propose(agent, "Keeps bees"), propose(neighbour, "Plays the cello")]
    propose(agent, "Lives in Lisbon")
    page = reviewer.open("review")
    assert "select at least one" in page.press("Reject selected").text

    asking = page.press("Reject selected", candidate=chosen)

    assert asking.all("main .said") == ["Keeps bees", "Plays the cello"]
    assert waiting(neighbour) == ["Plays the cello"]
    assert "2 candidates were rejected" in asking.press("Reject 2").text
    assert (waiting(agent), waiting(neighbour)) == (["Lives in Lisbon"], [])


def test_a_decision_leads_back_to_its_page_of_the_queue(agent, reviewer, monkeypatch):
    monkeypatch.setattr(review, "SHOWN", 1)
    for text in ("Keeps bees", "Plays the cello", "Lives in Lisbon"):
        propose(agent, text)

    page = reviewer.open("review").follow("Next page").press("Approve", FIRST)

    assert (agent.list(), page.all(".lead")) == (["Plays the cello"], ["Lives in Lisbon"])


@pytest.mark.parametrize(("button", "left"), [("Merge", 1), ("Keep both", 2)])
def test_a_proposal_to_merge_shows_both_memories_and_is_decided(agent, reviewer, button, left):
    texts = ["Lives in Lisbon", "Lives in Lisbon."]
    agent.save_all(texts)
    upkeep(agent)
    page = reviewer.open("review")
    assert (page.all("a.said"), page.all("textarea")) == (texts, [])

    assert "Nothing to review" in page.press(button).text

    assert agent.list() == texts[:left]


def test_a_merge_that_can_only_conflict_is_not_offered(agent, reviewer):
    _, member = agent.save_all(["Lives in Lisbon", "Lives in Lisbon."])
    upkeep(agent)
    assert reviewer.open("review").all("article button") == ["Merge", "Keep both"]

    fade(agent, member)

    assert reviewer.open("review").all("article button") == ["Keep both"]


def test_the_overview_counts_what_waits_and_how_learning_fared(agent, reviewer):
    assert "Make the first call" in reviewer.open("overview").text
    ids = [propose(agent, text) for text in ("Keeps bees", "Plays the cello", "Lives in Lisbon")]
    ok(agent.commit("confirm", candidate=ids[0]))
    ok(agent.commit("reject", candidate=ids[1]))
    set_policy(agent, learning="automatic")

    page = reviewer.open("overview")

    assert page.all(".tile strong") == ["1", "0", "0", "0"]
    assert {"Saved 1", "Held 3", "Candidates 1"} <= set(page.all(".legend li"))
    assert page.all("[aria-label='Learning by proposer'] td") == ["3", "0", "0", "3", "1", "1 (50%)", "0"]
