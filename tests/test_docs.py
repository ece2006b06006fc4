"""The docs are checked against the product: their settings, their links and their examples."""

import json
import os
import re
import subprocess
from pathlib import Path

import httpx
import pytest

from memory.base.errors import Refusal
from memory.jobs.kinds import kinds
from tests.support.servers import Service, fresh_database, wait_until

ROOT = Path(__file__).parent.parent
SOURCE = ("config", "governance", "integrations", "memory", "operations")
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"```sh\n(curl [^`]*)```\n+```json\n([^`]*)```")
ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def links(page):
    """The file and the anchor of each link within the project."""
    targets = (target.partition("#") for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def as_shown(real, shown, ids):
    """A real answer as a page would show it: the fields that it names, "…" for any value or words, and its own ids."""
    if shown == "…" and real is not None:
        return shown
    if isinstance(shown, str) and isinstance(real, str) and "…" in shown:
        return shown if re.fullmatch(".*".join(map(re.escape, shown.split("…"))), real, re.S) else real
    if isinstance(shown, dict) and isinstance(real, dict):
        return {name: as_shown(real[name], shown[name], ids) for name in shown if name in real}
    if isinstance(shown, list) and isinstance(real, list) and len(shown) == len(real):
        return [as_shown(*pair, ids) for pair in zip(real, shown, strict=True)]
    if isinstance(shown, str) and ID.fullmatch(shown) and ID.fullmatch(str(real)):
        if real not in ids.values():
            ids.setdefault(shown, real)
        return shown if ids.get(shown) == real else real
    return real


@pytest.fixture(scope="module")
def service(server_url, tmp_path_factory):
    with fresh_database(server_url) as url, Service(tmp_path_factory.mktemp("docs"), database_url=url) as service:
        yield service


@pytest.mark.parametrize("page", ["README.md", "docs/reference/api.md"])
def test_the_examples_get_the_answers_shown(service, page):
    text = (ROOT / page).read_text()
    examples = EXAMPLE.findall(text)
    assert 0 < len(examples) == len(re.findall(r"^curl ", text, re.M))
    key = service.create_key(Path(page).stem, "read,write,govern" if page == "README.md" else "read,write")
    env = {"PATH": os.environ["PATH"], "API": f"{service.url}/api/v1", "KEY": key}
    ids = {}

    for command, answer in examples:
        typed = ID.sub(lambda shown: ids[shown[0]], command)
        done = subprocess.run(["sh", "-c", typed], env=env, capture_output=True, text=True, timeout=60, check=True)

        shown = json.loads(answer)
        assert as_shown(json.loads(done.stdout), shown, ids) == shown, command
        if command.startswith("curl $API/sources "):
            wait_until_learned(env, json.loads(done.stdout)["id"])


def wait_until_learned(env, id):
    def status():
        asked = {"params": {"account": "ada"}, "headers": {"Authorization": f"Bearer {env['KEY']}"}, "trust_env": False}
        return httpx.get(f"{env['API']}/sources/{id}", **asked).json()["status"]

    wait_until(lambda: status() != "pending")


def test_every_setting_has_a_row_in_the_configuration_page():
    source = "\n".join(file.read_text() for package in SOURCE for file in (ROOT / package).rglob("*.py"))
    read = set(re.findall(r"""["'](KEEPWELL_[A-Z0-9_]+|DATABASE_URL)["']""", source))
    page = (ROOT / "docs/reference/configuration.md").read_text()

    assert {"KEEPWELL_HOME", "KEEPWELL_RATE_LIMIT"} <= read
    assert read - set(re.findall(r"^\| `(\w+)`", page, re.M)) == set()


def test_every_error_code_has_a_row_in_the_api_guide():
    rows = re.findall(r"^\| (\d+) \| `(\w+)`", (ROOT / "docs/reference/api.md").read_text(), re.M)

    assert {(str(refusal.status), refusal.code) for refusal in Refusal.__subclasses__()} == set(rows)


def test_every_kind_of_job_has_a_row_with_its_queue():
    rows = re.findall(r"^\| (`.*?`) \| `(\w+)` \|", (ROOT / "docs/operate/jobs.md").read_text(), re.M)
    shown = {name: queue for names, queue in rows for name in re.findall(r"\w+", names)}

    assert shown == {name: kind.queue for name, kind in kinds().items() if not kind.handler.startswith("tests.")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = [
        (file, anchor) for file, anchor in links(page) if not file.exists() or (anchor and anchor not in anchors(file))
    ]

    assert broken == []


def test_the_index_links_to_every_page_and_the_readme_to_the_index():
    readme, *docs = PAGES
    index = ROOT / "docs/README.md"

    assert set(docs) - {file for file, _ in links(index)} == {index}
    assert index in {file for file, _ in links(readme)}
