"""Finds facts and messages: dense and BM25 candidates fused, helped by neighbours and dates, then reranked.

A message that holds one of the query's rare words comes before all that do not, since vectors blur such words.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.dates import periods
from edge_assistant.memory.specialists import Specialists
from edge_assistant.memory.unread import Preview, Previews
from edge_assistant.storage.entries import Entries, Entry
from edge_assistant.storage.records import HIDDEN, Fact, Message, Period
from edge_assistant.storage.store import Store
from edge_assistant.storage.words import Term, terms

_MAX_QUERY = 1000  # Characters read of a query: its start and its end.
_CANDIDATES = 60
_TOLD_WITHIN = 2 * 86400  # People tell of a thing in the days after it.
_RERANK_CHARACTERS = 8000
_RARE_HOLDERS = 5  # A word of a longer query is rare while no more passages than this hold it.
_PREVIEWS, _MOST_PREVIEWS = 3, 10  # Unread messages to judge: for a turn, and for an explicit search.
# Weights in the fused score, in which the best vector and the 60th are one apart.
_WORDS, _DATE, _SOURCE, _RANKER, _RARE = 0.3, 0.9, 0.5, 0.04, 1.0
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
    cosine: float = 0.0  # Zero for a mere neighbour of a match.
    rare: float = 0.0  # The weight of the query's rare words that it holds.


class _Match(NamedTuple):
    """An owner's best entry. The better of two is the greater."""

    rare: float
    score: float
    cosine: float
    text: str


def redacted(message: Message) -> Message:
    """A message as search hands it out: without its secrets, or the turn before it, which may hold some."""
    if not message.secret:
        return replace(message, previous=None)
    text = message.without_secrets
    marks = tuple(mark.span() for mark in re.finditer(re.escape(HIDDEN), text))
    return replace(message, text=text, previous=None, hidden=marks)


def _shares(scores: dict[int, float]) -> dict[int, float]:
    best = max([*scores.values(), 1e-9])
    return {id_: score / best for id_, score in scores.items()}


class Search:
    def __init__(self, store: Store, models: Specialists) -> None:
        self._store, self._models = store, models
        self._previews = Previews(store, models)

    def query(self, text: str, at: datetime) -> Query:
        if len(text) > _MAX_QUERY:
            text = f"{text[: _MAX_QUERY // 2]} {text[-_MAX_QUERY // 2 :]}"
        return Query(text, self._models.encoder.question(text), at, periods(text, at, past=True)[:3])

    def _fused(
        self, entries: Entries, query: Query, k: int, also: list[int], previews: Sequence[Preview] = ()
    ) -> dict[int, _Match]:
        """Each owner's best entry. `also` names owners to score whatever their rank."""
        by_words, rare = entries.matching(query.text, k), self._rare_words(entries, query, previews)
        ids = {*entries.index.nearest(query.vector, k), *by_words, *rare}
        found = [*entries.fetch(ids), *entries.fetch(also, by="owner_id"), *(one.entry for one in previews)]
        if not found:
            return {}
        cosines = np.stack([entry.vector for entry in found]) @ query.vector
        floor = np.sort(cosines)[-_CANDIDATES:][0]
        dense = np.maximum(cosines - floor, -0.02) / max(cosines.max() - floor, 0.04)
        words = _shares(by_words) | _shares({one.entry.id: one.score for one in previews})

        def match(entry: Entry, nearness: float, cosine: float) -> tuple[_Match, int]:
            score = nearness + _WORDS * words.get(entry.id, 0)
            return _Match(rare.get(entry.id, 0), score, cosine, entry.text), entry.owner_id

        return {owner: best for best, owner in sorted(map(match, found, dense.tolist(), cosines.tolist()))}

    def _rare_words(self, entries: Entries, query: Query, previews: Sequence[Preview]) -> dict[int, float]:
        """For each entry that holds some of the query's rare words, their weight."""
        weights = defaultdict[int, float](float)
        for term in terms(query.text):
            if not (most := self._most_holders(term, query)):
                continue
            holders = entries.words.holders(term, most + 1)
            count = len(holders) + (len(self._store.unread.holders(term, most + 1)) if previews else 0)
            holders += [one.entry.id for one in previews if term in one.terms]
            for id_ in holders if 0 < count <= most else ():
                weights[id_] += len(term.word) / math.sqrt(count)
        return weights

    def _most_holders(self, term: Term, query: Query) -> int:
        """An everyday word in a question is never rare, however small the store: the answer may well lack it."""
        if term.is_spelled or len(query.text.split()) == 1:
            return _CANDIDATES
        return 0 if self._models.encoder.knows(term.word) else _RARE_HOLDERS

    def messages(self, query: Query, k: int, *, unread: int = _PREVIEWS) -> list[Hit]:
        """At least `k` of the user's messages, if there are that many, best first.

        Up to `unread` of them may be from an import that is still being read, found by their words alone.
        """
        passages, wanted = self._store.passages, max(k, _CANDIDATES)
        spans = [(start, end + _TOLD_WITHIN) for start, end in query.spans()]
        near = [id_ for span in spans for id_ in passages.nearest_between(query.vector, wanted, *span)]
        dated, previews = [entry.owner_id for entry in passages.fetch(near)], self._previews.find(query.text, unread)
        found = self._fused(passages, query, wanted, dated, previews)
        while len(found) < k and wanted < passages.count():
            wanted *= 4  # A few long messages filled the list.
            found = self._fused(passages, query, wanted, dated, previews)
        scores = self._with_neighbours(found)
        near_by = {
            e.owner_id: _Match(0, 0, 0, e.text) for e in passages.fetch(scores.keys() - found, by="owner_id")[::-1]
        }
        matches, by_chat = near_by | found, defaultdict[int, float](float)
        messages = self._store.chats.by_id(matches) | {one.message.id: one.message for one in previews}
        for message in messages.values():
            by_chat[message.chat_id] = max(by_chat[message.chat_id], matches[message.id].score)
            scores[message.id] += _DATE * any(start <= message.said_at.timestamp() <= end for start, end in spans)
        hits = []
        for id_, message in messages.items():
            match, score = matches[id_], scores[id_] + _CHAT * by_chat[message.chat_id]
            hits.append(Hit(message, match.text, score, match.cosine, match.rare))
        return sorted(hits, key=lambda hit: (-hit.rare, -hit.score))[: max(k, _CANDIDATES)]

    def _with_neighbours(self, found: dict[int, _Match]) -> dict[int, float]:
        scores = defaultdict(float, {id_: match.score for id_, match in found.items()})
        best = sorted(found, key=lambda id_: -found[id_].score)[:_CANDIDATES]
        for id_, before, after in self._store.chats.neighbours(best):
            scores[before] += _BEFORE * max(found[id_].score, 0)
            scores[after] += _AFTER * max(found[id_].score, 0)
        return scores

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
                    score = found[fact.id].score + _RARE * min(found[fact.id].rare, 1)
                    score += _SOURCE * by_source.get(fact.message_id or 0, 0)
                    if any(a.first <= b.last and b.first <= a.last for a in fact.dates for b in query.dates):
                        score += _DATE / 2
                    latest = stored.latest(fact)
                    scores[latest] = max(score, scores.get(latest, score))
            if len(scores) >= k or len(found) < wanted:
                return sorted(scores.items(), key=lambda pair: -pair[1])
            wanted *= 4  # Replaced facts filled the list.

    def best_facts(self, text: str, k: int, at: datetime, *, rerank: bool) -> list[Fact]:
        query = self.query(text, at)
        found = self.facts(query, k, self.messages(query, 10, unread=0))[: max(k, 30)]
        if rerank:
            order = self._rerank(query, [fact.text for fact, _ in found], [score for _, score in found])
            found = [found[place] for place in order]
        return [fact for fact, _ in found[:k]]

    def best_messages(self, text: str, k: int, at: datetime, *, rerank: bool) -> list[Message]:
        query = self.query(text, at)
        hits = self.messages(query, k, unread=min(k, _MOST_PREVIEWS))
        if rerank:
            order = self._rerank(query, [hit.passage for hit in hits], [hit.score for hit in hits])
            hits = sorted((hits[place] for place in order), key=lambda hit: -hit.rare)
        return [redacted(hit.message) for hit in hits[:k]]

    def _rerank(self, query: Query, texts: list[str], scores: list[float]) -> list[int]:
        """The places in `texts`, best first, after the ranker has read as many of the first as time allows."""
        depth = int(
            np.searchsorted(np.cumsum([min(len(query.text) + len(text), 500) for text in texts]), _RERANK_CHARACTERS)
        )
        final = np.array(scores[:depth]) + _RANKER * self._models.ranker.scores(query.text, texts[:depth])
        return [*np.argsort(-final, kind="stable").tolist(), *range(depth, len(texts))]
