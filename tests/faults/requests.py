"""The request that an operation stands for."""

from datetime import UTC, datetime, timedelta

from tests.faults.texts import MOST_WORDS, lengthened

PAGE = 500
# Only an `old` save is of this kind and past this age.
POLICY = {"learning": "automatic", "model_calls_per_day": 10**9, "max_age_days": {"preference": 30}}
# The passes of upkeep are frequent here, for the sake of that limit.
POLICY |= {"merging": "off", "summary_episodes": None}
LONG_AGO = datetime.now(UTC) - timedelta(days=60)
# These take the key that spans namespaces.
OPERATOR_ACTIONS = ("make_tenant", "make_key", "erase_tenant")


def request_of(op, began):
    """The method, the path and the fields. `began` is the time of day at which the history's clock read 0."""
    fields = {"account": name_of(op.account)}
    if op.issued is not None:
        fields["issued_at"] = datetime.fromtimestamp(began + op.issued, UTC).isoformat()
    if commit := _commit(op):
        return "POST", "commits", fields | commit
    return _write(op, fields, began) or _read(op, fields) or _of_a_turn(op, fields) or _of_a_namespace(op)


def name_of(account):
    return account.partition("/")[2]


def _commit(op):
    match op.action:
        case "save":
            # Episodes are never folded into an equal memory, which would hide a second application.
            kind = {"kind": "preference", "observed_at": LONG_AGO.isoformat()} if op.old else {"kind": "episode"}
            return {"action": "save", "text": op.text, "trust": "automatic" if op.automatic else "explicit", **kind}
        case "replace" | "retract" | "forget":
            named = {name: value for name in ("action", "memory", "revision") if (value := getattr(op, name))}
            return named | ({"text": op.text} if op.action == "replace" else {})
        case "pin":
            return {"action": "replace", "memory": op.memory, "revision": op.revision, "pinned": op.on}
        case "forget_about":
            named = {"plan": op.plan, "add": [id for _, id, _, chosen in op.items if not chosen], "spare": op.spare}
            return {"action": op.action, **named} | ({"mute": True, "about": op.about} if op.about else {})
        case "unmute":
            return {"action": op.action, "mute": op.mutes[0]}


def _write(op, fields, began):
    match op.action:
        case "batch":
            commits = [request_of(each, began)[2] | {"key": each.key} for each in op.members]
            for commit in commits:
                del commit["account"]
            return "POST", "commits/batch", fields | {"commits": commits}
        case "revise" | "derive":
            return "POST", "commits/batch", fields | {"commits": [_growth(op, n) for n in range(op.size)]}
        case "learn":
            return "POST", "sources", fields | {"messages": _transcript(op) or [{"role": "user", "content": op.text}]}
        case "erase":
            return "POST", "erasures", fields | {"sealed": op.sealed}
        case "share":
            return "PATCH", "account", fields | {"shared": op.on}


def _growth(op, n):
    number = op.revision + n
    commit = {"key": f"{op.key}-{n}", "text": f"{op.text} #{number}"}
    if op.action == "revise":
        return commit | {"action": "replace", "memory": op.memory, "revision": number}
    return commit | {"action": "save", "depends_on": [{"memory": op.memory, "revision": 1}]}


def _transcript(op):
    return [{"role": role, "id": id, "content": text} for role, id, text in op.messages]


def _read(op, fields):
    match op.action:
        case "list":
            return "GET", "memories", fields | {"limit": PAGE, "status": "all"}
        case "get":
            return "GET", f"memories/{op.memory}", fields
        case "history":
            return "GET", f"memories/{op.memory}/revisions", fields | {"limit": PAGE}
        case "source":
            return "GET", f"sources/{op.memory}", fields
        case "mutes":
            return "GET", "mutes", fields
        case "certificate":
            return "GET", "certificates", fields | {"key": op.forget}
        case "plan":
            return "POST", "forget-plans", fields | {"about": op.about, "limit": PAGE}
        case "search":
            return "POST", "recall", fields | {"query": op.text.split()[-1], "mode": "keyword"}
        case "nearest":
            return "POST", "recall", fields | {"query": op.text, "mode": "vector", "limit": 5}
        case "recall":
            return "POST", "recall", fields | {"query": _query(op), "limit": 3, "shared": [*map(name_of, op.shared)]}


def _query(op):
    return lengthened(op.text[-200:], min(op.size or 0, MOST_WORDS))


def _of_a_turn(op, fields):
    opening = fields | {"mode": "research", "user_message": op.text, "shared": [*map(name_of, op.shared)]}
    match op.action:
        case "open":
            return "POST", "runs", opening
        case "turn":
            return "POST", "turns", opening | {"query": _query(op), "history": _history(op)}
        case "context":
            return "POST", f"runs/{op.run}/context", {"query": _query(op)}
        case "project":
            return "POST", f"runs/{op.run}/projection", {"items": _history(op)}
        case "dispatch":
            return "POST", f"runs/{op.run}/dispatches", {"context": op.context}
        case "model_call":
            held = {"context": op.context, "query": _query(op), "history": _history(op)}
            return "POST", f"runs/{op.run}/model-calls", held
        case "finish":
            return "POST", f"runs/{op.run}/finish", {"outcome": "answered", "messages": _transcript(op) or None}


def _history(op):
    return [
        {"id": str(n), "depends_on": [{"memory": id, "revision": revision}] if id else [], "said": None if id else text}
        for n, (_, id, revision, text) in enumerate(op.offered)
    ]


def _of_a_namespace(op):
    match op.action:
        case "start_search":
            return "POST", "searches", {"text": op.text.split()[-1]}
        case "search_results":
            return "GET", f"searches/{op.search}", {"limit": PAGE}
        case "delete_search":
            return "DELETE", f"searches/{op.search}", {}
        case "make_tenant":
            return "POST", "namespaces", {"name": op.namespace, "policy": POLICY}
        case "make_key":
            return "POST", f"namespaces/{op.namespace}/keys", {"scopes": ["read", "write", "govern"]}
        case "erase_tenant":
            return "POST", f"namespaces/{op.namespace}/erasure", {}
    raise ValueError(f"There is no action {op.action!r}.")
