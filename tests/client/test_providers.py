"""The helpers against each provider's rules. Each test also shows that the server refuses a request that breaks one."""

import json
from dataclasses import replace

import anthropic
import jsonschema
import openai
import pytest
from keepwell_client import Invalid

from tests.client.chats import AnthropicChat, OpenAIChat, ResponsesChat, change, commit, search
from tests.support.model_server import Reply, calls
from tests.support.providers.anthropic import blocks

THOUGHT = "They keep bees."


def thinking(reply, thought=THOUGHT):
    return replace(reply if isinstance(reply, Reply) else Reply(reply), thinking=thought)


def thoughts(request):
    return [b["thinking"] for m in request["messages"] for b in blocks(m["content"]) if b["type"] == "thinking"]


def test_a_reasoning_model_of_openais_takes_tools_only_in_the_responses_format(kw, model):
    with OpenAIChat(kw, model, "gpt") as chat, pytest.raises(openai.BadRequestError, match="/v1/responses"):
        chat.say("Hello")

    with ResponsesChat(kw, model, "gpt") as chat:
        turn = chat.say("I keep bees.", commit("save", text="Keeps bees", quote="I keep bees."))

    assert [receipt.outcome for receipt in turn.receipts] == ["saved"]


@pytest.mark.parametrize("marking", [False, pytest.param(True, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    ("kind", "name"),
    [(ResponsesChat, "gpt"), (AnthropicChat, "claude"), (OpenAIChat, "deepseek"), (OpenAIChat, "gemini")],
)
def test_reasoning_returns_within_its_turn_and_goes_with_a_forget(kw, model, kind, name, marking):
    kw.save("ada", "Keeps bees"), kw.save("ada", "Likes jazz")
    options = {"tool_schemas": "gemini"} if name == "gemini" else {}
    with kind(kw, model, name, marking) as chat:
        chat.say(
            "Hello", thinking(calls("search_memory", query="")), thinking(search("hobby")), thinking("Hi."), **options
        )
        assert chat.seen.count(THOUGHT) == 2

        wish = "Forget my hobby."
        chat.say(wish, thinking(search("hobby")), change("forget", "bees", THOUGHT, quote=wish), **options)

    assert (chat.result["outcome"], "bees" in chat.seen, "jazz" in chat.seen) == ("forgotten", False, True)


def test_marked_reasoning_outlives_its_turn_where_the_provider_allows(kw, model):
    with ResponsesChat(kw, model, marking=True) as chat:
        chat.say("Hello", thinking("Hi."))
        chat.say("Hello")

    assert THOUGHT in chat.seen


@pytest.mark.parametrize("place", ["system", pytest.param("message", marks=pytest.mark.long)])
def test_claude_gets_only_thinking_whose_prefix_is_unchanged(kw, model, place):
    with AnthropicChat(kw, model) as chat:
        saved = kw.save("ada", "Likes jazz")
        chat.say("Hello", thinking("Hi.", "first"), context_in=place)
        kw.save("ada", "Likes oolong")

        def forget_meanwhile(request):
            kw.forget("ada", saved.memory)
            return thinking(calls("weather"), "third")

        replies = [thinking(calls("search_memory"), "second"), forget_meanwhile, thinking(search("tea"), "fourth")]
        model.play(*replies)
        chat.history.append({"role": "user", "content": "Tea?"})
        with kw.turn("ada", "Tea?", context_in=place) as turn:
            for _ in range(4):
                chat.step(turn)

        assert [thoughts(request) for request in model.requests] == [[], [], ["second"], [], ["fourth"]]
        with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
            chat.send({"system": "Be kind.", "messages": chat.history[:3]})


def test_a_moved_cache_breakpoint_costs_no_thinking(kw, model):
    with AnthropicChat(kw, model) as chat, kw.turn("ada", "Hello") as turn:
        chat.history = [
            {"role": "user", "content": [{"type": "text", "text": "Hello", "cache_control": {"type": "ephemeral"}}]}
        ]
        model.play(thinking(search("tea")))
        chat.step(turn)
        chat.history[0]["content"] = "Hello"
        chat.step(turn)

    assert thoughts(model.requests[-1]) == [THOUGHT]


@pytest.mark.parametrize(
    ("kind", "name", "damage", "refusal"),
    [
        (OpenAIChat, "deepseek", lambda history: history[1].pop("reasoning_content"), "must be passed back"),
        (OpenAIChat, "gemini", lambda history: history[1]["tool_calls"][0].pop("extra_content"), "thought_signature"),
        (ResponsesChat, "gpt", lambda history: history.pop(1), "required reasoning item"),
    ],
)
def test_the_server_refuses_calls_whose_reasoning_was_merely_deleted(kw, model, kind, name, damage, refusal):
    with kind(kw, model, name) as chat:
        chat.say("Hello", search("tea"), tool_schemas="gemini")
        field = "input" if kind is ResponsesChat else "messages"
        damage(history := model.requests[-1][field])

        with pytest.raises(openai.BadRequestError, match=refusal):
            chat.send({field: history})


@pytest.mark.parametrize("kind", [ResponsesChat, OpenAIChat])
def test_strict_schemas_are_accepted_and_their_nulls_mean_absent(kw, model, kind):
    schemas = {tool.name: tool.parameters for tool in kw.list_tools(include="forget_about", schemas="strict")}

    def filled(name, **given):
        arguments = dict.fromkeys(schemas[name]["properties"]) | given
        jsonschema.validate(arguments, schemas[name])
        return calls(name, **arguments)

    with kind(kw, model) as chat:
        save = filled("commit_memory", action="save", text="Keeps bees", quote="I keep bees.")
        chat.say("I keep bees.", save, filled("forget_about", about="bees"), tool_schemas="strict")
        assert chat.result["going"]["memories"][0]["text"] == "Keeps bees"
        assert json.dumps(model.requests[-1]["tools"]).count('"strict": true') == 3

        with kw.turn("ada") as turn:
            request = chat.request(turn)
        with pytest.raises(openai.BadRequestError, match="must be required"):
            chat.send(request | {"tools": [_strictly(tool) for tool in request["tools"]]})


def _strictly(tool):
    return tool | ({"function": tool["function"] | {"strict": True}} if "function" in tool else {"strict": True})


@pytest.mark.long
def test_geminis_sdk_and_server_take_the_schemas_made_for_them(kw, model):
    from google import genai

    http = {"base_url": model.origin, "api_version": "v1", "client_args": {"trust_env": False}}

    def ask(schemas):
        tools = [
            {"function_declarations": [tool.raw for tool in kw.list_tools(include="forget_about", schemas=schemas)]}
        ]
        return client.models.generate_content(model="gemini", contents="Hello", config={"tools": tools}).text

    with genai.Client(api_key="scripted", vertexai=False, http_options=http) as client:
        assert ask("gemini") == "Very well."
        with pytest.raises(genai.errors.ClientError, match="additional"):
            ask("plain")


def test_an_unknown_form_or_place_is_refused(kw):
    with pytest.raises(Invalid, match="schemas"):
        list(kw.list_tools(schemas="loose"))
    with pytest.raises(ValueError, match="context_in: must be one of system, message"):
        kw.turn("ada", context_in="top")


def test_with_the_context_in_the_message_a_request_starts_as_the_one_before_did(kw, chat, model):
    for number, text in enumerate(["Likes jazz", "Likes oolong", "Likes hiking"]):
        kw.save("ada", text)
        chat.say(f"Question {number}", context_in="message")

    earlier, later = (dict(request) for request in model.requests[-2:])
    before, after = (request.pop("messages", None) or request.pop("input") for request in (earlier, later))
    assert (earlier, len(before), before[:-1]) == (later, 3, after[:2])
    assert all(word in str(after[-1]) for word in ("jazz", "hiking", "Question 2"))
