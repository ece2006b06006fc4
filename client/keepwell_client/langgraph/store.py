"""The store. An item is one memory: its value is in the metadata, and labels find it."""

import asyncio
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Literal

from langgraph.store.base import (
    BaseStore,
    GetOp,
    InvalidNamespaceError,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from keepwell_client.blocking import Keepwell
from keepwell_client.errors import Conflict, Refused
from keepwell_client.langgraph import filters, texts
from keepwell_client.results import Json, Memory
from keepwell_client.routes.commits import Fields

Namespace = tuple[str, ...]

INDEXED = "langgraph:indexed"
TEXT_CHARACTERS, PAGE, PUT_ROUNDS = 32_000, 500, 20
# What a model may write without any fault of the program.
NOT_ADMITTED = ("value_forgotten", "secret_refused")


class KeepwellStore(BaseStore):
    """`account` is one account's name, or the position of the namespace's part that names the account.

    `fields` are the paths in a value that a query is matched against. By default it is the whole value.

    `trust` says who writes: `automatic` for a model, which can undo no forget and pass no mute, or `explicit` for the
    person. By default a value in one of langmem's shapes is a model's, and any other is the person's.
    """

    def __init__(
        self,
        client: Keepwell,
        account: str | int,
        *,
        fields: Sequence[str] = ("$",),
        trust: Literal["explicit", "automatic"] | None = None,
    ) -> None:
        if not isinstance(client, Keepwell):
            raise TypeError("client: must be a Keepwell, which serves the store's asynchronous methods too.")
        if isinstance(account, int) and account < 0:
            raise ValueError("account: a position counts from the start of the namespace.")
        self._client, self._account, self._fields, self._trust = client, account, fields, trust

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see what was there before the batch, and an item's last put wins."""
        ops = list(ops)
        puts = {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        writes = [(op, self._account_of(op.namespace), self._statement(op)) for op in puts.values()]
        results = [self._read(op) for op in ops]
        for op, account, statement in writes:
            self._write(op, account, statement)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                held = self._items(self._account_of(op.namespace), _label("item", *op.namespace, op.key))
                return Item(**_fields(held[0])) if held else None
            case SearchOp():
                return list(islice(self._search(op), op.offset, op.offset + op.limit))
            case ListNamespacesOp():
                return self._namespaces(op)
            case PutOp():
                return None
        raise ValueError(f"There is no operation {type(op).__name__}.")

    def _search(self, op: SearchOp) -> Iterator[SearchItem]:
        account, label = self._account_of(op.namespace_prefix), _label("in", *op.namespace_prefix)
        is_wanted, query = filters.parse(op.filter or {}), (op.query or "").strip()[-TEXT_CHARACTERS:]

        def best(query: str) -> Iterator[tuple[Memory, float | None]]:
            limit = PAGE if op.filter else max(1, min(op.offset + op.limit, PAGE))
            hits = self._client.recall(account, query, labels=[label, INDEXED], limit=limit).results
            return ((hit, hit.score) for hit in hits)

        def rest() -> Iterator[tuple[Memory, float | None]]:
            yield from ((memory, None) for memory in self._items(account, label))

        seen = set()
        for memory, score in chain(best(query) if query else (), rest()):
            item = SearchItem(**_fields(memory), score=score)
            if is_wanted(item.value) and (item.namespace, item.key) not in seen:
                seen.add((item.namespace, item.key))
                yield item

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((tuple(each.path) for each in conditions if each.match_type == "prefix"), ())
        account = self._account_of(prefix, wildcards=True)
        found = {_fields(memory)["namespace"] for memory in self._items(account, _label("in"))}
        fitting = {each[: op.max_depth] for each in found if all(_fits(each, condition) for condition in conditions)}
        return sorted(fitting)[op.offset : op.offset + op.limit]

    def _items(self, account: str, label: str) -> list[Memory]:
        """First puts that race can leave an item two memories. The newer counts, and a write removes the other."""
        memories = self._client.list_memories(account, labels=[label], page_size=PAGE)
        return list({(fields["namespace"], fields["key"]): m for m in memories if (fields := _fields(m))}.values())

    def _write(self, op: PutOp, account: str, statement: tuple[str, Fields] | None) -> None:
        label = _label("item", *op.namespace, op.key)
        held = list(self._client.list_memories(account, labels=[label], status=["all"]))
        written = None
        if statement:
            # A merged memory goes with its survivor, and would take that along.
            held = [memory for memory in held if memory.status != "merged"]
            kept = held.pop() if held and held[-1].status in ("active", "faded") else None
            try:
                written = self._put(account, kept, *statement)
            except Refused as refused:
                if refused.code in NOT_ADMITTED and statement[1]["trust"] == "automatic":
                    raise _for_the_model(refused) from None
                raise
        # Last, or a model's put would be refused for what its own item said.
        for memory in held:
            if memory.id != written:
                self._client.forget(account, memory.id)

    def _put(self, account: str, kept: Memory | None, text: str, fields: Fields) -> str | None:
        if kept is None:
            return self._client.save(account, text, **fields).memory
        revision = kept.revision
        for rounds_left in reversed(range(PUT_ROUNDS)):
            try:
                self._client.replace(account, kept.id, revision, text, **fields)
                break
            except Conflict as conflict:
                current = conflict.receipt.current
                # A delete that overtook this put stands, as if the put had come first.
                if current is None or current.status == "forgotten":
                    break
                if not rounds_left:
                    raise
                revision = current.revision
        return kept.id

    def _statement(self, op: PutOp) -> tuple[str, Fields] | None:
        if op.ttl is not None:
            raise NotImplementedError("KeepwellStore has no TTL.")
        if op.value is None:
            return None
        whole = json.dumps(dict(op.value), ensure_ascii=False, allow_nan=False)
        value = json.loads(whole)
        trust = self._trust or ("automatic" if texts.is_langmems(value) else "explicit")
        indexed = texts.text_at(value, [] if op.index is False else self._fields if op.index is None else op.index)
        # Only the text is compared with forgets and mutes, so it has all that a model wrote.
        text = ((trust == "explicit" and indexed) or texts.readable(value) or whole)[:TEXT_CHARACTERS]
        labels = [_label("item", *op.namespace, op.key), *([INDEXED] if indexed else [])]
        labels += [_label("in", *op.namespace[:depth]) for depth in range(len(op.namespace) + 1)]
        record = {"namespace": op.namespace, "key": op.key, "value": value, "text": _digest(text)}
        return text, {"kind": "fact", "trust": trust, "labels": labels, "metadata": {"langgraph": record}}

    def _account_of(self, namespace: Namespace, wildcards: bool = False) -> str:
        if isinstance(self._account, str):
            return self._account
        if len(namespace) <= self._account or (wildcards and namespace[self._account] == "*"):
            raise InvalidNamespaceError(f"Part {self._account} of the namespace must name one account.")
        return namespace[self._account]


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _label(kind: str, *parts: str) -> str:
    return f"langgraph:{kind}:{_digest(*parts)}"


def _fields(memory: Memory) -> Json:
    record = memory.metadata["langgraph"]
    # Once the text was corrected through another door, the stored value says what is no longer true.
    value = record["value"] if record["text"] == _digest(memory.text) else texts.corrected(record["value"], memory.text)
    times = {"created_at": memory.created_at, "updated_at": memory.updated_at}
    return {"namespace": tuple(record["namespace"]), "key": record["key"], "value": value, **times}


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    size = len(condition.path)
    parts = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return len(namespace) >= size and all(want in ("*", part) for want, part in zip(condition.path, parts, strict=True))


def _for_the_model(refused: Refused) -> Refused:
    try:
        # The store needs only langgraph-checkpoint.
        from keepwell_client.langgraph.tool_errors import for_the_model
    except ImportError:
        return refused
    return for_the_model(refused)
