import gzip
import json

import pytest

from integrations import foreign_ids
from memory.access import accounts
from memory.access.accounts import Address
from memory.base.errors import Invalid
from tests.integrations.import_files import ADA, MAY, held, openmemory, zipped
from tests.support.agents import ok

BEES, LAWYER = {"content": "Keeps bees"}, {"content": "Sees a lawyer"}
TARTU = {"uuid": "e1", "fact": "Ada lives in Tartu", "valid_at": "2020-01-01T00:00:00Z", "created_at": "2024-01-01"}
GRAPH = [
    {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Keeps bees", "Cycles"]},
    {"type": "entity", "name": "Depot", "entityType": "company", "observations": []},
    {"type": "relation", "from": "Ada", "to": "Depot", "relationType": "works_at"},
]
BLOCKS = [
    {"label": "persona", "value": "I am Sam, an assistant."},
    {"label": "human", "value": "Name: Ada\nAge: ?\n"},
    {"label": "open_tasks", "value": "- Order jars", "created_at": "2025-04-01T03:47:27.514261"},
    {"label": "old", "value": "Smokes", "is_deleted": True},
]


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def test_openmemory_gives_its_user_only_what_is_active(agent, bring):
    export = openmemory(BEES, *({"content": state, "state": state} for state in ("deleted", "archived", "paused")))
    kept = ("id", "content", "metadata", "created_at", "updated_at", "state")
    rows = [{name: each[name] for name in kept} | {"categories": ["hobbies"]} for each in export["memories"]]
    packed = gzip.compress(lines(rows).encode())

    done = bring(agent, zipped({"memories.json": export, "memories.jsonl.gz": packed}))

    assert (done.counts, done.failed) == ({"added": 1, "skipped": 3}, False)
    assert bring(agent, packed, *ADA, name="memories.jsonl.gz").counts == {"already there": 1, "skipped": 3}
    (memory,) = held(agent)
    assert (memory.text, memory.trust, memory.labels) == ("Keeps bees", "automatic", ["app_id:9-app"])
    (origin,) = foreign_ids.origins(accounts.find(Address.named(agent.namespace, "ada").ref), [memory.id]).values()
    assert origin.fields == {"categories": ["hobbies"]}
    assert agent.on("7-internal").list() == []


def test_a_row_that_is_deleted_later_ends_its_memory_and_only_a_newer_row_brings_it_back(agent, bring):
    before, after = (json.dumps(openmemory(BEES, LAWYER | {"state": state})) for state in ("active", "deleted"))
    bring(agent, before)
    assert agent.list() == ["Keeps bees", "Sees a lawyer"]

    assert bring(agent, after).counts == {"already there": 1, "updated": 1}
    assert bring(agent, after).counts == bring(agent, before).counts == {"already there": 1, "skipped": 1}
    assert agent.list() == ["Keeps bees"]

    bring(agent, json.dumps(openmemory(BEES, LAWYER | {"updated_at": "2025-06-01T00:00:00Z"})))
    assert agent.list() == ["Keeps bees", "Sees a lawyer"]


def test_a_row_that_is_deleted_after_it_ended_keeps_its_window(agent, bring):
    row = LAWYER | {"id": 1, "valid_from": "2020-01-01", "valid_until": "2022-01-01"}
    bring(agent, lines([row]), *ADA)

    assert bring(agent, lines([row | {"state": "deleted"}]), *ADA).counts == {"updated": 1}

    assert [agent.list(valid_at=f"{year}-06-01") for year in (2019, 2021, 2024)] == [[], ["Sees a lawyer"], []]


def test_a_deleted_row_leaves_alone_what_the_person_said_too(agent, bring):
    agent.save("Sees a lawyer", kind="fact")
    bring(agent, lines([LAWYER | {"id": 1}]), *ADA)

    assert bring(agent, lines([LAWYER | {"id": 1, "state": "deleted"}]), *ADA).counts == {"skipped": 1}
    assert agent.list() == ["Sees a lawyer"]


def test_plain_rows_that_are_marked_in_any_usual_way_stay_out(agent, bring):
    file = "text,State,is_deleted,archived at,invalid_at,active\nKept,Ohio,FALSE,null,2999-01-01,1\n"
    file += "a,DELETED,,,,\nb,,1,,,\nc,,,2024-01-01,,\nd,,,,2024-01-01,\ne,,,,,false\n,deleted,,,,\n"

    assert bring(agent, file, *ADA).counts == {"added": 1, "skipped": 6}
    assert agent.list() == ["Kept"]


@pytest.mark.parametrize(
    "written",
    [
        json.dumps,
        lines,
        lambda edges: json.dumps({"episodes": [{"uuid": "p", "content": "x" * 200_000}], "edges": edges}),
    ],
    ids=["list", "lines", "graph"],
)
def test_facts_of_zep_and_graphiti_keep_their_windows(agent, bring, written):
    edges = [
        TARTU | {"invalid_at": MAY.isoformat(), "expired_at": "2025-07-01T00:00:00Z"},
        {"uuid_": "e2", "fact": "Ada lives in Graz", "validAt": "2025-05-01T09:00:00.000000000Z", "invalidAt": None},
        {"uuid": "e3", "fact": "Ada smokes", "expired_at": "2019-01-01T00:00:00"},
        {"uuid": "e4", "fact": "Ada sails", "valid_at": MAY.isoformat(), "invalid_at": MAY.isoformat()},
    ]

    assert bring(agent, written(edges), *ADA).counts == {"added": 3, "skipped": 1}

    assert agent.list() == ["Ada lives in Graz"]
    assert agent.recall("Where does Ada live?", valid_at="2022-01-01") == ["Ada lives in Tartu"]
    assert held(agent)[0].valid_until == "2025-05-01T09:00:00Z"


def test_an_older_graph_does_not_open_a_window_again(agent, bring):
    bring(agent, json.dumps([TARTU]), *ADA)

    assert bring(agent, json.dumps([TARTU | {"invalid_at": MAY.isoformat()}]), *ADA).counts == {"updated": 1}
    assert bring(agent, json.dumps([TARTU]), *ADA).counts == {"skipped": 1}
    assert agent.list() == []


def test_several_people_are_never_put_into_one_account(agent, neighbour, bring):
    file = json.dumps([TARTU | {"group_id": "ada"}, {"uuid": "e2", "fact": "Bob rows", "group_id": "bob"}])

    with pytest.raises(Invalid, match=r"several people.*--owner"):
        bring(agent, file, *ADA)
    bring(agent, file, "--account", "cy", "--owner", "bob")
    bring(agent, file)

    assert [each.list() for each in (agent, neighbour, agent.on("cy"))] == [[TARTU["fact"]], ["Bob rows"], ["Bob rows"]]


@pytest.mark.parametrize("file", [lines(GRAPH), json.dumps({"entities": GRAPH[:2], "relations": GRAPH[2:]}, indent=2)])
def test_the_graph_of_the_mcp_memory_server(agent, bring, file):
    bring(agent, file, *ADA, name="memory.json")
    assert agent.list() == ["Ada: Keeps bees", "Ada: Cycles", "Depot (company)", "Ada works at Depot"]
    agent.forget(held(agent)[0].id)

    assert bring(agent, file, *ADA).counts == {"already there": 3, "skipped": 1}


def test_a_faulty_record_of_a_product_is_rejected_alone(agent, bring):
    file = lines([GRAPH[2], GRAPH[0] | {"observations": "canary"}, {"type": "canary"}]) + "\n{canary"

    done = bring(agent, file, *ADA)

    assert (done.counts, done.failed) == ({"added": 1, "rejected": 3}, True)
    assert "line 2: rejected: observations: must be a list of texts." in done.lines
    assert "canary" not in "".join(done.lines)


@pytest.mark.parametrize(
    "file",
    [
        {"agents": [{"messages": [{"role": "user", "content": "Hi"}]}], "blocks": BLOCKS},
        {"agent_type": "memgpt_agent", "core_memory": BLOCKS},
        json.dumps({"agents": [], "blocks": BLOCKS}),
    ],
    ids=["present", "first", "quoted"],
)
def test_lettas_blocks_about_the_person(agent, bring, file):
    assert bring(agent, json.dumps(file), *ADA, name="agent.af").counts == {"added": 2, "skipped": 2}
    assert agent.list() == ["Name: Ada", "open tasks: Order jars"]


def test_claudes_memories(agent, bring):
    memories = {
        "conversations_memory": "**Work context**\n\nAda runs a depot.\n\n**Top of mind**\nShe is hiring.",
        "project_memories": {"p-1": "Sells honey."},
        "memory_files": [{"path": "/people/sam.md", "content": "- Is her brother", "updated_at": MAY.isoformat()}],
        "account_uuid": "a-1",
    }

    bring(agent, json.dumps([memories]), *ADA)

    assert [(each.text, each.labels, each.trust) for each in held(agent)] == [
        ("Work context: Ada runs a depot.", [], "automatic"),
        ("Top of mind: She is hiring.", [], "automatic"),
        ("Sells honey.", ["project:p-1"], "automatic"),
        ("sam: Is her brother", [], "automatic"),
    ]


@pytest.mark.parametrize("file", [lines(GRAPH), json.dumps([TARTU]), lines([BEES, LAWYER]), "- Keeps bees"])
def test_a_file_that_names_no_person_says_so_once(agent, bring, file):
    with pytest.raises(Invalid, match="names no person: pass --account"):
        bring(agent, file)


def test_spaces_around_a_name_make_no_second_account(agent, bring):
    rows = [
        {"user_id": name, "text": f"Note {n}", "agent_id": " coach"} for n, name in enumerate(["ada ", "\xa0ada\u200b"])
    ]

    assert "Spaces around the name of an account are dropped." in bring(agent, lines(rows)).lines
    bring(agent, json.dumps(openmemory(BEES) | {"user": {"id": "7", "user_id": " ada"}}))

    assert [each.labels for each in held(agent)] == [["agent_id:coach"], ["agent_id:coach"], ["app_id:9-app"]]


def test_an_account_that_has_spaces_in_its_name_keeps_its_rows_and_its_forgets(agent, bring):
    spaced = agent.on("ada ")
    spaced.forget(spaced.save("Keeps bees").memory)

    bring(agent, lines({"user_id": "ada ", "text": text} for text in ("Keeps bees", "Cycles")))

    assert (spaced.list(), agent.list()) == (["Cycles"], [])


def test_nan_is_an_empty_field_or_is_named(agent, bring):
    nan = float("nan")
    empty = {"text": "Keeps bees", "created_at": nan, "agent_id": nan, "metadata": nan, "deleted_at": nan}
    faults = [{"metadata": {"a": [nan]}}, {"metadata": '{"a": -Infinity}'}, {"categories": [nan]}, {"user_id": nan}]

    done = bring(agent, lines([empty, {"text": nan}, *({"text": "Hi"} | each for each in faults)]), *ADA)

    assert agent.list() == ["Keeps bees"]
    fields = [line.split(": ")[2] for line in done.lines if "holds NaN or Infinity" in line]
    assert fields == ["text", "metadata", "metadata", "categories", "account"]
    with pytest.raises(Invalid, match="line 4: it holds NaN"):
        bring(agent, json.dumps([empty], indent=1), *ADA)


def test_a_mute_keeps_a_products_memory_out(agent, bring):
    plan = ok(agent.post("/forget-plans", about="lawyer"))
    ok(agent.commit("forget_about", plan=plan.id, mute=True, about="lawyer"))

    assert bring(agent, json.dumps(openmemory(BEES, LAWYER))).counts == {"added": 1, "skipped": 1}
