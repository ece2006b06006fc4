"""What a model writes to the LangGraph store through langmem's own tools and manager."""

# ruff: noqa: F811

import asyncio
import hashlib
import json

import httpx
import pytest
from keepwell_client import ValueForgotten
from keepwell_client.langgraph import KeepwellStore
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langmem import create_manage_memory_tool, create_memory_store_manager, create_search_memory_tool
from pydantic import BaseModel

from tests.client.test_langgraph import HOME, no_tracing, store  # noqa: F401
from tests.memory.plans.helpers import REWORDED, mute
from tests.memory.upkeep.helpers import fade
from tests.support.agents import Fields
from tests.support.model_server import Reply, calls, tool_call

BEES = "Keeps bees"
CHAT = {"messages": [{"role": "user", "content": "Some news about me."}]}


class Interest(BaseModel):
    """Something that the user does."""

    category: str
    what: str


@pytest.fixture
def tool(store):
    return create_manage_memory_tool(HOME, store=store)


@pytest.fixture
def llm(model):
    options = {"trust_env": False, "verify": False}
    with httpx.Client(**options) as http:
        clients = {"http_client": http, "http_async_client": httpx.AsyncClient(**options)}
        yield ChatOpenAI(model="scripted", base_url=model.url, api_key="scripted", max_retries=0, **clients)


def held(kw):
    return sorted((memory.text, memory.trust) for memory in kw.list_memories("ada"))


def extracting(name, *each):
    return Reply(calls=[tool_call(name, arguments) for arguments in each])


def test_the_tools_save_find_update_and_delete_readable_text(kw, store, tool):
    id = tool.invoke({"content": "Shopping:\nquinoa"}).split()[-1]
    assert held(kw) == [("Shopping:\nquinoa", "automatic")]

    asyncio.run(tool.ainvoke({"action": "update", "id": id, "content": BEES}))
    (found,) = json.loads(create_search_memory_tool(HOME, store=store).invoke({"query": "bees"}))
    assert (held(kw), found["value"]) == ([(BEES, "automatic")], {"content": BEES})

    tool.invoke({"action": "delete", "id": id})
    assert held(kw) == []


@pytest.mark.parametrize("through", ["the store", "the API", "another memory"])
def test_no_tool_call_undoes_a_forget(kw, store, tool, through):
    other = tool.invoke({"content": "Rows"}).split()[-1]
    if through == "another memory":
        kw.forget("ada", kw.save("ada", BEES).memory)
    else:
        id = tool.invoke({"content": BEES}).split()[-1]
        memory = kw.recall("ada", "bees").results[0]
        store.delete(HOME, id) if through == "the store" else kw.forget("ada", memory.id)
    structured = create_manage_memory_tool(HOME, store=store, schema=Interest)

    for call in (
        lambda: tool.invoke({"content": "keeps bees."}),
        lambda: tool.invoke({"action": "update", "id": other, "content": f"Rows. {BEES}."}),
        lambda: structured.invoke({"content": {"category": "hobby", "what": BEES}}),
    ):
        with pytest.raises(ValueForgotten):
            call()

    assert held(kw) == [("Rows", "automatic")]


def test_an_agent_is_told_that_nothing_was_saved_and_goes_on(kw, agent, store, model, llm):
    mute(agent)
    model.play(calls("manage_memory", content=REWORDED), calls("manage_memory", content=BEES), "Noted.")

    said = create_agent(llm, [create_manage_memory_tool(HOME)], store=store).invoke(CHAT)["messages"]

    assert [each.status for each in said if each.type == "tool"] == ["error", "success"]
    assert "Nothing was saved" in model.requests[1]["messages"][-1]["content"]
    assert (said[-1].content, held(kw)) == ("Noted.", [(BEES, "automatic")])


def test_the_manager_keeps_all_but_what_was_forgotten_or_muted(kw, agent, store, model, llm):
    kw.forget("ada", kw.save("ada", BEES).memory)
    mute(agent)
    model.play(extracting("Memory", *({"content": text} for text in (BEES, REWORDED, "Rows on Sundays"))))

    create_memory_store_manager(llm, namespace=HOME, store=store).invoke(CHAT)

    assert held(kw) == [("Rows on Sundays", "automatic")]
    assert [item.value for item in store.search(HOME)] == [
        {"kind": "Memory", "content": {"content": "Rows on Sundays"}}
    ]


def test_the_manager_goes_on_after_a_correction_and_a_forget(kw, store, model, llm):
    manager = create_memory_store_manager(llm, schemas=[Interest], namespace=HOME, store=store)
    model.play(extracting("Interest", *({"category": "water sport", "what": what} for what in ("Rows", "Dives"))))
    manager.invoke(CHAT)
    dives, rows = sorted(kw.list_memories("ada"), key=lambda memory: memory.text)
    assert rows.text == "category: water sport; what: Rows"
    kw.replace("ada", rows.id, 1, "Paddles a canoe")
    kw.forget("ada", dives.id)
    model.play(extracting("Interest", *({"category": "water sport", "what": what} for what in ("Dives", "Sails"))))

    manager.invoke(CHAT)

    assert "Paddles a canoe" in str(model.requests[-1])
    assert held(kw) == [("Paddles a canoe", "explicit"), ("category: water sport; what: Sails", "automatic")]


def test_a_field_that_is_not_indexed_is_no_way_round_a_mute(kw, agent):
    mute(agent)
    tool = create_manage_memory_tool(HOME, schema=Interest, store=KeepwellStore(kw, 1, fields=["content.category"]))

    with pytest.raises(ValueForgotten):
        tool.invoke({"content": {"category": "news", "what": "Is getting a divorce"}})


@pytest.mark.parametrize(("trust", "value"), [("automatic", {"text": BEES}), ("explicit", {"content": BEES})])
def test_a_store_can_be_told_who_writes_to_it(kw, trust, value):
    KeepwellStore(kw, 1, trust=trust).put(HOME, "k", value)

    assert held(kw) == [(BEES, trust)]


def test_a_faded_item_can_be_put_again(kw, agent, store):
    store.put(HOME, "k", {"content": BEES})
    (memory,) = kw.list_memories("ada")
    fade(agent, Fields(memory=memory.id, revision=1))
    assert store.get(HOME, "k") is None

    store.put(HOME, "k", {"content": BEES})

    assert held(kw) == [(BEES, "automatic")]


def put_as_the_first_release_did(kw, key, value):
    def digest(*parts):
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]

    text = json.dumps(value, sort_keys=True, ensure_ascii=False)
    labels = [f"langgraph:item:{digest(*HOME, key)}", "langgraph:indexed"]
    labels += [f"langgraph:in:{digest(*HOME[:depth])}" for depth in range(3)]
    record = {"namespace": HOME, "key": key, "value": value, "text": digest(text)}
    return kw.save("ada", text, kind="fact", labels=labels, metadata={"langgraph": record})


@pytest.mark.parametrize("value", [{"content": BEES}, {"kind": "Memory", "content": {"content": BEES}}])
def test_the_first_releases_items_are_read_found_updated_and_deleted_for_good(kw, store, tool, value):
    put_as_the_first_release_did(kw, "home", {"city": "Oslo"})
    put_as_the_first_release_did(kw, "hobby", value)
    assert store.get(HOME, "hobby").value == store.search(HOME, query="bees")[0].value == value

    store.put(HOME, "home", {"city": "Graz"})
    store.delete(HOME, "hobby")

    with pytest.raises(ValueForgotten):
        tool.invoke({"content": BEES})
    assert held(kw) == [("city: Graz", "explicit")]
