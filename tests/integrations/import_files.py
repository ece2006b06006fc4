"""Fictional files in the shapes that other products export."""

import io
import json
import zipfile
from datetime import UTC, datetime

from tests.support.agents import ok

MAY = datetime(2025, 5, 1, 9, tzinfo=UTC)
ADA = ("--account", "ada")


def held(agent):
    return ok(agent.get("/memories", status="all")).results


def zipped(files):
    """A value that is neither text nor bytes goes in as JSON."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return buffer.getvalue()


def openmemory(*memories):
    usual = {"user_id": "7-internal", "app_id": "9-app", "metadata": {}, "state": "active", "category_ids": ["c1"]}
    times = {"created_at": MAY.isoformat(), "updated_at": MAY.isoformat(), "archived_at": None, "deleted_at": None}
    return {
        "user": {"id": "7-internal", "user_id": "ada", "name": None},
        "apps": [{"id": "9-app", "name": "desk"}],
        "categories": [{"id": "c1", "name": "hobbies"}],
        "memories": [{"id": f"m{n}", **usual, **times, **each} for n, each in enumerate(memories)],
        "export_meta": {"version": "1"},
    }


def gpt_message(role, *parts, at=MAY, content_type="text", **fields):
    content = {"content_type": content_type, "parts": parts}
    usual = {"create_time": at and at.timestamp(), "weight": 1.0, "metadata": {}, "recipient": "all"}
    return {"author": {"role": role}, "content": content, **usual, **fields}


def gpt_conversation(id, *messages, **fields):
    """On one branch, whose nodes are ID-1, ID-2 and so on. A message that is only text is the person's."""
    mapping = {f"{id}-0": {"id": f"{id}-0", "message": None, "parent": None}}
    for n, message in enumerate(messages, 1):
        message = (gpt_message("user", message) if isinstance(message, str) else message) | {"id": f"{id}-{n}"}
        mapping[f"{id}-{n}"] = {"id": f"{id}-{n}", "message": message, "parent": f"{id}-{n - 1}"}
    usual = {"title": None, "create_time": MAY.timestamp(), "mapping": mapping, "current_node": f"{id}-{len(messages)}"}
    return usual | {"conversation_id": id, "is_archived": False} | fields


def claude_message(id, sender, text, **fields):
    content = [{"type": "text", "text": text}]
    return {"uuid": id, "sender": sender, "text": text, "content": content, "created_at": MAY.isoformat(), **fields}


def claude_conversation(id, *messages, owner="a-1"):
    return {"uuid": id, "created_at": MAY.isoformat(), "account": {"uuid": owner}, "chat_messages": messages}
