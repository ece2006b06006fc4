"""The OpenAI Agents SDK: a runner that makes each run a turn."""

import inspect
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, Unpack

from agents import (
    Agent,
    FunctionTool,
    ModelResponse,
    OpenAIConversationsSession,
    OpenAIResponsesCompactionSession,
    RunConfig,
    RunHooks,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
    StreamEvent,
    Tool,
    TResponseInputItem,
    UserError,
    get_conversation_history_wrappers,
)
from agents.lifecycle import RunHooksBase
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
from agents.tool_context import ToolContext

from keepwell_client.adapters.core import Client, DrivenTurn, refuse_stored_history, running, take_options
from keepwell_client.results import Json
from keepwell_client.turns.formats.responses import Responses
from keepwell_client.turns.history import is_the_persons
from keepwell_client.turns.marks import MARK, TOOLS
from keepwell_client.turns.session import TurnOptions

Input = str | list[TResponseInputItem] | RunState[Any]

NESTED = "nest_handoff_history: it turns the history into one text, which no forget reaches."


class KeepwellRunner:
    """Give its `tools` to an agent, and use it in place of `Runner`.

    Each method takes `account`, any option of a turn, `user_message` if the input is not the person's own words, and
    the arguments of `Runner`'s.
    """

    def __init__(self, client: Client, **options: Unpack[TurnOptions]) -> None:
        self._client, self._options = client, options
        self.tools: list[Tool] = [_tool(name) for name in TOOLS]

    async def run(self, agent: Agent[Any], input: Input, *, account: str, **options: Any) -> RunResult:
        turn, arguments = self._prepare(input, account, options)
        result = None
        try:
            with turn.as_running():
                result = await Runner.run(agent, input, **arguments)
            return result
        finally:
            await turn.soon(turn.finish(result and result.final_output, failed=result is None))

    def run_sync(self, agent: Agent[Any], input: Input, *, account: str, **options: Any) -> RunResult:
        turn, arguments = self._prepare(input, account, options)
        turn.require_blocking()
        result = None
        try:
            with turn.as_running():
                result = Runner.run_sync(agent, input, **arguments)
            return result
        finally:
            turn.now(turn.finish(result and result.final_output, failed=result is None))

    def run_streamed(self, agent: Agent[Any], input: Input, *, account: str, **options: Any) -> RunResultStreaming:
        """The turn finishes when `stream_events()` ends."""
        turn, arguments = self._prepare(input, account, options)
        with turn.as_running():
            result = Runner.run_streamed(agent, input, **arguments)
        events = result.stream_events

        async def stream_events(*args: Any, **kwargs: Any) -> AsyncIterator[StreamEvent]:
            failed = True
            try:
                async for event in events(*args, **kwargs):
                    yield event
                failed = result.final_output is None and not result.interruptions
            finally:
                await turn.soon(turn.finish(result.final_output, failed))

        result.stream_events = stream_events  # type: ignore[method-assign]
        return result

    def _prepare(self, input: Input, account: str, arguments: Json) -> tuple[DrivenTurn, Json]:
        options = take_options(arguments)
        said = arguments.pop("user_message") if "user_message" in arguments else _last_said(input)
        config = arguments.get("run_config") or {}
        config = RunConfig(**config) if isinstance(config, dict) else config
        refuse_stored_history(arguments)
        if isinstance(arguments.get("session"), OpenAIConversationsSession | OpenAIResponsesCompactionSession):
            raise ValueError("session: it gives OpenAI the history as it is stored, which no forget reaches.")
        if config.nest_handoff_history:
            raise ValueError(NESTED)
        turn = DrivenTurn(self._client, account, said, {**self._options, **options})
        hooks = _Hooks(turn, arguments.get("hooks") or RunHooks(), config)
        return turn, arguments | {"hooks": hooks, "run_config": replace(config, call_model_input_filter=hooks.filter)}


class _Hooks(RunHooksBase[Any, Agent[Any]]):
    """The host's own hooks and filter still run."""

    def __init__(self, turn: DrivenTurn, theirs: RunHooks[Any], config: RunConfig) -> None:
        self._turn, self._theirs, self._settings = turn, theirs, config.model_settings
        self._their_filter: CallModelInputFilter | None = config.call_model_input_filter
        for name in vars(RunHooksBase).keys() - vars(_Hooks).keys():
            if name.startswith("on_"):
                setattr(self, name, getattr(theirs, name))

    async def filter(self, call: CallModelData[Any]) -> ModelInputData:
        data = call.model_data
        if self._their_filter:
            filtered = self._their_filter(call)
            data = await filtered if inspect.isawaitable(filtered) else filtered
        refuse_stored_history(vars(call.agent.model_settings), vars(self._settings) if self._settings else None)
        _refuse_nested_history(data.input)
        turn = self._turn
        items, briefing = await turn.soon(turn.request(data.input, Responses(), [call.agent.name, data.instructions]))
        return ModelInputData(items, "\n\n".join(filter(None, [data.instructions, briefing])) or None)

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        mark = self._turn.new_mark()
        for item in response.output:
            setattr(item, MARK, mark)
        await self._theirs.on_llm_end(context, agent, response)

    async def on_tool_end(self, context: Any, agent: Agent[Any], tool: Tool, result: Any) -> None:
        # An agent that runs as a tool shares the turn, but not these hooks.
        self._turn.widen(self._turn)
        await self._theirs.on_tool_end(context, agent, tool, result)


def _tool(name: str) -> FunctionTool:
    """An agent is made before any turn, so the service's description arrives with the first."""

    async def is_enabled(*_: Any) -> bool:
        if (turn := running()) is None:
            # As when a stored RunState is loaded, and looks for its tools.
            return True
        await turn.opened()
        for described in turn.tools:
            if described.name == name:
                tool.description, tool.params_json_schema = described.description, described.parameters
                tool.strict_json_schema = turn.is_strict
                return True
        return False

    async def invoke(context: ToolContext[Any], arguments: str) -> str:
        if (turn := running()) is None:
            raise UserError(f"{name} works only in a run of KeepwellRunner, and not of Runner.")
        filter = context.run_config and context.run_config.call_model_input_filter
        if not isinstance(getattr(filter, "__self__", None), _Hooks):
            raise UserError(f"{name} cannot serve an agent with its own run_config: no forget reaches what it reads.")
        content, _ = await turn.soon(turn.call(context.tool_call_id, name, arguments))
        return content

    schema = {"type": "object", "properties": {}}
    tool = FunctionTool(name, "Long-term memory.", schema, invoke, strict_json_schema=False, is_enabled=is_enabled)
    return tool


def _refuse_nested_history(items: list[TResponseInputItem]) -> None:
    """A handoff can ask for it whatever the run's settings say. A model's own reply, which has a mark, may quote it."""
    start, _ = get_conversation_history_wrappers()
    unmarked = (item for item in items if item.get("role") == "assistant" and MARK not in item)
    if any(start in entry.text for item in unmarked for entry in Responses().read([item])):
        raise ValueError(NESTED)


def _last_said(input: Input) -> str | None:
    if not isinstance(input, list):
        return input if isinstance(input, str) else None
    entries = Responses().read(input)
    return entries[-1].text if entries and is_the_persons(entries[-1]) else None
