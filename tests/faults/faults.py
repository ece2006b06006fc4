"""The faults, and the order in which a seed deals them. Each returns a note on what it did."""

import signal
import threading
import time
from functools import partial

from tests.faults.history import Fault
from tests.support.servers import wait_until

BRIEF = 0.6
# Longer than a job's lease, a message's redelivery time, and the time for which a transaction may be idle.
OUTLASTING = 2
# The longest wait for clients to do what a fault needs.
PATIENCE = 20
PART_WRITTEN = b"PUT /plain/vault/keys/parts/"
# How many other faults come between a backup and its restore.
BACKUP_AGE = 4
# Going back to the history that a restore abandoned, which has its own ids for what was redelivered since.
ABANDONED = "restore abandoned"


class Faults:
    def __init__(self, cluster, history, random):
        self.cluster, self.history, self.random = cluster, history, random
        self.turns = {}
        # Each is a file and the time at which its making began. The oldest is restored next.
        self.backups = []
        self.kinds = {
            **{f"kill {role}": partial(self.kill, role) for role in ("web", "worker", "consumer", "broker")},
            **{f"pause {role}": partial(self.pause, role) for role in ("web", "worker", "consumer", "broker")},
            "pause database": self.pause_database,
            "kill database": partial(cluster.database.restart, crash=True),
            "restart database": partial(cluster.database.restart, crash=False),
            "empty broker": self.empty_broker,
            "cut connections": self.cut_connections,
            "drop commits": partial(self.trap, "database", b"COMMIT", delivered=False),
            "lose commits' answers": partial(self.trap, "database", b"COMMIT", delivered=True),
            "lose vault's answers": partial(self.trap, "vault", b"PUT /", delivered=True),
            "kill before shredding": partial(self.kill_the_shredder, delivered=False),
            "kill while shredding": partial(self.kill_the_shredder, delivered=True),
            "unreachable vault": self.unreachable_vault,
            "full disk": self.full_disk,
            "hanging model": self.hanging_model,
            "restore": self.restore,
            "rewind": self.rewind,
        }

    def deal(self, count, only=None):
        """Shuffled rounds of every kind, with a backup some way before each restore. Every second restore is undone."""
        names, steps = list(only or self.kinds), []
        if unknown := set(names) - set(self.kinds):
            raise ValueError(f"There is no fault {unknown.pop()!r}. There are: {', '.join(self.kinds)}.")
        for dealt in range(0, count, len(names)):
            hand = self.random.sample(names, len(names))[: count - dealt]
            if "restore" in hand:
                hand.insert(max(hand.index("restore") - BACKUP_AGE, 0), "backup")
                if dealt // len(names) % 2:
                    hand.insert(hand.index("restore"), "backup")
                    hand.insert(hand.index("restore") + 3, ABANDONED)
            steps += hand
        return steps

    def inflict(self, name):
        if name == "backup":
            return self.back_up()
        kind = "restore" if name == ABANDONED else name
        start, backed_up_at = self.history.now(), self.backups[0][1] if kind == "restore" else None
        if kind == "rewind":
            self.cluster.database.snapshot(self.cluster.folder / "snapshot")
            self._wait_for_a_forget()
            start, backed_up_at = self.history.now(), start
        detail = self.kinds[kind]() or ""
        fault = Fault(name, start, self.history.now(), detail, backed_up_at)
        self.history.add(fault)
        return fault

    def _in_turn(self, purpose, choices):
        self.turns[purpose] = self.turns.get(purpose, self.random.randrange(len(choices))) + 1
        return choices[self.turns[purpose] % len(choices)]

    def _process(self, purpose, role):
        name = self._in_turn((purpose, role), [name for name in self.cluster.processes if name.startswith(role)])
        return name, self.cluster.processes[name]

    def kill(self, role):
        name, process = self._process("kill", role)
        process.kill()
        return name

    def pause(self, role):
        name, process = self._process("pause", role)
        self._stop_for(OUTLASTING * self.cluster.slowness, process)
        return name

    def pause_database(self):
        self._stop_for(BRIEF, self.cluster.database)

    def _stop_for(self, seconds, target):
        target.signal(signal.SIGSTOP)
        try:
            time.sleep(seconds)
        finally:
            target.signal(signal.SIGCONT)

    def empty_broker(self):
        wait_until(self.cluster.broker_answers)
        self.cluster.broker.flushall()

    def cut_connections(self):
        return f"{sum(link.cut() for link in self.cluster.links.values())} cut"

    def trap(self, name, marker, delivered):
        link = self.cluster.links[name]
        with link.trapped(marker, delivered):
            time.sleep(2 * BRIEF * self.cluster.slowness)
        return f"{link.sprung} cut"

    def kill_the_shredder(self, delivered):
        """At a write of a keyring's part, which comes after a forget's commit. Nothing tells whose write it is."""
        link, killed = self.cluster.links["vault"], threading.Event()

        def kill_all():
            if not killed.is_set():
                killed.set()
                for name in ("web-1", "web-2", "consumer"):
                    self.cluster.processes[name].kill()

        with link.trapped(PART_WRITTEN, delivered, kill_all):
            killed.wait(PATIENCE)
        return "killed" if killed.is_set() else "nothing was shredded"

    def _wait_for_a_forget(self):
        before, deadline = self.history.forgets, time.monotonic() + PATIENCE
        while self.history.forgets < before + 3 and time.monotonic() < deadline:
            time.sleep(0.05)

    def rewind(self):
        """To a copy of the database's files from before some forgets, as a failover to a replica that lagged would."""
        self.cluster.database.go_back_to(self.cluster.folder / "snapshot")

    def unreachable_vault(self):
        with self.cluster.links["vault"].down():
            time.sleep(2 * BRIEF * self.cluster.slowness)

    def full_disk(self):
        with self.cluster.database.full() as how:
            time.sleep(2 * BRIEF * self.cluster.slowness)
        return how

    def hanging_model(self):
        self.cluster.model_hangs = True
        time.sleep(OUTLASTING * self.cluster.slowness)
        self.cluster.model_hangs = False
        self.cluster.model.release()

    def back_up(self):
        backup = self.cluster.folder / self._in_turn("backup", ["keepwell", "pg_dump"])
        self.backups.append((backup, self.history.now()))
        if backup.name == "keepwell":
            self.cluster.keepwell("backup", backup)
        else:
            self.cluster.database.dump(backup)

    def restore(self):
        """The processes are cut off and not stopped, so they come back with their indexes, keys and jobs in hand."""
        database, (backup, _) = self.cluster.database, self.backups.pop(0)

        def unused():
            return database.query("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'") == [
                (1,)
            ]

        with self.cluster.links["database"].down():
            if backup.name == "keepwell":
                wait_until(unused)
                self.cluster.keepwell("restore", backup, "--yes")
            else:
                database.load(backup)
        return backup.name
