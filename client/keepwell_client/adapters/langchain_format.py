"""Where LangChain's messages keep text, reasoning, tool calls and results."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from keepwell_client.results import Json
from keepwell_client.turns.entries import (
    NO_REASONING,
    Entry,
    Format,
    ToolCall,
    ToolResult,
    UnknownHistory,
    joined,
    one_of,
    parts,
    unmarked_summary,
)
from keepwell_client.turns.marks import MARK, Mark

ADVICE = "Tool calls belong in an AIMessage's tool_calls, and their results in a ToolMessage."
CONTENT = {
    *("text", "text-plain", "image", "image_url", "audio", "video", "file", "document", "media", "search_result"),
    *("input_text", "input_image", "input_file", "input_audio"),
}
CALLS = ("tool_use", "tool_call", "function_call", "custom_tool_call")
REASONING = ("reasoning", "thinking", "redacted_thinking", "reasoning_content")


class LangChain(Format):
    def read(self, messages: Any) -> list[Entry]:
        return [_entry(message, f"history[{number}]") for number, message in enumerate(messages)]

    def write(self, entry: Entry) -> list[BaseMessage]:
        message = entry.source
        if entry.by == "model":
            return [_reply(entry)]
        replacement = entry.results[0].replacement if entry.results else entry.replacement
        if replacement is not None:
            message = message.model_copy(update={"content": replacement, "additional_kwargs": {}})
        if entry.briefing:
            message = message.model_copy(update={"content": joined(entry.briefing, message.content)})
        return [message]

    def result(self, call: ToolCall, content: str, failed: bool) -> ToolMessage:
        return ToolMessage(content, tool_call_id=call.id, name=call.name, status="error" if failed else "success")

    def fingerprint(self, message: BaseMessage) -> Any:
        return message.type, message.content, getattr(message, "tool_calls", None)


def _blocks(message: BaseMessage) -> list[Json]:
    return [{"type": "text", "text": each} if isinstance(each, str) else each for each in parts(message.content)]


def _entry(message: Any, place: str) -> Entry:
    if not isinstance(message, AIMessage | HumanMessage | SystemMessage | ToolMessage):
        raise UnknownHistory(f"{place}: must be a human, AI, system or tool message, not {type(message).__name__}.")
    mark = Mark.of(message.response_metadata.get(MARK))
    if isinstance(message, AIMessage):
        return _read_reply(message, mark, place)
    if isinstance(message, ToolMessage):
        return Entry(message, "host", results=[ToolResult(message.tool_call_id, str(message.text), message, mark)])
    if message.additional_kwargs.get("lc_source") == "summarization":
        raise unmarked_summary(place)
    for number, block in enumerate(_blocks(message)):
        # Bedrock's cache breakpoint has no type.
        if block.keys() != {"cachePoint"}:
            one_of(block.get("type"), CONTENT, f"{place}.content[{number}].type", ADVICE)
    return Entry(message, "person" if isinstance(message, HumanMessage) else "host", mark, str(message.text))


def _read_reply(message: AIMessage, mark: Mark | None, place: str) -> Entry:
    made: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
    calls = [ToolCall(call["id"] or "", call["name"] or "", call["args"]) for call in made]
    for number, block in enumerate(_blocks(message)):
        if block.get("type") == "compaction" and mark is None:
            raise unmarked_summary(f"{place}.content[{number}]")
        if block.get("type") in CALLS and block.get("call_id", block.get("id")) not in [call.id for call in calls]:
            raise UnknownHistory(f"{place}.content[{number}]: this call is not among the message's. {ADVICE}")
    # OpenAI's reasoning has an id, which ties it to the items after it. Claude's is bound to all that is before it.
    is_bound = any(block.get("type") in REASONING and "id" not in block for block in _blocks(message))
    return Entry(message, "model", mark, calls=calls, is_bound=is_bound)


def _reply(entry: Entry) -> AIMessage:
    message: AIMessage = entry.source
    rest = [block for block in _blocks(message) if block.get("type") not in REASONING]
    has_reasoning = len(rest) < len(_blocks(message)) or any(message.additional_kwargs.values())
    if entry.keeps_reasoning or not (has_reasoning or entry.replacement):
        return message
    if entry.is_bound and not entry.replacement:
        return message.model_copy(update={"content": rest or NO_REASONING, "additional_kwargs": {}})
    text = entry.replacement if entry.replacement and (message.text or not entry.calls) else str(message.text)
    calls = [
        {"id": c.id, "name": c.name, "args": c.fields if c.replacement is None else c.replacement} for c in entry.calls
    ]
    # DeepSeek refuses a turn with tool calls whose messages lack the field.
    required = {"reasoning_content": NO_REASONING} if message.additional_kwargs.get("reasoning_content") else {}
    # A new message has none of the ids by which a provider would find its stored copy.
    return AIMessage(
        text or ([] if calls else NO_REASONING),
        tool_calls=[call | {"args": call["args"] or {}} for call in calls],
        additional_kwargs=required,
        name=message.name,
    )
