"""Finds where a document answers a question: by words first, so that nothing waits for it to be encoded."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_assistant.documents.document import Document, Passage
from edge_assistant.inference.answerer import Answerer, Found
from edge_assistant.inference.words import sentences
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.words import terms, word_index

ON_TOPIC = -6.0  # The ranker's logit below which a passage has little to do with the question.
_WEAK = -3.0  # Below this, the words may have missed a passage that puts it another way.
_BY_WORDS, _BY_MEANING = 10, 6
_MAX_ENCODED = 300  # Passages, which take some seconds.
_READ = 3
_BEHIND = 1.5  # A passage that trails the best by more of the ranker's logits is not read.


class Ranked(NamedTuple):
    place: int
    score: float


class Quote(NamedTuple):
    passage: Passage
    words: str  # Whole sentences from it.


class Answer(NamedTuple):
    margin: float  # In the answerer's logits, over there being none.
    quote: Quote


class Finder:
    def __init__(self, document: Document, models: Specialists) -> None:
        self.document, self._models = document, models
        self._texts = [passage.headed for passage in document.passages]

    def ranked(self, question: str) -> list[Ranked]:
        """The passages that bear most on the question, best first. There is always one."""
        wanted = terms(question)
        with word_index(self._texts) as index:
            by_words = index.matching(wanted, _BY_WORDS)
        if by_words and any(term.is_spelled for term in wanted):  # The ranker reads only English.
            return [Ranked(place, 0.0) for place in by_words]
        ranked = self._scored(question, list(by_words))
        if not ranked or max(one.score for one in ranked) < _WEAK:
            nearest = np.argsort(-self._vectors @ self._models.encoder.question(question))[:_BY_MEANING].tolist()
            ranked += self._scored(question, [place for place in nearest if place not in by_words])
        return sorted(ranked, key=lambda one: -one.score)

    def answer(self, question: str, ranked: list[Ranked], answerer: Answerer) -> Answer:
        """The likeliest, however unlikely."""
        leading = [one for one in ranked[:_READ] if one.score > ranked[0].score - _BEHIND]
        readings = [self._read(question, one.place, answerer) for one in leading]
        found, passage = max(readings, key=lambda reading: reading[0].margin)
        return Answer(found.margin, Quote(passage, _around(passage.text, found)))

    def _read(self, question: str, place: int, answerer: Answerer) -> tuple[Found, Passage]:
        """The passage is read after the sentences that lead up to it, which may say whom it is about."""
        passage, before = self.document.passages[place], self.document.passages[max(place - 1, 0) : place]
        if before and before[0].place == passage.place:
            passage = passage._replace(text=" ".join([*sentences(before[0].text)[-1:], passage.text]))
        found = answerer.find(question, passage.headed)
        shift = len(passage.headed) - len(passage.text)
        return Found(found.start - shift, found.end - shift, found.margin), passage

    def closest(self, question: str, place: int) -> Quote:
        """The sentence of a passage that comes nearest to the question."""
        passage = self.document.passages[place]
        parts = sentences(passage.text)
        return Quote(passage, parts[int(self._models.ranker.scores(question, parts).argmax())])

    def _scored(self, question: str, places: list[int]) -> list[Ranked]:
        scores = self._models.ranker.scores(question, [self._texts[place] for place in places])
        return list(map(Ranked, places, scores.tolist()))

    @cached_property
    def _vectors(self) -> NDArray[np.float32]:
        return self._models.encoder.passages(self._texts[:_MAX_ENCODED])


def _around(text: str, found: Found) -> str:
    """The sentences that hold the answer, or all of them if it is in their heading."""
    held, end = [], 0
    for sentence in sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        if start < found.end and found.start < end:
            held.append(sentence)
    return " ".join(held) or text
