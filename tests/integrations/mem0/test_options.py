"""What mem0's clients, command line and plugins send beside the text."""

import httpx
import pytest

from tests.integrations.mem0.helpers import Refused, add, learn, listed, texts
from tests.support.agents import ok, refused
from tests.support.runs import set_policy

ADA = {"user_id": "ada"}
PHOTO = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
PDF = {"type": "pdf_url", "pdf_url": {"url": "data:application/pdf;base64,AAAA"}}


def test_every_call_may_say_where_it_comes_from(client):
    def call(method, path, **options):
        return ok(client.client.request(method, path, params={"source": "CLI"}, **options))

    bees, rows, _ = (add(client, text, source="CLI") for text in ("Keeps bees", "Rows", "Sings"))
    assert client.update(bees, text="Keeps hens", source="CLI")["memory"] == "Keeps hens"
    assert texts(client.search("hens", filters=ADA, top_k=1, source="CLI")) == ["Keeps hens"]
    assert call("GET", f"/v1/memories/{bees}/").metadata == {}
    assert call("GET", "/v1/entities/")["count"] == 1
    call("DELETE", f"/v1/memories/{rows}/")
    assert texts(call("POST", "/v2/memories/", json={"filters": ADA, "source": "CLI"})) == ["Keeps hens", "Sings"]
    with pytest.raises(Refused, match="needs at least one"):
        client.delete_all(source="CLI")
    assert client.delete_all(user_id="ada", source="CLI")["deleted"] == 2
    assert call("DELETE", "/v2/entities/user/ada/").deleted == 0


def test_an_option_is_refused_only_if_it_asks_for_something(client, agent):
    set_policy(agent, learning="automatic")
    idle = {"enable_graph": False, "custom_categories": [], "includes": "", "structured_data_schema": {}, "x": None}

    ok(client.client.post("/v3/memories/add/", json={"messages": "Rows", "infer": False, **ADA, **idle}))
    add(client, "Sings", custom_instructions="Keep only hobbies")
    with pytest.raises(Refused, match="custom_categories, immutable: Keepwell does not"):
        add(client, "Skis", custom_categories=[{"sport": "Games"}], immutable=True)
    with pytest.raises(Refused, match="custom_instructions"):
        client.add("I ski.", custom_instructions="Keep nothing on sport", **ADA)
    with pytest.raises(Refused, match="limit"):
        client.search("Rows", filters=ADA, limit=0)

    assert listed(client) == ["Rows", "Sings"]


def test_the_command_line_is_told_the_cause_under_the_one_status_that_it_reads(client):
    answer = client.client.post("/v3/memories/search/", json={"query": "a"}, headers={"X-Mem0-Source": "CLI"})

    assert (answer.status_code, answer.json()["detail"][:8]) == (httpx.codes.BAD_REQUEST, "user_id:")


def test_a_search_shows_what_has_expired_only_when_asked_and_never_what_was_deleted(client):
    add(client, "Had a gym pass", expiration_date="2020-01-01")
    add(client, "Has a library card")
    client.delete(add(client, "Had a pool pass", expiration_date="2020-01-01"))

    assert texts(client.search("gym pass", filters=ADA)) == ["Has a library card"]
    assert texts(client.search("gym pass", filters=ADA, show_expired=True)) == ["Had a gym pass", "Has a library card"]


@pytest.mark.parametrize("tuesday", ["2026-03-10", 1773144000, "1773144000"])
def test_yesterday_is_counted_from_the_reference_date(client, agent, tuesday):
    set_policy(agent, time_zone="America/Lima")
    for day, dish in ((8, "soup"), (9, "rice"), (10, "fish")):
        agent.save(f"Ate {dish}", kind="episode", observed_at=f"2026-03-{day:02}T18:00:00Z")

    assert texts(client.search("What did I eat yesterday?", filters=ADA, reference_date=tuesday))[0] == "Ate rice"


def test_a_filter_may_name_metadata_without_saying_so_except_to_delete(client):
    add(client, "a", metadata={"topic": "food", "n": 1, "at": {"city": "Oslo"}})
    add(client, "b", metadata={"topic": "work", "n": 2})
    cases = [
        ({"topic": "food"}, "a"),
        ({"topic": ["food", "work"]}, "ab"),
        ({"n": {"gte": 2}}, "b"),
        ({"at": "*"}, "a"),
        ({"metadata.at.city": "Oslo"}, "a"),
        ({"NOT": [{"topic": "food"}]}, "b"),
    ]

    for condition, expected in cases:
        assert "".join(listed(client, **condition)) == expected, condition
        assert "".join(sorted(texts(client.search("a b", filters=ADA | condition)))) == expected, condition
    for name, value in {"agentId": "x", "$or": [], "or": [], "timestamp": 1, "n": {"like": 1}}.items():
        with pytest.raises(Refused, match=name.strip("$")):
            listed(client, **{name: value})
    with pytest.raises(Refused, match="put it under metadata"):
        client.delete_all(filters=ADA | {"NOT": [{"topci": "food"}]})
    assert listed(client) == ["a", "b"]


@pytest.mark.parametrize("infer", [False, True])
def test_images_and_files_are_left_out_and_the_words_beside_them_are_kept(client, agent, infer):
    set_policy(agent, learning="automatic")
    contents = [PHOTO, {"type": "text", "text": "I live in Tartu."}, [PDF, {"type": "text", "text": "I am a nurse."}]]

    client.add([{"role": "user", "content": content} for content in contents], infer=infer, **ADA)
    learn(agent)

    assert sorted(listed(client)) == ["I am a nurse.", "I live in Tartu."]
    for content in (PHOTO, {"said": "I row."}):
        with pytest.raises(Refused, match="messages"):
            client.add({"role": "user", "content": content}, infer=infer, **ADA)


def test_the_facts_that_a_plugins_model_deduced_are_saved_one_by_one_and_undo_no_forget(client, agent):
    client.delete(add(client, "Keeps bees"))
    facts = ["Rows on Sundays", "Keeps bees", "Sings alto"]

    answer = client.add("\n".join(facts), deduced_memories=facts, infer=False, **ADA)

    assert texts(answer) == listed(client) == ["Rows on Sundays", "Sings alto"]
    assert {agent.read(each["id"]).trust for each in answer["results"]} == {"automatic"}
    refused(agent.commit("save", text="Keeps bees", trust="automatic"), 409, "value_forgotten")
