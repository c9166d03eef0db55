"""Answers that the user put right. "No, it's 40 now" has no subject, so it is found through the question before it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from edge_assistant.memory.search import Query, redacted
from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder, Found
from edge_assistant.recall.intent import Intent
from edge_assistant.storage.records import Message

_ASKINGS, _TURNS = 6, 4
_CORRECTS, _ASKS = 0.5, 0.5
_ANSWERS, _ANSWERS_IN_CHAT = 0.5, 0.12
_NEAR = 0.62  # A cosine
_LONGEST = 300  # Characters


def put_right(finder: Finder, intent: Intent, said: Sequence[str], evidence: Evidence) -> Evidence:
    """The latest correction that answers the question takes the place of all that was told before it."""
    query = finder.query(intent.question, intent.at)
    read = finder.answering(intent.question, [*_stored(finder, query), *_in_chat(finder, query, said)])
    answering = [one.row for one in read if one.score > (_ANSWERS if one.row.message else _ANSWERS_IN_CHAT)]
    if not answering:
        just_made = [one for one in read if not one.row.message and one.row.text.endswith(said[-1])]
        return _beside(just_made[0], evidence) if just_made else evidence
    latest = max(answering, key=lambda row: row.said_at)
    best = evidence.rows[0] if evidence.answer else None
    if best and (best.said_at > latest.said_at or (best.fact and (latest.answer or "") in best.text)):
        return evidence  # It has changed again since, or the correction was learned as a fact.
    return Evidence((latest,), answer=latest.answer, purpose="answer")


def _beside(correction: Found, evidence: Evidence) -> Evidence:
    """The reader misses a question that is put another way, so the generator judges whether this answers it."""
    if not evidence.answer:
        return Evidence((correction.row,), purpose="answer")
    return Evidence((*evidence.rows, correction.row), purpose="answer") if correction.cosine > _NEAR else evidence


def _stored(finder: Finder, query: Query) -> list[Found]:
    chats = finder.store.chats
    hits = {hit.message.id: hit for hit in finder.search.messages(query, _ASKINGS)[:_ASKINGS]}
    found = []
    for id_, _, after in chats.neighbours(id_ for id_, hit in hits.items() if finder.is_asking(hit.message)):
        asked, reply = hits[id_].message.without_secrets, chats.get(after)
        if reply and _stands(finder, reply) and _is_correction(finder, asked, reply.without_secrets):
            row = replace(_row(asked, reply.without_secrets, reply.said_at), message=redacted(reply))
            found.append(Found(row, hits[id_].cosine))
    return found


def _stands(finder: Finder, message: Message) -> bool:
    facts = finder.store.facts
    return not facts.dropped(message.id) and not any(fact.replaced_by for fact in facts.mentioned_in(message.id))


def _in_chat(finder: Finder, query: Query, said: Sequence[str]) -> list[Found]:
    """A private chat is not in the store."""
    pairs = [pair for pair in pairwise(said[-_TURNS:]) if _is_correction(finder, *pair)]
    rows = [_row(asked, reply, query.at) for asked, reply in reversed(pairs)]
    vectors = finder.models.encoder.passages([row.text for row in rows])
    return [Found(row, float(vector @ query.vector)) for row, vector in zip(rows, vectors, strict=True)]


def _is_correction(finder: Finder, asked: str, reply: str) -> bool:
    if max(len(asked), len(reply)) > _LONGEST or finder.routed(asked).personal < _ASKS:
        return False
    return finder.routed(reply, asked).corrects > _CORRECTS


def _row(asked: str, reply: str, at: datetime) -> Row:
    return Row(f"{asked.rstrip('?')}? {reply}", at)
