"""Release 0.1.0 as a program to run, from this repository's history and with the packages that it locked."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMIT = "a4a03b2"
FOLDER = ROOT / ".tools" / f"release-{COMMIT}"


def is_in_the_history():
    return subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True).returncode == 0


def first_release():
    """The options of a Service that runs it."""
    if not (FOLDER / ".venv" / ".synced").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        source = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x"], cwd=FOLDER, input=source, check=True)
        env = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "MAKEFLAGS")}
        python = Path(sys.executable).resolve()
        subprocess.run(["make", "-s", ".venv/.synced", f"PYTHON={python}"], cwd=FOLDER, env=env, check=True)
    return {"command": [FOLDER / ".venv" / "bin" / "keepwell"], "cwd": FOLDER}
