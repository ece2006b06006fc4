import asyncio
import json
import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest
import time_machine
from keepwell_client import (
    AsyncKeepwell,
    Conflict,
    Invalid,
    NotFound,
    OutcomeUnknown,
    PartitionErased,
    RateLimited,
    Unavailable,
    ValueForgotten,
)
from keepwell_client.wire import BlockingWire

from tests.client.proxy import answer, cut, lose
from tests.support.servers import free_port


def problem(status, code, **headers):
    return answer(status, {"status": status, "code": code, "detail": "As scripted."}, **headers)


def texts(kw):
    return [memory.text for memory in kw.list_memories("ada")]


def unknown(write, *arguments, **fields):
    with pytest.raises(OutcomeUnknown) as raised:
        write(*arguments, **fields)
    return raised.value


@pytest.fixture
def pauses(monkeypatch):
    asked = []

    async def sleep(self, seconds):
        asked.append(seconds)

    monkeypatch.setattr(BlockingWire, "sleep", sleep)
    return asked


def test_retries_back_off_and_keep_their_key_and_time(kw, connect, proxy, pauses):
    proxy.on("/commits", lose, cut, answer(502))

    receipt = connect(proxy.url).save("ada", "Saw a swarm", kind="episode")

    assert (receipt.replayed, texts(kw)) == (True, ["Saw a swarm"])
    assert len({(sent.headers["Idempotency-Key"], sent.body) for sent in proxy.sent("/commits")}) == 1
    assert (len(pauses), sorted(pauses)) == (3, pauses)


def test_retry_after_is_honoured_unless_it_is_too_long(connect, proxy, pauses):
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=25), usegmt=True)
    proxy.on("/recall", *(problem(429, "rate_limited", **{"Retry-After": wait}) for wait in ("7", later, "600")))

    with pytest.raises(RateLimited) as raised:
        connect(proxy.url).recall("ada", "bees")

    assert (pauses, raised.value.retry_after) == ([7, pytest.approx(20, abs=6)], 600)


@pytest.mark.parametrize("fault", [cut, lose, answer(500), problem(503, "unavailable"), answer(200, {"ok": True})])
def test_a_write_without_an_answer_is_unknown_until_reconciled(kw, flaky, proxy, fault):
    proxy.on("/commits", fault)

    doubt = unknown(flaky.save, "ada", "Saw a swarm", kind="episode")

    assert len(texts(kw)) == (fault is cut)
    assert doubt.reconcile().replayed == (fault is cut)
    assert (kw.get_receipt("ada", doubt.key).outcome, texts(kw)) == ("saved", ["Saw a swarm"])


def test_a_write_that_times_out_is_unknown(kw, connect, proxy):
    committed, given_up = threading.Event(), threading.Event()
    client = connect(proxy.url, retries=0, timeout=1)

    def hold(forward):
        forward()
        committed.set()
        given_up.wait()

    proxy.on("/commits", hold)

    doubt = unknown(client.save, "ada", "Keeps bees")

    given_up.set(), committed.wait()
    assert kw.get_receipt("ada", doubt.key).outcome == "saved"


@pytest.mark.parametrize(
    "refusal", [problem(401, "unauthenticated"), problem(403, "forbidden"), problem(429, "rate_limited"), answer(404)]
)
def test_a_refusal_says_nothing_about_an_earlier_attempt(connect, proxy, pauses, refusal):
    proxy.on("/commits", cut, refusal)

    doubt = unknown(connect(proxy.url, retries=1).save, "ada", "Keeps bees")

    assert doubt.reconcile().replayed


def test_a_conflict_settles_it(kw, flaky, proxy):
    saved = kw.save("ada", "Lives in Berlin")
    proxy.on("/commits", lose)
    doubt = unknown(flaky.replace, "ada", saved.memory, 1, "Lives in Rome")
    kw.replace("ada", saved.memory, 1, "Lives in Lisbon")

    with pytest.raises(Conflict) as raised:
        doubt.reconcile()

    assert raised.value.receipt.current.revision == 2


def test_a_write_that_never_left_and_a_failed_read_are_unavailable(connect, flaky, proxy):
    nowhere = connect(f"http://127.0.0.1:{free_port()}", retries=0)
    proxy.on("/memories", cut)
    for call in (lambda: nowhere.save("ada", "Bees"), lambda: nowhere.erase("ada", sealed=True), lambda: texts(flaky)):
        with pytest.raises(Unavailable):
            call()


def test_a_batch_is_reconciled_whole(kw, flaky, proxy):
    proxy.on("/batch", cut)
    commits = [{"action": "save", "text": text, "kind": "episode"} for text in ("One", "", "Two")]

    doubt = unknown(flaky.commit_batch, "ada", commits)

    one, refused, two = doubt.reconcile()
    assert (doubt.keys[::2], type(refused), texts(kw)) == ([one.key, two.key], Invalid, ["One", "Two"])


def test_the_asynchronous_client_reconciles_too(agent, proxy):
    async def save():
        async with httpx.AsyncClient(trust_env=False) as http:
            with pytest.raises(OutcomeUnknown) as raised:
                await AsyncKeepwell(proxy.url, agent.key, retries=1, http=http).save("ada", "Keeps bees")
            return await raised.value.reconcile()

    proxy.on("/commits", cut, cut)

    assert asyncio.run(save()).replayed


@pytest.mark.parametrize("skew", [-3600, pytest.param(-0.4, marks=pytest.mark.long), 3600])
def test_a_wrong_clock_neither_blocks_a_new_save_nor_lets_a_late_one_undo_a_forget(connect, proxy, skew):
    with time_machine.travel(time.time() + skew):
        kw, late = connect(), connect(proxy.url, retries=0)
        proxy.on("/commits", lose, lose)
        before_forget, before_erasure = unknown(late.save, "ada", "Keeps bees"), unknown(late.save, "ada", "Has hens")

        kw.forget("ada", kw.save("ada", "Keeps bees").memory)
        kw.forget("ada", kw.save("ada", "Keeps bees").memory)
        # A client that knows nothing of the forget, or of the service's clock.
        assert connect().save("ada", "Keeps bees").outcome == "saved"
        with pytest.raises(ValueForgotten):
            before_forget.reconcile()

        kw.erase("ada", sealed=False)
        with connect().turn("ada", required=True):
            connect().save("ada", "Likes jazz")
        with pytest.raises(PartitionErased):
            before_erasure.reconcile()
        assert texts(kw) == ["Likes jazz"]


def test_lists_page_by_themselves(kw, flaky, proxy):
    kw.commit_batch("ada", [{"action": "save", "text": f"Note {n}"} for n in range(7)])

    listed = flaky.list_memories("ada", page_size=3)

    assert (next(listed).text, len(proxy.sent("/memories"))) == ("Note 0", 1)
    assert ([memory.text for memory in listed], len(proxy.sent("/memories"))) == ([f"Note {n}" for n in range(1, 7)], 3)


def test_fields_of_a_later_release_are_kept_and_break_nothing(flaky, proxy):
    def extended(forward):
        return httpx.Response(200, json=json.loads(forward().content, object_hook=lambda fields: fields | {"new": 1}))

    proxy.on("/commits", extended)

    receipt = flaky.save("ada", "Keeps bees")

    assert (receipt.current.status, receipt.raw["new"], receipt.committed_at.tzinfo) == ("active", 1, UTC)


def test_names_and_keys_stay_text(kw):
    account, key = "a&b=c #/é+", ' "key" \\ '
    saved = kw.save(account, "養蜂家", key=key)

    assert (saved.key, kw.get_receipt(account, key).memory) == (key, saved.memory)
    with pytest.raises(NotFound):
        kw.get_receipt("a", key)
    with pytest.raises(ValueError, match="UUID"):
        kw.get_memory(account, "../export")
    with pytest.raises(ValueError, match="printable"):
        kw.save(account, "Bees", key="a\r\nb")
    with pytest.raises(ValueError, match="time zone"):
        kw.save(account, "Bees", valid_until=datetime(2030, 1, 1))  # noqa: DTZ001


def test_an_export_that_was_cut_short_is_an_error(flaky, proxy):
    proxy.on("/export", lambda forward: httpx.Response(200, content=forward().content[:-20]))

    with pytest.raises(Unavailable):
        flaky.export("ada")


def test_a_key_from_an_unset_variable_is_named_as_the_fault():
    with pytest.raises(ValueError, match="key: must be an API key"):
        AsyncKeepwell("http://keepwell.invalid", None)
