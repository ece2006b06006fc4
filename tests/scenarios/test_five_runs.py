import httpx
from keepwell_client import Keepwell

from tests.client.chats import OpenAIChat, change, commit, search
from tests.client.conftest import model, service  # noqa: F401

FIRST, LAST = "State the fee basis first", "State the fee basis last"


def test_a_wish_is_saved_used_left_alone_corrected_and_forgotten(agent, service, model):  # noqa: F811
    with httpx.Client(trust_env=False, verify=False) as http:
        kw = Keepwell(service.url, agent.key, http=http)
        kw.save("ada", "Prefers tables")

        def run(text, *replies):
            """A new conversation: what the model was told at its start, and the run's receipts."""
            start = len(model.requests)
            with OpenAIChat(kw, model) as chat:
                turn = chat.say(text, *replies)
            assert (turn.problem, kw.get_run(turn.run.id).status) == (None, "answered")
            return model.requests[start]["messages"][0]["content"], turn.receipts

        wish = "From now on, state the fee basis first."
        told, (saved,) = run(wish, commit("save", text=FIRST, kind="response_constraint", quote=wish))
        assert FIRST not in told

        told, _ = run("Compare these two funds.")
        assert FIRST in told

        told, receipts = run("Just this once, skip the fees.")
        assert (FIRST in told, receipts) == (True, [])
        assert kw.get_memory("ada", saved.memory).revision == 1

        wish = "Actually, always state the fee basis last."
        _, (corrected,) = run(wish, search("fee basis"), change("replace", FIRST, text=LAST, quote=wish))
        assert (corrected.memory, corrected.revision) == (saved.memory, 2)
        assert FIRST not in str(model.requests[-1])

        wish = "Forget my rule about fees."
        told, (forgotten,) = run(wish, search("fee basis"), change("forget", LAST, quote=wish))
        assert (LAST in told, FIRST in told) == (True, False)
        assert (forgotten.memory, forgotten.outcome) == (saved.memory, "forgotten")
        assert "fee basis" not in str(model.requests[-1])

        told, _ = run("Compare two more funds.")
        assert ("fee basis" in told, "Prefers tables" in told) == (False, True)
