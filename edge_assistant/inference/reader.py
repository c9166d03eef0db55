"""The cross-encoder that reads a memory against a message, or a new fact against an old one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from edge_assistant.inference.runtime import batches, open_session, open_tokenizer
from edge_assistant.inference.shipped import shipped_model

MAX_TOKENS = 128
_MAX_ANSWER_TOKENS = 20


class Verdict(NamedTuple):
    """Three probabilities, and the likeliest answer."""

    answers: float  # The memory answers the message.
    helps: float  # The memory should be used in the reply.
    personal: float  # The message asks for something that only a memory could hold.
    answer: str


class Relation(NamedTuple):
    replaces: float
    repeats: float
    beside: float


class Reader:
    def __init__(self, folder: Path | None = None, *, threads: int = 0) -> None:
        folder = folder or shipped_model("reader")
        self._session = open_session(folder / "reader.onnx", threads=threads)
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def read(self, message: str, memories: Sequence[str]) -> list[Verdict]:
        encodings = [self._tokenizer.encode(message, memory) for memory in memories]
        return [
            Verdict._make([*verdict.tolist(), _answer(memory, encoding, spans)])
            for memory, encoding, (verdict, spans) in zip(
                memories, encodings, self._run(encodings, "verdict"), strict=True
            )
        ]

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """For each pair, how the first statement, said later, bears on the second."""
        encodings = [self._tokenizer.encode(later, earlier) for later, earlier in pairs]
        return [Relation(*relation.tolist()) for relation, _ in self._run(encodings, "relation")]

    def _run(self, encodings: Sequence[Encoding], head: str) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        results: dict[int, tuple[NDArray[np.float32], NDArray[np.float32]]] = {}
        for places, inputs in batches(encodings):
            outputs = self._session.run([head, "spans"], {"tokens": inputs["input_ids"]})
            results |= dict(zip(places, zip(*outputs, strict=True), strict=True))
        return [results[place] for place in range(len(encodings))]


def _answer(memory: str, encoding: Encoding, spans: NDArray[np.float32]) -> str:
    """The best run of whole words. `spans` is [tokens, 2]: start and end logits."""
    places = np.flatnonzero(np.array(encoding.sequence_ids) == 1)
    if not len(places):
        return ""
    length = places - places[:, None]
    scores = np.where((length >= 0) & (length < _MAX_ANSWER_TOKENS), spans[places, :1] + spans[places, 1], -np.inf)
    first, last = places[list(np.unravel_index(scores.argmax(), scores.shape))]
    start, end = encoding.offsets[first][0], encoding.offsets[last][1]
    while start and memory[start - 1 : start + 1].isalnum():
        start -= 1
    while end < len(memory) and memory[end - 1 : end + 1].isalnum():
        end += 1
    return memory[start:end].strip()
