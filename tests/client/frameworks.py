"""An application in each framework. Between turns it has only `stored`, which holds each account's history as data."""

import asyncio
import json

import agents
import anthropic
import openai
import pydantic_ai
from keepwell_client.adapters import anthropic as claude
from keepwell_client.adapters import openai_agents
from keepwell_client.adapters.langchain import KeepwellMiddleware
from keepwell_client.adapters.pydantic_ai import KeepwellMemory
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.openai import OpenAIProvider

from tests.client.chats import anthropic_client, openai_client

agents.set_tracing_disabled(True)


def weather(city: str) -> str:
    """Today's weather."""
    return f"Sunny in {city}"


class App:
    """`ask` is synchronous, and `aask` and `stream` are not. Each gives the answer."""

    def __init__(self, kw, model, api="responses", stored=None, **options):
        self.kw, self.model, self.api, self.stored = kw, model, api, stored or {}
        self.build(options)

    def say(self, text, *replies, account="ada", how="ask"):
        self.model.play(*replies)
        answer = getattr(self, how)(text, account)
        assert how != "ask" or not self.model.queue
        return answer if how == "ask" else run(answer)


def run(work):
    """On the loop that the frameworks' synchronous methods use too, since a client's connections belong to one."""
    asyncio.set_event_loop(_LOOP)
    return _LOOP.run_until_complete(work)


_LOOP = asyncio.new_event_loop()


class AgentsApp(App):
    """It keeps `to_input_list()`."""

    def build(self, options):
        self.runner = openai_agents.KeepwellRunner(self.kw, **options)
        kind = agents.OpenAIResponsesModel if self.api == "responses" else agents.OpenAIChatCompletionsModel
        self.llm = kind(self.api, openai_client(self.model, openai.AsyncOpenAI))
        tools = [agents.function_tool(weather), *self.runner.tools]
        self.agent = agents.Agent("Helper", instructions="Be kind.", model=self.llm, tools=tools)

    def start(self, method, text, account):
        items = [*json.loads(self.stored.get(account, "[]")), {"role": "user", "content": text}]
        return method(self.agent, items, account=account)

    def keep(self, result, account):
        self.stored[account] = json.dumps(result.to_input_list())
        return result.final_output

    def ask(self, text, account):
        asyncio.set_event_loop(_LOOP)
        return self.keep(self.start(self.runner.run_sync, text, account), account)

    async def aask(self, text, account):
        return self.keep(await self.start(self.runner.run, text, account), account)

    async def stream(self, text, account):
        result = self.start(self.runner.run_streamed, text, account)
        assert [event async for event in result.stream_events() if event.type == "raw_response_event"]
        return self.keep(result, account)


class AgentsSessionApp(AgentsApp):
    """`stored` has the path of its sessions' database."""

    def start(self, method, text, account):
        return method(self.agent, text, account=account, session=agents.SQLiteSession(account, self.stored["path"]))

    def keep(self, result, account):
        return result.final_output


class PydanticApp(App):
    def build(self, options):
        client = openai_client(self.model, openai.AsyncOpenAI)
        if self.api == "claude":
            provider = AnthropicProvider(anthropic_client=anthropic_client(self.model, anthropic.AsyncAnthropic))
            self.llm = AnthropicModel("claude", provider=provider)
        elif self.api == "deepseek":
            self.llm = OpenAIChatModel("deepseek-reasoner", provider=DeepSeekProvider(openai_client=client))
        else:
            self.llm = OpenAIResponsesModel("gpt-6.1-sol", provider=OpenAIProvider(openai_client=client))
        self.memory = KeepwellMemory(self.kw, account=lambda ctx: ctx.deps, **options)
        self.agent = pydantic_ai.Agent(self.llm, instructions="Be kind.", tools=[weather], capabilities=[self.memory])

    def arguments(self, account):
        history = pydantic_ai.ModelMessagesTypeAdapter.validate_json(self.stored.get(account, "[]"))
        return {"deps": account, "message_history": history}

    def keep(self, result, account):
        self.stored[account] = result.all_messages_json().decode()
        return result

    def ask(self, text, account):
        asyncio.set_event_loop(_LOOP)
        return self.keep(self.agent.run_sync(text, **self.arguments(account)), account).output

    async def aask(self, text, account):
        return self.keep(await self.agent.run(text, **self.arguments(account)), account).output

    async def stream(self, text, account):
        async with self.agent.run_stream(text, **self.arguments(account)) as result:
            pieces = [piece async for piece in result.stream_text(delta=True, debounce_by=None)]
        self.keep(result, account)
        return "".join(pieces)


class LangChainApp(App):
    """`stored` has its checkpointer's serialised checkpoints."""

    def build(self, options, *middleware):
        if self.api == "claude":
            self.llm = ChatAnthropic(model="claude", base_url=self.model.origin, api_key="scripted", max_retries=0)
        else:
            sync, later = (openai_client(self.model, kind) for kind in (openai.OpenAI, openai.AsyncOpenAI))
            clients = {"http_client": sync._client, "http_async_client": later._client}
            address = {"base_url": self.model.url, "api_key": "scripted", "max_retries": 0}
            self.llm = ChatOpenAI(model=self.api, use_responses_api=self.api == "responses", **address, **clients)
        self.saver = InMemorySaver()
        for account, checkpoints in self.stored.get("checkpoints", {}).items():
            self.saver.storage[account].update(checkpoints)
        self.saver.blobs.update(self.stored.get("blobs", {}))
        self.saver.writes.update(self.stored.get("writes", {}))
        self.memory = KeepwellMiddleware(self.kw, account=lambda runtime: runtime.context["account"], **options)
        middleware = [*middleware, self.memory]
        self.agent = create_agent(
            self.llm, [weather], system_prompt="Be kind.", middleware=middleware, checkpointer=self.saver
        )

    def arguments(self, text, account):
        config = {"configurable": {"thread_id": account}}
        return {"input": {"messages": [("user", text)]}, "config": config, "context": {"account": account}}

    def keep(self, state):
        self.stored["checkpoints"] = {account: dict(each) for account, each in self.saver.storage.items()}
        self.stored |= {"blobs": dict(self.saver.blobs), "writes": dict(self.saver.writes)}
        return state["messages"][-1].text

    def ask(self, text, account):
        return self.keep(self.agent.invoke(**self.arguments(text, account)))

    async def aask(self, text, account):
        return self.keep(await self.agent.ainvoke(**self.arguments(text, account)))

    async def stream(self, text, account):
        steps = dict([each async for each in self.agent.astream(**self.arguments(text, account), stream_mode=MODES)])
        assert self.model.requests[-1]["stream"]
        return self.keep(steps["values"])


MODES = ["messages", "values"]


class ClaudeApp(App):
    def build(self, options):
        self.runner = claude.KeepwellRunner(self.kw, anthropic_client(self.model), **options)
        self.arunner = claude.KeepwellRunner(self.kw, anthropic_client(self.model, anthropic.AsyncAnthropic), **options)

    def arguments(self, text, account, tool):
        history = [*json.loads(self.stored.get(account, "[]")), {"role": "user", "content": text}]
        return history, {"account": account, "model": "claude", "max_tokens": 99, "system": "Be kind.", "tools": [tool]}

    def keep(self, history, account, reply):
        self.stored[account] = json.dumps(history)
        return reply.content[-1].text

    def ask(self, text, account, **more):
        history, arguments = self.arguments(text, account, anthropic.beta_tool(weather))
        return self.keep(history, account, self.runner.run(history, **arguments, **more))

    async def aask(self, text, account, **more):
        async def later(city: str) -> str:
            return weather(city)

        history, arguments = self.arguments(text, account, anthropic.beta_async_tool(later, name="weather"))
        return self.keep(history, account, await self.arunner.arun(history, **arguments, **more))

    async def stream(self, text, account):
        return await self.aask(text, account, stream=True)
