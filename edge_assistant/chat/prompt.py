"""The words that the generator reads, as a pure function of the chat and the evidence."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from datetime import date, timedelta

from edge_assistant.chat.tags import CALCULATION, HINT, RECALLED, tagged
from edge_assistant.inference.phrases import Phrase
from edge_assistant.memory.dates import spoken
from edge_assistant.recall import wording
from edge_assistant.recall.evidence import Evidence, Row, Standing
from edge_assistant.recall.intent import Intent

# Setup reads these once and keeps their cache, so their length costs no waiting. If they say what the assistant is or
# cannot do, it opens with "As an AI" even when asked for a shell command.
FIXED = """\
You are Edge Assistant, a knowledgeable, warm helper who remembers what the user tells you. You are not the user: \
their name, family and life are theirs, so speak to them as "you".
A message may come with a recalled memory or a hint, which the user does not see. Use a memory only where it \
bears on the message. Never invent anything about the user's life.
Never say that you have sent, booked, reminded or forgotten anything, or that you will.
Always reply in the language of the message. Be accurate, specific and concise: give the best answer or trick first, \
with no preamble, apology or disclaimer. A task on a computer is a question of how to do it: answer with the exact \
command, query, formula or code. Asked to rewrite, punctuate or translate a text, give only the new text, and keep its \
words and details as far as you can."""
# For each of the router's flags, what the generator reads right after such a message.
_HINTS = {
    "sad": "Begin with real sympathy, in two or three sentences and no list.",
    "news": "If nothing is asked, reply as a friend would, in one or two sentences.",
    "action": (
        "You cannot send, book, call or remind. "
        "If this asks for that, say so in a few words, and tell me how I can do it myself."
    ),
    "secret": "You never remember passwords or codes. If I want this one kept, say so and suggest a password manager.",
}
_URGENT = (
    "If this is urgent, say in a few short steps what I should do right now, first aid included, "
    "the most urgent first, and whom to call if help is needed."
)
_MORE_THAN_NEWS = frozenset({"advice", "care", "maths", "sad", "secret", "wish", "write"})
_SLIGHTLY = 0.25  # A strength of the adapter.
_FRESH = timedelta(days=30)  # Until then, the date of something to heed only distracts.
_REPEATED = 200  # Characters. Instructions up to this length are given with every message, and longer ones once.


@dataclass(frozen=True)
class Exchange:
    said: str
    reply: str = ""  # As the generator wrote it. In the last exchange, the words that it is to continue.
    notes: str = ""  # What it read before the user's words.
    hints: tuple[str, ...] = ()  # What it is given after them. Each is read once, apart from any chat.
    shown: tuple[str, str] | None = None  # The message and the reply as the user saw them.
    strength: float = 0.0  # Of the generator's adapter, where that can be adjusted.
    mark: str = ""  # It reads this right after the user's words.


@dataclass(frozen=True)
class Prompt:
    """It grows only at its end from turn to turn, so that the KV cache stays valid."""

    system: str  # What follows the fixed instructions.
    earlier: tuple[Exchange, ...]
    now: Exchange
    resumed: Phrase | None = None  # The cache of its first exchanges, if that was kept when the chat was left.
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
    is_only_news = intent.ask == "none" and not intent.flags & _MORE_THAN_NEWS
    flags = intent.flags if is_only_news else intent.flags - {"news"}
    flags = frozenset() if is_urgent else flags
    wishes = () if "wish" in flags else standing.wishes  # Beside a new wish, it would recite them all.
    hints = [
        _quoted("Follow my standing wishes:", wishes),  # If these came last, it would answer them instead.
        "" if is_urgent else wording.hint(evidence),
        *(hint for flag, hint in _HINTS.items() if flag in flags),
        instructions if len(instructions) <= _REPEATED else "",
    ]
    is_one_fact = intent.ask == "fact" and [row.outdated for row in evidence.memories] == [False]
    is_fresh_warning = bool(evidence.heed) and all(intent.at - row.said_at < _FRESH for row in evidence.memories)
    notes = wording.notes(evidence, dated=not is_one_fact and not is_fresh_warning)
    exchange = framed(intent.text, notes, *filter(None, hints))
    exchange = replace(exchange, strength=_strength(evidence, flags, is_one_fact), mark=intent.mark)
    return _with_fresh_hint(exchange, _URGENT) if is_urgent else exchange


def _strength(evidence: Evidence, flags: Set[str], is_one_fact: bool) -> float:
    """The adapter makes the generator brief and exact with what it is given, and worse at thinking for itself."""
    if evidence.heed:
        return _SLIGHTLY
    if (is_one_fact and evidence.answer) or "maths" in flags:
        return 1.0
    return _SLIGHTLY if flags & _HINTS.keys() and not evidence.purpose else 0.0


def framed(said: str, notes: str, *hints: str) -> Exchange:
    before = tagged(RECALLED, f"\n{notes}\n") + "\n" if notes else ""
    return Exchange(said, notes=before, hints=tuple("\n" + tagged(HINT, hint) for hint in hints))


def expected() -> Exchange:
    """How the next exchange begins if anything is recalled for it. That is read before a key is pressed."""
    return Exchange("", notes=f"{RECALLED}\n{wording.TOLD}\n")


def stock_hints() -> tuple[str, ...]:
    """Those that hold nothing of the user's, for setup to read."""
    return framed("", "", *wording.HINTS, *_HINTS.values()).hints


def in_language(exchange: Exchange, language: str) -> Exchange:
    """Told only to keep to the message's language, the generator often answers in English."""
    return _with_fresh_hint(exchange, f"This message is written in {language}. Reply only in {language}.")


def _with_fresh_hint(exchange: Exchange, hint: str) -> Exchange:
    """It is read in the light of the message, which takes longer than a copied hint and is followed more aptly."""
    return replace(exchange, mark=f"{exchange.mark}\n{tagged(HINT, hint)}")


def worked_out(expression: str, result: str) -> str:
    """How a reply begins once code has done its sum. The user does not see this part."""
    return f"{tagged(CALCULATION, expression)} = {result}\nAnswer:"


def sum_in(exchange: Exchange) -> str | None:
    """The expression that `worked_out` put at the start of its reply."""
    start, _, _ = exchange.reply.partition(f"</{CALCULATION[1:]}")
    return start.removeprefix(CALCULATION) if start.startswith(CALCULATION) else None


def _quoted(heading: str, rows: Sequence[Row]) -> str:
    texts = dict.fromkeys(row.dated_text for row in rows)
    return f'{heading} "{" ".join(texts)}"' if texts else ""
