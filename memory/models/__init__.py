from memory.models.accounts import Account
from memory.models.audit import AuditEvent
from memory.models.evidence import Evidence
from memory.models.jobs import Job, JobState, Schedule
from memory.models.ledger import AppliedEntry, Deployment
from memory.models.memories import Content, Dependency, Kind, Memory, Revision, State, Trust, Vector
from memory.models.namespaces import ApiKey, Namespace, Scope
from memory.models.receipts import Receipt, Tombstone
from memory.models.runs import Intent, Mode, Run, RunCommit, RunMessage, Use

__all__ = [
    "Account",
    "ApiKey",
    "AppliedEntry",
    "AuditEvent",
    "Content",
    "Dependency",
    "Deployment",
    "Evidence",
    "Intent",
    "Job",
    "JobState",
    "Kind",
    "Memory",
    "Mode",
    "Namespace",
    "Receipt",
    "Revision",
    "Run",
    "RunCommit",
    "RunMessage",
    "Schedule",
    "Scope",
    "State",
    "Tombstone",
    "Trust",
    "Use",
    "Vector",
]
