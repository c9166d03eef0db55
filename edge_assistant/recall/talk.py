"""Earlier chats: what they were about, and what the assistant wrote in them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from math import log

from edge_assistant.inference.words import sentences
from edge_assistant.memory.dates import spoken
from edge_assistant.memory.search import redacted
from edge_assistant.recall import wording
from edge_assistant.recall.advice import rare_words
from edge_assistant.recall.days import asked_period
from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder
from edge_assistant.recall.intent import Intent
from edge_assistant.recall.pieces import pieces
from edge_assistant.storage.records import Message
from edge_assistant.text import content_words

_TOPICS, _READ = 8, 60
_ON_TOPIC, _MAY_BE_IT = 0.0, -7.0  # The ranker's logits
_BY_REQUEST, _BY_WORDS, _LINES_READ = 6, 4, 12
_REQUEST_START = 200  # Characters
_QUOTED, _SHORT = 6000, 400  # Characters
_ANSWERS = 0.5


def topics(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    """What the user brought up in the period named, on the topic named, or else most recently."""
    period = asked_period(intent.text, intent.at)
    query = replace(finder.query(intent.text, intent.at), dates=[period] if period else [])
    start, end = query.spans()[0] if period else (-1e12, intent.at.timestamp())
    hits = [hit.message for hit in finder.search.messages(query, _TOPICS)[:_TOPICS]]
    ranks = finder.models.ranker.scores(intent.text, [message.without_secrets for message in hits])
    on_topic = [message for message, rank in zip(hits, ranks, strict=True) if rank > _ON_TOPIC]
    latest = finder.store.chats.said_between(start, end, _READ)
    openings = list({message.chat_id: message for message in reversed(latest)}.values())
    is_in_chat = not period and rare_words(finder, intent.text) & content_words(" ".join(said))
    recent = latest[::-1] if len(openings) < 3 else openings
    for messages in [on_topic] if is_in_chat else [on_topic, recent]:
        within = [
            one for one in messages if start <= one.said_at.timestamp() <= end and one.text not in (*said, intent.text)
        ]
        if rows := _first_words(finder, within):
            lines = [f"{spoken(row.said_at.date())}: {wording.quoted(row)}" for row in rows]
            return Evidence(tuple(rows), answer="; ".join(lines), reply=wording.bulleted("You brought up:", lines))
    return Evidence() if said else Evidence(reply=f"I have no earlier chat {period.phrase if period else 'with you'}.")


def _first_words(finder: Finder, messages: Sequence[Message]) -> list[Row]:
    rows: list[Row] = []
    for message in messages:
        if len(rows) < _TOPICS and not finder.is_asking(message):
            rows += [piece.row for piece in pieces(message, finder.store)[:1]]
    return sorted(rows, key=lambda row: row.said_at)


def replies(finder: Finder, text: str, at: datetime, k: int) -> list[tuple[Message, float]]:
    """The assistant's replies, best first, found by their own words and by the messages that they answered."""
    chats = finder.store.chats
    hits = finder.search.messages(finder.query(text, at), _BY_REQUEST + k)[: _BY_REQUEST + k]
    found = [*filter(None, (chats.reply_to(hit.message) for hit in hits)), *_holding(finder, text, _BY_WORDS + k)]
    asked = {reply: chats.before(reply) for reply in found if reply.without_secrets}
    fresh = {reply: request for reply, request in asked.items() if not (request and finder.is_asking(request))}
    scores = [_rank(finder, text, reply, request) for reply, request in fresh.items()]
    return sorted(zip(map(redacted, fresh), scores, strict=True), key=lambda pair: (-pair[1], -pair[0].id))[:k]


def _holding(finder: Finder, text: str, k: int) -> list[Message]:
    held = finder.lookups.replies_holding(sorted(content_words(text), key=len, reverse=True)[:12])
    counts = Counter(word for words in held.values() for word in words)
    weights = {id_: sum(log(1 + len(held) / counts[word]) for word in words) for id_, words in held.items()}
    return list(finder.store.chats.by_id(sorted(weights, key=lambda id_: (-weights[id_], -id_))[:k]).values())


def _rank(finder: Finder, text: str, reply: Message, request: Message | None) -> float:
    """The ranker reads the request with the reply's start, and with the line of it that shares most words."""
    opening = request.without_secrets[:_REQUEST_START] if request else ""
    parts = [reply.without_secrets[:_SHORT], *_nearest_lines(text, reply)[:1]]
    return float(finder.models.ranker.scores(text, [f"{opening} {part}" for part in parts]).max())


def _nearest_lines(text: str, reply: Message) -> list[str]:
    lines = [line.strip() for line in reply.without_secrets.splitlines() if line.strip()]
    parts = [part for line in lines for part in (sentences(line) if len(line) > _SHORT else [line])]
    shared = {part: content_words(part) & content_words(text) for part in parts}
    counts = Counter(word for words in shared.values() for word in words)
    return sorted(shared, key=lambda part: -sum(1 / counts[word] for word in shared[part]))


def earlier_reply(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    """Quotes it whole. Where one line of a long reply answers the question, that comes first."""
    found = [reply for reply, rank in replies(finder, intent.question, intent.at, 1) if rank > _MAY_BE_IT]
    if not found:
        is_sure = intent.chance("reply") > 0.8 and not said
        return Evidence(reply="I can't find that among my earlier replies.") if is_sure else Evidence()
    [reply] = found
    text, lines = reply.without_secrets, _nearest_lines(intent.text, reply)[:_LINES_READ]
    asked = sentences(intent.text)[-1]  # What comes before it only says which reply is meant.
    verdicts = finder.models.reader.read(asked, lines) if len(text) > _SHORT else []
    best = max(zip(verdicts, lines, strict=False), key=lambda pair: pair[0].answers, default=None)
    line = best[1] if best and best[0].answers > _ANSWERS else None
    day, whole = spoken(reply.said_at.date()), text[:_QUOTED]
    rest = f"\n\nFor the rest, run: edge-assistant chats show {reply.chat_id}" if len(text) > _QUOTED else ""
    opening = f"On {day} I wrote: “{line}”\n\nThe whole reply was:" if line else f"On {day} I wrote:"
    row = Row(wording.shortened(line or " ".join(text.split())), reply.said_at, message=reply)
    return Evidence((row,), answer=line or whole, reply=f"{opening}\n\n{whole}{rest}")
