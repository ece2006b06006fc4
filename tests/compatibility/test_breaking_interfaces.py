"""The comparer, on the Python client, MCP's tools and the answers at each door."""

from dataclasses import make_dataclass
from typing import Literal, TypedDict, Unpack

import pytest

from tests.compatibility import breaking
from tests.compatibility.client_surface import describe

SAVE = "def save(self, text: str, limit: int = 5, *, kind: Literal['a', 'b'] = 'a', **more: Unpack[More]) -> str: ..."


def client(method=SAVE, **options):
    more = TypedDict("More", options or {"thread": str}, total=False)
    names = {"__name__": __name__, "Literal": Literal, "Unpack": Unpack, "More": more}
    exec(f"class Client:\n    {method}", names)
    return describe({"Client": names["Client"]}, {})


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("save", "store", ["save: removed"]),
        ("def", "async def", ["save: its type changed"]),
        ("-> str", "-> str | None", ["save result: its type changed"]),
        ("text: str", "text: int", ["save text: its type changed"]),
        ("kind", "sort", ["save kind: removed"]),
        ("= 5", "= 6", ["save limit: its default changed"]),
        (" = 5", "", ["save limit: its default changed", "save limit: newly required"]),
        ("'a', 'b'", "'a'", ["save kind: the value 'b' removed"]),
        ("*, ", "*, key: str, ", ["save key: newly required"]),
        ("limit: int = 5, *", "*, limit: int = 5", ["save argument 2: removed"]),
        ("limit", "page: int = 1, limit", ["save argument 2: the value 'limit' removed"]),
        (
            "str, limit",
            "str, /, limit",
            ["save text: removed", "save argument 1: its type changed", "save argument 1: newly required"],
        ),
        ("*, ", "page: int = 1, *, key: str = '', ", []),
        ("*, ", "", []),
        ("text: str", "text: str | None = None", []),
        ("'a', 'b'", "'a', 'b', 'c'", []),
        ("...", "...\n    def load(self, id: str) -> str: ...", []),
    ],
)
def test_a_method_is_compared_by_how_it_can_be_called(old, new, told):
    assert breaking.in_client(client(), client(SAVE.replace(old, new))) == [f"Client {each}" for each in told]


def test_a_frameworks_hook_is_held_only_to_how_it_is_made():
    def hook(**members):
        base = make_dataclass("AbstractCapability", [("id", str)])
        return describe({"Hook": type("Hook", (base,), members)}, {})

    old = hook(__init__=lambda self, account: None, wrap_run=lambda self: None)

    assert breaking.in_client(old, hook(__init__=lambda self, account: None)) == []
    assert "Hook __init__ account: removed" in breaking.in_client(old, hook(__init__=lambda self: None))


def test_options_in_a_typed_dictionary_count_as_parameters():
    assert breaking.in_client(client(), client(thread=str, label=str)) == []
    assert breaking.in_client(client(), client(topic=str)) == ["Client save thread: removed"]


@pytest.mark.parametrize(
    ("name", "fields", "told"),
    [
        ("Note", {"id": str, "labels": list[str], "score": float}, []),
        ("Memo", {"id": str, "labels": list[str]}, ["Note: removed"]),
        ("Note", {"labels": list[str]}, ["Note id: removed"]),
        ("Note", {"id": str | None, "labels": list[str]}, ["Note id: its type changed"]),
        ("Note", {"id": str, "labels": list[int]}, ["Note labels [0]: its type changed"]),
    ],
)
def test_a_result_keeps_its_name_and_its_fields(name, fields, told):
    def result(name, fields):
        return describe({name: make_dataclass(name, fields.items())}, {})

    assert breaking.in_client(result("Note", {"id": str, "labels": list[str]}), result(name, fields)) == told


def test_an_error_is_still_caught_by_what_caught_it():
    refused = type("Refused", (Exception,), {})
    gone, orphan = type("Gone", (refused,), {}), type("Gone", (Exception,), {})

    def errors(cls, raised):
        return describe({"Refused": refused, "Gone": cls}, {"gone": raised})

    assert breaking.in_client(errors(gone, refused), errors(gone, gone)) == []
    assert breaking.in_client(errors(gone, gone), errors(gone, refused)) == ["the error for gone is a Gone: removed"]
    assert breaking.in_client(errors(gone, refused), errors(orphan, refused)) == ["Gone is a Refused: removed"]


def test_a_tool_may_only_gain_optional_arguments():
    search = {"type": "object", "properties": {"query": {"type": "string"}}}
    wider = search | {"properties": search["properties"] | {"limit": {"type": "integer"}}}

    assert breaking.in_tools({"search": search}, {"search": wider, "list": {}}) == []
    assert breaking.in_tools({"search": search}, {"find": search}) == ["search: removed"]
    assert breaking.in_tools({"search": search}, {"search": wider | {"required": ["limit"]}}) == [
        "search limit: newly required"
    ]


ANSWER = {"status": 200, "at": "2026-01-01T00:00:00Z", "next": None, "results": [{"id": "a", "uses": 1}]}


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"count": 1, "next": "page 2", "at": "2027-02-02T10:00:00.5+00:00"}, []),
        ({"results": [{"id": "b", "uses": 2, "score": 0.5}, {}]}, []),
        ({"status": 400}, ["status: the value 200 removed"]),
        ({"at": "1 January"}, ["at: its format changed"]),
        ({"results": []}, ["results 0: removed"]),
        ({"results": {"0": {"id": "a", "uses": 1}}}, ["results: its type changed"]),
        ({"results": [{"key": "a", "uses": 1}]}, ["results 0 id: removed"]),
        ({"results": [{"id": None, "uses": 1}]}, ["results 0 id: its type changed"]),
        ({"results": [{"id": "a", "uses": True}]}, ["results 0 uses: its type changed"]),
    ],
)
def test_an_answer_keeps_its_verdict_and_every_field_with_its_type(change, told):
    assert breaking.in_answers(ANSWER, ANSWER | change) == told


def test_a_text_may_get_fewer_topics_but_still_in_a_list():
    assert breaking.in_answers({"topics": ["food", "health"]}, {"topics": []}) == []
    assert breaking.in_answers({"topics": ["food"]}, {"topics": "food"}) == ["topics: its type changed"]


def test_a_field_that_was_null_must_still_be_there():
    assert breaking.in_answers({"next": None}, {}) == ["next: removed"]
