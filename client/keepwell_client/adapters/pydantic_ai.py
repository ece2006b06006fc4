"""Pydantic AI: a capability that makes each run of an agent a turn."""

from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace
from typing import Any

from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapRunHandler
from pydantic_ai.messages import InstructionPart, ModelResponse
from pydantic_ai.models import Model, ModelRequestContext, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel

from keepwell_client import results
from keepwell_client.adapters.core import Client, DrivenTurn, PerRun, refuse_stored_history
from keepwell_client.adapters.pydantic_ai_format import PydanticAI, text_in
from keepwell_client.turns.marks import MARK, TOOLS


class KeepwellMemory(AbstractCapability[Any]):
    """`account`, `user_message` and each option of a turn may be a function of the `RunContext`."""

    def __init__(self, client: Client, account: str | Callable[[RunContext[Any]], str], **options: Any) -> None:
        super().__init__()
        self._settings = PerRun(client, {"account": account, **options})
        self._turn: DrivenTurn | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        """It holds a client, which no agent's specification can name."""

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def for_run(self, ctx: RunContext[Any]) -> "KeepwellMemory":
        own = copy(self)
        own._turn = None
        return own

    def get_toolset(self) -> Callable[[RunContext[Any]], Any]:
        return self._toolset

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        turn, result = self._turn_of(ctx), None
        try:
            with turn.as_running():
                result = await handler()
            return result
        finally:
            await turn.soon(turn.finish(result and result.output, failed=result is None))

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        refuse_stored_history(request_context.model.settings, request_context.model_settings)
        turn, parameters = self._turn_of(ctx), request_context.model_request_parameters
        instructions = parameters.instruction_parts or []
        hosts = [tool for tool in parameters.function_tools if tool.name not in TOOLS]
        head = [[part.content for part in instructions], [tool.name for tool in hosts]]
        messages, briefing = await turn.soon(turn.request(request_context.messages, PydanticAI(), head))
        if not turn.tools:
            parameters = replace(parameters, function_tools=hosts)
        if briefing:
            parameters = replace(parameters, instruction_parts=[*instructions, InstructionPart(briefing, dynamic=True)])
        return replace(request_context, messages=messages, model_request_parameters=parameters)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        response.metadata = (response.metadata or {}) | {MARK: self._turn_of(ctx).new_mark()}
        return response

    def get_wrapper_model(self, model: Model) -> Model | None:
        return _MarkingStreams(model, self._turn) if self._turn else None

    def _turn_of(self, ctx: RunContext[Any]) -> DrivenTurn:
        self._turn = self._turn or self._settings.turn(ctx, _last_said(ctx))
        return self._turn

    async def _toolset(self, ctx: RunContext[Any]) -> FunctionToolset[Any]:
        turn = self._turn_of(ctx)
        return FunctionToolset([_tool(turn, described) for described in await turn.soon(turn.expected_tools())])


class _MarkingStreams(WrapperModel):
    """`run_stream` puts a reply into the history that no hook is shown, also if its stream is cut short."""

    def __init__(self, wrapped: Model, turn: DrivenTurn) -> None:
        super().__init__(wrapped)
        self._turn = turn

    @asynccontextmanager
    async def request_stream(self, *args: Any, **kwargs: Any) -> AsyncGenerator[StreamedResponse]:
        async with self.wrapped.request_stream(*args, **kwargs) as stream:
            stream.metadata = (stream.metadata or {}) | {MARK: self._turn.new_mark()}
            yield stream


def _tool(turn: DrivenTurn, described: results.Tool) -> Tool[Any]:
    async def call(ctx: RunContext[Any], /, **arguments: Any) -> str:
        content, _ = await turn.soon(turn.call(ctx.tool_call_id or "", described.name, arguments))
        return content

    schema = described.parameters
    return Tool.from_schema(call, described.name, described.description, schema, takes_ctx=True, strict=turn.is_strict)


def _last_said(ctx: RunContext[Any]) -> str | None:
    """The adapters for chat interfaces give no prompt, and end the history with the person's message."""
    if ctx.prompt is not None:
        return text_in(ctx.prompt)
    entries = PydanticAI().read(ctx.messages[-1:])
    return entries[-1].text if entries and entries[-1].by == "person" else None
