import io

import pytest

from integrations.imports.choosing import choose
from integrations.imports.dates import Dates
from integrations.imports.entries import Raw
from integrations.imports.files import files_at
from integrations.imports.formats import FORMATS
from integrations.imports.formats.text import PIECE_CHARACTERS
from memory.base.errors import Invalid
from tests.integrations.import_files import ADA, held
from tests.support.agents import ok


def read(text, format="markdown"):
    """A note that is left out shows as None."""
    entries = FORMATS[format].read(io.StringIO(text, newline=""), Dates())
    return [dict(each.cells)["text"] if isinstance(each, Raw) else None for each in entries]


@pytest.mark.parametrize(
    ("markdown", "notes"),
    [
        ("# Memory\n\n- Keeps bees\n* Prefers tea,\n  never coffee\n", ["Keeps bees", "Prefers tea, never coffee"]),
        ("# Sam\n## Allergies\n1. Nuts\n## Work\nA nurse.", ["Sam: Allergies: Nuts", "Sam: Work: A nurse."]),
        ("- Pets:\n  - Luna\n    - Is deaf\n  - Rex\n- Cycles", ["Pets: Luna: Is deaf", "Pets: Rex", "Cycles"]),
        ("Dislikes:\n- Jazz\n\nCycles", ["Dislikes: Jazz", "Cycles"]),
        ("| Name | Role |\n|-|-|\n| Sam | Boss |\n| Kim | |", ["Name: Sam; Role: Boss", "Name: Kim"]),
        ("Tests with:\n```sh\n# all\nmake test\n```", ["Tests with:\n# all\nmake test"]),
        ("- Builds with\n  ```\n  make\n  ```\n## Work\n```\n- ls\n```", ["Builds with\nmake", None]),
        (
            "```\n[2025-01-02] - Keeps bees\n[2025-01-03] - Rows\n```",
            ["[2025-01-02] - Keeps bees", "[2025-01-03] - Rows"],
        ),
        ("**Work**\nRuns a depot.\n\n*Lately*\n\nHires.", ["Work: Runs a depot.", "Work: Lately: Hires."]),
        ("**No tabs.**\n\nCycles\n\n**No emoji**", ["No tabs.", "Cycles", "No emoji"]),
        (
            "- **Shop:** [Hive](https://hive.example) `a*b` __init__.py",
            ["Shop: Hive (https://hive.example) a*b __init__.py"],
        ),
        ("<!-- Smokes\n\n- Drinks -->\n- Cycles <!-- rarely -->\n-\n", ["Cycles"]),
        ("- ~~Smokes~~ (quit)\n- Lives in ~~Tartu~~ Graz\n- ~~Cats~~\n  - Tom", [None, "Lives in Graz", None]),
        ("## Archived\n- Smokes\n### Old\n- Drinks\n## Now\n- Runs", [None, None, "Now: Runs"]),
        ("---\nname: Sam\ndescription: a: b: c\n---\nLikes tea", ["Sam: Likes tea"]),
        ("---\n- Keeps bees\n---\n- Cycles", ["Keeps bees", "Cycles"]),
        ("> Keeps bees\r\n\r\nName: Ada\r\nAge: 36", ["Keeps bees", "Name: Ada", "Age: 36"]),
    ],
)
def test_markdown_is_divided_into_notes_that_stand_alone(markdown, notes):
    assert read(markdown) == notes


@pytest.mark.parametrize("format", ["markdown", "text"])
@pytest.mark.parametrize(
    ("text", "notes"),
    [
        (
            "Q: Base?\nA: No.\nQ: Lid?\nA: Yes.\nOn top.\n\nCycles",
            ["Q: Base? A: No.", "Q: Lid? A: Yes.\nOn top.", "Cycles"],
        ),
        ("Is it safe?\n\nNo.\n\nCycles", ["Is it safe? No.", "Cycles"]),
        ("Q: It leaks\n\nA: Is it shut?", ["Q: It leaks A: Is it shut?"]),
        ("Q: Base? A: No.\n\nCycles", ["Q: Base? A: No.", "Cycles"]),
        ("洗えますか？\nいいえ。", ["洗えますか？ いいえ。"]),
        ("- Q: Base?\n- A: No.\n- Moving?\n- Cycles", ["Q: Base? A: No.", "Moving?", "Cycles"]),
        ("To reset:\n1. Hold it.\n2. Wait.\n\nCycles", ["To reset: 1. Hold it.\n2. Wait.", "Cycles"]),
        ("1. Keeps bees\n2. Cycles", ["Keeps bees", "Cycles"]),
        ("They go to the original\npayment method.", ["They go to the original payment method."]),
        ("keeps bees\nlikes tea", ["keeps bees", "likes tea"]),
        ("Keeps bees\niPhone user\nage: 36", ["Keeps bees", "iPhone user", "age: 36"]),
    ],
)
def test_lines_that_need_each_other_are_one_note(text, notes, format):
    assert read(text, format) == notes


@pytest.mark.parametrize(
    ("markdown", "notes"),
    [
        ("**Milk?**\nNo.\n\nQ: Lid?\nA: Yes.", ["Milk? No.", "Q: Lid? A: Yes."]),
        ("Milk?\n~~Yes~~\n**No**", ["Milk? No", None]),
        ("Milk?\n\n~~Yes~~\n\nCycles", ["Milk?", None, "Cycles"]),
        ("Q: Parts?\nA: These:\n- Lid", ["Q: Parts? A: These: Lid"]),
        ("**Work**\n\nHires.\nFires.\n\nCycles", ["Work: Hires.", "Work: Fires.", "Cycles"]),
        ("**Pets**\n- Luna\n\nCycles", ["Pets: Luna", "Cycles"]),
        ("**Archived**\n\nSmokes\n\nDrinks", [None, None]),
        ("# Memory\n1. Keeps bees\n2. Cycles", ["Keeps bees", "Cycles"]),
        ("# Reset\n3. Hold\n   - The lid\n4. ~~Shake~~\n5. Wait", [None, "Reset: 3. Hold\n  - The lid\n5. Wait"]),
        ("# Reset\n1. Hold\n   1. Lid\n   2. Base\n1. Wait", ["Reset: 1. Hold\n  1. Lid\n  2. Base\n2. Wait"]),
        ("# Archived\n1. Hold\n2. Wait", [None, None]),
        (
            "<table><tr><th>Plan</th><th>Price</th></tr>\n<tr><td>A &amp; B</td>\n<td>£29</td></tr></table>",
            ["Plan: A & B; Price: £29"],
        ),
        ("<table><tr><td>Care<td>£29<br>a year</table>", ["Care; £29 a year"]),
        ("<ul><li>Tea</li><li>Bees</li></ul>", ["Tea", "Bees"]),
        ("[![build](b.svg)](https://ci.example) ![logo](l.png)\n# Contents\n1. [A](#a)\n   - [B](#b)\n2. [C](#c)", []),
        ("See\n[refunds](#r)\nfor more.", ["See refunds (#r) for more."]),
        ("!!! note\n    Shut at 5.\n\n!!! tip\n\n    Call.\n\n> [!NOTE]\n> Ask.", ["Shut at 5.", "Call.", "Ask."]),
        ('!!! warning "Hot"\n\n!!! Allergic to nuts', ["Hot", "!!! Allergic to nuts"]),
    ],
)
def test_a_handbook_keeps_its_structure_and_loses_its_decoration(markdown, notes):
    assert read(markdown) == notes


@pytest.mark.parametrize("format", ["markdown", "text"])
def test_each_step_of_a_long_procedure_keeps_its_number(format):
    steps = [f"{n}. Turn screw {n} until it holds." for n in range(1, 121)]

    assert read("\n".join(["To mount:", *steps]), format) == [f"To mount: {step}" for step in steps]


@pytest.mark.parametrize(
    ("format", "above", "start"), [("markdown", "# Terms\n", "Terms: "), ("text", "", ""), ("text", "Why?\n", "Why? ")]
)
def test_a_long_paragraph_is_divided_between_sentences(format, above, start):
    paragraph = " ".join(f"Clause {n} lets Dr. Lee inspect the goods." for n in range(200))

    notes = read(above + paragraph, format)

    assert all(note.startswith(f"{start}Clause") and len(note) <= len(start) + PIECE_CHARACTERS for note in notes)
    assert " ".join(note.removeprefix(start) for note in notes) == paragraph


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_what_was_forgotten_does_not_return_as_a_step_or_an_answer(agent, bring, name):
    agent.forget(agent.save("Keeps bees").memory)

    done = bring(agent, "Daily:\n1. Rows\n2. Keeps bees\n\nQ: Hobby?\nA: Keeps bees", *ADA, name=name)

    assert done.counts == {"skipped": 2}


def test_a_forgotten_answer_stays_out_under_another_question(agent, bring):
    bring(agent, "# FAQ\nIs the base washable?\nAbsolutely never, sorry.", *ADA, name="a.md")
    agent.forget(held(agent)[0].id)

    done = bring(agent, "# FAQ\nIs milk allowed?\nAbsolutely never, sorry.", *ADA, name="a.md")

    assert done.counts == {"skipped": 1}


def test_markdown_that_the_parser_would_cut_is_refused():
    with pytest.raises(Invalid, match="nested deeper"):
        read("".join(f"{'  ' * n}- a\n" for n in range(60)))


def test_plain_text_has_a_memory_on_each_line_unless_it_was_wrapped():
    text = "keeps bees\r\n• Uses *args\n-----\nHas been running the depot on the edge of\nTartu since May.\n\nCycles"

    assert read(text, "text") == [
        "keeps bees",
        "Uses *args",
        "Has been running the depot on the edge of Tartu since May.",
        "Cycles",
    ]


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("MEMORY.md", "# Notes\n\n- Bees\n\n| File | Content |\n|-|-|\n| a.md | Routes |\n", "markdown"),
        ("MEMORY.md", "| File | Content |\n|-|-|\n| a.md | Routes |\n", "markdown"),
        ("MEMORY.md", "Memory\n======\nKeeps bees\n", "markdown"),
        ("MEMORY.md", "[Bees](bees.md)\n", "markdown"),
        ("MEMORY", "# Memory\n\nKeeps bees\n", "markdown"),
        ("saved.txt", "Memory\nPrefers tea, never coffee\n", "text"),
        ("saved.txt", "[2025-01-02] Keeps bees\n", "text"),
        ("saved.txt", "Works on design, content, and sales\nKeeps bees\n", "text"),
        ("rows.dat", 'content|source\n"Pets:\n- Luna"|chat\n', "csv"),
        ("rows.md", "# Export\n\n| memory | user_id |\n|-|-|\n| Keeps bees | ada |\n", "csv"),
        ("rows.txt", "memory\tuser_id\n- Keeps bees\tada\n", "csv"),
        ("rows.txt", "text\nKeeps bees\n", "csv"),
        ("rows.txt", '{"text": "Keeps bees"}\n', "mem0"),
        ("rows.json", '{"results": [{"memory": "Bees"}], "relations": [{"source": "a"}]}', "mem0"),
    ],
)
def test_notes_are_told_from_rows(tmp_path, name, text, format):
    (tmp_path / name).write_text(text)

    assert choose(files_at(tmp_path / name, None), None, "utf-8", None)[0].name == format


def test_notes_come_in_once_as_automatic_facts_with_their_front_matter(agent, bring):
    file = "---\ntags: [home]\ncreated: 2024-03-01\n---\n# Notes\n- Keeps bees\n## Drinks\n- Tea\n"

    assert bring(agent, file, *ADA, "--dry-run", name="a.md").counts == {"added": 2}
    assert bring(agent, file, *ADA, name="a.md").counts == {"added": 2}
    assert bring(agent, file, *ADA, name="b.md").counts == {"already there": 2}
    assert bring(agent, "---\nstatus: archived\n---\n- Smokes", *ADA, name="c.md").counts == {"skipped": 1}

    assert [(each.text, each.trust, each.labels, each.observed_at[:10]) for each in held(agent)] == [
        ("Keeps bees", "automatic", ["home"], "2024-03-01"),
        ("Drinks: Tea", "automatic", ["home"], "2024-03-01"),
    ]


def test_what_was_forgotten_corrected_or_muted_does_not_return_under_a_heading(agent, neighbour, bring):
    file = "## Life\n- Keeps bees\n- Keeps bees\n  - Has six hives\n- Is tall. Keeps bees.\n- Lives in Tartu\n"
    file += "- My divorce is in May\n- Cycles to work"
    agent.forget(agent.save("Keeps bees").memory)
    agent.replace(agent.save("Lives in Tartu"), "Lives in Graz")
    plan = ok(agent.post("/forget-plans", about="my divorce"))
    ok(agent.commit("forget_about", plan=plan.id, mute=True, about="my divorce"))

    assert bring(agent, file, *ADA, name="a.md").counts == {"added": 1, "skipped": 5}
    assert bring(agent, file, "--account", "bob", name="a.md").counts == {"added": 6}

    assert agent.list() == ["Lives in Graz", "Life: Cycles to work"]


def test_a_forgotten_note_does_not_return_when_its_heading_changes(agent, bring):
    bring(agent, "## Hobbies\n- Keeps bees\n- Rows on Sundays", *ADA, name="a.md")
    agent.forget(held(agent)[0].id)

    done = bring(agent, "- Keeps bees.\n## Pastimes\n- Keeps bees\n- Plays chess", *ADA, name="a.md")

    assert done.counts == {"added": 1, "skipped": 2}
    assert agent.list() == ["Hobbies: Rows on Sundays", "Pastimes: Plays chess"]
    assert bring(agent, "text\nKeeps bees", *ADA, name="a.csv").counts == {"skipped": 1}
    assert agent.commit("save", text="Keeps bees", trust="automatic").status_code == 409


def test_a_bullet_whose_only_child_is_struck_out_is_kept(agent, bring):
    done = bring(agent, "- Lives in Berlin\n  - ~~moving to Lisbon~~", *ADA, name="a.md")

    assert (done.counts, agent.list()) == ({"added": 1, "skipped": 1}, ["Lives in Berlin"])
