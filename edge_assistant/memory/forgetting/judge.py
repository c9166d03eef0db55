"""How likely a sentence is to give a target away: the reader's word, less where the sentence is one of a crowd.

Among hundreds of messages some always seem a little like the target, and the reader believes too many of those. So a
sentence keeps its whole score only if the encoder puts it well ahead of the store's other near misses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import Literal

from edge_assistant.memory.forgetting import wording
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.entries import Entries
from edge_assistant.storage.vectors import Floats

# Fitted on the reader's set-aside blocks among 400 other messages, and bound to the shipped encoder.
_CROWD = 15  # The passage of this rank stands for the crowd,
_THINNEST_CROWD, _USUAL_CROWD, _DENSEST_CROWD = 0.58, 0.63, 0.67  # and has about this cosine.
_LEAD, _STEEPNESS = 0.085, 56  # Each unit of cosine that a sentence lacks of this lead costs so many log odds.
_NEGLIGIBLE, _CONTRADICTS = 0.05, 0.9
_SUPPORTS, _SUPPORTED = 0.7, 0.9  # A sentence that bears the fact out, or is borne out by it, this well
_IMPLIED = 0.3  # scores at least this.


@dataclass(frozen=True)
class Target:
    """What is to be forgotten: a fact, a topic as the user named it, or some words that are being erased."""

    text: str
    kind: Literal["fact", "topic", "words"] = "fact"

    @cached_property
    def keys(self) -> set[str]:
        return wording.keys(self.text)

    @cached_property
    def values(self) -> set[str]:
        """The keys that tell something by themselves: names, numbers, and a fact's last word."""
        last = wording.last_key(self.text) if self.kind == "fact" else set()
        return wording.names_and_numbers(self.text) | last

    @cached_property
    def _phrase(self) -> str:
        return wording.phrase(self.text)

    def is_spelled_out_in(self, sentence: str) -> bool:
        """A fact must end the sentence, since more words may change it: "I like coffee cake"."""
        said = wording.phrase(sentence)
        if not self.keys:
            return said == self._phrase
        if " is called " in self._phrase and self._phrase.replace(" is called ", " ") in said:
            return True  # The summarizer writes such a fact for the words "my cat Zephyrine".
        return self._phrase in said if self.kind == "topic" else said.endswith(self._phrase)


class Judge:
    """Without models it knows only the very words. Without `passages` it assumes the usual crowd."""

    def __init__(self, models: Specialists | None, passages: Entries | None) -> None:
        self._models, self._passages = models, passages
        self._scores: dict[tuple[str, str], float] = {}
        self._bars: dict[str, tuple[Floats, float]] = {}  # By target: its vector, and the cosine that costs nothing.
        self.pairs_read = 0

    @property
    def knows_meaning(self) -> bool:
        return self._models is not None

    def scores(self, target: Target, sentences: Sequence[str]) -> list[float]:
        for sentence in filter(target.is_spelled_out_in, sentences):
            self._scores[target.text, sentence] = 1.0
        fresh = [sentence for sentence in dict.fromkeys(sentences) if (target.text, sentence) not in self._scores]
        if self._models and fresh:
            self.pairs_read += len(fresh)
            judged = self._models.reader.reveals(target.text, [_tidy(sentence) for sentence in fresh])
            for sentence, score in zip(fresh, judged, strict=True):
                if score < _IMPLIED and self._implies(self._models, sentence, target):
                    score = _IMPLIED
                elif score > _NEGLIGIBLE and self._gives_another_value(self._models, sentence, target):
                    score = _NEGLIGIBLE
                self._scores[target.text, sentence] = self._discounted(self._models, target, sentence, score)
        return [self._scores.get((target.text, sentence), 0.0) for sentence in sentences]

    def _implies(self, models: Specialists, sentence: str, target: Target) -> bool:
        """A second opinion, from the head that checks facts. With two shared words, it is asked both ways."""
        shared = target.keys & wording.keys(sentence) if target.kind == "fact" else set()
        ways = [((_tidy(sentence), target.text), _SUPPORTS), ((target.text, _tidy(sentence)), _SUPPORTED)]
        return any(models.reader.supports([pair])[0] > bar for pair, bar in ways[: len(shared)])

    def _gives_another_value(self, models: Specialists, sentence: str, target: Target) -> bool:
        """Another town or number looks like the fact, and tells nothing of it."""
        keys = tuple(wording.keys(sentence))
        if target.kind != "fact" or any(value.endswith(keys) for value in target.values):  # "'21" is 2021.
            return False
        return models.reader.relate([(_tidy(sentence), target.text)])[0].replaces > _CONTRADICTS

    def _discounted(self, models: Specialists, target: Target, sentence: str, score: float) -> float:
        if score < _NEGLIGIBLE:
            return score
        if target.text not in self._bars:
            vector = models.encoder.question(target.text)
            self._bars[target.text] = vector, self._crowd(vector) + _LEAD
        vector, bar = self._bars[target.text]
        shortfall = bar - float(models.encoder.passages([sentence])[0] @ vector)
        kept = score * exp(-_STEEPNESS * max(shortfall, 0))
        return kept / (kept + 1 - score)

    def _crowd(self, vector: Floats) -> float:
        if self._passages is None:
            return _USUAL_CROWD
        nearest = self._passages.fetch(self._passages.index.nearest(vector, _CROWD))
        if len(nearest) < _CROWD:
            return _THINNEST_CROWD
        # If many messages are on the very topic, they are no near misses.
        return max(_THINNEST_CROWD, min(_DENSEST_CROWD, *(float(passage.vector @ vector) for passage in nearest)))


def _tidy(sentence: str) -> str:
    """With a capital and a full stop. The reader is readier to believe untidy text, so all is shown to it alike."""
    sentence = sentence[:1].upper() + sentence[1:].rstrip(",; ")
    return sentence if sentence.endswith((".", "?", "!")) else f"{sentence}."
