import inspect
import json
import re
from datetime import date
from pathlib import Path

import pytest
from keepwell_client import AsyncKeepwell, AsyncTurn, Keepwell, NotFound, Turn

from tests.client.administering import administer
from tests.support.agents import ok

ID = re.compile(r"tenant-\w+|[0-9a-f-]{36}|\{\w+\}")


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


def use_pins_and_zones(kw):
    said = kw.save("eve", "Hello", kind="episode", role="user", pinned=True)
    kw.replace("eve", said.memory, 1, pinned=False)
    assert [(each.pinned, each.role) for each in kw.list_revisions("eve", said.memory)] == [
        (True, "user"),
        (False, "user"),
    ]
    kw.change_account("eve", time_zone="Asia/Tokyo")
    assert kw.change_account("eve", learning=False).time_zone == "Asia/Tokyo"
    assert kw.change_account("eve", time_zone=None).time_zone == "UTC"


def use_memories(kw):
    use_pins_and_zones(kw)
    saved = kw.save("ada", "Lives in Berlin", kind="fact", labels=["home"], valid_until=date(2999, 1, 1))
    kw.replace("ada", saved.memory, 1, valid_until=None)
    assert kw.get_memory("ada", saved.memory).valid_until is None
    kw.retract("ada", saved.memory, 2)
    assert [each.revision for each in kw.list_revisions("ada", saved.memory, page_size=2)] == [1, 2, 3]
    moved = kw.supersede("ada", saved.memory, 3, "Lives in Lisbon")
    assert kw.get_receipt("ada", moved.key).superseded == saved.memory
    assert [hit.text for hit in kw.recall("ada", "lives", mode="keyword", deadline_ms=9000).results] == [
        "Lives in Lisbon"
    ]
    assert [each.text for each in kw.list_memories("ada", labels=["home"], status=["all"])] == ["Lives in Berlin"]
    assert [each.id for each in kw.preview_forget("ada", moved.memory).memories] == [moved.memory]
    (forgot,) = kw.commit_batch("ada", [{"action": "forget", "memory": moved.memory}])
    assert kw.get_certificate("ada", forgot.key).memories == [moved.memory]
    with pytest.raises(NotFound):
        kw.get_memory("ada", moved.memory)
    kw.save("eve", "Sam has the car")
    plan = kw.plan_forget("eve", "Sam")
    assert kw.get_forget_plan("eve", plan.id).items == plan.items
    assert kw.forget_about("eve", plan.id, mute=True, about="Sam").counts["memory"] == 1
    (mute,) = kw.list_mutes("eve")
    assert kw.unmute("eve", mute.id).outcome == "unmuted"


def use_a_run(kw):
    run = kw.open_run("ada")
    kw.grant_intent(run.id, "save", text="Likes jazz")
    saved = kw.commit_memory(run.token, {"action": "save", "text": "Likes jazz"})
    found, context = kw.search_memory(run.token, {"query": "jazz"}), kw.get_context(run.id)
    assert kw.dispatch(run.id, [context.id, found.context]).counted == 1
    assert kw.project(run.id, {"note": found.items}).keep == ["note"]
    assert [tool.name for tool in kw.list_tools()] == ["search_memory", "commit_memory"]
    assert kw.forget_by_tool(run.token, {"about": "jazz"}).items == found.items
    assert kw.finish_run(run.id, "answered").receipts[0].memory == saved.memory
    assert kw.get_run(run.id).dispatched == context.items
    started = kw.start_turn("ada", user_message="Hello", items={"note": found.items})
    assert (started.context.items, started.keep, started.counted) == (context.items, ["note"], 1)
    assert kw.prepare_model_call(started.run.id, started.context.id, said={"earlier": "Hi"}).keep == ["earlier"]


def use_learning(kw):
    assert kw.change_namespace(learning="shadow")["learning"] == kw.get_namespace()["learning"] == "shadow"
    said = [{"role": "user", "content": "I am vegetarian. I play the cello."}]
    quotes = {"Is vegetarian": "I am vegetarian.", "Plays the cello": "I play the cello."}
    proposed = kw.propose("bob", said, [{"decision": "save", "text": t, "quote": q} for t, q in quotes.items()])
    assert [each.outcome for each in proposed.outcomes] == ["held", "held"]
    first, second = kw.list_candidates("bob", page_size=1)
    assert (kw.confirm("bob", first.id).outcome, kw.reject("bob", second.id).outcome) == ("saved", "rejected")
    assert kw.get_learning("bob", days=2)["total"]["rejected"] == 1
    source = kw.add_source("bob", [{"role": "user", "content": "I keep bees."}])
    assert kw.get_source("bob", source.id).counts["messages"] == 1
    assert [each.id for each in kw.list_sources("bob")] == [proposed.id, source.id]
    assert kw.delete_source("bob", source.id).expires_at is None
    with kw.turn("bob", "I also row on Sundays.") as turn:
        pass
    assert turn.run.id in [each.run for each in kw.list_sources("bob")]


def use_governance(kw):
    assert kw.change_account("ada", learning=False) == kw.get_account("ada")
    assert "/me/" in kw.create_portal_link("ada").url
    assert json.loads(kw.export("ada"))["account"] == "ada"
    assert any(store.remaining for store in kw.preview_erasure("ada").stores)
    report = kw.erase("ada", sealed=True, reference="DSR-1")
    assert [report] == [kw.get_erasure(report.id)] == list(kw.list_erasures("ada"))
    assert report.signature["key_id"] in [key.key_id for key in kw.list_signing_keys()]


def use_searches(kw):
    search = kw.create_search("cello")
    assert kw.get_search(search.id).status == "running"
    kw.delete_search(search.id)


def use_webhooks(kw):
    """Nothing happens in the namespace while it exists, so nothing is sent."""
    made = kw.create_webhook("https://hooks.invalid/", events=["memory.forgotten"])
    assert kw.change_webhook(made.id, paused=True).status == "paused"
    assert made.secret != kw.rotate_webhook_secret(made.id).secret
    assert (kw.resend_webhook(made.id), list(kw.list_deliveries(made.id, status="failed"))) == (0, [])
    assert [(each.id, each.secret) for each in kw.list_webhooks()] == [(made.id, None)]
    assert kw.test_webhook(made.id).status == "paused"
    kw.delete_webhook(made.id)


def test_the_client_reaches_every_operation_of_the_schema(flaky, proxy, connect):
    paths = ok(proxy.upstream.get("/api/v1/openapi.json")).paths

    for use in (use_memories, use_a_run, use_learning, use_governance, use_searches, use_webhooks):
        use(flaky)
    administer(lambda key: connect(proxy.url, key, retries=0))

    called = {(seen.method, ID.sub("ID", seen.path)) for seen in proxy.seen} - {("GET", "/healthz")}
    assert called == {(method.upper(), ID.sub("ID", path)) for path in paths for method in paths[path]}


@pytest.mark.parametrize(("blocking", "asynchronous"), [(Keepwell, AsyncKeepwell), (Turn, AsyncTurn)])
def test_both_clients_have_the_same_methods_and_the_docs_name_them(blocking, asynchronous):
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "reference/client.md").read_text() + (docs / "guides/turns.md").read_text()

    assert public(blocking) == public(asynchronous)
    assert not any(inspect.iscoroutinefunction(getattr(blocking, name)) for name in public(blocking))
    assert {name for name in public(blocking) if not re.search(rf"[`.]{name}\b", page)} <= {"close"}
