"""kill -9 while consolidation waits at one of its writes, which a trigger holds up."""

import pytest

from tests.memory.upkeep.helpers import duplicate
from tests.scenarios.test_kills import PAUSE, TRIGGERS, WAITING
from tests.support.servers import wait_until
from tests.support.stack import stack_at

POINTS = [
    ("worker", "during", "UPDATE", "memory_memory", "NEW.state = 'merged'"),
    ("worker", "after", "INSERT", "memory_receipt", "NEW.action = 'merge'"),
    ("worker", "before", "UPDATE", "memory_job", "NEW.state = 'done' AND NEW.checkpoint ? 'merge'"),
    ("database", "during", "UPDATE", "memory_memory", "NEW.state = 'merged'"),
]


@pytest.mark.long
def test_one_lisbon_is_left_and_berlin_never_returns_whatever_is_killed(tmp_path):
    with stack_at(tmp_path, {"KEEPWELL_UPKEEP_SECONDS": "0.5"}) as stack:
        stack.sql(PAUSE)
        for number, (part, moment, event, table, which) in enumerate(POINTS, 1):
            agent = stack.new_agent()
            ref = agent.save("Lives in Lisbon").account_ref
            trigger = TRIGGERS[moment].format(name=f"pause_{number}", event=event, table=table)
            which += f" AND NEW.account_id = '{ref}'"
            stack.sql(f"CREATE {trigger} FOR EACH ROW WHEN ({which}) EXECUTE FUNCTION pause({number})")
            with stack.connect() as holder:
                holder.execute("SELECT pg_advisory_lock(%s)", [number])
                duplicate(agent, "Lives in Lisbon")
                wait_until(lambda number=number: stack.sql(WAITING, number))
                stack.kill(part)

            wait_until(stack.service.is_ready)
            wait_until(lambda agent=agent: agent.list() == ["Lives in Lisbon"])
            assert agent.recall("Lives in Berlin") == ["Lives in Lisbon"]
            merges = "SELECT count(*) FROM memory_receipt WHERE account_id = %s AND action = 'merge'"
            assert stack.sql(merges, ref) == [(1,)]
