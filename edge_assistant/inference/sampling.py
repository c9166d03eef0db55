"""Chooses the next token."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

_CANDIDATES = 40
_PHRASE = 3
_FREE_REPEAT = 8  # Code and names repeat short runs for good reason.
START = -1  # Stands for the token before a reply's first.


class Sampler:
    def __init__(
        self,
        *,
        temperature: float = 0.0,
        seed: int | None = None,
        banned: Collection[int] = (),
        banned_pairs: Collection[tuple[int, int]] = (),
    ) -> None:
        self._temperature, self._banned, self._pairs = temperature, dict.fromkeys(banned, np.inf), banned_pairs
        self._random = np.random.default_rng(seed)

    def choose(self, logits: NDArray[np.float32], reply: Sequence[int]) -> int:
        """Sample among the likeliest tokens. One that repeats the reply is held back."""
        best = np.argpartition(logits, -_CANDIDATES)[-_CANDIDATES:]
        last = reply[-1] if reply else START
        penalties = _penalties(reply) | self._banned | {token: np.inf for first, token in self._pairs if first == last}
        scores = logits[best] - [penalties.get(token, 0.0) for token in best.tolist()]
        return int(best[np.argmax(scores + self._temperature * self._random.gumbel(size=len(best)))])


def _penalties(reply: Sequence[int]) -> dict[int, float]:
    """For each token that has followed the reply's ending before. Long runs and frequent phrases both add up."""
    penalties: dict[int, float] = defaultdict(float)
    for end in range(1, len(reply)):
        length = 0
        while length < min(end, 64) and reply[end - 1 - length] == reply[-1 - length]:
            length += 1
        if length >= _PHRASE:
            penalties[reply[end]] += 0.4 + 0.02 * max(0, length - _FREE_REPEAT) ** 2
    return penalties
