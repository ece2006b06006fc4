"""The engine's kinds of job."""

from django.conf import settings

from memory.jobs.kinds import JobKind, Queue

HOUR = 3600

EMBED = JobKind("embed", "memory.upkeep.indexing.embed_owed", Queue.DEFAULT)
REEMBED = JobKind("reembed", "memory.upkeep.indexing.embed_owed", Queue.MAINTENANCE)
REINDEX = JobKind("reindex", "memory.upkeep.indexing.reindex", Queue.MAINTENANCE, every=HOUR / 4)
AUDIT = JobKind("audit", "memory.upkeep.index_audit.audit_index", Queue.MAINTENANCE, every=settings.AUDIT_SECONDS)
TIDY = JobKind("tidy", "memory.jobs.schedule.clear_finished_jobs", Queue.MAINTENANCE, every=HOUR)
CLEAR_RUNS = JobKind("clear_runs", "memory.runs.lifecycle.clear_ended_runs", Queue.DEFAULT, every=60)
LEARN = JobKind("learn", "memory.learning.job.learn", Queue.DEFAULT)
CLEAR_SOURCES = JobKind("clear_sources", "memory.learning.expiry.clear_expired", Queue.MAINTENANCE, every=HOUR)
UPKEEP = JobKind("upkeep", "memory.upkeep.passes.make_pass", Queue.MAINTENANCE, every=settings.UPKEEP_SECONDS)
CONSOLIDATE = JobKind("consolidate", "memory.upkeep.consolidation.consolidate", Queue.MAINTENANCE)
SUMMARISE = JobKind("summarise", "memory.upkeep.summaries.summarise", Queue.MAINTENANCE)
RETAIN = JobKind("retain", "memory.upkeep.retention.retain", Queue.MAINTENANCE)
FIND_REWRITES = JobKind("find_rewrites", "memory.upkeep.rewriting.queue_accounts", Queue.MAINTENANCE, every=300)
REWRITE = JobKind("rewrite", "memory.upkeep.rewriting.rewrite", Queue.MAINTENANCE)
SNAPSHOT = JobKind("snapshot", "memory.upkeep.snapshotting.store_snapshot", Queue.MAINTENANCE)
FIND_SNAPSHOTS = JobKind("find_snapshots", "memory.upkeep.snapshotting.queue_accounts", Queue.MAINTENANCE, every=600)
CATALOGUE = JobKind("catalogue", "memory.upkeep.sharing.make_catalogue", Queue.DEFAULT)
TEND_CATALOGUES = JobKind(
    "tend_catalogues", "memory.upkeep.approximate_indexes.tend_catalogues", Queue.MAINTENANCE, every=60
)
