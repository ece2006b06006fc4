"""kill -9 at each change of a job's state and at each step of an erasure.

A trigger makes the change wait for a lock that the test holds. Several accounts wait at once, each at its own point,
so that one kill serves them all.
"""

import itertools
from collections import Counter
from contextlib import suppress

import httpx
import psycopg
import pytest

from tests.support.agents import ok, refused
from tests.support.servers import wait_until
from tests.support.stack import is_indexed, stack_at
from tests.support.threads import in_thread

# The event, the table, and which of its rows.
POINTS = {
    "queued": ("INSERT", "memory_job", "NEW.account_id = {}"),
    "claimed": ("UPDATE", "memory_job", "NEW.account_id = {} AND OLD.state = 'queued' AND NEW.state = 'running'"),
    "requeued": ("UPDATE", "memory_job", "NEW.account_id = {} AND OLD.state = 'running' AND NEW.state = 'queued'"),
    "result": ("INSERT", "memory_vector", "NEW.account_id = {}"),
    "done": ("UPDATE", "memory_job", "NEW.account_id = {} AND NEW.state = 'done'"),
    "fence": ("INSERT", "governance_erasure", "NEW.account_ref = {}"),
    "keys": ("UPDATE", "governance_erasure", "NEW.account_ref = {} AND NEW.removed ? 'account keys'"),
    "dependencies": ("DELETE", "memory_dependency", "OLD.account_id = {}"),
    "revisions": ("DELETE", "memory_revision", "OLD.account_id = {}"),
    "vectors": ("DELETE", "memory_vector", "OLD.account_id = {}"),
    "memories": ("DELETE", "memory_memory", "OLD.account_id = {}"),
    "receipts": ("UPDATE", "memory_receipt", "OLD.account_id = {}"),
    "tombstones": ("DELETE", "memory_tombstone", "OLD.account_id = {}"),
    "report": ("UPDATE", "governance_erasure", "NEW.account_ref = {} AND NEW.status = 'verified'"),
}
WHILE_THE_EMBEDDER_IS_DOWN = {"queued", "claimed", "requeued"}
# A worker runs two erasures at a time, and a fence goes up in the web process.
ROUNDS = {
    "first": (["queued", "claimed"], ["fence", "keys", "dependencies"]),
    "second": (["requeued"], ["revisions", "vectors"]),
    "third": (["result"], ["memories", "receipts"]),
    "fourth": (["done"], ["tombstones", "report"]),
}
TRIGGERS = {
    "before": "TRIGGER {name} BEFORE {event} ON {table}",
    "during": "TRIGGER {name} AFTER {event} ON {table}",
    # The commit has been sent, and its answer has not.
    "after": "CONSTRAINT TRIGGER {name} AFTER {event} ON {table} INITIALLY DEFERRED",
}
PAUSE = """
    CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN PERFORM pg_advisory_xact_lock_shared(TG_ARGV[0]::bigint); RETURN coalesce(NEW, OLD); END $$"""
WAITING = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND objid = %s"
IN_CI = [("worker", "during", "fourth"), ("database", "during", "first")]
# The supervisor waits twice as long after each death.
KILLS_FOR_ONE_START = 4

numbers = itertools.count(1)
kills = Counter()


class Scene:
    """One account, whose work will stop at one point."""

    def __init__(self, stack, point):
        self.stack, self.point, self.number = stack, point, next(numbers)
        self.agent = stack.new_agent()
        self.first = self.agent.save("keeps bees")
        self.ref = self.first.account_ref

    def arm(self, holder, moment):
        event, table, rows = POINTS[self.point]
        trigger = TRIGGERS[moment].format(name=f"pause_{self.number}", event=event, table=table)
        holder.execute("SELECT pg_advisory_lock(%s)", [self.number])
        when = rows.format(f"'{self.ref}'")
        holder.execute(f"CREATE {trigger} FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION pause({self.number})")

    def start(self):
        self.sent = in_thread(self.request)

    def answer(self):
        """Sends the request again, as a caller that heard nothing would."""
        self.sent.exception(120)

        def answered():
            with suppress(httpx.TransportError):
                response = self.request()
                return response.status_code == 200 and ok(response)

        return wait_until(answered)

    def count(self, table, column="account_id"):
        return self.stack.sql(f"SELECT count(*) FROM {table} WHERE {column} = %s", self.ref)[0][0]


class OwedVector(Scene):
    def request(self):
        return self.agent.commit("save", key="late", text="plays the oboe")

    def check(self):
        self.answer()
        unfinished = "SELECT 1 FROM memory_job WHERE account_id = %s AND state NOT IN ('done', 'cancelled')"
        wait_until(lambda: not self.stack.sql(unfinished, self.ref))
        assert is_indexed(self.agent)
        assert self.agent.recall("woodwind instrument", mode="vector") == ["plays the oboe", "keeps bees"]
        assert [self.count(f"memory_{table}") for table in ("memory", "vector", "receipt")] == [2, 2, 2]


class Erasing(Scene):
    def __init__(self, stack, point, by):
        super().__init__(stack, point)
        self.agent.save("sells honey", depends_on=[{"memory": self.first.memory, "revision": 1}])
        self.agent.forget(self.agent.save("has a cat").memory)
        if by == "worker":
            stack.sql("UPDATE memory_account SET size = 100000 WHERE id = %s", self.ref)

    def request(self):
        return self.agent.post("/erasures", "erase", sealed=False)

    def check_fenced(self):
        if self.point != "fence":
            refused(self.agent.commit("save", text="too late"), 410, "partition_erased")
            assert self.agent.list() == []

    def check(self):
        report = self.answer()
        assert report.status == "verified"
        removed = {store.name: store.removed for store in report.stores if store.removed}
        assert removed == {
            "account keys": 1,
            "account name": 1,
            "dependencies": 1,
            "revisions": 2,
            "vectors": 2,
            "memories": 3,
            "receipts": 4,
            "tombstones": 2,
            "retired leaves": 1,
        }
        assert [self.count(f"memory_{table}") for table in ("memory", "revision", "vector")] == [0, 0, 0]
        assert self.count("governance_erasure", "account_ref") == 1
        assert not list(self.stack.home.vault.rglob(f"{self.ref.replace('-', '')}.1*"))
        self.agent.save("starts again")
        assert self.agent.list() == ["starts again"]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with stack_at(tmp_path_factory.mktemp("kills"), {"KEEPWELL_WEB_THREADS": "12"}) as stack:
        yield stack


@pytest.mark.parametrize(
    ("victim", "moment", "round"),
    [
        pytest.param(*case, marks=[] if case in IN_CI else [pytest.mark.long])
        for case in itertools.product(["worker", "web", "database", "broker"], TRIGGERS, ROUNDS)
    ],
)
def test_a_kill_loses_nothing_and_doubles_nothing(stack, victim, moment, round):
    if kills[victim] == KILLS_FOR_ONE_START:
        kills.clear()
        stack.service.stop()
        stack.service.start()
    kills[victim] += 1
    stack.embedder.mode = "working"
    neighbour = stack.new_agent()
    neighbour.save("grows quinces")
    jobs = [OwedVector(stack, point) for point in ROUNDS[round][0]]
    # The worker's go first: with its threads taken, it cannot snatch one that the web process is to run.
    erasures = [Erasing(stack, point, by) for by in ("worker", "web") for point in ROUNDS[round][1]]
    scenes = [*jobs, *erasures]

    with stack.connect() as holder:

        def waiting(scene):
            return wait_until(lambda: holder.execute(WAITING, [scene.number]).fetchall())[0][0]

        holder.execute("DROP FUNCTION IF EXISTS pause CASCADE")
        holder.execute(PAUSE)
        for scene in scenes:
            scene.arm(holder, moment)
        stack.embedder.mode = "failing"
        for job in jobs:
            job.start()
            waiting(job) if job.point in WHILE_THE_EMBEDDER_IS_DOWN else ok(job.sent.result(60))
        stack.embedder.mode = "working"
        for erasure in erasures:
            erasure.start()
            waiting(erasure)
        backends = [waiting(scene) for scene in scenes]
        for erasure in erasures:
            erasure.check_fenced()

        stack.kill(victim)

        if victim in ("worker", "broker"):
            for erasure in erasures:
                erasure.check_fenced()
        if moment == "before":
            # PostgreSQL would finish a statement whose client has died. This one never gets to run.
            with suppress(psycopg.OperationalError):
                holder.execute("SELECT pg_terminate_backend(pid) FROM unnest(%s::int[]) pid", [backends])

    for scene in scenes:
        scene.check()
    assert neighbour.list() == ["grows quinces"]
