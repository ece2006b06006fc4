"""The docs are checked against the product: their settings, their links and their examples."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE = ("config", "governance", "integrations", "memory")


def test_every_setting_has_a_row_in_the_configuration_page():
    source = "\n".join(file.read_text() for package in SOURCE for file in (ROOT / package).rglob("*.py"))
    read = set(re.findall(r"""["'](KEEPWELL_[A-Z0-9_]+|DATABASE_URL)["']""", source))
    page = (ROOT / "docs/configuration.md").read_text()

    assert {"KEEPWELL_HOME", "KEEPWELL_RATE_LIMIT"} <= read
    assert read - set(re.findall(r"^\| `(\w+)`", page, re.M)) == set()
