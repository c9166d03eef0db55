import json
from datetime import date, datetime, timedelta

import pytest

from edge_assistant.errors import InputError


def test_plans_birthdays_and_weekly_events(memory, now):
    said = now - timedelta(days=30)
    for text in ("I have an eye test on 21 September.", "Ravi's birthday is on 18 September."):
        memory.add(text, said)
    for text in ("I have fencing every Thursday.", "I fly to Oslo on 2 November.", "I saw Ravi on 3 August."):
        memory.add(text, said)
    assert [due.date for due in memory.agenda(7, now)] == [date(2026, 9, day) for day in (17, 18, 21)]


def test_a_moved_plan_is_due_once(memory, tell, now):
    tell("09-01 My eye test is on 21 September.", "09-08 My eye test has been moved to 25 September.")
    assert [due.date for due in memory.agenda(14, now)] == [date(2026, 9, 25)]


def test_two_plans_in_one_sentence_are_two_entries(memory, tell, now):
    tell("09-01 my eye test is on 21 September at 10:40, and the van's service is on 28 September")
    assert ["van" in due.text for due in memory.agenda(14, now)] == [False, True]


def test_a_pasted_confirmation_is_found(tell, gather):
    tell('08-20 What does this mean?\n\n"Your MOT is booked for 22 September at 9am. Bring the V5C."')
    assert "MOT" in gather("What have I got on next week?").reply
    assert gather("Do I have anything on tomorrow?").reply.startswith("You haven't told me of anything tomorrow.")


def test_bad_days(memory):
    with pytest.raises(InputError, match="days"):
        memory.agenda(-1)


def test_command(memory, run):
    day = datetime.now().astimezone().date() + timedelta(days=20)
    memory.add(f"I have an eye test on {day.isoformat()}.")
    assert json.loads(run("agenda", "--json").stdout) == []
    [item] = json.loads(run("agenda", "--days", 30, "--json").stdout)
    assert (item["date"], "eye test" in item["text"]) == (day.isoformat(), True)
