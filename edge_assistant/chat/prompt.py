"""The words that the generator reads. Each costs about 10 ms before the first token, so they are few."""

from collections.abc import Sequence
from datetime import date

from edge_assistant.memory.dates import spoken
from edge_assistant.memory.recall import Recalled

_SYSTEM = (
    "You are Edge Assistant, a helpful offline assistant who remembers the user. Reply briefly and call the user "
    '"you". Never invent details about them. You cannot browse, send messages or set reminders.'
)
NEVER_TOLD = "You haven't told me that, so I don't know."


def system_text(instructions: str) -> str:
    return f"{_SYSTEM} {instructions}".strip()


def date_text(today: date, last_chat: date | None = None) -> str:
    days = last_chat and (today - last_chat).days
    gap = (
        ""
        if not days or days < 0
        else " You last talked yesterday."
        if days == 1
        else f" You last talked {days} days ago."
    )
    return f" Today is {spoken(today)}.{gap}"


def notes_text(memories: Sequence[Recalled]) -> str:
    """Memories come before the user's words, in the user's voice."""
    return f"I told you earlier: {' '.join(memory.text for memory in memories)}\n\n" if memories else ""


def standing_text(memories: Sequence[Recalled]) -> str:
    return f'\nThe user has said: "{" ".join(memory.text for memory in memories)}"' if memories else ""
