"""Forget everything about…"""

import pytest
from bs4 import BeautifulSoup

from governance.portal.views.subjects import REASONS
from memory.language.subjects import Why
from memory.models import Deployment
from memory.models.handling import FIRST_RELEASE
from tests.governance.console.helpers import form_of
from tests.governance.portal.people import Person, listed, told
from tests.memory.helpers import part

PAGE = "/me/forget-about"


def ask(person, about):
    return person.follow(person.submit(PAGE, PAGE, about=about))


def press(person, page, button="Forget the ticked", untick=(), **fields):
    soup = BeautifulSoup(page.text, "html.parser")
    for text in untick:
        del soup.find(id=soup.find("label", string=text)["for"])["checked"]
    return person.post(*form_of(soup, button, **fields))


def test_what_is_ticked_goes_and_the_subject_is_muted_until_the_person_allows_it_again(agent, neighbour, person):
    agent.replace(agent.save("Emergency contact is Sam"), "Emergency contact is Noor")
    agent.save_all(["Sam has the car", "Sam taught me chess", "Plays the cello"])
    page = ask(person, "Sam")
    assert "It has the words that you gave." in page.text

    done = press(person, page, untick=["Sam taught me chess"], mute="on")

    assert "Sam" not in done.headers["Location"]
    assert (
        press(person, page, untick=["Sam taught me chess"], mute="on").headers["Location"] == done.headers["Location"]
    )
    ending = person.get(done.headers["Location"]).text
    assert all(
        each in ending for each in ("Remembered: 1", "Earlier wording: 1", "did not tick", "words that you typed")
    )
    assert set(agent.list()) == {"Emergency contact is Noor", "Sam taught me chess", "Plays the cello"}
    settings, other = person.get("/me/settings"), Person.of(neighbour)
    assert ">Sam<" in settings.text
    lift, _ = form_of(BeautifulSoup(settings.text, "html.parser"), "Allow again")
    other.post(lift, other.form("/me/add"))
    assert ">Sam<" in person.get("/me/settings").text
    assert told(press(person, settings, "Allow again")) == "unmuted"
    assert ">Sam<" not in person.get("/me/settings").text


def test_a_text_that_is_held_twice_has_one_tick(agent, person):
    agent.save("Sam has the car")
    agent.save("Sam has the car.", kind="episode")
    page = ask(person, "Sam")
    assert page.text.count("Sam has the car") == 1

    press(person, page)

    assert agent.list() == []


def test_nothing_goes_that_was_not_shown_as_going(agent, person):
    car = agent.replace(agent.save("Sam has a van"), "Sam has the car")
    page = ask(person, "Sam")
    agent.save("Takes the bus", depends_on=[part(car)])

    page = press(person, page)
    assert "More would go" in page.text
    for kept in ("Takes the bus", "Sam has a van"):
        page = press(person, page, untick=[kept])
        assert ("Goes with the others" in page.text, listed(page)[0]) == (True, kept)
    assert len(agent.list()) == 2

    assert told(press(person, page)) == "/me/forgotten-about"
    assert agent.list() == []


@pytest.mark.parametrize(("rest", "left"), [("", 18), ("on", 0)])
def test_a_search_leads_to_a_list_that_says_what_it_leaves_out(agent, person, monkeypatch, rest, left):
    monkeypatch.setattr("governance.pages.checklists.LISTED", 3)
    agent.save_all([f"Lent Sam book number {n}" for n in range(21)])
    found = person.search("Sam")
    assert "21 things found" in found.text

    page = person.follow(press(person, found, "Forget everything about"))

    assert ("21 things found" in page.text, "lack of room: 18" in page.text, len(listed(page))) == (True, True, 3)
    press(person, page, rest=rest)
    assert len(agent.list()) == left


def test_reasons_are_in_the_pages_language(agent, person):
    agent.save("Sam has the car")
    person.http.headers["Accept-Language"] = "ar"

    assert "فيه الكلمات التي كتبتها." in ask(person, "Sam").text
    assert set(REASONS) == set(Why)


def test_it_waits_for_the_upgrade(agent, person):
    before = Deployment.objects.get().oldest_release
    Deployment.objects.update(oldest_release=FIRST_RELEASE)
    try:
        assert "finished an update" in ask(person, "Sam").text
    finally:
        Deployment.objects.update(oldest_release=before)
