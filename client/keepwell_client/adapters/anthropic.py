"""Anthropic's memory tool with Keepwell behind it, and a runner that makes each answer a turn."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Unpack, cast

from anthropic import Anthropic, APIRequest, AsyncAnthropic, Middleware
from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaBuiltinFunctionTool, ToolError

from keepwell_client.adapters.core import Client, DrivenTurn, refuse_stored_history, take_options
from keepwell_client.adapters.memory_files import MemoryFiles
from keepwell_client.calls import new_key
from keepwell_client.results import Json
from keepwell_client.turns.entries import copied, joined
from keepwell_client.turns.formats import anthropic as messages
from keepwell_client.turns.history import is_the_persons
from keepwell_client.turns.marks import FILES, MARK, TOOLS
from keepwell_client.turns.session import TurnOptions

MEMORY_TOOL = {"type": "memory_20250818", "name": FILES}


class KeepwellRunner:
    """It runs Anthropic's tool runner on a history that ends with the person's message, and adds to that history.

    Each method takes `account`, any option of a turn, `user_message` if the history's last is not the person's own
    words, and the arguments of `beta.messages.tool_runner`.
    """

    def __init__(self, client: Client, claude: Anthropic | AsyncAnthropic, **options: Unpack[TurnOptions]) -> None:
        self._client, self._claude, self._options = client, claude, options

    def run(self, history: list[Any], *, account: str, **options: Any) -> Any:
        """Claude's last message."""
        *_, last = self.steps(history, account=account, **options)
        return last.get_final_message() if options.get("stream") else last

    async def arun(self, history: list[Any], *, account: str, **options: Any) -> Any:
        *_, last = [step async for step in self.asteps(history, account=account, **options)]
        return await last.get_final_message() if options.get("stream") else last

    def steps(self, history: list[Any], *, account: str, **options: Any) -> Iterator[Any]:
        """Each of Claude's messages, or with `stream=True` the stream of each."""
        if not isinstance(self._claude, Anthropic):
            raise TypeError("With AsyncAnthropic, use arun or asteps.")
        run = _Run(self._client, account, history, {**self._options, **options})
        turn, failed = run.turn, True
        turn.require_blocking()
        try:
            runner = run.runner(self._claude, _Tool)
            for step in runner:
                if run.streams:
                    yield step
                run.add_reply(reply := step.get_final_message() if run.streams else step)
                if not run.streams:
                    yield step
                if reply.stop_reason == "tool_use":
                    with turn.as_running():
                        run.add_results(runner.generate_tool_call_response())
            failed = False
        finally:
            turn.now(turn.finish(run.answer, failed))

    async def asteps(self, history: list[Any], *, account: str, **options: Any) -> AsyncIterator[Any]:
        if not isinstance(self._claude, AsyncAnthropic):
            raise TypeError("With Anthropic, use run or steps.")
        run = _Run(self._client, account, history, {**self._options, **options})
        turn, failed = run.turn, True
        try:
            runner = run.runner(self._claude, _AsyncTool)
            async for step in runner:
                if run.streams:
                    yield step
                run.add_reply(reply := await step.get_final_message() if run.streams else step)
                if not run.streams:
                    yield step
                if reply.stop_reason == "tool_use":
                    with turn.as_running():
                        run.add_results(await runner.generate_tool_call_response())
            failed = False
        finally:
            await turn.soon(turn.finish(run.answer, failed))


class _Run(Middleware):
    """The runner's own copy of the history has no marks, so each request is made from the host's."""

    def __init__(self, client: Client, account: str, history: list[Any], arguments: Json) -> None:
        # Keepwell's thread is a name. Any other is Anthropic's.
        if not isinstance(arguments.get("thread"), str):
            refuse_stored_history({"thread": arguments.pop("thread", None)})
        options = take_options(arguments)
        entries = messages.Anthropic().read(history)
        last = entries[-1].text if entries and is_the_persons(entries[-1]) else None
        self.turn = DrivenTurn(client, account, arguments.pop("user_message", last), options)
        refuse_stored_history(arguments)
        self._history, self._arguments, self._files = history, arguments, MemoryFiles(self.turn)
        self.streams, self.answer = bool(arguments.get("stream")), ""

    def runner(self, claude: Any, kind: type["_Tool | _AsyncTool"]) -> Any:
        tools = [*self._arguments.get("tools", ()), *(kind(self, name) for name in (FILES, *TOOLS))]
        # By default the runner lets Anthropic keep the history, where no forget would reach it.
        arguments = self._arguments | {"messages": list(self._history), "tools": tools, "thread": False}
        return claude.with_middleware(self).beta.messages.tool_runner(**arguments)

    def handle(self, request: APIRequest, call_next: Any) -> Any:
        return call_next(self.turn.now(self._projected(request)))

    async def handle_async(self, request: APIRequest, call_next: Any) -> Any:
        return await call_next(await self.turn.soon(self._projected(request)))

    def add_reply(self, reply: Any) -> None:
        self._history.append({"role": "assistant", "content": copied(reply.content), MARK: self.turn.new_mark()})
        self.answer = "".join(block.text for block in reply.content if block.type == "text")

    def add_results(self, results: Any) -> None:
        if results:
            self._history.append(copied(results))

    async def call(self, name: str, arguments: Any) -> str:
        if name == FILES:
            answer = await self._files.execute(arguments)
            content, failed = answer.mark.after(answer.content), answer.failed
        else:
            # The runner does not tell a tool the id of its call.
            content, failed = await self.turn.call(new_key(), name, arguments)
        if failed:
            raise ToolError(content)
        return content

    async def _projected(self, request: APIRequest) -> APIRequest:
        body, turn = cast(Json, request.json), self.turn
        system = body.get("system", "")
        tools = [tool for tool in body["tools"] if tool.get("name") not in (FILES, *TOOLS)]
        shown, briefing = await turn.request(self._history, messages.Anthropic(), [system, tools])
        tools += [MEMORY_TOOL, *turn.anthropic_tools] if turn.tools else []
        changed = {
            "messages": messages.with_results_together(shown),
            "system": joined(system, briefing),
            "tools": tools,
        }
        rest = {name: value for name, value in body.items() if name not in changed}
        return request.copy(body=rest | {name: value for name, value in changed.items() if value})


class _Named:
    """The runner finds a tool by its name. Its description is put into each request once memory has answered."""

    def __init__(self, run: _Run, name: str) -> None:
        self._run, self._name = run, name

    def to_dict(self) -> Any:
        return {"name": self._name, "input_schema": {"type": "object"}}


class _Tool(_Named, BetaBuiltinFunctionTool):
    def call(self, input: object) -> str:
        return self._run.turn.now(self._run.call(self._name, input))


class _AsyncTool(_Named, BetaAsyncBuiltinFunctionTool):
    async def call(self, input: object) -> str:
        return await self._run.turn.soon(self._run.call(self._name, input))
