"""The harness's last step, which tries the vault's keys."""

import json
import runpy

from memory.vault.key_files import account_key_name
from memory.vault.keys import get_vault
from tests.faults.cluster import KEYS_SCRIPT
from tests.memory.helpers import account_of


def test_an_account_without_its_key_is_reported_and_the_others_are_still_tried(installation, capsys):
    agent = installation.agent()
    agent.save("Keeps bees")
    agent.on("bob").save("Plays the cello")
    account, vault = account_of(agent), get_vault()
    vault.store.delete(account_key_name(account.id, account.generation))
    vault.drop_key(account.id)

    runpy.run_path(str(KEYS_SCRIPT))

    found = json.loads(capsys.readouterr().out)
    assert (found["unopened"], found["opened"] > 0) == (1, True)
