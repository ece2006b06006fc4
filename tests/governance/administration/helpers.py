import json
from dataclasses import replace

from tests.memory.jobs.helpers import run_now
from tests.support.agents import Fields, ok
from tests.support.installation import command
from tests.support.operators import namespace_report


def make_key(agent, key=None, path="/keys", **body):
    return agent.request("POST", path, key, json=body)


def holding(agent, response):
    return replace(agent, key=ok(response).secret)


def every(agent, path, **query):
    """All pages of a list."""
    found, cursor = [], {}
    while True:
        page = ok(agent.request("GET", path, params=query | cursor))
        found += page.results
        if page.next is None:
            return found
        cursor = {"cursor": page.next}


def as_json(*arguments):
    return [json.loads(line, object_hook=Fields) for line in command(*arguments, "--json").splitlines()]


def finish(operator):
    """As a worker would."""
    run_now(pointer__erasure=namespace_report(operator).id)
    return namespace_report(operator)
