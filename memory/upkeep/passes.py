"""The recurring pass, which gives a job to each account that has something to be done."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memory.access.accounts import Address
from memory.access.locking import lock
from memory.access.policy import Policy, policy_of
from memory.job_kinds import CONSOLIDATE, RETAIN, SUMMARISE
from memory.jobs.kinds import JobKind
from memory.jobs.queueing import enqueue
from memory.jobs.work import Work
from memory.learning.llm import language_model
from memory.models import Account, Job, Namespace, Visit
from memory.models.jobs import UNSETTLED
from memory.upkeep import retention

ACCOUNTS_AT_ONCE = 100


def make_pass(work: Work) -> None:
    """Over every namespace, or over the one that the job names."""
    named = {"id": work.pointer["namespace"]} if work.pointer else {}
    later = {"id__gt": work.checkpoint["done"]} if "done" in work.checkpoint else {}
    for namespace in Namespace.objects.filter(**named, **later).order_by("id"):
        if work.checkpoint.get("within") != str(namespace.id):
            work.save(within=str(namespace.id), after={})
        for kind, is_due in _chores(policy_of(namespace)):
            queue_for_each(work, kind, Account.objects.filter(is_due, namespace=namespace))
        work.save(done=str(namespace.id))
        work.give_way()


def _chores(policy: Policy) -> Iterator[tuple[JobKind, Q]]:
    if policy.merging != "off":
        yield CONSOLIDATE, _changed_since(CONSOLIDATE) & Q(size__gte=2)
    if policy.summary_episodes and policy.learning == "automatic" and policy.memory and language_model.is_configured():
        allowed = _is_on("memory_on", policy.default_memory) & _is_on("learning_on", policy.default_learning)
        yield SUMMARISE, _changed_since(SUMMARISE) & allowed & Q(shared=False)
    if is_due := retention.has_work(policy, timezone.now()):
        yield RETAIN, is_due


def _changed_since(kind: JobKind) -> Q:
    visits = Visit.objects.filter(account=OuterRef("id"), handler=kind.name, changes=OuterRef("changes"))
    return ~Q(Exists(visits.exclude(due_at__lte=timezone.now())))


def _is_on(switch: str, default: bool) -> Q:
    return ~Q(**{switch: False}) if default else Q(**{switch: True})


def queue_for_each(work: Work, kind: JobKind, accounts: QuerySet[Account]) -> None:
    """Of those that have no such job. A dead job counts as a job: only a person drives its work again."""
    jobs = Job.objects.filter(account=OuterRef("id"), handler=kind.name, state__in=UNSETTLED)
    accounts = accounts.filter(~Exists(jobs), has_key=True).select_related("namespace").order_by("id")
    while True:
        done = work.checkpoint.get("after", {})
        page = list((accounts.filter(id__gt=done[kind.name]) if kind.name in done else accounts)[:ACCOUNTS_AT_ONCE])
        if not page:
            return
        for row in page:
            # Under the lock, so that an erasure that has begun finds no job added behind it.
            with lock(Address(row.namespace, row.id)) as account:
                if account.row.has_key and not account.row.erasing:
                    enqueue(kind, account.row)
        work.save(after=done | {kind.name: str(page[-1].id)})
        work.give_way()
