"""`python -m tests.compatibility.make` stores this version's home and surface, for every later one to be held to."""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import get_args

import django

from tests.compatibility.releases import FOLDER, ROOT, write


def main():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    tags = subprocess.run(["git", "tag", "--list", f"v{version}"], cwd=ROOT, capture_output=True, check=True).stdout
    if tags:
        sys.exit(f"{version} is released, so its folder must stay as it is: raise the version in pyproject.toml.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with tempfile.TemporaryDirectory() as draft:
        store_surface(Path(draft))
        store_home(Path(draft))
        shutil.rmtree(FOLDER / version, ignore_errors=True)
        shutil.copytree(draft, FOLDER / version)
    print(f"Wrote {(FOLDER / version).relative_to(ROOT)}.")


def store_surface(folder):
    from tests.compatibility import surface  # It imports models, as do the modules below.

    for part in (surface.openapi, surface.commands, surface.settings, surface.migrations):
        write(folder / f"{part.__name__}.json", part())


def store_home(folder):
    from django.conf import settings
    from django.utils import timezone

    from config import database
    from governance.catchup import AnyEntry
    from tests.compatibility import contents, story
    from tests.support.installation import command

    with database.prepared():
        expected = story.play(folder)
        command("backup", folder / "whole.backup")
        rows, kinds = contents.row_counts(), contents.ledger_kinds()
        lacking = [name for name, count in rows.items() if not count]
        lacking += [kind for entry in get_args(AnyEntry) if (kind := entry.model_fields["kind"].default) not in kinds]
        if lacking:
            sys.exit(f"Nothing was written. Have tests/compatibility/story.py make one of each: {', '.join(lacking)}.")
        held = {"made_at": timezone.now().isoformat(), "rows": rows, "ciphertexts": contents.opened_ciphertexts()}
    write(folder / "expected.json", expected | held)
    shutil.copytree(settings.HOME.vault, folder / "vault")
    shutil.copy(settings.HOME.master_key, folder / "test-only-master.key")


if __name__ == "__main__":
    main()
