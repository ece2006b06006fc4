"""A PostgreSQL that someone else runs: no superuser, pgvector in a schema of its own, and a proxy in front."""

import os
import re
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from config.embedded.postgres import program
from memory.base.errors import SetupError
from tests.config.helpers import sentence
from tests.support.fronts import Front
from tests.support.hosts import filled_in
from tests.support.installation import command
from tests.support.servers import url_of

pytestmark = pytest.mark.long


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as session:
        cursor = session.execute(statement)
        return cursor.fetchall() if cursor.description else None


def as_role(url, role):
    return url.replace("keepwell@", f"{role}@")


@pytest.fixture
def role(server_url):
    name = f"role_{uuid.uuid4().hex}"
    sql(server_url, f"CREATE ROLE {name} LOGIN CREATEDB CREATEROLE")
    return name


@pytest.fixture
def set_up(server_url, role):
    """Runs the script as an admin who is no superuser. The tests' server has a `keepwell` already."""

    def run(password="secret"):
        psql = [program("psql"), "--no-psqlrc", "--file=-", as_role(server_url, role)]
        script, env = filled_in("database.sql", {"keepwell": run.name}), {"KEEPWELL_DATABASE_PASSWORD": password}
        return subprocess.run(psql, input=script, env=env, capture_output=True, text=True)

    run.name = f"made_{uuid.uuid4().hex}"
    run.url = url_of(server_url, run.name)
    yield run
    sql(server_url, f"DROP DATABASE IF EXISTS {run.name} WITH (FORCE)")


def test_the_script_works_twice_for_an_admin_whom_the_service_allows_pgvector(set_up, server_url, role):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (extensions := Path(folder, "extension")).mkdir()
        for file in program("psql").parents[1].glob("share/**/extension/vector*"):
            shutil.copy(file, extensions)
        with (extensions / "vector.control").open("a") as control:
            control.write("\ntrusted = true\n")
        sql(server_url, f"ALTER ROLE {role} SET extension_control_path = '{folder}:$system'")

        runs = [set_up(), set_up()]

    assert [run.returncode for run in runs] == [0, 0], runs
    sql(as_role(set_up.url, set_up.name), "CREATE TABLE vectors (vector vector)")
    assert sql(set_up.url, "SELECT has_database_privilege('public', current_database(), 'CONNECT')") == [(False,)]


def test_the_script_says_what_is_left_for_a_superuser(set_up):
    assert "have a superuser run CREATE EXTENSION vector" in set_up().stderr

    sql(set_up.url, "CREATE EXTENSION vector")

    assert set_up().returncode == 0


def test_the_script_makes_nothing_without_a_password(set_up, server_url):
    done = set_up(password="")

    assert (done.returncode, "KEEPWELL_DATABASE_PASSWORD" in done.stderr) == (3, True)
    assert sql(server_url, f"SELECT 1 FROM pg_roles WHERE rolname = '{set_up.name}'") == []


def test_pgvector_outside_the_search_path_gets_statements_that_mend_it(idle, empty_database, role, tmp_path):
    sql(empty_database, "CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
    idle.env |= {"DATABASE_URL": as_role(empty_database, role)}
    idle.env["PATH"] = f"{program('psql').parent}{os.pathsep}{idle.env['PATH']}"

    sql(empty_database, re.search("`(.+)`", sentence(idle.run("migrate")))[1])
    assert "may not" in sentence(idle.run("key", "list"))
    sql(empty_database, f"GRANT CREATE ON SCHEMA public TO {role}")

    for arguments in (["backup", tmp_path / "backup"], ["restore", tmp_path / "backup", "--yes"]):
        done = idle.run(*arguments)
        assert done.returncode == 0, done.stderr


def test_a_backup_that_has_pgvector_in_another_schema_says_where_to_move_it(installation, tmp_path):
    installation.agent().save("keeps bees")
    command("backup", tmp_path / "backup")
    url, name = installation.database_url, conninfo_to_dict(installation.database_url)["dbname"]
    sql(url, "CREATE SCHEMA extensions; ALTER EXTENSION vector SET SCHEMA extensions")
    sql(url, f"ALTER DATABASE {name} SET search_path = public, extensions")

    with pytest.raises(SetupError, match="ALTER EXTENSION vector SET SCHEMA public"):
        installation.restore(tmp_path / "backup")
    assert installation.agent().recall("insects") == ["keeps bees"]

    sql(url, "ALTER EXTENSION vector SET SCHEMA public")
    installation.restore(tmp_path / "backup")


def with_a_made_up_id(answer):
    return re.sub(rb"(?s)(K\0\0\0\x0c)....", rb"\1fake", answer)


@pytest.mark.parametrize(
    ("host", "is_direct"), [("ep-one.neon.test", True), ("ep-one-pooler.neon.test", False), ("pgbouncer.test", False)]
)
def test_neons_direct_endpoint_is_not_taken_for_a_pooler(idle, empty_database, host, is_direct):
    server = conninfo_to_dict(empty_database)
    sql(empty_database, f"ALTER DATABASE {server['dbname']} SET neon.endpoint_id = 'ep-one'")

    with Front(f"{server['host']}/.s.PGSQL.5432", rewrite=with_a_made_up_id) as proxy:
        url = f"postgres://keepwell@{host}:{proxy.port}/{server['dbname']}?hostaddr=127.0.0.1"
        done = idle.run("showmigrations", env={"DATABASE_URL": url})

    assert (done.returncode == 0, "leads to a pooler" in done.stderr) == (is_direct, not is_direct), done.stderr


def test_dbshell_opens_the_embedded_database_with_its_own_psql(idle):
    done = idle.run("dbshell", "--", "-At", input="SELECT current_database()", env={"PATH": "/nonexistent"})

    assert (done.returncode, done.stdout) == (0, "keepwell\n"), done.stderr


def test_dbshell_opens_a_database_that_keepwell_cannot_use_yet(idle, empty_database, role):
    env = {"DATABASE_URL": as_role(empty_database, role), "PATH": str(program("psql").parent)}

    assert idle.run("dbshell", "--", "-Atc", "SELECT current_user", env=env).stdout == f"{role}\n"
