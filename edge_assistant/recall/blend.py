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
    bias: float = 1.0


class Weights(Features):
    def of(self, rows: Sequence[Features]) -> list[float]:
        return [1 / (1 + exp(-sum(map(mul, self, row)))) for row in rows]


ANSWERS = Weights(0.46, 0.1, 0.8, 0.8, -0.5)
HELPS = Weights(0.45, 0.1, 2.8, 2.0, -2.2)
COUNTS = Weights(1.0, 0.0, 0.0, 0.0, 0.0)


def features(read: Sequence[float], ranks: Sequence[float], cosines: Sequence[float], best: float) -> list[Features]:
    best = max([best, *cosines])
    return [
        Features(log((p + 1e-3) / (1.001 - p)), rank, 10 * (cosine - 0.7), 10 * (cosine - best))
        for p, rank, cosine in zip(read, ranks, cosines, strict=True)
    ]
