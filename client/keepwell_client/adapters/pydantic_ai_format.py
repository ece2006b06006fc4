"""Where Pydantic AI's messages keep text, reasoning, tool calls and results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import (
    CompactionPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryFeedbackPart,
    TextContent,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from keepwell_client.turns.entries import (
    NO_REASONING,
    Entry,
    Format,
    ToolCall,
    ToolResult,
    UnknownHistory,
    one_of,
    unmarked_summary,
)
from keepwell_client.turns.marks import MARK, Mark

ADVICE = "This release of keepwell-client does not know what such a part may hold."
IN_REQUESTS = {
    *("system-prompt", "user-prompt", "tool-return", "retry-feedback", "compaction", "capability"),
    *("tool-availability-delta", "capability-load-delta", "model-settings-delta"),
    *("instruction-delta", "instruction-baseline"),
}
IN_RESPONSES = {"text", "thinking", "tool-call", "builtin-tool-call", "builtin-tool-return", "file", "compaction"}


class PydanticAI(Format):
    """Make one for each request."""

    def __init__(self) -> None:
        self._last_reply: Entry | None = None

    def read(self, messages: Any) -> list[Entry]:
        return [entry for number, message in enumerate(messages) for entry in _entries(message, f"history[{number}]")]

    def write(self, entry: Entry) -> list[ModelMessage]:
        if entry.by == "model":
            self._last_reply = entry
            return [_response(entry)]
        parts = list(entry.source.parts)
        for result in entry.results:
            if result.replacement is not None:
                part = result.source
                blank = ToolReturnPart(part.tool_name, result.replacement, part.tool_call_id, timestamp=part.timestamp)
                parts = [blank if each is part else each for each in parts]
        if self._last_reply and (removed := self._last_reply.replacement):
            # The complaint about an answer quotes it.
            parts = [_prompt(part, removed) if isinstance(part, RetryFeedbackPart) else part for part in parts]
        if entry.replacement:
            parts = [_prompt(part, entry.replacement) if isinstance(part, UserPromptPart) else part for part in parts]
        if entry.briefing:
            at = next(number for number, part in enumerate(parts) if isinstance(part, UserPromptPart))
            said = parts[at].content
            briefed = f"{entry.briefing}\n\n{said}" if isinstance(said, str) else [entry.briefing, *said]
            parts[at] = replace(parts[at], content=briefed)
        return [replace(entry.source, parts=parts)]

    def result(self, call: ToolCall, content: str, failed: bool) -> ModelRequest:
        return ModelRequest([ToolReturnPart(call.name, content, call.id)])

    def fingerprint(self, message: ModelMessage) -> Any:
        return [[part.part_kind, getattr(part, "content", None), getattr(part, "args", None)] for part in message.parts]


def text_in(prompt: str | Sequence[Any]) -> str:
    items = [prompt] if isinstance(prompt, str) else prompt
    return "\n".join(
        each if isinstance(each, str) else each.content for each in items if isinstance(each, str | TextContent)
    )


def _entries(message: Any, place: str) -> list[Entry]:
    if not isinstance(message, ModelRequest | ModelResponse):
        raise UnknownHistory(f"{place}: must be a ModelRequest or a ModelResponse, not {type(message).__name__}.")
    is_reply, mark = isinstance(message, ModelResponse), Mark.of((message.metadata or {}).get(MARK))
    parts: Sequence[Any] = message.parts
    for number, part in enumerate(parts):
        at = f"{place}.parts[{number}]"
        one_of(getattr(part, "part_kind", None), IN_RESPONSES if is_reply else IN_REQUESTS, at, ADVICE)
        if isinstance(part, CompactionPart) and not (is_reply and mark):
            raise unmarked_summary(at)
    if is_reply:
        calls = [ToolCall(p.tool_call_id, p.tool_name, p.args, p) for p in parts if isinstance(p, ToolCallPart)]
        is_bound = any(
            isinstance(p, ThinkingPart) and p.signature and not (p.id or "").startswith("rs_") for p in parts
        )
        return [Entry(message, "model", mark, calls=calls, is_bound=is_bound)]
    return [_request(message, group, mark) for group in _by_prompt(parts)]


def _by_prompt(parts: Sequence[Any]) -> list[list[Any]]:
    """Pydantic AI merges a turn that failed with the next, and only one of their prompts may have to be withheld."""
    groups: list[list[Any]] = [[]]
    for part in parts:
        if isinstance(part, UserPromptPart) and any(isinstance(each, UserPromptPart) for each in groups[-1]):
            groups.append([])
        groups[-1].append(part)
    return groups


def _request(whole: Any, parts: list[Any], mark: Mark | None) -> Entry:
    message = replace(whole, parts=parts)
    returns = [part for part in message.parts if isinstance(part, ToolReturnPart)]
    results = [ToolResult(p.tool_call_id, p.content if isinstance(p.content, str) else "", p) for p in returns]
    prompts = [text_in(part.content) for part in message.parts if isinstance(part, UserPromptPart)]
    return Entry(message, "person" if prompts else "host", mark, "".join(prompts), results=results)


def _prompt(part: UserPromptPart | RetryFeedbackPart, text: str) -> UserPromptPart:
    return UserPromptPart(text, timestamp=part.timestamp)


def _response(entry: Entry) -> ModelResponse:
    response: ModelResponse = entry.source
    thinking = [part for part in response.parts if isinstance(part, ThinkingPart)]
    is_signed = any(call.source.provider_details for call in entry.calls)
    if entry.keeps_reasoning or not (thinking or is_signed or entry.replacement):
        return response
    if entry.is_bound and not entry.replacement:
        rest = [part for part in response.parts if not isinstance(part, ThinkingPart)]
        return replace(response, parts=rest or [TextPart(NO_REASONING)])
    # DeepSeek refuses a turn with tool calls whose messages lack the field that this id names.
    required = [part for part in thinking if part.id == "reasoning_content"][:1]
    texts = [part.content for part in response.parts if isinstance(part, TextPart)]
    if entry.replacement:
        texts = [entry.replacement] if texts or not entry.calls else []
    # New parts have no ids, by which a provider would find its stored copies.
    parts: list[Any] = [
        *(replace(part, content=NO_REASONING, provider_details=None) for part in required),
        *map(TextPart, texts),
        *(ToolCallPart(c.name, c.arguments if c.replacement is None else c.replacement, c.id) for c in entry.calls),
    ]
    return replace(response, parts=parts or [TextPart(NO_REASONING)], provider_details=None, provider_response_id=None)
