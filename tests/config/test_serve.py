import json
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import psycopg
import pytest

from config.embedded.home import Home
from config.embedded.postgres import Postgres
from tests.config.helpers import descendants, file_server, is_running, recall, save, sentence
from tests.support.installation import migrated_database
from tests.support.servers import Service, free_port, wait_until


@pytest.fixture(scope="module")
def first_started(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("a home")) as service:
        service.welcome = service.log
        service.key = re.search(r"Bearer ([^']+)", service.welcome)[1]
        yield service


@pytest.fixture
def service(first_started):
    """Started again only if an earlier test stopped it."""
    return first_started if first_started.process.poll() is None else first_started.start()


def web_processes(service):
    pids = descendants(service.process.pid)
    return [
        pid for pid in pids if is_running(pid) and b"config.serving.web" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_first_start_prints_a_curl_line_that_works(service):
    line = re.search(r"curl .*", service.welcome)[0]

    answer = subprocess.run(line, shell=True, capture_output=True, env={"PATH": os.environ["PATH"]}, check=True)

    assert json.loads(answer.stdout)["outcome"] == "saved"
    assert f"{service.url}/api/v1/docs" in service.welcome


def test_a_second_serve_on_one_home_is_refused(service):
    assert "already serving" in sentence(service.run("serve", "--port", free_port()))
    assert service.is_ready()


def test_another_home_cannot_share_the_port(service, idle):
    assert f"Port {service.port} is in use" in sentence(idle.run("serve", "--port", service.port))


def test_a_killed_web_server_is_replaced_with_its_workers(service):
    before = web_processes(service)

    os.kill(before[0], signal.SIGKILL)

    wait_until(lambda: not any(map(is_running, before)))
    wait_until(service.is_ready)


def test_a_killed_database_is_started_again(service):
    save(service, service.key, "Plays the oboe")
    server = Postgres(Home(service.home))
    before = [server.pid(), *descendants(server.pid())]

    os.kill(before[0], signal.SIGKILL)

    wait_until(lambda: not any(map(is_running, before)))
    wait_until(service.is_ready)
    assert recall(service, service.key, "oboe")[0] == "Plays the oboe"


@pytest.mark.long
def test_a_start_follows_a_kill_and_sigterm_then_stops_everything(service):
    save(service, service.key, "Grows quinces")
    service.kill()

    service.start()

    assert "Bearer" not in service.log
    assert recall(service, service.key, "quinces")[0] == "Grows quinces"
    processes = [*descendants(service.process.pid), Postgres(Home(service.home)).pid()]
    service.process.terminate()
    assert service.process.wait(60) == 0
    wait_until(lambda: not any(map(is_running, processes)), seconds=10)


def test_a_busy_port_is_found_before_any_slow_work(idle, tmp_path):
    with socket.create_server(("127.0.0.1", idle.port)):
        done = idle.run("serve", env={"KEEPWELL_CACHE": str(tmp_path / "cache")})

    assert f"Port {idle.port} is in use" in sentence(done)
    assert not (tmp_path / "cache").exists()


def test_a_failed_download_ends_in_one_sentence(idle, tmp_path):
    with file_server(tmp_path) as url:
        done = idle.run("serve", env={"KEEPWELL_CACHE": str(tmp_path / "cache"), "KEEPWELL_CONDA_MIRROR": url})

    said = [line for line in done.stderr.splitlines() if line.strip() and not line.startswith("Installing")]
    assert (done.returncode, len(said)) == (1, 1), done.stderr
    assert said[0].startswith("Could not download postgresql")


def test_a_database_without_pgvector_gets_one_sentence(idle, empty_database):
    with psycopg.connect(empty_database, autocommit=True) as admin:
        name = admin.info.dbname
        admin.execute(f"ALTER DATABASE {name} SET extension_control_path = '/nonexistent'")

    assert "has no pgvector" in sentence(idle.run("serve", env={"DATABASE_URL": empty_database}))


def test_a_wrong_vault_gets_one_sentence(idle, database_url):
    assert "vault" in sentence(idle.run("serve", env={"DATABASE_URL": database_url}))


@pytest.mark.long
def test_the_web_role_serves_alone_and_prints_no_key(database_url, server_url, tmp_path):
    with migrated_database(server_url) as url, Service(tmp_path, database_url=url, role="web") as web:
        save(web, web.create_key("shop"), "Keeps bees")

    assert "Bearer" not in web.log
    assert not (tmp_path / "postgres").exists()
