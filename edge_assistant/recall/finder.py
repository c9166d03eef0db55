"""Finds what might bear on a message, among facts and the user's own sentences, and has the models weigh it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.search import Hit, Query, Search
from edge_assistant.memory.specialists import Specialists
from edge_assistant.recall import blend
from edge_assistant.recall.evidence import Row
from edge_assistant.recall.hazards import Reference
from edge_assistant.recall.pieces import Piece, pieces
from edge_assistant.storage.lookups import Lookups
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

_TELLS, _MAY_TELL, _ASKS = 0.3, 0.05, 0.5
_SAME_WORDS = 0.7
_SHARED_WORD = 0.04  # As a cosine.
_OUTDATES = 0.6
_REMEMBERED_ROUTES = 5000
_LONGEST_ASKING = 300  # Characters
_WRONG_CLOCK = timedelta(days=1)


class Routed(NamedTuple):
    """The router's chances for something that the user said earlier."""

    personal: float  # It asks about their life.
    news: float  # It tells of it.
    corrects: float
    wishes: float  # It is a wish about replies.


@dataclass(frozen=True)
class Found:
    """A fact or a piece of a message, and how it bears on one query."""

    row: Row
    cosine: float = 0.0
    piece: Piece | None = None
    score: float = 0.0  # A probability, once it has been weighed.
    need: float = 0.0

    @property
    def facts(self) -> list[Fact]:
        return self.piece.facts if self.piece else [*filter(None, [self.row.fact])]

    @property
    def only_asks(self) -> bool:
        return self.piece is not None and all(sentence.asks for sentence in self.piece.own)

    @property
    def statement(self) -> str:
        """Its words without the questions that came with them."""
        told = [sentence.text for sentence in self.piece.own if not sentence.asks] if self.piece else []
        return " ".join(told) or self.row.text

    @property
    def source(self) -> object:
        """The same for all that came from one message."""
        return self.row.message_id or self.row

    def is_among(self, said: Sequence[str]) -> bool:
        return self.piece is not None and self.piece.message.text in said

    def widened(self, words: int) -> Self:
        if self.piece is None:
            return self
        piece = self.piece.widened(words)
        return replace(self, row=replace(piece.row, answer=self.row.answer), piece=piece)


def best_first(found: Iterable[Found]) -> list[Found]:
    return sorted(found, key=lambda one: -one.score)


def closest_first(found: Iterable[Found], question: str) -> list[Found]:
    """By topic rather than by whether they answer: the question's own words first, and then the cosine."""
    asked = stems(question)
    return sorted(found, key=lambda one: -one.cosine - _SHARED_WORD * len(asked & stems(one.statement)))


def stems(text: str) -> set[str]:
    return {word[:4] for word in content_words(text)}


def features(found: Sequence[Found], read: Sequence[float], best: float = 0.0) -> list[blend.Features]:
    """`read` is the reader's probability for each. `best` is the best cosine of any that were weighed before."""
    nearest = max([best, *(one.cosine for one in found)])
    return [
        blend.Features(blend.logit(p), 10 * (one.cosine - 0.7), 10 * (one.cosine - nearest), 4 * one.need)
        for one, p in zip(found, read, strict=True)
    ]


def covers(row: Row, other: Row) -> bool:
    """Whether a row says most of what another from the same message does."""
    words = content_words(other.text)
    is_same = row.message_id == other.message_id and (row.message_id is not None or row == other)
    return is_same and len(words & content_words(row.text)) >= _SAME_WORDS * len(words)


def distinct(found: Iterable[Found]) -> list[Found]:
    """Of a fact and the words behind it, the one that comes first."""
    kept: list[Found] = []
    for one in found:
        if not any(covers(other.row, one.row) or covers(one.row, other.row) for other in kept):
            kept.append(one)
    return kept


class Finder:
    def __init__(self, store: Store, models: Specialists, search: Search) -> None:
        self.store, self.models, self.search, self.lookups = store, models, search, Lookups(store)
        self.reference = Reference(models)
        self._routes: dict[int, Routed] = {}  # By hash, so that no erased text stays here.
        self._answers: dict[int, float] = {}  # Likewise.

    def query(self, text: str, at: datetime) -> Query:
        return self.search.query(text, at)

    def near(self, query: Query, *, facts: int, messages: int) -> list[Found]:
        """The best current facts, and the pieces of the best messages."""
        hits = self.search.messages(query, messages)
        found = self.of_facts([fact for fact, _ in self.search.facts(query, facts, hits)[:facts]], query)
        told = islice((hit for hit in hits if not self.is_asking(hit.message)), messages)
        return found + [one for hit in told for one in self.of_hit(hit, query)]

    def of_facts(self, facts: Iterable[Fact], query: Query) -> list[Found]:
        return [Found(Row.of_fact(fact), self.store.fact_entries.cosine(fact.id, query.vector)) for fact in facts]

    def of_hit(self, hit: Hit, query: Query) -> list[Found]:
        return self.of_message(hit.message, query, hit.passage, hit.cosine)

    def of_message(self, message: Message, query: Query, passage: str = "", cosine: float = 0.0) -> list[Found]:
        if message.text.strip().rstrip("?") == query.text.rstrip("?"):  # An earlier asking, or this one on a retry.
            return []
        cosine = cosine or self.store.passages.cosine(message.id, query.vector)
        return [Found(piece.row, cosine, piece) for piece in pieces(message, self.store, passage)]

    def vectors(self, found: Sequence[Found]) -> list[NDArray[np.float32]]:
        """Each one's own. A message's stored vector mixes a statement with the request beside it."""
        owners = [one.row.fact.id for one in found if one.row.fact]
        stored = {entry.text: entry.vector for entry in self.store.fact_entries.fetch(owners, by="owner_id")}
        texts = [one.row.text for one in found if one.row.text not in stored]
        stored |= zip(texts, self.models.encoder.passages(texts), strict=True)
        return [stored[one.row.text] for one in found]

    def in_own_words(self, one: Found, words: int) -> Found:
        """The sentences behind a fact or around a piece. A fact stays where it says more than they do."""
        fact, message = one.row.fact, self.store.chats.get(one.row.message_id)
        if fact is None or message is None:
            return one.widened(words)
        behind = [replace(one, piece=piece) for piece in pieces(message, self.store) if fact in piece.facts]
        wide = behind[0].widened(words) if behind else one
        return wide if covers(wide.row, one.row) and wide.row.outdated == one.row.outdated else one

    def answering(self, question: str, found: Sequence[Found], nearest: float = 0.0) -> list[Found]:
        """Best first, each with the words in it that would answer. `nearest` is the best cosine of any read before."""
        verdicts = self.models.reader.read(question, [one.row.dated_text for one in found])
        scores = blend.ANSWERS.of(features(found, [verdict.answers for verdict in verdicts], nearest))
        return best_first(
            replace(one, row=replace(one.row, answer=verdict.answer), score=score)
            for one, verdict, score in zip(found, verdicts, scores, strict=True)
        )

    def answers(self, question: str, text: str) -> float:
        """The reader's chance, for the few questions that every chat asks."""
        if (key := hash((question, text))) not in self._answers:
            self._answers[key] = self.models.reader.read(question, [text])[0].answers
        return self._answers[key]

    def helping(self, request: str, found: Sequence[Found]) -> list[Found]:
        """Best first."""
        verdicts = self.models.reader.read(request, [one.row.text for one in found])
        scores = blend.HELPS.of(features(found, [verdict.helps for verdict in verdicts]))
        return best_first(replace(one, score=score) for one, score in zip(found, scores, strict=True))

    def is_asking(self, message: Message) -> bool:
        """Whether it asked about the user's life and told nothing. Such a message is near every later asking."""
        if len(message.text) > _LONGEST_ASKING or self.store.facts.mentioned_in(message.id):
            return False
        personal, news, *_ = self.routed(message.without_secrets)
        return personal > _ASKS and news < _TELLS

    def tells(self, one: Found) -> bool:
        """Whether it says something of the user's life, as a request of one sentence seldom does."""
        if one.piece is None or one.facts or len(one.piece.sentences) > 1:
            return True
        return self.routed(one.piece.message.without_secrets).news > _TELLS

    def without_requests(self, one: Found) -> Found:
        """Only the sentences that tell something, if any do. The generator would answer an old request again."""
        sentences = one.piece.own if one.piece and len(one.piece.own) > 1 else ()
        told = [sentence.text for sentence in sentences if sentence.facts or not self._is_request(sentence.text)]
        return replace(one, row=replace(one.row, text=" ".join(told))) if told else one

    def _is_request(self, sentence: str) -> bool:
        return self.routed(sentence).news < _MAY_TELL

    def outdated_among(self, rows: Sequence[Row], at: datetime, least: float = _OUTDATES) -> set[Row]:
        """Those that a later one probably outdates. By default that needs less proof than retiring a fact does."""
        current = [row for row in rows if not row.outdated and row.said_at < at + _WRONG_CLOCK]
        pairs = [(new, old) for new in current for old in rows if new.said_at > old.said_at]
        relations = self.models.reader.relate([(new.text, old.text) for new, old in pairs])
        return {old for (_, old), relation in zip(pairs, relations, strict=True) if relation.replaces > least}

    def replacements(self, one: Found) -> list[Row]:
        """What holds now in place of something outdated."""
        return [Row.of_fact(self.store.facts.latest(fact)) for fact in one.facts if fact.replaced_by]

    def routed(self, text: str, earlier: str | None = None) -> Routed:
        if known := self._routes.get(key := hash((text, earlier))):
            return known
        if len(self._routes) > _REMEMBERED_ROUTES:
            self._routes.clear()
        asks, flags, _ = self.models.router.route(text, earlier)
        self._routes[key] = Routed(1 - asks["none"], flags["news"], flags["correction"], flags["wish"])
        return self._routes[key]
