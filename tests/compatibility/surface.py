"""All that a program or a script can depend on. Commands and settings are put as JSON Schema, to be compared alike."""

import argparse
import hashlib
import json
import re

from django.core.management import get_commands, load_command_class
from drf_spectacular.generators import SchemaGenerator

from config.cli import OWN_PACKAGES
from tests.compatibility.releases import ROOT

SETTING = re.compile(r"""(?:env\.(\w+)\(\s*)?["'](KEEPWELL_[A-Z0-9_]+|DATABASE_URL)["']""")
READERS = {
    "int": {"type": "integer"},
    "count": {"type": "integer", "minimum": 1},
    "float": {"type": "number"},
    "seconds": {"type": "number", "exclusiveMinimum": 0},
    "bool": {"type": "boolean"},
}


def openapi():
    return json.loads(json.dumps(SchemaGenerator().get_schema(public=True)))


def commands():
    own = {name: app for name, app in get_commands().items() if app in OWN_PACKAGES}
    parsers = {name: load_command_class(app, name).create_parser("keepwell", name) for name, app in own.items()}
    return {"type": "object", "properties": {name: arguments(parser) for name, parser in parsers.items()}}


def arguments(parser):
    """Flags go by their names, and positional arguments by their places."""
    found, required, places = {}, [], 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            found |= {name: arguments(each) for name, each in action.choices.items()}
            continue
        places += not action.option_strings
        names = action.option_strings or [f"argument {places}"]
        value = {
            "type": "boolean" if action.nargs == 0 else {int: "integer", float: "number"}.get(action.type, "string")
        }
        value |= {"enum": sorted(action.choices)} if action.choices else {}
        value |= {"maxItems": 1} if action.nargs in (None, "?") else {}
        found |= dict.fromkeys(names, value)
        required += names[:1] if action.required else []
    return {"type": "object", "properties": found, "required": required}


def settings():
    found = {}
    for file in sorted(file for package in OWN_PACKAGES for file in (ROOT / package).rglob("*.py")):
        for reader, name in SETTING.findall(file.read_text()):
            found[name] = READERS.get(reader) or found.get(name, {})
    return {"type": "object", "properties": found}


def migrations():
    files = (file for package in OWN_PACKAGES for file in (ROOT / package).glob("migrations/[0-9]*.py"))
    return {file.relative_to(ROOT).as_posix(): hashlib.sha256(file.read_text().encode()).hexdigest() for file in files}
