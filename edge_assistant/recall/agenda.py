"""What is coming up: dated plans, birthdays and weekly events, from facts and from sentences that made none."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta

from edge_assistant.memory.date_phrases import DAYS, MONTHS
from edge_assistant.memory.recurrence import occurrences
from edge_assistant.memory.search import redacted
from edge_assistant.recall import wording
from edge_assistant.recall.days import asked_period
from edge_assistant.recall.evidence import Due, Evidence, Row
from edge_assistant.recall.finder import Finder
from edge_assistant.recall.intent import Intent
from edge_assistant.recall.pieces import sentences_of
from edge_assistant.storage.records import Message, Period
from edge_assistant.text import content_words

DAYS_AHEAD = 14
_FACTS, _MESSAGES = 500, 150
_RECENT, _LONG_AGO = timedelta(days=45), timedelta(days=400)  # How far back "on the 20th" and "in May" are looked for.
_LONGEST_PLAN = 31  # Days. "Next year" is no appointment.
_LOOKS_ON = timedelta(days=90)
_SHOWN = 12
_ERRAND = 0.95  # A confirmation of a booking reads somewhat like a request to make one.
_CHANGES = 0.85  # A missed appointment costs more than one that was moved.
# The words of the formats that `occurrences` reads, by which the index finds such facts.
_RECURRING = ["birthday", "bday", "anniversary", "born", "every", "each", "month", *DAYS]


def due_between(finder: Finder, first: date, last: date, at: datetime, *, facts_only: bool = False) -> list[Due]:
    """In order of date. With `facts_only`, no model runs."""
    lookups = finder.lookups
    facts = dict.fromkeys([*lookups.dated_within(first, last, _FACTS), *lookups.holding_any(_RECURRING, _FACTS)])
    items = [due for fact in facts for due in _due(Row.of_fact(fact), fact.marks.kind, first, last)]
    if not facts_only:
        items += _from_sentences(finder, first, last, at)
    kept: list[Due] = []
    for due in sorted(items, key=lambda due: (due.date, -len(content_words(due.row.text)))):
        if not any(other.date == due.date and _is_same(other.row, due.row) for other in kept):
            kept.append(due)
    return kept


def _is_same(fuller: Row, other: Row) -> bool:
    """Of two rows for one day, whether the second adds little."""
    words = content_words(other.text) - content_words(" ".join(one.phrase for one in other.dates))
    shared = len(words & content_words(fuller.text))
    return shared >= (0.5 if fuller.message_id == other.message_id else 0.8) * len(words)


def _due(row: Row, kind: str | None, first: date, last: date) -> list[Due]:
    if recurring := occurrences(row.text, row.dates, first, last):
        return [Due(day, row) for day in recurring]
    said = row.said_at.date()
    ahead = [one for one in row.dates if one.first > said or (kind == "plan" and one.last >= said)]
    days = [max(one.first, first) for one in ahead if _falls_within(one, first, last)]
    return [Due(day, row) for day in days[:1]]


def _falls_within(period: Period, first: date, last: date) -> bool:
    """A vague date, such as a month, is due only where it begins."""
    length = (period.last - period.first).days
    return length <= _LONGEST_PLAN and period.first <= last and (period.last if length < 27 else period.first) >= first


def _from_sentences(finder: Finder, first: date, last: date, at: datetime) -> Iterator[Due]:
    """Such as a pasted confirmation. No revision has seen these, so each is checked against what was said later."""
    for message in _naming_days(finder, first, last, at):
        for sentence in sentences_of(message, finder.store):
            row = Row(sentence.text.strip('"“”'), message.said_at, message=redacted(message))
            has_plans_apart = sum(bool(fact.dates) for fact in sentence.facts) > 1  # Each fact is an entry of its own.
            due = [] if sentence.outdated or sentence.asks or has_plans_apart else _due(row, "plan", first, last)
            if due and _is_planned(finder, due[0]) and not _was_changed(finder, row, at):
                yield from due


def _naming_days(finder: Finder, first: date, last: date, at: datetime) -> list[Message]:
    months = {MONTHS[(first + timedelta(days)).month - 1] for days in range(min((last - first).days, 366) + 1)}
    names = sorted({spelling for month in months for spelling in (month, month[:3])})
    named = finder.lookups.messages_holding_any(names, (at - _LONG_AGO).timestamp(), _MESSAGES)
    recent = finder.store.chats.said_between((at - _RECENT).timestamp(), at.timestamp(), _MESSAGES)
    rows = map(Row.of_message, dict.fromkeys([*named, *recent]))
    return [row.message for row in rows if row.message and any(_falls_within(one, first, last) for one in row.dates)]


def _is_planned(finder: Finder, due: Due) -> bool:
    """A sentence may name a day only to ask about it: "count the days until 5 May"."""
    route = finder.models.router.route(due.row.text)
    if max(route.flags["maths"], route.asks["agenda"]) > 0.5 or route.flags["action"] > _ERRAND:
        return False
    names_month = any(month[:3] in one.phrase.lower() for one in due.row.dates for month in MONTHS)
    is_ahead = due.date > due.row.said_at.date()
    return (names_month and is_ahead) or finder.models.router.marks([due.row.text])[0].kind == "plan"


def _was_changed(finder: Finder, row: Row, at: datetime) -> bool:
    near = finder.near(finder.query(row.text, at), facts=2, messages=3)
    later = [one.row for one in near if one.row.said_at > row.said_at and finder.tells(one)]
    on_topic = [one for one in later if content_words(one.text) & content_words(row.text)]
    return row in finder.outdated_among([row, *on_topic[:4]], at, _CHANGES)


def coming_up(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    today = intent.at.date()
    period = asked_period(intent.text, intent.at, past=False)
    if period is None or period.last < today:
        period = Period("in the next two weeks", today, today + timedelta(DAYS_AHEAD))
    items = _first_of_each(due_between(finder, max(period.first, today), period.last, intent.at))
    if not items:
        later = due_between(finder, period.last + timedelta(1), period.last + _LOOKS_ON, intent.at)[:1]
        after = "".join(f" The next thing is on {due.line}" for due in later)
        return Evidence(
            tuple(due.row for due in later), reply=f"You haven't told me of anything {period.phrase}.{after}"
        )
    shown = items[:_SHOWN]
    rest = f"\n\nFor {len(items) - _SHOWN} more, see /agenda." if len(items) > _SHOWN else ""
    reply = wording.bulleted(f"This is what is planned {period.phrase}:", [due.line for due in shown]) + rest
    return Evidence(tuple(due.row for due in shown), answer="; ".join(due.line for due in shown), reply=reply)


def _first_of_each(items: Sequence[Due]) -> list[Due]:
    firsts: dict[Row, Due] = {}
    for due in items:
        firsts.setdefault(due.row, due)
    return list(firsts.values())
