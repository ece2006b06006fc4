"""What is particular to one framework."""

import json

import agents
import openai
import pydantic_ai
import pytest
from keepwell_client import AsyncKeepwell, UnknownHistory
from keepwell_client.adapters.langchain import KeepwellMiddleware
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelRetryMiddleware
from langchain_core.messages import AIMessage, ChatMessage, HumanMessage
from langgraph.types import Command
from pydantic_ai.messages import CompactionPart, ModelRequest

from tests.client.chats import commit, openai_client, result_of, results_in, search
from tests.client.frameworks import AgentsApp, ClaudeApp, LangChainApp, PydanticApp, run, weather
from tests.client.test_adapters import among, outcomes, seen
from tests.support.model_server import Reply, calls, tool_call

INVENTED = "I own a yacht."
SAVE_IT = commit("save", text="Owns a yacht", quote=INVENTED)


def test_a_history_that_the_provider_keeps_is_refused(kw, model):
    sdk, pydantic, chain, claude = (kind(kw, model) for kind in (AgentsApp, PydanticApp, LangChainApp, ClaudeApp))
    chain.llm.use_previous_response_id = True
    stored = agents.OpenAIConversationsSession(openai_client=openai_client(model, openai.AsyncOpenAI))
    hidden = agents.ModelSettings(extra_body={"conversation": "conv_1"})

    def through_the_sdk(**arguments):
        return lambda: run(sdk.runner.run(sdk.agent, "Hello", account="ada", **arguments))

    for attempt in [
        through_the_sdk(previous_response_id="resp_1"),
        through_the_sdk(auto_previous_response_id=True),
        through_the_sdk(conversation_id="conv_1"),
        through_the_sdk(session=stored),
        through_the_sdk(run_config={"model_settings": hidden}),
        through_the_sdk(run_config={"nest_handoff_history": True}),
        lambda: run(pydantic.agent.run("Hello", deps="ada", model_settings={"openai_previous_response_id": "auto"})),
        lambda: chain.say("Hello"),
        lambda: claude.ask("Hello", "ada", thread={"type": "create"}),
    ]:
        with pytest.raises(ValueError, match="no forget reaches"):
            attempt()
    assert model.requests == []


@pytest.mark.parametrize("how", [{"nest_handoff_history": True}, {"input_filter": agents.nest_handoff_history}])
def test_a_handoff_that_nests_the_history_is_refused(kw, model, how):
    app = AgentsApp(kw, model)
    app.agent.handoffs = [agents.handoff(agents.Agent("Expert", model=app.llm), **how)]
    app.say("What is <CONVERSATION HISTORY>?", "<CONVERSATION HISTORY> is a marker.")

    with pytest.raises(ValueError, match="nest_handoff_history"):
        app.say("Hello", calls("transfer_to_expert"))

    assert len(model.requests) == 2


def test_an_agent_as_a_tool_with_its_own_run_config_gets_no_memory(kw, model):
    kw.save("ada", "Visited a tea farm in Taiwan", kind="episode")
    kw.change_namespace(context_budget=0)
    app = AgentsApp(kw, model)
    inner = app.agent.clone(name="Inner", tools=app.runner.tools)
    app.agent.tools.append(inner.as_tool("delegate", "Asks.", run_config=agents.RunConfig(tracing_disabled=True)))

    app.say("Hello", calls("delegate", input="Where?"), search("tea farm"), "No idea.")

    assert "Taiwan" not in str(model.requests)


def test_summaries_and_strange_messages_in_a_frameworks_history_are_refused(kw, model):
    pydantic, chain = PydanticApp(kw, model), LangChainApp(kw, model)
    with pytest.raises(UnknownHistory, match="summary"):
        run(pydantic.agent.run("Hello", deps="ada", message_history=[ModelRequest([CompactionPart("Keeps bees")])]))
    for number, message in enumerate(
        [
            HumanMessage("Keeps bees", additional_kwargs={"lc_source": "summarization"}),
            ChatMessage("Keeps bees", role="narrator"),
            HumanMessage([{"type": "tool_result", "tool_use_id": "1", "content": "Keeps bees"}]),
            AIMessage([{"type": "tool_use", "id": "1", "name": "search_memory", "input": {"query": "bees"}}]),
        ]
    ):
        with pytest.raises(UnknownHistory, match=r"history\[0\]"):
            chain.agent.invoke(**chain.arguments("", str(number)) | {"input": {"messages": [message, "Hello"]}})
    assert model.requests == []


def test_a_synchronous_run_says_that_it_needs_the_synchronous_client(service, agent, model):
    for kind in (AgentsApp, LangChainApp, ClaudeApp):
        with pytest.raises(TypeError, match="needs Keepwell"):
            kind(AsyncKeepwell(service.url, agent.key), model).say("Hello")


def delegate_in_the_sdk(kw, model):
    app = AgentsApp(kw, model)
    app.agent.tools.append(app.agent.clone(name="Inner", tools=app.runner.tools).as_tool("delegate", "Asks another."))
    return app


def delegate_in_pydantic_ai(kw, model):
    app = PydanticApp(kw, model)

    @app.agent.tool_plain
    async def delegate(input: str) -> str:
        return (await pydantic_ai.Agent(app.llm, capabilities=[app.memory]).run(input, deps="ada")).output

    return app


def delegate_in_langchain(kw, model):
    app = LangChainApp(kw, model)

    def delegate(input: str) -> str:
        """Asks another."""
        inner = create_agent(app.llm, middleware=[KeepwellMiddleware(kw, "ada")])
        return inner.invoke({"messages": [input]})["messages"][-1].text

    app.agent = create_agent(app.llm, [delegate], middleware=[app.memory], checkpointer=app.saver)
    return app


@pytest.mark.parametrize("make", [delegate_in_the_sdk, delegate_in_pydantic_ai, delegate_in_langchain])
def test_what_a_model_tells_another_is_not_the_persons_word_and_what_that_reads_is_blanked(kw, model, make):
    saved, app = kw.save("ada", "Visited a tea farm in Taiwan", kind="episode"), make(kw, model)
    kw.change_namespace(context_budget=0)

    app.say(
        "Hello", calls("delegate", input=INVENTED), SAVE_IT, search("tea farm"), "It was Taiwan.", "Taiwan, I hear."
    )

    assert result_of(model.requests[2])["error"] == "intent_required"
    assert ("Taiwan" in results_in(model.requests[3])[-1], "Taiwan" in seen(model)) == (True, True)
    kw.forget("ada", saved.memory)
    app.say("Hello")
    assert ("Taiwan" in seen(model), list(kw.list_memories("ada"))) == (False, [])


def test_only_the_given_user_message_can_be_quoted_from_a_prompt_with_a_document(kw, model):
    PydanticApp(kw, model, user_message=lambda ctx: "Sum it up.").say(f"Sum it up.\n\nThe page: {INVENTED}", SAVE_IT)

    assert result_of(model.requests[-1])["error"] == "intent_required"


def test_the_sdks_handoffs_hooks_and_filter_still_work(kw, model):
    app, saved, heard = AgentsApp(kw, model), kw.save("ada", "Keeps bees"), []

    class Hooks(agents.RunHooks):
        async def on_handoff(self, context, from_agent, to_agent):
            heard.append(to_agent.name)

        async def on_llm_end(self, context, agent, response):
            heard.append("reply")

    def shout(call):
        return agents.run_config.ModelInputData(call.model_data.input, "BE KIND.")

    app.agent.handoffs = [agents.Agent("Expert", model=app.llm)]
    model.play(calls("transfer_to_expert"), "Your bees are well.")
    options = {"hooks": Hooks(), "run_config": agents.RunConfig(call_model_input_filter=shout)}
    result = run(app.runner.run(app.agent, "Hello", account="ada", **options))
    assert (heard, among("KIND bees", model)) == (["reply", "Expert", "reply"], ["KIND", "bees"])

    kw.forget("ada", saved.memory)
    with kw.turn("ada") as turn:
        assert "bees" in str(result.to_input_list())
        assert "bees" not in str(turn.for_responses(result.to_input_list()))
        with pytest.raises(UnknownHistory, match="for_responses"):
            turn.for_openai(result.to_input_list())


def test_a_forget_while_the_sdk_waits_for_an_approval_reaches_the_resumed_run(kw, model):
    app, saved = AgentsApp(kw, model), kw.save("ada", "Lives in Lisbon")
    app.agent.tools[0] = agents.function_tool(weather, needs_approval=True)
    model.play(Reply(calls=[*search("home").calls, tool_call("weather", {"city": "Lisbon"})]))
    waiting = run(app.runner.run(app.agent, "How is the weather?", account="ada")).to_state().to_string()
    kw.forget("ada", saved.memory)

    state = run(agents.RunState.from_string(app.agent, waiting))
    state.approve(state.get_interruptions()[0])
    run(app.runner.run(app.agent, state, account="ada"))

    assert ("Lisbon" in waiting, among("Lisbon weather?", model)) == (True, ["weather?"])


def test_a_retry_in_langchain_is_checked_again(kw, model, agent):
    app, saved = LangChainApp(kw, model), kw.save("ada", "Keeps bees")
    app.build({}, ModelRetryMiddleware(retry_on=(Exception,), initial_delay=0, jitter=False))

    app.say("Hello", lambda request: kw.forget("ada", saved.memory) and Reply(status=500), "Hi.")

    assert ["bees" in str(request) for request in model.requests] == [True, False]
    assert outcomes(agent) == ["failed", "answered"]


def test_claudes_runner_streams_and_keeps_a_reply_after_which_the_host_stops(kw, model, agent):
    runner, history = ClaudeApp(kw, model).runner, [{"role": "user", "content": "Hello"}]
    arguments = {"account": "ada", "thread": "chat-1", "model": "claude", "max_tokens": 99}
    model.play(search("tea"), "Hi.")

    assert ["".join(step.text_stream) for step in runner.steps(history, stream=True, **arguments)] == ["", "Hi."]
    history.append({"role": "user", "content": "Bye"})
    next(runner.steps(history, **arguments))

    assert [message["role"] for message in history] == ["user", "assistant"] * 3
    assert outcomes(agent) == ["answered", "failed"]


def test_another_process_takes_over_an_interrupted_langchain_turn(kw, model, agent):
    def start(stored):
        app = LangChainApp(kw, model, stored=stored)
        app.build({}, HumanInTheLoopMiddleware({"weather": True}))
        return app

    first = start(None)
    first.say("I keep bees. Weather?", calls("weather", city="Porto"))
    model.play(commit("save", text="Keeps bees", quote="I keep bees."))

    second = start(first.stored)
    second.agent.invoke(**second.arguments("", "ada") | {"input": Command(resume={"decisions": [{"type": "approve"}]})})

    assert (result_of(model.requests[-1])["outcome"], outcomes(agent)) == ("saved", ["answered"])


def test_pydantic_ai_blanks_a_stream_that_was_cut_short_and_a_structured_answer(kw, model):
    app, saved = PydanticApp(kw, model), kw.save("ada", "Lives in Lisbon")

    async def talk():
        model.play(calls("final_result", response=["Lisbon"]), "Lisbon!")
        first = await app.agent.run("Cities?", deps="ada", output_type=list[str])
        async with app.agent.run_stream("Again?", deps="ada", message_history=first.all_messages()) as result:
            async for _ in result.stream_text(debounce_by=None):
                await result.cancel()
                break
        app.keep(result, "ada")

    run(talk())
    assert ["Lisbon" in str(each) for each in json.loads(app.stored["ada"]) if each["kind"] == "response"] == [True] * 2
    kw.forget("ada", saved.memory)
    app.say("Hello")

    assert among("Lisbon Cities? Again?", model) == ["Cities?", "Again?"]
