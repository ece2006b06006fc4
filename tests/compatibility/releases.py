"""What each release left here to be held to, one folder a release."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = Path(__file__).parent / "released"
RELEASES = sorted(FOLDER.glob("*/"))


def read(file):
    return json.loads(file.read_text())


def write(file, value):
    file.write_text(json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False) + "\n")
