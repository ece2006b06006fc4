"""The Celery application. Its one task drains a queue of job rows, so a lost message loses no work."""

import logging
import os
import threading

from celery import Celery
from django.conf import settings
from django.db import connection

from integrations.queue.tls import Connection
from memory.jobs.kinds import Queue
from memory.jobs.waking import TASK, broker_queue

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
logger = logging.getLogger(__name__)

# Each queue has threads of its own, so that a backlog in one never keeps another waiting.
THREADS = {Queue.URGENT: 2, Queue.DEFAULT: settings.WORKER_THREADS, Queue.MAINTENANCE: 1, Queue.BULK: 1}
_free = {queue: threading.Semaphore(threads) for queue, threads in THREADS.items()}
stopping = threading.Event()

app = Celery("keepwell", fixups=[], set_as_current=False)
app.conf.update(
    # Celery would prefer its own environment variables to `broker_url`, but not to these.
    broker_read_url=settings.BROKER_URL,
    broker_write_url=settings.BROKER_URL,
    broker_url=settings.BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_queues={broker_queue(queue): {"routing_key": broker_queue(queue)} for queue in Queue},
    task_default_queue=broker_queue(Queue.DEFAULT),
    task_ignore_result=True,
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    # It concerns only tasks that are acknowledged late, which ours is not. Left off, it logs a deprecation warning.
    worker_cancel_long_running_tasks_on_connection_loss=True,
)
app.amqp.Connection = Connection


@app.task(name=TASK)  # type: ignore[untyped-decorator]
def drain_queue(queue: Queue) -> None:
    # These import models, which Django has not loaded when a web process only sends the task.
    from governance.recovery.connections import catch_up_on_new_connection
    from memory.jobs.running import drain

    def may_go_on() -> bool:
        catch_up_on_new_connection()
        return not stopping.is_set()

    if not _free[queue].acquire(blocking=False):
        return
    try:
        drain(may_go_on, queue=queue)
    except Exception as error:
        logger.warning("The %s queue could not be read (%s), and will be again.", queue, type(error).__name__)
    finally:
        _free[queue].release()
        connection.close()
