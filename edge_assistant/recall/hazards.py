"""The reference of conditions and their hazards, and which of its entries a memory and a request come under.

A generator that fits on a laptop often names the wrong hazard, so a warning is quoted from hazards.toml instead. Search
draws up a shortlist of conditions, and the reader decides.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.words import terms, word_index

_BY_WORDS, _BY_VECTOR = 3, 3
_MAY_STATE = 0.15
_REMEMBERED = 2000
_WORD = r"[\w'-]+"


class Hazard(NamedTuple):
    things: str
    warning: str


class Condition(NamedTuple):
    names: str
    advice: str  # For a request that names none of its hazards.
    hazards: tuple[Hazard, ...]
    is_advice_medical: bool = False  # It suits only a request about a medicine or a symptom.


@cache
def conditions() -> list[Condition]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).values()
    return [Condition(hazards=tuple(Hazard(**hazard) for hazard in one.pop("hazard")), **one) for one in entries]


def named_in(text: str) -> list[Condition]:
    """The conditions that have a name which stands in the text. An abbreviation must be in capitals."""
    typed = f" {' '.join(re.findall(_WORD, text))} "

    def holds(name: str) -> bool:
        return f" {name} " in typed if name.isupper() else f" {name.lower()} " in typed.lower()

    return [condition for condition in conditions() if any(map(holds, condition.names.split(", ")))]


class Reference:
    def __init__(self, models: Specialists) -> None:
        self._models = models
        self._stated: dict[int, dict[Condition, float]] = {}  # By hash, so that no erased text stays here.

    def stated_in(self, texts: Sequence[str], vectors: Sequence[NDArray[np.float32]]) -> list[dict[Condition, float]]:
        """For each text, the conditions that it may say someone has, with their chances."""
        if len(self._stated) > _REMEMBERED:
            self._stated.clear()
        unread = {text: vector for text, vector in zip(texts, vectors, strict=True) if hash(text) not in self._stated}
        pairs = self._shortlisted(unread) if unread else []
        chances = self._models.reader.states([(text, condition.names) for text, condition in pairs])
        self._stated |= {hash(text): {} for text in unread}
        for (text, condition), chance in zip(pairs, chances, strict=True):
            if chance > _MAY_STATE:
                self._stated[hash(text)][condition] = chance
        return [self._stated[hash(text)] for text in texts]

    def involved_in(self, text: str, hazards: Sequence[Hazard]) -> dict[Hazard, float]:
        """The chance that following a request, or a piece of advice, runs into each hazard."""
        chances = self._models.reader.involves(text, [hazard.things for hazard in hazards])
        return dict(zip(hazards, chances, strict=True))

    def _shortlisted(self, vectors: dict[str, NDArray[np.float32]]) -> list[tuple[str, Condition]]:
        pairs = []
        with word_index(condition.names for condition in conditions()) as index:
            for text, vector in vectors.items():
                nearest = np.argsort(_name_vectors(self._models) @ vector)[-_BY_VECTOR:].tolist()
                places = dict.fromkeys([*index.matching(terms(text), _BY_WORDS), *nearest])
                pairs += [(text, conditions()[place]) for place in places]
        return pairs


@lru_cache(maxsize=1)
def _name_vectors(models: Specialists) -> NDArray[np.float32]:
    """Less their mean, or the vaguest condition would be nearest to every text."""
    vectors = models.encoder.passages([condition.names for condition in conditions()])
    centred: NDArray[np.float32] = vectors - vectors.mean(0)
    return centred
