"""A real web process with too much to do, too many connections, and input past its limits."""

import http.client
import json
import re
import resource
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice, repeat
from pathlib import Path

import httpx
import psycopg
import pytest
from django.conf import settings

from benchmarks.footprint import cpu_seconds
from tests.memory.helpers import ref_of
from tests.support.agents import ok, over_http, refused
from tests.support.servers import Service, processes, wait_until
from tests.support.threads import together

THREADS, WAITING = 4, 60
# What one account may have in the process: a quarter of each.
SHARE = THREADS // 4 + WAITING // 4
LIMIT = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
BLOCKED = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


def web(folder, database_url, **changes):
    shared = {"VAULT_URL": settings.VAULT_URL, "MASTER_KEY": settings.MASTER_KEY_FILE.read_text()}
    env = shared | {"WEB_THREADS": THREADS, "WEB_WAITING": WAITING, "LOCK_WAIT_SECONDS": 120} | changes
    env = {f"KEEPWELL_{name}": str(value) for name, value in env.items()}
    return Service(folder, env, database_url=database_url, role="web")


@pytest.fixture(scope="module")
def service(database_url, tmp_path_factory):
    """No wait runs out, so whatever it refuses, it refuses for lack of room."""
    with web(tmp_path_factory.mktemp("patient"), database_url, WEB_WAIT_SECONDS=120, BODY_SECONDS=120) as service:
        yield service


@pytest.fixture(scope="module")
def impatient(database_url, tmp_path_factory):
    with web(tmp_path_factory.mktemp("impatient"), database_url, WEB_WAIT_SECONDS=0.2, BODY_SECONDS=1) as service:
        yield service


@pytest.fixture
def held_up(database_url):
    """Holds a lock and starts the calls. Yields their futures, and lets go on leaving."""

    @contextmanager
    def hold(statement, calls, blocked):
        with (
            ThreadPoolExecutor(len(calls)) as pool,
            psycopg.connect(database_url) as holder,
            psycopg.connect(database_url, autocommit=True) as watcher,
        ):
            holder.execute(statement)
            futures = [pool.submit(call) for call in calls]
            wait_until(lambda: watcher.execute(BLOCKED).fetchone()[0] >= blocked)
            yield futures
            assert watcher.execute(BLOCKED).fetchone()[0] == blocked

    return hold


def first(count, futures):
    return [future.result() for future in islice(as_completed(futures, 120), count)]


def told_to_retry(response):
    assert response.headers["Retry-After"]
    return refused(response, 503, "unavailable")


def statuses(futures):
    return sorted(future.result().status_code for future in futures)


def sent(service, data):
    connection = socket.create_connection(("127.0.0.1", service.port), timeout=60)
    connection.sendall(data)
    return connection


def reply(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return httpx.Response(response.status, headers=response.getheaders(), content=response.read())


def until_closed(connection):
    return b"".join(iter(partial(connection.recv, 4096), b""))


def head(agent, length, path="/api/v1/commits"):
    headers = f"Host: localhost\r\nAuthorization: Bearer {agent.key}\r\nIdempotency-Key: k\r\nContent-Length: {length}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode()


@pytest.mark.long
def test_a_dozen_writes_to_one_account_at_once_all_succeed(service, agent):
    agent = agent.through(service)

    together(*(partial(agent.save, f"note {n}") for n in range(12)))

    assert len(agent.list()) == 12


def test_writes_to_a_locked_account_hold_one_thread_and_the_excess_is_refused(service, agent, held_up):
    agent = agent.through(service)
    agent.save("keeps bees")
    lock = f"SELECT FROM memory_account WHERE id = '{ref_of(agent)}' FOR UPDATE"
    saves = [partial(agent.commit, "save", text=f"note {n}") for n in range(SHARE + 5)]

    with held_up(lock, saves, blocked=1) as futures:
        assert all("account is busy" in told_to_retry(each).detail for each in first(5, futures))
        agent.on("bob").save("keeps goats")
        assert agent.recall("bees") == ["keeps bees"]

    assert statuses(futures) == [200] * SHARE + [503] * 5
    assert len(agent.list()) == 1 + SHARE


def test_recalls_that_wait_for_one_accounts_index_hold_up_nobody_else(service, agent, held_up):
    agent = agent.through(service)
    agent.save("keeps bees")
    recalls = [partial(agent.post, "/recall", query="bees", mode="keyword")] * (SHARE + 5)

    # The first recall builds the index, and stops here with the index's lock in its hand.
    with held_up("LOCK memory_revision", recalls, blocked=1) as futures:
        assert all("account is busy" in told_to_retry(each).detail for each in first(5, futures))
        assert agent.on("bob").recall("bees") == []

    assert statuses(futures) == [200] * SHARE + [503] * 5


def test_a_full_process_refuses_in_each_doors_own_form_and_stays_alive(service, agent, held_up):
    agent, room = agent.through(service), THREADS + WAITING

    lists = [partial(agent.on(f"person {n}").get, "/memories") for n in range(room + 5)]

    with held_up("LOCK memory_apikey", lists, blocked=THREADS) as futures:
        assert all("more requests" in told_to_retry(each).detail for each in first(5, futures))
        assert ok(agent.http.get("/healthz")) == {"status": "alive"}
        others = {path: agent.http.get(path) for path in ("/readyz", "/mem0/v1/ping/", "/me/")}

    assert {(each.status_code, each.headers["Retry-After"]) for each in others.values()} == {(503, "1")}
    assert others["/mem0/v1/ping/"].headers["Content-Type"] == "application/json"
    assert others["/me/"].headers["Content-Type"].startswith("text/html")
    assert statuses(futures) == [200] * room + [503] * 5
    assert "more requests than it can take" in service.log


@pytest.mark.long
def test_a_wait_for_a_thread_runs_out_and_nothing_is_written(impatient, agent, held_up):
    agent = agent.through(impatient)

    with held_up("LOCK memory_apikey", [partial(agent.get, "/memories")] * THREADS, blocked=THREADS):
        told_to_retry(agent.commit("save", "k", text="keeps bees"))

    assert not agent.save("keeps bees", key="k").replayed


def test_idle_connections_and_slow_senders_hold_no_thread(service, agent):
    agent = agent.through(service)
    body = json.dumps({"account": "ada", "action": "save", "text": "keeps bees"}).encode()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    with ExitStack() as connections:
        # More than granian takes by default.
        for _ in range(1100):
            idle = connections.enter_context(sent(service, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"))
            assert idle.recv(1000).startswith(b"HTTP/1.1 200")
        slow = [connections.enter_context(sent(service, head(agent, len(body)) + body[:9])) for _ in range(3 * THREADS)]

        agent.on("bob").save("keeps goats")

        for each in slow:
            each.sendall(body[9:])
        assert {ok(reply(each)).outcome for each in slow} == {"saved"}
    assert agent.list() == ["keeps bees"]


def test_bodies_that_stall_are_refused_and_give_their_room_back(impatient, agent):
    with ThreadPoolExecutor(THREADS + WAITING) as pool, ExitStack() as connections:
        stalled = [sent(impatient, head(agent, 99) + b"{") for _ in range(THREADS + WAITING)]
        for each in stalled:
            connections.enter_context(each)
            connections.callback(each.shutdown, socket.SHUT_RDWR)

        # Each read ends when the service hangs up, which it does on all but one.
        answers = first(len(stalled) - 1, [pool.submit(until_closed, each) for each in stalled])

        assert any(re.search(rb"503 .*retry-after: 1.*did not arrive", each, re.S) for each in answers)

        agent.through(impatient).save("keeps bees")


def test_a_body_that_is_cut_short_is_not_acted_on(service, agent):
    body = json.dumps({"account": "ada", "action": "save", "text": "keeps bees"}).encode()

    with sent(service, head(agent, len(body) + 1) + body) as connection:
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1000)

    assert not agent.through(service).save("keeps hens", key="k").replayed
    assert agent.list() == ["keeps hens"]


def test_downloads_that_nobody_reads_leave_threads_for_others(service, agent):
    for start in range(0, 400, 50):
        agent.save_all([f"note {n}" for n in range(start, start + 50)], metadata={"padding": "x" * 60_000})
    request = f"GET /api/v1/export?account=ada HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {agent.key}\r\n\r\n"
    agent = agent.through(service)
    with ExitStack() as connections:
        for _ in range(THREADS // 2):
            assert connections.enter_context(sent(service, request.encode())).recv(12) == b"HTTP/1.1 200"

        told_to_retry(agent.on("bob").get("/export"))
        agent.on("bob").save("keeps goats")

    wait_until(lambda: agent.on("bob").get("/export").status_code == 200)


def megabytes(pid, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


@pytest.fixture(scope="module")
def capped(service):
    """From here on the web process dies after 30 more seconds of processor time, and gets no more than 1 GB more."""
    over_http(service.url).get("/api/v1/docs")
    pid = max(processes(service, "web"), key=lambda pid: megabytes(pid, "VmRSS"))
    resource.prlimit(pid, resource.RLIMIT_CPU, (int(cpu_seconds([pid])) + 30,) * 2)
    resource.prlimit(pid, resource.RLIMIT_DATA, ((megabytes(pid, "VmData") + 1024) * 2**20,) * 2)
    yield service
    assert pid in processes(service, "web")


def filled(start, item, end):
    """A body just within the limit, which is nearly all one item over and over."""
    return (start + ",".join(repeat(item, (LIMIT - 1000) // (len(item) + 1))) + end).encode()


SAVE = '{"account": "ada", "action": "save", "text": "x", '
CALL = '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "search_memory", "arguments": '
DOORS = ["/api/v1/commits", "/mem0/v3/memories/add/", "/mcp", "/console/sign-in", "/me/add"]
EXCESSES = {
    "depth": ("/api/v1/commits", lambda: b"[" * LIMIT),
    "text": ("/api/v1/commits", lambda: filled('{"account": "ada", "action": "save", "text": "', "ab", '"}')),
    "number": ("/api/v1/recall", lambda: b'{"account": "ada", "query": "x", "limit": ' + b"9" * (LIMIT - 99) + b"}"),
    "labels": ("/api/v1/commits", lambda: filled(SAVE + '"labels": [', "1", "]}")),
    "metadata": ("/api/v1/commits", lambda: filled(SAVE + '"metadata": {"a": [', "[]", "]}}")),
    "depends_on": ("/api/v1/commits", lambda: filled(SAVE + '"depends_on": [', "{}", "]}")),
    "fields": ("/api/v1/commits", lambda: (SAVE + ",".join(f'"{n:x}":1' for n in range(500_000)) + "}").encode()),
    "batch": ("/api/v1/commits/batch", lambda: filled('{"account": "ada", "commits": [', "{}", "]}")),
    "mem0 depth": ("/mem0/v3/memories/add/", lambda: b"[" * LIMIT),
    "mem0 messages": ("/mem0/v3/memories/add/", lambda: filled('{"user_id": "ada", "messages": [', "{}", "]}")),
    "mem0 filters": (
        "/mem0/v3/memories/search/",
        lambda: filled('{"query": "x", "filters": {"OR": [', '{"user_id":"ada"}', "]}}"),
    ),
    "mcp depth": ("/mcp", lambda: b"[" * LIMIT),
    "mcp batch": ("/mcp", lambda: filled("[", "{}", "]")),
    "mcp arguments": ("/mcp", lambda: filled(CALL + '{"query": "x", "kinds": [', "1", "]}}}")),
}


def post(agent, path, content, **headers):
    usual = {"Authorization": f"Bearer {agent.key}", "Idempotency-Key": "k", "Content-Type": "application/json"}
    return agent.http.post(path, content=content, headers=usual | {"Accept": "application/json"} | headers)


@pytest.mark.parametrize("path", DOORS)
def test_a_huge_body_is_refused_whether_or_not_it_states_its_length(capped, agent, path):
    with sent(capped, head(agent, 10**12, path)) as connection:
        assert reply(connection).status_code == 413

    assert post(agent.through(capped), path, repeat(b" " * 2**20, 2048)).status_code == 413


def test_a_chunked_body_within_the_limit_is_taken(capped, agent):
    chunks = [b'{"account": "ada", "action": "save",', b" " * 2**20, b'"text": "keeps bees"}']

    assert ok(post(agent.through(capped), "/api/v1/commits", iter(chunks))).outcome == "saved"


@pytest.mark.parametrize("excess", EXCESSES)
def test_a_body_that_is_past_another_limit_gets_a_short_refusal(capped, agent, excess):
    path, body = EXCESSES[excess]
    caller = agent.with_key(account="ada").through(capped)

    response = post(caller, path, body())

    assert response.status_code in (400, 413, 422) or response.json()["result"]["isError"], response.text[:300]
    assert len(response.content) < 5000
    assert agent.list() == []


@pytest.mark.parametrize(("count", "length"), [(1, 300_000), (200, 1)])
def test_headers_past_their_limits_are_refused(capped, count, length):
    headers = (b"X-Padding: " + b"x" * length + b"\r\n") * count

    with sent(capped, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n" + headers + b"\r\n") as connection:
        assert reply(connection).status_code == 431


def test_a_form_of_too_many_fields_is_refused(capped):
    browser = over_http(capped.url)
    assert browser.get("/console/sign-in").status_code == 200
    form = {"Content-Type": "application/x-www-form-urlencoded"}

    assert browser.post("/console/sign-in", content=b"a=1&" * (LIMIT // 4), headers=form).status_code == 422
    assert browser.post("/console/sign-in", files=[("file", b"x")] * 2000).status_code == 422
