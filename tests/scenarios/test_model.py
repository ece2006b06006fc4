"""Random commits and redeliveries, against a model that is a few dictionaries."""

from dataclasses import dataclass
from itertools import count

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.support.agents import ok, refused

WORDS = ["bees", "tram", "chess", "cello", "Lisbon"]
words, picks = st.sampled_from(WORDS), st.integers(0, 20)
trusts = st.sampled_from(["explicit", "automatic"])


@dataclass
class Family:
    id: str
    history: list
    # What each retract would go back through; the last is the current text.
    stack: list
    kind: str
    status: str = "active"
    dated: bool = False
    forgotten: bool = False
    # The height of the stack at which a supersede ended it.
    ended_at: int = 0

    @property
    def current(self):
        return {"status": "forgotten" if self.forgotten else self.status, "revision": len(self.history)}


class Memories(RuleBasedStateMachine):
    def __init__(self, agent, seen):
        super().__init__()
        self.agent, self.seen = agent, seen
        self.families, self.committed, self.tombstones = [], [], set()

    def send(self, expected, family=None, **request):
        """A refusal leaves its key free, so the next commit uses it."""
        key = f"k{len(self.committed)}"
        response = self.agent.commit(key=key, **request)
        self.seen.add((request["action"], expected))
        if expected in ("value_forgotten", "invalid"):
            return refused(response, 422 if expected == "invalid" else 409, expected)
        receipt = refused(response, 409, "conflict").receipt if expected == "conflict" else ok(response)
        if family.id is None:
            assert receipt.memory not in [each.id for each in self.families]
            family.id = receipt.memory
            self.families.append(family)
        assert (receipt.outcome, receipt.memory, receipt.replayed) == (expected, family.id, False)
        assert (receipt.revision, receipt.current) == (len(family.history), family.current)
        self.committed.append((key, request, receipt, family))
        return receipt

    def blocked(self, text, trust):
        return trust == "automatic" and text in self.tombstones

    @rule(text=words, trust=trusts, kind=st.sampled_from(["fact", "episode"]))
    def save(self, text, trust, kind):
        twins = (each for each in self.active if (each.stack[-1], each.kind, each.dated) == (text, "fact", False))
        family = (next(twins, None) if kind == "fact" else None) or Family(None, [text], [text], kind)
        expected = "value_forgotten" if self.blocked(text, trust) else "saved"
        self.send(expected, family, action="save", text=text, trust=trust, kind=kind)

    def target(self, pick, ahead):
        family = self.families[pick % len(self.families)]
        return family, {"memory": family.id, "revision": len(family.history) + ahead}

    @precondition(lambda self: self.families)
    @rule(pick=picks, ahead=st.sampled_from([0, 0, 0, 1]), text=words, trust=trusts)
    def replace(self, pick, ahead, text, trust):
        family, target = self.target(pick, ahead)
        if ahead or family.forgotten:
            expected = "conflict"
        elif text != family.stack[-1] and self.blocked(text, trust):
            expected = "value_forgotten"
        else:
            expected = "updated"
            family.history.append(text)
            family.stack.append(text)
        self.send(expected, family, action="replace", text=text, trust=trust, **target)

    @precondition(lambda self: self.active)
    @rule(pick=picks, text=words)
    def supersede(self, pick, text):
        old = self.active[pick % len(self.active)]
        new = Family(None, [text], [text], old.kind, dated=True)
        self.send("saved", new, action="supersede", text=text, memory=old.id, revision=len(old.history))
        old.history.append(old.stack[-1])
        old.stack.append(old.stack[-1])
        old.status, old.ended_at = "expired", len(old.stack)

    @precondition(lambda self: self.families)
    @rule(pick=picks)
    def retract(self, pick):
        family, target = self.target(pick, 0)
        expected = "conflict" if family.forgotten else "updated" if len(family.stack) > 1 else "invalid"
        if expected == "updated":
            family.stack.pop()
            family.history.append(family.stack[-1])
            if len(family.stack) < family.ended_at:
                family.status = "active"
        self.send(expected, family, action="retract", **target)

    @precondition(lambda self: self.families)
    @rule(pick=picks, ahead=st.sampled_from([0, 0, 1]))
    def forget(self, pick, ahead):
        family, target = self.target(pick, ahead)
        if not ahead:
            family.forgotten = True
            self.tombstones.update(family.history)
        self.send("forgotten" if family.forgotten else "conflict", family, action="forget", **target)

    @precondition(lambda self: self.committed)
    @rule(pick=picks, in_batch=st.booleans())
    def redeliver(self, pick, in_batch):
        key, request, receipt, family = self.committed[pick % len(self.committed)]
        answer = (
            self.agent.batch({"key": key, **request})[0] if in_batch else self.agent.commit(key=key, **request).json()
        )
        assert answer.get("receipt", answer) == receipt | {"replayed": True, "current": family.current}
        refused(self.agent.commit("save", key, text="another request"), 422, "idempotency_key_reused")
        self.seen.add(("redeliver", family.current["status"]))

    @precondition(lambda self: self.families)
    @rule(pick=picks, word=words)
    def read(self, pick, word):
        family, _ = self.target(pick, 0)
        if family.forgotten:
            refused(self.agent.get(f"/memories/{family.id}/revisions"), 404, "not_found")
        else:
            assert self.agent.history(family.id) == family.history
        assert self.found(word, "keyword") == {(each.id, word) for each in self.active if each.stack[-1] == word}

    @property
    def active(self):
        return [each for each in self.families if each.current["status"] == "active"]

    def found(self, query, mode):
        return {(each.id, each.text) for each in self.agent.search(query, mode=mode, limit=100).results}

    @invariant()
    def list_and_recall_show_the_active_memories(self):
        expected = [(each.id, each.stack[-1]) for each in self.active]
        assert [(each.id, each.text) for each in ok(self.agent.get("/memories")).results] == expected
        assert self.found("bees", "hybrid") == set(expected)


def test_random_commits_and_redeliveries_agree_with_the_model(agent):
    accounts, seen = count(), set()

    run_state_machine_as_test(
        lambda: Memories(agent.on(f"account {next(accounts)}"), seen),
        settings=settings(
            max_examples=16,
            stateful_step_count=25,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )

    # Of the 14 pairs of an action and its result; which ones are drawn differs between releases of Hypothesis.
    assert len(seen) >= 10, seen
