from functools import partial

import psycopg

from memory.models import Memory
from tests.memory.helpers import part, ref_of
from tests.support.agents import ok, refused
from tests.support.threads import together


def test_of_many_corrections_from_one_revision_exactly_one_wins(agent):
    for round in range(3):
        saved = agent.save(f"first draft {round}")
        calls = [partial(agent.commit, "replace", f"{round}-{n}", text=f"draft {n}", **part(saved)) for n in range(12)]

        statuses = [response.status_code for response in together(*calls)]

        assert sorted(statuses) == [200] + [409] * 11
        assert agent.history(saved.memory) == [f"first draft {round}", f"draft {statuses.index(200)}"]
        assert [call().status_code for call in calls] == statuses
        outcomes = [ok(agent.get("/receipts", key=f"{round}-{n}")).outcome for n in range(12)]
        assert outcomes == ["updated" if status == 200 else "conflict" for status in statuses]


def test_deliveries_at_once_get_the_same_answer_even_as_an_accounts_first_write(agent):
    for round in range(5):
        new = agent.on(f"new {round}")

        receipts = together(*[partial(new.save, "went swimming", kind="episode", key="k")] * 6)

        assert sorted(receipt.pop("replayed") for receipt in receipts) == [False] + [True] * 5
        assert receipts == [receipts[0]] * 6
        assert new.list() == ["went swimming"]


def test_equal_saves_at_once_fold_into_one_memory(agent):
    agent.save("keeps hens")

    receipts = together(*[partial(agent.save, "keeps bees")] * 8)

    assert len({receipt.memory for receipt in receipts}) == 1
    assert agent.list() == ["keeps hens", "keeps bees"]


def test_a_save_redelivered_while_it_is_forgotten_never_returns(agent):
    agent.save("keeps hens")
    for round in range(40):
        save = partial(agent.save, f"keeps {round} bees", key=f"k{round}")
        saved = save()
        assert agent.list() == ["keeps hens", f"keeps {round} bees"]

        receipts = together(save, save, partial(agent.forget, saved.memory))

        assert {receipt.memory for receipt in receipts} == {saved.memory}
        assert agent.list(status="all") == agent.recall("bees") == ["keeps hens"]


def test_a_save_forgotten_while_its_second_delivery_is_under_way_never_returns(agent):
    def save_and_forget(save):
        return agent.forget(save().memory)

    agent.save("keeps hens")
    for round in range(40):
        save = partial(agent.save, f"keeps {round} bees", key=f"k{round}")

        receipts = together(save, partial(save_and_forget, save))

        assert receipts[0].memory == receipts[1].memory
        assert agent.list(status="all") == ["keeps hens"]


def test_a_summary_racing_the_forget_of_its_part_does_not_outlive_it(agent):
    for round in range(10):
        saved = agent.save(f"part {round}")

        summary, _ = together(
            partial(agent.commit, "save", text=f"summary {round}", depends_on=[part(saved)]),
            partial(agent.forget, saved.memory),
        )

        assert summary.status_code in (200, 409)
        assert agent.list(status="all") == []


def test_a_busy_account_asks_for_a_retry_and_holds_up_nobody_else(agent, neighbour, database_url, settings):
    settings.LOCK_WAIT_SECONDS = 0.05
    agent.save("keeps bees")
    with psycopg.connect(database_url) as holder:
        holder.execute("SELECT 1 FROM memory_account WHERE id = %s FOR UPDATE", [ref_of(agent)])

        busy = agent.commit("save", "k", text="keeps hens")

        refused(busy, 503, "unavailable")
        assert busy.headers["Retry-After"]
        assert agent.recall("bees") == ["keeps bees"]
        neighbour.save("keeps goats")
    assert not agent.save("keeps hens", key="k").replayed
    assert Memory.objects.filter(account=ref_of(agent)).count() == 2
