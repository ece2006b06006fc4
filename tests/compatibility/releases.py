"""What each release left here to be held to, and the checksums that freeze it."""

import hashlib
import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("released/*/"))
# With those of formats that came between two releases.
HOMES = [*RELEASES, *sorted(HERE.glob("formats/*/"))]


def read(file):
    return json.loads(file.read_text(encoding="utf-8"))


def write(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False)
    file.write_text(text + "\n", encoding="utf-8", newline="\n")


def digest(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def versions(base=HERE):
    """Every version of which anything is left, so that losing one part does not make it unreleased."""
    folders = [*base.glob("released/*/"), *base.glob("interfaces/*/")]
    return sorted({folder.name for folder in folders} | {file.stem for file in base.glob("checksums/*.json")})


def freeze(version, base=HERE):
    write(base / "checksums" / f"{version}.json", _checksums(version, base))


def changes(version, base=HERE):
    then, now = read(base / "checksums" / f"{version}.json"), _checksums(version, base)
    return [
        f"{name}: {'added' if name not in then else 'removed' if name not in now else 'changed'}"
        for name in sorted(then | now)
        if then.get(name) != now.get(name)
    ]


def _checksums(version, base):
    files = (file for part in ("released", "interfaces") for file in (base / part / version).rglob("*"))
    return {file.relative_to(base).as_posix(): digest(file) for file in files if not file.is_dir()}
