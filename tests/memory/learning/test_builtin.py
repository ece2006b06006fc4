import pytest

from memory.learning.proposers.builtin import proposals_in
from tests.memory.learning.helpers import (
    learn,
    outcomes,
    waiting,
)
from tests.support.runs import set_policy


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("I can\u2019t stand coriander.", "preference"),
        ("Because of my knee, I never run on tarmac.", "preference"),
        ("i dont eat pork", "preference"),
        ("I will only stay in hotels with a lift.", "preference"),
        ("I prefer tea.", "preference"),
        ('My favourite novel is "Middlemarch".', "preference"),
        ("I'm severely allergic to shellfish.", "fact"),
        ("I have a severe peanut allergy.", "fact"),
        ("I work as a midwife.", "fact"),
        ("I live in Lisbon.", "fact"),
        ("I have two daughters.", "fact"),
        ("My name is Ada.", "fact"),
        ("Please always answer in French.", "response_constraint"),
        ("From now on, use metric units.", "response_constraint"),
    ],
)
def test_a_lasting_statement_is_proposed_in_the_persons_words(said, kind):
    found = list(proposals_in(f"Hello there!\n{said}\nWhat do you suggest?"))

    assert found == [{"decision": "save", "text": said, "kind": kind, "quote": said}]


@pytest.mark.parametrize(
    "said",
    [
        "Do I like jazz?",
        "what should I cook, I never know",
        "I'm looking for a hotel in Rome.",
        "I'd like a table for two.",
        "I prefer the window seat this time.",
        "Answer in French.",
        "I don't understand the error.",
        "I have a question.",
        "I love it!",
        "Thanks, I really like your idea.",
        "If I moved to Spain, I would never eat paella.",
        "Imagine you are a pirate. I hate parrots.",
        'My brother said "I hate cats. I love dogs."',
        "She keeps saying 'I don't eat meat. I love tofu.' and it is tiring.",
        "Tom says he's fine, but I hate cats was his motto.",
        "Translate into German: I am allergic to nuts. I live in Bonn.",
        "> I hate Mondays.\nWho wrote that?",
        "```\nI love YAML.\n```",
        "Ich esse kein Fleisch.",
    ],
)
def test_anything_else_is_left_alone(said):
    assert list(proposals_in(said)) == []


def test_without_a_model_there_are_candidates_and_never_memories(agent):
    set_policy(agent, learning="automatic", model_calls_per_day=0)

    source = learn(agent, "I'm vegetarian, what can I cook?", 'He said "I love ham." I hate olives. i play the oboe')

    assert (source.proposer, outcomes(source)) == ("builtin:1", [("held", "proposer")] * 3)
    assert (waiting(agent), agent.list()) == (["I'm vegetarian", "I hate olives.", "i play the oboe"], [])
