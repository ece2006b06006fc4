"""A host's turns for one account, by the separate routes or by the single one, with the history that it carries."""

from dataclasses import replace

from tests.faults.history import Op
from tests.faults.texts import MOST_WORDS

# What follows each step. A second call to the model stands for the one after a tool's.
STEPS = {
    "open": ["context"],
    "context": ["project"],
    "project": ["dispatch"],
    "dispatch": ["finish"],
    "turn": ["finish", "model_call"],
    "model_call": ["finish"],
}
USUAL_HISTORY = 12
LONGEST_HISTORY = 10_000
LONG_HISTORY_SHARE = 0.05


def _after(op):
    if op.ok:
        return STEPS.get(op.action)
    if op.code == "context_stale":
        return ["context"]
    # An opening is not sent again: a second run would be the person saying the same anew, perhaps after its forget.
    return [op.action] if op.run and not op.answered else None


class Turns:
    def __init__(self, account):
        self.account = account
        # All that the model was shown or the person said. The host never takes anything out.
        self.shown = {}
        # By the person's message: the transcript to finish with, and the items of the context that the host holds.
        self.transcripts, self.held = {}, {}

    def begin(self, random, text, shared=(), transcript=()):
        self.transcripts[text] = list(transcript)
        return self._step(random, random.choice(["open", "turn"]), Op("", self.account.name, text=text, shared=shared))

    def said(self, text):
        self.shown[text] = [self.account.name, None, None, text]

    def _step(self, random, action, last):
        op = Op(action, last.account, text=last.text, shared=list(last.shared), run=last.run, context=last.context)
        if action in ("context", "turn"):
            op.size = self.account.texts.size(random, MOST_WORDS, 0, share=0.02) or None
        if action in ("project", "turn", "model_call"):
            op.offered = self._history(random)
        elif action == "dispatch":
            op.offered = self.held[op.text]
        elif action == "finish":
            op.messages = self.transcripts[op.text]
        return op

    def _history(self, random):
        """A long one repeats what was shown, as each turn's context does."""
        shown = [each for each in self.shown.values() if len(each[3] or "") < 200]
        size = self.account.texts.size(random, LONGEST_HISTORY, USUAL_HISTORY, LONG_HISTORY_SHARE)
        some = random.choices(shown, k=size) if shown and size > USUAL_HISTORY else []
        return some or random.sample(list(self.shown.values()), min(size, len(self.shown)))

    def learn_from(self, op):
        if op.action not in (*STEPS, "finish"):
            return
        if items := [*([op.account, *each] for each in op.found), *op.foreign]:
            self.shown |= {tuple(each[:3]): each for each in items}
        if op.action == "context" and op.ok:
            self.held[op.text] = items
        if op.action == "finish" and op.ok:
            self.said(op.text)
        if choices := _after(op):
            last = replace(op)
            self.account.waiting.append(lambda random: self._step(random, random.choice(choices), last))
