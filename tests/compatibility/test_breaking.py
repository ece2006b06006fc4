import argparse
from copy import deepcopy

import pytest

from tests.compatibility import breaking, surface

GONE = object()
TEXT, NUMBER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def shape(*required, **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


def refer(name):
    return {"$ref": f"#/components/{name}"}


def content(schema):
    return {"content": {"application/json": {"schema": schema}}}


API = {
    "paths": {
        "/notes": {
            "post": {
                "operationId": "add",
                "security": [{"key": []}],
                "parameters": [{"in": "query", "name": "limit", "schema": NUMBER | {"maximum": 10, "default": 5}}],
                "requestBody": content({"oneOf": [refer("Save"), refer("Forget")]}),
                "responses": {"200": content(refer("Note")), "404": {}},
            }
        }
    },
    "components": {
        "Save": shape(
            "action",
            action=TEXT | {"const": "save"},
            text=TEXT | {"minLength": 1, "maxLength": 100},
            kind={"anyOf": [TEXT | {"enum": ["fact", "episode"]}, NULL]},
            labels={"type": "array", "items": TEXT},
        ),
        "Forget": shape("action", action=TEXT | {"const": "forget"}),
        "Note": shape(
            "id",
            id=TEXT,
            status=TEXT | {"enum": ["active", "faded"]},
            uses={"type": ["integer", "null"]},
            parts={"type": "array", "items": refer("Note")},
        ),
    },
}
POST = "paths /notes post"
LIMIT, SAVE, NOTE = f"{POST} parameters 0", "components Save properties", "components Note properties"


def changed(place, value):
    new = parent = deepcopy(API)
    *steps, last = (int(step) if step in "012" else step for step in place.split())
    for step in steps:
        parent = parent[step]
    if value is GONE:
        del parent[last]
    elif isinstance(parent, list):
        parent.insert(last, value)
    else:
        parent[last] = value
    return new


@pytest.mark.parametrize(
    ("place", "value", "told"),
    [
        ("paths /notes", GONE, ": removed"),
        (POST, GONE, ": removed"),
        (f"{POST} operationId", "create", ": its operationId changed"),
        (f"{POST} security", [{"token": []}], ": a way to authenticate was removed"),
        (LIMIT, GONE, " query:limit: removed"),
        (f"{LIMIT} required", True, " query:limit: newly required"),
        (LIMIT, {"in": "header", "name": "Key", "schema": TEXT, "required": True}, " header:Key: newly required"),
        (f"{LIMIT} schema maximum", 9, " query:limit: maximum narrowed"),
        (f"{LIMIT} schema minimum", 1, " query:limit: minimum narrowed"),
        (f"{LIMIT} schema default", 6, " query:limit: its default changed"),
        (f"{LIMIT} schema type", "string", " query:limit: its type changed"),
        (f"{POST} requestBody required", True, " body: newly required"),
        (f"{POST} requestBody", GONE, " body: application/json removed"),
        (
            f"{POST} requestBody content application/json schema oneOf 1",
            GONE,
            " body action: the value 'forget' removed",
        ),
        (f"{SAVE} text", GONE, " body text: removed"),
        (f"{SAVE} text maxLength", 99, " body text: maxLength narrowed"),
        (f"{SAVE} text minLength", 2, " body text: minLength narrowed"),
        (f"{SAVE} text pattern", "^a", " body text: pattern narrowed"),
        (f"{SAVE} text enum", ["a"], " body text: enum narrowed"),
        (f"{SAVE} kind anyOf 0 enum 1", GONE, " body kind: the value 'episode' removed"),
        (f"{SAVE} kind anyOf 1", GONE, " body kind: its type changed"),
        (f"{SAVE} labels items", NUMBER, " body labels[]: its type changed"),
        ("components Save required 0", "text", " body text: newly required"),
        ("components Save additionalProperties", False, " body: additionalProperties narrowed"),
        (f"{POST} responses 200", GONE, " 200: removed"),
        (f"{NOTE} id", GONE, " 200 id: removed"),
        (f"{NOTE} id", NUMBER, " 200 id: its type changed"),
        (f"{NOTE} id", {"anyOf": [TEXT, NULL]}, " 200 id: its type changed"),
        (f"{NOTE} uses type", ["number", "null"], " 200 uses: its type changed"),
        (f"{NOTE} status enum 0", GONE, " 200 status: the value 'active' removed"),
        ("components Note required 0", GONE, " 200 id: no longer always there"),
    ],
)
def test_a_breaking_change_is_named(place, value, told):
    assert breaking.in_api(API, changed(place, value)) == [f"POST /notes{told}"]


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("paths /other", API["paths"]["/notes"]),
        (f"{POST} description", "Reworded"),
        (f"{POST} security 0", {"token": []}),
        (LIMIT, {"in": "query", "name": "cursor", "schema": TEXT}),
        (f"{LIMIT} schema maximum", 11),
        (f"{LIMIT} schema type", "number"),
        (f"{POST} requestBody content application/json schema oneOf 0", shape("to", to=TEXT)),
        (f"{SAVE} thread", TEXT),
        (f"{SAVE} text maxLength", GONE),
        (f"{SAVE} labels items", {"anyOf": [TEXT, NUMBER]}),
        (f"{SAVE} kind anyOf 0 enum 0", "summary"),
        ("components Save required 0", GONE),
        (f"{POST} responses 404", GONE),
        (f"{POST} responses 429", {}),
        (f"{POST} responses 200", content(API["components"]["Note"])),
        (f"{NOTE} score", NUMBER),
        (f"{NOTE} uses", NUMBER),
        (f"{NOTE} status enum 0", "stale"),
        ("components Note required 0", "status"),
    ],
)
def test_an_addition_passes(place, value):
    assert breaking.in_api(API, changed(place, value)) == []


def command(**changes):
    parser = argparse.ArgumentParser()
    create = parser.add_subparsers().add_parser(changes.pop("verb", "create"))
    for name, options in (
        {"file": {}, "--json": {"action": "store_true"}, "--as": {"choices": "ab"}} | changes
    ).items():
        if options is not GONE:
            create.add_argument(name, **options)
    return surface.arguments(parser)


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"verb": "make"}, ["create: removed"]),
        ({"--json": GONE}, ["create --json: removed"]),
        ({"--json": {}}, ["create --json: its type changed"]),
        ({"--as": {"choices": "a"}}, ["create --as: the value 'b' removed"]),
        ({"--name": {"required": True}}, ["create --name: newly required"]),
        ({"folder": {}}, ["create argument 2: newly required"]),
        ({"file": GONE, "path": {"nargs": "+"}, "--name": {}, "--as": {"choices": "abc"}}, []),
    ],
)
def test_commands_are_compared_by_what_a_script_can_type(changes, told):
    assert breaking.in_input(command(), command(**changes)) == told


def test_settings_are_compared_by_name_and_type():
    now = surface.settings()
    assert now["properties"]["KEEPWELL_WEB_THREADS"] == {"type": "integer", "minimum": 1}
    was = {"type": "object", "properties": {"KEEPWELL_HOME": {}, "KEEPWELL_OLD": {}, "KEEPWELL_WEB_THREADS": NUMBER}}

    assert breaking.in_input(was, now) == ["KEEPWELL_OLD: removed", "KEEPWELL_WEB_THREADS: minimum narrowed"]
