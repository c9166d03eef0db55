"""Directions in the encoder's space, along which a sort of statement lies whatever its topic.

"I can't swim" shares no word or topic with most requests that it should shape, so search alone misses it.
`python -m evals.directions` fits them, and must be run again when the encoder changes.
"""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.search import Query

FILE = Path(__file__).with_name("directions.json")
Name = Literal["need", "heed"]  # A limit on what the user can or will do; an allergy, diet, medicine or condition.
_LEAN = 0.25  # At this, the direction spreads a store's scores about as widely as a query does.


@dataclass(frozen=True)
class Direction:
    weights: NDArray[np.float32]
    bias: float

    def of(self, vector: NDArray[np.float32]) -> float:
        """Near 1 for that sort of statement, and near 0 for others."""
        return float(vector @ self.weights) + self.bias

    def leaning(self, query: Query) -> Query:
        """A query that finds such statements, and first those nearest to its own topic."""
        vector = query.vector + _LEAN * self.weights
        return replace(query, text="", vector=vector / np.linalg.norm(vector), dates=[])


@cache
def direction(name: Name) -> Direction:
    *weights, bias = json.loads(FILE.read_bytes())[name]
    return Direction(np.array(weights, np.float32), bias)
