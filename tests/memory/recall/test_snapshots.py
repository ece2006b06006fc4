"""An idle account wakes from a snapshot of its index, which a forget shreds in every copy."""

from unittest import mock

import pytest
from django.db.models.functions import Now

from memory.base.caches import put_away
from memory.base.errors import Shredded
from memory.commits.snapshots import QUIET_SECONDS
from memory.job_kinds import FIND_SNAPSHOTS, SNAPSHOT
from memory.jobs.queueing import enqueue
from memory.models import IndexSnapshot, Job, JobState, Revision, RunMessage
from memory.models.snapshots import SMALLEST, snapshot_place
from memory.recall import index, snapshots
from memory.vault.account_keys import AccountKey
from memory.vault.keyring import Keyring, Node
from memory.vault.keys import get_vault
from memory.vault.leaves import PART_HEIGHT, part_of
from tests.governance.erasing import erase
from tests.memory.helpers import account_of, part, ref_of
from tests.memory.jobs.helpers import run_now
from tests.memory.recall.test_index import assert_agrees
from tests.support import stolen
from tests.support.agents import ok
from tests.support.runs import open_run

BEES = "Keeps bees in Tartu"


def fill(agent):
    bees = agent.save(BEES, labels=["apiary"], kind="episode", thread="hives")
    agent.save_all([f"note {n}" for n in range(SMALLEST - 1)])
    return bees


def take(agent):
    run_now(handler=SNAPSHOT.name, account=ref_of(agent), state=JobState.QUEUED)
    return stored(agent)


def stored(agent):
    return IndexSnapshot.objects.filter(account=ref_of(agent)).first()


def opened(row):
    """With the vault's keyring as it is now."""
    key = get_vault().whole_key(row.account_id, row.generation)
    return key.open_joint(bytes(row.ciphertext), snapshot_place(row.recipe))


def woken(agent, query="bees"):
    """The results of an idle account's first recall, and how many memories its index had to read."""
    put_away(ref_of(agent))
    put = index.AccountIndex._put
    with mock.patch.object(index.AccountIndex, "_put", autospec=True, side_effect=put) as spy:
        results = agent.search(query, explain=True).results
    return results, sum(len(call.args[3]) for call in spy.call_args_list)


def test_an_account_wakes_from_its_snapshot_as_it_would_without_and_catches_up(agent):
    bees = agent.save(BEES, labels=["apiary"], metadata={"hive": "Ünë 7"})
    honey = agent.save("Sells 蜂蜜 🐝", depends_on=[part(bees)], valid_until="2999-01-01")
    ok(agent.commit("link", memory=honey.memory, to=agent.save("Invoice INV-4471").memory))
    notes = agent.save_all([f"bees, part {n}?" for n in range(SMALLEST)], kind="episode", thread="hives")
    without, read = woken(agent)
    assert read == SMALLEST + 3

    assert take(agent)
    assert woken(agent) == (without, 0)
    assert_agrees(agent)

    agent.replace(notes[0], "keeps wasps")
    agent.save("more on bees", kind="episode", thread="another", depends_on=[part(honey)])
    results, read = woken(agent, "wasps")
    assert (results[0].text, read) == ("keeps wasps", 2)
    assert_agrees(agent)
    assert len(set(index.indexes.get(ref_of(agent)).corpus["thread"])) == 3


def test_one_is_taken_once_the_account_is_quiet_and_again_only_when_much_has_changed(agent, neighbour):
    neighbour.save_all([f"note {n}" for n in range(SMALLEST // 2)])
    fill(agent)
    job = Job.objects.get(handler=SNAPSHOT.name, account=ref_of(agent))
    assert (job.due_at - job.created_at).total_seconds() == QUIET_SECONDS
    first = take(agent)
    assert (first.changes, take(neighbour)) == (account_of(agent).changes, None)

    agent.save("one more")
    enqueue(SNAPSHOT, account_of(agent))
    assert take(agent).id == first.id
    agent.save_all([f"later {n}" for n in range(31)])
    assert take(agent).changes == account_of(agent).changes


def test_a_forget_deletes_it_shreds_its_copies_and_the_next_holds_nothing_of_the_memory(agent, neighbour):
    bees, _ = fill(agent), fill(neighbour)
    copy, other = take(agent), take(neighbour)
    traces = [b"tartu", b"apiary", b"hive", b"bee"]
    assert all(each in opened(copy) for each in traces)
    assert b"tartu" not in copy.ciphertext
    assert b"tartu" in stolen.jointly_readable(bytes(copy.ciphertext), ref_of(agent))

    agent.forget(bees.memory)

    assert (stored(agent), opened(copy)) == (None, None)
    assert b"tartu" not in stolen.jointly_readable(bytes(copy.ciphertext), ref_of(agent))
    assert b"tartu" in opened(other)
    assert [each for each in traces if each in opened(take(agent))] == []
    arrays = snapshots.read(account_of(agent))
    assert not arrays["corpus.rest.threads"].size
    assert 0 not in arrays["matrix.owners"]


def test_a_copy_that_the_database_no_longer_knows_is_shredded_too_and_passed_over(agent):
    bees = fill(agent)
    copy = take(agent)
    IndexSnapshot.objects.filter(id=copy.id).delete()
    agent.forget(bees.memory)
    assert opened(copy) is None

    copy.save(force_insert=True)
    results, read = woken(agent)
    assert read == SMALLEST
    assert BEES not in [each.text for each in results]


@pytest.mark.parametrize("change", ["forget", "save"])
def test_one_that_a_change_overtook_is_not_stored(agent, change):
    bees, seal = fill(agent), AccountKey.seal_jointly

    def late(*arguments):
        sealed = seal(*arguments)
        agent.forget(bees.memory) if change == "forget" else agent.save("one more")
        return sealed

    with mock.patch.object(AccountKey, "seal_jointly", late):
        assert take(agent) is None
    assert take(agent).changes == account_of(agent).changes


def test_nothing_is_sealed_under_a_keyring_that_has_lost_one_of_its_leaves(agent):
    bees, hens = agent.save_all(["keeps bees", "keeps hens"])
    leaves = [Revision.objects.get(memory=each.memory).leaf for each in (bees, hens)]
    agent.forget(bees.memory)
    key = account_of(agent).key

    assert key.open_joint(key.seal_jointly(b"hens", "here", leaves[1:]), "here") == b"hens"
    with pytest.raises(Shredded):
        key.seal_jointly(b"both", "here", leaves)


def test_it_outlasts_the_shredding_of_other_series(agent):
    fill(agent)
    copy, key = take(agent), account_of(agent).key
    open_run(agent, "hello")
    leaf = RunMessage.objects.get(account=ref_of(agent)).leaf
    key.shred(part_of(leaf), {leaf: None})
    assert opened(copy)


def test_what_is_left_of_a_subtree_does_not_depend_on_the_rest():
    whole, start = Keyring.of(bytes(32)), 5 << PART_HEIGHT
    assert whole.without([3]).within(start, PART_HEIGHT).nodes == whole.within(start, PART_HEIGHT).nodes
    assert whole.without([3, start]).within(start, 1).nodes == (Node(start + 1, 0, whole.key(start + 1)),)


@pytest.mark.parametrize("damage", [b"", b"\x03", b"\x04later", None], ids=repr)
def test_one_that_is_damaged_or_of_another_recipe_is_passed_over(agent, damage):
    fill(agent)
    changes = {"recipe": "another"} if damage is None else {"ciphertext": damage}
    IndexSnapshot.objects.filter(id=take(agent).id).update(**changes)

    results, read = woken(agent)
    assert (results[0].text, read) == (BEES, SMALLEST)


def test_an_account_that_lacks_one_is_found_and_erasure_leaves_none(agent):
    fill(agent)
    Job.objects.filter(account=ref_of(agent)).update(state=JobState.CANCELLED, finished_at=Now())
    assert take(agent) is None

    run_now(id=enqueue(FIND_SNAPSHOTS, waking=False))
    assert take(agent)

    erase(agent)
    assert stored(agent) is None
