"""The retriever of FiD-RAG: a linear map on the encoder's question vector, tuned through the RAG likelihood."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evals.ways import Floats, log_softmax

_TEMPERATURES = (0.02, 0.05, 0.1, 0.2, 0.5)
_DECAY = 1e-3  # Weak enough to change what is retrieved. Cross-validation would choose to change nothing.
_RATE = 50
_STEPS = 200


class Example(NamedTuple):
    question: Floats  # [dimensions]
    memories: Floats  # [memories, dimensions]
    likelihoods: Floats  # [memories, tokens]: the reply's log-probabilities, given each memory alone


class Retriever(NamedTuple):
    temperature: float
    shift: Floats | None = None  # [dimensions, dimensions]. Without it, memories rank by their cosines.

    def scores(self, question: NDArray[np.floating], memories: NDArray[np.floating]) -> Floats:
        shifted = question / self.temperature + (0 if self.shift is None else question @ self.shift)
        return np.asarray(memories @ shifted, np.float64)

    def unshifted(self) -> "Retriever":
        return Retriever(self.temperature)


def loss(examples: Sequence[Example], retriever: Retriever) -> float:
    """RAG's negative log-likelihood, summed over the replies' tokens."""
    joints = (log_softmax(retriever.scores(e.question, e.memories))[:, None] + e.likelihoods for e in examples)
    return -sum(float(np.logaddexp.reduce(joint).sum()) for joint in joints)


def _fit_shift(examples: Sequence[Example], start: Retriever) -> Floats:
    """Gradient descent on the loss per token. The map is questions.T @ rows, so only the rows are kept."""
    questions = np.stack([example.question for example in examples])
    tokens = sum(example.likelihoods.shape[1] for example in examples)
    alike, rows = questions @ questions.T, np.zeros_like(questions)
    for _ in range(_STEPS):
        gradient = _DECAY * rows
        for row, shift, (question, memories, likelihoods) in zip(gradient, alike @ rows, examples, strict=True):
            prior = log_softmax(start.scores(question, memories) + memories @ shift)
            posterior = np.exp(log_softmax(likelihoods.T + prior))  # [tokens, memories]
            row += (np.exp(prior) - posterior).sum(0) @ memories / tokens
        rows -= _RATE * gradient
    return questions.T @ rows


def tune(examples: Sequence[Example]) -> Retriever:
    """The temperature comes first: under too sharp a softmax, the lower memories get almost no gradient."""
    start = min(map(Retriever, _TEMPERATURES), key=lambda retriever: loss(examples, retriever))
    return Retriever(start.temperature, _fit_shift(examples, start))
