"""`python -m tests.compatibility.make` stores and freezes what every later version will be held to.

With `--format NAME` it does so only for a home, for a format that is written before its release is made.
"""

import argparse
import os
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import get_args

import django

from tests.compatibility.releases import HERE, ROOT, formats, freeze, versions, write


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", metavar="NAME")
    name = parser.parse_args().format
    made = make_release() if name is None else make_format(f"formats/{name}")
    freeze(made)
    print(f"Wrote and froze {made} in {HERE.relative_to(ROOT)}.")


def make_format(name):
    if name in formats():
        sys.exit(f"{name} is stored, so its files must stay as they are: choose another name.")
    django.setup()
    with tempfile.TemporaryDirectory() as home:
        store_home(Path(home))
        shutil.copytree(home, HERE / name)
    return name


def make_release():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    if version in versions():
        sys.exit(f"{version} is released, so its files must stay as they are: raise the version in pyproject.toml.")
    django.setup()
    with tempfile.TemporaryDirectory() as released, tempfile.TemporaryDirectory() as interfaces:
        store_surface(Path(released))
        store_home(Path(released))
        store_interfaces(Path(interfaces))
        shutil.copytree(released, HERE / "released" / version)
        shutil.copytree(interfaces, HERE / "interfaces" / version)
    return version


def store_surface(folder):
    from tests.compatibility import surface  # It imports models, as do the modules below.

    for part in (surface.openapi, surface.commands, surface.settings, surface.migrations):
        write(folder / f"{part.__name__}.json", part())


def store_interfaces(folder):
    from tests.compatibility import client_surface, doors, exchanges, steps, typescript_surface

    write(folder / "client.json", client_surface.snapshot())
    write(folder / "typescript.json", typescript_surface.names())
    with tempfile.TemporaryDirectory() as home, doors.serving(home) as new_doors:
        write(folder / "mcp-tools.json", new_doors().tools())
        for door, asked in steps.BY_DOOR.items():
            with getattr(new_doors(), door)() as send:
                write(folder / f"{door}.json", {"steps": asked, "answers": exchanges.play(asked, send)})


def store_home(folder):
    from django.conf import settings
    from django.utils import timezone

    from config import database
    from governance.recovery.entry_kinds import AnyEntry
    from tests.compatibility import contents, story
    from tests.support.installation import command

    with database.prepared():
        expected = story.play(folder)
        command("backup", folder / "whole.backup")
        rows, kinds = contents.row_counts(), contents.ledger_kinds()
        # A sound home has no stuck entry.
        lacking = [name for name, count in rows.items() if not count and name != "memory.StuckEntry"]
        lacking += [kind for entry in get_args(AnyEntry) if (kind := entry.model_fields["kind"].default) not in kinds]
        if lacking:
            sys.exit(f"Nothing was written. Have tests/compatibility/story.py make one of each: {', '.join(lacking)}.")
        held = {"made_at": timezone.now().isoformat(), "rows": rows, "ciphertexts": contents.opened_ciphertexts()}
    write(folder / "expected.json", expected | held)
    shutil.copytree(settings.HOME.vault, folder / "vault")
    shutil.copy(settings.HOME.master_key, folder / "test-only-master.key")


if __name__ == "__main__":
    main()
