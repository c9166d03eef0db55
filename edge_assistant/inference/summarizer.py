"""The pointer-generator that turns an exchange into facts. Content is copied by offset, so it is exactly as typed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_assistant.inference.exchange import END, END_OF_FACT, START, UNKNOWN, Vocabulary, encode_exchange, readings
from edge_assistant.inference.phrasing import MAX_FACT_WORDS, Written, drops_negation, is_grounded, phrase
from edge_assistant.inference.runtime import open_session, open_tokenizer
from edge_assistant.inference.shipped import shipped_model
from edge_assistant.inference.words import Word

_MAX_STEPS = 120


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
        for reading in readings(previous, message, earlier):
            source = reading.source
            arrays = encode_exchange(reading, self._tokenizer, self._vocabulary)
            *encoded, lower, bare = self._encoder.run(None, {name: array[None] for name, array in arrays.items()})
            for written, probability in self._decode(source, arrays["words"][:, 1], encoded):
                fact = phrase(written, source, lower[0] > 0, bare[0] > 0)
                if (
                    is_grounded(written, reading)
                    and not drops_negation(written, reading)
                    and 1 < len(fact.split()) <= MAX_FACT_WORDS
                ):
                    facts.setdefault(fact.casefold(), (fact, probability))
        return Summary(dict(facts.values()))

    def _decode(
        self, source: Sequence[Word], ids: np.ndarray, encoded: list[np.ndarray]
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
            if not fact and pooled[END] > 0.5:  # "Nothing more" stands against every way to begin a fact.
                break
            pooled[[UNKNOWN, START, END]] = 0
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
