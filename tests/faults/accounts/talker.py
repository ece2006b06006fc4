"""An account that only has conversations, in the namespace that keeps them."""

from tests.faults.accounts.base import Account
from tests.faults.accounts.turns import Turns
from tests.faults.texts import ASIDE, LEARNED, STATED, marks

# About 190,000 characters, of the 200,000 that a message may have.
MOST_SENTENCES = 2000
MOST_NEW_MESSAGES = 100
LONG_SHARE = 0.02


class Talker(Account):
    mix = {"turn": 130, "hand_in": 20, "forget": 70, "plan": 25, "undo": 25, "certificate": 30}
    mix |= {"redeliver": 150, "list": 250, "get": 150, "history": 100, "recall": 50}
    lifetime = 250

    def __init__(self, name, workload):
        super().__init__(name, workload)
        self.turns = Turns(self)
        # Each message's role, id and text. The host sends all of them again and again.
        self.transcript = []
        # The marks of the person's sentences, and by a change's mark that of the sentence which it replaces.
        self.marks, self.changes = [], {}

    def _say(self, random, asides):
        facts = [text for _, text in self.live.values() if text.startswith(LEARNED)]
        facts = [each for each in facts if not {*marks(each)} & {*self.changes, *self.changes.values()}]
        if facts and random.random() < 0.3:
            first = self.texts.change_of(fact := random.choice(facts))
            self.changes[marks(first)[0]] = marks(fact)[0]
        else:
            first = self.texts.sentence(random, STATED)
        text = " ".join([first, *(self.texts.sentence(random, ASIDE) for _ in range(asides))])
        self.marks += marks(text)[:3]
        for role, each in (("user", text), ("assistant", self.texts.reply_to(text))):
            self.transcript.append([role, len(self.transcript), each])
        return text

    def turn(self, random):
        text = self._say(random, self.texts.size(random, MOST_SENTENCES, random.randrange(3), LONG_SHARE))
        return self.turns.begin(random, text, transcript=self.transcript[-random.choice([2, 2, 8, 5000]) :])

    def hand_in(self, random):
        for _ in range(self.texts.size(random, MOST_NEW_MESSAGES, 1, share=0.1)):
            self._say(random, 1)
        return self.keep(self.op("learn", messages=list(self.transcript)))

    def forget(self, random):
        """A fact, which takes a sentence from its message; or a message or a reply."""
        if self.live:
            id = random.choice(list(self.live))
            return self.write(random, "forget", memory=id, text=self.live[id][1])
        return None

    def plan(self, random):
        return self.marks and self.op("plan", about=random.choice(self.marks))

    def undo(self, random):
        for id, (revision, text) in self.live.items():
            if revision == 1 and text.startswith(LEARNED) and (replaced := self.changes.get(marks(text)[0])):
                del self.live[id]
                return self.write(random, "retract", memory=id, revision=1, about=replaced)
        return None

    def recall(self, random):
        return self.transcript and self.op("recall", text=random.choice(self.transcript)[2][:200])

    def learn_from(self, op):
        super().learn_from(op)
        self.turns.learn_from(op)

    def believe(self, op):
        super().believe(op)
        if op.action == "plan" and not op.partial:
            going = [item for item in op.items if item[3]]
            self.waiting.append(lambda random: self.write(random, "forget_about", plan=op.plan, items=going))
