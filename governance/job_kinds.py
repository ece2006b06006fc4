"""Governance's kinds of job."""

from django.conf import settings

from memory.access import policy
from memory.jobs.kinds import JobKind, Queue

ERASE = JobKind("erase", "governance.erasure.running.erase", Queue.URGENT)
ERASE_NAMESPACE = JobKind("erase_namespace", "governance.erasure.namespace_running.erase", Queue.URGENT)
CATCH_UP = JobKind("catch_up", "governance.recovery.catchup.run_job", Queue.URGENT, every=settings.CATCH_UP_SECONDS)
CLEAR_LINKS = JobKind("clear_links", "governance.access.links.clear_expired", Queue.MAINTENANCE, every=3600)
ANNOUNCE = JobKind("announce", "governance.webhooks.announcing.announce", Queue.DEFAULT, every=settings.WEBHOOK_SECONDS)
SEND_WEBHOOK = JobKind("send_webhook", "governance.webhooks.sending.send", Queue.DEFAULT)
CLEAR_DELIVERIES = JobKind(
    "clear_deliveries", "governance.webhooks.announcing.clear_old", Queue.MAINTENANCE, every=3600
)
MEND = JobKind("mend", "governance.recovery.shredded_rows.run_job", Queue.URGENT)
SHRED = JobKind("shred", "governance.recovery.retired_leaves.shred_the_rest", Queue.MAINTENANCE, every=6 * 3600)
SEARCH = JobKind("search", "governance.searches.running.search", Queue.MAINTENANCE)
CLEAR_SEARCHES = JobKind("clear_searches", "governance.searches.clearing.clear_searches", Queue.DEFAULT, every=60)
DROP_FIRST_KEYS = JobKind(policy.DROP_FIRST_KEYS, "governance.recovery.first_format.drop_keys", Queue.MAINTENANCE)
