"""Setting a namespace up, describing it, and asking for its erasure."""

import time
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from governance import stores
from governance.administration.healing import revive
from governance.erasure import namespace_reports, namespace_stores
from governance.erasure.namespace_running import dead_jobs
from governance.erasure.requests import SMALL, erasure_id
from governance.job_kinds import ERASE_NAMESPACE
from governance.models import ErasureStatus, NamespaceErasure
from governance.recovery.catchup import catch_up
from governance.recovery.namespace_entries import NamespaceFence
from memory.access.accounts import namespace_named
from memory.access.credentials import NAMESPACE_NAME, ensure_namespace
from memory.access.namespaces import ERASED
from memory.access.policy import Policy, change_policy, policy_of
from memory.access.releases import require_release
from memory.api.answers import Described
from memory.base.errors import Conflict, NotFound, PartitionErased
from memory.base.idle_transactions import limit_idling
from memory.base.values import Shape
from memory.jobs.leases import from_now
from memory.jobs.running import drain
from memory.jobs.waking import wake
from memory.learning.policy_warnings import warnings_about
from memory.models import AuditEvent, Job, JobState, Namespace

# A namespace of no more accounts than this, and no more memories than a small account, is erased within the request.
FEW_ACCOUNTS = 5


class NewNamespace(Shape):
    name: Annotated[str, Field(strict=True, pattern=f"^{NAMESPACE_NAME.pattern}$")]
    """Up to 64 letters, digits, dots, dashes and underscores. It never changes."""
    policy: Policy = Policy()
    """The fields that differ from the defaults."""


class NamespaceInfo(Described):
    name: str
    status: Literal["active", "erasing", "erased"]
    created_at: datetime
    erased_at: datetime | None
    """When its erasure began."""

    @classmethod
    def of(cls, namespace: Namespace, **more: Any) -> Self:
        status = "active"
        if namespace.erased_at:
            status = "erased" if namespace.erasure.status == ErasureStatus.VERIFIED else "erasing"
        return cls.model_validate(vars(namespace) | {"status": status} | more)


class NamespaceDetail(NamespaceInfo):
    accounts: int
    """How many it has had, erased ones included."""
    policy: Policy
    warnings: list[str]


def describe(namespace: Namespace) -> NamespaceDetail:
    policy = policy_of(namespace)
    accounts = namespace.accounts.count()
    return NamespaceDetail.of(namespace, accounts=accounts, policy=policy, warnings=warnings_about(policy))


def open_namespace(name: str) -> Namespace:
    namespace = namespace_named(name)
    if namespace.erased_at:
        raise PartitionErased(ERASED)
    return namespace


@transaction.atomic
def create(asked: NewNamespace, actor: str) -> tuple[Namespace, bool]:
    """The namespace, and whether it is new. One that exists is never changed: it may be another tenant's."""
    namespace, is_new = ensure_namespace(asked.name, actor)
    named = asked.policy.model_dump(mode="json", exclude_unset=True)
    if is_new and named:
        change_policy(namespace, named, actor)
    elif not named.items() <= policy_of(namespace).model_dump(mode="json").items():
        raise Conflict("name: there is a namespace of that name already, with another policy.")
    return namespace, is_new


def preview_erasure(namespace: Namespace) -> dict[str, Any]:
    counts = {stores.KEYS: namespace.accounts.filter(has_key=True).count(), **namespace_stores.count_rows(namespace)}
    return {
        "dry_run": True,
        "namespace": namespace.name,
        "accounts": {"erased": 0, "remaining": namespace_stores.unerased(namespace).count()},
        "stores": [{"name": name, "removed": 0, "remaining": count} for name, count in counts.items()],
        "kept": namespace_reports.KEPT,
        "outside": namespace_reports.OUTSIDE,
    }


def erase(namespace: Namespace, actor: str, reference: str = "", wait: bool = False) -> NamespaceErasure:
    """Fence the namespace, or find its erasure and try again what has failed. With `wait`, do all the work here."""
    require_release(NamespaceFence.since)
    # An earlier delivery may have put its decision in the ledger before its transaction failed.
    catch_up(lambda _: False, in_haste=True)
    erasure = _fence(namespace, actor, reference)
    if revive(dead_jobs(erasure)):
        NamespaceErasure.objects.filter(id=erasure.id, status=ErasureStatus.FAILED).update(status=ErasureStatus.RUNNING)
        AuditEvent.objects.create(namespace=namespace, actor=actor, action="erase_namespace", outcome="retried")
        wake(ERASE_NAMESPACE.queue.value)
    own: dict[str, Any] = {"queue": ERASE_NAMESPACE.queue, "name": f"{ERASE_NAMESPACE.name}:{erasure.id}"}
    if wait or _is_small(namespace):
        drain(**own)
    # A worker may have the job, or the job may wait for a worker that has one of its accounts.
    soon = Q(state=JobState.RUNNING) | Q(state=JobState.QUEUED, due_at__lte=from_now(1))
    while wait and Job.objects.filter(soon, **own).exists():
        time.sleep(0.2)
        drain(**own)
    return erasure_of(namespace)


@transaction.atomic
def _fence(namespace: Namespace, actor: str, reference: str) -> NamespaceErasure:
    limit_idling()
    if Namespace.objects.select_for_update(no_key=True).get(id=namespace.id).erased_at is None:
        id = erasure_id(UUID(int=0), namespace.name)
        stores.check_all_can_delete(id, also=namespace_stores.own_tables())
        fence = NamespaceFence(
            namespace=namespace.name, at=timezone.now(), actor=actor, erasure=id, reference=reference
        )
        fence.record()
        fence.apply()
    return erasure_of(namespace)


def _is_small(namespace: Namespace) -> bool:
    accounts = list(namespace_stores.unerased(namespace).values_list("size", "erasing")[: FEW_ACCOUNTS + 1])
    # Behind a fence the size is 0, however much is left to delete.
    return len(accounts) <= FEW_ACCOUNTS and sum(SMALL + 1 if erasing else size for size, erasing in accounts) <= SMALL


def erasure_of(namespace: Namespace) -> NamespaceErasure:
    erasure = NamespaceErasure.objects.select_related("namespace").filter(namespace=namespace).first()
    if erasure is None:
        raise NotFound("namespace: it has not been erased.")
    return erasure
