"""The client threads, and the last reading of every account."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.faults.doors import Doors, Replies
from tests.faults.history import Op
from tests.faults.scripts.growing import Growing
from tests.faults.scripts.sleeping import Sleeping
from tests.faults.scripts.tenants import Tenants

CLIENTS = 6
QUEUE_SHARE = 0.15
SHUNNED_SECONDS = 0.5
LAST_ATTEMPTS = 20


def _with_a_gap(account):
    """The memories of which an earlier revision was to be forgotten."""
    return sorted({id.partition(":")[0] for op in account.requests for kind, id, *_ in op.items if kind == "revision"})


class Clients:
    def __init__(self, cluster, history, workload, seed):
        self.cluster, self.history, self.workload, self.seed = cluster, history, workload, seed
        self.replies = Replies(cluster)
        self.over = threading.Event()
        self.shunned = dict.fromkeys([*cluster.ports, "queue"], 0)
        self.scripts = [kind(self, random.Random(f"{seed}/{kind.__name__}")) for kind in (Growing, Sleeping, Tenants)]

    def __enter__(self):
        self._pool = ThreadPoolExecutor(CLIENTS + 1 + len(self.scripts))
        self._running = [self._pool.submit(self._work, random.Random(f"{self.seed}/{n}")) for n in range(CLIENTS)]
        self._running.append(self._pool.submit(self.replies.listen, self.over))
        self._running += [self._pool.submit(script.work) for script in self.scripts]
        return self

    def __exit__(self, *_):
        self.over.set()
        self._pool.shutdown()
        self.raise_failure()

    def raise_failure(self):
        for each in self._running:
            if each.done():
                each.result()

    def _work(self, random):
        with closing(Doors(self.cluster, self.history, self.replies)) as doors:
            while not self.over.is_set():
                op = self.workload.next(random)
                op.via = self._door(op, random)
                doors.deliver(op)
                self.workload.learn_from(op)
                if not op.answered:
                    if op.status is None:
                        self.shunned[op.via] = op.end + SHUNNED_SECONDS * (4 if op.via == "queue" else 1)
                    # While no web process runs, asking would only take the processor from those that are starting.
                    is_down = all(self.shunned[name] > op.end for name in self.cluster.ports)
                    self.over.wait(SHUNNED_SECONDS if is_down else 0.05)

    def _door(self, op, random):
        """As a load balancer would, it leaves a door that did not answer alone for a moment."""
        now = self.history.now()
        queueable = op.action in ("search", "recall") or (op.issued is not None and op.action != "learn")
        if queueable and random.random() < QUEUE_SHARE and self.shunned["queue"] < now:
            return "queue"
        webs = list(self.cluster.ports)
        return random.choice([name for name in webs if self.shunned[name] < now] or webs)

    def read_everything(self):
        """Returns how many reads got no answer."""
        webs, accounts = list(self.cluster.ports), self.workload.accounts.values()
        reads = [("list", account.name, web, None) for account in accounts for web in webs]
        reads += [("list", name, webs[0], None) for script in self.scripts for name in script.accounts]
        reads += [("mutes", account.name, webs[0], None) for account in accounts]
        reads += [("history", each.name, webs[0], id) for each in accounts for id in _with_a_gap(each)]
        reads += [("source", account.name, webs[0], id) for account in accounts for id in sorted(account.sources)]
        with closing(Doors(self.cluster, self.history, self.replies)) as doors:
            for n, (action, account, web, id) in enumerate(reads):
                for _ in range(LAST_ATTEMPTS):
                    doors.deliver(op := Op(action, account, via=web, memory=id))
                    if op.answered:
                        break
                else:
                    return len(reads) - n
        return 0
