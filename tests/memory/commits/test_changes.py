import pytest

from memory.models import Account
from tests.memory.helpers import part, ref_of
from tests.support.agents import refused
from tests.support.embedding_server import EmbeddingServer

FIELDS = {
    "text": "keeps bees",
    "kind": "fact",
    "labels": ["hobby", "garden"],
    "metadata": {"hives": [1, {"b": None}], "big": 2**70, "share": 0.1},
    "valid_from": "2020-01-01T00:00:00Z",
    "valid_until": "2999-01-01T00:00:00Z",
    "observed_at": "2021-02-03T04:05:06.789000Z",
    "thread": "t1",
}
OTHERS = {
    "text": "keeps wasps",
    "kind": "summary",
    "trust": "automatic",
    "labels": ["work"],
    "metadata": {"x": 1},
    "valid_from": "2021-01-01T00:00:00Z",
    "valid_until": "2998-01-01T00:00:00Z",
    "observed_at": "2022-01-01T00:00:00Z",
    "thread": "t2",
}
# Put together here, so that no scanner takes this file for a leak.
TOKEN = "gh" + "p_" + "aB3dE6gH9jK2mN5pQ8sT" + "aB3dE6gH9jK2mN5p"


def test_a_save_keeps_all_that_it_was_given_and_has_defaults_for_the_rest(agent):
    assert agent.read(agent.save(**FIELDS).memory).items() >= FIELDS.items()
    plain = agent.read(agent.save("plain").memory)
    assert (plain.kind, plain.trust, plain.status, plain.revision) == ("preference", "explicit", "active", 1)
    assert (plain.labels, plain.metadata, plain.depends_on, plain.thread) == ([], {}, [], None)
    assert plain.created_at == plain.updated_at


@pytest.mark.parametrize("change", [*({n: v} for n, v in OTHERS.items()), {"valid_until": None}, {"depends_on": []}])
def test_a_partial_update_keeps_every_field_that_it_did_not_name(agent, change):
    saved = agent.save(**FIELDS, depends_on=[part(agent.save("has a garden"))])
    before = agent.read(saved.memory)

    assert agent.replace(saved, **change).outcome == "updated"

    after = agent.read(saved.memory)
    assert after == before | change | {"revision": 2, "updated_at": after.updated_at}


def test_only_whoever_gives_the_text_vouches_for_it(agent):
    relabelled = agent.replace(agent.save("keeps bees", trust="automatic"), labels=["hobby"])
    assert agent.read(relabelled.memory).trust == "automatic"
    assert agent.read(agent.replace(relabelled, "keeps wasps").memory).trust == "explicit"


@pytest.mark.parametrize(
    "text",
    [
        "  Two\r\nlines\t ",
        "e\u0301 é ﬁ Ａ",
        "养蜂 ミツバチ 꿀벌",
        "\u202eيربي النحل",
        "👩‍👩‍👧 𝒷",
        "a\x00b",
        "'; %s {x} <b>",
        "…",
    ],
)
def test_text_comes_back_as_it_was_given(agent, text):
    agent = agent.on(text)
    saved = agent.save(text, labels=[text], metadata={text: text}, thread=text)

    memory = agent.read(saved.memory)
    assert (memory.text, memory.labels, memory.metadata, memory.thread) == (text, [text], {text: text}, text)
    assert agent.list(label=text) == agent.recall(text) == agent.history(saved.memory) == [text]


@pytest.mark.parametrize("action", ["save", "replace", "supersede"])
def test_a_credential_is_refused_and_talk_of_passwords_is_not(agent, action):
    saved = agent.save("changes her password monthly and keeps her private key on a card")

    response = agent.commit(action, text=f"uses {TOKEN}", **({} if action == "save" else part(saved)))

    refused(response, 422, "secret_refused")
    assert TOKEN not in response.text
    assert len(agent.list(status="all")) == len(agent.history(saved.memory)) == 1


def test_a_refused_credential_is_not_sent_to_the_embedding_endpoint(agent, settings):
    with EmbeddingServer() as server:
        for name, value in server.settings().items():
            setattr(settings, name, value)

        results = agent.batch({"action": "save", "text": f"uses {TOKEN}"}, {"action": "save", "text": "keeps bees"})

    assert results[0].code == "secret_refused"
    assert [request["input"] for request in server.requests] == [["keeps bees"]]


def test_a_refused_first_write_leaves_no_account_and_does_not_spend_its_key(agent):
    nowhere = "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70"
    refused(agent.commit("save", "k", text=TOKEN), 422, "secret_refused")
    refused(agent.commit("forget", "k", memory=nowhere), 404, "not_found")
    assert [each.status for each in agent.batch(*[{"action": "forget", "memory": nowhere}] * 2)] == [404, 404]
    assert agent.list() == agent.recall("bees") == agent.batch() == []
    assert not Account.objects.filter(id=ref_of(agent)).exists()

    assert not agent.save("keeps bees", key="k").replayed
    assert Account.objects.filter(id=ref_of(agent)).exists()


def test_saying_the_same_again_answers_with_that_memory_and_only_raises_its_trust(agent):
    saved = agent.save("Keeps bees", trust="automatic", labels=["a", "b"])
    assert agent.read(saved.memory).trust == "automatic"

    for trust in ("explicit", "automatic"):
        again = agent.save(" ｋeeps \n BEES", trust=trust, labels=["b", "a"], observed_at="2020-01-01")
        assert (again.memory, again.outcome, again.replayed) == (saved.memory, "saved", False)
        assert agent.read(saved.memory).trust == "explicit"
    assert agent.list() == ["Keeps bees"]


def test_a_save_that_differs_in_anything_else_is_another_memory(agent):
    changes = [{name: value} for name, value in OTHERS.items() if name not in ("trust", "observed_at")]
    changes += [{}, {"text": "keeps bees!"}, {"labels": ["hobby"]}, {"depends_on": [part(agent.save("a part"))]}]
    changes += [{"metadata": {"x": True}}, {"kind": "episode"}, {"kind": "episode"}]

    assert len({agent.save(**FIELDS | change).memory for change in changes}) == len(changes)


def test_a_save_does_not_fold_into_text_that_was_replaced(agent):
    saved = agent.save("keeps bees")
    agent.replace(saved, "keeps wasps")

    assert agent.save("keeps bees").memory != saved.memory


def test_superseding_ends_the_old_window_where_the_new_one_starts(agent):
    berlin = agent.save("lives in Berlin", kind="fact", valid_from="2020-01-01")

    lisbon = agent.supersede(berlin, "lives in Lisbon")

    old, new = agent.read(berlin.memory), agent.read(lisbon.memory)
    assert (lisbon.outcome, lisbon.superseded, new.kind, old.status) == ("saved", berlin.memory, "fact", "expired")
    assert old.valid_until == new.valid_from == lisbon.committed_at
    assert agent.list() == agent.recall("lives", valid_at=new.valid_from) == ["lives in Lisbon"]


def test_superseding_neither_lengthens_a_window_nor_turns_it_inside_out(agent):
    berlin = agent.save("lives in Berlin", valid_from="2020-01-01", valid_until="2020-12-31")

    refused(agent.commit("supersede", text="lives in Rome", valid_from="2019-01-01", **part(berlin)), 422, "invalid")
    refused(agent.commit("replace", valid_from="2022-01-01", **part(berlin)), 422, "invalid")
    agent.supersede(berlin, "lives in Lisbon", valid_from="2024-01-01")

    assert agent.read(berlin.memory).valid_until == "2021-01-01T00:00:00Z"
    assert agent.list(status="all") == ["lives in Berlin", "lives in Lisbon"]


def test_retracting_twice_goes_back_twice_and_no_further(agent):
    saved = agent.save("keeps bees", labels=["first"])
    once = agent.retract(agent.replace(agent.replace(saved, "drives a tram", labels=[]), "plays chess"))
    assert agent.recall("tram", mode="keyword") == ["drives a tram"]

    twice = agent.retract(once)

    assert (twice.outcome, twice.revision) == ("updated", 5)
    assert agent.history(saved.memory) == ["keeps bees", "drives a tram", "plays chess", "drives a tram", "keeps bees"]
    assert agent.list(label="first") == ["keeps bees"]
    assert agent.search("honey").freshness.unindexed == 0
    refused(agent.commit("retract", **part(twice)), 422, "invalid")


@pytest.mark.parametrize("action", ["replace", "supersede", "retract", "forget"])
def test_a_change_from_an_old_revision_is_a_conflict(agent, action):
    saved = agent.save("keeps bees")
    agent.replace(saved, "keeps wasps")
    text = {"text": "keeps hens"} if action in ("replace", "supersede") else {}

    problem = refused(agent.commit(action, **part(saved), **text), 409, "conflict")

    assert (problem.receipt.outcome, problem.receipt.current) == ("conflict", {"status": "active", "revision": 2})
    assert agent.list(status="all") == ["keeps wasps"]
