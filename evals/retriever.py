"""The retriever of FiD-RAG: a linear map on the encoder's question vector, tuned through the RAG likelihood."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evals.ways import Floats, log_softmax

_TEMPERATURE = 0.02  # The encoder's cosines lie close together.
_DECAYS = (1e-1, 1e-2, 1e-3, 1e-4)
_STEPS = 200


class Example(NamedTuple):
    question: Floats  # [dimensions]
    memories: Floats  # [memories, dimensions]
    likelihoods: Floats  # [memories, tokens]: the reply's log-probabilities, given each memory alone


def scores(question: NDArray[np.floating], memories: NDArray[np.floating], tuned: Floats | None = None) -> Floats:
    return np.asarray(memories @ (question / _TEMPERATURE + (0 if tuned is None else question @ tuned)), np.float64)


def loss(examples: Sequence[Example], tuned: Floats | None) -> float:
    """RAG's negative log-likelihood, summed over the replies' tokens."""
    joints = (log_softmax(scores(e.question, e.memories, tuned))[:, None] + e.likelihoods for e in examples)
    return -sum(float(np.logaddexp.reduce(joint).sum()) for joint in joints)


def fit(examples: Sequence[Example], decay: float) -> Floats:
    """Gradient descent on the loss per token. The map is questions.T @ rows, so only the rows are kept."""
    questions = np.stack([example.question for example in examples])
    tokens = sum(example.likelihoods.shape[1] for example in examples)
    alike, rows = questions @ questions.T, np.zeros_like(questions)
    for _ in range(_STEPS):
        gradient = decay * rows
        for row, shift, (question, memories, likelihoods) in zip(gradient, alike @ rows, examples, strict=True):
            prior = log_softmax(scores(question, memories) + memories @ shift)
            posterior = np.exp(log_softmax(likelihoods.T + prior))  # [tokens, memories]
            row += (np.exp(prior) - posterior).sum(0) @ memories / tokens
        rows -= gradient / (decay + 0.02)
    return questions.T @ rows


def tune(examples: Sequence[Example]) -> Floats:
    """The weight decay is the one under which each half of the examples best predicts the other."""
    first, second = examples[: len(examples) // 2], examples[len(examples) // 2 :]
    return fit(examples, min(_DECAYS, key=lambda d: loss(first, fit(second, d)) + loss(second, fit(first, d))))
