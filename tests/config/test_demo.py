import re
import sys

import pytest

from tests.support.installation import migrated_database
from tests.support.servers import Service

# The command, on a service whose forget answers with a receipt and removes nothing.
FORGETS_NOTHING = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()
from config.cli import main
from memory.commits import transaction
from memory.commits.outcomes import Outcome
transaction.CHANGES["forget"] = lambda account, command, _: Outcome("forgotten", account.memory(command.memory))
main()
"""


@pytest.fixture(scope="module")
def service(database_url, server_url, tmp_path_factory):
    """Never started: the demo needs no server."""
    with migrated_database(server_url) as url:
        yield Service(tmp_path_factory.mktemp("demo"), database_url=url)


def key_statuses(service, output):
    namespace = re.search(r"demo-[0-9a-f]+", output)[0]
    rows = service.run("key", "list", "--namespace", namespace).stdout.splitlines()[1:]
    return [row.split()[4] for row in rows]


def test_the_demo_plays_its_story_and_revokes_its_key(service):
    behind_a_proxy = {"KEEPWELL_TLS_PROXY": "true", "KEEPWELL_PUBLIC_URL": "https://www.memory.example"}
    done = service.run("demo", env={"KEEPWELL_ALLOWED_HOSTS": ".memory.example", **behind_a_proxy})

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.index("ok: The new home has taken") < done.stdout.index("receipt:")
    commits, turns = done.stdout.split("A script stands in for the model's tool calls")
    assert re.findall(r"receipt: (\w+)", commits) == ["saved", "saved", "updated", "forgotten", "saved"]
    assert re.findall(r"receipt: (\w+)", turns) == ["saved", "updated", "forgotten"]
    contexts = re.findall(r'context: .*?(\w+)"?$', turns, re.M)
    assert contexts == ["empty", "first", "first", "first", "last", "empty"]
    assert "replayed, and the memory is now forgotten" in done.stdout
    assert key_statuses(service, done.stdout) == ["revoked"]


@pytest.mark.long
def test_the_demo_fails_on_a_claim_that_is_false_and_still_revokes_its_key(service):
    broken = Service(service.home, service.env, command=(sys.executable, "-c", FORGETS_NOTHING))

    done = broken.run("demo")

    assert done.returncode == 1
    assert "this is not so: The city is gone" in done.stderr
    assert "ok: The city is gone" not in done.stdout
    assert key_statuses(service, done.stdout) == ["revoked"]
