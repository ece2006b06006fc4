import json
import logging
import uuid
from contextlib import ExitStack

import pytest
from django.conf import settings
from django.db import OperationalError
from django.test import override_settings
from prometheus_client.parser import text_string_to_metric_families

from governance.metrics import sharing
from memory.access.accounts import Address
from memory.api import memories
from memory.base import tallies
from memory.base.logs import ContentFreeFormatter
from memory.job_kinds import REEMBED
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.models import Account, Job
from memory.upkeep import indexing
from tests.governance.console.helpers import sign_in
from tests.support.agents import ok, refused
from tests.support.servers import Service, wait_until

KEY = "the-operators-key"


@pytest.fixture(autouse=True)
def operators_key():
    with override_settings(METRICS_KEY=KEY):
        yield


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO)
    formatter = caplog.handler.formatter
    caplog.handler.setFormatter(ContentFreeFormatter())
    yield lambda: [line for line in map(json.loads, caplog.text.splitlines()) if line["logger"] != "httpx"]
    caplog.handler.setFormatter(formatter)


def scrape(http):
    text = http.get("/metrics", headers={"Authorization": f"Bearer {KEY}"}).raise_for_status().text
    return {
        (sample.name.removeprefix("keepwell_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def growth(http, before):
    return {series: value - before.get(series, 0) for series, value in scrape(http).items()}


def test_only_the_operators_key_reads_the_metrics(http, agent):
    assert scrape(http)
    refused(http.get("/metrics"), 401, "unauthenticated")
    refused(http.get("/metrics", headers={"Authorization": f"Bearer {agent.key}"}), 401, "unauthenticated")
    with override_settings(METRICS_KEY=""):
        for header in ("Bearer", f"Bearer {KEY}"):
            refused(http.get("/metrics", headers={"Authorization": header}), 401, "unauthenticated")


def test_outcomes_replays_and_blocked_resurrections_are_counted(http, agent):
    before = scrape(http)

    saved = agent.save("keeps bees", key="k")
    agent.save("keeps bees", key="k")
    agent.forget(saved.memory)
    agent.save("keeps bees", key="k")
    agent.commit("save", text="keeps bees", trust="automatic")
    ok(agent.post("/erasures", "e", sealed=True))
    agent.commit("save", text="rows")

    grown = growth(http, before)
    assert {series[1:]: n for series, n in grown.items() if series[0] == "commits_total" and n} == {
        ("save", "saved"): 1,
        ("forget", "forgotten"): 1,
        ("save", "value_forgotten"): 1,
        ("save", "partition_erased"): 1,
    }
    assert grown["replays_total", "save"] == 2
    assert [grown["blocked_resurrections_total", by] for by in ("replay", "value_forgotten", "partition_erased")] == [
        1
    ] * 3
    assert grown["http_requests_total", "POST", "/api/v1/commits", "200"] == 4
    assert grown["http_request_seconds_count", "POST", "/api/v1/commits"] == 6
    assert grown["http_request_seconds_sum", "POST", "/api/v1/commits"] > 0


def test_no_caller_can_add_a_series(http, agent):
    def roam():
        word = uuid.uuid4().hex
        agent.get(f"/memories/{uuid.uuid4()}")
        http.request(f"X{word}", f"/{word}")
        http.get(f"/mem0/{word}")
        return set(scrape(http))

    roam()
    assert roam() == roam()


def test_the_backlog_and_dead_jobs_are_read_from_the_database_and_a_jobs_lines_name_it(http, agent, log, monkeypatch):
    agent.save("keeps bees")
    before = scrape(http)
    id = enqueue(REEMBED, Account.objects.get(id=Address.named(agent.namespace, "ada").ref), waking=False)
    assert growth(http, before)["jobs_backlog", "maintenance"] == 1

    monkeypatch.setattr(indexing, "embed_owed", lambda work: int(agent.account))
    with override_settings(JOB_ATTEMPTS=1):
        drain(id=id)

    grown = growth(http, before)
    Job.objects.filter(id=id).delete()
    assert (grown["jobs_backlog", "maintenance"], grown["jobs_dead", "maintenance"]) == (0, 1)
    assert [(line["job_id"], line["job"]) for line in log() if "job" in line] == [(str(id), "reembed")]


def test_counts_outlast_a_database_that_is_away(http, monkeypatch):
    def away(*_):
        raise OperationalError

    before = scrape(http)
    tallies.count("replays", "save")
    with monkeypatch.context() as patch:
        patch.setattr(sharing.sql, "query", away)
        sharing.share()

    assert growth(http, before)["replays_total", "save"] == 1


@pytest.mark.long
def test_any_process_reports_what_all_have_counted(installation):
    env = {"KEEPWELL_METRICS_KEY": KEY, "KEEPWELL_METRICS_SECONDS": "0.2"}
    agent = installation.agent()
    tallies.take()
    with ExitStack() as running:
        whole = running.enter_context(Service(installation.home.path, env, database_url=installation.database_url))
        slow = env | {"KEEPWELL_METRICS_SECONDS": "3600", "KEEPWELL_LOG_LEVEL": "INFO"}
        web = running.enter_context(
            Service(settings.HOME.path, slow, database_url=installation.database_url, role="web")
        )
        first, second = agent.through(whole), agent.through(web)
        first.save("keeps bees")
        second.save_all(["rows", "sings"])

        for asked in (second, first):
            wait_until(lambda http=asked.http: scrape(http).get(("commits_total", "save", "saved")) == 3)
        wait_until(lambda: scrape(second.http).get(("job_attempts_total", "catch_up")))
        id = second.commit("save", text="paints").headers["X-Request-ID"]
        web.stop()
        assert scrape(first.http)["commits_total", "save", "saved"] == 4

    plain = [line for line in web.log.splitlines() if not line.startswith("{")]
    assert plain == [f"Keepwell is ready at {web.url}"]
    assert [json.loads(line)["route"] for line in web.log.splitlines() if id in line] == ["/api/v1/commits"]


@pytest.mark.parametrize(
    ("given", "kept"), [(str(uuid.UUID(int=7)), True), ("a1" * 16, True), ("ada@example.com", False), ("a" * 99, False)]
)
def test_a_requests_own_id_is_kept_only_if_it_is_harmless(http, given, kept):
    assert (http.get("/healthz", headers={"X-Request-ID": given}).headers["X-Request-ID"] == given) == kept


def test_a_failure_is_logged_under_its_requests_id_without_what_was_sent(agent, log, monkeypatch):
    monkeypatch.setattr(memories, "held_memory", lambda caller, account, id: int(account))
    word = uuid.uuid4().hex[:8] + "word"

    response = agent.on(word).get(f"/memories/{uuid.uuid4()}")
    agent.http.post(f"/console/join/{word}")
    sign_in(word, "not the password")

    failure, answered = (line for line in log() if line.get("request_id") == response.headers["X-Request-ID"])
    assert (failure["level"], failure["exception"].splitlines()[-1]) == ("ERROR", "ValueError")
    assert (answered["route"], answered["status"]) == ("/api/v1/memories/<uuid:id>", 500)
    assert any(line["logger"].startswith("axes") for line in log())
    assert word not in str(log())
