"""Chooses the next token."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_CANDIDATES = 40
_FREE_REPEAT = 8  # Code and names repeat short runs for good reason.


class Sampler:
    def __init__(self, *, temperature: float = 0.0, seed: int | None = None) -> None:
        self._temperature = temperature
        self._random = np.random.default_rng(seed)

    def choose(self, logits: NDArray[np.float32], reply: Sequence[int]) -> int:
        """Sample among the likeliest tokens. One that extends a repeated run loses more the longer the run is."""
        best = np.argpartition(logits, -_CANDIDATES)[-_CANDIDATES:]
        repeats = _repeats(reply)
        excess = np.array([max(0, repeats.get(token, 0) - _FREE_REPEAT) for token in best.tolist()])
        scores = logits[best] - 0.02 * excess**2
        return int(best[np.argmax(scores + self._temperature * self._random.gumbel(size=len(best)))])


def _repeats(reply: Sequence[int]) -> dict[int, int]:
    """For each token, the length of the longest ending of `reply` that it has followed before."""
    lengths: dict[int, int] = {}
    for end in range(1, len(reply)):
        length = 0
        while length < min(end, 64) and reply[end - 1 - length] == reply[-1 - length]:
            length += 1
        if length:
            lengths[reply[end]] = max(length, lengths.get(reply[end], 0))
    return lengths
