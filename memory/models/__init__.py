from memory.models.accounts import Account
from memory.models.audit import AuditEvent
from memory.models.jobs import Job, JobState, Schedule
from memory.models.ledger import AppliedEntry, Deployment
from memory.models.memories import Content, Dependency, Kind, Memory, Revision, State, Trust, Vector
from memory.models.namespaces import ApiKey, Namespace, Scope
from memory.models.receipts import Receipt, Tombstone

__all__ = [
    "Account",
    "ApiKey",
    "AppliedEntry",
    "AuditEvent",
    "Content",
    "Dependency",
    "Deployment",
    "Job",
    "JobState",
    "Kind",
    "Memory",
    "Namespace",
    "Receipt",
    "Revision",
    "Schedule",
    "Scope",
    "State",
    "Tombstone",
    "Trust",
    "Vector",
]
