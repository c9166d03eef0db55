"""The days on which a birthday, an anniversary, or a weekly or monthly event falls."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from edge_assistant.memory.date_phrases import DAYS, NUMBERS, WEEKDAY, YEARLY, pattern
from edge_assistant.memory.dates import periods
from edge_assistant.storage.records import Period

_Rule = Callable[[date], bool]
_LEAP_YEAR = datetime(2000, 1, 1, tzinfo=UTC)
_DAY_NAME = rf"(?:(?:{'|'.join(DAYS)})s\b|{WEEKDAY})"
_DAY_NAMES = rf"{_DAY_NAME}(?:(?:,? and |, |\s?[&/]\s?){_DAY_NAME})*"
_WEEKLY = (
    rf"\b(?:(?:every|each) {_DAY_NAMES}|{_DAY_NAMES}(?:(?<=days)| (?:mornings|afternoons|evenings|nights|lunchtimes)\b"
    r"| (?:of )?(?:every|each) week\b))"
)
_MONTHLY = r" (?:of|in) (?:every|each) month"


def occurrences(text: str, dates: Sequence[Period], first: date, last: date) -> list[date]:
    """The days from `first` to `last` on which a fact recurs, if it does. `dates` are the fact's own."""
    folded = text.lower().replace("’", "'")
    return _days(_yearly(folded, dates) or _monthly(folded) or _weekly(folded), first, last)


def next_yearly(text: str, today: date) -> date | None:
    """When a birthday or anniversary that was told without its year next falls."""
    return _next(_yearly(text.lower().replace("’", "'"), ()), today)


def anniversary_asked(question: str, first: date, today: date) -> date | None:
    """When a past day next comes round, if the question names it as a birthday or anniversary."""
    return _next(_yearly(question.lower(), [Period("", first, first)]), today)


def _next(falls_on: _Rule | None, today: date) -> date | None:
    return min(_days(falls_on, today, today + timedelta(365)), default=None)


def _days(falls_on: _Rule | None, first: date, last: date) -> list[date]:
    if falls_on is None:
        return []
    return list(filter(falls_on, (first + timedelta(days) for days in range((last - first).days + 1))))


def _yearly(text: str, dates: Sequence[Period]) -> _Rule | None:
    if not pattern(YEARLY).search(text):
        return None
    # Beside such a word a day and month is no single date, so the fact has none for it.
    named = dates or periods(pattern(YEARLY).sub("", text), _LEAP_YEAR, past=False)
    days = [p.first for p in named if p.first == p.last and (dates or not pattern(r".*the \d+\w\w$").match(p.phrase))]
    if not days:
        return None
    return lambda day: day == days[0] + relativedelta(year=day.year)


def _monthly(text: str) -> _Rule | None:
    if match := pattern(rf"\b(\d\d?)(?:st|nd|rd|th){_MONTHLY}").search(text):
        number = int(match[1])
        return lambda day: day == day + relativedelta(day=number)
    if match := pattern(rf"\b(first|second|third|fourth|last) ({WEEKDAY})(?:{_MONTHLY}| of the month)").search(text):
        week, weekdays = NUMBERS.get(match[1]), _weekdays(match[2])
        if week is None:
            return lambda day: day.weekday() in weekdays and (day + timedelta(7)).month != day.month
        return lambda day: day.weekday() in weekdays and (day.day + 6) // 7 == week
    return None


def _weekly(text: str) -> _Rule | None:
    weekdays = _weekdays(" ".join(pattern(_WEEKLY).findall(text)))
    # Which of the alternate weeks is meant cannot be known.
    if not weekdays or pattern(r"\b(?:every other|alternate|fortnightly)\b").search(text):
        return None
    return lambda day: day.weekday() in weekdays


def _weekdays(text: str) -> set[int]:
    return {[day[:3] for day in DAYS].index(name[:3]) for name in pattern(rf"\b{_DAY_NAME}").findall(text)}
