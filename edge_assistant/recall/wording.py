"""Evidence in words, for the generator and for the user."""

from collections.abc import Sequence
from textwrap import shorten

from edge_assistant.memory.dates import spoken
from edge_assistant.recall.days import Day
from edge_assistant.recall.evidence import Evidence, Purpose, Row

NEVER_TOLD = "You haven't told me that, so I don't know."
_QUOTED = 200  # Characters
_HINTS: dict[Purpose | None, str] = {
    "answer": "Answer in one sentence from what is recalled.",
    "gather": "Answer briefly, from every recalled line that fits the question and no other.",
    "advise": "If something recalled rules an option out or conflicts with this, say so first. Ignore the rest of it.",
    "write": "Write only the text, briefly, with the names and details recalled. Use no [placeholders].",
    None: "",
}
_DOUBTFUL = (
    "What is recalled may not answer this. If it does, answer in one sentence. "
    'If not, never guess: say "You haven\'t told me that."'
)
_NOTHING_FOUND = "If this asks about the user's life and this chat does not tell, say \"You haven't told me that.\""
_HEED = (
    "Say first how the lines to heed affect this, and suggest nothing that goes against them. Never call anything safe."
)


def stated(row: Row) -> str:
    """A memory with its dates made absolute."""
    return row.dated_text


def notes(evidence: Evidence) -> str:
    """What the generator reads before the user's message."""
    rows = sorted(evidence.rows, key=lambda row: row.said_at)
    told = ["The user said earlier:", *map(_line, rows)] if rows else []
    heeded = ["To heed, in the user's words:", *map(_line, evidence.heed)] if evidence.heed else []
    return "\n".join([*told, *heeded])


def _line(row: Row) -> str:
    day = spoken(row.said_at.date()).partition(" ")[2]
    return f'{day}{" (no longer true)" * row.outdated}: "{stated(row)}"'


def hint(evidence: Evidence) -> str:
    """What the generator reads after the user's message."""
    if evidence.heed:
        return _HEED
    if evidence.purpose == "answer" and not evidence.answer:
        return _DOUBTFUL if evidence.rows else _NOTHING_FOUND
    return _HINTS[evidence.purpose]


def lead(evidence: Evidence) -> str:
    """What code puts before the generator's words."""
    if not evidence.heed:
        return ""
    told = listed([quoted(row) for row in evidence.heed])
    return f"Tell whoever helps: {told}\n\n" if evidence.urgent else f"This matters here. You told me: {told}\n\n"


def never_told(nearest: Sequence[Row]) -> str:
    return NEVER_TOLD + "".join(f" The nearest thing you said is {quoted(row)}" for row in nearest)


def quoted(row: Row) -> str:
    return f"“{shortened(row.text)}”"


def shortened(text: str) -> str:
    return shorten(text, _QUOTED, placeholder="…") if " " in text[:_QUOTED] else text[:_QUOTED]


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def bulleted(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([heading, "", *(f"- {line}" for line in lines)])


def short(day: Day) -> str:
    """A day without its weekday."""
    return str(day).partition(" ")[2] if day.exact else str(day)
