"""Joins the reader's verdict with the encoder's, since the two err in different ways.

The weights are those of a logistic regression. `python -m evals.blend` fits and prints them. Adding the ranker's score
did not make them better.
"""

from collections.abc import Sequence
from math import exp, log
from operator import mul
from typing import NamedTuple


class Features(NamedTuple):
    read: float  # The reader's logit.
    nearness: float  # The cosine, rescaled.
    gap: float  # How far that is behind the best one.
    need: float  # How far it states a limit on what the user can or will do. Only advice weighs it.
    bias: float = 1.0


class Weights(Features):
    def of(self, rows: Sequence[Features]) -> list[float]:
        return [1 / (1 + exp(-sum(map(mul, self, row)))) for row in rows]


ANSWERS = Weights(0.55, 0.72, 1.38, 0.00, -0.51)
HELPS = Weights(0.39, 2.19, -0.18, 0.43, -1.87)
COUNTS = Weights(0.76, 1.70, 0.86, 0.00, -0.66)


def logit(probability: float) -> float:
    return log((probability + 1e-3) / (1.001 - probability))
