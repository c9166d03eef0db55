from datetime import UTC, date, datetime

import pytest

from edge_assistant.recall.days import asked_period, day_of, span, start_of
from edge_assistant.recall.evidence import Row

AT = datetime(2026, 9, 16, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("last", "question", "expected"),
    [
        (date(2026, 1, 2), "how long", "1 day"),
        (date(2026, 1, 24), "how long", "3 weeks and 2 days (23 days)"),
        (date(2026, 5, 11), "how long", "4 months and 10 days (130 days)"),
        (date(2026, 5, 29), "how long", "nearly 5 months (148 days)"),
        (date(2026, 5, 11), "how many days", "130 days"),
        (date(2026, 4, 9), "How many weeks", "14 weeks (98 days)"),
        (date(2029, 3, 1), "how long", "3 years and 2 months"),
    ],
)
def test_span(last, question, expected):
    assert span(date(2026, 1, 1), last, question) == span(last, date(2026, 1, 1), question) == expected


def test_a_vague_day_gives_a_vague_span():
    day = day_of(Row("I sold the boat three months ago.", AT))
    assert (str(day), span(day.likeliest, AT.date(), "", exact=day.exact)) == ("June 2026", "about 3 months")


def test_the_date_nearest_to_the_subject():
    row = Row("I ordered the sofa on 2 August and after a long wait it was delivered on 9 September.", AT)
    assert day_of(row, "ordered").first == date(2026, 8, 2)
    assert day_of(row, "when it was delivered").first == date(2026, 9, 9)
    assert not day_of(Row("The sofa is green.", AT)).stated


def test_a_length_counts_back_only_if_it_still_goes_on():
    assert start_of(Row("I've been fencing for two years.", AT), "fencing").likeliest == date(2024, 9, 16)
    assert start_of(Row("Went to Crete for two weeks.", AT), "Crete").likeliest == AT.date()


@pytest.mark.parametrize(
    ("question", "past", "first", "last"),
    [
        ("what did I spend in March", True, date(2026, 3, 1), date(2026, 3, 31)),
        ("runs in the past two weeks", True, date(2026, 9, 2), date(2026, 9, 16)),
        ("runs in the past month", True, date(2026, 8, 17), date(2026, 9, 16)),
        ("runs last month", True, date(2026, 8, 1), date(2026, 8, 31)),
        ("runs since July", True, date(2026, 7, 1), date(2026, 9, 16)),
        ("anything in the next 3 days", False, date(2026, 9, 16), date(2026, 9, 19)),
        ("anything next week", False, date(2026, 9, 21), date(2026, 9, 27)),
    ],
)
def test_asked_period(question, past, first, last):
    period = asked_period(question, AT, past=past)
    assert (period.first, period.last) == (first, last)


def test_no_period():
    assert asked_period("how many runs have I done", AT) is None
