"""Evidence in words, for the generator and for the user."""

from collections.abc import Sequence
from textwrap import shorten

from edge_assistant.memory.dates import spoken
from edge_assistant.recall.days import Day, day_of, span
from edge_assistant.recall.evidence import Evidence, Purpose, Row

TOLD = "I told you earlier:"
NEVER_TOLD = "You haven't told me that, so I don't know."
ASK_SOMEONE = "There may be risks here that I can't judge, so ask a pharmacist, doctor or vet before going ahead."
CHECK_IT = "I can't be sure what that rules out, so check anything that I suggest against it."
LEFT_OUT = "\n\nI have left out a suggestion here, since it may hold something to avoid."
IN_DESPAIR = (
    "I'm so sorry that you feel this way, and I'm glad you said it. If you are thinking of hurting yourself or ending "
    "your life, please talk to someone now: call or text 988 in the US and Canada, call 116 123 in the UK and Ireland, "
    "or find your country's line at findahelpline.com. If you are in danger or have already hurt yourself, call your "
    "emergency number. Is there someone who could be with you? You can keep talking to me too."
)
_QUOTED = 200  # Characters
# The generator reads these in the user's turn, so they are in the user's voice. Otherwise it speaks of "the user".
_HINTS: dict[Purpose | None, str] = {
    "answer": (
        "Answer in one sentence from what I told you, joining two lines if needed. "
        "If the very detail asked for is not there, say that you don't know it."
    ),
    "gather": "Answer briefly, from every line that fits the question and no other.",
    "advise": (
        "First check whether anything I told you rules out an option or changes the advice. "
        "If so, begin with that, and advise within it. Ignore the rest."
    ),
    "consider": "Answer just this request. Keep within any limit of mine that plainly applies, and mention no other.",
    "write": (
        "Write only the text, as from me to the person that I mean. "
        "Be brief, use the names and details that I told you, and no [placeholders]."
    ),
    None: "",
}
_NOTHING_FOUND = "If this asks about my life and this chat does not tell, say that you don't know."
_HEED = (
    "Say what must be avoided because of what I told you. Then briefly give just one option, with none of that in it."
)
HINTS = (*filter(None, _HINTS.values()), _NOTHING_FOUND, _HEED)


def notes(evidence: Evidence, *, dated: bool = True) -> str:
    """What the generator reads before the user's message. What it must heed comes last, where it counts most.

    An answer's best row comes first, and each date after its row, since a draft's next key seldom changes those.
    """
    rows = evidence.rows if evidence.purpose == "answer" else sorted(evidence.rows, key=lambda row: row.said_at)
    lines = [f'"{row.dated_text}"' + f" ({_day(row)})" * dated for row in (*rows, *evidence.heed)]
    return "\n".join([TOLD, *lines]) if lines else ""


def _day(row: Row) -> str:
    return spoken(row.said_at.date()).partition(" ")[2] + ", no longer true" * row.outdated


def hint(evidence: Evidence) -> str:
    """What the generator reads after the user's message."""
    if evidence.heed:
        return _HEED
    if evidence.purpose == "answer" and not evidence.rows:
        return _NOTHING_FOUND
    return _HINTS[evidence.purpose]


def lead(evidence: Evidence) -> str:
    """What code puts before the generator's words."""
    if not evidence.heed:
        return f"This may have changed. You told me: {quoted(evidence.changed)}\n\n" if evidence.changed else ""
    told = listed([quoted(row) for row in evidence.heed])
    return f"Tell whoever helps: {told}\n\n" if evidence.urgent else f"This matters here. You told me: {told}\n\n"


def never_told(nearest: Sequence[Row]) -> str:
    return NEVER_TOLD + "".join(f" The nearest thing you said is {quoted(row)}" for row in nearest)


def unsure(nearest: Sequence[Row]) -> str:
    """Where the rows may hold the answer or only come near it, the user can tell at a glance and the models cannot."""
    lines = [f"{_day(row)}: {quoted(row)}" for row in nearest]
    return bulleted("I am not sure: you haven't told me that in so many words. This comes nearest:", lines)


def unfounded(rows: Sequence[Row]) -> str:
    """What follows in place of a number or a name that the generator made up."""
    told = "".join(f" What you said is {quoted(row)}" for row in rows[:1])
    return f"… no, I don't know that detail.{told}"


def uncounted(rows: Sequence[Row]) -> str:
    """What follows in place of a span that the generator guessed: that between the best two rows."""
    best = sorted(rows[:2], key=lambda row: day_of(row).likeliest)
    first, last = day_of(best[0]), day_of(best[-1])
    if first.likeliest == last.likeliest:
        return unfounded(rows)
    length = span(first.likeliest, last.likeliest, "", exact=first.exact and last.exact)
    return f"… let me count. From {quoted(best[0])} ({short(first)}) to {quoted(best[1])} ({short(last)}) is {length}."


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
