"""Where OpenAI's and Anthropic's messages keep tool calls, results and text. Each edits a copy of the history."""

import json
from typing import Any, NamedTuple, Protocol

from keepwell_client.results import Json, Tool


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Any
    # The part of the message that holds it.
    place: Json


class Format(Protocol):
    def tool(self, tool: Tool) -> Json: ...

    def calls(self, message: Json) -> list[ToolCall]: ...

    def results(self, message: Json) -> list[tuple[str, Json]]:
        """Each with the id of its call."""

    def result(self, id: str, content: str, failed: bool) -> Json: ...

    def insert_results(self, messages: list[Json], position: int, results: list[Json]) -> None: ...

    def set_arguments(self, call: ToolCall, arguments: Json) -> None: ...

    def set_text(self, message: Json, text: str, latest: bool) -> None:
        """Replace all but its tool calls and results."""


class OpenAI:
    def tool(self, tool: Tool) -> Json:
        function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        return {"type": "function", "function": function}

    def calls(self, message: Json) -> list[ToolCall]:
        found = []
        for call in message.get("tool_calls") or []:
            inner = call.get("function") or call.get("custom") or {}
            found.append(ToolCall(call.get("id", ""), inner.get("name", ""), inner.get("arguments"), inner))
        return found

    def results(self, message: Json) -> list[tuple[str, Json]]:
        return [(message.get("tool_call_id", ""), message)] if message.get("role") == "tool" else []

    def result(self, id: str, content: str, failed: bool) -> Json:
        return {"role": "tool", "tool_call_id": id, "content": content}

    def insert_results(self, messages: list[Json], position: int, results: list[Json]) -> None:
        messages[position:position] = results

    def set_arguments(self, call: ToolCall, arguments: Json) -> None:
        call.place["input" if "input" in call.place else "arguments"] = json.dumps(arguments)

    def set_text(self, message: Json, text: str, latest: bool) -> None:
        if message.get("content") or not message.get("tool_calls"):
            message["content"] = text
        # Compatible servers add fields of their own, such as the model's reasoning.
        for name in message.keys() - {"role", "name", "content", "tool_calls", "tool_call_id"}:
            del message[name]


class Anthropic:
    def tool(self, tool: Tool) -> Json:
        return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}

    def calls(self, message: Json) -> list[ToolCall]:
        return [ToolCall(b["id"], b["name"], b.get("input"), b) for b in blocks(message) if b["type"] == "tool_use"]

    def results(self, message: Json) -> list[tuple[str, Json]]:
        return [(block["tool_use_id"], block) for block in blocks(message) if block["type"] == "tool_result"]

    def result(self, id: str, content: str, failed: bool) -> Json:
        return {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": failed}

    def insert_results(self, messages: list[Json], position: int, results: list[Json]) -> None:
        """They must lead the user's message that follows the calls."""
        if position < len(messages) and messages[position]["role"] == "user":
            messages[position]["content"] = results + blocks(messages[position])
        else:
            messages.insert(position, {"role": "user", "content": results})

    def set_arguments(self, call: ToolCall, arguments: Json) -> None:
        call.place["input"] = arguments

    def set_text(self, message: Json, text: str, latest: bool) -> None:
        calls, results = [call.place for call in self.calls(message)], [block for _, block in self.results(message)]
        thinking = [block for block in blocks(message) if block["type"] in ("thinking", "redacted_thinking")]
        said = len(blocks(message)) > len(calls + results + thinking) or not (calls or results)
        # The API wants the thinking behind the calls that are being answered back as it was.
        kept = thinking if latest and calls else []
        message["content"] = kept + results + ([{"type": "text", "text": text}] if said else []) + calls


def blocks(message: Json) -> list[Json]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
