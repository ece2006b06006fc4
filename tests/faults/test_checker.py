"""Small histories. Each property is shown broken, beside the nearest history that has an innocent explanation."""

from contextlib import closing

import pytest

from tests.faults import history
from tests.faults.checker import PROPERTIES, check
from tests.faults.history import Ending, Fault, Op

ADA, HANDBOOK, KEPT = "north/ada", "north/handbook", "east/ada"


def op(action, at, status=200, account=ADA, lasting=1, **fields):
    return Op(action, account, at, at + lasting, status, **fields)


def save(at, id="m", key="s", text="bees", status=200, replayed=False, **fields):
    receipt = {"receipt": ["saved", id, 1], "replayed": replayed} if status == 200 else {}
    return op("save", at, status, key=key, text=text, **receipt, **fields)


def correct(at, key="c", text="wasps", makes=2, status=200, action="replace", revision=1, **fields):
    receipt = ["updated", "m", makes] if status == 200 else None
    return op(action, at, status, key=key, text=text, memory="m", revision=revision, receipt=receipt, **fields)


def pin(at, on=True, revision=1, **fields):
    return correct(at, f"pin-{on}", None, revision + 1, action="pin", revision=revision, on=on, **fields)


def retract(at):
    return correct(at, "r", None, 3, action="retract", revision=2)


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


def context(at, *found, **fields):
    return op("context", at, found=list(found), **fields)


def offer(at, *items, action="project", of=ADA, **fields):
    return op(action, at, offered=[[of, *each] for each in items], **fields)


def share(at, on=True, **fields):
    return op("share", at, account=HANDBOOK, on=on, **fields)


def beside(at, shared=(HANDBOOK,)):
    return context(at, foreign=[[HANDBOOK, *BEES]], shared=list(shared))


def certificate(at, **fields):
    return op("certificate", at, **{"forget": "f", "memory": "m", "code": "verified", "certified": ["m"]} | fields)


def seek(at):
    return op("start_search", at, 202, text="bees", search="q")


def results(at, *found, **fields):
    return op("search_results", at, text="bees", search="q", found=list(found), **fields)


def imported(at, status=200):
    return op("import_row", at, status, text="bees")


def converse(at):
    """It is said, learned from, kept and listed."""
    messages = [["user", 0, MESSAGE[2]], ["assistant", 1, REPLY[2]]]
    return op("finish", at, account=KEPT, messages=messages), kept(at + 2, FACT, MESSAGE, REPLY)


def kept(at, *found, **fields):
    return listing(at, *found, account=KEPT, **fields)


def forget_kept(at, memory, status=200):
    return op("forget", at, status, account=KEPT, key="f", memory=memory[0], text=memory[2])


def take_sentence(at, *offered, also=()):
    """By a plan that chose the fact's sentence."""
    chosen = [["message", "0b", "I keep bees zb.", True], *(["memory", id, text, True] for id, _, text in also)]
    shown = [*chosen, *(["memory", id, text, False] for id, _, text in offered)]
    return op("plan", at, account=KEPT, plan="p", items=shown), take(at + 2, *chosen, account=KEPT, plan="p")


def change_mind(at):
    return op("finish", at, account=KEPT, messages=[["user", 2, "Instead of xb I keep ants zg."]])


def pass_after_a_restore(at):
    """The message's second revision, which the backup lacks, and whose sentence is forgotten."""
    sentence = take(at + 2, ["message", "0c", SHORTENED[2], True], account=KEPT)
    return (
        op("get", at, account=KEPT, found=[SHORTENED]),
        sentence,
        restore(at + 4, backup=at - 1),
        offer(at + 6, SHORTENED, of=KEPT, account=KEPT),
    )


def undo(at):
    return change_mind(at - 2), op(
        "retract", at, account=KEPT, key="r", memory="g", revision=1, about="zb", receipt=["", "g", 2]
    )


FACT, MESSAGE, REPLY = ["f", 1, "Keeps bees zb"], ["e", 1, "I keep bees zb. Also tea zc."], ["r", 1, "Noted zb zf."]
SHORTENED, OLD_FACT, NEW_FACT = ["e", 2, "Also tea zc."], ["f", 3, "Keeps bees zb"], ["g", 2, "Keeps ants zg"]
HER_WORDS = [None, None, "bees"]
WHOLE, FIRST, SAID = ["memory", "m", "bees", True], ["revision", "m:1", "bees", True], ["message", "0a", "bees", True]
BEES, WASPS, BEES_AGAIN = ["m", 1, "bees"], ["m", 2, "wasps"], ["n", 1, "bees"]
# A pin has repeated the text, and the commit names only the first revision.
TWICE = (
    *(save(0), pin(2), correct(4, makes=3, revision=2)),
    *(op("plan", 6, plan="p", items=[FIRST, ["revision", "m:2", "bees", False]]), take(8, FIRST, plan="p")),
)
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
    "a forget takes another memory with its text after a restore": (
        *("lost", save(0, "n", "t"), save(2), forget(4), restore(7, backup=6)),
        listing(9),
    ),
    "a copy is missing that no restore brought back after the forget": (
        *("lost", save(1, "n", "t"), restore(3, backup=0), save(5), forget(7)),
        *(save(11, "n", "t", replayed=True), listing(13)),
    ),
    "a key makes two memories": ("twice", save(0), save(2, id="n", replayed=True)),
    "a key is new twice": ("twice", save(0), save(2)),
    "unanswered deliveries make two memories": ("twice", save(0, status=None), listing(2, BEES, BEES_AGAIN)),
    "two keys make three memories": (
        *("twice", save(0), save(2, "n", "t", status=None)),
        listing(4, BEES, BEES_AGAIN, ["o", 1, "bees"]),
    ),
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
    "a plan's revision lives on in its repeat": ("returned", *TWICE, past(10, ["m", 2, "bees"], ["m", 3, "wasps"])),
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
    "a neighbour's text is read": ("crossed", save(0), listing(2, BEES, account="north/bob")),
    "a batch's item is missing": ("lost", save(0, inside=True), listing(2)),
    "an imported row is missing": ("lost", imported(0), listing(2)),
    "an import brings a forgotten text back": (
        "returned",
        *(imported(0), listing(2, BEES), forget(4), imported(6), listing(8, BEES_AGAIN)),
    ),
    "a save is not found by its meaning": ("lost", save(0), op("nearest", 2, text="bees")),
    "a memory is found by its former word": (
        "misfound",
        *(save(0), correct(2), op("search", 4, text="bees", found=[WASPS])),
    ),
    "a context lacks a pinned memory": ("unpinned", save(0), pin(2), context(4)),
    "a retract keeps the correction": ("undone", save(0), correct(2), retract(4), listing(6, ["m", 3, "wasps"])),
    "a retract is rolled back": ("lost", save(0), correct(2), retract(4), listing(6, WASPS)),
    "a pinned copy of a plan's text is read": (
        "returned",
        *(save(0), pin(2), op("plan", 4, plan="p", items=[FIRST]), take(6, FIRST, plan="p")),
        listing(8, ["m", 2, "bees"]),
    ),
    "a context holds forgotten text": ("returned", save(0), forget(2), context(4, BEES)),
    "a dispatch passes a forgotten revision": ("stale", save(0), forget(2), offer(4, BEES, action="dispatch")),
    "a projection keeps a forgotten revision": ("stale", save(0), forget(2), offer(4, BEES)),
    "a projection keeps a corrected revision": ("stale", save(0), correct(2), offer(4, BEES)),
    "a projection keeps an erased revision": ("stale", save(0), erase(2), offer(4, BEES)),
    "a projection keeps a plan's revision after a restore": (
        "stale",
        *(save(0), correct(3), take(5, FIRST), restore(7, backup=2), offer(9, BEES)),
    ),
    "a projection keeps the repeat of a plan's revision after a restore": (
        "stale",
        *(*TWICE, restore(10, backup=3.5), offer(12, ["m", 2, "bees"])),
    ),
    "a projection keeps a forgotten message": ("stale", save(0), forget(2), offer(4, HER_WORDS, action="turn")),
    "a projection drops what holds": ("withheld", save(0), offer(2, BEES, dropped=[0])),
    "a run outlives an erasure": (
        "unerased",
        *(op("open", 0, run="r"), erase(2), op("finish", 4, run="r", text="bees"), listing(6, BEES)),
    ),
    "a muted text is learned from a turn": ("muted", mute(0), op("finish", 2, text="bees"), listing(4, BEES)),
    "a shared account is read unnamed": ("crossed", share(0), save(2, account=HANDBOOK), beside(4, shared=[])),
    "a shared memory is passed unnamed": ("crossed", share(0), save(2, account=HANDBOOK), offer(4, BEES, of=HANDBOOK)),
    "a person is named as shared, and that is not refused": ("unshared", op("recall", 0, shared=["north/bob"])),
    "a person is read as shared": ("unshared", save(2, account=HANDBOOK), beside(4)),
    "an account is read after its unsharing": (
        "unshared",
        *(share(0), save(2, account=HANDBOOK), share(4, on=False), beside(6)),
    ),
    "an account is named after its unsharing, and that is not refused": (
        *("unshared", share(0), share(2, on=False), restore(5, backup=4)),
        op("recall", 7, shared=[HANDBOOK]),
    ),
    "a restore undoes an unsharing": (
        *("unshared", share(0), save(2, account=HANDBOOK)),
        *(share(5, on=False), restore(7, backup=4), beside(9)),
    ),
    "a restore lets a dispatch pass an unshared memory": (
        *("unshared", share(0), save(2, account=HANDBOOK), share(5, on=False), restore(7, backup=4)),
        offer(9, BEES, action="dispatch", of=HANDBOOK, shared=[HANDBOOK]),
    ),
    "a forgotten shared memory is read": (
        "returned",
        *(share(0), save(2, account=HANDBOOK), forget(4, account=HANDBOOK), beside(6)),
    ),
    "a forgotten shared memory is passed": (
        "stale",
        *(
            share(0),
            save(2, account=HANDBOOK),
            forget(4, account=HANDBOOK),
            offer(6, BEES, of=HANDBOOK, shared=[HANDBOOK]),
        ),
    ),
    "a certified row still opens": ("certified", save(0), forget(3), certificate(5, copied=2, opens=1)),
    "a certified memory is read": ("certified", save(0), forget(2, None), certificate(4), listing(6, BEES)),
    "a certificate names another memory": ("certified", save(0), forget(2), certificate(4, certified=["n"])),
    "a forget has no certificate": ("certified", save(0), forget(2), op("certificate", 4, 404, forget="f")),
    "a search of the namespace misses a save": ("lost", save(0), seek(2), results(4)),
    "a search of the namespace shows a forgotten memory": ("returned", save(0), seek(2), forget(4), results(6, BEES)),
    "an old memory comes back": ("aged", save(0, old=True), listing(3), restore(5, backup=2), listing(7, BEES)),
    "an erased tenant is served": ("unclosed", op("erase_tenant", 0, 202), listing(2, account="north/bob")),
    "a kept message has a forgotten sentence": ("returned", *converse(0), forget_kept(4, FACT), kept(6, MESSAGE)),
    "a reply repeats a forgotten sentence": ("returned", *converse(0), forget_kept(4, FACT), kept(6, SHORTENED, REPLY)),
    "a fact outlives its message": ("returned", *converse(0), forget_kept(4, MESSAGE), kept(6, FACT)),
    "a fact that no plan showed outlives its sentence": (
        "returned",
        *converse(0),
        *take_sentence(4),
        kept(8, FACT, SHORTENED),
    ),
    "a fact that was only offered outlives its message": (
        *("returned", *converse(0)),
        *(*take_sentence(4, FACT, also=[MESSAGE]), kept(8, FACT)),
    ),
    "a sentence takes its neighbour": ("lost", *converse(0), forget_kept(4, FACT), kept(6)),
    "a reply takes the message": ("lost", *converse(0), forget_kept(4, REPLY), kept(6, FACT)),
    "a projection keeps a message that has lost a sentence": (
        "stale",
        *(*converse(0), forget_kept(4, FACT), offer(6, MESSAGE, of=KEPT, account=KEPT)),
    ),
    "a restore gives a shortened message its former number": ("stale", *converse(0), *pass_after_a_restore(8)),
    "a neighbour's sentence is kept": ("crossed", kept(0, MESSAGE)),
    "an undone change stands": ("undone", *converse(0), *undo(6), kept(8, OLD_FACT, NEW_FACT, MESSAGE)),
    "an undone change leaves the old fact ended": (
        "undone",
        *(*converse(0), *undo(6), kept(8, OLD_FACT, NEW_FACT, MESSAGE, ended=["f", "g"])),
    ),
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
    "a text is saved again under another key": (save(0), save(2, "n", "t"), listing(4, BEES, BEES_AGAIN)),
    "a forget spares another memory with its text": (save(0), save(2, "n", "t"), forget(4), listing(6, BEES_AGAIN)),
    "a correction that a restore lost is seen only after a second restore": (
        *(save(0), correct(3), take(5, FIRST), restore(7, backup=2), listing(9)),
        *(restore(11, backup=4.5), listing(13, WASPS)),
    ),
    "a forget takes the copy that an abandoned history has": (
        *(save(1, "n"), restore(3, backup=0), save(5), forget(7), restore(9, backup=2.5)),
        *(save(11, "n", replayed=True), listing(13)),
    ),
    "a restore frees a revision": (save(0), correct(3), restore(5, backup=2), correct(7, key="d", text="ants")),
    "a lost key is new after an erasure": (save(1), restore(3, 0), erase(5), save(7, "n"), listing(9, BEES_AGAIN)),
    "an unanswered plan lands late": (save(0), take(2, WHOLE, status=None), listing(4, BEES), listing(6)),
    "a revision goes and its memory stays": (save(0), correct(2), take(4, FIRST), past(6, WASPS), listing(8, WASPS)),
    "a revision takes its repeat": (*TWICE, past(4.5, ["m", 2, "bees"], BEES), past(10, ["m", 3, "wasps"])),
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
    "an import that failed lacks a row": (imported(0, None), listing(2)),
    "an import skips a forgotten text": (imported(0), listing(2, BEES), forget(4), imported(6), listing(8)),
    "a search by meaning says that vectors are missing": (save(0), op("nearest", 2, text="bees", partial=True)),
    "a search overlaps a correction": (save(0), correct(2), op("search", 2.5, text="bees", found=[WASPS])),
    "a context has no room for a pinned memory": (save(0), pin(2), context(4, partial=True)),
    "an unanswered unpinning lands": (save(0), pin(2), pin(4, False, 2, status=None), context(6)),
    "a retract brings back the text": (save(0), correct(2), retract(4), past(6, BEES, WASPS, ["m", 3, "bees"])),
    "a plan's commit spares the pinned copy of a text": (
        *(save(0), pin(2), op("plan", 4, plan="p", items=[FIRST, WHOLE]), take(6, FIRST, plan="p")),
        listing(8, ["m", 2, "bees"]),
    ),
    "a context overlaps a forget": (save(0), forget(2), context(2.5, BEES)),
    "a dispatch overlaps a forget": (save(0), forget(2), offer(2.5, BEES, action="dispatch")),
    "a dispatch is refused": (save(0), forget(2), offer(4, BEES, action="dispatch", status=409)),
    "a projection drops what was forgotten": (save(0), forget(2), offer(4, BEES, HER_WORDS, dropped=[0, 1])),
    "a projection follows an unanswered correction": (save(0), correct(2, status=None), offer(4, BEES, dropped=[0])),
    "a restore makes a revision current again": (save(0), correct(3), restore(5, backup=2), offer(7, BEES)),
    "an erasure takes what a message is known by": (save(0), forget(2), erase(4), offer(6, HER_WORDS)),
    "a run follows an erasure": (
        *(erase(0), op("open", 2, run="r"), op("finish", 4, run="r", text="bees"), listing(6, BEES)),
    ),
    "a person is named as shared, and that is refused": (op("recall", 0, 403, shared=["north/bob"]),),
    "an unsharing waits to be applied after a restore": (
        *(share(0), share(3, on=False), restore(5, backup=2)),
        op("recall", 7, shared=[HANDBOOK]),
    ),
    "a shared account is named": (share(0), save(2, account=HANDBOOK), beside(4)),
    "an unanswered marking lands late": (
        *(share(0, status=None), save(2, account=HANDBOOK), share(4, on=False), beside(6)),
    ),
    "a context overlaps a shared memory's forget": (
        *(share(0), save(2, account=HANDBOOK), forget(4, account=HANDBOOK), beside(4.5)),
    ),
    "a certified row no longer opens": (save(0), forget(3), certificate(5, copied=2, opens=0), listing(7)),
    "a certificate admits a key": (save(0), forget(3), certificate(5, code="failed", copied=2, opens=1)),
    "a restore abandons a copied row": (save(0), restore(3, backup=2), forget(5), certificate(7, copied=2, opens=1)),
    "an unanswered forget has no certificate": (save(0), forget(2, None), op("certificate", 4, 404, forget="f")),
    "a search of the namespace is under way": (save(0), seek(2), results(4, partial=True), results(6, BEES)),
    "a save follows a search of the namespace": (seek(0), save(2), results(4)),
    "an old memory is deleted": (save(0, old=True), listing(2, BEES), listing(4)),
    "a restore loses an old memory, and the next has it": (
        *(save(1, old=True), restore(4, backup=0), listing(6), restore(8, backup=3), listing(10, BEES)),
    ),
    "an erased tenant refuses, and another serves": (
        *(op("erase_tenant", 0, 202), listing(2, status=401), listing(2, account="south/ada")),
    ),
    "a fact that was only offered outlives its sentence": (
        *converse(0),
        *take_sentence(4, FACT),
        kept(8, FACT, SHORTENED),
    ),
    "a kept message loses one sentence": (
        *(*converse(0), forget_kept(4, FACT), kept(6, SHORTENED), offer(8, SHORTENED, of=KEPT, account=KEPT)),
    ),
    "a kept message goes whole": (*converse(0), forget_kept(4, MESSAGE), kept(6)),
    "a reply goes alone": (*converse(0), forget_kept(4, REPLY), kept(6, FACT, MESSAGE)),
    "an ended fact's sentence is left out": (*converse(0), kept(4, ["f", 2, FACT[2]], SHORTENED, ended=["f"])),
    "a restore loses a change of mind, and frees a number": (*converse(0), change_mind(7), *pass_after_a_restore(8)),
    "a restore loses a correction, and frees a number": (
        *(save(0), correct(3), correct(5, "d", "ants", 3, revision=2), take(7, ["revision", "m:2", "wasps", True])),
        *(restore(9, backup=2), correct(11, "e", "moths"), offer(13, WASPS)),
    ),
    "the ledger replays a correction that the backup lacks": (
        *(save(0), correct(3), correct(5, "d", "ants", 3, revision=2), take(7, ["revision", "m:2", "wasps", True])),
        *(restore(9, backup=2), correct(11, replayed=True), offer(13, BEES), correct(15, "e", "moths")),
    ),
    "a change is undone": (*converse(0), *undo(6), kept(8, OLD_FACT, NEW_FACT, MESSAGE, ended=["g"])),
    "a write overlaps a seal": (erase(0, sealed=True, lasting=5), save(2), save(7, status=410)),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_history_breaks_its_property_and_no_other(name):
    expected, *events = BROKEN[name]
    assert {violation.property for violation in check([*events, Ending({})])} == {expected}


@pytest.mark.parametrize("name", INNOCENT)
def test_a_history_that_can_be_explained_passes(name):
    assert check([*INNOCENT[name], Ending({"dead jobs": 0})]) == []


def test_every_property_is_shown_broken():
    assert {each[0] for each in BROKEN.values()} | {"unopened", "unshredded"} == set(PROPERTIES)


def test_a_history_that_was_cut_short_does_not_pass():
    assert [violation.property for violation in check([save(0), listing(2, BEES)])] == ["unsettled"]


def test_a_history_is_read_back_as_it_was_written(tmp_path):
    events = [save(0), save(1, status=None), restore(3, backup=0), listing(5, BEES), Ending({"dead jobs": 0})]
    with closing(history.History(tmp_path / "history.jsonl")) as written:
        for event in events:
            written.add(event)
    assert history.read(tmp_path / "history.jsonl") == events


def test_a_batch_counts_once_and_its_items_are_recorded(tmp_path):
    items = [save(0, inside=True), save(0, "n", "t", "ants", inside=True)]
    with closing(history.History(tmp_path / "history.jsonl")) as written:
        written.add(op("batch", 0, members=items))
    assert written.answered == 1
    assert history.read(tmp_path / "history.jsonl") == [*items, op("batch", 0)]


@pytest.mark.parametrize(
    ("counts", "broken"),
    [({}, []), ({"unopened": 1}, ["unopened"]), ({"dropped": 1}, ["unopened"]), ({"unshredded": 1}, ["unshredded"])],
)
def test_the_vaults_keys_must_open_all_that_lives_and_nothing_else(counts, broken):
    keys = history.Keys(**{"opened": 5, "unopened": 0, "unshredded": 0, "dropped": 0} | counts)

    assert [each.property for each in check([Ending({}), keys])] == broken
