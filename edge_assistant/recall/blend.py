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
        return [chance(self, row) for row in rows]


ANSWERS = Weights(0.57, -0.20, 2.49, 0.00, -0.24)
HELPS = Weights(0.62, 1.76, -0.50, -0.10, -1.28)
COUNTS = Weights(0.70, 1.94, 0.41, 0.00, 0.10)
KINSHIP = Weights(0.77, 0.93, 1.60, 0.00, 0.58)  # Over the scores of COUNTS: see tally.kinship.


def chance(weights: Sequence[float], features: Sequence[float]) -> float:
    return 1 / (1 + exp(-sum(map(mul, weights, features))))


def logit(probability: float) -> float:
    return log((probability + 1e-3) / (1.001 - probability))
