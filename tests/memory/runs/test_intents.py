from tests.governance.erasing import trigger
from tests.memory.helpers import part, ref_of
from tests.support.agents import ok, refused
from tests.support.runs import open_run, set_policy
from tests.support.threads import together


def test_an_intent_allows_one_matching_commit_of_its_own_run(agent):
    run = open_run(agent)
    refused(run.commit("save", "k", text="keeps bees"), 403, "intent_required")
    assert run.intend("save", "i", text="Keeps  bees") == run.intend("save", "i", text="Keeps  bees")
    refused(run.commit("save", text="keeps wasps"), 403, "intent_required")
    refused(open_run(agent).commit("save", text="keeps bees"), 403, "intent_required")

    saved = ok(run.commit("save", "k", text="keeps bees"))

    assert ok(run.commit("save", "k", text="keeps bees")) == saved | {"replayed": True}
    refused(run.commit("save", text="keeps bees"), 403, "intent_required")
    assert [each.key for each in run.finish().receipts] == ["k"]


def test_an_intent_names_its_action_memory_and_revision(agent):
    bees, hens = agent.save("keeps bees"), agent.save("keeps hens")
    run = open_run(agent)
    run.intend("forget", **part(bees))
    run.intend("forget", **part(hens))
    agent.replace(hens, "keeps geese")

    refused(run.commit("replace", target=run.target("keeps bees"), text="x"), 403, "intent_required")
    refused(run.commit("forget", target=run.target("keeps geese")), 403, "intent_required")
    ok(run.commit("forget", target=run.target("keeps bees")))
    assert agent.list() == ["keeps geese"]
    for bad in ({"action": "save"}, {"action": "forget"}, {"action": "forget", "text": "x", **part(hens)}):
        refused(run.post("intents", **bad), 422, "invalid")


def test_threads_that_race_for_one_intent_spend_it_once(agent):
    run = open_run(agent)
    for n in range(6):
        run.intend("save", text=f"trip {n}")

        responses = together(*[lambda n=n: run.commit("save", text=f"trip {n}", kind="episode")] * 2)

        assert sorted(each.status_code for each in responses) == [200, 403]
    assert len(agent.list()) == 6


def test_a_conflict_does_not_spend_an_intent(agent):
    saved = agent.save("keeps bees")
    run = open_run(agent)
    target = run.target("keeps bees")
    run.intend("replace", **part(saved))
    agent.replace(saved, "keeps hens")

    # A spent intent would make the second a 403.
    for _ in range(2):
        refused(run.commit("replace", target=target, text="keeps wasps"), 409, "conflict")
    assert [each.outcome for each in ok(run.get()).receipts] == ["conflict"] * 2
    assert agent.list() == ["keeps hens"]


def test_an_intent_is_spent_in_its_commits_transaction(agent):
    run = open_run(agent)
    run.intend("save", text="keeps bees")

    for failing in ("BEFORE INSERT ON memory_receipt", "BEFORE UPDATE ON memory_intent"):
        with trigger(failing, f"NEW.account_id = '{ref_of(agent)}'", "RAISE EXCEPTION 'no'"):
            assert run.commit("save", "k", text="keeps bees").status_code >= 500
        assert agent.list() == ok(run.get()).receipts == []

    assert not ok(run.commit("save", "k", text="keeps bees")).replayed


def test_a_late_commit_does_not_undo_a_forget_but_a_new_request_can(agent):
    asked = "Remember that I keep bees."
    saved = agent.save("keeps bees")
    late = open_run(agent, asked)
    target = late.target("keeps bees")
    late.intend("save", text="keeps bees")

    agent.forget(saved.memory)

    refused(late.commit("save", text="keeps bees"), 409, "value_forgotten")
    refused(late.commit("save", text="Keeps bees.", quote=asked), 409, "value_forgotten")
    refused(late.commit("replace", target=target, text="keeps many bees", quote=asked), 409, "conflict")
    assert agent.list() == []
    late.intend("save", text="keeps bees")
    agent.forget(ok(late.commit("save", text="keeps bees")).memory)
    assert ok(open_run(agent, asked).commit("save", text="keeps bees", quote=asked)).outcome == "saved"


def test_policy_can_turn_quotes_off_even_in_an_open_run(agent):
    asked = "Remember that I keep bees."
    run = open_run(agent, asked)

    set_policy(agent, tool_writes="intent")

    assert "approve" in refused(run.commit("save", text="keeps bees", quote=asked), 403, "intent_required").detail
    run.intend("save", text="keeps bees")
    assert ok(run.commit("save", text="keeps bees", quote=asked)).outcome == "saved"
