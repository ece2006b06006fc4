"""PostgreSQL takes an account that has grown since its last ANALYZE for tiny, and may compare its rows in pairs."""

import os

from django.db import connection

from memory.access.accounts import Address
from memory.access.locking import lock_for_writing
from memory.base import sql
from memory.commits.earlier_revisions import derived_from
from memory.commits.outdating import follow
from memory.commits.preview import preview_forget
from memory.models import Mention, Revision, Tie
from memory.upkeep.consolidation import _said_twice
from tests.memory.helpers import account_of
from tests.support import large

SIZE = 1000


def rows_read():
    sql.query("SELECT pg_stat_force_next_flush()")
    return sql.query("SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_user_tables")[0][0]


def test_the_rows_read_grow_with_an_account_and_not_with_its_square(installation):
    ada = installation.agent()
    bob = ada.on("bob")
    large.derive(bob, bob.save("keeps hens").memory, SIZE)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    large.derive(ada, ada.save("keeps bees").memory, SIZE, chain=True)
    account = account_of(ada)
    parts = list(account.rows(Revision).order_by("id").values_list("memory_id", "number"))
    ids = [id for id, _ in parts]

    read = {}
    for function, argument in ((preview_forget, ids[:1]), (derived_from, parts), (_said_twice, ids)):
        before = rows_read()
        function(account, argument)
        read[function.__name__] = rows_read() - before

    assert all(SIZE <= count < 100 * SIZE for count in read.values()), read


def tie_to_sentences(agent):
    """As if each memory were a kept message, and its value were found in a sentence of its own. Returns the values."""
    large.derive(agent, agent.save("keeps bees").memory, SIZE)
    with lock_for_writing(Address.named(agent.namespace, agent.account), 1) as account:
        rows = list(account.rows(Revision).values_list("memory_id", "value_digest"))
        for id, value in rows:
            sentence = os.urandom(len(value))
            account.pending.add(Mention, value_digest=bytes(value), sentence_digest=sentence)
            account.pending.add(Tie, memory_id=id, digest=sentence, whole=False)
    return [bytes(value) for _, value in rows]


def test_following_a_change_into_kept_messages_compares_no_rows_in_pairs(installation):
    ada = installation.agent()
    tie_to_sentences(ada.on("bob"))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    values = tie_to_sentences(ada)

    before = rows_read()
    with lock_for_writing(Address.named(ada.namespace, ada.account), 1) as account:
        follow(account, values)

    assert SIZE <= rows_read() - before < 100 * SIZE
