"""A memory of which an earlier revision was forgotten has a gap in its numbers."""

import pytest

from memory.plans.matching import Search
from tests.governance.console.helpers import Staff, ref
from tests.governance.portal.people import Person, listed, preview
from tests.memory.helpers import now, part
from tests.memory.plans.helpers import carry_out, exported, plan
from tests.support.agents import ok, refused
from tests.support.installation import command


@pytest.fixture(params=[("Sam", "Al", "Jo"), ("Al", "Sam", "Jo")], ids=["first", "middle"])
def texts(request):
    return [f"Contact is {name}" for name in request.param]


def write(agent, texts):
    """Returns the last receipt, and a time at which each text was held."""
    latest, times = agent.save(texts[0]), [now()]
    for text in texts[1:]:
        latest = agent.replace(latest, text)
        times.append(now())
    return latest, times


LEFT = ["Contact is Al", "Contact is Jo"]


def test_history_known_at_and_retract_pass_over_the_gap(agent, texts):
    latest, times = write(agent, texts)
    assert [agent.list(known_at=at) for at in times] == [[text] for text in texts]

    carry_out(agent, plan(agent, "Sam"))

    then = [[text] * (text in LEFT) for text in texts]
    assert [agent.list(known_at=at) for at in times] == then
    first = ok(agent.get(f"/memories/{latest.memory}/revisions", limit=1))
    second = ok(agent.get(f"/memories/{latest.memory}/revisions", limit=1, cursor=first.next))
    assert [(each.revision, each.text) for each in (*first.results, *second.results)] == [
        (texts.index(text) + 1, text) for text in LEFT
    ]
    undone = agent.retract(latest)
    assert agent.list() == ["Contact is Al"]
    refused(agent.commit("retract", **part(undone)), 422, "invalid")


def test_the_pages_show_the_rest_and_the_console_tells_of_the_gap(agent, texts):
    latest, _ = write(agent, texts)
    carry_out(agent, plan(agent, "Sam"))

    page, person = Staff.of(agent.namespace, "admin").open("memory", ref(agent), latest.memory), Person.of(agent)

    assert ("Sam" in page.html, page.all("footer.hint")) == (False, ["1 earlier revision was forgotten."])
    assert listed(person.get("/me/remembered")) == ["Contact is Jo"]
    assert "Sam" not in person.get(preview(latest.memory)).raise_for_status().text
    person.forget(latest.memory)
    assert agent.list() == []


def test_an_export_with_a_gap_is_imported_whole_and_once(agent, outsider, texts, bring):
    latest, _ = write(agent, texts)
    agent.save("Relies on her sister", depends_on=[part(latest)])
    carry_out(agent, plan(agent, "Sam"))
    file = exported(agent)

    assert bring(outsider, file).counts == {"added": 2}

    assert bring(outsider, file).counts == bring(agent, file).counts == {"already there": 2}
    contact, derived = ok(outsider.get("/memories")).results
    assert (outsider.history(contact.id), derived.depends_on) == (LEFT, [{"memory": contact.id, "revision": 2}])


def test_an_older_export_does_not_fill_the_gap_under_any_name(agent, neighbour, texts, bring):
    write(agent, texts)
    file = exported(agent)
    carry_out(agent, plan(agent, "Sam"))

    bring(agent, file)
    bring(neighbour, file, "--account", neighbour.account)

    for each in (agent, neighbour):
        assert [each.history(memory.id) for memory in ok(each.get("/memories")).results] == [LEFT]


def test_an_older_export_brings_only_the_rest_to_a_backup_from_before_the_memory(installation, texts, bring, tmp_path):
    agent = installation.agent()
    command("backup", tmp_path / "backup")
    write(agent, texts)
    file = exported(agent)
    carry_out(agent, plan(agent, "Sam"))
    installation.restore(tmp_path / "backup")

    bring(agent, file)

    assert [agent.history(memory.id) for memory in ok(agent.get("/memories")).results] == [LEFT]


def test_a_memory_that_has_an_earlier_revisions_text_again_is_offered_with_it(agent, monkeypatch):
    undone = agent.retract(agent.replace(agent.save("Contact is Sam"), "Contact is Jo"))
    agent.replace(agent.save("Owes Sam a letter"), "Owes nobody anything")
    search = Search.run

    def only_revisions(self):
        """As when the few guesses of a plan run out between the two."""
        return {thing: found for thing, found in search(self).items() if thing.type == "revision"}

    monkeypatch.setattr(Search, "run", only_revisions)

    offered = [(each.id, each.text) for each in plan(agent, "Sam")["items"] if each.type == "memory"]

    assert offered == [(undone.memory, "Contact is Sam")]
