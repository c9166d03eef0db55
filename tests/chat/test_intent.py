import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.chat.intent import forget_subject


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Forget that I live in Leeds.", "I live in Leeds"),
        ("please forget my address", "my address"),
        ("Could you forget where I work, please?", "where I work"),
        ("Actually, forget what I told you about Sam. Thanks!", "Sam"),
        ("I’d like you to forget about my diagnosis", "my diagnosis"),
        ("Forget everything you know about me", "me"),
        ("Delete my phone number from your memory", "my phone number"),
        ("forget I have a cat", "I have a cat"),
        ("Forget that.", ""),
        ("Oops, forget what I just said", ""),
    ],
)
def test_requests(message, subject):
    assert forget_subject(message) == subject


@pytest.mark.parametrize(
    "message",
    [
        "Don't forget that I live in Leeds.",
        "Never forget my birthday",
        "Forget it.",
        "forget about it",
        "Forget that, let's talk about trains",
        "I always forget my keys.",
        "Did you forget my name?",
        "Forget my last question",
        "Forget I asked",
        "Forget-me-nots are my favourite flower",
        "How do I make git forget my password?",
        "Delete my duplicate rows with SQL",
        "Delete that line",
    ],
)
def test_talk(message):
    assert forget_subject(message) is None


@given(st.text())
def test_a_negated_request_is_never_one(text):
    assert forget_subject(f"Don't forget {text}") is None
