"""OpenAI's chat completions, which most other servers also speak."""

import json
from typing import Any

from keepwell_client.results import Json, Tool
from keepwell_client.turns.entries import (
    NO_REASONING,
    NO_SIGNATURE,
    Entry,
    Format,
    ToolCall,
    ToolResult,
    UnknownHistory,
    joined,
    messages_in,
    objects,
    one_of,
    string,
    text_of,
)
from keepwell_client.turns.marks import TOOLS, Mark

ADVICE = "for_openai takes chat completions' messages. Use for_responses, for_anthropic or an adapter for others."
ROLES = ("system", "developer", "user", "assistant", "tool", "function")
PARTS = ("text", "refusal", "image_url", "input_audio", "file", "audio_url", "video_url", "document_url")
# Where other formats, and whole responses, keep their content.
FOREIGN = ("parts", "choices", "output", "toolCalls", "toolInvocations")
BOUND_REASONING = ("reasoning_details", "thinking_blocks")
REASONING = (*BOUND_REASONING, "reasoning", "thinking", "provider_specific_fields", "extra_content")
STRUCTURE = {"role", "name", "content", "tool_calls", "tool_call_id", "reasoning_content"}


class Chat(Format):
    def tool(self, tool: Tool, strict: bool) -> Json:
        function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        return {"type": "function", "function": function | ({"strict": True} if strict else {})}

    def read(self, messages: Any) -> list[Entry]:
        return [_entry(message, place) for place, message in messages_in(messages)]

    def write(self, entry: Entry) -> list[Json]:
        message: Json = entry.source
        for result in entry.results:
            if result.replacement is not None:
                message["content"] = result.replacement
        for call in entry.calls:
            if call.replacement is not None:
                inner = _inner(call.source)
                inner["input" if "input" in inner else "arguments"] = json.dumps(call.replacement)
        if entry.replacement and not entry.results:
            if message.get("content") or not entry.calls:
                message["content"] = entry.replacement
            # Compatible servers add fields of their own.
            message = {name: value for name, value in message.items() if name in STRUCTURE}
        if not entry.keeps_reasoning:
            message = _without_reasoning(message)
        if entry.briefing:
            message["content"] = joined(entry.briefing, message["content"])
        return [message]

    def result(self, call: ToolCall, content: str, failed: bool) -> Json:
        return {"role": "tool", "tool_call_id": call.id, "content": content}


def _entry(message: Json, place: str) -> Entry:
    one_of(message.get("type", "message"), ["message"], f"{place}.type", ADVICE)
    role = one_of(message.get("role"), ROLES, f"{place}.role", ADVICE)
    if foreign := [name for name in FOREIGN if name in message]:
        raise UnknownHistory(f"{place}.{foreign[0]}: it is not understood. {ADVICE}")
    legacy = message.get("function_call") or (message if role == "function" else {})
    if not isinstance(legacy, dict) or legacy.get("name") in TOOLS:
        raise UnknownHistory(f"{place}: calls to memory must be in tool_calls, and not in the older function_call.")
    content = message.get("content")
    text = "" if content is None and role != "user" else text_of(content, PARTS, f"{place}.content", ADVICE)
    mark = Mark.off(message)
    if role == "tool":
        return Entry(message, "host", results=[ToolResult(message.get("tool_call_id", ""), text, message, mark)])
    calls = [_call(call, at) for at, call in objects(message.get("tool_calls") or [], f"{place}.tool_calls")]
    if role == "assistant":
        return Entry(message, "model", mark, text, calls, is_bound=any(map(message.get, BOUND_REASONING)))
    if calls:
        raise UnknownHistory(f"{place}.tool_calls: only the assistant's messages may have them.")
    return Entry(message, "person" if role == "user" else "host", mark, text)


def _inner(call: Json) -> Any:
    return call.get("function") or call.get("custom")


def _call(call: Json, place: str) -> ToolCall:
    if not isinstance(inner := _inner(call), dict):
        raise UnknownHistory(f"{place}.function: must be a dictionary. {ADVICE}")
    return ToolCall(call.get("id", ""), string(inner, "name", f"{place}.function"), inner.get("arguments"), call)


def _without_reasoning(message: Json) -> Json:
    # DeepSeek refuses a turn with tool calls whose messages lack the field.
    if message.get("reasoning_content"):
        message["reasoning_content"] = NO_REASONING
    for call in message.get("tool_calls") or []:
        if call.get("extra_content"):
            call["extra_content"] = {"google": {"thought_signature": NO_SIGNATURE}}
    return {name: value for name, value in message.items() if name not in REASONING}
