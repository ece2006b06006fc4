"""A broker over TLS: a real Valkey behind a front that hears all that is sent. For AMQP, the front alone."""

import subprocess
import sys
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

import pytest
import trustme

from config.embedded.home import Home
from config.serving.valkey import Valkey
from integrations.queue import brokers
from integrations.queue.tls import check_settings
from memory.base.errors import SetupError
from operations.drill import broker as drill
from operations.drill.checks import Failed
from tests.config.helpers import sentence
from tests.support.fronts import Front, presenting
from tests.support.queues import Sender, client_of, consuming
from tests.support.servers import wait_until

PASSWORD = "hunter2"
AUTHORITY = trustme.CA()
RIGHT = AUTHORITY.issue_cert("localhost")
WRONG = {
    "another name": AUTHORITY.issue_cert("other.test"),
    "unable to get local issuer": trustme.CA().issue_cert("localhost"),
    "expired": AUTHORITY.issue_cert("localhost", not_after=datetime(2020, 1, 1, tzinfo=UTC)),
}
WAKE_TWICE = "from memory.jobs.waking import wake; wake('default'); input(); wake('urgent'); input()"

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def valkey(tmp_path_factory):
    server = Valkey(Home(tmp_path_factory.mktemp("broker")))
    server.start()
    with client_of(server.home) as client:
        client.acl_setuser("app", True, passwords=[f"+{PASSWORD}"], keys=["*"], channels=["*"], commands=["+@all"])
    yield server.home
    server.stop()


@pytest.fixture
def authority(tmp_path):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "authority.pem")
    return str(tmp_path / "authority.pem")


@pytest.fixture
def serve(valkey, settings, authority):
    """Starts a broker with that certificate, and points the settings at it."""

    def start(certificate, scheme="rediss", query=""):
        upstream = None if scheme.startswith("amqp") else valkey.broker_socket
        front = running.enter_context(Front(upstream, presenting(certificate)))
        settings.BROKER_URL = f"{scheme}://app:{PASSWORD}@localhost:{front.port}/0{query}"
        settings.BROKER_CA_FILE = authority
        front.env = {"KEEPWELL_BROKER_URL": settings.BROKER_URL, "KEEPWELL_BROKER_CA_FILE": authority}
        return front

    with ExitStack() as running:
        yield start


def is_spoken_to(front):
    with brokers.connect() as broker, suppress(*broker.connection_errors):
        broker.ensure_connection(max_retries=0, reraise_as_library_errors=False)
    return bool(front.heard)


@pytest.mark.parametrize("scheme", ["rediss", "amqps"])
def test_only_a_broker_with_the_right_certificate_is_told_anything(serve, scheme):
    assert is_spoken_to(serve(RIGHT, scheme))

    for cause, certificate in WRONG.items():
        front = serve(certificate, scheme)
        assert not is_spoken_to(front)
        with pytest.raises(Failed, match=cause), drill._connection():
            pass
        assert not front.heard


@pytest.mark.parametrize("scheme", ["rediss", "amqps"])
def test_a_private_authority_is_not_trusted_until_it_is_named(serve, settings, authority, scheme):
    front = serve(RIGHT, scheme)
    settings.BROKER_CA_FILE = ""
    assert not is_spoken_to(front)

    settings.BROKER_URL += f"?ssl_ca_certs={authority}"
    assert is_spoken_to(front)


@pytest.mark.parametrize("scheme", ["rediss", "amqps", "redis"])
def test_the_url_relaxes_only_what_it_names(serve, scheme):
    misnamed, stranger, _ = WRONG.values()

    assert is_spoken_to(serve(stranger, scheme, "?ssl_cert_reqs=none"))
    assert is_spoken_to(serve(misnamed, scheme, "?ssl_check_hostname=false"))
    assert not is_spoken_to(serve(stranger, scheme, "?ssl_check_hostname=false"))
    assert is_spoken_to(serve(RIGHT, scheme, "?ssl_cert_reqs=CERT_REQUIRED"))
    assert not is_spoken_to(serve(misnamed, scheme, "?ssl_cert_reqs=required"))


def test_a_fallback_broker_is_checked_against_its_own_name(serve, settings):
    fallback = serve(AUTHORITY.issue_cert("127.0.0.1"), "amqps")
    serve(RIGHT, "amqps")
    settings.BROKER_URL += f";amqps://app:{PASSWORD}@127.0.0.1:{fallback.port}/0"

    with brokers.connect() as broker, suppress(OSError):
        broker.maybe_switch_next()
        broker.ensure_connection(max_retries=0, reraise_as_library_errors=False)

    assert fallback.heard


def test_waking_names_the_cause_of_a_refusal_and_works_once_it_is_mended(serve, idle, valkey, tmp_path):
    front = serve(WRONG["another name"])
    env = idle.env | front.env | {"DJANGO_SETTINGS_MODULE": "config.settings"}
    log = tmp_path / "log"

    with (
        log.open("w") as errors,
        subprocess.Popen([sys.executable, "-c", WAKE_TWICE], env=env, stdin=subprocess.PIPE, stderr=errors) as process,
        client_of(valkey) as client,
    ):
        wait_until(lambda: front.heard or "another name" in log.read_text())
        assert not front.heard

        front.tls = presenting(RIGHT)
        process.stdin.write(b"\n")
        process.stdin.flush()
        wait_until(lambda: client.delete("keepwell.urgent"))
        process.communicate(b"\n")


def test_a_worker_and_a_consumer_keep_the_password_until_the_certificate_is_right(serve, new_replica, agent, valkey):
    front = serve(WRONG["expired"])
    worker = new_replica(
        front.env | {"KEEPWELL_BROKER_URL": front.env["KEEPWELL_BROKER_URL"].replace("redis", "valkey")}
    )
    worker.role = "worker"

    with worker, consuming(worker) as consumer, client_of(valkey) as client:
        wait_until(lambda: front.heard or ("has expired" in worker.log and "has expired" in consumer.log()))
        assert not front.heard
        assert PASSWORD not in worker.log + consumer.log()

        front.tls = presenting(RIGHT)
        sender = Sender(client, agent)
        sender.ask(sender.commit("save", text="keeps bees"))
        wait_until(lambda: b"BRPOP" in front.heard)

    assert PASSWORD.encode() in front.heard
    assert agent.list() == ["keeps bees"]


@pytest.mark.parametrize(
    ("url", "file", "said"),
    [
        ("rediss://localhost:1", "missing.pem", "KEEPWELL_BROKER_CA_FILE .*No such file"),
        ("amqps://localhost:1", __file__, "KEEPWELL_BROKER_CA_FILE .*PEM"),
        ("redis://localhost:1", __file__, "KEEPWELL_BROKER_CA_FILE is set.*rediss://"),
        ("rediss://localhost:1?ssl_ca_certs=missing.pem", "", "ssl_ca_certs in KEEPWELL_BROKER_URL"),
        ("rediss://localhost:1?ssl_cert_reqs=maybe", "", "ssl_cert_reqs .* must be"),
    ],
)
def test_settings_for_tls_that_cannot_work_are_refused(settings, url, file, said):
    settings.BROKER_URL, settings.BROKER_CA_FILE = url, file

    with pytest.raises(SetupError, match=said):
        check_settings()


def test_a_missing_authority_stops_the_start_with_one_sentence(serve, idle):
    env = serve(RIGHT).env | {"KEEPWELL_BROKER_CA_FILE": "missing.pem"}

    assert "KEEPWELL_BROKER_CA_FILE" in sentence(idle.run("worker", env=env))
