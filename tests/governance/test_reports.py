import base64
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.core.management import CommandError

from governance import signing
from tests.governance.erasing import command, erase, fill
from tests.support.agents import Agent, ok
from tests.support.servers import Service


@pytest.fixture(scope="module")
def erased(http):
    agent = Agent.of_namespace(http, "reports").on("lovelace")
    fill(agent)
    return agent, erase(agent, sealed=True, reference="Löschung № 7")


@pytest.fixture
def report(erased):
    return json.loads(json.dumps(erased[1]))


@pytest.fixture
def public_key(erased):
    return ok(erased[0].request("GET", "/signing-keys")).results[-1].public_key


@pytest.fixture
def verify(tmp_path, public_key):
    def check(content, key=public_key):
        file = tmp_path / "report.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return command("verify_report", file, *(["--public-key", key] if key else []))

    return check


def test_a_report_says_who_asked_what_stays_and_what_is_out_of_reach_but_no_content(erased, report):
    assert report["requested_by"] == f"key:{erased[0].key[:11]}"
    assert report["requested_at"] < report["finished_at"]
    for field, words in {"outside": "logs exports broker provider vault", "kept": "idempotency audit ledger"}.items():
        assert all(word in " ".join(report[field]).lower() for word in words.split())
    assert not any(word in json.dumps(report) for word in ("bees", "honey", "lovelace"))


def test_a_report_can_be_checked_without_keepwell(report, public_key):
    signature = base64.b64decode(report.pop("signature")["value"])
    canonical = json.dumps(report, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()

    assert Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key)).verify(signature, canonical) is None


def test_the_command_needs_the_public_key_and_nothing_else(report, public_key, tmp_path):
    (tmp_path / "report.json").write_text(json.dumps(report))

    done = Service(tmp_path / "home").run("verify-report", tmp_path / "report.json", "--public-key", public_key)

    assert (done.returncode, done.stderr) == (0, "")
    assert f"{report['account_ref']} was erased and sealed" in done.stdout
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_layout_and_encoding_do_not_matter(report, verify, encoding):
    report["generation"] = float(report["generation"])
    text = json.dumps(dict(reversed(report.items())), indent="\t", ensure_ascii=False).replace("\n", "\r\n")

    assert "signature holds" in verify(text.encode(encoding))


def test_a_change_to_any_field_is_found(report, verify):
    changed = [report | {name: "other"} for name in report.keys() - {"signature", "format"}]
    changed += [report | {"signature": report["signature"] | {name: None}} for name in report["signature"]]
    changed += [report | {"note": "added"}, report | {"stores": report["stores"][1:]}, report | {"id": "\ud800"}]

    for each in changed:
        with pytest.raises(CommandError, match="does not hold"):
            verify(each)


def test_a_report_signed_by_another_key_is_refused_or_comes_with_a_warning(report, verify, monkeypatch):
    monkeypatch.setattr(signing, "_private_keys", lambda: [Ed25519PrivateKey.generate()])
    foreign = signing.sign(report)

    with pytest.raises(CommandError, match="another key"):
        verify(foreign)
    assert "Anyone can make such a key" in verify(foreign, key=None)


def test_what_is_not_a_verified_report_is_refused_with_its_cause(report, verify):
    for content, cause in [
        (b"", "not a report in JSON"),
        (json.dumps(report).replace("{", '{"sealed": false, ', 1).encode(), "given twice"),
        ([report], "not an erasure report"),
        (report | {"signature": None}, "still running"),
        (report | {"format": 2}, "does not know"),
        (signing.sign(report | {"status": "failed"}), "erasure failed"),
    ]:
        with pytest.raises(CommandError, match=cause):
            verify(content)
    with pytest.raises(CommandError, match="32 bytes in base64"):
        verify(report, key=report["signature"]["key_id"])
