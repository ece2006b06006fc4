"""What the next release will be asked at each door. Once it is stored, that release's own copy is what is sent."""

from tests.compatibility.exchanges import step

UNTIL = {"valid_until": "2999-01-01"}
PERIOD = UNTIL | {"valid_from": "2020-01-01"}
HANDBOOK = [
    step("handbook", "PATCH /account", account="handbook", shared=True),
    step("rule", "/commits", account="handbook", action="save", kind="fact", text="Refunds are paid within 14 days"),
]

MCP = [
    step("tools", "tools/list"),
    step("resources", "resources/list"),
    step("nothing", "search_memory", query="bees"),
    step("saved", "commit_memory", key="k1", action="save", text="Keeps bees", kind="preference", **UNTIL),
    step("replayed", "commit_memory", key="k1", action="save", text="Keeps bees", kind="preference", **UNTIL),
    step("profile", "resources/read", uri="keepwell://profile"),
    step("bees", "search_memory", query="bees"),
    step("replaced", "commit_memory", action="replace", target="$bees.results.0.target", text="Keeps hens"),
    step("outdated", "commit_memory", action="replace", target="$bees.results.0.target", text="Keeps wasps"),
    step("hens", "search_memory", query="hens"),
    step("superseded", "commit_memory", action="supersede", target="$hens.results.0.target", text="Keeps geese"),
    step("geese", "search_memory", query="geese"),
    step("corrected", "commit_memory", action="replace", target="$geese.results.0.target", text="Keeps ducks"),
    step("ducks", "search_memory", query="ducks"),
    step("retracted", "commit_memory", action="retract", target="$ducks.results.0.target"),
    step("plainly saved", "commit_memory", action="save", text="Plays the tuba"),
    step("tuba", "search_memory", query="tuba"),
    step("forgotten", "commit_memory", action="forget", target="$tuba.results.0.target"),
    step("blocked", "commit_memory", action="save", text="Plays the tuba"),
    step("invalid", "commit_memory", action="save"),
    step("link", "get_memory_page_link"),
    step("tulips", "commit_memory", action="save", text="Grows red tulips in the garden"),
    step("look-alike", "commit_memory", action="save", text="Grows red tulips in the back garden"),
    step("red tulips", "search_memory", query="red tulips"),
    step("one of two forgotten", "commit_memory", action="forget", target="$red tulips.results.0.target"),
    *HANDBOOK,
    step("key", "/keys", account="customer", shared=["handbook"]),
    step("customer", "connect", secret="$key.secret"),
    step("shared", "search_memory", query="refunds"),
    step("read only", "commit_memory", action="forget", target="$shared.results.0.target"),
    step("no subject", "forget_about", about="Quentin"),
    step("chess", "commit_memory", action="save", text="Plays chess with Quentin"),
    step("debt", "commit_memory", action="save", text="Owes Quentin ten pounds"),
    step("plan", "forget_about", about="Quentin"),
    step("subject forgotten", "forget_about", key="k2", plan="$plan.plan", add=[1], spare=[2]),
    step("subject replayed", "forget_about", key="k2", plan="$plan.plan", add=[1], spare=[2]),
    step("no plan", "forget_about", plan="00000000-0000-4000-8000-000000000000"),
    step("neither step", "forget_about"),
    step("metadata", "oauth/metadata"),
    step("no token", "oauth/challenge"),
    step("expired token", "oauth/challenge", sub="ada", scope="memory:read", iat=1, exp=2),
    step("token for something else", "oauth/challenge", sub="ada", scope="orders:read"),
]

ADA, BEES = {"user_id": "ada"}, "$added.body.results.0.id"
IDS = ADA | {"agent_id": "coach", "app_id": "shop", "run_id": "7"}
DETAILS = {"metadata": {"hives": 3}, "timestamp": 1700000000, "expiration_date": "2999-01-31"}
OLD_OPTIONS = {"version": "v2", "output_format": "v1.1", "async_mode": False}
CONDITIONS = [
    ADA,
    {"OR": [{"agent_id": {"in": ["coach"]}}, {"app_id": "*"}, {"categories": {"contains": "hobby"}}]},
    {"NOT": [{"run_id": {"ne": "7"}}, {"app_id": {"nin": ["shop"]}}]},
    {"metadata": {"hives": {"gt": 1, "gte": 3, "lt": 4, "lte": 3, "eq": 3}}},
    {"created_at": {"gte": "2023-11-14"}, "updated_at": {"lt": "2999-01-01T00:00:00Z"}},
    {"keywords": "bees", "memory_ids": [BEES], "agent_id": {"icontains": "COA"}},
]
RANKING = {"top_k": 500, "threshold": 0.0, "rerank": True, "keyword_search": True}
DATES = {"start_date": "2020-01-01", "end_date": "2999-01-01", "show_expired": True, "latest_only": True}
CY, SOURCE = {"user_id": "cy"}, {"source": "a plugin"}
PLAIN, ADD = CY | {"infer": False}, "/v3/memories/add/"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}
REPLY = {"role": "assistant", "content": "Wear a helmet"}
CHAT = [
    {"role": "user", "name": "Cy", "content": [{"type": "text", "text": "Rides a tandem"}, IMAGE]},
    {"role": "user", "name": "Dee", "content": "I sit at the back"},
    {"role": "user", "content": IMAGE},
    REPLY,
]
STEERING = dict.fromkeys(["custom_instructions", "agent_custom_instructions", "includes", "excludes"], "Hobbies")
EMPTY = {"custom_categories": [], "immutable": None, "timestamp": None}
PLACE = {"metadata": {"room": "shed", "at": {"city": "Faro"}}}

MEM0 = [
    step("ping", "ping"),
    step("added", "add", messages="Keeps bees", infer=False, **IDS, **DETAILS, **OLD_OPTIONS),
    step("got", "get", memory_id=BEES),
    step("found", "search", query="bees", filters=ADA),
    step("found with options", "search", query="bees", filters={"AND": CONDITIONS}, metadata={"hives": 3}, **RANKING),
    step("found in part", "search", query="bees", filters=ADA, fields=["memory"]),
    step("found by category", "search", query="bees", filters=ADA, categories=["hobby"]),
    step("listed", "get_all", filters=ADA),
    step("listed with options", "get_all", filters={"AND": CONDITIONS}, fields=["memory"], page_size=1000, **DATES),
    step("listed by category", "get_all", filters=ADA, categories=["hobby"]),
    step("more", "add", messages=[{"role": "user", "content": each} for each in ("Rows", "Sings")], infer=False, **ADA),
    step("middle page", "get_all", filters=ADA, page=2, page_size=1),
    step("updated", "update", memory_id=BEES, text="Keeps hens", **DETAILS),
    step("only the text updated", "update", memory_id=BEES, text="Keeps geese"),
    step("history", "history", memory_id=BEES),
    step("batch updated", "batch_update", memories=[{"memory_id": BEES, "text": "Keeps ducks", "metadata": {}}]),
    step("users", "users"),
    step("deleted", "delete", memory_id=BEES, delete_linked=True),
    step("missing", "get", memory_id=BEES),
    step("plainly deleted", "delete", memory_id="$more.body.results.0.id"),
    step("batch deleted", "batch_delete", memories=[{"memory_id": "$more.body.results.1.id"}]),
    step("inferred", "add", messages="I live in Faro.", user_id="bob"),
    step("event", "event", id="$inferred.body.event_id"),
    step("deleted by ids", "delete_all", **IDS),
    step("deleted by filter", "delete_all", filters=ADA),
    step("user deleted", "delete_users", user_id="bob"),
    step("unsupported", "add", messages="Skis", custom_instructions="Be brief", **ADA),
    step("chat", "add", messages=CHAT, **PLAIN, **PLACE, **SOURCE),
    step("by speaker", "get_all", filters=CY | {"role": "user", "actor_id": {"in": ["Dee"]}}),
    step("by a key of the metadata", "get_all", filters=CY | {"room": "shed", "metadata.at.city": "Faro"}, **SOURCE),
    step("reply deleted", "delete", memory_id="$chat.body.results.2.id"),
    step("reply left out", "add", messages=[REPLY], **PLAIN),
    step("deduced", "add", messages="I was up at five", deduced_memories=["Rises early"], **PLAIN, **STEERING),
    step("expired", "add", messages="Had a cold", expiration_date="2020-01-31", **PLAIN),
    step("found expired", "search", query="cold", filters=CY | {"keywords": "cold"}, show_expired=True),
    step("found as of a day", "search", query="tandem", filters=CY, top_k=1, reference_date="2026-01-01"),
    step("found as of a time", "search", query="tandem", filters=CY, top_k=1, reference_date=1700000000),
    # As its npm client, command line and plugins send them.
    step("bare text", "http", method="POST", url=ADD, json=PLAIN | EMPTY | {"messages": "Knits"}),
    step("bare message", "http", method="POST", url=ADD, json=PLAIN | {"messages": CHAT[0], "timestamp": "1700000000"}),
    step("listed by v2", "http", method="POST", url="/v2/memories/", json={"filters": CY}, params={"page_size": 1}),
    step("users with a source", "http", method="GET", url="/v1/entities/", params=SOURCE),
    step("refused for the command line", "http", method="POST", url=ADD, json=CY, headers={"X-Mem0-Source": "CLI"}),
    step("deleted with a source", "http", method="DELETE", url="/v1/memories/", params=CY | SOURCE),
]

ISSUED = {"issued_at": "2026-01-01T00:00:00Z"}
EVE = {"account": "eve"}
SAVE = EVE | {"action": "save", "text": "Keeps bees"}
FULL = SAVE | PERIOD | {"kind": "fact", "labels": ["hobby"], "metadata": {"hives": 3}, "thread": "garden"}
REPLACE = EVE | {"action": "replace", "memory": "$saved.body.memory", "revision": 1}
BATCH = [{"key": "b1", "action": "save", "text": "Rows"}, {"key": "b2", "action": "save"}]
FAY = {"account": "fay"}
PINNED = FAY | {"action": "save", "text": "Is allergic to nuts", "pinned": True}
SPOKEN = FAY | {"action": "save", "text": "Good morning", "kind": "episode", "role": "user"}
NUTS = FAY | {"memory": "$pinned.body.memory"}
NARROWED = FAY | {"query": "nuts", "labels": ["kitchen"], "unlabelled": True, "topics": ["food", "health"], "limit": 1}
SHARED = FAY | {"query": "refunds", "shared": ["handbook"], "limit": 1}
QUENTIN = {"account": "gil", "about": "Quentin"}
ITEMS = {"plan": "$plan.body.id", "add": ["$plan.body.items.0.id"], "spare": ["$plan.body.items.1.id"]}

QUEUE = [
    step("saved", "commit", key="k1", correlation_id="c" * 200, body=FULL, **ISSUED),
    step("replayed", "commit", key="k1", body=FULL | ISSUED),
    step("recalled", "recall", body=EVE | {"query": "bees"}),
    step("replaced", "commit", key="k2", body=REPLACE | {"text": "Keeps hens"}, **ISSUED),
    step("conflict", "commit", key="k3", body=REPLACE | {"text": "Keeps wasps"}, **ISSUED),
    step("batch", "batch", body=EVE | {"commits": BATCH}, **ISSUED),
    step("forgotten", "commit", key="k4", body=EVE | {"action": "forget", "memory": "$saved.body.memory"}, **ISSUED),
    step("keyless", "commit", body=SAVE, **ISSUED),
    step("set aside", "anonymous", operation="recall"),
    step("pinned", "commit", key="k5", body=PINNED, **ISSUED),
    step("spoken", "commit", key="k6", body=SPOKEN, **ISSUED),
    step("recalled by topic", "recall", body=NARROWED),
    *HANDBOOK,
    step("recalled from a shared account", "recall", body=SHARED),
    step("preview", "GET /memories/{memory}/forget-preview", **NUTS),
    step(
        "forgotten as shown", "commit", key="k7", body=NUTS | {"action": "forget", "preview": "$preview.id"}, **ISSUED
    ),
    step("chess", "/commits", account="gil", action="save", text="Plays chess with Quentin"),
    step("debt", "/commits", account="gil", action="save", text="Owes Quentin ten pounds"),
    step("plan", "plan", body=QUENTIN | {"limit": 500}),
    step("muted", "commit", key="k8", body=QUENTIN | ITEMS | {"action": "forget_about", "mute": True}, **ISSUED),
    step(
        "unmuted", "commit", key="k9", body={"account": "gil", "action": "unmute", "mute": "$muted.body.mute"}, **ISSUED
    ),
]

EVENTS = ["memory.corrected", "memory.forgotten", "candidate.waiting", "erasure.verified"]
ZOE, SAID = {"account": "zoe"}, "I play the cello."
PROPOSAL = {"decision": "defer", "text": "Plays the cello", "kind": "fact", "quote": SAID}

WEBHOOKS = [
    step("webhook", "/webhooks", events=EVENTS),
    step("saved", "/commits", action="save", text="Keeps bees", **ZOE),
    step("replaced", "/commits", action="replace", memory="$saved.memory", revision=1, text="Keeps hens", **ZOE),
    step("proposed", "/candidates", messages=[{"role": "user", "content": SAID}], proposals=[PROPOSAL], **ZOE),
    step("correction", "receive", type="memory.corrected", secret="$webhook.secret"),
    step("candidate", "receive", type="candidate.waiting", secret="$webhook.secret"),
    step("forgotten", "/commits", action="forget", memory="$saved.memory", **ZOE),
    step("forget", "receive", type="memory.forgotten", secret="$webhook.secret"),
    step("chess", "/commits", action="save", text="Plays chess with Quentin", **ZOE),
    step("plan", "/forget-plans", about="Quentin", **ZOE),
    step("subject forgotten", "/commits", action="forget_about", plan="$plan.id", **ZOE),
    step("forget of a subject", "receive", type="memory.forgotten", memory="$chess.memory", secret="$webhook.secret"),
    step("tested", "/webhooks/{id}/test", id="$webhook.id"),
    step("test", "receive", type="webhook.test", secret="$webhook.secret"),
    step("erased", "/erasures", sealed=True, **ZOE),
    step("erasure", "receive", type="erasure.verified", secret="$webhook.secret"),
]

BY_DOOR = {"mcp": MCP, "mem0": MEM0, "queue": QUEUE, "webhooks": WEBHOOKS}
