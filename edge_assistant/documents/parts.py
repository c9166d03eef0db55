"""Cuts a document into a few parts for a summary, and each part down to what the generator has time to read."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from edge_assistant.documents.document import Document, Passage
from edge_assistant.inference.words import sentences
from edge_assistant.text import content_words

WHOLE = 1800  # Characters. A document up to this long is read in one go.
PART = 1100  # What is read of each part of a longer one.
_MAX_PARTS = 10
_OPENING = 1.5  # A passage's first sentence tends to say what it is about.
_PLAIN_LENGTH = 12  # Words. Neither a fragment nor a run-on sentence should win by its length.


class Part(NamedTuple):
    label: str
    text: str
    is_abridged: bool


def parts(document: Document) -> list[Part]:
    """They follow each other, and leave no passage out."""
    ends = list(accumulate(len(passage.text) for passage in document.passages))
    if ends[-1] <= WHOLE:
        return [Part("", key_sentences(document.passages, document, WHOLE), False)]
    count = min(math.ceil(1.3 * ends[-1] / PART), _MAX_PARTS)
    placed = groupby(zip(document.passages, ends, strict=True), lambda pair: (pair[1] - 1) * count // ends[-1])
    groups = [[passage for passage, _ in group] for _, group in placed]
    return [
        Part(_label(group), key_sentences(group, document, PART), sum(len(one.text) for one in group) > PART)
        for group in groups
    ]


def key_sentences(passages: Sequence[Passage], document: Document, room: int) -> str:
    """In their order, the sentences that best cover the words that set these passages apart from the rest."""
    split = [sentences(passage.text) for passage in passages]
    texts = [sentence for own in split for sentence in own]
    if sum(map(len, texts)) <= room:
        return "\n".join(passage.headed for passage in passages)
    bonuses = [1 if place else _OPENING for own in split for place in range(len(own))]
    words, weights = [content_words(text) for text in texts], _weights(passages, document)

    def worth(place: int) -> float:
        gain = sum(weights[word] for word in words[place])
        return bonuses[place] * gain / math.sqrt(max(len(words[place]), _PLAIN_LENGTH))

    chosen: set[int] = set()
    while fitting := [place for place, text in enumerate(texts) if place not in chosen and len(text) <= room]:
        best = max(fitting, key=worth)
        if chosen and not worth(best):
            break
        chosen.add(best)
        room -= len(texts[best]) + 1
        weights.update(dict.fromkeys(words[best], 0.0))
    return " ".join(texts[place] for place in sorted(chosen))


def _weights(passages: Sequence[Passage], document: Document) -> dict[str, float]:
    here = Counter(word for passage in passages for word in content_words(passage.headed))
    everywhere = Counter(word for passage in document.passages for word in content_words(passage.headed))
    total = len(document.passages)
    return {word: math.log(1 + count) * math.log(1 + total / everywhere[word]) for word, count in here.items()}


def _label(group: Sequence[Passage]) -> str:
    first, last = group[0], group[-1]
    if first.page:
        return f"Page {first.page}" if first.page == last.page else f"Pages {first.page}–{last.page}"
    return " to ".join(dict.fromkeys(filter(None, (first.heading, last.heading))))
