"""Reads the dates that name a note or head a part of it. One that could be read two ways is not guessed."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from dateutil import parser

from edge_assistant.text import moment

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"""(?<![^\W_])(?:{_WEEKDAY},?\s+)?(?:
          (?P<y>{_YEAR})(?P<gap>[-_./ ]?)(?P<m>\d\d|(?<=\D)\d)(?P=gap)(?P<d>\d\d|(?<=\D)\d)(?:T?\d{{4,6}}|T[\d:.+Z-]+)?
        | (?P<first>\d\d?)(?P<mark>[-_./])(?P<second>\d\d?)(?P=mark)(?P<year>{_YEAR})
        | (?P<worded>{_DAY}[-\s]+(?:of\s+)?{_MONTH}|{_MONTH}[-\s]+{_DAY})(?:,?[-\s]+(?P<its_year>{_YEAR}))?
    )(?![^\W_])(?:,?\s+\(?{_WEEKDAY}\)?)?""",
    re.VERBOSE | re.IGNORECASE,
)
_MARKS = " \t:,;.|-–—_/[]"


class Dated(NamedTuple):
    at: datetime
    rest: str  # The words around the date.


class Calendar:
    """Reads the dates of one collection, in which one such as 25/03/2024 shows whether the day comes first."""

    def __init__(self, texts: Iterable[str]) -> None:
        numeric = [match for text in texts for match in _DATE.finditer(text) if match["first"]]
        day_first = any(int(match["first"]) > 12 or match["mark"] == "." for match in numeric)
        month_first = any(int(match["second"]) > 12 for match in numeric)
        self._day_first = None if day_first == month_first else day_first
        self.ambiguous: list[str] = []  # The dates that were left unread.

    def within(self, text: str) -> Dated | None:
        return self._read(_DATE.search(text), text, None)

    def opening(self, text: str, year: int | None) -> Dated | None:
        """`year` is that of the section that the text is in, if it names one."""
        text = text.lstrip("[")
        return self._read(_DATE.match(text), text, year)

    def _read(self, match: re.Match[str] | None, text: str, year: int | None) -> Dated | None:
        try:
            at = self._day(match, year) if match else None
        except (ValueError, OverflowError):
            return None
        if match is None or at is None or at.date() > moment().date():  # A day to come is a plan's, not the writing's.
            return None
        around = (text[: match.start()].strip(_MARKS), text[match.end() :].lstrip(_MARKS))
        return Dated(min(at, moment()), " ".join(filter(None, around)))

    def _day(self, match: re.Match[str], year: int | None) -> datetime | None:
        if match["y"]:
            return _noon(int(match["y"]), int(match["m"]), int(match["d"]))
        if match["worded"]:
            named = match["its_year"] or year
            day = parser.parse(f"{match['worded']} {named}") if named else None
            return day and _noon(day.year, day.month, day.day)
        first, second = int(match["first"]), int(match["second"])
        day_first = first > second if max(first, second) > 12 or first == second else self._day_first
        if day_first is None:
            self.ambiguous.append(match[0])
            return None
        return _noon(int(match["year"]), *((second, first) if day_first else (first, second)))


def year_in(text: str) -> int | None:
    match = re.search(rf"(?<!\d){_YEAR}(?!\d)", text)
    return int(match[0]) if match else None


def _noon(year: int, month: int, day: int) -> datetime:
    """It is still that day in most other time zones."""
    return datetime(year, month, day, 12).astimezone()
