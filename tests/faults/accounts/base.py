"""What is common to all of them. What the clients believe may be out of date, and the checker uses none of it."""

from dataclasses import replace
from typing import ClassVar

from tests.faults.history import FORGETS, Op
from tests.faults.inspector import is_inspected


class Account:
    # Each names a method, which returns an operation, or None if the account is not ready for one.
    mix: ClassVar[dict]
    # What a short run puts in their place, since it must get to the rare things soon.
    fierce: ClassVar[dict] = {}
    lifetime: ClassVar[int]

    def __init__(self, name, workload):
        self.name, self.workload, self.texts, self.left = name, workload, workload.texts, self.lifetime
        self.weights = self.mix | (self.fierce if workload.fierce else {})
        # Every request that has a key, as it was before its first delivery.
        self.requests = []
        self.unanswered = []
        # Operations that follow from earlier ones. Others come between, so that they meet what has changed meanwhile.
        self.waiting = []
        # By id: the revision and its text.
        self.live = {}
        self.seen = []
        self.sources = set()

    def next(self, random):
        self.left -= 1
        if self.unanswered and random.random() < 0.1:
            return self.unanswered.pop(random.randrange(len(self.unanswered)))
        if self.waiting and random.random() < min(0.15 * len(self.waiting), 0.5):
            return self.waiting.pop(random.randrange(len(self.waiting)))(random)
        (choice,) = random.choices(list(self.weights), list(self.weights.values()))
        return getattr(self, choice)(random) or self.list(random)

    def op(self, action, **fields):
        return Op(action, self.name, **fields)

    def write(self, random, action, **fields):
        return self.keep(self.op(action, issued=random.choice([None, self.workload.history.now()]), **fields))

    def keep(self, op, prefix="key"):
        op.key = f"{prefix}-{len(self.requests)}"
        self.requests.append(op)
        return replace(op)

    def request_of(self, op):
        return self.requests[int(op.key.partition("-")[2])]

    def redeliver(self, random):
        return self.requests and replace(random.choice(self.requests[-random.choice([3, 1000]) :]))

    def list(self, random):
        return self.op("list")

    def get(self, random, action="get"):
        return self.seen and self.op(action, memory=random.choice(self.seen[-random.choice([5, 1000]) :]))

    def history(self, random):
        return self.get(random, "history")

    def certificate(self, random):
        """Also of a forget that is under way, or that got no answer."""
        forgets = [op for op in self.requests if op.action in FORGETS]
        if forgets:
            inspected = [op for op in forgets if is_inspected(op.memory)][-2:]
            forget = random.choice(inspected if inspected and random.random() < 0.6 else forgets)
            return self.op("certificate", forget=forget.key, memory=forget.memory)
        return None

    def learn_from(self, op):
        for member in op.members:
            self.learn_from(member)
        if op.key and not op.answered:
            self.unanswered.append(replace(self.request_of(op)))
        if op.action == "get" and op.status == 404:
            self.live.pop(op.memory, None)
        if op.status == 410:
            # An account that refuses everything has little more to show.
            self.left -= 10
        if op.ok:
            self.believe(op)

    def believe(self, op):
        if op.action == "learn":
            self.sources.add(op.receipt[1])
        elif op.action == "forget":
            self.live.pop(op.memory, None)
        elif op.action == "forget_about":
            for _, id, *_ in op.items:
                self.live.pop(id, None)
        elif op.action not in ("source", "history", "search_results"):
            for memory in op.found:
                self.hold(*memory)

    def hold(self, id, revision, text):
        if id not in self.seen:
            self.seen.append(id)
        self.live[id] = (revision, text)
