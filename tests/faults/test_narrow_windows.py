"""Moments that a run of the harness seldom meets, made to happen."""

from unittest import mock

import psycopg

from memory.plans import planning
from tests.memory.learning.helpers import learn
from tests.memory.plans.helpers import carry_out, plan
from tests.support.agents import ok, refused
from tests.support.runs import open_run, set_policy
from tests.support.threads import in_thread


def corrected_away(agent):
    return agent.replace(agent.save("Emergency contact is Sam"), "Emergency contact is Jo")


def test_a_connection_that_is_lost_as_a_cursor_closes_is_answered_with_503(agent):
    corrected_away(agent)
    close = psycopg.ServerCursor.close

    def lose_the_connection(cursor):
        close(cursor)
        raise psycopg.OperationalError

    with mock.patch.object(psycopg.ServerCursor, "close", lose_the_connection):
        refused(agent.post("/forget-plans", about="Sam"), 503, "unavailable")


def test_a_retract_while_a_plan_is_being_made_is_a_conflict_for_its_commit(agent):
    corrected, search = corrected_away(agent), planning._items

    def search_and_be_overtaken(*arguments):
        found = search(*arguments)
        in_thread(lambda: agent.retract(corrected)).result(60)
        return found

    with mock.patch.object(planning, "_items", search_and_be_overtaken):
        overtaken = plan(agent, "Sam")

    refused(agent.commit("forget_about", plan=overtaken.id), 409, "conflict")
    carry_out(agent, plan(agent, "Sam"))
    assert agent.list() == []


def test_a_restore_does_not_give_a_shortened_message_a_number_under_which_it_said_more(installation, tmp_path):
    agent = installation.agent()
    set_policy(agent, learning="automatic", keep_conversations=True)
    learn(agent, "I keep bees in my garden. I live in Tartu with two cats. The weather is mild today.")
    installation.pg_dump(tmp_path / "dump")
    carry_out(agent, plan(agent, "bees"))
    (with_tartu,) = ok(agent.get("/memories", kind="episode")).results
    assert "Tartu" in with_tartu.text
    carry_out(agent, plan(agent, "Tartu"))

    installation.pg_restore(tmp_path / "dump")

    (left,) = ok(agent.get("/memories", kind="episode")).results
    assert left.text == "The weather is mild today."
    shown = {"with_tartu": with_tartu, "left": left}
    history = {name: [{"memory": each.id, "revision": each.revision}] for name, each in shown.items()}
    assert open_run(agent).project(**history) == {"keep": ["left"], "drop": ["with_tartu"]}
