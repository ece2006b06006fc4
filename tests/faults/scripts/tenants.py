"""It makes a tenant by program, fills it, searches it for a person, forgets what was found, and erases it."""

import itertools

from tests.faults.scripts.base import LAST_ATTEMPTS, Script

ACCOUNTS = 7
# Both are long enough for a backup or a restore to come between.
LIFETIME, PAUSE = 600, 1500


class Tenants(Script):
    def follow(self):
        for number in itertools.count():
            # A few accounts are erased within the request, and more by a job.
            accounts = [f"tenant-{number}/customer-{n}" for n in range(self.random.choice([2, ACCOUNTS]))]
            first = accounts[0]
            if self.ask(first, "make_tenant").ok and self.ask(first, "make_key").ok:
                self.accounts.append(first)
                self._use(accounts)
                self.rest(LIFETIME if number else 0)
                self.ask(first, "list")
                self.ask(first, "erase_tenant")
                self.ask(first, "list")
                self.ask(first, "save", key="late", text=self.texts.statement(self.random))
                self.ask(first, "make_tenant")
            if not self.rest(PAUSE):
                return
            # After whatever faults have come since.
            for account in self.accounts[-3:]:
                self.ask(account, "list")

    def _use(self, accounts):
        for account in accounts:
            self.ask(account, "save", key="kept", text=self.texts.statement(self.random))
        account, text = accounts[0], self.texts.statement(self.random)
        self.ask(account, "save", key="sought", text=text)
        if not (search := self.ask(account, "start_search", text=text).search):
            return
        for _ in range(LAST_ATTEMPTS):
            results = self.ask(account, "search_results", text=text, search=search)
            if results.code != "running" or not self.rest(0, 1):
                break
        for id, _, _ in results.found:
            self.ask(account, "forget", key=f"forget-{id}", memory=id)
            self.ask(account, "certificate", forget=f"forget-{id}", memory=id)
        self.ask(account, "search_results", text=text, search=search)
