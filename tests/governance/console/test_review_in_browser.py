"""The review queue in real Chromium, beside colleagues and on a bad network."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from governance.console import review
from tests.governance.console.browsing import go, press, says, sign_in_again
from tests.governance.console.helpers import Staff, propose, set_policy, waiting
from tests.memory.helpers import part
from tests.memory.learning import helpers as learning
from tests.support.agents import ok
from tests.support.browser import PHONE, assert_accessible

TEXTS = [
    *("Keeps bees", "Plays the cello", "Lives in Lisbon", "Owns a boat", "Speaks Welsh", "Runs on Sundays"),
    *("Grows tomatoes", "Collects stamps", "Drives a tram", "Paints in oils", "Bakes rye bread", "Reads Greek"),
]
PAST_THE_UNDO = 7000

pytestmark = pytest.mark.long


@pytest.fixture
def queue(agent, reviewer, page):
    """Opens the queue with this many candidates, and gives their ids."""

    def open_with(count):
        ids = [propose(agent, text) for text in TEXTS[:count]]
        page.clock.install()
        reviewer.in_browser(page).goto(reviewer.url("review"))
        return ids

    return open_with


def stop_the_clock(page):
    page.clock.pause_at(datetime.now(UTC) + timedelta(hours=1))


def card(page, text):
    return page.locator("article", has_text=text)


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def current(page):
    return expect(page.locator("article:focus .lead"))


def ticked(page):
    return expect(page.locator("article:has(:checked) .lead"))


def edit(page, text, typed):
    card(page, text).get_by_text("Edit first").click()
    card(page, text).get_by_role("textbox").fill(typed)


def test_the_queue_is_worked_wholly_by_keyboard(agent, queue, page):
    queue(6)

    keys(page, "j", "j", "k", "a")
    current(page).to_have_text("Lives in Lisbon")
    page.keyboard.type("earea ")
    keys(page, "Control+Enter", "r", "x", "j", "x", "Shift+R")
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["“Speaks Welsh”", "“Runs on Sundays”"])
    keys(page, "Enter")
    page.clock.fast_forward(PAST_THE_UNDO)

    says(page, "1 candidate waiting")
    assert (agent.list(), waiting(agent)) == (["Plays the cello", "area Lives in Lisbon"], ["Keeps bees"])
    page.get_by_label("Shortcuts").uncheck()
    page.get_by_label("Select candidate").focus()
    keys(page, "x")
    ticked(page).to_have_count(0)
    page.reload()
    expect(page.get_by_label("Shortcuts")).not_to_be_checked()


@pytest.mark.parametrize("way", ["button", "key", "selection"])
def test_every_way_to_approve_saves_the_edit(agent, queue, page, way):
    queue(1)
    page.get_by_label("Select candidate").check()
    edit(page, "Keeps bees", "Keeps wasps")

    if way == "button":
        page.get_by_role("button", name="Approve", exact=True).click()
    else:
        keys(page, "Escape", "a" if way == "key" else "Shift+A")

    says(page, "Nothing to review")
    assert agent.list() == ["Keeps wasps"]


def test_a_discarded_edit_is_not_saved(agent, queue, page):
    queue(1)
    edit(page, "Keeps bees", "Keeps wasps")

    press(page, "Discard the edit")
    keys(page, "a")

    says(page, "Nothing to review")
    assert agent.list() == ["Keeps bees"]


@pytest.mark.parametrize("key", ["r", "a"])
def test_no_key_decides_a_candidate_that_is_out_of_sight(agent, queue, page, key):
    queue(12)
    page.mouse.wheel(0, 1500)
    expect(card(page, "Keeps bees")).not_to_be_in_viewport()

    keys(page, key)

    says(page, "out of sight")
    expect(page.locator("article:focus")).to_be_in_viewport()
    page.clock.fast_forward(PAST_THE_UNDO)
    page.reload()
    assert waiting(agent) == TEXTS


def test_a_rejection_can_be_undone_for_a_few_seconds(agent, queue, page):
    queue(3)
    stop_the_clock(page)

    keys(page, "r")
    press(page, "Undo")
    current(page).to_have_text("Keeps bees")
    keys(page, "j", "r", "r", "u")
    page.clock.fast_forward(PAST_THE_UNDO)

    says(page, "“Plays the cello” was rejected")
    assert waiting(agent) == ["Keeps bees", "Lives in Lisbon"]


def test_nothing_moves_under_the_pointer_when_a_rejection_becomes_final(queue, page):
    queue(3)
    stop_the_clock(page)
    card(page, "Keeps bees").get_by_role("button", name="Reject").click()
    aimed_at = card(page, "Plays the cello").bounding_box()

    page.clock.fast_forward(PAST_THE_UNDO)

    says(page, "2 candidates waiting")
    assert card(page, "Plays the cello").bounding_box() == aimed_at


def test_the_last_of_a_page_is_followed_by_the_next_in_the_queue(queue, page, monkeypatch):
    monkeypatch.setattr(review, "SHOWN", 2)
    queue(4)

    keys(page, "j", "a")

    current(page).to_have_text("Lives in Lisbon")


def test_leaving_the_page_does_not_drop_a_rejection(agent, queue, page):
    queue(2)
    stop_the_clock(page)
    keys(page, "r")
    says(page, "Rejecting “Keeps bees”")

    page.reload()

    says(page, "1 candidate waiting")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert waiting(agent) == ["Plays the cello"]


def test_the_place_and_the_ticks_outlast_decisions_reload_and_back(agent, queue, page):
    ids = queue(7)
    keys(page, "j", "x", "j", "j")
    ok(agent.commit("reject", candidate=ids[0]))

    keys(page, "a")

    says(page, "5 candidates waiting")
    current(page).to_have_text("Speaks Welsh")
    ticked(page).to_have_text(["Plays the cello"])
    ok(agent.commit("reject", candidate=ids[2]))
    page.reload()
    current(page).to_have_text("Speaks Welsh")
    keys(page, "x")
    go(page, "Jobs")
    ok(agent.commit("reject", candidate=ids[1]))
    page.go_back()
    current(page).to_have_text("Speaks Welsh")
    ticked(page).to_have_text(["Speaks Welsh"])


def test_keys_that_are_pressed_during_a_save_count(agent, queue, page):
    queue(4)
    stalled = []
    page.route("**/decide*", lambda route: stalled.append(route), times=1)

    with page.expect_request("**/decide*"):
        keys(page, "a")
    keys(page, "j", "a")
    current(page).to_have_text("Owns a boat")
    stalled[0].continue_()

    says(page, "2 candidates waiting")
    assert agent.list() == ["Keeps bees", "Lives in Lisbon"]


def test_approving_all_names_the_one_that_failed_and_brings_in_the_next(agent, queue, page, monkeypatch):
    monkeypatch.setattr(review, "SHOWN", 3)
    queue(5)
    colleague = Staff.of(agent.namespace, "reviewer")
    colleague.open("review").press("Reject", 2).press("Reject 1")

    press(page, "Select all")
    keys(page, "Shift+A")

    says(page, "2 candidates were approved")
    says(page, f"“Plays the cello” was not approved. It was rejected in the meantime by {colleague.user.username}")
    expect(page.locator("article:not(.gone) .lead")).to_have_text(["Owns a boat", "Speaks Welsh"])
    assert agent.list() == ["Keeps bees", "Lives in Lisbon"]


def test_rejecting_what_another_rejected_is_not_ones_own_success(agent, queue, page):
    (id,) = queue(1)
    ok(agent.commit("reject", candidate=id))

    keys(page, "r")
    page.clock.fast_forward(PAST_THE_UNDO)

    says(page, f"was not rejected. It was rejected in the meantime by the key {agent.key[:11]}")


def test_an_edit_outlasts_a_colleagues_decision(agent, queue, page):
    ids = queue(2)
    page.set_viewport_size(PHONE)
    edit(page, "Keeps bees", "Keeps wasps")
    ok(agent.commit("confirm", candidate=ids[0]))

    press(page, "Approve this text")

    says(page, "Your text was not saved")
    expect(page.get_by_label("Your text")).to_have_value("Keeps wasps")
    assert agent.list() == ["Keeps bees"]
    assert_accessible(page)


def test_a_conflict_leaves_the_focus_on_the_next_candidate(agent, queue, page):
    old = agent.save("Takes tea with milk")
    propose(agent, "Has a red door")
    propose(agent, "Takes tea with honey", replaces=part(old))
    queue(1)
    agent.replace(old, "Takes coffee")

    keys(page, "j", "a")

    says(page, "it cannot be approved")
    current(page).to_have_text("Keeps bees")


def test_an_edit_outlasts_the_session(agent, reviewer, queue, page):
    queue(1)
    edit(page, "Keeps bees", "Keeps wasps")
    reviewer.client.logout()

    press(page, "Approve this text")
    says(page, "Not saved: your session has ended")
    sign_in_again(page, reviewer)
    press(page, "Approve this text")

    says(page, "Nothing to review")
    assert agent.list() == ["Keeps wasps"]


def test_a_candidate_shows_its_labels(agent, reviewer, page):
    set_policy(agent, learning="shadow")
    learning.propose(agent, learning.KEEPS_BEES, labels=["allotment"])

    reviewer.in_browser(page).goto(reviewer.url("review"))

    expect(card(page, "Keeps bees")).to_contain_text("Label: allotment")
