"""One run: clients and faults together, then time to settle, then a last reading."""

import random
import time
from contextlib import closing
from math import inf

from tests.faults.clients import Clients
from tests.faults.cluster import running
from tests.faults.faults import Faults
from tests.faults.history import Ending, History
from tests.faults.workload import Workload

STALL_SECONDS = 600
# A busy machine is slow to settle, so it has this long after the last sign of progress.
SETTLE_SECONDS = 180
# With a dead job the run has failed, and waiting only keeps what is under way out of the report.
SETTLE_SECONDS_ONCE_FAILED = 20
UNSETTLED = {
    # A recurring job is named by its handler alone, and there is nearly always one on its way.
    "unfinished jobs": "memory_job WHERE state IN ('queued', 'running') AND (name <> handler OR attempts > 1)",
    "dead jobs": "memory_job WHERE state = 'dead'",
    "pending sources": "memory_source WHERE status = 'pending'",
    "unverified erasures": "governance_erasure WHERE status <> 'verified'",
    "forgets not yet shredded": """memory_retiredleaf r JOIN memory_account a ON a.id = r.account_id
        WHERE a.generation = r.generation AND decision IS NOT NULL AND shredded_at IS NULL""",
    "accounts still fenced": "memory_account WHERE erasing AND NOT sealed",
    "memories past their age": "memory_revision WHERE observed_at < now() - interval '30 days'",
    "unverified erasures of tenants": "governance_namespaceerasure WHERE status <> 'verified'",
    "memories of erased tenants": """memory_revision r JOIN memory_account a ON a.id = r.account_id
        JOIN memory_namespace n ON n.id = a.namespace_id WHERE n.erased_at IS NOT NULL""",
}


def run(folder, seed, operations, faults, *, largest, only, without, fierce, tmpfs, slowness, say):
    """Goes on until both counts are reached. Only an operation that got a definite answer counts."""
    folder.mkdir(parents=True, exist_ok=True)
    megabytes = 320 + operations // 150 + largest // 25 if tmpfs else 0
    with (
        running(folder, without, megabytes, slowness) as cluster,
        closing(History(folder / "history.jsonl")) as history,
    ):
        workload = Workload(history, largest, fierce)
        nemesis = Faults(cluster, history, random.Random(seed))
        steps = nemesis.deal(faults, only)
        gap = operations / (len(steps) + 1)
        with Clients(cluster, history, workload, seed) as clients:
            for n, step in enumerate(steps, 1):
                _wait_for(max(n * gap, history.answered + gap / 3), history, clients)
                if fault := nemesis.inflict(step):
                    say(f"{fault.start:6.0f} s {history.answered:7} answered  {fault.name} {fault.detail}")
            _wait_for(max(operations, history.answered + gap), history, clients)
        cluster.wait_until_serving()
        unsettled = _settle(cluster)
        history.add(Ending(unsettled | {"unanswered last reads": clients.read_everything()}))
        history.add(cluster.try_the_keys())
    return folder / "history.jsonl"


def _wait_for(count, history, clients):
    deadline = time.monotonic() + STALL_SECONDS + (count - history.answered) / 2
    while history.answered < count:
        clients.raise_failure()
        assert time.monotonic() < deadline, "the cluster has stopped answering"
        time.sleep(0.02)


def _settle(cluster):
    least = inf
    while total := sum((left := _unsettled(cluster)).values()):
        if total < least:
            least, progressed = total, time.monotonic()
        elif time.monotonic() - progressed > (SETTLE_SECONDS_ONCE_FAILED if left["dead jobs"] else SETTLE_SECONDS):
            break
        time.sleep(0.5)
    return left


def _unsettled(cluster):
    messages = cluster.broker.llen("keepwell.requests") + cluster.broker.hlen("keepwell.requests.taken")
    pages = cluster.bucket.client.get_paginator("list_objects_v2").paginate(Bucket="plain", Prefix="vault/ledger/")
    entries = {int(name.rpartition("/")[2]) for name in pages.search("Contents[].Key") if name}
    applied = {number for (number,) in cluster.database.query("SELECT number FROM memory_appliedentry")}
    (counts,) = cluster.database.query("SELECT " + ", ".join(f"(SELECT count(*) FROM {x})" for x in UNSETTLED.values()))
    return dict(zip(UNSETTLED, counts, strict=True)) | {
        "waiting messages": messages,
        "ledger entries that only the vault or only the database has": len(entries ^ applied),
        "gaps in the ledger": max(entries, default=0) - len(entries),
    }
