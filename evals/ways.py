"""Ways for the generator to use memories. Each gives the log-probability of every token of a known reply."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_assistant.inference.generator import Generator

Floats = NDArray[np.float64]


class Turn(NamedTuple):
    opening: tuple[int, ...]  # Up to the start of the user's turn, where the memories go.
    message: str
    reply: str


def log_softmax(scores: NDArray[np.floating]) -> Floats:
    shifted = (scores - scores.max(-1, keepdims=True)).astype(np.float64)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))


class Ways(Generator):
    """FiD-RAG is `fid` on the memories that a tuned retriever picks: see `evals.retriever`."""

    def in_prompt(self, turn: Turn, memories: Sequence[str]) -> Floats:
        """The memories in one text before the message, as in the app."""
        return self._score(turn, [token for block in self._blocks(memories) for token in block])

    def each(self, turn: Turn, memories: Sequence[str]) -> Floats:
        """[memories, tokens]: one pass for each memory."""
        return np.stack([self.in_prompt(turn, [memory]) for memory in memories])

    def rag(self, turn: Turn, memories: Sequence[str], scores: Floats) -> Floats:
        """The passes' next-token probabilities, mixed by the softmax of the retrieval scores."""
        if not memories:
            return self.in_prompt(turn, [])
        return np.asarray(np.logaddexp.reduce(log_softmax(scores)[:, None] + self.each(turn, memories)))

    def fid(self, turn: Turn, memories: Sequence[str]) -> Floats:
        """Each memory is read alone after the opening, and the message attends to them all."""
        try:
            return self._score(turn, self.splice(turn.opening, memories))
        finally:
            del self.tokens[len(turn.opening) :]  # A plain reading of the same tokens must not reuse the blocks.

    def splice(self, opening: Sequence[int], memories: Sequence[str]) -> list[int]:
        """Fill the cache with the opening and the separately read memories, end to end. Returns their tokens."""
        blocks, start, apart = self._blocks(memories), len(opening), []
        self.read(opening)
        for block in blocks:
            self.read([*opening, *block])
            apart.append(self._cache[:, :, :, start : start + len(block)].copy())  # [slots, 1, heads, tokens, size]
        del self.tokens[start:]
        for block, cache in zip(blocks, apart, strict=True):
            self._place(cache, len(self.tokens), read_at=start)
            self.tokens += block
        return self.tokens[start:]

    def _blocks(self, memories: Sequence[str]) -> list[list[int]]:
        return [self.encode(f" {memory}" if place else memory) for place, memory in enumerate(memories)]

    def _score(self, turn: Turn, notes: Sequence[int]) -> Floats:
        reply = self.encode(turn.reply)
        notes = [*notes, *self.encode("\n")] if notes else []
        prompt = [*turn.opening, *notes, *self.encode(turn.message), *self.before_reply, *reply[:-1]]
        logits = self.logits(prompt, rows=len(reply))
        assert logits is not None
        return log_softmax(logits)[np.arange(len(reply)), reply]
