"""What the tests of shredding and of leaves share."""

import shutil

from governance.job_kinds import SHRED
from memory.jobs.queueing import enqueue
from memory.models import (
    AppliedEntry,
    Revision,
)
from memory.vault.keys import get_vault
from tests.memory.helpers import ref_of
from tests.memory.jobs.helpers import run_now
from tests.memory.learning.helpers import episodes, learn
from tests.support.agents import ok
from tests.support.runs import set_policy

BEES, TARTU = "I keep bees in my garden.", "I live in Tartu with two cats."


def lose_the_ledger():
    shutil.rmtree(get_vault().store.root / "ledger")
    # Or `keepwell restore` would not replace this database.
    AppliedEntry.objects.all().delete()


def leaves_of(agent):
    return {row.leaf for row in Revision.objects.filter(account=ref_of(agent))}


def held(agent, leaves):
    return set(filter(get_vault().fresh_key(ref_of(agent), 1).holds, leaves))


def shred_the_rest():
    assert run_now(id=enqueue(SHRED, waking=False)) == 1


def keep_a_conversation(agent):
    """Returns the id of the fact about bees, which shares its message with one that stays."""
    set_policy(agent, learning="automatic", keep_conversations=True)
    learn(agent, f"{BEES} {TARTU}")
    assert episodes(agent) == [f"{BEES} {TARTU}"]
    return next(each.id for each in ok(agent.get("/memories", kind="fact")).results if "bees" in each.text)
