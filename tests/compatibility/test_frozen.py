"""What a release left never changes. If one of these fails, put the files back."""

import shutil
import subprocess
import sys

import pytest

from tests.compatibility.releases import HERE, ROOT, changes, digest, formats, read, versions

DIGESTS_OF_CHECKSUMS = {
    "0.1.0": "55f2c6503b520b428c479a098208f10cf32a30ca920d82b14177fa9e31d4e7aa",
    "0.2.0": "2707948e983ad624e9d6a6deab489c24af098b2dbb478393026726070b6440e3",
    "formats/2": "17ff75d304388998c7c3428763d52e1c5be699e90d9ac0c7d945bec4509d28c3",
}


@pytest.fixture
def copy(tmp_path):
    """This folder, in a copy of the tests that git knows nothing of."""
    shutil.copytree(ROOT / "tests", tmp_path / "tests", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "client-ts").symlink_to(ROOT / "client-ts")
    return tmp_path / HERE.relative_to(ROOT)


def make(copy, version, *options):
    root = copy.parents[1]
    (root / "pyproject.toml").write_text(f'[project]\nversion = "{version}"\n')
    command = [sys.executable, "-m", "tests.compatibility.make", *options]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


@pytest.mark.parametrize("stored", [*versions(), *formats()])
def test_a_release_or_a_format_has_the_files_that_it_was_made_with(stored):
    assert changes(stored) == []


@pytest.mark.parametrize("stored", DIGESTS_OF_CHECKSUMS)
def test_checksums_were_not_made_again(stored):
    assert digest(HERE / f"checksums/{stored}.json") == DIGESTS_OF_CHECKSUMS[stored]


def test_a_changed_a_removed_and_an_added_file_are_named(copy):
    settings = copy / "released/0.1.0/settings.json"
    settings.write_bytes(settings.read_bytes().replace(b"\n", b"\r\n", 1))
    (copy / "interfaces/0.1.0/queue.json").unlink()
    (copy / "released/0.1.0/vault/.hidden").touch()

    assert changes("0.1.0", copy) == [
        "interfaces/0.1.0/queue.json: removed",
        "released/0.1.0/settings.json: changed",
        "released/0.1.0/vault/.hidden: added",
    ]


@pytest.mark.parametrize("left", ["released", "checksums"])
def test_a_release_is_not_made_again_while_any_part_of_it_is_left(copy, left):
    for part in {"released", "interfaces", "checksums"} - {left}:
        shutil.rmtree(copy / part)

    done = make(copy, "0.1.0")

    assert (done.returncode, done.stderr.partition(",")[0]) == (1, "0.1.0 is released")
    assert not (copy / "interfaces").exists()


def test_a_format_whose_home_is_lost_is_missed_and_not_made_again(copy):
    shutil.rmtree(copy / "formats/2")

    done = make(copy, "0.2.0", "--format", "2")

    assert (done.returncode, done.stderr.partition(",")[0]) == (1, "formats/2 is stored")
    assert "formats/2/whole.backup: removed" in changes("formats/2", copy)


@pytest.mark.long
def test_making_a_release_freezes_it(copy):
    done = make(copy, "99.0.0")

    assert done.returncode == 0, done.stderr
    assert "99.0.0 is released" in make(copy, "99.0.0").stderr
    assert changes("99.0.0", copy) == changes("0.1.0", copy) == []
    names = read(copy / "interfaces/99.0.0/typescript.json")
    assert {"keepwell-client Keepwell.save", "keepwell-client/ai withMemory"} <= set(names)
    assert "keepwell-client Keepwell.route" not in names
    edited = ["interfaces/99.0.0/mcp.json", "released/99.0.0/whole.backup"]
    for name in edited:
        (copy / name).write_text("")
    assert changes("99.0.0", copy) == [f"{name}: changed" for name in edited]
