"""MCP, with the SDK's client against the running service and against `keepwell mcp`."""

import json
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
from django.conf import settings
from django.test import override_settings
from mcp import MCPError

from config.embedded.home import Home
from config.embedded.postgres import Postgres
from governance.access.links import find
from governance.models.portal import PortalLink
from integrations.mcp import calls
from integrations.mcp.grants import Grant
from memory.access.credentials import authenticate
from memory.commits.commands import Replace
from memory.ledger.revocations import revoke_key
from memory.runs.tools import Change, Search
from tests.governance.erasing import erase
from tests.governance.test_erasure_races import holding
from tests.memory.helpers import account_of, ref_of
from tests.memory.plans.helpers import REWORDED, mute
from tests.memory.shared.helpers import QUESTION, REFUNDS, shared_account
from tests.support.agents import ok, refused
from tests.support.mcp_clients import by_http, by_stdio
from tests.support.servers import Service
from tests.support.threads import in_thread, together

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture(scope="module")
def service(database_url, tmp_path_factory):
    env = {"KEEPWELL_VAULT_URL": settings.VAULT_URL, "KEEPWELL_MASTER_KEY": settings.MASTER_KEY_FILE.read_text()}
    with Service(tmp_path_factory.mktemp("mcp"), env, database_url=database_url, role="web") as service:
        yield service


@pytest.fixture
def connect(service):
    with ExitStack() as connections:

        def connect(agent, how="auto", scopes=("read", "write"), key=None, **options):
            key = key or agent.with_key(scopes, account=agent.account).key
            if how == "stdio":
                program, *arguments = service.command
                client = by_stdio(program, [*arguments, "mcp"], service.env | {"KEEPWELL_MCP_KEY": key})
            else:
                client = by_http(service.url, key, how, **options)
            return connections.enter_context(client)

        yield connect


@pytest.fixture
def model(connect, agent):
    return connect(agent)


def set_policy(agent, **policy):
    ok(agent.request("PATCH", "/namespace", json=policy))


def post(agent, body=PING, **headers):
    headers = {"Authorization": f"Bearer {agent.key}", "Accept": "application/json, text/event-stream", **headers}
    return agent.http.post("/mcp", json=body, headers=headers)


@pytest.mark.parametrize("how", ["auto", "legacy", "stdio"])
def test_forgetting_isolation_and_erasure_hold_over_each_transport(
    connect, agent, neighbour, outsider, database_url, how
):
    model = connect(agent, how)
    neighbour.save("keeps bob's bees")
    outsider.save("keeps foreign bees")
    assert model.search("bees") == {"status": "nothing_found", "results": []}

    saved = model.commit("save", key="k1", text="keeps bees 🐝")
    assert agent.read(saved.memory).trust == "automatic"
    assert model.recall("bees") == ["keeps bees 🐝"]
    assert model.commit("save", text="keeps hens", account="bob").detail == "account: there is no such field."

    agent.forget(saved.memory)
    again = model.commit("save", key="k1", text="keeps bees 🐝")
    assert (again.memory, again.replayed, again.current.status) == (saved.memory, True, "forgotten")
    unnamed = model.commit("save", text="Keeps bees 🐝.")
    assert unnamed.code == "value_forgotten"
    assert "get_memory_page_link" in unnamed.detail
    assert model.recall("bees") == agent.list() == []

    with holding(database_url, "LOCK governance_erasure IN SHARE MODE") as held_up:
        erasing = in_thread(lambda: erase(agent, sealed=True))
        held_up(1)
        writing = in_thread(lambda: model.commit("save", text="too late"))
        held_up(2)
    assert erasing.result(30).status == "verified"
    assert writing.result(30).code == model.search("bees").code == "partition_erased"
    assert neighbour.list() == ["keeps bob's bees"]


def test_after_an_unsealed_erasure_old_keys_and_targets_are_refused_and_new_writes_work(model, agent):
    model.commit("save", key="k1", text="keeps bees")
    target = model.target("keeps bees")
    erase(agent)

    assert model.commit("save", key="k1", text="keeps bees").code == "partition_erased"
    assert model.commit("forget", target=target).code == "not_found"
    assert model.commit("save", text="keeps hens").outcome == "saved"
    assert model.commit("forget", target=target).code == "not_found"
    assert agent.list() == ["keeps hens"]


def test_more_clients_at_once_than_threads_each_reach_their_own_account(connect, agent):
    models = {f"person {n}": connect(agent.on(f"person {n}"), ("auto", "legacy")[n % 2]) for n in range(12)}

    def converse(name):
        models[name].commit("save", text=f"is {name}")
        return models[name].recall("person")

    assert together(*(lambda name=name: converse(name) for name in models)) == [[f"is {name}"] for name in models]


def test_a_target_works_only_with_the_key_that_it_was_given_to(connect, model, agent, neighbour):
    agent.save("keeps bees")
    neighbour.save("keeps bees")
    target = model.target("keeps bees")

    for other in (connect(agent), connect(neighbour)):
        assert other.commit("forget", target=target).code == "not_found"
    assert model.commit("forget", target=target).outcome == "forgotten"
    assert (agent.list(), neighbour.list()) == ([], ["keeps bees"])


def test_a_model_may_forget_what_a_person_stated_but_never_correct_it(model, agent):
    agent.replace(agent.save("lives in Bonn"), "lives in Berlin")
    target = model.target("lives in Berlin")

    for action, fields in [
        ("replace", {"text": "lives in Lisbon"}),
        ("replace", {"valid_until": "2020-01-01"}),
        ("supersede", {"text": "lives in Lisbon"}),
        ("retract", {}),
    ]:
        refusal = model.commit(action, target=target, **fields)
        assert refusal.code == "forbidden"
        assert "get_memory_page_link" in refusal.detail
    assert agent.list() == ["lives in Berlin"]

    assert model.commit("forget", target=target).outcome == "forgotten"
    assert agent.list() == []


def test_a_memory_that_the_person_confirms_after_the_search_is_theirs(model, agent):
    saved = model.commit("save", text="likes jazz")
    target = model.target("likes jazz")
    ok(agent.commit("confirm", memory=saved.memory, revision=1))

    assert model.commit("replace", target=target, text="likes blues").code == "forbidden"


def test_a_repeated_correction_is_a_retry_and_another_of_the_same_revision_a_conflict(model, agent):
    model.commit("save", text="reads in French")
    target = model.target("reads in French")
    assert not model.commit("replace", target=target, text="reads in Spanish").replayed
    model.commit("replace", target=model.target("reads in Spanish"), text="reads in Italian")

    assert model.commit("replace", target=target, text="reads in Spanish").replayed
    assert model.commit("replace", target=target, text="reads in Greek").code == "conflict"
    assert agent.list() == ["reads in Italian"]


def test_a_retry_can_be_named_by_the_header(connect, agent):
    model = connect(agent, headers={"Idempotency-Key": "k1"})
    saved = model.commit("save", text="was stung", kind="episode")

    assert model.commit("save", text="was stung", kind="episode").replayed
    assert ok(agent.get("/receipts", key="k1")).memory == saved.memory


@pytest.mark.parametrize("whose", ["person", "namespace"])
def test_a_memory_switch_holds_on_an_open_connection(model, agent, whose):
    model.commit("save", key="k1", text="prefers metric units")
    assert "prefers metric units" in model.profile()

    if whose == "person":
        ok(agent.request("PATCH", "/account", json={"account": agent.account, "memory": False}))
    else:
        set_policy(agent, memory=False)

    assert model.search("units").code == model.commit("save", text="keeps bees").code == "forbidden"
    with pytest.raises(MCPError, match="Memory is switched off"):
        model.profile()
    assert model.commit("save", key="k1", text="prefers metric units").replayed
    assert "url" in model.call("get_memory_page_link")
    assert agent.list() == ["prefers metric units"]


def test_the_profile_follows_a_forget_and_a_search_keeps_to_the_policys_kinds(model, agent):
    rule = agent.save("answer in French", kind="response_constraint")
    agent.save("was stung", kind="episode")
    assert "answer in French" in model.profile()
    assert "was stung" in model.recall("stung")

    agent.forget(rule.memory)
    set_policy(agent, research_kinds=["response_constraint", "fact"])

    assert model.profile().startswith("No preferences")
    assert model.recall("stung") == []


def test_a_model_forgets_a_small_subject_and_sends_the_person_to_their_page_for_a_large_one(model, agent):
    assert model.call("forget_about", about="Sam").status == "nothing_found"
    agent.save_all(["Sam has the car", *(f"Lent Priya book number {n}" for n in range(11))])

    small, large = (model.call("forget_about", about=name) for name in ("Sam", "Priya"))

    assert [each.text for each in small.going.memories] == ["Sam has the car"]
    assert [model.call("forget_about", plan=small.plan).status for _ in range(2)] == ["forgotten"] * 2
    assert "get_memory_page_link" in model.call("forget_about", plan=large.plan).advice
    assert len(agent.list()) == 11


def test_a_model_gets_no_further_by_calling_again_or_by_another_connection(connect, model, agent):
    agent.save_all([f"Lent {name} book number {n}" for name in ("Sam", "Priya") for n in range(6)])
    other = connect(agent)
    sam, priya = model.call("forget_about", about="Sam"), other.call("forget_about", about="Priya")

    assert model.call("forget_about", plan=sam.plan).status == "forgotten"

    assert (priya.within_limit, other.call("forget_about", plan=priya.plan).status) == (True, "needs_confirmation")
    assert (model.call("forget_about", plan=sam.plan).status, len(agent.list())) == ("forgotten", 6)


def test_a_model_cannot_write_on_a_muted_subject(model, agent):
    mute(agent)
    model.commit("save", text="Keeps bees")
    target = model.target("Keeps bees")

    assert model.commit("save", text=REWORDED).code == "value_forgotten"
    for action in ("replace", "supersede"):
        assert model.commit(action, target=target, text=REWORDED).code == "value_forgotten"
    assert agent.list(status="all") == ["Keeps bees"]


def test_tools_are_offered_by_scope_and_say_what_they_may_do(connect, model, agent):
    hints = {
        name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint)
        for name, tool in model.tools().items()
    }
    assert hints == {
        "search_memory": (True, None),
        "commit_memory": (False, True),
        "get_memory_page_link": (False, False),
        "forget_about": (False, True),
    }

    reader, writer = connect(agent, scopes=["read"]), connect(agent, scopes=["write"])
    assert (list(reader.tools()), list(writer.tools())) == (["search_memory"], ["commit_memory"])
    assert reader.commit("save", text="keeps bees").code == writer.search("bees").code == "forbidden"
    assert reader.call("get_memory_page_link").code == writer.call("get_memory_page_link").code == "forbidden"


def test_a_link_is_for_the_keys_account_ends_with_the_key_and_can_be_withheld(connect, agent, service):
    key = agent.with_key(account="ada").key
    model = connect(agent, key=key)
    url = model.call("get_memory_page_link").url
    secret = url.rpartition("/")[2]
    assert url.startswith(f"{service.url}/me/")
    assert find(PortalLink, secret).account_id == ref_of(agent)

    set_policy(agent, mcp_links=False)
    assert "get_memory_page_link" not in model.tools()
    assert model.call("get_memory_page_link").code == "forbidden"

    revoke_key(authenticate(key).key, "test")
    assert find(PortalLink, secret) is None


def test_the_route_takes_only_posts_of_a_bounded_size_with_a_bound_key(agent):
    bound = agent.with_key(account="ada")
    assert ok(post(bound)).result == {}

    refused(post(bound, Authorization="Bearer wrong"), 401, "unauthenticated")
    assert "--account" in refused(post(agent), 403, "forbidden").detail
    refused(agent.http.get("/mcp"), 405, "method_not_allowed")
    refused(post(bound, PING | {"id": "x" * 5 * 2**20}), 413, "too_large")
    assert post(bound, ["not a message"]).status_code == 400
    with override_settings(RATE_LIMIT=0.5):
        refused(post(bound), 429, "rate_limited")


def test_a_chunked_request_is_read(agent, service):
    headers = {"Authorization": f"Bearer {agent.with_key(account='ada').key}", "Content-Type": "application/json"}
    chunks = iter([json.dumps(PING).encode()])

    assert ok(httpx.post(f"{service.url}/mcp", content=chunks, headers=headers, trust_env=False)).result == {}


@pytest.mark.parametrize(
    ("allowed", "headers", "status"),
    [
        ([".example.com"], {"Host": "memory.example.com:8000"}, 200),
        ([".example.com"], {"Host": "example.org"}, 421),
        ([".example.com"], {"Host": "example.com", "Origin": "https://app.example.com"}, 200),
        ([".example.com"], {"Host": "example.com", "Origin": "https://example.com.example.org"}, 403),
        (["*"], {"Host": "example.org", "Origin": "http://example.org"}, 403),
        (["*"], {"Origin": "null"}, 403),
        (["*"], {"Origin": "http://localhost:6274"}, 200),
    ],
)
def test_hosts_and_origins_follow_the_allowed_hosts(agent, allowed, headers, status):
    with override_settings(ALLOWED_HOSTS=allowed):
        assert post(agent.with_key(account="ada"), **headers).status_code == status


def test_the_sdk_is_not_loaded_until_a_client_calls():
    script = "import django, sys; django.setup(); import config.urls; print({'mcp', 'config.urls'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "{'config.urls'}"


@pytest.mark.long
def test_the_printed_settings_work_with_nothing_else_started_and_a_signal_leaves_nothing_running(tmp_path):
    desktop = Service(tmp_path / "home")
    server = json.loads(desktop.run("mcp", "--setup").stdout)["mcpServers"]["keepwell"]
    env = desktop.env | server["env"]

    with by_stdio(server["command"], server["args"], env, mode="legacy") as model:
        model.commit("save", text="keeps bees")
        target = model.target("keeps bees")
        link = model.call("get_memory_page_link")
        assert link.url.startswith(f"{desktop.url}/me/")
        assert "keepwell serve" in link.note

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([server["command"], *server["args"]], env=env, **pipes) as process:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        forget = {"name": "commit_memory", "arguments": {"action": "forget", "target": target}}
        for id, (method, params) in enumerate([("initialize", hello), ("tools/call", forget)]):
            print(json.dumps(PING | {"id": id, "method": method, "params": params}), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
        assert answer["result"]["structuredContent"]["outcome"] == "forgotten"

        assert Postgres(Home(desktop.home)).is_alive()
        process.terminate()
        assert (process.stdout.read(), process.wait(60)) == ("", 0)
    assert not Postgres(Home(desktop.home)).is_alive()


def test_a_corrections_key_cannot_be_worked_out_from_its_text_once_the_account_is_erased(agent):
    grant, saved = Grant.of_owner(agent.namespace, agent.account), agent.save("reads in French", trust="automatic")
    (found,) = calls.search_memory(grant, Search(query="reads in French"))["results"]
    change = Change(action="replace", target=found["target"], text="reads in Spanish")
    key = calls.commit_memory(grant, None, change)["key"]
    guess = Replace(action="replace", memory=saved.memory, revision=1, text="reads in Spanish")
    assert calls._key_of(account_of(agent), guess) == key

    erase(agent, sealed=False)
    agent.save("starts again")

    assert calls._key_of(account_of(agent), guess) != key


def test_a_model_reads_its_keys_shared_accounts_and_writes_to_none(connect, agent):
    handbook = shared_account(agent, "handbook", [REFUNDS])
    handbook.save("Always give the ticket's number", kind="response_constraint")
    shared_account(agent, "salaries", ["Refunds of expenses are paid with the salary"])
    newcomer, librarian = connect(agent, key=agent.with_key(account="ada", shared=["handbook"]).key), connect(handbook)

    (found,) = newcomer.search(QUESTION).results
    assert (found.text, found.account, found.target) == (REFUNDS, "handbook", "read-only")
    assert 'from "handbook"] "Always give' in newcomer.profile()
    assert librarian.commit("save", text="Refunds are instant").code == "forbidden"
    assert librarian.commit("forget", target=librarian.target(REFUNDS)).code == "forbidden"
    assert librarian.call("forget_about", plan=librarian.call("forget_about", about="refunds").plan).code == "forbidden"
    assert len(handbook.list()) == 2
