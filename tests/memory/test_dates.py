from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_assistant.memory.dates import as_meant, periods, redated, spoken, with_dates
from edge_assistant.memory.recurrence import occurrences
from edge_assistant.storage.records import Period

AT = datetime(2026, 5, 12, 10, tzinfo=UTC)  # A Tuesday.


def rows(table: str) -> list[list[str]]:
    return [line.split(" | ") for line in table.strip().splitlines()]


SPANS = """
I fly tmrw. | tmrw | 2026-05-13 | 2026-05-13
We met LAST  WEEK | LAST  WEEK | 2026-05-04 | 2026-05-10
I'm away this weekend | this weekend | 2026-05-16 | 2026-05-17
I moved in March | in March | 2026-03-01 | 2026-03-31
I graduated in 2019. | in 2019 | 2019-01-01 | 2019-12-31
I graduated last summer. | last summer | 2025-06-01 | 2026-02-28
We're in Crete 5-19 July | 5-19 July | 2026-07-05 | 2026-07-19
İİ it's on the 31st | on the 31st | 2026-05-31 | 2026-05-31
It is on 29 February | on 29 February | 2028-02-29 | 2028-02-29
I was born 25/12/88 | 25/12/88 | 1988-12-25 | 1988-12-25
I sold it 3 months back. | 3 months back | 2026-02-01 | 2026-02-28
We met at Christmas. | at Christmas | 2025-12-25 | 2025-12-25
I'm going home for Easter | Easter | 2027-03-28 | 2027-03-28
The party is on New Year's Eve | on New Year's Eve | 2026-12-31 | 2026-12-31
It's due at the end of the month | the end of the month | 2026-05-26 | 2026-05-31
It ends 9999-12-31 | 9999-12-31 | 9999-12-31 | 9999-12-31
"""
REWRITES = """
My scan is this Friday. | My scan is on Friday 15 May 2026.
My scan is next Friday. | My scan is on Friday 22 May 2026.
My scan was on Friday. | My scan was on Friday 8 May 2026.
My scan is on Tuesday. | My scan is on Tuesday 19 May 2026.
I booked it for Friday. | I booked it for Friday 15 May 2026.
It's a week on Friday. | It's on Friday 22 May 2026.
It's Thursday next week. | It's on Thursday 21 May 2026.
It's next sat. | It's on Saturday 23 May 2026.
I moved two years ago. | I moved in 2024.
I moved twenty-one years ago. | I moved in 2005.
I moved about 3 months ago. | I moved around February 2026.
I moved a fortnight ago. | I moved in the week of 27 April 2026.
I moved a couple of days ago. | I moved on Sunday 10 May 2026.
I moved last week. | I moved in the week of 4 May 2026.
I moved last May. | I moved in May 2025.
I moved last summer. | I moved in the summer of 2025.
I moved in March 2023. | I moved in March 2023.
I move in early March. | I move in early March 2027.
I move in March next year. | I move in March 2027.
I move in 3 days. | I move on Friday 15 May 2026.
I move at the end of next month. | I move at the end of June 2026.
I move the day after tomorrow. | I move on Thursday 14 May 2026.
I've been ill since yesterday. | I've been ill since Monday 11 May 2026.
I fell last night. | I fell on the night of Monday 11 May 2026.
I fly tomorrow morning. | I fly on the morning of Wednesday 13 May 2026.
I got engaged at the weekend. | I got engaged on the weekend of 9 May 2026.
Tomorrow is my exam. | Wednesday 13 May 2026 is my exam.
Tomorrow I fly. | On Wednesday 13 May 2026 I fly.
On Friday I fly. | On Friday 15 May 2026 I fly.
I fly on the 14th. | I fly on Thursday 14 May 2026.
I flew on the 14th. | I flew on Tuesday 14 April 2026.
I flew May 9th. | I flew on Saturday 9 May 2026.
I fly on the 9th of May. | I fly on Sunday 9 May 2027.
I fly on the twenty-first of June. | I fly on Sunday 21 June 2026.
I flew on Sept 9, 2023. | I flew on Saturday 9 September 2023.
I fly on 6/25/2026. | I fly on Thursday 25 June 2026.
I'm off 5-19 July next year. | I'm off 5-19 July 2027.
My birthday party is on 9 June. | My birthday party is on Tuesday 9 June 2026.
I'm off from 3 May to 20 May. | I'm off from Monday 3 May 2027 to Thursday 20 May 2027.
I came 3 years ago today. | I came on Friday 12 May 2023.
It has to be paid by the 14th. | It has to be paid by Thursday 14 May 2026.
It came through yesterday. | It came through on Monday 11 May 2026.
Black Friday stock comes Friday. | Black Friday stock comes on Friday 15 May 2026.
I leave on 13 July, back on the 17th. | I leave on Monday 13 July 2026, back on Friday 17 July 2026.
I leave 20 July, back on the 10th. | I leave on Monday 20 July 2026, back on Monday 10 August 2026.
I moved in March. It's on the 17th. | I moved in March 2026. It's on Sunday 17 May 2026.
I quit at the end of the year. | I quit at the end of 2026.
I left on Monday. I return on Monday. | I left on Monday 11 May 2026. I return on Monday 18 May 2026.
"""
NOT_DATES = """
My sister May is a vet. | I may go. | This may help. | Those 2 may differ. | We march on. | I gave it to April.
June and August are my cats. | I gave April 20 dollars. | I sat in the sun. | I last sat on a horse. | Put on sun cream.
I hate Black Friday. | Tuesday's class was fun. | I swim every Tuesday. | I swim on Mondays. | I work Monday to Friday.
It meets on Tuesday evenings. | My birthday is 9 May. | 9 May is our anniversary. | Kids today are rude.
I hike at the weekend. | I live on the 14th floor. | Rent is due on the 1st of every month. | It is on 31 February.
It is on 03/04/2026. | It is on 0000-01-01. | I built it in two weeks. | I haven't slept in 3 days. | I'm on call 24/7.
Say it in 2000 words. | I drive a 2014 Mazda. | It was 1.5 years ago. | It was two or three years ago. | I love summer.
It's my last week at work. | I qualify next spring. | My cat is called Wednesday. | I use monday.com. | 9999 years ago
I live in 2010 Maple Avenue. | I had a week back at work. | I sell Christmas trees. | I love Easter.
It is on 32 May. | It is on Friday the 13th.
"""


@pytest.mark.parametrize(("text", "phrase", "first", "last"), rows(SPANS))
def test_periods(text: str, phrase: str, first: str, last: str) -> None:
    assert periods(text, AT) == [Period(phrase, date.fromisoformat(first), date.fromisoformat(last))]


@pytest.mark.parametrize(("text", "expected"), rows(REWRITES))
def test_with_dates(text: str, expected: str) -> None:
    assert with_dates(text, periods(text, AT)) == expected


@pytest.mark.parametrize("text", [text for row in rows(NOT_DATES) for text in row])
def test_not_a_period(text: str) -> None:
    assert periods(text, AT) == []


def test_past_settles_only_an_open_direction() -> None:
    assert periods("it is on Friday", AT, past=True)[0].first == date(2026, 5, 8)
    assert periods("it was on Friday", AT, past=False)[0].first == date(2026, 5, 15)
    assert periods("last Friday", AT, past=False)[0].first == date(2026, 5, 8)


def test_today_is_the_users_own() -> None:
    late = datetime(2026, 5, 15, 23, 30, tzinfo=timezone(timedelta(hours=-8)))
    assert spoken(periods("today", late)[0].first) == "Friday 15 May 2026"


def test_a_phrase_keeps_the_days_that_it_meant() -> None:
    earlier = periods("It is on Friday", AT - timedelta(weeks=2))
    assert as_meant(periods("My scan is Friday", AT), earlier) == [Period("Friday", date(2026, 5, 1), date(2026, 5, 1))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("My scan is on 3 July in Ayr.", "It moved to the 9th", "My scan is on the 9th in Ayr."),
        ("My scan is on 3 July in Ayr.", "It is next week", "My scan is next week in Ayr."),
        ("It is booked for 3 July.", "It is on Friday", "It is booked for Friday."),
    ],
)
def test_redated(old: str, new: str, expected: str) -> None:
    assert redated(old, periods(old, AT)[0], periods(new, AT)[0]) == expected


RECURRING = """
My birthday is 9 May. | 2027-05-09
Ada was born on June 3rd, 1990. | 2026-06-03
Our anniversary is tomorrow. | 2026-05-13
Her birthday is 29 February. | 2027-02-28
I swim every Tuesday. | 2026-05-12
I have choir on Mondays and Thursdays. | 2026-05-14
I teach every Monday, Wednesday and Friday. | 2026-05-13
It meets on Friday evenings. | 2026-05-15
Book club is the first Thursday of every month. | 2026-06-04
Rent is due on the 1st of every month. | 2026-06-01
"""


@pytest.mark.parametrize(("text", "expected"), rows(RECURRING))
def test_next_occurrence(text: str, expected: str) -> None:
    assert occurrences(text, periods(text, AT), AT.date(), date(2027, 6, 1))[0] == date.fromisoformat(expected)


@pytest.mark.parametrize(
    "text",
    ["My scan is on Friday.", "My birthday party is on 9 June.", "I go every other Monday.", "I was born in May."],
)
def test_does_not_recur(text: str) -> None:
    assert occurrences(text, periods(text, AT), date(2026, 1, 1), date(2028, 1, 1)) == []


def test_long_text() -> None:
    assert len(periods(" " * 100_000 + "1" * 100_000 + " yesterday", AT)) == 1


WORDS = sorted(set((SPANS + REWRITES + NOT_DATES).split()))
PHRASES = [period.phrase for text, _ in rows(REWRITES) for period in periods(text, AT)]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(WORDS) | st.sampled_from(PHRASES) | st.text(max_size=3), max_size=8).map(" ".join),
    st.datetimes(timezones=st.just(UTC)) | st.sampled_from([AT.replace(1, 1, 1), AT.replace(9999, 12, 31)]),
    st.none() | st.booleans(),
)
def test_any_text_on_any_day(text: str, at: datetime, past: bool | None) -> None:
    found = periods(text, at, past=past)
    assert all(period.phrase in text and period.first <= period.last for period in found)
    assert with_dates(text, found) == text or found
