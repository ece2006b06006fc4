from memory.base import lookups
from memory.models.accounts import Account
from memory.models.audit import AuditEvent
from memory.models.candidates import Candidate
from memory.models.catalogue import CatalogueEntry
from memory.models.evidence import Evidence, Mention
from memory.models.jobs import Job, JobState, Schedule
from memory.models.ledger import AppliedEntry, Deployment, StuckEntry
from memory.models.links import Link
from memory.models.memories import (
    Content,
    Dependency,
    Kind,
    Memory,
    Revision,
    Role,
    State,
    Trust,
)
from memory.models.mutes import Mute
from memory.models.namespaces import ApiKey, Namespace, Scope, SpanningKey
from memory.models.plans import Plan
from memory.models.receipts import Receipt, Tombstone, Trace
from memory.models.runs import Intent, Mode, Run, RunCommit, RunMessage, SharedUse, Use
from memory.models.shredding import Epoch, RetiredLeaf
from memory.models.snapshots import IndexSnapshot
from memory.models.sources import CachedChunk, ModelCalls, SeenMessage, Source, SourceMessage, SourceReply, SourceStatus
from memory.models.ties import Tie
from memory.models.upkeep import Visit
from memory.models.vectors import EarlierVector, Vector
