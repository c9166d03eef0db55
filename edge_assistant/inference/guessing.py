"""Guesses a reply's next tokens. One step checks several in little more time than it takes to write one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

TABLE = ("contexts", "followers", "chances")
CONTEXT = 3  # The most tokens by which the table looks back.
USUAL_COSTS = (1.0, 1.25, 1.7, 2.2, 2.7)  # Of a step of one token, of two, and so on, until setup has measured them.
_COPY_CHANCES = (0.15, 0.4, 0.6, 0.75)  # That a copy goes on, once so many tokens have matched.
_TOKEN_BITS = 20


class Guess(NamedTuple):
    chance: float = 0.0
    token: int = 0


def context_key(tokens: Sequence[int]) -> int:
    """One number for up to `CONTEXT` tokens."""
    return sum(token + 1 << _TOKEN_BITS * back for back, token in enumerate(reversed(tokens)))


class Guesser:
    def __init__(self, table: Mapping[str, np.ndarray], costs: Sequence[float] = USUAL_COSTS) -> None:
        """`table` has the likeliest follower of each context in common text, sorted by context. It may be empty."""
        self._contexts, self._followers, self._chances = (table.get(name, np.empty(0)) for name in TABLE)
        self._costs = costs

    def guess(self, text: Sequence[int]) -> list[int]:
        """As many tokens as promise the most for the time that the step will take."""
        tokens, best = np.array(text), list[int]()
        all_right, expected, best_rate = 1.0, 1.0, 1 / self._costs[0]
        for cost in self._costs[1:]:
            chance, token = max(_copied(tokens), self._usual(tokens[-CONTEXT:].tolist()))
            tokens = np.append(tokens, token)
            all_right *= chance
            expected += all_right
            if chance and expected / cost > best_rate:
                best, best_rate = tokens[len(text) :].tolist(), expected / cost
        return best

    def _usual(self, ending: Sequence[int]) -> Guess:
        for start in range(len(ending)):
            key = context_key(ending[start:])
            place = int(np.searchsorted(self._contexts, key))
            if place < len(self._contexts) and self._contexts[place] == key:
                return Guess(float(self._chances[place]), int(self._followers[place]))
        return Guess()


def _copied(tokens: np.ndarray) -> Guess:
    """The token that followed the longest earlier copy of the text's ending, as in the evidence (prompt lookup)."""
    guess, ends = Guess(), np.arange(len(tokens) - 1)
    for back, chance in enumerate(_COPY_CHANCES[: len(tokens)]):
        ends = ends[(ends >= back) & (tokens[ends - back] == tokens[-1 - back])]
        if len(ends):
            guess = Guess(chance, int(tokens[ends[-1] + 1]))
    return guess
