"""What the scripts have in common."""

from contextlib import closing
from dataclasses import replace

from tests.faults.doors import Doors
from tests.faults.history import Op

PATIENCE_SECONDS = 60
LAST_ATTEMPTS = 20
# A large request can take longer than the time between two faults. Sent again at once, it would starve the rest.
WAIT_PER_SECOND_SPENT = 8
MOST_WAIT_SECONDS = 120


class Script:
    def __init__(self, clients, random):
        self.clients, self.random, self.history = clients, random, clients.history
        self.texts = clients.workload.texts
        self.doors = Doors(clients.cluster, clients.history, clients.replies, PATIENCE_SECONDS)
        # The accounts that the last reading takes in.
        self.accounts = []

    def work(self):
        with closing(self.doors):
            self.follow()

    def rest(self, operations, seconds=0):
        """Counted in operations, so that its share is the same on any machine. Returns whether the run goes on."""
        count, time = self.history.answered + operations, self.history.now() + seconds
        while (self.history.answered < count or self.history.now() < time) and not self.clients.over.wait(0.1):
            pass
        return not self.clients.over.is_set()

    def ask(self, account, action, members=(), **fields):
        """Until it is answered, or the run is well over."""
        late = 0
        while True:
            via = "command" if action == "import" else self.random.choice(list(self.clients.cluster.ports))
            op = Op(action, account, via=via, members=[*map(replace, members)], **fields)
            self.doors.deliver(op)
            late += self.clients.over.is_set()
            if op.answered or late > LAST_ATTEMPTS:
                return op
            self.clients.over.wait(min(max(0.3, WAIT_PER_SECOND_SPENT * (op.end - op.start)), MOST_WAIT_SECONDS))
