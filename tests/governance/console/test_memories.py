import pytest

from governance.console import accounts, memories
from tests.governance.console.helpers import ref
from tests.governance.erasing import erase
from tests.memory.helpers import part
from tests.memory.learning.helpers import learn
from tests.memory.upkeep.helpers import fade
from tests.support.agents import ok
from tests.support.runs import set_policy


@pytest.fixture
def opened(agent, reviewer):
    return lambda saved, route="memory": reviewer.open(route, ref(agent), saved.memory)


def test_accounts_are_found_by_exact_name_and_paged(agent, neighbour, reviewer, monkeypatch):
    monkeypatch.setattr(accounts, "SHOWN", 1)
    monkeypatch.setattr(memories, "SHOWN", 1)
    agent.save_all(["keeps bees", "plays the cello"])
    neighbour.save("sails")
    page = reviewer.open("accounts")
    assert [page.all("tbody th"), page.follow("Next page").all("tbody th")] == [["bob"], ["ada"]]
    assert "No account has exactly that name" in page.press("Find", account="Ada").text

    found = page.press("Find", account="ada")

    assert [found.all("a.said"), found.follow("Older").all("a.said")] == [["plays the cello"], ["keeps bees"]]


def test_memories_are_searched_and_filtered(agent, reviewer):
    agent.save("keeps bees", kind="fact", labels=["garden"])
    agent.save("likes jazz", kind="preference")
    agent.save("had a cold", kind="fact", valid_until="2020-01-01")
    page = reviewer.open("account", ref(agent))

    assert page.press("Search", query="music").all("a.said")[0] == "likes jazz"
    assert page.press("Search", label="garden").all("a.said") == ["keeps bees"]
    assert page.press("Search", kind="preference").all("a.said") == ["likes jazz"]
    assert page.press("Search", status="expired").all("a.said") == ["had a cold"]


def test_the_timeline_tells_what_held_on_a_day(agent, reviewer):
    agent.supersede(agent.save("lives in Berlin", valid_from="2019-01-01"), "lives in Lisbon", valid_from="2022-01-01")
    agent.save("is a stone", valid_until="0001-01-01T00:00:00Z")

    now, then = (reviewer.open("timeline", ref(agent), as_of=day) for day in ("", "2020-06-01"))

    assert now.all("td.status") == ["Expired", "Expired", "Active"]
    assert then.all("td.status") == ["Expired", "Active", "Scheduled"]
    assert "1 Jan 2019 to 31 Dec 2021" in now.text


@pytest.mark.parametrize(
    ("typed", "text", "trust"),
    [({"text": " keeps\nwasps "}, " keeps\nwasps ", "reviewed"), ({"kind": "fact"}, "keeps\r\nbees", "explicit")],
)
def test_a_correction_sent_twice_changes_only_what_was_typed_once(agent, opened, typed, text, trust):
    saved = agent.save("keeps\r\nbees")
    page = opened(saved)
    assert "nothing to change" in page.press("Save the correction").text

    for _ in range(2):
        assert "was corrected" in page.press("Save the correction", **typed).text

    now = agent.read(saved.memory)
    assert (now.text, now.trust, now.revision) == (text, trust, 2)


def test_a_stale_correction_keeps_what_was_typed_and_undoes_nothing_else(agent, opened):
    saved = agent.save("keeps bees")
    stale = opened(saved)
    agent.replace(saved, "keeps hens", kind="fact")

    page = stale.press("Save the correction", text="keeps wasps")

    assert ("changed in the meantime" in page.text, agent.list()) == (True, ["keeps hens"])
    page.press("Save the correction")
    assert (agent.list(), agent.read(saved.memory).kind) == (["keeps wasps"], "fact")


def test_a_last_day_means_its_end_and_a_day_left_alone_keeps_its_time(agent, opened):
    saved = agent.save("is away", valid_from="2030-08-01T09:30:00Z")
    page = opened(saved)
    assert page.press("Save the window", valid_until="2030-07-01").status == 422
    assert opened(saved).press("Save the window", valid_until="soon").status == 422

    page = opened(saved).press("Save the window", valid_until="2030-08-25")

    now = agent.read(saved.memory)
    assert (now.valid_from, now.valid_until) == ("2030-08-01T09:30:00Z", "2030-08-26T00:00:00Z")
    assert page.form("Save the window")[1]["valid_until"] == ["2030-08-25"]


def test_one_button_undoes_a_learned_change(agent, opened):
    set_policy(agent, learning="automatic")
    learn(agent, "I live in Tartu.")
    page = opened(learn(agent, "I have moved to Graz.").outcomes[0])

    assert "was undone" in page.press("Undo the change").text

    assert agent.list() == ["I live in Tartu."]


def test_retracting_twice_undoes_one_correction(agent, opened):
    page = opened(agent.replace(agent.replace(agent.save("one hive"), "two hives"), "three hives"))

    for _ in range(2):
        assert "was undone" in page.press("Retract").text

    assert agent.list() == ["two hives"]


def test_a_faded_memory_is_brought_back(agent, opened):
    fade(agent, saved := agent.save("keeps bees"))
    assert agent.list() == []

    opened(saved).press("Bring back")

    assert agent.list() == ["keeps bees"]


def test_forgetting_shows_what_goes_and_is_refused_for_a_text_that_was_not_seen(agent, opened):
    saved = agent.save("keeps bees")
    stale = opened(saved, "forget")
    saved = agent.replace(saved, "keeps many bees")
    agent.save("sells honey", depends_on=[part(saved)])
    agent.save("plays the cello")
    editing = opened(saved)

    page = stale.press("Forget")

    assert "changed in the meantime" in page.text
    assert page.all("a.said") == ["keeps many bees", "sells honey"]
    for _ in range(2):
        assert "was forgotten" in page.press("Forget 2").text
    assert "in the meantime" in editing.press("Save the correction", text="keeps wasps").text
    assert agent.list() == ["plays the cello"]


def test_a_dependent_that_was_added_after_the_preview_is_shown_before_it_goes(agent, opened):
    saved = agent.save("keeps bees")
    stale = opened(saved, "forget")
    agent.save("sells honey", depends_on=[part(saved)])

    page = stale.press("Forget 1")

    assert "More would go" in page.text
    assert page.all("a.said") == agent.list() == ["keeps bees", "sells honey"]
    assert "was forgotten" in page.press("Forget 2").text
    assert agent.list() == []


def test_a_form_from_before_an_erasure_writes_nothing(agent, opened):
    saved = agent.replace(agent.save("keeps bees"), "keeps many bees")
    page = opened(saved)
    erase(agent)

    assert "Nothing changed" in page.press("Save the correction", text="keeps wasps").text
    assert "Nothing changed" in page.press("Retract").text
    assert agent.list() == []


def test_the_playground_shows_scores_and_the_context_and_counts_no_use(agent, reviewer):
    saved = agent.save("keeps bees")

    page = reviewer.open("account-playground", ref(agent)).press("Recall", query="bees")

    assert page.all("#results a.said") == ["keeps bees"]
    assert float(page.soup.meter["value"]) == pytest.approx(agent.search("bees").results[0].score, abs=0.001)
    assert agent.read(saved.memory).uses == 0
    run = ok(agent.post("/runs", "run", mode="research", user_message="bees"))
    context = ok(agent.request("POST", f"/runs/{run.id}/context", json={"query": "bees"}))
    assert "keeps bees" in context.text
    assert page.soup.pre.get_text() == context.text


def test_the_playground_says_why_each_memory_is_in_the_context_or_out(agent, reviewer):
    agent.save_all(["Is allergic to <b>peanuts</b>", "Owes the bank 9,000 euros"], kind="fact")

    page = reviewer.open("account-playground", ref(agent)).press("Recall", query="What shall I cook?")

    assert page.all("#included a.said, #included .badge") == ["Is allergic to <b>peanuts</b>", "Vital"]
    assert page.all("#left-out a.said, #left-out .badge") == ["Owes the bank 9,000 euros", "Sensitive"]
    assert "The query touches food" in page.text


def test_the_playground_tells_a_direct_match_from_one_that_a_link_led_to(agent, reviewer):
    bees, invoice = agent.save_all(["keeps bees", "bees cost 40 euros at the market on the corner of the square"])
    paid = agent.save("invoice 4471")
    for other in (invoice, paid):
        ok(agent.commit("link", memory=bees.memory, to=other.memory))

    page = reviewer.open("account-playground", ref(agent)).press("Recall", query="keeps bees")

    told = {item.select_one("a.said").get_text(): item.get_text() for item in page.soup.select("#results li")}
    assert "Also gains from bees cost" in told["keeps bees"]
    assert "Reached from keeps bees by link" in told["invoice 4471"]
    assert not [tag for tag in page.all(".tag") if tag.endswith("0.00")]


def test_a_memory_shows_what_it_is_linked_with(agent, opened):
    bees, invoice, goats = agent.save_all(["keeps bees", "invoice 4471", "keeps goats"])
    ok(agent.commit("link", memory=bees.memory, to=invoice.memory))

    assert [opened(each).all("a.said") for each in (bees, invoice, goats)] == [["invoice 4471"], ["keeps bees"], []]


def test_a_memory_is_pinned_and_unpinned_without_vouching_for_it(agent, reviewer, opened):
    saved = agent.save("Hello", kind="episode", role="assistant", trust="automatic")

    page = opened(saved).press("Pin")

    assert ("Said by Assistant" in page.text, "It was pinned." in page.text) == (True, True)
    assert "Said by the assistant · Pinned" in reviewer.open("account", ref(agent)).text
    assert [agent.read(saved.memory)[name] for name in ("pinned", "trust")] == [True, "automatic"]
    assert "no longer pinned" in page.press("Unpin").text
    assert not agent.read(saved.memory).pinned


def test_an_accounts_time_zone_is_shown_and_set_until_it_is_erased(agent, reviewer):
    agent.save("keeps bees")

    page = reviewer.open("account", ref(agent)).press("Save the time zone", time_zone="Asia/Tokyo")

    assert "Time zone: Asia/Tokyo" in page.text
    assert page.form("Save the time zone")[1]["time_zone"] == ["Asia/Tokyo"]
    assert ok(agent.get("/account")).time_zone == "Asia/Tokyo"
    assert "not a time zone" in page.press("Save the time zone", time_zone="Tokyo").text
    assert "Time zone: UTC" in page.press("Save the time zone", time_zone="").text
    erase(agent, sealed=False)
    assert "erased in the meantime" in page.press("Save the time zone").text
