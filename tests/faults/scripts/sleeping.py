"""It keeps large accounts that fall quiet for longer than the idle time, and searches each as it wakes."""

import itertools

from tests.faults.cluster import INTERVALS, NAMESPACES
from tests.faults.history import Op
from tests.faults.scripts.base import Script

FIRST_SIZE, ADDED = 110, 40
QUIET_SECONDS = 2 * INTERVALS["IDLE"] + 2
QUIET_OPERATIONS = 700
WAKINGS = 8


class Sleeping(Script):
    def follow(self):
        for number in itertools.count():
            account = f"{NAMESPACES[1]}/sleeper-{number}"
            self.accounts.append(account)
            # All texts that it was sent, and those that changed before it last fell quiet.
            self.sent, self.changed, self.keys = [], [], itertools.count()
            # Every second one is filled by an import, which is run again after corrections and forgets.
            filling, member = ("batch", "save") if number % 2 else ("import", "import_row")
            rows = self._members(account, member, FIRST_SIZE)
            self.ask(account, filling, rows)
            for waking in range(WAKINGS):
                if not self.rest(QUIET_OPERATIONS if waking else 0, QUIET_SECONDS):
                    return
                self._search(account)
                if waking == WAKINGS // 2:
                    self.ask(account, filling, rows)
                self._change(account)

    def _members(self, account, action, count):
        texts = [self.texts.statement(self.random, 5) for _ in range(count)]
        self.sent += texts
        self.changed += texts[-2:]
        keys = (f"key-{next(self.keys)}" if action == "save" else None for _ in texts)
        return [Op(action, account, text=text, key=key) for text, key in zip(texts, keys, strict=True)]

    def _search(self, account):
        """Before anything else wakes it, and through both web processes in all likelihood."""
        for text in [*self.changed, *self.random.sample(self.sent, 4)]:
            self.ask(account, "search", text=text)
            self.ask(account, "nearest", text=text)
        self.changed = []

    def _change(self, account):
        """A little, a forget, or dozens of memories: each asks something else of what was stored of its index."""
        found = self.ask(account, "list").found
        for id, revision, text in self.random.sample(found, min(len(found), self.random.randrange(4))):
            named = {"key": f"key-{next(self.keys)}", "memory": id, "revision": revision}
            self.changed.append(text)
            if self.random.random() < 0.5:
                self.ask(account, "forget", **named)
            else:
                self.changed.append(corrected := self.texts.statement(self.random, 5))
                self.ask(account, "replace", **named, text=corrected)
        self.ask(account, "batch", self._members(account, "save", self.random.choice([1, 1, ADDED])))
