import asyncio
from uuid import uuid4

import httpx
import pytest
from keepwell_client import AsyncKeepwell, Part, PartitionErased, Unauthenticated

from tests.client.chats import OpenAIChat, commit, search
from tests.client.proxy import cut

WISH = "Remember that I have hives."
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def asked(flaky, proxy):
    """Gives the routes that were asked since it was last called, by a client that has had a turn before."""
    flaky.save("ada", "Likes oolong")
    with flaky.turn("ada"):
        pass

    def since():
        routes = [seen.path.rpartition("/")[2] for seen in proxy.seen]
        proxy.seen.clear()
        return routes

    since()
    return since


def test_each_call_to_the_model_costs_one_request(flaky, asked, model):
    with OpenAIChat(flaky, model, marking=True) as chat:
        for text in ("Hello", "And now?"):
            turn = chat.say(text, search("tea"))

            assert asked() == ["turns", "search_memory", "model-calls", "finish"]
            assert ("oolong" in chat.seen, "Hello" in chat.seen, turn.problem) == (True, True, None)


@pytest.mark.parametrize(
    "need",
    [
        lambda turn: turn.run.id,
        lambda turn: "oolong" in turn.context.text,
        lambda turn: turn.problem is None,
        lambda turn: turn.openai_tools,
        lambda turn: turn.note(HELLO[0])["keepwell"]["depends_on"],
    ],
    ids=["run", "context", "problem", "tools", "note"],
)
def test_what_needs_the_run_opens_it_and_counts_no_use(kw, flaky, asked, need):
    with flaky.turn("ada", "Hello") as turn:
        assert asked() == []
        assert need(turn)
        assert (asked(), kw.get_run(turn.run.id).dispatched) == (["turns"], [])
        turn.for_openai(HELLO)

    assert (asked(), kw.get_run(turn.run.id).dispatched) == (["model-calls", "finish"], turn.context.items)


def test_a_turn_opens_on_entering_if_it_is_told_to_or_memory_is_required(flaky, asked):
    for options in ({"defer": False}, {"required": True}):
        with flaky.turn("ada", "Hello", **options):
            assert asked() == ["turns"]
        assert asked() == ["finish"]


def test_an_asynchronous_turn_defers_only_if_it_is_told_to(agent, proxy, asked):
    async def talk():
        async with httpx.AsyncClient(trust_env=False, verify=False) as http:
            kw = AsyncKeepwell(proxy.url, agent.key, http=http)
            async with kw.turn("ada", "Hello") as turn:
                assert ("oolong" in turn.context.text, asked()[-1]) == (True, "turns")
                await turn.for_openai(HELLO)
            assert asked() == ["model-calls", "finish"]
            async with kw.turn("ada", "Hello", defer=True) as turn:
                with pytest.raises(RuntimeError, match=r"turn\.open"):
                    _ = turn.run
                assert "oolong" in str(await turn.for_openai(HELLO))
            assert (asked(), turn.run.memory) == (["turns", "finish"], "granted")

    asyncio.run(talk())


def test_a_refusal_is_raised_once_and_hides_no_other_error(connect):
    with connect(key="wrong").turn("ada", "Hello") as turn, pytest.raises(Unauthenticated):
        turn.for_openai(HELLO)
    with pytest.raises(ZeroDivisionError), connect(key="wrong").turn("ada", "Hello") as turn:
        _ = 1 / 0

    assert isinstance(turn.problem, Unauthenticated)


def test_a_forget_after_entering_stands_over_the_turns_message(kw):
    saving = {"tool_calls": commit("save", text="Keeps bees", quote=WISH).calls}
    saved = kw.save("ada", "Keeps bees")

    with kw.turn("ada", WISH) as turn:
        kw.forget("ada", saved.memory)
        assert "bees" not in str(turn.for_openai(HELLO))
        assert "value_forgotten" in turn.execute_openai(saving)[0]["content"]

    with kw.turn("ada", WISH) as turn:
        assert "saved" in turn.execute_openai(saving)[0]["content"]


def test_a_turn_goes_without_memory_after_an_erasure_since_it_was_entered(kw):
    kw.save("ada", "Likes oolong")

    with kw.turn("ada", WISH) as turn:
        kw.erase("ada", sealed=False)
        assert "cannot be read" in str(turn.for_openai(HELLO))

    assert (turn.run, type(turn.problem)) == (None, PartitionErased)


def test_a_lost_answer_gives_the_same_run_and_what_was_forgotten_meanwhile_is_left_out(kw, connect, proxy):
    gone, kept = kw.save("ada", "Likes oolong"), kw.save("ada", "Likes jazz")
    proxy.on("/turns", cut, lambda forward: kw.forget("ada", gone.memory) and forward())

    with connect(proxy.url, max_wait=0.01).turn("ada", "Hello") as turn:
        shown = str(turn.for_openai(HELLO))

    assert (turn.run.replayed, "oolong" in shown, "jazz" in shown) == (True, False, True)
    assert kw.get_memory("ada", kept.memory).uses == 1


def test_a_history_that_is_too_large_for_one_request_is_checked_to_its_end(kw, flaky, asked):
    with kw.turn("ada", WISH) as turn:
        turn.execute_openai({"tool_calls": commit("save", text="Keeps bees", quote=WISH).calls})
    kw.forget("ada", turn.receipts[0].memory)
    long = [{"role": "user", "content": letter * 150_000} for letter in "abc"]
    unknown = [Part(memory=str(uuid4()), revision=1) for _ in range(10_001)]
    notes = [turn.note({"role": "assistant", "content": "Gone"}, unknown), turn.note(HELLO[0], turn.context.items)]

    with flaky.turn("ada", "Hello") as later:
        shown = later.for_openai([*long, {"role": "user", "content": WISH}, *notes, *HELLO])["messages"][1:]

    assert [message["content"][:4] for message in shown] == ["aaaa", "bbbb", "cccc", "[Rem", "[Rem", "Hell", "Hell"]
    assert asked() == ["turns", "model-calls", "finish"]
