"""Paying for vectors that are owed, and making them all again when the embedding model changes."""

import time
from collections.abc import Iterator

from django.conf import settings
from django.db.models import QuerySet

from memory.access.accounts import Address
from memory.access.locking import lock
from memory.commits.vectors import store_vectors, take_vectors
from memory.job_kinds import REEMBED
from memory.jobs.queueing import enqueue
from memory.jobs.work import Failed, Paused, Work
from memory.language.embedders import EmbedderDown, get_embedder
from memory.language.embedders.remote import InputRefused
from memory.language.embedding import Embedding
from memory.models import Account, Deployment, Memory, State
from memory.recall.eligibility import Selection

EMBEDDED_AT_ONCE = 32
ACCOUNTS_AT_ONCE = 100


def current_space() -> str:
    """Only a model's answer tells its dimension, so this also shows that the embedder is up."""
    try:
        return Embedding(get_embedder().embed_query("space")).space
    except EmbedderDown as error:
        raise Paused(str(error)) from None


def unindexed(space: str) -> QuerySet[Memory]:
    return Memory.objects.exclude(state=State.FORGOTTEN).exclude(space=space)


def embed_owed(work: Work) -> None:
    space = current_space()
    while True:
        account = work.account()
        owed = unindexed(space).filter(account=account, position__gt=work.checkpoint.get("after", -1))
        positions = dict(owed.order_by("position").values_list("id", "position")[:EMBEDDED_AT_ONCE])
        if not positions:
            break
        texts = {held.revision.content.text for held in Selection(account, statuses=(), ids=positions).read()}
        embeddings = _embed(list(texts))
        with work.locked() as locked:
            take_vectors(locked, embeddings)
            # A memory that was forgotten meanwhile is not read, and one that was corrected has another text.
            for held in Selection(locked.row, statuses=(), ids=positions).read():
                if held.revision.content.text in embeddings:
                    store_vectors(locked, held.memory, held.revision)
            refused = work.checkpoint.get("refused", 0) + len(texts) - len(embeddings)
            work.save(after=max(positions.values()), refused=refused)
        work.give_way()
    if refused := work.checkpoint.get("refused", 0):
        work.save(after=-1, refused=0)
        raise Failed(f"The embedder is up, but gave no vector for {refused} of the account's texts.")


def _embed(texts: list[str]) -> dict[str, Embedding]:
    """Leaves out the texts that the embedder refuses, so that they keep no others waiting."""
    try:
        return dict(zip(texts, map(Embedding, get_embedder().embed_texts(texts)), strict=True))
    except InputRefused:
        pass
    except EmbedderDown:
        # For this long it fails whatever it is asked. If it still does after that, the texts are not at fault.
        time.sleep(settings.EMBEDDING_PAUSE_SECONDS)
        current_space()
    half = len(texts) // 2
    return _embed(texts[:half]) | _embed(texts[half:]) if half else {}


def reindex(work: Work) -> None:
    space = current_space()
    if Deployment.objects.filter(space=space).exists():
        return
    if work.checkpoint.get("space") != space:
        work.save(space=space, after=None)
    for account in each_account(work):
        if unindexed(space).filter(account=account).exists():
            with lock(Address(account.namespace, account.id)) as locked:
                if locked.row.has_key:
                    enqueue(REEMBED, locked.row)
    Deployment.objects.update(space=space)


def each_account(work: Work) -> Iterator[Account]:
    """Every account that holds data, from the job's checkpoint on and within its time budget."""
    accounts = Account.objects.filter(has_key=True).select_related("namespace").order_by("id")
    while True:
        after = work.checkpoint.get("after")
        page = list((accounts.filter(id__gt=after) if after else accounts)[:ACCOUNTS_AT_ONCE])
        if not page:
            return
        yield from page
        work.save(after=str(page[-1].id))
        work.give_way()
