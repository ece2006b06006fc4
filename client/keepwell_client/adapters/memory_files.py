"""The commands of Anthropic's memory tool. Each line of a file is a memory, so that one line can be forgotten."""

import json
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from keepwell_client.adapters.core import DrivenTurn
from keepwell_client.adapters.memory_lines import LABEL, Line, commits_for, lines_of, remainders, stored_line, text_of
from keepwell_client.errors import KeepwellError, OutcomeUnknown, Refused
from keepwell_client.results import Json, Part, Receipt
from keepwell_client.turns import tools
from keepwell_client.turns.batches import ITEMS_AT_ONCE, in_lists
from keepwell_client.turns.marks import FILES, Mark, revision_ids
from keepwell_client.turns.tools import Answer

ROOT = "/memories"
PATH = re.compile(rf"{ROOT}(/(?!\.\.?(/|$))[^/\\\x00-\x1f]+)*")
PATH_CHARACTERS, CHANGES_AT_ONCE, VIEWED_CHARACTERS = 200, 500, 50_000
ELSEWHERE = "These are your own notes. What the user has told you elsewhere is in <memory> and search_memory."
NO_FILE = "There is no such file. A file is gone once all of its lines are."
STATED = "Nothing was changed: the user has vouched for one of those lines. Use search_memory and commit_memory."
NOT_KEPT = (
    "Nothing was removed, since what was to stay of a line cannot be saved. Remove the whole line, and write what "
    "should stay in other words."
)


class Mistake(Exception):
    """Its message repeats no argument, since the result of a change is never blanked."""


class MemoryFiles:
    def __init__(self, turn: DrivenTurn) -> None:
        self._api, self._session = turn.api, turn._session
        self._session.tools.add(FILES)

    async def execute(self, arguments: Any) -> Answer:
        commands: dict[str, Callable[[Json, str, list[Line]], Awaitable[Answer]]] = {
            "view": self._view,
            "create": self._create,
            "str_replace": self._replace,
            "insert": self._insert,
            "delete": self._delete,
            "rename": self._rename,
        }
        try:
            if not isinstance(arguments, dict) or (name := str(arguments.get("command"))) not in commands:
                raise Mistake(f"command: must be one of {', '.join(commands)}.")
            path = _path(arguments, "old_path" if name == "rename" else "path")
            return await commands[name](arguments, path, await self._lines())
        except Mistake as mistake:
            return _failure("invalid", str(mistake))
        except Refused as refused:
            return _failure(refused.code, refused.detail)
        except KeepwellError as error:
            self._session.problem = error
            return _failure(
                *(("unknown", tools.UNKNOWN) if isinstance(error, OutcomeUnknown) else ("unavailable", tools.DOWN))
            )

    async def _lines(self) -> list[Line]:
        """All that the run may read, in order."""
        session = self._session
        if session.run is None:
            raise Mistake(tools.DOWN)
        # The person may have switched memory off since the turn began, and the host's own commits would not ask.
        if not ((run := await self._api.get_run(session.run.id)).tools and run.status == "open"):
            raise Mistake("Memory is off for this conversation: nothing can be read or remembered.")
        listed = self._api.list_memories(session.account, labels=[LABEL], page_size=200)
        lines = [line async for memory in listed if (line := stored_line(memory))]
        kept: list[Line] = []
        for some in in_lists(lines, ITEMS_AT_ONCE):
            items = {str(place): [line.part] for place, line in enumerate(some) if line.part}
            kept += [some[int(place)] for place in (await self._api.project(session.run.id, items)).keep]
        return sorted(kept, key=lambda line: (line.path, line.order))

    async def _view(self, arguments: Json, path: str, lines: list[Line]) -> Answer:
        if file := _file(lines, path):
            content, shown = _numbered(text_of(file), arguments.get("view_range")), file
        elif (below := _below(lines, path)) or path == ROOT:
            shown = list({line.path: line for line in below}.values())
            sizes = [f"{len(text_of(_file(below, line.path)))}\t{line.path}" for line in shown]
            content = "\n".join(
                [ELSEWHERE, "Files, with their sizes in characters:" if sizes else "No files yet.", *sizes]
            )
        else:
            raise Mistake(NO_FILE)
        if len(content) > VIEWED_CHARACTERS:
            content = content[:VIEWED_CHARACTERS] + "\n[Cut short. Ask for a view_range, or for a folder further down.]"
        return Answer(content, False, self._mark([line.part for line in shown if line.part]))

    async def _create(self, arguments: Json, path: str, lines: list[Line]) -> Answer:
        _check_free(lines, path)
        if not (new := lines_of(_text(arguments, "file_text"), path)):
            raise Mistake("file_text: an empty file cannot be kept. Create it with its first line.")
        return await self._change([], new)

    async def _replace(self, arguments: Json, path: str, lines: list[Line]) -> Answer:
        text, old = text_of(file := _existing(lines, path)), _text(arguments, "old_str")
        if not old or text.count(old) != 1:
            raise Mistake(f"old_str: must be in the file exactly once, not {text.count(old)} times. View the file.")
        new = _text({"new_str": ""} | arguments, "new_str")
        return await self._change(file, lines_of(text.replace(old, new), path))

    async def _insert(self, arguments: Json, path: str, lines: list[Line]) -> Answer:
        rows, at = text_of(file := _existing(lines, path)).split("\n")[:-1], arguments.get("insert_line")
        if type(at) is not int or not 0 <= at <= len(rows):
            raise Mistake(f"insert_line: must be a number from 0 to {len(rows)}.")
        rows.insert(at, _text(arguments, "insert_text").removesuffix("\n"))
        return await self._change(file, lines_of("\n".join(rows), path))

    async def _delete(self, arguments: Json, path: str, lines: list[Line]) -> Answer:
        if path == ROOT:
            raise Mistake("path: the memory folder itself cannot be deleted.")
        return await self._change(_below(lines, path) or _existing(lines, path), [])

    async def _rename(self, arguments: Json, path: str, lines: list[Line]) -> Answer:
        _check_free(lines, to := _path(arguments, "new_path"))
        if f"{to}/".startswith(f"{path}/"):
            raise Mistake("new_path: must not lie within old_path.")
        moved = _below(lines, path) or _existing(lines, path)
        return await self._commit([line.moved(to + line.path.removeprefix(path)) for line in moved])

    async def _change(self, old: list[Line], new: list[Line]) -> Answer:
        labels = [LABEL, *(self._session.options.get("labels") or ())]
        commits = commits_for(old, new, labels)
        rewritten = {commit.get("memory") for commit in commits if "text" in commit or commit["action"] == "forget"}
        if any(line.is_stated and line.part and line.part.memory in rewritten for line in old):
            raise Mistake(STATED)
        return await self._commit(commits, first=remainders(old, commits))

    async def _commit(self, commits: list[Json], first: Sequence[Json] = ()) -> Answer:
        """The others are made only if all of `first` are."""
        session = self._session
        if len(commits) > CHANGES_AT_ONCE:
            raise Mistake(f"Nothing was changed: one command may change {CHANGES_AT_ONCE} lines.")
        session.forgot_beside_the_run |= any(commit["action"] == "forget" for commit in commits)
        answers = await self._send(first)
        if is_kept := all(isinstance(answer, Receipt) for answer in answers):
            answers += await self._send([commit for commit in commits if commit not in first])
        made = [answer for answer in answers if isinstance(answer, Receipt)]
        refused = [f"{answer.code}: {answer.detail}" for answer in answers if isinstance(answer, Refused)]
        # Only the arguments of a plain save hold nothing but what is now remembered.
        is_saved = not refused and all("text" not in commit or commit["action"] == "save" for commit in commits)
        forgot = any(receipt.outcome == "forgotten" for receipt in made)
        told: Json = {"outcome": "forgotten" if forgot else "saved" if is_saved else "updated", "lines": len(made)}
        if refused:
            told |= {"lines_refused": len(refused), "why": sorted(set(refused))} | (
                {} if made else {"outcome": "refused"}
            )
        if alike := {id for r in made for id in r.similar} - {receipt.memory for receipt in made}:
            told["note"] = tools.ALIKE.format(len(alike))
        if not is_kept:
            told["note"] = NOT_KEPT
        return Answer(json.dumps(told), bool(refused), self._mark(made))

    async def _send(self, commits: Sequence[Json]) -> list[Receipt | KeepwellError]:
        session = self._session
        assert session.run
        # The person asked when the run began, so a forget or an erasure that came after that stands.
        dated = [commit | {"issued_at": session.run.created_at} for commit in commits]
        answers = await self._api.commit_batch(session.account, dated) if commits else []
        session.receipts.update({answer.key: answer for answer in answers if isinstance(answer, Receipt)})
        return [*answers]

    def _mark(self, parts: Iterable[Part | Receipt]) -> Mark:
        return Mark(revision_ids(parts), self._session.run.id if self._session.run else None)


def _failure(code: str, detail: str) -> Answer:
    return Answer(json.dumps({"error": code, "detail": detail}), True, Mark(frozenset()))


def _text(arguments: Json, name: str) -> str:
    if not isinstance(value := arguments.get(name), str):
        raise Mistake(f"{name}: must be a string.")
    return value


def _path(arguments: Json, name: str) -> str:
    path = _text(arguments, name).rstrip("/")
    if len(path) > PATH_CHARACTERS or not PATH.fullmatch(path):
        raise Mistake(f"{name}: must lie within {ROOT}, without `..`, and have at most {PATH_CHARACTERS} characters.")
    return path


def _file(lines: list[Line], path: str) -> list[Line]:
    return [line for line in lines if line.path == path]


def _below(lines: list[Line], path: str) -> list[Line]:
    return [line for line in lines if line.path.startswith(f"{path}/")]


def _existing(lines: list[Line], path: str) -> list[Line]:
    if not (file := _file(lines, path)):
        raise Mistake(NO_FILE)
    return file


def _check_free(lines: list[Line], path: str) -> None:
    if path == ROOT or _below(lines, path) or any(f"{path}/".startswith(f"{line.path}/") for line in lines):
        raise Mistake("There is a file or a folder by that name already. Use str_replace or insert to change a file.")


def _numbered(text: str, wanted: Any) -> str:
    rows = text.split("\n")[:-1]
    wanted = [1, -1] if wanted is None else wanted
    if not (isinstance(wanted, list) and [type(each) for each in wanted] == [int, int]):
        raise Mistake("view_range: must be the numbers of a first and a last line. The last may be -1.")
    first, last = max(wanted[0], 1), len(rows) if wanted[1] == -1 else wanted[1]
    return "\n".join(f"{number:6}\t{row}" for number, row in enumerate(rows, 1) if first <= number <= last)
