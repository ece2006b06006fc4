"""A word is sent through every door, and looked for wherever Keepwell leaves bytes.

A new door adds one function to DOORS. It gets an agent whose account's name holds the canary too.
"""

import base64
import json
import re
import subprocess
from contextlib import suppress

import pytest
from bs4 import BeautifulSoup
from keepwell_client import Keepwell
from keepwell_client.langgraph import KeepwellStore
from mcp import MCPError

from config.embedded.postgres import program
from tests.governance.console.helpers import PASSWORD, form_of
from tests.governance.portal.people import Person, listed, told
from tests.support.agents import ok, over_http, refused
from tests.support.embedding_server import EmbeddingServer
from tests.support.mcp_clients import by_http, by_stdio
from tests.support.mem0_clients import client_for, exceptions, keyed
from tests.support.model_server import ModelServer, Reply
from tests.support.queues import Sender, client_of, consuming
from tests.support.receiver import Receiver
from tests.support.runs import open_run, set_policy
from tests.support.servers import Service, wait_until
from tests.support.stack import QUICK, Stack, is_indexed

# Stemming and case folding leave it as it is.
CANARY = "zqxcanaryk7w"
CONTROL = "zqxcontrolk7w"
DOORS = []
LEFT_BY_LEARNING = [
    *(f"SELECT 1 FROM memory_{table}" for table in ("source", "sourcemessage", "candidate", "cachedchunk")),
    "SELECT 1 FROM memory_job WHERE handler = 'learn' AND state = 'dead'",
]
LEFT_BY_CONVERSATIONS = [f"SELECT 1 FROM memory_{table}" for table in ("sourcereply", "tie", "mention")]


def door(function):
    DOORS.append(function)
    return function


@door
def commits(stack, agent):
    fields = {"labels": [CANARY], "metadata": {CANARY: CANARY}, "thread": CANARY}
    saved = agent.save(f"keeps {CANARY}", key=f"{CANARY}-1", **fields)
    assert agent.save(f"keeps {CANARY}", key=f"{CANARY}-1", **fields).replayed
    back = agent.retract(agent.replace(saved, f"kept {CANARY}"))
    agent.supersede(back, f"sold {CANARY}")
    agent.forget(agent.save(f"forgets {CANARY}").memory, key=f"{CANARY}-2")
    # Enough rows for the statistics to keep samples.
    agent.save_all([f"{CANARY} number {n}" for n in range(20)], **fields)


@door
def reads(stack, agent):
    assert agent.recall(CANARY, labels=[CANARY], explain=True)
    assert agent.list(label=CANARY)
    agent.get(f"/commits/{CANARY}-1")


@door
def refused_requests(stack, agent):
    refused(agent.commit("save", key=f"{CANARY}-1", text=f"other {CANARY}"), 422, "idempotency_key_reused")
    refused(agent.commit("save", text=CANARY, kind=CANARY, **{CANARY: CANARY}), 422, "invalid")
    refused(agent.commit("save", text=f"forgets {CANARY}", trust="automatic"), 409, "value_forgotten")
    refused(agent.commit("save", text=f"{CANARY} ghp_{'a1B2c3D4e' * 4}"), 422, "secret_refused")
    refused(agent.request("POST", "/commits", CANARY, content=f'{{"{CANARY}'), 400, "malformed_json")
    refused(agent.request("GET", "/memories", headers={"Authorization": f"Bearer {CANARY}"}), 401, "unauthenticated")
    assert agent.get(f"/{CANARY}").status_code == agent.get(f"/memories/{CANARY}").status_code == 404


@door
def a_job_whose_embedder_quotes_its_input(stack, agent):
    stack.owe_a_vector(agent, f"owes {CANARY}")
    wait_until(lambda: stack.sql("SELECT 1 FROM memory_job WHERE handler = 'embed' AND cause <> ''"))
    stack.embedder.mode = "working"
    wait_until(lambda: is_indexed(agent))


@door
def a_run(stack, agent):
    message = f"Remember that I breed {CANARY}."
    run = open_run(agent, message, key=f"{CANARY}-run", thread=CANARY, labels=[CANARY], read_labels=[CANARY])
    ok(run.commit("save", f"{CANARY}-call", text=f"breeds {CANARY}", kind="episode", quote=message))
    run.intend("save", f"{CANARY}-intent", text=f"shows {CANARY}")
    ok(run.dispatch([run.context(query=CANARY).id, run.search(CANARY).context], f"{CANARY}-dispatch"))
    run.project(**{CANARY: []})
    asked = {"query": CANARY, "history": [{"id": CANARY, "depends_on": [], "said": CANARY}]}
    ok(agent.post("/turns", f"{CANARY}-turn", mode="research", user_message=message, **asked))
    ok(run.post("model-calls", **asked))
    refused(run.commit("save", text=CANARY, quote=f"never said {CANARY}"), 403, "intent_required")
    refused(run.commit("forget", target=CANARY, quote=message), 404, "not_found")
    # The first stays open, so that its message is still held.
    open_run(agent, message).finish("failed", messages=[{"role": "user", "content": message}])


@door
def learning(stack, agent):
    """Leaves sources, a candidate, a quote, cached chunks and a dead job."""

    def hand_in(text, status, route="/sources", **fields):
        messages = [{"role": "system", "content": CANARY}, {"role": "user", "content": text}]
        id = agent.post(route, text, messages=messages, thread=CANARY, labels=[CANARY], **fields).json()["id"]
        wait_until(lambda: ok(agent.get(f"/sources/{id}")).status == status)

    def proposal(decision, verb):
        return {"decision": decision, "text": f"{verb}s {CANARY}", "kind": "fact", "quote": f"I {verb} {CANARY}"}

    set_policy(agent, learning="automatic")
    # A malformed reply and the server's errors all quote the canary.
    answer = {"proposals": [proposal("defer", "paint"), proposal("save", "grow")]}
    stack.model.play(f'{{"{CANARY}', Reply(status=503), answer, Reply(status=400), Reply(status=400), {"proposals": []})
    hand_in(f"I paint {CANARY}. I grow {CANARY}.", "done")
    hand_in(f"I fear {CANARY}.", "dead")
    hand_in(f"I sing {CANARY}.", "done", "/candidates", proposals=[proposal("defer", "sing")])
    set_policy(agent, learning="disabled")
    assert f"paints {CANARY}" in [candidate.text for candidate in ok(agent.get("/candidates")).results]
    assert all(stack.sql(rows) for rows in LEFT_BY_LEARNING)


@door
def a_kept_conversation(stack, agent):
    """Leaves episodes, one of them shortened, a reply, and the marks of a withheld message."""
    set_policy(agent, learning="automatic", keep_conversations=True, keep_replies=True)
    open_run(agent, f"I hide {CANARY}.", "temporary").finish()
    said = {"role": "user", "content": f"I knit {CANARY}. I sew {CANARY}.", "id": CANARY, "name": CANARY}
    messages = [said, {"role": "assistant", "content": f"Good for {CANARY}.", "name": CANARY}]
    stack.model.play(
        {"proposals": [{"decision": "save", "text": f"Knitter of {CANARY} yarn", "quote": f"I knit {CANARY}"}]}
    )
    id = agent.post("/sources", f"{CANARY}-kept", messages=messages, thread=CANARY, labels=[f"{CANARY}-kept"]).json()[
        "id"
    ]
    wait_until(lambda: ok(agent.get(f"/sources/{id}")).status == "done")
    source = ok(agent.get(f"/sources/{id}"))
    assert source.counts.episodes == 2
    agent.forget(source.outcomes[0].memory)
    assert f"I sew {CANARY}." in agent.list(kind="episode")
    stack.model.play({"proposals": []})
    again = [{"role": "user", "content": f"Hello, {CANARY}."}, {"role": "assistant", "content": f"Bye, {CANARY}."}]
    open_run(agent, again[0]["content"]).finish(messages=again)
    wait_until(lambda: f"Bye, {CANARY}." in agent.list(kind="episode"))
    set_policy(agent, learning="disabled", keep_conversations=False, keep_replies=False)
    assert all(stack.sql(rows) for rows in LEFT_BY_CONVERSATIONS)


@door
def a_forget_by_description(stack, agent):
    """Leaves a plan, and the ledger entry of its commit."""
    agent.replace(agent.save(f"ferrets of {CANARY}"), "stoats")
    plan = ok(agent.post("/forget-plans", about=f"ferrets of {CANARY}"))
    spare = [item.id for item in plan["items"] if item.type != "revision" or "ferrets" not in item.text]
    assert ok(agent.commit("forget_about", plan=plan.id, spare=spare)).counts.revision == 1


@door
def the_persons_page(stack, agent):
    person = Person.of(agent, over_http(stack.service.url))
    assert told(person.add(f"grows {CANARY}")) == "added"
    assert person.add(f"{CANARY} ghp_{'a1B2c3D4e' * 4}").status_code == 422
    saved = agent.save(f"paints {CANARY}")
    assert told(person.submit(f"/me/items/{saved.memory}", text=f"draws {CANARY}")) == "changed"
    assert listed(person.search(CANARY))
    assert told(person.forget(saved.memory)) == "/me/forgotten"
    assert CANARY in person.submit("/me/settings", "/me/download").text
    assert person.get(f"/me/open/{CANARY}").status_code == 410


@door
def a_summary(stack, agent):
    set_policy(agent, learning="automatic", summary_episodes=4)
    agent.save_all([f"talks of {CANARY} {n}" for n in range(4)], kind="episode", thread=f"{CANARY}-talk")
    stack.model.play({"summary": f"summed up {CANARY}"})
    done = stack.service.run("upkeep", "--namespace", agent.namespace)
    assert done.returncode == 0, done.stderr
    assert CANARY not in done.stdout + done.stderr
    wait_until(lambda: agent.list(kind="summary") == [f"summed up {CANARY}"])
    set_policy(agent, learning="disabled")


@door
def the_console(stack, agent):
    def press(path, button, **typed):
        response = http.get(path)
        url, fields = form_of(BeautifulSoup(response.text, "html.parser"), button, **typed)
        return http.post(url or response.url, data=fields, follow_redirects=True)

    saved, console = agent.save(f"mends {CANARY}"), f"/console/ns/{agent.namespace}"
    account = f"{console}/accounts/{saved.account_ref}/"
    memory = f"{account}memories/{saved.memory}/"
    with over_http(stack.service.url) as http:
        invitation = re.search(r"/console/join/[\w-]+", stack.service.log)[0]
        press(invitation, "Create", username="owner", password1=PASSWORD, password2=PASSWORD)
        assert f"mended {CANARY}" in press(memory, "Save the correction", text=f"mended {CANARY}").text
        press(memory, "Save the correction", text=f"{CANARY} ghp_{'a1B2c3D4e' * 4}")
        assert agent.history(saved.memory) == [f"mends {CANARY}", f"mended {CANARY}"]
        assert press(f"{console}/accounts", "Find", account=agent.account).url.path == account
        assert f"mended {CANARY}" in press(account, "Search", query=f"mended {CANARY}").text
        press(f"{console}/review", "Approve this text", text=f"approves {CANARY}")
        assert f"approves {CANARY}" in agent.list(limit=500)


@door
def a_search_of_the_namespace(stack, agent):
    """Leaves its words, and results."""
    id = ok(agent.request("POST", "/searches", f"{CANARY}-search", json={"text": CANARY}), 202).id
    wait_until(lambda: ok(agent.request("GET", f"/searches/{id}")).status == "done")
    found = ok(agent.request("GET", f"/searches/{id}?limit=500"))
    assert {"account", "revision", "candidate", "source_message"} <= {each.record for each in found.results}
    assert not found.not_searched


@door
def a_dry_run(stack, agent):
    ok(agent.post("/erasures", sealed=True, dry_run=True))


@door
def the_queue(stack, agent):
    with client_of(stack.home) as broker, consuming(stack.service) as consumer:
        sender = Sender(broker, agent)
        sender.send(f'{{"{CANARY}'.encode())
        saving = sender.commit("save", f"{CANARY}-queued", text=f"queues {CANARY}") | {"correlation_id": CANARY}
        assert sender.ask(saving).status == 200
        assert sender.ask(saving | {CANARY: CANARY}).status == 422
        assert sender.ask(sender.message("recall", query=CANARY)).body.results
        assert CANARY not in str(sender.receive("keepwell.set-aside"))
        # The home's files are searched.
        (stack.home.path / "consume.log").write_text(consumer.log())


@door
def mcp_clients(stack, agent):
    key = stack.service.run("key", "create", "--namespace", agent.namespace, "--account", agent.account).stdout.strip()
    program, *arguments = stack.service.command
    arguments += ["mcp", "--namespace", agent.namespace, "--account", agent.account]
    with (stack.home.path / "mcp.log").open("w") as log:
        clients = [by_http(stack.service.url, key, mode) for mode in ("auto", "legacy")]
        for n, client in enumerate([*clients, by_stdio(program, arguments, stack.service.env, log)]):
            with client as model:
                assert model.commit("save", key=f"{CANARY}-mcp-{n}", text=f"hears {CANARY} {n}").outcome == "saved"
                target = model.target(f"hears {CANARY} {n}")
                assert model.commit("replace", target=target, text=f"heard {CANARY} {n}").outcome == "updated"
                assert model.commit("forget", target=CANARY, **{CANARY: CANARY}).code == "invalid"
                assert CANARY in model.profile()
                assert CANARY not in model.call("get_memory_page_link").url
                with pytest.raises(MCPError):
                    model.call(CANARY)
    for headers in ({}, {"Origin": f"https://{CANARY}.example"}):
        notice = {"jsonrpc": "2.0", "method": CANARY}
        agent.http.post("/mcp", json=notice, headers={"Authorization": f"Bearer {key}", **headers})


@door
def mem0s_client(stack, agent):
    client, ids = client_for(stack.service.url, agent.key), {"user_id": agent.account, "agent_id": CANARY}
    with keyed(client, f"{CANARY}-mem0"):
        id = client.add(f"tames {CANARY}", infer=False, metadata={CANARY: CANARY}, **ids)["results"][0]["id"]
    client.update(id, text=f"tamed {CANARY}")
    assert client.search(CANARY, filters=ids | {"metadata": {CANARY: CANARY}})["results"][0]["id"] == id
    assert agent.account in [user["name"] for user in client.users()["results"]]
    with pytest.raises(exceptions.MemoryNotFoundError):
        client.get(CANARY)
    with pytest.raises(exceptions.ValidationError):
        client.delete_all(filters={CANARY: CANARY}, **ids)
    assert client.delete_all(filters=ids)["deleted"] == 1
    client.delete_users(user_id=f"{CANARY}/other")
    client.client.close()


@door
def langgraphs_store(stack, agent):
    with over_http(stack.service.url) as http:
        store = KeepwellStore(Keepwell(stack.service.url, agent.key, http=http), agent.account)
        store.put((CANARY, "notes"), CANARY, {CANARY: f"files {CANARY}"})
        assert [item.key for item in store.search((CANARY,), query=CANARY)] == [CANARY]
        store.delete((CANARY, "notes"), CANARY)


@door
def an_import(stack, agent):
    row = {"id": CANARY, "memory": f"brought {CANARY}", "user_id": agent.account, "metadata": {CANARY: CANARY}}
    # The file is the operator's own, and lies outside the home.
    file = stack.home.path.parent / "rows.jsonl"
    file.write_text(json.dumps(row))
    done = stack.service.run("import", file, "--namespace", agent.namespace)
    assert done.returncode == 0, done.stderr
    assert f"brought {CANARY}" in agent.list(limit=500)


@door
def a_webhook_and_the_metrics(stack, agent):
    with Receiver() as receiver:
        made = ok(agent.request("POST", "/webhooks", json={"url": f"http://127.0.0.1:{receiver.port}/?t={CANARY}"}))
        agent.forget(agent.replace(agent.save(f"tells {CANARY}"), f"told {CANARY}").memory)
        wait_until(lambda: "memory.forgotten" in [event["type"] for event in receiver.events(made.secret)])
        assert CANARY not in str(receiver.events(made.secret))
        ok(agent.request("PATCH", f"/webhooks/{made.id}", json={"paused": True}))
    agent.http.post(f"/me/{CANARY}", headers={"X-Request-ID": CANARY, "Origin": f"https://{CANARY}.example"})
    agent.http.post(f"/console/join/{CANARY}")
    figures = agent.http.get("/metrics", headers={"Authorization": "Bearer operator"}).text
    assert "keepwell_commits_total{" in figures
    assert CANARY not in figures


def spellings(word):
    """As text, as PostgreSQL prints bytes, and in base64 at each alignment."""
    raw = word.encode()
    return [raw, raw.hex().encode(), *(base64.b64encode(b"." * n + raw)[4:-4].lower() for n in range(3))]


def places(stack):
    stack.sql("ANALYZE")
    stack.sql("CHECKPOINT")
    for path in stack.home.path.rglob("*"):
        with suppress(FileNotFoundError):
            if path.is_file():
                yield "files", path, str(path.relative_to(stack.home.path)).encode() + path.read_bytes()
    yield "log", "serve", stack.service.log.encode()
    dump = subprocess.run([program("pg_dump"), stack.home.database_url], capture_output=True, check=True)
    yield "dump", "pg_dump", dump.stdout
    for (table,) in stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        yield "tables", table, repr(stack.sql(f'SELECT t::text FROM "{table}" t')).encode()
    yield "statistics", "pg_stats", repr(stack.sql("SELECT s::text FROM pg_stats s")).encode()


def check_that_only_the_control_shows(stack):
    canary, control = [], set()
    for kind, name, data in places(stack):
        data = data.lower()
        canary += [name for spelling in spellings(CANARY) if spelling in data]
        control |= {kind for spelling in spellings(CONTROL) if spelling in data}
    assert control == {"files", "log", "dump", "tables", "statistics"}
    assert canary == []


@pytest.fixture
def stack(tmp_path):
    with EmbeddingServer() as embedder, ModelServer() as model:
        # At this level the log names the embedder's address, which puts the control there.
        env = embedder.environment(EMBEDDING_URL=embedder.url.replace("//", f"//{CONTROL}@"), LOG_LEVEL="DEBUG")
        env |= {"KEEPWELL_WEBHOOK_PRIVATE_NETWORKS": "127.0.0.1", "KEEPWELL_WEBHOOK_SECONDS": "1"}
        env |= {"KEEPWELL_METRICS_KEY": "operator"}
        with Service(tmp_path / "home", QUICK | env | model.environment()) as service:
            stack = Stack(service, embedder)
            stack.model = model
            yield stack


def test_a_canary_shows_nowhere_before_or_after_erasure(stack):
    agent = stack.agent.on(f"{CANARY}@example.com")
    # An erasure's reference is the one text of the caller's that stays readable.
    for name in ("first", "second"):
        ok(stack.agent.on(name).post("/erasures", "control", sealed=True, reference=CONTROL))
    for each in DOORS:
        each(stack, agent)
    check_that_only_the_control_shows(stack)

    report = agent.post("/erasures", f"{CANARY}-erase", sealed=True)
    refused(agent.commit("save", text=CANARY), 410, "partition_erased")

    assert ok(report).status == "verified"
    assert CANARY not in report.text
    assert not any(stack.sql(rows) for rows in [*LEFT_BY_LEARNING, *LEFT_BY_CONVERSATIONS])
    assert not stack.sql("SELECT 1 FROM governance_searchresult")
    check_that_only_the_control_shows(stack)
