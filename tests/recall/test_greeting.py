from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

THEN = datetime(2026, 3, 2, 12, tzinfo=UTC)
DAY = timedelta(days=1)


def test_only_after_hours_or_days(memory):
    assert memory.greeting(THEN) is None
    memory.observe("I started learning the cello.", at=THEN)
    assert memory.greeting(THEN + DAY) == "Welcome back. Yesterday you told me: “I started learning the cello.”"
    assert memory.greeting(THEN + timedelta(minutes=20)) is None
    assert memory.greeting(THEN + 60 * DAY) is None
    memory.settings = replace(memory.settings, greeting=False)
    assert memory.greeting(THEN + DAY) is None


@pytest.mark.parametrize(
    "message",
    ["My dog has lymphoma.", "I have Parkinson's and play the piano.", "I sold my guitar to pay the rent."],
)
def test_nothing_private_is_quoted(memory, message):
    memory.observe(message, at=THEN)
    assert memory.greeting(THEN + DAY) is None


def test_silent_after_a_hard_chat(memory):
    memory.observe("I have a dog named Rex.", at=THEN, chat="one")
    memory.observe("He died this morning.", at=THEN, chat="one")
    assert memory.greeting(THEN + DAY) is None


def test_what_is_due_is_quoted_only_if_harmless(memory):
    memory.add("I have a pottery class on 20 March.", THEN)
    memory.add("I have a colonoscopy on 21 March.", THEN)
    line = memory.greeting(datetime(2026, 3, 20, 8, tzinfo=UTC))
    assert "Today: “I have a pottery class" in line
    assert line.endswith("Tomorrow: 1 thing in /agenda.")
