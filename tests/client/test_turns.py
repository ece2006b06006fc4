import asyncio
import json
from datetime import UTC, datetime

import anthropic
import httpx
import openai
import pytest
from keepwell_client import AsyncKeepwell, PartitionErased, Unauthenticated, Unavailable

from tests.client.chats import OpenAIChat, change, commit, search
from tests.client.proxy import answer, cut
from tests.support.model_server import Reply, tool_call
from tests.support.servers import free_port, wait_until

WISH = "Remember that I have hives."


def texts(kw):
    return [memory.text for memory in kw.list_memories("ada")]


def test_a_temporary_or_denied_run_reads_and_writes_nothing(kw, chat, model):
    kw.save("ada", "Likes oolong")
    chat.say("Hello", search("tea"))
    assert "oolong" in chat.seen

    for mode, switch in [("temporary", True), ("research", False)]:
        kw.change_account("ada", memory=switch)
        turn = chat.say(WISH, search("tea"), commit("save", text="Keeps bees", quote=WISH), mode=mode)

        assert (turn.run.memory, chat.result["error"]) == ("denied", "forbidden")
        assert "oolong" not in chat.seen
        assert "tools" not in model.requests[-1]
        assert texts(kw) == ["Likes oolong"]


def test_a_direct_run_gets_preferences_but_no_episodes_and_no_tools(kw, chat, model):
    kw.save("ada", "Likes oolong")
    kw.save("ada", "Visited a tea farm in Taiwan", kind="episode")
    chat.say("Which tea farm did I visit?")
    assert ("Taiwan" in chat.seen, len(model.requests[-1]["tools"])) == (True, 3)

    chat.say("Which tea farm did I visit?", mode="direct")

    assert ("oolong" in chat.seen, "Taiwan" in chat.seen, "tools" in model.requests[-1]) == (True, False, False)


def test_use_is_counted_once_and_only_when_the_model_is_called(kw, chat):
    saved = kw.save("ada", "Keeps bees", kind="fact")
    with kw.turn("ada", query=None) as turn:
        (result,) = turn.execute_openai({"tool_calls": [tool_call("search_memory", {"query": "bees"})]})
    assert json.loads(result["content"]).keys() == {"status", "results"}
    assert kw.get_memory("ada", saved.memory).uses == 0

    chat.say("Hello", search("bees"), search("hives"), query=None)

    assert "Keeps bees" in chat.seen
    assert saved.memory not in chat.seen
    assert kw.get_memory("ada", saved.memory).uses == 1


def test_a_forget_just_before_the_dispatch_keeps_the_memory_from_the_model(kw, flaky, proxy, model):
    gone, _ = kw.save("ada", "Likes oolong"), kw.save("ada", "Likes jazz")
    proxy.on("/model-calls", lambda forward: kw.forget("ada", gone.memory) and forward())

    with OpenAIChat(flaky, model) as chat:
        turn = chat.say("Hello", search("tea"))

    assert "oolong" in str(model.requests[0])
    assert ("oolong" in chat.seen, "jazz" in chat.seen, turn.problem) == (False, True, None)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ('{"action": "save", "text"', "invalid"),
        ("[]", "invalid"),
        ('{"action": NaN}', "invalid"),
        ('{"action": "save", "text": "\\ud800"}', "invalid"),
        ({"action": "save", "text": "Keeps bees", "quote": WISH, "account": "bob"}, "invalid"),
        ({"action": "save", "text": "Keeps bees", "quote": "words never said"}, "intent_required"),
        ({"action": "forget", "target": "t0.1-000000000000", "quote": WISH}, "not_found"),
    ],
)
def test_a_bad_call_goes_back_to_the_model(kw, model, arguments, code):
    with OpenAIChat(kw, model) as chat:
        chat.say(WISH, Reply(calls=[tool_call("commit_memory", arguments)]))

    assert (chat.result["error"], bool(chat.result["detail"]), texts(kw)) == (code, True, [])


def test_a_call_is_made_once_even_where_every_call_has_the_same_id(kw):
    saves = [{"action": "save", "text": text, "kind": "episode", "quote": WISH} for text in ("One", "Two")]
    message = {"tool_calls": [*(tool_call("commit_memory", save, "0") for save in saves), tool_call("weather", {})]}

    with kw.turn("ada", WISH) as turn:
        first, again = turn.execute_openai(message), turn.execute_openai(message)

    assert (len(first), first) == (2, again)
    assert texts(kw) == ["One", "Two"]
    assert [receipt.key for receipt in turn.receipts] == [f"{turn.run.id}:0", f"{turn.run.id}:0:2"]


def test_an_expired_token_is_renewed(kw):
    kw.change_namespace(token_seconds=1)
    with kw.turn("ada", WISH, defer=False) as turn:
        kw.change_namespace(token_seconds=900)

        def expired():
            try:
                kw.search_memory(turn.run.token, {"query": "bees"})
            except Unauthenticated:
                return True

        wait_until(expired)
        turn.execute_openai({"tool_calls": commit("save", text="Keeps bees", quote=WISH).calls})

    assert texts(kw) == ["Keeps bees"]


def test_a_forget_before_a_failed_answer_is_in_the_receipts_and_is_not_repeated(kw, chat):
    saved, _ = kw.save("ada", "Keeps bees"), kw.save("ada", "Likes jazz")
    wish = "Forget about my hobby."
    with pytest.raises((openai.InternalServerError, anthropic.InternalServerError)):
        chat.say(wish, search("bees"), change("forget", "bees", quote=wish), Reply(status=500), key="message-7")
    failed = chat.turn
    assert [(receipt.outcome, receipt.memory) for receipt in failed.receipts] == [("forgotten", saved.memory)]
    assert kw.get_run(failed.run.id).status == "failed"

    # The host lost the forget's result along with the answer.
    chat.history.pop()
    again = chat.say(wish, key="message-7")

    assert "Do not repeat them: forget (forgotten)" in chat.seen
    assert r"\"outcome\": \"forgotten\"" in chat.seen
    assert "bees" not in chat.seen
    assert (again.receipts, kw.get_run(again.run.id).receipts) == (failed.receipts, [])
    assert texts(kw) == ["Likes jazz"]


def test_a_commit_whose_answer_is_lost_is_unconfirmed_until_the_receipts_come(kw, flaky, proxy, model):
    proxy.on("/commit_memory", cut)
    with OpenAIChat(flaky, model) as chat:
        turn = chat.say(WISH, commit("save", text="Keeps bees", quote=WISH))

    assert (chat.result["error"], turn.problem.outcome) == ("unknown", "unknown")
    assert [(receipt.key, receipt.outcome) for receipt in turn.receipts] == [(turn.problem.key, "saved")]
    assert turn.problem.reconcile().replayed


def test_an_erasure_ends_open_runs_and_their_intents(kw, chat, model):
    kw.save("ada", "Likes oolong")
    chat.history = [{"role": "user", "content": "Hello"}]
    with kw.turn("ada") as turn:
        for text in ("Keeps bees", "Keeps hens"):
            turn.allow("save", text=text)
        model.play(search("tea"), commit("save", text="Keeps bees"), commit("save", text="Keeps hens"))
        chat.step(turn), chat.step(turn)
        assert ("oolong" in chat.seen, texts(kw)) == (True, ["Likes oolong", "Keeps bees"])
        kw.erase("ada", sealed=False)

        chat.step(turn), chat.step(turn)

        assert chat.result["error"] == "partition_erased"
        assert ("oolong" in chat.seen, "bees" in chat.seen, texts(kw)) == (False, False, [])
        with pytest.raises(PartitionErased):
            turn.allow("save", text="Keeps hens")
    assert isinstance(turn.problem, PartitionErased)

    chat.say(WISH, commit("save", text="Has hives", quote=WISH))
    assert ("oolong" in chat.seen, texts(kw)) == (False, ["Has hives"])


def test_a_turn_goes_on_without_memory_and_trusts_no_history(kw, chat, connect, model):
    kw.save("ada", "Likes oolong")
    chat.say("Hello", search("tea"))
    assert "oolong" in chat.seen
    chat.kw = connect(f"http://127.0.0.1:{free_port()}", retries=0)

    turn = chat.say("What do I drink?", search("tea"))

    assert (type(turn.problem), turn.context, chat.result["error"]) == (Unavailable, None, "unavailable")
    assert "cannot be read or changed right now" in chat.seen
    assert ("oolong" in chat.seen, "tools" in model.requests[-1]) == (False, False)
    with pytest.raises(Unavailable):
        chat.say("Hello", required=True)
    chat.kw = kw
    chat.say("And now?", query=None, budget=0)
    assert "oolong" in chat.seen


def test_memory_can_fail_and_return_within_a_turn(kw, flaky, proxy, model):
    kw.save("ada", "Likes oolong")
    proxy.on("/model-calls", answer(502))
    with OpenAIChat(flaky, model) as chat:
        turn = chat.say("Hello", search("tea"), search("drink"))

    assert ["oolong" in str(request) for request in model.requests] == [True, False, True]
    assert isinstance(turn.problem, Unavailable)


@pytest.mark.parametrize("path", ["/turns", "/model-calls"])
def test_an_outage_withholds_the_persons_earlier_messages_and_the_replies(flaky, proxy, model, path):
    with OpenAIChat(flaky, model, marking=True) as chat:
        chat.say("I keep bees", "Bees are fine.")
        proxy.on(path, answer(503))

        chat.say("What now?", defer=False)
        assert ("bees" in chat.seen.lower(), "What now?" in chat.seen) == (False, True)

        for mode in ("research", "temporary"):
            chat.say("Hello", mode=mode)
            assert ("I keep bees" in chat.seen, "Bees are fine." in chat.seen) == (True, True)


def test_a_wrong_key_is_an_error_and_not_an_outage(connect):
    with pytest.raises(Unauthenticated), connect(key="wrong").turn("ada", "Hello"):
        pass


def test_asynchronous_turns_run_side_by_side(service, agent, model):
    async def talk(kw, llm, account):
        await kw.save(account, f"Is called {account}")
        async with kw.turn(account, WISH) as turn:
            history = [{"role": "user", "content": WISH}]
            reply = await llm.chat.completions.create(model="scripted", **await turn.for_openai(history))
            await turn.execute_openai(reply.choices[0].message)
        return [memory.text async for memory in kw.list_memories(account, page_size=1)]

    async def both():
        async with (
            httpx.AsyncClient(trust_env=False) as http,
            AsyncKeepwell(service.url, agent.key, http=http) as kw,
            openai.AsyncOpenAI(base_url=model.url, api_key="scripted") as llm,
        ):
            return await asyncio.gather(talk(kw, llm, "ada"), talk(kw, llm, "bob"))

    model.default = commit("save", text="Keeps bees", quote=WISH)

    assert asyncio.run(both()) == [["Is called ada", "Keeps bees"], ["Is called bob", "Keeps bees"]]
    assert [str(request).count("Is called") for request in model.requests] == [1, 1]


def test_what_a_temporary_turn_was_handed_is_not_learned_from_a_later_transcript(kw):
    kw.change_namespace(learning="shadow")
    said = {"role": "user", "content": WISH, "id": "m1", "name": "Ada", "observed_at": datetime.now(UTC)}
    with kw.turn("ada", mode="temporary") as turn:
        turn.learn_from([said])

    assert kw.add_source("ada", [said]).reason == "said_while_off"
    assert kw.add_source("bob", [said]).reason is None
