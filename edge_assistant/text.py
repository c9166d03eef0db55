"""Limits on text, and making it safe to show."""

import re
from datetime import datetime

from edge_assistant.errors import InputError

MAX_MESSAGE = 200_000  # Characters

# Controls (so escape sequences too) and the marks that reorder text. Newlines and tabs stay.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STOP_WORDS = """
    a about after again all also am an and any are as at be been being but by can could d did do does doing for from had
    has have having he her here hers him his how i if in into is it its just ll m me mine my myself of on or our ours
    please re s she should so some t than that the their them then there these they this those to too us ve was we were
    what when where which who whom whose why will with would you your yours 's 'm 're 've 'll 'd
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def printable(text: str) -> str:
    """The text with anything that a terminal would obey replaced by a visible mark."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def whole_characters(text: str) -> str:
    """The text with lone surrogates, which cannot be stored or tokenized, replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def checked(text: str, what: str = "message") -> str:
    if len(text) > MAX_MESSAGE:
        raise InputError(f"The {what} is longer than the limit of {MAX_MESSAGE:,} characters. Send it in parts.")
    if not text.strip():
        raise InputError(f"The {what} is empty.")
    return whole_characters(text)


def moment(at: datetime | None = None) -> datetime:
    """`at`, or by default now."""
    if at is not None and at.utcoffset() is None:
        raise InputError("`at` needs a time zone. Pass, for example, at.astimezone().")
    return at or datetime.now().astimezone()


def content_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold())) - STOP_WORDS
