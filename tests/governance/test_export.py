import hashlib
import json
import stat

import pytest
from django.core.management import call_command

from governance.export import streaming
from memory.access.accounts import Address
from memory.base.errors import PartitionErased
from memory.models import AuditEvent
from tests.support.agents import ok, refused


def records(export, type):
    return [record for record in export["records"] if record["record"] == type]


def texts(export):
    return [record["content"]["text"] for record in records(export, "revision")]


def address(agent):
    return Address.named(agent.namespace, agent.account)


def test_an_export_holds_the_accounts_history_and_nobody_elses(agent, neighbour, outsider):
    agent.replace(agent.save("Lives in Lisbon", labels=["home"], metadata={"n": 2**70}), "Lives in Porto")
    gone = agent.save("Keeps bees")
    neighbour.save("Keeps goats")
    outsider.save("Keeps geese")
    assert "Keeps bees" in texts(ok(agent.get("/export")))
    agent.forget(gone.memory)

    export = ok(agent.get("/export"))

    assert (export.format, export.version, export.account) == ("keepwell-export", 1, "ada")
    assert texts(export) == ["Lives in Lisbon", "Lives in Porto"]
    assert records(export, "revision")[1].content.metadata == {"n": 2**70}
    assert records(export, "account")[0].content.name == "ada"
    assert {each.memory_id for each in records(export, "tombstone")} == {gone.memory}
    assert [each.action for each in records(export, "receipt")] == ["save", "replace", "save", "forget"]
    assert [each.action for each in records(export, "audit_event")] == ["save", "replace", "save", "forget"]


def test_an_export_is_one_record_a_line_under_a_checksum(agent):
    agent.save("one\ntwo\u2028three\x85 🐝")

    response = agent.get("/export")

    *lines, _ = response.content.splitlines(keepends=True)
    assert response.json()["sha256"] == hashlib.sha256(b"".join(lines)).hexdigest()
    assert [json.loads(line.rstrip(",")) for line in response.text.splitlines()[1:-1]] == response.json()["records"]


def test_the_same_state_gives_the_same_bytes_by_either_door_and_each_export_is_audited(agent, tmp_path):
    agent.save("Keeps bees")
    file = tmp_path / "ada.json"

    first = agent.get("/export").content
    call_command("export", namespace=agent.namespace, account="ada", output=file)

    assert file.read_bytes() == first
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [file]
    assert AuditEvent.objects.filter(account_ref=address(agent).ref, action="export").count() == 2


def test_an_account_that_was_never_written_to_has_no_records(agent, neighbour):
    neighbour.save("Keeps goats")

    assert ok(neighbour.get("/export")).records != []
    assert ok(agent.get("/export")).records == []


def test_an_export_needs_the_govern_scope_and_its_own_account(agent):
    refused(agent.with_key().get("/export"), 403, "forbidden")
    refused(agent.with_key(["govern"], account="bob").get("/export"), 403, "forbidden")


def test_an_erased_account_exports_only_its_stubs_and_a_sealed_one_nothing(agent):
    agent.save("Keeps bees")
    ok(agent.post("/erasures", "first", sealed=False))

    export = ok(agent.get("/export"))
    assert {record.record for record in export.records} == {"account", "audit_event", "erasure"}

    ok(agent.post("/erasures", "second", sealed=True))
    refused(agent.get("/export"), 410, "partition_erased")


def test_writes_during_an_export_are_not_in_it(agent):
    saved = agent.save("Lives in Lisbon")
    bees = agent.save("Keeps bees")
    before = agent.get("/export").content

    chunks = streaming.export_account(address(agent), "test")
    agent.replace(saved, "Lives in Porto")
    agent.forget(bees.memory)

    assert b"".join(chunks) == before != agent.get("/export").content


def test_an_erasure_cuts_an_export_short(agent):
    agent.save_all([f"Note {n}" for n in range(4)], metadata={"padding": "x" * 60_000})
    chunks = streaming.export_account(address(agent), "test")
    assert b"Note 0" in next(chunks)

    ok(agent.post("/erasures", "now", sealed=False))

    with pytest.raises(PartitionErased):
        next(chunks)


def test_a_download_that_fails_midway_is_not_json(agent, monkeypatch):
    agent.save_all([f"Note {n}" for n in range(4)], metadata={"padding": "x" * 60_000})
    render = streaming.records.render

    def fail_at_receipts(row, record):
        if record == "receipt":
            raise RuntimeError
        return render(row, record)

    monkeypatch.setattr(streaming.records, "render", fail_at_receipts)
    response = agent.get("/export")

    assert "This export is incomplete" in response.text
    assert "sha256" not in response.text
    with pytest.raises(json.JSONDecodeError):
        response.json()


@pytest.mark.parametrize("arguments", [["export"], ["erase", "--dry-run"], ["erase", "--unsealed", "--yes"]])
def test_a_command_says_when_the_name_is_nobodys(agent, capsys, arguments):
    agent.save("Keeps bees")

    for name, is_noted in (("adda", True), ("ada", False)):
        call_command(*arguments, "--namespace", agent.namespace, "--account", name)
        assert ("check the spelling" in capsys.readouterr().err) == is_noted
