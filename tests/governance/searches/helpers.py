"""All people, numbers and addresses in these tests are fictional."""

from governance.job_kinds import CLEAR_SEARCHES
from governance.models import SearchResult
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.models import Job
from tests.memory.jobs.helpers import run_now
from tests.support.agents import ok


def ask(agent, text, key=None):
    return agent.request("POST", "/searches", key, json={"text": text})


def start(agent, text, key=None):
    return ok(ask(agent, text, key), 202)


def work(search):
    return run_now(pointer__search=search.id, state__in=["queued", "running"])


def get(agent, search, **query):
    return agent.request("GET", f"/searches/{search.id}", params=query)


def read(agent, search, **query):
    return ok(get(agent, search, **query))


def searched(agent, text):
    work(search := start(agent, text))
    found = read(agent, search)
    assert found.status == "done"
    return found


def places(search):
    return sorted((each.account, each.record, *each.fields) for each in search.results)


def stored(search):
    return sorted(SearchResult.objects.filter(search=search.id).values_list("record", flat=True))


def clear():
    id = enqueue(CLEAR_SEARCHES, waking=False)
    drain(id=id)
    assert Job.objects.get(id=id).state == "done"
