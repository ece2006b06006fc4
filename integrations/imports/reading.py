"""Reading the chosen files as rows and conversations: once to check them, and once more to import them."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress

from integrations.imports.choosing import KNOWN, Chosen
from integrations.imports.dates import Ambiguous, Dates
from integrations.imports.entries import Conversation, Entry, LeftOut, Raw, UnknownFormat
from integrations.imports.foreign import Options
from integrations.imports.report import Report, Result, Verdict
from integrations.imports.rows import NoAccount, Row, field_named, is_read, parse_row
from integrations.imports.states import withdrawn_as
from memory.base.errors import Invalid

UNREAD_NAMES = 20
NO_PERSON = "names no person: pass --account NAME to say whose it is."
SEVERAL_PEOPLE = (
    "It holds the data of several people, which must not go into one account. Choose one with --owner, "
    "by their `account_uuid` in Claude's files or their `group_id` in Graphiti's."
)


class Reading:
    def __init__(self, chosen: list[Chosen], options: Options) -> None:
        self.chosen, self.options = chosen, options
        self._unread: set[str] = set()
        self._owner = options.owner
        self._has_accounts = self._lacks_accounts = False

    def check(self, report: Report, size: int) -> None:
        """Reads them through, so that a fault of a whole file stops the import before it writes."""
        nameless = next((each.name for each in self.chosen if not each.format.names_accounts), None)
        if nameless and self.options.account is None:
            raise Invalid(f"The format {nameless} {NO_PERSON}")
        report.total = sum(1 for _ in self.entries(lambda done: report.checking(done, size)))
        report.checking(size, size)
        if self._lacks_accounts and not self._has_accounts:
            raise Invalid(f"The file {NO_PERSON}")
        if not report.total and self.options.owner:
            raise Invalid("--owner: the file has nothing under that id.")
        if not report.total and not self.chosen[0].is_plain_rows:
            raise Invalid(f"Read as {self.chosen[0].name}, it holds nothing to import. {KNOWN}")
        if self._unread:
            report.say(f"These fields are not read: {', '.join(map(repr, sorted(self._unread)))}.")

    def entries(
        self, progress: Callable[[int], None] = lambda done: None
    ) -> Iterator[tuple[str, Row | Conversation | Verdict]]:
        done = 0
        for each in self.chosen:
            within = f"{each.file.name}: " if len(self.chosen) > 1 else ""
            with each.file.open() as stream, io.TextIOWrapper(stream, self.options.encoding, newline="") as text:
                try:
                    for entry in each.format.read(text, self.options.dates):
                        progress(done + stream.tell())
                        if self._is_wanted(entry):
                            yield within + entry.place, self._parsed(entry)
                except UnicodeError:
                    name = self.options.encoding.removesuffix("-sig")
                    cause = f"The file is not in {name}: pass --encoding, such as cp1252 or utf-16."
                    raise Invalid(within + cause) from None
                except UnknownFormat as fault:
                    raise Invalid(f"{within}The file is of no known format. {fault.detail} {KNOWN}") from None
                except (Invalid, Ambiguous) as fault:
                    raise Invalid(f"{within}{fault}") from None
                done += stream.tell()

    def _is_wanted(self, entry: Entry) -> bool:
        if self.options.owner:
            is_a_fault = isinstance(entry, LeftOut) and entry.verdict.result == Result.REJECTED and not entry.owner
            return is_a_fault or entry.owner == self.options.owner
        if entry.owner and self.options.account:
            self._owner = self._owner or entry.owner
            if entry.owner != self._owner:
                raise Invalid(SEVERAL_PEOPLE)
        return True

    def _parsed(self, entry: Entry) -> Row | Conversation | Verdict:
        if not isinstance(entry, Raw):
            return entry.verdict if isinstance(entry, LeftOut) else entry
        if len(self._unread) < UNREAD_NAMES:
            self._unread |= {name[:40] for name, value in entry.cells if value and not is_read(name)}
        try:
            row = parse_row(entry, self.options.account, self.options.dates)
        except NoAccount as fault:
            self._lacks_accounts = True
            return Verdict.of(fault)
        except Invalid as fault:
            self._has_accounts |= "account" in (field_named(name) for name, value in entry.cells if value)
            return _of_a_faulty(entry, fault, self.options.dates)
        except Ambiguous as ambiguous:
            raise Invalid(f"{entry.place}: {ambiguous}") from None
        self._has_accounts = True
        return row


def _of_a_faulty(raw: Raw, fault: Invalid, dates: Dates) -> Verdict:
    """Nobody need mend a row that is deleted, and that may well have lost its text."""
    with suppress(Invalid):
        if state := withdrawn_as(raw.cells, dates):
            return Verdict(Result.SKIPPED, f"it is {state} at its source.")
    return Verdict.of(fault)
