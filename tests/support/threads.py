"""Real threads for races."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection


def in_thread(call):
    """Starts the call, and returns its future."""

    def run():
        try:
            return call()
        finally:
            connection.close()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(run)
    pool.shutdown(wait=False)
    return future


def together(*calls):
    """Lets the calls go at one moment, and returns their results in order."""
    barrier = threading.Barrier(len(calls))

    def after_barrier(call):
        barrier.wait(30)
        return call()

    futures = [in_thread(lambda call=call: after_barrier(call)) for call in calls]
    return [future.result(120) for future in futures]
