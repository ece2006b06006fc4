"""OpenAI's Responses API, whose items are also the history of the OpenAI Agents SDK."""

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
    one_of,
    string,
    text_of,
    unmarked_summary,
)
from keepwell_client.turns.marks import Mark

ADVICE = "for_responses takes the Responses API's items. Use for_openai, for_anthropic or an adapter for others."
ROLES = ("system", "developer", "user", "assistant")
PARTS = ("input_text", "input_image", "input_file", "input_audio", "input_video", "output_text", "refusal")
# Each with the field that holds its arguments.
CALLS = {"function_call": "arguments", "custom_tool_call": "input"}
RESULTS = ("function_call_output", "custom_tool_call_output")
# Those of OpenAI's own tools have no blank form, so they are left out whole, with their results.
BUILT_IN_CALLS = {
    *("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "tool_search_call"),
    *("computer_call", "local_shell_call", "shell_call", "apply_patch_call", "mcp_call", "mcp_approval_request"),
    *("clock_call", "video_metadata_call", "video_read_call", "program"),
}
BUILT_IN_RESULTS = {
    *("computer_call_output", "local_shell_call_output", "shell_call_output", "apply_patch_call_output"),
    *("tool_search_output", "mcp_approval_response", "clock_call_output", "video_metadata_call_output"),
    *("video_read_call_output", "program_output"),
}
SETTINGS = {
    *("mcp_list_tools", "additional_tools", "configuration_update", "compaction_trigger", "reasoning_deadline"),
    "current_time_reminder",
}
FROM_THE_MODEL = {"reasoning", "compaction", *CALLS, *BUILT_IN_CALLS}
TYPES = {"message", *FROM_THE_MODEL, *RESULTS, *BUILT_IN_RESULTS, *SETTINGS}


class Responses(Format):
    """Make one for each request."""

    def __init__(self) -> None:
        self._left_out: set[str] = set()

    def tool(self, tool: Tool, strict: bool) -> Json:
        described = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        # Without the flag, this API makes every argument required.
        return {"type": "function", **described, "strict": strict}

    def read(self, messages: Any) -> list[Entry]:
        entries: list[Entry] = []
        for place, item in messages_in(messages):
            entry = _entry(item, place)
            if entries and _are_one_reply(reply := entries[-1], entry):
                reply.source += entry.source
                reply.calls += entry.calls
                reply.mark, reply.is_bound = reply.mark or entry.mark, reply.is_bound or entry.is_bound
            else:
                entries.append(entry)
        return entries

    def write(self, entry: Entry) -> list[Json]:
        if entry.by == "model":
            return self._reply(entry)
        (item,) = entry.source
        if item.get("type") in BUILT_IN_RESULTS and self._left_out & _ids(item):
            return []
        for result in entry.results:
            if result.replacement is not None:
                item["output"] = result.replacement
                item.pop("id", None)
        if entry.replacement and "role" in item and "content" in item:
            item = {"role": item["role"], "content": entry.replacement}
        if entry.briefing:
            item["content"] = joined(entry.briefing, item["content"], "input_text")
        return [item]

    def result(self, call: ToolCall, content: str, failed: bool) -> Json:
        return {"type": f"{call.source['type']}_output", "call_id": call.id, "output": content}

    def _reply(self, entry: Entry) -> list[Json]:
        items: list[Json] = entry.source
        for call in entry.calls:
            if call.replacement is not None:
                call.source[CALLS[call.source["type"]]] = json.dumps(call.replacement)
        if entry.keeps_reasoning:
            return items
        for call in entry.calls:
            if "thought_signature" in (details := call.source.get("provider_data") or {}):
                details["thought_signature"] = NO_SIGNATURE
        reasoning = [item for item in items if item.get("type") == "reasoning"]
        if not (reasoning or entry.replacement):
            return items
        self._left_out |= {id for item in items if item.get("type") in BUILT_IN_CALLS for id in _ids(item)}
        calls = [call.source for call in entry.calls]
        said = [item for item in items if "role" in item or item.get("type") == "compaction"]
        if entry.replacement:
            is_more = len(calls) + len(reasoning) < len(items) or not calls
            said = [{"role": "assistant", "content": entry.replacement}] if is_more else []
        # By an item's id, OpenAI finds its stored copy, and misses the reasoning that came with it.
        rest = [{name: value for name, value in item.items() if name != "id"} for item in said + calls]
        return [*map(_emptied, filter(_is_required, reasoning[:1])), *rest]


def _entry(item: Json, place: str) -> Entry:
    if item.get("type") == "item_reference" or item.keys() == {"id"}:
        raise UnknownHistory(
            f"{place}: a reference names text that OpenAI keeps, and no forget reaches. Send the item."
        )
    kind = one_of(item.get("type", "message"), TYPES, f"{place}.type", ADVICE)
    mark = Mark.off(item)
    if kind == "message":
        role = one_of(item.get("role"), ROLES, f"{place}.role", ADVICE)
        if item.get("tool_calls"):
            raise UnknownHistory(f"{place}.tool_calls: it is not understood. {ADVICE}")
        text = text_of(item.get("content"), PARTS, f"{place}.content", ADVICE)
        return Entry([item], "person" if role == "user" else "model" if role == "assistant" else "host", mark, text)
    if kind in RESULTS:
        text = text_of(item.get("output"), PARTS, f"{place}.output", ADVICE)
        return Entry([item], "host", results=[ToolResult(string(item, "call_id", place), text, item, mark)])
    if kind in CALLS:
        id, name = string(item, "call_id", place), string(item, "name", place)
        return Entry(
            [item], "model", mark, calls=[ToolCall(id, name, item.get(CALLS[kind]), item, bool(item.get("async")))]
        )
    if kind == "compaction" and mark is None:
        raise unmarked_summary(place)
    # The Agents SDK keeps Claude's signed thinking in this way.
    is_bound = kind == "reasoning" and bool(item.get("provider_data") and item.get("encrypted_content"))
    return Entry([item], "model" if kind in FROM_THE_MODEL else "host", mark, is_bound=is_bound)


def _are_one_reply(first: Entry, second: Entry) -> bool:
    return first.by == second.by == "model" and (first.mark == second.mark or None in (first.mark, second.mark))


def _ids(item: Json) -> set[str]:
    return {item[name] for name in ("id", "call_id", "approval_request_id") if isinstance(item.get(name), str)}


def _is_required(reasoning: Json) -> bool:
    """The Agents SDK makes DeepSeek's `reasoning_content` from such an item."""
    return bool(reasoning.get("provider_data")) and not reasoning.get("encrypted_content")


def _emptied(reasoning: Json) -> Json:
    kept = {name: reasoning[name] for name in ("id", "type") if name in reasoning}
    model = {"model": reasoning["provider_data"].get("model")}
    return kept | {"summary": [{"type": "summary_text", "text": NO_REASONING}], "provider_data": model}
