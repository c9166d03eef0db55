"""The words that the generator reads. Each costs about 10 ms before the first token, so they are few."""

import re
from collections.abc import Sequence
from datetime import date

from edge_assistant.memory.dates import spoken
from edge_assistant.memory.recall import Recalled

_SYSTEM = (
    "You are Edge Assistant, a friendly AI assistant who remembers what the user tells you. "
    "You cannot set reminders or open links. Answer briefly."
)
_ADVICE = re.compile(r"\?|\b(should|suggest\w*|recommend\w*|ideas?|tips?|advice|what|which|where|how)\b", re.IGNORECASE)
_YOU = {"i": " you", "we": " you", "my": " your", "our": " your"}
NEVER_TOLD = "You haven't told me that, so I don't know."
UNSURE = "(If I have not told you this, say so.)\n"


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
    """Memories come before the user's words, in the user's voice, and in the order in which they were said."""
    ordered = sorted(memories, key=lambda memory: memory.said_at)
    rivals = sum(memory.answer is not None for memory in ordered) > 1 and ordered[0].said_at != ordered[-1].said_at
    texts = [memory.text for memory in ordered]
    if rivals:
        texts[-1] = f"Later: {texts[-1]}"
    return f"{' '.join(texts)}\n" if texts else ""


def reply_opening(memories: Sequence[Recalled], message: str) -> str:
    """The first words of a reply that should rest on memories. Left to itself, a small model often ignores them."""
    if any(memory.answer for memory in memories):
        return "You told me"
    wants_advice = _ADVICE.search(message) and len(message) < 300
    subject = next((re.split(r"\W", memory.text.lower())[0] for memory in memories if memory.fact), None)
    return f"Since{_YOU.get(subject, '')}" if wants_advice and subject is not None else ""


def acknowledgement(message: str, *, private: bool) -> str:
    """The first words of a reply to plain news. Without them the model tends to apologise for lacking live data."""
    asked = re.match(r"(please )?(remember|note|keep in mind|don'?t forget)\b", message, re.IGNORECASE)
    return "I'll remember that" if asked and not private else "Thanks for telling me."


def standing_text(facts: Sequence[str]) -> str:
    return f'\nThe user has said: "{" ".join(facts)}"' if facts else ""
