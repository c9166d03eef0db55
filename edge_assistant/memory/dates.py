"""Date phrases: which days they meant when they were said, and how to say that for good."""

from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from dateutil.easter import easter
from dateutil.relativedelta import FR, MO, SA, SU, TH, TU, WE, relativedelta

from edge_assistant.memory.date_phrases import (
    DAYS,
    FEASTS,
    MONTH,
    MONTHS,
    NUMBERS,
    SEASON,
    TOMORROW,
    WEEKDAY,
    YEAR,
    YESTERDAY,
    Phrase,
    pattern,
    phrases,
)
from edge_assistant.storage.records import Period

_Days = tuple[date, date]
_UNITS = {
    "day": relativedelta(days=1),
    "weekend": relativedelta(weeks=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
    "decade": relativedelta(years=10),
}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # In the north.
_LEAD = "(?i)^(?:on|in|at) "
_PREPOSITION = r"\b(?:since|until|till?|by|from|to|for|before|after|of|during|between|around|than|all) $"


def periods(text: str, at: datetime, *, past: bool | None = None, near: date | None = None) -> list[Period]:
    """Each date phrase in `text`, as meant at `at`. `past` settles "on Friday"; without it the tense does.

    "The 17th" lies in the month that the text last named, or else in that of `near`.
    """
    found: list[Period] = []
    end = 0
    for phrase in phrases(text):
        # The end of "from 3 May to 20 May" counts on from its start.
        closes = found and pattern(" (?:to|until|till) ").fullmatch(text, end, phrase.start)
        onward = closes and phrase.kind in ("date", "nth", "month", "weekday") and not phrase.has("this|ne?xt|last")
        today, back = (found[-1].first, False) if onward else (at.date(), phrase.is_past(past))
        with suppress(ValueError, OverflowError):  # No such day, or off the end of the calendar.
            if days := _beside(phrase, near, at.date(), back) or _resolve(phrase, today, back):
                found.append(Period(text[phrase.start : phrase.end], *days))
                end = phrase.end
                near = days[0] if phrase.kind in ("date", "numeric", "month") else near
    return found


def as_meant(found: Sequence[Period], known: Sequence[Period]) -> list[Period]:
    """Where `known` has the same phrase, the days that it meant there: "yesterday" stays the day that it was."""
    meant = {_bare(period.phrase): period for period in known}
    return [replace(meant.get(_bare(period.phrase), period), phrase=period.phrase) for period in found]


def redated(text: str, old: Period, new: Period) -> str:
    """The text with one date phrase in place of another."""
    needs_on = _bare(old.phrase) != old.phrase.lower() and _bare(new.phrase) == new.phrase.lower()
    named = pattern(rf"(?i)the \d|\d|{WEEKDAY}|{MONTH}").match(new.phrase)
    lead = ("on " if (new.last - new.first).days < 27 else "in ") if needs_on and named else ""
    if _bare(old.phrase) == old.phrase.lower() and pattern(_PREPOSITION).search(text[: text.find(old.phrase)]):
        return text.replace(old.phrase, pattern(_LEAD).sub("", new.phrase), 1)
    return text.replace(old.phrase, lead + new.phrase, 1)


def _bare(phrase: str) -> str:
    return pattern(_LEAD).sub("", phrase).lower()


def _beside(p: Phrase, near: date | None, today: date, past: bool) -> _Days | None:
    """A day of the month that is named after another date, unless one is over and the other still to come."""
    if near is None or p.kind != "nth" or p.has(rf"month|\b{WEEKDAY}"):
        return None
    number = _number(_word(p, r"\d+"))
    onward = p.follows(r"\b(?:back|home|return\w*|until|till?)\b[^,]{0,12}$|(?:\d|\d[a-z]{2}|" + MONTH + ") to $")
    rolls_over = number < near.day and (number < near.day - 14 or onward)
    day = (near + relativedelta(months=rolls_over)).replace(day=number)
    agrees = day <= today if past else day >= today
    return (day, day) if onward or agrees else None


def with_dates(text: str, found: Sequence[Period]) -> str:
    """The text with each phrase of `found` made absolute."""
    waiting: defaultdict[str, deque[Period]] = defaultdict(deque)
    for period in found:
        waiting[period.phrase.lower()].append(period)
    parts, done = [], 0
    for phrase in phrases(text) if found else ():
        typed = text[phrase.start : phrase.end]
        if queue := waiting[typed.lower()]:
            words = _absolute(phrase, typed, queue.popleft())
            if typed[0].isupper() and pattern(r"\W*(?:[oi]n )?").fullmatch(phrase.before):
                words = words[0].upper() + words[1:]
            parts += [text[done : phrase.start], words]
            done = phrase.end
    return "".join(parts) + text[done:]


def spoken(day: date) -> str:
    return f"{DAYS[day.weekday()].title()} {day.day} {_month_of(day)}"


def _month_of(day: date) -> str:
    return f"{MONTHS[day.month - 1].title()} {day.year}"


def _word(p: Phrase, source: str) -> str:
    match = pattern(rf"\b(?:{source})").search(p.words)
    return match[0] if match else ""


def _index(p: Phrase, source: str, names: list[str]) -> int:
    return [name[:3] for name in names].index(_word(p, source)[:3])


def _number(words: str) -> int:
    return sum(int(w) if w.isdecimal() else NUMBERS.get(w, 0) for w in pattern(r"\d+|[a-z]+").findall(words))


def _unit(p: Phrase) -> str:
    word = _word(p, "|".join([*_UNITS, "wknd", "wk", "yr"]))
    return {"wknd": "weekend", "wk": "week", "yr": "year"}.get(word, word)


def _steps(p: Phrase) -> int:
    return {"after next": 2, "next": 1, "nxt": 1, "last": -1, "past": -1, "before last": -2}.get(
        _word(p, "after next|before last|next|nxt|last|past"), 0
    )


def _whole(unit: str, day: date) -> _Days:
    """The calendar unit that holds the day. Weeks start on Monday."""
    if unit == "day":
        return day, day
    if unit == "month":
        return day.replace(day=1), day + relativedelta(day=31)
    if unit in ("year", "decade"):
        return date(day.year, 1, 1), date(day.year, 12, 31)
    sunday = day + relativedelta(weekday=SU)
    return sunday - relativedelta(days=1 if unit == "weekend" else 6), sunday


def _resolve(p: Phrase, today: date, past: bool) -> _Days | None:
    match p.kind:
        case "near":
            return _whole("day", _near(p, today))
        case "weekday":
            return _whole("day", _weekday(p, today, past))
        case "weeks_on" | "years_on":
            back = p.has("ago") or (past and not p.has("from"))
            base = _weekday(p, today, back) if p.has(rf"\b{WEEKDAY}") else _near(p, today)
            count = _number(p.words[: p.words.index(_unit(p))]) or 1
            return _whole("day", base + _UNITS[_unit(p)] * (-count if back else count))
        case "offset":
            if past and p.has("^in ") and not p.has("time|from"):
                return None  # "I built it in two weeks" is how long it took.
            count = 0 if p.has(r"\b0+ ") else _number(p.words) or 1
            return _whole(_unit(p), today + _UNITS[_unit(p)] * (-count if p.has("ago|back") else count))
        case "feast":
            return _feast(p, today, past)
        case "edge":
            first, last = _whole(_unit(p), today)
            return max(today, last - (last - first) // 6), last
        case "unit":
            unit, steps = _unit(p), _steps(p)
            if unit == "weekend" and not steps and past and today.weekday() < 5:
                steps = -1
            return _whole(unit, today + _UNITS[unit] * steps)
        case "season":
            # The hemisphere is unknown: cover both, and only where they name the same year.
            month = _SEASON_STARTS[_word(p, SEASON)]
            a, b = sorted(_yearly(p, today, past, start, 3) for start in (month, (month + 5) % 12 + 1))
            return (a, b + relativedelta(months=2, day=31)) if a.year == b.year else None
        case "month":
            month, year = _index(p, MONTH, MONTHS) + 1, _year(p, today)
            return _whole("month", date(year, month, 1) if year else _yearly(p, today, past, month, 1))
        case "year":
            return _whole("year", date(int(p.words), 1, 1))
        case "nth":
            day = _number(_word(p, r"\d+"))
            if p.has("month"):
                return _whole("day", (today + relativedelta(months=_steps(p))).replace(day=day))
            months = (today + relativedelta(months=-i if past else i, day=day) for i in range(3))
            return _closest(p, [(d, d) for d in months if d.day == day], today, past)
    return _calendar(p, today, past)


def _feast(p: Phrase, today: date, past: bool) -> _Days | None:
    def day(year: int) -> date:
        fixed = next((day for name, day in FEASTS.items() if p.has(name)), None)
        return date(year, *fixed) if fixed else easter(year) + relativedelta(days=p.has("monday"))

    named = _word(p, rf"{YEAR}|(?:this|next|last) year")
    if named:
        return _whole("day", day(int(named) if named.isdigit() else today.year + _steps(p)))
    days = [day(today.year + step) for step in (-1, 0, 1)]
    return _whole("day", max(d for d in days if d <= today) if past else min(d for d in days if d >= today))


def _near(p: Phrase, today: date) -> date:
    days = 1 if p.has(TOMORROW) else -1 if p.has(f"{YESTERDAY}|last") else 0
    return today + relativedelta(days=days * (2 if p.has("day (?:after|before)") else 1))


def _weekday(p: Phrase, today: date, past: bool) -> date:
    weekday = (MO, TU, WE, TH, FR, SA, SU)[_index(p, WEEKDAY, DAYS)]
    if p.has(r"(?:this|last|past|coming) week|ne?xt"):  # "Next Friday" is next week's, as against "this Friday".
        return _whole("week", today)[0] + relativedelta(weeks=_steps(p), weekday=weekday)
    skip = 0 if p.has("^this (?!past|coming)") else 1  # On a Friday, "on Friday" is not today.
    return today + relativedelta(days=-skip if past else skip, weekday=weekday(-1 if past else 1))


def _year(p: Phrase, today: date) -> int | None:
    if p.has("year"):
        return today.year + _steps(p)
    return int(year) if (year := _word(p, YEAR)) else None


def _yearly(p: Phrase, today: date, past: bool, month: int, length: int) -> date:
    """The start of the named month or season. "Last" and "next" pass over the one that is under way."""
    latest = date(today.year - (month > today.month), month, 1)
    if today < latest + relativedelta(months=length):
        return latest + relativedelta(years=_steps(p))
    return latest if past else latest + relativedelta(years=1)


def _closest(p: Phrase, options: list[_Days], today: date, past: bool) -> _Days | None:
    """The nearest option in the given direction, or the near one that falls on the stated weekday."""
    options = sorted(options, key=lambda days: abs(days[0] - today))
    if p.has(rf"\b{WEEKDAY}"):
        for days in options[:2]:
            if days[0].weekday() == _index(p, WEEKDAY, DAYS):
                return days
        return None
    return next((days for days in options if (days[0] <= today if past else days[1] >= today)), None)


def _calendar(p: Phrase, today: date, past: bool) -> _Days | None:
    from dateutil.parser import parse  # Several times the cost of this module's own import.

    year = _year(p, today)
    if p.kind == "date":
        words = pattern(rf"\b{YEAR}").sub("", p.words)
        days = pattern(r"\d+").findall(words) or [_number(words)]
        typed = [f"{day} {_word(p, MONTH)}" for day in days]
    else:
        a, b, *rest = map(int, pattern(r"\d+").findall(p.words)[:3])
        if p.has(r"^\d{4}"):
            return _whole("day", date(a, b, rest[0]))
        if a != b and max(a, b) <= 12:
            return None  # Day first or month first: there is no telling.
        typed = [f"{min(a, b)}/{max(a, b)}"]
        if rest:
            short = p.has(r"/\d\d$")
            year = today.year + 20 - (today.year + 20 - rest[0]) % 100 if short else rest[0]
    # A leap year lets 29 February parse, and naming it stops a day such as 32 from being read as the year.
    first, last = (parse(f"{day} 2000").date() for day in (typed[0], typed[-1]))
    if first > last:
        return None
    if year is not None:
        return first.replace(year=year), last.replace(year=year)
    options = []
    for year in range(today.year - 4, today.year + 5):
        with suppress(ValueError):
            options.append((first.replace(year=year), last.replace(year=year)))
    return _closest(p, options, today, past)


def _absolute(p: Phrase, typed: str, period: Period) -> str:
    first, last = period.first, period.last
    length = (last - first).days + 1
    if p.kind == "year" or (p.kind == "date" and length > 1 and p.has(YEAR)):
        return typed
    if p.kind == "date" and length > 1:
        return f"{pattern('(?i),? (?:of )?[a-z]+ year$').sub('', typed)} {first.year}"
    if p.kind == "edge":
        ends = {"week": f"the week of {spoken(_whole('week', last)[0]).partition(' ')[2]}", "month": _month_of(last)}
        return f"the end of {ends.get(_unit(p), last.year)}"
    if p.kind == "feast":
        return f"{typed} ({spoken(first)})"
    preposition = "on" if length <= 2 else "in"
    if p.kind == "season":
        words = f"the {_word(p, SEASON)} of {first.year}"
    elif length == 1:
        part = "night" if p.has("nite|night$") and p.kind != "offset" else _word(p, "morning|afternoon|evening")
        words = f"the {part} of {spoken(first)}" if part else spoken(first)
    elif length <= 7:
        words = f"the {'weekend' if length == 2 else 'week'} of {first.day} {_month_of(first)}"
    else:
        words = _month_of(first) if length <= 31 else str(first.year)
    if p.kind == "offset" and p.has("about|around|roughly|almost|nearly"):
        preposition = "around"
    if pattern(r"(?i)[oi]n ").match(typed) and p.kind != "offset":
        return f"{preposition} {words}"
    subject = not p.before.strip() and p.precedes(r" (?:is|was|will be|has been|marks|works|suits)\b")
    led = p.follows(rf"{_PREPOSITION}|\b{preposition} $|\bbetween\b.{{1,30}} and $|(?<!came\s)\bthrough $")
    if subject or led or (p.kind == "month" and p.follows(r"\b(?:early|late|mid)[\s-]$") and not p.has(" ")):
        return words
    return f"{preposition} {words}"
