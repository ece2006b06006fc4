"""The whole deployment's figures, as Prometheus's families."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from django.db.models import Count, F, Max, Q
from django.db.models.functions import Now
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from governance.metrics.requests import BOUNDS
from governance.models import Delivery, DeliveryStatus, Erasure, Tally
from memory.jobs.kinds import Queue
from memory.models import Job, JobState
from memory.models.jobs import UNSETTLED

Counts = dict[tuple[str, ...], float]

COUNTERS = {
    "http_requests": ("Requests answered.", ["route", "method", "status"]),
    "commits": ("Commits through any door, by outcome or refusal. Replays are apart.", ["action", "outcome"]),
    "replays": ("Commits that were delivered again and got their receipt.", ["action"]),
    "blocked_resurrections": ("Writes that would have brought back something forgotten or erased.", ["by"]),
    "job_attempts": ("Attempts at jobs that were begun.", ["handler"]),
    "webhook_attempts": ("Attempts to deliver a webhook's event.", ["outcome"]),
}
# Prometheus sees no increase in a series that first appears at 1.
FROM_ZERO = {
    "blocked_resurrections": ["replay", "value_forgotten", "partition_erased", "learning"],
    "webhook_attempts": ["delivered", "failed"],
}


class Figures(Collector):
    def collect(self) -> Iterator[Metric]:
        counts: dict[str, Counts] = defaultdict(dict)
        counts |= {name: {(label,): 0 for label in labels} for name, labels in FROM_ZERO.items()}
        for series, value in Tally.objects.order_by("series").values_list("series", "value"):
            name, *labels = json.loads(series)
            counts[name][tuple(labels)] = value
        for name, (meaning, names) in COUNTERS.items():
            counter = CounterMetricFamily(f"keepwell_{name}", meaning, labels=names)
            for values, value in counts[name].items():
                counter.add_metric(values, value)
            yield counter
        yield _latency(counts["http_bucket"], counts["http_seconds"])
        yield from _jobs()
        erasures = {each: Erasure.objects.filter(status=each).count() for each in ("running", "failed")}
        yield _gauge("erasures", "Erasures that are not verified.", "status", {**erasures})
        pending = Delivery.objects.filter(status=DeliveryStatus.PENDING).count()
        yield GaugeMetricFamily("keepwell_webhook_backlog", "Deliveries that are pending.", value=pending)


def _latency(buckets: Counts, seconds: Counts) -> Metric:
    meaning = "The time until an answer began."
    histogram = HistogramMetricFamily("keepwell_http_request_seconds", meaning, labels=["route", "method"])
    for labels, total in seconds.items():
        within = accumulate(buckets.get((*labels, str(bound)), 0) for bound in BOUNDS)
        histogram.add_metric(labels, list(zip(map(floatToGoString, BOUNDS), within, strict=True)), total)
    return histogram


def _jobs() -> Iterator[Metric]:
    queued = Q(state=JobState.QUEUED)
    by_queue = Job.objects.filter(state__in=UNSETTLED).values("queue")
    rows = by_queue.annotate(
        backlog=Count("id", filter=queued),
        running=Count("id", filter=Q(state=JobState.RUNNING)),
        dead=Count("id", filter=Q(state=JobState.DEAD)),
        wait=Max(Now() - F("created_at"), filter=queued),
    )
    zeros = {str(queue): 0 for queue in Queue}
    for state, meaning in (("backlog", "Jobs that wait."), ("running", "Jobs at work."), ("dead", "Dead jobs.")):
        yield _gauge(f"jobs_{state}", meaning, "queue", {**zeros, **dict(rows.values_list("queue", state))})
    waits = {queue: wait.total_seconds() for queue, wait in rows.values_list("queue", "wait") if wait}
    yield _gauge("jobs_oldest_wait_seconds", "How long the oldest job has waited.", "queue", {**zeros, **waits})


def _gauge(name: str, meaning: str, label: str, values: dict[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"keepwell_{name}", meaning, labels=[label])
    for each, value in values.items():
        gauge.add_metric([str(each)], value)
    return gauge
