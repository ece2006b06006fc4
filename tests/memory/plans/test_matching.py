"""What a plan finds. The people here are fictional."""

import pytest

from memory.models import EarlierVector
from memory.plans import matching
from memory.recall.deadline import Deadline
from tests.memory.helpers import part
from tests.memory.learning.helpers import proposal, propose
from tests.memory.plans.helpers import chosen, item, offered, plan
from tests.support.agents import ok, refused
from tests.support.runs import open_run, set_policy

OTHERS = ["Keeps bees", "Drives a tram", "Loves ramen", "Plays the cello"]


@pytest.mark.parametrize(
    ("about", "sure", "spared"),
    [
        ("Sam", "Sam's birthday is in May", "Samira's birthday is in June"),
        ("sam", "Went to Oslo with Sam", "Wrote to sam.lee@example.org"),
        ("sam", "sam's birthday is in may", "samira's birthday is in june"),
        ("sam@example.org", "Invoices go to sam@example.org", "Invoices go to sam.lee@example.org"),
        ("ACME-CORP", "Worked at Acme Corp", "Worked at Apex Corp"),
        ("everything about my job at Northwind", "Northwind pays on the 25th", "My job at Contoso starts in May"),
        ("Sam Lee", "Sam is moving away", "Sam Patel is moving in"),
        ("olive", "Had lunch with Olive", "Cooks everything in sunflower oil"),
        ("Will", "Will is moving away", "I will never eat olives"),
        ("Mark", "mark is moving away", "Has to mark essays on Sundays"),
        ("MY DIVORCE", "I'm getting divorced.", "Is getting a dog"),
        ("my ex-husband", "my ex wants the house", "My ex-boss wants a chat"),
        ("Ticket 12", "Ticket 12 was about a late parcel", "Ticket 13 was about a late parcel"),
        ("room 7", "Room 7 has a broken heater", "Room 4821 has a broken heater"),
        ("糖尿病", "我有糖尿病", "我喜欢喝茶"),
    ],
)
def test_a_name_or_an_identifier_is_matched_whole(agent, neighbour, about, sure, spared):
    neighbour.save(f"{sure} too")
    agent.save_all([sure, spared, *OTHERS], kind="fact")

    found = plan(agent, about)

    assert chosen(found) == {sure}


def test_an_illness_offers_its_medicine_and_a_topic_all_of_itself(agent):
    health = ["Has type 2 diabetes", "Takes metformin", "Has asthma", "Is allergic to penicillin"]
    agent.save_all([*health, *OTHERS], kind="fact")

    found, whole = plan(agent, "diabetes"), plan(agent, "my health")

    assert (chosen(found), "Takes metformin" in offered(found)) == ({"Has type 2 diabetes"}, True)
    assert offered(found).isdisjoint(OTHERS)
    assert chosen(whole) | offered(whole) == set(health)


def test_the_names_in_what_was_found_lead_to_more(agent):
    agent.save_all(["Sam and I have separated", "Went to Oslo with Sam in 2019", *OTHERS], kind="fact")

    found = plan(agent, "Forget everything about my divorce")

    assert offered(found) == {"Sam and I have separated", "Went to Oslo with Sam in 2019"}
    assert item(found, "Went to Oslo with Sam in 2019").why == "It names Sam, as other items do."


@pytest.mark.parametrize("change", ["supersede", "replace"])
def test_my_old_address_is_the_one_that_no_longer_holds(agent, change):
    agent.save_all(OTHERS, kind="fact")
    agent.save("Had a broken wrist", valid_until="2020-01-01")
    getattr(agent, change)(agent.save("Lives at 12 Mill Lane, Leeds"), "Her address is 3 Quay Street, Leeds")

    found = plan(agent, "my old address")

    assert chosen(found) == {"Lives at 12 Mill Lane, Leeds"}
    assert "holds now" in item(found, "Her address is 3 Quay Street, Leeds").why


@pytest.mark.parametrize("about", ["my ex employer", "my ex-employer", "where I used to work"])
def test_an_earlier_job_may_be_asked_for_in_other_words(agent, about):
    agent.supersede(agent.save("Works at Acme", kind="fact", valid_from="2020-01-01"), "Works at Globex")

    assert chosen(plan(agent, about)) == {"Works at Acme"}


def test_several_subjects_are_each_searched_for(agent):
    agent.save_all(["Sam has the car", "Mark has the keys", *OTHERS], kind="fact")

    assert chosen(plan(agent, "everything about Sam and Mark")) == {"Sam has the car", "Mark has the keys"}
    assert chosen(plan(agent, "keys and locks for bicycles")) == set()


@pytest.mark.parametrize("has_left", [True, False])
def test_a_divorce_takes_only_a_partner_who_has_left(agent, has_left):
    theirs = {"I'm married to Tobias, he's a vet", "Tobias has the car", *["Tobias moved out"] * has_left}
    agent.save_all(["The divorce cost a fortune", "My son Arlo moved out", *theirs, *OTHERS], kind="fact")

    assert chosen(plan(agent, "my divorce")) == {"The divorce cost a fortune", *(theirs if has_left else ())}


@pytest.mark.parametrize(
    ("said", "is_own"),
    [
        ("Got divorced from Sam in 2024", True),
        ("I'm divorcing Sam", True),
        ("My divorce from Sam came through", True),
        ("My sister got divorced from Sam", False),
    ],
)
def test_whom_the_person_divorced_belongs_to_the_divorce(agent, said, is_own):
    theirs = {"Went to Oslo with Sam in 2019", "Sam plays the banjo"}
    agent.save_all([said, *theirs, *OTHERS], kind="fact")

    assert chosen(plan(agent, "my divorce")) == {said, *(theirs if is_own else ())}


def test_every_kind_of_record_is_searched(agent):
    set_policy(agent, learning="shadow")
    agent.save_all(OTHERS)
    agent.replace(agent.save("Emergency contact is Sam"), "Emergency contact is Jo")
    agent.save("Liked the lake", valid_until="2020-01-01", labels=["trip:sam"])
    agent.save("Paid the deposit", metadata={"with": {"people": ["Sam"]}})
    derived = agent.save("Has company", depends_on=[part(agent.save("Shares a flat with Sam"))])
    said = "The weather is foul. Sam snores."
    propose(agent, proposal("Sleeps badly", "Sam snores.", "defer"), messages=[said])
    open_run(agent, "Remind me to ring Sam. What is the time?")

    found = plan(agent, "Sam")

    assert {(each.type, each.text) for each in found["items"] if each.chosen} == {
        ("revision", "Emergency contact is Sam"),
        *(("memory", text) for text in ("Liked the lake", "Paid the deposit", "Shares a flat with Sam", "Has company")),
        ("candidate", "Sleeps badly"),
        ("message", "Sam snores."),
        ("message", "Remind me to ring Sam."),
    }
    assert (item(found, "Has company").id, "derived" in item(found, "Has company").why) == (derived.memory, True)
    assert len(agent.list(status="all")) == len(OTHERS) + 5


def test_the_sure_items_lead_to_what_is_put_in_other_words(agent):
    sure = ["Has type 2 diabetes", "Blood sugar was 210 this morning", "Was told that she is diabetic"]
    agent.save_all([*sure, "Has high blood pressure", "Is allergic to penicillin", *OTHERS], kind="fact")

    found = plan(agent, "diabetes")

    assert chosen(found) == set(sure)
    assert item(found, sure[1]).why == "It is much like other items that are about this."


def test_a_name_is_chosen_only_if_it_belongs_to_the_subject(agent):
    own = ["Sam asked for the divorce", "Sam signed the divorce papers", "Went to Oslo with Sam in 2019"]
    both = ["Told Priya about the divorce", "Arlo is upset by the divorce", "The divorce decides where Arlo lives"]
    bystanders = ["Priya is her dentist", "Her son Arlo plays football"]
    agent.save_all([*own, *both, *bystanders, *OTHERS], kind="fact")

    found = plan(agent, "my divorce")

    assert chosen(found) == {*own, *both}
    assert offered(found) >= set(bystanders)


def test_a_firm_takes_its_people_and_a_person_does_not_take_theirs(agent):
    work = ["Worked at Kestrel Mapping under Glenn", "Her address was bron@kestrelmapping.example"]
    agent.save_all([*work, "Lachlan is married to Noor", *OTHERS], kind="fact")
    agent.save_all(["Ran into Glenn at the shops", "Had lunch with Noor"], kind="episode")

    assert chosen(plan(agent, "Kestrel Mapping")) == {*work, "Ran into Glenn at the shops"}
    assert chosen(plan(agent, "Lachlan")) == {"Lachlan is married to Noor"}


def test_a_sentence_that_goes_on_with_a_pronoun_goes_too(agent):
    open_run(agent, "Sam rang. He wants the piano. They cost so much. How long do eggs keep? It is for a cake.")

    assert chosen(plan(agent, "Sam")) == {"Sam rang.", "He wants the piano.", "They cost so much."}


def test_an_earlier_revision_is_found_by_the_vector_that_it_had(agent, monkeypatch):
    monkeypatch.setattr(matching, "MOST_EMBEDDED", 0)
    kept = agent.replace(agent.replace(agent.save("Checks her blood sugar daily"), "Owns a kayak"), "Owns a canoe")

    found = plan(agent, "diabetes")

    assert (offered(found), found.searched_by_words_only) == ({"Checks her blood sugar daily"}, 0)
    ok(agent.commit("forget_about", plan=found.id, add=[found["items"][0].id]))
    vectors = EarlierVector.objects.filter(memory=kept.memory)
    assert list(vectors.values_list("number", flat=True)) == [2]
    agent.forget(kept.memory)
    assert not vectors.exists()


def test_a_plan_says_how_much_it_could_not_compare_by_meaning(agent, monkeypatch):
    open_run(agent, "I own a kayak. I check my blood sugar daily. I have diabetes.")
    assert plan(agent, "diabetes").searched_by_words_only == 0

    monkeypatch.setattr(matching, "MOST_EMBEDDED", 2)
    found = plan(agent, "diabetes")
    assert "I check my blood sugar daily." in chosen(found) | offered(found)
    assert found.searched_by_words_only == 1
    monkeypatch.setattr(Deadline, "embed", lambda self, query: None)
    found = plan(agent, "diabetes")
    assert (chosen(found), found.searched_by_words_only) == ({"I have diabetes."}, 3)


def test_a_long_plan_comes_in_pages_to_its_own_account_alone(agent, neighbour, outsider):
    texts = [f"Letter {n} from Sam" for n in range(5)]
    agent.save_all(texts)
    neighbour.save("Keeps bees")

    pages = [plan(agent, "Sam", limit=2)]
    while pages[-1].next:
        pages.append(ok(agent.get(f"/forget-plans/{pages[0].id}", cursor=pages[-1].next, limit=2)))

    assert sorted(each.text for page in pages for each in page["items"]) == texts
    assert {(page.total, page.chosen) for page in pages} == {(5, 5)}
    for other in (neighbour, outsider):
        refused(other.get(f"/forget-plans/{pages[0].id}"), 404, "not_found")
        refused(other.commit("forget_about", plan=pages[0].id), 404, "not_found")
    refused(agent.with_key(("read",)).post("/forget-plans", about="Sam"), 403, "forbidden")


@pytest.mark.parametrize("about", ["", "  ", "x" * 2001, 7, None])
def test_a_subject_is_a_short_text(agent, about):
    assert "about" in refused(agent.post("/forget-plans", about=about), 422, "invalid").detail


@pytest.mark.parametrize("about", ["everything", "?!", "forget", "the", "\x00 %s (["])
def test_a_subject_that_names_nothing_chooses_nothing(agent, about):
    agent.save_all([*OTHERS, "Likes the sea"])

    assert chosen(plan(agent, about)) == set()


@pytest.mark.parametrize("about", ["my divorce", "my old address"])
def test_a_town_where_much_else_happened_is_offered_but_not_chosen(agent, about):
    own = {
        "my divorce": ["The divorce hearing was in Leeds", "Signed the divorce papers in Leeds"],
        "my old address": ["My old address was 4 Mill Lane in Leeds"],
    }[about]
    outings = [f"Bought {n} tulips in Leeds" for n in range(2, 27)]
    agent.save_all([*own, *outings, *(f"Ran {n} laps" for n in range(100))], kind="episode")

    found = plan(agent, about)

    assert (chosen(found), offered(found) >= set(outings)) == (set(own), True)
