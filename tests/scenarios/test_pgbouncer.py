"""The deployment guide, followed: nginx, two web hosts and a worker, PgBouncer, PostgreSQL, Valkey and a bucket."""

import json
import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urlsplit

import psycopg
import pytest

from config import database
from config.embedded.postgres import program
from tests.config.helpers import sentence
from tests.governance.portal.people import Person
from tests.support.agents import Agent, ok, over_http, refused
from tests.support.hosts import PGBOUNCER, deployed
from tests.support.servers import wait_until
from tests.support.stack import is_indexed
from tests.support.threads import together

pytestmark = [pytest.mark.long, pytest.mark.skipif(not PGBOUNCER, reason="needs PgBouncer: apt-get install pgbouncer")]


@pytest.fixture(scope="module")
def hosts(buckets):
    with deployed(buckets) as hosts:
        # All three find the database empty, and must take turns to migrate it.
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda service: service.start(), [*hosts.webs, hosts.worker]))
        hosts.key = hosts.worker.create_key("shop", "read,write,govern")
        yield hosts


@pytest.fixture
def agent(hosts):
    return Agent(hosts.client(), hosts.key, "shop", uuid.uuid4().hex)


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def test_the_main_journey(hosts, agent):
    neighbour = agent.on(uuid.uuid4().hex)
    neighbour.save("Keeps bees")
    bees = agent.save("Keeps bees", key="k", valid_until="2999-01-01T00:00:00Z")
    agent.replace(agent.save("Lives in Lisbon"), "Lives in Faro")
    together(*(partial(agent.save, f"Note {n}") for n in range(12)))
    agent.save_all([f"Entry {n}" for n in range(300)])
    wait_until(lambda: is_indexed(agent))

    assert [agent.recall("Which city is her home?", limit=1) for _ in range(12)] == [["Lives in Faro"]] * 12
    assert agent.read(bees.memory).valid_until == "2999-01-01T00:00:00Z"
    assert "Keeps bees" in json.dumps(ok(agent.get("/export")))

    agent.forget(bees.memory)
    assert agent.save("Keeps bees", key="k", valid_until="2999-01-01T00:00:00Z").replayed
    assert "Keeps bees" not in agent.recall("bees") + agent.recall("bees")

    erasure = ok(agent.post("/erasures", key="erase", sealed=True))
    wait_until(lambda: ok(agent.request("GET", f"/erasures/{erasure.id}")).status == "verified")
    refused(agent.commit("save", text="Is back"), 410, "partition_erased")
    assert neighbour.recall("bees") == ["Keeps bees"]
    assert sql(hosts.direct_url, "SELECT rolsuper FROM pg_roles WHERE rolname = user") == [(False,)]
    assert sql(hosts.direct_url, "SELECT * FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2") == []


def test_the_migration_lock_lets_an_index_be_built_concurrently(hosts):
    with psycopg.connect(hosts.pooled_url, autocommit=True) as holder, database._migration_lock(holder):
        assert sql(hosts.pooled_url, "SELECT pg_try_advisory_xact_lock({}, {})".format(*database.MIGRATION_LOCK)) == [
            (False,)
        ]
        patient = f"{hosts.direct_url}?options=-c%20lock_timeout%3D30s"
        sql(patient, "CREATE INDEX CONCURRENTLY built_meanwhile ON memory_receipt (committed_at)")
    sql(hosts.direct_url, "DROP INDEX built_meanwhile")


def test_a_pooler_must_be_declared(hosts):
    assert "leads to a pooler" in sentence(hosts.worker.run("key", "list", env={"KEEPWELL_DATABASE_POOLER": "none"}))


def test_a_backup_goes_around_the_pooler(hosts, tmp_path):
    assert "the server's own DATABASE_URL" in sentence(hosts.worker.run("backup", tmp_path / "backup"))
    assert not (tmp_path / "backup").exists()

    assert hosts.worker.run("backup", tmp_path / "backup", env=hosts.direct).returncode == 0


def test_pages_work_over_tls_on_either_host(hosts, agent):
    url = ok(agent.post("/portal-links")).url
    assert url.startswith(f"{hosts.origin}/me/open/")
    browser = hosts.client()
    browser.headers["Origin"] = hosts.origin
    person = Person(browser)

    assert person.enter(urlsplit(url).path).headers["Location"] == "/me/"
    person.add("Keeps bees")

    assert len(browser.cookies) >= 2
    assert all(cookie.secure for cookie in browser.cookies.jar)
    pages = [person.get("/me/remembered") for _ in range(4)]
    assert all("Keeps bees" in page.text for page in pages)
    assert pages[0].headers["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains"
    log = (hosts.folder / "keepwell.log").read_text()
    assert all(f"127.0.0.1:{web.port}" in log for web in hosts.webs)
    assert not re.search(f"{agent.account}|/me/", log)


def test_only_the_public_name_over_tls_is_served(hosts, agent):
    plain = over_http(hosts.webs[0].url)

    assert plain.get("/me/").headers["Location"] == f"{hosts.origin}/me/"
    assert plain.get("/readyz").status_code == 200
    assert agent.http.get("/readyz", headers={"Host": "other.example.com"}).status_code == 421
    refused(agent.http.post("/api/v1/commits", content=b" " * (5 * 2**20 + 1)), 413, "too_large")


@pytest.mark.parametrize("how", ["failover", "restore"])
def test_a_forget_holds_when_the_database_goes_back_behind_open_connections(hosts, agent, how):
    bees = agent.save("Keeps bees")
    agent.save("Keeps hens")
    if how == "failover":
        hosts.copy_postgres("standby")
    else:
        hosts.run(program("pg_dump"), "--format=custom", "--file=dump", hosts.direct_url)
    agent.forget(bees.memory)
    agent.save("Keeps goats")
    # A new connection of the worker's or a web host's would catch up, whatever the pooler hides.
    hosts.worker.stop()
    for _ in range(5):
        together(*[agent.list] * 8)

    if how == "failover":
        hosts.fail_over("standby")
    else:
        as_superuser = ["--dbname", hosts.url("postgres", "postgres")]
        hosts.run(program("pg_restore"), "--clean", "--single-transaction", *as_superuser, "dump")

    def answered():
        return (response := agent.get("/memories")).status_code != 503 and ok(response)

    assert [memory.text for memory in wait_until(answered).results] == ["Keeps hens"]
    hosts.worker.start()


def test_no_request_fails_during_a_migration_and_a_rolling_restart(hosts, agent):
    stopping, rounds = threading.Event(), [0, 0, 0]

    def steadily(n):
        own = Agent(hosts.client(), agent.key, agent.namespace, f"{agent.account}-{n}")
        while not stopping.wait(0.05) and rounds[n] < 20_000:
            saved = own.save(f"Note {rounds[n]}")
            assert own.read(saved.memory).text == f"Note {rounds[n]}"
            assert own.recall("note", limit=1)
            rounds[n] += 1

    def carry_on():
        before = rounds.copy()
        wait_until(
            lambda: all(c.done() or now > then + 3 for c, now, then in zip(clients, rounds, before, strict=True))
        )

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(steadily, n) for n in range(3)]
        try:
            carry_on()
            # What a later release's migration would leave: a column and a name that this release does not know.
            sql(hosts.direct_url, "ALTER TABLE memory_memory ADD later integer NOT NULL DEFAULT 0")
            sql(hosts.direct_url, "INSERT INTO django_migrations (app, name, applied) VALUES ('memory', '9999', now())")
            for service in (*hosts.webs, hosts.worker):
                carry_on()
                service.stop()
                service.start()
            carry_on()
        finally:
            stopping.set()

    assert [client.result() for client in clients] == [None] * 3


def test_the_proxy_asks_for_a_retry_when_no_host_is_up(hosts, agent):
    for web in hosts.webs:
        web.stop()

    response = agent.commit("save", "k", text="Keeps bees")

    hosts.webs[0].start()
    refused(response, 503, "unavailable")
    assert response.headers["Retry-After"] == "1"
    assert not agent.save("Keeps bees", key="k").replayed
    hosts.webs[1].start()
