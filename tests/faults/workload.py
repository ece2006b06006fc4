"""Which account is asked next. The clients share a few at a time, and so race each other on the same memories."""

import threading
from collections import Counter

from tests.faults.accounts.person import Person
from tests.faults.accounts.talker import Talker
from tests.faults.accounts.written import Handbook
from tests.faults.cluster import NAMESPACES
from tests.faults.texts import KEEPING, Texts

# Of all operations, in an ordinary run and in a fierce one.
SHARES = {Person: (0.87, 0.76), Handbook: (0.04, 0.1), Talker: (0.04, 0.12)}
# The rest go back to the accounts that were left lately.
LATELY = 30


class Workload:
    def __init__(self, history, largest, fierce):
        self.history, self.texts, self.fierce = history, Texts(largest), fierce
        self.lock = threading.Lock()
        self.accounts, self.opened = {}, Counter()
        self.people = [self._open(Person, NAMESPACES[n % 2]) for n in range(2 if fierce else 4)]
        self.current = {
            Person: self.people,
            Handbook: [self._open(Handbook, namespace) for namespace in NAMESPACES],
            Talker: [self._open(Talker, KEEPING)],
        }

    def _open(self, kind, namespace):
        # The namespaces have the same names, and all accounts the same keys.
        name = f"{namespace}/{kind.__name__.lower()}-{self.opened[kind, namespace]}"
        self.opened[kind, namespace] += 1
        return self.accounts.setdefault(name, kind(name, self))

    def handbook_of(self, person):
        return self.current[Handbook][NAMESPACES.index(person.name.partition("/")[0])]

    def next(self, random):
        shares = [each[self.fierce] for each in SHARES.values()]
        (kind,) = random.choices([*SHARES, None], [*shares, 1 - sum(shares)])
        with self.lock:
            if kind is None:
                account = random.choice(list(self.accounts.values())[-LATELY:])
                ask = random.choice([account.redeliver, account.redeliver, account.get, account.history])
                return ask(random) or account.list(random)
            slots = self.current[kind]
            slot = random.randrange(len(slots))
            if slots[slot].left <= 0:
                slots[slot] = self._open(kind, slots[slot].name.partition("/")[0])
            return slots[slot].next(random)

    def learn_from(self, op):
        with self.lock:
            self.accounts[op.account].learn_from(op)
