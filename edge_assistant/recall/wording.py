"""Evidence in words, for the generator and for the user."""

from edge_assistant.memory.dates import spoken, with_dates
from edge_assistant.recall.evidence import Evidence, Row

NEVER_TOLD = "You haven't told me that, so I don't know."


def stated(row: Row) -> str:
    """A memory with its dates made absolute."""
    return with_dates(row.text, row.fact.dates) if row.fact else row.text


def notes(evidence: Evidence) -> str:
    """What the generator reads before the user's message."""
    rows = sorted(evidence.memories, key=lambda row: row.said_at)
    lines = [f'- {spoken(row.said_at.date())}: "{stated(row)}"' for row in rows]
    return "\n".join(["The user said earlier:", *lines]) if lines else ""


def lead(evidence: Evidence) -> str:
    """What code puts before the generator's words."""
    return "".join(f"Keep in mind that you told me: “{row.text}”\n\n" for row in evidence.heed)
