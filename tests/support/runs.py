"""A run as its host and its model see it."""

import uuid
from dataclasses import dataclass, replace

from tests.support.agents import Agent, Fields, ok


def open_run(agent, message=None, mode="research", key=None, **fields):
    return Run(agent, ok(agent.post("/runs", key, mode=mode, user_message=message, **fields)))


def set_policy(agent, **fields):
    return ok(agent.request("PATCH", "/namespace", json=fields))


def switch(agent, **fields):
    return ok(agent.request("PATCH", "/account", json={"account": agent.account, **fields}))


@dataclass(frozen=True)
class Run:
    """`get`, `post`, `tool`, `dispatch` and `commit` give the response. The other calls must succeed."""

    host: Agent
    opened: Fields

    @property
    def id(self):
        return self.opened.id

    @property
    def model(self):
        return replace(self.host, key=self.opened.token)

    def held_by(self, host):
        return replace(self, host=host)

    def get(self):
        return self.host.request("GET", f"/runs/{self.id}")

    def post(self, route, key=None, headers=None, **body):
        return self.host.request("POST", f"/runs/{self.id}/{route}", key, headers, json=body)

    def tool(self, name, key=None, headers=None, **arguments):
        return self.model.request("POST", f"/tools/{name}", key, headers, json=arguments)

    def dispatch(self, context, key=None):
        return self.post("dispatches", key or uuid.uuid4().hex, context=context)

    def commit(self, action, key=None, **arguments):
        return self.tool("commit_memory", key or uuid.uuid4().hex, action=action, **arguments)

    def context(self, **fields):
        return ok(self.post("context", **fields))

    def intend(self, action, key=None, **fields):
        return ok(self.post("intents", key, action=action, **fields))

    def search(self, query):
        return ok(self.tool("search_memory", query=query))

    def target(self, text):
        return next(note.target for note in self.search(text).results if note.text == text)

    def project(self, **items):
        return ok(self.post("projection", items=[{"id": id, "depends_on": parts} for id, parts in items.items()]))

    def finish(self, outcome="answered", **fields):
        return ok(self.post("finish", outcome=outcome, **fields))
