"""Finds facts and messages: dense and BM25 candidates fused, helped by neighbours and dates, then reranked."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, time

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.dates import periods
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.entries import Entries
from edge_assistant.storage.records import HIDDEN, Fact, Message, Period
from edge_assistant.storage.store import Store

_MAX_QUERY = 1000  # Characters read of a query: its start and its end.
_CANDIDATES = 60
_TOLD_WITHIN = 2 * 86400  # People tell of a thing in the days after it.
_RERANK_CHARACTERS = 8000
# Weights in the fused score, in which the best vector and the 60th are one apart.
_WORDS, _DATE, _SOURCE, _RANKER = 0.3, 0.9, 0.5, 0.04
# Shares of a message's score that go to the next, the last, and all of its chat.
_AFTER, _BEFORE, _CHAT = 0.15, 0.06, 0.3


@dataclass(frozen=True)
class Query:
    text: str
    vector: NDArray[np.float32]
    at: datetime
    dates: list[Period]

    def spans(self) -> list[tuple[float, float]]:
        """The timestamps between which each of its dates lies."""
        zone = self.at.tzinfo
        return [
            (
                datetime.combine(p.first, time.min, zone).timestamp(),
                datetime.combine(p.last, time.max, zone).timestamp(),
            )
            for p in self.dates
        ]


@dataclass
class Hit:
    message: Message
    passage: str
    score: float


def redacted(message: Message) -> Message:
    """A message as search hands it out."""
    if not message.secret:
        return message
    text = message.without_secrets
    marks = tuple(mark.span() for mark in re.finditer(re.escape(HIDDEN), text))
    return replace(message, text=text, previous=None, hidden=marks)


class Search:
    def __init__(self, store: Store, models: Specialists) -> None:
        self._store, self._models = store, models

    def query(self, text: str, at: datetime) -> Query:
        if len(text) > _MAX_QUERY:
            text = f"{text[: _MAX_QUERY // 2]} {text[-_MAX_QUERY // 2 :]}"
        return Query(text, self._models.encoder.question(text), at, periods(text, at, past=True)[:3])

    def _fused(self, entries: Entries, query: Query, k: int, also: list[int]) -> dict[int, tuple[float, str]]:
        """The score and text of each owner's best entry. `also` names owners to score whatever their rank."""
        by_words = entries.matching(query.text, k)
        found = entries.fetch({*entries.index.nearest(query.vector, k), *by_words}) + entries.fetch(also, by="owner_id")
        if not found:
            return {}
        cosines = np.stack([entry.vector for entry in found]) @ query.vector
        floor = np.sort(cosines)[-_CANDIDATES:][0]
        dense = np.maximum(cosines - floor, -0.02) / max(cosines.max() - floor, 0.04)
        best_words = max([*by_words.values(), 1e-9])
        scored = [
            (float(d) + _WORDS * by_words.get(e.id, 0) / best_words, e) for d, e in zip(dense, found, strict=True)
        ]
        return {entry.owner_id: (score, entry.text) for score, entry in sorted(scored, key=lambda pair: pair[0])}

    def messages(self, query: Query, k: int) -> list[Hit]:
        """At least `k` of the user's messages, if there are that many, best first."""
        passages, wanted = self._store.passages, max(k, _CANDIDATES)
        spans = [(start, end + _TOLD_WITHIN) for start, end in query.spans()]
        near = [id_ for span in spans for id_ in passages.nearest_between(query.vector, wanted, *span)]
        dated = [entry.owner_id for entry in passages.fetch(near)]
        found = self._fused(passages, query, wanted, dated)
        while len(found) < k and wanted < passages.count():
            wanted *= 4  # A few long messages filled the list.
            found = self._fused(passages, query, wanted, dated)
        scores = defaultdict(float, {id_: score for id_, (score, _) in found.items()})
        best = sorted(found, key=lambda id_: -found[id_][0])[:_CANDIDATES]
        for id_, before, after in self._store.chats.neighbours(best):
            scores[before] += _BEFORE * max(found[id_][0], 0)
            scores[after] += _AFTER * max(found[id_][0], 0)
        texts = {
            e.owner_id: e.text for e in self._store.passages.fetch(scores.keys() - found.keys(), by="owner_id")[::-1]
        }
        texts |= {id_: text for id_, (_, text) in found.items()}
        messages, by_chat = self._store.chats.by_id(texts).values(), defaultdict[int, float](float)
        for message in messages:
            by_chat[message.chat_id] = max(by_chat[message.chat_id], found.get(message.id, (0,))[0])
            scores[message.id] += _DATE * any(start <= message.said_at.timestamp() <= end for start, end in spans)
        hits = [Hit(m, texts[m.id], scores[m.id] + _CHAT * by_chat[m.chat_id]) for m in messages]
        return sorted(hits, key=lambda hit: -hit.score)[: max(k, _CANDIDATES)]

    def facts(self, query: Query, k: int, sources: list[Hit]) -> list[tuple[Fact, float]]:
        """Current facts, best first. A fact gains from its source message, and takes the score of one it replaced."""
        stored = self._store.facts
        by_source = {hit.message.id: max(hit.score, 0) for hit in sources}
        stated = stored.learned_from(by_source)[:200]
        wanted = max(2 * k, _CANDIDATES)
        while True:
            found = self._fused(self._store.fact_entries, query, wanted, [fact.id for fact in stated])
            scores: dict[Fact, float] = {}
            with self._store.db.transaction("DEFERRED"):
                for fact in stored.by_id(found).values():
                    score = found[fact.id][0] + _SOURCE * by_source.get(fact.message_id or 0, 0)
                    if any(a.first <= b.last and b.first <= a.last for a in fact.dates for b in query.dates):
                        score += _DATE / 2
                    latest = stored.latest(fact)
                    scores[latest] = max(score, scores.get(latest, score))
            if len(scores) >= k or len(found) < wanted:
                return sorted(scores.items(), key=lambda pair: -pair[1])
            wanted *= 4  # Replaced facts filled the list.

    def best_facts(self, text: str, k: int, at: datetime, *, rerank: bool) -> list[Fact]:
        query = self.query(text, at)
        found = self.facts(query, k, self.messages(query, 10))[: max(k, 30)]
        if rerank:
            order = self._rerank(query, [fact.text for fact, _ in found], [score for _, score in found])
            found = [found[place] for place in order]
        return [fact for fact, _ in found[:k]]

    def best_messages(self, text: str, k: int, at: datetime, *, rerank: bool) -> list[Message]:
        query = self.query(text, at)
        hits = self.messages(query, k)
        if rerank:
            order = self._rerank(query, [hit.passage for hit in hits], [hit.score for hit in hits])
            hits = [hits[place] for place in order]
        return [redacted(hit.message) for hit in hits[:k]]

    def _rerank(self, query: Query, texts: list[str], scores: list[float]) -> list[int]:
        """The places in `texts`, best first, after the ranker has read as many of the first as time allows."""
        depth = int(
            np.searchsorted(np.cumsum([min(len(query.text) + len(text), 500) for text in texts]), _RERANK_CHARACTERS)
        )
        final = np.array(scores[:depth]) + _RANKER * self._models.ranker.scores(query.text, texts[:depth])
        return [*np.argsort(-final, kind="stable").tolist(), *range(depth, len(texts))]
