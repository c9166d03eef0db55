"""The pointer-generator that turns an exchange into facts. Content is copied by offset, so it is exactly as typed."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_assistant.inference.exchange import (
    END,
    END_OF_FACT,
    START,
    UNKNOWN,
    Reading,
    Vocabulary,
    encode_exchange,
    readings,
    recap,
    sentence_reading,
    sentences_of,
)
from edge_assistant.inference.phrasing import (
    MAX_FACT_WORDS,
    Written,
    doubles_negation,
    drops_negation,
    is_grounded,
    phrase,
)
from edge_assistant.inference.runtime import open_session, open_tokenizer
from edge_assistant.inference.shipped import shipped_model
from edge_assistant.inference.words import Word, as_typed
from edge_assistant.text import STOP_WORDS, content_words

_MAX_STEPS = 120
_NOTHING = 0.99  # Where writing nothing is this likely, insisting is no use.
_RECAPPED = 0.4  # The confidence at which a fact stands in for its sentence.


@dataclass(frozen=True)
class Summary:
    confidence: dict[str, float]  # Each fact in order, with the probability of its wording.

    @property
    def facts(self) -> list[str]:
        return list(self.confidence)


class Summarizer:
    def __init__(self, folder: Path | None = None, *, threads: int = 0) -> None:
        folder = folder or shipped_model("summarizer")
        self._encoder = open_session(folder / "encoder.onnx", threads=threads)
        self._decoder = open_session(folder / "decoder.onnx", threads=1)  # A step is too small to share out.
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        self._vocabulary = Vocabulary(**json.loads((folder / "vocabulary.json").read_bytes()))

    def summarize(self, message: str, previous: str | None = None, earlier: Sequence[str] = ()) -> Summary:
        """`previous` is the assistant's last reply, and `earlier` the user's messages before it, oldest first."""
        facts: dict[str, tuple[str, float]] = {}
        for window in readings(previous, message, earlier):
            for fact, probability in self._read(window).items():
                facts.setdefault(fact.casefold(), (fact, probability))
        return Summary(dict(facts.values()))

    def insist(self, message: str, previous: str | None = None) -> Summary:
        """The likeliest fact in a short message that is known to hold one, even if writing none is likelier."""
        window = next(readings(previous, message), None)
        return Summary(self._write(window, insist=True) if window else {})

    def _read(self, window: Reading) -> dict[str, float]:
        """Only the whole window shows whether it is pasted text or fiction. But read whole, its people get mixed up."""
        parts = sentences_of(window)
        whole = self._write(window)
        if not whole or not parts:
            return whole
        facts, recaps = dict[str, float](), list[str]()
        for sentence in parts:
            written = self._write(sentence_reading(window, recaps, sentence))
            recaps.append(recap(as_typed(sentence), [fact for fact in written if written[fact] > _RECAPPED]))
            facts = facts | {fact: sure for fact, sure in written.items() if fact not in facts}
        stated = content_words(" ".join(facts))
        missed = {fact: sure for fact, sure in whole.items() if sure > _RECAPPED and _is_news(fact, stated)}
        return facts | missed

    def _write(self, reading: Reading, *, insist: bool = False) -> dict[str, float]:
        source, facts = reading.source, {}
        arrays = encode_exchange(reading, self._tokenizer, self._vocabulary)
        *encoded, lower, bare = self._encoder.run(None, {name: array[None] for name, array in arrays.items()})
        for written, probability in self._decode(source, arrays["words"][:, 1], encoded, insist):
            fact = phrase(written, source, lower[0] > 0, bare[0] > 0)
            is_reversed = drops_negation(written, reading) or doubles_negation(written)
            if is_grounded(written, reading) and not is_reversed and 1 < len(fact.split()) <= MAX_FACT_WORDS:
                facts[fact] = probability
        return facts

    def _decode(
        self, source: Sequence[Word], ids: np.ndarray, encoded: list[np.ndarray], insist: bool
    ) -> list[tuple[list[Written], float]]:
        """Each fact with its probability. Decoding is greedy, and all the ways to write one word are pooled."""
        inputs = dict(zip(("states", "keys", "allowed", "padding", "hidden", "attention"), encoded, strict=True))
        inputs["covered"] = inputs["attention"]
        keys = [word.key for word in source]
        size = len(self._vocabulary.words)
        choices = np.where(ids == UNKNOWN, [size + keys.index(key) for key in keys], ids)
        facts: list[tuple[list[Written], float]] = []
        fact: list[Written] = []
        choice, probability = START, 1.0
        for _ in range(_MAX_STEPS):
            inputs["word"] = np.array([choice if choice < size else UNKNOWN], np.int64)
            inputs["matches"] = (choices == choice).astype(np.float32)[None]
            generate, copy, inputs["hidden"], inputs["attention"], inputs["covered"] = self._decoder.run(None, inputs)
            pooled = np.bincount(choices, copy[0], size + len(source))
            pooled[:size] += generate[0]
            if insist and choice == START and pooled[END] < _NOTHING:
                pooled = pooled / (1 - pooled[END])
            elif not fact and pooled[END] > 0.5:  # "Nothing more" stands against every way to begin a fact.
                break
            pooled[[UNKNOWN, START, END]] = 0
            pooled[choices[_spent(fact, keys)]] = 0
            choice = int(pooled.argmax())
            probability *= float(pooled[choice])
            if choice == END_OF_FACT:
                facts.append((fact, probability))
                fact, probability = [], 1.0
            elif choice in choices:
                place = int(np.where(choices == choice, inputs["attention"][0], -1).argmax())
                fact.append(Written(keys[place], place))
            else:
                fact.append(Written(self._vocabulary.words[choice], None))
        return [pair for pair in facts if pair[0]]


def _is_news(fact: str, stated: set[str]) -> bool:
    words = content_words(fact)
    return len(words - stated) > len(words & stated)


def _spent(fact: Sequence[Written], keys: Sequence[str]) -> list[int]:
    """The places of the words that a fact has copied as often as the source has them."""
    copied = Counter(key for key, place in fact if place is not None and key not in STOP_WORDS and key[0].isalnum())
    return [keys.index(key) for key, count in copied.items() if count >= keys.count(key)]
