"""A fictional shop's knowledge."""

from memory.job_kinds import TEND_CATALOGUES
from memory.jobs.queueing import enqueue
from memory.models import JobState
from tests.memory.jobs.helpers import job, run_now
from tests.support.runs import switch

REFUNDS = "Refunds are paid within 14 days of the return."
SHIPPING = "Parcels to Norway are sent by sea."
QUESTION = "When will my refund be paid?"


def shared_account(agent, name, texts=(), **fields):
    account = agent.on(name)
    assert switch(account, shared=True).shared
    if texts:
        account.save_all(texts, **fields)
    return account


def found(agent, query, *shared, **fields):
    return [(each.account, each.text) for each in agent.search(query, shared=shared, **fields).results]


def tend():
    id = enqueue(TEND_CATALOGUES)
    run_now(id=id)
    assert job(id).state == JobState.DONE, job(id).cause
