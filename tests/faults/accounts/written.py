"""An account that a host's own code writes to, and a shared one."""

from tests.faults.accounts.base import Account
from tests.faults.texts import MOST_WORDS, SUBJECTS

# Of a plan's items, those that its commit spares or adds.
TURNED_SHARE = 0.3
LARGEST_BATCH = 150
# So that a listing has one page.
MOST_REQUESTS = 300


class Written(Account):
    def __init__(self, name, workload):
        super().__init__(name, workload)
        # By text: the operation that first sent it, and when.
        self.origins = {}

    def write(self, random, action, **fields):
        op = super().write(random, action, **fields)
        if op.text:
            self.origins[op.text] = (op, self.workload.history.now())
        return op

    def save(self, random):
        return self.write(random, "save", text=self.texts.statement(random))

    def replace(self, random):
        return self.live and self.write(random, "replace", **self._target(random), text=self.texts.statement(random))

    def pin(self, random):
        return self.live and self.write(random, "pin", **self._target(random), on=random.random() < 0.8)

    def retract(self, random):
        corrected = [id for id, (revision, _) in self.live.items() if revision > 1]
        return corrected and self.write(random, "retract", **self._target(random, corrected))

    def forget(self, random):
        if self.live:
            target = self._target(random)
            return self.write(random, "forget", **target | random.choice([{}, {"revision": None}]))
        return None

    def _target(self, random, ids=None):
        ids = ids or list(self.live)
        id = random.choice(ids[-3:] if random.random() < 0.7 else ids)
        return {"memory": id, "revision": max(self.live[id][0] - (random.random() < 0.1), 1)}

    def batch(self, random):
        """Its items have keys of their own, so each may also be redelivered alone."""
        size = self.texts.size(random, LARGEST_BATCH, 4, share=0.15)
        if len(self.requests) + size < MOST_REQUESTS:
            makers = [*random.choices([self.save, self.replace, self.forget], k=3), *[self.save] * (size - 3)]
            return self.op("batch", members=[op for make in makers if (op := make(random))] or [self.save(random)])
        return None

    def erase(self, random):
        return self.keep(self.op("erase", sealed=random.random() < 0.3))

    def search(self, random, action="search"):
        return self.origins and self.op(action, text=random.choice(list(self.origins)))

    def recall(self, random):
        if op := self.search(random, "recall"):
            op.size = self.texts.size(random, MOST_WORDS, 0) or None
        return op

    def plan(self, random):
        held = [each for each in SUBJECTS for _, text in self.live.values() if each in (text or "")]
        return self.op("plan", about=random.choice(held or SUBJECTS))

    def commit_plan(self, random, plan, mute_share=0):
        """Now and then it spares items, adds some, mutes, or leaves the plan to be committed under a second key."""
        if random.random() < 0.15:
            self.waiting.append(lambda random: self.commit_plan(random, plan))
        turned = [item for item in plan.items if random.random() < TURNED_SHARE]
        going = [item for item in plan.items if item[3] != (item in turned)]
        spare = [id for _, id, _, chosen in turned if chosen]
        about = plan.about if random.random() < mute_share else None
        return self.write(random, "forget_about", plan=plan.plan, items=going, spare=spare, about=about)

    def believe(self, op):
        super().believe(op)
        if op.action in ("save", "replace", "pin", "retract") and not op.replayed:
            self.hold(*op.receipt[1:], op.text)
        elif op.action == "plan" and not op.partial:
            self.waiting.append(lambda random: self.commit_plan(random, op))


class Handbook(Written):
    """It is shared before anything else, and no longer shared near its end, while its readers still name it."""

    mix = {"save": 250, "replace": 120, "forget": 100, "pin": 30, "retract": 20, "batch": 10, "plan": 10}
    mix |= {"erase": 3, "redeliver": 150, "list": 100, "get": 100, "search": 80, "certificate": 20}
    lifetime = 150
    UNSHARED_FOR = 15

    def __init__(self, name, workload):
        super().__init__(name, workload)
        self.was_shared = self.was_unshared = False

    def next(self, random):
        if not self.was_shared:
            return self.op("share", on=True)
        if self.left < self.UNSHARED_FOR and not self.was_unshared:
            self.was_unshared = True
            return self.op("share", on=False)
        return super().next(random)

    def learn_from(self, op):
        super().learn_from(op)
        if op.action == "share" and op.on:
            self.was_shared |= op.ok
        elif op.action == "share":
            self.was_unshared = op.answered
