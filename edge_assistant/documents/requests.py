"""What a message wants of the open document. A linear model over the encoder's vectors is fitted to our examples."""

import tomllib
from importlib.resources import files
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.specialists import Specialists

# `other` is a message about something else, and `prose` a line that asks for nothing, such as a document's own.
Kind = Literal["summary", "lookup", "discuss", "other", "prose"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_RIDGE = 0.1


def examples() -> list[tuple[str, Kind]]:
    lines = tomllib.loads(files(__package__).joinpath("requests.toml").read_text("utf-8"))
    return [(line, kind) for kind in KINDS for line in lines[kind].strip().split("\n")]


class Requests:
    def __init__(self, models: Specialists, taught: list[tuple[str, Kind]] | None = None) -> None:
        """It is fitted here, in under a second, so that it always suits the present encoder."""
        self._models = models
        texts, kinds = zip(*(taught or examples()), strict=True)
        features, wanted = self._features(list(texts)), np.eye(len(KINDS))[list(map(KINDS.index, kinds))]
        spread = features.T @ features + _RIDGE * np.eye(features.shape[1])
        self._weights = np.linalg.solve(spread, features.T @ wanted)

    def kind(self, text: str) -> Kind:
        return KINDS[int((self._features([text]) @ self._weights).argmax())]

    def _features(self, texts: list[str]) -> NDArray[np.float32]:
        """A vector is mostly about the topic, so the opening words, which say how it is asked, get one too."""
        openings = [" ".join(text.lower().split()[:2]) for text in texts]
        distinct = list(dict.fromkeys([*texts, *openings]))
        vectors = dict(zip(distinct, self._models.encoder.passages(distinct), strict=True))
        return np.array([[*vectors[text], *vectors[opening]] for text, opening in zip(texts, openings, strict=True)])
