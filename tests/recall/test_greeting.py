from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from edge_assistant.chat.greeting import is_harmless, opening_line

THEN = datetime(2026, 3, 2, 12, tzinfo=UTC)
DAY = timedelta(days=1)


def told(memory, text):
    message = memory.store.chats.add_message("chat", "user", text, THEN)
    memory.store.facts.add(text, THEN, [], message.id)


@pytest.mark.parametrize("fact", ["We adopted a greyhound named Biscuit.", "I'm planning a trip to Lisbon."])
def test_harmless(fact):
    assert is_harmless(fact)


@pytest.mark.parametrize(
    "fact",
    [
        "My dog has lymphoma.",
        "I had a cat.",
        "I have Parkinson's and play the piano.",
        "I sold my guitar to pay the rent.",
        "I live in Leeds.",
    ],
)
def test_anything_unknown_is_not_harmless(fact):
    assert not is_harmless(fact)


def test_only_after_hours_or_days(memory):
    assert opening_line(memory, THEN) is None
    told(memory, "I started learning the cello.")
    assert opening_line(memory, THEN + DAY) == "Welcome back. Yesterday you told me: “I started learning the cello.”"
    assert opening_line(memory, THEN + timedelta(minutes=20)) is None
    assert opening_line(memory, THEN + 60 * DAY) is None
    memory.settings = replace(memory.settings, greeting=False)
    assert opening_line(memory, THEN + DAY) is None


def test_silent_after_a_hard_chat(memory):
    told(memory, "I have a dog named Rex.")
    memory.store.chats.add_message("chat", "user", "He died this morning.", THEN)
    assert opening_line(memory, THEN + DAY) is None
