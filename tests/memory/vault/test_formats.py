"""Stored data outlives releases. If one of these fails, add a new format; never change the expected value."""

from uuid import UUID

import numpy as np
import pytest
from cryptography.exceptions import InvalidTag

from memory.commits import digests, receipts
from memory.commits.commands import parse_command
from memory.language.normalising import normalise
from memory.models.memories import revision_place
from memory.models.vectors import pack, unpack, vector_place
from memory.vault.account_keys import AccountKey
from memory.vault.account_secrets import AccountSecrets
from memory.vault.key_files import KeyFiles, Part, account_key_name
from memory.vault.keys import Vault
from memory.vault.leaves import Series, leaf_at
from memory.vault.stores import FolderStore


def key_of(secret):
    return AccountKey(KeyFiles(None, UUID(int=0), 1), AccountSecrets.unpack(secret))


KEY = key_of(bytes(range(32)))
ID = "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70"
FULL = {
    "action": "save",
    "text": "Élève 蜜蜂",
    "kind": "fact",
    "trust": "automatic",
    "labels": ["b", "a"],
    "metadata": {"z": [1, 2.5, None, True], "a": {}},
    "valid_from": "2026-01-01T02:00:00+02:00",
    "valid_until": "2026-08-25",
    "observed_at": "2026-01-02T03:04:05.678Z",
    "thread": "t",
    "depends_on": [{"memory": ID, "revision": 2}],
}
FIRST = {"memory": ID, "revision": 1}
REQUESTS = {
    "019adfc8bb382a1b66c63f5a5a358d526be11e5d52": {"action": "save", "text": "Keeps bees"},
    "01630cffb5f09dce2d7ac39eff3e1e230518d063e3": FULL,
    "0175ff9c983ed1b7f5ba11650c7ddcf50017c774b3": {"action": "replace", "text": "Keeps wasps", "labels": None, **FIRST},
    "0110f67400ab393118f0efd4a318bfcc0ff11fd8f0": {"action": "supersede", "text": "Keeps hens", **FIRST},
    "01bd8ed4621a9f0734c71d51c005768ec376a4b144": {"action": "retract", "memory": ID, "revision": 2},
    "01bc9505a4f556e59721dc291633fa12b9c7447065": {"action": "forget", "memory": ID},
    "019abf558f313405e1ba2476831869ce0d585d3975": {"action": "forget", "memory": ID, "revision": 3},
}


@pytest.mark.parametrize("expected", REQUESTS)
def test_the_request_digest_is_frozen(expected):
    assert KEY.digest("request", digests.FORMATS[1](parse_command(REQUESTS[expected]))).hex() == expected


def test_value_and_label_digests_are_frozen():
    assert KEY.digest("value", normalise(" Ｋeeps\n BEES ")).hex() == "01e707cc79d70821317b328de3f4c75ca43e2e69eb"
    assert KEY.digest("label", "hobby").hex() == "01895346bed9a810e580fad133d5770852e7df8b49"


def test_a_stored_ciphertext_opens_in_its_own_place_under_its_own_key_only():
    stored = bytes.fromhex(
        "016b99b8896321101357712225c437a3740f0f185820b1710090758dacf3c1089255160b511ef3c650ba4ea82e4445242e2a"
    )

    assert KEY.decrypt(stored, revision_place(UUID(ID), 1)) == {"text": "Keeps bees"}
    for key, number in ((KEY, 2), (key_of(bytes(32)), 1)):
        with pytest.raises(InvalidTag):
            key.decrypt(stored, revision_place(UUID(ID), number))


def test_the_wrapped_key_the_account_ref_and_the_key_hash_are_frozen(tmp_path, settings, monkeypatch):
    settings.MASTER_KEY = "A" * 43 + "="
    store = FolderStore(tmp_path)
    wrapped = (
        "01a9b8264d9e747b6fab9d550d46bf68d636f19d210b9913cab2e5005c8cfa"
        "4be998b2134ae4a52b9e6bbbb6b2ec86a72e0e5814af50fc015a09896127"
    )
    store.create("keys/lookup", bytes.fromhex(wrapped))
    vault = Vault(store)
    monkeypatch.setattr(receipts, "get_vault", lambda: vault)

    ref = vault.account_ref("shop", "ada")

    assert str(ref) == "80863e02-d560-4356-a45d-717193b66fee"
    assert receipts.hash_key(ref, "turn-17").hex() == "016035c38d1c82f4ce85abe8abcf64e8423ccca278"
    assert account_key_name(ref, 1) == "keys/accounts/80/80863e02d5604356a45d717193b66fee.1"


def test_the_vector_mask_is_frozen_and_keeps_distances():
    masked = KEY.mask.apply(np.eye(384, dtype=np.float32))

    assert masked[0, :4] == pytest.approx([-0.02094, -0.11853, -0.01748, 0.00908], abs=1e-5)
    assert np.allclose(masked @ masked.T, np.eye(384), atol=1e-5)
    assert np.allclose(KEY.mask.remove(masked), np.eye(384), atol=1e-5)
    assert not np.allclose(masked, key_of(bytes(32)).mask.apply(np.eye(384, dtype=np.float32)), atol=0.01)


SECRETS = bytes.fromhex(
    "0241dad27480000000"
    + "01" * 32
    + "02" * 32
    + "03" * 32
    + "20"
    + "04" * 32
    + "00000000000000003d"
    + bytes(range(32)).hex()
)
LEAF = 0x0D693A400C000405


def test_an_accounts_secrets_and_the_key_of_a_leaf_are_frozen():
    secrets = AccountSecrets.unpack(SECRETS)

    assert (secrets.digests[0], secrets.mutes[0], secrets.mask[0], secrets.first_format[0]) == (1, 2, 3, 4)
    assert (secrets.keyring_since, secrets.pack()) == (1.8e9, SECRETS)
    assert leaf_at(1_800_000_000, Series.LEARNING, 1029) == LEAF
    assert secrets.trunk.key(LEAF).hex() == "4a4a45dba9a02cf9f8c73451dcbf8df6dbac770a006bdb10ff01d34c1e75d161"


def test_a_row_and_a_vector_in_format_2_open_in_their_own_place_under_their_own_leaf_only():
    key, place = key_of(SECRETS), revision_place(UUID(ID), 1)
    row = bytes.fromhex(
        "020d693a400c000405a48c5cd3f425c506845f5a08f8803541d019b8ccfaf376a8431ce12675128a5f6ed300632402d299ea8ff31ad6"
        "eb4e2955"
    )
    vector = bytes.fromhex("020d693a400c000405da38d5d21d9646317d75195ac3a54fdf087fe5c35d8c9448db6ecf7fdbd10d00fb55")

    assert key.decrypt(row, place) == {"text": "Keeps bees"}
    assert key.open(vector, vector_place("s")) == bytes.fromhex("ff7f00c00000")
    for stored, where in ((row, revision_place(UUID(ID), 2)), (row[:8] + b"\x06" + row[9:], place)):
        with pytest.raises(InvalidTag):
            key.decrypt(stored, where)


@pytest.mark.parametrize(("values", "stored"), [([1, -0.5, 0.01], "7fc001f040"), ([-1, 0.3], "802616")])
def test_a_vectors_twelve_bits_are_frozen(values, stored):
    assert pack(np.array(values, np.float32)).hex() == stored
    assert unpack([bytes.fromhex(stored)] * 2) == pytest.approx(np.array([values] * 2), abs=0.00025)


def test_a_part_of_a_keyring_and_its_names_are_frozen():
    key = key_of(SECRETS)
    stored = bytes.fromhex(
        "015bd71d6565db8f8014d6584943f71181478660023af00e336b9a3bf84b83928ff3a4ea52e45941108d4f05f05f62b725ca4b5497e2f0"
        "563f0cc826c414fb9558463a5b6755fa93fb3cb1fb95f6ac47b462e79b677f39562073524038a77a72e1dfaf70c5202dfab5e91af2bcff"
        "bf343636908f278e181a271416a081feaf6522f2a59753b5c05faad207ce3534b5f412217f9f52fd2821820bfba864400fddcf3ff266ae"
        "0f8658d35705af7816fb0e709d34706159a2d46344c14ca103111b784439b74f6e"
    )

    part = Part.unpack(key.secrets, LEAF >> 10, stored)

    assert part.keyring.nodes == ((LEAF, 0, key.secrets.trunk.key(LEAF)),)
    assert part.cut_leaves(LEAF >> 10) == [LEAF + 1]
    assert key.files.part_name(LEAF >> 10) == f"keys/parts/00/{'0' * 32}.1/35a4e90030001"
    assert key.files.remainder_name(LEAF) == f"remainders/00/{'0' * 32}.1/0d693a400c000405"
