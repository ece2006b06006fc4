"""Fills a home with every kind of row and of ledger entry, and notes what a later release must find there."""

import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from django.contrib.auth.models import User
from django.test import override_settings

from governance.access import identities
from governance.access.provider_settings import StaffProvider
from governance.access.staff import change_role, invite
from governance.job_kinds import ANNOUNCE, SHRED
from governance.metrics.sharing import share
from governance.models import Membership, Search, SkippedAccount
from memory.access import credentials
from memory.access.accounts import Address
from memory.commits.actors import Actor
from memory.commits.commands import ImportedMute
from memory.commits.transaction import commit
from memory.job_kinds import SNAPSHOT
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.jobs.schedule import enqueue_recurring
from memory.ledger.revocations import revoke_key
from memory.models import ApiKey, Deployment, IndexSnapshot, Namespace
from memory.models.handling import FIRST_RELEASE
from memory.models.snapshots import SMALLEST
from tests.governance.portal.people import Person, link
from tests.memory.helpers import part, ref_of
from tests.memory.jobs.helpers import run_now
from tests.memory.shared.helpers import shared_account
from tests.memory.upkeep.helpers import duplicate, fade, upkeep, withdraw
from tests.support.agents import Agent, in_process, ok
from tests.support.installation import command
from tests.support.model_server import ModelServer
from tests.support.operators import erase_namespace, operator_for
from tests.support.runs import open_run, set_policy, switch

PASSWORD = "only for this test"
CENTURY = 36_500


@dataclass(frozen=True)
class Recorder(Agent):
    """Keeps each commit with its answer."""

    commits: list = field(default_factory=list)

    def commit(self, action, key=None, **fields):
        key = f"commit-{len(self.commits)}"
        response = super().commit(action, key, **fields)
        answer = response.json()
        receipt = {name: answer.get("receipt", answer)[name] for name in ("outcome", "memory", "revision")}
        self.commits.append({"account": self.account, "key": key, "body": {"action": action, **fields}} | receipt)
        return response


def play(folder):
    """Writes the two backups, the export, the report and the certificate, and returns what is expected of them."""
    ada = Recorder.of_namespace(in_process(), "shop")
    set_policy(ada, learning="automatic", source_days=CENTURY, candidate_days=CENTURY, application_name="Shop")
    kept, dropped = (_webhook(ada, name) for name in ("kept", "dropped"))
    switch(ada, time_zone="Europe/Lisbon")
    memories = _remember(ada)
    _take_turns(ada)
    _learn(ada)
    knitting = _converse(ada.on("talker"))
    _import(ada)
    staff = _hire(ada)
    Person.of(ada)
    link(ada)

    revoked = ada.with_key().key
    cow = ada.save("Keeps a cow called Daisy")
    milk = ada.save("Needs a milking stool", trust="automatic", depends_on=[part(cow)])
    mistaken = ada.save("Dislikes geese", trust="automatic")
    rejected, regretted = (_propose(ada, text) for text in ("Plays the tuba", "Fears moths"))
    for name in ("sealed", "erased", "paused"):
        ada.on(name).save("Rides a penny-farthing")
    ada.on("quiet").save("The divorce decree came by post")
    ada.on("mover").replace(ada.on("mover").save("Rents a room in Porto"), "Rents a flat in Braga")
    hidden = _collect(ada.on("collector"))
    Deployment.objects.update(oldest_release=FIRST_RELEASE)
    command("backup", folder / "before-withdrawals.backup")
    command("finish_upgrade", "--force")

    certificate = ada.get("/certificates", key=ada.forget(cow.memory).key)
    (folder / "certificate.json").write_bytes(certificate.raise_for_status().content)
    ada.on("talker").forget(knitting)
    _mute(ada.on("quiet"))
    ada.on("collector").forget(hidden.memory)
    _take_snapshot(ada.on("collector"))
    ada.on("collector").save("Swaps postcards on Mondays")
    withdraw(ada, mistaken)
    ok(ada.commit("reject", candidate=rejected.outcomes[0].candidate))
    ok(ada.request("DELETE", f"/sources/{regretted.id}", params={"account": ada.account}))
    ok(ada.request("DELETE", f"/webhooks/{dropped}"))
    revoke_key(ApiKey.objects.get(digest=credentials.hash_secret(revoked)), "test")
    change_role(staff, Namespace.objects.get(), "viewer", "test")
    _sign_in(set())
    switch(ada.on("paused"), memory=False)
    report = ada.on("sealed").post("/erasures", "erase", sealed=True, reference="REQUEST-1")
    (folder / "report.json").write_bytes(report.raise_for_status().content)
    drain(id=enqueue(ANNOUNCE, waking=False))
    ok(ada.on("erased").post("/erasures", "erase", sealed=False))
    erased = [each["key"] for each in ada.commits if each["account"] in ("sealed", "erased")]
    ada.on("erased").save("Starts afresh")
    (folder / "export.json").write_bytes(ada.get("/export").raise_for_status().content)
    _share(ada)
    _search(ada)
    _offboard(ada)
    _shred(ada, folder)
    enqueue_recurring()
    share()

    return {
        "key": ada.key,
        "revoked_key": revoked,
        "public_key": _public_key(ada),
        "staff": {"username": staff.username, "password": PASSWORD},
        "webhook": kept,
        "commits": ada.commits,
        "erased_commits": erased,
        "gone": [cow.memory, milk.memory, mistaken.memory],
        "blocked": ["keeps a COW called daisy", "Plays the tuba"],
        "shortened": {"account": "talker", "text": "I sail on Fridays.", "lost": "socks"},
        "muted": {
            "account": "quiet",
            "about": ["my asthma", "my divorce"],
            "stops": "Got divorced in May",
            "lost": "decree",
        },
        "snapshot": {
            "account": "collector",
            "keyword": {"fossils": "Hunts for fossils"},
            "vector": {"ancient bones in rock": "Hunts for fossils"},
            "saved_since": "Swaps postcards on Mondays",
            "lost": "Hides a sapphire in the loft",
        },
        "deleted_source": regretted.id,
        "keyword": {"bee": "Keeps three hives of bees", "茶": "喜欢喝茶", "élèves": "Enseigne à trente élèves"},
        "vector": {"Who makes honey?": "Keeps three hives of bees", "a musical instrument": "Practises the violin"},
        "reads": _reads(ada, memories),
    }


def _collect(collector):
    """Just enough for a snapshot. The older backup's holds the memory that is returned, which is then forgotten."""
    collector.save_all(["Hunts for fossils", *(f"Owns coin {n}" for n in range(SMALLEST - 2))])
    hidden = collector.save("Hides a sapphire in the loft")
    _take_snapshot(collector)
    return hidden


def _take_snapshot(agent):
    run_now(handler=SNAPSHOT.name, account=ref_of(agent))
    assert IndexSnapshot.objects.filter(account=ref_of(agent)).exists()


def _share(ada):
    """One account is shared and read, and another was."""
    for name in ("handbook", "old notes"):
        shared_account(ada, name, ["Refunds are paid within 14 days"])
    switch(ada.on("old notes"), shared=False)
    run = open_run(ada.on("customer"), shared=["handbook"])
    assert ok(run.dispatch(run.context(query="refunds").id)).counted == 1


def _search(ada):
    """One account is passed over, as if it were fenced."""
    search = Search.objects.get(id=ok(ada.request("POST", "/searches", json={"text": "violin"}), 202).id)
    drain(id=search.job_id)
    SkippedAccount.objects.create(search=search, account_id=ref_of(ada.on("quiet")), generation=1, reason="fenced")


def _offboard(ada):
    tenant = Agent.of_namespace(ada.http, "former-tenant")
    tenant.save("Rides a unicycle")
    assert erase_namespace(operator_for(tenant)).status == "verified"


def _shred(ada, folder):
    """A finished run's message waits for the job. No backup here is in format 1, so giving that up loses none."""
    open_run(ada.on("passing"), "Just looking.").finish("failed")
    drain(id=enqueue(SHRED, waking=False))
    command("give_up_format_1", folder / "before-withdrawals.backup", "--yes")


def _public_key(ada):
    return ok(ada.request("GET", "/signing-keys")).results[0].public_key


def _webhook(ada, name):
    """Paused, so that nothing is ever sent."""
    id = ok(ada.request("POST", "/webhooks", json={"url": f"https://shop.invalid/{name}"})).id
    ok(ada.request("PATCH", f"/webhooks/{id}", json={"paused": True}))
    return id


def _remember(ada):
    """Every action, and a memory in every status."""
    beside = {"labels": ["hobby"], "metadata": {"hives": 3, "at": [1.5, None]}, "thread": "garden"}
    bees = ada.save("Keeps three hives of bees", kind="fact", observed_at="2020-05-01T10:00:00Z", **beside)
    tea = ada.save("喜欢喝茶", kind="preference", pinned=True)
    pupils = ada.save("Enseigne à trente élèves")
    ada.save("Give distances in miles", kind="response_constraint")
    ada.save("Asked about swarms", kind="episode", thread="garden", role="user")
    ada.save("Had a broken wrist", valid_from="2019-01-01", valid_until="2019-03-01")
    ada.save("Will be on the moon", valid_from="2200-01-01")
    berlin = ada.save("Lives in Berlin", valid_from="2010-01-01")
    ada.supersede(berlin, "Lives in Lisbon", valid_from="2021-06-01")
    height = ada.save("Is 170 cm tall")
    ada.save("Needs a medium bicycle", trust="automatic", depends_on=[part(height)])
    ada.retract(ada.replace(ada.replace(height, "Is 171 cm tall"), "Is 271 cm tall"))
    assert ada.commit("replace", **part(height), text="Is 172 cm tall").status_code == 409
    spoons, stamps = ada.save("Collects spoons"), ada.save("Collects stamps")
    fade(ada, spoons)
    fade(ada, stamps)
    ok(ada.commit("revive", **part(stamps)))
    for action, to in (("link", tea), ("link", pupils), ("unlink", pupils)):
        ok(ada.commit(action, memory=bees.memory, to=to.memory))
    ada.save("Sleeps until noon")
    duplicate(ada, "Sleeps until noon", was="Sleeps until ten")
    upkeep(ada)
    return [bees.memory, berlin.memory, height.memory]


def _take_turns(ada):
    said = "Remember that I practise the violin."
    run = open_run(ada, said, thread="music", labels=["music"])
    ok(run.dispatch(run.context(query="bees").id))
    ok(run.commit("save", text="Practises the violin", quote=said))
    run.intend("save", text="Owns a metronome")
    run.finish()
    open_run(ada, "This run is left open.")


def _propose(ada, text):
    said = f"For the record: {text}."
    proposals = [{"decision": "defer", "text": text, "kind": "fact", "quote": said}]
    return ok(ada.post("/candidates", text, messages=[{"role": "user", "content": said}], proposals=proposals))


def _learn(ada):
    ok(ada.commit("confirm", candidate=_propose(ada, "Grows quinces").outcomes[0].candidate))
    _propose(ada, "May move to the coast")
    proposal = {"decision": "save", "text": "Is vegetarian", "kind": "fact", "quote": "I am vegetarian."}
    with ModelServer({"proposals": [proposal]}) as model, override_settings(**model.settings()):
        ok(ada.post("/sources", "learned", messages=[{"role": "user", "content": "I am vegetarian."}]), 202)
        drain(handler="learn")
    assert "Is vegetarian" in ada.list()
    ok(ada.post("/sources", "waiting", messages=[{"role": "user", "content": "I live in Faro."}]), 202)


def _converse(talker):
    """Kept episodes, one of which will lose a sentence. The neighbour has paused, and its source keeps a reply."""
    set_policy(talker, keep_conversations=True, keep_replies=True)
    said = {"role": "user", "content": "I knit socks. I sail on Fridays.", "id": "m1", "name": "Tam"}
    messages = [said, {"role": "assistant", "content": "Fair winds!"}]
    proposal = {"decision": "save", "text": "Knits socks", "kind": "fact", "quote": "I knit socks."}
    listener = talker.on("listener")
    for on in (False, True):
        switch(listener, learning=on)
    with ModelServer({"proposals": [proposal]}) as model, override_settings(**model.settings()):
        sources = [
            ok(each.post("/sources", "talk", messages=messages, thread="chat"), 202) for each in (talker, listener)
        ]
        for source in sources:
            drain(handler="learn", account_id=source.account_ref)
    set_policy(talker, keep_conversations=False, keep_replies=False)
    return ok(talker.get(f"/sources/{sources[0].id}")).outcomes[0].memory


def _mute(quiet):
    """One mute stands, one is lifted, and one comes as from an import. The plans stay too."""
    for about in ("my divorce", "my debts"):
        plan = ok(quiet.post("/forget-plans", about=about))
        mute = ok(quiet.commit("forget_about", plan=plan.id, mute=True, about=about)).mute
    ok(quiet.commit("unmute", mute=mute))
    actor = Actor(Address.named(quiet.namespace, quiet.account), "import")
    commit(actor, "imported", ImportedMute(action="mute", about="my asthma", names=[]))


def _import(ada):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows.jsonl"
        file.write_text(json.dumps({"id": "old-17", "user_id": ada.account, "text": "Swims on Sundays"}))
        command("import", file, "--namespace", ada.namespace)


def _hire(ada):
    namespace, staff = Namespace.objects.get(), User.objects.create_user("reviewer", password=PASSWORD)
    Membership.objects.create(user=staff, namespace=namespace, role="admin")
    invite(namespace, "viewer", "test")
    _sign_in({"owners"})
    return staff


def _sign_in(groups):
    provider = StaffProvider("https://id.example.com", "keepwell", "", "openid", "groups", {}, "owners", 3600)
    identities.admit(provider, identities.Person(provider.issuer, "17", "former-owner", groups, 0), is_invited=False)


def _reads(ada, memories):
    routes = ["/candidates", "/sources", "/account", *(f"/memories/{id}/revisions" for id in memories)]
    asked = [(route, {}) for route in routes] + [("/memories", {"status": "all"}), ("/memories", {"label": "hobby"})]
    asked.append(("/memories", {"valid_at": "2019-02-01"}))
    return [{"route": route, "query": query, "answer": ok(ada.get(route, **query))} for route, query in asked]
