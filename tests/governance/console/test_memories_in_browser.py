"""A memory's page in real Chromium: why it was said, and changes that do what they tell."""

import pytest
from playwright.sync_api import expect

from governance.console import memory
from tests.governance.console.browsing import go, press, says, second_tab, sign_in_again
from tests.governance.console.helpers import PASSWORD, Staff, propose, ref, set_policy
from tests.memory.learning.helpers import learn
from tests.support.agents import Fields, ok
from tests.support.browser import assert_accessible
from tests.support.runs import open_run

pytestmark = pytest.mark.long


@pytest.fixture
def show(agent, reviewer, page):
    return lambda saved, route="memory": reviewer.in_browser(page).goto(reviewer.url(route, ref(agent), saved.memory))


@pytest.fixture
def moved(agent):
    berlin = agent.save("Lives in Berlin", valid_from="2019-01-01")
    return berlin, agent.supersede(berlin, "Lives in Lisbon", valid_from="2022-01-01")


def only_memory(agent):
    (kept,) = ok(agent.get("/memories")).results
    return Fields(memory=kept.id)


def retract(page):
    page.get_by_text("Retract").click()


def answer_a_question(agent, query):
    run = open_run(agent, query)
    ok(run.dispatch(run.context(query=query).id))
    return run


def test_a_memory_leads_to_its_source_proposer_and_approver(agent, page, show):
    propose(agent, "Keeps bees", said="Good morning. {}. Is it warm enough?")
    colleague = Staff.of(agent.namespace, "reviewer")
    colleague.open("review").press("Approve", 1)
    show(only_memory(agent))

    page.locator("dt:text-is('Approved') + dd").get_by_role("link", name=colleague.user.username).click()
    says(page, "Confirm")
    page.go_back()
    page.locator("dt:text-is('Proposer') + dd a").click()
    says(page, "Candidate accepted")
    page.go_back()
    go(page, "Conversation")

    says(page, "Good morning. As for me: Keeps bees. Is it warm enough?")
    expect(page.locator("a.said")).to_have_text(["Keeps bees"])
    assert_accessible(page)


def test_a_memory_leads_to_every_run_that_received_it(agent, page, show, monkeypatch):
    monkeypatch.setattr(memory, "LISTED", 2)
    saved = agent.save("Keeps bees")
    first, *_ = [answer_a_question(agent, "bees") for _ in range(3)]
    agent.replace(saved, "Keeps wasps")
    show(saved)

    go(page, "Older")
    go(page, f"Run {first.id[-8:]}")

    expect(page.locator("#received a.said")).to_have_text(["Keeps bees"])
    says(page, "changed since")
    assert_accessible(page)


def test_a_memory_that_a_model_saved_leads_to_its_run(agent, page, show):
    said = "Remember that I keep bees."
    ok(open_run(agent, said).commit("save", text="Keeps bees", quote=said))
    show(only_memory(agent))

    page.locator("dt:text-is('Source') + dd a").click()

    expect(page.locator("#written a.said")).to_have_text(["Keeps bees"])


def test_the_old_and_the_new_lead_to_each_other(page, show, moved):
    show(moved[0])

    page.locator("dt:text-is('Superseded by') + dd").get_by_text("Lives in Lisbon").click()
    page.locator("dt:text-is('Superseded') + dd").get_by_text("Lives in Berlin").click()

    expect(page.locator(".lead")).to_have_text("Lives in Berlin")


@pytest.mark.parametrize(
    ("choice", "true"),
    [("end the newer one", ["Lives in Berlin"]), ("Make both true", ["Lives in Berlin", "Lives in Lisbon"])],
)
def test_retracting_a_superseded_memory_asks_what_becomes_of_the_newer(agent, page, show, moved, choice, true):
    show(moved[0])

    retract(page)

    says(page, "both are true at once")
    assert agent.list() == ["Lives in Lisbon"]
    assert_accessible(page)
    press(page, choice)
    says(page, "The memory holds again")
    assert agent.list() == true


def test_a_change_that_was_undone_cannot_be_made_true_beside_the_old(agent, page, show, moved):
    show(moved[0])
    retract(page)
    press(page, "end the newer one")
    says(page, "holds again")

    show(moved[1])

    says(page, "This change was undone")
    expect(page.get_by_text("Retract")).to_have_count(0)


def test_a_retract_ends_no_newer_memory_that_was_not_seen(agent, page, show, moved):
    show(moved[0])
    retract(page)
    says(page, "Superseded it")
    agent.supersede(moved[1], "Lives in Porto", valid_from="2024-01-01")

    press(page, "end the newer one")

    says(page, "undo the latest change first")
    assert agent.list() == ["Lives in Porto"]


def test_retracting_what_learning_ended_says_that_the_newer_ends(agent, page, show):
    set_policy(agent, learning="automatic")
    tartu = learn(agent, "I live in Tartu.").outcomes[0]
    learn(agent, "I have moved to Graz.")
    show(tartu)

    retract(page)
    press(page, "end the newer one")

    says(page, "the one that superseded it has ended")
    assert agent.list() == ["I live in Tartu."]


def test_forgetting_what_a_colleague_forgot_is_not_ones_own_success(agent, officer, page, show):
    saved = agent.save("Keeps bees")
    show(saved, "forget")
    officer.open("forget", ref(agent), saved.memory).press("Forget 1")

    press(page, "Forget 1")

    says(page, f"Nothing changed. The memory was forgotten in the meantime by {officer.user.username}")


def test_twins_under_different_labels_are_told_apart_and_counted(agent, reviewer, page):
    for label in ("work", "home"):
        agent.save("Sam has the car", labels=[label])
    reviewer.in_browser(page).goto(reviewer.url("forget-about", ref(agent)))
    page.get_by_label("Forget everything about").fill("Sam")
    press(page, "Show what would go")

    says(page, "2 found")
    page.locator("li", has_text="Label: home").get_by_role("checkbox").uncheck()
    press(page, "Forget what is ticked")

    says(page, "Forgotten: memories (1)")
    assert [each.labels for each in ok(agent.get("/memories")).results] == [["home"]]


def correct(page, text):
    page.get_by_text("Correct", exact=True).click()
    page.get_by_role("textbox", name="Text").fill(text)
    press(page, "Save the correction")


def test_a_dead_network_keeps_the_text_and_says_that_it_is_not_saved(agent, page, new_page, show):
    show(agent.save("Keeps bees"))
    page.context.set_offline(True)

    correct(page, "Keeps wasps")

    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    assert_accessible(page)
    assert [fault for fault in new_page.faults if "ERR_INTERNET_DISCONNECTED" not in fault] == []
    new_page.faults.clear()
    page.context.set_offline(False)
    press(page, "Save the correction")
    says(page, "was corrected")
    assert agent.list() == ["Keeps wasps"]


def test_an_ended_session_keeps_the_text_and_says_that_it_is_not_saved(agent, reviewer, page, show):
    show(agent.save("Keeps bees"))
    other = second_tab(page)
    press(other, "Sign out")
    says(other, "Sign in")

    correct(page, "Keeps wasps")

    says(page, "Not saved: your session has ended")
    assert agent.list() == ["Keeps bees"]
    sign_in_again(page, reviewer)
    press(page, "Save the correction")
    says(page, "was corrected")
    assert agent.list() == ["Keeps wasps"]


def test_back_after_a_refused_form_is_no_browser_error(agent, page, show):
    saved = agent.save("Keeps bees")
    show(saved)
    agent.replace(saved, "Keeps hens")
    correct(page, "Keeps wasps")
    says(page, "in the meantime")

    go(page, "Jobs")
    page.go_back()

    expect(page.locator(".lead")).to_have_text("Keeps hens")


def test_the_report_of_an_unused_name_claims_no_destroyed_key(officer, page):
    officer.in_browser(page).goto(officer.url("accounts"))
    page.get_by_label("Exact account name").fill("nobody")
    press(page, "Find")
    go(page, "seal the name")
    page.get_by_label("Seal it").check()
    page.get_by_label("Type the account's name").fill("nobody")
    page.get_by_label("Your password").fill(PASSWORD)

    press(page, "Erase everything")

    expect(page.locator("#report .notice")).to_contain_text("there was none to destroy")
