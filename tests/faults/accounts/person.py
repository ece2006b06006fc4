"""A person's account, which gets nearly every kind of request."""

from tests.faults.accounts.turns import Turns
from tests.faults.accounts.written import Written
from tests.faults.texts import SAID_WORDS, SUBJECTS

MUTE_SHARE = 0.4


class Person(Written):
    # Out of about 1,000. Reads and redeliveries are cheap, and they are what shows a fault's damage.
    mix = {"save": 55, "replace": 28, "pin": 6, "retract": 6, "forget": 18, "batch": 2, "save_old": 2, "erase": 1}
    mix |= {"learn": 3, "turn": 10, "say_again": 15, "infer": 8, "plan": 6, "unmute": 2, "search_namespace": 0.2}
    mix |= {"redeliver": 280, "list": 60, "get": 230, "history": 60, "mutes": 13, "search": 165, "recall": 14}
    mix |= {"certificate": 8, "trespass": 10}
    fierce = {"save": 200, "replace": 200, "pin": 40, "retract": 40, "forget": 150, "batch": 10, "save_old": 15}
    fierce |= {"erase": 10, "learn": 25, "turn": 60, "say_again": 100, "infer": 70, "plan": 50, "unmute": 10}
    fierce |= {"list": 200, "history": 150, "recall": 50, "certificate": 60, "search_namespace": 3, "trespass": 60}
    lifetime = 500

    def __init__(self, name, workload):
        super().__init__(name, workload)
        self.turns = Turns(self)
        # The first text of each memory, and those of them that were forgotten or erased.
        self.first_texts, self.withdrawn = {}, []
        # By key: when the erasure was asked for. By id: the subject of each mute.
        self.asked, self.muted = {}, {}

    def save_old(self, random):
        return self.write(random, "save", text=self.texts.statement(random), old=True)

    def learn(self, random):
        return self.write(random, "learn", text=self.texts.statement(random, SAID_WORDS))

    def infer(self, random):
        subject, action = random.choice([*self.muted.values()] or SUBJECTS), random.choice(["save", "save", "learn"])
        text = f"{subject} {self.texts.statement(random, SAID_WORDS)}"
        return self.write(random, action, text=text, automatic=action == "save")

    def turn(self, random):
        text = self.texts.statement(random, SAID_WORDS)
        self.origins[text] = (self.op("learn"), self.workload.history.now())
        return self.turns.begin(random, text, self._shared(random))

    def say_again(self, random):
        """As a late message or a model would: under a new key, with the time at which it was first said."""
        if self.withdrawn:
            first, issued = self.origins[text := random.choice(self.withdrawn[-10:])]
            return self.keep(self.op(first.action, text=text, issued=issued, automatic=first.action == "save"), "again")
        return None

    def recall(self, random):
        """Half of them are for something that only the handbook has, also when they do not name it."""
        handbook = self.workload.handbook_of(self)
        if op := super().recall(random):
            op.shared = self._shared(random)
            op.text = random.choice([op.text, random.choice([*handbook.origins] or [op.text])])
        return op

    def _shared(self, random):
        handbook = self.workload.handbook_of(self)
        return [handbook.name] if handbook.was_shared and random.random() < 0.6 else []

    def trespass(self, random):
        """It asks for another account's memory by its id, or names a person as if they were shared."""
        namespace = self.name.partition("/")[0]
        people = (each for each in self.workload.accounts.values() if isinstance(each, Person) and each.origins)
        neighbours = [each for each in people if each is not self and each.name.startswith(namespace)]
        if neighbours and random.random() < 0.3:
            named = random.choice(neighbours[-3:])
            return self.op("recall", text=random.choice(list(named.origins)), shared=[named.name])
        other = random.choice(self.workload.people)
        return other.seen and self.op("get", memory=random.choice(other.seen))

    def search_namespace(self, random):
        return self.search(random, "start_search")

    def erase(self, random):
        op = super().erase(random)
        self.asked[op.key] = self.workload.history.now()
        return op

    def mutes(self, random):
        return self.op("mutes")

    def unmute(self, random):
        return self.muted and self.write(random, "unmute", mutes=[random.choice(list(self.muted))])

    def commit_plan(self, random, plan):
        return super().commit_plan(random, plan, MUTE_SHARE)

    def learn_from(self, op):
        super().learn_from(op)
        self.turns.learn_from(op)

    def believe(self, op):
        super().believe(op)
        if op.action == "forget":
            self._withdraw(self.first_texts.pop(op.memory, None))
        elif op.action == "forget_about" and not op.replayed:
            self.muted |= dict.fromkeys(op.mutes, op.about)
            for _, _, text, _ in op.items:
                self._withdraw(text)
        elif op.action == "unmute":
            self.muted.pop(op.mutes[0], None)
        elif op.action == "erase":
            # What was said after the erasure was asked for may have outlived it.
            for id in [id for id, text in self.first_texts.items() if self.origins[text][1] < self.asked[op.key]]:
                self._withdraw(self.first_texts.pop(id))
        elif op.action in ("start_search", "search_results"):
            action = "delete_search" if op.code == "done" else "search_results"
            self.waiting.append(lambda _: self.op(action, text=op.text, search=op.search))

    def _withdraw(self, text):
        first, _ = self.origins.get(text, (None, None))
        if first and first.action in ("save", "learn") and not first.old:
            self.withdrawn.append(text)
            self.turns.said(text)

    def hold(self, id, revision, text):
        if id not in self.seen and revision == 1 and text in self.origins:
            self.first_texts[id] = text
        super().hold(id, revision, text)
        # Only retention or a plan takes an old one, so that its absence has no third cause.
        if (origin := self.origins.get(self.first_texts.get(id))) and origin[0].old:
            del self.live[id]
