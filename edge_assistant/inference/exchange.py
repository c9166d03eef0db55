"""Turns an exchange (the chat's last turns, and the message) into the summarizer's input arrays.

Training and inference both use this, so the model always sees what it was trained on.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import log
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_assistant.inference.words import LINE_BREAK, Word, as_typed, sentences, split_words, windows
from edge_assistant.text import content_words

if TYPE_CHECKING:
    from tokenizers import Tokenizer

UNKNOWN, START, END_OF_FACT, END = range(4)
SPECIAL_WORDS = ["<unknown>", "<start>", "<end of fact>", "<end>"]
SHAPES = 8
RARITY_BINS = 8
ASSISTANT, MESSAGE, EARLIER = range(3)  # Who said a word, and when.
EARLIER_WORDS = 60
PREVIOUS_WORDS = 32  # The question comes at the end of a reply.
WINDOW_WORDS = 96
LEAD_WORDS = 24
_PRECEDING_WORDS = 24
_RECAP_WORDS = 30
_WHOLE_WORDS, _SENTENCE_CONTEXT = 28, 44
_PIECES_PER_WORD = 3  # Enough to tell what kind of word it is; the text itself is copied by offset.


@dataclass
class Vocabulary:
    words: list[str]  # What the decoder may write without pointing, commonest first.
    idf: dict[str, float]  # Of common words; any other counts as the rarest.
    ids: dict[str, int] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.ids = {word: i for i, word in enumerate(self.words)}


class Reading(NamedTuple):
    """One window of a message. Later windows also see how it began, which may say that the rest is pasted text."""

    lead: Sequence[Word]
    earlier: Sequence[Word]  # The user's last words before the window.
    previous: Sequence[Word]  # The end of the assistant's reply.
    words: Sequence[Word]

    @property
    def source(self) -> list[Word]:
        return [word for part in self for word in part]


def readings(previous: str | None, message: str, earlier: Sequence[str] = ()) -> Iterator[Reading]:
    """`previous` is the assistant's last reply, and `earlier` the user's messages before it, oldest first."""
    words, done = split_words(message.strip()), 0
    for window in windows(words, WINDOW_WORDS):
        if done:
            yield Reading(words[:LEAD_WORDS], words[max(LEAD_WORDS, done - _PRECEDING_WORDS) : done], [], window)
        else:
            said = _last_words("\n".join(earlier), EARLIER_WORDS)
            yield Reading([], said, _last_words(previous or "", PREVIOUS_WORDS), window)
        done += len(window)


def sentences_of(window: Reading) -> list[Sequence[Word]]:
    """The sentences of a window that is long enough to be read one sentence at a time, and otherwise none."""
    words = window.words
    starts = [place for place, word in enumerate(words) if word.opens_sentence and word.key != LINE_BREAK]
    parts = [words[start:end] for start, end in pairwise([0, *starts[1:], len(words)])]
    return parts if len(words) > _WHOLE_WORDS and len(parts) > 1 else []


def sentence_reading(window: Reading, recaps: Sequence[str], sentence: Sequence[Word]) -> Reading:
    """A sentence is read as if it were a turn of its own, after the `recaps` of those before it in its window."""
    if not recaps:
        return window._replace(words=sentence)
    earlier = _last_words(" ".join([as_typed(window.earlier), *recaps]), _SENTENCE_CONTEXT)
    return Reading(window.lead, earlier, [], sentence)


def recap(message: str, facts: Sequence[str]) -> str:
    """An earlier message as context. Its facts stand in for the sentences that they cover: they name who is meant."""
    if facts and len(message.split()) > _RECAP_WORDS:
        return " ".join(facts)
    stated = content_words(" ".join(facts))
    uncovered = [
        part for part in sentences(message) if len(content_words(part) - stated) > len(content_words(part) & stated)
    ]
    return " ".join([*uncovered, *facts]) if facts else message


def _last_words(text: str, count: int) -> list[Word]:
    return split_words(text.strip()[-20 * count :])[-count:]


def _shape(text: str) -> int:
    if text.isdigit():
        return 1
    if any(character.isdigit() for character in text):
        return 2
    if text.islower():
        return 3
    if text.istitle():
        return 4
    if text.isupper():
        return 5
    return 6 if text.isalpha() else 7


def encode_exchange(reading: Reading, tokenizer: "Tokenizer", vocabulary: Vocabulary) -> dict[str, NDArray[np.int64]]:
    """`pieces` is [tokens, 4]: id, speaker, shape, TF-IDF bin. `words` is [words, 3]: first token, id, sentence."""
    source = reading.source
    context = len(source) - len(reading.words)
    # A lead is context like a reply: nothing is learned from it.
    speakers = [who for who, part in zip((ASSISTANT, EARLIER, ASSISTANT, MESSAGE), reading, strict=True) for _ in part]
    keys = [word.key for word in source]
    counts = Counter(keys)
    spellings = ["|" if word.key == LINE_BREAK else word.text.replace("’", "'") for word in source]
    encoding = tokenizer.encode(spellings, is_pretokenized=True, add_special_tokens=False)
    ids_by_word: list[list[int]] = [[] for _ in source]
    for token, index in zip(encoding.ids, encoding.word_ids, strict=True):
        ids_by_word[index].append(token)

    separator, unknown = tokenizer.token_to_id("[SEP]"), tokenizer.token_to_id("[UNK]")
    pieces, words, sentence = [(tokenizer.token_to_id("[CLS]"), int(bool(reading.lead)), 0, 0)], [], 0
    for i, (word, key, ids, speaker) in enumerate(zip(source, keys, ids_by_word, speakers, strict=True)):
        if i == context:
            pieces.append((separator, 0, 0, 0))
        sentence += word.opens_sentence
        words.append((len(pieces), vocabulary.ids.get(key, UNKNOWN), sentence))
        rarity = min(RARITY_BINS - 1, int((1 + log(counts[key])) * vocabulary.idf.get(key, RARITY_BINS)))
        pieces += [(token, speaker, _shape(word.text), rarity) for token in ids[:_PIECES_PER_WORD] or [unknown]]
    pieces.append((separator, MESSAGE, 0, 0))
    return {"pieces": np.array(pieces, np.int64), "words": np.array(words, np.int64)}
