"""What a message wants of the open document: kernel ridge regression, fitted to the examples in requests.toml."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.specialists import Specialists

# `other` is a message about something else, and `prose` a line that asks for nothing, such as a document's own.
Kind = Literal["summary", "lookup", "discuss", "other", "prose"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_RIDGE, _MEANING = 0.5, 2.0


class _Features(NamedTuple):
    """A vector is mostly about the topic. The words, and how the text opens and ends, tell how it is asked."""

    vector: NDArray[np.float32]
    words: set[str]
    edges: set[str]


class Requests:
    def __init__(self, models: Specialists) -> None:
        """It is fitted here, in about a second, so that it always suits the present encoder."""
        lines = tomllib.loads(files("edge_assistant.documents").joinpath("requests.toml").read_text("utf-8"))
        examples = [(line, place) for place, kind in enumerate(KINDS) for line in lines[kind].strip().split("\n")]
        texts, wanted = [text for text, _ in examples], np.eye(len(KINDS))[[place for _, place in examples]]
        vectors = models.encoder.passages(texts)
        self._models, self._centre = models, vectors.mean(0)
        self._examples = list(map(self._features, texts, vectors))
        self._vectors = np.stack([example.vector for example in self._examples])
        kernel = np.stack([self._likeness(example) for example in self._examples])
        self._weights = np.linalg.solve(kernel + _RIDGE * np.eye(len(texts)), wanted)

    def kind(self, text: str) -> Kind:
        features = self._features(text, self._models.encoder.passages([text])[0])
        return KINDS[int((self._likeness(features) @ self._weights).argmax())]

    def _features(self, text: str, vector: NDArray[np.float32]) -> _Features:
        words, centred = re.findall(r"\w+|[^\w\s]", text.lower()) or [""], vector - self._centre
        edges = {f"^{words[0]}", f"^{' '.join(words[:2])} ", f"{words[-1]}$"}
        return _Features(centred / np.linalg.norm(centred), set(words), edges)

    def _likeness(self, features: _Features) -> NDArray[np.float64]:
        """To each example."""
        wording = [_cosine(features.words, one.words) + _cosine(features.edges, one.edges) for one in self._examples]
        return np.asarray(1 + _MEANING * self._vectors @ features.vector + wording, np.float64)


@lru_cache(maxsize=1)
def fitted(models: Specialists) -> Requests:
    return Requests(models)


def _cosine(first: set[str], second: set[str]) -> float:
    return float(len(first & second) / (len(first) * len(second)) ** 0.5)
