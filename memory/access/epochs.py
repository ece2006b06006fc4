"""Epochs, which keep a leaf from being given out twice when a restore or a failover rewinds the counters."""

import time

from django.db.models import Max

from memory.base import sql
from memory.models import Epoch
from memory.vault.keys import get_vault

# A restart, a failover and a physical restore change the first. Any other restore changes the second.
INCARNATION = "concat(date_part('epoch', pg_postmaster_start_time()), '/', pg_relation_filepath('memory_account'))"
# For a statement that has the account as `a`.
IS_CURRENT = f"EXISTS (SELECT FROM memory_epoch WHERE number = a.epoch AND incarnation = {INCARNATION})"
CURRENT = f"SELECT max(number) FROM memory_epoch WHERE incarnation = {INCARNATION}"
TAKE = f"INSERT INTO memory_epoch (number, incarnation) VALUES (%s, {INCARNATION}) RETURNING number"


def epoch_name(number: int) -> str:
    return f"epochs/{number:010}"


def current(at_least: int = 0) -> int:
    """An epoch of this incarnation. The vault is asked for a new one if there is none so late."""
    number: int | None = sql.query(CURRENT)[0][0]
    if number and number >= at_least:
        return number
    # From the clock, so that not even a vault which has gone back to an older copy gives a number again.
    number = max(int(time.time()), at_least, latest() + 1)
    while not get_vault().store.create(epoch_name(number), b""):
        number += 1
    sql.query(TAKE, [number])
    return number


def latest() -> int:
    return Epoch.objects.aggregate(number=Max("number"))["number"] or 0


def end_all() -> None:
    """For a database that may have been rewound in a manner that its incarnation does not show."""
    Epoch.objects.exclude(incarnation="").update(incarnation="")
