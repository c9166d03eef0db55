"""The quick cross-encoder that orders the results of an explicit search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge_assistant.inference.runtime import batches, open_session, open_tokenizer
from edge_assistant.inference.shipped import shipped_model


class Ranker:
    def __init__(self, folder: Path | None = None, *, threads: int = 0) -> None:
        folder = folder or shipped_model("ranker")
        self._session = open_session(folder / "ranker.onnx", threads=threads)
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        self._tokenizer.enable_truncation(128)

    def scores(self, query: str, passages: Sequence[str]) -> NDArray[np.float32]:
        """Logits, from about -11 for an unrelated passage to 10 for an answer."""
        scores = np.empty(len(passages), np.float32)
        for places, inputs in batches([self._tokenizer.encode(query, passage) for passage in passages]):
            scores[places] = self._session.run(None, inputs)[0][:, 0]
        return scores
