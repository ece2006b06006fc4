"""Telling workers that there is work. A lost wake-up costs only time, so no request ever waits for the broker."""

import logging
import queue
import threading
import time
from functools import cache

from django.conf import settings
from django.utils.module_loading import import_string

from memory.base import causes

TASK = "keepwell.drain"
# After a wake-up, those of this long are sent as one. Each costs both processes as much as a short job does.
REST_SECONDS = 0.05

logger = logging.getLogger(__name__)


def wake(name: str) -> None:
    _pending().put(name)


def broker_queue(name: str) -> str:
    return f"keepwell.{name}"


@cache
def _pending() -> "queue.SimpleQueue[str]":
    pending: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_send, args=[pending], name="waker", daemon=True).start()
    return pending


def _send(pending: "queue.SimpleQueue[str]") -> None:
    celery = import_string(settings.CELERY_APP)
    reachable = True
    while True:
        names = {pending.get()}
        while not pending.empty():
            names.add(pending.get())
        try:
            for name in names:
                celery.send_task(TASK, [name], queue=broker_queue(name), retry=False, ignore_result=True)
            reachable = True
        except Exception as error:
            if reachable:
                cause = causes.of_connection(error)
                logger.warning("The broker cannot be reached (%s): jobs wait until it can.", cause)
            reachable = False
        time.sleep(REST_SECONDS)
