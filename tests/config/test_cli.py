import re
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.core.management import BaseCommand, get_commands, load_command_class

from config.cli import OWN_PACKAGES
from config.embedded.home import Home
from config.embedded.postgres import Postgres
from tests.config.helpers import sentence


def test_help_lists_only_our_commands_and_touches_no_home(idle):
    listed = re.findall(r"^  (\S+)  +\S", idle.run().stdout, re.MULTILINE)

    assert {"serve", "web", "key"} <= set(listed)
    assert "startapp" not in listed
    assert "usage: keepwell key" in idle.run("key", "--help").stdout
    assert re.fullmatch(r"keepwell \d\S+\n", idle.run("--version").stdout)
    assert not idle.home.exists()


def test_a_mistyped_command_gets_a_suggestion(idle):
    assert "did you mean serve?" in sentence(idle.run("srve"))


def argument_names(parser):
    for action in parser._actions:
        yield action.dest
        for each in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from argument_names(each)


def test_no_argument_takes_the_name_of_one_of_djangos():
    """The real command line hands those to Django, which call_command, as the other tests use it, does not."""
    djangos = Counter(argument_names(BaseCommand().create_parser("keepwell", "any")))
    del djangos["help"]
    own = {name: package for name, package in get_commands().items() if package.partition(".")[0] in OWN_PACKAGES}

    for name, package in own.items():
        names = Counter(argument_names(load_command_class(package, name).create_parser("keepwell", name)))
        assert [each for each in djangos if names[each] > 1] == [], name
    assert "policy" in own
    assert "settings" in djangos


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEEPWELL_RATE_LIMIT", "many"),
        ("KEEPWELL_WEB_PROCESSES", "0"),
        ("KEEPWELL_PORT", "70000"),
        ("KEEPWELL_LOG_LEVEL", "loud"),
        ("KEEPWELL_HOME", "/dev/null/home"),
        ("DATABASE_URL", "sqlite:///hunter2"),
        ("DATABASE_URL", "postgres://ada:hunter2@127.0.0.1:port/db"),
    ],
)
def test_a_malformed_setting_is_named(idle, name, value):
    said = sentence(idle.run("serve", env={name: value}))

    assert name in said
    assert "hunter2" not in said


def test_an_unreachable_database_gets_one_sentence_without_its_password(idle):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgres://ada:hunter2@127.0.0.1:{closed.getsockname()[1]}/db"
        said = sentence(idle.run("key", "list", env={"DATABASE_URL": url}))

    assert "Cannot reach the database" in said
    assert "hunter2" not in said


@pytest.mark.long
def test_commands_racing_on_a_new_home_all_work_and_leave_nothing_running(idle):
    barrier = threading.Barrier(3)

    def create(namespace):
        barrier.wait()
        return idle.create_key(namespace)

    with ThreadPoolExecutor(3) as pool:
        keys = set(pool.map(create, ["one", "two", "three"]))

    assert [len(key.split()) for key in keys] == [1, 1, 1]
    assert not Postgres(Home(idle.home)).is_alive()


@pytest.mark.long
def test_an_external_database_needs_no_download_and_no_local_server(idle, empty_database, tmp_path):
    idle.env |= {"DATABASE_URL": empty_database, "KEEPWELL_CACHE": str(tmp_path / "cache")}

    assert idle.create_key("shop")
    assert not (tmp_path / "cache").exists()
    assert not (idle.home / "postgres").exists()


def test_a_role_that_may_not_enable_pgvector_is_told_what_to_ask_for(idle, empty_database):
    with psycopg.connect(empty_database, autocommit=True) as admin:
        admin.execute("CREATE ROLE plain LOGIN")

    done = idle.run("key", "list", env={"DATABASE_URL": empty_database.replace("keepwell@", "plain@")})

    assert "CREATE EXTENSION vector" in sentence(done)


def test_the_secret_key_is_made_once_and_is_private(tmp_path):
    first, other = Home(tmp_path / "first"), Home(tmp_path / "other")

    assert first.secret_key() == first.secret_key() != other.secret_key()
    assert (first.path / "secret.key").stat().st_mode & 0o777 == 0o600
