"""What the reader's and the router's training share: pooling, heads, losses on partial labels, and batches."""

import random
from collections.abc import Sequence
from typing import TypeVar

import torch
from tokenizers import Encoding
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from edge_assistant.export.backbone import HIDDEN
from edge_assistant.export.marked import UNKNOWN
from edge_assistant.export.training import DEVICE

Labelled = TypeVar("Labelled")


def pooled(states: Tensor, tokens: Tensor) -> Tensor:
    """The first token's state, beside the mean of all."""
    real = (tokens != 0).float()[..., None]
    return torch.cat([states[:, 0], (states * real).sum(1) / real.sum(1)], -1)


def head(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, outputs))


def padded(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value).to(DEVICE)


def binary_loss(logits: Tensor, rows: Sequence[Sequence[int]], smoothing: float = 0.01) -> Tensor:
    labels = padded(rows)
    known = labels != UNKNOWN
    targets = smoothing + (1 - 2 * smoothing) * labels[known]
    return functional.binary_cross_entropy_with_logits(logits[known].float(), targets, reduction="sum")


def tag_loss(logits: Tensor, rows: Sequence[Sequence[int]]) -> Tensor:
    return functional.cross_entropy(logits.float().mT, padded(rows, UNKNOWN), reduction="sum")


def by_length(
    examples: Sequence[tuple[Labelled, Encoding]], tokens: int, rng: random.Random
) -> list[list[tuple[Labelled, Encoding]]]:
    """Shuffled batches of about `tokens` tokens, with little padding."""
    batches: list[list[tuple[Labelled, Encoding]]] = [[]]
    for example in sorted(examples, key=lambda example: len(example[1]) + rng.random()):
        if len(batches[-1]) * len(example[1]) >= tokens:
            batches.append([])
        batches[-1].append(example)
    return rng.sample(batches, len(batches))
