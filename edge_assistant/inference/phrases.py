"""Runs of tokens whose KV cache is kept, so that a prompt which holds one has it copied in rather than read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from zipfile import BadZipFile

import numpy as np

UNREADABLE = (OSError, ValueError, KeyError, EOFError, BadZipFile)  # What a missing or damaged .npz raises.
_PASSING = 8  # How many are kept besides those from setup.


@dataclass(frozen=True, eq=False)
class Phrase:
    tokens: tuple[int, ...]
    read_at: int  # The position of its first token.
    cache: np.ndarray  # [slots, 1, KV heads, tokens, head size]
    weights: str  # The fingerprint of those that read it.

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{field}": np.asarray(value) for field, value in vars(self).items()}

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray], name: str) -> Self:
        tokens, read_at, cache, weights = (arrays[f"{name}.{field}"] for field in cls.__dataclass_fields__)
        return cls(tuple(tokens.tolist()), int(read_at), cache, str(weights))


class Phrases:
    def __init__(self, lasting: Sequence[Phrase] = ()) -> None:
        self._lasting = list(lasting)
        self._passing: list[Phrase] = []  # These may hold the user's words.

    def has(self, tokens: Sequence[int]) -> bool:
        return any(phrase.tokens == tuple(tokens) for phrase in self.all())

    def all(self) -> list[Phrase]:
        return [*self._lasting, *self._passing]

    def add(self, phrase: Phrase) -> None:
        if not self.has(phrase.tokens):
            self._passing = [*self._passing, phrase][-_PASSING:]

    def forget_passing(self) -> None:
        self._passing = []

    def first_in(self, prompt: Sequence[int], held: int) -> tuple[int, Phrase] | None:
        """The first phrase that reaches past the `held` tokens of a prompt, and where it starts."""
        found = [
            (start, phrase)
            for phrase in self.all()
            for start in range(max(0, held - len(phrase.tokens) + 1), len(prompt) - len(phrase.tokens) + 1)
            if prompt[start] == phrase.tokens[0] and tuple(prompt[start : start + len(phrase.tokens)]) == phrase.tokens
        ]
        return min(found, key=lambda pair: (pair[0], -len(pair[1].tokens)), default=None)
