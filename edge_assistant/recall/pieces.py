"""A message as the pieces that may be recalled: a sentence or a few, with no secret and nothing that was taken back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from edge_assistant.inference.words import sentences, split_words, windows
from edge_assistant.memory.search import redacted
from edge_assistant.recall.evidence import Row
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

_PIECE_WORDS, _LONGEST_SENTENCE = 30, 70
_LONG_MESSAGE = 1200  # Characters. Of a longer one, only the passage that search found is read.


@dataclass(frozen=True)
class Sentence:
    text: str
    facts: tuple[Fact, ...] = ()  # Those that were drawn from it.

    @property
    def outdated(self) -> bool:
        return any(fact.replaced_by for fact in self.facts)

    @property
    def asks(self) -> bool:
        return self.text.endswith("?") and not self.facts

    def __len__(self) -> int:
        return len(self.text.split())


@dataclass(frozen=True)
class Piece:
    """A run of a message's sentences."""

    message: Message
    sentences: tuple[Sentence, ...]  # All of the message's.
    first: int
    end: int

    @property
    def own(self) -> tuple[Sentence, ...]:
        return self.sentences[self.first : self.end]

    @property
    def facts(self) -> list[Fact]:
        return [fact for sentence in self.own for fact in sentence.facts]

    @property
    def row(self) -> Row:
        text = " ".join(sentence.text for sentence in self.own)
        return Row(text, self.message.said_at, message=self.message, outdated=any(one.outdated for one in self.own))

    def widened(self, words: int) -> Self:
        """With as many of its neighbours as fit, the nearest first. Questions are left out, but for an opening one."""
        kept, room = set(range(self.first, self.end)), words - sum(map(len, self.own))
        others = set(range(len(self.sentences))) - kept
        for place in sorted(others, key=lambda place: max(self.first - place - 0.5, place - self.end + 1)):
            sentence = self.sentences[place]
            if (
                (place == 0 or not sentence.asks)
                and sentence.outdated <= self.own[0].outdated
                and len(sentence) <= room
            ):
                kept.add(place)
                room -= len(sentence)
        chosen = tuple(self.sentences[place] for place in sorted(kept))
        return replace(self, sentences=chosen, first=0, end=len(chosen))


def pieces(message: Message, store: Store, passage: str = "") -> list[Piece]:
    """`passage` is the part of the message that search found."""
    safe = redacted(message)
    parts = sentences_of(message, store, passage)
    found: list[Piece] = []
    for place, sentence in enumerate(parts):
        last = found[-1].own if found else ()
        if last and last[0].outdated == sentence.outdated and sum(map(len, last)) + len(sentence) <= _PIECE_WORDS:
            found[-1] = replace(found[-1], end=place + 1)
        else:
            found.append(Piece(safe, parts, place, place + 1))
    return found


def sentences_of(message: Message, store: Store, passage: str = "") -> tuple[Sentence, ...]:
    text = message.without_secrets
    if len(text) > _LONG_MESSAGE:
        start = max(text.find(passage[:40]), 0)
        text = text[start : start + (len(passage) or _LONG_MESSAGE)]
    parts = [" ".join(part.split()) for sentence in sentences(text) for part in _bounded(sentence)]
    words = [content_words(part) for part in parts]
    facts = [(fact, _source(fact.text, words)) for fact in store.facts.mentioned_in(message.id)]
    withdrawn = {_source(fact, words) for fact in store.facts.dropped(message.id)}
    return tuple(
        Sentence(part, tuple(fact for fact, source in facts if source == place))
        for place, part in enumerate(parts)
        if place not in withdrawn
    )


def _bounded(sentence: str) -> Iterator[str]:
    """Dictation has no full stops."""
    if len(sentence.split()) <= _LONGEST_SENTENCE:
        yield sentence
        return
    for words in windows(split_words(sentence), _LONGEST_SENTENCE * 2 // 3):
        yield sentence[words[0].start : words[-1].end]


def _source(fact: str, words: Sequence[set[str]]) -> int | None:
    """The place of the sentence that gave a fact most of its words."""
    shared = [len(content_words(fact) & own) for own in words]
    return shared.index(max(shared)) if any(shared) else None
