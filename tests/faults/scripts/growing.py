"""It sends a write that an erasure has overtaken. Then it grows one memory after another, and forgets each."""

import itertools

from tests.faults.cluster import NAMESPACES
from tests.faults.scripts.base import LAST_ATTEMPTS, Script
from tests.faults.texts import draw_size

PER_BATCH = 250


class Growing(Script):
    def follow(self):
        self._write_too_late(f"{NAMESPACES[0]}/late")
        for number in itertools.count():
            # However few there is time for, each way of growing gets the largest size once.
            size = self.texts.largest if number < 2 else draw_size(self.random, self.texts.largest)
            self._grow_and_forget(f"{NAMESPACES[0]}/grown-{number}", size, ("revise", "derive")[number % 2])
            if number and not self.rest(500 + 5 * size if number > 1 else 500):
                return

    def _write_too_late(self, account):
        issued = self.history.now()
        self.ask(account, "save", key="early", text="said in time")
        for _ in range(LAST_ATTEMPTS):
            if self.ask(account, "erase", key="erase").code == "verified":
                self.ask(account, "save", key="late", text="said too late", issued=issued)
                self.ask(account, "list")
                return
            self.clients.over.wait(0.5)

    def _grow_and_forget(self, account, size, action):
        """By corrections or by dependents."""
        text = f"the root of {account}"
        saved = self.ask(account, "save", key="root", text=text)
        if not saved.ok:
            return
        root = {"memory": saved.receipt[1], "text": text}
        for done in range(0, size, PER_BATCH):
            self.ask(account, action, key=f"grow-{done}", **root, revision=done + 1, size=min(PER_BATCH, size - done))
        if self.ask(account, "forget", key="forget", memory=root["memory"]).ok:
            self.accounts.append(account)
            self.ask(account, "list")
