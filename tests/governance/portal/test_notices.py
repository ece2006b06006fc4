"""What the page says has happened is what has happened."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from playwright.sync_api import expect

from governance.portal.sessions import COOKIE
from tests.governance.portal.browsing import enter, go, press, row, says
from tests.governance.portal.people import Person, propose
from tests.memory.learning.helpers import learn
from tests.support.agents import ok
from tests.support.browser import assert_accessible
from tests.support.runs import open_run, set_policy, switch

pytestmark = pytest.mark.long

SAID = "Book me somewhere quiet for Friday."


def saved_by_a_model(agent, text):
    return ok(open_run(agent, SAID).commit("save", text=text, quote=SAID))


def type_new(page, text, last_day=""):
    go(page, "Add something")
    page.get_by_label("What should").fill(text)
    page.get_by_label("End date").fill(last_day)


def test_each_memory_says_who_saved_it_and_when(agent, page):
    saved_by_a_model(agent, "Dislikes crowds")
    agent.save("Has a gold card")
    Person.of(agent).add("Keeps bees")
    ok(agent.commit("confirm", candidate=propose(agent, "Plays the flute")))
    today = f"{timezone.now():%-d %B %Y}"

    enter(page, agent)

    expect(row(page, "crowds")).to_contain_text(re.compile(rf"{SAID}\s+The assistant saved this\s+{today}"))
    expect(row(page, "gold card")).to_contain_text(f"The app saved this {today}")
    expect(row(page, "bees")).to_contain_text(f"You added this {today}")
    expect(row(page, "flute")).to_contain_text(re.compile("assistant suggested this.*You confirmed this", re.S))


def test_what_learning_made_of_a_message_is_told_from_the_message_itself(agent, page):
    set_policy(agent, learning="automatic", keep_conversations=True)
    learn(agent, "I am allergic to peanuts.")

    expect(row(enter(page, agent), "peanuts")).to_contain_text("The assistant worked this out")
    go(page, "Conversations")
    expect(row(page, "peanuts")).to_contain_text("You said this")


def test_the_quote_and_its_author_outlast_a_new_end_date_but_not_new_words(agent, page):
    saved_by_a_model(agent, "Dislikes crowds")
    go(enter(page, agent), "Change")
    page.get_by_label("End date").fill("2999-01-01")
    go(page, "Save")

    go(page, "Change")
    says(page, SAID)
    says(page, "The assistant saved this")
    page.get_by_label("What should").fill("Likes crowds")
    go(page, "Save")

    says(page, "You reworded this")
    expect(page.get_by_role("main")).not_to_contain_text(SAID)


@pytest.mark.parametrize(
    ("hosts_zone", "ends"), [(None, "2031-01-16T08:00:00Z"), ("Pacific/Honolulu", "2031-01-16T10:00:00Z")]
)
def test_today_ends_at_the_browsers_midnight_unless_the_host_has_set_a_zone(agent, new_page, hosts_zone, ends):
    switch(agent, time_zone=hosts_zone)
    with time_machine.travel("2031-01-16T01:00:00Z"):
        page = enter(new_page(timezone_id="America/Los_Angeles"), agent)
        type_new(page, "Is at the fair", "2031-01-15")
        go(page, "Save")

        assert [memory.valid_until for memory in ok(agent.get("/memories")).results] == [ends]


def test_a_past_end_date_is_refused_for_a_new_memory_and_told_for_an_old_one(agent, page):
    type_new(enter(page, agent), "Keeps bees", "2020-03-01")
    press(page, "Save")
    says(page, "That day has passed.")
    assert agent.list(status="all") == []
    page.get_by_label("End date").fill("")
    go(page, "Save")

    go(page, "Change")
    page.get_by_label("End date").fill("0020-03-01")
    press(page, "Save")
    says(page, "Write the year with all four digits.")
    page.get_by_label("End date").fill("2020-03-01")
    go(page, "Save")
    says(page, "Its end date has passed, so the assistant does not use it.")


def test_a_half_typed_date_is_not_dropped(agent, page):
    type_new(enter(page, agent), "Keeps bees")
    page.get_by_label("End date").press_sequentially("0101")

    press(page, "Save")

    expect(page.get_by_label("End date")).to_be_focused()
    assert agent.list() == []


def test_the_form_for_a_superseded_memory_warns_that_both_would_be_true(agent, page):
    agent.supersede(agent.save("Lives in Leeds"), "Lives in York")

    go(enter(page, agent), "Change", row(page, "Leeds"))

    says(page, "will take both to be true:Lives in York")
    assert_accessible(page)


def test_twins_are_told_apart_by_their_labels_and_go_one_at_a_time(agent, page):
    for label in ("chef", "coach"):
        agent.save("Is allergic to nuts", labels=[label])
    go(enter(page, agent), "Forget", row(page, "Filed under chef"))
    expect(page.get_by_role("region", name="What you chose")).to_contain_text("chef")
    expect(page.get_by_role("region", name="Forget these too?")).to_contain_text("coach")

    go(page, "Forget for good")

    assert [memory.labels for memory in ok(agent.get("/memories")).results] == [["coach"]]


def test_twins_are_counted_and_ticked_apart_when_a_subject_is_forgotten(agent, page):
    for label in ("chef", "coach"):
        agent.save("Is allergic to nuts", labels=[label])
    go(enter(page, agent), "Forget everything about…")
    page.get_by_role("textbox").fill("nuts")
    go(page, "Show what would go")
    says(page, "2 things found")
    row(page, "coach").get_by_role("checkbox").uncheck()
    go(page, "Forget the ticked ones")

    assert [memory.labels for memory in ok(agent.get("/memories")).results] == [["coach"]]


def test_forgetting_what_is_already_gone_is_not_told_as_ones_own_doing(agent, page):
    bees, chess, _ = agent.save_all(["Keeps bees", "Plays chess", "Drives a tractor"])
    go(enter(page, agent), "Forget", row(page, "bees"))
    agent.forget(bees.memory)
    go(page, "Forget for good")
    says(page, "What you chose had been forgotten already")

    page.get_by_label("Plays chess").check()
    page.get_by_label("Drives a tractor").check()
    go(page, "Forget the ticked ones")
    agent.forget(chess.memory)
    go(page, "Forget for good")
    says(page, "Some of what you chose had been forgotten already: 1.")
    assert agent.list() == []


def test_declining_what_somebody_else_declined_says_so(agent, page):
    candidate = propose(agent, "Enjoys jousting")
    enter(page, agent)
    ok(agent.commit("reject", candidate=candidate))

    go(page, "No")

    says(page, "already answered")


def test_adding_what_is_remembered_already_says_so(agent, page):
    agent.save("Keeps bees", kind="fact")
    type_new(enter(page, agent), "Keeps bees")

    go(page, "Save")

    expect(row(page, "Keeps bees")).to_contain_text("remembers this already")


def test_the_page_does_not_promise_to_catch_every_password(agent, page):
    type_new(enter(page, agent), f"My token is ghp_{'a1B2c3D4e' * 4}")

    press(page, "Save")

    says(page, "looks like a password")
    expect(page.get_by_role("main")).not_to_contain_text("never kept")
    says(page, "Leave out passwords: they may be kept too.")


def test_a_switch_is_not_shown_as_on_while_it_is_off_for_everyone(agent, page):
    set_policy(agent, memory=False, learning="disabled")
    go(enter(page, agent), "Settings")
    expect(page.locator(".badge")).to_have_text(["Off for everyone"] * 2)
    go(page, "Pause memory")

    go(page, "Switch memory on")

    says(page, "has no effect yet")
    assert_accessible(page)
    go(page, "Memory")
    says(page, "switched memory off for everyone")


def test_an_expired_session_says_that_the_text_was_not_saved_and_keeps_it(agent, page):
    type_new(enter(page, agent), "Keeps bees")
    with time_machine.travel(timezone.now() + timedelta(minutes=31)):
        press(page, "Save")
        says(page, "You are signed out, so this was not saved")
        assert_accessible(page)
        assert agent.list() == []

        enter(page.context.new_page(), agent)
        go(page, "Save")
        assert agent.list() == ["Keeps bees"]


def test_without_a_script_an_expired_session_hands_the_text_back(agent, new_page):
    page = enter(new_page(java_script_enabled=False), agent)
    type_new(page, "Keeps <b>bees</b>")
    page.context.clear_cookies(name=COOKIE)

    go(page, "Save")

    expect(page.get_by_label("What you typed was not saved")).to_have_value("Keeps <b>bees</b>")


def test_signing_out_of_an_expired_session_takes_the_memories_off_the_screen(agent, page):
    agent.save("Keeps bees")
    says(enter(page, agent), "Keeps bees")
    page.context.clear_cookies(name=COOKIE)

    go(page, "Sign out")

    expect(page.get_by_role("main")).not_to_contain_text(re.compile("Keeps bees|not done"))


def test_a_dead_network_says_that_the_text_was_not_saved_and_keeps_it(agent, new_page):
    page = enter(new_page(), agent)
    type_new(page, "Keeps bees")
    page.context.set_offline(True)

    press(page, "Save")

    expect(page.get_by_role("alert").filter(has_text="probably not saved")).to_be_in_viewport()
    page.context.set_offline(False)
    go(page, "Save")
    assert agent.list() == ["Keeps bees"]
    new_page.faults[:] = [fault for fault in new_page.faults if "ERR_INTERNET_DISCONNECTED" not in fault]


def test_new_words_for_what_was_forgotten_meanwhile_are_handed_back(agent, page):
    saved = agent.save("Keeps bees")
    go(enter(page, agent), "Change")
    page.get_by_label("What should").fill("Keeps hens")
    agent.forget(saved.memory)

    press(page, "Save")

    says(page, "forgotten already")
    expect(page.get_by_label("What you typed was not saved")).to_have_value("Keeps hens")
    assert_accessible(page)
