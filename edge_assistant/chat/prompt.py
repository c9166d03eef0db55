"""The words that the generator reads, as a pure function of the chat and the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from edge_assistant.chat.tags import CALCULATION, HINT, RECALLED, tagged
from edge_assistant.memory.dates import spoken
from edge_assistant.recall import wording
from edge_assistant.recall.evidence import Evidence, Row, Standing
from edge_assistant.recall.intent import Intent

# Setup reads these once and keeps their cache, so their length costs no waiting.
FIXED = """\
You are Edge Assistant, a warm and practical assistant that runs offline on the user's laptop and remembers what they \
tell you. You are not the user: their name, family and life are theirs, so speak to them as "you".
A message may come with a recalled memory or a hint, which the user does not see. Use a memory only where it \
bears on the message. Never invent anything about the user's life.
You cannot send, book, call, browse, set reminders or erase memories, so never say that you did or will.
You speak every language, and always reply in that of the message.
Give the one best answer or trick first, in at most four plain sentences, with no preamble, apology or disclaimer. \
Write more, or a list, only when asked. Your style:
Q: how do i get candle wax off my tablecloth
A: Freeze it and crack off what you can, then iron the rest between paper towels on low heat. Wash as usual.
Q: what's my screen resolution? im on a mac
A: Open System Settings, then Displays, and it is shown there.
Q: ugh, locked myself out
A: What a pain. Try whoever has a spare key first, then your landlord, before you pay for a locksmith.
A calculator works out sums for you. Only set them up, like these:
12.5% service on a bill of 64 <calc>64 * 12.5 / 100</calc>
90 with 30% off <calc>90 * (1 - 30 / 100)</calc>
the change from 50 to 58 in percent <calc>(58 - 50) / 50 * 100</calc>
three at 4.20 and two at 1.15, shared by five <calc>(3 * 4.20 + 2 * 1.15) / 5</calc>
7 miles in km <calc>convert(7, "mile", "km")</calc>
6 ft 1 in cm <calc>convert(6 * 12 + 1, "inch", "cm")</calc>
9 stone 5 in kg <calc>convert(9, "stone", "kg") + convert(5, "pound", "kg")</calc>
425 F in C <calc>convert(425, "fahrenheit", "celsius")</calc>
the date in 100 days <calc>today + days(100)</calc>
6 weeks before 2 May 2031 <calc>date("2031-05-02") - weeks(6)</calc>
days from 9 January to 4 July 2030 <calc>date("2030-07-04") - date("2030-01-09")</calc>
days until 31 October 2030 <calc>date("2030-10-31") - today</calc>
age on 2 March 2030 if born 17 October 1991 <calc>age(date("1991-10-17"), date("2030-03-02"))</calc>
the weekday of 8 August 1999 <calc>date("1999-08-08")</calc>
2 h 50 after 9:35 pm <calc>time("9:35 pm") + hours(2) + minutes(50)</calc>"""
# For each of the router's flags, what the generator reads right after such a message.
_HINTS = {
    "danger": "This may be an emergency. Begin with the one urgent step and whom to call. Be calm, kind and short.",
    "sad": "Begin with real sympathy, in two or three sentences and no list.",
    "news": "If nothing is asked, reply as a friend would, in one or two sentences.",
    "action": "If this asks you to act outside this chat, say briefly that you cannot. Then help as far as you can.",
    "secret": "You never remember passwords or codes. If I want this one kept, say so and suggest a password manager.",
    "foreign": "Reply in the same language as this message.",
}
_REPEATED = 200  # Characters. Instructions up to this length are given with every message, and longer ones once.


@dataclass(frozen=True)
class Exchange:
    said: str
    reply: str = ""  # As the generator wrote it. In the last exchange, the words that it is to continue.
    notes: str = ""  # What it read before the user's words.
    hint: str = ""  # What it read after them.
    shown: tuple[str, str] | None = None  # The message and the reply as the user saw them.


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
        _quoted("Background on the user, to leave out of replies unless it is needed:", standing.profile),
        _quoted("The user wants you always to keep in mind:", standing.pinned),
        instructions if len(instructions) > _REPEATED else "",
    ]
    return "".join(f"\n{part}" for part in parts if part)


def exchange_for(intent: Intent, evidence: Evidence, standing: Standing, instructions: str) -> Exchange:
    """Wishes and hints come last, where a small model heeds them best."""
    is_urgent = "danger" in intent.flags
    is_only_news = intent.ask == "none" and not intent.flags & {"advice", "care", "maths", "sad", "secret", "write"}
    flags = intent.flags if is_only_news else intent.flags - {"news"}
    flags = flags & {"danger", "foreign"} if is_urgent else flags
    hints = [
        "" if is_urgent else wording.hint(evidence),
        *(hint for flag, hint in _HINTS.items() if flag in flags),
        _quoted("Follow my standing wishes:", standing.wishes),
        instructions if len(instructions) <= _REPEATED else "",
    ]
    return framed(intent.text, wording.notes(evidence), " ".join(filter(None, hints)))


def framed(said: str, notes: str, hint: str) -> Exchange:
    before = tagged(RECALLED, f"\n{notes}\n") + "\n" if notes else ""
    return Exchange(said, notes=before, hint="\n" + tagged(HINT, hint) if hint else "")


def worked_out(expression: str, result: str) -> str:
    """How a reply begins once code has done its sum. The user does not see this part."""
    return f"{tagged(CALCULATION, expression)} = {result}\nAnswer:"


def _quoted(heading: str, rows: Sequence[Row]) -> str:
    texts = dict.fromkeys(map(wording.stated, rows))
    return f'{heading} "{" ".join(texts)}"' if texts else ""
