"""Small histories. Each property is shown broken, beside the nearest history that has an innocent explanation."""

from contextlib import closing

import pytest

from tests.faults import history
from tests.faults.checker import check
from tests.faults.history import Ending, Fault, Op


def op(action, at, status=200, account="ada", lasting=1, **fields):
    return Op(action, account, at, at + lasting, status, **fields)


def save(at, id="m", key="s", text="bees", status=200, replayed=False, **fields):
    receipt = {"receipt": ["saved", id, 1], "replayed": replayed} if status == 200 else {}
    return op("save", at, status, key=key, text=text, **receipt, **fields)


def correct(at, key="c", text="wasps", makes=2, status=200):
    receipt = ["updated", "m", makes] if status == 200 else None
    return op("replace", at, status, key=key, text=text, memory="m", revision=1, receipt=receipt)


def forget(at, status=200, **fields):
    return op("forget", at, status, key="f", memory="m", **fields)


def erase(at, status=200, **fields):
    return op("erase", at, status, key="e", code="verified" if status == 200 else None, **fields)


def listing(at, *found, **fields):
    return op("list", at, found=list(found), **fields)


def restore(at, backup):
    return Fault("restore", at, at + 1, backup=backup)


def take(at, *items, status=200, **fields):
    return op("forget_about", at, status, key="a", items=list(items), **fields)


def mute(at, status=200):
    return take(at, status=status, about="bees", mutes=["u"] if status == 200 else [])


def unmute(at, status=200):
    return op("unmute", at, status, key="l", mutes=["u"])


def infer(at, **fields):
    return save(at, automatic=True, **fields)


def learn(at):
    return op("learn", at, 202, key="t", text="bees", receipt=["accepted", "source", 0])


def past(at, *found):
    return op("history", at, memory="m", found=list(found))


WHOLE, FIRST, SAID = ["memory", "m", "bees", True], ["revision", "m:1", "bees", True], ["message", "0a", "bees", True]
BEES, WASPS, BEES_AGAIN = ["m", 1, "bees"], ["m", 2, "wasps"], ["n", 1, "bees"]
BROKEN = {
    "a save is missing": ("lost", save(0), listing(2)),
    "a save is not found by id": ("lost", save(0), op("get", 2, 404, memory="m")),
    "a save is not found by its word": ("lost", save(0), op("search", 2, text="bees")),
    "an account is sealed unasked": ("lost", save(0), listing(2, status=410)),
    "a correction is rolled back": ("lost", save(0), correct(2), listing(4, BEES)),
    "an unanswered save is read and then missing": ("lost", save(0, status=None), listing(2, BEES), listing(4)),
    "a restore loses what its backup had": ("lost", save(0), restore(4, backup=2), listing(6)),
    "a save after a restore is missing": ("lost", restore(1, backup=0), save(3), listing(5)),
    "a save after an erasure is missing": ("lost", erase(0), save(2), listing(4)),
    "a refused forget takes effect": ("lost", save(0), forget(2, 503), forget(4, 409, code="conflict"), listing(6)),
    "a key makes two memories": ("twice", save(0), save(2, id="n", replayed=True)),
    "a key is new twice": ("twice", save(0), save(2)),
    "unanswered deliveries make two memories": ("twice", save(0, status=None), listing(2, BEES, BEES_AGAIN)),
    "two corrections both win": ("overwritten", save(0), correct(2), correct(2, key="d", text="ants")),
    "a correction skips a revision": ("overwritten", save(0), correct(2, makes=3)),
    "a forgotten memory is read": ("returned", save(0), forget(2), listing(4, BEES)),
    "a restore undoes a forget": ("returned", save(0), forget(3), restore(5, backup=2), listing(7, BEES)),
    "forgotten text has a new id": ("returned", save(0), forget(2), save(4, "n", "again"), listing(6, BEES_AGAIN)),
    "a plan's memory is read": ("returned", save(0), take(2, WHOLE), listing(4, BEES)),
    "a plan's revision is in a history": ("returned", save(0), correct(2), take(4, FIRST), past(6, BEES, WASPS)),
    "a restore makes a plan's revision current": (
        "returned",
        *(save(0), correct(3), take(5, FIRST), restore(7, backup=2), listing(9, BEES)),
    ),
    "a plan's sentence is in a later plan": ("returned", learn(0), take(2, SAID), op("plan", 4, items=[SAID])),
    "a plan takes what it did not name": ("lost", save(0), take(2), listing(4)),
    "a revision takes its memory": ("lost", save(0), correct(2), take(4, FIRST), listing(6)),
    "a revision takes its memory from a later backup": (
        "lost",
        *(save(0), correct(2), take(5, FIRST), restore(7, backup=4), listing(9)),
    ),
    "a history lacks a revision": ("lost", save(0), correct(2), past(4, WASPS)),
    "a refused plan takes effect": ("lost", save(0), take(2, WHOLE, status=409, code="conflict"), listing(4)),
    "a muted text is inferred": ("muted", mute(0), infer(2)),
    "a muted text is learned": ("muted", mute(0), learn(2), listing(4, BEES)),
    "a muted text is inferred after a restore": ("muted", mute(1), restore(3, backup=0), infer(5)),
    "a mute is missing": ("muted", mute(0), op("mutes", 2)),
    "a lifted mute is listed": ("lifted", mute(0), unmute(3), restore(5, backup=2), op("mutes", 7, mutes=["u"])),
    "a restore undoes an erasure": ("unerased", save(0), erase(3), restore(5, backup=2), listing(7, BEES)),
    "a late message outlives an erasure": ("unerased", erase(2), save(4, issued=1), listing(6, BEES)),
    "a sealed account takes a write": ("sealed", erase(0, sealed=True), save(2)),
    "a neighbour's text is read": ("crossed", save(0), listing(2, BEES, account="bob")),
    "a job is left": ("unsettled", Ending({"dead jobs": 1})),
    "a request fails inside": ("internal", listing(0, status=500)),
}
INNOCENT = {
    "a read overlaps a save": (save(0, lasting=5), listing(2)),
    "an unanswered save never lands": (save(0, status=None), listing(2)),
    "an unanswered save lands late": (save(0, status=503), listing(2), listing(9, BEES)),
    "an unanswered correction lands": (
        save(0),
        correct(2, status=None),
        listing(4, WASPS),
        op("search", 6, text="bees"),
    ),
    "an unanswered forget lands late": (save(0), forget(2, None), listing(4, BEES), listing(6)),
    "an unanswered erasure lands late": (erase(0, 503), save(2), listing(4, BEES), listing(6)),
    "a read fails": (save(0), listing(2, status=503)),
    "a read overlaps a forget": (save(0), forget(2), listing(2.5, BEES, lasting=5)),
    "a redelivery is a replay": (save(0), save(2, replayed=True), listing(4, BEES)),
    "a restore loses a later save": (save(1), restore(3, backup=0), listing(5), save(7, "n"), listing(9, BEES_AGAIN)),
    "a restore frees a revision": (save(0), correct(3), restore(5, backup=2), correct(7, key="d", text="ants")),
    "a lost key is new after an erasure": (save(1), restore(3, 0), erase(5), save(7, "n"), listing(9, BEES_AGAIN)),
    "an unanswered plan lands late": (save(0), take(2, WHOLE, status=None), listing(4, BEES), listing(6)),
    "a revision goes and its memory stays": (save(0), correct(2), take(4, FIRST), past(6, WASPS), listing(8, WASPS)),
    "a backup lacks a revision's correction": (save(0), correct(3), take(5, FIRST), restore(7, backup=2), listing(9)),
    "a plan overlaps a sentence's forget": (learn(0), take(2, SAID), op("plan", 2.5, items=[SAID])),
    "a muted text is stated": (mute(0), save(2), listing(4, BEES)),
    "another text is inferred": (mute(0), infer(2, text="beeswax")),
    "an inference overlaps a mute": (mute(0), infer(0.5, lasting=3)),
    "a text was learned before its mute": (learn(0), mute(2), listing(4, BEES)),
    "an unanswered mute never lands": (mute(0, status=None), infer(2), op("mutes", 4)),
    "an unanswered lifting lands": (mute(0), unmute(2, None), infer(4), op("mutes", 6)),
    "an unanswered lifting never lands": (mute(0), unmute(2, None), op("mutes", 4, mutes=["u"])),
    "an erasure takes a mute": (mute(0), erase(2), infer(4), op("mutes", 6)),
    "a write overlaps a seal": (erase(0, sealed=True, lasting=5), save(2), save(7, status=410)),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_history_breaks_its_property_and_no_other(name):
    expected, *events = BROKEN[name]
    assert {violation.property for violation in check([*events, Ending({})])} == {expected}


@pytest.mark.parametrize("name", INNOCENT)
def test_a_history_that_can_be_explained_passes(name):
    assert check([*INNOCENT[name], Ending({"dead jobs": 0})]) == []


def test_a_history_that_was_cut_short_does_not_pass():
    assert [violation.property for violation in check([save(0), listing(2, BEES)])] == ["unsettled"]


def test_a_history_is_read_back_as_it_was_written(tmp_path):
    events = [save(0), save(1, status=None), restore(3, backup=0), listing(5, BEES), Ending({"dead jobs": 0})]
    with closing(history.History(tmp_path / "history.jsonl")) as written:
        for event in events:
            written.add(event)
    assert history.read(tmp_path / "history.jsonl") == events


@pytest.mark.parametrize(
    ("counts", "broken"),
    [({}, []), ({"unopened": 1}, ["unopened"]), ({"dropped": 1}, ["unopened"]), ({"unshredded": 1}, ["unshredded"])],
)
def test_the_vaults_keys_must_open_all_that_lives_and_nothing_else(counts, broken):
    keys = history.Keys(**{"opened": 5, "unopened": 0, "unshredded": 0, "dropped": 0} | counts)

    assert [each.property for each in check([Ending({}), keys])] == broken
