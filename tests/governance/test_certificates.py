"""Every forget has a signed certificate, which says no more than the vault shows."""

import json
from unittest import mock

import pytest
from django.core.management import CommandError

from governance.signing import is_signed_by
from memory.job_kinds import REWRITE
from memory.jobs.queueing import enqueue
from memory.vault.key_files import KeyFiles
from tests.governance.erasing import command, erase
from tests.memory.helpers import account_of, part
from tests.memory.jobs.helpers import run_now
from tests.memory.learning.helpers import learn
from tests.memory.plans.helpers import carry_out, plan
from tests.support.agents import ok, refused
from tests.support.runs import set_policy


def certificate(agent, receipt):
    return ok(agent.get("/certificates", key=receipt.key))


def verify(document, tmp_path, *options):
    (file := tmp_path / "certificate.json").write_text(json.dumps(document, indent=2))
    return command("verify_report", file, *options)


def test_it_says_what_went_when_and_who_asked_and_holds_no_content(agent, tmp_path):
    bees = agent.replace(agent.save("keeps bees", labels=["apiary"]), "keeps many bees")
    honey = agent.save("sells honey", depends_on=[part(bees)])
    agent.forget(agent.save("has a cat").memory)
    forgot = agent.forget(bees.memory, key="beekeeping")

    found = certificate(agent, forgot)

    assert (found.status, found.memories) == ("verified", [bees.memory, honey.memory])
    assert (found.forgotten_at, found.requested_by) == (forgot.committed_at, f"key:{agent.key[:11]}")
    assert found.rows == [{"name": "revisions", "count": 3}]
    assert found["keys"] == {"destroyed": 3, "remaining": 0, "files_with_old_versions": 0}
    assert (found.vectors, found.in_format_1_backups) == ("encrypted", False)
    assert not any(word in json.dumps(found) for word in ("bees", "honey", "apiary", "beekeeping", '"ada"'))
    (key,) = ok(agent.request("GET", "/signing-keys")).results
    assert "keyring was checked" in verify(found, tmp_path, "--public-key", key.public_key)
    with pytest.raises(CommandError, match="does not hold"):
        verify(found | {"memories": []}, tmp_path)


def test_a_forget_by_description_names_its_shortened_messages_and_its_mute(agent):
    set_policy(agent, learning="automatic", keep_conversations=True)
    learn(agent, "My divorce is final. I live in Tartu with two cats.")
    forgot = carry_out(agent, plan(agent, "my divorce"), mute=True, about="my divorce")

    found = certificate(agent, forgot)

    assert (found.action, found.shortened) == ("forget_about", forgot.shortened)
    assert {"revisions", "source messages"} <= {each.name for each in found.rows}
    assert any("mute" in line for line in found.outside)


def test_it_fails_while_the_vault_still_yields_a_key(agent, tmp_path):
    with mock.patch("memory.vault.account_keys.AccountKey.shred"):
        found = certificate(agent, forgot := agent.forget(agent.save("keeps bees").memory))

    assert (found.status, found["keys"].remaining, found["keys"].destroyed, found.checked) == ("failed", 1, 0, [])
    assert is_signed_by(found, found.signature.public_key)
    with pytest.raises(CommandError, match="still has keys"):
        verify(found, tmp_path)
    assert certificate(agent, forgot).status == "verified"


def test_masked_vectors_are_named_for_as_long_as_a_backup_may_hold_them(agent, neighbour, tmp_path):
    set_policy(agent, vectors="masked")
    early, earlier = agent.save("keeps bees"), agent.save("keeps hens")
    neighbour.save("plays chess")
    found = certificate(agent, agent.forget(earlier.memory))
    assert (found.vectors, any("masked" in line for line in found.outside)) == ("masked", True)
    assert "masked vectors" in verify(found, tmp_path)
    assert erase(neighbour).vectors == "masked"

    set_policy(agent, vectors="encrypted")
    run_now(id=enqueue(REWRITE, account_of(agent), waking=False))

    assert certificate(agent, agent.forget(agent.save("rows").memory)).vectors == "encrypted"
    assert certificate(agent, agent.forget(early.memory)).vectors == "masked"


def test_only_a_forget_of_ones_own_account_has_one(agent, neighbour, outsider):
    saved = agent.save("keeps bees")
    refused(agent.commit("forget", key="late", memory=saved.memory, revision=7), 409, "conflict")
    forgot = agent.forget(saved.memory)
    again = agent.forget(saved.memory)

    assert certificate(agent.with_key(("read",)), again).memories == [saved.memory]
    for key in (saved.key, "late", "never sent"):
        refused(agent.get("/certificates", key=key), 404, "not_found")
    for other in (neighbour, outsider):
        refused(other.get("/certificates", key=forgot.key), 404, "not_found")
    refused(agent.with_key(account="bob").get("/certificates", key=forgot.key), 403, "forbidden")
    erase(agent)
    refused(agent.get("/certificates", key=forgot.key), 410, "partition_erased")


def test_a_forget_signs_nothing_and_lists_no_part(agent):
    saved = agent.save("keeps bees")

    with (
        mock.patch("governance.signing.sign", side_effect=AssertionError),
        mock.patch.object(KeyFiles, "part_numbers", side_effect=AssertionError),
    ):
        assert agent.forget(saved.memory).outcome == "forgotten"
