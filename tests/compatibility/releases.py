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


def formats(base=HERE):
    """Likewise the homes that came between two releases, as "formats/NAME"."""
    names = {folder.name for folder in base.glob("formats/*/")}
    return sorted(f"formats/{name}" for name in names | {file.stem for file in base.glob("checksums/formats/*.json")})


def freeze(stored, base=HERE):
    """`stored` is one of `versions()` or of `formats()`."""
    write(base / "checksums" / f"{stored}.json", _checksums(stored, base))


def changes(stored, base=HERE):
    then, now = read(base / "checksums" / f"{stored}.json"), _checksums(stored, base)
    return [
        f"{name}: {'added' if name not in then else 'removed' if name not in now else 'changed'}"
        for name in sorted(then | now)
        if then.get(name) != now.get(name)
    ]


def _checksums(stored, base):
    folders = [stored] if stored.startswith("formats/") else [f"released/{stored}", f"interfaces/{stored}"]
    files = (file for folder in folders for file in (base / folder).rglob("*"))
    return {file.relative_to(base).as_posix(): digest(file) for file in files if not file.is_dir()}
