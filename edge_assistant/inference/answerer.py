"""The model that finds the words in a passage that answer a question, or finds that there are none."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_assistant.errors import ModelError
from edge_assistant.files import fingerprint
from edge_assistant.inference.runtime import open_session, open_tokenizer
from edge_assistant.inference.tagging import whole_words
from edge_assistant.paths import models_folder

GRAPH, TOKENIZER, RECORD = "answerer.onnx", "tokenizer.json", "fingerprints"
_MAX_TOKENS, _MAX_ANSWER_TOKENS = 384, 40


class Found(NamedTuple):
    start: int
    end: int
    margin: float  # In logits, over there being no answer.


def answerer_folder() -> Path:
    return models_folder() / "answerer-1"


def fingerprints(folder: Path) -> str:
    return " ".join(fingerprint(folder / name) for name in (GRAPH, TOKENIZER))


def has_answerer() -> bool:
    """Whether setup has built it, and it is intact."""
    folder = answerer_folder()
    try:
        return (folder / RECORD).read_bytes() == fingerprints(folder).encode()
    except OSError:
        return False


class Answerer:
    def __init__(self, *, threads: int = 0) -> None:
        if not has_answerer():
            raise ModelError("The model that checks answers in documents is not set up. Run: edge-assistant setup")
        self._session = open_session(answerer_folder() / GRAPH, threads=threads)
        self._tokenizer = open_tokenizer(answerer_folder() / TOKENIZER)
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def find(self, question: str, passage: str) -> Found:
        encoding = self._tokenizer.encode(question, passage)
        [[logits]] = self._session.run(None, {"tokens": np.array([encoding.ids], np.int64)})
        places = np.flatnonzero(np.array(encoding.sequence_ids) == 1)
        length = places - places[:, None]
        is_span = (length >= 0) & (length < _MAX_ANSWER_TOKENS)
        scores = np.where(is_span, logits[places, :1] + logits[places, 1], -np.inf)
        first, last = places[list(np.unravel_index(scores.argmax(), scores.shape))]
        start, end = whole_words(passage, encoding.offsets[first][0], encoding.offsets[last][1])
        return Found(start, end, float(scores.max() - logits[0].sum()))
