"""Listing, reading and recalling memories."""

from operator import itemgetter
from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from memory.access import accounts
from memory.access.credentials import Caller
from memory.api import answers, reading
from memory.api.endpoints import TIMEOUT, Endpoint, answer, documented
from memory.api.paging import Paged
from memory.base.errors import NotFound
from memory.base.values import Instant, Labels
from memory.commits.requests import ForAccount
from memory.language.topics import Topic
from memory.models import Kind, Link, Revision, Scope
from memory.recall.by_topic import read_about
from memory.recall.disputes import disputed_among
from memory.recall.eligibility import Held, Selection, Status
from memory.recall.rendering import render, render_all, render_evidence
from memory.recall.requests import Recall, answer_recall


class AccountPage(Paged, ForAccount):
    pass


class MemoryQuery(AccountPage):
    kind: list[Kind] = []
    """Any of these; repeat the parameter for several."""
    label: Labels = []
    """All of these; repeat the parameter for several."""
    unlabelled: bool = False
    """With `label`: also the memories that have no label at all."""
    topic: list[Topic] = []
    """Any of these; repeat the parameter for several."""
    status: list[Literal["active", "scheduled", "expired", "faded", "stale", "merged", "all"]] = ["active"]
    """Any of these."""
    valid_at: Instant | None = None
    """What was true then. By default `known_at`, or now."""
    known_at: Instant | None = None
    """What was held then, less all that has been forgotten since."""


class Memories(Endpoint):
    @documented("list_memories", "List memories", tag="Reading", query=MemoryQuery, answers=answers.MemoryPage)
    def get(self, request: Request) -> HttpResponse:
        """Eligible memories, oldest first. An account that was never written to has none."""
        self.caller.require(Scope.READ)
        query = reading.query(request, MemoryQuery)
        found: list[tuple[int, dict[str, Any]]] = []
        if account := accounts.readable(self.caller.address(query.account).ref):
            statuses = [] if "all" in query.status else [Status(status) for status in query.status]
            selection = Selection(
                account,
                query.valid_at,
                query.known_at,
                statuses,
                query.kind,
                query.label,
                after=query.cursor,
                or_unlabelled=query.unlabelled,
            )
            rows = read_about(selection, query.topic, query.limit + 1)
            disputed = disputed_among(account, rows)
            found = [(held.memory.position, render(held, topics, disputed)) for held, topics in rows]
        return answer(query.page(found, itemgetter(0), itemgetter(1)))


class OneMemory(Endpoint):
    @documented(
        "get_memory", "Read a memory", tag="Reading", query=ForAccount, answers=answers.MemoryInFull, problems=[404]
    )
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """In any status. A forgotten memory answers 404."""
        held = held_memory(self.caller, reading.query(request, ForAccount).account, id)
        (rendered,) = render_all(held.memory.account, [held])
        return answer(rendered | {"evidence": render_evidence(held.memory), "links": Link.others(held.memory)})


class Revisions(Endpoint):
    @documented(
        "list_revisions",
        "Read a memory's history",
        tag="Reading",
        query=AccountPage,
        answers=answers.RevisionPage,
        problems=[404],
    )
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Every revision, oldest first. It is for the host: do not show earlier text to a model."""
        query = reading.query(request, AccountPage)
        held = held_memory(self.caller, query.account, id)
        history = Revision.objects.filter(memory=held.memory, number__gt=query.cursor or 0).order_by("number")
        revisions = list(history[: query.limit + 1])
        rendered = render_all(held.memory.account, [held._replace(revision=revision) for revision in revisions])
        rows = [
            each | {"replaced_at": revision.replaced_at} for each, revision in zip(rendered, revisions, strict=True)
        ]
        return answer(query.page(rows, itemgetter("revision"), dict))


class Recalls(Endpoint):
    @documented(
        "recall",
        "Search memories",
        tag="Reading",
        body=Recall,
        headers=[TIMEOUT],
        answers=answers.Recalled,
        examples={"A question": {"account": "ada", "query": "What are her hobbies?", "limit": 5}},
    )
    def post(self, request: Request) -> HttpResponse:
        """The eligible memories that best match the query, by its words and by its meaning."""
        return answer(answer_recall(self.caller, reading.json_object(request), reading.deadline(request)))


def held_memory(caller: Caller, account_name: str, id: UUID) -> Held:
    caller.require(Scope.READ)
    account = accounts.readable(caller.address(account_name).ref)
    found = Selection(account, statuses=(), ids=[id]).read() if account else []
    if not found:
        raise NotFound(f"id: this account has no memory {id}.")
    return found[0]
