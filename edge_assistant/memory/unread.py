"""Finds imported messages by their words before the learner has come to them. Each is judged for secrets first."""

from dataclasses import replace
from typing import NamedTuple

from edge_assistant.memory.lessons import passages
from edge_assistant.memory.secrets import TURNS, Secrets
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.entries import Entry
from edge_assistant.storage.records import Message, Span
from edge_assistant.storage.store import Store
from edge_assistant.storage.words import Term, terms, word_index

_REMEMBERED = 2000


class Preview(NamedTuple):
    message: Message  # With its secrets marked.
    entry: Entry  # Its best passage. The id is negative, since it is not stored.
    score: float  # BM25
    terms: frozenset[Term]  # Those of the query's that the passage holds.


class Previews:
    """Nothing is written, so that it also serves a private chat."""

    def __init__(self, store: Store, models: Specialists) -> None:
        self._store, self._models = store, models
        self._hidden: dict[tuple[int, int], tuple[Span, ...] | None] = {}  # By id and hash: no text stays here.

    def find(self, query: str, k: int) -> list[Preview]:
        unread = self._store.unread
        if not k or unread.is_empty():
            return []
        wanted = terms(query)
        scores = unread.matching(wanted, k) or dict.fromkeys(unread.latest(wanted, k), 1.0)
        messages = [self._judged(message) for message in self._store.chats.by_id(scores).values()]
        previews = (self._preview(message, wanted, scores[message.id]) for message in messages)
        return [preview for preview in previews if preview]

    def _judged(self, message: Message) -> Message:
        """As the learner would judge it: after the turns before it, whose secrets it may repeat."""
        backlog, key = self._store.backlog, (message.id, hash(message.text))
        if not backlog.unjudged([message.id]):
            return message
        if key in self._hidden:
            return replace(message, hidden=self._hidden[key])
        if len(self._hidden) > _REMEMBERED:
            self._hidden.clear()
        earlier = backlog.unjudged(turn.id for turn in backlog.turns_before(message, TURNS))
        judged = Secrets(self._store, self._models).read([*earlier, message])[message.id]
        self._hidden[key] = judged.hidden
        return judged

    def _preview(self, message: Message, wanted: list[Term], score: float) -> Preview | None:
        """None if only a secret matched, which the result would give away."""
        texts = passages(message.without_secrets, [])
        with word_index(texts) as index:
            best = next(iter(index.matching(wanted, 1)), None)
            held = frozenset(term for term in wanted if best in index.matching([term]))
        if best is None:
            return None
        [vector] = self._models.encoder.passages([texts[best]])
        return Preview(message, Entry(-message.id, message.id, texts[best], vector), score, held)
