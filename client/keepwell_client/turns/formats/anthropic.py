"""Anthropic's messages."""

from typing import Any

from keepwell_client.results import Json, Tool
from keepwell_client.turns.entries import (
    NO_REASONING,
    Entry,
    Format,
    ToolCall,
    ToolResult,
    UnknownHistory,
    messages_in,
    objects,
    one_of,
    parts,
    string,
    text_of,
    unmarked_summary,
)
from keepwell_client.turns.marks import Mark

ADVICE = "for_anthropic takes Anthropic's messages. Use for_responses, for_openai or an adapter for others."
THINKING = ("thinking", "redacted_thinking")
CONTENT = ("text", "image", "document", "search_result")
IN_RESULTS = (*CONTENT, "tool_reference", "browser_state")
BLOCKS = {
    "system": ("text", "tool_addition", "tool_removal"),
    "user": (*CONTENT, "tool_result", "mcp_tool_result", "container_upload"),
    "assistant": (
        *("text", *THINKING, "tool_use", "server_tool_use", "mcp_tool_use", "mcp_tool_result", "mcp_tool_listing"),
        *("web_search_tool_result", "web_fetch_tool_result", "advisor_tool_result", "tool_search_tool_result"),
        *("code_execution_tool_result", "bash_code_execution_tool_result", "text_editor_code_execution_tool_result"),
        *("container_upload", "compaction", "fallback"),
    ),
}


class Anthropic(Format):
    def tool(self, tool: Tool, strict: bool) -> Json:
        return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}

    def read(self, messages: Any) -> list[Entry]:
        return [_entry(message, place) for place, message in messages_in(messages)]

    def write(self, entry: Entry) -> list[Json]:
        message: Json = entry.source
        for result in entry.results:
            if result.replacement is not None:
                result.source["content"] = result.replacement
        for call in entry.calls:
            if call.replacement is not None:
                call.source["input"] = call.replacement
        blocks = parts(message.get("content", ""))
        results, calls = [result.source for result in entry.results], [call.source for call in entry.calls]
        if not entry.keeps_reasoning and any(block["type"] in THINKING for block in blocks):
            blocks = [block for block in blocks if block["type"] not in THINKING] or parts(NO_REASONING)
            message["content"] = blocks
        if entry.replacement:
            is_more = len(blocks) > len(calls + results) or not blocks
            message["content"] = blocks = results + parts(entry.replacement if is_more else "") + calls
        if entry.briefing:
            message["content"] = results + parts(entry.briefing) + [b for b in blocks if b["type"] != "tool_result"]
        return [message]

    def result(self, call: ToolCall, content: str, failed: bool) -> Json:
        return {"role": "user", "content": [result_block(call, content, failed)]}

    def fingerprint(self, message: Json) -> Any:
        """A host may move its cache breakpoints without unbinding any thinking."""
        return message["role"], [block | {"cache_control": None} for block in parts(message.get("content", ""))]


def result_block(call: ToolCall, content: str, failed: bool) -> Json:
    return {"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": failed}


def with_results_together(messages: list[Json]) -> list[Json]:
    """The results of one reply's calls must all lead the message that follows it."""
    merged: list[Json] = []
    for message in messages:
        if merged and message["role"] == merged[-1]["role"] == "user" and _is_only_results(merged[-1]):
            message = message | {"content": merged.pop()["content"] + parts(message["content"])}
        merged.append(message)
    return merged


def _is_only_results(message: Json) -> bool:
    return {block["type"] for block in parts(message["content"])} == {"tool_result"}


def _entry(message: Json, place: str) -> Entry:
    one_of(message.get("type", "message"), ["message"], f"{place}.type", ADVICE)
    role = one_of(message.get("role"), BLOCKS, f"{place}.role", ADVICE)
    if message.get("tool_calls"):
        raise UnknownHistory(f"{place}.tool_calls: it is not understood. {ADVICE}")
    content: Any = message.get("content", "" if role == "system" else None)
    text = text_of(content, BLOCKS[role], f"{place}.content", ADVICE)
    entry = Entry(message, "model" if role == "assistant" else "host", Mark.off(message), text, is_bound=True)
    for at, block in objects(parts(content), f"{place}.content"):
        mark = Mark.off(block)
        if block["type"] == "tool_result":
            said = text_of(block.get("content") or "", IN_RESULTS, f"{at}.content", ADVICE)
            entry.results.append(ToolResult(string(block, "tool_use_id", at), said, block, mark))
            continue
        entry.mark = entry.mark or mark
        if role == "user":
            entry.by = "person"
        elif block["type"] == "tool_use":
            entry.calls.append(ToolCall(string(block, "id", at), string(block, "name", at), block.get("input"), block))
        elif block["type"] == "compaction" and entry.mark is None:
            raise unmarked_summary(at)
    return entry
