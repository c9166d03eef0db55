"""Joins the reader's verdict with the ranker's and the encoder's, since the three err in different ways.

The weights are those of a logistic regression. `python -m evals.blend` fits and prints them.
"""

from collections.abc import Sequence
from math import exp, log
from operator import mul
from typing import NamedTuple


class Features(NamedTuple):
    read: float  # The reader's logit.
    rank: float  # The ranker's logit.
    nearness: float  # The cosine, rescaled.
    gap: float  # How far that is behind the best one.
    need: float  # How far it states a limit on what the user can or will do. Only advice weighs it.
    bias: float = 1.0


class Weights(Features):
    def of(self, rows: Sequence[Features]) -> list[float]:
        return [1 / (1 + exp(-sum(map(mul, self, row)))) for row in rows]


ANSWERS = Weights(0.46, 0.1, 0.8, 0.8, 0.0, -0.5)
HELPS = Weights(0.45, 0.1, 2.8, 2.0, 2.0, -2.2)
COUNTS = Weights(1.0, 0.0, 0.0, 0.0, 0.0, 0.0)


def logit(probability: float) -> float:
    return log((probability + 1e-3) / (1.001 - probability))
