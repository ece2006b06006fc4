import socket
import subprocess
import sys

import pytest

from governance.recovery.startup import prepare
from memory.base.errors import SetupError, Unavailable
from memory.vault.key_files import account_key_name
from memory.vault.keys import create_vault, get_vault, open_store
from memory.vault.master import new_master_key
from tests.support.agents import ok, refused
from tests.support.bucket import Proxy
from tests.support.installation import command, erase, installed, own_vault
from tests.support.threads import together


@pytest.fixture(params=["folder", "bucket", "versioned bucket"])
def store(request, tmp_path):
    if request.param == "folder":
        return open_store(str(tmp_path))
    buckets = request.getfixturevalue("buckets")
    return open_store(buckets.new_url(versioned=request.param != "bucket"), buckets.endpoint)


@pytest.fixture
def proxy(buckets):
    with Proxy(buckets) as proxy:
        yield proxy


@pytest.fixture
def proxied(buckets, proxy):
    return open_store(buckets.new_url(versioned=True), proxy.endpoint)


@pytest.fixture
def on_a_bucket(database_url, server_url, tmp_path, buckets, proxy):
    vault = {"VAULT_URL": buckets.new_url(versioned=True), "VAULT_ENDPOINT": proxy.endpoint}
    with installed(tmp_path / "home", server_url, MASTER_KEY=new_master_key(), **vault) as installation:
        yield installation


def protect_versions(request):
    return (403, "AccessDenied") if request.command == "DELETE" and "versionId" in request.path else None


def test_create_never_overwrites(store):
    assert store.get("keys/a") is None
    assert store.create("keys/a", b"first")
    assert not store.create("keys/a", b"second")
    assert not store.create("keys/a", b"first")
    assert store.get("keys/a").data == b"first"
    store.check_conditional_writes()
    assert list(store.list("")) == ["keys/a"]


def test_replace_needs_the_version_that_is_there(store):
    store.create("a", b"first")
    first = store.get("a")
    assert store.replace("a", b"second", first.version)
    assert not store.replace("a", b"third", first.version)
    second = store.get("a")
    assert second.data == b"second"

    store.delete("a")

    assert not store.replace("a", b"fourth", second.version)
    assert store.get("a") is None


def test_delete_leaves_no_copy_and_spares_a_longer_name(store):
    store.create("keys/a.1", b"one")
    store.create("keys/a.10", b"ten")
    assert store.holds_copy("keys/a.1")

    store.delete("keys/a.1")
    store.delete("keys/a.1")

    assert not store.holds_copy("keys/a.1")
    assert store.get("keys/a.10").data == b"ten"


def test_list_gives_one_folder_in_order(store):
    for name in ("ledger/2", "keys/b/c", "ledger/1", "ledgers/3"):
        store.create(name, b"x")
    assert list(store.list("ledger/")) == ["ledger/1", "ledger/2"]
    assert list(store.list("")) == ["keys/b/c", "ledger/1", "ledger/2", "ledgers/3"]
    assert list(store.list("nothing/")) == []


def test_one_of_many_racing_writers_wins(store):
    values = [b"%d" % number for number in range(3)]
    won = together(*(lambda value=value: store.create("a", value) for value in values))
    first = store.get("a")
    assert won == [value == first.data for value in values]

    won = together(*(lambda value=value: store.replace("a", value + b"!", first.version) for value in values))
    assert won == [value + b"!" == store.get("a").data for value in values]


@pytest.mark.parametrize("marked", [1, None])
def test_a_version_that_is_being_written_is_not_taken_for_an_old_one(buckets, monkeypatch, marked):
    store = open_store(buckets.new_url(versioned=True), buckets.endpoint)
    for data in (b"old", b"latest a moment ago", b"new"):
        buckets.client.put_object(**store._at("a"), Body=data)
    torn = tuple(each | {"IsLatest": at == marked} for at, each in enumerate(store._history("a", "Versions")))
    monkeypatch.setattr(store, "_history", lambda name, kind: torn if kind == "Versions" else ())

    store.remove_old_copies("a")

    assert store.get("a").data == b"new"


def test_a_writer_that_dies_before_its_body_leaves_no_empty_file(proxied, proxy):
    proxied.create("part", b"keys")
    version = proxied.get("part").version
    proxy.fault = lambda request: "lose the body" if request.command == "PUT" else None

    for write in (lambda: proxied.create("entry", b"forget"), lambda: proxied.replace("part", b"fewer", version)):
        with pytest.raises(Unavailable):
            write()

    assert (proxied.get("entry"), proxied.get("part").data) == (None, b"keys")


def test_a_missing_bucket_or_folder_is_not_a_missing_key(buckets, tmp_path):
    with pytest.raises(Unavailable, match="NoSuchBucket"):
        open_store("s3://never-made/vault", buckets.endpoint).get("a")
    with pytest.raises(Unavailable):
        open_store(str(tmp_path / "never-made")).get("a")


def test_a_write_whose_answer_was_lost_is_found_to_be_ours(proxied, proxy):
    waiting = proxy.once("PUT", "lose the answer")
    assert proxied.create("a", b"first")
    assert not waiting

    waiting = proxy.once("PUT", "lose the answer")
    assert proxied.replace("a", b"second", proxied.get("a").version)
    assert not waiting

    proxy.once("PUT", "lose the answer")
    assert not proxied.create("a", b"second")


def test_a_conflict_is_tried_again_and_never_taken_for_an_answer(proxied, proxy):
    conflict = (409, "ConditionalRequestConflict")
    waiting = proxy.once("PUT", conflict)
    assert proxied.create("a", b"first")
    assert not waiting

    proxy.fault = lambda request: conflict
    with pytest.raises(Unavailable, match="conflicting"):
        proxied.create("b", b"first")


def test_replace_removes_the_version_before(proxied, buckets):
    proxied.create("a", b"first")
    proxied.replace("a", b"second", proxied.get("a").version)
    versions = buckets.client.list_object_versions(Bucket=proxied.bucket, Prefix=proxied.prefix)["Versions"]
    assert [version["Size"] for version in versions] == [len(b"second")]


def test_a_bucket_that_never_answers_is_unavailable(buckets, settings):
    settings.VAULT_TIMEOUT_SECONDS = 0.05
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Unavailable, match="ReadTimeout"):
        open_store("s3://plain/vault", f"http://127.0.0.1:{silent.getsockname()[1]}").get("a")


@pytest.mark.parametrize("url", ["s3://", "s3://id:secret@bucket/vault", "gs://bucket/vault", ""])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(SetupError, match="address must"):
        open_store(url)


def test_a_folder_needs_no_boto3(tmp_path):
    script = "import sys, memory.vault.keys as k; k.open_store(sys.argv[1]); sys.exit('boto3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 0


def test_no_master_key_is_generated_for_a_bucket(proxied, tmp_path):
    with own_vault(tmp_path) as home, pytest.raises(SetupError, match="set KEEPWELL_MASTER_KEY"):
        create_vault(proxied)
    assert not home.master_key.exists()
    assert list(proxied.list("")) == []


@pytest.mark.long
def test_a_bucket_that_ignores_a_condition_is_refused_at_start(on_a_bucket, proxy):
    for header in ("if-none-match", "if-match"):
        proxy.stripped = {header}
        with pytest.raises(SetupError, match="ignores conditional writes"):
            prepare()
    assert list(get_vault().store.list("probes/")) == []


def refuse_quoted_etags(request):
    """As Ceph and DigitalOcean Spaces do."""
    return (412, "PreconditionFailed") if '"' in request.headers.get("If-Match", "") else None


def refuse_replacing(folder):
    """It relents in the end, so that a loop without a bound fails its test and does not hang it."""
    refusals = iter([(412, "PreconditionFailed")] * 50)
    return lambda request: next(refusals, None) if "If-Match" in request.headers and folder in request.path else None


@pytest.mark.long
def test_a_bucket_that_takes_only_a_bare_etag_is_rotated_and_copied_to(on_a_bucket, proxy, buckets, settings):
    proxy.fault = refuse_quoted_etags
    on_a_bucket.agent().save("keeps bees")
    copy, new = buckets.new_url(), new_master_key()
    command("vault", "copy", copy)
    settings.MASTER_KEY = f"{new},{settings.MASTER_KEY}"

    assert "Keys rewrapped: 2." in command("vault", "rotate")
    assert "Keys written: 2." in command("vault", "copy", copy)

    settings.MASTER_KEY, settings.VAULT_URL = new, copy
    on_a_bucket.restart()
    assert on_a_bucket.agent().list() == ["keeps bees"]


def test_a_bucket_that_refuses_a_right_etag_in_any_form_is_refused(proxied, proxy):
    proxy.fault = refuse_replacing("/")

    with pytest.raises(SetupError, match="refuses a write whose If-Match is right"):
        proxied.check_conditional_writes()
    assert list(proxied.list("")) == []


def test_a_bare_etag_is_not_used_where_it_would_be_ignored(proxied, proxy):
    proxy.fault, proxy.stripped = refuse_quoted_etags, {"if-match"}

    with pytest.raises(SetupError, match="ignores conditional writes"):
        proxied.check_conditional_writes()


@pytest.mark.long
def test_a_rotation_and_a_copy_give_up_on_a_key_that_cannot_be_replaced(on_a_bucket, proxy, buckets, settings):
    copy = buckets.new_url()
    command("vault", "copy", copy)
    settings.MASTER_KEY = f"{new_master_key()},{settings.MASTER_KEY}"
    command("vault", "rotate")
    proxy.fault = refuse_replacing("/keys/")

    for arguments in (["rotate"], ["copy", copy]):
        with pytest.raises(Unavailable, match="refused to replace a key"):
            command("vault", *arguments)


def test_no_withdrawal_is_acknowledged_while_the_vault_is_unreachable(on_a_bucket, proxy):
    agent = on_a_bucket.agent()
    saved = agent.save("keeps bees")
    proxy.fault = lambda request: "cut"

    refused(agent.commit("forget", memory=saved.memory), 503, "unavailable")
    refused(agent.post("/erasures", key="erase", sealed=True), 503, "unavailable")

    proxy.fault = lambda request: None
    on_a_bucket.restart()
    assert agent.list() == ["keeps bees"]
    agent.forget(saved.memory)
    assert agent.list() == []
    assert erase(agent).status == "verified"


def test_a_bucket_that_cannot_delete_fails_an_erasure_before_anything_changes(on_a_bucket, proxy):
    agent = on_a_bucket.agent()
    agent.save("keeps bees")
    proxy.fault = lambda request: (403, "AccessDenied") if request.command == "DELETE" else None

    refused(agent.post("/erasures", key="erase", sealed=True), 503, "unavailable")

    assert agent.list() == ["keeps bees"]


def test_an_erasure_is_not_verified_while_the_bucket_keeps_a_version_of_the_key(on_a_bucket, proxy):
    agent = on_a_bucket.agent()
    agent.save("keeps bees")
    agent.on("bob").save("plays chess")
    proxy.fault = protect_versions

    report = ok(agent.request("GET", f"/erasures/{erase(agent).id}"))

    assert report.status == "failed"
    assert [store.remaining for store in report.stores if store.remaining] == [1]
    key = account_key_name(get_vault().account_ref("app", "ada"), 1)
    assert get_vault().store.get(key) is None
    assert get_vault().store.holds_copy(key)
    proxy.fault = lambda request: None
    assert erase(agent.on("bob")).status == "verified"


def test_a_forget_is_not_certified_while_the_bucket_keeps_a_version_of_the_keyring(on_a_bucket, proxy):
    agent = on_a_bucket.agent()
    bees, hens = agent.save("keeps bees"), agent.save("keeps hens")
    agent.forget(bees.memory, key="first")
    proxy.fault = protect_versions
    assert ok(agent.get("/certificates", key="first")).status == "verified"

    agent.forget(hens.memory, key="second")

    found = ok(agent.get("/certificates", key="second"))
    assert (found.status, found["keys"].files_with_old_versions, agent.list()) == ("failed", 1, [])
    proxy.fault = lambda request: None
    assert ok(agent.get("/certificates", key="second")).status == "verified"
