"""A backup may come from a history that an earlier restore abandoned, where the same things have other ids."""

from tests.memory.helpers import part
from tests.memory.learning.helpers import (
    BEES,
    CELLO,
    KEEPS_BEES,
    PLAYS_CELLO,
    hand_in,
    proposal,
    propose,
    read,
    waiting,
)
from tests.memory.upkeep.helpers import duplicate, upkeep
from tests.support.agents import ok, refused
from tests.support.runs import set_policy

BOTH = f"{BEES} {CELLO}"


def test_what_was_withdrawn_in_one_history_stays_so_in_another(installation, tmp_path):
    ada = installation.agent()
    names = ["redelivers", "corrects", "merges", "learns", "waits", "deletes", "has twins"]
    redelivers, corrects, merges, learns, waits, deletes, has_twins = map(ada.on, names)
    set_policy(ada, learning="automatic")
    wasps = corrects.save("Keeps wasps")
    has_twins.save("Keeps bees", labels=["work"])
    installation.pg_dump(tmp_path / "fork")

    first = redelivers.save("Keeps bees", key="k1")
    redelivers.save("Makes honey", depends_on=[part(first)])
    redelivers.save("Keeps bees.", key="k2")
    redelivers.save("Keeps hens")
    corrects.replace(wasps, "Keeps bees")
    merges.save("Keeps bees")
    duplicate(merges, "Keeps bees")
    assert upkeep(ada)["Merged"] == 1
    propose(learns, proposal("Is a beekeeper", BEES), PLAYS_CELLO, messages=[BOTH])
    propose(waits, proposal("Keeps bees.", BEES, "defer"), PLAYS_CELLO | {"decision": "defer"})
    abandoned = hand_in(deletes, BEES, key="s1")
    ada.save("Keeps bees")
    installation.pg_dump(tmp_path / "abandoned")
    installation.pg_restore(tmp_path / "fork")

    again = redelivers.save("Keeps bees", key="k1")
    assert again.memory != first.memory
    redelivers.forget(again.memory)
    for person in (corrects, merges, waits, has_twins):
        person.forget(person.save("Keeps bees").memory)
    learns.forget(propose(learns, KEEPS_BEES, PLAYS_CELLO, messages=[BOTH]).outcomes[0].memory)
    deleted = hand_in(deletes, BEES, key="s1")
    ok(deletes.request("DELETE", f"/sources/{deleted.id}", params={"account": deletes.account}))
    installation.pg_restore(tmp_path / "abandoned")

    held = [person.list(status="all") for person in (redelivers, corrects, merges, learns, has_twins, ada)]
    assert held == [["Keeps hens"], [], [], ["Plays the cello"], ["Keeps bees"], ["Keeps bees"]]
    assert (waiting(waits), read(deletes, abandoned).reason) == (["Plays the cello"], "deleted")
    for person in (redelivers, corrects, merges, learns, waits, deletes):
        assert "bees" not in person.get("/export").text

    # What only the abandoned history knew is in the ledger now.
    installation.pg_restore(tmp_path / "fork")
    assert redelivers.save("Keeps bees.", key="k2").current.status == "forgotten"
    refused(redelivers.commit("save", text="Makes honey", trust="automatic"), 409, "value_forgotten")
    assert has_twins.list() == ["Keeps bees"]
    # This database never saw the source that was deleted.
    assert hand_in(deletes, BEES, key="s1").id == deleted.id
    hand_in(deletes, CELLO, key="s2")
    exported = deletes.get("/export").text
    assert (BEES in exported, CELLO in exported) == (False, True)
