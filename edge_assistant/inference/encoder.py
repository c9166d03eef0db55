"""The dual encoder: questions and passages become unit vectors, to be compared by inner product."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge_assistant.inference.runtime import batches, open_session, open_tokenizer
from edge_assistant.inference.shipped import shipped_model

DIMENSIONS = 384


class Encoder:
    def __init__(self, folder: Path | None = None, *, threads: int = 0) -> None:
        folder = folder or shipped_model("encoder")
        self._session = open_session(folder / "encoder.onnx", threads=threads)
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        self._tokenizer.enable_truncation(256)

    def question(self, text: str) -> NDArray[np.float32]:
        return self._encode([f"query: {text}"]).reshape(DIMENSIONS)

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._encode([f"passage: {text}" for text in texts])

    def knows(self, word: str) -> bool:
        """Whether the word is in its vocabulary. It tells other words apart poorly."""
        return self._tokenizer.token_to_id(word) is not None

    def commonest_beginning(self, letters: str) -> str:
        """The first word of its vocabulary, which is in order of frequency, that begins so. Failing one, `letters`."""
        found = re.search(rf"\n({re.escape(letters)}[a-z]*)\n", self._vocabulary)
        return found[1] if found else letters

    @cached_property
    def _vocabulary(self) -> str:
        ids = self._tokenizer.get_vocab()
        return "\n".join(sorted(ids, key=ids.__getitem__))

    def _encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for places, inputs in batches([self._tokenizer.encode(text) for text in texts]):
            [states] = self._session.run(["last_hidden_state"], inputs)
            vectors[places] = np.einsum("bth,bt->bh", states, inputs["attention_mask"].astype(np.float32))
        vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
        return vectors
