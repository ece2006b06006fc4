from tests.memory.helpers import now, part
from tests.support.agents import ok, refused


def test_each_commit_of_a_batch_stands_or_falls_alone_and_in_order(agent):
    bees, hens = agent.save("keeps bees", key="earlier"), agent.save("keeps hens")

    results = agent.batch(
        {"key": "0", "action": "replace", "text": "keeps wasps", **part(bees)},
        {"key": "1", "action": "replace", "text": "keeps ants", **part(bees)},
        {"key": "2", "action": "save"},
        {"key": "3", "action": "retract", **part(hens)},
        {"key": "4", "action": "forget", "memory": hens.memory},
        {"key": "5", "action": "save", "text": "keeps hens", "trust": "automatic"},
        {"key": "6", "action": "save", "text": "keeps goats", "account": "bob"},
        {"key": "7", "action": "save", "text": "keeps geese"},
        {"key": "earlier", "action": "save", "text": "keeps bees"},
    )

    outcomes = [result.get("code") or result.outcome for result in results]
    assert outcomes[:5] == ["updated", "conflict", "invalid", "invalid", "forgotten"]
    assert outcomes[5:] == ["value_forgotten", "invalid", "saved", "saved"]
    assert [result.key for result in results] == [*"01234567", "earlier"]
    assert (results[1].receipt.outcome, results[8].replayed) == ("conflict", True)
    assert agent.list() == ["keeps wasps", "keeps geese"]
    assert sorted(agent.recall("keeps", mode="keyword")) == ["keeps geese", "keeps wasps"]


def test_a_key_that_comes_twice_in_a_batch_is_one_commit_however_far_apart(agent):
    swim = {"key": "k", "action": "save", "text": "went swimming", "kind": "episode"}
    between = [{"action": "save", "text": f"note {n}"} for n in range(30)]

    first, near, other, *_, far = agent.batch(swim, swim, swim | {"text": "went running"}, *between, swim)

    assert not first.replayed
    assert near == far == first | {"replayed": True}
    assert other.code == "idempotency_key_reused"
    assert agent.list(kind="episode") == ["went swimming"]


def test_an_item_that_is_no_commit_gets_a_problem_of_its_own(agent):
    items = [7, {"action": "save", "text": "no key"}, {"key": "k", "action": "save", "text": "keeps bees"}]

    results = ok(agent.post("/commits/batch", commits=items)).results

    assert [result.get("code") for result in results] == ["invalid", "invalid", None]


def test_a_batch_takes_500_commits_and_no_more(agent):
    commits = [{"key": str(n), "action": "save", "text": f"n{n}"} for n in range(501)]

    assert "commits" in refused(agent.post("/commits/batch", commits=commits), 422, "invalid").detail
    assert agent.list() == []
    assert [result.outcome for result in agent.batch(*commits[:500])] == ["saved"] * 500
    assert agent.list(limit=500) == [f"n{n}" for n in range(500)]


def test_a_batchs_issued_at_holds_for_commits_without_their_own(agent):
    saved, before = agent.save("keeps bees"), now()
    agent.forget(saved.memory)
    save = {"action": "save", "text": "keeps bees"}
    commits = [save | {"key": "late"}, save | {"key": "new", "issued_at": now()}]

    late, new = ok(agent.post("/commits/batch", commits=commits, issued_at=before)).results

    assert (late.code, new.outcome) == ("value_forgotten", "saved")


def test_a_long_batch_folds_its_own_repeats_and_is_searchable_on_return(agent):
    texts = [f"owns parcel number {n}" for n in range(120)]

    receipts = agent.save_all([texts[0], *texts, "plays the oboe", texts[119].upper()])

    assert receipts[0].memory == receipts[1].memory
    assert receipts[-1].memory == receipts[-3].memory
    assert agent.list(limit=500) == [*texts, "plays the oboe"]
    found = agent.search("woodwind instrument", mode="vector", limit=1)
    assert (found.results[0].text, found.freshness.unindexed) == ("plays the oboe", 0)


def test_a_save_that_is_refused_between_others_of_a_batch_leaves_nothing(agent):
    agent.forget(agent.save("keeps bees").memory)
    saves = [{"text": "likes tea"}, {"text": "Keeps bees.", "trust": "automatic"}, {"text": "likes jazz"}]

    results = agent.batch(*({"action": "save", **fields} for fields in saves))

    assert [result.get("code") for result in results] == [None, "value_forgotten", None]
    assert agent.list() == ["likes tea", "likes jazz"]
    assert agent.recall("likes", mode="keyword") == ["likes jazz", "likes tea"]


def test_a_null_issued_at_is_not_a_commits_own(agent):
    saved, before = agent.save("keeps bees"), now()
    agent.forget(saved.memory)
    late = {"key": "late", "action": "save", "text": "keeps bees", "issued_at": None}

    (result,) = ok(agent.post("/commits/batch", commits=[late], issued_at=before)).results

    assert result.get("code") == "value_forgotten"
