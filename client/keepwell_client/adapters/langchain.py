"""LangChain: middleware that makes each run of an agent a turn."""

import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from keepwell_client.adapters.core import Client, DrivenTurn, PerRun, refuse_stored_history
from keepwell_client.adapters.langchain_format import LangChain
from keepwell_client.calls import new_key
from keepwell_client.results import Json
from keepwell_client.turns.entries import joined
from keepwell_client.turns.marks import MARK, TOOLS

# A run that is interrupted, or whose tool raises, tells no hook. Its turn is dropped once this many have followed.
TURNS_KEPT = 1000


class KeepwellState(AgentState[Any]):
    # The turn's key and the id of the person's message, by which any process can take the turn over.
    keepwell_turn: NotRequired[Annotated[Json | None, PrivateStateAttr]]


class KeepwellMiddleware(AgentMiddleware[KeepwellState, Any]):
    """`account`, `user_message` and each option of a turn may be a function of the `Runtime`. List it last."""

    state_schema = KeepwellState

    def __init__(self, client: Client, account: str | Callable[[Runtime[Any]], str], **options: Any) -> None:
        super().__init__()
        self._settings = PerRun(client, {"account": account, **options})
        self._turns = OrderedDict[tuple[str, str], DrivenTurn]()
        self._lock = threading.Lock()

    def before_agent(self, state: KeepwellState, runtime: Runtime[Any]) -> Json:
        last = state["messages"][-1] if state["messages"] else None
        # An agent that runs inside another's tool takes its input from a model.
        is_nested = any(node.startswith("tools:") for node in get_config()["configurable"]["checkpoint_ns"].split("|"))
        said = last.id if isinstance(last, HumanMessage) and not is_nested else None
        return {"keepwell_turn": {"key": new_key(), "message": said}}

    async def abefore_agent(self, state: KeepwellState, runtime: Runtime[Any]) -> Json:
        return self.before_agent(state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        turn = self._turn(request.state)
        try:
            return _marked(turn, handler(turn.now(_request(turn, request))))
        except Exception:
            turn.now(self._finish(turn, failed=True))
            raise

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        turn = self._turn(request.state)
        try:
            return _marked(turn, await handler(await turn.soon(_request(turn, request))))
        except Exception:
            await turn.soon(self._finish(turn, failed=True))
            raise

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        turn = self._turn(request.state)
        if request.tool_call["name"] in TOOLS:
            return turn.now(_answer(turn, request))
        with turn.as_running():
            return _with_latest_mark(turn, handler(request))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        turn = self._turn(request.state)
        if request.tool_call["name"] in TOOLS:
            return await turn.soon(_answer(turn, request))
        with turn.as_running():
            return _with_latest_mark(turn, await handler(request))

    def after_agent(self, state: KeepwellState, runtime: Runtime[Any]) -> None:
        turn = self._turn(state)
        turn.now(self._finish(turn, _answer_in(state)))

    async def aafter_agent(self, state: KeepwellState, runtime: Runtime[Any]) -> None:
        turn = self._turn(state)
        await turn.soon(self._finish(turn, _answer_in(state)))

    def _turn(self, state: Any) -> DrivenTurn:
        # A checkpoint from before this middleware was added has no record.
        record = state.get("keepwell_turn") or {"key": f"resumed-{state['messages'][0].id}", "message": None}
        said = next((each.text for each in state["messages"] if each.id == record["message"]), None)
        turn = self._settings.turn(get_runtime(), said, key=record["key"])
        name = turn.account, record["key"]
        with self._lock:
            kept = self._turns.get(name)
            if kept and not kept.has_expired:
                return kept
            self._turns[name] = turn
            if len(self._turns) > TURNS_KEPT:
                self._turns.popitem(last=False)
        return turn

    async def _finish(self, turn: DrivenTurn, answer: str | None = None, failed: bool = False) -> None:
        with self._lock:
            for name in [name for name, kept in self._turns.items() if kept is turn]:
                del self._turns[name]
        await turn.finish(answer, failed)


async def _request(turn: DrivenTurn, request: ModelRequest[Any]) -> ModelRequest[Any]:
    refuse_stored_history(vars(request.model), request.model_settings)
    system = request.system_message
    head = [system and system.content, [getattr(tool, "name", tool) for tool in request.tools]]
    messages, briefing = await turn.request(request.messages, LangChain(), head)
    if briefing:
        system = SystemMessage(joined(system.content if system else "", briefing))
    tools = [tool["function"] | {"strict": turn.is_strict} for tool in turn.openai_tools]
    offered: list[Any] = [*request.tools, *({"type": "function", "function": tool} for tool in tools)]
    return request.override(messages=messages, system_message=system, tools=offered)


def _marked(turn: DrivenTurn, response: ModelResponse[Any]) -> ModelResponse[Any]:
    for message in response.result:
        if isinstance(message, AIMessage):
            message.response_metadata[MARK] = turn.new_mark()
    return response


def _with_latest_mark(turn: DrivenTurn, result: Any) -> Any:
    """The reply that called the tool is in a checkpoint already, without what an agent in the tool has read."""
    if isinstance(result, ToolMessage) and turn.was_widened:
        result.response_metadata[MARK] = turn.latest_mark
    return result


async def _answer(turn: DrivenTurn, request: ToolCallRequest) -> ToolMessage:
    call = request.tool_call
    content, failed = await turn.call(call["id"] or "", call["name"], call["args"])
    return ToolMessage(content, tool_call_id=call["id"], name=call["name"], status="error" if failed else "success")


def _answer_in(state: KeepwellState) -> str | None:
    return next((str(message.text) for message in state["messages"][-1:] if isinstance(message, AIMessage)), None)
