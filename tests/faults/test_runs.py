"""The harness on a real cluster: whole, and with each guard removed."""

import subprocess
import sys

import pytest

from tests.faults import history
from tests.faults.checker import check
from tests.faults.guards import GUARDS, ROOT, copy_source

SHORT = [
    "kill web",
    "pause worker",
    "kill database",
    "empty broker",
    "drop commits",
    "lose vault's answers",
    "hanging model",
    "restore",
    "kill while shredding",
    "rewind",
]


def harness(folder, *options, faults=()):
    """In a process of its own, so that its bucket's credentials and its threads stay out of the other tests."""
    dealt = [f"--faults={len(faults)}", *(f"--only={name}" for name in faults)]
    command = [sys.executable, "-m", "tests.faults", "--fierce", f"--out={folder}", *dealt, *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert "operations answered" in done.stdout, done.stdout + done.stderr
    return done, history.read(folder / "history.jsonl")


@pytest.mark.long
def test_every_property_holds_through_a_short_run(tmp_path):
    done, events = harness(tmp_path, "--operations=2000", faults=SHORT)

    assert done.returncode == 0, done.stdout
    assert sorted(each.name for each in events if isinstance(each, history.Fault)) == sorted(SHORT)
    ops = [each for each in events if isinstance(each, history.Op)]
    done = {op.action for op in ops if op.ok}
    assert {"save", "replace", "forget", "learn", "erase", "list", "search", "revise", "derive"} <= done
    assert {"plan", "forget_about", "history", "mutes", "pin", "retract", "batch", "certificate", "share"} <= done
    assert {"open", "context", "project", "dispatch", "finish", "turn", "make_tenant", "erase_tenant"} <= done
    assert {op.via for op in ops if op.ok} == {"web-1", "web-2", "queue", "command"}
    assert next(each for each in events if isinstance(each, history.Keys)).opened > 0
    assert any(op.replayed for op in ops)
    assert any(not op.answered for op in ops)


@pytest.mark.long
def test_every_property_holds_with_memories_too_large_for_a_list_of_parameters(tmp_path):
    done, events = harness(tmp_path, "--operations=300", "--largest=7000", faults=["kill web"])

    assert done.returncode == 0, done.stdout
    forgotten = {op.account for op in events if isinstance(op, history.Op) and op.action == "forget" and op.ok}
    assert {"grown-0", "grown-1"} <= {account.partition("/")[2] for account in forgotten}


@pytest.mark.parametrize("guard", GUARDS)
def test_each_guard_is_still_where_its_removal_looks_for_it(guard, tmp_path):
    copy_source(tmp_path, GUARDS[guard].edits)

    for name, _, _ in GUARDS[guard].edits:
        assert (tmp_path / name).read_text() != (ROOT / name).read_text()
        compile((tmp_path / name).read_text(), name, "exec")


@pytest.mark.parametrize("piece", ["what no file holds", "import"])
def test_a_removal_that_finds_its_piece_gone_or_doubled_fails(piece, tmp_path):
    with pytest.raises(LookupError, match="not once"):
        copy_source(tmp_path, [("memory/access/accounts.py", piece, "")])


@pytest.mark.long
@pytest.mark.parametrize("guard", GUARDS)
def test_the_checker_catches_a_removed_guard(guard, tmp_path):
    """Whether a run meets the case that a guard is for is a matter of chance, so a longer one follows if it did not."""
    faults = ["restore"] if guard == "ledger" else []
    for seed, operations in enumerate((1000, 3000, 12_000), 1):
        options = f"--without={guard}", f"--seed={seed}", f"--operations={operations}"
        done, events = harness(tmp_path / str(seed), *options, faults=faults)
        if broken := GUARDS[guard].protects & {violation.property for violation in check(events)}:
            break

    assert broken, done.stdout
    assert done.returncode == 1
