"""The day on which something happened, the days that a question is about, and the time between two days."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from edge_assistant.memory.amounts import Amount, amounts
from edge_assistant.memory.date_phrases import pattern
from edge_assistant.memory.dates import periods, spoken
from edge_assistant.recall.evidence import Row
from edge_assistant.storage.records import Period
from edge_assistant.text import content_words

UNIT_DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.44, "years": 365.25}
_ROLLING = (
    r"\b(?:(?:the|this) past|the last|past|last(?= \w+ \w+s\b)|(?P<ahead>the next|the coming|next(?= \w+ \w+s\b)))"
)
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
_A_FEW = 4


class Day(NamedTuple):
    """When something happened: some day from `first` to `last`, at a guess `likeliest`."""

    first: date
    last: date
    likeliest: date
    stated: bool = True  # False where the user named no day, so that it is the day on which they told it.

    @property
    def exact(self) -> bool:
        return self.first == self.last

    def overlaps(self, other: "Day | Period") -> bool:
        return self.first <= other.last and other.first <= self.last

    def __str__(self) -> str:
        if self.exact:
            return spoken(self.first)
        _, day, month, year = spoken(self.likeliest).split()
        length = (self.last - self.first).days
        return f"around {day} {month} {year}" if length < 27 else f"{month} {year}" if length < 100 else year


def day_of(row: Row, subject: str = "") -> Day:
    """Of several dates in a row, the one nearest to the subject's words."""
    said, dates = row.said_at.date(), row.dates
    if not dates:
        return Day(said, said, said, stated=False)
    folded = row.text.casefold()
    places = [folded.find(word) for word in content_words(subject) & content_words(folded)] or [0]
    period = min(dates, key=lambda one: sum(abs(folded.find(one.phrase.casefold()) - place) for place in places))
    return Day(period.first, period.last, _likeliest(period, said))


def start_of(row: Row, subject: str) -> Day:
    """As `day_of`, but what has gone on "for three years" began that long before it was said."""
    day, said = day_of(row, subject), row.said_at.date()
    lengths = [one for one in amounts(row.text) if one.unit in UNIT_DAYS and _has_lasted(row.text, one)]
    if not lengths or (day.stated and not day.first <= said <= day.last):
        return day
    began, slack = before(said, lengths[0]), timedelta(UNIT_DAYS[lengths[0].unit] // 2)
    return Day(began - slack, began + slack, began)


def before(day: date, length: Amount) -> date:
    return date.fromordinal(max(day.toordinal() - round(float(length.value) * UNIT_DAYS[length.unit]), 400))


def _has_lasted(text: str, length: Amount) -> bool:
    lead = r"(?i)(?:'ve|\bha(?:ve|s)|\bbeen)\b.*\bfor (?:\w+ ){0,2}$"
    return bool(pattern(lead).search(text[: length.start].replace("’", "'")) or text.startswith(" now", length.end))


def _likeliest(period: Period, said: date) -> date:
    """ "Two weeks ago" is likeliest to be the same weekday, and "in March" gives whole months."""
    length = (period.last - period.first).days
    if length == 6:
        return period.first + timedelta(said.weekday())
    if length < 27:
        return period.first
    same_day = period.first + relativedelta(day=said.day, month=said.month if length > 300 else None)
    return min(same_day, period.last)


def asked_period(text: str, at: datetime, *, past: bool = True) -> Period | None:
    """The days that a question names, from the first to the last."""
    today, folded = at.date(), text.lower()
    if rolling := pattern(rf"{_ROLLING} (?P<count>(?:[\w-]+ ){{0,2}}?){_UNIT}").search(folded):
        counts = amounts(rolling["count"])
        count = int(counts[0].value) if counts else _A_FEW if rolling["count"] else 1
        days = timedelta(min(round(count * UNIT_DAYS[f"{rolling['unit']}s"]), 36500))
        return Period(f"in {rolling[0]}", *((today, today + days) if rolling["ahead"] else (today - days, today)))
    named = periods(text, at, past=past)
    if not named:
        return None
    start = text.find(named[0].phrase)
    phrase = text[start : text.rfind(named[-1].phrase) + len(named[-1].phrase)]
    first, last = min(one.first for one in named), max(one.last for one in named)
    lead = pattern(r"\b(since|after|before|until|till|by|as of) $").search(folded[:start])
    if lead is None:
        return Period(phrase, first, last)
    if lead[1] in ("since", "after"):
        return Period(lead[0] + phrase, first, today if past else max(last, today) + timedelta(366))
    end = first - timedelta(1) if lead[1] == "before" else last
    return Period(lead[0] + phrase, date(1900, 1, 1) if past else today, end)


def span(first: date, last: date, question: str, *, exact: bool = True) -> str:
    """The time between two days, led by the unit that the question names or else by the one that suits it."""
    days = abs((last - first).days)
    named = pattern(r"(?i)\bmany (days|weeks|months|years)\b").search(question)
    fitting = "days" if days < 14 else "weeks" if days < 60 else "months" if days < 730 else "years"
    unit = named[1].lower() if named and days >= 0.9 * UNIT_DAYS[named[1].lower()] else fitting
    if unit == "days":
        return _counted(days, "days") if exact else f"about {_counted(days, 'days')}"
    count = days / UNIT_DAYS[unit]
    if not exact:
        return f"about {_counted(round(count), unit)}"
    apart = relativedelta(max(first, last), min(first, last))
    whole, rest, smaller = {
        "weeks": (days // 7, days % 7, "days"),
        "months": (apart.years * 12 + apart.months, apart.days, "days"),
        "years": (apart.years, apart.months, "months"),
    }[unit]
    if count - whole > 0.75 and rest:
        words = f"nearly {_counted(whole + 1, unit)}"
    else:
        words = f"{_counted(whole, unit)} and {_counted(rest, smaller)}" if rest else _counted(whole, unit)
    return words if unit == "years" else f"{words} ({_counted(days, 'days')})"


def _counted(count: int, unit: str) -> str:
    return f"{count:,} {unit.removesuffix('s') if count == 1 else unit}"
