from datetime import UTC, datetime

import pytest

from edge_assistant.chat import bans


@pytest.fixture
def given(memory):
    def intent_and_evidence(text):
        intent = memory.recaller.route(text, datetime.now(UTC))
        return intent, memory.recaller.gather(intent)

    return intent_and_evidence


def test_nothing_is_called_safe_beside_an_allergy(memory, given):
    memory.observe("I am allergic to sesame.")
    assert " safe" in bans.words(*given("Give me a quick dinner recipe"))
    assert " safe" not in bans.words(*given("Is it safe to charge a phone overnight?"))


def test_a_letter_is_not_addressed_to_the_user(memory, given):
    memory.observe("My name is Odalys.")
    assert ("Dear", " Odalys") in bans.pairs(*given("Write a note to the milkman"))
    assert ("Dear", " Odalys") not in bans.pairs(*given("Write a note to Oscar"))


def test_news_is_not_answered_with_a_greeting_but_a_greeting_may_be(given):
    assert ("", "Hello") in bans.pairs(*given("My neighbour took in a parcel for me."))
    assert not bans.pairs(*given("hello"))
