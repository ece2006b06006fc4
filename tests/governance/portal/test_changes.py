"""Double clicks, stale tabs and mistakes."""

import json
import re
from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.governance.erasing import trigger
from tests.governance.portal.people import Person, fade, listed, preview, propose, told
from tests.memory.helpers import part
from tests.support.agents import ok, refused
from tests.support.runs import open_run, set_policy, switch
from tests.support.threads import together


def test_a_double_click_corrects_once(agent, person):
    saved = agent.save("keeps bees", trust="automatic")
    path = f"/me/items/{saved.memory}"
    click = partial(person.post, path, person.form(path), text="keeps hens")

    assert [told(answer) for answer in (*together(click, click), click())] == ["changed"] * 3
    assert agent.history(saved.memory) == ["keeps bees", "keeps hens"]
    assert agent.read(saved.memory).trust == "explicit"


def test_a_form_that_is_sent_again_does_not_undo_a_forget(agent, person):
    send = partial(person.post, "/me/add", person.form("/me/add"), text="keeps bees", kind="fact")
    send()
    (memory,) = ok(agent.get("/memories")).results
    assert told(person.forget(memory.id)) == "/me/forgotten"

    assert told(send()) == "gone"

    assert agent.list() == agent.recall("bees") == listed(person.get()) == listed(person.search("bees")) == []
    refused(agent.get(f"/memories/{memory.id}/revisions"), 404, "not_found")
    assert told(person.add("keeps bees")) == "added"


def test_a_form_that_is_sent_again_with_other_words_keeps_them_for_another_try(agent, person):
    form = person.form("/me/add")
    person.post("/me/add", form, text="keeps bees", kind="fact")

    again = person.post("/me/add", form, text="keeps hens", kind="fact")

    assert "send it again" in again.text
    assert "keeps hens</textarea>" in again.text
    assert form["key"][0] not in again.text
    assert agent.list() == ["keeps bees"]


def test_an_end_date_alone_changes_neither_the_text_nor_who_stands_behind_it(agent, person):
    saved = agent.save("keeps\nbees ", trust="automatic", valid_until="2999-01-01T12:00:00Z")
    path = f"/me/items/{saved.memory}"

    assert told(person.submit(path, text="keeps\r\nbees ", last_day="2999-01-01")) == "same"
    assert told(person.submit(path, text="keeps\r\nbees ", last_day="2998-06-30")) == "changed"

    memory = agent.read(saved.memory)
    assert (memory.text, memory.trust, memory.valid_until) == ("keeps\nbees ", "automatic", "2998-07-01T00:00:00Z")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": "  "}, "Write what the assistant should remember."),
        ({"text": "x" * 32_001}, "at most 32000 characters"),
        ({"text": f"my token is ghp_{'a1B2c3D4e' * 4}"}, "looks like a password"),
        ({"text": "keeps hens", "last_day": "soon"}, "Enter a valid date."),
        ({"text": "keeps hens", "last_day": "2019-12-31"}, "not before it starts"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(agent, person, fields, message):
    saved = agent.save("keeps bees", valid_from="2020-01-01")

    answer = person.submit(f"/me/items/{saved.memory}", **fields)

    assert (answer.status_code, message in answer.text) == (422, True)
    assert agent.history(saved.memory) == ["keeps bees"]


def test_days_are_the_persons_own(agent, person):
    switch(agent, time_zone="America/New_York")
    saved = agent.save("keeps bees", valid_from="2998-01-01T03:00:00Z", valid_until="2999-01-01T03:00:00Z")
    path = f"/me/items/{saved.memory}"

    assert re.findall(r"(?:From|Until) \d+ \w+ \d+", person.get().text) == [
        "From 31 December 2997",
        "Until 31 December 2998",
    ]
    assert "at midnight (America/New York)" in person.get(path).text
    assert told(person.submit(path, text="keeps bees", last_day="2998-12-31")) == "same"
    assert told(person.submit(path, text="keeps bees", last_day="2997-12-31")) == "changed"
    assert agent.read(saved.memory).valid_until == "2998-01-01T05:00:00Z"


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati", "Pacific/Honolulu"])
def test_the_first_and_the_last_day_of_the_calendar_can_be_shown(agent, person, zone):
    switch(agent, time_zone=zone)
    agent.save("is ancient", valid_until="0001-01-01T00:00:00Z")

    assert told(person.add("is lasting", last_day="9999-12-31")) == "added"
    assert listed(person.get()) == ["is lasting", "is ancient"]


def test_a_question_that_was_answered_or_overtaken_says_so(agent, person):
    saved = agent.save("lives in Leeds")
    plain, correction = propose(agent, "keeps bees"), propose(agent, "lives in York", replaces=part(saved))
    paths = [f"/me/questions/{id}/answer" for id in (plain, correction)]
    yes_or_no, overtaken = (partial(person.post, path, person.form("/me/", path)) for path in paths)
    agent.replace(saved, "lives in Hull")

    assert [told(yes_or_no(answer=answer)) for answer in ("yes", "yes", "no")] == ["confirmed", "confirmed", "answered"]
    assert told(overtaken(answer="yes")) == "outdated"
    assert "can only be dismissed" in person.get().text
    assert agent.list() == ["lives in Hull", "keeps bees"]


def test_saving_a_stale_memory_makes_it_the_persons_own(agent, person):
    base = agent.save("keeps bees")
    derived = agent.save("sells honey", trust="automatic", depends_on=[part(base)])
    agent.replace(base, "keeps hens")

    person.submit(f"/me/items/{derived.memory}", text="sells honey")

    memory = agent.read(derived.memory)
    assert (memory.status, memory.trust, memory.depends_on) == ("active", "explicit", [])


def test_nothing_is_forgotten_that_the_preview_did_not_show(agent, person):
    saved = agent.save("keeps bees")
    form = person.form(preview(saved.memory), "/me/forget")
    agent.save("sells honey", depends_on=[part(saved)])

    assert told(person.post("/me/forget", form)) == "more"
    assert agent.list() == ["keeps bees", "sells honey"]


def test_a_memory_that_changed_after_the_preview_is_shown_again(agent, person):
    bees, hens = agent.save_all(["keeps bees", "plays chess"])
    form = person.form(preview(bees.memory, hens.memory), "/me/forget")
    agent.replace(bees, "keeps wasps")

    answer = person.post("/me/forget", form)

    assert (told(answer), agent.list()) == ("left", ["keeps wasps"])
    assert "keeps wasps" in person.get(answer.headers["Location"]).text


def test_search_finds_by_words_and_meaning_also_what_is_no_longer_used(agent, neighbour, person):
    agent.save_all(["Keeps bees", "Drives a tractor"])
    agent.save("Rents a flat in Leeds", valid_until="2020-01-01")
    fade(agent, agent.save("Went on a long walking holiday in the mountains last spring with a guide called Ott"))
    neighbour.save("Sells honey")

    assert listed(person.search("honey")) == ["Keeps bees"]
    assert listed(person.search("Leeds")) == ["Rents a flat in Leeds"]
    assert [text[-3:] for text in listed(person.search("Ott"))] == ["Ott"]
    assert listed(person.search("quantum chromodynamics")) == []


def test_a_double_click_erases_once_and_only_that_browser_gets_the_report(agent, neighbour, person):
    agent.save("keeps bees")
    neighbour.save("plays chess")
    elsewhere = Person.of(agent)
    click = partial(person.post, "/me/erase", person.form("/me/erase"), understood="on")

    assert [told(answer) for answer in (*together(click, click), click())] == ["/me/report"] * 3

    (report,) = ok(agent.get("/erasures")).results
    assert (report.status, report.sealed, report.requested_by) == ("verified", False, "person")
    assert json.loads(person.get("/me/report.json").text) == report
    assert told(elsewhere.get("/me/report.json")) == "/me/"
    assert (agent.list(), agent.recall("bees"), neighbour.list()) == ([], [], ["plays chess"])


def test_an_erasure_that_could_not_be_verified_says_so(agent, person):
    account = ok(agent.get("/account")).account_ref
    with trigger("BEFORE DELETE ON governance_portalsession", f"OLD.account_id = '{account}'", "RETURN NULL"):
        person.submit("/me/erase", understood="on")

    assert told(person.get()) == "/me/report"
    assert "Erasing is not finished" in person.get("/me/report").text


def test_policy_takes_erasure_off_the_page(agent, person):
    agent.save("keeps bees")
    form = person.form("/me/erase")
    assert "Erase everything" in person.get("/me/settings").text

    set_policy(agent, self_erasure=False)

    assert "Erase everything" not in person.get("/me/settings").text
    assert person.post("/me/erase", form, understood="on").status_code == 404
    assert agent.list() == ["keeps bees"]


def test_the_way_back_is_a_web_address(agent):
    refused(agent.request("PATCH", "/namespace", json={"application_url": "javascript:alert(1)"}), 422, "invalid")


def test_pages_take_as_many_queries_when_they_are_full(agent, person):
    def grow(numbers):
        saved = agent.save_all([f"note {n}" for n in numbers], trust="automatic")
        agent.save_all([f"old note {n}" for n in numbers], valid_until="2020-01-01")
        for n, receipt in zip(numbers[:4], saved, strict=False):
            propose(agent, f"better note {n}", replaces=part(receipt))
        return saved[0].memory

    def queries(memory):
        lists = ("", "questions", "remembered", "past", "recent", "messages")
        paths = [f"/me/{path}" for path in (*lists, "erase", f"items/{memory}")]
        calls = [partial(person.get, path) for path in (*paths, preview(memory), person.search("note").url.path)]
        counts = []
        for call in calls:
            call()
            with CaptureQueriesContext(connection) as captured:
                assert call().status_code == 200
            counts.append(len(captured))
        return counts

    memory = grow([0, 1])
    few = queries(memory)
    grow(list(range(2, 30)))

    assert queries(memory) == few
    assert min(few) > 0


def test_a_paused_page_promises_no_more_than_a_pause_does(agent, person):
    agent.save("keeps bees")

    person.submit("/me/settings", "/me/settings", switch="memory", to="off")

    assert (open_run(agent).context().text, agent.recall("bees")) == ("", ["keeps bees"])
    for path in ("/me/", "/me/settings"):
        assert "The app itself can still read" in person.get(path).text


def test_looking_at_a_memory_is_no_use_of_it(agent, person):
    saved = agent.save("keeps bees")

    pages = [person.get("/me/"), person.get(f"/me/items/{saved.memory}"), person.search("bees")]

    assert all("keeps bees" in page.text for page in pages)
    assert (agent.read(saved.memory).uses, agent.read(saved.memory).last_used_at) == (0, None)
