"""Noting in an operation what its answer said."""

import json

from tests.faults.history import GROWTHS
from tests.faults.requests import name_of
from tests.faults.texts import keeps_conversations


def note_answer(op, status, body):
    op.status, op.code = status, body.get("code")
    receipt = body.get("receipt", body)
    if "outcome" in receipt:
        op.receipt, op.replayed = [receipt["outcome"], receipt["memory"], receipt["revision"]], receipt["replayed"]
        op.mutes = [receipt["mute"]] if "mute" in receipt else op.mutes
    elif op.members:
        results = body["results"] if op.ok else [body] * len(op.members)
        for member, result in zip(op.members, results, strict=True):
            note_answer(member, result.get("status", status), result)
    elif op.ok and op.action not in GROWTHS:
        _note_success(op, body)


def _note_success(op, body):
    match op.action:
        case "erase" | "erase_tenant":
            op.code = body["status"]
        case "learn":
            op.receipt = ["accepted", body["id"], 0]
        case "source":
            op.found = [[body["id"], 0, None]]
        case "plan":
            op.plan, op.partial = body["id"], bool(body["next"])
            op.items = [[each["type"], each["id"], each["text"], each["chosen"]] for each in body["items"]]
        case "mutes":
            op.mutes = [each["id"] for each in body["results"]]
        case "certificate":
            op.code, op.certified = body["status"], body["memories"]
        case "history":
            op.found = [[op.memory, each["revision"], each["text"]] for each in body["results"]]
        case "list" | "get" | "search" | "nearest" | "recall":
            _note_memories(op, body)
        case "start_search":
            op.search = body["id"]
        case "search_results":
            op.code, op.partial = body["status"], body["status"] != "done" or bool(body["not_searched"] or body["next"])
            for each in (each for each in body["results"] if each["record"] == "revision"):
                _note_found(op, each["account"], each["memory"], each["revision"], op.text)
        case "open":
            op.run = body["id"]
        case "context":
            _note_context(op, body)
        case "project" | "turn" | "model_call":
            op.run, op.dropped = op.run or body["run"]["id"], sorted(map(int, body["drop"]))
            if body.get("context"):
                _note_context(op, body["context"])
            elif op.action != "project":
                # The context that the host holds stands, and no new one was made.
                op.partial = True


def _note_found(op, name, *memory):
    if name in (None, name_of(op.account)):
        op.found.append([*memory])
    else:
        op.foreign.append([f"{op.namespace}/{name}", *memory])


def _note_memories(op, body):
    lacks_vectors = op.action == "nearest" and (body["degraded"] or body["freshness"]["unindexed"])
    op.partial = bool(body.get("next") or lacks_vectors)
    for each in body.get("results", [body]):
        _note_found(op, each.get("account"), each["id"], each["revision"], each["text"])
        if each["status"] != "active":
            op.ended.append(each["id"])


def _note_context(op, context):
    """The texts are taken from what the model would read. Only a conversation is judged by parts of a text."""
    op.context, op.partial = context["id"], context["omitted"] > 0
    lines = [line for line in context["text"].splitlines() if line.startswith("- [")]
    for item, line in zip(context["items"], lines, strict=True):
        is_whole = not item.get("excerpt") or keeps_conversations(op.account)
        text = json.loads(line.partition("] ")[2]) if is_whole else None
        _note_found(op, item.get("account"), item["memory"], item["revision"], text)
