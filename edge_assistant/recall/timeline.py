"""Questions of time: when, how long since or between, which came first, someone's age, and what filled a period."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from edge_assistant.memory.amounts import amount_at
from edge_assistant.memory.dates import periods, spoken
from edge_assistant.memory.recurrence import anniversary_asked, next_yearly
from edge_assistant.recall import wording
from edge_assistant.recall.days import UNIT_DAYS, Day, asked_period, before, day_of, span, start_of
from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder, Found, distinct
from edge_assistant.recall.intent import Intent
from edge_assistant.recall.lookup import FACTS_READ, MESSAGES_READ, look_up
from edge_assistant.recall.tally import COUNTS, MAY_COUNT, judge

_MESSAGES = 14
_BESIDE = 25  # Characters
_AS_GOOD = 0.15  # A row this close to the best is preferred if it names its day.
_DOUBTED = 0.3  # The best row for one event needs less proof than one of a list does.
_STATES_AGE = 0.5
_DURING_READ, _DURING_SHOWN = 200, 10
_OLDEST = 120


class Event(NamedTuple):
    found: Found
    day: Day


def _events(finder: Finder, intent: Intent, subject: str) -> list[Event]:
    """What may be the event that a phrase names, likeliest first."""
    judged = judge(finder, finder.query(subject, intent.at), first_page=_MESSAGES, most=_MESSAGES)
    events = [Event(entry.found, start_of(entry.row, subject)) for entry in judged.entries if _held(entry.found)]
    best = events[0].found.score if events else 0.0
    rivals = [event for event in events if event.found.score > max(best - _AS_GOOD, COUNTS)]
    chosen = sorted(rivals, key=lambda event: (event.day.stated, event.found.row.said_at), reverse=True)[:1]
    return [*chosen, *(event for event in events if event not in chosen)]


def _held(one: Found) -> bool:
    """A state that ended did once begin, but a plan that was changed never happened."""
    return not any(fact.replaced_by and fact.marks.kind != "state" for fact in one.facts)


def when(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    events = [event for event in _events(finder, intent, intent.question)[:1] if event.found.score > COUNTS]
    dated = [replace(one, row=replace(one.row, answer=_dated(day))) for one, day in events if not one.row.outdated]
    return look_up(finder, intent, said, [replace(one, score=min(one.score, COUNTS)) for one in dated])


def _dated(day: Day) -> str:
    return str(day) if day.stated else f"you told me on {day}"


def since(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    events = _events(finder, intent, intent.question)
    if not events or events[0].found.score < MAY_COUNT or intent.follows:
        return _unsure(finder, intent, said, events[:1])
    (found, day), today = events[0], intent.at.date()
    if not day.stated and (coming := next_yearly(found.row.text, today)):
        day = Day(coming, coming, coming)
    length = span(day.likeliest, today, intent.text, exact=day.exact)
    link = "until" if day.likeliest > today else "since"
    sentence = f"That is today, {day}" if day.likeliest == today else f"{_capital(length)}, {link} {day}"
    if day.stated and day.exact and day.first < today and (coming := anniversary_asked(intent.text, day.first, today)):
        sentence += f". The next one is on {spoken(coming)}, in {span(today, coming, '')}"
    return _worked_out(length, sentence, [Event(found, day)])


def between(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    pair = _pair(finder, intent)
    if len(pair) < 2 or (pair[0].day == pair[1].day and not pair[0].day.stated):
        return _unsure(finder, intent, said, pair)
    first, last = sorted(event.day for event in pair)
    length = span(first.likeliest, last.likeliest, intent.text, exact=first.exact and last.exact)
    return _worked_out(length, f"{_capital(length)}, from {first} to {last}", pair)


def order(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    pair = _pair(finder, intent)
    if len(pair) < 2 or pair[0].day.likeliest == pair[1].day.likeliest:
        return _unsure(finder, intent, said, pair)
    (earlier, first), (later, last) = sorted(zip(intent.subjects, pair, strict=True), key=lambda p: p[1].day.likeliest)
    sentence = f"“{_capital(earlier)}” came first ({first.day}), and “{later}” after it ({last.day})"
    return _worked_out(earlier, sentence, [first, last])


def _pair(finder: Finder, intent: Intent) -> list[Event]:
    """The two events, in the question's order, as far as they are found. Each must be another telling."""
    if len(intent.subjects) != 2:
        return []
    firsts, seconds = (_events(finder, intent, _in_context(subject, intent))[:3] for subject in intent.subjects)
    pairs = [(a, b) for a in firsts for b in seconds if a.day != b.day or a.found.source != b.found.source]
    likely = [pair for pair in pairs if min(event.found.score for event in pair) > MAY_COUNT / 2]
    if likely:
        return list(max(likely, key=lambda pair: round(pair[0].found.score * pair[1].found.score / _AS_GOOD)))
    return [event for event in (*firsts[:1], *seconds[:1]) if event.found.score > MAY_COUNT][:1]


def _in_context(subject: str, intent: Intent) -> str:
    """One word, such as "acceptance", says too little without the other event."""
    return subject if len(subject.split()) > 1 else f"{subject} after {' '.join(set(intent.subjects) - {subject})}"


def _worked_out(answer: str, sentence: str, events: Sequence[Event]) -> Evidence:
    rows = tuple(event.found.row for event in events)
    remarks = [f"{sentence}."]
    if not all(event.day.stated for event in events):
        remarks.append("Where you gave no date, I count from the day you told me.")
    if doubted := [event.found.row for event in events if event.found.score <= _DOUBTED]:
        remarks.append(f"I am not sure that you mean {wording.listed(list(map(wording.quoted, doubted)))}")
    return Evidence(rows, answer=answer, reply=" ".join(remarks))


def _unsure(finder: Finder, intent: Intent, said: Sequence[str], events: Sequence[Event]) -> Evidence:
    """The length may have been stated outright, as in "my commute takes an hour"."""
    return look_up(
        finder, intent, said, [replace(event.found, score=min(event.found.score, MAY_COUNT)) for event in events]
    )


def age(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    if intent.follows:  # The reader would answer the earlier question again.
        return look_up(finder, intent, said)
    today = intent.at.date()
    whom = next(iter(intent.subjects), "")
    birth = "When was I born?" if whom.lower() in ("i", "me") else f"When was {whom} born?"
    found = finder.near(finder.query(intent.question, intent.at), facts=FACTS_READ, messages=MESSAGES_READ)
    told = [(one, _aged(one.row, today)) for one in finder.answering(intent.question, found)[:2]]
    told += [(one, _born(one.row, today)) for one in finder.answering(birth, found)[:2]] if whom else []
    usable = [(one.score, one.row, words) for one, words in told if words and one.score > _STATES_AGE]
    current = [choice for choice in usable if not choice[1].outdated]
    if not current:
        return look_up(finder, intent, said)
    _, row, words = max(current, key=lambda choice: choice[0])
    reply = f"{_capital(words)}, going by what you told me on {spoken(row.said_at.date())}: {wording.quoted(row)}"
    return Evidence((row,), answer=words, reply=reply)


def _aged(row: Row, today: date) -> str | None:
    """An age as it was stated, brought up to today."""
    stated, told = amount_at(row.text, row.answer or ""), day_of(row)
    if stated is None or stated.is_money or stated.value > _OLDEST:
        return None
    if stated.unit in ("days", "weeks", "months"):
        return _age_since(before(told.likeliest, stated), today)
    if told.likeliest > today and not _is_beside_a_date(row):
        told = told._replace(likeliest=min(row.said_at.date(), today))
    if told.likeliest > today:  # "She turns five in May."
        return f"{int(stated.value) - 1}, turning {int(stated.value)} ({told})"
    passed = relativedelta(today, told.likeliest)
    years = int(stated.value) + passed.years
    was_just_told = not passed.years and today < row.said_at.date() + relativedelta(months=1)
    return (
        str(years)
        if not passed.months or was_just_told
        else f"{years}, or {years + 1} if there has been a birthday since"
    )


def _is_beside_a_date(row: Row) -> bool:
    text = row.text.casefold()
    place = text.find((row.answer or "").casefold())
    return any(abs(text.find(period.phrase.casefold()) - place) <= _BESIDE for period in row.dates)


def _born(row: Row, today: date) -> str | None:
    named = periods(f"in {row.answer}", row.said_at, past=True) or periods(row.answer or "", row.said_at, past=True)
    if not named or named[0].first > today or str(named[0].first.year) not in row.dated_text:
        return None
    oldest, youngest = (_age_since(day, today) for day in (named[0].first, min(named[0].last, today)))
    return oldest if oldest == youngest else f"{youngest} or {oldest}"


def _age_since(birth: date, today: date) -> str:
    if (today - birth).days < 2 * UNIT_DAYS["years"]:
        passed = relativedelta(today, birth)
        months = passed.years * 12 + passed.months
        return f"{months} months" if months > 1 else span(birth, today, "")
    return str(relativedelta(today, birth).years)


def during(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    period = asked_period(intent.text, intent.at)
    if period is None:
        return look_up(finder, intent, said)
    query = replace(finder.query(intent.text, intent.at), dates=[period])
    start, end = query.spans()[0]
    lookups = finder.lookups
    facts = [
        *lookups.said_between(start, end, _DURING_READ),
        *lookups.dated_within(period.first, period.last, _DURING_READ),
    ]
    found = [Found(Row.of_fact(fact)) for fact in facts if fact.marks.kind == "event" or fact.dates]
    for message in finder.store.chats.said_between(start, end, 2 * _DURING_SHOWN):
        pieces = finder.of_message(message, query)[:1] if message.id not in {f.message_id for f in facts} else []
        found += [one for one in pieces if not one.row.outdated and finder.tells(one)]
    found += [Found(Row.of_fact(fact)) for fact in facts if fact.marks.kind == "state"]
    within = [one.row for one in distinct(found) if period.first <= day_of(one.row).likeliest <= period.last]
    rows = sorted(within[:_DURING_SHOWN], key=lambda row: day_of(row).likeliest)
    if not rows:
        return Evidence(reply=f"You haven't told me of anything {period.phrase}.")
    lines = [f"{wording.short(day_of(row))}: {wording.quoted(row)}" for row in rows]
    rest = (
        f"\n\nThere are {len(within) - len(rows)} more. Ask about a shorter period." if len(within) > len(rows) else ""
    )
    reply = wording.bulleted(f"This is what you told me of that time ({period.phrase}):", lines) + rest
    return Evidence(tuple(rows), answer="; ".join(lines), reply=reply)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
