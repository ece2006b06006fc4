"""Projection: deciding what of the host's history a model may no longer see."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Set

from keepwell_client.results import Json, Receipt
from keepwell_client.turns.entries import Entry, ToolCall, ToolResult, json_object
from keepwell_client.turns.history import History, Verdict, is_the_persons
from keepwell_client.turns.marks import COMMIT, FILES, FORGET, SEARCH, Mark, RevisionId, memory_in

REMOVED = "[Removed: it drew on a memory that has changed, is gone, or cannot be checked now.]"
WITHHELD = "[Removed: this message held something that has been corrected or forgotten, or cannot be checked now.]"
REMOVED_RESULT = json.dumps({"status": "removed", "detail": f"{REMOVED} Call the tool again if you need it."})
HOSTS_RESULT = json.dumps({"status": "removed", "detail": f"{REMOVED} The call was made: do not repeat an action."})
ACTIONS = ("save", "replace", "supersede", "retract", "forget")
COMMANDS = ("view", "create", "str_replace", "insert", "delete", "rename")


class Blanking:
    def __init__(self, history: History, verdict: Verdict, run: str | None, receipts: Collection[Receipt]) -> None:
        """`run` is None while the turn goes without memory."""
        self._history, self._current, self._run = history, verdict.current, run
        self._forgotten = {e for e in history.entries if is_the_persons(e) and e.text in verdict.forgotten}
        self._withheld = {*self._forgotten, *self._behind_withdrawals()} - {history.live}
        self._corrected = _corrected(history, verdict.current, receipts)
        marks = [result.mark for entry in history.entries for result in entry.results if result.mark]
        self._withdrew = any(mark.run == run and mark.depends_on and not mark.holds(self._current) for mark in marks)

    def apply(self) -> tuple[str, ...]:
        """Put the replacements on the entries, and name the person's messages that are withheld."""
        names: dict[str, Entry] = {}
        repeats = Counter[str]()
        for entry in self._history.entries:
            if entry in self._withheld:
                entry.replacement = WITHHELD
                digest = hashlib.sha256(entry.text.encode(errors="replace")).hexdigest()[:6]
                repeats[digest] += 1
                names[f"{digest}.{repeats[digest]}"] = entry
            self._blank(entry, names)
        return tuple(names)

    def _blank(self, entry: Entry, withheld: dict[str, Entry]) -> None:
        mark = entry.mark
        seen = withheld.keys() - mark.without if mark and mark.without is not None else set()
        is_outdated = bool(mark and (seen or not mark.holds(self._current)))
        if is_outdated:
            entry.replacement = REMOVED
        # "I have moved, so book me a taxi": the turn that corrects a memory must not lose the work that it has done.
        is_spared = self._is_only_corrected(mark) and not any(withheld[name] in self._forgotten for name in seen)
        for call in entry.calls:
            is_to_memory, is_gone = self._history.is_to_memory(call), is_outdated and not is_spared
            if is_gone or (is_to_memory and not self._may_show(call)):
                call.replacement = _blank_arguments(call)
                # What a model says beside a call tends to repeat it.
                entry.replacement = REMOVED
            if is_gone and call.result and not is_to_memory:
                call.result.replacement = HOSTS_RESULT
        for result in entry.results:
            if not self._is_receipt(result) and (is_outdated or self._is_outdated(result)):
                is_hosts = result.call and not self._history.is_to_memory(result.call)
                result.replacement = HOSTS_RESULT if is_hosts else REMOVED_RESULT

    def _is_only_corrected(self, mark: Mark | None) -> bool:
        if not (self._corrected and mark and mark.run == self._run):
            return False
        return mark.holds({*self._current, *self._corrected})

    def _may_show(self, call: ToolCall) -> bool:
        """The arguments of a call to memory."""
        if not (call.result and (mark := call.result.mark)):
            return False
        if call.name == FORGET and mark.run != self._run:
            return False
        if call.name == FILES and _is_change(call) and _outcome(call.result) != "saved":
            return False
        # A model needs to see its refused commit to mend it, but the text may be what its run went on to withdraw.
        is_mendable = mark.depends_on is None and self._run and mark.run == self._run and not self._withdrew
        return bool(is_mendable) or mark.holds(self._current)

    def _is_receipt(self, result: ToolResult) -> bool:
        """Or a refusal. Neither holds text, but a framework's own complaint about the arguments may."""
        call, mark = result.call, result.mark
        if call is None or not self._history.is_to_memory(call):
            return False
        if call.name == FORGET:
            return bool(mark and mark.depends_on is None and "going" not in (json_object(result.text) or {}))
        return _is_change(call) and json_object(result.text) is not None

    def _is_outdated(self, result: ToolResult) -> bool:
        call, mark = result.call, result.mark
        if mark is None:
            return bool(call and self._history.is_to_memory(call))
        # A plan also tells of what no revision stands for, so nothing shows that it still holds.
        is_earlier_plan = call and call.name == FORGET and mark.run != self._run
        return bool(is_earlier_plan) or not mark.holds(self._current)

    def _behind_withdrawals(self) -> Iterator[Entry]:
        """The person's messages that asked for a forget, or led to a memory that is outdated."""
        asking: list[Entry] = []
        unanswered: list[Entry] = []
        run, is_answered = None, False
        for entry in self._history.entries:
            for mark in [entry.mark, *(result.mark for result in entry.results)]:
                if mark and mark.run:
                    if mark.run != run and unanswered:
                        asking = unanswered
                    run, unanswered = mark.run, []
            if any(map(self._is_withdrawal, entry.results)):
                yield from asking
            if is_the_persons(entry):
                asking, unanswered = ([entry], [entry]) if is_answered else ([*asking, entry], [*unanswered, entry])
                is_answered = False
            elif entry.by == "model":
                is_answered = not entry.calls

    def _is_withdrawal(self, result: ToolResult) -> bool:
        call, mark = result.call, result.mark
        if not (call and self._history.is_to_memory(call) and (call.name == FORGET or _is_change(call))):
            return False
        return _outcome(result) == "forgotten" or bool(mark and mark.depends_on and not mark.holds(self._current))


def _corrected(history: History, current: Set[RevisionId], receipts: Collection[Receipt]) -> set[RevisionId]:
    """The revisions that these commits put right, unless anything was forgotten."""
    if not receipts or any(receipt.outcome == "forgotten" for receipt in receipts):
        return set()
    standing = set(map(memory_in, current))
    made = [receipt for receipt in receipts if receipt.memory in standing and receipt.outcome != "conflict"]
    memories = {id for receipt in made for id in (receipt.memory, receipt.superseded, *receipt.also_superseded)}
    return {each for each in history.revisions - current if memory_in(each) in memories}


def _is_change(call: ToolCall) -> bool:
    return call.name == COMMIT or (call.name == FILES and (call.fields or {}).get("command") != "view")


def _outcome(result: ToolResult) -> str | None:
    told = json_object(result.text) or {}
    return told.get("outcome") or told.get("status")


def action_of(call: ToolCall) -> str | None:
    action = (call.fields or {}).get("action")
    return action if action in ACTIONS else None


def _blank_arguments(call: ToolCall) -> Json:
    if call.name == COMMIT and (action := action_of(call)):
        return {"action": action}
    if call.name == FILES and (command := (call.fields or {}).get("command")) in COMMANDS:
        return {"command": command}
    return {"query": "[removed]"} if call.name == SEARCH else {}
