"""A forget reaches the backups, and takes nothing else from them."""

import shutil
from datetime import timedelta
from unittest import mock

import pytest
from django.db.models.functions import Now
from django.db.utils import InternalError, ProgrammingError

from governance.job_kinds import SHRED
from governance.recovery.catchup import catch_up
from governance.status import status
from memory import job_kinds
from memory.access import locking
from memory.base.errors import Unavailable
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.models import (
    Account,
    AppliedEntry,
    Candidate,
    RetiredLeaf,
    Revision,
    Run,
    Source,
    SourceMessage,
    Vector,
)
from memory.models.handling import encrypted
from memory.models.vectors import vector_place
from memory.recall import search
from memory.vault.key_files import KeyFiles
from memory.vault.keys import get_vault
from memory.vault.stores import FolderStore
from tests.governance.erasing import trigger
from tests.memory.helpers import account_of, part, ref_of
from tests.memory.jobs.helpers import run_now
from tests.memory.learning.helpers import episodes, kept_texts, learn, proposal, propose
from tests.memory.plans.helpers import carry_out, exported, plan
from tests.support import stolen
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.ledger import as_if_killed
from tests.support.runs import open_run, set_policy
from tests.support.threads import in_thread

BEES, TARTU = "I keep bees in my garden.", "I live in Tartu with two cats."


@pytest.fixture
def ada(installation):
    return installation.agent()


def lose_the_ledger():
    shutil.rmtree(get_vault().store.root / "ledger")
    # Or `keepwell restore` would not replace this database.
    AppliedEntry.objects.all().delete()


def no_catch_up():
    """As between a process's death and the next scheduled one."""
    return mock.patch("governance.recovery.connections.catch_up")


def leaves_of(agent):
    return {row.leaf for row in Revision.objects.filter(account=ref_of(agent))}


def held(agent, leaves):
    return set(filter(get_vault().fresh_key(ref_of(agent), 1).holds, leaves))


def shred_the_rest():
    assert run_now(id=enqueue(SHRED, waking=False)) == 1


def vector_of(memory):
    row = Vector.objects.get(memory=memory)
    return row.account_key.open(bytes(row.ciphertext), vector_place(row.space))


def keep_a_conversation(agent):
    """Returns the id of the fact about bees, which shares its message with one that stays."""
    set_policy(agent, learning="automatic", keep_conversations=True)
    learn(agent, f"{BEES} {TARTU}")
    assert episodes(agent) == [f"{BEES} {TARTU}"]
    return next(each.id for each in ok(agent.get("/memories", kind="fact")).results if "bees" in each.text)


def test_no_key_in_the_vault_opens_a_forgotten_text_or_vector_in_a_dump_or_the_log(ada, installation, server_url):
    log = stolen.WriteAheadLog(server_url)
    first = ada.save("Sees Dr Okafor on Mondays")
    vectors = [vector_of(first.memory)]
    second = ada.replace(first, "Sees Dr Okafor on Fridays")
    vectors.append(vector_of(first.memory))
    ada.save("Okafor matters to her", depends_on=[part(ada.replace(second, labels=["clinic"]))])
    others = [ada.save("Plays the oboe"), ada.on("bob").save("Rows on the lake")]
    staying = [b"Plays the oboe", b"Rows on the lake", *(vector_of(each.memory) for each in others)]
    copies = [stolen.dumped_values(installation.database_url), log.read()]
    going, epoch = [b"Okafor on Mondays", b"Okafor on Fridays", b"Okafor matters", *vectors], account_of(ada).epoch
    for before in (stolen.readable(copy, epoch) for copy in copies):
        assert all(each in before for each in going + staying)

    ada.forget(first.memory)

    for after in (stolen.readable(copy, epoch) for copy in copies):
        assert [each for each in going if each in after] == []
        assert all(each in after for each in staying)


def test_nor_a_forgotten_sentence_in_a_message_a_quote_a_run_or_an_episode(ada, installation, server_url):
    log = stolen.WriteAheadLog(server_url)
    open_run(ada, f"{BEES} {TARTU}")
    bees = keep_a_conversation(ada)
    episode = vector_of(ok(ada.get("/memories", kind="episode")).results[0].id)
    dump, epoch = stolen.dumped_values(installation.database_url), account_of(ada).epoch
    assert stolen.readable(dump, epoch).count(BEES.encode()) >= 4
    assert episode in stolen.readable(dump, epoch)

    ada.forget(bees)

    for after in (stolen.readable(copy, epoch) for copy in (dump + stolen.remainders(), log.read())):
        assert b"keep bees" not in after.lower().replace(b"keeps", b"keep")
        assert episode not in after
        assert TARTU.encode() in after


def test_a_backup_is_restored_without_a_memory_whose_ledger_entry_was_removed(ada, back_up):
    bees, hens = ada.save("keeps bees"), ada.save("keeps hens")
    ada.replace(bees, "keeps many bees")
    restore = back_up()
    ada.forget(bees.memory)
    lose_the_ledger()

    said = restore()

    assert ada.list(status="all") == ada.recall("keeps many bees") == ["keeps hens"]
    assert "bees" not in exported(ada)
    assert list(Vector.objects.values_list("memory_id", flat=True)) == [Revision.objects.get().memory_id]
    assert ada.read(hens.memory).text == "keeps hens"
    refused(ada.commit("save", text="keeps bees", trust="automatic"), 409, "value_forgotten")
    assert said is None or "because their keys were shredded: 2." in said


@pytest.mark.parametrize("with_the_ledger", [True, False])
def test_an_older_backup_loses_only_the_sentence_that_was_forgotten(ada, back_up, with_the_ledger):
    bees = keep_a_conversation(ada)
    restore = back_up()
    ada.forget(bees)
    if not with_the_ledger:
        lose_the_ledger()

    restore()

    (episode,) = ok(ada.get("/memories", kind="episode")).results
    assert (episode.text, episode.revision, kept_texts(ada)) == (TARTU, 2, [TARTU])
    assert "bees" not in exported(ada)
    drain(handler="embed")
    assert TARTU in ada.recall("Where is my home?", mode="vector")


def test_what_was_left_of_a_message_is_shredded_in_its_turn_after_a_restore(ada, back_up):
    open_run(ada, f"{BEES} {TARTU}")
    bees = keep_a_conversation(ada)
    restore = back_up()
    ada.forget(bees)
    epoch = account_of(ada).epoch
    restore()
    assert TARTU.encode() in stolen.readable(stolen.remainders(), epoch)

    carry_out(ada, plan(ada, "Tartu"))

    assert TARTU.encode() not in stolen.readable(stolen.remainders(), epoch)
    restore()
    assert ada.list(status="all") == []


def test_forgetting_an_earlier_revision_leaves_the_current_one_and_its_vector(ada, back_up):
    saved = ada.save("Emergency contact is a neighbour", labels=["Samira"])
    ada.replace(saved, labels=["home"])
    restore = back_up()

    carry_out(ada, plan(ada, "Samira"))
    lose_the_ledger()
    restore()

    assert [each.labels for each in ok(ada.get(f"/memories/{saved.memory}/revisions")).results] == [["home"]]
    assert ada.recall("who to call", mode="vector") == ["Emergency contact is a neighbour"]


@pytest.mark.long
def test_a_backup_in_which_a_forgotten_revision_is_current_takes_no_other_from_later_ones(ada, back_up):
    saved = ada.replace(ada.save("Has no emergency contact"), "Emergency contact is Samira")
    monday = back_up("monday")
    ada.replace(saved, "Emergency contact is a neighbour")
    found = plan(ada, "Samira")
    carry_out(ada, found, spare=[each.id for each in found["items"] if "Samira" not in each.text])
    tuesday = back_up("tuesday")

    monday()
    assert ada.list() == []
    tuesday()

    assert ada.history(saved.memory) == ["Has no emergency contact", "Emergency contact is a neighbour"]
    monday()
    ada.forget(saved.memory)
    tuesday()
    assert ada.list() == []


def test_no_leaf_is_given_out_twice_so_each_history_keeps_its_memories(ada, back_up):
    ada.save("keeps hens")
    monday = back_up("monday")
    ada.save("plays chess")
    tuesday, tuesdays = back_up("tuesday"), leaves_of(ada)
    monday()
    rows = ada.save("rows")
    assert len(leaves_of(ada) | tuesdays) == 3

    ada.forget(rows.memory)
    tuesday()

    assert sorted(ada.list()) == ["keeps hens", "plays chess"]


def test_counters_that_are_rewound_unseen_pass_over_a_shredded_leaf(ada):
    ada.forget(ada.save("keeps bees").memory)
    Account.objects.update(leaves=[])

    ada.save("keeps hens")

    assert held(ada, leaves_of(ada)) == leaves_of(ada)
    assert ada.list() == ["keeps hens"]


def test_a_save_does_not_write_to_the_vault(ada):
    ada.forget(ada.save("keeps bees").memory)

    with mock.patch.object(FolderStore, "_draft", side_effect=AssertionError):
        ada.replace(ada.save("keeps hens"), "keeps ducks")
        open_run(ada, "Hello")

    assert ada.list() == ["keeps ducks"]


@pytest.mark.parametrize("finish", ["catch-up", "replay", "receipt", "certificate", "another forget"])
@pytest.mark.parametrize("dies_in", ["shred", "change_secrets"])
def test_a_forget_that_dies_after_its_commit_is_shredded_before_anyone_is_told(ada, finish, dies_in):
    bees = ada.save("keeps bees")
    leaves = leaves_of(ada)
    ada.save("keeps hens")
    with as_if_killed(), mock.patch.object(KeyFiles, dies_in, side_effect=Unavailable("It died.")):
        refused(ada.commit("forget", memory=bees.memory, key="k"), 503, "unavailable")
    assert (held(ada, leaves), ada.list()) == (leaves, ["keeps hens"])

    {
        "catch-up": catch_up,
        "replay": lambda: ada.forget(bees.memory, key="k"),
        "receipt": lambda: ok(ada.get("/receipts", key="k")),
        "certificate": lambda: ok(ada.get("/certificates", key="k")),
        "another forget": lambda: ada.forget(bees.memory),
    }[finish]()

    assert (held(ada, leaves), ada.list()) == (set(), ["keeps hens"])


def test_a_forget_that_died_unshredded_is_shredded_by_a_backup_that_never_had_the_memory(ada, back_up):
    ada.save("keeps hens")
    restore, hens = back_up(), leaves_of(ada)
    bees = ada.save("keeps bees")
    leaves = leaves_of(ada)
    with mock.patch.object(locking, "shred_retired"):
        ada.forget(bees.memory, key="k")

    restore()

    assert ok(ada.get("/certificates", key="k"))["keys"].destroyed == 1
    assert held(ada, leaves) == hens


def test_a_leaf_of_a_failed_transaction_is_not_shredded_under_the_row_that_gets_it_next(ada):
    bees = ada.save("keeps bees")
    correction = {"action": "replace", "memory": bees.memory, "revision": 1, "text": "keeps wasps", "key": "1"}
    commits = [correction, {"action": "forget", "memory": bees.memory, "key": "2"}]
    with no_catch_up():
        with trigger("BEFORE DELETE ON memory_revision", "true", "RAISE 'it fails'"):
            assert ada.post("/commits/batch", commits=commits).status_code == 500
        ada.save("keeps hens")

    assert catch_up() == 1

    assert held(ada, leaves_of(ada)) == leaves_of(ada)
    assert ada.list() == ["keeps hens"]


def test_a_forget_that_came_to_nothing_shreds_nothing_through_an_older_backup(ada, back_up):
    bees = ada.save("keeps bees")
    monday = back_up("monday")
    with no_catch_up():
        with trigger("BEFORE DELETE ON memory_revision", "true", "RAISE 'it fails'"):
            assert ada.commit("forget", key="k", **part(bees)).status_code == 500
        ada.replace(bees, "keeps wasps")
        refused(ada.commit("forget", key="k", **part(bees)), 409, "conflict")
    catch_up()
    tuesday = back_up("tuesday")

    monday()
    assert ada.list() == ["keeps bees"]
    tuesday()

    assert ada.history(bees.memory) == ["keeps bees", "keeps wasps"]


@pytest.mark.long
def test_an_operators_delete_does_not_reach_the_backups(ada, back_up):
    bees, hens = ada.save("keeps bees"), ada.save("keeps hens")
    restore = back_up()
    Revision.objects.filter(memory=hens.memory).delete()
    ada.forget(bees.memory)
    shred_the_rest()

    restore()

    assert ada.list() == ["keeps hens"]


def test_a_row_cannot_be_given_back_a_ciphertext_whose_leaf_is_retired(ada):
    bees = keep_a_conversation(ada)
    stale = SourceMessage.objects.get()
    ada.forget(bees)

    with pytest.raises((InternalError, ProgrammingError), match="earlier ciphertext"):
        stale.save()


def test_a_job_shreds_what_expired_and_a_restore_drops_it(ada, back_up):
    set_policy(ada, learning="shadow")
    ada.save("keeps hens")
    run = open_run(ada, "I was in Tartu.")
    propose(ada, proposal("Keeps bees", BEES))
    leaves = {row.leaf for model in encrypted() if model is not Revision for row in model.objects.all()}
    restore = back_up()
    long_ago = Now() - timedelta(days=400)
    Source.objects.update(created_at=long_ago)
    for model in (Run, Source, Candidate):
        model.objects.update(expires_at=long_ago)
    for kind in (job_kinds.CLEAR_RUNS, job_kinds.CLEAR_SOURCES):
        run_now(id=enqueue(kind, waking=False))
    assert (len(held(ada, leaves)), status()["shredding"]["waiting"]) == (6, 6)

    shred_the_rest()

    assert (held(ada, leaves), status()["shredding"]["waiting"]) == (set(), 0)
    restore()
    assert (ada.list(), ok(ada.get("/candidates")).results, run.get().status_code) == (["keeps hens"], [], 404)
    assert "bees" not in exported(ada).lower()


def test_a_row_that_comes_back_unnoticed_is_dropped_by_the_request_that_meets_it(ada):
    set_policy(ada, learning="shadow")
    propose(ada, proposal("Keeps bees", BEES))
    as_it_was = Candidate.objects.values().get()
    Candidate.objects.update(**Candidate.BLANKED)
    shred_the_rest()
    Candidate.objects.update(**as_it_was)

    assert ok(ada.get("/candidates")).results == []


def test_a_recall_that_a_forget_overtakes_is_answered(ada):
    bees, _ = ada.save("keeps bees"), ada.save("keeps hens")
    read_stamped, overtaken = search.Selection.read_stamped, []

    def overtake(*arguments, **options):
        found = read_stamped(*arguments, **options)
        if not overtaken:
            overtaken.append(True)
            in_thread(lambda: ada.forget(bees.memory)).result(60)
        return found

    with mock.patch.object(search.Selection, "read_stamped", overtake):
        assert ada.recall("keeps") == ["keeps hens"]
    assert overtaken


@pytest.mark.parametrize("lost", ["keys/parts/", "remainders/"])
@pytest.mark.parametrize("harm", ["missing", "damaged"])
@pytest.mark.long
def test_a_keyring_that_is_missing_or_damaged_drops_nothing(ada, installation, tmp_path, lost, harm):
    bees = keep_a_conversation(ada)
    ada.on("bob").save("plays chess")
    command("backup", tmp_path / "backup")
    rows = Revision.objects.count()
    ada.forget(bees)
    lose_the_ledger()
    store = get_vault().store
    files = {store.root / name: store.get(name).data for name in store.list(lost)}
    for path, data in files.items():
        path.unlink() if harm == "missing" else path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))

    installation.restore(tmp_path / "backup")

    assert Revision.objects.count() == rows
    refused(ada.get("/memories"), 503, "unavailable")
    assert ada.on("bob").list() == ["plays chess"]
    for path, data in files.items():
        path.write_bytes(data)
    installation.restart()
    assert episodes(ada) == [TARTU]


@pytest.mark.parametrize("how", ["vault copy", "cp"])
def test_a_start_from_a_copy_finishes_the_shredding_that_it_lacks(ada, installation, tmp_path, settings, how):
    bees = ada.save("keeps bees")
    leaves = leaves_of(ada)
    ada.save("keeps hens")
    with mock.patch.object(locking, "shred_retired"):
        ada.forget(bees.memory)
    if how == "cp":
        shutil.copytree(installation.home.vault, tmp_path / "copy")
    else:
        command("vault", "copy", tmp_path / "copy")
    catch_up()
    assert not RetiredLeaf.objects.filter(shredded_at=None).exists()
    settings.VAULT_URL = str(tmp_path / "copy")
    get_vault.cache_clear()
    assert held(ada, leaves) == leaves

    with mock.patch("governance.recovery.retired_leaves.NEWEST_LEAVES", 20 * (how == "cp")):
        installation.restart()

    assert (held(ada, leaves), ada.list()) == (set(), ["keeps hens"])


def test_an_erasure_takes_the_parts_and_remainders_of_its_generation_alone(ada, installation):
    ada.forget(keep_a_conversation(ada))
    store = get_vault().store
    installation.pg_dump(dump := installation.home.path / "dump")
    assert all(list(store.list(folder)) for folder in ("keys/parts/", "remainders/"))

    report = ok(ada.post("/erasures", key="erase", sealed=False))

    assert (report.status, report.vectors) == ("verified", "encrypted")
    assert [*store.list("keys/parts/"), *store.list("remainders/")] == []
    ada.forget(ada.save("rows").memory)
    parts = list(store.list("keys/parts/"))
    installation.pg_restore(dump)
    assert (ada.list(), list(store.list("keys/parts/"))) == ([], parts)
