"""Dates as programs, spreadsheets and people write them. One that could mean two things is never guessed at."""

import re
import unicodedata
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Any, Literal

from dateutil import parser, tz

from integrations.imports.names import NOTHING
from memory.base.errors import Invalid
from memory.base.values import END_OF_TIME

EPOCH = re.compile(r"\d{9,10}(\.\d+)?|(?P<milliseconds>\d{12,13})")
NUMBER = re.compile(r"(?!\d{8}$)[-+]?[\d,]+(\.\d+)?")
DAY_AND_MONTH = re.compile(r"(\d\d?)[./-](\d\d?)[./-]")
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT")
YEAR_FIRST = re.compile(r"\d{4}")
# dateutil reads GMT+2 as POSIX does, two hours behind.
NAMED_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-])|(?<=\d) \([^()]*\)$")
DEFAULTS = (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1))  # noqa: DTZ001


class Ambiguous(Exception):
    """An option settles it for the whole file, so the import stops before it writes."""


@dataclass(frozen=True)
class Dates:
    order: Literal["dmy", "mdy"] | None = None
    zone: tzinfo | None = None

    def read(self, field: str, value: Any, ends: bool = False) -> datetime:
        """As in the API, a bare date is the start of that day in UTC or, for what `ends`, the start of the next."""
        if isinstance(value, datetime):
            return value
        written = unicodedata.normalize("NFKC", str(value)).strip()
        if epoch := EPOCH.fullmatch(written):
            return datetime.fromtimestamp(float(written) / (1000 if epoch["milliseconds"] else 1), UTC)
        if NUMBER.fullmatch(written):
            raise Invalid(f"{field}: is a number and not a date. In a spreadsheet, format the column as dates.")
        try:
            moment, has_time = self._parse(field, written)
            if not has_time:
                day = datetime.combine(moment.date(), time(), UTC)
                return day + min(timedelta(days=1), END_OF_TIME - day) if ends else day
            return (moment if moment.tzinfo else self._in_zone(field, written, moment)).astimezone(UTC)
        except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning):
            raise Invalid(f"{field}: is not a whole date such as 2026-08-25 or 2026-08-25T09:30:00Z.") from None

    def stamp(self, field: str, value: Any) -> datetime | None:
        """A time that a product wrote, if it wrote one. Those that leave out the offset keep their times in UTC."""
        if not value or str(value).strip().lower() in ("", *NOTHING):
            return None
        if isinstance(value, float) and 1e11 <= value < 1e13:
            # Milliseconds.
            value = round(value)
        if isinstance(value, str) and ISO_TIME.match(value):
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(value)
                return moment.replace(tzinfo=moment.tzinfo or self.zone or UTC).astimezone(UTC)
        return replace(self, zone=self.zone or UTC).read(field, value)

    def _parse(self, field: str, written: str) -> tuple[datetime, bool]:
        text = NAMED_OFFSET.sub("", written)
        day_first = self.order == "dmy" and not YEAR_FIRST.match(text)
        # What the text leaves out shows as a difference between two readings with different defaults.
        moment, other = (_parse(text, default, day_first) for default in DEFAULTS)
        if moment.date() != other.date():
            raise ValueError
        if self.order is None and not YEAR_FIRST.match(text) and _parse(text, DEFAULTS[0], True) != moment:
            raise Ambiguous(
                f"{field}: {written} may have the day or the month first. Pass --date-order dmy or --date-order mdy."
            )
        # dateutil would swap them, and hide that the file's other dates are being misread.
        if self.order and (pair := DAY_AND_MONTH.match(text)) and int(pair[1 if day_first else 2]) != moment.day:
            raise Ambiguous(f"{field}: {written} does not fit --date-order {self.order}.")
        return moment, moment.hour == other.hour

    def _in_zone(self, field: str, written: str, moment: datetime) -> datetime:
        if self.zone is None:
            raise Ambiguous(f"{field}: {written} has no offset. Pass --timezone, such as UTC or Europe/Lisbon.")
        moment = moment.replace(tzinfo=self.zone)
        if not tz.datetime_exists(moment) or tz.datetime_ambiguous(moment):
            raise Invalid(f"{field}: the clocks changed at {written}, so add its offset.")
        return moment


def _parse(text: str, default: datetime, day_first: bool) -> datetime:
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        return parser.parse(text, default=default, dayfirst=day_first)
