"""Real processes of release 0.1.0 beside this one's, through the whole upgrade to format 2."""

import json
import os
from dataclasses import replace

import psycopg
import pytest

from config.embedded.postgres import program
from tests.support.agents import Agent, ok, over_http, refused
from tests.support.first_release import first_release, is_in_the_history
from tests.support.runs import set_policy
from tests.support.servers import Service, fresh_database, wait_until

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not is_in_the_history(), reason="this clone lacks the history: run `git fetch --unshallow`"),
]
MANY = 3000
FORMATS = """
    SELECT get_byte(ciphertext, 0) FROM memory_revision
    UNION SELECT CASE WHEN ciphertext IS NULL THEN 1 ELSE get_byte(ciphertext, 0) END FROM memory_vector"""


@pytest.fixture
def url(server_url):
    with fresh_database(server_url) as url:
        yield url


def said(service, *arguments):
    done = service.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def query(url, statement):
    with psycopg.connect(url, application_name="test") as direct:
        return {value for (value,) in direct.execute(statement)}


def test_both_releases_serve_until_the_gate_and_then_every_row_is_rewritten(url, tmp_path):
    env = {
        "PATH": f"{program('pg_dump').parent}{os.pathsep}{os.environ['PATH']}",
        "KEEPWELL_JOB_LEASE_SECONDS": "3",
        "KEEPWELL_RATE_LIMIT": "0",
    }
    old = Service(tmp_path / "home", env, database_url=url, role="web", **first_release())
    new = Service(tmp_path / "home", env, database_url=url, role="web")
    worker = Service(tmp_path / "home", env, database_url=url)
    with old:
        before = Agent(over_http(old.url), old.create_key("app", "read,write,govern"), "app")
        bees, hens = before.save("keeps bees"), before.save("keeps hens")
        for start in range(0, MANY, 100):
            before.on("many").save_all([f"Note number {n}" for n in range(start, start + 100)])
        said(old, "backup", tmp_path / "old.backup")
        new.start()
        try:
            after = before.through(new)
            set_policy(after, vectors="encrypted")
            oboe = after.save("plays the oboe")
            before.on("bob").replace(after.on("bob").save("plays chess"), "plays go")
            before.forget(hens.memory, key="hens")
            assert before.recall("an instrument", mode="vector")[0] == "plays the oboe"
            assert after.on("bob").list() == ["plays go"]
            assert "older release seems to be running" in new.run("finish-upgrade").stderr
            assert query(url, FORMATS) == {1}
        except BaseException:
            new.stop()
            raise
    try:
        said(new, "finish-upgrade")
        with worker:
            wait_until(lambda: query(url, FORMATS) == {1, 2} or None)
            wait_until(lambda: query(url, "SELECT 1 FROM memory_job WHERE (checkpoint ->> 'rows')::int >= 400"))
            worker.kill()
        progress = json.loads(new.run("status", "--json").stdout)["rewriting"]
        assert (progress["accounts_left"] >= 1, progress["rows_done_in_those"] >= 400) == (True, True)
        assert after.on("many").recall("Note number 2345")[0] == "Note number 2345"
        with worker:
            wait_until(lambda: "every account is done" in new.run("status").stdout, 300)
        assert query(url, FORMATS) == {2}
        assert len(ok(after.on("many").get("/export")).records) > 2 * MANY
        assert after.recall("an instrument", mode="vector")[0] == after.read(oboe.memory).text
        after.forget(bees.memory, key="bees")
        found = [ok(after.get("/certificates", key=key)) for key in ("hens", "bees")]
        assert [(each.in_format_1_backups, each["keys"].destroyed) for each in found] == [(True, 0), (True, 1)]
        said(new, "backup", tmp_path / "new.backup")
    finally:
        new.stop()

    said(new, "restore", tmp_path / "old.backup", "--yes")
    with new:
        assert (after.list(), after.on("many").recall("Note number 17")[0]) == ([], "Note number 17")
    said(new, "restore", tmp_path / "new.backup", "--yes")
    said(new, "give-up-format-1", tmp_path / "new.backup", "--yes")
    assert "given up" in new.run("restore", tmp_path / "old.backup", "--yes").stderr
    with new:
        assert after.list() == ["plays the oboe"]
        assert ok(after.get("/certificates", key="bees")).in_format_1_backups is False
        refused(after.commit("save", text="keeps bees", trust="automatic"), 409, "value_forgotten")
    # Started by mistake, it must write nothing under a key that it has misread.
    with old:
        refused(replace(before, http=over_http(old.url)).commit("save", text="rows"), 503, "unavailable")
