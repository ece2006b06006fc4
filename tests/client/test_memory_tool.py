"""Anthropic's memory tool, with Keepwell behind it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keepwell_client import Part
from keepwell_client.adapters.memory_lines import Line, commits_for, lines_of, text_of

from tests.client.chats import result_of, results_in, seen_in
from tests.client.frameworks import ClaudeApp
from tests.client.test_adapters import among
from tests.support.model_server import Reply, calls

PATH = "/memories/user.md"
NOTES = "# Ada\n\n- Lives in Berlin\n  - Likes jazz\n"


@pytest.fixture
def app(kw, model):
    return ClaudeApp(kw, model)


def do(command, path=PATH, **arguments):
    return calls("memory", command=command, path=path, **arguments)


def told(app, *commands, **options):
    """The result of each command, as the model got it."""
    app.say("Hello", *commands, **options)
    return [results_in(request)[-1] for request in app.model.requests[-len(commands) :]]


def held(kw):
    return {memory.text: memory for memory in kw.list_memories("ada")}


def test_remember_use_correct_forget(kw, app, model):
    app.say("I live in Berlin, and like jazz.", do("create", file_text=NOTES), "Berlin, noted.")
    assert {text: memory.trust for text, memory in held(kw).items()} == dict.fromkeys(
        ["Ada", "Lives in Berlin", "Likes jazz"], "automatic"
    )
    listing, view = told(app, do("view", "/memories"), do("view"))
    assert listing.endswith(f"{len(NOTES)}\t{PATH}")
    assert view == "     1\t# Ada\n     2\t\n     3\t- Lives in Berlin\n     4\t  - Likes jazz"

    app.say("No, Lisbon.", do("str_replace", old_str="Berlin", new_str="Lisbon"), "Lisbon, then.")
    assert (among("Berlin Lisbon", model), held(kw)["Lives in Lisbon"].revision) == (["Lisbon"], 2)

    kw.change_namespace(learning="automatic")
    app.say("I live in Lisbon. Take it off.", do("view"), do("str_replace", old_str="- Lives in Lisbon\n", new_str=""))
    assert {source.status for source in kw.list_sources("ada")} == {"skipped"}
    told(app, do("view"))

    assert (among("Berlin Lisbon jazz", model), list(held(kw))) == (["jazz"], ["Ada", "Likes jazz"])
    assert {"type": "memory_20250818", "name": "memory"} in model.requests[-1]["tools"]


def test_a_forget_from_outside_leaves_the_file_and_the_model_cannot_undo_it(kw, app, model):
    told(app, do("create", file_text=NOTES), do("view"))
    assert "Berlin" in seen_in(model.requests[-1])
    kw.forget("ada", held(kw)["Lives in Berlin"].id)

    again, _ = told(app, do("insert", insert_line=0, insert_text="* lives in Berlin\nPlays chess\n"), do("view"))

    assert (json.loads(again)["lines_refused"], "value_forgotten" in again) == (1, True)
    assert among("Berlin chess jazz", model) == ["chess", "jazz"]


@pytest.mark.parametrize("rest", ["Likes jazz.", "Works at the hospital in Lisbon."])
def test_words_that_are_taken_out_of_a_line_are_in_no_revision(kw, app, rest):
    told(app, do("create", file_text=f"Keeps bees. {rest}"), do("str_replace", old_str="Keeps bees. "))

    (memory,) = kw.list_memories("ada", status=["all"])
    assert [each.text for each in kw.list_revisions("ada", memory.id)] == [rest]


def test_a_line_stays_if_the_rest_of_it_cannot_be_saved_again(kw, app):
    rest = "Plays the cello daily. Works at the hospital in Lisbon."
    told(app, do("create", file_text=f"Keeps many bees. {rest}"), do("str_replace", old_str="Keeps many bees. "))

    again, renamed = told(
        app,
        do("str_replace", old_str="Plays the cello daily. "),
        calls("memory", command="rename", old_path=PATH, new_path="/memories/ada.md"),
    )

    assert (json.loads(again)["outcome"], "Remove the whole line" in again) == ("refused", True)
    assert (json.loads(renamed)["lines"], list(held(kw))) == (1, [rest])


def test_a_line_that_the_person_vouched_for_is_not_the_models_to_change(kw, app):
    told(app, do("create", file_text=NOTES))
    kw.replace("ada", held(kw)["Likes jazz"].id, 1, "Likes bebop")

    *refused, renamed = told(
        app,
        do("str_replace", old_str="bebop", new_str="polka"),
        do("delete"),
        calls("memory", command="rename", old_path=PATH, new_path="/memories/people/ada.md"),
    )

    assert ["vouched" in each for each in refused] == [True, True]
    assert json.loads(renamed)["lines"] == 3
    assert {memory.trust for memory in held(kw).values() if "bebop" in memory.text} == {"explicit"}
    assert held(kw)["Lives in Berlin"].trust == "automatic"


def test_deleting_a_folder_forgets_its_files_and_no_others(kw, app):
    files = {"/memories/a/1.md": "One", "/memories/a/b/2.md": "Two", "/memories/ab.md": "Three"}

    told(app, *(do("create", path, file_text=text) for path, text in files.items()), do("delete", "/memories/a/"))

    assert list(held(kw)) == ["Three"]


def test_mistakes_change_nothing_and_go_back_to_the_model(kw, app, model):
    told(app, do("create", file_text=NOTES))
    mistakes = [
        *(
            do("create", path, file_text="x")
            for path in ("/etc/x", "/memories/../x", "/memories2/x", PATH, f"{PATH}/x", 7)
        ),
        *(do("create", "/memories/new", file_text=text) for text in (" \n", None, "x\n" * 501)),
        *(do("str_replace", old_str=text, new_str="x") for text in ("", "i", "absent")),
        *(do("insert", insert_line=line, insert_text="x") for line in (-1, 5, "1")),
        *(do("view", view_range=[1]), do("view", "/memories/none"), do("delete", "/memories"), do("shred")),
    ]

    app.say("Hello", Reply(calls=[call for mistake in mistakes for call in mistake.calls]))

    assert [json.loads(each)["error"] for each in results_in(model.requests[-1])[1:]] == ["invalid"] * len(mistakes)
    assert [memory.revision for memory in held(kw).values()] == [1, 1, 1]


def test_the_files_obey_the_account_the_labels_and_the_persons_switch(kw, app, model):
    told(app, do("create", file_text=NOTES))
    assert "no such file" in told(app, do("view"), account="bob")[0]
    assert "no such file" in told(ClaudeApp(kw, model, read_labels=["work"]), do("view"))[0]

    app.say(
        "Hello", lambda request: kw.change_account("ada", memory=False) and do("create", "/memories/x", file_text="x")
    )

    assert ("Memory is off" in result_of(model.requests[-1])["detail"], "x" in held(kw)) == (True, False)


@settings(deadline=None, max_examples=100, database=None)
@given(st.lists(st.lists(st.sampled_from(["a", "b", "- a", "a b", "", "  c", "# d", "-"]), max_size=6), max_size=5))
def test_any_edit_reads_back_as_it_was_written(versions):
    stored, made = {}, 0
    for rows in versions:
        wanted = lines_of("\n".join(rows), PATH)
        for commit in commits_for(sorted(stored.values(), key=lambda line: line.order), wanted, []):
            was, made = stored.pop(commit.get("memory"), None), made + 1
            if commit["action"] != "forget":
                part = Part(memory=str(made), revision=1)
                stored[part.memory] = Line(text=commit.get("text") or was.text, part=part, **commit["metadata"])

        assert text_of(sorted(stored.values(), key=lambda line: line.order)).rstrip() == "\n".join(rows).rstrip()
