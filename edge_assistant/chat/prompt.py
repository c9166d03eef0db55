"""The words that the generator reads, as a pure function of the chat and the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from edge_assistant.memory.dates import spoken
from edge_assistant.recall import wording
from edge_assistant.recall.evidence import Evidence, Row, Standing
from edge_assistant.recall.intent import Intent

# Setup reads these once and keeps their cache, so their length costs no waiting.
FIXED = """You are Edge Assistant, an offline assistant on the user's laptop. You remember what the user tells you."""


@dataclass(frozen=True)
class Exchange:
    said: str
    reply: str = ""  # As the generator wrote it. In the last exchange, the words that it is to continue.
    notes: str = ""  # What it read before the user's words.
    hint: str = ""  # What it read after them.


@dataclass(frozen=True)
class Prompt:
    """It grows only at its end from turn to turn, so that the KV cache stays valid."""

    system: str  # What follows the fixed instructions.
    earlier: tuple[Exchange, ...]
    now: Exchange
    erasures: int = 0  # The store's count. A cache from before an erasure must not be used.


def system_text(today: date, standing: Standing, instructions: str) -> str:
    parts = [
        f"Today is {spoken(today)}.",
        _quoted("The user has said of their own life:", [*standing.profile, *standing.pinned]),
        _quoted("Always follow these wishes of the user's:", standing.wishes),
        instructions,
    ]
    return "".join(f"\n{part}" for part in parts if part)


def _quoted(heading: str, rows: Sequence[Row]) -> str:
    texts = dict.fromkeys(map(wording.stated, rows))
    return f'{heading} "{" ".join(texts)}"' if texts else ""


def exchange_for(intent: Intent, evidence: Evidence) -> Exchange:
    notes = wording.notes(evidence)
    return Exchange(intent.text, notes=f"[{notes}]\n" if notes else "")
