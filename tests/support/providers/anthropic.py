"""Anthropic's messages, with a model that always thinks, and binds its thinking to all that is before it."""

import hashlib
import json
import uuid

from tests.support.providers.rules import only_fields, require

FIELDS = {
    "text": ("text", "citations"),
    "thinking": ("thinking", "signature"),
    "tool_use": ("id", "name", "input", "caller"),
    "tool_result": ("tool_use_id", "content", "is_error"),
}
BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _prefix(request, messages):
    seen = [
        [message["role"], block | {"cache_control": None}]
        for message in [{"role": "system", "content": request.get("system", [])}, *messages]
        for block in blocks(message["content"])
        if block["type"] != "thinking"
    ]
    return hashlib.sha256(json.dumps([request.get("tools"), seen], sort_keys=True).encode()).hexdigest()[:12]


def _latest_thinking(messages):
    thinking = [block for message in messages for block in blocks(message["content"]) if block["type"] == "thinking"]
    return thinking[-1]["signature"].partition(":")[0] if thinking else ""


def check(request):
    require("thread" not in request, "These tests' history must not be kept by the provider")
    waiting = []
    for number, message in enumerate(request["messages"]):
        only_fields(message, "role", "content")
        content, before = blocks(message["content"]), request["messages"][:number]
        require(content and all(block.get("text", "no text") for block in content), "Content must not be empty")
        answered = [block.get("tool_use_id", "") for block in content[: len(waiting)]]
        require(sorted(answered) == sorted(waiting), "tool_result blocks must come immediately after tool_use")
        waiting = [block["id"] for block in content if block["type"] == "tool_use"]
        for block in content:
            only_fields(block, "type", "cache_control", *FIELDS[block["type"]])
            if block["type"] == "thinking":
                prefix, _, previous = block["signature"].partition(":")
                # Thinking may be left out from the start, but not from between other thinking.
                require(prefix == _prefix(request, before) and _latest_thinking(before) in ("", previous), BOUND)
    require(not waiting, "A tool_use has no tool_result")


def answer(request, reply):
    signature = f"{_prefix(request, request['messages'])}:{_latest_thinking(request['messages'])}"
    content = [{"type": "thinking", "thinking": reply.thinking or "Let me see.", "signature": signature}]
    content += blocks(reply.text or [])
    for call in reply.calls:
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        content.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": content,
        "stop_reason": "tool_use" if reply.calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def events(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            empty = {name: "" for name in block if name != "type"}
            deltas = [{"type": f"{name}_delta", name: block[name]} for name in empty]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}
