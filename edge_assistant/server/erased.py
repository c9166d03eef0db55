"""Keeps what the user has forgotten out of the history that a client goes on resending."""

from collections.abc import Sequence
from functools import lru_cache

from edge_assistant import Memory
from edge_assistant.server.placing import is_saved
from edge_assistant.server.question import Exchange

_WATCHED = 5000  # Messages


class ErasureWatch:
    """It knows only this run's messages: a mark on disk would let someone test guesses at what was forgotten."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._saved_at: dict[int, int] = {}  # For a message's hash, the count of erasures when it was first saved.
        self._is_whole = lru_cache(256)(lambda exchange, _erasures: is_saved(memory, exchange))

    def watch(self, said: str) -> None:
        self._saved_at.setdefault(hash(said), self._memory.erasures())
        if len(self._saved_at) > _WATCHED:
            del self._saved_at[next(iter(self._saved_at))]

    def surviving(self, earlier: Sequence[Exchange]) -> tuple[Exchange, ...]:
        """Without the exchanges that were saved before an erasure, and are no longer whole."""
        now = self._memory.erasures()
        return tuple(
            exchange
            for exchange in earlier
            if self._saved_at.get(hash(exchange.said), now) == now or self._is_whole(exchange, now)
        )
