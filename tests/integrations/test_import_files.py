import gzip
import io
import json
import random

import pytest
from django.core.management import call_command

from integrations.imports import files, json_records
from integrations.imports.json_records import ITEMS, records_at
from memory.base.errors import Invalid
from memory.models import Namespace
from tests.integrations.import_files import ADA, zipped

ROWS = json.dumps([{"memory": "Keeps bees"}])


def test_a_zip_of_rows_leaves_out_what_lies_beside_them(agent, bring):
    litter = {"__MACOSX/out/._a.json": b"\0\5", "out/.trash/b.json": ROWS.replace("bees", "wasps"), "out/": ""}
    beside = {"README.md": "- Read me", "photo.png": b"\x89PNG", "package.json": {"name": "x"}}

    done = bring(
        agent, zipped({"out/a.json": ROWS, "out/b.csv": "text,kind\nCycles,\nHi,odd", **litter, **beside}), *ADA
    )

    assert agent.list() == ["Keeps bees", "Cycles"]
    assert "These files are not read: README.md, package.json, photo.png." in done.lines
    assert done.lines[-2].startswith("out/b.csv: line 3: rejected: kind")


def test_a_folder_of_notes(agent, tmp_path):
    (tmp_path / "people").mkdir()
    (tmp_path / "people/sam.md").write_text("# Sam\n- Rows")
    (tmp_path / "saved.txt.gz").write_bytes(gzip.compress(b"Keeps bees"))

    call_command("import", str(tmp_path), "--namespace", agent.namespace, *ADA)

    assert agent.list() == ["Sam: Rows", "Keeps bees"]


@pytest.mark.parametrize("pack", [gzip.compress, lambda export: zipped({"out/ada.json": export, "a.txt": "Hi"})])
def test_a_packed_export_keeps_its_history(agent, outsider, bring, pack):
    agent.replace(agent.save("Keeps bees", metadata={"long": "x" * 20_000}), "Keeps wasps")
    agent.save("Cycles")

    bring(outsider, pack(agent.get("/export").content))

    assert outsider.list() == ["Keeps wasps", "Cycles"]


def test_a_format_can_be_named(agent, bring):
    bring(agent, "text\nKeeps bees\n", *ADA, "--format", "text", name="notes.log")
    bring(agent, zipped({"a.json": ROWS.replace("bees", "wasps"), "b.md": "- Cycles"}), *ADA, "--format", "markdown")

    assert agent.list() == ["text", "Keeps bees", "Cycles"]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("a.jsonl", '{"title": "One"}\n{"title": "Two"}\n'),
        ("a.json", '[{"title": "One"}, 2]'),
        ("a.json", '{"data": {"text": "One"}}'),
        ("a.yaml", "# People\n- name: Ada\n"),
        ("a.csv", "name,age\nAda,36\n"),
        ("a.pdf", b"%PDF-1.7\n\xe2\xe3\0"),
        ("a.docx", zipped({"word/document.xml": "<a/>", "[Content_Types].xml": "<b/>"})),
        ("a.zip", zipped({})),
        ("a.af", '{"agents": []}'),
    ],
)
def test_an_unknown_format_is_refused_once_with_the_known_ones(agent, bring, capsys, name, file):
    with pytest.raises(Invalid, match=r"known formats are keepwell, chatgpt, .*markdown"):
        bring(agent, file, *ADA, name=name)

    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (gzip.compress(ROWS.encode())[:-6], "damaged or cut short"),
        (zipped({"a.json": ROWS})[:-30], "damaged or cut short"),
        (zipped({"a.json": ROWS, "b.json": ROWS[:-1]}), "b.json: line 1: the JSON"),
        (gzip.compress(ROWS.encode() + b" " * 2000), "unpacks to more than"),
        (zipped({"a.json": ROWS + " " * 600, "b.json.gz": gzip.compress(ROWS.encode() + b" " * 600)}), "unpacks to"),
    ],
    ids=["gz", "zip", "second file", "large gz", "large together"],
)
def test_a_packed_file_that_is_damaged_or_too_large_writes_nothing(database_url, tmp_path, monkeypatch, file, message):
    monkeypatch.setattr(files, "UNPACKED_BYTES", 1000)
    (tmp_path / "file").write_bytes(file)

    with pytest.raises(Invalid, match=message):
        call_command("import", str(tmp_path / "file"), "--namespace", "never-made", *ADA)

    assert not Namespace.objects.filter(name="never-made").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [("[" * 100_000, "nested deeper"), ('{"a":' * 100_000, "nested deeper"), (f'["{"a" * 80_000}"]', "larger than")],
    ids=["lists", "objects", "size"],
)
def test_json_has_limits(monkeypatch, text, message):
    monkeypatch.setattr(json_records, "RECORD_CHARACTERS", 40_000)

    with pytest.raises(Invalid, match=message):
        list(records_at(io.StringIO(text), ITEMS))


def test_half_an_emoji_costs_one_character_wherever_the_file_is_cut(monkeypatch):
    monkeypatch.setattr(json_records, "CHUNK", 37)
    draw = random.Random(1)
    pieces = {"🐝": "🐝", "\ud83dé": "\ufffdé", " \udc1d": " \ufffd", "\\": "\\", "ud83d": "ud83d", "a": "a", '"': '"'}
    for _ in range(200):
        drawn = draw.choices(list(pieces), k=40)

        (record,) = records_at(io.StringIO(json.dumps([{"a": "".join(drawn)}])), ITEMS)

        assert record.fields == {"a": "".join(map(pieces.get, drawn))}
