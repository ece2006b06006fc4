"""What the scripted language model proposes."""

import json
import re

from tests.faults.texts import CHANGED, LEARNED, STATED, alias, marks

STATEMENT = re.compile(rf"(?:{CHANGED} (\w+) )?{STATED} ([^.]+)\.")


def proposals_for(request):
    if len(request["messages"]) == 1:
        # Keepwell sends filler without its instructions, to see whether long prompts are cut.
        return []
    shown = json.loads(request["messages"][-1]["content"])
    ids = {alias(mark): each["id"] for each in shown["memories"] for mark in marks(each["text"])}
    said = [each if isinstance(each, str) else each["text"] for each in shown["messages"]]
    return [{"decision": "save", "kind": "fact", **proposal} for text in said for proposal in _found_in(text, ids)]


def _found_in(text, ids):
    """A text without sentences is taken whole. A conversation's statements are reworded, and its asides left."""
    if "." not in text:
        yield {"text": text, "quote": text}
    for found in STATEMENT.finditer(text):
        yield {"text": f"{LEARNED} {found[2]}", "quote": found[0], "replaces": ids.get(found[1])}
